"""The five programs, against what SPatt 1.2.2 prints for phage lambda."""

import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from spatt.cli.legacy import program
from spatt.errors import SpattWarning, UsageError

LAMBDA = str(Path(__file__).parents[2] / "examples" / "lambda.fa")


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def lines(command):
        name, *arguments = shlex.split(command)
        program(name).main([LAMBDA, *arguments], standalone_mode=False)
        return [line.split("\t") for line in capfd.readouterr().out.splitlines()]

    return lines


def rows(text):
    return [line.split() for line in text.split(" / ")]


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("sspatt -l 3 -p gatc", "gatc 116"),
        ("sspatt -p gatc -c 3", "gatc 3"),
        ("sspatt -a '[ag][ct]' --all-words -l 2", "gg 12860 / gt 12293 / tg 12293 / tt 11055"),
        ("sspatt -m 2 -b -p gatc -p gctggcgg", "gatc|{rc} 116 212.22 -12.493691 / gctggcgg|{rc} 9 3.76 1.824088"),
        ("sspatt -m 1 -n -p gatc --max-pvalue 2", "gatc 116 196.74 -1.965360e-04"),
        ("sspatt --markov -1 --nobs 30 --pattern gaattc", "gaattc 30 11.84 5.162292"),
        (
            "sspatt --all-words -l 3 -m 1 --max-pvalue 1e-40",
            "cag 1132 712.33 47.758274 / tag 215 480.65 -41.879743",
        ),
        ("xspatt -m 1 -p aaaaaa -p '[ac]g[gt]a'", "aaaaaa 48 29.64 1.863154 / [ac]g[gt]a 693 596.76 4.337911"),
        ("xspatt -m 1 -b -p GCTGGTGG", "GCTGGTGG|{rc} 0 1.65 -0.715313"),
        ("gspatt -m 0 -p aaaa", "aaaa 438 202.82 18.25 37.586105"),
        ("gspatt -m 0 --zscore -p aaaa", "aaaa 438 202.82 18.25 12.889062"),
        ("cpspatt -m 1 -p acacac -p aaaa", "acacac 9 8.97 5.90e-02 0.273279 / aaaa 438 330.80 2.99e-01 4.590843"),
        ("ldspatt -m 1 -p gctggcgg", "gctggcgg 4 1.21 0.861467"),
    ],
)
def test_prints_what_spatt_prints(run, command, printed):
    assert run(command) == rows(printed)


def test_where_spatt_1_is_wrong_we_agree_with_spatt_2(run):
    assert float(run("xspatt -m 2 -p gatc")[0][3]) == pytest.approx(np.log10(1.78553736e-13), abs=1e-6)
    assert run("gspatt -m 1 -p gatc --zscore") == rows("gatc 116 196.74 13.83 -5.839169")


def test_all_words_have_eight_letters_and_come_in_order(run):
    table = run("sspatt --all-words")
    assert len(table) == 4**8
    assert table[-3:] == rows("tttttttc 4 / tttttttg 2 / tttttttt 1")


def test_a_pair_has_one_row_and_a_palindrome_counts_once(run):
    table = run("sspatt --all-words -l 2 -m 0 -b")
    assert table[:2] == rows("aa|tt 7037 6098.42 35.891297 / ac|gt 5341 6057.35 -23.142720")
    assert table[3][:2] == ["at|at", str(6674 // 2)]


def test_model_files_are_written_over_without_any_row_and_read_back(run):
    for options in "", "-p gatc":
        for name in "transitions", "stationary":
            Path(name).write_text("older\n")
        table = run(f"sspatt -m 1 --Markov-file transitions --Stationary-file stationary {options}")
        assert len(table) == bool(options)
        first_row = [0.2993351711, 0.2086103454, 0.2215015405, 0.2705529431]
        assert np.loadtxt("transitions")[0] == pytest.approx(first_row, abs=1e-10)
        stationary = [0.2543040350, 0.2342632111, 0.2643038288, 0.2471289252]
        assert np.loadtxt("stationary") == pytest.approx(stationary, abs=1e-10)
    Path("patterns").write_text("# sites\ngatc\n")
    assert run("sspatt -m 1 --Use-markov-file transitions --Pattern-file patterns") == rows("gatc 116 196.74 -9.532389")


def test_a_model_file_never_replaces_an_input(run):
    Path("other.fa").write_text(">a\nACGT\n")
    with pytest.raises(UsageError):
        run("sspatt other.fa -m 1 -M other.fa")
    assert Path("other.fa").read_text() == ">a\nACGT\n"


@pytest.mark.parametrize(
    ("command", "warning", "labels"),
    [
        ("sspatt -l 4 -m 1", "nothing to print", []),
        ("sspatt --all-words -l 1 -p gatc", "takes the place", list("acgt")),
        ("sspatt -a acgt -b -p gatc", "no complement", ["gatc"]),
        ("sspatt -p gatc --max-pvalue 1e-99", "does nothing without a model", ["gatc"]),
    ],
)
def test_what_spatt_ignores_gets_a_warning(run, command, warning, labels):
    with pytest.warns(SpattWarning, match=warning):
        assert [row[0] for row in run(command)] == labels


def test_our_own_statistical_options_need_a_model(run):
    with pytest.raises(UsageError, match="--over needs a model"):
        run("sspatt -p gatc --over")


@pytest.mark.parametrize(("level", "says"), [("-1", ""), ("1", "48,502")])
def test_messages_stay_off_the_table(level, says):
    arguments = [LAMBDA, "-p", "gatc", "-n", "--debug-level", level]
    done = subprocess.run(
        [sys.executable, "-c", "from spatt.cli import xspatt; xspatt()", *arguments], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, "gatc\t116\n")
    assert says in done.stderr if says else not done.stderr
