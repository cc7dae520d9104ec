# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined, name-defined"
"""A law whose K = log G is a short polynomial in y = z - 1, as that of a word which seldom overlaps itself is.

With K = Σ a_j z^j the chances of the counts follow from one another: n p_n = Σ j a_j p_(n-j) (Panjer's recursion).
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, exp, expm1, fabs, log, sqrt
from cython.cimports.spatt.pmc.pgf.law import Law

from spatt.arrays import Bools, Floats, Ints
from spatt.pmc.pgf.law import NOWHERE

LARGEST_COUNT = 500  # a measurement: beyond it the inversion is quicker. It also keeps p_n / p_0 a float.
_MOST_COUNTS = cython.declare(cython.int, 2 * LARGEST_COUNT)  # a guess at where any upper tail has been summed
_ERROR = cython.declare(cython.double, 1e-7)  # a bound on a tail's relative error
_ROUNDING = cython.declare(cython.double, 1e-12)  # a bound on what the recursion loses of a chance
_NEGLIGIBLE = cython.declare(cython.double, 1e-10)  # a bound on the share of a tail that is left out
_SMALLEST = cython.declare(cython.double, 1e-250)  # a bound: below it the terms of a tail might underflow
_DROP = cython.declare(cython.double, 32)  # a bound: where log |G| has fallen by so much, an error of 1 is harmless
_PADDING = cython.declare(cython.int, MOST_DEGREE)  # noqa: F821


@cython.cclass
class PolynomialLaw(Law):
    """A subclass's `select` sets the polynomial, and calls `accept`."""

    def __init__(self, rows: int) -> None:
        Law.__init__(self, rows, NOWHERE)

    def accept(self) -> cython.void:
        """Keep the polynomial only if |G| falls steadily round every circle that it covers.

        Then the terms of an inversion do not cancel, and the recursion is stable. With r the radius, the drop in
        log |G| at the angle φ is Σ a_j r^j (1 - cos jφ), and 1 - cos jφ ≤ j² (1 - cos φ). Also |y|² is
        (r - 1)² + 2r (1 - cos φ).
        """
        power: cython.int
        lower: cython.int
        for power in range(self.degree + 1):
            self.in_z[power] = self.terms[power]
        for lower in range(self.degree):
            for power in range(self.degree - 1, lower - 1, -1):
                self.in_z[power] -= self.in_z[power + 1]
        circle: cython.double = max(1.0, self.radius - 1)
        against: cython.double = 0
        for power in range(self.degree, 1, -1):
            against = (against + power * power * max(0.0, -self.in_z[power])) * circle
        if not (self.degree and 2 * against < self.in_z[1]):
            self.degree = 0
        elif self.near < self.radius:
            square: cython.double = self.near * self.near - 2 * _DROP / (self.in_z[1] - against)
            self.width = sqrt(square) if square > 0 else -1
        else:
            self.width = INFINITY

    def log_pgf(self, theta: cython.doublecomplex, y: cython.doublecomplex) -> cython.doublecomplex:
        power: cython.int
        square: cython.double = y.real * y.real + y.imag * y.imag
        if not (self.degree and square <= self.radius * self.radius):
            return NAN
        if square > self.near * self.near and not fabs(sqrt(square + 2 * y.real + 1) - 1) <= self.width:
            return NAN
        total: cython.doublecomplex = 0
        for power in range(self.degree, 0, -1):
            total.real += self.terms[power]
            total *= y
        return total

    def log_tails(self, counts: Ints, upper: Bools) -> Floats:
        """Each row's tail beyond its mean, or nan if it is not sure. No count or mean may exceed `LARGEST_COUNT`."""
        observed: cython.const[cython.longlong][:] = counts
        is_upper: cython.const[cython.uchar][:] = upper.view(np.uint8)
        inverses: cython.double[::1] = 1 / np.arange(_MOST_COUNTS + 1.0).clip(1)
        chances: cython.double[::1] = np.zeros(_PADDING + _MOST_COUNTS + 1)
        logs: cython.double[::1] = np.empty(self.rows)
        with cython.nogil:
            for row in range(self.rows):
                self.select(row)
                logs[row] = self._log_tail(
                    observed[row], is_upper[row], cython.address(inverses[0]), cython.address(chances[_PADDING])
                )
        return np.asarray(logs)

    def _log_tail(
        self, count: cython.int, upper: cython.bint, inverses: cython.p_const_double, chances: cython.p_double
    ) -> cython.double:
        """`chances` are relative to that of the count 0, and zeros precede them."""
        rates = cython.declare(cython.double[34])
        power: cython.int
        if not self.degree:
            return NAN
        if count == upper:
            return NAN if self.near < 1 else log(-expm1(self.in_z[0])) if upper else self.in_z[0]
        rates[2] = rates[3] = rates[4] = 0
        pace: cython.double = 0
        for power in range(1, self.degree + 1):
            rates[power] = power * self.in_z[power]
            pace += fabs(rates[power])
        chances[0] = 1
        total: cython.double = 1 + _recur(rates, self.degree, inverses, chances, 1, count + 1 - upper)
        others: cython.double = total * exp(self.in_z[0]) if upper else 0
        log_tail: cython.double
        if not upper:
            log_tail = self.in_z[0] + log(total)
        elif 0.1 * _ERROR * (1 - others) > _ROUNDING:
            log_tail = log(1 - others)
        else:
            # By the recursion, all that is still to come is under pace × the last few chances / (count - pace).
            reached: cython.int = count
            rest: cython.double = 1
            total = 0
            while not (reached > pace and rest * pace <= _NEGLIGIBLE * total * (reached - pace)):
                if reached + 8 > _MOST_COUNTS:
                    return NAN
                total += _recur(rates, self.degree, inverses, chances, reached, reached + 8)
                reached, rest = reached + 8, 0
                for power in range(1, self.degree + 1):
                    rest += fabs(chances[reached - power])
            log_tail = self.in_z[0] + log(total) if total > _SMALLEST else NAN
        # On any circle, the doubt shifts a tail by at most as many times Chernoff's bound. Take one near the saddle.
        circle: cython.double = count / self.terms[1]
        value: cython.double = 0
        for power in range(self.degree, 0, -1):
            value = (value + self.terms[power]) * (circle - 1)
        shift: cython.double = (self.doubt + _ROUNDING) * exp(value - count * log(circle) - log_tail)
        return (
            min(log_tail, 0.0)
            if shift < _ERROR and 1 + circle <= self.radius and fabs(circle - 1) <= self.width
            else NAN
        )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _recur(
    rates: cython.p_double,
    degree: cython.int,
    inverses: cython.p_const_double,
    chances: cython.p_double,
    first: cython.int,
    stop: cython.int,
) -> cython.double:
    """Set the chances of these counts, and return their sum. Each waits for the last, so that term is added last."""
    count: cython.int
    lag: cython.int
    total: cython.double = 0
    last: cython.double = chances[first - 1]
    second: cython.double = chances[first - 2]
    third: cython.double = chances[first - 3]
    fourth: cython.double = chances[first - 4]
    for count in range(first, stop):
        older: cython.double = rates[4] * fourth
        for lag in range(degree, 4, -1):
            older += rates[lag] * chances[count - lag]
        older = (older + rates[3] * third) * inverses[count] + rates[2] * inverses[count] * second
        last, second, third, fourth = older + rates[1] * inverses[count] * last, last, second, third
        chances[count] = last
        total += last
    return total
