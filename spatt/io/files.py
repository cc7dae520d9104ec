"""Reading files as they come, and writing them whole or not at all."""

import codecs
import io
import os
import re
import stat
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, islice
from typing import BinaryIO

from spatt.errors import DataError, ReaderGone, UsageError
from spatt.io.compression import compressing, decompressed

FilePath = str | os.PathLike[str]

_UNREADABLE = {
    rb"\xff\xfe|\xfe\xff|\0\0\xfe\xff|(?:[^\0]\0){4}|(?:\0[^\0]){4}": "UTF-16 or UTF-32 text; save it as UTF-8",
    rb"BAM\x01|CRAM[\x01-\x04]": "a BAM or CRAM file; convert it with `samtools fasta`",
    rb"C'A\x1a|\x1aA'C": "a 2bit file; convert it with `twoBitToFa`",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "a zip archive or an office document; unpack it, or save it as plain text",
    rb"(?s:.{257})ustar(?:\0|  \0)": "a tar archive; unpack it",
    rb"\{\\rtf": "rich text; save it as plain text",
    rb"(?i:\s*<(?:!doctype|html|\?xml))": "a web page or XML, perhaps from a download that failed; fetch it again",
}

CHUNK = 1 << 20  # bytes: what readers usually ask for
_CHUNKS_AHEAD = 6  # a bacterial genome

_ahead: dict[tuple[str, int], "_ReadAhead"] = {}
_parts: set[str] = set()  # the files being written
_opening_a_part = threading.Lock()


def label(path: FilePath) -> str:
    """What messages call an input."""
    return "standard input" if path == "-" else os.fspath(path)


def read_chunks(path: FilePath, size: int, on_bytes: Callable[[int], object] | None = None) -> Iterator[bytes]:
    """The bytes of a text file, decompressed, without a byte-order mark, about `size` at a time.

    `on_bytes` is told how many more bytes of the file, as it is stored, have been read.
    """
    ahead = _ahead.pop((os.fspath(path), size), None)
    yield from (ahead and ahead.chunks(on_bytes)) or _chunks(path, size, on_bytes)


def read_ahead(path: str) -> None:
    """Begin on a regular file that `read_chunks` may be asked for, on a thread that seldom needs the lock."""
    _ahead[path, CHUNK] = _ReadAhead(path)


class _ReadAhead:
    def __init__(self, path: str) -> None:
        self._stored: list[int] = []
        self._on_bytes: Callable[[int], object] = self._stored.append
        self._first: deque[bytes] = deque()
        self._rest = _chunks(path, CHUNK, lambda count: self._on_bytes(count))
        self._thread = threading.Thread(target=self._read, daemon=True)
        with suppress(RuntimeError):  # the system allows no more threads
            self._thread.start()

    def _read(self) -> None:
        with suppress(Exception):  # reading it afresh will say why, in its turn
            self._first = deque(islice(self._rest, _CHUNKS_AHEAD))

    def chunks(self, on_bytes: Callable[[int], object] | None) -> Iterator[bytes] | None:
        if self._thread.ident is not None:
            self._thread.join()
        if not self._first:
            return None
        self._on_bytes = on_bytes or int
        self._on_bytes(sum(self._stored))
        return chain((self._first.popleft() for _ in range(len(self._first))), self._rest)


def _chunks(path: FilePath, size: int, on_bytes: Callable[[int], object] | None) -> Iterator[bytes]:
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as stream:
            for index, chunk in enumerate(decompressed(stream, size, on_bytes, label(path))):
                if index == 0:
                    chunk = chunk.removeprefix(codecs.BOM_UTF8)
                    _refuse_other_than_text(chunk, path)
                yield chunk
    except OSError as error:
        raise DataError(f"{label(path)}: cannot be read: {error.strerror}") from None


def _refuse_other_than_text(head: bytes, path: FilePath) -> None:
    # The first test spares FASTA files the time that compiling the expressions takes.
    if head[:1] != b">" or head[1:2] == b"\0":
        for signature, cause in _UNREADABLE.items():
            if re.match(signature, head):
                raise DataError(f"{label(path)}: this is {cause}")


def read_lines(path: FilePath, errors: str = "backslashreplace") -> Iterator[tuple[int, str]]:
    """Every line of a small text file, without its line end, and its number from 1."""
    text = io.TextIOWrapper(io.BytesIO(b"".join(read_chunks(path, CHUNK))), "utf-8", errors)
    for number, line in enumerate(text, 1):
        if "\0" in line:
            raise DataError(f"{label(path)}, line {number}: this is binary data; give a plain text file")
        # Files joined by `cat` have byte-order marks inside.
        yield number, line.removesuffix("\n").removeprefix("\ufeff")


def refuse_overwrite(outputs: Iterable[FilePath | None], inputs: Iterable[object]) -> None:
    """Refuse an output that is also an input or another output, by any name. Inputs that are no paths are ignored."""
    written: dict[object, str] = {}
    for output in outputs:
        if output is None or _descriptor(output) is not None:
            continue
        target = os.path.realpath(output)
        identity = _identity(target) if os.path.exists(target) else target
        if identity in written:
            raise UsageError(f"{os.fspath(output)} is named for two outputs; give each a file of its own")
        if identity is not None:
            written[identity] = os.fspath(output)
    for path in inputs if written else ():
        if isinstance(path, str | os.PathLike) and (name := written.get(_identity(0 if path == "-" else path))):
            raise UsageError(f"{name} is also an input; write to another file")


def _identity(path: FilePath | int) -> tuple[int, int] | None:
    """What all the names of a regular file share."""
    with suppress(OSError):
        status = os.stat(path)
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None


def _descriptor(output: FilePath) -> int | None:
    """The open file that a name such as /dev/stdout stands for."""
    folder, name = os.path.split(output)
    if folder in ("/dev/fd", "/proc/self/fd") and name.isdecimal():
        return int(name)
    return {"-": 1, "/dev/stdout": 1, "/dev/stderr": 2}.get(os.fspath(output))


@contextmanager
def write_whole(path: FilePath | None) -> Iterator[BinaryIO]:
    """A stream, compressed as the suffix says, whose bytes take the place of `path` once all are written.

    None and `-` are standard output. That, pipes and devices are written as the bytes come.
    """
    path = "-" if path is None else os.fspath(path)
    descriptor = _descriptor(path)
    try:
        with ExitStack() as stack:
            if descriptor == 1 and sys.stdout is not sys.__stdout__:
                stream = sys.stdout.buffer
            elif descriptor is not None:
                # Python's own standard output may be unbuffered, and then takes a part of a write in silence.
                stream = stack.enter_context(open(descriptor, "wb", closefd=False))
            elif path.endswith(os.sep) or (os.path.exists(path) and not os.path.isfile(path)):
                stream = stack.enter_context(open(path, "wb"))
            else:
                stream = stack.enter_context(_replacing(os.path.realpath(path)))
            with compressing(stream, path) as compressed:
                yield compressed
            stream.flush()
    except OSError as error:
        if isinstance(error, BrokenPipeError) and descriptor == 1:
            raise ReaderGone("standard output was closed by its reader") from error
        name = "standard output" if path == "-" else path
        raise DataError(f"{name}: cannot be written: {error.strerror or error}") from error


@contextmanager
def _replacing(target: str) -> Iterator[BinaryIO]:
    older = None
    with suppress(FileNotFoundError):
        # Renaming would also replace a file that is write-protected.
        os.close(os.open(target, os.O_WRONLY))
        older = os.stat(target)
    part = os.path.join(os.path.dirname(target), f".spatt-{os.urandom(8).hex()}.part")
    try:
        with _open_part(part) as stream:
            if older is not None:
                with suppress(PermissionError):
                    os.chmod(part, stat.S_IMODE(older.st_mode))
                    os.chown(part, -1, older.st_gid)
            yield stream
        os.replace(part, target)
    except BaseException:
        with suppress(OSError):
            os.unlink(part)
        raise
    finally:
        _parts.discard(part)


def _open_part(part: str) -> BinaryIO:
    with _opening_a_part:
        _parts.add(part)
        return open(part, "xb")


def abandon_outputs() -> None:
    """For a process that is about to die, from any thread: remove the unfinished files, and let no other begin."""
    _opening_a_part.acquire()
    for part in _parts.copy():
        with suppress(OSError):
            os.unlink(part)
