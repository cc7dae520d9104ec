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
    """The communicating classes of weights given as [phase, context, letter], by Tarjan's search in linear time.

    A stack of tables is one graph, with each table's states, and classes, after those of the last.
    """
    letters: cython.int = table.shape[table.ndim - 1]
    size: cython.int = table.size // letters
    weights: cython.const[cython.double][:, ::1] = np.ascontiguousarray(table).reshape(size, letters)
    firsts: cython.const[cython.int][::1] = _first_targets(table)
    stride: cython.int = table.shape[table.ndim - 2] > 1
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
    target: cython.int
    low: cython.int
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
                # Whether a weight is 0 is past guessing, so the loops over letters do not branch on it.
                letter, low = tried[level], lowest[state]
                while letter < letters:
                    target = firsts[state] + stride * letter
                    is_edge: cython.int = weights[state, letter] > 0
                    if is_edge & (rank[target] == 0):
                        break
                    low = min(low, lowest[target] + size * (1 - (is_edge & (label[target] < 0))))
                    letter += 1
                tried[level], lowest[state] = letter, low
                if letter < letters:
                    level += 1
                    path[level] = target
                else:
                    unfinished -= 1
                    finished[unfinished] = state
                    level -= 1
                    if lowest[state] == rank[state]:
                        while label[state] < 0:
                            held -= 1
                            label[waiting[held]] = classes
                        classes += 1
        for state in range(size):
            own: cython.int = label[state]
            leaving: cython.int = 0
            for letter in range(letters):
                leaving |= (weights[state, letter] > 0) & (label[firsts[state] + stride * letter] != own)
            leaks[own] |= leaving
            for letter in range(letters if period[own] != 1 else 0):
                target = firsts[state] + stride * letter
                if weights[state, letter] > 0 and label[target] == own:
                    period[own] = _gcd(period[own], abs(depth[state] + 1 - depth[target]))
    return Classes(results[0], results[1, :classes] == 0, results[2, :classes], results[3])


def _first_targets(table: Floats) -> Indices:
    """Where letter 0 leads from each state. From order 1 up, the other letters lead to the states after that."""
    *_, phases, contexts, letters = table.shape
    tables = np.arange(0, table.size // letters, phases * contexts, dtype=np.intc)
    following = np.arange(1, phases + 1, dtype=np.intc) % phases * contexts
    shifted = np.arange(contexts, dtype=np.intc) * letters % contexts
    return np.add.outer(np.add.outer(tables, following), shifted).ravel()


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _gcd(first: cython.int, second: cython.int) -> cython.int:
    while second:
        first, second = second, first % second
    return first


def balance(table: Floats) -> Floats:
    """The law x with x Q = 0 for the irreducible rates off the diagonal of `table`, which is overwritten."""
    rates: cython.double[:, ::1] = table
    law: cython.double[::1] = np.empty(len(table))
    with cython.nogil:
        _eliminate(cython.address(rates[0, 0]), rates.shape[0], cython.address(law[0]))
    return np.asarray(law)


def balances(tables: Floats, recurrent: Indices) -> Floats:
    """The stationary chance of each of the `recurrent` states of a stack of small tables, at order 1 or more.

    Each table has one class of them, and they stand together. A negative chance, as a drift may give just past a
    record, counts as 0.
    """
    letters: cython.int = tables.shape[tables.ndim - 1]
    states: cython.int = tables.shape[tables.ndim - 2] * tables.shape[tables.ndim - 3]
    weights: cython.const[cython.double][:, ::1] = np.ascontiguousarray(tables).reshape(-1, letters)
    firsts: cython.const[cython.int][::1] = _first_targets(tables)
    members: cython.const[cython.int][::1] = recurrent
    bounds: cython.longlong[::1] = np.flatnonzero(np.diff(recurrent // states, prepend=-1, append=-1))
    places: cython.int[::1] = np.zeros(weights.shape[0], np.intc)
    rates: cython.double[::1] = np.empty(np.diff(bounds).max(initial=0) ** 2)
    law: cython.double[::1] = np.empty(len(recurrent))
    table: cython.Py_ssize_t
    row: cython.Py_ssize_t
    letter: cython.int
    with cython.nogil:
        for table in range(bounds.shape[0] - 1):
            own: cython.p_const_int = cython.address(members[bounds[table]])
            size: cython.Py_ssize_t = bounds[table + 1] - bounds[table]
            rates[: size * size] = 0
            for row in range(size):
                places[own[row]] = row
            for row in range(size):
                for letter in range(letters):
                    rates[row * size + places[firsts[own[row]] + letter]] += max(0.0, weights[own[row], letter])
            _eliminate(cython.address(rates[0]), size, cython.address(law[bounds[table]]))
    return np.asarray(law)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _eliminate(rates: cython.p_double, size: cython.Py_ssize_t, law: cython.p_double) -> cython.void:
    """Grassmann, Taksar and Heyman's elimination never subtracts, so every entry is right to a few rounding errors
    however slowly the chain mixes."""
    last: cython.Py_ssize_t
    row: cython.Py_ssize_t
    column: cython.Py_ssize_t
    for last in range(size - 1, 0, -1):
        leaving: cython.double = 0
        for column in range(last):
            leaving += rates[last * size + column]
        for row in range(last):
            if rates[row * size + last] > 0:
                share: cython.double = rates[row * size + last] / leaving
                rates[row * size + last] = share
                for column in range(last):
                    rates[row * size + column] += share * rates[last * size + column]
    total: cython.double = 1
    law[0] = 1
    for last in range(1, size):
        law[last] = 0
        for row in range(last):
            law[last] += law[row] * rates[row * size + last]
        total += law[last]
    for row in range(size):
        law[row] /= total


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
