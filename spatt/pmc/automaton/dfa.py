# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""The minimal deterministic automaton (DFA) that counts a pattern, and perhaps that of --given (Nuel, 4.2)."""

from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.libc.string import memcpy
from cython.cimports.spatt.patterns.matcher import Matcher
from cython.cimports.spatt.pmc.automaton.states import StateTable

from spatt.arrays import Codes, Indices
from spatt.counting.rules import Rules

# The bits of a state's marks. Entering the state is an occurrence of the pattern, or of that of --given.
# Shifted by AT_END, they are for the occurrences that count only if the record ends there.
PATTERN, GIVEN, AT_END = 1, 2, 2


class Dfa(NamedTuple):
    successors: Indices  # [state, column]; the last column is the start of a record, which a circle also passes
    columns: Indices  # of each letter; letters that no position tells apart share one
    marks: Codes
    starts: Indices  # of a segment, by the phase of its first letter


def minimal_dfa(matcher: Matcher, rules: Rules, max_states: int) -> Dfa:
    return _minimised(_determinised(matcher, rules, max_states))


def _determinised(matcher: Matcher, rules: Rules, max_states: int) -> Dfa:
    """The subset construction. A key is the matcher's state, then 8 bits of marks and the next letter's phase."""
    columns = matcher.letter_classes()
    examples: cython.const[cython.uchar][::1] = bytes([columns.index(column) for column in range(max(columns) + 1)])
    degree: cython.int = examples.shape[0] + 1
    renewal: cython.bint = rules.renewal
    circular: cython.bint = rules.circular
    phases: cython.int = 1 if rules.phase is None else rules.phases
    counted_phase: cython.int = rules.phase or 0
    size: cython.int = matcher.state_size
    at_end: cython.int = AT_END
    # Renewal starts afresh at a circle's origin, from the matches under way there: a second copy never forgets them.
    last_copy: cython.int = size if renewal and circular else 0
    width: cython.int = last_copy + size + 1
    table: StateTable = StateTable(width, degree, max_states)
    scratch: cython.ulonglong[::1] = np.zeros(width, np.uint64)
    key: cython.p_ulonglong = cython.address(scratch[0])
    starts = np.empty(rules.phases, np.int32)
    for first_phase in range(rules.phases):
        key[width - 1] = first_phase % phases << 8
        starts[first_phase] = table.number(key)
    state: cython.Py_ssize_t = 0
    column: cython.int
    pattern: cython.int
    index: cython.int
    with cython.nogil:
        while state < table.size:
            for column in range(degree):
                memcpy(key, table.keys + state * width, 8 * width)
                phase: cython.int = key[width - 1] >> 8
                key[width - 1] = 0
                if column == degree - 1:
                    for index in range(size):
                        key[index] = key[last_copy + index] if circular else 0
                    matcher.open_record(key)
                    for index in range(last_copy):
                        key[last_copy + index] = key[index]
                else:
                    matcher.run(key, cython.address(examples[column]), 0, 1)
                    if last_copy:
                        matcher.run(key + last_copy, cython.address(examples[column]), 0, 1)
                    key[width - 1] = (phase + 1) % phases << 8
                    for pattern in range(matcher.patterns if phase == counted_phase else 0):
                        if matcher.accepts(key, pattern, False):
                            key[width - 1] |= 1 << pattern
                            if renewal:
                                matcher.forget(key, pattern)
                        elif matcher.accepts(key, pattern, True):
                            key[width - 1] |= 1 << pattern << at_end
                successor: cython.int = table.number(key)
                table.links[state * degree + column] = successor
            state += 1
    marks = table.key_array()[:, width - 1].astype(np.uint8)
    return Dfa(table.link_array(), np.array(columns, np.int32), marks, starts)


def _minimised(dfa: Dfa) -> Dfa:
    """Moore's refinement: states stay together while their successors do. It takes a round per letter of a match."""
    successors: cython.const[cython.int][:, ::1] = dfa.successors
    states: cython.Py_ssize_t = successors.shape[0]
    degree: cython.int = successors.shape[1]
    work = np.zeros((4, max(states, 16)), np.int32)
    work[0, :states] = dfa.marks
    rows: cython.int[:, ::1] = work
    blocks: cython.p_int = cython.address(rows[0, 0])
    refined: cython.p_int = cython.address(rows[1, 0])
    sizes: cython.p_int = cython.address(rows[2, 0])
    delegates: cython.p_int = cython.address(rows[3, 0])
    count: cython.Py_ssize_t = 0
    previous: cython.Py_ssize_t = -1
    scratch: cython.ulonglong[::1] = np.zeros(degree // 2 + 1, np.uint64)
    signature: cython.p_int = cython.cast(cython.p_int, cython.address(scratch[0]))
    while count != previous:
        table: StateTable = StateTable(scratch.shape[0], 1, 2**30)
        previous, count = count, 0
        with cython.nogil:
            for state in range(states):
                block: cython.int = count
                if sizes[blocks[state]] != 1:  # a state that is alone has nothing to split from
                    for column in range(degree):
                        signature[column] = blocks[successors[state, column]]
                    signature[degree] = blocks[state]
                    entry: cython.int = table.number(cython.address(scratch[0]))
                    if table.links[entry] < 0:
                        table.links[entry] = count
                    block = table.links[entry]
                if block == count:
                    delegates[count] = state
                    count += 1
                refined[state] = block
            for state in range(count):
                sizes[state] = 0
            for state in range(states):
                blocks[state] = refined[state]
                sizes[refined[state]] += 1
    if count == states:
        return dfa
    block_of, kept = work[0], work[3, :count]
    return Dfa(block_of[dfa.successors[kept]], dfa.columns, dfa.marks[kept], block_of[dfa.starts])
