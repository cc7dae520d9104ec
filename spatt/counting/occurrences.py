# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""The occurrences of patterns, as their matcher finds them."""

import cython
import numpy as np
from cython.cimports.libc.string import memset
from cython.cimports.spatt.patterns.matcher import Matcher

from spatt.arrays import Ints
from spatt.counting.rules import Rules
from spatt.sequences.blocks import RECORD_END, Block

_RECORD_END = cython.declare(cython.uchar, RECORD_END)


@cython.cclass
class OccurrenceCounter:
    """Takes the blocks of one stream in order."""

    matcher: Matcher
    renewal: cython.bint
    presence: cython.bint
    phases: cython.int
    phase: cython.int
    state: cython.ulonglong[::1]
    totals: cython.longlong[::1]
    last_record: cython.longlong[::1]
    last_offset: cython.longlong[::1]
    ends: cython.longlong[:, ::1]
    kept: cython.Py_ssize_t

    def __init__(self, matcher: Matcher, rules: Rules) -> None:
        self.matcher, self.renewal, self.presence, self.phases = matcher, rules.renewal, rules.presence, rules.phases
        self.phase = -1 if rules.phase is None else rules.phase
        self.state = np.zeros(matcher.state_size, np.uint64)
        self.totals = np.zeros(matcher.patterns, np.int64)
        self.last_record = np.full(matcher.patterns, -1)
        self.last_offset = np.full(matcher.patterns, -1)

    def counts(self) -> Ints:
        return np.asarray(self.totals)

    def add(self, block: Block) -> None:
        self.kept = -1
        self._scan(block)

    def ends_in(self, block: Block) -> Ints:
        """Add the block, and give a row for each end counted: pattern, record, offset, index in `block.codes`."""
        ends = np.empty(((len(block.codes) + 1) * self.matcher.patterns, 4), np.int64)  # unused pages are free
        self.ends, self.kept = ends, 0
        self._scan(block)
        self.ends = ends = ends[: self.kept].copy()  # many counters must not each keep so much room
        return ends

    def _scan(self, block: Block) -> None:
        view: cython.const[cython.uchar][::1] = block.codes
        codes: cython.p_const_uchar = cython.address(view[0])
        state: cython.p_ulonglong = cython.address(self.state[0])
        lead: cython.Py_ssize_t = block.lead
        end: cython.Py_ssize_t = view.shape[0]
        record: cython.longlong = block.record
        origin: cython.longlong = lead - block.offset
        at: cython.Py_ssize_t = 0
        with cython.nogil:
            if origin == lead:
                # On a circle, matches that began in the history go on.
                while at < lead:
                    if codes[at] < self.matcher.letters:
                        at = self.matcher.run(state, codes, at, lead)
                    else:
                        memset(state, 0, 8 * self.state.shape[0])
                        at += 1
                self.matcher.open_record(state)
            at = lead
            while at < end:
                if codes[at] < self.matcher.letters:
                    at = self.matcher.run(state, codes, at, end)
                    self._count(record, at - 1 - origin, at - 1, False)
                    continue
                if codes[at] == _RECORD_END and self.matcher.closes_record:
                    self._count(record, at - 1 - origin, at - 1, True)
                memset(state, 0, 8 * self.state.shape[0])
                if codes[at] == _RECORD_END:
                    record += 1
                    origin = at + 1
                    if origin < end:
                        self.matcher.open_record(state)
                at += 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _count(
        self, record: cython.longlong, offset: cython.longlong, index: cython.Py_ssize_t, at_end: cython.bint
    ) -> cython.void:
        if offset < 0 or (self.phase >= 0 and offset % self.phases != self.phase):
            return
        for pattern in range(self.matcher.patterns):
            if not self.matcher.accepts(cython.address(self.state[0]), pattern, at_end):
                continue
            if self.last_record[pattern] == record and (self.presence or self.last_offset[pattern] == offset):
                continue
            self.last_record[pattern], self.last_offset[pattern] = record, offset
            self.totals[pattern] += 1
            if self.renewal:
                self.matcher.forget(cython.address(self.state[0]), pattern)
            if self.kept >= 0:
                self.ends[self.kept, 0] = pattern
                self.ends[self.kept, 1] = record
                self.ends[self.kept, 2] = offset
                self.ends[self.kept, 3] = index
                self.kept += 1
