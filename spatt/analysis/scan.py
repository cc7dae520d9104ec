"""A table of counts or statistics for each unit of the input."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from spatt.analysis.inputs import Inputs, Sources
from spatt.analysis.options import StatisticOptions, pick, thread_count
from spatt.analysis.refusals import refuse_combinations
from spatt.analysis.rows import on_both_strands, row_names, table_rows
from spatt.analysis.tally import Tally, counting_rules
from spatt.arrays import Ints
from spatt.errors import DataError, NothingUsable, SkippedFile, SpattWarning, UsageError
from spatt.report.matrix import Matrix, check_matrix, matrix_of
from spatt.report.ranking import Selection, rank
from spatt.report.scores import Scores
from spatt.report.table import INTEGER, TEXT, Table, column, concatenate
from spatt.sequences.blocks import Block
from spatt.workers import ordered_map

if TYPE_CHECKING:
    from spatt.methods.judgement import Method
    from spatt.sequences.units import Unit

Concern = tuple[type[SpattWarning], str, str]  # the class of warning, its kind, and its text
_WARNINGS_OF_A_KIND = 30
_LETTERS_IN_A_BATCH = 1 << 20
_ROWS_IN_A_BATCH = 1 << 15
_LARGE_UNIT = 1 << 23


class Scan:
    """Bad options are refused when it is made, before any sequence is read. Without a method it only counts."""

    def __init__(self, sources: Sources, method: "Method | None", options: StatisticOptions) -> None:
        self.method, self.options, self.threads = method, options, thread_count(options)
        refuse_combinations("count" if method is None else method.name, options)
        self.inputs = Inputs(sources, options)
        self.alphabet, self.selection = self.inputs.alphabet, pick(Selection, options)
        if "seqlen" in options and (self.inputs.sources or not options.keys() & {"nobs", "count_file"}):
            raise UsageError("--seqlen stands in for the sequences: give it with --nobs or -C, and no file")
        self.rows = table_rows(options, self.alphabet)
        self.both_strands = on_both_strands(options, self.alphabet)
        self.present: Callable[[Scores], Table] = partial(
            rank, selection=self.selection, alphabet=self.alphabet, both_strands=self.both_strands
        )
        self._labels, self._names = [each.labels for each in self.rows], row_names(self.rows)
        self._size = sum(each.size for each in self.rows)
        self._warned: Counter[str] = Counter()
        self._said: set[str] = set()
        if "matrix" in options:
            check_matrix(self.selection)
        if method is None:
            if "phases" in options and "phase" not in options:
                raise UsageError("count has no model, so --phases only serves --phase; give both")
            self._tally = Tally(self.rows, self.alphabet.size, counting_rules(options, options.get("phases", 1)))
            self._history, self._needs_names = self._tally.history, False
        else:
            from spatt.analysis.nulls import Observer

            self.observer = Observer(method.name, self.inputs, self.rows, options)
            self._history, self._needs_names = self.observer.history, self.observer.fitter.needs_names

    def tables(self) -> Iterator[Table | Matrix]:
        """In the input's order, as they are done. Small units share a table. There is at least one, for the header."""
        if "by" not in self.options and "window" not in self.options:
            reads = self.method is None or self.observer.reads_sequences
            blocks = self.inputs.blocks(self._history, self._needs_names) if reads else ()
            scores, concerns = self._scores(blocks, self.threads, True)
            self._warn(concerns)
            self._count_unsaid()
            yield self.present(scores)
            return
        units = self.inputs.units(self.options, self._history, self._needs_names)
        is_empty = True
        for table, concerns in ordered_map(self._batch_table, self._batches(units), self.threads):
            self._warn(concerns)
            if table is not None:
                is_empty = False
                yield table
        if self.method is not None:
            self.observer.fitter.finish()
        if is_empty:
            yield self._table([], [self._placeholder()])
        self._count_unsaid()

    def _scores(self, blocks: Iterable[Block], threads: int, is_whole_input: bool) -> tuple[Scores, list[Concern]]:
        if self.method is None:
            has_letters: list[bool] = []

            def look_for_letters(block: Block) -> None:
                if not has_letters and block.codes[block.lead :].min() < self.alphabet.size:
                    has_letters.append(True)

            observed, _ = self._tally.count(blocks, threads, [] if is_whole_input else [(look_for_letters, True)])
            if not (is_whole_input or has_letters):
                raise NothingUsable(f"the sequences have no letter of {self.alphabet.name}")
            return self._blank(observed), []
        from spatt.analysis.judging import judge

        observation = self.observer.observe(blocks, threads, is_whole_input)
        blank = self._blank(observation.observed)
        scores, failures = judge(
            self.method, self.rows, observation, blank, self.selection.tail, threads, is_whole_input
        )
        if failures and self._size == 1 and is_whole_input:
            raise failures[0]
        self.observer.save(observation)
        concerns: list[Concern] = [
            (SpattWarning, "rows have NA for statistics", f"{why}; its statistics are NA") for why in failures
        ]
        if scores.log_pvalue is not None and (scores.log_pvalue == -np.inf).any():
            text = (
                "a count is impossible under the model, so its score is infinite; if a zero is why, add a --pseudocount"
            )
            concerns.append((SpattWarning, "", text))
        return scores, concerns

    def _blank(self, observed: list[Ints]) -> Scores:
        if "nobs" in self.options:
            return Scores(self._labels, np.full(self._size, self.options["nobs"]), self._names)
        return Scores(self._labels, np.concatenate(observed) if len(observed) > 1 else observed[0], self._names)

    def _placeholder(self) -> Scores:
        """Scores with the columns that the options give."""
        blank = self._blank([np.zeros(self._size, np.int64)])
        if self.method is None:
            return blank
        zeros = np.zeros(self._size)
        extras = dict.fromkeys(self.method.extras, zeros)
        return blank._replace(expected=zeros, log_pvalue=zeros, over=zeros > 0, order=blank.observed, extras=extras)

    def _batches(self, units: Iterable["Unit"]) -> Iterator[list["Unit"]]:
        batch: list[Unit] = []
        letters = 0
        for unit in units:
            batch.append(unit)
            letters += _LETTERS_IN_A_BATCH if self.options.get("by") == "file" else unit.end - unit.start
            if letters >= _LETTERS_IN_A_BATCH or len(batch) * (self._size + 100) >= _ROWS_IN_A_BATCH:
                yield batch
                batch, letters = [], 0
        if batch:
            yield batch

    def _batch_table(self, batch: list["Unit"]) -> tuple[Table | Matrix | None, list[Concern]]:
        units, scores = [], []
        concerns: list[Concern] = []
        for unit in batch:
            threads = self.threads if unit.end - unit.start > _LARGE_UNIT else 1
            if self.options.get("by") == "file":
                threads = max(1, self.threads // len(self.inputs.sources))
            try:
                found, own = self._scores(unit.blocks, threads, False)
            except NothingUsable as error:
                own = [(SpattWarning, "units were left out", f"left out: {error}")]
            except DataError as error:
                if not self.options.get("keep_going"):
                    raise
                concerns.append((SkippedFile, "", str(error)))
                continue
            else:
                units.append(unit)
                scores.append(found)
            concerns += [
                (category, kind, f"{self._place(unit)}: {text}" if kind else text) for category, kind, text in own
            ]
        return self._table(units, scores) if units else None, concerns

    def _place(self, unit: "Unit") -> str:
        if self.options.get("by") == "file":
            return unit.file
        return f"{unit.file}, record {unit.record}" + (f", {unit.start}-{unit.end}" if "window" in self.options else "")

    def _table(self, units: list["Unit"], scores: list[Scores]) -> Table | Matrix:
        names = ["file"] if self.options.get("by") == "file" else ["file", "record"]
        columns = {name: column([getattr(unit, name) for unit in units], TEXT) for name in names}
        if "window" in self.options:
            columns |= {name: column([getattr(unit, name) for unit in units], INTEGER) for name in ("start", "end")}
        if "matrix" in self.options:
            return matrix_of(scores, self.selection, self.options["matrix"], Table(columns))
        tables = [self.present(each) for each in scores]
        owners = np.repeat(np.arange(len(units)), [table.rows for table in tables[: len(units)]])
        whole = concatenate(tables) if len(tables) > 1 else tables[0].take(slice(0, len(owners)))
        return Table(whole.columns | {name: each.take(owners) for name, each in columns.items()})

    def _warn(self, concerns: list[Concern]) -> None:
        """Of each kind only the first few are given, and a warning without a kind is given once."""
        for category, kind, text in concerns:
            self._warned[kind] += bool(kind)
            if category is SkippedFile or (text not in self._said and self._warned[kind] <= _WARNINGS_OF_A_KIND):
                self._said.add(text)
                warnings.warn(text, category, stacklevel=3)

    def _count_unsaid(self) -> None:
        for kind, number in self._warned.items():
            if number > _WARNINGS_OF_A_KIND:
                warnings.warn(f"{number - _WARNINGS_OF_A_KIND:,} more {kind}", SpattWarning, stacklevel=3)
