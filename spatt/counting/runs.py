"""All that the null model knows of the input: the kinds of segment that it has, and how many there are of each."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from spatt.arrays import Ints
from spatt.counting.rules import Rules
from spatt.counting.segments import SegmentFinder, Segments
from spatt.sequences.blocks import Block


class Run(NamedTuple):
    """A segment (the letters between two gaps or record ends), reduced to what the law of a count depends on."""

    place: int  # which chains draw it: see `Layout`
    phase: int  # of its first letter
    length: int
    first_letters: int
    opens_record: bool
    closes_record: bool
    # On a circle, the segment that opens the record goes on from the one that closes it.
    wrapped_place: int = 0
    wrapped_length: int = 0


class RecordShapes(NamedTuple):
    """Records that are alike. Shape i holds the runs kinds[bounds[i]:bounds[i + 1]]."""

    bounds: Ints
    kinds: Ints
    copies: Ints


def _records(copies: dict[tuple[int, ...], int]) -> RecordShapes:
    kinds = np.array([kind for shape in copies for kind in shape], np.int64)
    return RecordShapes(np.cumsum([0, *map(len, copies)]), kinds, np.array(list(copies.values()), np.int64))


class Runs(NamedTuple):
    kinds: list[Run]
    copies: list[int]
    kept_letters: int  # how many letters `Run.first_letters` holds, if the segment has so many
    records: RecordShapes | None  # under --presence

    def positions(self, span: int, rules: Rules) -> Ints:
        """How many places a match of `span` letters can end at, as [kind, phase]."""
        table = np.array(self.kinds, np.int64).reshape(-1, len(Run._fields))
        _, phase, length, _, opens, closes, _, wrapped = table.T[:, :, None]
        unusable = np.where(opens & closes, 0, span - 1) if rules.circular else span - 1
        phases = np.arange(rules.phases)

        def ends_between(first: Ints, stop: Ints) -> Ints:
            ends: Ints = (phases - first) // rules.phases - (phases - stop) // rules.phases
            return ends.clip(0)

        ends = ends_between(phase + unusable, phase + length) + ends_between(np.maximum(0, unusable - length), wrapped)
        if rules.phase is not None:
            ends *= phases == rules.phase
        return ends * np.array(self.copies, np.int64)[:, None]


def single_run(length: int, rules: Rules) -> Runs:
    return Runs([Run(0, 0, length, 0, True, True)], [1], 0, _records({(0,): 1}) if rules.presence else None)


class RunCollector:
    """Takes the blocks of one stream in order."""

    def __init__(
        self, letters: int, kept_letters: int, rules: Rules, places: Callable[[Segments, Block], Ints]
    ) -> None:
        self._finder = SegmentFinder(letters, kept_letters)
        self._kept_letters, self._rules, self._places = kept_letters, rules, places
        self._numbers: dict[Run, int] = {}
        self._copies: Counter[int] = Counter()
        self._records: Counter[tuple[int, ...]] = Counter()
        self._open_record: list[Run] = []
        self._open_number = -1

    def add(self, block: Block) -> None:
        segments = self._finder.ending_in(block)
        if not len(segments.length):
            return
        record, offset, length, first_letters, closes = segments
        columns = [
            self._places(segments, block),
            offset % self._rules.phases,
            length,
            first_letters,
            offset == 0,
            closes,
        ]
        rows = np.stack(columns, axis=1)
        # Only the segments of a record with several need to be looked at together.
        apart = np.ones(len(rows), bool)
        if self._rules.presence or self._rules.circular:
            apart = (offset == 0) & (closes == 1)
            for number, row in zip(record[~apart].tolist(), rows[~apart].tolist(), strict=True):
                if number != self._open_number:
                    self._close_record()
                self._open_number = number
                self._open_record.append(Run(*row))
        for row, copies in zip(*_tally(rows[apart]), strict=True):
            self._add_record([Run(*row)], copies)

    def runs(self) -> Runs:
        self._close_record()
        copies = [self._copies[number] for number in range(len(self._numbers))]
        records = _records(self._records) if self._rules.presence else None
        return Runs(list(self._numbers), copies, self._kept_letters, records)

    def _close_record(self) -> None:
        runs, self._open_record = self._open_record, []
        if self._rules.circular and len(runs) > 1 and runs[0].opens_record and runs[-1].closes_record:
            runs = [*runs[1:-1], runs[-1]._replace(wrapped_place=runs[0].place, wrapped_length=runs[0].length)]
        if runs:
            self._add_record(runs, 1)

    def _add_record(self, runs: list[Run], copies: int) -> None:
        numbers = [self._numbers.setdefault(run, len(self._numbers)) for run in runs]
        for number in numbers:
            self._copies[number] += copies
        if self._rules.presence:
            self._records[tuple(sorted(numbers))] += copies


def _tally(rows: Ints) -> tuple[list[list[Any]], list[int]]:
    """The distinct rows and their numbers; many times faster than `np.unique` along an axis."""
    if len(rows) < 2:
        return rows.tolist(), [1] * len(rows)
    ranked = rows[np.lexsort(rows.T[np.ptp(rows, axis=0) > 0])] if (rows != rows[0]).any() else rows
    starts = np.flatnonzero(np.append(True, (ranked[1:] != ranked[:-1]).any(axis=1)))
    return ranked[starts].tolist(), np.diff(starts, append=len(rows)).tolist()
