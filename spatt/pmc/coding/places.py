# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc"
"""The factors of G for words, dyads and sites of one length, without automata and without reading every codon.

Bit sets give the places where the protein lets a row's site stand. One that shares no codon with another is a single
trial. Those that do are a stretch, whose state is the set of the places that still match.
"""

from typing import Any, NamedTuple

import cython
import numpy as np
from cython.cimports.spatt.pmc.automaton.states import StateTable
from cython.cimports.spatt.pmc.coding.product import Buffer, Product
from cython.cimports.spatt.pmc.coding.stretch import CodonStretch, clear

from spatt import limits
from spatt.arrays import Codes, Indices
from spatt.counting.rules import Rules
from spatt.errors import LimitError
from spatt.models.codons import Draws

ANY_LETTER = 15
_ANY_LETTER = cython.declare(cython.int, ANY_LETTER)
_SIEVED = cython.declare(cython.int, 12)  # a guess at the number of a site's letters after which few places are left
_ALL = cython.declare(cython.ulonglong, 0xFFFFFFFFFFFFFFFF)
# A de Bruijn sequence: the top 6 bits of its product with a single bit tell which bit that is.
_DE_BRUIJN = cython.declare(cython.ulonglong, 0x03F79D71B4CB0A89)
_BIT_NUMBERS = np.argsort([(int(_DE_BRUIJN) << bit) % 2**64 >> 58 for bit in range(64)]).astype(np.uint8)

_Place = cython.struct(start=cython.int, strand=cython.int)


class LetterIndex(NamedTuple):
    """Which letters each position can have."""

    possible: Any  # [set of letters, position // 64]: a bit for each position that can have one of them
    symbols: Indices  # of each synonym: a byte for each of its three symbols, with that symbol's bit set

    @staticmethod
    def of(draws: Draws) -> "LetterIndex":
        bits = np.uint8(1) << draws.letters
        by_draw = np.zeros((len(draws.bounds) - 1, 3), np.uint8)
        np.bitwise_or.at(by_draw, np.arange(len(by_draw)).repeat(np.diff(draws.bounds)), bits)
        by_position = by_draw[draws.slots].ravel()
        possible = np.zeros((16, 8 * ((len(by_position) + limits.MATCH_LENGTH) // 64 + 3)), np.uint8)
        for letter in range(4):
            packed = np.packbits(by_position & 1 << letter, bitorder="little")
            possible[np.arange(16) >> letter & 1 > 0, : len(packed)] |= packed
        return LetterIndex(possible.view("<u8"), (bits @ np.array([1, 1 << 8, 1 << 16])).astype(np.int32))


def fill_by_places(
    product: Product, draws: Draws, index: LetterIndex, sites: Codes, rules: Rules, max_states: int
) -> dict[int, str]:
    """Fill the product, and return why some rows failed.

    `sites` is [row, strand, position], each a set of letters. The second strand of a row that has only one is 0.
    """
    places: _Places = _Places(product, draws, index, sites, rules, max_states)
    failures, row = {}, 0
    while row < len(sites):
        try:
            places.fill(row)
            break
        except LimitError as error:
            row = product.abandon_row() + 1
            failures[row - 1] = str(error)
    return failures


@cython.final
@cython.cclass
class _Sieve:
    """The starts at which each letter of a site is possible. What the last site shares with this one is not redone."""

    possible: cython.const[cython.ulonglong][:, ::1]
    # By the number of letters sieved: the blocks of 64 starts that have any left, those starts, and how many blocks.
    blocks: cython.int[:, ::1]
    starts: cython.ulonglong[:, ::1]
    sizes: cython.Py_ssize_t[13]
    tests: cython.int[13]  # the letter that was sieved to get there, as its position × 16 + its set
    depth: cython.int

    def __init__(self, index: LetterIndex, positions: int, first_start: int | None) -> None:
        """With a `first_start`, only every third start from it is taken."""
        size = (positions + 63) // 64
        blocks, starts = np.empty((_SIEVED + 1, size), np.int32), np.empty((_SIEVED + 1, size), np.uint64)
        taken = np.full(192, True) if first_start is None else np.arange(192) % 3 == first_start % 3
        blocks[0] = np.arange(size)
        starts[0] = np.packbits(taken, bitorder="little").view("<u8")[blocks[0] % 3]
        self.possible, self.blocks, self.starts, self.sizes[0] = index.possible, blocks, starts, size

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sift(self, site: cython.p_const_uchar, span: cython.int, backwards: cython.bint) -> cython.void:
        index: cython.int
        known: cython.int = self.depth
        self.depth = 0
        for index in range(span):
            position: cython.int = span - 1 - index if backwards else index
            if site[position] == _ANY_LETTER or self.depth == _SIEVED:
                continue
            self.depth += 1
            if self.depth > known or self.tests[self.depth] != 16 * position + site[position]:
                known, self.tests[self.depth] = 0, 16 * position + site[position]
                self.narrow(cython.address(self.possible[site[position], position >> 6]), position & 63)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def narrow(self, possible: cython.p_const_ulonglong, shift: cython.int) -> cython.void:
        depth: cython.int = self.depth
        kept: cython.Py_ssize_t = 0
        for index in range(self.sizes[depth - 1]):
            block: cython.int = self.blocks[depth - 1, index]
            allowed: cython.ulonglong = possible[block] >> shift | possible[block + 1] << 1 << (63 - shift)
            left: cython.ulonglong = self.starts[depth - 1, index] & allowed
            self.blocks[depth, kept], self.starts[depth, kept] = block, left
            kept += left != 0
        self.sizes[depth] = kept


@cython.final
@cython.cclass
class _Places:
    product: Product
    stretch: CodonStretch
    slots: cython.const[cython.int][::1]
    records: cython.const[cython.int][::1]
    bounds: cython.const[cython.int][::1]
    symbols: cython.const[cython.int][::1]
    chances: cython.const[cython.double][::1]
    sites: cython.const[cython.uchar][:, :, ::1]
    bit_numbers: cython.const[cython.uchar][::1]
    span: cython.int
    renewal: cython.bint
    forward: _Sieve
    backward: _Sieve
    # [strand, 2 + the position in the site of a codon's first letter]: the bits of `symbols` that do not match
    mismatches: cython.int[:, ::1]
    # The places that share codons so far, in order, and the chances of the last.
    places: Buffer
    size: cython.Py_ssize_t
    hit: cython.double
    miss: cython.double
    states: Buffer
    following: StateTable

    def __init__(
        self, product: Product, draws: Draws, index: LetterIndex, sites: Codes, rules: Rules, max_states: int
    ) -> None:
        self.product, self.stretch, self.places, self.states = product, CodonStretch(product), Buffer(), Buffer()
        self.slots, self.records, self.bounds, _, self.chances = draws
        self.symbols, self.sites, self.bit_numbers = index.symbols, sites, _BIT_NUMBERS
        self.span, self.renewal = sites.shape[2], rules.renewal
        first_start = None if rules.phase is None else rules.phase - self.span + 1
        self.forward = _Sieve(index, 3 * len(draws.slots), first_start)
        self.backward = _Sieve(index, 3 * len(draws.slots), first_start)
        self.mismatches, self.following = np.zeros((2, self.span + 2), np.int32), StateTable(1, 1, max_states)

    def fill(self, first: cython.Py_ssize_t) -> None:
        with cython.nogil:
            for row in range(first, self.sites.shape[0]):
                self.stretch.begin_row(row)
                self.size = 0
                self.note_mismatches(row)
                self.visit_places(row)
                self.close()
                self.product.end_row()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def note_mismatches(self, row: cython.Py_ssize_t) -> cython.void:
        strand: cython.int
        position: cython.int
        for strand in range(2):
            bits: cython.int = 0
            for position in range(self.span + 2):
                refused: cython.int = 255 ^ self.sites[row, strand, position] if position < self.span else 0
                bits = bits >> 8 | refused << 16
                self.mismatches[strand, position] = bits

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def visit_places(self, row: cython.Py_ssize_t) -> cython.int:
        """Try the starts that the sieves leave, in order. Consecutive words share their first letters, and so their
        reverse complements their last."""
        has_two: cython.bint = self.sites[row, 1, 0] != 0
        self.forward.sift(cython.address(self.sites[row, 0, 0]), self.span, False)
        if has_two:
            self.backward.sift(cython.address(self.sites[row, 1, 0]), self.span, True)
        depth: cython.int = self.forward.depth
        other_depth: cython.int = self.backward.depth
        size: cython.Py_ssize_t = self.forward.sizes[depth]
        other_size: cython.Py_ssize_t = self.backward.sizes[other_depth] if has_two else 0
        at: cython.Py_ssize_t = 0
        other_at: cython.Py_ssize_t = 0
        while at < size or other_at < other_size:
            block: cython.int = self.forward.blocks[depth, at] if at < size else 1 << 30
            other_block: cython.int = self.backward.blocks[other_depth, other_at] if other_at < other_size else 1 << 30
            starts: cython.ulonglong = self.forward.starts[depth, at] if block <= other_block else 0
            others: cython.ulonglong = self.backward.starts[other_depth, other_at] if other_block <= block else 0
            at, other_at = at + (block <= other_block), other_at + (other_block <= block)
            left: cython.ulonglong = starts | others
            while left:
                bit: cython.ulonglong = left & (~left + 1)
                start: cython.int = 64 * min(block, other_block) + self.bit_numbers[bit * _DE_BRUIJN >> 58]
                if starts & bit:
                    self.try_place(start, 0)
                if others & bit:
                    self.try_place(start, 1)
                left ^= bit
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def try_place(self, start: cython.int, strand: cython.int) -> cython.int:
        if start + self.span > 3 * self.slots.shape[0]:
            return 0
        codon: cython.int
        hit: cython.double = 1
        miss: cython.double = 0  # summed apart, so that it is exactly 0 where the protein forces the site
        for codon in range(start // 3, (start + self.span + 2) // 3):
            refused: cython.int = self.mismatches[strand, 3 * codon + 2 - start]
            slot: cython.int = self.slots[codon]
            good: cython.double = 0
            bad: cython.double = 0
            for option in range(self.bounds[slot], self.bounds[slot + 1]):
                share: cython.double = self.chances[option] * (self.symbols[option] & refused == 0)
                good, bad = good + share, bad + (self.chances[option] - share)
            if not good:
                return 0
            hit, miss = hit * good, miss + hit * bad
        places = cython.cast(cython.pointer(_Place), self.places.fit(cython.sizeof(_Place) * (self.size + 1)))
        if self.size and start // 3 > (places[self.size - 1].start + self.span - 1) // 3:
            self.close()
        places[self.size] = _Place(start, strand)
        self.size, self.hit, self.miss = self.size + 1, hit, miss
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def close(self) -> cython.int:
        """Add the factor of the places so far."""
        if self.size:
            self.product.enter_record(self.records[cython.cast(cython.pointer(_Place), self.places.data).start // 3])
            if self.size == 1:
                self.product.add_trial(self.miss, self.hit)
            else:
                self.walk()
        self.size = 0
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def walk(self) -> cython.int:
        """A place has the bit of its number modulo 64. Those from `low` to `high` touch the codon, and those before
        `ending` end in it."""
        places = cython.cast(cython.pointer(_Place), self.places.data)
        matching = cython.declare(cython.ulonglong[8])  # by synonym
        one: cython.ulonglong = 1
        low: cython.Py_ssize_t = 0
        high: cython.Py_ssize_t = 0
        ending: cython.Py_ssize_t = 0
        place: cython.Py_ssize_t
        codon: cython.int
        synonym: cython.int
        alive: cython.ulonglong = 0
        clear(self.following)
        self.following.number(cython.address(alive))
        for codon in range(places[0].start // 3, (places[self.size - 1].start + self.span + 2) // 3):
            fresh: cython.ulonglong = 0
            while high < self.size and places[high].start < 3 * codon + 3:
                fresh, high = fresh | one << (high & 63), high + 1
            while ending < high and places[ending].start + self.span <= 3 * codon + 3:
                ending += 1
            if high - low > 64:
                with cython.gil:
                    raise LimitError("too many of its possible occurrences overlap; test a shorter or stricter pattern")
            first: cython.int = self.bounds[self.slots[codon]]
            synonyms: cython.int = self.bounds[self.slots[codon] + 1] - first
            for synonym in range(synonyms):
                matching[synonym] = _ALL
                for place in range(low, high):
                    refused: cython.int = self.mismatches[places[place].strand, 3 * codon + 2 - places[place].start]
                    matching[synonym] ^= one << (place & 63) if self.symbols[first + synonym] & refused else 0
            size: cython.Py_ssize_t = self.following.size
            states = cython.cast(cython.p_ulonglong, self.states.fit(8 * size))
            for state in range(size):
                states[state] = self.following.keys[state]
            clear(self.following)
            for state in range(size):
                for synonym in range(synonyms):
                    alive = (states[state] | fresh) & matching[synonym]
                    count: cython.int = 0
                    for place in range(low, ending):
                        if alive >> (place & 63) & 1:
                            count += 1
                            # It ends the other strand's match at the same place, or under renewal all that it overlaps.
                            reach: cython.int = places[place].start + (self.span if self.renewal else 1)
                            other: cython.Py_ssize_t = place
                            while other < high and places[other].start < reach:
                                alive, other = alive & ~(one << (other & 63)), other + 1
                    target: cython.int = self.following.number(cython.address(alive))
                    self.stretch.link(state, target, count, self.chances[first + synonym])
            self.stretch.advance(self.following.size)
            low = ending
        return 0
