"""The laws of one pattern's count in many small units at once, each under a chain of its own."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from spatt.arrays import Bools, Floats, Ints, sums_by
from spatt.counting.runs import Runs
from spatt.limits import SMALLEST_MEAN
from spatt.models.background import Layout
from spatt.models.markov import MarkovChain, solutions
from spatt.patterns.pattern import Pattern
from spatt.pmc.automaton.chain_law import ChainLaw
from spatt.pmc.automaton.pattern_laws import PatternLaws
from spatt.pmc.null import Null, TailKernel


class UnitNulls(Null):
    """Chain i draws the runs of unit i. No chain drifts or has fitted ends, and no count is given or of records."""

    def __init__(self, null: Null) -> None:
        vars(self).update(vars(null))
        self.units = len(null.background.chains)
        self.places: Ints = np.array([run.place for run in null.runs.kinds], np.int64)

    def trials(self, shortest: int) -> Ints:  # type: ignore[override]
        """By unit."""
        by_run = self.runs.positions(shortest, self.rules).sum(axis=1)
        return sums_by(self.places, by_run.astype(float), self.units).astype(np.int64)

    def alone(self, unit: int) -> Null:
        kinds, runs = np.flatnonzero(self.places == unit).tolist(), self.runs
        own = [runs.kinds[kind]._replace(place=0) for kind in kinds], [runs.copies[kind] for kind in kinds]
        return Null(
            self.alphabet,
            self.background._replace(chains=[self.background.chains[unit]], layout=Layout()),
            Runs(*own, runs.kept_letters, None),
            self.rules,
            observed_start=self.observed_start,
            max_states=self.max_states,
            max_dfa_states=self.max_dfa_states,
        )


class UnitLaws(PatternLaws):
    """`CountLaws` with a row for each unit. It makes only the first attempt: a row that is nan must be judged alone."""

    def __init__(self, nulls: UnitNulls, pattern: Pattern) -> None:
        super().__init__(nulls, pattern)
        self.rows = nulls.units

    def bare_means(self) -> Floats:
        return np.full(self.rows, np.nan) if self._has_quicker_mean() else self.means()

    def tails(self, kernel: TailKernel, counts: Ints, upper: Bools, exactly: bool) -> Floats:
        means = self.means()
        is_unknown = np.isnan(means)  # such a row must be judged alone even if its tail is certain
        return means if is_unknown.all() else np.where(is_unknown, np.nan, kernel(self.law, counts, means, upper))

    def _build(self) -> Floats:
        self._embed([self._pattern])
        law = self.law = ChainLaw(self._chain, self._itinerary, self.longest, self._cluster_graph())
        law.set_apart(self.rows)
        moments: Floats = law.moments()
        if (is_tiny := moments[:, 0] < SMALLEST_MEAN).any():
            moments[is_tiny & ((moments[:, 0] > 0) | (self._rarest_occurrences() < SMALLEST_MEAN))] = np.nan
        return moments

    def _rarest_occurrences(self) -> Floats:
        """By unit, a bound below the chance of any occurrence that is possible: it tells a true 0 from an underflow."""
        tables = self._itinerary.tables
        least = tables.min(axis=(1, 2), where=tables > 0, initial=1)
        if self.null.observed_start:  # a context that can be reached at all is, within as many steps as there are
            return np.asarray(least ** (tables.shape[1] + self.longest))
        laws = solutions(cast("Sequence[MarkovChain]", self.null.background.chains))[0]
        return np.asarray(laws.min(axis=(1, 2), where=laws > 0, initial=1) * least**self.longest)
