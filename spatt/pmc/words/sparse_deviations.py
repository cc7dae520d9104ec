# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type"
"""The sweep of `rough_deviations` for a chain with few transitions, as when a virus is fitted at order 8.

It visits only the contexts that have a stationary chance, and only the transitions that are possible.
"""

from functools import partial
from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.spatt.pmc.mixing import COLUMNS

from spatt.arrays import Indices, Ints
from spatt.models.markov import MarkovChain
from spatt.pmc.mixing import exits_of
from spatt.workers import ordered_map

_COST = 4  # a measurement: a transition here, over one in a sweep of the whole table
_GROUPS_IN_A_TASK = 16  # a guess: enough to hide the cost of a task


class SparseChain(NamedTuple):
    """Its states are those contexts, and ones with equally many transitions come together."""

    order: int
    states: Indices  # of each context
    firsts: Indices  # of each state's transitions
    successors: Indices
    chances: np.ndarray
    exits: np.ndarray
    stationary: np.ndarray

    @staticmethod
    def of(chain: MarkovChain) -> "SparseChain | None":
        """None if the whole table is quicker."""
        table, contexts = chain.transitions[0], np.flatnonzero(chain.stationary[0])
        degrees = np.count_nonzero(table[contexts], axis=1)
        if _COST * degrees.sum() > table.size:
            return None
        contexts, firsts = contexts[degrees.argsort(kind="stable")], np.append(0, np.sort(degrees).cumsum())
        states = np.full(len(table), -1, np.intc)
        states[contexts] = np.arange(len(contexts))
        rows, letters = table[contexts].nonzero()
        successors = states[(contexts[rows] * chain.letters + letters) % len(table)]
        if (successors < 0).any():  # as where a weight has underflowed
            return None
        numbers = table[contexts[rows], letters], exits_of(chain)[0, contexts], chain.stationary[0, contexts]
        chances, exits, stationary = [each.astype(np.float32) for each in numbers]
        return SparseChain(chain.order, states, firsts.astype(np.intc), successors, chances, exits, stationary)

    def follow(self, pairs: Ints, offsets: Ints, values: np.ndarray, threads: int) -> None:
        """Fill each pair's `values`, from its offset to the next. A pair is target × contexts + source."""
        lengths = np.diff(offsets)
        targets, sources = self.states[np.array(np.divmod(pairs, len(self.states)))]
        longest = np.zeros(len(self.exits), np.int64)
        np.maximum.at(longest, targets, lengths)
        # A group goes as far as its longest, so like goes with like.
        ranking = np.flatnonzero(lengths)
        ranking = ranking[np.lexsort((targets[ranking], longest[targets[ranking]]))]
        ranks = (np.diff(targets[ranking], prepend=-1) != 0).cumsum() - 1
        wanted = np.stack([ranks % COLUMNS, targets[ranking], sources[ranking], offsets[ranking], lengths[ranking]])
        groups = np.split(np.ascontiguousarray(wanted.T), np.flatnonzero(np.diff(ranks // COLUMNS)) + 1)
        tasks = np.array_split(np.arange(len(groups)), max(threads, len(groups) // _GROUPS_IN_A_TASK))
        list(ordered_map(partial(_follow, self, values, groups), tasks, threads))


def _follow(chain: SparseChain, values: np.ndarray, groups: list[Ints], task: Ints) -> None:
    vectors = aligned(2 * len(chain.exits)).reshape(2, -1, COLUMNS)
    for number in task:
        columns, targets = groups[number].T[:2]
        limits = np.zeros(COLUMNS, np.float32)
        limits[columns] = chain.stationary[targets]
        np.multiply(chain.exits[:, None], -limits, out=vectors[0])
        vectors[0, targets, columns] += 1
        _sweep(chain.firsts, chain.successors, chain.chances, chain.order, vectors, groups[number], values)


def aligned(rows: int) -> np.ndarray:
    """Room for [row, column], where each row is one line of the cache."""
    room = np.empty((rows + 1) * COLUMNS, np.float32)
    return room[-room.ctypes.data // room.itemsize % COLUMNS :][: rows * COLUMNS].reshape(rows, COLUMNS)


def _sweep(
    firsts: cython.const[cython.int][::1],
    successors: cython.const[cython.int][::1],
    chances: cython.const[cython.float][::1],
    order: cython.int,
    vectors: cython.float[:, :, ::1],
    pairs: cython.const[cython.longlong][:, ::1],
    values: cython.float[::1],
) -> None:
    """`pairs` is [pair, (column, target, source, offset, length)]."""
    totals = cython.declare(cython.float[16])
    current: cython.p_float = cython.address(vectors[0, 0, 0])
    spare: cython.p_float = cython.address(vectors[1, 0, 0])
    longest: cython.Py_ssize_t = np.asarray(pairs)[:, 4].max(initial=0)
    step: cython.Py_ssize_t
    state: cython.Py_ssize_t
    column: cython.Py_ssize_t
    pair: cython.Py_ssize_t
    with cython.nogil:
        for step in range(1 - order, longest):
            edge: cython.Py_ssize_t = 0
            for state in range(vectors.shape[1]):
                for column in range(COLUMNS):
                    totals[column] = 0
                while edge < firsts[state + 1]:
                    following: cython.p_float = current + successors[edge] * cython.cast(cython.Py_ssize_t, COLUMNS)
                    for column in range(COLUMNS):
                        totals[column] += chances[edge] * following[column]
                    edge += 1
                for column in range(COLUMNS):
                    spare[state * COLUMNS + column] = totals[column]
            current, spare = spare, current
            for pair in range(pairs.shape[0]):
                if 0 <= step < pairs[pair, 4]:
                    values[pairs[pair, 3] + step] = current[pairs[pair, 2] * COLUMNS + pairs[pair, 0]]
