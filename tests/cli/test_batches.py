import random
import re
import sys
from collections import Counter

import pytest


def random_dna(seed, length):
    return "".join(random.Random(seed).choices("ACGT", [3, 2, 2 + seed % 3, 3], k=length))


def rows(done):
    return [line.split("\t") for line in done.stdout.splitlines()]


@pytest.fixture
def records(tmp_path):
    """The records of a.fa, b.fa and c.fa, one each, which all.fa holds together."""
    sequences = {name: random_dna(seed, 2000 + 350 * seed) for seed, name in enumerate("abc")}
    for name, sequence in sequences.items():
        (tmp_path / f"{name}.fa").write_text(f">{name} more words\n{sequence}\n")
    (tmp_path / "all.fa").write_text("".join((tmp_path / f"{name}.fa").read_text() for name in "abc"))
    return sequences


@pytest.mark.parametrize(
    "arguments",
    [
        "exact {ecoli} -l 7 -m 2 -b --group",
        "exact {ecoli} -p 'g.tggtgg' -p gatc -p 'aa.(2-4)tt' --window 700000",
        "gaussian lambda.fa -l 5 --window 500 --top 3",
    ],
)
def test_the_bytes_do_not_depend_on_the_threads(shell, root, arguments):
    command = "spatt " + arguments.format(ecoli=f"'{root}/examples/ecoli_k12.fa.gz'")
    one = shell(f"{command} -j 1").stdout
    assert one.count("\n") > 20 and one == shell(f"{command} -j 8").stdout


def test_units_give_the_rows_of_one_run_each(shell, records):
    options = "-l 4 -m 1 --top 30 --group"
    alone = {name: rows(shell(f"spatt exact {name}.fa {options}")) for name in records}
    header = alone["a"][0]
    assert header[-1] == "group" and len(alone["a"]) == 31

    by_file = [[*header, "file"], *[[*row, f"{name}.fa"] for name in "cab" for row in alone[name][1:]]]
    listed = f"printf 'a.fa\\r\\nb.fa' | spatt exact c.fa --files-from - --by file {options}"
    assert rows(shell(listed)) == by_file

    by_record = [[*header, "file", "record"], *[[*row, "all.fa", name] for name in "abc" for row in alone[name][1:]]]
    assert rows(shell(f"spatt exact all.fa --by record {options}")) == by_record


def test_a_matrix_of_windows_holds_each_window_s_counts(shell, records):
    header, *found = rows(shell("spatt count all.fa -l 2 --window 1000 --step 700 --matrix observed"))
    assert header[:5] == ["file", "record", "start", "end", "AA"] and len(header) == 20
    expected = []
    for name, sequence in records.items():
        for start in range(0, len(sequence) - 300, 700):
            window = sequence[start : start + 1000]
            counts = Counter(re.findall("(?=(..))", window))
            expected.append(["all.fa", name, start, start + len(window), *[counts[word] for word in header[4:]]])
    assert found == [list(map(str, row)) for row in expected]


def test_keep_going_writes_the_table_without_the_bad_files(shell, records):
    good = shell("spatt exact a.fa c.fa -l 3 --by file").stdout
    done = shell("touch empty.fa; spatt exact a.fa absent.fa empty.fa c.fa -l 3 --by file --keep-going -q -o t.gz", 1)
    assert [line.split(": ")[2] for line in done.stderr.splitlines()] == ["absent.fa", "empty.fa"]
    assert shell("gzip -dc t.gz").stdout == good


@pytest.mark.parametrize("units", ["", "--by file --keep-going", "--window 900"])
def test_the_header_is_there_without_a_row(shell, records, units):
    header = shell(f"spatt cpspatt a.fa -l 3 {units}").stdout.partition("\n")[0] + "\n"
    assert shell(f"spatt cpspatt a.fa -l 3 --min-count 9999 {units}").stdout == header
    if "--keep-going" in units:
        assert shell(f"spatt cpspatt absent.fa -l 3 {units}", 1).stdout == header


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss is in kB on Linux only")
def test_memory_does_not_grow_with_the_number_of_units(shell, tmp_path):
    (tmp_path / "peak.py").write_text(
        "import resource, subprocess, sys\n"
        "subprocess.run(sys.argv[1:], check=True)\n"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)\n"
    )
    record = f">contig\n{random_dna(0, 1000)}\n"
    peaks = []
    for number in 6_000, 24_000:
        (tmp_path / "contigs.fa").write_text(record * number)
        command = "spatt count contigs.fa -l 4 --by record --matrix observed -j 2 -o /dev/null"
        peaks.append(int(shell(f"python peak.py {command}").stdout))
    # The letters of the further units would take 18 MB, and their counts 37 MB.
    assert peaks[1] - peaks[0] < 12_000
