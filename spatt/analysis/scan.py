"""A table of counts or statistics for each unit of the input."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from spatt.analysis.concerns import Concern, Concerns
from spatt.analysis.inputs import Inputs, Sources
from spatt.analysis.options import StatisticOptions, pick, thread_count
from spatt.analysis.refusals import refuse_combinations
from spatt.analysis.rows import on_both_strands, row_names, table_rows
from spatt.analysis.tally import Tally, counting_rules
from spatt.arrays import Ints
from spatt.errors import NothingUsable, UsageError
from spatt.report.matrix import Matrix, check_matrix, matrix_of
from spatt.report.ranking import Ranking, Selection
from spatt.report.scores import Scores
from spatt.report.table import Table
from spatt.sequences.blocks import Block

if TYPE_CHECKING:
    from spatt.methods.judgement import Method

_IMPOSSIBLE = Concern(
    "a count is impossible under the model, so its score is infinite; if a zero in the fit is why, add a --pseudocount"
)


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
        self.layout: Callable[[Scores], Table] | None = None  # in place of our own table
        self._labels, self._names = [each.labels for each in self.rows], row_names(self.rows)
        self._size = sum(each.size for each in self.rows)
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
            said = Concerns()
            said.say(concerns)
            said.count_unsaid()
            yield from [self.layout(scores)] if self.layout else self._ranking(scores, self.threads).parts()
            return
        from spatt.analysis.batch import Batch

        batch = Batch(self.options, partial(self._scores, is_whole_input=False), self._table)
        units = self.inputs.units(self.options, self._history, self._needs_names)
        yield from batch.run(units, len(self.inputs.sources), self._size, self.threads)
        if self.method is not None:
            self.observer.fitter.finish()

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
        concerns = [Concern(f"{why}; its statistics are NA", "rows have NA for statistics") for why in failures]
        if scores.log_pvalue is not None and (scores.log_pvalue == -np.inf).any():
            concerns.append(_IMPOSSIBLE)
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

    def _table(self, scores: list[Scores], units: Table) -> Table | Matrix:
        from spatt.analysis.batch import with_units

        scores = scores or [self._placeholder()]
        if "matrix" in self.options:
            return matrix_of(scores, self.selection, self.options["matrix"], units)
        return with_units([self.layout(each) if self.layout else self._ranking(each).table() for each in scores], units)

    def _ranking(self, scores: Scores, threads: int = 1) -> Ranking:
        return Ranking(scores, self.selection, self.alphabet, self.both_strands, threads)
