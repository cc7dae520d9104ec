"""What the all-words form, and the means of all words, need when segments do not start as they go on."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.models.ends.passes import Lengths, Pass, Passes
from spatt.models.markov import MarkovChain
from spatt.patterns.families import WordFamilies
from spatt.pmc.few_words import are_few, listed_means

_SAME_LIMIT = 1e-11  # a bound: what is left of the passes' convergence, under a chain that mixes slowly
_CELLS_AT_ONCE = 1 << 19  # a bound on memory: 4 MB


class WeightedChain(MarkovChain):
    """Steps whose weights need not sum to 1. Their powers tend to `exits` × `stationary`, a column times a row."""

    def __init__(self, steps: Floats, stationary: Floats, exits: Floats | float = 1.0) -> None:
        super().__init__(steps)
        self._stationary, self.exits = stationary, np.broadcast_to(exits, stationary.shape).flatten()

    @property
    def period(self) -> int:
        return self.phases


class EndTerms(NamedTuple):
    """How a segment's weights differ from their limits near its ends."""

    arrivals: Floats  # [phase after the first context, context, t]: of reaching it t steps later, less `stationary`
    departures: Floats  # [phase after the last letter, context, k]: of ending k steps after it, less `exits`
    totals: Floats  # Z as [phase after the first context, steps]; the last holds from there on
    tolerance: float = 0.0  # the terms that are left out are a smaller share of their limits


def in_the_limit(
    passes: Passes, tolerance: float, starts: Ints, stops: Ints, longest: int | None = None
) -> tuple[WeightedChain, EndTerms] | None:
    """The model scaled so that a long segment has Z = 1 and `exits` are 1, or 0 in a context that only ends one.

    `starts` and `stops` are the phases that follow the segments' first contexts, and their last letters. If none has
    over `longest` letters, the terms go no further.
    """
    if not passes.converged:
        return None
    period, _, letters = passes.steps.shape
    stationary, exits = passes.forward.limit(starts[0]), passes.backward.limit(stops[0])
    if not (mass := stationary[0] @ exits[0]) > 0:
        return None
    scales = np.where(exits > 0, exits, exits.max())
    following = np.roll(scales, -1, axis=0)[:, None]
    steps = (passes.steps.reshape(period, letters, -1) * following).reshape(passes.steps.shape) / scales[:, :, None]
    stationary, exits = stationary * scales / mass, exits / scales
    totals = np.einsum("pc,tpc->pt", passes.forward.vectors(0)[0], passes.backward.vectors(longest))
    arrivals = _towards(passes.forward, longest, scales, stationary, exits, starts, tolerance)
    departures = _towards(passes.backward, longest, 1 / scales, exits, stationary, stops, tolerance)
    if arrivals is None or departures is None:
        return None
    phases, times = np.arange(period)[:, None], np.arange(totals.shape[1])
    totals /= arrivals[1][phases] * departures[1][(phases + times) % period]
    totals[:, -1] = 1
    return WeightedChain(steps, stationary, exits), EndTerms(arrivals[0], departures[0], totals, tolerance)


def _towards(
    side: Pass, longest: int | None, scales: Floats, limits: Floats, duals: Floats, edges: Ints, tolerance: float
) -> tuple[Floats, Floats] | None:
    """How the passes from ends in those phases differ from their limits, once each is divided by its size; and those.

    None if one has another limit, as when the chain's period is a multiple of that of the phases.
    """
    period, contexts = limits.shape
    sizes, reaches, vectors = np.ones(period), {}, side.vectors(longest)

    def deviations(edge: int, reach: int) -> Iterator[tuple[slice, Floats, Floats]]:
        """Some steps of one phase, their deviations as [step, context], and their limits."""
        stride = period * (1 + _CELLS_AT_ONCE // contexts)
        for start, first in product(range(0, reach, stride), range(period)):
            phase = (edge + side.direction * first) % period
            steps = slice(start + first, min(start + stride, reach), period)
            own = vectors[steps, phase] * (scales[phase] / sizes[edge])
            own -= limits[phase]
            yield steps, own, limits[phase]

    for edge in np.unique(edges).tolist():
        last = side.limit(edge) * scales
        sizes[edge] = size = last[0] @ duals[0]
        if not size > 0 or (np.abs(last / size - limits) > _SAME_LIMIT * limits).any():
            return None
        is_far = np.empty(len(vectors), bool)
        for steps, own, limit in deviations(edge, len(vectors)):
            is_far[steps] = (np.abs(own, out=own) > tolerance * limit).any(axis=1)
        reaches[edge] = np.flatnonzero(is_far).max(initial=0) + 1
    result = np.zeros((period, contexts, max(reaches.values())))
    for edge, reach in reaches.items():
        for steps, own, _ in deviations(edge, reach):
            result[edge, :, steps] = own.T
    return result, sizes


def without_limit(passes: Passes, steps: int) -> tuple[WeightedChain, EndTerms]:
    """For one phase and at most so many steps, whether the weights converge or not: the limits are taken as 0."""
    times, sides = np.arange(steps + 1), (passes.forward, passes.backward)
    before, after = (each.vectors(steps)[np.minimum(times, each.length - 1), 0] for each in sides)
    terms = EndTerms(before.T.copy()[None], after.T.copy()[None], (after @ before[0])[None])
    return WeightedChain(passes.steps, np.zeros_like(before[:1]), 0.0), terms


def word_means(passes: Passes, lengths: Lengths, families: WordFamilies, counted_phase: int | None) -> Floats:
    """The expected count of every word, or dyad, of that shape; or of each row, if they `are_few`.

    It must begin and end with a whole context.
    """
    paths = WeightedChain(passes.steps, np.ones(passes.steps.shape[:2]))
    inside, contexts = families.span - paths.order, passes.steps.shape[1]
    left, right = passes.around(lengths, inside)
    phases = list(range(paths.phases)) if counted_phase is None else [counted_phase]
    if are_few(families, paths.order):
        return listed_means(paths, left, right, families, phases)
    if families.gap:
        from spatt.pmc.words.dyads import dyad_probabilities

        weights = dyad_probabilities(paths, families)
    else:
        weights = paths.word_probabilities(families.length)
    shared = max(1, contexts**2 // weights.shape[1])  # the words that the first and the last context overlap in
    means = np.zeros(weights.shape[1])
    for phase in phases:
        lefts = left[:, (phase + 1 - inside) % paths.phases].reshape(len(left), -1, shared).transpose(2, 1, 0)
        rights = right[:, (phase + 1) % paths.phases].reshape(len(right), shared, -1).transpose(1, 0, 2)
        ends = (lefts @ rights).transpose(1, 0, 2)
        means += (weights[phase].reshape(len(ends), -1, ends.shape[2]) * ends).ravel()
    return means
