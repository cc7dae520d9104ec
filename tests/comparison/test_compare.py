"""`compare` as it is used: unlike sets, real DNA, units, refusals and pictures."""

import gzip
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

import spatt
from benchmarks.compare_calibration import SCENARIOS, Windows, fasta, has_discovery
from spatt.comparison.letters import read_letters, read_sample
from spatt.sequences.alphabet import parse_alphabet
from spatt.sequences.reading import read_blocks

EXAMPLES = Path(__file__).parents[2] / "examples"
ECOLI, UPSTREAM, LAMBDA = (EXAMPLES / name for name in ("ecoli_k12.fa.gz", "ecoli_upstream.fa.gz", "lambda.fa"))


def drawn(seed, lengths, gc=0.5):
    random = np.random.default_rng(seed)
    shares = np.broadcast_to(gc, len(lengths))
    return [
        "".join(random.choice(list("ATGC"), length, p=np.repeat([1 - share, share], 2) / 2))
        for length, share in zip(lengths, shares, strict=True)
    ]


def texts(path):
    return {"".join(each.itertext()).strip() for each in ElementTree.parse(path).findall(".//{*}text")}


@pytest.fixture(scope="module")
def genome():
    return "".join(gzip.decompress(ECOLI.read_bytes()).decode().split("\n")[1:]) * 2


@pytest.mark.parametrize("name", [name for name in SCENARIOS if "GC" not in name and "none" not in name])
def test_windows_of_a_real_genome_hold_nothing(genome, name):
    """At q ≤ 0.001, which a draw should reach less than once in a thousand."""
    draw, options = SCENARIOS[name]
    own, control = draw(Windows(genome, [0]))
    options = options | ({"control": fasta(control)} if control else {})
    assert not has_discovery(fasta(own), options | {"length": [3, 7]}, 0.001)


def test_an_input_richer_in_gc_differs_only_if_gc_is_not_matched():
    random = np.random.default_rng(0)
    own = fasta(drawn(1, [200] * 600, random.normal(0.55, 0.04, 600)))
    control = fasta(drawn(2, [200] * 2000, random.normal(0.47, 0.06, 2000)))
    assert spatt.compare(own, control=control, length=[1, 2, 5], both_strands=True, max_qvalue=0.01).rows == 0
    assert spatt.compare(own, control=control, length=5, match="none", max_qvalue=0.01).rows > 100


@pytest.mark.filterwarnings("ignore:.*no match in the control")
@pytest.mark.parametrize("control_lengths", [[150] * 400, [900] * 100, [100_000], range(20, 500)], ids=len)
@pytest.mark.parametrize("presence", [False, True])
def test_a_planted_word_comes_first_and_the_counts_are_those_of_count(control_lengths, presence):
    own = drawn(1, range(100, 400, 2))
    own = fasta([each[: len(each) // 2] + "GATTACAG" * (len(each) % 3 > 0) + each[len(each) // 2 :] for each in own])
    control, options = fasta(drawn(2, control_lengths)), {"length": [2, 8], "presence": presence}
    table = spatt.compare(own, control=control, sort="none", **options)
    assert table["pattern"][table["score"].argmax()] == "GATTACAG" and table["score"].max() > 15
    assert np.abs(table["score"][:16]).max() < 6
    assert (table["observed"] == spatt.count(own, sort="none", **options)["observed"]).all()
    assert presence or (table["other"] == spatt.count(control, sort="none", **options)["observed"]).all()


def test_an_input_without_a_match_is_not_significant_and_says_why():
    own, control = fasta(drawn(1, [200] * 50, 0.9)), fasta(drawn(2, [200] * 50, 0.2))
    with pytest.warns(spatt.SpattWarning, match="100% of the input has no match in the control"):
        table = spatt.compare(own, control=control, length=3)
    assert (table["score"] == 0).all() and table["expected"] == pytest.approx(table["observed"])


def test_many_long_records_are_kept_whole():
    own = fasta([each + "A" * 900 for each in drawn(1, [2000] * 40)])
    assert spatt.compare(own, skew=True, patterns="A")["pvalue"][0] == pytest.approx(2**-40, rel=1e-8, abs=0)
    assert spatt.compare(own, skew=True, patterns="AC", presence=True, piece_size=1000)["observed"][0] > 80
    table = spatt.compare(own, control=ECOLI, patterns="AC", presence=True, match="none")
    assert (table["observed"][0], table["other"][0]) == (40, 4_639_675 // 2900)


@pytest.mark.parametrize(
    ("lengths", "pieces", "warning"),
    [([3000] * 10, 10, "kept whole"), ([3000] * 8, 24, "too few"), ([90_000] + [200] * 30, 120, "too few")],
)
def test_only_few_long_records_are_cut(lengths, pieces, warning):
    with pytest.warns(spatt.SpattWarning, match=warning):
        assert spatt.compare(fasta(drawn(1, lengths)), skew=True, patterns="A", presence=True)["observed"][0] == pieces


@pytest.mark.parametrize(("inputs", "pieces"), [(100, 2 * 20), (40, 4 * 20), (20, 10 * 20)])
def test_a_few_long_windows_do_not_count_as_many_controls(inputs, pieces):
    own, control = fasta(drawn(1, [100] * inputs)), fasta(drawn(2, [1000] * 20))
    assert spatt.compare(own, control=control, patterns="A", presence=True, match="none")["other"][0] == pieces


def test_anchored_patterns_are_compared_on_whole_records():
    """Cut from its record, a piece of the control would lack the first letters that every record has."""
    own = fasta(["ATG" + each for each in drawn(1, range(100, 200))])
    control = fasta(["ATG" + each for each in drawn(2, range(100, 600))])
    table = spatt.compare(own, control=control, patterns=["<ATG", "ACGT", "A.(0-2)CC"], match="none", sort="none")
    assert table["observed"].tolist() == [
        100,
        *spatt.count(own, patterns=["ACGT", "A.(0-2)CC"], sort="none")["observed"],
    ]
    assert (table["other"][0], table["score"][0]) == (500, 0)


@pytest.mark.parametrize("presence", [False, True])
def test_m_removes_what_shorter_words_explain(presence):
    random = np.random.default_rng(0)
    own = fasta([re.sub("CG", lambda _: random.choice(["CG", "CA"]), each) for each in drawn(1, [300] * 400)])
    options = {"control": fasta(drawn(3, [300] * 400)), "patterns": ["ACGT", "CGN(2)CG"], "match": "none"}
    options["presence"] = presence
    assert (spatt.compare(own, **options)["score"] < -2).all()
    table = spatt.compare(own, order=1, **options)
    assert np.abs(table["score"]).max() < 2 and (table["order"] == 1).all()


def test_a_large_control_is_sampled_from_all_over(monkeypatch):
    records = fasta(["A" * 600_000 + "C" * 600_000] + ["G" * 600] * 1000 + ["T" * 600] * 1000)
    sample = read_sample(read_blocks([records], parse_alphabet("dna"), history=0), 1_200_000)
    assert np.bincount(sample.codes)[:4] == pytest.approx([300_000] * 4, rel=0.25)
    assert set(sample.lengths[sample.codes[sample.starts] > 1]) == {600}
    monkeypatch.setattr("spatt.analysis.control._CONTROL_LETTERS", 1_000_000)
    table = spatt.compare(UPSTREAM, control=ECOLI, patterns="AGGAG")
    whole = spatt.count(ECOLI, patterns="AGGAG")["observed"][0]
    assert table["score"][0] > 20 and table["other"][0] == pytest.approx(whole / 4.64, rel=0.2)


def test_blocks_with_history_give_the_same_letters():
    plain, repeating = (read_letters(read_blocks([ECOLI], parse_alphabet("dna"), history=n)) for n in (0, 7))
    assert (plain.codes == repeating.codes).all() and plain.lengths.tolist() == [4_639_675]


def test_chi_and_kops_lie_on_the_leading_strand():
    table = spatt.compare(ECOLI, leading="3923620,1550413", skew=True, length=8)
    assert table["pattern"][:2].tolist() == ["GCTGGTGG", "GGGCAGGG"] and table.rows == (4**8 - 4**4) // 2
    assert table["expected"] == pytest.approx((table["observed"] + table["other"]) / 2)


def test_the_rest_is_what_the_regions_leave_out(tmp_path):
    records = drawn(1, [100] * 200)
    (tmp_path / "g.fa").write_text(">g\n" + "".join(records) + "\n")
    (tmp_path / "r.bed").write_text("".join(f"g\t{at}\t{at + 100}\n" for at in range(0, 20_000, 200)))
    table = spatt.compare(tmp_path / "g.fa", regions=tmp_path / "r.bed", control="rest", length=3)
    apart = spatt.compare(fasta(records[::2]), control=fasta(records[1::2]), length=3)
    assert all((table[name] == apart[name]).all() for name in ("pattern", "observed", "other", "score"))


def test_units_are_runs_of_their_own_and_a_matrix_keeps_its_words():
    table = spatt.compare([LAMBDA, UPSTREAM], control=ECOLI, patterns=["AGGAG", "GATC"], by="file")
    assert table["score"][2:] == pytest.approx(
        spatt.compare(UPSTREAM, control=ECOLI, patterns=["AGGAG", "GATC"])["score"]
    )
    matrix = spatt.compare(LAMBDA, skew=True, length=1, window=22_000, matrix="score")
    assert list(matrix)[4:] == ["A", "C"] and matrix["C"][0] < -3
    typed = spatt.compare(LAMBDA, skew=True, patterns=["A", "C"], window=22_000, matrix="score")
    assert matrix["A"] == pytest.approx(typed["A"]) and matrix["C"] == pytest.approx(typed["C"])


@pytest.mark.parametrize(
    "options, message",
    [
        ({}, "give --control FILE, --skew or --zone"),
        ({"skew": True, "zone": "end"}, "--skew cannot be combined with --zone"),
        ({"skew": True, "match": "gc"}, "--match needs --control"),
        ({"skew": True, "both_strands": True}, "leave out -b"),
        ({"skew": True, "tail": "over"}, "leave out --over"),
        ({"skew": True, "order": 3}, "use -m 2 or less"),
        ({"skew": True, "alphabet": "protein"}, "has none: use --control"),
        ({"skew": True, "plot": "a.png"}, "--plot needs --zone"),
        ({"control": LAMBDA, "alphabet": "protein", "match": "gc"}, "use --match none"),
        ({"control": "rest"}, "--regions or --feature"),
        ({"zone": "middle"}, "start, centre or end"),
        ({"zone": "end:0"}, "start, centre or end"),
        ({"zone": "end:3"}, "a size of 4 or more"),
        ({"zone": "end", "order": 1}, "leave out -m"),
        ({"zone": "end", "piece_size": 50}, "rotates whole records"),
        ({"zone": "end", "by": "record"}, "use --by file"),
        ({"zone": "end", "length": None, "patterns": "<ATG"}, "leave out < or >"),
    ],
)
def test_what_has_no_meaning_is_refused_with_a_cure(options, message):
    with pytest.raises(spatt.UsageError, match=message):
        spatt.compare(UPSTREAM, **{"length": 4} | options)


def test_a_zone_s_pictures_show_where_the_ribosome_binds(tmp_path, monkeypatch):
    table = spatt.compare(UPSTREAM, zone="end", length=5)
    spatt.plot(table, output=tmp_path / "table.svg")
    inside, expected = table["observed"][0], table["expected"][0]
    assert {table["pattern"][0], f"{inside} inside, {expected:.1f} expected"} <= texts(tmp_path / "table.svg")

    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))
    table = spatt.compare(UPSTREAM, zone="end", patterns="AGGAG", plot=tmp_path / "places.png")
    (observed, edges, _), (flat, _, _) = (patch.get_data() for patch in figures[0].axes[0].patches[1:])
    assert -15 <= edges[observed.argmax()] <= -8
    assert observed.sum() == table["observed"][0] + table["other"][0] == pytest.approx(flat.sum())


@pytest.mark.parametrize("column", ["observed", "ratio", "score", "pvalue"])
def test_a_matrix_is_drawn_as_a_heat_map(tmp_path, column):
    table = spatt.exact(LAMBDA, patterns=["gatc", "CTAG"], window=25_000, matrix=column)
    rows = [list(table), *zip(*(table[name].astype(str) for name in table), strict=True)]
    (tmp_path / "m.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    spatt.plot(tmp_path / "m.tsv", output=tmp_path / "a.svg")
    spatt.plot(table, output=tmp_path / "b.svg")
    assert {"gatc", "CTAG", "25000–48502", f"{table['gatc'][0]:.3g}"} <= texts(tmp_path / "a.svg")
    assert texts(tmp_path / "a.svg") == texts(tmp_path / "b.svg")
    with pytest.raises(spatt.DataError, match="draw each by itself"):
        spatt.plot(table, table, output=tmp_path / "c.svg")


@pytest.mark.parametrize("filters", [{"top": 40, "group": True}, {"max_qvalue": 0.5}, {"min_count": 9, "sort": "none"}])
@pytest.mark.parametrize(
    "test", [{"control": LAMBDA, "both_strands": True, "order": 0}, {"skew": True}, {"zone": "end", "presence": True}]
)
@pytest.mark.filterwarnings("ignore::spatt.SpattWarning")
def test_words_in_slices_give_the_whole_table(monkeypatch, test, filters):
    options = {"length": [3, 6, 5], "patterns": "aggag", "all_words": True, **test, **filters}
    whole = spatt.compare(UPSTREAM, **options)
    monkeypatch.setattr("spatt.analysis.comparisons._ALWAYS_WHOLE", 4**3)
    monkeypatch.setattr("spatt.comparison.slices._WORDS_IN_A_SLICE", 700)
    sliced = spatt.compare(UPSTREAM, **options)
    assert whole.rows and list(sliced) == list(whole)
    for name in whole:
        if whole[name].dtype.kind == "f":
            np.testing.assert_allclose(sliced[name], whole[name], 1e-9, 1e-12)
        else:
            assert sliced[name].tolist() == whole[name].tolist()


@pytest.mark.parametrize("test", [{"skew": True}, {"control": UPSTREAM}])
def test_a_window_s_ends_are_not_taken_for_its_record_s(test):
    with pytest.raises(spatt.UsageError, match="--window cannot take '<g'"):
        spatt.compare(LAMBDA, patterns="<g", window=5000, **test)
