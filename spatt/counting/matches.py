"""Where the occurrences are: their ends, in order."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

import numpy as np

from spatt.arrays import Ints
from spatt.counting.occurrences import OccurrenceCounter
from spatt.counting.rules import Rules
from spatt.patterns.matching import Ends, scanners
from spatt.patterns.pattern import Pattern
from spatt.sequences.blocks import RECORD_END, Block
from spatt.workers import ordered_map

_PIECE = 1 << 17  # letters; a bound on memory


def counted_ends(
    blocks: Iterable[Block], patterns: Sequence[Pattern], letters: int, rules: Rules, history: int, threads: int
) -> Iterator[tuple[Block, list[Ends]]]:
    """The stream in small blocks, so that memory stays small even where every position ends many patterns."""
    matchers, places = scanners(patterns, letters)
    counters = [OccurrenceCounter(matcher, rules) for matcher in matchers]
    firsts = np.cumsum([0, *(matcher.patterns for matcher in matchers)]).tolist()
    threads, pattern_at = min(threads, len(matchers)), places.argsort().tolist()
    for block in _pieces(blocks, history):
        found = []
        lots = [(counters[start::threads], block) for start in range(threads)]
        scanned = list(ordered_map(_scan, lots, threads if len(block.codes) * len(matchers) > _PIECE else 1))
        for lane, first in enumerate(firsts[:-1]):
            rows = scanned[lane % threads][lane // threads]
            for own in np.bincount(rows[:, 0]).nonzero()[0].tolist():
                found.append(Ends(pattern_at[first + own], *rows[rows[:, 0] == own, 1:].T))
        yield block, sorted(found, key=lambda ends: ends.pattern)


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
