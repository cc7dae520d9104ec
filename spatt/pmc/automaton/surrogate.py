# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined"
"""A tail from a few values of a costly generating function, in place of the 30 or so that an inversion asks for.

Unless occurrences come in long clumps, log G is nearly a polynomial in y = z - 1: for Poisson's law it is mean × y. So
the inversion runs on an interpolant. Each new node is the point of the inversion's circle where an error would matter
most (Leja's order, weighted by |G|), and so it tests the interpolant there. The result is nan unless a node near the
peak confirms the interpolant and leaves the tail as it was, and a far one confirms that G is negligible there.
"""

import cmath
import math
from collections.abc import Callable

import cython
import numpy as np
from cython.cimports.libc.math import NAN, fabs
from cython.cimports.spatt.pmc.pgf.law import Law, cexpm1
from cython.cimports.spatt.pmc.pgf.parts import scale

from spatt.arrays import Complexes, Floats

MOST_NODES = 14  # a guess: half of what an inversion takes
_AGREEMENT = 2e-8  # a bound on the last node's change to log G, weighted, and to the log tail; what is left is far less
_ROUNDING = 1e-13  # a bound on the relative error of log G
_FAR_DROP = 12  # a guess: the part of the circle where log |G| is so far under its peak is confirmed apart
_FAR_SHARE = 0.05  # a guess: where G is negligible, log G need only be right to this share of its drop
_LEAST_GAIN = 30  # a guess: if three nodes shrink the miss by less, a singularity is too near
_REACH = 0.25  # a guess: how far past the circle's tilt the interpolant may serve for Chernoff's bounds
_HIGHEST_TILT = 50  # a bound: powers of y must stay floats
_CANDIDATES = np.linspace(0, 1, 64)  # a guess at how many angles are enough to choose from
_EVEN_ANGLES = np.linspace(0, math.pi, 8 * MOST_NODES)  # a bound: eight for each turn of the interpolant's last term
_SIDE_PEAK = 0.5  # a guess: where the drop has shrunk to this share of what it was, a peak is near
_WIDEST_ANGLE = 3.0  # a guess: a node must be clear of its conjugate
_MOST_VALUES = 20_000  # a bound on the work of one inversion


@cython.final
@cython.cclass
class _Interpolant(Law):
    """log G = mean × y + Σ (a + b u) ω(u), with u = y / unit, in Newton's form with real coefficients.

    The first ω is u², and each next one vanishes at one more node and its conjugate.
    """

    mean: cython.double
    unit: cython.double
    terms: cython.double[:, ::1]  # [node, (a, b, its u's real part, and imaginary part)]
    nodes: cython.Py_ssize_t
    omega: cython.doublecomplex  # the next ω, at the last point
    highest_tilt: cython.double
    circle: cython.double  # the tilt of the last point that was off the real axis
    values_left: cython.longlong

    def __init__(self, mean: float) -> None:
        Law.__init__(self, 1)
        self.mean, self.unit, self.terms, self.highest_tilt = mean, 1, np.zeros((MOST_NODES, 4)), _HIGHEST_TILT

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def log_pgf(self, theta: cython.doublecomplex, y: cython.doublecomplex) -> cython.doublecomplex:
        self.values_left -= 1
        if theta.real > self.highest_tilt or self.values_left < 0:
            return NAN
        if fabs(theta.imag) > 1e-12:  # a smaller angle asks for a derivative
            self.circle = theta.real
        return self._value(y)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _value(self, y: cython.doublecomplex) -> cython.doublecomplex:
        u: cython.doublecomplex = scale(y, 1 / self.unit)
        value: cython.doublecomplex = scale(y, self.mean)
        self.omega = u * u
        for node in range(self.nodes):
            value += (scale(u, self.terms[node, 1]) + self.terms[node, 0]) * self.omega
            offset: cython.doublecomplex = u - self.terms[node, 2]
            self.omega *= offset * offset + self.terms[node, 3] * self.terms[node, 3]
        return value

    def tail(self, invert: Callable[[Law], float]) -> float:
        self.values_left, self.circle = _MOST_VALUES, NAN
        return invert(self)

    def round_circle(self, tilt: float, angles: Floats) -> tuple[Complexes, Complexes]:
        """log G, and the next ω."""
        found: cython.doublecomplex[:, ::1] = np.array([tilt + 1j * angles] * 2)
        for index in range(found.shape[1]):
            found[0, index] = self._value(cexpm1(found[0, index]))
            found[1, index] = self.omega
        values, omegas = np.asarray(found)
        return values, omegas

    def add(self, theta: complex, value: complex) -> float:
        """Pass through one more point, and return how far off it was."""
        y: cython.doublecomplex = cexpm1(theta)
        self.unit = self.unit if self.nodes else abs(y)
        miss: cython.doublecomplex = value - self._value(y)
        u: cython.doublecomplex = scale(y, 1 / self.unit)
        line: cython.doublecomplex = miss / self.omega
        slope: cython.double = line.imag / u.imag
        np.asarray(self.terms)[self.nodes] = line.real - slope * u.real, slope, u.real, u.imag
        self.nodes += 1
        return abs(miss)


def surrogate_tail(
    log_pgf: Callable[[complex], complex],
    invert: Callable[[Law], float],
    mean: float,
    variance: float,
    count: int,
    most_nodes: int,
) -> float:
    """What `invert` would give for the law of `log_pgf`, which has that mean and variance; nan if it is not sure."""
    # The variance has too few digits to be a node, but it finds the first circle.
    rough: _Interpolant = _Interpolant(mean)
    rough.nodes, rough.terms[0, 0] = 1, max(0, variance - mean) / 2
    rough.tail(invert)
    law: _Interpolant = _Interpolant(mean)
    tilt, tail = rough.circle, math.nan
    narrowest = 0.5 / math.sqrt(max(variance, count, 4))
    angles = np.append(0, narrowest * (_WIDEST_ANGLE / narrowest) ** _CANDIDATES)
    # For the near and the far part of the circle: each node's miss, over what it was allowed.
    misses: tuple[list[float], list[float]] = [], []
    is_confirmed = np.zeros(2, bool)
    for _ in range(min(most_nodes, MOST_NODES) if tilt == tilt else 0):
        values, omegas = law.round_circle(tilt, angles)
        drops = np.maximum(values.real[0] - values.real[1:], 0)
        is_far = drops > _FAR_DROP
        # A node's miss is about |ω| times a divided difference that the nodes of one part share.
        risks = np.abs(omegas[1:]) / _allowed_misses(drops)
        chosen = int(np.argmax(risks * ~is_confirmed[is_far * 1]))
        theta, part = complex(tilt, angles[1 + chosen]), int(is_far[chosen])
        if not cmath.isfinite(value := log_pgf(theta)):
            break
        rounding, drop = _ROUNDING * abs(values[0]), min(drops[chosen], max(0, values.real[0] - value.real))
        own = misses[part]
        share = min(1, abs(values[0]))  # of a rare pattern, G - 1 is inverted
        own.append(miss := law.add(theta, value) / (share * _allowed_misses(np.array(drop)) + rounding))
        before, law.highest_tilt = tail, tilt + _REACH
        tail = law.tail(invert)
        is_confirmed[part] = miss <= 1
        is_confirmed[0] &= abs(tail - before) <= _AGREEMENT + rounding and abs(law.circle - tilt) < narrowest
        if is_confirmed[0] and (is_confirmed[1] or not is_far.any()):
            return math.nan if _has_side_peak(law, tilt) else tail
        if len(own) > 3 and miss > 1 and not miss * _LEAST_GAIN < own[len(own) - 4]:
            break
        if law.circle != law.circle:  # the saddle point is out of reach
            law.highest_tilt = _HIGHEST_TILT
            law.tail(invert)
        tilt = law.circle if law.circle == law.circle else tilt
    return math.nan


def _has_side_peak(law: _Interpolant, tilt: float) -> bool:
    """Whether |G| rises again, as when counts come in groups. Such a peak may be too narrow for a node to have met."""
    values = law.round_circle(tilt, _EVEN_ANGLES)[0].real
    drops = values[0] - values
    deepest = np.maximum.accumulate(drops)
    return bool(((deepest > _FAR_DROP) & (drops < _SIDE_PEAK * deepest)).any())


def _allowed_misses(drops: Floats) -> Floats:
    """In log G, where log |G| is so far under its peak."""
    return np.minimum(_AGREEMENT * np.exp(np.minimum(drops, 100)), _FAR_SHARE * np.maximum(drops, 1))
