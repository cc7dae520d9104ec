# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, name-defined"
# ruff: noqa: F821
"""Deviations (see `mixing`) in single precision, each pair's only as far as its tolerance needs. For one phase.

A sweep back from a target gives its deviations from all contexts. While the paths from a source are few, they take
over from the sweep. A *group* of targets that differ only in their first letters, the *head*, is swept together: words
that begin so end in the same few contexts, so the paths serve them all.

A step back drops a context's last letter and puts one before it. The new letter takes the digit of the dropped one, so
the sweep works in place, and n steps mix only the last n digits, as in a fast Fourier transform. So each block of
contexts goes through all its steps while it is in the cache. After t steps, a context's *place* is its code with the
first t digits moved to the end.
"""

from collections.abc import Iterator
from functools import partial

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY
from cython.cimports.spatt.pmc.mixing import COLUMNS, WIDTH, arrive

from spatt.arrays import Floats, Indices, Ints
from spatt.models.markov import MarkovChain
from spatt.pmc.mixing import exits_of
from spatt.pmc.words.sparse_deviations import SparseChain, aligned
from spatt.workers import ordered_map

# Measurements: ten times what single precision loses of the deviations' sum, and twice its growth with slow mixing.
_LEAST_TOLERANCE, _LOSS_PER_SQUARED_STEP = 1e-4, 4e-9
_PATH_COST = cython.declare(cython.double, 4)  # a measurement: a step of a path, over a transition in a sweep
# Measurements, in places: a part of a block stays in the first cache, and a block is worth a visit of all the paths.
_PART = cython.declare(cython.Py_ssize_t, 256)
_LEAST_BLOCK = cython.declare(cython.Py_ssize_t, 1024)
_AHEAD = cython.declare(cython.Py_ssize_t, 1024)  # a measurement: the tables are fetched so many numbers early
_GROUPS_IN_A_TASK = 32  # a guess: enough to hide the cost of a task


def least_tolerance(steps: int) -> float:
    """For a chain that mixes in so many steps. Rounding its table shifts its slowest rate, and each step adds that."""
    return max(_LEAST_TOLERANCE, _LOSS_PER_SQUARED_STEP * steps**2)


@cython.final
@cython.cclass
class RoughDeviations:
    order: cython.int
    contexts: cython.Py_ssize_t
    letters: cython.Py_ssize_t
    powers: cython.longlong[::1]  # of `letters`
    head: cython.int  # its length
    tables: cython.float[:, :, ::1]
    turned: cython.float[:, ::1]  # [steps so far, modulo the order; transition, in the order that `_average` reads]
    exits: cython.float[::1]
    stationary: cython.float[::1]
    sources: cython.const[cython.int][::1]
    bounds: cython.const[cython.longlong][::1]  # of each target's pairs
    lasts: cython.const[cython.int][::1]  # each pair's last step
    offsets: cython.const[cython.longlong][::1]  # of each pair's values
    values: cython.float[::1]

    def __init__(self, chain: MarkovChain, pairs: Ints, lasts: Indices, threads: int) -> None:
        """The pairs are sorted, and `lasts` are as `last_steps` gives them."""
        self.lasts, self.offsets = lasts, np.append(0, (lasts + 1).cumsum())
        self.values = np.empty(self.offsets[len(pairs)] + 1, np.float32)
        if sparse := SparseChain.of(chain):
            sparse.follow(pairs, np.asarray(self.offsets), np.asarray(self.values), threads)
        else:
            self._sweep_whole_table(chain, pairs, threads)

    def _sweep_whole_table(self, chain: MarkovChain, pairs: Ints, threads: int) -> None:
        self.order, self.letters, self.contexts = chain.order, chain.letters, chain.transitions.shape[1]
        self.powers = powers = chain.letters ** np.arange(self.order + 1)
        self.head = min(self.order, 2 if self.letters**2 <= COLUMNS else 1)
        self.tables = tables = chain.transitions.astype(np.float32)
        self.exits, self.stationary = exits_of(chain)[0].astype(np.float32), chain.stationary[0].astype(np.float32)
        self.sources = (pairs % self.contexts).astype(np.intc)
        self.bounds = pairs.searchsorted(np.arange(self.contexts + 1) * self.contexts)
        self.turned = turned = np.empty((self.order, tables.size), np.float32)
        for own, power in zip(turned, powers, strict=False):
            own[:] = tables.reshape(self.letters, power, -1, self.letters).transpose(2, 1, 0, 3).ravel()
        targets = np.flatnonzero(np.bincount(pairs[np.asarray(self.lasts) >= 0] // self.contexts))
        for heads, groups in _groups(targets, powers[self.order - self.head]):
            follow = partial(_follow, self, _head_weights(tables[0], heads, self.head))
            tasks = np.array_split(groups, min(len(groups), max(threads, len(groups) // _GROUPS_IN_A_TASK)))
            list(ordered_map(follow, tasks, threads))

    def table(self, pairs: cython.const[cython.longlong][::1]) -> Floats:
        """Those pairs' deviations as [pair, step], from `order` steps on, and then zeros."""
        result: cython.double[:, ::1] = np.zeros((len(pairs), 1 + np.asarray(self.lasts)[pairs].max(initial=0)))
        row: cython.Py_ssize_t
        step: cython.Py_ssize_t
        with cython.nogil:
            for row in range(pairs.shape[0]):
                for step in range(self.lasts[pairs[row]] + 1):
                    result[row, step] = self.values[self.offsets[pairs[row]] + step]
        return np.asarray(result)


def _groups(targets: Ints, tails: int) -> Iterator[tuple[Ints, Ints]]:
    """A head for each column, and the groups with those, as [group, column] or -1. A code is head × tails + tail."""
    heads = np.unique(targets // tails)
    for first in range(0, len(heads), COLUMNS):
        own = heads[first : first + COLUMNS]
        grid = (np.unique(targets[np.isin(targets // tails, own)] % tails)[:, None] + own * tails).ravel()
        used = COLUMNS // len(own) * len(own)  # with few heads, a group has several tails
        grid = np.pad(np.where(np.isin(grid, targets), grid, -1), (0, -len(grid) % used), constant_values=-1)
        yield np.resize(own, COLUMNS), np.pad(grid.reshape(-1, used), ((0, 0), (0, COLUMNS - used)), constant_values=-1)


def _head_weights(table: np.ndarray, heads: Ints, length: int) -> np.ndarray:
    """Of each head after each context, as [context, column]."""
    contexts, letters = table.shape
    if length == 2:
        table = (table.reshape(letters, -1, 1) * table.reshape(1, contexts, letters)).reshape(contexts, -1)
    return table.take(heads, axis=1, out=aligned(contexts), mode="clip")  # the other modes fill a copy first


@cython.final
@cython.cclass
class _Group:
    """The one under way, in one thread."""

    whole: RoughDeviations
    head_weights: cython.float[:, ::1]
    tail_weights: cython.float[:, ::1]  # [a context's last letters, column]
    limits: cython.float[16]
    steps: cython.Py_ssize_t  # of its sweep
    block: cython.float[::1]  # [place, column]
    # Its pairs, in a chain for each source.
    pairs: cython.longlong[::1]
    columns: cython.longlong[::1]
    next_pairs: cython.longlong[::1]
    # Its sources.
    count: cython.Py_ssize_t
    numbers: cython.int[::1]  # of each context among them, if it is one
    sources: cython.longlong[::1]
    first_pairs: cython.longlong[::1]
    lasts: cython.longlong[::1]
    places: cython.int[:, ::1]  # [steps, modulo the order; source]
    ends: cython.int[:, :, ::1]  # [source, length]: the place where its first path ends, as (high digits, moved digits)
    paths: cython.float[::1]  # their weights, by source, length and last context
    sums: cython.float[:, :, ::1]  # [source, length, column]

    def __init__(self, whole: RoughDeviations, head_weights: np.ndarray, pairs: int) -> None:
        self.whole, self.head_weights, sources = whole, head_weights, min(pairs, whole.contexts)
        self.tail_weights = aligned(whole.powers[whole.order - whole.head])
        self.block = aligned(whole.contexts).ravel()
        self.pairs, self.columns, self.next_pairs = np.empty((3, pairs), np.int64)
        self.sources, self.first_pairs, self.lasts = np.empty((3, sources), np.int64)
        self.numbers, self.places = np.zeros(whole.contexts, np.intc), np.empty((whole.order, sources), np.intc)
        self.ends = np.empty((sources, whole.order + 1, 2), np.intc)
        self.paths = np.empty(whole.contexts * whole.letters + sources, np.float32)
        self.sums = np.empty((sources, whole.order + 1, COLUMNS), np.float32)


def _follow(whole: RoughDeviations, head_weights: np.ndarray, groups: np.ndarray) -> None:
    bounds = np.asarray(whole.bounds)
    sizes = np.where(groups < 0, 0, bounds[groups + 1] - bounds[groups]).sum(axis=1)
    group: _Group = _Group(whole, head_weights, int(sizes.max()))
    targets: cython.const[cython.longlong][:, ::1] = groups[sizes > 0]
    index: cython.Py_ssize_t
    with cython.nogil:
        for index in range(targets.shape[0]):
            _select(group, cython.address(targets[index, 0]))
            _plan(group)
            _sweep(group)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _select(group: _Group, targets: cython.p_const_longlong) -> cython.void:
    codes = cython.declare(cython.longlong[16])
    zeros: cython.float[8] = [0, 0, 0, 0, 0, 0, 0, 0]
    member: cython.Py_ssize_t = 0
    column: cython.Py_ssize_t
    pair: cython.Py_ssize_t
    half: cython.Py_ssize_t
    tail: cython.Py_ssize_t
    group.count = 0
    for column in range(COLUMNS):
        target: cython.longlong = max(0, targets[column])
        codes[column], group.limits[column] = target, group.whole.stationary[target]
        for pair in range(group.whole.bounds[target], group.whole.bounds[targets[column] + 1]):
            source: cython.int = group.whole.sources[pair]
            number: cython.Py_ssize_t = group.numbers[source]
            if not (number < group.count and group.sources[number] == source):
                number = group.numbers[source] = group.count
                group.sources[number], group.first_pairs[number], group.lasts[number] = source, -1, 0
                group.count += 1
            group.pairs[member], group.columns[member] = pair, column
            group.next_pairs[member], group.first_pairs[number] = group.first_pairs[number], member
            group.lasts[number] = max(group.lasts[number], group.whole.lasts[pair])
            member += 1
    for half in range(2):
        weights: cython.p_float = cython.address(group.block[0])  # which is free as yet
        exits: cython.p_float = cython.address(group.whole.exits[0])
        arrive(group.whole.tables, codes + half * WIDTH, group.whole.order - group.whole.head, exits, zeros, weights)
        for tail in range(group.tail_weights.shape[0]):
            for column in range(WIDTH):
                group.tail_weights[tail, half * WIDTH + column] = weights[tail * WIDTH + column]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _plan(group: _Group) -> cython.void:
    """Find the cheapest number of steps for the sweep."""
    letters: cython.Py_ssize_t = group.whole.letters
    number: cython.Py_ssize_t
    steps: cython.Py_ssize_t
    longest: cython.Py_ssize_t = 0
    least: cython.double = INFINITY
    for number in range(group.count):
        longest = max(longest, group.lasts[number])
    for steps in range(max(0, longest - group.whole.order), longest + 1):
        paths: cython.Py_ssize_t = 0
        for number in range(group.count):
            paths += (group.whole.powers[max(0, group.lasts[number] - steps)] * letters - 1) // (letters - 1)
        cost: cython.double = steps * group.whole.contexts * letters + _PATH_COST * paths
        if cost < least and paths <= group.paths.shape[0]:
            group.steps, least = steps, cost


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sweep(group: _Group) -> cython.void:
    order: cython.int = group.whole.order
    powers: cython.p_longlong = cython.address(group.whole.powers[0])
    early: cython.Py_ssize_t = 1  # the digits of a part, and of a block
    while early < order and powers[early + 1] <= _PART:
        early += 1
    digits: cython.Py_ssize_t = early
    while digits < order and (digits < group.steps or powers[digits] < _LEAST_BLOCK):
        digits += 1
    _lay_paths(group)
    start: cython.Py_ssize_t = 0
    while start < group.whole.contexts:
        block: cython.p_float = cython.address(group.block[0])
        done: cython.Py_ssize_t = 0
        while done < powers[digits]:
            _arrive(group, block + done * COLUMNS, start + done, powers[early])
            done += powers[early]
            # As soon as all its places are ready, a part takes the step that mixes them. The whole takes any others.
            step: cython.Py_ssize_t = 0
            while step <= group.steps:
                size: cython.Py_ssize_t = powers[min(max(step, early), order)]
                if done % size:
                    break
                _take_step(group, block + (done - size) * COLUMNS, start + done - size, size, step)
                step += 1
        _add_paths(group, block, start, powers[digits])
        start += powers[digits]
    number: cython.Py_ssize_t
    length: cython.Py_ssize_t
    for number in range(group.count):
        for length in range(1, group.lasts[number] - group.steps + 1):
            _record(group, number, group.steps + length, cython.address(group.sums[number, length, 0]))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _lay_paths(group: _Group) -> cython.void:
    """Find the sources' places, and their paths. Those of one length end in consecutive contexts."""
    order: cython.int = group.whole.order
    letters: cython.Py_ssize_t = group.whole.letters
    powers: cython.p_longlong = cython.address(group.whole.powers[0])
    kept: cython.Py_ssize_t = powers[order - group.steps % order]
    paths: cython.p_float = cython.address(group.paths[0])
    number: cython.Py_ssize_t
    turn: cython.Py_ssize_t
    length: cython.Py_ssize_t
    column: cython.Py_ssize_t
    for number in range(group.count):
        first: cython.Py_ssize_t = group.sources[number]
        for turn in range(order):
            group.places[turn, number] = first % powers[order - turn] * powers[turn] + first // powers[order - turn]
        count: cython.Py_ssize_t = 1
        paths[0] = 1
        for length in range(1, group.lasts[number] - group.steps + 1):
            chances: cython.p_float = cython.address(group.whole.tables[0, first, 0])
            if letters == 4:  # a constant lets the compiler unroll
                _extend(paths, chances, count, 4)
            else:
                _extend(paths, chances, count, letters)
            paths, count, first = paths + count, count * letters, first * letters % group.whole.contexts
            group.ends[number, length, 0], group.ends[number, length, 1] = first % kept, first // kept
            for column in range(COLUMNS):
                group.sums[number, length, column] = 0
        paths += count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _extend(
    paths: cython.p_float, chances: cython.p_float, count: cython.Py_ssize_t, letters: cython.Py_ssize_t
) -> cython.void:
    """Put the weights of the paths that are a step longer after these."""
    longer = cython.declare(cython.float[64])
    path: cython.Py_ssize_t = 0
    letter: cython.Py_ssize_t
    while path < count:  # the compiler would vectorise a counted loop, rather than the letters
        for letter in range(letters):
            longer[letter] = paths[path] * chances[path * letters + letter]
        for letter in range(letters):
            paths[count + path * letters + letter] = longer[letter]
        path += 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _arrive(group: _Group, vector: cython.p_float, start: cython.Py_ssize_t, size: cython.Py_ssize_t) -> cython.void:
    """Set the deviations after `order` steps, from so many contexts."""
    values = cython.declare(cython.float[16])
    limits = cython.declare(cython.float[16])
    tails: cython.Py_ssize_t = group.tail_weights.shape[0]
    heads: cython.p_float = cython.address(group.head_weights[start, 0])
    exits: cython.p_float = cython.address(group.whole.exits[start])
    weights: cython.p_float = cython.address(group.tail_weights[0, 0])
    tail: cython.Py_ssize_t = start % tails
    column: cython.Py_ssize_t
    for column in range(COLUMNS):
        limits[column] = group.limits[column]
    while size:
        prefetch(heads + _AHEAD)
        for column in range(COLUMNS):
            values[column] = weights[tail * COLUMNS + column] * heads[column] - exits[0] * limits[column]
        for column in range(COLUMNS):
            vector[column] = values[column]
        vector, heads, exits, size = vector + COLUMNS, heads + COLUMNS, exits + 1, size - 1
        tail = tail + 1 if tail + 1 < tails else 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _take_step(
    group: _Group, vector: cython.p_float, start: cython.Py_ssize_t, size: cython.Py_ssize_t, step: cython.Py_ssize_t
) -> cython.void:
    """For so many places, and record it. The step 0 is only recorded."""
    letters: cython.Py_ssize_t = group.whole.letters
    number: cython.Py_ssize_t
    if step:
        turn: cython.Py_ssize_t = (step - 1) % group.whole.order
        table: cython.p_float = cython.address(group.whole.turned[turn, start * letters])
        if letters == 4:
            _average(vector, size, table, group.whole.powers[turn], 4)
        else:
            _average(vector, size, table, group.whole.powers[turn], letters)
    places: cython.p_int = cython.address(group.places[step % group.whole.order, 0])
    for number in range(group.count):
        if start <= places[number] < start + size:
            _record(group, number, step, vector + (places[number] - start) * COLUMNS)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _average(
    vector: cython.p_float,
    size: cython.Py_ssize_t,
    table: cython.p_float,
    digit: cython.Py_ssize_t,
    letters: cython.Py_ssize_t,
) -> cython.void:
    """Average over the letter whose digit has that value, once for each letter that takes its place."""
    following = cython.declare(cython.float[1024])
    totals = cython.declare(cython.float[16])
    end: cython.p_float = vector + size * COLUMNS
    stride: cython.Py_ssize_t = digit * COLUMNS
    letter: cython.Py_ssize_t
    oldest: cython.Py_ssize_t
    column: cython.Py_ssize_t
    while vector < end:
        stop: cython.p_float = vector + stride
        while vector < stop:
            prefetch(table + _AHEAD)
            for letter in range(letters):
                for column in range(COLUMNS):
                    following[letter * COLUMNS + column] = vector[letter * stride + column]
            for oldest in range(letters):
                for column in range(COLUMNS):
                    total: cython.float = table[0] * following[column]
                    for letter in range(1, letters):
                        total += table[letter] * following[letter * COLUMNS + column]
                    totals[column] = total
                for column in range(COLUMNS):
                    vector[oldest * stride + column] = totals[column]
                table += letters
            vector += COLUMNS
        vector += (letters - 1) * stride


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_paths(group: _Group, block: cython.p_float, start: cython.Py_ssize_t, size: cython.Py_ssize_t) -> cython.void:
    """Add to the sums the paths that end in this block."""
    totals = cython.declare(cython.float[16])
    moved: cython.Py_ssize_t = group.whole.powers[group.steps % group.whole.order]
    kept: cython.Py_ssize_t = group.whole.contexts // moved
    lowest: cython.Py_ssize_t = start // moved
    highest: cython.Py_ssize_t = lowest + size // moved
    paths: cython.p_float = cython.address(group.paths[0])
    number: cython.Py_ssize_t
    length: cython.Py_ssize_t
    high: cython.Py_ssize_t
    column: cython.Py_ssize_t
    for number in range(group.count):
        paths += 1
        for length in range(1, group.lasts[number] - group.steps + 1):
            count: cython.Py_ssize_t = group.whole.powers[length]
            first: cython.Py_ssize_t = group.ends[number, length, 0]
            sums: cython.p_float = cython.address(group.sums[number, length, 0])
            for high in range(max(first, lowest), min(first + count, highest)):
                values: cython.p_float = block + ((high - lowest) * moved + group.ends[number, length, 1]) * COLUMNS
                path: cython.Py_ssize_t = high - first
                for column in range(COLUMNS):
                    totals[column] = sums[column]
                while path < count:
                    for column in range(COLUMNS):
                        totals[column] += paths[path] * values[column]
                    path, values = path + kept, values + COLUMNS
                for column in range(COLUMNS):
                    sums[column] = totals[column]
            paths += count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _record(group: _Group, source: cython.Py_ssize_t, step: cython.Py_ssize_t, values: cython.p_float) -> cython.void:
    """Give that source's pairs their deviations after that step, from those of all the columns."""
    member: cython.Py_ssize_t = group.first_pairs[source]
    while member >= 0:
        pair: cython.Py_ssize_t = group.pairs[member]
        if step <= group.whole.lasts[pair]:
            group.whole.values[group.whole.offsets[pair] + step] = values[group.columns[member]]
        member = group.next_pairs[member]
