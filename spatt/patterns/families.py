"""All the words of a length, or all the dyads of a shape, as the rows of a table."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from spatt.arrays import Bools, Codes, Floats, Ints
from spatt.patterns.pattern import Branch, Pattern, Position
from spatt.sequences.alphabet import Alphabet


class WordFamilies(NamedTuple):
    """A row is a word and, on both strands, its reverse complement. Words are codes, as in `WordCounts`.

    A code may fill all 64 bits, and then reads as negative. `%` by a power of the alphabet's size is still right.
    """

    alphabet: Alphabet
    length: int
    words: Ints
    partners: Ints | None  # None on one strand; a palindrome is its own partner
    gap: int = 0  # a dyad has so many free letters in its middle

    @property
    def span(self) -> int:
        return self.length + self.gap

    def take(self, rows: slice | Ints) -> "WordFamilies":
        return self._replace(words=self.words[rows], partners=None if self.partners is None else self.partners[rows])

    def strands(self) -> list[tuple[Ints, Floats]]:
        """The rows' words, then their partners, each with 1 where it counts and 0 where it repeats a palindrome."""
        strands: list[tuple[Ints, Floats]] = [(self.words, np.ones(len(self.words)))]
        if self.partners is not None:
            strands.append((self.partners, (self.partners != self.words) * 1.0))
        return strands

    def total(self, by_word: np.ndarray) -> np.ndarray:
        """Each row's sum of a value that every word has, along the last axis."""
        if self.partners is None and len(self.words) == by_word.shape[-1] == self.words[-1] + 1:
            return by_word
        total: np.ndarray = by_word.take(self.words, axis=-1)
        if self.partners is not None:
            total += by_word.take(self.partners, axis=-1) * (self.partners != self.words)
        return total

    def pattern(self, row: int, mismatches: int = 0) -> Pattern:
        letters, half, rest = self.alphabet.letters, self.length // 2, self.length - self.length // 2
        members = [self.words[row]] if self.partners is None else [self.words[row], self.partners[row]]
        spacer, free = f".({self.gap})" if self.gap else "", (Position((1 << len(letters)) - 1),) * self.gap
        branches, labels = [], []
        for word in dict.fromkeys(map(int, members)):
            first, second = divmod(word, len(letters) ** rest)
            left, right = _half(letters, half, first), _half(letters, rest, second)
            branches.append(Branch(left[0] + free + right[0]))
            labels.append(left[1] + spacer + right[1])
        return Pattern("|".join(labels), tuple(branches), mismatches)


@lru_cache(maxsize=4096)
def _half(letters: str, length: int, word: int) -> tuple[tuple[Position, ...], str]:
    """The rows of a table share their halves, which saves most of the time and memory of their patterns."""
    codes = [word // len(letters) ** place % len(letters) for place in range(length - 1, -1, -1)]
    return tuple(Position(1 << code) for code in codes), "".join([letters[code] for code in codes])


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


def first_letters(words: Ints, letters: int, length: int, kept: int) -> Ints:
    """The codes of the words' first `kept` letters."""
    return words // letters ** (length - kept) % letters**kept if kept else np.zeros_like(words)


def matching_words(pattern: Pattern, letters: int) -> Bools:
    """Which of all the words of its one length a pattern matches."""
    matching = np.zeros(letters**pattern.longest, bool)
    for branch in pattern.branches:
        words, mismatches = np.zeros((2, 1), np.int64)
        for position in branch.positions:
            misses = [not position.letters >> letter & 1 for letter in range(letters)]
            words, mismatches = words[:, None] * letters + np.arange(letters), mismatches[:, None] + misses
            kept = mismatches <= pattern.mismatches
            words, mismatches = words[kept], mismatches[kept]
        matching[words] = True
    return matching
