# mypy: disable-error-code="valid-type, untyped-decorator, empty-body, no-any-return"
"""All that counting and the construction of a DFA know of patterns. Each kind of pattern extends `Matcher`."""

import cython


@cython.cclass
class Matcher:
    """Finds where matches of some `patterns` end. `opens_record` and `closes_record` say if any has that anchor.

    The caller holds the state: `state_size` machine words, all 0 at a segment's start. Equal states are one state of
    the DFA, so a state should keep only what can still decide a match.
    """

    def __init__(self, letters: int, patterns: int, state_size: int, opens_record: bool, closes_record: bool) -> None:
        self.letters, self.patterns, self.state_size = letters, patterns, state_size
        self.opens_record, self.closes_record = opens_record, closes_record

    def letter_classes(self) -> list[int]:
        """Each letter's class, numbered from 0 without a gap. Letters in one class act alike on every state."""
        return list(range(self.letters))

    def run(
        self, state: cython.p_ulonglong, codes: cython.p_const_uchar, at: cython.Py_ssize_t, end: cython.Py_ssize_t
    ) -> cython.Py_ssize_t:
        """Read letters until one may end a match or the next code is no letter; return the position reached."""

    def open_record(self, state: cython.p_ulonglong) -> cython.void:
        """Note that the next letter is a record's first."""

    def accepts(self, state: cython.p_ulonglong, pattern: cython.int, at_end: cython.bint) -> cython.bint:
        """Whether a match ends here; with `at_end`, one that must close the record."""

    def forget(self, state: cython.p_ulonglong, pattern: cython.int) -> cython.void:
        """Drop a pattern's matches under way, as renewal counting does after an occurrence."""


@cython.final
@cython.cclass
class Pair(Matcher):
    """Two matchers of any kinds as one, with the first one's patterns first. It reads a letter at a time."""

    first: Matcher
    second: Matcher

    def __init__(self, first: Matcher, second: Matcher) -> None:
        self.first, self.second = first, second
        opens, closes = first.opens_record or second.opens_record, first.closes_record or second.closes_record
        size = first.state_size + second.state_size
        Matcher.__init__(self, first.letters, first.patterns + second.patterns, size, opens, closes)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def run(
        self, state: cython.p_ulonglong, codes: cython.p_const_uchar, at: cython.Py_ssize_t, end: cython.Py_ssize_t
    ) -> cython.Py_ssize_t:
        self.first.run(state, codes, at, at + 1)
        return self.second.run(state + self.first.state_size, codes, at, at + 1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def open_record(self, state: cython.p_ulonglong) -> cython.void:
        self.first.open_record(state)
        self.second.open_record(state + self.first.state_size)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def accepts(self, state: cython.p_ulonglong, pattern: cython.int, at_end: cython.bint) -> cython.bint:
        if pattern < self.first.patterns:
            return self.first.accepts(state, pattern, at_end)
        return self.second.accepts(state + self.first.state_size, pattern - self.first.patterns, at_end)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def forget(self, state: cython.p_ulonglong, pattern: cython.int) -> cython.void:
        if pattern < self.first.patterns:
            self.first.forget(state, pattern)
        else:
            self.second.forget(state + self.first.state_size, pattern - self.first.patterns)
