# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined"
"""Passes over the letters, piece by piece."""

from itertools import combinations, product

import cython
import numpy as np
from cython.cimports.spatt.counting.rolling import first_word, next_word

from spatt.arrays import Bools, Codes, Indices, Ints
from spatt.comparison.pieces import Pieces
from spatt.patterns.families import WordFamilies


def letters_in(codes: Codes, pieces: Pieces, wanted: Bools) -> Ints:
    """How many of each piece's codes are among the 256 `wanted`."""
    view: cython.const[cython.uchar][::1] = codes
    starts: cython.const[cython.longlong][::1] = pieces.starts
    stops: cython.const[cython.longlong][::1] = pieces.stops
    counts_as: cython.const[cython.uchar][::1] = wanted.view(np.uint8)
    sums: cython.longlong[::1] = np.empty(len(pieces.starts), np.int64)
    with cython.nogil:
        for piece in range(starts.shape[0]):
            total: cython.longlong = 0
            for at in range(starts[piece], stops[piece]):
                total += counts_as[view[at]]
            sums[piece] = total
    return np.asarray(sums)


@cython.final
@cython.cclass
class WordScan:
    """Finds the words or dyads of one shape. Each is counted in its lane of `lanes`, or in none if that is -1.

    `measure` comes first. `fill` then lists the hits of some lanes, as `Hits` has them.
    """

    families: object
    codes: cython.const[cython.uchar][::1]
    starts: cython.const[cython.longlong][::1]
    stops: cython.const[cython.longlong][::1]
    lanes: cython.const[cython.int][::1]
    has_lane: cython.const[cython.uchar][::1]  # a bit for each word, which stays in the cache where `lanes` cannot
    edits: cython.longlong[:, :, ::1]  # [neighbour, change, (distance from the end, what the letter gains, its worth)]
    reach: cython.Py_ssize_t
    split: cython.Py_ssize_t
    one_by_one: cython.bint
    filling: cython.bint
    first: cython.int
    stop: cython.int
    cursors: cython.longlong[::1]
    last_piece: cython.int[::1]
    last_end: cython.longlong[::1]
    totals: cython.longlong[:, ::1]
    pieces: cython.int[::1]
    values: cython.int[::1]

    def __init__(
        self, codes: Codes, pieces: Pieces, families: WordFamilies, lanes: Indices, mismatches: int, one_by_one: bool
    ) -> None:
        self.codes, self.starts, self.stops, self.split = codes, pieces.starts, pieces.stops, pieces.split
        self.families, self.lanes, self.one_by_one = families, lanes, one_by_one
        self.has_lane = np.packbits(lanes >= 0, bitorder="little")
        self.reach = 0 if pieces.by_end else families.span - 1
        self.edits = _edits(families, min(mismatches, families.length))

    def measure(self, lanes: int) -> tuple[Ints, Ints]:
        """Each lane's number of hits, and its occurrences before and after the split."""
        self.first, self.stop, self.filling = 0, lanes, False
        self.cursors, self.totals = np.zeros(lanes, np.int64), np.zeros((lanes, 2), np.int64)
        self._scan()
        return np.asarray(self.cursors), np.asarray(self.totals)

    def fill(self, first: int, bounds: Ints) -> tuple[Indices, Indices]:
        self.first, self.stop, self.filling, self.cursors = first, first + len(bounds) - 1, True, bounds.copy()
        self.pieces, self.values = np.empty((2, bounds[len(bounds) - 1]), np.int32)
        self._scan()
        return np.asarray(self.pieces), np.asarray(self.values)

    def _scan(self) -> None:
        families = self.families
        self.last_piece = np.full(self.stop - self.first, -1, np.int32)
        self.last_end = np.full(self.stop - self.first if self.edits.shape[1] else 0, -1)
        codes: cython.p_const_uchar = cython.address(self.codes[0])
        letters: cython.int = families.alphabet.size
        span: cython.Py_ssize_t = families.span
        left: cython.Py_ssize_t = families.length // 2 if families.gap else 0
        right: cython.Py_ssize_t = families.length - left
        right_words: cython.longlong = families.alphabet.size ** int(right)
        all_words: cython.longlong = self.lanes.shape[0]
        length: cython.Py_ssize_t = 0
        word: cython.longlong = 0
        piece: cython.int = 0
        at: cython.Py_ssize_t
        index: cython.Py_ssize_t
        edit: cython.Py_ssize_t
        with cython.nogil:
            for at in range(self.codes.shape[0]):
                length = length + 1 if codes[at] < letters else 0
                if length > span:
                    word = next_word(word, codes, at, letters, span, left, right, right_words, all_words)
                elif length == span:
                    word = first_word(codes, at, letters, span, left, right)
                else:
                    continue
                while piece < self.stops.shape[0] and self.stops[piece] <= at:
                    piece += 1
                holder: cython.int = (
                    piece if piece < self.stops.shape[0] and at - self.reach >= self.starts[piece] else -1
                )
                if not self.edits.shape[1]:
                    if self.has_lane[word >> 3] >> (word & 7) & 1:
                        self._count(self.lanes[word], holder, at)
                    continue
                for edit in range(self.edits.shape[0]):
                    neighbour: cython.longlong = word
                    for index in range(self.edits.shape[1]):
                        gain: cython.longlong = self.edits[edit, index, 1]
                        gain -= letters * (codes[at - self.edits[edit, index, 0]] + gain >= letters)
                        neighbour += gain * self.edits[edit, index, 2]
                    lane: cython.int = self.lanes[neighbour]
                    # A word that is near both a row's word and its partner counts once.
                    if self.first <= lane < self.stop and self.last_end[lane - self.first] != at:
                        self.last_end[lane - self.first] = at
                        self._count(lane, holder, at)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _count(self, lane: cython.int, piece: cython.int, at: cython.Py_ssize_t) -> cython.void:
        if not self.first <= lane < self.stop:
            return
        lane -= self.first
        if not self.filling:
            self.totals[lane, cython.cast(cython.int, at >= self.split)] += 1
        if piece < 0:
            return
        if self.one_by_one or self.last_piece[lane] != piece:
            self.last_piece[lane] = piece
            if self.filling:
                self.pieces[self.cursors[lane]] = piece
                self.values[self.cursors[lane]] = at - self.starts[piece] if self.one_by_one else 1
            self.cursors[lane] += 1
        elif self.filling:
            self.values[self.cursors[lane] - 1] += 1


def _edits(families: WordFamilies, mismatches: int) -> Ints:
    """Every way to change at most so many letters. Changes that an edit does not need gain nothing."""
    letters, length = families.alphabet.size, families.length
    edits = []
    for changed in range(mismatches + 1):
        for places, gains in product(combinations(range(length), changed), product(range(1, letters), repeat=changed)):
            changes = [
                (place + families.gap * (place >= length // 2), gain, letters**place)
                for place, gain in zip(places, gains, strict=True)
            ]
            edits.append(changes + [(0, 0, 0)] * (mismatches - changed))
    return np.array(edits, np.int64).reshape(len(edits), mismatches, 3)
