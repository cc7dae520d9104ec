"""One tail of a large count, under a series of laws that differ less and less and cost more and more.

Only the terms of the inversion near φ = 0 count. The first law gives them all. Each later one corrects them by a
polynomial through a few of its values, each taken where an error would matter most.
"""

import math
from collections.abc import Callable

import numpy as np

from spatt.pmc.pgf.law import Law

_DROP, _LEAST_DROP = 25, 20  # bounds on the drop in log |G| where terms are left out: under the first law, and any
_STEP = 0.25  # a guess at the angle between terms, over 1/σ: the tails at 25 σ from the count add nothing
_MOST_TERMS, _MOST_NODES = 100, 14  # guesses
_AGREEMENT = 1e-7  # a bound on the last node's weighted miss, and on the first tail's; what is left is far less
_ROUNDING = 2e-12  # a bound on the relative error of log G


class _Watched(Law):
    """It notes the circle that an inversion takes."""

    def __init__(self, law: Law) -> None:
        Law.__init__(self, 1)
        self._law, self.tilt = law, math.nan

    def evaluate(self, theta: complex) -> complex:
        if abs(theta.imag) > 1e-12:  # a smaller angle asks for a derivative
            self.tilt = theta.real
        return self._law.value(theta)


class Peak:
    def __init__(self, invert: Callable[[Law], float], count: int, variance: float) -> None:
        """`invert` is the whole inversion of a tail beyond the mean."""
        self._invert, self._count, self._variance = invert, count, variance
        self._logs = self._thetas = np.zeros(0, complex)
        self.is_confirmed = False  # whether it has agreed for one of the laws, and so has met no side peak

    def tail(self, law: Law) -> float:
        """Under the next law. After a nan, ask no more."""
        watched = _Watched(law)
        whole = math.nan if self.is_confirmed else self._invert(watched)
        if not (self._follow(law) if len(self._logs) else self._begin(law, watched.tilt)):
            return math.nan
        powers = self._logs - self._count * self._thetas
        terms = np.exp(powers - powers[0]) / -np.expm1(-np.sign(self._thetas.real) * self._thetas)
        total = (2 * terms.real.sum() - terms[0].real) * self._thetas[1].imag / (2 * math.pi)
        if not (total > 0 and (powers[0] - powers[-1]).real > _LEAST_DROP):
            return math.nan
        tail = float(powers[0].real + math.log(total))
        self.is_confirmed |= not math.isnan(whole)
        return math.nan if abs(tail - whole) > 3 * self._allowed() else tail

    def _begin(self, law: Law, tilt: float) -> bool:
        if math.isnan(tilt):
            return False
        logs, angle = [law.value(tilt)], 1 / math.sqrt(self._variance)
        if not (drop := (logs[0] - law.value(complex(tilt, angle))).real) > 0:
            return False
        step = _STEP * angle / math.sqrt(2 * drop)
        while (logs[0] - logs[-1]).real < _DROP and len(logs) < min(_MOST_TERMS, math.pi / step):
            logs.append(law.value(complex(tilt, len(logs) * step)))
        self._logs, self._thetas = np.array(logs), tilt + 1j * step * np.arange(len(logs))
        return len(logs) > 1

    def _allowed(self) -> float:
        return float(_AGREEMENT + _ROUNDING * abs(self._logs[0]))

    def _follow(self, law: Law) -> bool:
        """Newton's form with real coefficients: each term vanishes at the earlier nodes, and at their conjugates."""
        weights = np.exp(self._logs.real - self._logs[0].real)
        points, vanishing = np.expm1(self._thetas), np.ones_like(self._thetas)
        for nodes in range(_MOST_NODES):
            node = 1 + int(np.argmax((weights * np.abs(vanishing) * points.imag)[1:]))
            point, miss = points[node], law.value(self._thetas[node]) - self._logs[node]
            if not np.isfinite(miss):
                break
            line = miss / vanishing[node]
            self._logs += vanishing * (line.real + (points - point.real) * line.imag / point.imag)
            if nodes and abs(miss) * weights[node] <= self._allowed():
                return True
            vanishing *= (points - point) * (points - point.conjugate())
        return False
