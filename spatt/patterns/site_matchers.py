# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc"
"""Two matchers of weight matrices: one that scans fast, and one whose states are few enough to make a DFA."""

from collections.abc import Sequence

import cython
import numpy as np
from cython.cimports.libc.string import memset
from cython.cimports.spatt.patterns.matcher import Matcher

from spatt.errors import LimitError
from spatt.patterns.diagrams import site_layers
from spatt.patterns.weights import Sites

MATRICES_IN_A_SCANNER = 32  # with two strands each, they fill eight machine words of bytes
_MOST_NODES = 2**16 - 2  # a bound: a layer's node is kept in 16 bits


@cython.final
@cython.cclass
class SiteScanner(Matcher):
    """Adds up the losses of all its matrices at once, four letters at a time, a byte for each strand.

    The bytes hold losses scaled to an allowance of 127 and rounded down, so no site is missed; `accepts` then scores
    the few words that pass. A state has the letters read, the bytes' verdicts, where each matrix was last told to
    forget, and a ring of the 4-letter words that ended at the last positions.
    """

    words: cython.int
    chunks: cython.int
    ring_start: cython.int
    ring_mask: cython.Py_ssize_t
    coarse: cython.const[cython.ulonglong][:, :, ::1]  # [chunk from the end, 4-letter word, machine word]
    losses: cython.const[cython.longlong][:, :, ::1]  # [2 × matrix + strand, column from the end, letter]
    widths: cython.const[cython.longlong][::1]
    allowances: cython.const[cython.longlong][::1]

    def __init__(self, matrices: Sequence[Sites]) -> None:
        widths = np.array([sites.width for sites in matrices], np.int64)
        allowances = np.array([sites.allowance for sites in matrices], np.int64)
        self.words, self.chunks = 1 if len(matrices) <= 4 else 8, (int(widths.max()) + 3) // 4
        losses = np.zeros((2 * len(matrices), 4 * self.chunks, 4), np.int64)
        for number, sites in enumerate(matrices):
            losses[2 * number : 2 * number + 2, : sites.width] = [each[::-1] for each in sites.strands]
        by_word = losses[:, 3::4]
        for back in (2, 1, 0):
            by_word = (by_word[..., None] + losses[:, back::4, None]).reshape(len(losses), self.chunks, -1)
        coarse = np.full((self.chunks, 256, 8 * self.words), 128, np.uint8)
        coarse[:, :, : len(losses)] = np.minimum(by_word.transpose(1, 2, 0) * 128 // (allowances.repeat(2) + 1), 128)
        self.coarse, self.losses, self.widths, self.allowances = coarse.view(np.uint64), losses, widths, allowances
        self.ring_start = 1 + self.words + len(matrices)
        self.ring_mask = 2 ** int(4 * self.chunks + 3).bit_length() - 1
        Matcher.__init__(self, 4, len(matrices), self.ring_start + (self.ring_mask + 1) // 8, False, False)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def run(
        self, state: cython.p_ulonglong, codes: cython.p_const_uchar, at: cython.Py_ssize_t, end: cython.Py_ssize_t
    ) -> cython.Py_ssize_t:
        return _scan(self, state, codes, at, end, 1) if self.words == 1 else _scan(self, state, codes, at, end, 8)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def accepts(self, state: cython.p_ulonglong, pattern: cython.int, at_end: cython.bint) -> cython.bint:
        verdicts = cython.cast(cython.p_uchar, state + 1)
        ring = cython.cast(cython.p_uchar, state + self.ring_start)
        read: cython.longlong = state[0]
        forgotten: cython.longlong = state[1 + self.words + pattern]
        strand: cython.int
        back: cython.Py_ssize_t
        if at_end or read - forgotten < self.widths[pattern]:
            return False
        for strand in range(2 * pattern, 2 * pattern + 2):
            if verdicts[strand] < 128:
                loss: cython.longlong = 0
                for back in range(self.widths[pattern]):
                    loss += self.losses[strand, back, ring[(read - back) & self.ring_mask] & 3]
                if loss <= self.allowances[pattern]:
                    return True
        return False

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def forget(self, state: cython.p_ulonglong, pattern: cython.int) -> cython.void:
        state[1 + self.words + pattern] = state[0]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _scan(
    scanner: SiteScanner,
    state: cython.p_ulonglong,
    codes: cython.p_const_uchar,
    at: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
    words: cython.int,
) -> cython.Py_ssize_t:
    """`words` is a constant, so that the compiler keeps the sums in vector registers."""
    sums = cython.declare(cython.ulonglong[8])
    failed = cython.declare(cython.ulonglong[8])
    ring = cython.cast(cython.p_uchar, state + scanner.ring_start)
    table: cython.p_const_ulonglong = cython.address(scanner.coarse[0, 0, 0])
    mask: cython.Py_ssize_t = scanner.ring_mask
    chunks: cython.Py_ssize_t = scanner.chunks
    read: cython.Py_ssize_t = state[0]
    last: cython.uchar = ring[read & mask]
    chunk: cython.Py_ssize_t
    word: cython.int
    while at < end and codes[at] < 4:
        last = last << 2 | codes[at]
        at += 1
        read += 1
        ring[read & mask] = last
        row: cython.p_const_ulonglong = table + last * words
        for word in range(words):
            sums[word] = failed[word] = row[word]
        for chunk in range(1, chunks):
            row = table + (256 * chunk + ring[(read - 4 * chunk) & mask]) * words
            for word in range(words):
                sums[word] = (sums[word] & ~_high_bits()) + row[word]
                failed[word] |= sums[word]
        all_failed: cython.ulonglong = _high_bits()
        for word in range(words):
            all_failed &= failed[word]
        if all_failed != _high_bits():
            for word in range(words):
                state[1 + word] = failed[word]
            state[0] = read
            return at
    memset(state + 1, 255, 8 * words)
    state[0] = read
    return at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _high_bits() -> cython.ulonglong:
    """The highest bit of each byte, as a constant that the compiler sees."""
    return ~cython.cast(cython.ulonglong, 0) // 255 << 7


@cython.final
@cython.cclass
class SiteAutomaton(Matcher):
    """For each strand and each length, the diagram's node that so many last letters lead to, plus 1; 0 for none."""

    width: cython.int
    slots: cython.int
    first_rows: cython.const[cython.longlong][::1]  # by slot
    successors: cython.const[cython.ushort][:, ::1]

    def __init__(self, sites: Sites) -> None:
        layers = [layer for losses in sites.strands for layer in site_layers([losses], sites.allowance)]
        if max(map(len, layers)) > _MOST_NODES:
            raise LimitError(f"its automaton passes the limit of {_MOST_NODES:,} states for one column")
        # REJECT becomes 0 and ACCEPT 1. Each layer gets a first row for no node, which leads to none.
        tables = [np.vstack([np.zeros(4), abs(layer + 1)]) for layer in layers]
        self.successors = np.concatenate(tables).astype(np.uint16)
        self.first_rows = np.cumsum([0, *map(len, tables)])
        self.width, self.slots = sites.width, len(layers)
        Matcher.__init__(self, 4, 1, (self.slots + 3) // 4, False, False)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def run(
        self, state: cython.p_ulonglong, codes: cython.p_const_uchar, at: cython.Py_ssize_t, end: cython.Py_ssize_t
    ) -> cython.Py_ssize_t:
        nodes = cython.cast(cython.p_ushort, state)
        first: cython.int = 0
        slot: cython.int
        while first < self.slots:
            for slot in range(first + self.width - 1, first, -1):
                nodes[slot] = self.successors[self.first_rows[slot] + nodes[slot - 1], codes[at]]
            nodes[first] = self.successors[self.first_rows[first] + 1, codes[at]]
            first += self.width
        # It does not matter which strand has the site.
        nodes[self.width - 1] = nodes[self.slots - 1] = nodes[self.width - 1] | nodes[self.slots - 1]
        return at + 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def accepts(self, state: cython.p_ulonglong, pattern: cython.int, at_end: cython.bint) -> cython.bint:
        return not at_end and cython.cast(cython.p_ushort, state)[self.width - 1] != 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def forget(self, state: cython.p_ulonglong, pattern: cython.int) -> cython.void:
        memset(state, 0, 8 * self.state_size)
