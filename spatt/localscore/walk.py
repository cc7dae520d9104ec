"""The null model as the local score sees it: a walk with whole steps, driven by a Markov chain."""

from typing import NamedTuple

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.models.markov import MarkovChain

_POWER_STEPS = 240  # a guess; a rough Λ only makes a tilt less apt. Its half is a multiple of any period up to 6.


class ScoreWalk(NamedTuple):
    steps: Ints
    chances: Floats  # of each step, as [context, step]
    following: Ints  # the context after it, likewise
    start: Floats  # the stationary law of the context

    @property
    def mean(self) -> float:
        return float(self.start @ self.chances @ self.steps)

    @property
    def variance(self) -> float:
        return float(self.start @ self.chances @ (self.steps - self.mean) ** 2)

    def log_growth(self, tilt: float) -> float:
        """Λ, the rate at which log E exp(tilt × sum) grows with the length, by power iteration."""
        weights = self.chances * np.exp(tilt * self.steps)
        vector, rates = np.ones(len(weights)), []
        for _ in range(_POWER_STEPS if len(weights) > 1 else 1):
            vector = (weights * vector[self.following]).sum(axis=1) + 1e-300
            rates.append(np.log(vector.max()))
            vector /= vector.max()
        return float(np.mean(rates[-_POWER_STEPS // 2 :]))


def independent_walk(scores: Ints, weights: Floats) -> ScoreWalk:
    """Each step is one of the scores, drawn in proportion to its weight."""
    steps, which = np.unique(scores[weights > 0], return_inverse=True)
    chances = np.bincount(which, weights[weights > 0]) / weights.sum()
    return ScoreWalk(steps, chances[None], np.zeros((1, len(steps)), np.int64), np.ones(1))


def letter_walk(scores: Ints, chain: MarkovChain) -> ScoreWalk:
    if chain.order == 0:
        return independent_walk(scores, chain.transitions[0, 0])
    contexts = np.flatnonzero(chain.stationary[0])
    chances = chain.transitions[0, contexts]
    letters = np.flatnonzero(chances.any(axis=0))
    following = (contexts[:, None] * chain.letters + letters) % chain.letters**chain.order
    # A context that is not in the list follows with chance 0, so any other can stand for it.
    following = np.searchsorted(contexts, following) % len(contexts)
    return ScoreWalk(scores[letters], chances[:, letters], following, chain.stationary[0, contexts])
