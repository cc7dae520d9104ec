import bz2
import gzip
import io
import lzma
import os
import random
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from Bio import bgzf
from xopen import xopen

from spatt.errors import DataError, UsageError
from spatt.io.files import read_chunks, read_lines, refuse_overwrite, write_whole

CONTENT = b">a\n" + bytes(random.Random(0).choices(b"ACGT", k=3000))
SUFFIXES = ["gz", "bz2", "xz", "zst"]


def compressed(content, suffix):
    stream = io.BytesIO()
    with xopen(stream, "wb", threads=0, format=suffix) as writer:
        writer.write(content)
    return stream.getvalue()


def read(path, content, size=1000):
    path.write_bytes(content)
    return b"".join(read_chunks(path, size))


def python(code, **options):
    return subprocess.run([sys.executable, "-c", f"from spatt.io.files import *\n{code}"], check=False, **options)


def on_a_small_disk(path, **options):
    return python(
        f"with write_whole({str(path)!r}) as stream: stream.write(os.urandom(2000))",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1"},
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("size", [16, 1001, len(CONTENT), 1 << 20])
def test_every_member_is_read_whatever_the_name(tmp_path, suffix, size):
    members = compressed(CONTENT, suffix) + compressed(b"", suffix) + bytes(4) + compressed(CONTENT, suffix)
    assert read(tmp_path / "input", members + bytes(8), size) == CONTENT * 2
    assert read(tmp_path / f"plain.{suffix}", CONTENT, size) == CONTENT


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_members_may_end_anywhere_in_a_read(tmp_path, suffix):
    members = compressed(CONTENT[:100], suffix) + compressed(CONTENT[100:200], suffix)
    for size in range(16, len(members) + 1):
        assert read(tmp_path / "input", members, size) == CONTENT[:200]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_cut_or_damaged_files_are_refused(tmp_path, suffix):
    member = compressed(CONTENT[:200], suffix)
    for cut in [*range(6, len(member)), *range(len(member) + 1, 2 * len(member))]:
        with pytest.raises(DataError, match="input: the compressed file is cut short"):
            read(tmp_path / "input", (member * 2)[:cut])
    for second in (CONTENT, b"?" + member[1:]):
        with pytest.raises(DataError, match="input: the compressed file is damaged"):
            read(tmp_path / "input", member + second)


def test_a_wrong_checksum_is_refused(tmp_path):
    member = bytearray(gzip.compress(CONTENT))
    member[-6] ^= 1
    with pytest.raises(DataError, match="damaged"):
        read(tmp_path / "input", member)


def test_bgzip_cut_between_blocks_is_refused(tmp_path):
    with bgzf.open(tmp_path / "whole", "wb") as writer:
        writer.write(CONTENT * 50)
    content = (tmp_path / "whole").read_bytes()
    assert read(tmp_path / "input", content) == CONTENT * 50
    assert read(tmp_path / "input", content + gzip.compress(CONTENT)) == CONTENT * 51
    with pytest.raises(DataError, match="cut short"):
        read(tmp_path / "input", content[:-28])


@pytest.mark.parametrize("path", ["-", "/dev/stdin"])
def test_gzip_through_a_pipe(path):
    code = f"sys.stdout.buffer.writelines(read_chunks({path!r}, 100))"
    assert python(code, input=gzip.compress(CONTENT), capture_output=True).stdout == CONTENT


def test_lines(tmp_path):
    path = tmp_path / "list"
    path.write_bytes(gzip.compress(b"\xef\xbb\xbfa\r\n\rb \x0c\n\xef\xbb\xbf\xc3\xa9\xe9"))
    assert list(read_lines(path)) == [(1, "a"), (2, ""), (3, "b \x0c"), (4, "é\\xe9")]
    for content, cause in (("acgt\n".encode("utf-16"), "UTF-16"), (b"acgt\n\0", "line 2: this is binary")):
        path.write_bytes(content)
        with pytest.raises(DataError, match=cause):
            list(read_lines(path))


@pytest.mark.parametrize(
    ("suffix", "expand"), [("tsv", bytes), ("gz", gzip.decompress), ("bz2", bz2.decompress), ("xz", lzma.decompress)]
)
def test_written_as_the_suffix_says(tmp_path, suffix, expand):
    with write_whole(tmp_path / f"out.{suffix}") as stream:
        stream.write(CONTENT)
    assert os.listdir(tmp_path) == [f"out.{suffix}"]
    assert expand((tmp_path / f"out.{suffix}").read_bytes()) == CONTENT


def test_gzip_holds_no_name_and_no_time(tmp_path):
    with write_whole(tmp_path / "out.gz") as stream:
        stream.write(CONTENT)
    assert (tmp_path / "out.gz").read_bytes()[3:8] == bytes(5)


@pytest.mark.parametrize("name", ["older", "new", "new.zst"])
@pytest.mark.parametrize("fault", [KeyboardInterrupt, DataError])
def test_a_fault_leaves_things_as_they_were(tmp_path, name, fault):
    (tmp_path / "older").write_text("older")
    with pytest.raises(fault), write_whole(tmp_path / name) as stream:
        stream.write(CONTENT * 100)
        raise fault
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"older": "older"}


@pytest.mark.parametrize("name", ["out", "out.gz"])
def test_a_full_disk_leaves_the_older_file(tmp_path, name):
    (tmp_path / name).write_text("older")
    run = on_a_small_disk(tmp_path / name)
    assert run.stderr.endswith(f"DataError: {tmp_path / name}: cannot be written: File too large\n")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "older"}


def test_a_full_disk_behind_standard_output_is_reported(tmp_path):
    with open(tmp_path / "out", "wb") as output:
        run = on_a_small_disk("-", stdout=output)
    assert run.stderr.endswith("DataError: standard output: cannot be written: File too large\n")


@pytest.mark.parametrize("name", ["absent/out", "absent/", ""])
def test_a_place_that_cannot_be_written(tmp_path, name):
    with pytest.raises(DataError, match="cannot be written"), write_whole(f"{tmp_path}/{name}"):
        pass
    assert not os.listdir(tmp_path)


def test_links_and_permissions_stay(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch()
    usual = target.stat().st_mode
    target.chmod(0o640)
    link.symlink_to("target")
    for path in (link, tmp_path / "new"):
        with write_whole(path) as stream:
            stream.write(CONTENT)
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (CONTENT, 0o640)
    assert (tmp_path / "new").stat().st_mode == usual


def test_a_named_pipe_is_written_in_place(tmp_path):
    os.mkfifo(tmp_path / "pipe.gz")
    with ThreadPoolExecutor(1) as pool:
        received = pool.submit((tmp_path / "pipe.gz").read_bytes)
        with write_whole(tmp_path / "pipe.gz") as stream:
            stream.write(CONTENT)
    assert gzip.decompress(received.result()) == CONTENT
    assert (tmp_path / "pipe.gz").is_fifo()


def test_open_files_are_written_where_they_stand(tmp_path):
    with open(tmp_path / "log", "wb", buffering=0) as log:
        log.write(b"<")
        names = [None, "-", "/dev/stdout", f"/dev/fd/{log.fileno()}"]
        code = f"for name in {names}:\n with write_whole(name) as stream: stream.write(b'x')"
        python(code, stdout=log, pass_fds=[log.fileno()])
        log.write(b">")
    assert (tmp_path / "log").read_bytes() == b"<xxxx>"


def test_a_closed_pipe_that_was_named_is_an_error():
    reader, writer = os.pipe()
    os.close(reader)
    with pytest.raises(DataError, match="Broken pipe"), write_whole(f"/dev/fd/{writer}") as stream:
        stream.write(CONTENT)
    os.close(writer)


def test_an_input_is_never_an_output(tmp_path):
    given = tmp_path / "input"
    given.touch()
    (tmp_path / "soft").symlink_to(given)
    (tmp_path / "hard").hardlink_to(given)
    for name in ("input", "./input", "soft", "hard", "absent/../input"):
        with pytest.raises(UsageError, match="also an input"):
            refuse_overwrite([None, f"{tmp_path}/{name}"], [None, "missing", given])
    with pytest.raises(UsageError, match="two outputs"):
        refuse_overwrite([tmp_path / "new", f"{tmp_path}/./new"], [])
    refuse_overwrite([None, "-", "/dev/null", "/dev/null", tmp_path / "new"], [given, "-", "/dev/null"])
    with given.open() as stream:
        run = python(f"refuse_overwrite([{str(given)!r}], ['-'])", stdin=stream, capture_output=True)
    assert b"also an input" in run.stderr
