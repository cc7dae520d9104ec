# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""The counts of all words with mismatches under --renewal or --presence, where they are no sum of plain counts."""

import cython
import numpy as np

from spatt.arrays import Ints
from spatt.counting.rules import Rules
from spatt.counting.spaced import WordScanner
from spatt.patterns.families import WordFamilies
from spatt.sequences.blocks import Block


@cython.final
@cython.cclass
class NearWordCounter:
    """Takes the blocks of one stream in order. Each word that is read is offered to the rows of all its neighbours."""

    scanner: object
    letters: cython.int
    mismatches: cython.int
    wait: cython.longlong
    units: cython.longlong[::1]  # of each place, from the last
    spelling: cython.longlong[::1]  # of the word at hand, likewise
    row_of: cython.int[::1]  # the last row takes any word that has none
    rows: cython.longlong[:, ::1]  # [row, (its count, the clock from which it may be counted again)]

    def __init__(self, families: WordFamilies, mismatches: int, rules: Rules) -> None:
        self.letters, self.mismatches = families.alphabet.size, mismatches
        self.scanner = scanner = WordScanner(self.letters, families.length, families.gap, rules)
        self.wait, self.rows = scanner.wait, np.zeros((len(families.words) + 1, 2), np.int64)
        self.units, self.spelling = self.letters ** np.arange(families.length), np.empty(families.length, np.int64)
        self.row_of = row_of = np.full(families.alphabet.size**families.length, len(families.words), np.int32)
        for words, _ in families.strands():
            row_of[words] = np.arange(len(words))

    def counts(self) -> Ints:
        return np.asarray(self.rows)[: len(self.rows) - 1, 0]

    def add(self, block: Block) -> None:
        words: cython.longlong[::1]
        clocks: cython.longlong[::1]
        words, clocks = self.scanner.occurrences(block)  # type: ignore[attr-defined]
        with cython.nogil:
            for index in range(words.shape[0]):
                rest: cython.uint = words[index]
                letters: cython.uint = self.letters
                for place in range(self.units.shape[0]):
                    self.spelling[place], rest = rest % letters, rest // letters
                self._offer(words[index], clocks[index])
                self._change(words[index], clocks[index], 0, self.mismatches)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _change(
        self, word: cython.longlong, clock: cython.longlong, first: cython.Py_ssize_t, changes: cython.int
    ) -> cython.void:
        """Offer it with up to so many letters changed, from the `first` place on."""
        place: cython.Py_ssize_t
        step: cython.int
        for place in range(first, self.units.shape[0]):
            own: cython.longlong = self.spelling[place]
            for step in range(self.letters - 1):
                changed: cython.longlong = word + (step + (step >= own) - own) * self.units[place]
                self._offer(changed, clock)
                if changes > 1:
                    self._change(changed, clock, place + 1, changes - 1)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _offer(self, word: cython.longlong, clock: cython.longlong) -> cython.void:
        row: cython.p_longlong = cython.address(self.rows[self.row_of[word], 0])
        is_free: cython.longlong = clock >= row[1]
        row[0] += is_free
        row[1] += is_free * (clock + self.wait - row[1])
