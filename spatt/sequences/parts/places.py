"""From positions in a part back to those of the genome."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spatt.arrays import Bools, Ints
from spatt.sequences.parts.regions import Span


class PartName(str):
    """The name of a part, which knows where the part lies. So that knowledge goes wherever its blocks do."""

    __slots__ = ("record", "record_length", "spans")
    record: str
    record_length: int
    spans: tuple[Span, ...]


class Places(NamedTuple):
    """Each is from the first to the last letter of a stretch, with any intron between them.

    A start lies within its record; the end of a stretch over a circle's origin is larger than the record's length.
    """

    records: list[str]  # one for each part
    starts: Ints
    ends: Ints
    minus: Bools
    record_lengths: Ints


def in_genome(names: Sequence[str], parts: Ints, starts: Ints, ends: Ints) -> Places:
    """Stretch i is from `starts[i]` to `ends[i]` of the part named `names[parts[i]]`. An empty one stays empty."""
    known = [name for name in names if isinstance(name, PartName)]
    assert len(known) == len(names)
    lows, highs, minus = np.array([span for name in known for span in name.spans], np.int64).reshape(-1, 3).T
    before = np.append(0, np.cumsum(highs - lows))  # the letters of all earlier spans
    begins = before[np.cumsum([0, *(len(name.spans) for name in known)])][parts]

    def place(offsets: Ints) -> tuple[Ints, Ints]:
        span = np.searchsorted(before, begins + offsets, "right") - 1
        along = begins + offsets - before[span]
        return np.where(minus[span], highs[span] - 1 - along, lows[span] + along), minus[span]

    (first, _), (last, on_minus) = place(starts), place(np.maximum(ends - 1, starts))
    lengths = np.array([name.record_length for name in known], np.int64)[parts]
    low, high = np.minimum(first, last), np.maximum(first, last) + (ends > starts)
    turns = low // lengths * lengths
    return Places([name.record for name in known], low - turns, high - turns, on_minus > 0, lengths)
