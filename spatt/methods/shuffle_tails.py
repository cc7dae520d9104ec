# cython: infer_types=True
# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, assignment"
"""Tails of a count under the shuffle model, by the first of three ways that can vouch for its answer.

- The saddle point's formula r* (Barndorff-Nielsen), where the tilted law is near the normal.
- The finite sum P(N ≥ n) = Σ (−1)^(k−n) C(k−1, n−1) S_k, which lies between any two of its partial sums (Bonferroni).
- The mean of G(z) z^(−n) round a circle, checked against that over every other point.

Errors are relative ones of the probability. A score's 0.01 is 0.023 of those.
"""

import cython
import numpy as np
from cython.cimports.libc.math import (
    INFINITY,
    M_PI,
    NAN,
    ceil,
    copysign,
    exp,
    expm1,
    fabs,
    log,
    log1p,
    sinh,
    sqrt,
    tanh,
)
from cython.cimports.spatt.pmc.pgf.law import cexp, cexpm1
from cython.cimports.spatt.pmc.pgf.parts import divide, make, size
from cython.cimports.spatt.pmc.shuffle.laplace import Laplace
from cython.cimports.spatt.pmc.shuffle.marks import MarkedGraph

from spatt.arrays import Bools, Floats, Ints
from spatt.methods.closed_forms import normal_log_tails
from spatt.pmc.shuffle.marks import LEAST_MOMENT, MOST_MARKS, ROUNDING

_TOLERANCE = cython.declare(cython.double, 0.006)  # a bound on each estimate of an error
# Measured: where the tilted law is wide, estimates up to this one go with errors of under 0.002.
_WIDE_TOLERANCE = cython.declare(cython.double, 0.04)
_ROUNDING = cython.declare(cython.double, ROUNDING)
_LEAST_MOMENT = cython.declare(cython.double, LEAST_MOMENT)
_MOST_MARKS = cython.declare(cython.int, MOST_MARKS)
# In a `MarkedGraph`'s units of work, of about 10 ns. The first is what a circle was measured to cost.
_QUICK_SUM = cython.declare(cython.longlong, 8_000)
_PATIENT_SUM = cython.declare(cython.longlong, 30_000_000)
_FEW_EDGES = cython.declare(cython.double, 10)  # a guess at the count under which Laplace's method is not worth a try
_MOST_POINTS = cython.declare(cython.double, 2e6)  # a guess at when to give up a circle
# Measured: r* errs by under 0.005 in the score if the tilted variance is this many times the squared size of a clump.
_NEARLY_NORMAL = cython.declare(cython.double, 8)

SADDLE_POINT, FINITE_SUM, CIRCLE = 1, 2, 4  # a test may allow only some of the ways


@cython.cclass
class ShuffleTails:
    graph: MarkedGraph
    laplace: Laplace
    rows: cython.Py_ssize_t
    budget: cython.longlong
    has_saddle_point: cython.bint
    has_finite_sum: cython.bint
    has_circle: cython.bint
    # Of the row in hand: the tail is P(N ≥ count), or its complement.
    count: cython.double
    mean: cython.double
    is_upper: cython.bint
    side: cython.int  # 1 if P(N ≥ count) is the smaller, else -1
    tilt: cython.double
    centre: cython.double  # the mean of the tilted law
    variance: cython.double
    deviate: cython.double
    lever: cython.double
    tolerance: cython.double  # for a circle

    def __init__(
        self, graph: MarkedGraph, rows: int, is_patient: bool, ways: int = SADDLE_POINT | FINITE_SUM | CIRCLE
    ) -> None:
        self.graph, self.laplace, self.rows = graph, Laplace(graph), rows
        self.budget = _PATIENT_SUM if is_patient else _PATIENT_SUM // 100
        self.has_saddle_point, self.has_finite_sum, self.has_circle = (
            ways & SADDLE_POINT,
            ways & FINITE_SUM,
            ways & CIRCLE,
        )

    def first_moments(self) -> Floats:
        """[row, (S_1, S_2)]."""
        moments: cython.double[:, ::1] = np.full((self.rows, 2), np.nan)
        with cython.nogil:
            for row in range(self.rows):
                for marks in range(2 if self.graph.select(row) else 0):
                    moments[row, marks] = self.graph.moment(marks + 1, _PATIENT_SUM)
        return np.asarray(moments)

    def for_rows(self, counts: Ints, lowest: Floats) -> tuple[Floats, Bools, Floats, Floats]:
        """The means, the tails taken, their logarithms (nan if unsure), and how much they feel Green's function.

        A tail is the upper one if the count is at least `lowest` × the mean. One row serves any number of counts.
        """
        observed: cython.const[cython.longlong][:] = counts
        least: cython.const[cython.double][:] = lowest
        results = np.full((5, len(counts)), np.nan)
        found: cython.double[:, ::1] = results
        with cython.nogil:
            for row in range(observed.shape[0]):
                if row < self.rows:
                    self.mean = self.graph.moment(1, _PATIENT_SUM) if self.graph.select(row) else NAN
                    if 0 < self.graph.gross < _LEAST_MOMENT:
                        self.mean = NAN
                    elif self.mean < 100 * _ROUNDING * self.graph.gross:
                        self.mean = 0
                self.is_upper = least[row] < INFINITY and observed[row] >= least[row] * self.mean
                self.count, self.deviate, self.lever = observed[row] + (not self.is_upper), NAN, 0
                found[0, row], found[1, row] = self.mean, self.is_upper
                found[2, row] = self.tail() if self.mean == self.mean else NAN
                found[3, row], found[4, row] = self.deviate, self.lever
        means, over, logs, deviates, levers = results
        return means, over > 0, np.where(np.isnan(deviates), logs, normal_log_tails(deviates)), levers

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def tail(self) -> cython.double:
        if self.count == 0 or self.mean == 0:
            return 0 if self.is_upper == (self.count == 0) else -INFINITY
        self.side = 1 if self.count - 0.5 > self.mean else -1
        found: cython.double = NAN
        is_tilted: cython.bint = False
        self.tolerance = _TOLERANCE
        self.laplace.choose(0 if self.graph.is_last else _FEW_EDGES, 4, 4 * _QUICK_SUM)
        self.laplace.measure_density()
        if self.count > _NEARLY_NORMAL - 2:
            is_tilted = self.find_saddle()
            if is_tilted and self.has_saddle_point and self.by_saddle_point():
                return NAN
        if self.has_finite_sum and self.mean < 15 and self.laplace.density > 0.25:
            found = self.by_finite_sum(self.budget)
        elif self.has_finite_sum and self.mean < 4:
            found = self.by_finite_sum(_QUICK_SUM)
        if found != found and self.has_circle:
            found = self.by_circle(is_tilted)
        if found != found and self.has_circle and not self.graph.is_last:
            summed = self.laplace.choose(INFINITY, 50, self.budget // 3)
            found = self.by_circle(False) if summed else NAN
        if found != found and self.has_circle and self.find_saddle() and self.variance > _NEARLY_NORMAL:
            self.laplace.evaluate(INFINITY)
            self.tolerance = _WIDE_TOLERANCE if self.laplace.bend < 1 else _TOLERANCE
            found = self.by_circle(True)
        if found != found and self.has_finite_sum:
            found = self.by_finite_sum(self.budget)
        return found

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def tilt_to(self, tilt: cython.double) -> cython.bint:
        y: cython.double = expm1(tilt)
        if not self.laplace.move(y):
            return False
        self.tilt, self.centre = tilt, self.laplace.marks.real * (1 + y) / y
        self.variance = (self.laplace.marks_variance.real * (1 + y) - self.laplace.marks.real) * (1 + y) / (y * y)
        return self.variance > 0 and self.centre > 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_saddle(self) -> cython.bint:
        """Tilt the mean to within a twentieth of a standard deviation of count − ½, but stay clear of the tilt 0."""
        self.laplace.reset()
        target: cython.double = self.count - 0.5
        least: cython.double = 0.04 / sqrt(self.mean + 1)
        tilt: cython.double = min(log(target / self.mean), 1)
        below: cython.double = -30
        above: cython.double = 200
        for _ in range(60):
            tilt = copysign(max(fabs(tilt), least), tilt)
            if not self.tilt_to(tilt):
                return False
            if fabs(target - self.centre) < (0.05 if fabs(tilt) > least else 0.15) * sqrt(self.variance):
                return True
            if self.centre < target:
                below = tilt
            else:
                above = tilt
            tilt += max(-3, min(3, log(target / self.centre) * self.centre / self.variance))
            if not below < tilt < above:
                tilt = (below + above) / 2
        return False

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def side_peak(self) -> cython.double:
        """After an evaluation at the tilt: what share of the tail could come from near z = −|z|.

        It can if the counts of two halves of the words are tied, or if clumps are squeezed into a few sizes.
        """
        contrast: cython.double = self.laplace.contrast_variance
        height: cython.double = exp(-2 * contrast) if contrast < self.variance / 2 else 0
        if self.laplace.bend > 1 and self.laplace.overlap > 0.4:
            stride: cython.double = self.graph.edge_names.shape[2] if self.laplace.overlap > 0.6 else 2
            height = max(height, exp(-2.4 * self.variance / (stride * stride)))
        return height * max(tanh(fabs(self.tilt) / 2), 0.5 / sqrt(self.variance + 1))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def by_saddle_point(self) -> cython.bint:
        """Whether it has set `deviate`, which has the same tail under the standard normal law."""
        if self.variance < _NEARLY_NORMAL * max(1, self.variance / self.centre) ** 2:
            return False
        self.laplace.evaluate(_TOLERANCE)
        # Long clumps skew the law, and near-certain ones make it favour even counts.
        if not (
            self.laplace.error + self.side_peak() < _TOLERANCE
            and max(self.laplace.clumping, self.laplace.overlap) < 0.6
        ):
            return False
        w: cython.double = copysign(sqrt(2 * (self.tilt * self.centre - self.laplace.exponent.real)), self.tilt)
        ratio: cython.double = 2 * sinh(self.tilt / 2) * sqrt(self.variance) / w
        correction: cython.double = (log(ratio) - self.laplace.log_amplitude.real) / w
        if not (fabs(self.laplace.log_amplitude.real) < 0.15 * fabs(w) and self.laplace.log_amplitude.imag == 0):
            return False
        rest: cython.double = self.count - 0.5 - self.centre
        if fabs(w) > 1:
            w = copysign(sqrt(w * w + rest * (2 * self.tilt + rest / self.variance)), w)
        else:
            w += rest * self.tilt / w
        self.deviate, self.lever = (w + correction) * (1 if self.is_upper else -1), self.laplace.lever
        return self.deviate == self.deviate

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def by_finite_sum(self, budget: cython.longlong) -> cython.double:
        total: cython.double = 0 if self.is_upper else 1
        factor: cython.double = 1 if self.is_upper else -1
        rounding: cython.double = 0
        marks: cython.int
        self.lever = 1
        for marks in range(1, _MOST_MARKS + 1 if self.count < _MOST_MARKS else 0):
            moment: cython.double = self.graph.moment(marks, budget)
            budget -= self.graph.work
            if not fabs(moment) < INFINITY:
                break
            if self.graph.gross < _LEAST_MOMENT and marks <= self.count:
                # A product of several chains' moments may underflow to 0.
                if self.graph.gross or not (self.graph.is_last or marks * log(self.mean) > log(_LEAST_MOMENT)):
                    return NAN if self.is_upper else 0
                return -INFINITY if self.is_upper else 0
            if marks >= self.count:
                rounding += _ROUNDING * fabs(factor) * self.graph.gross
                total += factor * moment
                if rounding > _TOLERANCE:
                    break
                if fabs(factor * moment) <= max(1e-4 * total, rounding):
                    return log(min(total, 1)) if rounding < _TOLERANCE * total / 2 else NAN
                factor *= -marks / (marks + 1 - self.count)
        return NAN

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def by_circle(self, is_tilted: cython.bint) -> cython.double:
        smaller: cython.double = NAN
        if self.count == 1:
            smaller = self.at_zero()
        elif is_tilted or self.find_saddle():
            # Nearer to the pole at z = 1, the circle would need more points.
            clear: cython.double = min(0.7, 1 / sqrt(self.variance))
            start: cython.double = self.tilt
            limit: cython.double = self.centre + 3 * sqrt(self.variance) + 1
            tilt: cython.double = self.side * max(self.side * start, clear)
            for _ in range(10):
                if self.tilt_to(tilt) and self.centre < limit:
                    break
                tilt = (tilt + self.side * max(0, self.side * start)) / 2
            else:
                return NAN
            points: cython.double = 2 * ceil(max(5 * sqrt(self.variance) + 2, min(self.count, 7 / fabs(tilt))))
            most: cython.double = min(_MOST_POINTS, 100 * points)
            while points < most:
                smaller = self.round_circle(tilt, points)
                if smaller != INFINITY:
                    break
                points *= 3
        if not smaller < 0:
            return NAN
        return smaller if self.is_upper == (self.side > 0) else log1p(-exp(smaller))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def at_zero(self) -> cython.double:
        """The smaller of P(N = 0) and P(N ≥ 1)."""
        self.laplace.reset()
        if not self.laplace.move(-1):
            return NAN
        self.laplace.evaluate(_TOLERANCE / 4 * min(1, self.mean))
        value: cython.doublecomplex = self.laplace.exponent + self.laplace.log_amplitude
        self.lever = self.laplace.lever
        if value.imag != 0 or not self.laplace.error + _ROUNDING < _TOLERANCE * min(1, -value.real):
            return NAN
        return value.real if self.side < 0 else log(-expm1(value.real))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def round_circle(self, tilt: cython.double, points: cython.double) -> cython.double:
        """The smaller tail's logarithm, from an even number of points; inf if they are too few."""
        self.laplace.reset()
        total: cython.double = 0
        coarse: cython.double = 0
        error: cython.double = 0
        scale: cython.double = 0
        side_peak: cython.double = 0
        bend: cython.double = 0
        half: cython.longlong = cython.cast(cython.longlong, points / 2)
        modulus: cython.double = INFINITY
        point: cython.longlong
        for point in range(half + 1):
            theta: cython.doublecomplex = make(tilt, M_PI * point / half)
            # The other half of the circle mirrors this one. Its last point is real, and is reached from above.
            y: cython.doublecomplex = cexpm1(theta)
            if not self.laplace.move(y):
                error, bend = error + 2 * modulus * (half + 1 - point), INFINITY
                break
            self.laplace.evaluate(_TOLERANCE / 4 * max(1, min(100, fabs(total) / (10 * modulus))) * min(1, self.mean))
            value: cython.doublecomplex = self.laplace.exponent + self.laplace.log_amplitude - theta * (self.count - 1)
            if point == 0:
                self.tilt, scale, self.lever = tilt, value.real, self.laplace.lever
                side_peak = self.side_peak()
            bend = max(bend, self.laplace.bend)
            term: cython.doublecomplex = divide(cexp(value - scale), y * self.side)
            weight: cython.double = 1 if point == 0 or point == half else 2
            modulus = size(term)
            total += weight * term.real
            coarse += 2 * weight * term.real * (point % 2 == 0)
            error += weight * modulus * (min(1, self.laplace.error) + _ROUNDING)
            if modulus * (half - point) < 1e-4 * total and side_peak < _TOLERANCE / 4:
                break
        # A side peak may belong to a stationary point other than the one that was followed.
        error += side_peak * fabs(total) if bend > 1 else 0
        # The pole at z = 1 adds a known amount, once the counts a whole turn away are all on one side of this one.
        total -= self.from_pole(tilt, points, scale) * points
        coarse -= self.from_pole(tilt, points / 2, scale) * points
        if not error < self.tolerance * max(fabs(total), fabs(coarse)):
            return NAN
        if not fabs(total - coarse) < _TOLERANCE * total:
            return INFINITY
        return scale + log(total / points)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def from_pole(self, tilt: cython.double, points: cython.double, scale: cython.double) -> cython.double:
        if fabs(self.count - 0.5 - self.mean) > points:
            return 0
        return exp(-scale - fabs(tilt) * points) / -expm1(-fabs(tilt) * points)
