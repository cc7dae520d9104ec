# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc"
"""The nondeterministic automaton of some patterns, run bit-parallel (shift-and).

Each position of each branch is a bit, set while the text ends with the branch up to there. A state is `layers`
rows of `words` machine words, and row j allows j mismatches. A branch anchored at the record's start has an
extra first bit, which only `open_record` sets.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import dropwhile
from operator import attrgetter, or_

import cython
import numpy as np
from cython.cimports.spatt.patterns.matcher import Matcher

from spatt import limits
from spatt.errors import LimitError
from spatt.patterns.pattern import Pattern

# In the order of their masks, which follow those of the letters.
_ROLES = cython.declare(cython.int, 7)
_INITIAL, _REAL, _OPTIONAL, _ORIGIN, _ANCHORED, _FINAL, _FINAL_AT_END = (1 << role for role in range(_ROLES))


def lanes(patterns: Sequence[Pattern]) -> Iterator[Sequence[Pattern]]:
    """Consecutive groups that fit one machine word, or else hold one pattern: those run fastest."""
    start = used = 0
    for index, pattern in enumerate(patterns):
        bits = sum(len(branch.positions) + branch.opens_record for branch in pattern.branches)
        if used and (used + bits > 64 or pattern.mismatches != patterns[start].mismatches):
            yield patterns[start:index]
            start, used = index, 0
        used += bits
    if used:
        yield patterns[start:]


@cython.cclass
class Nfa(Matcher):
    def __init__(self, patterns: Sequence[Pattern], letters: int) -> None:
        allowed = [min(pattern.mismatches, pattern.longest) for pattern in patterns]
        self.layers = max(allowed) + 1
        # For each bit: the letters that it matches, and its roles.
        matched: list[int] = []
        roles: list[int] = []
        ends = [0]
        for pattern in patterns:
            for positions, opens_record, closes_record in pattern.branches:
                if opens_record:
                    matched.append(0)
                    roles.append(_ORIGIN | _ANCHORED)
                elif positions[0].optional:  # ends are counted, so an optional start adds no match
                    positions = tuple(dropwhile(attrgetter("optional"), positions))
                matched += [position[0] for position in positions]
                roles += [_REAL | _OPTIONAL * position[1] | _ANCHORED * opens_record for position in positions]
                roles[len(roles) - len(positions)] |= 0 if opens_record else _INITIAL
                roles[len(roles) - 1] |= _FINAL_AT_END if closes_record else _FINAL
            ends.append(len(roles))
        self.words = (len(roles) + 63) // 64
        all_roles: cython.int = reduce(or_, set(roles))
        opens, closes = all_roles & _ORIGIN != 0, all_roles & _FINAL_AT_END != 0
        Matcher.__init__(self, letters, len(patterns), self.words * self.layers, opens, closes)
        if self.state_size * 64 > limits.PATTERN_POSITIONS * 2:
            raise LimitError(f"positions × --mismatches pass the limit of {limits.PATTERN_POSITIONS * 2:,}")
        self.masks = np.zeros((letters + _ROLES + len(patterns), self.words), np.uint64)
        masks: cython.ulonglong[:, ::1] = self.masks
        bit: cython.Py_ssize_t
        row: cython.int
        owner: cython.int = 0
        for bit in range(len(roles)):
            own_letters: cython.ulonglong = matched[bit]
            own_roles: cython.int = roles[bit]
            one: cython.ulonglong = cython.cast(cython.ulonglong, 1) << bit % 64
            owner += bit == ends[owner + 1]
            for row in range(self.letters):
                masks[row, bit // 64] |= one * (own_letters >> row & 1)
            for row in range(_ROLES):
                masks[self.letters + row, bit // 64] |= one * (own_roles >> row & 1)
            masks[self.letters + _ROLES + owner, bit // 64] |= one
        self.has_optional = all_roles & _OPTIONAL != 0
        self.final_layers = np.array(allowed, np.int32)
        self.matching = cython.address(masks[0, 0])
        self.initial = self.matching + self.letters * self.words
        self.real = self.initial + self.words
        self.optional = self.real + self.words
        self.origin = self.optional + self.words
        self.anchored = self.origin + self.words
        self.final = self.anchored + self.words
        self.final_at_end = self.final + self.words
        self.owned = self.final_at_end + self.words

    def letter_classes(self) -> list[int]:
        classes: dict[bytes, int] = {}
        rows, step = self.masks[: self.letters].tobytes(), 8 * self.words
        return [classes.setdefault(rows[at : at + step], len(classes)) for at in range(0, len(rows), step)]

    def run(
        self, state: cython.p_ulonglong, codes: cython.p_const_uchar, at: cython.Py_ssize_t, end: cython.Py_ssize_t
    ) -> cython.Py_ssize_t:
        if self.words > 1 or self.layers > 3:
            return _run(self, state, codes, at, end, self.words, self.layers)
        if self.layers == 1:
            return _run_in_registers(self, state, codes, at, end, 1)
        if self.layers == 2:
            return _run_in_registers(self, state, codes, at, end, 2)
        return _run_in_registers(self, state, codes, at, end, 3)

    def open_record(self, state: cython.p_ulonglong) -> cython.void:
        layer: cython.int
        for layer in range(self.layers):
            row: cython.p_ulonglong = state + layer * self.words
            for word in range(self.words):
                row[word] = row[word] & ~self.anchored[word] | self.origin[word]
            _skip_optional(row, self.optional, self.words)

    def accepts(self, state: cython.p_ulonglong, pattern: cython.int, at_end: cython.bint) -> cython.bint:
        final: cython.p_const_ulonglong = self.final_at_end if at_end else self.final
        row: cython.p_ulonglong = state + self.final_layers[pattern] * self.words
        word: cython.int
        found: cython.ulonglong = 0
        for word in range(self.words):
            found |= row[word] & final[word] & self.owned[pattern * self.words + word]
        return found != 0

    def forget(self, state: cython.p_ulonglong, pattern: cython.int) -> cython.void:
        index: cython.int
        for index in range(self.state_size):
            state[index] &= ~self.owned[pattern * self.words + index % self.words]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _run(
    nfa: Nfa,
    state: cython.p_ulonglong,
    codes: cython.p_const_uchar,
    at: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
    words: cython.int,
    layers: cython.int,
) -> cython.Py_ssize_t:
    word: cython.int
    layer: cython.int
    found: cython.ulonglong = 0
    while at < end and codes[at] < nfa.letters and not found:
        matching: cython.p_const_ulonglong = nfa.matching + codes[at] * words
        # Downwards, so that each word is read before it is replaced.
        for layer in range(layers - 1, -1, -1):
            row: cython.p_ulonglong = state + layer * words
            for word in range(words - 1, -1, -1):
                row[word] = (_shifted(row, word) | nfa.initial[word]) & matching[word]
                if layer:
                    row[word] |= (_shifted(row - words, word) | nfa.initial[word]) & nfa.real[word]
            if nfa.has_optional:
                _skip_optional(row, nfa.optional, words)
        for word in range(words):
            found |= state[(layers - 1) * words + word] & nfa.final[word]
        at += 1
    return at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _run_in_registers(
    nfa: Nfa,
    state: cython.p_ulonglong,
    codes: cython.p_const_uchar,
    at: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
    layers: cython.int,
) -> cython.Py_ssize_t:
    """For one word and a constant number of layers, which is all that the compiler needs."""
    copy = cython.declare(cython.ulonglong[3])
    for layer in range(layers):
        copy[layer] = state[layer]
    at = _run(nfa, copy, codes, at, end, 1, layers)
    for layer in range(layers):
        state[layer] = copy[layer]
    return at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _shifted(row: cython.p_ulonglong, word: cython.int) -> cython.ulonglong:
    return row[word] << 1 | (row[word - 1] >> 63 if word else 0)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _skip_optional(row: cython.p_ulonglong, optional: cython.p_const_ulonglong, words: cython.int) -> cython.void:
    """Set each optional bit whose predecessor is set. An addition's carry runs along a block of them."""
    for word in range(words):
        seeds: cython.ulonglong = _shifted(row, word) & optional[word]
        row[word] |= ((optional[word] + seeds) ^ optional[word] | seeds) & optional[word]
