# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type"
"""How far each pair's deviations (see `mixing`) must be followed, under a chain of one phase.

Let g_b be a target's deviations from all contexts after b steps, and f_a the law a steps after a source. The pair's
deviation after a + b steps is (f_a - π) · g_b. So, by the Cauchy-Schwarz inequality, all that follows is under
‖g_b‖ Σ ‖f_a - π‖ over the later a. Those norms are estimated for all contexts at once, from a few pseudo-random sums.
"""

from functools import partial

import cython
import numpy as np
from cython.cimports.libc.math import sqrt
from cython.cimports.spatt.pmc.mixing import WIDTH, centre, step_back

from spatt.arrays import Floats, Indices, Ints
from spatt.models.markov import MarkovChain
from spatt.pmc.mixing import exits_of, probes
from spatt.workers import ordered_map

_PROBE_GROUPS = 4  # a guess: with 32 probes, one estimate in a thousand is under 0.63 of the norm
_EVEN_SHARE = 0.1  # a guess: the norms weight a context with its chance and this share of the average one
_NORMS_AT_ONCE = 1 << 22  # a bound on memory: 16 MB


def last_steps(chain: MarkovChain, pairs: Ints, tolerances: Floats, steps: int, threads: int) -> Indices:
    """Counted from `order` steps; -1 if either is never reached. The `pairs` are target × contexts + source.

    A tolerance is for the sum of the deviations that are left out, over the target's chance. None needs over `steps`.
    """
    dense = _NORMS_AT_ONCE // chain.transitions.shape[1] // 2 + 1
    marks = np.append(np.arange(min(dense, steps)), np.arange(dense, steps, 1 + steps // dense))
    search = partial(_search, chain.stationary[0], *_norms(chain, steps, marks, threads), np.append(marks, steps - 1))
    parts = zip(np.array_split(pairs, threads), np.array_split(tolerances, threads), strict=True)
    return np.concatenate(list(ordered_map(search, parts, threads)))


def _search(
    stationary: cython.const[cython.double][::1],
    later: cython.const[cython.float][:, ::1],
    norms: cython.const[cython.float][:, ::1],
    marks: cython.const[cython.longlong][::1],
    part: tuple[Ints, Floats],
) -> Indices:
    """Each pair's least a + b whose bound is tolerated. The last of the `marks` always is."""
    pairs: cython.const[cython.longlong][::1] = part[0]
    tolerances: cython.const[cython.double][::1] = part[1]
    lasts: cython.int[::1] = np.empty(pairs.shape[0], np.intc)
    pair: cython.Py_ssize_t
    with cython.nogil:
        for pair in range(pairs.shape[0]):
            target: cython.Py_ssize_t = pairs[pair] // later.shape[0]
            source: cython.Py_ssize_t = pairs[pair] % later.shape[0]
            allowed: cython.double = tolerances[pair] * stationary[target]
            best: cython.Py_ssize_t = marks[norms.shape[1]] if stationary[target] and stationary[source] else -1
            depth: cython.Py_ssize_t = later.shape[1]
            mark: cython.Py_ssize_t = 0
            while mark < norms.shape[1] and marks[mark] < best:
                while depth and later[source, depth - 1] * cython.cast(cython.double, norms[target, mark]) < allowed:
                    depth -= 1
                    best = min(best, marks[mark] + depth)
                mark += 1
            lasts[pair] = best
    return np.asarray(lasts)


def _norms(chain: MarkovChain, steps: int, marks: Ints, threads: int) -> tuple[np.ndarray, np.ndarray]:
    """Σ ‖f_a - π‖ over the a beyond each depth, as [source, depth]; and ‖g_(order + mark)‖ as [target, mark]."""
    order, stationary, exits = chain.order, chain.stationary[0], exits_of(chain)[0]
    scales, times = np.sqrt(stationary + _EVEN_SHARE / len(exits)), np.arange(order + steps)
    # A step forwards is a step back in the chain that is read from right to left.
    mirror = np.arange(len(exits)).reshape([chain.letters] * order).T.ravel()
    mirrored = chain.transitions.reshape([chain.letters] * (order + 1)).T.reshape(len(exits), -1)
    slots = np.full(len(times), -1)
    slots[order + marks] = np.arange(len(marks))
    sides = (
        (np.minimum(times - 1, order), chain.transitions[0], 1 / scales, exits, stationary),
        (slots, mirrored, scales[mirror], stationary[mirror], exits[mirror]),
    )

    def follow(side: tuple[np.ndarray, ...]) -> np.ndarray:
        table, weights, right, left = (np.ascontiguousarray(each, np.float32) for each in side[1:])
        return _probed_norms(side[0], table, weights, right, left)

    onward, backward = ordered_map(follow, sides, threads)
    later = np.zeros((len(exits), order + 1), np.float32)
    later[:, : len(onward)] = onward[::-1].cumsum(axis=0)[::-1].T
    return later, backward.T.take(mirror, axis=0)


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
    group: cython.Py_ssize_t
    step: cython.Py_ssize_t
    context: cython.Py_ssize_t
    column: cython.Py_ssize_t
    with cython.nogil:
        for step in range(slots.shape[0]):
            for group in range(groups):
                current: cython.p_float = cython.address(vectors[(group + step * groups) % (groups + 1), 0, 0])
                spare: cython.p_float = cython.address(vectors[(group + (step + 1) * groups) % (groups + 1), 0, 0])
                centre(current, cython.address(left[0]), cython.address(right[0]), contexts)
                for context in range(contexts if slots[step] >= 0 else 0):
                    square: cython.float = squares[context] if group else 0
                    for column in range(WIDTH):
                        square += current[context * WIDTH + column] * current[context * WIDTH + column]
                    squares[context] = square
                step_back(cython.address(table[0, 0]), current, spare, contexts, table.shape[1])
            for context in range(contexts if slots[step] >= 0 else 0):
                norms[slots[step], context] += sqrt(squares[context] / (groups * WIDTH))
    return np.asarray(norms)
