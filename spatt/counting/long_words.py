# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""The counts of words too long for a table of them all: every occurrence is noted, and sorting brings them together."""

from collections.abc import Iterator

import cython
import numpy as np

from spatt.arrays import Ints
from spatt.counting.rules import Rules
from spatt.counting.spaced import WordScanner
from spatt.errors import LimitError
from spatt.patterns.families import WordFamilies
from spatt.sequences.blocks import Block


class LongWordCounter(WordScanner):
    """Takes the blocks of one stream in order; they need a word's length less one of history."""

    def __init__(self, shape: WordFamilies, rules: Rules, most_letters: int) -> None:
        """`shape` has no rows."""
        super().__init__(shape.alphabet.size, shape.length, 0, rules)
        self.shape, self._most_letters, self._noted = shape, most_letters, 0
        self._words, self._clocks = np.empty(0, np.int64), np.empty(0, np.int64)

    def add(self, block: Block) -> None:
        words, clocks = self.occurrences(block)
        first, self._noted = self._noted, self._noted + len(words)
        if self._noted > self._most_letters:
            raise LimitError(
                f"words of {self.shape.length} letters take an input of up to {self._most_letters:,} letters; "
                "give one length to -l, and take parts of the input with --by record, --window or --regions"
            )
        if self.shape.partners is not None:
            words = np.minimum(words.view(np.uint64), partners_of(self.shape, words).view(np.uint64)).view(np.int64)
        for noted, more in (self._words, words), (self._clocks, clocks):
            if len(more):
                noted.resize(self._noted, refcheck=False)  # in place, where joining would take twice the memory
                noted[first:] = more

    def seen(self, least: cython.longlong, most_rows: int) -> Iterator[tuple[Ints, Ints]]:
        """Once the stream is read: the words seen at least so often, and their counts, in the alphabet's order."""
        words, clocks = self._words.view(np.uint64), self._clocks
        if len(clocks):
            clocks = clocks[np.argsort(words, kind="stable")]
        words.sort()
        start = 0
        while start < len(words):
            found = np.empty((2, min(most_rows, len(words))), np.int64)
            start, rows = _tally(words, clocks, start, self.wait, least, found)
            yield found[0, :rows], found[1, :rows]


def _tally(
    words: cython.const[cython.ulonglong][::1],
    clocks: cython.const[cython.longlong][::1],
    at: cython.Py_ssize_t,
    wait: cython.longlong,
    least: cython.longlong,
    found: cython.longlong[:, ::1],
) -> tuple[int, int]:
    """Fill `found` with words and counts. Returns where to go on from, and how many were found."""
    rows: cython.Py_ssize_t = 0
    with cython.nogil:
        while at < words.shape[0] and rows < found.shape[1]:
            word: cython.ulonglong = words[at]
            count: cython.longlong = 0
            free_from: cython.longlong = 0
            while at < words.shape[0] and words[at] == word:
                if not clocks.shape[0]:
                    count += 1
                elif clocks[at] >= free_from:
                    count += 1
                    free_from = clocks[at] + wait
                at += 1
            found[0, rows], found[1, rows] = word, count
            rows += count >= least
    return at, rows


def partners_of(shape: WordFamilies, words: Ints) -> Ints:
    """The reverse complements of some words."""
    complement: cython.const[cython.uchar][::1] = bytes(shape.alphabet.complement or ())
    letters: cython.uint = shape.alphabet.size
    length: cython.int = shape.length
    codes: cython.ulonglong[::1] = words.view(np.uint64).copy()
    with cython.nogil:
        for row in range(codes.shape[0]):
            word: cython.ulonglong = codes[row]
            partner: cython.ulonglong = 0
            for _ in range(length):
                partner = partner * letters + complement[word & 3 if letters == 4 else word % letters]
                word = word >> 2 if letters == 4 else word // letters
            codes[row] = partner
    return np.asarray(codes).view(np.int64)
