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
) -> tuple[Floats, Floats, bool]:
    """The vector after 0, 1, 2, … steps, scaled to sum to 1; the logarithms of the scales; and whether it converged.

    It has converged once every entry is as it was a period of phases before, to `tolerance` of itself.
    """
    phases: cython.Py_ssize_t = table.shape[0]
    states: cython.Py_ssize_t = phases * table.shape[1]
    result, scales = np.empty((most + 1, states)), np.empty(most + 1)  # unwritten pages cost nothing
    result[0], scales[0] = first.ravel() / first.sum(), np.log(first.sum())
    vectors: cython.double[:, ::1] = result
    logs: cython.double[::1] = scales
    done: cython.Py_ssize_t = 0
    state: cython.Py_ssize_t
    converged: cython.bint = False
    with cython.nogil:
        while done < most and not converged:
            done += 1
            vector: cython.p_double = cython.address(vectors[done, 0])
            _step(table, vector - states, vector, forward)
            total: cython.double = 0
            for state in range(states):
                total += vector[state]
            total = total or 1
            logs[done] = logs[done - 1] + log(total)
            converged = done >= phases
            for state in range(states):
                vector[state] = vector[state] / total if vector[state] > _NEGLIGIBLE else 0
                if converged:
                    converged = fabs(vector[state] - vector[state - phases * states]) <= tolerance * vector[state]
    return result[: done + 1].reshape(done + 1, phases, -1), scales[: done + 1], converged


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


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _step(
    table: cython.const[cython.double][:, :, ::1],
    source: cython.p_double,
    target: cython.p_double,
    forward: cython.bint,
) -> cython.void:
    contexts: cython.Py_ssize_t = table.shape[1]
    letters: cython.Py_ssize_t = table.shape[2]
    phase: cython.Py_ssize_t
    context: cython.Py_ssize_t
    letter: cython.Py_ssize_t
    for context in range(table.shape[0] * contexts):
        target[context] = 0
    for phase in range(table.shape[0]):
        following: cython.Py_ssize_t = (phase + 1) % table.shape[0] * contexts
        shifted: cython.Py_ssize_t = 0
        for context in range(contexts):
            row: cython.p_const_double = cython.address(table[phase, context, 0])
            state: cython.Py_ssize_t = phase * contexts + context
            for letter in range(letters):
                if forward:
                    target[following + shifted + letter] += source[state] * row[letter]
                else:
                    target[state] += row[letter] * source[following + shifted + letter]
            shifted = 0 if shifted + letters == contexts else shifted + letters
