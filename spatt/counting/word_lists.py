# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""The counts of many patterns that are each a few words of one length, in a time that their number hardly changes."""

from collections.abc import Sequence
from functools import cache

import cython
import numpy as np

from spatt.arrays import Ints
from spatt.counting.rules import Rules
from spatt.counting.spaced import WordScanner
from spatt.patterns.pattern import Pattern
from spatt.sequences.blocks import Block

_FEWEST_PATTERNS = 32  # of one length. Measured: matchers count fewer as quickly.
_MOST_WORDS = 64  # in a pattern. A guess: listing more takes longer than it saves.
_SLOTS_FOR_A_WORD = 32  # a guess: so that few look-ups meet another word
_MIXER = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)  # 2^64 over the golden ratio: Fibonacci hashing


class WordList:
    """Patterns of one length, as a hash table of their words. `members` are their places in a longer list."""

    def __init__(self, length: int, words: dict[int, list[int]]) -> None:
        self.length, self.members = length, np.array(list(words))
        codes = np.array([word for own in words.values() for word in own], np.uint64)
        rows = np.repeat(np.arange(len(words)), [len(own) for own in words.values()])
        bits = min(len(codes) * _SLOTS_FOR_A_WORD, max(2 * len(codes), 1 << 22)).bit_length()
        self.shift = 64 - bits
        slots = (codes * np.uint64(_MIXER) >> np.uint64(self.shift)).astype(np.int64)
        order = slots.argsort()
        self.words, self.rows = codes[order], rows[order]
        self.starts = np.append(0, np.bincount(slots, minlength=2**bits).cumsum()).astype(np.int32)  # of each slot


def word_lists(patterns: Sequence[Pattern], letters: int) -> list[WordList]:
    """Of those of the patterns that are counted faster so."""
    by_length: dict[int, dict[int, list[int]]] = {}
    for place, pattern in enumerate(patterns):
        if words := _words_of(pattern, letters):
            by_length.setdefault(len(pattern.branches[0].positions), {})[place] = words
    return [WordList(length, words) for length, words in by_length.items() if len(words) >= _FEWEST_PATTERNS]


def _words_of(pattern: Pattern, letters: int) -> list[int]:
    """Their codes; none unless it is a few words of one length."""
    if pattern.mismatches or pattern.sites is not None or pattern.is_anchored:
        return []
    length = len(pattern.branches[0].positions)
    found: set[int] = set()
    for branch in pattern.branches:
        if len(branch.positions) != length or letters**length > 2**64:
            return []
        words = [0]
        for position in branch.positions:
            codes = _codes_in(position[0])
            if position[1] or len(words) * len(codes) + len(found) > _MOST_WORDS:
                return []
            words = [word * letters + code for word in words for code in codes]
        found.update(words)
    return list(found)


@cache
def _codes_in(bits: int) -> list[int]:
    return [code for code in range(bits.bit_length()) if bits >> code & 1]


class WordListCounter(WordScanner):
    def __init__(self, listed: WordList, letters: int, rules: Rules) -> None:
        super().__init__(letters, listed.length, 0, rules)
        self._listed = listed
        self._totals, self._free_from = np.zeros((2, len(listed.members)), np.int64)

    def counts(self) -> Ints:
        return self._totals

    def add(self, block: Block) -> None:
        seen: cython.const[cython.longlong][::1]
        clocks: cython.const[cython.longlong][::1]
        words: cython.const[cython.ulonglong][::1] = self._listed.words
        rows: cython.const[cython.longlong][::1] = self._listed.rows
        starts: cython.const[cython.int][::1] = self._listed.starts
        totals: cython.longlong[::1] = self._totals
        free_from: cython.longlong[::1] = self._free_from
        shift: cython.int = self._listed.shift
        wait: cython.longlong = self.wait
        at: cython.Py_ssize_t
        entry: cython.int
        seen, clocks = self.occurrences(block)
        with cython.nogil:
            for at in range(seen.shape[0]):
                word: cython.ulonglong = seen[at]
                slot: cython.Py_ssize_t = word * _MIXER >> shift
                for entry in range(starts[slot], starts[slot + 1]):
                    if words[entry] == word and (not wait or clocks[at] >= free_from[rows[entry]]):
                        totals[rows[entry]] += 1
                        if wait:
                            free_from[rows[entry]] = clocks[at] + wait
