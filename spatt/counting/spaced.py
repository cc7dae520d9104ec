# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""The counts of all dyads of one shape, or of all words, under any way of counting."""

import cython
import numpy as np

from spatt.arrays import Ints
from spatt.counting.rules import Rules
from spatt.patterns.families import WordFamilies
from spatt.sequences.blocks import RECORD_END, Block

_RECORD_END = cython.declare(cython.uchar, RECORD_END)


class SpacedWordCounter:
    """Takes the blocks of one stream in order; they need a match's length less one of history."""

    def __init__(self, families: WordFamilies, rules: Rules) -> None:
        self._families, self._rules = families, rules
        self._totals = np.zeros(families.alphabet.size**families.length, np.int64)
        self._read = 0
        # Where a word is counted, and from which position it may be counted again. Plain counting needs neither.
        self._heads = self._free_from = np.zeros(0, np.int64)
        if rules.renewal or rules.presence:
            self._heads, self._free_from = np.arange(len(self._totals)), np.zeros_like(self._totals)
            if families.partners is not None:
                self._heads[families.partners] = families.words

    def counts(self) -> Ints:
        return self._families.total(self._totals)

    def add(self, block: Block) -> None:
        families, rules = self._families, self._rules
        view: cython.const[cython.uchar][::1] = block.codes
        codes: cython.p_const_uchar = cython.address(view[0])
        totals: cython.longlong[::1] = self._totals
        heads: cython.longlong[::1] = self._heads
        free_from: cython.longlong[::1] = self._free_from
        letters: cython.int = families.alphabet.size
        span: cython.Py_ssize_t = families.span
        left: cython.Py_ssize_t = families.length // 2 if families.gap else 0
        right: cython.Py_ssize_t = families.length - left
        right_words: cython.longlong = families.alphabet.size ** int(right)
        all_words: cython.longlong = totals.shape[0]
        presence: cython.bint = rules.presence
        restricted: cython.bint = rules.presence or rules.renewal
        phases: cython.int = rules.phases
        phase: cython.int = -1 if rules.phase is None else rules.phase
        lead: cython.Py_ssize_t = block.lead
        record: cython.longlong = block.record
        origin: cython.longlong = lead - block.offset
        read: cython.longlong = self._read - lead
        self._read += view.shape[0] - lead
        at: cython.Py_ssize_t
        index: cython.Py_ssize_t
        length: cython.Py_ssize_t = 0
        word: cython.longlong = 0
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
                    change: cython.longlong = codes[at] - codes[at - span] * all_words
                    if left:
                        change += (codes[at - span + left] - codes[at - right]) * right_words
                    word = word * letters + change
                elif length == span:
                    word = 0
                    for index in range(left + right):
                        skipped: cython.Py_ssize_t = 0 if index < left else span - left - right
                        word = word * letters + codes[at - span + 1 + index + skipped]
                else:
                    continue
                if phase >= 0 and (at - origin) % phases != phase:
                    continue
                if restricted:
                    # Each record shifts the clock, so that no occurrence on a circle waits for the previous record's.
                    now: cython.longlong = record if presence else read + at + record * span
                    if now < free_from[heads[word]]:
                        continue
                    free_from[heads[word]] = now + (1 if presence else span)
                totals[word] += 1
