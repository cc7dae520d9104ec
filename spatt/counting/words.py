# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""The counts of all words up to a length, from one table of the longest.

A word either follows a letter or opens a segment, so the counts at one length are those of the next, summed
over the first letter, plus the counts of the words that open a segment.
"""

from itertools import accumulate
from queue import SimpleQueue

import cython
import numpy as np

from spatt import limits
from spatt.arrays import Ints
from spatt.sequences.blocks import RECORD_END, Block

_RECORD_END = cython.declare(cython.uchar, RECORD_END)
_COPIED_TABLE_ENTRIES = 1 << 22  # a bound on the memory of the threads' own tables
_KEPT_WORDS = 1 << 16  # a bound on the memory of the sums that are kept on the way to shorter words
MOST_IN_32_BITS = 2**32 - 1
# Measurements: a table of pairs of words pays if it stays in the cache, and if the block is many times as long.
_MOST_PAIRED_WORDS = cython.declare(cython.int, 4**7)
_CODES_PER_PAIR = cython.declare(cython.int, 12)
# Of four codes in four bytes: the bits that no base has, and the factor that lines up the rest in the highest byte.
_NO_BASE = cython.declare(cython.uint, 0xFCFCFCFC)
_PACKING = cython.declare(cython.uint, 0x40100401)


class WordCounts:
    """Counts by the phase of a word's last letter. A word's code has its first letter as the highest digit."""

    def __init__(self, letters: int, longest: int, phases: int = 1, threads: int = 1) -> None:
        """Up to `threads` threads may call `add` at once. Blocks need `longest` - 1 codes of history."""
        limits.check_power("words", letters, longest, limits.WORDS, "ask for shorter ones with -l or -m", phases)
        self.letters, self.longest, self.phases = letters, longest, phases
        self._starts = _length_starts(letters, longest, phases)
        self._copies = min(threads, _COPIED_TABLE_ENTRIES // letters**longest // phases)
        self._tables: list[_Table] = []
        self._idle: SimpleQueue[_Table] = SimpleQueue()
        self._add_table()
        self._codes_seen = 0
        self._totals: dict[int, Ints] = {}

    @staticmethod
    def of_tables(letters: int, tables: dict[int, Ints]) -> "WordCounts":
        """From the counts at some lengths. At the others, the words that open a segment are missed."""
        counts = WordCounts(letters, max(tables))
        counts._totals = {length: table[None] for length, table in tables.items()}
        return counts

    def add(self, block: Block) -> None:
        self._codes_seen += len(block.codes)
        # Another thread's table pays for itself only on an input many times its size; 16 is a guess.
        if len(self._tables) < self._copies and self._idle.empty() and self._codes_seen > 16 * len(self._tables[0].low):
            self._add_table()
        table = self._idle.get()
        table.make_room(len(block.codes))
        _count(block.codes, block.lead, block.offset, self.letters, self.longest, self.phases, self._starts, table.low)
        self._idle.put(table)

    def _add_table(self) -> None:
        table = _Table(self._starts[self.longest + 1])
        self._tables.append(table)
        self._idle.put(table)

    def of_length(self, length: int) -> Ints:
        """The counts as [phase, word], once every block is added."""
        if length not in self._totals:
            self._totals[length] = self.compact(length).astype(np.int64, copy=False)
        return self._totals[length]

    def compact(self, length: int) -> np.ndarray:
        """The same in whatever type of integer costs least, to be read and not kept."""
        if length in self._totals:
            return self._totals[length]
        if length == self.longest and len(parts := self._parts(length)) == 1:
            return parts[0]
        from_next = any(each > length for each in self._totals) or self.letters ** (length + 1) <= _KEPT_WORDS
        if length < self.longest and from_next:
            parts = [*self._parts(length), self.of_length(length + 1)]
        else:
            parts = [part for each in range(length, self.longest + 1) for part in self._parts(each)]
        counts = parts[0].astype(np.int64)
        for part in parts[1:]:
            by_start = part.reshape(self.phases, -1, counts.shape[1])
            counts += part if part.shape == counts.shape else by_start.sum(axis=1, dtype=np.int64)
        return counts

    def _parts(self, length: int) -> list[np.ndarray]:
        """Each table's [phase, word]. Below the longest, those are only the words that open a segment."""
        own = slice(self._starts[length], self._starts[length + 1])
        return [part[own].reshape(self.phases, -1) for table in self._tables for part in (table.low, *table.spilled)]


class _Table:
    """Counts in 32 bits, which halves the memory and the misses of the cache. They are spilled before they overflow."""

    def __init__(self, size: int) -> None:
        self.low: np.ndarray = np.zeros(size, np.uint32)
        self._room = MOST_IN_32_BITS
        self.spilled: list[Ints] = []  # one at most

    def make_room(self, codes: int) -> None:
        if codes > self._room:
            self.spilled = [sum(self.spilled, self.low.astype(np.int64))]
            self.low[:], self._room = 0, MOST_IN_32_BITS
        self._room -= codes


def _length_starts(letters: int, longest: int, phases: int) -> Ints:
    """Where each length's [phase, word] begins in a table, and then where the table ends."""
    return np.array([0, *accumulate([phases * letters**length for length in range(longest + 1)])])


def count_apart(blocks: list[Block], letters: cython.int, length: cython.int, phases: cython.int) -> Ints:
    """The words of one length in each of many small blocks, as [phase, block, word]."""
    codes: cython.const[cython.uchar][::1] = np.concatenate([block.codes for block in blocks])
    shapes: cython.longlong[:, ::1] = np.array([(len(block.codes), block.lead, block.offset) for block in blocks])
    starts: cython.longlong[::1] = _length_starts(letters, length, phases)
    tables: cython.uint[:, ::1] = np.zeros((len(blocks), starts[length + 1]), np.uint32)
    first: cython.p_const_uchar = cython.address(codes[0])
    number: cython.Py_ssize_t
    with cython.nogil:
        for number in range(shapes.shape[0]):
            end: cython.Py_ssize_t = shapes[number, 0]
            lead: cython.Py_ssize_t = shapes[number, 1]
            table: cython.p_uint = cython.address(tables[number, 0])
            _count_codes(first, end, lead, shapes[number, 2], letters, length, phases, starts, table, cython.NULL)
            first += end
    return np.asarray(tables)[:, starts[length] :].reshape(len(blocks), phases, -1).swapaxes(0, 1).astype(np.int64)


def _count(
    codes: cython.const[cython.uchar][::1],
    lead: cython.Py_ssize_t,
    offset: cython.longlong,
    letters: cython.int,
    longest: cython.int,
    phases: cython.int,
    starts: cython.longlong[::1],
    table: cython.uint[::1],
) -> None:
    end: cython.Py_ssize_t = codes.shape[0]
    words: cython.longlong = (starts[longest + 1] - starts[longest]) // phases
    word: cython.longlong
    counts: cython.p_uint = cython.address(table[0])
    pairs: cython.p_uint = cython.NULL
    if letters == 4 and phases == 1 and words <= _MOST_PAIRED_WORDS and end > _CODES_PER_PAIR * 4 * words:
        pair_counts: cython.uint[::1] = np.zeros(4 * words, np.uint32)
        pairs = cython.address(pair_counts[0])
    with cython.nogil:
        _count_codes(cython.address(codes[0]), end, lead, offset, letters, longest, phases, starts, counts, pairs)
        counts += starts[longest]
        for word in range(4 * words if pairs else 0):
            counts[word >> 2] += pairs[word]
            counts[word & (words - 1)] += pairs[word]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _count_codes(
    codes: cython.p_const_uchar,
    end: cython.Py_ssize_t,
    lead: cython.Py_ssize_t,
    offset: cython.longlong,
    letters: cython.int,
    longest: cython.int,
    phases: cython.int,
    starts: cython.longlong[::1],
    table: cython.p_uint,
    pairs: cython.p_uint,
) -> cython.void:
    at: cython.Py_ssize_t = max(0, lead - longest + 1)
    origin: cython.longlong = lead - offset
    words: cython.longlong = (starts[longest + 1] - starts[longest]) // phases
    word: cython.longlong = 0
    size: cython.longlong = 1
    length: cython.int = 0
    longest_table: cython.p_uint = table + starts[longest]
    while at < end:
        if codes[at] >= letters:
            if codes[at] == _RECORD_END and at >= lead:
                origin = at + 1
            word, size, length = 0, 1, 0
            at += 1
        elif length < longest - 1:
            word = word * letters + codes[at]
            size *= letters
            length += 1
            if at >= lead:
                table[starts[length] + (0 if phases == 1 else (at - origin) % phases * size) + word] += 1
            at += 1
        elif letters == 4 and phases == 1:
            at = _count_dna(codes, at, end, word, words - 1, longest_table, pairs)
        else:
            phase: cython.int = (at - origin) % phases
            highest: cython.longlong = words // letters
            while at < end and codes[at] < letters:
                word = word * letters + codes[at]
                longest_table[phase * words + word] += 1
                word -= codes[at - longest + 1] * highest
                phase = 0 if phase + 1 == phases else phase + 1
                at += 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _count_dna(
    codes: cython.p_const_uchar,
    at: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
    word: cython.ulonglong,
    mask: cython.ulonglong,
    table: cython.p_uint,
    pairs: cython.p_uint,
) -> cython.Py_ssize_t:
    """Count to the segment's end. With four letters a code is bits, and old letters leave it by overflow.

    With a table of `pairs`, most words are counted there two at once, as the word of one more letter that they make.
    """
    shift: cython.int
    while at + 8 <= end:
        first: cython.uint = _four_bytes(codes + at)
        second: cython.uint = _four_bytes(codes + at + 4)
        if (first | second) & _NO_BASE:
            break
        word = word << 16 | (first * _PACKING >> 24) << 8 | second * _PACKING >> 24
        if pairs:
            for shift in range(12, -1, -4):
                pairs[word >> shift & (mask * 4 + 3)] += 1
        else:
            for shift in range(14, -1, -2):
                table[word >> shift & mask] += 1
        at += 8
    while at < end and codes[at] < 4:
        word = word * 4 + codes[at]
        table[word & mask] += 1
        at += 1
    return at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _four_bytes(codes: cython.p_const_uchar) -> cython.uint:
    """The first is the lowest."""
    return codes[0] | codes[1] << 8 | codes[2] << 16 | cython.cast(cython.uint, codes[3]) << 24
