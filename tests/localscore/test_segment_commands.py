"""`spatt localscore` and `spatt blockseg` as processes."""

import subprocess
import sys
from pathlib import Path

CHECKER = Path(__file__).parents[1] / "data" / "checker.tsv"


def spatt(*arguments, text=""):
    command = [sys.executable, "-X", "importtime", "-c", "from spatt.cli import main; main()", *map(str, arguments)]
    return subprocess.run(command, input=text, capture_output=True, text=True)


def test_a_track_on_standard_input():
    done = spatt("localscore", "--track", "-", "--minus", "0.5", "--segments", "all", text="2\n-3\n1\n-3\n")
    assert [line.split("\t")[:5] for line in done.stdout.splitlines()] == [
        ["record", "rank", "start", "end", "local_score"],
        ["standard input", "1", "0", "1", "1.5"],
        ["standard input", "2", "2", "3", "0.5"],
    ]


def test_a_matrix_with_no_boundary_keeps_its_header():
    assert spatt("blockseg", "-", text="1 2\n2 1\n").stdout == "axis\tposition\tfrequency\n"


def test_the_path_ignores_no_option():
    assert spatt("blockseg", CHECKER, "--path", "2").stdout.splitlines()[2] == "2\t130.7625\tenter\t24\t0\t1"
    done = spatt("blockseg", CHECKER, "--path", "2", "--seed", "0")
    assert done.returncode == 2 and "leave out --seed" in done.stderr


def test_other_commands_load_neither():
    done = spatt("exact", "-", "-l", "2", text=">a\nACGTTGCA\n")
    assert done.returncode == 0 and "spatt.analysis" in done.stderr
    assert "localscore" not in done.stderr and "blockseg" not in done.stderr
