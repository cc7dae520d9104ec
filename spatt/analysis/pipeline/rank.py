"""From each unit's scores to the tables that are printed, whatever test gave the scores."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from spatt.analysis.pipeline.concerns import Concern, Concerns
from spatt.analysis.pipeline.inputs import Inputs, Stream
from spatt.analysis.pipeline.job import TableJob
from spatt.analysis.pipeline.patterns import on_both_strands
from spatt.analysis.pipeline.rows import RowSet
from spatt.arrays import Ints
from spatt.options import Options
from spatt.report.matrix import Matrix, check_matrix, matrix_of
from spatt.report.ranking import Ranking, Selection, rank
from spatt.report.scores import Scores
from spatt.report.table import Table
from spatt.sequences.alphabet import Alphabet

if TYPE_CHECKING:
    from spatt.sequences.units import Unit

Presenter = Callable[[Scores, Selection, Alphabet, bool], Table]  # the last is whether both strands count

_IMPOSSIBLE = Concern(
    "a count is impossible under the model, so its score is infinite; if a zero in the fit is why, add a --pseudocount"
)


class Analysis(NamedTuple):
    """What a subcommand does with each unit."""

    scores: Callable[[Stream], Scores]
    rows: Sequence[RowSet]
    history: int
    names: bool = False  # whether it needs the records' names
    extras: Sequence[str] | None = None  # the test's own columns; None for plain counts
    together: Callable[[Sequence["Unit"]], list[Scores | None]] | None = None  # see `Batch`


def ranked_tables(job: TableJob, inputs: Inputs, analysis: Analysis, present: Presenter) -> Iterator[Table | Matrix]:
    """In the input's order, as they are done. Small units share a table. There is at least one, for the header."""
    selection, alphabet, both = selection_of(job), inputs.alphabet, on_both_strands(job, inputs.alphabet)

    def analyse(stream: Stream) -> tuple[Scores, list[Concern]]:
        return with_concerns(analysis.scores(stream))

    def with_concerns(scores: Scores) -> tuple[Scores, list[Concern]]:
        concerns = [Concern(f"{why}; its statistics are NA", "rows have NA for statistics") for why in scores.failures]
        concerns += [Concern(text, "units have such a warning") for text in scores.concerns]
        is_impossible = scores.log_pvalue is not None and np.count_nonzero(scores.log_pvalue == -np.inf)
        return scores, [*concerns, _IMPOSSIBLE] if is_impossible else concerns

    if not job.has_units:
        scores, concerns = analyse(Stream(inputs.blocks(analysis.history, analysis.names), job.workers))
        with Concerns() as said:
            said.say(concerns)
        if present is rank:  # our own layout can be made a slice at a time
            yield from Ranking(scores, selection, alphabet, both, job.workers).parts()
        else:
            yield present(scores, selection, alphabet, both)
        return

    from spatt.analysis.pipeline.batch import Batch, with_units
    from spatt.analysis.pipeline.unit_tables import tabulated

    def tabulate(scores: list[Scores], units: Table) -> Table | Matrix:
        if present is rank and (whole := tabulated(scores, selection, job.matrix, units)):
            return whole
        scores = scores or [_placeholder(analysis)]
        if job.matrix is not None:
            return matrix_of(scores, selection, job.matrix, units)
        return with_units([present(each, selection, alphabet, both) for each in scores], units)

    def together(units: Sequence["Unit"]) -> list[tuple[Scores, list[Concern]] | None]:
        assert analysis.together is not None
        return [scores and with_concerns(scores) for scores in analysis.together(units)]

    if job.matrix is not None:
        check_matrix(selection)
    units, rows = inputs.units(job, analysis.history, analysis.names), sum(each.size for each in analysis.rows)
    batch = Batch(job, analyse, tabulate, analysis.together and together)
    yield from batch.run(units, len(inputs.sources), rows, job.workers)


def selection_of(job: Options) -> Selection:
    return Selection(**{name: value for name, value in job.named().items() if name in Selection._fields})


def plain_counts(rows: Sequence[RowSet], observed: list[Ints]) -> Scores:
    names = None
    if any(pattern.name is not None for each in rows for pattern in each.patterns):
        names = [name for each in rows for name in [one.name or "" for one in each.patterns] or [""] * each.size]
    return Scores([each.labels for each in rows], np.concatenate(observed) if observed[1:] else observed[0], names)


def _placeholder(analysis: Analysis) -> Scores:
    """Scores with the right columns, for the header of a table that has no unit."""
    counts = plain_counts(analysis.rows, [np.zeros(each.size, np.int64) for each in analysis.rows])
    if analysis.extras is None:
        return counts
    zeros = np.zeros(len(counts.observed))
    extras = dict.fromkeys(analysis.extras, zeros)
    return counts._replace(expected=zeros, log_pvalue=zeros, over=zeros > 0, order=counts.observed, extras=extras)
