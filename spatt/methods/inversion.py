# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined"
"""Tail probabilities from a generating function, with a relative error under about 1e-8 however small they are.

On a circle z = e^(θ + iφ), with side = 1 and θ > 0 for P(N ≥ n), or side = -1 and θ < 0 for P(N ≤ n),

    P = mean over φ of G(z) z^-n / (1 - z^-side).

The mean over M equally spaced points errs only by the tails at n ± M, which Chernoff's bound makes negligible.
The circle passes near the saddle point, so the terms hardly cancel; if they do, the result is nan.
"""

import cython
from cython.cimports.libc.math import INFINITY, M_PI, NAN, copysign, cos, exp, expm1, fabs, log, log1p, sin, sqrt
from cython.cimports.spatt.methods.rows import TailFinder
from cython.cimports.spatt.pmc.pgf.law import Law, cexpm1
from cython.cimports.spatt.pmc.pgf.parts import divide, make, scale, size

from spatt.arrays import Bools, Floats, Ints
from spatt.pmc.pgf.law import AT_MINUS_ONE, NOWHERE

_NOWHERE = cython.declare(cython.int, NOWHERE)
_AT_MINUS_ONE = cython.declare(cython.int, AT_MINUS_ONE)
_ALIASING = cython.declare(cython.double, 21)  # a bound: the tails at n ± M add under e^-21 of the result
_MOST_PROBES = cython.declare(cython.int, 400)  # a guess: about what interpolating the whole circle takes
_FIRST_PROBES = cython.declare(cython.int, 16)  # a guess: a law near the normal needs fewer in all
_NEGLIGIBLE = cython.declare(cython.double, 1e-9)  # a bound on the share of the terms that are left out
# A guess. Near the mean the saddle point falls on the pole at z = 1, where very many points would be needed.
# This holds the tilt about √9 = 3 times 1/σ away, at the price of terms some e^4.5 times the result.
_REPULSION = cython.declare(cython.double, 9)
_RARE = cython.declare(cython.double, 5)  # a guess: while K is under this, G - 1 is inverted in place of G
_FIRST_SHIFT = cython.declare(cython.double, 7)  # a guess at Δσ: for a normal law √(2 × _ALIASING) is best
_ERROR = cython.declare(cython.double, 1e-7)  # a bound on a tail's relative error, beside what K's own rounding adds
_ROUNDING = cython.declare(cython.double, 1e-13)  # a bound on the relative error of K, and of a term
_TINY_MEAN = cython.declare(cython.double, 1e-10)  # a bound: below it P(N = 0) is e^-mean to the last digit
# A guess: G - 1 is trusted if K's noise is a smaller share of the mean.
_CLEAR_OF_NOISE = cython.declare(cython.double, 1e-8)
# A guess, as is the next: how near to Poisson's a law must be for `side_peaks`.
_NEAR_VARIANCE = cython.declare(cython.double, 0.2)
_NEAR_VALUE = cython.declare(cython.double, 0.1)
_LONG_CLUMP = cython.declare(cython.double, 200)  # a guess: for shorter ones all the points together cost little
_RETREAT = cython.declare(cython.double, 4)  # a measurement: in the tilt, times the spread
_DEGREE = cython.declare(cython.int, 16)  # of the interpolants of K: a guess

_COSINES = cython.declare(cython.double[256], [cos(M_PI * step / 128) for step in range(256)])
_SINES = cython.declare(cython.double[256], [sin(M_PI * step / 128) for step in range(256)])


def log_tails(law: Law, counts: Ints, means: Floats, upper: Bools) -> Floats:
    return _Inversion(law).for_rows(counts, means, upper)


@cython.final
@cython.cclass
class _Inversion(TailFinder):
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

    def small_tail(self, count: cython.longlong, mean: cython.double, side: cython.int) -> cython.double:
        """The logarithm of a tail that lies beyond the mean, or about at it."""
        if count == 0 and side < 0:
            return min(self.law.at(-INFINITY, 0).real, 0.0) if mean > _TINY_MEAN else -mean
        self.saddle.conditioned = side > 0 and self.law.noise < _CLEAR_OF_NOISE * mean
        if count == 1 and self.saddle.conditioned:
            return log(-expm1(self.law.at(-INFINITY, 0).real))
        self.count, self.side = count, side
        target: cython.double = count - side * 0.5
        # Start from the saddle point of Poisson's law, which solves a quadratic in e^t - 1.
        square: cython.double = mean if side > 0 else target
        linear: cython.double = target - mean if side > 0 else mean - target + _REPULSION
        guess: cython.double = log1p((linear + sqrt(linear * linear + 4 * square * _REPULSION)) / (2 * square))
        if not self.saddle.find(target, side, guess, 0.5, _REPULSION):
            return NAN
        retreat: cython.double = 0
        if self.saddle.conditioned and self.saddle.value < _RARE and self.saddle.spread > max(_LONG_CLUMP, target / 2):
            # One clump makes the count, so G has a pole just outside the circle, and ripples where a segment cuts the
            # clump short. Both fade on a smaller circle, at the price of larger terms.
            retreat = min(_RETREAT, self.saddle.tilt * self.saddle.spread / 2)
            if not self.saddle.measure(self.saddle.tilt - retreat / self.saddle.spread, 1e-3 / (1 + target)):
                return NAN
            self.saddle.spread /= 1 + retreat
        t: cython.double = fabs(self.saddle.tilt)
        spread: cython.double = self.saddle.spread
        self.less_one = self.saddle.conditioned and self.saddle.value < _RARE
        self.growth, self.pole, self.peak = expm1(self.saddle.tilt), -expm1(-t), expm1(min(self.saddle.value, _RARE))
        log_peak: cython.double = self.log_term(t, self.saddle.value)
        # A low guess at the result, from the normal law (2.5 ≈ √2π), sets M. If it proves too high, M is set again.
        repelled: cython.double = 0 if self.less_one else (self.saddle.slope - target) / spread
        log_tail: cython.double = log_peak - log(1 + 2.5 * spread) - min(repelled * repelled, _REPULSION) / 2 - 1.5
        log_tail -= retreat
        self.clear_from = M_PI
        for _ in range(3):
            needed: cython.double = self.points_needed(t, log_tail)
            if not needed < 2e9:  # a bound: M² must fit 64 bits
                return NAN
            self.points = cython.cast(cython.longlong, needed) + 1 | 1
            self.spacing, self.count_in_points = 1.0 / self.points, count % self.points
            self.foreseen = self.points * exp(log_tail - log_peak)
            self.add_terms()
            if not self.error <= (_ERROR + _ROUNDING * fabs(self.saddle.value)) * self.total:
                return NAN
            foreseen: cython.double = log_tail
            log_tail = log_peak + log(self.total / self.points)
            if log_tail >= foreseen:
                return min(log_tail, 0.0)
            log_tail -= 1
        return NAN

    def log_term(self, t: cython.double, value: cython.double) -> cython.double:
        """The logarithm of the term at φ = 0, where K(side × t) = value. It bounds the tail."""
        if self.less_one:
            value += log(-expm1(-value))
        return value - self.count * self.side * t - log(-expm1(-t))

    def points_needed(self, t: cython.double, log_tail: cython.double) -> cython.double:
        """An M that makes the tails at n ± M negligible: each is under e^(-MΔ) × Chernoff's bound at tilt t ± Δ."""
        spread: cython.double = self.saddle.spread
        allowed: cython.double = log_tail - _ALIASING
        few_enough: cython.double = 12 * spread + 16  # a guess: a search for fewer would cost more than it saves
        outward: cython.double = INFINITY if self.side > 0 else self.count
        shift: cython.double = log1p(_FIRST_SHIFT / spread) if self.side > 0 else _FIRST_SHIFT / spread
        for _ in range(48):
            if outward < few_enough:
                break
            bound: cython.double = self.log_term(t + shift, self.law.at(self.side * (t + shift), 0).real)
            if fabs(bound) < INFINITY and t + shift < -self.law.lowest_tilt:
                gap: cython.double = bound - allowed
                if gap / shift >= outward and gap < 3 * _ALIASING + 4 * spread * spread * shift * t:
                    break
                outward = min(outward, gap / shift)
            shift /= 2
        inward: cython.double = self.count if self.less_one else -allowed / t
        shift = _FIRST_SHIFT / spread
        while not self.less_one and inward > outward and shift > 1e-3 / spread:
            if shift < t:
                bound = self.law.at(self.side * (t - shift), 0).real - self.count * self.side * (t - shift)
                inward = (bound - allowed) / shift if (bound - allowed) / shift < inward else inward
            if inward < few_enough:
                break
            shift /= 2
        return max(outward, inward, 2.0)

    def add_terms(self) -> cython.void:
        """Sum the terms, until the rest are negligible. Conjugates make half the circle enough."""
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
            if point == 48 and last > 150:  # guesses: from here on, interpolation is quicker
                break
        while point < last and self.total == self.total:
            self.add_panel(point + 1, min(2 * point, last))
            point *= 2

    def half_turn(self, point: cython.longlong) -> cython.doublecomplex:
        """e^(iφ/2), from which e^(iφ) - 1 follows without cancellation."""
        return _rotation(0.5 * point * self.spacing)

    def add_term(
        self, point: cython.longlong, half: cython.doublecomplex, value: cython.doublecomplex, doubt: cython.double
    ) -> cython.double:
        """Add a term and its conjugate, and return its modulus. K is evaluated unless `value` gives it, ± doubt."""
        chord: cython.double = 2 * half.imag * (1 + self.growth)
        y: cython.doublecomplex = make(self.growth - chord * half.imag, chord * half.real)
        if value != value:
            value = self.law.log_pgf(make(self.saddle.tilt, 2 * M_PI * point * self.spacing), y)
        turns: cython.double = -(self.count_in_points * point % self.points) * self.spacing  # of z^-n
        factor: cython.doublecomplex = divide(scale(1 + y, self.pole) if self.side > 0 else -self.pole, y)
        term: cython.doublecomplex
        if self.less_one:
            term = scale(cexpm1(value), 1 / self.peak) * _rotation(turns) * factor
            if doubt or self.law.noise:
                self.error += 2 * (doubt * exp(value.real) + self.law.noise) / self.peak * size(factor)
        else:
            term = _rotation(turns + value.imag * (0.5 / M_PI)) * scale(factor, exp(value.real - self.saddle.value))
            self.error += 2 * (doubt * size(term) + self.law.noise * size(factor))
        self.total += 2 * term.real
        self.error += 2 * size(term) * _ROUNDING * (1 + fabs(self.saddle.value) * 0.01)
        return size(term)

    def factor_modulus(self, angle: cython.double) -> cython.double:
        """|1 / (1 - z^-side)|, relative to φ = 0. It falls as φ grows."""
        return self.pole / sqrt(self.pole * self.pole + 4 * (1 - self.pole) * sin(angle / 2) ** 2)

    def stays_small(self, point: cython.longlong) -> cython.bint:
        """Whether the terms after this one are negligible too: counts that come in groups make side peaks.

        For a sum of many independent parts, the square root of the drop in log |G| changes by at most σ/√2 per
        unit of φ, so each probe clears a stretch of the circle. Two thirds of it are taken. Where a few
        long clumps make σ large, the drop from the main peak, as the first probes found it, allows longer strides.
        """
        # `side_peaks` holds only near Poisson's law, as short segments can group any word.
        slope: cython.double = self.saddle.slope
        poisson: cython.double = -slope * expm1(-self.saddle.tilt)
        is_plain: cython.bint = (
            fabs(self.saddle.curvature / slope - 1) < _NEAR_VARIANCE
            and fabs(self.saddle.value / poisson - 1) < _NEAR_VALUE
        )
        if is_plain and self.law.side_peaks == _NOWHERE:
            return True
        angle: cython.double = 2 * M_PI * point / self.points
        needed: cython.double = log(self.points * self.factor_modulus(angle) / (_NEGLIGIBLE * fabs(self.total))) - 1
        if is_plain and self.law.side_peaks == _AT_MINUS_ONE:
            return self.saddle.value - self.law.at(self.saddle.tilt, M_PI).real > needed
        sigma: cython.double = sqrt(max(self.saddle.curvature, 0.25))
        angle += 4 * M_PI / self.points
        first: cython.double = angle
        angles = cython.declare(cython.double[16])
        roots = cython.declare(cython.double[16])  # of the largest drop up to each of those angles
        probe: cython.int
        known: cython.int
        for probe in range(_MOST_PROBES):
            drop: cython.double = self.saddle.value - self.law.at(self.saddle.tilt, min(angle, M_PI)).real
            if not drop > needed:
                return False
            if angle >= self.clear_from:
                self.clear_from = min(first, M_PI)
                return True
            if probe < _FIRST_PROBES:
                angles[probe], roots[probe] = angle, max(sqrt(drop), roots[probe - 1] if probe else 0)
            drop = min(drop, max(needed, (sigma * angle) ** 2 / 2))
            stride: cython.double = max(2 * M_PI / self.points, (sqrt(drop) - sqrt(needed)) / sigma)
            for known in range(_FIRST_PROBES if probe >= _FIRST_PROBES else 0):
                stride = max(stride, angles[known]) if roots[known] <= sqrt(drop) - sqrt(needed) else stride
            angle += stride
        return False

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


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _rotation(turns: cython.double) -> cython.doublecomplex:
    """e^(2πi turns), from a table and a short series. libm's sine would take a third of an inversion's time."""
    if not fabs(turns) < 1e15:  # a bound: the steps must fit 64 bits
        return make(NAN, NAN)
    step: cython.longlong = cython.cast(cython.longlong, 256 * turns + copysign(0.5, turns))
    rest: cython.double = (256 * turns - step) * (M_PI / 128)
    square: cython.double = rest * rest
    cosine: cython.double = 1 - square * (1.0 / 2 - square * (1.0 / 24 - square * (1.0 / 720)))
    sine: cython.double = rest - rest * square * (1.0 / 6 - square * (1.0 / 120))
    return make(_COSINES[step & 255], _SINES[step & 255]) * make(cosine, sine)
