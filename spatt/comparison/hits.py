"""Which pieces hold each row's occurrences. Rows come a batch at a time, so memory does not grow with their number."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from spatt.arrays import Indices, Ints
from spatt.comparison.letters import Letters
from spatt.comparison.pieces import LONGEST_PIECE, Pieces
from spatt.comparison.scan import WordScan
from spatt.counting.rules import Rules
from spatt.patterns.families import WordFamilies
from spatt.patterns.pattern import Pattern

_HITS_AT_ONCE = 1 << 23  # a bound on memory, at 8 bytes each
_LETTERS_TO_A_HIT = 8  # on a larger input the batches grow, so that it is read at most about so many times
_FEWEST_PATTERNS = 32  # in a batch: as many matrices as one scanner takes


class Hits(NamedTuple):
    """Lane i has the hits from bounds[i] to bounds[i + 1], in the order of the letters.

    A hit is a piece and its count. Listed `one_by_one`, it is an occurrence, and its value is its end in the piece.
    """

    bounds: Ints
    pieces: Indices
    values: Indices
    totals: Ints  # all the occurrences, in a piece or not, as [lane, (before the split, after it)]

    @property
    def lanes(self) -> int:
        return len(self.totals)

    def part(self, first: int, stop: int) -> "Hits":
        bounds = self.bounds[first : stop + 1]
        own = slice(bounds[0], bounds[-1])
        return Hits(bounds - bounds[0], self.pieces[own], self.values[own], self.totals[first:stop])


class Words(NamedTuple):
    """Rows that are words or dyads of one shape. With `two_lanes`, a row's partner is counted apart, after it."""

    families: WordFamilies
    mismatches: int = 0
    two_lanes: bool = False

    def hits(self, letters: Letters, pieces: Pieces, threads: int, one_by_one: bool = False) -> Iterator[Hits]:
        families, step = self.families, 1 + self.two_lanes
        lanes = np.full(families.alphabet.size**families.length, -1, np.int32)
        lanes[families.words] = np.arange(len(families.words)) * step
        if families.partners is not None:
            lanes[families.partners] = lanes[families.words] + self.two_lanes
        scan = WordScan(letters.codes, pieces, families, lanes, self.mismatches, one_by_one)
        sizes, totals = scan.measure(len(families.words) * step)
        bounds, first = np.append(0, sizes.cumsum()), 0
        while first < len(totals):
            stop = int(bounds.searchsorted(bounds[first] + _budget(letters), "right")) - 1
            stop = max(stop - stop % step, first + step)
            own = bounds[first : stop + 1] - bounds[first]
            yield Hits(own, *scan.fill(first, own), totals[first:stop])
            first = stop


class Patterns(NamedTuple):
    """Rows of any kind, a lane each. A batch has an even number of them, unless it is the last."""

    patterns: Sequence[Pattern]
    alphabet_size: int

    def hits(self, letters: Letters, pieces: Pieces, threads: int, one_by_one: bool = False) -> Iterator[Hits]:
        holders = max(len(pieces.starts), len(letters.codes) // LONGEST_PIECE + 1)
        step = max(_FEWEST_PATTERNS, _budget(letters) // holders // 2 * 2)
        for first in range(0, len(self.patterns), step):
            batch = self._replace(patterns=self.patterns[first : first + step])
            yield batch._all_hits(letters, pieces, threads, one_by_one)

    def _all_hits(self, letters: Letters, pieces: Pieces, threads: int, one_by_one: bool) -> Hits:
        totals = np.zeros((len(self.patterns), 2), np.int64)
        starts, found = np.append(pieces.starts, len(letters.codes)), [np.empty((3, 0), np.int32)]
        for lanes, ends, lengths in self._occurrences(letters, threads, needs_lengths=not pieces.by_end):
            totals += np.bincount(2 * lanes + (ends >= pieces.split), minlength=totals.size).reshape(-1, 2)
            holders = pieces.stops.searchsorted(ends, "right")
            values = ends - starts[holders] if one_by_one else np.ones_like(ends)
            hits = np.array([lanes, holders, values], np.int32).compress(ends - lengths + 1 >= starts[holders], axis=1)
            found.append(hits if one_by_one else _summed(hits))
        hits = np.concatenate(found, axis=1)
        hits = hits.take(hits[0].argsort(kind="stable"), axis=1)
        lanes, holders, values = hits if one_by_one else _summed(hits)
        return Hits(lanes.searchsorted(np.arange(len(totals) + 1)), holders, values, totals)

    def _occurrences(self, letters: Letters, threads: int, needs_lengths: bool) -> Iterator[tuple[Ints, Ints, Ints]]:
        """For each block, by lane: the lanes, last positions and lengths of the occurrences."""
        from spatt.counting.matches import counted_ends
        from spatt.patterns.matching import shortest_matches

        shortest, longest = np.array([(each.shortest, each.longest) for each in self.patterns]).T
        blocks = counted_ends(letters.blocks(), self.patterns, self.alphabet_size, Rules(), int(longest.max()), threads)
        for block, found in blocks:
            if not found:
                continue
            sizes = [len(ends.indices) for ends in found]
            lanes = np.repeat([ends.pattern for ends in found], sizes)
            origin = letters.starts[block.record] + block.offset - block.lead
            lengths = shortest[lanes] if needs_lengths else np.ones_like(lanes)
            for ends, stop in zip(found, np.cumsum(sizes).tolist(), strict=True):
                if needs_lengths and shortest[ends.pattern] < longest[ends.pattern]:
                    own = shortest_matches(self.patterns[ends.pattern], block.codes, ends)
                    lengths[stop - len(own) : stop] = own
            yield lanes, np.concatenate([ends.indices for ends in found]) + origin, lengths


def _budget(letters: Letters) -> int:
    return max(_HITS_AT_ONCE, len(letters.codes) // _LETTERS_TO_A_HIT)


def _summed(hits: Indices) -> Indices:
    """Neighbours among [(lane, piece, count), hit] that have one lane and one piece, as one."""
    if not hits.size:
        return hits
    firsts = np.flatnonzero(np.append(True, (hits[:2, 1:] != hits[:2, :-1]).any(axis=0)))
    summed = hits.take(firsts, axis=1)
    summed[2] = np.add.reduceat(hits[2], firsts)
    return summed
