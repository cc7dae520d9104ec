"""The sizes of the clumps that overlapping occurrences form."""

from typing import NamedTuple

import numpy as np

from spatt.arrays import Floats


class Clumps(NamedTuple):
    """An occurrence is followed by exactly k more in its clump with the chance weights · matrix^k · exits."""

    weights: Floats  # [row, i]
    matrices: Floats  # [row, i, j]
    exits: Floats  # [row, j]
    overlap: Floats  # [row]: the chance that k > 0


def from_overlaps(chances: Floats, matrices: Floats) -> Clumps:
    """From each final state's probability, and the chance that the next occurrence overlaps it and ends in another."""
    totals = chances.sum(axis=1, keepdims=True)
    weights = np.where(totals > 0, chances / np.where(totals > 0, totals, 1), np.arange(chances.shape[1]) == 0)
    overlapped = matrices.sum(axis=2)
    return Clumps(weights, matrices, 1 - overlapped, (weights * overlapped).sum(axis=1))


def no_clumps(rows: int) -> Clumps:
    return from_overlaps(np.ones((rows, 1)), np.zeros((rows, 1, 1)))
