import gzip
import os
import sys

import pytest

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's /dev/full and ulimit -v")


@pytest.fixture
def refusal(shell, tmp_path):
    """Runs a command that must fail with one line and change no file. Gives the line."""
    (tmp_path / "older.tsv").write_text("an older table\n")
    (tmp_path / "notes.txt").write_text("Dear colleague,\nhere is the genome.\n")
    (tmp_path / "bad.markov").write_text("0.25 0.25 0.25 0.25\n" * 3 + "0.9 0.9 0.1 0.1\n")
    (tmp_path / "half.fa.gz").write_bytes(gzip.compress((tmp_path / "lambda.fa").read_bytes())[:8000])
    (tmp_path / "peptide.fa").write_text(">p\nMCDEFGHIKLMNPQRSTVWYAC\n")
    (tmp_path / "list.txt").write_text("lambda.fa\n")
    (tmp_path / "link.fa").symlink_to("lambda.fa")

    def files():
        return {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    def run(command, status):
        before = files()
        done = shell(command, status)
        assert files() == before
        assert done.stdout == ""
        assert done.stderr.startswith("spatt: error: ") and done.stderr.count("\n") == 1, done.stderr
        return done.stderr

    return run


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("absent.fa -l 4 -o new.tsv", 1, "absent.fa: cannot be read"),
        ("notes.txt -l 4 -o older.tsv", 1, "notes.txt"),
        ("lambda.fa half.fa.gz -l 4 --by file -o older.tsv", 1, "half.fa.gz"),
        ("lambda.fa -p 'gct!gg' -o new.tsv", 2, "character 4"),
        ("lambda.fa -l 4 -U bad.markov -o new.tsv.gz", 1, "bad.markov, line 4"),
        ("lambda.fa -l four", 2, "'four' is not a number"),
        ("lambda.fa -l 4 --by file --window 9", 2, "cannot be combined"),
        ("lambda.fa -l 4 -o no/folder.tsv", 1, "no/folder.tsv: cannot be written"),
        ("lambda.fa -l 4 -o link.fa", 2, "also an input"),
        ("lambda.fa -l 4 -M ./lambda.fa", 2, "also an input"),
        ("--files-from list.txt -l 4 -o lambda.fa", 2, "also an input"),
        ("- -l 4 -o lambda.fa < lambda.fa", 2, "also an input"),
        ("lambda.fa -l 4 -M older.tsv -o new.tsv", 2, "-U"),
        ("lambda.fa -l 4 >&-", 1, "standard output: cannot be written"),
        ("- -l 4 -o new.tsv <&-", 1, "standard input: cannot be read"),
    ],
)
def test_a_failure_is_one_line_and_changes_no_file(refusal, arguments, status, cause):
    assert cause in refusal(f"spatt exact {arguments}", status)


@on_linux
def test_a_full_disk(refusal):
    assert "No space left" in refusal("spatt count lambda.fa -l 1 > /dev/full", 1)
    # A quota fails a write half way, as a full disk does.
    assert "older.tsv: cannot be written" in refusal("ulimit -f 8; spatt count lambda.fa -l 6 -o older.tsv", 1)


@on_linux
@pytest.mark.parametrize(
    ("arguments", "limit"),
    [
        ("exact lambda.fa -l 40", "268,435,456; lower -l"),
        ("count lambda.fa -l 1-999999999999", "268,435,456; lower -l"),
        ("exact lambda.fa -l 4 -m 20", "67,108,864; lower -m"),
        ("model lambda.fa -m 0-40", "67,108,864; lower -m"),
        ("exact peptide.fa -a protein -m -1 -p 'C-x(30)-C-x(30)-H'", "4,000,000 states, which --max-states raises"),
        ("exact lambda.fa -p 'a(999999999)'", "10,000 letters"),
        ("exact lambda.fa -p " + "'('" * 500 + "a" + "')'" * 500, "limit of 20"),
        ("exact lambda.fa --dyads 30 --gaps 1", "lower --dyads"),
        ("exact lambda.fa --dyads 3 --gaps 0-999999999999", "--gaps"),
        ("exact lambda.fa --dyads 1 --gaps 999999", "10,000 letters; lower --gaps"),
        ("exact lambda.fa -l 12 --mismatches 1", "262,144; lower -l"),
        ("count lambda.fa -p 'a(9000)' --mismatches 8000", "--mismatches"),
        ("exact lambda.fa -l 4 --phases 999999999", "limit of 64"),
        ("exact lambda.fa -l 4 --drift 9999", "limit of 20"),
        ("exact lambda.fa -p acgt --nobs " + "9" * 30, "--nobs must be from 0 to"),
        ("distribution lambda.fa -p acgt --counts 0-999999999999", "1,000,000; narrow --counts"),
    ],
    ids=lambda value: value[:50],
)
def test_a_job_past_a_limit_is_refused_in_seconds_and_2_gb(refusal, arguments, limit):
    assert limit in refusal(f"ulimit -v 2000000 -t 10; spatt {arguments} -j 2", 2)


@on_linux
def test_too_many_threads_or_too_little_memory(refusal):
    assert "1,024" in refusal("spatt count lambda.fa -l 4 -j 99999", 2)
    assert "out of memory" in refusal("ulimit -v 2000000; spatt count lambda.fa -l 14 -j 2", 1)
    many_units = "spatt count lambda.fa -l 8 --window 50 --top 1 -j 1024 -o new.tsv"
    assert "lower -j" in refusal(f"ulimit -v 2000000 -s 400000; {many_units}", 1)


@pytest.mark.parametrize(
    "command", ["exact lambda.fa -l 7", "locate lambda.fa -p b", "simulate -m -1 --seqlen 999999999999"]
)
def test_head_is_no_failure_even_under_pipefail(shell, command):
    done = shell(f"spatt {command} | head -1")
    assert done.stdout.count("\n") == 1 and done.stderr == ""


def test_a_closed_standard_error_keeps_warnings_out_of_the_table(shell):
    loud = shell("spatt exact lambda.fa -p cg -m 1")
    assert "warning" in loud.stderr
    assert shell("spatt exact lambda.fa -p cg -m 1 2>&-").stdout == loud.stdout
    assert shell("spatt exact lambda.fa -p cg -m 1 -q").stderr == ""


def test_an_uncompiled_checkout_refuses_to_run(shell, root, tmp_path):
    os.mkdir(tmp_path / "spatt")
    for name in "__init__.py", "__main__.py":
        (tmp_path / "spatt" / name).write_bytes((root / "spatt" / name).read_bytes())
    assert "kernels are not compiled" in shell("python -S -m spatt --version", 1).stderr
