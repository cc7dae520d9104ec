"""One pass over scored records: their best segments, and the lengths of their pieces between gaps."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from spatt.arrays import Ints
from spatt.counting.segments import SegmentFinder
from spatt.localscore.maximal import HitFinder, ScoredSegments
from spatt.sequences.blocks import GAP, Block


class Records(NamedTuple):
    names: list[str]
    hits: ScoredSegments  # by record, the best first; a record with no positive segment has an empty one
    ranks: Ints  # of the hits, from 1
    lengths: Ints  # of all the pieces
    firsts: Ints  # where each record's pieces begin among them, and then their number

    def pieces(self, record: int) -> Ints:
        return self.lengths[self.firsts[record] : self.firsts[record + 1]]


def scan(scored_blocks: Iterable[tuple[Block, Ints]], wanted: int | None) -> Records:
    """Each record's `wanted` best segments, or all. A block has names, and a score for each code after its lead."""
    wanted = 1 << 62 if wanted is None else min(wanted, 1 << 62)
    hit_finder, piece_finder = HitFinder(wanted), SegmentFinder(GAP)
    names: list[str] = []
    found, owners, lengths = [], [], []
    for block, scores in scored_blocks:
        names[block.record :] = block.names
        found.append(np.array(hit_finder.settled_in(block, scores)))
        pieces = piece_finder.ending_in(block)
        owners.append(pieces.record)
        lengths.append(pieces.length)
    without = np.setdiff1d(np.arange(len(names)), np.concatenate([each[0] for each in found]))
    columns = np.hstack([*found, np.outer([1, 0, 0, 0], without)])
    columns = columns[:, np.lexsort((-columns[3], columns[0]))]
    ranks = np.arange(1, columns.shape[1] + 1) - np.searchsorted(columns[0], columns[0])
    firsts = np.searchsorted(np.concatenate(owners), np.arange(len(names) + 1))
    return Records(
        names, ScoredSegments(*columns[:, ranks <= wanted]), ranks[ranks <= wanted], np.concatenate(lengths), firsts
    )
