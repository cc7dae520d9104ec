# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type"
"""Deviations (see `mixing`) in single precision, each pair's only as far as its tolerance needs. For one phase.

A sweep back from a target gives g_b, its deviations from all contexts after b steps. The paths of a steps from a source
have the weights f_a, and the pair's deviation after a + b steps is f_a · g_b. While a is small the paths are few, so
they take over from the sweep. By the Cauchy-Schwarz inequality, all that follows is under ‖g_b‖ Σ ‖f_a - π‖ over the
later a. Those norms are estimated for all contexts at once, from a few pseudo-random sums.
"""

import cython
import numpy as np
from cython.cimports.libc.math import sqrt
from cython.cimports.spatt.pmc.mixing import WIDTH, arrive, step_back

from spatt.arrays import Floats, Ints
from spatt.models.markov import MarkovChain
from spatt.pmc.mixing import TARGETS_IN_A_TASK, exits_of, probes
from spatt.workers import ordered_map

# Measurements: ten times what single precision loses of the deviations' sum, and twice its growth with slow mixing.
_LEAST_TOLERANCE, _LOSS_PER_SQUARED_STEP = 1e-4, 4e-9
_PROBE_GROUPS = 4  # a guess: with 32 probes, one estimate in a thousand is under 0.63 of the norm
_EVEN_SHARE = 0.1  # a guess: the norms weight a context with its chance and this share of the average one
_NORMS_AT_ONCE = 1 << 22  # a bound on memory: 16 MB
_PATH_COST = cython.declare(cython.double, 2.5)  # a measurement: a step of a path, over a step of a context in a sweep


def least_tolerance(steps: int) -> float:
    """For a chain that mixes in so many steps. Rounding its table shifts its slowest rate, and each step adds that."""
    return max(_LEAST_TOLERANCE, _LOSS_PER_SQUARED_STEP * steps**2)


@cython.final
@cython.cclass
class RoughDeviations:
    order: cython.int
    contexts: cython.Py_ssize_t
    letters: cython.Py_ssize_t
    tables: cython.float[:, :, ::1]
    exits: cython.float[::1]
    stationary: cython.float[::1]
    sources: cython.const[cython.int][::1]
    targets: cython.const[cython.longlong][::1]  # each once
    bounds: cython.const[cython.longlong][::1]  # of each target's pairs
    sweeps: cython.longlong[::1]  # each target's last step
    depths: cython.schar[::1]  # the length of each pair's paths
    offsets: cython.const[cython.longlong][::1]  # of each pair's values
    values: cython.float[::1]

    def __init__(self, chain: MarkovChain, pairs: Ints, tolerances: Floats, steps: int, threads: int) -> None:
        """The `pairs` are target × contexts + source, sorted.

        A tolerance is relative to the target's chance. None needs over `steps`.
        """
        self.order, self.letters, self.contexts = chain.order, chain.letters, chain.transitions.shape[1]
        self.tables, self.exits = chain.transitions.astype(np.float32), exits_of(chain)[0].astype(np.float32)
        self.stationary, self.sources = chain.stationary[0].astype(np.float32), (pairs % self.contexts).astype(np.intc)
        bounds = np.flatnonzero(np.diff(pairs // self.contexts, prepend=-1, append=-1))
        self.bounds, self.targets = bounds, pairs[bounds[: len(bounds) - 1]] // self.contexts
        sweeps, depths = np.full(len(bounds) - 1, -1), np.zeros(len(pairs), np.int8)
        self.sweeps, self.depths = sweeps, depths
        stride = 1 + steps * self.contexts // _NORMS_AT_ONCE
        self._plan(tolerances, *_norms(chain, steps, stride, threads), stride, steps - 1)
        self.offsets = np.append(0, (np.repeat(sweeps + 1, np.diff(bounds)) + depths).cumsum())
        self.values = np.empty(self.offsets[len(pairs)] + 1, np.float32)
        # Targets that stop at the same step are followed together.
        ranking = np.argsort(sweeps, kind="stable")[np.count_nonzero(sweeps < 0) :]
        tasks = (ranking[first : first + TARGETS_IN_A_TASK] for first in range(0, len(ranking), TARGETS_IN_A_TASK))
        list(ordered_map(self._follow, tasks, threads))

    def lengths(self) -> Ints:
        """For how many steps each pair was followed."""
        return np.diff(self.offsets)

    def table(self, pairs: cython.const[cython.longlong][::1]) -> Floats:
        """Those pairs' deviations as [pair, step], from `order` steps on, and then zeros."""
        lengths = np.asarray(self.offsets)[1:][pairs] - np.asarray(self.offsets)[pairs]
        result: cython.double[:, ::1] = np.zeros((len(pairs), lengths.max(initial=1)))
        row: cython.Py_ssize_t
        step: cython.Py_ssize_t
        with cython.nogil:
            for row in range(pairs.shape[0]):
                for step in range(self.offsets[pairs[row] + 1] - self.offsets[pairs[row]]):
                    result[row, step] = self.values[self.offsets[pairs[row]] + step]
        return np.asarray(result)

    def _plan(
        self,
        tolerances: cython.const[cython.double][::1],
        later: cython.const[cython.float][:, ::1],
        norms: cython.const[cython.float][:, ::1],
        stride: cython.Py_ssize_t,
        last: cython.Py_ssize_t,
    ) -> None:
        """Find the cheapest length of each target's sweep, and the lengths of the paths that must follow it."""
        costs: cython.double[::1] = np.append(0, float(self.letters) ** np.arange(1, self.order + 1)).cumsum()
        target: cython.Py_ssize_t
        pair: cython.Py_ssize_t
        step: cython.Py_ssize_t
        with cython.nogil:
            for target in range(self.targets.shape[0]):
                chance: cython.double = self.stationary[self.targets[target]]
                is_needed: cython.bint = False
                for pair in range(self.bounds[target], self.bounds[target + 1]):
                    is_needed |= chance > 0 and tolerances[pair] < 1e300
                if not is_needed:
                    continue
                best: cython.Py_ssize_t = last
                least: cython.double = last * self.contexts
                step = 0
                while step * self.contexts < least:
                    cost: cython.double = step * self.contexts
                    norm: cython.double = norms[step // stride, self.targets[target]] / chance
                    pair = self.bounds[target]
                    while pair < self.bounds[target + 1] and cost < least:
                        depth: cython.int = _depth(self, later, pair, norm, tolerances[pair])
                        cost += least if depth > self.order else _PATH_COST * costs[depth]
                        pair += 1
                    if cost < least:
                        best, least = step, cost
                    step += stride
                self.sweeps[target], norm = best, norms[best // stride, self.targets[target]] / chance
                for pair in range(self.bounds[target], self.bounds[target + 1]):
                    self.depths[pair] = min(_depth(self, later, pair, norm, tolerances[pair]), last - best)

    def _follow(self, chosen: cython.const[cython.longlong][::1]) -> None:
        # The odd size keeps the two out of each other's cache.
        vectors: cython.float[:, :, ::1] = np.empty((2, self.contexts + 1, WIDTH), np.float32)
        weights: cython.float[:, ::1] = np.empty((2, self.contexts), np.float32)
        members = cython.declare(cython.longlong[8])
        targets = cython.declare(cython.longlong[8])
        limits = cython.declare(cython.float[8])
        first: cython.Py_ssize_t = 0
        column: cython.Py_ssize_t
        pair: cython.Py_ssize_t
        step: cython.Py_ssize_t
        with cython.nogil:
            while first < chosen.shape[0]:
                for column in range(WIDTH):
                    members[column] = chosen[min(first + column, chosen.shape[0] - 1)]
                    targets[column] = self.targets[members[column]]
                    limits[column] = self.stationary[targets[column]]
                current: cython.p_float = cython.address(vectors[0, 0, 0])
                spare: cython.p_float = cython.address(vectors[1, 0, 0])
                arrive(
                    self.tables, targets, self.order, cython.address(self.exits[0]), cython.address(limits[0]), current
                )
                for step in range(self.sweeps[members[WIDTH - 1]] + 1):
                    if step:
                        step_back(cython.address(self.tables[0, 0, 0]), current, spare, self.contexts, self.letters)
                        current, spare = spare, current
                    for column in range(min(WIDTH, chosen.shape[0] - first)):
                        target: cython.longlong = members[column]
                        for pair in range(self.bounds[target], self.bounds[target + 1]):
                            own: cython.p_float = cython.address(self.values[self.offsets[pair]])
                            if step <= self.sweeps[target]:
                                own[step] = current[self.sources[pair] * WIDTH + column]
                            if step == self.sweeps[target] and self.letters == 4:  # the compiler unrolls a constant
                                _walk(self, pair, current + column, weights, own + step, 4)
                            elif step == self.sweeps[target]:
                                _walk(self, pair, current + column, weights, own + step, self.letters)
                first += WIDTH


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _depth(
    pairs: RoughDeviations,
    later: cython.const[cython.float][:, ::1],
    pair: cython.Py_ssize_t,
    norm: cython.double,
    tolerance: cython.double,
) -> cython.int:
    """How long the pair's paths must be after a sweep that leaves that norm; more than `order` if none will do."""
    depth: cython.int = pairs.order + 1
    while depth and later[pairs.sources[pair], depth - 1] * norm < tolerance:
        depth -= 1
    return depth


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _walk(
    pairs: RoughDeviations,
    pair: cython.Py_ssize_t,
    swept: cython.p_float,
    spare: cython.float[:, ::1],
    values: cython.p_float,
    letters: cython.Py_ssize_t,
) -> cython.void:
    """Set values[a] to f_a · swept. The paths of a steps end in consecutive contexts."""
    weights: cython.p_float = cython.address(spare[0, 0])
    longer: cython.p_float = cython.address(spare[1, 0])
    sums = cython.declare(cython.float[4])  # the compiler may not make several of one
    first: cython.Py_ssize_t = pairs.sources[pair]
    paths: cython.Py_ssize_t = 1
    depth: cython.Py_ssize_t
    path: cython.Py_ssize_t
    letter: cython.Py_ssize_t
    weights[0] = 1
    for depth in range(1, pairs.depths[pair] + 1):
        chances: cython.p_float = cython.address(pairs.tables[0, first, 0])
        first = first * letters % pairs.contexts
        ends: cython.p_float = swept + first * WIDTH
        sums[0] = sums[1] = sums[2] = sums[3] = 0
        for path in range(paths):
            weight: cython.float = weights[path]
            for letter in range(letters):
                onward: cython.float = weight * chances[path * letters + letter]
                longer[path * letters + letter] = onward
                sums[letter & 3] += onward * ends[(path * letters + letter) * WIDTH]
        values[depth] = (sums[0] + sums[1]) + (sums[2] + sums[3])
        weights, longer, paths = longer, weights, paths * letters


def _norms(chain: MarkovChain, steps: int, stride: int, threads: int) -> tuple[np.ndarray, np.ndarray]:
    """Σ ‖f_a - π‖ over the a beyond each depth, as [source, depth]; and ‖g_b‖ as [(b - order) / stride, target]."""
    order, stationary, exits = chain.order, chain.stationary[0], exits_of(chain)[0]
    scales, times = np.sqrt(stationary + _EVEN_SHARE / len(exits)), np.arange(order + steps)
    # A step forwards is a step back in the chain that is read from right to left.
    mirror = np.arange(len(exits)).reshape([chain.letters] * order).T.ravel()
    mirrored = chain.transitions.reshape([chain.letters] * (order + 1)).T.reshape(len(exits), -1)
    strides = np.where((times >= order) & ((times - order) % stride == 0), (times - order) // stride, -1)
    sides = (
        (np.minimum(times - 1, order), chain.transitions[0], 1 / scales, exits, stationary),
        (strides, mirrored, scales[mirror], stationary[mirror], exits[mirror]),
    )

    def follow(side: tuple[np.ndarray, ...]) -> np.ndarray:
        table, weights, right, left = (np.ascontiguousarray(each, np.float32) for each in side[1:])
        return _probed_norms(side[0], table, weights, right, left)

    onward, backward = ordered_map(follow, sides, threads)
    later = np.zeros((len(exits), order + 1), np.float32)
    later[:, : len(onward)] = onward[::-1].cumsum(axis=0)[::-1].T
    return later, backward.take(mirror, axis=1)


def _probed_norms(
    slots: cython.const[cython.longlong][::1],
    table: cython.float[:, ::1],
    weights: np.ndarray,
    right: cython.float[::1],
    left: cython.float[::1],
) -> np.ndarray:
    """The norms of the rows of table^step - right × left, whose columns have those weights, as [slot, row].

    Each step's are added to its slot, unless that is -1.
    """
    contexts: cython.Py_ssize_t = table.shape[0]
    groups: cython.Py_ssize_t = _PROBE_GROUPS
    noise = np.empty((groups + 1, contexts, WIDTH), np.float32)  # the one more takes each step's result
    for number in range(groups):
        noise[number] = probes(contexts, number) * weights[:, None]
    vectors: cython.float[:, :, ::1] = noise
    norms: cython.float[:, ::1] = np.zeros((np.max(slots) + 1, contexts), np.float32)
    squares: cython.float[::1] = np.zeros(contexts, np.float32)
    limits = cython.declare(cython.double[8])
    group: cython.Py_ssize_t
    step: cython.Py_ssize_t
    context: cython.Py_ssize_t
    column: cython.Py_ssize_t
    with cython.nogil:
        for step in range(slots.shape[0]):
            for group in range(groups):
                current: cython.p_float = cython.address(vectors[(group + step * groups) % (groups + 1), 0, 0])
                spare: cython.p_float = cython.address(vectors[(group + (step + 1) * groups) % (groups + 1), 0, 0])
                for column in range(WIDTH):
                    limits[column] = 0
                for context in range(contexts):
                    for column in range(WIDTH):
                        limits[column] += left[context] * current[context * WIDTH + column]
                for context in range(contexts):
                    square: cython.float = squares[context] if group else 0
                    for column in range(WIDTH):
                        current[context * WIDTH + column] -= right[context] * cython.cast(cython.float, limits[column])
                        square += current[context * WIDTH + column] * current[context * WIDTH + column]
                    squares[context] = square
                step_back(cython.address(table[0, 0]), current, spare, contexts, table.shape[1])
            for context in range(contexts if slots[step] >= 0 else 0):
                norms[slots[step], context] += sqrt(squares[context] / (groups * WIDTH))
    return np.asarray(norms)
