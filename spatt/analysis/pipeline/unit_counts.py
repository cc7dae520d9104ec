"""All words of many small units in one call, as the signatures of contigs need."""

from collections.abc import Sequence

import numpy as np

from spatt.analysis.pipeline.rows import RowSet, in_phase
from spatt.arrays import Ints
from spatt.counting.rules import Rules
from spatt.counting.words import count_apart
from spatt.report.scores import Scores
from spatt.sequences.blocks import Block
from spatt.sequences.records import BLOCK
from spatt.sequences.units import Unit

_MOST_WORDS = 4096  # a guess: a larger table takes more time than a unit's overhead


def can_count_together(rows: Sequence[RowSet], rules: Rules) -> bool:
    return all(
        each.families is not None
        and each.word_length(rules)
        and not each.unlisted
        and each.size * rules.phases <= _MOST_WORDS
        for each in rows
    )


def word_counts(rows: Sequence[RowSet], rules: Rules, blocks: Sequence[Block]) -> Ints:
    """[block, row]"""
    parts = []
    for each in rows:
        assert each.families is not None
        by_phase = count_apart(list(blocks), each.families.alphabet.size, each.families.length, rules.phases)
        parts.append(each.families.total(in_phase(by_phase, rules)))
    return np.hstack(parts)


def counted_together(rows: Sequence[RowSet], rules: Rules, units: Sequence[Unit]) -> list[Scores | None]:
    """None for a unit of several blocks, and for one without a word, which may have no letter either."""
    scores: list[Scores | None] = [None] * len(units)
    if not (small := [number for number, unit in enumerate(units) if 0 < unit.end - unit.start < BLOCK]):
        return scores
    observed = word_counts(rows, rules, [next(iter(units[number].blocks)) for number in small])
    labels = [each.labels for each in rows]
    for number, counts, has_word in zip(small, observed, (observed.max(axis=1) > 0).tolist(), strict=True):
        if has_word:
            scores[number] = Scores(labels, counts)
    return scores
