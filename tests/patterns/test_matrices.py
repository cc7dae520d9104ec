"""Matrices against the list of their sites, found by scoring every word. few.jaspar is from JASPAR 2024 (CC BY 4.0)."""

import gzip
import io
import os
from pathlib import Path

import numpy as np
import pytest
from Bio import motifs
from matrix_sites import jaspar, log_odds, sites

import spatt
from spatt.patterns import diagrams
from spatt.patterns.matrix_files import matrices_in

ROOT = Path(__file__).parents[2]
FEW, LAMBDA = ROOT / "tests/data/few.jaspar", ROOT / "examples/lambda.fa"
FRAGMENTS = ROOT / "tests/data/fragments.fa"
COUNTS = np.array([[8, 0, 1, 1], [0, 10, 0, 0], [2, 2, 6, 0], [0, 1, 0, 9], [5, 0, 5, 0]])


def random_counts(seed, width):
    return np.rint(np.random.default_rng(seed).dirichlet([0.4] * 4, width) * 50)


OPTIONS = [
    {},
    {"both_strands": True, "order": 2},
    {"both_strands": True, "renewal": True},
    {"both_strands": True, "presence": True},
    {"phases": 3, "phase": 2},
    {"circular": True, "both_strands": True, "order": 0},
    {"fit": "gc", "both_strands": True},
    {"start": "observed", "order": 2},
    {"start": "fitted", "order": 2, "both_strands": True},
    {"mismatches": 1, "both_strands": True},
    {"alphabet": "tcag:agtc", "both_strands": True},
]


@pytest.mark.filterwarnings("ignore::spatt.SpattWarning")
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_a_matrix_is_the_union_of_its_sites(tmp_path, options):
    matrices = [random_counts(width, width) for width in (1, 4, 5, 7, 8)]
    unions = ["|".join(sites(each, 2e-3)) for each in matrices]
    given = {"pattern_files": jaspar(tmp_path / "m", *matrices), "site_pvalue": 2e-3}
    for command in (spatt.exact, spatt.sspatt):
        ours, plain = (command(FRAGMENTS, sort="none", **rows, **options) for rows in (given, {"patterns": unions}))
        assert ours["observed"].tolist() == plain["observed"].tolist()
        assert ours["expected"] == pytest.approx(plain["expected"], rel=1e-9)
        assert ours["score"][1:] == pytest.approx(plain["score"][1:], abs=2e-6)


def test_a_matrix_beside_a_given_pattern(tmp_path):
    path, union = jaspar(tmp_path / "m", COUNTS), "|".join(sites(COUNTS, 5e-3))
    ours = spatt.exact(LAMBDA, pattern_files=path, site_pvalue=5e-3, given="cgta")
    assert ours["score"] == pytest.approx(spatt.exact(LAMBDA, patterns=union, given="cgta")["score"], abs=2e-6)


def test_jaspar_s_matrices_in_e_coli():
    table = spatt.exact(ROOT / "examples/ecoli_k12.fa.gz", pattern_files=FEW, order=2, both_strands=True, sort="none")
    assert table["name"].tolist() == ["Arnt", "FOXG1", "Creb3l2", "RORA", "JUND"]
    assert table["observed"].tolist() == [143, 1224, 299, 782, 1069]
    assert table["score"] == pytest.approx([-268.203595, 20.905829, -56.705925, 2.752239, 2.963273], abs=4e-6)


def test_locate_gives_each_site_s_strand_and_score(tmp_path):
    text = "".join(np.random.default_rng(0).choice(list("ACGTN"), 3000, p=[0.24] * 4 + [0.04]))
    found, expected = sites(COUNTS, 0.1), []
    for start in range(len(text) - 4):
        word = text[start : start + 5]
        strands = {"+": word, "-": word[::-1].translate(str.maketrans("ACGT", "TGCA"))}
        if scores := {strand: found[each] for strand, each in strands.items() if each in found}:
            expected.append((start, "." if len(scores) == 2 else next(iter(scores)), max(scores.values())))
    path = jaspar(tmp_path / "m", COUNTS)
    table = spatt.locate(spatt.Text(text), pattern_files=path, site_pvalue=0.1, both_strands=True)
    assert list(zip(table["start"], table["strand"], table["score"], strict=True)) == expected


def test_a_library_of_wide_matrices_finds_the_best_scoring_windows(tmp_path):
    matrices = [random_counts(width, width) for width in range(9, 70)]
    codes = np.random.default_rng(1).integers(4, size=20_000)
    text = spatt.Text("".join("ACGT"[code] for code in codes))
    table = spatt.locate(text, pattern_files=jaspar(tmp_path / "m", *matrices), site_pvalue=0.01)
    for number, counts in enumerate(matrices):
        windows = np.lib.stride_tricks.sliding_window_view(codes, len(counts))
        scores = log_odds(counts)[np.arange(len(counts)), windows].sum(axis=1)
        starts = table["start"][table["name"] == f"m{number}"]
        assert 140 < len(starts) < 260
        assert starts.tolist() == np.flatnonzero(scores >= scores[starts].min()).tolist()


@pytest.mark.parametrize(
    "options",
    [
        {"start": "stationary", "order": 3},
        {"start": "stationary", "phases": 3, "phase": 1},
        {"start": "stationary", "fit": "gc"},
        {"start": "fitted", "order": 0},
        {"start": "fitted", "order": 2, "fit": "gc"},
        {"start": "fitted", "phases": 3, "phase": 1},
        {"start": "fitted", "phases": 2},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore::spatt.SpattWarning")
def test_the_mean_of_a_long_pattern_needs_no_automaton(options):
    patterns = ["gatca.(3)gatccagtt", "ttgac.(3-6)ta(1-3)taa|cc.(2)gg", "a(0-2)cgatc.(2)tg(0-8)"]
    for mismatches, rows in enumerate([patterns, patterns[:1]]):
        shared = {"patterns": rows, "both_strands": True, "sort": "none", "mismatches": mismatches, **options}
        expected = spatt.gaussian(FRAGMENTS, **shared)["expected"]
        assert spatt.sspatt(FRAGMENTS, max_states=1, **shared)["expected"] == pytest.approx(expected, rel=1e-9)


def test_a_long_circle_needs_none_either():
    shared = {"patterns": "gatca.(3)gatccagtt", "circular": True}
    expected = spatt.gaussian(LAMBDA, **shared)["expected"]
    assert spatt.sspatt(LAMBDA, max_states=1, **shared)["expected"] == pytest.approx(expected, rel=1e-9)


def test_a_wide_matrix_keeps_its_count_and_has_a_mean(tmp_path):
    path = jaspar(tmp_path / "m", random_counts(0, 30), COUNTS)
    with pytest.warns(spatt.SpattWarning, match="m0.*compare.*sspatt"):
        table = spatt.exact(LAMBDA, pattern_files=path, max_states=1000, sort="none")
    assert np.isnan(table["score"]).tolist() == [True, False]
    uniform = spatt.sspatt(LAMBDA, pattern_files=path, order=-1, sort="none")
    assert uniform["observed"].tolist() == table["observed"].tolist()
    assert uniform["expected"][0] == pytest.approx((48_502 - 29) * 1e-4, rel=1e-3)


def test_merging_near_pairs_hardly_moves_a_near_palindrome_s_mean(tmp_path, monkeypatch):
    half = random_counts(2, 9) + 2
    path = jaspar(tmp_path / "m", np.vstack([half, half[::-1, ::-1] + random_counts(3, 9) // 8]))
    merged = spatt.sspatt(LAMBDA, pattern_files=path, both_strands=True)["expected"]
    monkeypatch.setattr(diagrams, "_MOST_PAIRS", 10**9)
    assert merged == pytest.approx(spatt.sspatt(LAMBDA, pattern_files=path, both_strands=True)["expected"], rel=1e-3)


def rows_of(matrix, separator=" ", before="{}", after=""):
    lines = (before.format(number + 1, "ACGT"[number % 4]) + separator.join(map(str, row)) for number, row in matrix)
    return "".join(f"{line}{after}\n" for line in lines)


ACROSS, DOWN, SHARES = (list(enumerate(each.tolist())) for each in (COUNTS.T, COUNTS, COUNTS / 10))
MEME_HEAD = (
    "MEME version 4\n\nALPHABET= ACGU\n\nstrands: + -\n\nBackground letter frequencies\nA 0.3 C 0.2 G 0.2 U 0.3\n"
)
FILES = {
    "jaspar": (">M1\tfox one\n" + rows_of(ACROSS, before="{1}  [", after=" ]"), "M1", "fox one", 10),
    "other order": (">M1 fox\r\n" + rows_of(ACROSS[::-1], "\t", "{1} | ", "\r"), "M1", "fox", 10),
    "bare": (rows_of(ACROSS, before=" "), "MA1.2", None, 10),
    "counts down": (">M1\n" + rows_of(DOWN, "\t", ""), "M1", None, 10),
    "homer": (
        ">ACGTR\tFox(FH)/a b/Homer\t6.1\t-20\t0\tT:1.0(2%)\n" + rows_of(SHARES, "\t", ""),
        "ACGTR",
        "Fox(FH)/a b/Homer",
        20,
    ),
    "meme": (
        MEME_HEAD
        + "MOTIF M1 fox\nletter-probability matrix: alength= 4 w= 5 nsites= 10 E= 1e-9\n"
        + rows_of(SHARES, before=" ")
        + "URL none\n",
        "M1",
        "fox",
        10,
    ),
    "meme's own output": (
        MEME_HEAD
        + "MOTIF M1 MEME-1\twidth =   5  sites =  10\n----\nlog-odds matrix: alength= 4 w= 5\n1 -2 3 4\n"
        + "letter-probability matrix:\n"
        + rows_of(SHARES, before="")
        + "-----\n",
        "M1",
        "MEME-1",
        20,
    ),
    "transfac": (
        "VV  TABLE\nXX\n//\nAC  M1\nXX\nID  V$FOX_01\nNA  fox\nP0   A   C   G   T\n"
        + rows_of(DOWN, before="0{}  ", after="  N")
        + "XX\nCC  2 notes\n//\n",
        "M1",
        "fox",
        10,
    ),
    "stamp": ("DE M1 fox\n" + rows_of(DOWN, "\t", "{}\t", "\tA") + "XX\n", "M1", "fox", 10),
}


@pytest.mark.parametrize("kind", FILES)
def test_each_format_gives_the_same_counts(kind):
    text, label, name, total = FILES[kind]
    for copies in (1, 1 if kind == "bare" else 2):
        found = matrices_in("a/MA1.2.pfm.gz", list(enumerate((text * copies).split("\n"), 1)))
        assert [(each.label, each.name) for each in found] == [(label, name)] * copies
        assert found[-1].counts == pytest.approx(COUNTS * total / 10)


@pytest.mark.parametrize("kind", ["jaspar", "transfac", "pfm"])
def test_what_biopython_writes_is_read_from_a_pipe(kind):
    written = motifs.write(motifs.parse(io.StringIO(FEW.read_text()), "jaspar")[3:4], kind)
    reading, writing = os.pipe()
    os.write(writing, gzip.compress(written.encode()))
    os.close(writing)
    table = spatt.count(ROOT / "examples/ecoli_k12.fa.gz", pattern_files=f"/dev/fd/{reading}", both_strands=True)
    os.close(reading)
    assert table["observed"].tolist() == [782]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">m\nA [1 2 3]\nC [1 2 3]\nG [1 2 3]\nT [1 2", "line 5.*cut short"),
        (">m\n1 2 3\n1 2 3\n1 2 3\n", "has 3 rows"),
        (">m\n1 2 3\n1 2 3\n1 2\n1 2 3\n", "line 4.*2 numbers"),
        (">m\n1 -2 3\n1 2 3\n1 2 3\n1 2 3\n", "log-odds"),
        (">m\n1 2 3\n1 2,5 3\n1 2 3\n1 2 3\n", "'2,5' is not a number"),
        (FILES["meme"][0].replace("w= 5", "w= 6"), "6 rows are announced"),
        ("MOTIF p\nletter-probability matrix:\n" + "0.05 " * 20, "four bases"),
        (FILES["transfac"][0].replace("03 ", "04 "), "position 4 follows position 2"),
        (MEME_HEAD, "no matrix"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, text, message):
    (tmp_path / "m").write_text(text)
    with pytest.raises(spatt.DataError, match=message):
        spatt.count(LAMBDA, pattern_files=tmp_path / "m")


def test_options_that_cannot_apply_are_refused():
    with pytest.raises(spatt.UsageError, match="four bases"):
        spatt.count(LAMBDA, pattern_files=FEW, alphabet="protein")
    with pytest.raises(spatt.UsageError, match="--site-pvalue is for weight matrices"):
        spatt.count(LAMBDA, patterns="gatc", site_pvalue=0.01)
