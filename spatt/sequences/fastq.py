# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, attr-defined"
"""FASTQ rewritten as FASTA. Letters and qualities may take several lines, so only their lengths tell a record's end."""

from collections.abc import Iterable, Iterator
from itertools import chain

import cython
import numpy as np
from cython.cimports.libc.string import memchr, memcmp, memcpy

from spatt.errors import DataError

_Line = cython.struct(text=cython.p_const_uchar, length=cython.Py_ssize_t)  # without the blanks at its end

# How the reading of a record ends.
_WHOLE = cython.declare(cython.int, 0)
_UNFINISHED = cython.declare(cython.int, 1)
_NO_TITLE = cython.declare(cython.int, 2)
_BLANK_IN_LETTERS = cython.declare(cython.int, 3)
_OTHER_TITLE = cython.declare(cython.int, 4)
_OTHER_LENGTH = cython.declare(cython.int, 5)
_CAUSES = {
    _UNFINISHED: "the file ends inside a record",
    _NO_TITLE: "a line that begins with '@' should be here",
    _BLANK_IN_LETTERS: "there is a blank among the letters, or no '+' line after them",
    _OTHER_TITLE: "the title after '+' is not the one after '@'",
    _OTHER_LENGTH: "there is not one quality for each letter",
}


def fastq_as_fasta(chunks: Iterable[bytes], size: int, file: str) -> Iterator[bytes]:
    """At most 2 × `size` bytes at a time."""
    rewriter, pending, wanted = _Rewriter(), bytearray(), 0
    for chunk in chain(_with_line_feeds(chunks), [None]):
        pending += b"\n" if chunk is None else chunk
        if chunk is not None and len(pending) <= wanted:
            continue
        fasta, taken, ending = rewriter.rewrite(pending)
        del pending[:taken]
        if ending != _UNFINISHED or (chunk is None and pending):
            place = f"{file}, line {rewriter.line_reached}"
            raise DataError(f"{place}: the FASTQ is cut short or malformed ({_CAUSES[ending]}); fetch or mend it")
        wanted = 2 * len(pending)  # or a very long record would be scanned again for each chunk
        yield from (fasta[start : start + 2 * size].tobytes() for start in range(0, len(fasta), 2 * size))


def _with_line_feeds(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """In place of the line ends of DOS and of old Macs."""
    after_return = False
    for chunk in chunks:
        text, after_return = chunk.removeprefix(b"\n" * after_return), chunk.endswith(b"\r")
        yield text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


@cython.final
@cython.cclass
class _Rewriter:
    line_reached = cython.declare(cython.longlong, visibility="readonly")
    lines_taken: cython.longlong

    text: cython.p_const_uchar
    end: cython.Py_ssize_t
    at: cython.Py_ssize_t
    out: cython.p_uchar

    def rewrite(self, text: cython.const[cython.uchar][::1]) -> tuple[np.ndarray, int, int]:
        """The whole records at the start of a text as FASTA, the bytes that they took, and what stopped the next."""
        fasta = np.empty(text.shape[0] + 1, np.uint8)
        out: cython.uchar[::1] = fasta
        self.text, self.end, self.at = cython.address(text[0]), text.shape[0], 0
        self.out, self.line_reached = cython.address(out[0]), self.lines_taken
        ending: cython.int = _WHOLE
        taken: cython.Py_ssize_t = 0
        written: cython.Py_ssize_t = 0
        with cython.nogil:
            while ending == _WHOLE:
                taken, written, self.lines_taken = self.at, self.out - cython.address(out[0]), self.line_reached
                ending = self._rewrite_record()
        return fasta[:written], taken, ending

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _rewrite_record(self) -> cython.int:
        """Or pass a blank line."""
        title = cython.declare(_Line)
        line = cython.declare(_Line)
        if not self._read(cython.address(title)):
            return _UNFINISHED
        if not title.length:
            return _WHOLE
        if title.text[0] != ord("@"):
            return _NO_TITLE
        self._write(title)
        (self.out - title.length - 1)[0] = ord(">")
        letters: cython.Py_ssize_t = 0
        while True:
            if not self._read(cython.address(line)):
                return _UNFINISHED
            if line.text[0] == ord("+"):
                break
            if memchr(line.text, ord(" "), line.length) or memchr(line.text, ord("\t"), line.length):
                return _BLANK_IN_LETTERS
            self._write(line)
            letters += line.length
        if line.length > 1 and (line.length != title.length or memcmp(line.text + 1, title.text + 1, line.length - 1)):
            return _OTHER_TITLE
        while letters > 0:
            if not self._read(cython.address(line)):
                return _UNFINISHED
            letters -= line.length
        return _OTHER_LENGTH if letters else _WHOLE

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _read(self, line: cython.pointer[_Line]) -> cython.bint:
        """False if no whole line is left."""
        line.text = self.text + self.at
        stop = cython.cast(cython.p_const_uchar, memchr(line.text, ord("\n"), self.end - self.at))
        if not stop:
            return False
        line.length = stop - line.text
        self.at += line.length + 1
        self.line_reached += 1
        while line.length and line.text[line.length - 1] <= ord(" "):
            line.length -= 1
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _write(self, line: _Line) -> cython.void:
        memcpy(self.out, line.text, line.length)
        self.out[line.length] = ord("\n")
        self.out += line.length + 1
