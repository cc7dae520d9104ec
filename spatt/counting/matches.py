"""Where the occurrences are: their ends, in order, and the shortest match at each."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from spatt.arrays import Codes, Ints
from spatt.counting.occurrences import OccurrenceCounter
from spatt.counting.rules import Rules
from spatt.patterns.nfa import Nfa, lanes
from spatt.patterns.pattern import Branch, Pattern
from spatt.sequences.blocks import GAP, RECORD_END, Block
from spatt.workers import ordered_map

NO_MATCH = 1 << 30
_PIECE = 1 << 17
_FAR = 1 << 15  # more mismatches than a match has letters


class Ends(NamedTuple):
    """Those of one pattern in one block."""

    pattern: int
    records: Ints
    offsets: Ints
    indices: Ints  # in the block's codes


def counted_ends(
    blocks: Iterable[Block], patterns: Sequence[Pattern], letters: int, rules: Rules, history: int, threads: int
) -> Iterator[tuple[Block, list[Ends]]]:
    """The stream in small blocks, so that memory stays small even where every position ends many patterns."""
    groups = list(lanes(patterns))
    counters = [OccurrenceCounter(Nfa(group, letters), rules) for group in groups]
    firsts = np.cumsum([0, *map(len, groups)]).tolist()
    threads = min(threads, len(groups))
    for block in _pieces(blocks, history):
        found = []
        lots = [(counters[start::threads], block) for start in range(threads)]
        scanned = list(ordered_map(_scan, lots, threads if len(block.codes) * len(groups) > _PIECE else 1))
        for lane, first in enumerate(firsts[:-1]):
            rows = scanned[lane % threads][lane // threads]
            for own in np.bincount(rows[:, 0]).nonzero()[0].tolist():
                found.append(Ends(first + own, *rows[rows[:, 0] == own, 1:].T))
        yield block, found


def _scan(lot: tuple[list[OccurrenceCounter], Block]) -> list[Ints]:
    counters, block = lot
    return [counter.ends_in(block) for counter in counters]


def _pieces(blocks: Iterable[Block], history: int) -> Iterator[Block]:
    """A record's last letter and its RECORD_END are always in the same piece."""
    taken = False
    for block, following in pairwise(chain(blocks, [None])):
        assert block is not None
        codes, start, record, offset, file, names = block
        if taken:
            start, record, offset = start + 1, record + 1, 0
        taken = following is not None and following.offset > 0 and following.codes[following.lead] == RECORD_END
        if taken:
            codes = np.append(codes, np.uint8(RECORD_END))
        while start < len(codes):
            stop = min(start + _PIECE, len(codes))
            stop += int(stop < len(codes) and codes[stop] == RECORD_END)
            lead, closings = min(start, history), np.flatnonzero(codes[start:stop] == RECORD_END)
            touched = names[record - block.record : record - block.record + len(closings) + 1]
            yield Block(codes[start - lead : stop], lead, record, offset, file, touched)
            offset = stop - start - int(closings[-1]) - 1 if len(closings) else offset + stop - start
            start, record = stop, record + len(closings)


def shortest_matches(pattern: Pattern, codes: Codes, ends: Ends) -> Ints:
    """The length of the shortest match at each end, or NO_MATCH."""
    codes = np.concatenate([[np.uint8(GAP)], codes, [np.uint8(GAP)]])
    indices = ends.indices + 1
    lengths = np.full(len(indices), NO_MATCH)
    for branch in pattern.branches:
        for length, mismatches in _alignments(branch, codes, indices).items():
            matches = mismatches <= min(pattern.mismatches, length)
            if branch.opens_record:
                matches &= ends.offsets + 1 == length
            if branch.closes_record:
                matches &= codes[indices + 1] == RECORD_END
            np.minimum(lengths, length, out=lengths, where=matches)
    return lengths


def _alignments(branch: Branch, codes: Codes, indices: Ints) -> dict[int, np.ndarray]:
    """For each length that the branch can have, the fewest mismatches with the letters that end at each index."""
    fewest = {0: np.zeros(len(indices), np.int32)}
    costs = np.full(256, _FAR, np.int32)
    for letters, optional in reversed(branch.positions):
        costs[:64] = np.uint64(letters) >> np.arange(64, dtype=np.uint64) & 1 ^ 1
        longer = {used + 1: so_far + costs[codes.take(indices - used, mode="clip")] for used, so_far in fewest.items()}
        if optional:
            longer |= {used: np.minimum(so_far, longer.get(used, so_far)) for used, so_far in fewest.items()}
        fewest = longer
    return fewest
