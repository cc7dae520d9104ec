"""The law of a count N conditional on the count N′ = n′ of --given: H(z) = [x^n′] G(z, x) / [x^n′] G(1, x).

G(z, x) = E[z^N x^N′] is the joint generating function (compare Nuel, 5.4.5). Its coefficient is a mean over a circle
through the saddle point in x. The number of points doubles until the mean at real z stops changing; the terms being
positive, that bounds the error at every z of the same modulus.
"""

import cmath
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from spatt.arrays import Complexes, Floats
from spatt.counting.runs import Runs
from spatt.pmc.automaton.chain_law import ChainLaw
from spatt.pmc.pgf.law import Law
from spatt.pmc.pgf.saddle import Saddle

Joint = Callable[[complex, Complexes], Complexes]  # log G at one log z and at several log x

_MOST_POINTS = 1 << 26  # a bound on work
_SAME_EVENT = 1e-12  # a bound on the relative rounding of the logarithm of a chance
_NOISE = 2e-13  # measured: the error of log H when the count is small
_STEP = 1e-15  # a bound: Im K(θ + iδ) / δ is K′(θ) to the last digit for so small a δ
_TINY_ANGLE = 1e-12  # a bound: any smaller angle asks for a derivative
_TRUE_ANGLE, _TRUE_TURN = (
    1e-4,
    0.1,
)  # guesses: the most of the angle that then stands in, and of the phase that it turns
# Guesses, for the circle that gives the moments: its first radius, the most of radius × mean, its growth, its last.
_FIRST_RADIUS, _FIRST_REACH, _WIDENING, _WIDEST = 0.003, 0.5, 20, 1e30
_THIRD_TERM, _NOISES = 3e-4, 10  # guesses: the cubic term there may be this share of the mean, and so many noises
_VISIBLE = 1e-7  # a guess: a smaller log H is too near the noise to give the mean
_SMALL_VARIANCE = 1e-3  # a guess: under it the count may be certain
_UNCERTAIN = 1e-8  # a bound on the chance that a certain count is otherwise
_NEGLIGIBLE_DROP = 33  # a bound: terms under e^-33 of the peak are under its rounding
_FEW_POINTS, _AT_ONCE = 100, 16  # guesses: on a circle of fewer points skipping does not pay, so take many at once
_POINTS_FOR_A_SPREAD, _FEWEST_POINTS = 4.5, 13  # guesses: for half the first circle, and what the whole has besides
_CANCELLED = 1e-3  # a guess: a mean under this, over the spread, is rounding
# Bounds on the relative rounding of a mean: its own, and that for each unit of log G and of the spread.
_ROUNDING, _ROUNDING_OF_LOG, _ROUNDING_OF_SPREAD = 1e-13, 1e-15, 1e-14


def joint_presence(law: ChainLaw, runs: Runs) -> Joint:
    """G(z, x) under --presence, where a record's part is a polynomial of degree one in z and in x."""
    assert runs.records is not None
    bounds, kinds, copies = runs.records
    by_run = np.zeros(len(runs.kinds), complex)
    law.record_runs(by_run)

    def log_absent(theta: float, given_theta: float) -> Floats:
        failed = np.isnan(law.joint(theta, np.array([given_theta], complex))[0])
        return np.add.reduceat(by_run.real[kinds], bounds[:-1]) + (np.nan if failed else 0)

    no_pattern, no_given, neither = log_absent(-np.inf, 0), log_absent(0, -np.inf), log_absent(-np.inf, -np.inf)

    def log_difference(larger: Floats, smaller: Floats) -> Floats:
        """A difference within rounding is that of two events that are the same."""
        gap = np.nan_to_num(smaller - larger, nan=0, neginf=-np.inf)
        return larger + np.log(np.where(gap < _SAME_EVENT * larger, -np.expm1(gap), 0))

    with np.errstate(all="ignore"):
        only_pattern, only_given = log_difference(no_given, neither), log_difference(no_pattern, neither)
        both = log_difference(np.log(-np.expm1(no_pattern)), only_pattern)

    def joint(theta: complex, given_thetas: Complexes) -> Complexes:
        values = np.empty(len(given_thetas), complex)
        with np.errstate(all="ignore"):
            for index, phi in enumerate(given_thetas):
                terms = np.array([neither, only_pattern + theta, only_given + phi, both + theta + phi])
                largest = np.nan_to_num(terms.real.max(axis=0), neginf=0)
                logs = largest + np.log(np.exp(terms - largest).sum(axis=0))
                values[index] = complex(copies @ logs.real, copies @ logs.imag)
        return values

    return joint


class _AlongGiven(Law):
    def __init__(self, joint: Joint, tilt: float) -> None:
        super().__init__(1)
        self._joint, self._tilt = joint, tilt

    def evaluate(self, theta: complex) -> complex:
        return complex(self._joint(self._tilt, np.array([theta]))[0])


class _Circle(NamedTuple):
    tilt: float
    points: int
    log_peak: float
    spread: float


class GivenLaw(Law):
    def __init__(self, joint: Joint, count: int, longest: int) -> None:
        super().__init__(1)
        self._joint, self._count, self._longest = joint, count, longest
        self._circles: dict[float, _Circle | None] = {}
        self._log_condition = self._log_coefficient(0j).real
        self.noise = _NOISE * (1 + math.sqrt(count))  # as the phases of the terms grow, so does their rounding

    def evaluate(self, theta: complex) -> complex:
        if not 0 < abs(theta.imag) < _TINY_ANGLE:
            return self._log_coefficient(theta) - self._log_condition
        # The sum over x mixes real and imaginary parts, so a derivative needs a true angle.
        rough = _AlongGiven(lambda _, thetas: self._joint(thetas[0], np.zeros(1, complex)), 0).evaluate(theta)
        angle = min(_TRUE_ANGLE, _TRUE_TURN / (abs(rough.imag / theta.imag) + self._count + 1))
        value = self.evaluate(complex(theta.real, angle))
        return complex(self.evaluate(complex(theta.real)).real, value.imag * theta.imag / angle)

    def moments(self) -> Floats:
        """From log H on a small circle about z = 1, widened until the mean shows; nan if it never does."""
        rough = self.evaluate(_STEP * 1j).imag / _STEP
        radius = min(_FIRST_RADIUS, _FIRST_REACH / (abs(rough) + 1))
        while radius < _WIDEST:
            right, left, above = (self.evaluate(cmath.log(1 + radius * turn)) for turn in (1, -1, 1j))
            odd = right.real - left.real
            mean, third = (odd + 2 * above.imag) / (4 * radius), (odd - 2 * above.imag) / (4 * radius)
            if not abs(third) <= _THIRD_TERM * abs(mean) + _NOISES * self.noise / radius:
                break
            if mean * radius > _VISIBLE:
                second = (right.real + left.real - 2 * above.real) / (4 * radius**2)
                variance = max(self.noise, mean + 2 * second)
                is_certain = variance < _SMALL_VARIANCE and self._is_certain(round(mean))
                return np.array([[round(mean), 0.0] if is_certain else [mean, variance]])
            radius *= _WIDENING
        return np.zeros((1, 2)) if radius >= _WIDEST else np.full((1, 2), np.nan)

    def _is_certain(self, count: int) -> bool:
        """Whether N is surely `count`: E[2 cosh(N - count) - 2] bounds the chance of any other."""
        return count > 0 and abs(self.evaluate(1 + 0j) - count) + abs(self.evaluate(-1 + 0j) + count) < _UNCERTAIN

    def _log_coefficient(self, theta: complex) -> complex:
        if self._count == 0:
            return complex(self._joint(theta, np.array([-np.inf], complex))[0])
        if theta.real not in self._circles:
            self._circles[theta.real] = self._choose_circle(theta.real)
        if (circle := self._circles[theta.real]) is None:
            return complex(math.nan, math.nan)
        mean = self._mean(theta, circle)
        return (cmath.log(mean) if mean else -math.inf) + circle.log_peak - self._count * circle.tilt

    def _mean(self, theta: complex, circle: _Circle) -> complex:
        """The mean over the circle. It skips terms under e^-33: √(drop in log |G|) changes by at most σ/√2 a radian."""
        step, last = 2 * math.pi / circle.points, circle.points // 2
        needed = math.sqrt(_NEGLIGIBLE_DROP + math.log(circle.spread))
        total, turn = 0j, -last if theta.imag else 0
        while turn <= last:
            turns = np.arange(turn, min(turn + (_AT_ONCE if circle.points < _FEW_POINTS else 2), last + 1))
            logs = self._joint(theta, circle.tilt + 1j * step * turns) - circle.log_peak
            if np.isnan(logs).any():
                return complex(math.nan, math.nan)
            terms = np.exp(logs - 1j * step * (self._count * turns % circle.points))
            # At real z, conjugate points have conjugate terms.
            total += terms.sum() if theta.imag else terms.real @ np.where(turns, 2, 1)
            clear = min((math.sqrt(max(0, -logs[-1].real)) - needed) / circle.spread, 0.5 / self._longest)
            turn = turns[-1] + max(1, int(clear / step))
        return complex(total) / circle.points

    def _choose_circle(self, tilt: float) -> _Circle | None:
        along = _AlongGiven(self._joint, tilt)
        mean = along.evaluate(_STEP * 1j).imag / _STEP
        if not mean > 0:
            return None
        saddle = Saddle(along)
        side = 1 if self._count > mean else -1
        if not saddle.approach(self._count, side, abs(math.log(self._count / mean))):
            return None
        points = 2 * int(_POINTS_FOR_A_SPREAD * saddle.spread) + _FEWEST_POINTS
        circle = _Circle(saddle.tilt, points, saddle.value, saddle.spread)
        coarse = self._mean(complex(tilt), circle).real
        while circle.points < _MOST_POINTS and coarse > _CANCELLED / saddle.spread:
            finer = circle._replace(points=2 * circle.points + 1)
            fine = self._mean(complex(tilt), finer).real
            rounding = _ROUNDING + _ROUNDING_OF_LOG * abs(saddle.value) + _ROUNDING_OF_SPREAD * saddle.spread
            if abs(fine - coarse) <= rounding * fine:
                return circle
            circle, coarse = finer, fine
        return None
