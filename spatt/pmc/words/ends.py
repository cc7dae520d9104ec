"""What the all-words form, and the means of all words, need when segments do not start as they go on."""

from typing import NamedTuple

import numpy as np

from spatt.arrays import Floats
from spatt.models.ends.passes import Lengths, Passes
from spatt.models.markov import MarkovChain
from spatt.patterns.families import WordFamilies


class WeightedChain(MarkovChain):
    """Steps whose weights need not sum to 1. Their powers tend to `exits` × `stationary`, a column times a row."""

    def __init__(self, steps: Floats, stationary: Floats, exits: Floats | float = 1.0) -> None:
        super().__init__(steps)
        self._stationary, self.exits = stationary, np.broadcast_to(exits, stationary.shape[1]).copy()

    @property
    def period(self) -> int:
        return self.phases


class EndTerms(NamedTuple):
    """How a segment's weights differ from their limits near its ends."""

    arrivals: Floats  # [context, t]: of reaching it t steps after the first context, less `stationary`
    departures: Floats  # [context, k]: of ending k steps after it, less `exits`
    totals: Floats  # Z by the number of steps; the last holds from there on


def in_the_limit(passes: Passes, tolerance: float) -> tuple[WeightedChain, EndTerms] | None:
    """The model scaled so that a long segment has Z = 1 and `exits` are 1, or 0 in a context that only ends one."""
    before, after = passes.before[:, 0], passes.after[:, 0]
    if not (passes.converged and (mass := before[-1] @ after[-1]) > 0):
        return None
    scales, letters = np.where(after[-1] > 0, after[-1], after[-1].max()), passes.steps.shape[2]
    steps = (passes.steps.reshape(letters, -1) * scales).reshape(passes.steps.shape) / scales[:, None]
    before, after = before * scales / mass, after / scales
    terms = EndTerms(_until_close(before, tolerance), _until_close(after, tolerance), after @ before[0])
    return WeightedChain(steps, before[-1:], after[-1]), terms


def without_limit(passes: Passes, steps: int) -> tuple[WeightedChain, EndTerms]:
    """For segments of at most so many steps, whether the weights converge or not: the limits are taken as 0."""
    times = np.arange(steps + 1)
    before, after = (each[np.minimum(times, len(each) - 1), 0] for each in (passes.before, passes.after))
    terms = EndTerms(before.T.copy(), after.T.copy(), after @ before[0])
    return WeightedChain(passes.steps, np.zeros_like(before[:1]), 0.0), terms


def _until_close(vectors: Floats, tolerance: float) -> Floats:
    deviations = vectors - vectors[-1]
    far = np.flatnonzero((np.abs(deviations) > tolerance * vectors[-1]).any(axis=1))
    return np.ascontiguousarray(deviations[: far.max(initial=0) + 1].T)


def word_means(passes: Passes, lengths: Lengths, families: WordFamilies, counted_phase: int | None) -> Floats:
    """The expected count of every word, or dyad, of that shape. It must begin and end with a whole context."""
    paths = WeightedChain(passes.steps, np.ones(passes.steps.shape[:2]))
    inside, contexts = families.span - paths.order, passes.steps.shape[1]
    left, right = passes.around(lengths, inside)
    if families.gap:
        from spatt.pmc.words.dyads import dyad_probabilities

        weights = dyad_probabilities(paths, families)
    else:
        weights = paths.word_probabilities(families.length)
    shared = max(1, contexts**2 // weights.shape[1])  # the words that the first and the last context overlap in
    means = np.zeros(weights.shape[1])
    for phase in range(paths.phases) if counted_phase is None else [counted_phase]:
        lefts = left[:, (phase + 1 - inside) % paths.phases].reshape(len(left), -1, shared).transpose(2, 1, 0)
        rights = right[:, (phase + 1) % paths.phases].reshape(len(right), shared, -1).transpose(1, 0, 2)
        ends = (lefts @ rights).transpose(1, 0, 2)
        means += (weights[phase].reshape(len(ends), -1, ends.shape[2]) * ends).ravel()
    return means
