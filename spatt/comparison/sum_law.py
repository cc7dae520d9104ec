# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined, assignment"
"""The law of a sum of independent parts, each with a short law of its own: G is a product of polynomials.

Small factors are multiplied out. If one polynomial is left, its tails are sums; otherwise they need an inversion.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, exp, expm1, fabs, log, log1p
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.spatt.pmc.pgf.law import Law, cexp, clog
from cython.cimports.spatt.pmc.pgf.parts import make, scale

from spatt.arrays import Floats, Ints
from spatt.comparison.hits import Hits

LOG_FLOOR = -460  # a bound: a polynomial's first and last coefficients stay above 1e-200, far from underflow
_FLOOR = cython.declare(cython.double, exp(LOG_FLOOR))
_DEGREE = cython.declare(cython.Py_ssize_t, 768)  # a guess: beyond it, multiplying out costs more than an inversion
_MOST_TILTED = cython.declare(cython.double, 100)  # a bound: weights of e^-100 keep those coefficients floats
_STEEPEST = cython.declare(cython.double, 2)  # a guess: a tilt is at most so many times the log odds
_NO_TILT = cython.declare(cython.double, -80)  # a bound: z = e^-80 is as good as 0


@cython.cclass
class SumLaw(Law):
    """A subclass's `build` adds a row's parts. The law is that of the count less `least`, its smallest value.

    `log_odds` favour this side for each row's occurrences. A count of n is then e^(n × tilt) times as likely.
    """

    def __init__(self, hits: Hits, rows: int, presence: bool, log_odds: Floats | None) -> None:
        super().__init__(rows)
        self.bounds, self.pieces, self.values, self.presence = hits.bounds, hits.pieces, hits.values, presence
        self.log_odds = np.zeros(rows) if log_odds is None else log_odds
        self.chosen = np.arange(rows)
        self.noise = 1e-12
        room = 2 * int(hits.totals.sum(axis=1).max(initial=0)) + 2 * _DEGREE  # unused pages are free
        self.part, self.product, self.coefficients = np.empty(room), np.empty(2 * _DEGREE), np.empty(2 * room)
        factors = 2 * int(np.diff(hits.bounds).max(initial=0)) + 2
        self.firsts, self.steps, self.powers = np.zeros((3, factors), np.int64)

    def survey(self) -> tuple[Ints, Floats]:
        """[row, (observed, other, least)] and [row, (mean, log lower tail, log upper tail)]; nan if not a sum."""
        counts: cython.longlong[:, ::1] = np.empty((self.rows, 3), np.int64)
        found: cython.double[:, ::1] = np.full((self.rows, 3), np.nan)
        row: cython.Py_ssize_t
        with cython.nogil:
            for row in range(self.rows):
                self.select(row)
                counts[row, 0] = self.observed
                counts[row, 1] = self.other
                counts[row, 2] = self.least
                found[row, 0] = self.mean
                self.sum_tails(cython.address(found[row, 1]))
        return np.asarray(counts), np.asarray(found)

    def keep(self, rows: Ints) -> None:
        """From now on, the law has only these rows."""
        self.chosen, self.rows = rows, len(rows)

    def select(self, row: cython.Py_ssize_t) -> cython.void:
        self.observed = self.other = self.least = self.breadth = self.factors = 0
        self.mean = self.aim = self.at_tilt = 0
        self.tilt = self.log_odds[self.chosen[row]]
        self.build(self.chosen[row])
        if self.tilt and not self.presence:
            self.find_tilt()
        if self.tilt:
            self.mean = self.mean_at(self.tilt)
            self.at_tilt = self.untilted(self.tilt).real

    def mean_at(self, tilt: cython.double) -> cython.double:
        delta: cython.double = 2.0**-50
        return self.least + self.untilted(make(tilt, delta)).imag / delta

    def find_tilt(self) -> cython.void:
        """The tilt under which the mean is `aim`, by the Illinois method. For lone occurrences it is the log odds."""
        near: cython.double = 0
        near_gap: cython.double = self.mean - self.aim
        self.tilt *= _STEEPEST
        gap: cython.double = self.mean_at(self.tilt) - self.aim
        if fabs(near_gap) <= 1e-10 * self.aim:
            self.tilt = 0
            return
        for _ in range(100):
            if near_gap * gap >= 0 or fabs(gap) <= 1e-10 * self.aim:
                return
            tilt: cython.double = self.tilt - gap * (self.tilt - near) / (gap - near_gap)
            new_gap: cython.double = self.mean_at(tilt) - self.aim
            near, near_gap = (self.tilt, gap) if new_gap * gap < 0 else (near, near_gap / 2)
            self.tilt, gap = tilt, new_gap

    def tilt_for_presence(self, holders: cython.double, side: cython.double) -> cython.void:
        """From the odds of an occurrence to those of a piece with one, given the shares of holders and of this side."""
        rate: cython.double = -log1p(-holders) / (side * exp(self.tilt) + 1 - side)
        self.tilt = log(expm1(min(rate * exp(self.tilt), 700.0)) / expm1(min(rate, 700.0)))

    def build(self, row: cython.Py_ssize_t) -> cython.void:
        """Add the parts, and set `observed`, `other` and `mean`; with odds, the `aim` or the tilt for presence."""

    def add_part(self, length: cython.Py_ssize_t) -> cython.void:
        """Add a count with the law `part[:length]`."""
        part: cython.p_double = cython.address(self.part[0])
        while part[length - 1] == 0:
            length -= 1
        while part[0] == 0:
            part += 1
            length -= 1
            self.least += 1
        if length == 1:
            return
        self.breadth += length - 1
        shift: cython.Py_ssize_t
        count: cython.Py_ssize_t
        last: cython.Py_ssize_t = self.factors - 1
        if last >= 0 and self.steps[last] * self.powers[last] == 1:
            held: cython.p_double = cython.address(self.coefficients[self.firsts[last]])
            size: cython.Py_ssize_t = self.firsts[last + 1] - self.firsts[last]
            if size + length <= _DEGREE and min(held[0] * part[0], held[size - 1] * part[length - 1]) > _FLOOR:
                product: cython.p_double = cython.address(self.product[0])
                memset(product, 0, 8 * (size + length))
                for shift in range(length):
                    weight: cython.double = part[shift]
                    if weight:
                        for count in range(size):
                            product[shift + count] += weight * held[count]
                memcpy(held, product, 8 * (size + length - 1))
                self.firsts[last + 1] += length - 1
                return
        self.add_factor(part, length, 1, 1)

    def add_factor(
        self, part: cython.p_double, length: cython.Py_ssize_t, step: cython.Py_ssize_t, power: cython.longlong
    ) -> cython.void:
        """A polynomial in z^step, to a power."""
        memcpy(cython.address(self.coefficients[self.firsts[self.factors]]), part, 8 * length)
        self.steps[self.factors], self.powers[self.factors] = step, power
        self.firsts[self.factors + 1] = self.firsts[self.factors] + length
        self.factors += 1

    def add_trials(self, trials: cython.longlong, chance: cython.double, step: cython.Py_ssize_t) -> cython.void:
        """Add independent trials, each of which counts `step` with a chance strictly between 0 and 1."""
        if not trials:
            return
        is_long: cython.bint = trials * step + (self.breadth if step > 1 else 0) >= _DEGREE
        if is_long or trials * log(min(chance, 1 - chance)) < LOG_FLOOR:
            self.part[0], self.part[1] = 1 - chance, chance
            self.breadth += trials * step
            self.add_factor(cython.address(self.part[0]), 2, step, trials)
            return
        memset(cython.address(self.part[0]), 0, 8 * (trials * step + 1))
        term: cython.double = exp(trials * log1p(-chance))
        hits: cython.longlong
        for hits in range(trials + 1):
            self.part[hits * step] = term
            term *= chance / (1 - chance) * (trials - hits) / (hits + 1)
        self.add_part(trials * step + 1)

    def log_pgf(self, theta: cython.doublecomplex, y: cython.doublecomplex) -> cython.doublecomplex:
        tilt: cython.double = _NO_TILT if theta.real == -INFINITY else theta.real
        return self.untilted(make(tilt + self.tilt, theta.imag)) - self.at_tilt

    def untilted(self, theta: cython.doublecomplex) -> cython.doublecomplex:
        return self.polynomials(theta)

    def polynomials(self, theta: cython.doublecomplex) -> cython.doublecomplex:
        """By Horner's rule in z or in 1 / z, whichever cannot overflow."""
        rising: cython.bint = theta.real > 0
        total: cython.doublecomplex = 0
        factor: cython.Py_ssize_t
        count: cython.Py_ssize_t
        for factor in range(self.factors):
            first: cython.Py_ssize_t = self.firsts[factor]
            degree: cython.Py_ssize_t = self.firsts[factor + 1] - first - 1
            exponent: cython.doublecomplex = scale(theta, self.steps[factor])
            z: cython.doublecomplex = cexp(-exponent if rising else exponent)
            value: cython.doublecomplex = 0
            for count in range(degree + 1):
                value = value * z + self.coefficients[first + (count if rising else degree - count)]
            total += scale(clog(value) + scale(exponent, degree if rising else 0), self.powers[factor])
        return total

    def sum_tails(self, tails: cython.p_double) -> cython.void:
        """The logarithms of the lower and the upper tail, if one polynomial is the whole law."""
        size: cython.Py_ssize_t = self.firsts[1] if self.factors else 0
        tails[0] = 0 if self.observed == self.least + self.breadth else NAN
        tails[1] = 0 if self.observed == self.least else NAN
        if self.factors != 1 or size != self.breadth + 1 or fabs(self.tilt) * size > _MOST_TILTED:
            return
        sums = cython.declare(cython.double[3], [0, 0, 0])  # below, at and above the count
        seen: cython.longlong = self.observed - self.least
        weight: cython.double = 1
        growth: cython.double = exp(self.tilt)
        count: cython.Py_ssize_t
        for count in range(size):
            sums[(count >= seen) + (count > seen)] += self.coefficients[count] * weight
            weight *= growth
        tails[0] = log((sums[0] + sums[1]) / (sums[0] + sums[1] + sums[2]))
        tails[1] = log((sums[2] + sums[1]) / (sums[2] + sums[1] + sums[0]))
