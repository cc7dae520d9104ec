# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""The passes over the letters: which pieces hold each seed, and where each piece's best site is."""

from typing import Any, NamedTuple

import cython
import numpy as np

from spatt.arrays import Codes, Floats, Ints

NO_SITE = -(2**30)
_FAR = cython.declare(cython.int, 255)  # a bound on a motif's width


class Packed(NamedTuple):
    """Piece i is bounds[i] to bounds[i + 1]."""

    quads: Codes  # the four letters from each position on; where there are fewer, the rest are anything
    room: Codes  # how many letters follow from each position before a gap or the piece's end
    bounds: Ints


def packed(codes: cython.const[cython.uchar][::1], bounds: Any) -> Packed:
    """Each piece must end with a code that is no letter."""
    arrays = np.zeros((2, codes.shape[0] + _FAR), np.uint8)
    view: cython.uchar[:, ::1] = arrays
    quad: cython.int = 0
    room: cython.int = 0
    at: cython.Py_ssize_t
    with cython.nogil:
        for at in range(codes.shape[0] - 1, -1, -1):
            quad = quad >> 2 | (codes[at] & 3) << 6
            room = min(room + 1, _FAR) if codes[at] < 4 else 0
            view[0, at], view[1, at] = quad, room
    return Packed(arrays[0], arrays[1], bounds)


def seed_sums(text: Packed, weights: Floats, left: cython.int, gap: cython.int, right: cython.int, rows: Ints) -> Any:
    """For each row, the sums of `weights[piece]`, three numbers, over the pieces that hold one of its words.

    A word is `left` letters, then `right` more after a gap; each part has up to four. `rows` has each word's row.
    """
    quads: cython.const[cython.uchar][::1] = text.quads
    room: cython.const[cython.uchar][::1] = text.room
    bounds: cython.const[cython.longlong][::1] = text.bounds
    own: cython.const[cython.float][:, ::1] = weights.astype(np.float32)
    row_of: cython.const[cython.ushort][::1] = rows.astype(np.uint16)
    found = np.zeros((int(rows.max()) + 1, 4), np.float32)  # the fourth is the last piece that was added, from 1
    sums: cython.float[:, ::1] = found
    piece: cython.Py_ssize_t
    at: cython.Py_ssize_t
    with cython.nogil:
        for piece in range(bounds.shape[0] - 1):
            stamp: cython.float = piece + 1
            first, second, third = own[piece, 0], own[piece, 1], own[piece, 2]
            for at in range(bounds[piece], bounds[piece + 1]):
                if room[at] >= left + gap + right:
                    word: cython.int = quads[at] >> 8 - 2 * left << 2 * right | quads[at + left + gap] >> 8 - 2 * right
                    row: cython.p_float = cython.address(sums[row_of[word], 0])
                    is_new: cython.float = row[3] != stamp
                    row[0] += is_new * first
                    row[1] += is_new * second
                    row[2] += is_new * third
                    row[3] = stamp
    return found[:, :3].astype(np.float64)


class Best(NamedTuple):
    """Each piece's best site."""

    scores: Ints  # NO_SITE if it has no room for one
    starts: Ints
    is_reverse: Ints


def best_sites(text: Packed, background: Any, scores: Ints, both: bool, covered: Any = None, least: int = 0) -> Best:
    """A site scores the sum of `scores[column, letter]`, less that of the background, which is given as running sums.

    The letters of every site that scores `least` or more are set to 1 in `covered`, if that is given.
    """
    quads: cython.const[cython.uchar][::1] = text.quads
    room: cython.const[cython.uchar][::1] = text.room
    bounds: cython.const[cython.longlong][::1] = text.bounds
    before: cython.const[cython.longlong][::1] = background
    width: cython.Py_ssize_t = len(scores)
    floor: cython.longlong = scores.min()
    # Both strands are added at once, in the two halves of one number.
    halves = (scores - floor) + ((scores[::-1, ::-1] if both else scores) - floor << 32)
    columns = np.vstack([halves, np.zeros((-width & 3, 4), np.int64)])
    by_quad = columns[::4]
    for place in (1, 2, 3):
        by_quad = (by_quad[:, :, None] + columns[place::4, None]).reshape(len(by_quad), -1)
    tables: cython.const[cython.longlong][:, ::1] = np.ascontiguousarray(by_quad)
    found = np.zeros((3, bounds.shape[0] - 1), np.int64)
    best: cython.longlong[:, ::1] = found
    marks: cython.uchar[::1] = covered
    lowest: cython.longlong = least - floor * width if covered is not None else -NO_SITE
    nothing: cython.longlong = NO_SITE
    piece: cython.Py_ssize_t
    at: cython.Py_ssize_t
    chunk: cython.Py_ssize_t
    with cython.nogil:
        for piece in range(bounds.shape[0] - 1):
            top: cython.longlong = nothing
            for at in range(bounds[piece], bounds[piece + 1] - width):
                total: cython.longlong = tables[0, quads[at]]
                for chunk in range(1, tables.shape[0]):
                    total += tables[chunk, quads[at + 4 * chunk]]
                score: cython.longlong = max(total >> 32, total & 0x7FFFFFFF) - (before[at + width] - before[at])
                if score > min(top, lowest - 1) and room[at] >= width:
                    if score > top:
                        top = score
                        best[1, piece], best[2, piece] = at, total >> 32 > total & 0x7FFFFFFF
                    for chunk in range(width if score >= lowest else 0):
                        marks[at + chunk] = 1
            best[0, piece] = top + floor * width if top > nothing else nothing
    return Best(*found)
