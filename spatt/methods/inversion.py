# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc"
"""Tail probabilities from a generating function, with a relative error under about 1e-8 however small they are.

On a circle z = e^(θ + iφ), with side = 1 and θ > 0 for P(N ≥ n), or side = -1 and θ < 0 for P(N ≤ n),

    P = mean over φ of G(z) z^-n / (1 - z^-side).

The mean over M equally spaced points errs only by the tails at n ± M, which Chernoff's bound makes negligible.
The circle passes near the saddle point, so the terms hardly cancel; if they do, the result is nan.
"""

import cython
from cython.cimports.libc.math import INFINITY, M_PI, NAN, cos, exp, expm1, fabs, log, log1p, sin, sqrt
from cython.cimports.spatt.methods.rows import TailFinder
from cython.cimports.spatt.pmc.law import Law, cexp, cexpm1
from cython.cimports.spatt.pmc.parts import divide, make, scale, size

from spatt.arrays import Bools, Floats, Ints
from spatt.pmc.law import AT_MINUS_ONE, NOWHERE

_NOWHERE = cython.declare(cython.int, NOWHERE)
_AT_MINUS_ONE = cython.declare(cython.int, AT_MINUS_ONE)
_ALIASING = cython.declare(cython.double, 21)  # its share is under e^-21
_NEGLIGIBLE = cython.declare(cython.double, 1e-9)
_REPULSION = cython.declare(cython.double, 9)
_DEGREE = cython.declare(cython.int, 16)


def log_tails(law: Law, counts: Ints, means: Floats, upper: Bools) -> Floats:
    return _Inversion(law).for_rows(counts, means, upper)


@cython.final
@cython.cclass
class _Inversion(TailFinder):
    count: cython.longlong
    side: cython.int
    # With few occurrences G is close to 1, whose terms would cancel; G - 1 has the same upper tails.
    less_one: cython.bint
    points: cython.longlong
    growth: cython.double  # e^θ - 1
    pole: cython.double  # 1 / (the factor 1 / (1 - z^-side) at φ = 0)
    peak: cython.double  # G - 1 at φ = 0, if `less_one`
    # The sum so far, its error, and what it should come to, in units of the term at φ = 0.
    total: cython.double
    error: cython.double
    foreseen: cython.double

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def tail(self, count: cython.longlong, mean: cython.double, side: cython.int) -> cython.double:
        if side > 0 and count <= 0:
            return 0
        if mean == 0:
            return -INFINITY if side > 0 else 0
        if mean != mean:
            return NAN
        # Well on the near side of the mean, the other tail is the small one.
        if side * (count - mean) <= -0.5:
            return log1p(-exp(self.small_tail(count - side, mean, -side)))
        return self.small_tail(count, mean, side)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def small_tail(self, count: cython.longlong, mean: cython.double, side: cython.int) -> cython.double:
        if count == 0 and side < 0:
            return min(self.law.at(-INFINITY, 0).real, 0.0) if mean > 1e-10 else -mean
        self.saddle.conditioned = side > 0 and self.law.noise < 1e-8 * mean
        if count == 1 and self.saddle.conditioned:
            return log(-expm1(self.law.at(-INFINITY, 0).real))
        self.count, self.side = count, side
        target: cython.double = count - side * 0.5
        # The solution for Poisson's law, a quadratic in e^t - 1.
        square: cython.double = mean if side > 0 else target
        linear: cython.double = target - mean if side > 0 else mean - target + _REPULSION
        guess: cython.double = log1p((linear + sqrt(linear * linear + 4 * square * _REPULSION)) / (2 * square))
        if not self.saddle.find(target, side, guess, 0.5, _REPULSION):
            return NAN
        t: cython.double = fabs(self.saddle.tilt)
        spread: cython.double = self.saddle.spread
        self.less_one = self.saddle.conditioned and self.saddle.value < 5
        self.growth, self.pole, self.peak = expm1(self.saddle.tilt), -expm1(-t), expm1(min(self.saddle.value, 5.0))
        log_peak: cython.double = self.log_term(t, self.saddle.value)
        log_tail: cython.double = log_peak - log(1 + 2.5 * spread) - 1.5
        for _ in range(3):
            needed: cython.double = self.points_needed(t, log_tail)
            if not needed < 2e9:
                return NAN
            self.points = cython.cast(cython.longlong, needed) + 1 | 1
            self.foreseen = self.points * exp(log_tail - log_peak)
            self.add_terms()
            if not self.error <= (1e-7 + 1e-13 * fabs(self.saddle.value)) * self.total:
                return NAN
            foreseen: cython.double = log_tail
            log_tail = log_peak + log(self.total / self.points)
            if log_tail >= foreseen:
                return min(log_tail, 0.0)
            log_tail -= 1
        return NAN

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def log_term(self, t: cython.double, value: cython.double) -> cython.double:
        """The logarithm of the term at φ = 0, where K(side × t) = value. It bounds the tail."""
        if self.less_one:
            value += log(-expm1(-value))
        return value - self.count * self.side * t - log(-expm1(-t))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def points_needed(self, t: cython.double, log_tail: cython.double) -> cython.double:
        """The alias from M counts away is at most e^(-MΔ) times the bound at the tilt t ± Δ."""
        spread: cython.double = self.saddle.spread
        allowed: cython.double = log_tail - _ALIASING
        outward: cython.double = INFINITY if self.side > 0 else self.count
        shift: cython.double = log1p(7 / spread) if self.side > 0 else 7 / spread
        for _ in range(48):
            if outward < 12 * spread + 16:
                break
            bound: cython.double = self.log_term(t + shift, self.law.at(self.side * (t + shift), 0).real)
            if fabs(bound) < INFINITY and t + shift < -self.law.lowest_tilt:
                if (
                    bound - allowed
                ) / shift >= outward and bound - allowed < 3 * _ALIASING + 4 * spread * spread * shift * t:
                    break
                outward = min(outward, (bound - allowed) / shift)
            shift /= 2
        inward: cython.double = self.count if self.less_one else -allowed / t
        shift = 7 / spread
        while not self.less_one and inward > outward and shift > 1e-3 / spread:
            if shift < t:
                bound = self.law.at(self.side * (t - shift), 0).real - self.count * self.side * (t - shift)
                inward = (bound - allowed) / shift if (bound - allowed) / shift < inward else inward
            if inward < 12 * spread + 16:
                break
            shift /= 2
        return max(outward, inward, 2.0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_terms(self) -> cython.void:
        """Conjugate points have conjugate terms, so half the circle is enough."""
        last: cython.longlong = self.points // 2
        point: cython.longlong
        may_stop: cython.bint = not self.less_one
        self.total, self.error = 1, 0
        step: cython.doublecomplex = self.half_turn(1)
        half: cython.doublecomplex = 1
        for point in range(1, last + 1):
            half *= step
            modulus: cython.double = self.add_term(point, half, NAN, 0)
            if modulus != modulus:
                return
            if may_stop and 2 * modulus * (last - point) < _NEGLIGIBLE * fabs(self.total):
                if point == last or self.stays_small(point):
                    return
                may_stop = False
            if point == 48 and last > 150:
                break
        while point < last and self.total == self.total:
            self.add_panel(point + 1, min(2 * point, last))
            point *= 2

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def half_turn(self, point: cython.longlong) -> cython.doublecomplex:
        """e^(iφ/2), from which e^(iφ) - 1 follows without cancellation."""
        return make(cos(M_PI * point / self.points), sin(M_PI * point / self.points))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_term(
        self, point: cython.longlong, half: cython.doublecomplex, value: cython.doublecomplex, doubt: cython.double
    ) -> cython.double:
        """Add a term and its conjugate, and return its modulus. K is evaluated unless `value` gives it, ± doubt."""
        chord: cython.double = 2 * half.imag * (1 + self.growth)
        y: cython.doublecomplex = make(self.growth - chord * half.imag, chord * half.real)
        if value != value:
            value = self.law.log_pgf(make(self.saddle.tilt, 2 * M_PI * point / self.points), y)
        turn: cython.double = -2 * M_PI * (self.count % self.points * point % self.points) / self.points
        factor: cython.doublecomplex = divide(scale(1 + y, self.pole) if self.side > 0 else -self.pole, y)
        term: cython.doublecomplex
        if self.less_one:
            term = scale(cexpm1(value), 1 / self.peak) * make(cos(turn), sin(turn)) * factor
            if doubt or self.law.noise:
                self.error += 2 * (doubt * exp(value.real) + self.law.noise) / self.peak * size(factor)
        else:
            term = cexp(value - make(self.saddle.value, -turn)) * factor
            self.error += 2 * (doubt * size(term) + self.law.noise * size(factor))
        self.total += 2 * term.real
        self.error += 2 * size(term) * (1e-13 + 1e-15 * fabs(self.saddle.value))
        return size(term)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def factor_modulus(self, angle: cython.double) -> cython.double:
        """|1 / (1 - z^-side)|, relative to φ = 0. It falls as φ grows."""
        return self.pole / sqrt(self.pole * self.pole + 4 * (1 - self.pole) * sin(angle / 2) ** 2)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def stays_small(self, point: cython.longlong) -> cython.bint:
        """Whether the terms after this one are negligible too: counts that come in groups can revive them.

        For a sum of many independent parts, the square root of the drop in log |G| changes by at most σ/√2 per
        unit of φ, so each probe clears a stretch of the circle. Two thirds of it are taken.
        """
        # What a law says of revivals holds while it is near Poisson's. Short segments can force any word into groups.
        slope: cython.double = self.saddle.slope
        poisson: cython.double = -slope * expm1(-self.saddle.tilt)
        is_plain: cython.bint = (
            fabs(self.saddle.curvature / slope - 1) < 0.2 and fabs(self.saddle.value / poisson - 1) < 0.1
        )
        if is_plain and self.law.revivals == _NOWHERE:
            return True
        angle: cython.double = 2 * M_PI * point / self.points
        needed: cython.double = log(self.points * self.factor_modulus(angle) / (_NEGLIGIBLE * fabs(self.total))) - 1
        if is_plain and self.law.revivals == _AT_MINUS_ONE:
            return self.saddle.value - self.law.at(self.saddle.tilt, M_PI).real > needed
        sigma: cython.double = sqrt(max(self.saddle.curvature, 0.25))
        angle += 4 * M_PI / self.points
        for _ in range(100):
            drop: cython.double = self.saddle.value - self.law.at(self.saddle.tilt, min(angle, M_PI)).real
            if not drop > needed:
                return False
            if angle >= M_PI:
                return True
            drop = min(drop, max(needed, (sigma * angle) ** 2 / 2))
            angle += max(2 * M_PI / self.points, (sqrt(drop) - sqrt(needed)) / sigma)
        return False

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_panel(self, first: cython.longlong, last: cython.longlong) -> cython.void:
        """Add many terms from a Chebyshev interpolant of K, which is far smoother than they; halve until it fits."""
        values = cython.declare(cython.doublecomplex[17])
        series = cython.declare(cython.doublecomplex[17])
        point: cython.longlong
        node: cython.int
        degree: cython.int
        if last - first < 2 * _DEGREE:
            for point in range(first, last + 1):
                self.add_term(point, self.half_turn(point), NAN, 0)
            return
        step: cython.double = 2 * M_PI / self.points
        middle: cython.double = (first + last) / 2.0
        for node in range(_DEGREE + 1):
            values[node] = self.law.at(self.saddle.tilt, step * (middle + (last - middle) * cos(M_PI * node / _DEGREE)))
            if values[node] != values[node]:
                self.total = NAN
                return
        highest: cython.double = 0
        for degree in range(_DEGREE + 1):
            coefficient: cython.doublecomplex = 0
            for node in range(_DEGREE + 1):
                coefficient += scale(values[node], cos(M_PI * node * degree / _DEGREE) * (1 if node % _DEGREE else 0.5))
            series[degree] = scale(coefficient, (2.0 if degree % _DEGREE else 1.0) / _DEGREE)
            highest += fabs(series[degree].real) if degree else series[0].real
        doubt: cython.double = size(series[_DEGREE - 2]) + size(series[_DEGREE - 1]) + size(series[_DEGREE])
        weight: cython.double = 2 * (last - first + 1) * self.factor_modulus(step * first)
        weight *= exp(highest + doubt) / self.peak if self.less_one else exp(highest + doubt - self.saddle.value)
        if not (doubt < 0.1 and doubt * weight < _NEGLIGIBLE * self.foreseen):
            self.add_panel(first, (first + last) // 2)
            if self.total == self.total:
                self.add_panel((first + last) // 2 + 1, last)
        elif self.less_one or weight > 0.01 * _NEGLIGIBLE * self.foreseen:
            for point in range(first, last + 1):
                x: cython.double = (point - middle) / (last - middle)
                near: cython.doublecomplex = 0
                far: cython.doublecomplex = 0
                for degree in range(_DEGREE, 0, -1):
                    near, far = series[degree] + near * (2 * x) - far, near
                self.add_term(point, self.half_turn(point), series[0] + near * x - far, doubt)
