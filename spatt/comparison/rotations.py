# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined, assignment"
"""The law of the count in a zone, if each record's occurrences could have been rotated to any of its places."""

import cython
from cython.cimports.libc.string import memset
from cython.cimports.spatt.comparison.sum_law import SumLaw

from spatt.arrays import Ints
from spatt.comparison.hits import Hits


@cython.final
@cython.cclass
class RotationLaw(SumLaw):
    """A hit is one occurrence, and its value is its place. A record's zone is `widths` of its `places`, from `lows`."""

    places: cython.const[cython.longlong][::1]
    lows: cython.const[cython.longlong][::1]
    widths: cython.const[cython.longlong][::1]

    def __init__(self, hits: Hits, places: Ints, lows: Ints, widths: Ints, presence: bool) -> None:
        super().__init__(hits, len(hits.bounds) - 1, presence, None)
        self.places, self.lows, self.widths = places, lows, widths

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def build(self, row: cython.Py_ssize_t) -> cython.void:
        hit: cython.longlong = self.bounds[row]
        # Lone occurrences in records of one shape are like trials.
        trials: cython.longlong = 0
        chance: cython.double = 0
        while hit < self.bounds[row + 1]:
            first: cython.longlong = hit
            record: cython.Py_ssize_t = self.pieces[hit]
            inside: cython.longlong = 0
            while hit < self.bounds[row + 1] and self.pieces[hit] == record:
                inside += 0 <= self.values[hit] - self.lows[record] < self.widths[record]
                hit += 1
            most: cython.longlong = 1 if self.presence else hit - first
            self.observed += min(inside, most)
            self.other += min(hit - first - inside, most)
            share: cython.double = self.widths[record] / cython.cast(cython.double, self.places[record])
            if hit - first > 1 or not 0 < share < 1:
                self._rotate(cython.address(self.values[first]), hit - first, self.places[record], self.widths[record])
                continue
            if share != chance:
                self.add_trials(trials, chance, 1)
                trials, chance = 0, share
            trials += 1
            self.mean += share
        self.add_trials(trials, chance, 1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _rotate(
        self, found: cython.p_const_int, number: cython.longlong, places: cython.longlong, width: cython.longlong
    ) -> cython.void:
        """Slide the zone once round the record, from one change of its count to the next."""
        most: cython.longlong = 1 if self.presence else number
        memset(cython.address(self.part[0]), 0, 8 * (most + 1))
        start: cython.longlong = 0
        behind: cython.longlong = 0
        ahead: cython.longlong = 0
        while start < places:
            while found[behind % number] + behind // number * places < start:
                behind += 1
            while found[ahead % number] + ahead // number * places < start + width:
                ahead += 1
            leaves: cython.longlong = found[behind % number] + behind // number * places + 1
            enters: cython.longlong = found[ahead % number] + ahead // number * places - width + 1
            stop: cython.longlong = min(leaves, enters, places)
            self.part[min(ahead - behind, most)] += stop - start
            start = stop
        count: cython.longlong
        for count in range(most + 1):
            self.part[count] /= places
            self.mean += count * self.part[count]
        self.add_part(most + 1)
