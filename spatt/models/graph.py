# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""Loops over the graph of a chain. A state is phase × contexts + context, and each positive weight is an edge."""

from typing import NamedTuple

import cython
import numpy as np

from spatt.arrays import Bools, Floats, Indices


class Classes(NamedTuple):
    """The sets of states that all lead to one another."""

    of_state: Indices
    is_closed: Bools
    period: Indices  # 0 for a class with no cycle
    states: Indices  # all of them, in an order that most edges follow


def find_classes(table: Floats) -> Classes:
    """The communicating classes of weights given as [phase, context, letter], by Tarjan's search in linear time."""
    phases: cython.int = table.shape[0]
    contexts: cython.int = table.shape[1]
    letters: cython.int = table.shape[2]
    size: cython.int = phases * contexts
    weights: cython.const[cython.double][:, ::1] = np.ascontiguousarray(table).reshape(size, letters)
    results = np.zeros((4, size), np.intc)
    label: cython.int[::1] = results[0]
    leaks: cython.int[::1] = results[1]
    period: cython.int[::1] = results[2]
    finished: cython.int[::1] = results[3]
    work: cython.int[:, ::1] = np.zeros((6, size), np.intc)
    rank: cython.p_int = cython.address(work[0, 0])
    lowest: cython.p_int = cython.address(work[1, 0])
    depth: cython.p_int = cython.address(work[2, 0])
    path: cython.p_int = cython.address(work[3, 0])
    tried: cython.p_int = cython.address(work[4, 0])
    waiting: cython.p_int = cython.address(work[5, 0])
    visited: cython.int = 0
    held: cython.int = 0
    classes: cython.int = 0
    unfinished: cython.int = size
    root: cython.int
    letter: cython.int
    with cython.nogil:
        for root in range(size):
            level: cython.int = -1 if rank[root] else 0
            path[0] = root
            while level >= 0:
                state: cython.int = path[level]
                if not rank[state]:
                    visited += 1
                    rank[state] = lowest[state] = visited
                    label[state], depth[state], tried[level], waiting[held] = -1, level, 0, state
                    held += 1
                if tried[level] == letters:
                    unfinished -= 1
                    finished[unfinished] = state
                    level -= 1
                    if lowest[state] == rank[state]:
                        while label[state] < 0:
                            held -= 1
                            label[waiting[held]] = classes
                        classes += 1
                    continue
                if weights[state, tried[level]] > 0:
                    target: cython.int = _follow(state, tried[level], phases, contexts, letters)
                    if not rank[target]:
                        level += 1
                        path[level] = target
                        continue
                    if label[target] < 0:
                        lowest[state] = min(lowest[state], lowest[target])
                tried[level] += 1
        for state in range(size):
            for letter in range(letters):
                if weights[state, letter] > 0:
                    target = _follow(state, letter, phases, contexts, letters)
                    if label[target] != label[state]:
                        leaks[label[state]] = 1
                    elif period[label[state]] != 1:
                        period[label[state]] = _gcd(period[label[state]], abs(depth[state] + 1 - depth[target]))
    return Classes(results[0], results[1, :classes] == 0, results[2, :classes], results[3])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _follow(
    state: cython.int, letter: cython.int, phases: cython.int, contexts: cython.int, letters: cython.int
) -> cython.int:
    return (state // contexts + 1) % phases * contexts + (state * letters + letter) % contexts


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _gcd(first: cython.int, second: cython.int) -> cython.int:
    while second:
        first, second = second, first % second
    return first


def balance(table: Floats) -> Floats:
    """The law x with x Q = 0 for the irreducible rates off the diagonal of `table`, which is overwritten.

    Grassmann, Taksar and Heyman's elimination never subtracts, so every entry is right to a few rounding errors
    however slowly the chain mixes.
    """
    rates: cython.double[:, ::1] = table
    size: cython.Py_ssize_t = rates.shape[0]
    result = np.ones(size)
    law: cython.double[::1] = result
    last: cython.Py_ssize_t
    row: cython.Py_ssize_t
    column: cython.Py_ssize_t
    with cython.nogil:
        for last in range(size - 1, 0, -1):
            leaving: cython.double = 0
            for column in range(last):
                leaving += rates[last, column]
            for row in range(last):
                if rates[row, last] > 0:
                    share: cython.double = rates[row, last] / leaving
                    rates[row, last] = share
                    for column in range(last):
                        rates[row, column] += share * rates[last, column]
        for last in range(1, size):
            law[last] = 0
            for row in range(last):
                law[last] += law[row] * rates[row, last]
    return result / result.sum()


def sweep(
    law: cython.double[::1],
    sources: cython.int[::1],
    targets: cython.int[::1],
    rates: cython.double[::1],
    leaving: cython.double[::1],
) -> None:
    """One Gauss-Seidel pass over edges sorted by target: each state's law becomes its inflow over its rate out."""
    inflow: cython.double = 0
    edge: cython.Py_ssize_t
    edges: cython.Py_ssize_t = rates.shape[0]
    with cython.nogil:
        for edge in range(edges):
            inflow += law[sources[edge]] * rates[edge]
            if edge + 1 == edges or targets[edge + 1] != targets[edge]:
                law[targets[edge]] = inflow / leaving[targets[edge]]
                inflow = 0
