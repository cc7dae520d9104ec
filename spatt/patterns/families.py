"""All the words of a length, as the rows of a table."""

from typing import NamedTuple

import numpy as np

from spatt.arrays import Codes, Ints
from spatt.sequences.alphabet import Alphabet


class WordFamilies(NamedTuple):
    """A row is a word and, on both strands, its reverse complement. Words are codes, as in `WordCounts`."""

    alphabet: Alphabet
    length: int
    words: Ints
    partners: Ints | None  # None on one strand; a palindrome is its own partner

    def take(self, rows: slice | Ints) -> "WordFamilies":
        return self._replace(words=self.words[rows], partners=None if self.partners is None else self.partners[rows])

    def total(self, by_word: np.ndarray) -> np.ndarray:
        """Each row's sum of a value that every word has."""
        total: np.ndarray = by_word[self.words]
        if self.partners is not None:
            total += by_word[self.partners] * (self.partners != self.words)
        return total


def all_words(alphabet: Alphabet, length: int, both_strands: bool) -> WordFamilies:
    words = np.arange(alphabet.size**length)
    if not both_strands:
        return WordFamilies(alphabet, length, words, None)
    partners = reverse_complements(alphabet, length)
    first = words <= partners
    return WordFamilies(alphabet, length, words[first], partners[first])


def reverse_complements(alphabet: Alphabet, length: int) -> Ints:
    """The code of every word's reverse complement."""
    complement = np.array(alphabet.complement)
    codes = np.zeros(1, np.int64)
    for place in range(length):
        codes = (codes[:, None] + complement * alphabet.size**place).ravel()
    return codes


def spell(words: Ints, letters: int, length: int) -> Codes:
    """The words' letters, as [word, position]."""
    return (words[:, None] // letters ** np.arange(length - 1, -1, -1) % letters).astype(np.uint8)
