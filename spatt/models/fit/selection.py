"""How well models fit, and the choice of an order."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from spatt.arrays import Floats
from spatt.models.fit.estimate import estimate
from spatt.models.fit.samples import ContextCounts, CountsByOrder
from spatt.models.options import Kind, ModelOptions
from spatt.sequences.alphabet import Alphabet

_COSTLY_CONTEXTS = 1024  # a guess: with fewer, one more order takes no time to try


class Quality(NamedTuple):
    order: int
    kind: Kind
    parameters: int
    log_likelihood: float
    positions: float

    @property
    def aic(self) -> float:
        return 2 * self.parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return self.parameters * math.log(self.positions) - 2 * self.log_likelihood


def log_likelihood(terms: Floats, sample: ContextCounts) -> float:
    """Σ log P(letter | context) over one chain's sample; -inf if the chain forbids one of its words."""
    seen = sample.counts > 0
    counts = sample.counts[seen]
    chances = np.broadcast_to(terms[:, None], (len(terms), *seen.shape))[:, seen]
    if sample.positions is not None:
        chances = np.array([np.polynomial.chebyshev.chebval(sample.positions[seen] / counts, chances, tensor=False)])
    return float(counts @ np.log(chances[0])) if (chances[0] > 0).all() else -math.inf


def fitted_quality(sample: ContextCounts, order: int, options: ModelOptions, alphabet: Alphabet) -> Quality:
    """That of the best model of an order, on the positions of a sample of that order or a higher one."""
    positions = float(sample.counts.sum())
    if order < 0:
        return Quality(order, "full", 0, -positions * math.log(alphabet.size), positions)
    sample = sample.lowered(order)
    parameters, total = 0, 0.0
    for own in map(sample.of_chain, range(len(sample.counts))):
        if own.counts.any():
            fitted = estimate(own, options, alphabet, mend=False)
            parameters += fitted.parameters
            total += log_likelihood(fitted.terms, own)
    return Quality(order, options.kind, parameters, total, positions)


def candidates(samples: CountsByOrder, highest: int, options: ModelOptions, alphabet: Alphabet) -> list[Quality]:
    """What -m auto chooses from: orders from 0 up, on the same positions, until two large ones gain nothing."""
    letters = samples(0).counts.sum()
    top = 0
    # Higher orders have more words than there are letters, or would leave out most positions.
    while top < highest and alphabet.size ** (top + 2) <= letters <= 2 * samples(top + 1).counts.sum():
        top += 1
    sample = samples(top)
    found: list[Quality] = []
    for order in range(top + 1):
        found.append(fitted_quality(sample, order, options, alphabet))
        if alphabet.size**order >= _COSTLY_CONTEXTS and order >= best(found).order + 2:
            break
    return found


def best(qualities: Iterable[Quality]) -> Quality:
    """The lowest BIC; among equals, the first."""
    return min(qualities, key=lambda quality: round(quality.bic, 3))


def ratio_test(smaller: Quality, larger: Quality) -> float:
    """P(χ² ≥ twice the gain in log-likelihood), from 1e-300 up, to 7 digits.

    With a = half the degrees of freedom and x the gain, it is Σ e^-x x^j / Γ(j + 1) over j = a - 1, a - 2, … ≥ 0,
    plus erfc √x if a is not whole.
    """
    freedom, gain = larger.parameters - smaller.parameters, larger.log_likelihood - smaller.log_likelihood
    if freedom <= 0:
        return math.nan
    if gain <= 0:
        return 1.0
    total = math.erfc(math.sqrt(gain)) if freedom % 2 else 0.0
    if freedom > 1:
        # Only the terms near the largest count.
        powers = np.arange(freedom % 2 / 2, freedom / 2 - 0.75)
        powers = powers[np.abs(powers - min(gain, powers[-1])) < 50 + 10 * math.sqrt(freedom)]
        first = powers[0] * math.log(gain) - gain - math.lgamma(powers[0] + 1)
        total += float(np.exp(first + np.append(0, np.log(gain / powers[1:]).cumsum())).sum())
    return min(max(total, 1e-300), 1.0)
