"""Where the occurrences are, as the columns of BED."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from spatt.analysis.inputs import Inputs, Sources
from spatt.analysis.options import (
    CountingOptions,
    FitOptions,
    PatternOptions,
    SequenceOptions,
    checked,
    flag,
    thread_count,
)
from spatt.analysis.rows import named_patterns, on_both_strands
from spatt.analysis.tally import counting_rules
from spatt.arrays import Ints
from spatt.counting.matches import NO_MATCH, Ends, counted_ends, shortest_matches
from spatt.errors import UsageError
from spatt.patterns.pattern import Pattern
from spatt.report.table import PROBABILITY, VERBATIM, Table, column, concatenate
from spatt.sequences.blocks import Block

if TYPE_CHECKING:
    from typing_extensions import Unpack

_STRANDS = column(["+", "-", "."], VERBATIM)


class LocateOptions(SequenceOptions, PatternOptions, CountingOptions, FitOptions, total=False):
    repartition: bool
    tail: Literal["over", "under"]
    max_states: int


def locate(sources: Sources = (), **options: Unpack[LocateOptions]) -> Table:
    """A row for each counted end, with the shortest match: `record`, `start`, `end`, `name`, `score`, `strand`.

    `repartition` adds `wait`, the letters since the last end or the segment's start, and `pvalue`: the chance of a wait
    as short, or with `tail="under"` as long.
    """
    return concatenate(located(sources, **options))


def located(sources: Sources = (), **options: Unpack[LocateOptions]) -> Iterator[Table]:
    """The table of `locate` in parts, as the sequences are read. There is at least one."""
    given: Any = checked(options, LocateOptions)
    inputs = Inputs(sources, given)
    alphabet, threads = inputs.alphabet, thread_count(given)
    forward = patterns = named_patterns(given, alphabet)
    reverse = [each.reverse_complement(alphabet) for each in forward] if on_both_strands(given, alphabet) else None
    if reverse:
        patterns = [pattern.on_both_strands(alphabet) for pattern in forward]
    history, waiting = max(pattern.longest for pattern in patterns), None
    blocks: Iterable[Block]
    if "repartition" in given:
        from spatt.analysis.repartition import Repartition

        waiting = Repartition(inputs, patterns, given)
        history, blocks, rules = waiting.history, waiting.blocks, waiting.rules
    else:
        _refuse_model(given)
        blocks, rules = inputs.blocks(history, names=True), counting_rules(given, given.get("phases", 1))
    names = column([pattern.name or pattern.label for pattern in patterns], VERBATIM)
    for block, found in counted_ends(blocks, patterns, alphabet.size, rules, history, threads):
        parts = [np.zeros((5, 0), np.int64)]
        for ends in found:
            lengths, strands = _matches(forward[ends.pattern], reverse[ends.pattern] if reverse else None, block, ends)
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
            "score": column(np.zeros_like(offsets)),
            "strand": _STRANDS.take(strands),
        }
        if waiting is not None:
            waits, pvalues = waiting.of(block, found)
            columns |= {"wait": column(waits, "%.0f"), "pvalue": column(pvalues, PROBABILITY)}
        table = Table(columns)
        yield (
            table.take(np.concatenate([ends.indices for ends in found]).argsort(kind="stable")) if found[1:] else table
        )


def _matches(forward: Pattern, reverse: Pattern | None, block: Block, ends: Ends) -> tuple[Ints, Ints]:
    """The shortest match's length, and the strands that match, as indices in `_STRANDS`."""
    is_one_set = reverse is None or set(forward.branches) == set(reverse.branches)
    if is_one_set and forward.shortest == forward.longest:
        lengths = np.full(len(ends.indices), forward.longest)
    else:
        lengths = shortest_matches(forward, block.codes, ends)
    if reverse is None or is_one_set:
        return lengths, np.full(len(lengths), 0 if reverse is None else 2)
    others = shortest_matches(reverse, block.codes, ends)
    return np.minimum(lengths, others), (others < NO_MATCH) * (1 + (lengths < NO_MATCH))


def _refuse_model(options: dict[str, Any]) -> None:
    for name in (*FitOptions.__annotations__, "tail", "max_states"):
        if name in options:
            option = flag(options[name] if name == "tail" else name)
            raise UsageError(f"{option} only serves the p-values of --repartition; add that, or leave it out")
    if "phases" in options and "phase" not in options:
        raise UsageError("without --repartition there is no model, so --phases only serves --phase; give both")
