"""The moments of dyads' counts, without automata.

A state is the last letters read: a context, or a half of the dyad if that is longer. Each half then asks that the
state at its end be in a set, and powers of the states' transition matrix T carry the chain from one end to the next.
"""

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.models.markov import MarkovChain
from spatt.patterns.families import WordFamilies
from spatt.pmc.mixing import mixing_steps

_MOST_STEPS = 20_000
_MOST_ENTRIES = 1 << 25  # of all the powers of T that are held at once


def dyad_probabilities(chain: MarkovChain, families: WordFamilies) -> Floats:
    """The stationary chance of every dyad of that shape, as [phase of its last letter, word]."""
    letters, left = chain.letters, families.length // 2
    right = families.length - left
    lefts, memory = letters**left, max(chain.order, right)
    states = np.arange(letters**memory)
    tables = _tables(chain, memory)
    result = np.empty((chain.phases, lefts, letters**right))
    rows = max(1, (1 << 20) // len(states))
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
    it is W(0) μ (1 − μ) + 2 Σ W(d) (P(d) − μ²). The sum stops once the chain is within 1e-13 of its stationary law.
    """
    letters, left = chain.letters, families.length // 2
    right = families.length - left
    memory, reach = max(chain.order, right), families.gap + right
    places = np.maximum(lengths - families.span + 1, 0)
    mixing = mixing_steps(chain, 1e-13, _MOST_STEPS)
    steps = int(places.max(initial=0)) - reach
    steps = steps if mixing is None else min(steps, mixing + memory)
    if (mixing is None and steps > _MOST_STEPS) or (reach + 1) * letters ** (2 * memory) > _MOST_ENTRIES:
        return np.full(len(families.words), np.nan)

    def pairs(shift: int) -> float:
        return float(np.maximum(places - shift, 0) @ copies)

    table, law = _tables(chain, memory)[0], chain.word_probabilities(memory)[0]
    powers = [np.eye(len(law))]
    for _ in range(reach):
        powers.append(_step(powers[-1], table))
    # From `reach` on, the second dyad's left half ends after the first one's right half, so one matrix sums them all.
    deviation, far = powers[0] - law, np.zeros_like(powers[0])
    for step in range(steps):
        far += pairs(reach + step) * deviation
        deviation = _step(deviation, table)
        deviation -= deviation.sum(axis=1, keepdims=True) * law

    def chance(halves: list[tuple[Ints, int]], matrices: list[Floats]) -> Floats:
        """That the halves, each with the number of words of its length, end where the matrices lead in turn."""
        words, kinds = halves[0]
        weights = law.reshape(-1, kinds).T[words]
        for (following, next_kinds), matrix in zip(halves[1:], matrices, strict=True):
            blocks = matrix.reshape(len(law) // kinds, kinds, -1, next_kinds)[:, words, :, following]
            weights, words, kinds = np.einsum("ri,rij->rj", weights, blocks), following, next_kinds
        total: Floats = weights.sum(axis=1)
        return total

    members = [(families.words, np.ones(len(families.words)))]
    if families.partners is not None:
        members.append((families.partners, (families.partners != families.words) * 1.0))
    split = [((w // letters**right, letters**left), (w % letters**right, letters**right), n) for w, n in members]
    mean = sum(counted * chance([head, tail], [powers[reach]]) for head, tail, counted in split)
    variances: Floats = pairs(0) * mean - (pairs(0) + 2 * sum(map(pairs, range(1, reach)))) * np.square(mean)
    for head, tail, counted in split:
        for next_head, next_tail, next_counted in split:
            joint = chance([head, tail, next_head, next_tail], [powers[reach], far, powers[reach]])
            for shift in range(1, reach):
                between = [powers[shift], powers[reach - shift], powers[shift]]
                joint += pairs(shift) * chance([head, next_head, tail, next_tail], between)
            variances += 2 * counted * next_counted * joint
    # A count that hardly varies is a difference of nearly equal terms.
    return np.where(variances >= 1e-6 * pairs(0) * mean, variances, np.nan)


def _tables(chain: MarkovChain, memory: int) -> Floats:
    return np.tile(chain.transitions, (1, chain.letters ** (memory - chain.order), 1))


def _step(laws: Floats, table: Floats) -> Floats:
    """Each row, a measure on the states, one letter later."""
    letters = table.shape[1]
    by_suffix = laws.reshape(len(laws), letters, -1).transpose(2, 0, 1)
    following: Floats = by_suffix @ table.reshape(letters, -1, letters).transpose(1, 0, 2)
    return following.transpose(1, 0, 2).reshape(laws.shape)
