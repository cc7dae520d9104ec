import random as random_module

import numpy as np
import pytest
from click.testing import CliRunner
from plain_matching import match_lengths, other_strand, plain_ends, random_pattern, random_records

import spatt
from spatt.cli.group import spatt as program
from spatt.counting import matches
from spatt.counting.rules import Rules

pytestmark = pytest.mark.filterwarnings("ignore::spatt.SpattWarning")


def fasta(*records):
    return spatt.Text("".join(f">r{number}\n{record}\n" for number, record in enumerate(records)))


@pytest.mark.parametrize("seed", range(40))
def test_rows_agree_with_the_plain_matcher(seed, monkeypatch):
    random = random_module.Random(seed)
    monkeypatch.setattr(matches, "_PIECE", random.choice([5, 1000]))
    drawn, records = [random_pattern(random) for _ in range(2)], [*random_records(random), "abcab" * 20]
    rules, allowed = Rules(*(random.random() < 0.3 for _ in range(3))), random.choice([0, 0, 1])
    expected = []
    for index, (text, rows) in enumerate(drawn):
        for number, end, length in plain_ends(rows + other_strand(rows), allowed, records, rules):
            plus, minus = (
                match_lengths(own, allowed, records[number], end, rules.circular) for own in (rows, other_strand(rows))
            )
            strand = "." if plus and minus else "+" if plus else "-"
            start = max(0, end + 1 - length)
            expected.append(((number, start, end, index), (f"r{number}", start, end + 1, text, 0, strand)))
    options = {"renewal": rules.renewal, "presence": rules.presence, "circular": rules.circular, "mismatches": allowed}
    texts = [text for text, _ in drawn]
    table = spatt.locate(fasta(*records), alphabet="abc:bac", patterns=texts, both_strands=True, **options)
    assert list(zip(*(table[name] for name in table), strict=True)) == [row for _, row in sorted(expected)]


@pytest.mark.parametrize("piece", [2, 1000])
def test_waits_start_again_at_gaps_and_records(piece, monkeypatch):
    monkeypatch.setattr(matches, "_PIECE", piece)
    options = {"patterns": "a", "order": -1, "repartition": True}
    short, long = (spatt.locate(fasta("ccaacgtaNNcca", "ga"), tail=tail, **options) for tail in ("over", "under"))
    assert short["wait"].tolist() == [3, 1, 4, 3, 2]
    np.testing.assert_allclose(short["pvalue"], 1 - 0.75 ** short["wait"])
    np.testing.assert_allclose(long["pvalue"], 0.75 ** (short["wait"] - 1))
    np.testing.assert_array_equal(spatt.locate(fasta("ccacaNca"), circular=True, **options)["wait"], [np.nan, 2, 2])


@pytest.mark.parametrize("options", [{}, {"renewal": True}, {"phases": 3, "phase": 2}, {"both_strands": True}])
def test_pvalues_are_uniform_under_the_model(options, monkeypatch):
    monkeypatch.setattr(matches, "_PIECE", 5000)
    sequence = "".join(random_module.Random(1).choices("aacgt", k=200_000))
    short, long = (
        spatt.locate(fasta(sequence), patterns="aa.(0-1)aa", order=2, repartition=True, tail=tail, **options)["pvalue"]
        for tail in ("over", "under")
    )
    # A point drawn between P(T < t) and P(T ≤ t) is uniform.
    points = np.sort(np.random.default_rng(0).uniform(np.minimum(1 - long, short), short))
    assert np.abs(points - np.linspace(0, 1, len(points))).max() < 1.6 / len(points) ** 0.5


def test_the_command_writes_bed(tmp_path):
    (tmp_path / "a.fa").write_text(">chr1 a remark\nTTCGAGACCGAA\n")
    arguments = ["locate", str(tmp_path / "a.fa"), "--enzyme", "EcoRI", "--enzyme", "BsaI", "--circular"]
    assert CliRunner().invoke(program, arguments).stdout == "chr1\t0\t3\tEcoRI\t0\t.\nchr1\t3\t9\tBsaI\t0\t-\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": 2}, "only serves"),
        ({"tail": "under"}, "--under only serves"),
        ({"repartition": True, "fit": "record"}, "--fit"),
        ({"repartition": True, "patterns": "ac>"}, "< or >"),
        ({"patterns": None}, "no pattern"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(spatt.UsageError, match=message):
        spatt.locate(fasta("acgt"), **{"patterns": "ac", **options})
