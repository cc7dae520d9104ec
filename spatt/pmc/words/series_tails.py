"""Tails from a law whose log G is a polynomial, which is made to hold just as far as each tail needs."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from spatt.arrays import Bools, Floats, Ints
from spatt.pmc.null import Null, TailKernel
from spatt.pmc.pgf.law import Law
from spatt.pmc.pgf.polynomial import LARGEST_COUNT, PolynomialLaw
from spatt.pmc.words.radii import tail_radii


class Tails(NamedTuple):
    """What is asked of a batch of rows, as in `CountLaws.tails`."""

    null: Null
    shortest: int
    kernel: TailKernel
    counts: Ints
    means: Floats
    upper: Bools
    exactly: bool

    def of_impossible_words(self) -> Floats:
        """Their count is 0. The other rows are nan."""
        logs = np.full(len(self.counts), np.nan)
        if not self.means.all():
            logs[self.means == 0] = np.where(self.upper & (self.counts > 0), -np.inf, 0)[self.means == 0]
        return logs

    def of_law(self, law: Law, rows: Ints) -> Floats:
        """`law` has just those rows."""
        return self.null.tails(self.kernel, law, self.shortest, self.counts[rows], self.means[rows], self.upper[rows])

    def radii(self, rows: Ints) -> Floats:
        return self._radii(rows, self._are_small(rows))

    def of_series(self, series: Callable[[Ints, Floats], PolynomialLaw], rows: Ints) -> Floats:
        """`series` takes some of those rows, and their radii. No mean may be 0."""
        logs, is_small = np.empty(len(rows)), self._are_small(rows)
        if len(own := rows[is_small]):
            logs[is_small] = series(own, self._radii(own, True)).log_tails(self.counts[own], self.upper[own])
        if len(own := rows[~is_small]):
            logs[~is_small] = self.of_law(series(own, self._radii(own, False)), own)
        return logs

    def _are_small(self, rows: Ints) -> Bools:
        counts, means = self.counts[rows], self.means[rows]
        is_beyond_mean: Bools = self.upper[rows] == (counts > means)
        return self.exactly & is_beyond_mean & (np.maximum(counts, means) <= LARGEST_COUNT)

    def _radii(self, rows: Ints, is_small: Bools | bool) -> Floats:
        """A small count needs a circle through the saddle point of Poisson's law. An inversion keeps some three
        standard deviations from the mean."""
        counts = self.counts[rows]
        largest = np.where(is_small, counts * (counts > 1), counts + 1 + 4 * np.sqrt(counts))
        return tail_radii(counts, self.means[rows], largest)
