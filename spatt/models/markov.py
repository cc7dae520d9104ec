"""A Markov chain of any order, whose table may depend on the phase."""

import math
from collections.abc import Iterable

import numpy as np

from spatt.arrays import Floats, Indices
from spatt.errors import DataError
from spatt.models.graph import balances, find_classes
from spatt.models.stationary import is_small, stationary_law

CACHED_TRANSITIONS = 1 << 18  # a guess at how many are best worked on at once


class MarkovChain:
    """`transitions[phase, context, letter]` is the chance of `letter` at a position in that phase."""

    def __init__(self, transitions: Floats) -> None:
        self.transitions: Floats = np.ascontiguousarray(transitions, np.float64)
        self.phases: int = transitions.shape[0]
        self.letters: int = transitions.shape[2]
        self.order = round(math.log(transitions.shape[1], self.letters))
        self.exits: Floats = np.ones(transitions.shape[1])  # the weight of all that can follow a context
        # Not `cached_property`: before Python 3.12 its lock is shared by all chains, and so by all threads.
        self._stationary: Floats | None = None
        self._recurrence: tuple[Indices, int] | None = None
        self._period = 0

    @property
    def stationary(self) -> Floats:
        """The law of the context just before a letter, as [phase of that letter, context]; 0 where transient."""
        if self._stationary is None:
            law = stationary_law(self.transitions, self.recurrence()[0]) if self.order else np.ones((self.phases, 1))
            self._stationary = law
        return self._stationary

    @property
    def period(self) -> int:
        """That of the recurrent pairs of phase and context, so a multiple of `phases`."""
        return self._period or self.recurrence()[1]

    def recurrence(self) -> tuple[Indices, int]:
        """The recurrent states, as phase × contexts + context, and their period. They must form one class."""
        if self._recurrence is None:
            classes = find_classes(self.transitions)
            closed = classes.is_closed.nonzero()[0]
            if len(closed) > 1:
                raise DataError(
                    f"the model has {len(closed):,} sets of contexts that it never leaves, so it has no single "
                    "stationary law; replace its zeros with small probabilities"
                )
            states = classes.states[classes.of_state[classes.states] == closed[0]]
            self._recurrence = states, int(classes.period[closed[0]])
        return self._recurrence

    def word_probabilities(self, length: int) -> Floats:
        """The stationary chance of each word, as [phase of its last letter, word]."""
        law = self.stationary
        contexts = law.shape[1]
        if length <= self.order:
            law = np.roll(law.reshape(self.phases, -1, self.letters**length).sum(axis=1), -1, axis=0)
        for step in range(length - self.order):
            law = np.roll(law, 1, axis=0) if step and self.phases > 1 else law
            law = (law.reshape(self.phases, -1, contexts, 1) * self.transitions[:, None]).reshape(self.phases, -1)
        return law


def solve_together(chains: Iterable[object]) -> None:
    """Find the stationary laws and periods of small chains of one shape, without numpy's overhead for each.

    A chain that has no such law is left as it is, to say so when it is asked.
    """
    fresh = list(dict.fromkeys(each for each in chains if isinstance(each, MarkovChain) and each._stationary is None))
    if len(fresh) < 2 or not is_small(size := fresh[0].transitions.size // fresh[0].letters):
        return
    step = max(1, CACHED_TRANSITIONS // fresh[0].transitions.size)
    for first in range(0, len(fresh), step):
        _solve(fresh[first : first + step], size)


def _solve(fresh: list[MarkovChain], size: int) -> None:
    tables = np.array([chain.transitions for chain in fresh])
    classes = find_classes(tables)
    states = classes.states[classes.is_closed[classes.of_state[classes.states]]]
    owners, own_class, laws = states // size, np.zeros(len(fresh), np.intc), np.zeros(tables.shape[:3])
    own_class[owners] = classes.of_state[states]
    laws.ravel()[states] = balances(tables.clip(0), states) * fresh[0].phases if fresh[0].order else 1
    periods = classes.period[own_class]
    periods[owners[(own_class[owners] != classes.of_state[states]) | ~(laws.ravel()[states] > 0)]] = 0
    for chain, law, period in zip(fresh, laws, periods.tolist(), strict=True):
        if period:
            chain._stationary, chain._period = law, period
