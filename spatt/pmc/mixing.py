# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""How a chain forgets its context. A *deviation* is T^steps[source, target] less the target's stationary chance."""

import cython
import numpy as np
from cython.cimports.libc.math import fabs

from spatt.arrays import Floats, Ints
from spatt.models.markov import MarkovChain
from spatt.workers import ordered_map

_WIDTH = cython.declare(cython.Py_ssize_t, 8)  # targets followed at once: a guess, one cache line
_FEW_CONTEXTS = 256  # a guess: up to so many, threads cost more than they save
_GROUPS_AT_ONCE = 16  # a guess: enough to hide the cost of a task
LEAST_ROUGH_TOLERANCE = 1e-4  # a measurement: ten times what single precision loses of the deviations' sum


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
    transitions, stationary = chain.transitions.copy(), chain.stationary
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
            _step[cython.double](transitions[phase], deviations, spare)
            deviations, spare = spare, deviations
    return None


def deviations(
    chain: MarkovChain, sources: Ints, targets: Ints, steps: int, tolerance: float, threads: int, phase: int = 0
) -> Floats:
    """[pair, step], from `order` steps on. The pairs are sorted by target, whose next letter is in that phase.

    `steps` is what the slowest targets need for `tolerance`. Others stop sooner, and leave zeros.
    """
    # No deviation ever grows, and the rest of them fall about geometrically, to the tolerance in `steps` steps.
    negligible = np.full(len(targets), tolerance * min(1, 4 / (steps + 1)))
    return _deviations(chain, sources, targets, steps, negligible, threads, phase, np.float64)


def rough_deviations(
    chain: MarkovChain, sources: Ints, targets: Ints, steps: int, tolerances: Floats, threads: int
) -> Floats:
    """The same in single precision, with a tolerance for each pair. `steps` is what the least may need.

    A target that the stationary chain never reaches is not followed.
    """
    # The slowest deviations fall by a factor e in so many steps, so all the rest sum to about as many times the last.
    lasting = max(2.0, steps / -np.log(LEAST_ROUGH_TOLERANCE))
    negligible = np.where(chain.stationary[0, targets] > 0, tolerances / lasting, np.inf)
    return _deviations(chain, sources, targets, steps, negligible, threads, 0, np.float32)


def _deviations(
    chain: MarkovChain,
    sources: Ints,
    targets: Ints,
    steps: int,
    negligible: Floats,
    threads: int,
    phase: int,
    kind: type,
) -> Floats:
    result = np.zeros((len(sources), steps))
    if not (steps and len(targets) and chain.order):
        return result
    # By the steps back from the target.
    tables: Floats = chain.transitions[(phase - np.arange(chain.phases)) % chain.phases].astype(kind)
    stationary, exits = chain.stationary[phase], exits_of(chain)[(phase - chain.order) % chain.phases]
    firsts = np.flatnonzero(np.diff(targets, prepend=-1))
    sizes, floors = np.diff(firsts, append=len(targets)), np.minimum.reduceat(negligible, firsts)
    # Targets that may stop at about the same step are followed together.
    ranking = np.argsort(floors, kind="stable")
    pairs = np.argsort(np.repeat(ranking.argsort(), sizes), kind="stable")
    bounds = np.append(0, sizes[ranking].cumsum())
    entries = sources[pairs] * _WIDTH + np.repeat(np.arange(len(ranking)) % _WIDTH, sizes[ranking])

    def follow(first: int) -> None:
        values = np.empty((2, len(exits) + 1, _WIDTH), kind)  # the odd size keeps the two out of each other's cache
        for start in range(first, min(first + _WIDTH * _GROUPS_AT_ONCE, len(ranking)), _WIDTH):
            own = slice(bounds[start], bounds[min(start + _WIDTH, len(ranking))])
            columns = np.resize(ranking[start : start + _WIDTH], _WIDTH)
            chosen = targets[firsts[columns]]
            limits = stationary[chosen]
            _arrive(tables, chosen, chain.order, exits, limits, values[0])
            _follow(
                tables, values, floors[columns] * limits.clip(1e-300), entries[own], chain.order, pairs[own], result
            )

    list(
        ordered_map(
            follow, range(0, len(ranking), _WIDTH * _GROUPS_AT_ONCE), threads if len(exits) > _FEW_CONTEXTS else 1
        )
    )
    return result


def _arrive(
    tables: cython.floating[:, :, ::1],
    targets: cython.const[cython.longlong][::1],
    order: cython.int,
    exits: cython.const[cython.double][::1],
    limits: cython.const[cython.double][::1],
    values: cython.floating[:, ::1],
) -> None:
    """The deviations after `order` steps. So far one path leads from each context to a target, and few are begun."""
    letters: cython.Py_ssize_t = tables.shape[2]
    begun: cython.Py_ssize_t = 1  # the ways to choose the letters before the target's
    spelled = cython.declare(cython.Py_ssize_t[8])
    step: cython.Py_ssize_t
    oldest: cython.Py_ssize_t
    rest: cython.Py_ssize_t
    column: cython.Py_ssize_t
    with cython.nogil:
        for column in range(8):
            values[0, column] = 1
        for step in range(1, order + 1):
            stride: cython.Py_ssize_t = tables.shape[1] // begun
            table: cython.pointer[cython.floating] = cython.address(tables[step % tables.shape[0], 0, 0])
            for column in range(8):
                spelled[column] = targets[column] // begun
            for oldest in range(letters - 1, -1, -1):
                for rest in range(begun):
                    path: cython.Py_ssize_t = oldest * begun + rest
                    for column in range(8):
                        values[path, column] = values[rest, column] * table[path * stride + spelled[column]]
            begun *= letters
        for rest in range(begun):
            for column in range(8):
                values[rest, column] -= exits[rest] * limits[column]


def _follow(
    tables: cython.floating[:, :, ::1],
    values: cython.floating[:, :, ::1],
    floors: cython.const[cython.double][::1],
    entries: cython.const[cython.longlong][::1],
    taken: cython.int,
    pairs: cython.const[cython.longlong][::1],
    result: cython.double[:, ::1],
) -> None:
    step: cython.Py_ssize_t
    entry: cython.Py_ssize_t
    pair: cython.Py_ssize_t
    with cython.nogil:
        for step in range(result.shape[1]):
            if step:
                _step(tables[(taken + step) % tables.shape[0]], values[(step - 1) % 2], values[step % 2])
            current: cython.pointer[cython.floating] = cython.address(values[step % 2, 0, 0])
            for pair in range(entries.shape[0]):
                result[pairs[pair], step] = current[entries[pair]]
            entry = 0
            while entry < tables.shape[1] * _WIDTH and fabs(current[entry]) <= floors[entry & (_WIDTH - 1)]:
                entry += 1
            if entry == tables.shape[1] * _WIDTH:
                break


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _step(
    table: cython.floating[:, ::1], values: cython.floating[:, ::1], averages: cython.floating[:, ::1]
) -> cython.void:
    chances: cython.pointer[cython.floating] = cython.address(table[0, 0])
    if table.shape[1] == 4:  # a constant lets the compiler unroll
        _average(chances, cython.address(values[0, 0]), cython.address(averages[0, 0]), table.shape[0], 4)
    else:
        _average(chances, cython.address(values[0, 0]), cython.address(averages[0, 0]), table.shape[0], table.shape[1])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _average(
    table: cython.pointer[cython.floating],
    values: cython.pointer[cython.floating],
    averages: cython.pointer[cython.floating],
    contexts: cython.Py_ssize_t,
    letters: cython.Py_ssize_t,
) -> cython.void:
    suffixes: cython.Py_ssize_t = contexts // letters
    suffix: cython.Py_ssize_t
    letter: cython.Py_ssize_t
    column: cython.Py_ssize_t
    totals: cython.floating[8] = [0, 0, 0, 0, 0, 0, 0, 0]
    for suffix in range(suffixes):
        following: cython.pointer[cython.floating] = values + suffix * letters * 8
        context: cython.Py_ssize_t = suffix
        while context < contexts:  # the compiler would vectorise a counted loop, rather than the columns
            chances: cython.pointer[cython.floating] = table + context * letters
            for column in range(8):
                totals[column] = chances[0] * following[column]
            for letter in range(1, letters):
                for column in range(8):
                    totals[column] += chances[letter] * following[letter * 8 + column]
            for column in range(8):
                averages[context * 8 + column] = totals[column]
            context += suffixes
