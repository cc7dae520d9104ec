# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""The counts of all dyads of one shape, or of all words, under any way of counting."""

import cython
import numpy as np
from cython.cimports.spatt.counting.rolling import first_word, next_word

from spatt.arrays import Ints
from spatt.counting.rules import Rules
from spatt.patterns.families import WordFamilies
from spatt.sequences.blocks import RECORD_END, Block

_RECORD_END = cython.declare(cython.uchar, RECORD_END)
_NONE = np.zeros(0, np.int64)


class WordScanner:
    """Takes the blocks of one stream in order; they need a match's length less one of history.

    Under --renewal or --presence an occurrence has a clock, and counts only `wait` or more after the last that did.
    """

    def __init__(self, letters: int, length: int, gap: int, rules: Rules) -> None:
        self._letters, self._length, self._gap, self._rules, self._read = letters, length, gap, rules, 0
        self.wait = 1 if rules.presence else length + gap if rules.renewal else 0

    def occurrences(self, block: Block) -> tuple[Ints, Ints]:
        """The word of each one that ends in the phase asked for; and its clock, if there is a `wait`."""
        words, clocks = np.empty(len(block.codes), np.int64), np.empty(len(block.codes) * bool(self.wait), np.int64)
        found = self._scan(block, words, clocks, _NONE, _NONE)
        return words[:found], clocks[:found]

    def _scan(
        self,
        block: Block,
        words: cython.longlong[::1],
        clocks: cython.longlong[::1],
        totals: cython.longlong[::1],
        heads: cython.longlong[::1],
    ) -> int:
        """List the occurrences; or, given `totals`, count them there, with a word's clock at its place in `heads`."""
        rules = self._rules
        is_listing: cython.bint = not totals.shape[0]
        wait: cython.longlong = self.wait
        view: cython.const[cython.uchar][::1] = block.codes
        codes: cython.p_const_uchar = cython.address(view[0])
        letters: cython.int = self._letters
        span: cython.Py_ssize_t = self._length + self._gap
        left: cython.Py_ssize_t = self._length // 2 if self._gap else 0
        right: cython.Py_ssize_t = self._length - left
        right_words: cython.ulonglong = self._letters ** int(right) % 2**64
        all_words: cython.ulonglong = self._letters**self._length % 2**64
        presence: cython.bint = rules.presence
        phases: cython.int = rules.phases
        phase: cython.int = -1 if rules.phase is None else rules.phase
        lead: cython.Py_ssize_t = block.lead
        record: cython.longlong = block.record
        origin: cython.longlong = lead - block.offset
        read: cython.longlong = self._read - lead
        self._read += view.shape[0] - lead
        at: cython.Py_ssize_t
        length: cython.Py_ssize_t = 0
        found: cython.Py_ssize_t = 0
        word: cython.ulonglong = 0
        with cython.nogil:
            for at in range(max(0, lead - span + 1), view.shape[0]):
                if codes[at] >= letters:
                    length = 0
                    if codes[at] == _RECORD_END and at >= lead:
                        record += 1
                        origin = at + 1
                    continue
                length += 1
                if length > span:
                    word = next_word(word, codes, at, letters, span, left, right, right_words, all_words)
                elif length == span:
                    word = first_word(codes, at, letters, span, left, right)
                else:
                    continue
                if phase >= 0 and (at - origin) % phases != phase:
                    continue
                if wait:
                    # Each record shifts the clock, so that no occurrence on a circle waits for the previous record's.
                    now: cython.longlong = record if presence else read + at + record * span
                    if is_listing:
                        clocks[found] = now
                    elif now < clocks[heads[word]]:
                        continue
                    else:
                        clocks[heads[word]] = now + wait
                if is_listing:
                    words[found] = word
                    found += 1
                else:
                    totals[word] += 1
        return found


class SpacedWordCounter(WordScanner):
    def __init__(self, families: WordFamilies, rules: Rules) -> None:
        super().__init__(families.alphabet.size, families.length, families.gap, rules)
        self._families = families
        self._totals = np.zeros(families.alphabet.size**families.length, np.int64)
        # Where a word is counted, and from which clock it may be counted again. Plain counting needs neither.
        self._heads = self._free_from = _NONE
        if self.wait:
            self._heads, self._free_from = np.arange(len(self._totals)), np.zeros_like(self._totals)
            if families.partners is not None:
                self._heads[families.partners] = families.words

    def counts(self) -> Ints:
        return self._families.total(self._totals)

    def add(self, block: Block) -> None:
        self._scan(block, _NONE, self._free_from, self._totals, self._heads)
