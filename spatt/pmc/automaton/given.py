# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined, index"
"""The law of a count N conditional on the count N′ = n′ of --given: H(z) = [x^n′] G(z, x) / [x^n′] G(1, x).

G(z, x) = E[z^N x^N′] is the joint generating function (compare Nuel, 5.4.5). Its coefficient is a mean over a circle
through the saddle point in x. The number of points doubles until the mean at real z stops changing; the terms being
positive, that bounds the error at every z of the same modulus.
"""

import cmath
import math

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, M_PI, NAN, fabs, log, sqrt
from cython.cimports.spatt.pmc.automaton.chain_law import ChainLaw
from cython.cimports.spatt.pmc.pgf.law import Law, cexp, clog, log_add
from cython.cimports.spatt.pmc.pgf.parts import make, scale
from cython.cimports.spatt.pmc.pgf.saddle import Saddle

from spatt.arrays import Floats, Ints
from spatt.pmc.pgf.law import raise_deferred

_MOST_POINTS = 1 << 26  # a bound on work
_POINTS_FOR_A_TRIAL = 64  # a guess. One leaves no aliasing, so what changes after a few more doublings is noise.
_NOISE = cython.declare(cython.double, 2e-13)  # measured: the error of log H when the count is small
_STEP = cython.declare(cython.double, 1e-15)  # a bound: Im K(θ + iδ) / δ is K′(θ) to the last digit for so small a δ
_TINY_ANGLE = cython.declare(cython.double, 1e-12)  # a bound: any smaller angle asks for a derivative
# Guesses: the most of the angle that then stands in, and of the phase that it turns.
_TRUE_ANGLE = cython.declare(cython.double, 1e-4)
_TRUE_TURN = cython.declare(cython.double, 0.1)
# Guesses, for the circle that gives the moments: its first radius, the most of radius × mean, its growth, its last.
_FIRST_RADIUS, _FIRST_REACH, _WIDENING, _WIDEST = 0.003, 0.5, 20, 1e259
_FAR_RADIUS, _FAR_WIDENING = 1e30, 1e4  # guesses: a mean that is not yet seen there is probably 0, so go faster
_THIRD_TERM, _NOISES = 3e-4, 10  # guesses: the cubic term there may be this share of the mean, and so many noises
_VISIBLE = 1e-7  # a guess: a smaller log H is too near the noise to give the mean
_CLEAR = 1e8  # a guess: log H of so many noises gives all the printed digits of the mean
_SMALL_VARIANCE = 1e-3  # a guess: under it the count may be certain
_UNCERTAIN = 1e-8  # a bound on the chance that a certain count is otherwise
_NEGLIGIBLE_DROP = cython.declare(cython.double, 33)  # a bound: terms under e^-33 of the peak are under its rounding
# Guesses: the points on half the first circle for each spread, and those that the whole has besides.
_POINTS_FOR_A_SPREAD = cython.declare(cython.double, 4.5)
_FEWEST_POINTS = cython.declare(cython.int, 13)
_CANCELLED = cython.declare(cython.double, 1e-3)  # a guess: a mean under this, over the spread, is rounding
# Bounds on the relative rounding of a term: its own, and that for each unit of log G and of the spread.
_ROUNDING = cython.declare(cython.double, 1e-13)
_ROUNDING_OF_LOG = cython.declare(cython.double, 1e-15)
_ROUNDING_OF_SPREAD = cython.declare(cython.double, 1e-14)
_STALLED = cython.declare(cython.double, 1e-9)  # a guess: so small a relative change that falls slowly is noise
_NEAR_TILT = cython.declare(cython.double, 2e-3)  # a guess at how far below a circle's own tilt it is worth trying
_NEAR_MEAN = cython.declare(cython.double, 0.9)  # a bound: while the mean keeps this share, its error keeps its own
_KEPT_CIRCLES = cython.declare(cython.int, 16)  # a guess: an inversion returns to a tilt within so many others

_Circle = cython.struct(
    real_theta=cython.double,  # the log |z| that it serves
    tilt=cython.double,  # log |x|
    points=cython.longlong,  # 0 if there is no such circle
    log_peak=cython.double,
    spread=cython.double,
    real_mean=cython.double,  # of the terms at real z, over the peak
)


@cython.cclass
class Joint(Law):
    """log G(e^theta, x), as a law in x."""

    theta: cython.doublecomplex


@cython.cclass
class JointCounts(Joint):
    law: ChainLaw

    def __init__(self, law: ChainLaw) -> None:
        Law.__init__(self, 1)
        self.law = law

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def log_pgf(self, theta: cython.doublecomplex, y: cython.doublecomplex) -> cython.doublecomplex:
        self.law.given_theta = theta
        value: cython.doublecomplex = self.law.at(self.theta.real, self.theta.imag)
        self.law.given_theta = 0
        return value


@cython.cclass
class JointPresence(Joint):
    """Under --presence, a record's part is a polynomial of degree one in z and in x."""

    chances: cython.double[:, ::1]  # see `joint_chances`
    copies: cython.const[cython.longlong][::1]

    def __init__(self, chances: Floats, copies: Ints) -> None:
        Law.__init__(self, 1)
        self.chances, self.copies = chances, copies

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def log_pgf(self, theta: cython.doublecomplex, y: cython.doublecomplex) -> cython.doublecomplex:
        total: cython.doublecomplex = 0
        for record in range(self.copies.shape[0]):
            without: cython.doublecomplex = log_add(self.chances[record, 0], self.theta + self.chances[record, 1])
            within: cython.doublecomplex = log_add(self.chances[record, 2], self.theta + self.chances[record, 3])
            total += scale(log_add(without, theta + within), self.copies[record])
        return total


@cython.final
@cython.cclass
class GivenLaw(Law):
    joint: Joint
    saddle: Saddle
    count: cython.longlong
    most_points: cython.longlong
    longest: cython.double
    log_condition: cython.double
    circles: _Circle[16]  # the latest
    circles_made: cython.longlong
    magnitude: cython.double  # the mean size of the terms of the last `_mean`

    def __init__(self, joint: Joint, count: int, longest: int, trials: int) -> None:
        Law.__init__(self, 1)
        self.most_points = min(_MOST_POINTS, _POINTS_FOR_A_TRIAL * (trials + 1))
        self.joint, self.saddle, self.count, self.longest = joint, Saddle(joint), count, longest
        self.noise = _NOISE * (1 + math.sqrt(count))  # as the phases of the terms grow, so does their rounding
        self.log_condition = self.evaluate(0).real

    def evaluate(self, theta: cython.doublecomplex) -> complex:
        with cython.nogil:
            value: cython.doublecomplex = self.at(theta.real, theta.imag)
        raise_deferred()
        return value

    def moments(self) -> Floats:
        """From log H on a small circle about z = 1, widened until the mean is clear of the noise, or nan."""
        rough = self.evaluate(_STEP * 1j).imag / _STEP
        radius = min(_FIRST_RADIUS, _FIRST_REACH / (abs(rough) + 1))
        found = None
        while radius < _WIDEST:
            right, left, above = [self.evaluate(cmath.log(1 + radius * turn)) for turn in (1, -1, 1j)]
            odd = right.real - left.real
            mean, third = (odd + 2 * above.imag) / (4 * radius), (odd - 2 * above.imag) / (4 * radius)
            if not abs(third) <= _THIRD_TERM * abs(mean) + _NOISES * self.noise / radius:
                break
            if mean * radius > _VISIBLE:
                second = (right.real + left.real - 2 * above.real) / (4 * radius) / radius
                variance = max(self.noise, mean + 2 * second)
                is_certain = variance < _SMALL_VARIANCE and self._is_certain(round(mean))
                found = np.array([[round(mean), 0.0] if is_certain else [mean, variance]])
                if mean * radius > _CLEAR * self.noise:
                    break
            radius *= _FAR_WIDENING if found is None and radius > _FAR_RADIUS else _WIDENING
        return np.full((1, 2), 0.0 if radius >= _WIDEST else np.nan) if found is None else found

    def _is_certain(self, count: int) -> bool:
        """Whether N is surely `count`: E[2 cosh(N - count) - 2] bounds the chance of any other."""
        return count > 0 and abs(self.evaluate(1 + 0j) - count) + abs(self.evaluate(-1 + 0j) + count) < _UNCERTAIN

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def log_pgf(self, theta: cython.doublecomplex, y: cython.doublecomplex) -> cython.doublecomplex:
        if not 0 < fabs(theta.imag) < _TINY_ANGLE:
            return self._log_coefficient(theta) - self.log_condition
        # The sum over x mixes real and imaginary parts, so a derivative needs a true angle.
        self.joint.theta = theta
        rough: cython.double = fabs(self.joint.at(0, 0).imag / theta.imag)
        angle: cython.double = min(_TRUE_ANGLE, _TRUE_TURN / (rough + self.count + 1))
        slope: cython.double = self._log_coefficient(make(theta.real, angle)).imag / angle
        return make(self._log_coefficient(theta.real).real - self.log_condition, slope * theta.imag)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _log_coefficient(self, theta: cython.doublecomplex) -> cython.doublecomplex:
        if self.count == 0:
            self.joint.theta = theta
            return self.joint.at(-INFINITY, 0)
        circle: _Circle = self._circle(theta.real)
        if not circle.points:
            return make(NAN, NAN)
        mean: cython.doublecomplex = self._mean(theta, circle) if theta.imag else circle.real_mean
        return clog(mean) + (circle.log_peak - self.count * circle.tilt)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _circle(self, real_theta: cython.double) -> _Circle:
        circle: _Circle
        index: cython.int
        near: cython.int = -1
        for index in range(min(self.circles_made, _KEPT_CIRCLES)):
            below: cython.double = self.circles[index].real_theta - real_theta
            if self.circles[index].real_theta == real_theta:
                return self.circles[index]
            if 0 < below < _NEAR_TILT and self.circles[index].points:
                near = index
        # Lowering |z| only shrinks what other counts add to the mean, so a circle serves a little below its own.
        if near >= 0:
            circle = self.circles[near]
            circle.real_theta, circle.real_mean = real_theta, self._mean(real_theta, circle).real
        if near < 0 or not circle.real_mean > _NEAR_MEAN * self.circles[near].real_mean:
            circle = self._new_circle(real_theta)
        self.circles[self.circles_made % _KEPT_CIRCLES] = circle
        self.circles_made += 1
        return circle

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _new_circle(self, real_theta: cython.double) -> _Circle:
        circle: _Circle = _Circle(real_theta, 0, 0, 0, 0, 0)
        self.joint.theta = real_theta
        mean: cython.double = self.joint.at(0, _STEP).imag / _STEP
        side: cython.int = 1 if self.count > mean else -1
        if not (mean > 0 and self.saddle.find(self.count, side, fabs(log(self.count / mean)), 0.4, 0)):
            return circle
        spread: cython.double = self.saddle.spread
        circle.tilt, circle.log_peak, circle.spread = self.saddle.tilt, self.saddle.value, spread
        circle.points = 2 * cython.cast(cython.longlong, _POINTS_FOR_A_SPREAD * spread) + _FEWEST_POINTS
        circle.real_mean = self._mean(real_theta, circle).real
        rounding: cython.double = _ROUNDING + _ROUNDING_OF_LOG * fabs(circle.log_peak) + _ROUNDING_OF_SPREAD * spread
        last_change: cython.double = INFINITY
        while circle.points < self.most_points and circle.real_mean > _CANCELLED / spread:
            finer: _Circle = circle
            finer.points = 2 * circle.points + 1
            finer.real_mean = self._mean(real_theta, finer).real
            change: cython.double = fabs(finer.real_mean - circle.real_mean)
            # The terms may cancel, as when the count lies between two likelier ones. Their rounding does not.
            if change <= rounding * self.magnitude:
                self.noise = max(self.noise, _NOISE * self.magnitude / circle.real_mean)
                return circle
            # Where a sweep stops one step later, log G jumps in its last digits. A doubling only halves that.
            if last_change / 4 < change < _STALLED * finer.real_mean:
                self.noise = max(self.noise, 2 * change / finer.real_mean)
                return finer
            circle, last_change = finer, change
        circle.points = 0
        return circle

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _mean(self, theta: cython.doublecomplex, circle: _Circle) -> cython.doublecomplex:
        """The mean over the circle. It skips terms under e^-33: √(drop in log |G|) changes by at most σ/√2 a radian."""
        step: cython.double = 2 * M_PI / circle.points
        last: cython.longlong = circle.points // 2
        needed: cython.double = sqrt(_NEGLIGIBLE_DROP + log(circle.spread))
        total: cython.doublecomplex = 0
        turn: cython.longlong = -last if theta.imag else 0
        self.joint.theta, self.magnitude = theta, 0
        while turn <= last:
            value: cython.doublecomplex = self.joint.at(circle.tilt, step * turn) - circle.log_peak
            if value != value:
                return value
            term: cython.doublecomplex = cexp(value - make(0, step * (self.count * turn % circle.points)))
            if not theta.imag:  # at real z, conjugate points have conjugate terms
                self.magnitude += abs(term) * (2 if turn else 1) / circle.points
                term = term.real * (2 if turn else 1)
            total += term
            clear: cython.double = min((sqrt(max(0.0, -value.real)) - needed) / circle.spread, 0.5 / self.longest)
            turn += cython.cast(cython.longlong, max(1.0, clear / step))
        return scale(total, 1.0 / circle.points)
