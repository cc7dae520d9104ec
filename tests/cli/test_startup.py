"""What the command line does before numpy loads must change nothing but the time."""

import gzip
import subprocess
import sys
from pathlib import Path

import pytest

from spatt.errors import DataError
from spatt.io import files


def test_numpy_is_whole_without_its_prose():
    code = """
import sys
from spatt.cli import prepare_process
prepare_process()
assert "numpy._typing" not in sys.modules
import numpy, numpy.typing, scipy.sparse.linalg
assert numpy.typing.NDArray is not list
print(numpy.linalg.eigh(numpy.eye(2)).eigenvalues.sum())
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "2.0\n"


def test_the_main_job_loads_nothing_heavy():
    genome = Path(__file__).parents[2] / "examples" / "ecoli_k12.fa.gz"
    command = [sys.executable, "-X", "importtime", "-m", "spatt", "exact", genome, "-l", "8", "--top", "1"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}
    assert "numpy" in packages
    assert not packages & {"Bio", "matplotlib", "scipy", "tqdm"}


@pytest.mark.parametrize("size", [0, 1000, 9 << 20])
def test_a_file_read_ahead_gives_its_bytes_once(size, tmp_path):
    path, content, stored = tmp_path / "a.fa.gz", b">" * size, []
    path.write_bytes(gzip.compress(content, 1))
    files.read_ahead(str(path))
    assert b"".join(files.read_chunks(path, 1 << 20, stored.append)) == content
    assert sum(stored) == path.stat().st_size
    assert b"".join(files.read_chunks(path, 1 << 20)) == content


def test_damage_that_was_met_ahead_is_reported(tmp_path):
    path = tmp_path / "a.fa.gz"
    path.write_bytes(gzip.compress(b">" * (3 << 20))[:-20])
    files.read_ahead(str(path))
    with pytest.raises(DataError, match="cut short"):
        list(files.read_chunks(path, 1 << 20))
