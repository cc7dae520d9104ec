# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""The means of some of the words of a length, one by one, where a table of them all would be too large."""

import cython
import numpy as np

from spatt.arrays import Floats, Ints
from spatt.models.markov import MarkovChain
from spatt.patterns.families import WordFamilies, first_letters

_SPARSE = 8  # a guess: if more than one word in so many is wanted, the whole table is quicker
_CELLS_AT_ONCE = 1 << 21  # a bound on memory


def are_few(families: WordFamilies, order: int) -> bool:
    """Whether this module should serve those rows."""
    is_sparse = len(families.words) * _SPARSE < families.alphabet.size**families.length
    return is_sparse and type(families) is WordFamilies and not families.gap and families.length > max(order, 1)


def listed_probabilities(chain: MarkovChain, families: WordFamilies) -> Floats:
    """Each row's stationary chance, as [phase of its last letter, row]."""
    return np.sum([_chances(chain, words, families.length) * counts for words, counts in families.strands()], axis=0)


def listed_means(paths: MarkovChain, left: Floats, right: Floats, families: WordFamilies, phases: list[int]) -> Floats:
    """Each row's expected count in those phases, from the weights on both sides of a path: see `Passes.around`."""
    contexts, inside, means = left.shape[2], families.length - paths.order, np.zeros(len(families.words))
    for words, counts in families.strands():
        firsts = first_letters(words, paths.letters, families.length, paths.order)
        pairs, places = np.unique(firsts * contexts + words % contexts, return_inverse=True)
        parts = np.array_split(pairs, 1 + len(pairs) * len(left) // _CELLS_AT_ONCE)
        weights = _chances(paths, words, families.length) * counts
        for phase in phases:
            lefts, rights = left[:, (phase + 1 - inside) % paths.phases], right[:, (phase + 1) % paths.phases]
            ends = [np.einsum("tr,tr->r", lefts[:, part // contexts], rights[:, part % contexts]) for part in parts]
            means += weights[phase] * np.concatenate(ends)[places]
    return means


def _chances(chain: MarkovChain, words: Ints, length: cython.int) -> Floats:
    codes: cython.const[cython.ulonglong][:] = words.view(np.uint64)
    stationary: cython.const[cython.double][:, :] = chain.stationary
    transitions: cython.const[cython.double][:, ::1] = chain.transitions.reshape(chain.phases, -1)
    chances: cython.double[:, ::1] = np.empty((chain.phases, len(words)))
    letters: cython.uint = chain.letters
    steps: cython.int = length - chain.order
    edges: cython.ulonglong = transitions.shape[1]
    phases: cython.int = chain.phases
    held = cython.declare(cython.ulonglong[32])  # the word's (m+1)-letter words
    step: cython.int
    first: cython.int
    with cython.nogil:
        for row in range(codes.shape[0]):
            word: cython.ulonglong = codes[row]
            for step in range(steps - 1, -1, -1):
                held[step] = word & (edges - 1) if letters == 4 else word % edges
                word = word >> 2 if letters == 4 else word // letters
            for first in range(phases):
                chance: cython.double = stationary[first, word]
                phase: cython.int = first - 1
                for step in range(steps):
                    phase = 0 if phase + 1 == phases else phase + 1
                    chance *= transitions[phase, held[step]]
                chances[phase, row] = chance
    return np.asarray(chances)
