# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""Disjoint best segments, by Ruzzo and Tompa's algorithm: the best, then the best of what is left, and so on."""

from typing import NamedTuple

import cython
import numpy as np

from spatt.arrays import Ints
from spatt.sequences.blocks import GAP, RECORD_END, Block

_GAP = cython.declare(cython.uchar, GAP)
_RECORD_END = cython.declare(cython.uchar, RECORD_END)

# `low` and `high` are the running sum before and after it, and `lower` the last candidate with a smaller `low`.
_Candidate = cython.struct(
    start=cython.longlong, end=cython.longlong, low=cython.longlong, high=cython.longlong, lower=cython.longlong
)


class ScoredSegments(NamedTuple):
    """Columns, with a row for each segment."""

    record: Ints
    start: Ints
    end: Ints
    score: Ints


@cython.final
@cython.cclass
class HitFinder:
    """Takes the blocks of one stream in order. Of equal segments it takes the earliest end, then the shortest."""

    wanted: cython.longlong
    total: cython.longlong
    stack: cython.longlong[:, ::1]
    depth: cython.longlong
    best: cython.longlong[::1]  # a heap of the record's best scores, the least on top
    held: cython.longlong
    found: cython.longlong[:, ::1]
    count: cython.longlong

    def __init__(self, wanted: int) -> None:
        """Segments that cannot be among the `wanted` best of their record are left out."""
        self.wanted = wanted
        self.stack, self.best = np.empty((0, 5), np.int64), np.empty(0, np.int64)

    def settled_in(self, block: Block, scores: cython.const[cython.longlong][::1]) -> ScoredSegments:
        """The segments that this block makes final, from left to right. `scores` has one for each code of its own."""
        codes: cython.const[cython.uchar][::1] = block.codes[block.lead :]
        room = self.depth + codes.shape[0] + 1
        self.stack = _with_room(self.stack, self.depth, room)
        self.best = _with_room(self.best, self.held, min(self.wanted, self.held + room))
        self.found, self.count = np.empty((room, 4), np.int64), 0
        stack: cython.pointer[_Candidate] = cython.cast(cython.pointer[_Candidate], cython.address(self.stack[0, 0]))
        record: cython.longlong = block.record
        origin: cython.longlong = -block.offset
        at: cython.Py_ssize_t
        with cython.nogil:
            for at in range(codes.shape[0]):
                if codes[at] >= _GAP:
                    self._settle(stack, record)
                    if codes[at] == _RECORD_END:
                        record, origin, self.held = record + 1, at + 1, 0
                    continue
                if scores[at] > 0:
                    start: cython.longlong = at - origin
                    low: cython.longlong = self.total
                    high: cython.longlong = low + scores[at]
                    lower: cython.longlong = self.depth - 1
                    while True:
                        while lower >= 0 and stack[lower].low >= low:
                            lower = stack[lower].lower
                        if lower < 0 or stack[lower].high >= high:
                            break
                        start, low, self.depth = stack[lower].start, stack[lower].low, lower
                        lower = stack[lower].lower
                    stack[self.depth] = _Candidate(start, at - origin + 1, low, high, lower)
                    self.depth += 1
                self.total += scores[at]
                if self.total <= 0:
                    self._settle(stack, record)
        return ScoredSegments(*np.asarray(self.found)[: self.count].T.copy())

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _settle(self, stack: cython.pointer[_Candidate], record: cython.longlong) -> cython.void:
        """At a gap, or once the sum is back where they began, nothing that follows can join the candidates."""
        k: cython.longlong
        for k in range(self.depth):
            score: cython.longlong = stack[k].high - stack[k].low
            if self.held < self.wanted or score > self.best[0]:
                self._hold(score)
                self.found[self.count, 0], self.found[self.count, 3] = record, score
                self.found[self.count, 1], self.found[self.count, 2] = stack[k].start, stack[k].end
                self.count += 1
        self.depth = self.total = 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _hold(self, score: cython.longlong) -> cython.void:
        at: cython.longlong = 0
        if self.held < self.wanted:
            at = self.held
            self.held += 1
            while at and self.best[(at - 1) // 2] > score:
                self.best[at] = self.best[(at - 1) // 2]
                at = (at - 1) // 2
        else:
            while 2 * at + 1 < self.held:
                child: cython.longlong = 2 * at + 1
                child += child + 1 < self.held and self.best[child + 1] < self.best[child]
                if self.best[child] >= score:
                    break
                self.best[at] = self.best[child]
                at = child
        self.best[at] = score


def _with_room(array: Ints, used: int, room: int) -> Ints:
    if len(array) >= room:
        return array
    larger = np.empty((2 * room, *np.shape(array)[1:]), np.int64)
    larger[:used] = np.asarray(array)[:used]
    return larger
