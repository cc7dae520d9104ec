"""Which runs the root of `cumulants` serves, and how much of them there is.

It serves the long ones for every word. For most words it also serves the short ones from some length on, so the sums
are kept for each such length, in periods of the phases. Their last entry has only the long runs.
"""

import math

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.pmc.words.source import Source

_LONG_IN_WORDS, _LONG_IN_REACHES = 8, 1.5  # guesses: a shorter run would need an outer circle with other roots inside
_MOST_WORK = 2e6  # a measurement: about the lags × places of the short runs that cost as much as an automaton


def long_from(source: Source, length: int) -> float:
    """The fewest letters of a run that the root serves."""
    ends = 0 if source.ends is None else source.ends.arrivals.shape[2] + source.ends.departures.shape[2]
    return max(_LONG_IN_WORDS * length, _LONG_IN_REACHES * (source.steps + length), ends) + length


def suits_series(source: Source, length: int) -> bool:
    is_circle, lengths = source.runs[:, :2].T
    is_short = lengths < long_from(source, length)
    longest = lengths[is_short].max(initial=0)
    is_quick = longest * min(longest / 2, source.steps) <= _MOST_WORK
    return bool(is_quick and source.chain.stationary.any() and not is_circle[is_short].any())


class RunSums:
    def __init__(self, source: Source, length: int) -> None:
        phases, order = source.chain.phases, source.chain.order
        is_circle, lengths, copies, _, openings = source.runs.T
        starts = openings % phases
        firsts, lasts = starts + length - 1, starts + lengths - 1
        periods = np.where(is_circle, lengths // phases, lasts // phases - firsts // phases + 1)
        is_long = lengths >= long_from(source, length)
        self.all_periods, self.all_segments = float(periods @ copies), float(copies.sum())
        self.shortest_long = float(periods[is_long].min()) if is_long.any() else math.inf
        short = np.flatnonzero(~is_long)
        short = short[np.argsort(openings[short], kind="stable")]
        # [run, (opening, places, copies, periods)]
        self.short = np.stack([openings, lengths - length + 1, copies, periods], axis=1)[short]
        totals = np.ones((phases, 1)) if source.ends is None else source.ends.totals
        self.totals = totals[(starts[short] + order) % phases, np.minimum(lengths[short] - order, totals.shape[1] - 1)]
        # The root takes Z for 1.
        is_unsettled = np.abs(self.totals - 1) > (0 if source.ends is None else source.ends.tolerance)
        self.shortest_rooted = int(periods[short][is_unsettled].max(initial=0)) + 1
        self._entries = int(periods[short].max(initial=-1)) + 2
        entries = np.where(is_long, self._entries - 1, periods)
        self.periods = self._from_each(np.bincount(entries, periods * copies, self._entries))
        lines = copies * (is_circle == 0)

        def by_entry(columns: Ints, width: int) -> Floats:
            return self._from_each(
                np.bincount(entries * width + columns, lines, self._entries * width).reshape(-1, width)
            )

        # How many lines have each opening, and their last letter in each phase.
        self.opened = by_entry(openings, phases if source.ends is None else len(source.ends.arrivals))
        self.closed = by_entry(lasts % phases, phases)

    def faded(self, rate: float) -> Floats:
        """The short runs, each weighted with e^(-rate × periods)."""
        copies, periods = self.short[:, 2:].T
        return self._from_each(np.bincount(periods, copies * np.exp(-rate * periods), self._entries))

    @staticmethod
    def _from_each(amounts: np.ndarray) -> Floats:
        return np.ascontiguousarray(amounts[::-1].cumsum(axis=0, dtype=float)[::-1])
