"""Published values, SPatt's, and those of slow independent computations. `fragments.fa` is phage lambda, cut up."""

import csv
import itertools
import shlex
from pathlib import Path

import pytest

from spatt.cli.group import spatt

FOLDERS = [Path(__file__).parent / "data", Path(__file__).parents[1] / "examples"]
CASES = list(csv.DictReader((FOLDERS[0] / "reference_values.tsv").read_text().splitlines(), delimiter="\t"))
BY_COMMAND = {
    key: list(cases) for key, cases in itertools.groupby(sorted(CASES, key=str), lambda case: case["arguments"])
}


def located(word):
    return next((str(folder / word) for folder in FOLDERS if (folder / word).is_file()), word)


@pytest.mark.filterwarnings("ignore::spatt.SpattWarning")
@pytest.mark.parametrize("arguments", BY_COMMAND)
def test_a_command_gives_the_reference_values(arguments, tmp_path):
    output = tmp_path / "table.tsv"
    spatt.main([*map(located, shlex.split(arguments)), "-q", "-o", str(output)], standalone_mode=False)
    header, *lines = output.read_text().splitlines()
    for case in BY_COMMAND[arguments]:
        (line,) = [line for line in lines if case["row"] in ("*", line.partition("\t")[0])]
        found = float(line.split("\t")[header.split("\t").index(case["column"])])
        assert found == pytest.approx(float(case["value"]), rel=0, abs=float(case["tolerance"])), case
