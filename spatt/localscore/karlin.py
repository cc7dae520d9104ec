"""Karlin's approximation for long sequences of independent scores: −log P(H < level) = K n exp(−λ level)."""

import math

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.errors import LimitError
from spatt.localscore.walk import ScoreWalk

_FINEST, _STEPS_IN_A_DEVIATION = 2e-5, 300  # guesses: K needs no lattice finer than both 2e-5 / λ and a deviation / 300
_REACH = 80  # a bound: over a circle of 80 / λ, what the FFT wraps round is under exp(−40)
_POINTS = 1 << 23  # a bound on memory


def karlin_log_hazards(walk: ScoreWalk, levels: Ints, pieces: list[Ints]) -> Floats:
    """log(K n) − λ level for each record, under a walk with no context and a negative mean."""
    if walk.steps.max() <= 0:
        return np.full(len(levels), -np.inf)
    rate, factor = karlin_constants(walk.steps, walk.chances[0])
    letters: Ints = np.array([lengths.sum() for lengths in pieces])
    return np.asarray(np.log(factor * letters) - rate * levels)


def karlin_constants(steps: Ints, chances: Floats) -> tuple[float, float]:
    """λ, the positive root of E exp(λS) = 1, and K = δ exp(−2σ) / ((1 − exp(−λδ)) E S exp(λS)) on a lattice of step δ.

    Spitzer's series σ = Σ_k E min(1, exp(λ S_k)) / k converges slowly when the mean is near 0. Under the tilt λ/2 it is
    the mean over the unit circle of −log(1 − φ) times Poisson's kernel, which one FFT gives to rounding. Scores with
    many decimals are first shared between the two nearest points of a coarser lattice, which moves K by about 1e-5.
    """
    from scipy.optimize import brentq

    highest = 1 - math.log(chances[steps.argmax()])
    scaled = steps / steps.max()
    rate = brentq(lambda x: chances @ np.expm1(x * scaled) / x, 1e-12, highest, xtol=1e-15) / steps.max()
    lattice = float(np.gcd.reduce(steps))
    deviation = math.sqrt(chances @ np.minimum(abs(steps), 1 / rate) ** 2)
    spacing = max(lattice, min(_FINEST / rate, deviation / _STEPS_IN_A_DEVIATION))
    points = 1 << math.ceil(math.log2(64 + _REACH / (rate * spacing)))
    if points > _POINTS:
        raise LimitError("the mean score is too near 0 for --method karlin; lower the scores, or use --method exact")
    below, share = np.divmod(steps / spacing, 1)
    tilted = chances * np.exp(rate * steps / 2)
    places = np.concatenate([below, below + 1]).astype(np.int64) % points
    transform = np.fft.fft(np.bincount(places, np.concatenate([tilted * (1 - share), tilted * share]), points))
    half = rate * spacing / 2
    kernel = math.sinh(half) / 2 / (math.sinh(half / 2) ** 2 + np.sin(np.pi * np.arange(points) / points) ** 2)
    series = -np.mean(np.log(np.abs(1 - transform)) * kernel)
    slope = chances @ (steps * np.exp(rate * steps))
    return rate, lattice * math.exp(-2 * series) / (-math.expm1(-rate * lattice) * slope)
