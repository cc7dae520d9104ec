"""Rows that hold every word within one mismatch of their own, which the power series takes as so many members."""

import numpy as np

from spatt.arrays import Ints
from spatt.patterns.families import WordFamilies
from spatt.patterns.pattern import Pattern

_MOST_MEMBERS = 80  # a guess: the series' work grows as their square, and beyond this automata are quicker
_MOST_CONTEXTS = 256  # a bound on memory: the deviations of every pair are kept
_ROWS_AT_ONCE = 4096  # a bound on memory


class Neighbourhoods(WordFamilies):
    def suit(self, order: int, phases: int) -> bool:
        """Whether the series can take them under such a model."""
        members = (1 + self.length * (self.alphabet.size - 1)) * (1 if self.partners is None else 2) * phases
        return members <= _MOST_MEMBERS and self.alphabet.size**order * phases <= _MOST_CONTEXTS

    def pattern(self, row: int, mismatches: int = 1) -> Pattern:
        return super().pattern(row, mismatches)

    def total(self, by_word: np.ndarray) -> np.ndarray:
        padded = np.append(by_word, 0)
        blocks = (self.take(slice(first, first + _ROWS_AT_ONCE)) for first in range(0, len(self.words), _ROWS_AT_ONCE))
        return np.concatenate([padded[members_of(block)].sum(axis=1) for block in blocks])


def members_of(families: WordFamilies) -> Ints:
    """Each row's distinct words, as [row, member], and then -1 in place of any that would be there twice."""
    own = [families.words] if families.partners is None else [families.words, families.partners]
    members = np.stack(own, axis=1)
    if isinstance(families, Neighbourhoods):
        size = families.alphabet.size
        units = size ** np.arange(families.length)[:, None]
        letters = members[:, :, None, None] // units % size
        changed = members[:, :, None, None] + ((letters + np.arange(1, size)) % size - letters) * units
        members = np.hstack([members, changed.reshape(len(members), -1)])
    if families.partners is None:
        return members
    if members.shape[1] > 2:
        members.sort(axis=1)
    members[:, 1:][members[:, 1:] == members[:, :-1]] = -1
    return members if members.shape[1] == 2 else -np.sort(-members, axis=1)
