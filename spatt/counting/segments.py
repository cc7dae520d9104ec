# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""The stretches of letters between gaps and record ends."""

from typing import NamedTuple

import cython
import numpy as np

from spatt.arrays import Ints
from spatt.sequences.blocks import RECORD_END, Block

_RECORD_END = cython.declare(cython.uchar, RECORD_END)


class Segments(NamedTuple):
    """Columns, with a row for each segment."""

    record: Ints
    offset: Ints
    length: Ints
    first_letters: Ints  # the code of as many as were asked for, or of all if there are fewer
    closes_record: Ints  # 0 or 1


@cython.cclass
class SegmentFinder:
    """Takes the blocks of one stream in order."""

    letters: cython.int
    kept_letters: cython.int
    length: cython.longlong
    first_letters: cython.longlong

    def __init__(self, letters: int, kept_letters: int = 0) -> None:
        self.letters, self.kept_letters = letters, kept_letters

    def ending_in(self, block: Block) -> Segments:
        codes: cython.const[cython.uchar][::1] = block.codes[block.lead :]
        found: cython.longlong[:, ::1] = np.empty((5, 16), np.int64)
        record: cython.longlong = block.record
        origin: cython.longlong = -block.offset
        count: cython.Py_ssize_t = 0
        at: cython.Py_ssize_t = 0
        end: cython.Py_ssize_t = codes.shape[0]
        with cython.nogil:
            while at < end:
                if codes[at] >= self.letters:
                    if self.length:
                        if count == found.shape[1]:
                            with cython.gil:
                                found = np.tile(found, 4)
                        found[0, count] = record
                        found[1, count] = at - origin - self.length
                        found[2, count] = self.length
                        found[3, count] = self.first_letters
                        found[4, count] = codes[at] == _RECORD_END
                        count += 1
                        self.length = self.first_letters = 0
                    if codes[at] == _RECORD_END:
                        record += 1
                        origin = at + 1
                    at += 1
                elif self.length < self.kept_letters:
                    self.first_letters = self.first_letters * self.letters + codes[at]
                    self.length += 1
                    at += 1
                else:
                    stop: cython.Py_ssize_t = _skip_letters(cython.address(codes[0]), at, end)
                    self.length += stop - at
                    at = stop
        return Segments(*np.asarray(found)[:, :count])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _skip_letters(codes: cython.p_const_uchar, at: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """Where the segment ends. Only gaps and record ends have codes from 128, so 32 codes are tested at once."""
    index: cython.int
    while at + 32 <= end:
        bits: cython.uchar = 0
        for index in range(32):
            bits |= codes[at + index]
        if bits >= 128:
            break
        at += 32
    while at < end and codes[at] < 128:
        at += 1
    return at
