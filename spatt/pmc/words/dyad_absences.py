# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined, index"
"""How many records hold each dyad. A segment has no occurrence with the chance G(0)."""

import math
from typing import TYPE_CHECKING

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, exp, expm1, fabs, sqrt
from cython.cimports.spatt.pmc.pgf.law import Law
from cython.cimports.spatt.pmc.words.dyad_clusters import Circle
from cython.cimports.spatt.pmc.words.dyad_segments import SegmentLogs
from cython.cimports.spatt.pmc.words.dyad_terms import RowTerms

from spatt.arrays import Floats, Ints, sums_by
from spatt.counting.runs import RecordShapes
from spatt.patterns.families import WordFamilies

if TYPE_CHECKING:
    from spatt.pmc.words.dyad_tables import DyadTables

_SCORE_ERROR = cython.declare(cython.double, 1e-6)  # a bound on what the mean's error adds to the logarithm of a tail
_LEAST_EXCESS = cython.declare(cython.double, 10)  # a bound: no mean is less accurate than for a count so far from it
_ROOT_SHARE = cython.declare(cython.double, 0.05)  # a bound: the roots' part of the error
_FORESIGHT = cython.declare(cython.double, 0.9)  # a guess at how well the error that is allowed can be foreseen
_MOST_WORK = 4e7  # a measurement: clusters that take more are quicker by their paths, in `dyad_repeats`
_SWEEPS = 3  # a measurement: building an automaton costs twice the one value of G that is asked of it
_PLAIN_SPANS = 8  # a guess: few rows' roots fail to serve a segment so many spans long
_POWERS = cython.declare(cython.int, 12)  # bounds: so many terms of e^x serve while |x| is under twice the next
_NARROW = cython.declare(cython.double, 0.1)
_SATURATED = cython.declare(cython.double, 0.99)  # a guess: beyond this share of the records, few lack the dyad


@cython.ccall
@cython.nogil
@cython.exceptval(check=False)
def tail_per_mean(
    count: cython.double, mean: cython.double, variance: cython.double, trials: cython.double
) -> cython.double:
    """About how far the logarithm of a binomial tail moves with its mean; infinite if few trials fail."""
    excess: cython.double = max(_LEAST_EXCESS, sqrt(variance)) + fabs(count - mean)
    return excess / variance if mean < _SATURATED * trials else INFINITY


@cython.final
@cython.cclass
class DyadAbsences(Law):
    """Each run's log G(0), finely enough to judge those counts of records. It is all that `PresenceLaw` asks for."""

    logs: SegmentLogs
    words: cython.const[cython.longlong][:]
    partners: cython.const[cython.longlong][:]
    counts: cython.const[cython.longlong][:]
    trials: cython.double
    runs: cython.const[cython.longlong][:, ::1]
    bounds: cython.const[cython.longlong][::1]
    kinds: cython.const[cython.longlong][::1]
    copies: cython.const[cython.longlong][::1]
    # A *plain* record is one long segment. Its log G(0) is linear in its places, so a series in those sums them all.
    plain_from: cython.int
    ranking: cython.const[cython.longlong][::1]  # of the records, with the plain ones last
    others: cython.Py_ssize_t
    centres: cython.const[cython.double][::1]  # [chain]: the mean of their places
    spreads: cython.const[cython.double][::1]  # how far any is from it
    power_sums: cython.const[cython.double][:, ::1]  # [chain, k]: Σ (places - centre)^k / k!
    total: cython.double  # of the selected row; nan if it is not sure
    mean: cython.double
    variance: cython.double

    def __init__(
        self, tables: "DyadTables", records: RecordShapes, trials: int, families: WordFamilies, counts: Ints
    ) -> None:
        Law.__init__(self, len(counts))
        self.logs, self.runs, self.trials, self.counts = (
            SegmentLogs(tables, RowTerms(tables, _SWEEPS, _MOST_WORK)),
            tables.runs,
            trials,
            counts,
        )
        self.words, self.partners = families.words, families.words if families.partners is None else families.partners
        self.bounds, self.kinds, self.copies = records
        self.plain_from, chains = _PLAIN_SPANS * families.span, len(tables.places)
        owners, places = tables.runs[records.kinds[records.bounds[: len(records.copies)]], :2].T
        is_plain = (np.diff(records.bounds) == 1) & (places >= self.plain_from)
        self.ranking, self.others = np.argsort(is_plain, kind="stable"), np.count_nonzero(~is_plain)
        owners, places, copies = owners[is_plain], places[is_plain], records.copies[is_plain].astype(float)
        self.centres = centres = sums_by(owners, places * copies, chains) / sums_by(owners, copies, chains).clip(1)
        self.spreads = spreads = np.zeros(chains)
        offsets = places - centres[owners]
        np.maximum.at(spreads, owners, np.abs(offsets))
        terms = [copies * offsets**power / math.factorial(power) for power in range(_POWERS)]
        self.power_sums = np.stack([sums_by(owners, each, chains) for each in terms], axis=1)

    def moments(self) -> Floats:
        """[row, (mean, variance)] of the number of records with an occurrence."""
        moments: cython.double[:, ::1] = np.full((self.rows, 2), NAN)
        row: cython.Py_ssize_t
        with cython.nogil:
            for row in range(self.rows):
                self.select(row)
                if self.total == self.total:
                    moments[row, 0], moments[row, 1] = self.mean, self.variance
        return np.asarray(moments)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def select(self, row: cython.Py_ssize_t) -> cython.void:
        self.total = NAN
        if not self.logs.row.select(self.words[row], self.partners[row]):
            if self.logs.row.is_impossible:
                self.total = self.mean = self.variance = 0
            return
        # First as if all records were alike, and occurrences never came together. The result says if that was enough.
        weight: cython.double = self.logs.row.weight
        present: cython.double = -expm1(-weight / self.trials)
        self.mean, self.variance = self.trials * present, self.trials * present * (1 - present)
        share: cython.double = _FORESIGHT * self._allowed_share(self.counts[row], weight)
        origin: Circle = Circle(least=1, widest=0, rate=0, bend=0)  # z = 0
        for _ in range(2):
            error: cython.double = (1 - _ROOT_SHARE) * share * weight
            if not (share > 0 and self.logs.row.take_pairs(1, error) and self.logs.row.take_larger(origin, 1, error)):
                return
            total: cython.double = self.logs.at(-1, _ROOT_SHARE * share)
            if total != total:
                return
            self._sum_records()
            allowed: cython.double = self._allowed_share(self.counts[row], weight) * -total / weight
            if share <= allowed:
                self.total = total
                return
            share = _FORESIGHT * allowed

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _allowed_share(self, count: cython.longlong, weight: cython.double) -> cython.double:
        """By what share of itself each record's log G(0) may be wrong.

        The mean's error is the share times Σ q |log q|, with q a record's chance of no occurrence.
        """
        pace: cython.double = tail_per_mean(count, self.mean, self.variance, self.trials)
        return _SCORE_ERROR / (pace * self.variance * weight / self.mean)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _sum_records(self) -> cython.void:
        """Set `mean` and `variance`."""
        chain: cython.int
        rank: cython.Py_ssize_t
        entry: cython.Py_ssize_t
        by_series: cython.bint = self.logs.row.longest_short < self.plain_from
        for chain in range(self.spreads.shape[0]):
            by_series &= fabs(self.logs.per_place[chain]) * self.spreads[chain] < _NARROW
        mean: cython.double = 0
        variance: cython.double = 0
        for chain in range(self.spreads.shape[0] if by_series else 0):
            slope: cython.double = self.logs.per_place[chain]
            log: cython.double = slope * self.centres[chain] + self.logs.per_segment[chain]
            present: cython.double = -expm1(log)
            once: cython.double = 0  # Σ q / e^log, less the number of records; and the same of q²
            twice: cython.double = 0
            for entry in range(_POWERS - 1, 0, -1):
                once = (once + self.power_sums[chain, entry]) * slope
                twice = (twice + self.power_sums[chain, entry]) * (2 * slope)
            absent: cython.double = 1 - present if present < 0.5 else exp(log)
            mean += self.power_sums[chain, 0] * present - absent * once
            variance += absent * (self.power_sums[chain, 0] * present + once - absent * twice)
        for rank in range(self.others if by_series else self.ranking.shape[0]):
            record: cython.Py_ssize_t = self.ranking[rank]
            log = 0
            for entry in range(self.bounds[record], self.bounds[record + 1]):
                log += self.logs.of_segment(self.runs[self.kinds[entry], 0], self.runs[self.kinds[entry], 1])
            present = -expm1(log)
            mean += self.copies[record] * present
            variance += self.copies[record] * present * (1 - present if present < 0.5 else exp(log))
        self.mean, self.variance = mean, variance

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def log_pgf(self, theta: cython.doublecomplex, y: cython.doublecomplex) -> cython.doublecomplex:
        kind: cython.Py_ssize_t
        if y != -1 or self.total != self.total:
            return NAN
        for kind in range(self.runs.shape[0] if self.run_values is not None else 0):
            self.run_values[kind] = self.logs.of_segment(self.runs[kind, 0], self.runs[kind, 1]) if self.total else 0
        return self.total
