# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""The pattern Markov chain (PMC): the reachable pairs of an automaton's state and a model's context (Nuel, 5.3).

Here a context includes the phase of the next letter: phase × letters^order + the last letters' code.
"""

from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.spatt.pmc.automaton.states import StateTable

from spatt.arrays import Bools, Codes, Floats, Indices, Ints
from spatt.pmc.automaton.dfa import AT_END, PATTERN, Dfa

IN_CONTEXT = -1  # the known letters of a start differ from entry to entry: they are the last of its context


class Starts(NamedTuple):
    """The ways in which segments start, whatever the pattern. Start i has entries bounds[i] to bounds[i + 1]."""

    prefixes: Ints  # [start, (phase, opens the record, number of known letters, their code or IN_CONTEXT)]
    bounds: Ints
    contexts: Ints  # after the known letters
    probabilities: Floats


class PatternChain(NamedTuple):
    """A letter leads from state s to successors[groups[s], letter], with the probability that contexts[s] gives it."""

    dfa_states: Indices
    contexts: Indices
    groups: Indices  # states that differ only in the context's oldest letter have the same successors
    successors: Indices
    marks: Codes  # as in `Dfa`
    rejoined: Indices  # on a circle, the state after passing the origin
    start_states: Indices  # for each entry of the starts
    start_counts: Ints  # [start, pattern]: the occurrences within its known letters
    entry_counts: Ints  # [entry, pattern]: the same for starts IN_CONTEXT; empty if there is no such occurrence

    @property
    def size(self) -> int:
        return len(self.contexts)

    def finals(self, at_end: bool = False) -> Bools:
        """Which states end an occurrence of the pattern; with `at_end`, one that must close the record."""
        return np.asarray(self.marks & PATTERN << AT_END * at_end, bool)


def pattern_chain(dfa: Dfa, possible: Codes, starts: Starts, circular: bool, max_states: int) -> PatternChain:
    """`possible[context, letter]` is 0 where no model draws that letter; such a step points at state 0."""
    following: cython.const[cython.int][:, ::1] = dfa.successors
    columns: cython.const[cython.int][::1] = dfa.columns
    marks: cython.const[cython.uchar][::1] = dfa.marks
    dfa_starts: cython.const[cython.int][::1] = dfa.starts
    drawn: cython.const[cython.uchar][:, ::1] = possible
    prefixes: cython.const[cython.longlong][:, ::1] = starts.prefixes
    bounds: cython.const[cython.longlong][::1] = starts.bounds
    contexts: cython.const[cython.longlong][::1] = starts.contexts
    letters: cython.int = drawn.shape[1]
    phases: cython.int = dfa_starts.shape[0]
    words: cython.int = drawn.shape[0] // phases
    suffixes: cython.int = max(1, words // letters)
    origin: cython.int = following.shape[1] - 1
    wraps: cython.bint = circular
    start_states, start_counts = np.empty(contexts.shape[0], np.int32), np.zeros((prefixes.shape[0], 2), np.int64)
    entries: cython.int[::1] = start_states
    counts: cython.longlong[:, ::1] = start_counts
    entry_counts = np.zeros((contexts.shape[0] * bool((starts.prefixes[:, 3] < 0).any()), 2), np.int64)
    own_counts: cython.longlong[:, ::1] = entry_counts
    states: StateTable = StateTable(1, 4, max_states)  # linked to: DFA state, context, group, rejoined state
    groups: StateTable = StateTable(1, letters, max_states)
    start: cython.Py_ssize_t
    letter: cython.int
    node: cython.int = 0
    state: cython.Py_ssize_t = 0
    with cython.nogil:
        for start in range(prefixes.shape[0]):
            for index in range(bounds[start], bounds[start + 1]):
                is_own: cython.bint = prefixes[start, 3] < 0
                if is_own or index == bounds[start]:
                    code: cython.longlong = contexts[index] if is_own else prefixes[start, 3]
                    found: cython.p_longlong = (
                        cython.address(own_counts[index, 0]) if is_own else cython.address(counts[start, 0])
                    )
                    node = dfa_starts[prefixes[start, 0]]
                    if prefixes[start, 1]:
                        node = following[node, origin]
                    place: cython.longlong = 1
                    for _ in range(prefixes[start, 2]):
                        place *= letters
                    while place > 1:
                        place //= letters
                        node = following[node, columns[code // place % letters]]
                        found[0] += marks[node] & 1
                        found[1] += marks[node] >> 1 & 1
                entries[index] = _number(states, node, contexts[index])
        while state < states.size:
            node = states.keys[state] >> 32
            context: cython.int = states.keys[state] & 0x7FFFFFFF
            phase: cython.int = context // words
            group: cython.Py_ssize_t = _number(groups, node, phase * words + context % suffixes)
            shifted: cython.int = (phase + 1) % phases * words + context % suffixes * letters % words
            for letter in range(letters):
                if drawn[context, letter] and groups.links[group * letters + letter] < 0:
                    groups.links[group * letters + letter] = _number(
                        states, following[node, columns[letter]], shifted + (letter if words > 1 else 0)
                    )
            rejoined: cython.int = _number(states, following[node, origin], context % words) if wraps else state
            links: cython.p_int = states.links + 4 * state
            links[0], links[1], links[2], links[3] = node, context, group, rejoined
            state += 1
        for index in range(groups.size * letters):
            groups.links[index] = max(0, groups.links[index])
    table = states.link_array().T.copy()
    entered = start_states, start_counts, entry_counts if entry_counts.any() else entry_counts[:0]
    return PatternChain(table[0], table[1], table[2], groups.link_array(), dfa.marks[table[0]], table[3], *entered)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1, check=False)
def _number(table: StateTable, node: cython.ulonglong, context: cython.ulonglong) -> cython.int:
    key: cython.ulonglong = node << 32 | context
    return table.number(cython.address(key))
