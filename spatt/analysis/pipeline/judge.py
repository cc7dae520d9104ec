"""A method applied to all the rows of a unit, in batches that share the threads."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from spatt import progress
from spatt.analysis.pipeline.count import Sample
from spatt.analysis.pipeline.fit import Nulls
from spatt.analysis.pipeline.inputs import Stream
from spatt.analysis.pipeline.plan import Plan
from spatt.analysis.pipeline.rank import plain_counts
from spatt.analysis.pipeline.rows import Piece, RowSet
from spatt.arrays import Floats, Ints
from spatt.methods.judgement import Method, Tail
from spatt.pmc.null import CountLaws
from spatt.report.scores import Scores
from spatt.workers import ordered_map

logger = logging.getLogger(__name__)

_QUEUED_BATCHES = 256  # so that one slow pattern does not hold up the rest


def judge(method: Method, plan: Plan, sample: Sample, nulls: Nulls, stream: Stream) -> Scores:
    runs = zip(sample.runs.kinds, sample.runs.copies, strict=True)
    letters = sum((run.length + run.wrapped_length) * copies for run, copies in runs)
    shown, firsts = plan.orders.shown(nulls.orders), np.cumsum([0, *(each.size for each in plan.rows)]).tolist()

    def queue(pieces: Mapping[int, Piece], needs_law: bool = method.needs_law) -> Iterator[CountLaws]:
        for number, (each, observed) in pieces.items():
            if not each.size:
                continue
            order = nulls.orders[number]
            if method.batches is None or each.families is None:
                yield from each.laws(nulls.by_order, order, observed, stream.threads, needs_law)
            else:
                yield from method.batches(nulls.by_order[int(order)], each.families, stream.threads)

    def judged(pieces: Mapping[int, Piece], stage: progress.Stage | None = None) -> Scores:
        """Of consecutive sets of rows, by their number."""
        rows, observed = zip(*pieces.values(), strict=True)
        refused = {row - firsts[min(pieces)]: why for row, why in plan.orders.refused.items() if rows[-1].patterns}
        scores = judge_laws(method, rows, list(observed), queue(pieces), plan.job.tail, stream, refused, stage)
        orders = [np.broadcast_to(shown[number], each.size) for number, (each, _) in pieces.items()]
        return scores._replace(order=np.concatenate(orders) if len(orders) > 1 else orders[0], letters=letters)

    if not sample.pieces:
        return judged(dict(enumerate(map(Piece, plan.rows, sample.observed))))
    from spatt.analysis.pipeline.sifting import sifted

    stage = progress.begin(method.scope.name, None, "row") if stream.is_whole_input else progress.Stage("")

    def means(number: int, piece: Piece) -> Floats:
        return np.concatenate([laws.bare_means() for laws in queue({number: piece}, needs_law=False)])

    def score(number: int, piece: Piece) -> Scores:
        return judged({number: piece}, stage)

    return sifted(plan.job, plan.rows, sample.observed, sample.pieces, score, means if method.has_true_tails else None)


def judge_laws(
    method: Method,
    rows: Sequence[RowSet],
    observed: list[Ints],
    queue: Iterable[CountLaws],
    tail: Tail,
    stream: Stream,
    refused: Mapping[int, Exception] = {},
    whole: progress.Stage | None = None,
) -> Scores:
    """`queue` has consecutive batches of the rows, under any null. The scores lack its order and its letters.

    `refused` says why some rows, each a batch of its own, cannot be judged. If they are part of a `whole`, they
    advance that.
    """
    counts = plain_counts(rows, observed)
    total, threads = len(counts.observed), stream.threads
    stage = whole or (progress.begin(method.scope.name, total, "row") if stream.is_whole_input else progress.Stage(""))
    columns, over = np.empty((2 + len(method.extras), total)), np.empty(total, bool)

    def batches() -> Iterator[list[tuple[slice, CountLaws]]]:
        first = 0
        for laws in queue:
            yield [(slice(first, first := first + laws.rows), laws)]

    def work(batch: list[tuple[slice, CountLaws]]) -> tuple[list[Exception], int]:
        part, laws = batch.pop()  # the queue must not keep a finished automaton
        if refusal := refused.get(part.start):
            columns[:, part], over[part] = np.nan, True
            stage.advance(1)
            return [refusal], 0
        found = method.judge(laws, counts.observed[part], tail)
        own = found.expected, found.log_pvalue, *[found.extras[name] for name in method.extras]
        for column, values in zip((*columns, over), (*own, found.over), strict=True):
            column[part] = values
        stage.advance(laws.rows)
        return laws.failures, laws.automata_used

    ahead = _QUEUED_BATCHES if any(each.patterns for each in rows) else 0
    results = list(ordered_map(work, batches(), threads if total > 1 else 1, ahead))
    failures = [failure for failures, _ in results for failure in failures]
    if stream.is_whole_input and failures and total == 1 and whole is None:
        raise failures[0]
    if stream.is_whole_input and (automata := sum(used for _, used in results)):
        logger.info(f"rows of words that went through their automata: {automata:,}")
    return counts._replace(
        expected=columns[0],
        log_pvalue=columns[1],
        over=over,
        extras=dict(zip(method.extras, columns[2:], strict=True)),
        failures=failures,
    )
