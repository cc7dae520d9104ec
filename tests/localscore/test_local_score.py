"""From files to the table."""

import itertools
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from spatt import local_score
from spatt.errors import DataError, LimitError, SpattWarning, UsageError
from spatt.sequences.sources import Text

EXAMPLES = Path(__file__).parents[2] / "examples"
GC = {"A": -2, "C": 1, "G": 1, "T": -2}
UNIFORM = {"order": -1}
IN_ORDER = {"sort": "none"}


def spans(table):
    return pd.DataFrame(table)[["record", "start", "end", "local_score"]].round(9).to_numpy().tolist()


def written(folder, text):
    (folder / "file.txt").write_bytes(text.encode())
    return folder / "file.txt"


def test_reference_proteins():
    table = pd.DataFrame(local_score([EXAMPLES / "proteins.fa.gz"], scale="kd")).set_index("record")
    expected = {
        "tr|U6BPB2|U6BPB2_9ALPC": [237, 3676, 866.3, 22.8054106],
        "tr|W0FSK4|W0FSK4_9FLAV": [1117, 1463, 214.1, 4.6432539],
        "tr|A7YWM6|A7YWM6_BOVIN": [0, 20, 39.6, 0.7269991],
        "tr|I1V4Z2|I1V4Z2_DROME": [19, 118, 55.1, 0.7086083],
    }
    for record, values in expected.items():
        assert table.loc[record, ["start", "end", "local_score", "score"]].tolist() == pytest.approx(values, abs=2e-7)
    assert len(table) == 400 and table["score"].round(6).is_monotonic_decreasing
    assert table["evalue"].tolist() == pytest.approx((400 * table["pvalue"]).tolist())


def test_gaps_and_records_with_nothing():
    table = local_score([Text(">a\nAGCNNGGCT\n>b\nATAT\n>c\n>d\nNN")], scale=GC, **UNIFORM, **IN_ORDER)
    assert spans(table) == [["a", 5, 8, 3], ["b", 0, 0, 0], ["c", 0, 0, 0], ["d", 0, 0, 0]]
    assert table["pvalue"].tolist() == pytest.approx([1 - (7 / 8) * (13 / 16), 1, 1, 1])


def test_the_score_goes_on_where_the_pvalue_stops():
    table = local_score([Text("GC" * 1000)], scale=GC, **UNIFORM)
    assert (table["score"][0], table["pvalue"][0]) == (pytest.approx(2000 * math.log10(2), abs=1e-8), 1e-300)


def test_models_from_elsewhere(tmp_path):
    sticky = written(tmp_path, "0.7 0.1 0.1 0.1\n0.4 0.2 0.2 0.2\n0.4 0.2 0.2 0.2\n0.7 0.1 0.1 0.1\n")
    table = local_score([Text("GGC")], scale=GC, model_file=sticky)
    assert table["pvalue"][0] == pytest.approx(0.25 * 0.4**2)
    with pytest.raises(UsageError, match="order 0"):
        local_score([Text("GGC")], scale=GC, model_file=sticky, method="karlin")
    table = local_score([Text("GGC")], scale=GC, background=written(tmp_path, ">b\nAAATG"))
    assert table["pvalue"][0] == pytest.approx((1.5 / 5.5) ** 3)  # the unseen C counts for a half
    assert local_score([Text("GGC")], scale=GC, background=written(tmp_path, ">b\nAT"))["score"][0] < math.inf
    with pytest.warns(SpattWarning, match="--pseudocount"):
        table = local_score([Text("GGC")], scale=GC, model_file=written(tmp_path, "0.5 0 0 0.5\n"))
    assert table["score"][0] == math.inf


def test_all_segments_of_a_track():
    values = [10, -6, 4, -20, 1]
    table = local_score(track=values, segments="all")
    assert spans(table) == [["track", 0, 1, 10], ["track", 2, 3, 4], ["track", 4, 5, 1]]
    best = [max(sum(own[i:j]) for j in range(6) for i in range(j + 1)) for own in itertools.product(values, repeat=5)]
    assert table["pvalue"].tolist() == pytest.approx([np.mean(np.array(best) >= level) for level in (10, 4, 1)])


def test_decimals_are_rounded_only_on_request():
    values = np.random.default_rng(0).normal(size=500)
    with pytest.raises(LimitError, match=r"--resolution 0\.1"):
        local_score(track=values, minus=0.5)
    karlin = local_score(track=values, minus=0.5, method="karlin")
    assert karlin["local_score"][0] == pytest.approx((values - 0.5)[karlin["start"][0] : karlin["end"][0]].sum())
    rounded = local_score(track=values, minus=0.5, resolution=0.01)
    assert rounded["local_score"][0] == pytest.approx(
        (values - 0.5).round(2)[karlin["start"][0] : karlin["end"][0]].sum()
    )
    assert rounded["pvalue"][0] == pytest.approx(karlin["pvalue"][0], rel=0.05)


def test_a_mean_that_is_not_negative():
    with pytest.warns(SpattWarning, match="--minus"):
        assert spans(local_score(track=[1, 2, -1])) == [["track", 0, 2, 3]]
    with pytest.raises(DataError, match="karlin needs a negative"):
        local_score(track=[0.1, 0.2, -0.3], method="karlin")


def test_the_sum_test_holds_its_level_and_finds_what_single_segments_miss():
    generator = np.random.default_rng(0)
    fasta = "".join(f">{n}\n{''.join(generator.choice(list('ACGT'), 1000))}\n" for n in range(600))
    planted = ">planted\n" + ("GC" * 8 + "AT" * 117) * 4
    table = pd.DataFrame(local_score([Text(fasta + planted)], scale=GC, segments=4, sum=True, **UNIFORM, **IN_ORDER))
    first, last = table[table["rank"] == 1], table[table["rank"] == 4]
    assert first["sum_pvalue"].tolist() == pytest.approx(first["pvalue"].tolist(), rel=1e-6)
    assert last["sum"].tolist() == table.groupby("record", sort=False)["local_score"].sum().tolist()
    assert 0.03 < (last["sum_pvalue"][:-1] < 0.1).mean() < 0.13
    assert first["pvalue"].iloc[-1] > 0.05 and last["sum_pvalue"].iloc[-1] < 0.002


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("value\r\n-9\r\n2\r\nNA\r\n1.5\r\n1\r\n", [[3, 5, 2.5]]),
        ("track type=bedGraph\nc 0 10 -9\nc 10 20 2\nc 30 40 1.5\nc 40 45 1\n", [[30, 45, 2.5]]),
        ("chrom,start,end,p\nc,1e+05,100001,1\nc,5,6,-9\nd,7,8,-1\nc,70,71,2\n", [[70, 100001, 3], [0, 0, 0]]),
    ],
    ids=["column", "bins", "markers"],
)
def test_track_files(text, expected, tmp_path):
    assert [row[1:] for row in spans(local_score(track=written(tmp_path, text)))] == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,5\n2,5\n", "line 1: .*decimal point"),
        ("1x\n2\n", "line 1: '1x' is not a number"),
        ("1\n-inf\n", "line 2: -inf is infinite"),
        ("c 0 10 1\nc 5 15 2\n", "line 2: overlaps line 1"),
        ("c 10 10 1\n", "line 1: .*no interval"),
        ("value\nNA\n", "no number"),
        ("track name=x\n", "no number"),
    ],
)
def test_bad_tracks(text, cause, tmp_path):
    with pytest.raises(DataError, match=rf"file\.txt.*{cause}"):
        local_score(track=written(tmp_path, text))


@pytest.mark.parametrize(
    "text",
    [
        "A -2\nC 1\nG 1\nT -2",
        "\ufeffletter,score\r\na,-2.0\r\nc,+1\r\ng,1\r\nu,−2\r\n",
        "# GC\nA=-2\nT: -2\nC\t1 # x\nG 1",
    ],
)
def test_scale_files(text, tmp_path):
    assert spans(local_score([Text("ATGCGAGGGTT")], scale=written(tmp_path, text), **UNIFORM)) == [
        ["sequence", 2, 9, 4]
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("A -2\nC 1\nG 1", "no score for T"),
        ("A -2\nA 1", "line 2: A has another score"),
        ("A -2\nC 1\nG 1\nT -2\nU 3", "two scores for U"),
        ("A\t-2,5\nC\t1", "line 1: .*decimal point"),
        ("A -2\nGC 1", "line 2: .*one letter"),
    ],
)
def test_bad_scales(text, cause, tmp_path):
    with pytest.raises(DataError, match=rf"file\.txt.*{cause}"):
        local_score([Text("ACGT")], scale=written(tmp_path, text))


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        ({}, "--scale kd"),
        ({"scale": "kd", "alphabet": "dna"}, "-a protein"),
        ({"scale": GC, "minus": 1}, "--track"),
        ({"scale": GC, "order": "max"}, "auto"),
        ({"scale": GC, "sum": True}, "--segments"),
        ({"scale": GC, "segments": 0}, "from 1 up"),
        ({"scale": GC, "resolution": 0}, "above 0"),
        ({"track": [1, -2]}, "leave out the sequences"),
    ],
)
def test_refusals(options, cure):
    with pytest.raises(UsageError, match=cure):
        local_score(Text("ACGT"), **options)


def test_a_table_is_no_track():
    with pytest.raises(DataError, match="2 dimension"):
        local_score(track=np.array([[1.0, -2, 3], [-4, 1, -1]]))
