"""gzip, bzip2, xz and zstd. Only the library that a file needs is imported, since start-up time counts."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, BinaryIO

from spatt.errors import DataError

_SUFFIXES = ".gz", ".bz2", ".xz", ".zst"
_STORED_PIECE = 1 << 16
_BGZIP_HEADER = 14


def compressing(stream: BinaryIO, path: str) -> AbstractContextManager[BinaryIO]:
    """What writes to `stream` in the format of the path's suffix, and leaves it open."""
    if not path.endswith(_SUFFIXES):
        return nullcontext(stream)
    from xopen import xopen

    return xopen(stream, "wb", threads=0, format=path.rpartition(".")[2])


def decompressed(stream: BinaryIO, size: int, on_bytes: Callable[[int], object] | None, name: str) -> Iterator[bytes]:
    """The stream's content, `size` bytes at a time. Its first bytes tell the format, as suffixes are often wrong."""

    def read(count: int) -> bytes:
        piece = stream.read(count)
        if on_bytes:
            on_bytes(len(piece))
        return piece

    head = read(size)
    library = _library(head)
    if library is None:
        while head:
            yield head
            head = read(size)
        return
    decompressor, damage = library
    try:
        yield from _members(head, read, decompressor, size)
    except EOFError:
        raise DataError(f"{name}: the compressed file is cut short; download or copy it again") from None
    except damage as error:
        if getattr(error, "errno", None):
            raise
        raise DataError(f"{name}: the compressed file is damaged; download or copy it again") from None


def _library(head: bytes) -> tuple[Callable[[], Any], type[Exception]] | None:
    """What makes a decompressor for a file that starts so, and what that raises."""
    if head.startswith(b"\x1f\x8b"):
        from isal import igzip_lib

        return partial(igzip_lib.IgzipDecompressor, igzip_lib.DECOMP_GZIP), igzip_lib.IsalError  # type: ignore[return-value]
    if head.startswith(b"BZh") and head[3:4].isdigit():
        import bz2

        return bz2.BZ2Decompressor, OSError
    if head.startswith(b"\xfd7zXZ"):
        import lzma

        return partial(lzma.LZMADecompressor, lzma.FORMAT_XZ), lzma.LZMAError
    # zstd may begin with a frame to be skipped, which has 16 magic numbers (RFC 8878, 3.1.2).
    if head.startswith(b"\x28\xb5\x2f\xfd") or (head[1:4] == b"\x2a\x4d\x18" and head[0] >> 4 == 5):
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        window = zstd.DecompressionParameter.window_log_max
        return partial(zstd.ZstdDecompressor, options={window: window.bounds()[1]}), zstd.ZstdError
    return None


def _members(head: bytes, read: Callable[[int], bytes], decompressor: Callable[[], Any], size: int) -> Iterator[bytes]:
    """Every member, to the file's last byte: `bz2.open` and `lzma.open` stop in silence at a damaged second one."""
    stored, member = head, None
    is_bgzip = False
    pieces: list[bytes] = []
    room, member_length = size, 0
    while True:
        if not stored and (member is None or member.needs_input) and not (stored := read(_STORED_PIECE)):
            break
        if member is None:
            if not (stored := stored.lstrip(b"\0")):  # padding
                continue
            if len(stored) < _BGZIP_HEADER:
                stored += read(_STORED_PIECE)
            member, member_length = decompressor(), 0
            is_bgzip = stored.startswith(b"\x1f\x8b\x08\x04") and stored[12:_BGZIP_HEADER] == b"BC"
        pieces.append(member.decompress(stored, room))
        room -= len(pieces[-1])
        member_length += len(pieces[-1])
        stored, member = (member.unused_data, None) if member.eof else (b"", member)
        if not room:
            yield b"".join(pieces)
            pieces, room = [], size
    # bgzip ends a file with an empty member, so that a cut between two members shows.
    if member is not None or (is_bgzip and member_length):
        raise EOFError
    if room < size:
        yield b"".join(pieces)
