"""A zone against the rest of each record, whose occurrences could have been rotated to any of its places.

A *place* is a position where a match could start: it has room before the record's end or the next gap.
"""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from spatt import progress
from spatt.arrays import Ints
from spatt.comparison.hits import Hits, Patterns, Words
from spatt.comparison.letters import Letters
from spatt.comparison.pieces import uncut_records
from spatt.comparison.rotations import RotationLaw
from spatt.comparison.verdicts import Verdicts, joined, judge_all, verdicts_of
from spatt.errors import UsageError
from spatt.methods.judgement import Tail

if TYPE_CHECKING:
    from spatt.report.zones import Profile

_BINS = 40  # of a plotted profile
_LADDER = [lead * 10**power for power in range(1, 9) for lead in (1, 2, 5)]
_WIDEST = 0.6  # a guess: the ladder stops at this share of the median record


class Zone(NamedTuple):
    anchor: str  # start, centre or end
    size: int | None

    def sizes(self, lengths: Ints, span: int) -> list[int]:
        """Those to try, for records of these lengths and a match of `span` letters."""
        if self.size is not None:
            return [self.size]
        typical = int(np.sort(lengths)[len(lengths) // 2])
        return [size for size in _LADDER if span <= size <= _WIDEST * typical] or [max(span, (typical + span) // 2)]

    def bounds(self, letters: Letters, size: int) -> tuple[Ints, Ints]:
        """Where it starts and stops among the codes. A short record lies wholly in it."""
        spare = np.maximum(letters.lengths - size, 0)
        before = {"start": 0 * spare, "centre": spare // 2, "end": spare}[self.anchor]
        return letters.starts + before, letters.stops - (spare - before)


def parse_zone(text: str) -> Zone:
    found = re.fullmatch(r"(start|centre|center|end)(?::0*([1-9][0-9]{0,14}))?", text.strip().lower())
    if not found:
        raise UsageError(f"--zone {text!r} is not start, centre or end, perhaps with a size as in centre:50")
    return Zone(found[1].replace("center", "centre"), int(found[2]) if found[2] else None)


class _Places:
    def __init__(self, letters: Letters, alphabet_size: int, span: int) -> None:
        edges = np.flatnonzero(np.diff(letters.codes < alphabet_size, prepend=False))
        self.are_all = len(edges) == 2 * len(letters.starts) and bool(
            np.diff(edges)[::2].sum() == letters.lengths.sum()
        )
        self._starts, stops = np.append(0, edges[::2]), np.append(0, edges[1::2])
        self._counts = np.maximum(stops - self._starts - span + 1, 0)
        self._earlier = self._counts.cumsum() - self._counts

    def before(self, positions: Ints) -> Ints:
        segment = self._starts.searchsorted(np.maximum(positions, 0), "right") - 1
        ranks: Ints = self._earlier[segment] + np.clip(positions - self._starts[segment], 0, self._counts[segment])
        return ranks


def against_rest(
    letters: Letters,
    rows: Words | Patterns,
    zone: Zone,
    *,
    presence: bool,
    tail: Tail = "both",
    threads: int = 1,
    stage: progress.Stage | None = None,
) -> tuple[Verdicts, Ints]:
    """The verdicts at each row's best size, and those sizes. Patterns must have one longest match.

    A p-value is multiplied by the number of sizes that were tried.
    """
    span, alphabet_size = _shape(rows)
    has_one_length = isinstance(rows, Words) or all(each.shortest == span for each in rows.patterns)
    places, sizes = _Places(letters, alphabet_size, span), zone.sizes(letters.lengths, span)
    firsts = places.before(letters.starts)
    room, zones = places.before(letters.stops) - firsts, []
    for size in sizes:
        starts, stops = zone.bounds(letters, size)
        lows = places.before(starts)
        zones.append((lows - firsts, places.before(np.maximum(starts, stops - span + 1)) - lows))

    def by_place(hits: Hits) -> Hits:
        if places.are_all and has_one_length:
            return hits._replace(values=hits.values - np.int32(span - 1))
        starts = letters.starts[hits.pieces] + hits.values - (span - 1)
        ranks = places.before(starts)
        fits = (places.before(starts + 1) > ranks) & (hits.values >= span - 1)
        values = (ranks - firsts[hits.pieces]).astype(np.int32)
        return Hits(np.append(0, fits.cumsum())[hits.bounds], hits.pieces[fits], values[fits], hits.totals)

    def judge_part(hits: Hits, _: slice) -> tuple[Verdicts, Ints]:
        hits = by_place(hits)
        return _best(
            [verdicts_of(RotationLaw(hits, room, lows, widths, presence), tail) for lows, widths in zones], sizes
        )

    batches = rows.hits(letters, uncut_records(letters)._replace(by_end=True), threads, one_by_one=True)
    verdicts, best = zip(*judge_all(batches, judge_part, threads, stage), strict=True)
    return joined(verdicts), np.concatenate(best)


def profile(letters: Letters, row: Words | Patterns, zone: Zone, size: int) -> "Profile":
    """Where one row's occurrences fall, in bins that cover all but the longest records."""
    from spatt.report.zones import Profile

    (hits,) = row.hits(letters, uncut_records(letters)._replace(by_end=True), 1, one_by_one=True)
    span, alphabet_size = _shape(row)
    share = {"start": 0, "centre": 0.5, "end": 1}[zone.anchor]
    reach = max(int(np.quantile(letters.lengths, 0.9)), span + 1)
    width = -(-reach // _BINS)
    edges = np.arange(-int(np.ceil(reach * share / width)), int(np.ceil(reach * (1 - share) / width)) + 1) * width
    records, counts = np.unique(hits.pieces, return_counts=True)
    origins = letters.starts + (letters.lengths * share).astype(np.int64) - span // 2
    starts = letters.starts[hits.pieces] + hits.values - (span - 1)
    observed = np.histogram(starts - origins[hits.pieces] + 0.5, edges)[0]
    places, firsts, stops = _Places(letters, alphabet_size, span), letters.starts[records], letters.stops[records]
    weights = counts / np.maximum(places.before(stops) - places.before(firsts), 1)
    behind = [weights @ places.before(np.clip(origins[records] + edge, firsts, stops)) for edge in edges]
    return Profile(edges, observed, np.diff(behind), (-size * share, size * (1 - share)))


def _shape(rows: Words | Patterns) -> tuple[int, int]:
    """The longest match, and the size of the alphabet."""
    if isinstance(rows, Words):
        return rows.families.span, rows.families.alphabet.size
    return rows.patterns[0].longest, rows.alphabet_size


def _best(tried: Sequence[Verdicts], sizes: Sequence[int]) -> tuple[Verdicts, Ints]:
    # Rounding keeps a tie from being settled by the last digits.
    which = np.argmin([each.log_pvalue.round(9) for each in tried], axis=0)
    best = Verdicts._make(np.array(column)[which, np.arange(len(which))] for column in zip(*tried, strict=True))
    return best._replace(log_pvalue=np.minimum(best.log_pvalue + np.log(len(sizes)), 0)), np.array(sizes)[which]
