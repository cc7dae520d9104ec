# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""Vectors on the states (phase of the next letter, context), carried through a table of weights, forwards or back."""

import cython
import numpy as np
from cython.cimports.libc.math import fabs, log

from spatt.arrays import Floats

_NEGLIGIBLE = cython.declare(cython.double, 1e-290)  # a bound: below it floats lose digits, and are slow


def powers(
    table: cython.const[cython.double][:, :, ::1],
    first: Floats,
    forward: cython.bint,
    most: cython.Py_ssize_t,
    tolerance: cython.double,
    keeps_all: cython.bint = True,
) -> tuple[Floats, Floats, bool]:
    """The vector after 0, 1, 2, … steps, scaled to sum to 1; the logarithms of the scales; and whether it converged.

    It has converged once every entry is as it was a period of phases before, to `tolerance` of itself. Unless it
    `keeps_all`, the vectors are only those of the last period.
    """
    phases: cython.Py_ssize_t = table.shape[0]
    states: cython.Py_ssize_t = phases * table.shape[1]
    rows: cython.Py_ssize_t = most + 1 if keeps_all else phases + 1
    result, scales = np.empty((rows, states)), np.empty(most + 1)  # unwritten pages cost nothing
    result[0], scales[0] = first.ravel() / first.sum(), np.log(first.sum())
    vectors: cython.double[:, ::1] = result
    logs: cython.double[::1] = scales
    done: cython.Py_ssize_t = 0
    state: cython.Py_ssize_t
    converged: cython.bint = False
    with cython.nogil:
        while done < most and not converged:
            done += 1
            vector: cython.p_double = cython.address(vectors[done % rows, 0])
            total: cython.double = _step(table, cython.address(vectors[(done - 1) % rows, 0]), vector, forward) or 1
            logs[done] = logs[done - 1] + log(total)
            inverse: cython.double = 1 / max(total, _NEGLIGIBLE)
            for state in range(states):
                vector[state] = (vector[state] if vector[state] > _NEGLIGIBLE else 0) * inverse
            if done >= phases:
                earlier: cython.p_double = cython.address(vectors[(done - phases) % rows, 0])
                state = 0
                while state < states and fabs(vector[state] - earlier[state]) <= tolerance * vector[state]:
                    state += 1
                converged = state == states
    kept = result[: done + 1] if keeps_all else result[np.arange(max(0, done + 1 - phases), done + 1) % rows]
    return kept.reshape(len(kept), phases, -1), scales[: done + 1], converged


def accumulate(table: cython.const[cython.double][:, :, ::1], sources: cython.double[:, :, ::1]) -> None:
    """From the last on, add to each vector of `sources` the one after it, carried one step back."""
    states: cython.Py_ssize_t = table.shape[0] * table.shape[1]
    carried: cython.double[::1] = np.empty(states)
    time: cython.Py_ssize_t
    state: cython.Py_ssize_t
    with cython.nogil:
        for time in range(sources.shape[0] - 2, -1, -1):
            vector: cython.p_double = cython.address(sources[time, 0, 0])
            _step(table, vector + states, cython.address(carried[0]), False)
            for state in range(states):
                vector[state] += carried[state]


def add_flows(
    left: cython.const[cython.double][:, :, ::1],
    right: cython.const[cython.double][:, :, ::1],
    flows: cython.double[:, :, ::1],
) -> None:
    """To each step, add Σ left[t, the state that it leaves] × right[t, the one that it enters]."""
    phases: cython.Py_ssize_t = flows.shape[0]
    letters: cython.Py_ssize_t = flows.shape[2]
    time: cython.Py_ssize_t
    phase: cython.Py_ssize_t
    with cython.nogil:
        for time in range(left.shape[0]):
            for phase in range(phases):
                leaving: cython.p_const_double = cython.address(left[time, phase, 0])
                entering: cython.p_const_double = cython.address(right[time, (phase + 1) % phases, 0])
                sums: cython.p_double = cython.address(flows[phase, 0, 0])
                if letters == 4:  # a constant lets the compiler unroll
                    _add_products(leaving, entering, sums, flows.shape[1], 4)
                else:
                    _add_products(leaving, entering, sums, flows.shape[1], letters)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_products(
    leaving: cython.p_const_double,
    entering: cython.p_const_double,
    sums: cython.p_double,
    contexts: cython.Py_ssize_t,
    letters: cython.Py_ssize_t,
) -> cython.void:
    suffixes: cython.Py_ssize_t = contexts // letters
    oldest: cython.Py_ssize_t
    suffix: cython.Py_ssize_t
    letter: cython.Py_ssize_t
    for oldest in range(letters):
        for suffix in range(suffixes):
            weight: cython.double = leaving[oldest * suffixes + suffix]
            for letter in range(letters):
                sums[oldest * contexts + suffix * letters + letter] += weight * entering[suffix * letters + letter]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _step(
    table: cython.const[cython.double][:, :, ::1],
    source: cython.p_double,
    target: cython.p_double,
    forward: cython.bint,
) -> cython.double:
    """Set the target, and return its sum."""
    contexts: cython.Py_ssize_t = table.shape[1]
    phase: cython.Py_ssize_t
    total: cython.double = 0
    for phase in range(table.shape[0]):
        here: cython.Py_ssize_t = phase * contexts
        following: cython.Py_ssize_t = (phase + 1) % table.shape[0] * contexts
        weights: cython.p_const_double = cython.address(table[phase, 0, 0])
        read: cython.p_double = source + (here if forward else following)
        written: cython.p_double = target + (following if forward else here)
        if table.shape[2] == 4:  # a constant lets the compiler unroll
            total += _step_in_phase(weights, read, written, forward, contexts, 4)
        else:
            total += _step_in_phase(weights, read, written, forward, contexts, table.shape[2])
    return total


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _step_in_phase(
    weights: cython.p_const_double,
    source: cython.p_double,
    target: cython.p_double,
    forward: cython.bint,
    contexts: cython.Py_ssize_t,
    letters: cython.Py_ssize_t,
) -> cython.double:
    """A step leads from the context (oldest letter, suffix) to (suffix, newest letter)."""
    suffixes: cython.Py_ssize_t = contexts // letters
    suffix: cython.Py_ssize_t
    oldest: cython.Py_ssize_t
    newest: cython.Py_ssize_t
    value: cython.double
    total: cython.double = 0
    for suffix in range(suffixes):
        row: cython.p_const_double = weights + suffix * letters
        part: cython.double = 0
        for newest in range(letters if forward else 0):
            value = 0
            for oldest in range(letters):
                value += source[oldest * suffixes + suffix] * row[oldest * contexts + newest]
            target[suffix * letters + newest], part = value, part + value
        for oldest in range(0 if forward else letters):
            value = 0
            for newest in range(letters):
                value += row[oldest * contexts + newest] * source[suffix * letters + newest]
            target[oldest * suffixes + suffix], part = value, part + value
        total += part
    return total
