# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""Loops over letters, for models that differ from one place to another."""

import cython
import numpy as np
from cython.cimports.libc.string import memchr

from spatt.arrays import Floats, Ints
from spatt.sequences.blocks import RECORD_END, Block

_RECORD_END = cython.declare(cython.uchar, RECORD_END)


def record_sums(block: Block, marked: tuple[int, ...]) -> Ints:
    """Three rows, for each record that the block touches: its codes, its letters, and its `marked` letters (1 to 4)."""
    codes = block.codes[block.lead :]
    stops = record_stops(codes)
    starts = np.append(0, stops)[: len(stops)]
    return np.vstack([stops - starts, letter_sums(codes, starts, stops, marked)])


def letter_sums(
    codes: cython.const[cython.uchar][::1],
    starts: cython.const[cython.longlong][::1],
    stops: cython.const[cython.longlong][::1],
    marked: tuple[int, ...],
) -> Ints:
    """Two rows, for each interval: its letters, and its `marked` letters."""
    result = np.zeros((2, stops.shape[0]), np.int64)
    sums: cython.longlong[:, ::1] = result
    first: cython.uchar = marked[0]
    second: cython.uchar = marked[1 % len(marked)]
    third: cython.uchar = marked[2 % len(marked)]
    fourth: cython.uchar = marked[3 % len(marked)]
    record: cython.Py_ssize_t
    index: cython.Py_ssize_t
    with cython.nogil:
        for record in range(stops.shape[0]):
            at: cython.Py_ssize_t = starts[record]
            while at < stops[record]:
                # Sums that fit in a byte let the compiler take 16 letters at once.
                stop: cython.Py_ssize_t = min(at + 240, stops[record])
                letters: cython.uchar = 0
                found: cython.uchar = 0
                for index in range(at, stop):
                    code: cython.uchar = codes[index]
                    letters += code < 128
                    found += (code == first) | (code == second) | (code == third) | (code == fourth)
                sums[0, record] += letters
                sums[1, record] += found
                at = stop
    return result


def record_stops(codes: cython.const[cython.uchar][::1]) -> Ints:
    """The place after each record's last code, or after the last of all."""
    stops: cython.longlong[::1] = np.empty(16, np.int64)
    count: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t = 0
    with cython.nogil:
        while not count or at < codes.shape[0]:
            start: cython.p_const_uchar = cython.address(codes[0])
            end = cython.cast(cython.p_const_uchar, memchr(start + at, _RECORD_END, codes.shape[0] - at))
            at = end - start + 1 if end else codes.shape[0]
            if count == stops.shape[0]:
                with cython.gil:
                    stops = np.tile(stops, 4)
            stops[count] = at
            count += 1
    return np.asarray(stops)[:count]


def add_words(
    block: Block,
    letters: cython.int,
    phases: cython.int,
    starts: cython.longlong[::1],
    rows: cython.const[cython.longlong][::1],
    values: Floats | None,
    table: cython.double[:, ::1],
) -> None:
    """Add each position's value, or 1, to its row of `table`, in the cell of the longest word that ends there.

    That cell is `starts[length]` + phase × words + word. Words are at most `len(starts)` - 2 long.
    """
    codes: cython.const[cython.uchar][::1] = block.codes
    is_weighted: cython.bint = values is not None
    weights: cython.const[cython.double][::1] = values
    lead: cython.Py_ssize_t = block.lead
    longest: cython.int = starts.shape[0] - 2
    phase: cython.int = block.offset % phases
    word: cython.longlong = 0
    words: cython.longlong = 1
    length: cython.int = 0
    at: cython.Py_ssize_t
    with cython.nogil:
        for at in range(codes.shape[0]):
            if codes[at] >= letters:
                word, words, length = 0, 1, 0
            elif length < longest:
                word, words, length = word * letters + codes[at], words * letters, length + 1
            else:
                word = word * letters + (codes[at] - codes[at - longest] * words)
            if at >= lead:
                if length:
                    cell: cython.longlong = starts[length] + phase * words + word
                    table[rows[at - lead], cell] += weights[at - lead] if is_weighted else 1
                phase = 0 if phase + 1 == phases or codes[at] == _RECORD_END else phase + 1
