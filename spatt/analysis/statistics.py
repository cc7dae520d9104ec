"""The subcommands that count patterns and judge the counts."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Literal

from spatt.analysis.pipeline.inputs import Inputs, Stream
from spatt.analysis.pipeline.job import CountJob, TableJob, TestJob
from spatt.analysis.pipeline.patterns import table_rows
from spatt.analysis.pipeline.rank import Analysis, Presenter, plain_counts, ranked_tables
from spatt.analysis.pipeline.refusals import refuse_combinations
from spatt.analysis.pipeline.tally import Tally, counting_rules
from spatt.errors import NothingUsable
from spatt.options import option
from spatt.report.matrix import Matrix
from spatt.report.ranking import rank
from spatt.report.scores import Scores
from spatt.report.table import Table
from spatt.sequences.blocks import Block

if TYPE_CHECKING:
    from spatt.methods.judgement import Method


class ExactJob(TestJob):
    """Exact p-values."""

    def method(self) -> "Method":
        from spatt.methods.exact import EXACT

        return EXACT


class ConditionalJob(TestJob):
    """P-values among the sequences that have the same shorter words."""

    def method(self) -> "Method":
        from spatt.methods.shuffle import SHUFFLE

        return SHUFFLE


class BinomialJob(TestJob):
    """The binomial approximation."""

    sensitivity: bool = option(False, "Add score_sd: how far the score could move because the model is estimated.")

    def method(self) -> "Method":
        if self.sensitivity:
            from spatt.methods.sensitivity import SENSITIVITY

            return SENSITIVITY
        from spatt.methods.binomial import BINOMIAL

        return BINOMIAL


class GaussianJob(TestJob):
    """The Gaussian approximation, with `sd` and `z`."""

    variance: Literal["markov", "conditional", "martingale"] = option(
        "markov",
        "Take the model as known (default); fix the counts that it is fitted on, as R'MES does; "
        "or also fix the count of the word less its last letter.",
    )

    def method(self) -> "Method":
        if self.variance == "conditional":
            from spatt.methods.conditional import CONDITIONAL

            return CONDITIONAL
        if self.variance == "martingale":
            from spatt.methods.martingale import MARTINGALE

            return MARTINGALE
        from spatt.methods.gaussian import GAUSSIAN

        return GAUSSIAN


class CompoundPoissonJob(TestJob):
    """The compound Poisson approximation, with `overlap`."""

    def method(self) -> "Method":
        from spatt.methods.compound_poisson import COMPOUND_POISSON

        return COMPOUND_POISSON


class LargeDeviationsJob(TestJob):
    """Large deviations."""

    precise: bool = option(True, "Bahadur-Rao (default), or the Cramer-Chernoff bound.", "--precise/--no-precise")

    def method(self) -> "Method":
        from spatt.methods.large_deviations import large_deviations

        return large_deviations(self.precise)


def tables(job: TableJob, present: Presenter = rank, replace_files: bool = False) -> Iterator[Table | Matrix]:
    if isinstance(job, TestJob) and job.synonymous:
        from spatt.analysis import synonymous

        return synonymous.run(job, present)
    if isinstance(job, TestJob):
        from spatt.analysis.pipeline.run import run

        return run(job, present, replace_files)
    return _counts(job.part(CountJob), present)


def _counts(job: CountJob, present: Presenter) -> Iterator[Table | Matrix]:
    refuse_combinations(job, "count")
    inputs = Inputs(job)
    alphabet, rows = inputs.alphabet, table_rows(job, inputs.alphabet)
    tally = Tally(rows, alphabet.size, counting_rules(job, job.phases))

    def count(stream: Stream) -> Scores:
        has_letters = stream.is_whole_input  # the reader has seen to that

        def look_for_letters(block: Block) -> None:
            nonlocal has_letters
            has_letters = has_letters or block.codes[block.lead :].min() < alphabet.size

        others = [] if has_letters else [(look_for_letters, True)]
        observed, _, pieces = tally.take(stream.blocks, stream.threads, others)
        if not has_letters:
            raise NothingUsable(f"the sequences have no letter of {alphabet.name}")
        if not pieces:
            return plain_counts(rows, observed)
        from spatt.analysis.pipeline.sifting import sifted

        return sifted(job, rows, observed, pieces, lambda _, piece: plain_counts([piece.rows], [piece.observed]))

    analysis = Analysis(count, rows, tally.history)
    if job.has_small_units:
        from spatt.analysis.pipeline.unit_counts import can_count_together, counted_together

        if can_count_together(rows, tally.rules):
            analysis = analysis._replace(together=partial(counted_together, rows, tally.rules))
    return ranked_tables(job, inputs, analysis, present)
