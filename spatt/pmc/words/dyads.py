"""The means of dyads' counts at any order, and their variances where the all-dyads form does not apply.

A state is the last letters read: a context, or a half of the dyad if that is longer. Each half then asks that the
state at its end be in a set, and powers of the states' transition matrix T carry the chain from one end to the next.
"""

from collections.abc import Callable
from itertools import product

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.models.markov import MarkovChain
from spatt.patterns.families import WordFamilies
from spatt.pmc.mixing import mixing_steps

_MOST_STEPS = 20_000  # a bound on work
_MIXED = 1e-13  # a bound on the deviations that a variance leaves out
_CANCELLED = 1e-6  # a bound: a variance that is a smaller share of the mean has lost too many digits
_CELLS_AT_ONCE = 1 << 20  # a bound on memory
_MOST_ENTRIES = 1 << 25  # a bound on memory: of all the powers of T that are held at once


def dyad_probabilities(chain: MarkovChain, families: WordFamilies) -> Floats:
    """The stationary chance of every dyad of that shape, as [phase of its last letter, word]."""
    letters, left = chain.letters, families.length // 2
    right = families.length - left
    lefts, memory = letters**left, max(chain.order, right)
    states = np.arange(letters**memory)
    tables = tables_with_memory(chain.transitions, memory)
    result = np.empty((chain.phases, lefts, letters**right))
    rows = max(1, _CELLS_AT_ONCE // len(states))
    for phase, law in enumerate(chain.word_probabilities(memory)):
        last = phase + families.gap + right
        for first in range(0, lefts, rows):
            joint = law * (states % lefts == np.arange(first, min(first + rows, lefts))[:, None])
            for position in range(phase + 1, last + 1):
                joint = _step(joint, tables[position % chain.phases])
            result[last % chain.phases, first : first + rows] = joint.reshape(len(joint), -1, letters**right).sum(1)
    return result.reshape(chain.phases, -1)


def dyad_variances(chain: MarkovChain, families: WordFamilies, lengths: Ints, copies: Ints) -> Floats:
    """The variance of each row's overlapping count, from a stationary start; nan where it cannot be trusted.

    With μ the row's chance, P(d) that of occurrences d letters apart, and W(d) the number of such pairs of places,
    it is W(0) μ (1 − μ) + 2 Σ W(d) (P(d) − μ²). The sum stops once the chain has mixed.
    """
    memory = max(chain.order, families.length - families.length // 2)
    reach = families.span - families.length // 2
    places = np.maximum(lengths - families.span + 1, 0)
    mixing = mixing_steps(chain, _MIXED, _MOST_STEPS)
    steps = int(places.max(initial=0)) - reach
    steps = steps if mixing is None else min(steps, mixing + memory)
    if (mixing is None and steps > _MOST_STEPS) or not DyadChances.fits(families, chain.order):
        return np.full(len(families.words), np.nan)

    def pairs(shift: int) -> float:
        return float(np.maximum(places - shift, 0) @ copies)

    table, law = tables_with_memory(chain.transitions, memory)[0], chain.word_probabilities(memory)[0]
    deviation, far = np.eye(len(law)) - law, np.zeros((len(law), len(law)))
    for step in range(steps):
        far += pairs(reach + step) * deviation
        deviation = _step(deviation, table)
        deviation -= deviation.sum(axis=1, keepdims=True) * law
    dyads = DyadChances(families, law, table)
    mean = sum(counted * dyads.alone(words) for words, counted in families.strands())
    variances = pairs(0) * mean - (pairs(0) + 2 * sum(map(pairs, range(1, reach)))) * np.square(mean)
    variances += 2 * dyads.pairs(pairs, far)
    # A count that hardly varies is a difference of nearly equal terms.
    return np.where(variances >= _CANCELLED * pairs(0) * mean, variances, np.nan)


class DyadChances:
    """The chances of one dyad and of two, from the states' weights and their table of [state, letter]."""

    def __init__(self, families: WordFamilies, law: Floats, table: Floats) -> None:
        self._families, self._law = families, law
        self._reach = families.span - families.length // 2  # from the end of one half to that of the other
        self.powers = [np.eye(len(law))]
        for _ in range(self._reach):
            self.powers.append(_step(self.powers[-1], table))

    @staticmethod
    def fits(families: WordFamilies, order: int) -> bool:
        memory = max(order, families.length - families.length // 2)
        return bool(families.span * families.alphabet.size ** (2 * memory) <= _MOST_ENTRIES)

    def alone(self, words: Ints) -> Floats:
        return self._chance(self._halves(words), self.powers[-1:])

    def pairs(self, weight: Callable[[int], float], far: Floats) -> Floats:
        """Σ weight(d) P(d) in each row, over the shifts at which halves interleave.

        At larger shifts the second left half ends after the first right half, and `far` is Σ weight × T^steps between.
        """
        powers, reach = self.powers, self._reach
        total = np.zeros(len(self._families.words))
        for (words, counted), (next_words, next_counted) in product(self._families.strands(), repeat=2):
            (head, tail), (next_head, next_tail) = self._halves(words), self._halves(next_words)
            joint = self._chance([head, tail, next_head, next_tail], [powers[reach], far, powers[reach]])
            for shift in range(1, reach):
                between = [powers[shift], powers[reach - shift], powers[shift]]
                joint += weight(shift) * self._chance([head, next_head, tail, next_tail], between)
            total += counted * next_counted * joint
        return total

    def _halves(self, words: Ints) -> list[tuple[Ints, int]]:
        """Each with the number of words of its length."""
        letters, left = self._families.alphabet.size, self._families.length // 2
        rights = letters ** (self._families.length - left)
        return [(words // rights, letters**left), (words % rights, rights)]

    def _chance(self, halves: list[tuple[Ints, int]], matrices: list[Floats]) -> Floats:
        """That the halves end where the matrices lead in turn."""
        words, kinds = halves[0]
        weights = self._law.reshape(-1, kinds).T[words]
        for (following, next_kinds), matrix in zip(halves[1:], matrices, strict=True):
            blocks = matrix.reshape(len(matrix) // kinds, kinds, -1, next_kinds)[:, words, :, following]
            weights, words, kinds = np.einsum("ri,rij->rj", weights, blocks), following, next_kinds
        total: Floats = weights.sum(axis=1)
        return total


def tables_with_memory(transitions: Floats, memory: int) -> Floats:
    """The same transitions, for states of `memory` letters."""
    _, contexts, letters = transitions.shape
    return np.tile(transitions, (1, letters**memory // contexts, 1))


def _step(laws: Floats, table: Floats) -> Floats:
    """Each row, a measure on the states, one letter later."""
    letters = table.shape[1]
    by_suffix = laws.reshape(len(laws), letters, -1).transpose(2, 0, 1)
    following: Floats = by_suffix @ table.reshape(letters, -1, letters).transpose(1, 0, 2)
    return following.transpose(1, 0, 2).reshape(laws.shape)
