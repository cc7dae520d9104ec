# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, name-defined"
# ruff: noqa: F821
"""How a chain forgets its context. A *deviation* is T^steps[source, target] less the target's stationary chance."""

import cython
import numpy as np
from cython.cimports.libc.math import fabs

from spatt.arrays import Floats, Ints
from spatt.models.markov import MarkovChain
from spatt.workers import ordered_map

_FEW_CONTEXTS = 256  # a guess: up to so many, threads cost more than they save
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, whose multiples spread evenly
_TARGETS_IN_A_TASK = 16 * WIDTH  # a guess: enough to hide the cost of a task


def exits_of(chain: MarkovChain) -> Floats:
    """The weight of all that can follow a context, as [phase of the next letter, context]."""
    return np.resize(chain.exits, chain.transitions.shape[:2])


def probes(contexts: int, draw: int = 0) -> Floats:
    """Pseudo-random numbers of mean 0 and mean square 1, as [context, column]."""
    codes = (np.arange(contexts * WIDTH) + (1 + draw * contexts * WIDTH)).astype(np.uint64) * _GOLDEN
    codes = (codes ^ codes >> np.uint64(32)) * _GOLDEN  # importing numpy's generators takes longer
    return codes.view(np.int64).reshape(contexts, WIDTH).astype(np.float64) * (3**0.5 / 2.0**63)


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
    deviations = probes(contexts) / np.where(stationary[0] > 0, stationary[0], np.inf)[:, None]
    spare, earlier, exits = np.empty_like(deviations), np.inf, exits_of(chain)[0]
    for steps in range(0, most + 1, 2 * phases):
        _centre(deviations, stationary[0], exits)
        largest = max(deviations.max(), -deviations.min())
        if steps and (not largest or largest <= tolerance * (1 - min(1, largest / earlier) ** (0.5 / phases))):
            return steps
        earlier = largest
        for phase in list(range(phases - 1, -1, -1)) * 2:
            _step(transitions[phase], deviations, spare)
            deviations, spare = spare, deviations
    return None


def _centre(
    values: cython.double[:, ::1], stationary: cython.const[cython.double][::1], exits: cython.double[::1]
) -> None:
    chances: cython.p_double = cython.cast(cython.p_double, cython.address(stationary[0]))
    centre(cython.address(values[0, 0]), chances, cython.address(exits[0]), values.shape[0])


def _step(table: cython.double[:, ::1], values: cython.double[:, ::1], averages: cython.double[:, ::1]) -> None:
    chances: cython.p_double = cython.address(table[0, 0])
    step_back(chances, cython.address(values[0, 0]), cython.address(averages[0, 0]), table.shape[0], table.shape[1])


def deviations(
    chain: MarkovChain, sources: Ints, targets: Ints, steps: int, tolerance: float, threads: int, phase: int = 0
) -> Floats:
    """[pair, step], from `order` steps on. The pairs are sorted by target, whose next letter is in that phase.

    `steps` is what the slowest targets need for `tolerance`. Others stop sooner, and leave zeros.
    """
    result = np.zeros((len(sources), steps))
    if not (steps and len(targets) and chain.order):
        return result
    # By the steps back from the target.
    tables = chain.transitions[(phase - np.arange(chain.phases)) % chain.phases]
    stationary, exits = chain.stationary[phase], exits_of(chain)[(phase - chain.order) % chain.phases]
    bounds = np.flatnonzero(np.diff(targets, prepend=-1, append=-1))
    distinct = targets[bounds[: len(bounds) - 1]]
    entries = sources * WIDTH + np.repeat(np.arange(len(distinct)) % WIDTH, np.diff(bounds))
    # No deviation ever grows, and the rest of them fall about geometrically, to the tolerance in `steps` steps.
    negligible = tolerance * min(1, 4 / (steps + 1))

    def follow(first: int) -> None:
        values = np.empty((2, len(exits) + 1, WIDTH))  # the odd size keeps the two out of each other's cache
        for start in range(first, min(first + _TARGETS_IN_A_TASK, len(distinct)), WIDTH):
            own = slice(bounds[start], bounds[min(start + WIDTH, len(distinct))])
            chosen = np.resize(distinct[start : start + WIDTH], WIDTH)
            limits = stationary[chosen]
            floors = negligible * limits.clip(1e-300)
            _follow(tables, chain.order, exits, chosen, limits, floors, values, entries[own], result[own])

    tasks = range(0, len(distinct), _TARGETS_IN_A_TASK)
    list(ordered_map(follow, tasks, threads if len(exits) > _FEW_CONTEXTS else 1))
    return result


def _follow(
    tables: cython.double[:, :, ::1],
    order: cython.int,
    exits: cython.double[::1],
    targets: cython.const[cython.longlong][::1],
    limits: cython.double[::1],
    floors: cython.const[cython.double][::1],
    values: cython.double[:, :, ::1],
    entries: cython.const[cython.longlong][::1],
    result: cython.double[:, ::1],
) -> None:
    step: cython.Py_ssize_t
    entry: cython.Py_ssize_t
    pair: cython.Py_ssize_t
    current: cython.p_double = cython.address(values[0, 0, 0])
    spare: cython.p_double = cython.address(values[1, 0, 0])
    with cython.nogil:
        arrive(tables, cython.address(targets[0]), order, cython.address(exits[0]), cython.address(limits[0]), current)
        for step in range(result.shape[1]):
            if step:
                table: cython.p_double = cython.address(tables[(order + step) % tables.shape[0], 0, 0])
                step_back(table, current, spare, tables.shape[1], tables.shape[2])
                current, spare = spare, current
            for pair in range(entries.shape[0]):
                result[pair, step] = current[entries[pair]]
            entry = 0
            while entry < tables.shape[1] * WIDTH and fabs(current[entry]) <= floors[entry & (WIDTH - 1)]:
                entry += 1
            if entry == tables.shape[1] * WIDTH:
                break


def arrive(
    tables: cython.floating[:, :, ::1],
    targets: cython.p_const_longlong,
    order: cython.int,
    exits: cython.pointer[cython.floating],
    limits: cython.pointer[cython.floating],
    values: cython.pointer[cython.floating],
) -> cython.void:
    """The deviations after `order` steps. So far one path leads from each context to a target, and few are begun."""
    letters: cython.Py_ssize_t = tables.shape[2]
    begun: cython.Py_ssize_t = 1  # the ways to choose the letters before the target's
    spelled = cython.declare(cython.Py_ssize_t[8])
    weights: cython.floating[8] = [0, 0, 0, 0, 0, 0, 0, 0]
    ends: cython.floating[8] = [0, 0, 0, 0, 0, 0, 0, 0]
    step: cython.Py_ssize_t
    oldest: cython.Py_ssize_t
    rest: cython.Py_ssize_t
    column: cython.Py_ssize_t
    for column in range(WIDTH):
        values[column], ends[column] = 1, limits[column]
    for step in range(1, order + 1):
        stride: cython.Py_ssize_t = tables.shape[1] // begun
        table: cython.pointer[cython.floating] = cython.address(tables[step % tables.shape[0], 0, 0])
        begin_alike: cython.bint = True
        for column in range(WIDTH):
            spelled[column] = targets[column] // begun
            begin_alike &= spelled[column] == spelled[0]
        for oldest in range(letters - 1, -1, -1):
            rest = 0
            while rest < begun:  # the compiler would vectorise a counted loop, rather than the columns
                path: cython.Py_ssize_t = oldest * begun + rest
                if begin_alike:
                    for column in range(WIDTH):
                        weights[column] = values[rest * WIDTH + column] * table[path * stride + spelled[0]]
                else:
                    for column in range(WIDTH):
                        weights[column] = values[rest * WIDTH + column] * table[path * stride + spelled[column]]
                if step == order:
                    for column in range(WIDTH):
                        weights[column] -= exits[path] * ends[column]
                for column in range(WIDTH):
                    values[path * WIDTH + column] = weights[column]
                rest += 1
        begun *= letters


def centre(
    values: cython.pointer[cython.floating],
    left: cython.pointer[cython.floating],
    right: cython.pointer[cython.floating],
    contexts: cython.Py_ssize_t,
) -> cython.void:
    """Take from each column of [context, column] its limit. Those are the chain's leading eigenvectors."""
    sums: cython.double[8] = [0, 0, 0, 0, 0, 0, 0, 0]
    limits: cython.floating[8] = [0, 0, 0, 0, 0, 0, 0, 0]
    context: cython.Py_ssize_t = 0
    column: cython.Py_ssize_t
    while context < contexts:  # as in `arrive`
        for column in range(WIDTH):
            sums[column] += left[context] * values[context * WIDTH + column]
        context += 1
    for column in range(WIDTH):
        limits[column] = sums[column]
    for context in range(contexts):
        weight: cython.floating = right[context]
        for column in range(WIDTH):
            values[context * WIDTH + column] -= weight * limits[column]


def step_back(
    table: cython.pointer[cython.floating],
    values: cython.pointer[cython.floating],
    averages: cython.pointer[cython.floating],
    contexts: cython.Py_ssize_t,
    letters: cython.Py_ssize_t,
) -> cython.void:
    """Average each column of [context, column] over the next letter."""
    if letters == 4:  # a constant lets the compiler unroll
        _average(table, values, averages, contexts, 4)
    else:
        _average(table, values, averages, contexts, letters)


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
        following: cython.pointer[cython.floating] = values + suffix * letters * WIDTH
        context: cython.Py_ssize_t = suffix
        while context < contexts:  # as in `arrive`
            chances: cython.pointer[cython.floating] = table + context * letters
            for column in range(WIDTH):
                totals[column] = chances[0] * following[column]
            for letter in range(1, letters):
                for column in range(WIDTH):
                    totals[column] += chances[letter] * following[letter * WIDTH + column]
            for column in range(WIDTH):
                averages[context * WIDTH + column] = totals[column]
            context += suffixes
