"""Where the occurrences are, as the columns of BED."""

from collections.abc import Iterable, Iterator
from typing import Literal

import numpy as np

from spatt.analysis.by_start import Located, sorted_as_a_whole, sorted_by_start
from spatt.analysis.pipeline.inputs import Inputs
from spatt.analysis.pipeline.job import CountingOptions, Job, PatternOptions, SequenceOptions, StateOptions, TestJob
from spatt.analysis.pipeline.patterns import as_counted, on_both_strands, typed_patterns
from spatt.analysis.pipeline.refusals import refuse_combinations
from spatt.analysis.pipeline.tally import counting_rules
from spatt.counting.matches import counted_ends
from spatt.models.options import ModelOptions
from spatt.options import option
from spatt.patterns.matching import matches_at
from spatt.report.table import INTEGER, PROBABILITY, VERBATIM, Table, column
from spatt.sequences.alphabet import parse_alphabet
from spatt.sequences.blocks import Block

_STRANDS = column(["+", "-", "."], VERBATIM)


class LocateJob(SequenceOptions, PatternOptions, CountingOptions, ModelOptions, StateOptions, Job):
    """A row for each counted end, with the shortest match: `record`, `start`, `end`, `name`, `score`, `strand`."""

    repartition: bool = option(False, "Add the wait since the previous occurrence, and its p-value.")
    tail: Literal["over", "under"] | None = option(
        None, "The p-value is the chance of a wait as short (default). | The p-value is the chance of a wait as long."
    )


def located(job: LocateJob) -> Iterator[Table]:
    """The table of `locate` in parts, as the sequences are read. There is at least one."""
    return (sorted_as_a_whole if job.has_parts else sorted_by_start)(_by_end(job))


def _by_end(job: LocateJob) -> Iterator[Located]:
    refuse_combinations(job, "locate")
    alphabet, threads = parse_alphabet(job.alphabet), job.workers
    forward = typed_patterns(job, alphabet)
    reverse = [each.reverse_complement(alphabet) for each in forward] if on_both_strands(job, alphabet) else None
    patterns = as_counted(forward, job, alphabet)
    history, waiting = max(pattern.longest for pattern in patterns), None
    blocks: Iterable[Block]
    if job.repartition:
        from spatt.analysis.repartition import Repartition

        waiting = Repartition(job.part(TestJob, tail=job.tail or "over"), patterns)
        history, blocks, rules = waiting.history, waiting.blocks, waiting.rules
    else:
        blocks, rules = Inputs(job).blocks(history, names=True), counting_rules(job, job.phases)
    names = column([pattern.name or pattern.label for pattern in patterns], VERBATIM)
    score_format = INTEGER if all(pattern.sites is None for pattern in patterns) else "%.3f"
    for block, found in counted_ends(blocks, patterns, alphabet.size, rules, history, threads):
        parts, scores = [np.zeros((5, 0), np.int64)], [np.zeros(0)]
        for ends in found:
            other = reverse[ends.pattern] if reverse else None
            lengths, strands, own_scores = matches_at(forward[ends.pattern], other, block.codes, ends)
            scores.append(own_scores)
            parts.append(np.stack([np.full_like(lengths, ends.pattern), ends.records, ends.offsets, lengths, strands]))
        rows = np.concatenate(parts, axis=1)
        numbers, records, offsets, lengths, strands = rows
        columns = {
            "record": column([name or "." for name in block.names] if found else [], VERBATIM).take(
                records - block.record
            ),
            # BED cannot wrap, so a match over a circle's origin shows its part after it.
            "start": column(np.maximum(offsets + 1 - lengths, 0)),
            "end": column(offsets + 1),
            "name": names.take(numbers),
            "score": column(np.concatenate(scores), score_format),
            "strand": _STRANDS.take(strands),
        }
        if job.has_parts and found:
            from spatt.analysis.pipeline.positions import bed_columns

            columns |= bed_columns(block.names, records - block.record, offsets + 1 - lengths, offsets + 1, strands)
        if waiting is not None:
            waits, pvalues = waiting.of(block, found)
            columns |= {"wait": column(waits, "%.0f"), "pvalue": column(pvalues, PROBABILITY)}
        order = np.concatenate([ends.indices for ends in found]).argsort(kind="stable") if found[1:] else slice(None)
        yield Located(Table(columns).take(order), records[order], history)
