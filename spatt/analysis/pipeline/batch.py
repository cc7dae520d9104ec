"""One analysis of each file, record or window: in parallel, in the input's order, and in bounded memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar

import numpy as np

from spatt.analysis.pipeline.concerns import Concern, Concerns
from spatt.analysis.pipeline.inputs import Stream
from spatt.analysis.pipeline.job import SequenceOptions, UnitOptions
from spatt.errors import DataError, NothingUsable, SkippedFile
from spatt.report.table import INTEGER, TEXT, Table, column, concatenate
from spatt.sequences.units import Unit
from spatt.workers import ordered_map

Result = TypeVar("Result")
Output = TypeVar("Output")

# Small units go to a thread together.
_LETTERS_IN_A_BATCH = 1 << 20
_ROWS_IN_A_BATCH = 1 << 15
_OVERHEAD, _OVERHEAD_TOGETHER = 100, 16  # guesses: what a unit costs besides, in rows
_LARGE_UNIT = 1 << 23  # it has threads of its own
_LARGE_TABLE = 1 << 19  # rows. A bound on memory: such units go one at a time.


class Batch(Generic[Result, Output]):
    def __init__(
        self,
        job: UnitOptions,
        analyse: Callable[[Stream], tuple[Result, list[Concern]]],
        tabulate: Callable[[list[Result], Table], Output],
        together: Callable[[list[Unit]], Sequence[tuple[Result, list[Concern]] | None]] | None = None,
    ) -> None:
        """`tabulate` takes results and the columns that name their units.

        `together` is a quicker `analyse` of many units, which gives None for those that it cannot take.
        """
        self._job, self._analyse, self._tabulate, self._together = job, analyse, tabulate, together
        self._by_file = job.by == "file"
        self._has_parts = job.part(SequenceOptions).has_parts

    def run(self, units: Iterable[Unit], files: int, rows: int, threads: int) -> Iterator[Output]:
        """At least one output, for the header. A unit has about `rows` rows."""

        def work(batch: list[Unit]) -> tuple[list[Output], list[Concern]]:
            shared = max(1, threads // files) if self._by_file else 1
            shared = threads if rows > _LARGE_TABLE else shared
            return self._work(batch, threads if batch[-1].end - batch[-1].start > _LARGE_UNIT else shared)

        is_empty = True
        with Concerns() as concerns:
            for outputs, found in ordered_map(work, self._batches(units, rows), 1 if rows > _LARGE_TABLE else threads):
                concerns.say(found)
                is_empty = is_empty and not outputs
                yield from outputs
        if is_empty:
            yield self._tabulate([], self._columns([]))

    def _batches(self, units: Iterable[Unit], rows: int) -> Iterator[list[Unit]]:
        batch: list[Unit] = []
        letters, rows = 0, rows + (_OVERHEAD_TOGETHER if self._together else _OVERHEAD)
        for unit in units:
            batch.append(unit)
            letters += unit.end - unit.start
            if self._by_file or letters >= _LETTERS_IN_A_BATCH or len(batch) * rows >= _ROWS_IN_A_BATCH:
                yield batch
                batch, letters = [], 0
        if batch:
            yield batch

    def _work(self, batch: list[Unit], threads: int) -> tuple[list[Output], list[Concern]]:
        units, results, concerns = [], [], []
        ready = self._together(batch) if self._together else [None] * len(batch)
        for unit, found in zip(batch, ready, strict=True):
            try:
                result, own = found or self._analyse(Stream(unit.blocks, threads, is_whole_input=False))
            except NothingUsable as error:
                own = [Concern(f"left out: {error}", "units were left out")]
            except DataError as error:
                if not self._job.keep_going:
                    raise
                own = [Concern(str(error), category=SkippedFile)]
            else:
                units.append(unit)
                results.append(result)
            concerns += [each._replace(text=f"{self._place(unit)}: {each.text}") if each.kind else each for each in own]
        return [self._tabulate(results, self._columns(units))] if units else [], concerns

    def _place(self, unit: Unit) -> str:
        if self._by_file:
            return unit.file
        if self._has_parts and self._job.window:
            return f"{unit.file}, letters {unit.start}-{unit.end} of {unit.record}"
        return f"{unit.file}, record {unit.record}" + (f", {unit.start}-{unit.end}" if self._job.window else "")

    def _columns(self, units: list[Unit]) -> Table:
        formats = {"file": TEXT} if self._by_file else {"file": TEXT, "record": TEXT}
        if self._job.window:
            formats |= {"start": INTEGER, "end": INTEGER}
        columns = {name: column([getattr(unit, name) for unit in units], format) for name, format in formats.items()}
        if self._has_parts and self._job.window:
            from spatt.analysis.pipeline.positions import placed_columns

            starts, ends = (np.array([getattr(unit, side) for unit in units], np.int64) for side in ("start", "end"))
            columns |= placed_columns([unit.record for unit in units], np.arange(len(units)), starts, ends)
        return Table(columns)


def with_units(tables: Sequence[Table], units: Table) -> Table:
    """The units' tables as one, with their columns last. With no unit, one table lends its header."""
    if units.rows == 1 and (rows := tables[0].rows) > _LARGE_TABLE:
        return Table(tables[0].columns | {name: each.repeated(rows) for name, each in units.columns.items()})
    owners = np.repeat(np.arange(units.rows), [table.rows for table in tables[: units.rows]])
    whole = concatenate(tables) if len(tables) > 1 else tables[0].take(slice(0, len(owners)))
    return Table(whole.columns | units.take(owners).columns)
