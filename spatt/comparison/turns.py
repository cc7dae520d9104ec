# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined, assignment"
"""The law of the count on one strand, if each piece could have lain either way round.

A piece with a and b occurrences on its two strands gives (z^a + z^b) / 2.
"""

import cython
import numpy as np
from cython.cimports.libc.math import exp
from cython.cimports.spatt.comparison.sum_law import SumLaw

from spatt.arrays import Floats
from spatt.comparison.hits import Hits


@cython.final
@cython.cclass
class TurnLaw(SumLaw):
    """The hits have two lanes for each row: its pattern, and then the reverse complement."""

    by_difference: cython.longlong[::1]
    piece_count: cython.Py_ssize_t

    def __init__(self, hits: Hits, pieces: int, presence: bool, log_odds: Floats | None = None) -> None:
        super().__init__(hits, len(hits.bounds) // 2, presence, log_odds)
        self.by_difference, self.piece_count = np.zeros(int(hits.values.max(initial=0)) + 2, np.int64), pieces

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def build(self, row: cython.Py_ssize_t) -> cython.void:
        forward: cython.longlong = self.bounds[2 * row]
        middle: cython.longlong = self.bounds[2 * row + 1]
        reverse: cython.longlong = middle
        stop: cython.longlong = self.bounds[2 * row + 2]
        largest: cython.longlong = 0
        while forward < middle or reverse < stop:
            piece: cython.Py_ssize_t = self.pieces[forward] if forward < middle else self.piece_count
            if reverse < stop:
                piece = min(piece, self.pieces[reverse])
            own: cython.longlong = 0
            other: cython.longlong = 0
            if forward < middle and self.pieces[forward] == piece:
                own = 1 if self.presence else self.values[forward]
                forward += 1
            if reverse < stop and self.pieces[reverse] == piece:
                other = 1 if self.presence else self.values[reverse]
                reverse += 1
            self.observed += own
            self.other += other
            self.least += min(own, other)
            difference: cython.longlong = max(own, other) - min(own, other)
            self.by_difference[difference] += 1
            largest = max(largest, difference)
        self.mean = (self.observed + self.other) / 2.0
        for difference in range(1, largest + 1):
            self.add_trials(self.by_difference[difference], 0.5, difference)
            self.by_difference[difference] = 0
        self.aim = 2 * self.mean / (1 + exp(-self.tilt))
        if self.tilt and self.presence and self.mean:
            self.tilt_for_presence(self.mean / (self.piece_count + 0.5), 0.5)
