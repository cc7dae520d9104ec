# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, has-type, attr-defined"
"""The saddle point: the tilt θ under which a count has a chosen mean, K′(θ) = target (Nuel, 5.8.2)."""

import cython
from cython.cimports.libc.math import NAN, expm1, fabs, isfinite, log, sqrt
from cython.cimports.spatt.pmc.pgf.law import Law

from spatt.pmc.pgf.law import HIGHEST_TILT

_HIGHEST_TILT = cython.declare(cython.double, HIGHEST_TILT)
_ANGLE = cython.declare(cython.double, 2.0**-50)  # Im K(θ + iδ) / δ is K′(θ), with no cancellation


@cython.cclass
class Saddle:
    """After `find`: K, K′ and K″ at `tilt`, and `spread`, the tilted standard deviation but at least ½."""

    def __init__(self, law: Law) -> None:
        self.law = law

    def find(
        self,
        target: cython.double,
        side: cython.int,
        guess: cython.double,
        tolerance: cython.double,
        repulsion: cython.double,
    ) -> cython.bint:
        """Solve to `tolerance` spreads for θ = side × t with t > 0, by Newton's method within a bracket.

        An inversion asks for a `repulsion`: the target moves outwards by repulsion / (e^t - 1), which keeps clear of
        the pole at θ = 0. If `conditioned`, the mean is conditional on N > 0.
        """
        limit: cython.double = _HIGHEST_TILT if side > 0 else -self.law.lowest_tilt
        low: cython.double = 0
        high: cython.double = NAN
        t: cython.double = min(guess, limit)
        failures: cython.int = 0
        attempt: cython.int
        # Guesses: the limits on attempts and failures, and 3t + 5 as the longest stride while there is no bracket.
        for attempt in range(120):
            following: cython.double = NAN
            if self.measure(side * t, max(1e-3 / (1 + target), 1e-9)):
                mean: cython.double = self.slope
                variance: cython.double = self.curvature
                if self.conditioned and self.value < 40:  # a bound: beyond it P(N > 0) rounds to 1
                    share: cython.double = -expm1(-self.value)
                    mean /= share
                    variance = (variance + self.slope * self.slope) / share - mean * mean
                self.spread = sqrt(max(variance, 0.25))
                inverse: cython.double = 1 / expm1(t) if repulsion else 0
                aim: cython.double = target + side * repulsion * inverse
                gap: cython.double = side * (mean - aim)
                if fabs(gap) <= tolerance * self.spread:
                    return True
                low, high = (t, high) if gap < 0 else (low, t)
                if aim > 0 and mean > 0:
                    rate: cython.double = variance / mean + repulsion * inverse * (1 + inverse) / aim
                    following = t - side * log(mean / aim) / rate
            else:  # a tilt at which the law cannot be evaluated is too far
                high = t
                failures += 1
            if high != high:
                if t == limit:
                    return False
                t = min(following if low < following < 3 * t + 5 else 3 * t + 5, limit)
            elif failures > 30 or high - low <= 1e-15 * high:
                return False
            else:
                t = following if low < following < high and (attempt < 6 or attempt % 2) else (low + high) / 2
        return False

    def measure(self, tilt: cython.double, step: cython.double) -> cython.bint:
        """Set K, K′ and K″ at a tilt, the last by a backward difference; false if the law has no value there."""
        here: cython.doublecomplex = self.law.at(tilt, _ANGLE)
        if not isfinite(here.real + here.imag):
            return False
        self.tilt, self.value, self.slope = tilt, here.real, here.imag / _ANGLE
        self.curvature = (self.slope - self.law.at(tilt - step, _ANGLE).imag / _ANGLE) / step
        return isfinite(self.curvature)

    def refined_curvature(self) -> cython.double:
        """K″ to about 1e-8, by a central difference on the scale over which K′ changes."""
        step: cython.double = 1e-4 / max(1.0, self.curvature / self.slope)
        rise: cython.double = self.law.at(self.tilt + step, _ANGLE).imag - self.law.at(self.tilt - step, _ANGLE).imag
        return rise / (2 * step * _ANGLE)
