"""The input against a control: within each stratum, any choice of pieces could have been the input."""

import numpy as np

from spatt import progress
from spatt.arrays import Bools, Floats
from spatt.comparison.choices import ChoiceLaw
from spatt.comparison.hits import Hits, Patterns, Words
from spatt.comparison.strata import Matched
from spatt.comparison.verdicts import Verdicts, joined, judge_all, verdicts_of
from spatt.methods.judgement import Tail


def against_control(
    matched: Matched,
    rows: Words | Patterns,
    *,
    presence: bool,
    tail: Tail = "both",
    log_odds: Floats | None = None,
    threads: int = 1,
    stage: progress.Stage | None = None,
) -> Verdicts:
    """Without `presence` the counts are those of all the letters. Occurrences in no piece stay on their side."""

    def judge_part(hits: Hits, part: slice) -> Verdicts:
        found = verdicts_of(ChoiceLaw(hits, matched, presence, None if log_odds is None else log_odds[part]), tail)
        return found if presence else found.with_observed(hits.totals[:, 0])._replace(other=hits.totals[:, 1])

    return joined(judge_all(rows.hits(matched.letters, matched.pieces, threads), judge_part, threads, stage))


def judge_presences(matched: Matched, present: Bools, tail: Tail = "over") -> Verdicts:
    """The test of --presence, for rows that are given as [row, piece]: whether the piece has a site."""
    rows, pieces = np.nonzero(present)
    bounds = rows.searchsorted(np.arange(len(present) + 1))
    totals = np.column_stack([each.sum(axis=1) for each in np.hsplit(present, [matched.inputs])])
    hits = Hits(bounds, pieces.astype(np.int32), np.ones(len(pieces), np.int32), totals)
    return verdicts_of(ChoiceLaw(hits, matched, True), tail)
