"""From the hits of some rows and their null's law to p-values."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from spatt import progress
from spatt.arrays import Bools, Floats, Ints
from spatt.comparison.hits import Hits
from spatt.comparison.sum_law import SumLaw
from spatt.methods.inversion import log_tails
from spatt.methods.judgement import Tail, upper_tails
from spatt.workers import ordered_map

Result = TypeVar("Result")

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
    first, *rest = parts
    return Verdicts._make(map(np.concatenate, zip(first, *rest, strict=True))) if rest else first


def verdicts_of(law: SumLaw, tail: Tail) -> Verdicts:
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
    judge_part: Callable[[Hits, slice], Result],
    threads: int,
    stage: progress.Stage | None = None,
    lanes_to_a_row: int = 1,
) -> Iterator[Result]:
    """What `judge_part` gives for the hits of each slice of the rows, in order."""

    def work(part: tuple[Hits, slice]) -> Result:
        result = judge_part(*part)
        if stage is not None:
            stage.advance(part[1].stop - part[1].start)
        return result

    done = 0
    for hits in batches:
        rows = hits.lanes // lanes_to_a_row
        effort = hits.bounds[::lanes_to_a_row] + np.arange(rows + 1)
        share = max(_HITS_TO_A_THREAD, effort[-1] // _PARTS_OF_A_BATCH)
        parts = [
            (hits.part(first * lanes_to_a_row, stop * lanes_to_a_row), slice(done + first, done + stop))
            for first, stop in pairwise(sorted({*effort.searchsorted(np.arange(0, effort[-1], share)).tolist(), rows}))
        ]
        yield from ordered_map(work, parts, threads if parts[1:] else 1)
        done += rows
        del hits, parts  # before the next batch is made
