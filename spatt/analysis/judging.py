"""A method applied to all the rows of a unit, in batches that share the threads."""

from collections.abc import Iterator, Sequence

import numpy as np

from spatt import progress
from spatt.analysis.nulls import Observation
from spatt.analysis.rows import Rows
from spatt.arrays import Ints
from spatt.methods.judgement import Judgement, Method, Tail
from spatt.notes import note
from spatt.patterns.families import WordFamilies
from spatt.pmc.null import CountLaws
from spatt.pmc.word_laws import WordLaws, word_batches
from spatt.report.scores import Scores
from spatt.workers import ordered_map

_QUEUED_BATCHES = 256  # so that one slow pattern does not hold up the rest


def judge(
    method: Method,
    rows: Sequence[Rows],
    observation: Observation,
    blank: Scores,
    tail: Tail,
    threads: int,
    is_whole_input: bool,
) -> tuple[Scores, list[Exception]]:
    """The scores, and why any row has none. `blank` has the labels, names and observed counts."""
    observed, total = blank.observed, len(blank.observed)
    stage = progress.begin(method.name, total, "row") if is_whole_input else progress.Stage("")
    columns = np.empty((2 + len(method.extras), total))
    over = np.empty(total, bool)

    def work(batch: list[tuple[slice, CountLaws]]) -> tuple[list[Exception], int]:
        part, laws = batch.pop()  # the queue must not keep a finished automaton
        judgement: Judgement = method.judge(laws, observed[part], tail)
        own = judgement.expected, judgement.log_pvalue, *[judgement.extras[name] for name in method.extras]
        for whole, values in zip(columns, own, strict=True):
            whole[part] = values
        over[part] = judgement.over
        stage.advance(len(judgement.over))
        return laws.failures, laws.automata_used if isinstance(laws, WordLaws) else 0

    batches = ([batch] for batch in _batches(rows, observation, observed, threads))
    has_patterns = any(each.patterns for each in rows)
    results = list(ordered_map(work, batches, threads if total > 1 else 1, _QUEUED_BATCHES if has_patterns else 0))
    if is_whole_input and (automata := sum(used for _, used in results)):
        note(f"rows of words that went through their automata: {automata:,}")
    orders = [np.broadcast_to(order, each.size) for each, order in zip(rows, observation.orders, strict=True)]
    scores = blank._replace(
        expected=columns[0],
        log_pvalue=columns[1],
        over=over,
        letters=observation.letters,
        order=np.concatenate(orders) if len(orders) > 1 else orders[0],
        extras=dict(zip(method.extras, columns[2:], strict=True)),
    )
    return scores, [failure for failures, _ in results for failure in failures]


def _batches(
    rows: Sequence[Rows], observation: Observation, observed: Ints, threads: int
) -> Iterator[tuple[slice, CountLaws]]:
    first = 0
    for each, orders in zip(rows, observation.orders, strict=True):
        if isinstance(each.subjects, WordFamilies):
            counts, start = observed[first : first + each.size], first
            for laws in word_batches(observation.nulls[int(orders)], each.subjects, counts, threads):
                yield slice(start, start + laws.rows), laws
                start += laws.rows
        else:
            from spatt.pmc.pattern_laws import PatternLaws

            for row, (pattern, order) in enumerate(
                zip(each.subjects, np.broadcast_to(orders, each.size).tolist(), strict=True), first
            ):
                yield slice(row, row + 1), PatternLaws(observation.nulls[order], pattern)
        first += each.size
