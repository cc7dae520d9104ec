# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, has-type, attr-defined"
"""The vector g = (P + zQ)^steps · 1, whose entry for a state is E[z^N] over the next `steps` letters from there.

Q holds the chain's transitions that end an occurrence, and P the others. A *sweep* computes g a step at a time, as the
power method does, and holds it as scale × (base + values). With base 1, `values` keeps its relative accuracy however
close g is to 1, as it must when a step's growth is then raised to the power 10^9. Base 0 serves when g changes fast.
"""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, fabs, log, log2, sin
from cython.cimports.libc.string import memcpy
from cython.cimports.spatt.pmc.pgf.law import cexp, cexpm1, clog, clog1p
from cython.cimports.spatt.pmc.pgf.parts import divide, scale, size

from spatt.pmc.automaton.chain import PatternChain, Starts
from spatt.pmc.automaton.dfa import AT_END

_AT_END = cython.declare(cython.int, AT_END)
_TOLERANCE = cython.declare(cython.double, 1e-13)  # a bound on the relative change of a vector that has converged
_DENSE_STATES = cython.declare(cython.double, 1200)  # a guess at the largest matrix worth squaring


@cython.final
@cython.cclass
class Sweep:
    def __init__(self, chain: PatternChain, starts: Starts) -> None:
        self.states, self.letters = len(chain.contexts), chain.successors.shape[1]
        self.contexts, self.groups, self.successors = chain.contexts, chain.groups, chain.successors
        self.rejoined, self.marks, self.marked = chain.rejoined, chain.marks, chain.marks.nonzero()[0].astype(np.int32)
        self.start_states, self.bounds, self.probabilities = chain.start_states, starts.bounds, starts.probabilities
        self.entry_counts = chain.entry_counts
        self.storage = np.empty((3, self.states + 1), np.complex128)
        self.values = cython.address(self.storage[0, 0])
        self.spare = cython.address(self.storage[1, 0])
        self.earlier = cython.address(self.storage[2, 0])

    def aim(
        self, theta: cython.doublecomplex, y: cython.doublecomplex, given_theta: cython.doublecomplex
    ) -> cython.void:
        """Set z = e^θ = 1 + y, and e^given_theta for that of --given. The factors are indexed by marks."""
        self.factors[0], self.factors[1], self.factors[2] = 1, cexp(theta), cexp(given_theta)
        self.excesses[0], self.excesses[1], self.excesses[2] = 0, y, cexpm1(given_theta)
        self.factors[3] = self.factors[1] * self.factors[2]
        # Not from the other two, which would cancel where one factor is huge and the other tiny.
        self.excesses[3] = cexpm1(theta + given_theta) if given_theta != 0 else y
        # A tiny angle asks for derivatives, so then each part must converge on its own scale.
        self.coupling = fabs(theta.imag) if 0 < fabs(theta.imag) < 1e-12 and given_theta == 0 else 1

    def begin(self, base: cython.double) -> cython.void:
        self.base, self.shifted = base, 0
        for state in range(self.states):
            self.values[state] = 1 - base

    def mark(self, at_end: cython.bint) -> cython.void:
        """Multiply by z in each state where an occurrence ends; with `at_end`, those that need the record's end."""
        for index in range(self.marked.shape[0]):
            state: cython.int = self.marked[index]
            which: cython.int = self.marks[state] >> _AT_END * at_end & 3
            self.values[state] = self.factors[which] * self.values[state] + scale(self.excesses[which], self.base)

    def mark_beside(self, plain: Sweep, at_end: cython.bint) -> cython.void:
        """`mark`, where the values are the difference from those of `plain`, a sweep at z = 1."""
        for index in range(self.marked.shape[0]):
            state: cython.int = self.marked[index]
            which: cython.int = self.marks[state] >> _AT_END * at_end & 3
            self.values[state] = self.factors[which] * self.values[state] + self.excesses[which] * plain.values[state]

    def perturb(self) -> cython.void:
        """Disturb each value differently, so that the vector has a part in every mode, whatever their symmetries."""
        state: cython.Py_ssize_t
        y: cython.doublecomplex = scale(self.excesses[1], 1 / max(1.0, size(self.excesses[1])))
        for state in range(self.states):
            noise: cython.doublecomplex = scale(y, 0.1 * sin(state * state + 1.0))
            self.values[state] = self.values[state] + (self.base + self.values[state]) * noise

    def step(self, table: cython.p_const_double) -> cython.void:
        self.mark(at_end=False)
        self.average(table)

    def rescale(self) -> cython.double:
        """With base 0, bring the largest value to about 1; return the logarithm of what it was."""
        largest: cython.double = 1e-300
        for state in range(self.states):
            largest = max(largest, size(self.values[state]))
        for state in range(self.states):
            self.values[state] = scale(self.values[state], 1 / largest)
        return log(largest)

    def average(self, table: cython.p_const_double) -> cython.void:
        """Give each state the mean value of its successors, under a table of [context, letter]."""
        if self.letters == 4:
            _average(self, table, 4)
        elif self.letters == 20:
            _average(self, table, 20)
        else:
            _average(self, table, self.letters)
        self.values, self.spare = self.spare, self.values

    def rejoin(self) -> cython.void:
        """Step back over a circle's origin."""
        for state in range(self.states):
            self.spare[state] = self.values[self.rejoined[state]]
        self.values, self.spare = self.spare, self.values
        self.mark(at_end=True)

    def mean(self, start: cython.Py_ssize_t) -> cython.doublecomplex:
        total: cython.doublecomplex = 0
        pattern: cython.int
        for entry in range(self.bounds[start], self.bounds[start + 1]):
            value: cython.doublecomplex = self.values[self.start_states[entry]]
            for pattern in range(min(2, 2 * self.entry_counts.shape[0])):
                for _ in range(self.entry_counts[entry, pattern]):
                    value = self.factors[1 + pattern] * value + scale(self.excesses[1 + pattern], self.base)
            total += scale(value, self.probabilities[entry])
        return total

    def log_mean(self, start: cython.Py_ssize_t) -> cython.doublecomplex:
        """The logarithm of a start's value, less that of the scale; nan if base 1 has cancelled it."""
        total: cython.doublecomplex = self.mean(start)
        if not self.base:
            return clog(total)
        return clog1p(total) if size(1 + total) > 0.01 else NAN

    def normalise(self, start: cython.Py_ssize_t) -> cython.doublecomplex:
        """Make a start's value 1, and return the logarithm of what it was; nan if base 1 does not suit it."""
        total: cython.doublecomplex = self.mean(start)
        if self.base and not size(total) < 0.25:
            return NAN
        if not self.base and total == 0:
            return 0
        shift: cython.doublecomplex = scale(total, self.base)
        self.shifted += size(shift)
        inverse: cython.doublecomplex = divide(1, self.base + total)
        values: cython.p_doublecomplex = self.values
        for state in range(self.states):
            values[state] = (values[state] - shift) * inverse
        return clog1p(total) if self.base else clog(total)

    def repeats(self, growth: cython.doublecomplex) -> cython.bint:
        """Whether every value is as it was remembered."""
        return self.matches(self.earlier, growth, _TOLERANCE)

    def matches(
        self, other: cython.p_const_doublecomplex, growth: cython.doublecomplex, tolerance: cython.double
    ) -> cython.bint:
        """Whether every value is the other's, to that share of itself or, with base 1, of `growth`."""
        for state in range(self.states - 1, -1, -1):
            change: cython.doublecomplex = self.values[state] - other[state]
            real: cython.double = fabs(self.values[state].real) + self.base * fabs(growth.real)
            imag: cython.double = fabs(self.values[state].imag) + self.base * fabs(growth.imag)
            if not self.is_within(change, tolerance, real, imag):
                return False
        return True

    def is_within(
        self, change: cython.doublecomplex, share: cython.double, real: cython.double, imag: cython.double
    ) -> cython.bint:
        """Whether a change is at most that share of a number whose parts have these sizes."""
        if not fabs(change.real) <= share * (real + self.coupling * imag):
            return False
        return fabs(change.imag) <= share * (imag + self.coupling * real)

    def has_returned(self, growth: cython.doublecomplex, start: cython.Py_ssize_t, words: cython.int) -> cython.bint:
        """Whether the states in a start's phase, which has `words` contexts, are within 1e-10 of those remembered."""
        phase: cython.int = self.contexts[self.start_states[self.bounds[start]]] // words
        for state in range(self.states):
            allowed: cython.double = 1e-10 * (size(self.earlier[state]) + self.base * size(growth)) + 1e-290
            if self.contexts[state] // words == phase and not size(self.values[state] - self.earlier[state]) <= allowed:
                return False
        return True

    def remember(self) -> cython.void:
        memcpy(self.earlier, self.values, 16 * self.states)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _average(sweep: Sweep, table: cython.p_const_double, letters: cython.Py_ssize_t) -> cython.void:
    values: cython.p_doublecomplex = sweep.values
    averages: cython.p_doublecomplex = sweep.spare
    contexts: cython.p_const_int = cython.address(sweep.contexts[0])
    groups: cython.p_const_int = cython.address(sweep.groups[0])
    successors: cython.p_const_int = cython.address(sweep.successors[0, 0])
    letter: cython.Py_ssize_t
    for state in range(sweep.states):
        chances: cython.p_const_double = table + contexts[state] * letters
        targets: cython.p_const_int = successors + groups[state] * letters
        total: cython.doublecomplex = _four_terms(values, targets, chances) if letters >= 4 else 0
        for letter in range(4, letters - 3, 4):
            total += _four_terms(values, targets + letter, chances + letter)
        for letter in range(letters - letters % 4, letters):
            total += scale(values[targets[letter]], chances[letter])
        averages[state] = total


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _four_terms(
    values: cython.p_doublecomplex, at: cython.p_const_int, chances: cython.p_const_double
) -> cython.doublecomplex:
    """In pairs, so that no addition waits for a long chain of others."""
    first: cython.doublecomplex = scale(values[at[0]], chances[0]) + scale(values[at[1]], chances[1])
    return first + (scale(values[at[2]], chances[2]) + scale(values[at[3]], chances[3]))


def squaring_work(states: cython.double, vectors: cython.double, steps: cython.double) -> cython.double:
    """A guess at what dense powers cost in place of so many steps, in a sweep's multiplications."""
    return 5e5 + states * states * (states / 3 + vectors) * log2(steps + 2) if states <= _DENSE_STATES else INFINITY
