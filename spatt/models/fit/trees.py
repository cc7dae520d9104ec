"""Contexts that share a row: variable-length (VLMC) and parsimonious (PMM) Markov models.

Each function takes one phase's counts as [context, letter], and returns the leaf of each context in the tree that
minimises -2 log L + `penalty` × leaves. Leaves are numbered from 0.
"""

import math
from collections.abc import Iterator

import numpy as np

from spatt.arrays import Floats, Ints

_SEARCHED_LEAVES, _SEARCHED_LETTERS = 1_000_000, 8  # bounds on the work of the exhaustive search


def variable_length_leaves(counts: Floats, penalty: float) -> Ints:
    """The best of all trees whose leaves are suffixes of the context."""
    letters = counts.shape[1]
    leaves = np.zeros(1, np.int64)
    is_open = np.ones(1, bool)
    for splits in _prune(counts, penalty)[1]:
        is_open = np.tile(is_open & splits, letters)
        leaves = np.where(is_open, leaves.max() + 1 + np.arange(len(is_open)), np.tile(leaves, letters))
    return np.unique(leaves, return_inverse=True)[1]


def _prune(counts: Floats, penalty: float) -> tuple[Floats, list[np.ndarray]]:
    """The cost of the best variable-length tree of each table, and from the root on, which nodes gain by a split."""
    *outer, contexts, letters = counts.shape
    best = _deviance(counts) + penalty
    splits: list[np.ndarray] = []
    while contexts > 1:
        contexts //= letters
        counts = counts.reshape(*outer, letters, contexts, letters).sum(axis=-3)
        whole, parted = _deviance(counts) + penalty, best.reshape(*outer, letters, contexts).sum(axis=-2)
        splits.insert(0, parted < whole)
        best = np.minimum(whole, parted)
    return best[..., 0], splits


def _deviance(counts: Floats) -> Floats:
    """-2 log L of each row under its own frequencies."""
    totals = np.einsum("...i->...", counts)
    inner = np.einsum("...i,...i->...", counts, np.log(np.maximum(counts, 1e-300)))
    return np.asarray(2 * (totals * np.log(np.maximum(totals, 1e-300)) - inner))


def parsimonious_leaves(counts: Floats, penalty: float) -> Ints:
    """A tree in which each node parts the alphabet into sets for the next older letter.

    The tree is the best of all up to order 5 on four letters. Beyond that, the nodes nearest the root merge letters
    greedily, and the tree is still no worse than the best variable-length one.
    """
    contexts, letters = counts.shape
    order = round(math.log(contexts, letters))
    if order == 0 or _deviance(counts.sum(axis=0)) - _deviance(counts).sum() <= penalty:
        return np.zeros(contexts, np.int64)
    if letters <= _SEARCHED_LETTERS and (2**letters - 1) ** order <= _SEARCHED_LEAVES:
        return _search(counts, order, penalty)
    by_last = counts.reshape(-1, letters, letters).swapaxes(0, 1)
    leaves = np.empty((contexts // letters, letters), np.int64)
    used = 0
    for members in _merge(by_last, penalty):
        below = parsimonious_leaves(by_last[members].sum(axis=0), penalty)
        leaves[:, members] = used + below[:, None]
        used += below.max() + 1
    return leaves.ravel()


def _merge(tables: Floats, penalty: float) -> list[list[int]]:
    """Merge the two tables that gain most by it, while any do."""
    tables = tables.copy()
    sets = {index: [index] for index in range(len(tables))}
    costs = _prune(tables, penalty)[0].copy()
    gains = np.zeros((len(tables), len(tables)))

    def weigh(one: int, others: list[int]) -> None:
        if others:
            gains[one, others] = costs[one] + costs[others] - _prune(tables[others] + tables[one], penalty)[0]

    for one in sets:
        weigh(one, list(range(one)))
    while gains.max() > 0:
        kept, gone = divmod(int(gains.argmax()), len(gains))
        sets[kept] += sets.pop(gone)
        tables[kept] += tables[gone]
        costs[kept] += costs[gone] - gains[kept, gone]
        gains[[kept, gone]] = gains[:, [kept, gone]] = 0
        weigh(kept, [other for other in sets if other != kept])
    return list(sets.values())


def _search(counts: Floats, order: int, penalty: float) -> Ints:
    """Dynamic programming over every node: a set of letters, as a bit mask less 1, for each place of the context."""
    letters = counts.shape[1]
    members = (np.arange(1, 2**letters)[:, None] >> np.arange(letters) & 1).astype(bool)
    for place in range(order):
        counts = members.astype(float) @ counts.reshape(len(members) ** place, letters, -1)
    # The oldest place is the first axis, and each step takes the best partition along it.
    costs = [_deviance(counts).reshape((len(members),) * order) + penalty]
    for _ in range(order - 1):
        costs.append(_best_partitions(costs[-1])[-1])

    leaves = np.empty((letters,) * order, np.int64)
    for leaf, sets in enumerate(_best_leaves(costs, ())):
        leaves[np.ix_(*members[list(sets)])] = leaf
    return leaves.ravel()


def _best_partitions(costs: Floats) -> list[Floats]:
    """For each set of letters from the empty one on, the least total cost of a partition of it."""
    best = [np.zeros_like(costs[0])]
    for whole in range(1, len(costs) + 1):
        best.append(np.min([costs[part - 1] + best[whole ^ part] for part in _first_parts(whole)], axis=0))
    return best


def _first_parts(whole: int) -> list[int]:
    """The subsets that hold the lowest member."""
    return [part for part in range(whole, 0, -1) if part & whole == part and part & whole & -whole]


def _best_leaves(costs: list[Floats], newer: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    if not costs:
        yield newer
        return
    own = np.moveaxis(costs[-1], 0, -1)[newer]
    best = _best_partitions(own)
    whole = len(own)
    while whole:
        part = next(part for part in _first_parts(whole) if own[part - 1] + best[whole ^ part] == best[whole])
        yield from _best_leaves(costs[:-1], (part - 1, *newer))
        whole ^= part
