"""-C gives what counting the sequences gives."""

from pathlib import Path

import pytest

import spatt
from spatt.errors import DataError, UsageError

LAMBDA = Path(__file__).parents[2] / "examples" / "lambda.fa"
ROWS = [
    {"length": 4},
    {"length": 4, "both_strands": True},
    {"patterns": ["gatc", "r..c|gg.c"], "both_strands": True},
    {"patterns": "ga.c", "mismatches": 1},
]


def written(folder, source=LAMBDA, line="{}\t{}\n", **options):
    table = spatt.count(source, **options)
    path = folder / "counts"
    path.write_text("pattern\tobserved\n" + "".join(map(line.format, table["pattern"], table["observed"])))
    return path


@pytest.mark.parametrize("rows", ROWS)
@pytest.mark.parametrize("sources", [LAMBDA, ()])
def test_counts_stand_in_for_the_sequence(tmp_path, rows, sources):
    path = written(tmp_path, length=[2, 4], line="{} {} 0.5\r\n\r\n")
    got, wanted = spatt.exact(sources, count_file=path, **rows), spatt.exact(LAMBDA, **rows)
    assert list(got["observed"]) == list(wanted["observed"])
    assert got["score"] == pytest.approx(wanted["score"], abs=1e-9)


def test_a_model_fitted_on_longer_words_misses_only_the_first_letters(tmp_path):
    got = spatt.sspatt(count_file=written(tmp_path, length=4), length=4, sort="none")
    assert got["expected"] == pytest.approx(spatt.sspatt(LAMBDA, length=4, sort="none")["expected"], rel=2e-3)


def test_a_pattern_takes_its_own_line(tmp_path):
    (path := tmp_path / "counts").write_text("GATC\t7\nga.(1-2)c|{rc}\t900\n")
    for sources, options in (LAMBDA, {}), ((), {"seqlen": 5000, "order": -1}):
        for rows, count in ({"patterns": "gatc"}, 7), ({"patterns": "ga.(1-2)c", "both_strands": True}, 900):
            got = spatt.exact(sources, count_file=path, **rows, **options)
            assert got["score"] == spatt.exact(sources, nobs=count, **rows, **options)["score"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a\t1\nc\t2\ng\t3\n", {"length": 1}, "does not list all 1-letter words"),
        ("a|t\t1\nc|g\t2\n", {"length": 1, "both_strands": True}, "without -b"),
        ("gatc\t5\n", {"patterns": "gatc", "both_strands": True}, "no count for"),
        ("gatc\t5\n", {"patterns": "gatc", "mismatches": 1}, "no count for"),
        ("gatc\t5\nGATC\t6\n", {"patterns": "gatc"}, "line 2: GATC is there twice"),
        ("gatc\t-5\n", {"patterns": "gatc"}, "line 1"),
        (">a\nACGT\n", {"patterns": "gatc"}, "line 1"),
    ],
)
def test_a_count_is_never_guessed(tmp_path, text, options, message):
    (path := tmp_path / "counts").write_text(text)
    with pytest.raises(DataError, match=message):
        spatt.exact(LAMBDA, count_file=path, **options)


def test_what_counts_cannot_tell_is_refused(tmp_path):
    path = written(tmp_path, [LAMBDA, spatt.Text("ACGTAC")], length=[2, 4])
    with pytest.raises(DataError, match="several segments"):
        spatt.exact(count_file=path, length=4)
    for options in {"renewal": True}, {"start": "observed"}, {"fit": "gc"}, {"phases": 3}:
        with pytest.raises(UsageError):
            spatt.exact(count_file=path, length=4, **options)


def test_counts_must_be_of_the_letters_that_are_chosen(tmp_path):
    (bed := tmp_path / "part.bed").write_text(f"{LAMBDA.read_text().split()[0][1:]}\t1000\t9000\n")
    for own, other in ({"regions": bed}, {}), ({}, {"regions": bed}):
        got = spatt.exact(LAMBDA, count_file=written(tmp_path, length=3, **own), length=3, **own)
        assert got["score"].tolist() == spatt.exact(LAMBDA, length=3, **own)["score"].tolist()
        with pytest.raises(DataError, match=r"counts (48,500|7,998) words of 3 .* the input has (7,998|48,500)"):
            spatt.exact(LAMBDA, count_file=written(tmp_path, length=3, **other), length=3, **own)
    with pytest.raises(DataError, match="the input has 7,998"):
        spatt.exact(LAMBDA, count_file=written(tmp_path, length=3, top=30), patterns="aaa", regions=bed)
