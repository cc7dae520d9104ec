"""The counts that a model is fitted on or judged by."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from spatt import limits
from spatt.arrays import Floats
from spatt.counting.words import WordCounts
from spatt.models.background import Layout
from spatt.models.heterogeneous.layouts import Patchwork
from spatt.models.heterogeneous.scan import add_words
from spatt.sequences.blocks import Block

CELLS = 1 << 20  # a guess at how many counts a drifting fit handles quickly
FEWEST_BINS, _MOST_BINS = 128, 4096  # guesses: slices of a record, within which a drift is taken as constant


class ContextCounts(NamedTuple):
    """The arrays are [chain, bin, phase, context, letter]. Bins are slices of a record, for drifting chains."""

    counts: Floats
    positions: Floats | None = None  # of their last letters, summed over the words counted
    increments: Floats | None = None  # what one letter adds to the position, summed likewise

    def changed(self, change: Callable[[Floats], Floats]) -> "ContextCounts":
        return ContextCounts(*(change(table) for table in self if table is not None))

    def of_chain(self, chain: int) -> "ContextCounts":
        return self.changed(lambda table: table[chain])

    def lowered(self, order: int) -> "ContextCounts":
        """The same positions, with shorter contexts."""
        *outer, _, letters = self.counts.shape
        return self.changed(lambda table: table.reshape(*outer, -1, letters**order, letters).sum(axis=-3))


CountsByOrder = Callable[[int], ContextCounts]  # over all the positions that have a whole context before them


def pooled(counts: WordCounts) -> CountsByOrder:
    shape = (1, 1, counts.phases, -1, counts.letters)
    return lambda order: ContextCounts(counts.of_length(order + 1).reshape(shape).astype(float))


def tallied(
    blocks: Iterable[Block], layout: Layout, chains: int, letters: int, phases: int, highest_order: int
) -> CountsByOrder:
    """Each chain's counts, at every order up to the highest. A word belongs to the chain that draws its last letter."""
    longest = highest_order + 1
    drifting = layout if isinstance(layout, Patchwork) and layout.drifts else None
    bins, arrays = 1, 3 if drifting else 1
    if drifting:
        bins = max(FEWEST_BINS, CELLS // (chains * phases * letters**longest))
        bins = min(bins, _MOST_BINS, int(drifting.lengths.max()))
    cure = "lower -m, or use fewer models"
    limits.check_power("counts", letters, longest, limits.TRANSITIONS // arrays, cure, chains * bins * phases)
    starts = np.cumsum([0, *(phases * letters**length for length in range(longest + 1))])
    tables = np.zeros((arrays, chains * bins, starts[-1]))
    for block in blocks:
        rows = layout.chains_in(block)
        along = drifting.positions_in(block) if drifting else ()
        if along:
            rows = rows * bins + np.minimum((along[0] + 1) * (bins / 2), bins - 1).astype(np.int64)
        for table, values in zip(tables, (None, *along), strict=True):
            add_words(block, letters, phases, starts, rows, values, table)

    by_length = np.split(tables.reshape(len(tables), chains, bins, -1), starts[1:-1], axis=3)
    for length in range(longest - 1, 0, -1):
        longer = by_length[length + 1].reshape(-1, chains, bins, phases, letters, letters**length)
        by_length[length] += longer.sum(axis=4).reshape(by_length[length].shape)
    return lambda order: ContextCounts(*by_length[order + 1].reshape(len(tables), chains, bins, phases, -1, letters))
