"""A Markov chain of any order, whose table may depend on the phase."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from spatt.arrays import Floats, Indices, Ints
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


class ChainStack(Sequence[MarkovChain]):
    """Very many chains of one shape, as [chain, phase, context, letter]. Each becomes an object only when asked for."""

    def __init__(self, transitions: Floats) -> None:
        self.transitions = transitions
        self._members: dict[int, MarkovChain] = {}
        self._solutions: tuple[Floats, Ints] | None = None

    def __len__(self) -> int:
        return len(self.transitions)

    def __getitem__(self, number: int) -> MarkovChain:  # type: ignore[override]
        if (chain := self._members.get(number)) is None:
            chain = self._members[number] = MarkovChain(self.transitions[number])
        return chain

    def solutions(self) -> tuple[Floats, Ints]:
        """The stationary laws and the periods."""
        if self._solutions is None:
            laws, periods = _solved(self.transitions)
            for number in np.flatnonzero(periods == 0).tolist():
                laws[number], periods[number] = self[number].stationary, self[number].period
            self._solutions = laws, periods
        return self._solutions


def solutions(chains: Sequence[MarkovChain]) -> tuple[Floats, Ints]:
    """The stationary laws and the periods of chains of one shape."""
    if isinstance(chains, ChainStack):
        return chains.solutions()
    if len(chains) == 1:  # it may be too large to copy
        return chains[0].stationary[None], np.array([chains[0].period])
    solve_together(chains)
    return np.array([chain.stationary for chain in chains]), np.array([chain.period for chain in chains])


def solve_together(chains: Iterable[object]) -> None:
    """Find the stationary laws and periods of small chains of one shape, without numpy's overhead for each.

    A chain that has no such law is left as it is, to say so when it is asked.
    """
    fresh = list(dict.fromkeys(each for each in chains if isinstance(each, MarkovChain) and each._stationary is None))
    if len(fresh) < 2 or not is_small(fresh[0].transitions.size // fresh[0].letters):
        return
    laws, periods = _solved([chain.transitions for chain in fresh])
    for chain, law, period in zip(fresh, laws, periods.tolist(), strict=True):
        if period:
            chain._stationary, chain._period = law, period


def _solved(transitions: Floats | Sequence[Floats]) -> tuple[Floats, Ints]:
    """The laws and the periods. A period of 0 stands for a chain that is too large for this, or that has no law."""
    phases, contexts, letters = transitions[0].shape
    all_laws, all_periods = np.zeros((len(transitions), phases, contexts)), np.zeros(len(transitions), np.int64)
    size = phases * contexts
    step = max(1, CACHED_TRANSITIONS // (size * letters))
    for first in range(0, len(transitions) if is_small(size) else 0, step):
        tables, laws = np.asarray(transitions[first : first + step]), all_laws[first : first + step].ravel()
        classes = find_classes(tables)
        states = classes.states[classes.is_closed[classes.of_state[classes.states]]]
        owners, own_class = states // size, np.zeros(len(tables), np.intc)
        own_class[owners] = classes.of_state[states]
        laws[states] = balances(tables, states) * phases if contexts > 1 else 1
        periods = classes.period[own_class]
        periods[owners[(own_class[owners] != classes.of_state[states]) | ~(laws[states] > 0)]] = 0
        all_periods[first : first + step] = periods
    return all_laws, all_periods
