"""A pattern's chain with every context as a start, whatever the sequences, and its steps in numpy."""

import numpy as np

from spatt import limits
from spatt.arrays import Floats, Indices, Ints, sums_by
from spatt.counting.rules import Rules
from spatt.patterns.matching import matcher_of
from spatt.patterns.pattern import Pattern
from spatt.pmc.automaton.chain import PatternChain, Starts, pattern_chain
from spatt.pmc.automaton.dfa import Dfa, minimal_dfa


def chain_after_contexts(pattern: Pattern, letters: int, order: int, renewal: bool, max_states: int) -> PatternChain:
    """The states reached after `order` letters or more.

    `start_states` has one for each context in order; then, if the pattern has `<`, one for each that opens a record.
    """
    limits.check_power("contexts", letters, order, max_states, "lower -m, or raise --max-states")
    matcher = matcher_of([pattern], letters)
    opens, contexts = np.indices((1 + matcher.opens_record, letters**order)).reshape(2, -1)
    prefixes = np.stack([np.zeros_like(opens), opens, np.full_like(opens, order), contexts], axis=1)
    dfa = minimal_dfa(matcher, Rules(renewal), max_states)
    return free_chain(dfa, prefixes, contexts[:, None], letters, max_states)


def free_chain(dfa: Dfa, prefixes: Ints, contexts: Ints, letters: int, max_states: int) -> PatternChain:
    """The chain in which any letter may follow any context. Start i has `prefixes[i]` and each of `contexts[i]`."""
    bounds = np.arange(len(contexts) + 1) * contexts.shape[1]
    starts = Starts(prefixes, bounds, contexts.ravel(), np.ones(contexts.size))
    return pattern_chain(dfa, np.ones((contexts.max() + 1, letters), np.uint8), starts, False, max_states)


class Steps:
    """The chain under one table of [context, letter], whose rows may sum to less than 1."""

    def __init__(self, chain: PatternChain, table: Floats) -> None:
        self.successors: Indices = chain.successors[chain.groups]
        self.chances: Floats = table[chain.contexts]

    def forward(self, weights: Floats) -> Floats:
        """A measure on the states, one letter later."""
        flows = self.chances * weights[:, None]
        return sums_by(self.successors.ravel(), flows.ravel(), len(weights))

    def backward(self, values: Floats) -> Floats:
        """From each state, the mean value of the next."""
        means: Floats = np.einsum("sl,sl->s", self.chances, values[self.successors])
        return means
