"""From the hits of some rows and their null's law to p-values."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from spatt import progress
from spatt.arrays import Bools, Floats, Ints
from spatt.comparison.hits import Hits
from spatt.comparison.sum_law import SumLaw
from spatt.methods.inversion import log_tails
from spatt.methods.judgement import Tail, upper_tails
from spatt.workers import ordered_map

_HITS_TO_A_THREAD = 1 << 16  # at least
_PARTS_OF_A_BATCH = 32  # at most


class Verdicts(NamedTuple):
    """A value for each row."""

    observed: Ints
    other: Ints
    expected: Floats
    log_pvalue: Floats
    over: Bools

    def take(self, rows: Ints) -> "Verdicts":
        return Verdicts._make(each[rows] for each in self)

    def with_observed(self, observed: Ints) -> "Verdicts":
        """Add occurrences that the null leaves where they are."""
        return self._replace(observed=observed, expected=self.expected + (observed - self.observed))


def joined(parts: Iterable[Verdicts]) -> Verdicts:
    none = Verdicts(*(np.empty(0, kind) for kind in (np.int64, np.int64, float, float, bool)))
    return Verdicts._make(map(np.concatenate, zip(none, *parts, strict=True)))


def judge(law: SumLaw, tail: Tail) -> Verdicts:
    counts, found = law.survey()
    (observed, other, least), (expected, lower, upper) = counts.T, found.T
    over = upper_tails(observed, expected, tail)
    logs = np.where(over, upper, lower)
    if len(rows := np.flatnonzero(np.isnan(logs))):
        law.keep(rows)
        logs[rows] = log_tails(law, (observed - least)[rows], np.maximum(expected - least, 1e-300)[rows], over[rows])
    return Verdicts(observed, other, expected, logs, over)


def judge_all(
    batches: Iterable[Hits],
    judge_part: Callable[[Hits, slice], Sequence[Verdicts]],
    threads: int,
    stage: progress.Stage | None = None,
    lanes_to_a_row: int = 1,
) -> list[Verdicts]:
    """`judge_part` takes the hits of a slice of the rows, and gives the verdicts of one or several tests."""

    def work(part: tuple[Hits, slice]) -> Sequence[Verdicts]:
        verdicts = judge_part(*part)
        if stage is not None:
            stage.advance(part[1].stop - part[1].start)
        return verdicts

    results: list[Sequence[Verdicts]] = []
    done = 0
    for hits in batches:
        bounds = hits.bounds[::lanes_to_a_row]
        share = max(_HITS_TO_A_THREAD, bounds[-1] // _PARTS_OF_A_BATCH)
        inner = bounds.searchsorted(np.arange(share, bounds[-1], share))
        parts = [
            (hits.part(first * lanes_to_a_row, stop * lanes_to_a_row), slice(done + first, done + stop))
            for first, stop in pairwise(sorted({0, *inner.tolist(), len(bounds) - 1}))
        ]
        results += ordered_map(work, parts, threads if parts[1:] else 1)
        done += len(bounds) - 1
        del hits, parts  # before the next batch is made
    return [joined(test) for test in zip(*results, strict=True)]
