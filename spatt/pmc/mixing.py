# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""How a chain forgets its context. A *deviation* is T^steps[source, target] less the target's stationary chance."""

import cython
import numpy as np
from cython.cimports.libc.math import fabs

from spatt.arrays import Floats, Ints
from spatt.models.markov import MarkovChain
from spatt.workers import ordered_map

_WIDTH = cython.declare(cython.Py_ssize_t, 8)  # targets followed at once: a guess, one cache line


def exits_of(chain: MarkovChain) -> Floats:
    """The weight of all that can follow a context, as [phase of the next letter, context]."""
    return np.resize(chain.exits, chain.transitions.shape[:2])


def mixing_steps(chain: MarkovChain, tolerance: float, most: int) -> int | None:
    """After how many steps all later deviations, relative to the stationary law, sum to under `tolerance`.

    It follows a few pseudo-random sums of all the targets. None if it takes over `most` steps.
    """
    if chain.period > chain.phases:
        return None
    if chain.order == 0:
        return 0
    transitions, stationary = chain.transitions, chain.stationary
    phases, contexts, _ = transitions.shape
    # A rare target is the worst case, so each counts for as much as the others.
    signs = np.sin(np.arange(1.0, 1 + contexts * _WIDTH) ** 2).reshape(contexts, _WIDTH)
    deviations = signs / np.where(stationary[0] > 0, stationary[0], np.inf)[:, None]
    spare, earlier, exits = np.empty_like(deviations), np.inf, exits_of(chain)[0, :, None]
    for steps in range(0, most + 1, 2 * phases):
        deviations -= exits * (stationary[0] @ deviations)
        largest = np.abs(deviations).max()
        if steps and largest <= tolerance * (1 - min(1, largest / earlier) ** (0.5 / phases)):
            return steps
        earlier = largest
        for phase in list(range(phases - 1, -1, -1)) * 2:
            _step(transitions[phase], deviations, spare)
            deviations, spare = spare, deviations
    return None


def deviations(
    chain: MarkovChain, sources: Ints, targets: Ints, steps: int, tolerance: float, threads: int, phase: int = 0
) -> Floats:
    """[pair, step], from `order` steps on. The pairs are sorted by target, whose next letter is in that phase.

    `steps` is what the slowest targets need for `tolerance`. Others stop sooner, and leave zeros.
    """
    tables = chain.transitions[(phase - np.arange(chain.phases)) % chain.phases]  # by the steps back from the target
    stationary, exits = chain.stationary[phase], exits_of(chain)[phase]
    result = np.zeros((len(sources), steps))
    # No deviation ever grows, and the rest of them fall about geometrically, to the tolerance in `steps` steps.
    negligible = tolerance * min(1, 4 / (steps + 1))
    firsts = np.flatnonzero(np.diff(targets, prepend=-1))
    columns = np.cumsum(np.diff(targets, prepend=targets[:1]) != 0) % _WIDTH
    bounds = [*firsts[::_WIDTH].tolist(), len(targets)]

    def follow(group: int) -> None:
        pairs = slice(bounds[group], bounds[group + 1])
        chosen = targets[firsts[group * _WIDTH : (group + 1) * _WIDTH]]
        values = np.zeros((2, len(exits), _WIDTH))
        values[0, :, : len(chosen)] = -exits[:, None] * stationary[chosen]
        values[0, chosen, np.arange(len(chosen))] += 1
        floors = np.zeros(_WIDTH)
        floors[: len(chosen)] = negligible * stationary[chosen]
        _follow(tables, values, floors, sources[pairs] * _WIDTH + columns[pairs], chain.order, result[pairs])

    if steps:
        list(ordered_map(follow, range(len(bounds) - 1), threads if len(exits) > 256 else 1))
    return result


def _follow(
    tables: cython.const[cython.double][:, :, ::1],
    values: cython.double[:, :, ::1],
    floors: cython.const[cython.double][::1],
    entries: cython.const[cython.longlong][::1],
    skipped: cython.int,
    result: cython.double[:, ::1],
) -> None:
    step: cython.Py_ssize_t
    entry: cython.Py_ssize_t
    with cython.nogil:
        for step in range(1, skipped + result.shape[1]):
            _step(tables[step % tables.shape[0]], values[(step - 1) % 2], values[step % 2])
            if step >= skipped:
                current: cython.p_double = cython.address(values[step % 2, 0, 0])
                for pair in range(entries.shape[0]):
                    result[pair, step - skipped] = current[entries[pair]]
                entry = 0
                while entry < values.shape[1] * _WIDTH and fabs(current[entry]) <= floors[entry & (_WIDTH - 1)]:
                    entry += 1
                if entry == values.shape[1] * _WIDTH:
                    break


@cython.ccall
@cython.nogil
@cython.exceptval(check=False)
def _step(
    table: cython.const[cython.double][:, ::1], values: cython.double[:, ::1], averages: cython.double[:, ::1]
) -> cython.void:
    chances: cython.p_const_double = cython.address(table[0, 0])
    if table.shape[1] == 4:  # a constant lets the compiler unroll
        _average(chances, cython.address(values[0, 0]), cython.address(averages[0, 0]), table.shape[0], 4)
    else:
        _average(chances, cython.address(values[0, 0]), cython.address(averages[0, 0]), table.shape[0], table.shape[1])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _average(
    table: cython.p_const_double,
    values: cython.p_double,
    averages: cython.p_double,
    contexts: cython.Py_ssize_t,
    letters: cython.Py_ssize_t,
) -> cython.void:
    suffixes: cython.Py_ssize_t = contexts // letters
    oldest: cython.Py_ssize_t
    suffix: cython.Py_ssize_t
    letter: cython.Py_ssize_t
    column: cython.Py_ssize_t
    totals = cython.declare(cython.double[8])
    for suffix in range(suffixes):
        following: cython.p_double = values + suffix * letters * 8
        for oldest in range(letters):
            context: cython.Py_ssize_t = oldest * suffixes + suffix
            chances: cython.p_const_double = table + context * letters
            for column in range(8):
                totals[column] = chances[0] * following[column]
            for letter in range(1, letters):
                for column in range(8):
                    totals[column] += chances[letter] * following[letter * 8 + column]
            for column in range(8):
                averages[context * 8 + column] = totals[column]
