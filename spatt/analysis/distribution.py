"""The law of one pattern's count, exact beside each approximation."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from spatt import limits
from spatt.analysis.pipeline.count import count
from spatt.analysis.pipeline.fit import fit, null_of
from spatt.analysis.pipeline.inputs import Stream
from spatt.analysis.pipeline.job import (
    CountingOptions,
    Job,
    NullOptions,
    PatternOptions,
    SavingOptions,
    SequenceOptions,
    StateOptions,
    TestJob,
)
from spatt.analysis.pipeline.patterns import table_rows
from spatt.analysis.pipeline.plan import prepare
from spatt.analysis.pipeline.refusals import refuse_undeclared
from spatt.analysis.pipeline.rows import RowSet
from spatt.analysis.pipeline.spatt_files import save_null
from spatt.arrays import Bools, Floats, Ints
from spatt.errors import LimitError, UsageError
from spatt.methods.closed_forms import binomial_log_points, normal_log_tails
from spatt.methods.compound_poisson import compound_laws
from spatt.methods.inversion import log_tails
from spatt.methods.judgement import ANY_LAW, Scope
from spatt.methods.large_deviations import POINT, log_approximations
from spatt.methods.shuffle import SHUFFLE, judged
from spatt.options import option
from spatt.pmc.automaton.pattern_laws import PatternLaws
from spatt.pmc.pgf.law import Law
from spatt.report.table import PROBABILITY, Column, Table, column
from spatt.sequences.alphabet import parse_alphabet

if TYPE_CHECKING:
    from spatt.pmc.coding.laws import CodingLaws

_TAIL_LEFT_OUT = 1e-6  # as the help of --counts says


class DistributionJob(SequenceOptions, PatternOptions, CountingOptions, NullOptions, SavingOptions, StateOptions, Job):
    """P(N = count) by each method; nan by one that does not apply."""

    counts: range | None = option(None, "The counts to list (default: all but 1e-6 of each tail).")


def distribution(job: DistributionJob) -> Table:
    test = job.part(TestJob)
    rows = table_rows(test, parse_alphabet(job.alphabet)) if job.patterns or job.pattern_files or job.enzymes else []
    if sum(each.size for each in rows) != 1:
        raise UsageError("distribution takes one pattern; give one -p, and join alternatives with |")
    if job.synonymous:
        from spatt.analysis.synonymous import pattern_laws

        table = _table(job, pattern_laws(test, rows[0].patterns[0]))
        table["conditional"] = _printable(np.full(table.rows, np.nan))
        return table
    plan = prepare(test, Scope("distribution", ANY_LAW, takes_sites=True), rows)
    sample = count(plan, Stream(plan.inputs.blocks(plan.history, plan.fitter.needs_names), job.workers))
    nulls, partition = fit(plan, sample), plan.fitter.partition
    ((order, null),) = nulls.by_order.items()
    laws = PatternLaws(null, rows[0].patterns[0])
    table = _table(job, laws, partition.pieces is None and partition.drift is None and partition.fit != "record")
    if null.background.ends:  # a shuffle keeps the ends by itself
        laws = laws.under(null_of(plan, sample, nulls.models, order, with_ends=False))
    table["conditional"] = _printable(_conditional(test, rows, laws, table["count"]))
    save_null(plan, nulls)
    return table


def _table(job: DistributionJob, laws: "PatternLaws | CodingLaws", has_clumps: bool = False) -> Table:
    mean, sd = laws.means()[0], laws.variances()[0] ** 0.5

    def exact_tails(values: Ints, upper: Bools) -> Floats:
        logs = laws.tails(log_tails, values, upper, exactly=True)
        if laws.failures:
            raise laws.failures[0]
        return logs

    counts = _bulk(exact_tails, mean, sd) if job.counts is None else job.counts
    if not counts or counts.start < 0 or counts.step != 1:
        raise UsageError("--counts must be a range of counts from 0 up, such as 0-50")
    if len(counts) > limits.DISTRIBUTION_ROWS:
        raise LimitError(
            f"{len(counts):,} counts are more than the limit of {limits.DISTRIBUTION_ROWS:,}; narrow --counts"
        )
    values = np.arange(counts.start, counts.stop)
    means, nothing = np.full(len(values), mean), np.full(len(values), np.nan)
    columns = {"exact": _differences(exact_tails, values, mean)}
    columns["binomial"] = nothing
    if isinstance(laws, PatternLaws):
        columns["binomial"] = np.exp(binomial_log_points(values, laws.null.trials(laws.shortest), means))
    with np.errstate(divide="ignore"):
        columns["gaussian"] = _differences(
            lambda at, upper: normal_log_tails((np.where(upper, at - mean, mean - at) - 0.5) / sd), values, mean
        )
    columns["compound_poisson"] = nothing
    for _, law, _ in compound_laws(laws, means[:1]) if isinstance(laws, PatternLaws) and has_clumps else []:
        columns["compound_poisson"] = _differences(partial(_law_tails, law, mean), values, mean)
    columns["large_deviations"] = np.exp(
        laws.tails(partial(log_approximations, POINT), values, values >= mean, exactly=False)
    )
    return Table({"count": values, **{name: _printable(each) for name, each in columns.items()}})


def _printable(chances: Floats) -> Column:
    """Readers take a number below 1e-308 for text or for 0."""
    return column(np.where(chances < 1e-300, 0, chances), PROBABILITY)


def _conditional(job: TestJob, rows: Sequence[RowSet], laws: PatternLaws, counts: Ints) -> Floats:
    """nan where `spatt conditional` would refuse, or where its null fixes the count."""
    try:
        refuse_undeclared(SHUFFLE.scope, job, rows)
        mean = judged(laws, counts[:1], np.zeros(1)).expected[0]
    except UsageError:
        mean = np.nan
    if np.isnan(mean) or laws.longest <= laws.null.background.order + 1:
        return np.full(len(counts), np.nan)
    return _differences(lambda at, upper: judged(laws, at, np.where(upper, 0, np.inf)).log_pvalue, counts, mean)


def _law_tails(law: Law, mean: float, counts: Ints, upper: Bools) -> Floats:
    return log_tails(law, counts, np.full(len(counts), mean), upper)


def _differences(tails: Callable[[Ints, Bools], Floats], counts: Ints, mean: float) -> Floats:
    """Each point's probability as the difference of two tails on its own side, the small ones."""
    below, above = counts[counts < mean], counts[counts >= mean]
    outward = np.concatenate([below[:1] - 1, below, above, above[-1:] + 1])
    upper = np.arange(len(outward)) >= len(below) + len(below[:1])
    chances = np.exp(tails(np.maximum(outward, 0), upper)) * (outward >= 0)
    lower_tails, upper_tails = chances[~upper], chances[upper]
    points = np.concatenate([np.diff(lower_tails), -np.diff(upper_tails)])
    # A difference within the tails' own error is that of a count that cannot occur.
    return np.where(points <= 1e-8 * np.concatenate([lower_tails[1:], upper_tails[:-1]]), 0, points)


def _bulk(tails: Callable[[Ints, Bools], Floats], mean: float, sd: float) -> range:
    def last_likely(side: int) -> int:
        def is_likely(distance: int) -> bool:
            value = round(mean) + side * distance
            return value >= 0 and tails(np.array([value]), np.array([side > 0]))[0] > np.log(_TAIL_LEFT_OUT)

        near, far = 0, int(5 * sd) + 1
        while is_likely(far):
            near, far = far, 2 * far
        while far - near > 1:
            middle = (near + far) // 2
            near, far = (middle, far) if is_likely(middle) else (near, middle)
        return round(mean) + side * near

    tails(np.zeros(1, np.int64), np.ones(1, bool))  # a pattern past a limit is refused here
    return range(last_likely(-1), max(last_likely(1), 2) + 1)
