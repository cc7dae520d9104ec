"""The mixture transition distribution (MTD): P(y | context) = Σ_d α_d π_d(the letter d places back, y)."""

import math

import numpy as np

from spatt.arrays import Floats

_ITERATIONS = 20_000  # a bound on the work
_SETTLED = 1e-7  # a guess: a gain in log-likelihood too small to matter
_STRIDE_GROWTH, _LONGEST_STRIDE = 1.5, 50  # guesses, for lengthening the steps of EM


def mixture_parameters(letters: int, order: int) -> int:
    """The dimension of the tables that a mixture can give, which is less than the number of its α and π."""
    return (letters - 1) * (1 + order * (letters - 1))


def mixture_transitions(counts: Floats) -> Floats:
    """The maximum-likelihood table for one phase's counts, as [context, letter], at order 1 or more.

    The log-likelihood is concave in the products α π, so EM has only one summit to climb. Its steps are lengthened
    while that pays, and it stops when a plain one gains less than `_SETTLED`.
    """
    letters = counts.shape[1]
    order = round(math.log(len(counts), letters))
    seen = np.flatnonzero(counts)
    frequencies = counts.sum(axis=0) / counts.sum()

    def balanced(flows: Floats, shares: Floats) -> Floats:
        totals = flows.sum(axis=2, keepdims=True)
        rows = np.where(totals > 0, flows / np.maximum(totals, 1e-300), frequencies)
        return np.asarray(rows * (shares / shares.sum())[:, None, None])

    terms = balanced(_by_place(counts, order), np.ones(order))
    table = _summed(terms)
    stride = 1.0
    for _ in range(_ITERATIONS):
        flows = terms * _by_place(counts / np.maximum(table, 1e-300), order)
        trial = balanced(flows, flows.sum(axis=(1, 2)))
        if stride > 1:
            further = trial * np.clip(trial / np.maximum(terms, 1e-300), 0.5, 2) ** (stride - 1)
            trial = balanced(further, further.sum(axis=(1, 2)))
        trial_table = _summed(trial)
        gain = counts.ravel()[seen] @ np.log(trial_table.ravel()[seen] / table.ravel()[seen])
        if gain > 0:
            terms, table = trial, trial_table
        if gain < _SETTLED and stride == 1:
            break
        stride = min(stride * _STRIDE_GROWTH, _LONGEST_STRIDE) if gain >= _SETTLED else 1
    return table


def _summed(terms: Floats) -> Floats:
    """From terms as [place from the oldest, its letter, next letter] to [context, next letter]."""
    table: Floats = terms[-1]
    for term in terms[-2::-1]:
        table = (term[:, None] + table).reshape(-1, len(term))
    return table


def _by_place(table: Floats, order: int) -> Floats:
    """From [context, next letter] to sums as [place from the oldest, its letter, next letter]."""
    letters = table.shape[1]
    sums = np.empty((order, letters, letters))
    for place in range(order):
        parts = table.reshape(letters, -1, letters)
        sums[place] = np.ones(parts.shape[1]) @ parts
        table = parts.sum(axis=0)
    return sums
