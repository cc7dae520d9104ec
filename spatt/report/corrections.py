"""From the logarithms of p-values to scores, p-values, E-values and q-values."""

import math

import numpy as np

from spatt.arrays import Bools, Floats
from spatt.report.table import DECIMALS, PROBABILITY, Column

FLOOR = 1e-300  # below it, pandas and R read 0 and some awks read text
PRINTS_ALIKE = 1 + 5e-8  # a p-value that only rounding error puts over a limit passes it
_FEW = 1000  # a guess at the p-values that are found as quickly unsorted


def signed_scores(log_pvalue: Floats, over: Bools | bool) -> Floats:
    """−log10 p in the upper tail, +log10 p in the lower."""
    scores: Floats = np.minimum(log_pvalue, 0.0) * np.where(over, -1 / math.log(10), 1 / math.log(10))
    scores += 0.0  # −0 becomes 0
    return scores


def probabilities(log_pvalue: Floats) -> Floats:
    pvalues: Floats = np.minimum(log_pvalue, 0.0)
    return np.exp(pvalues, out=pvalues)


class Corrections:
    """What testing many rows at once does to each p-value. Rows whose p-value is nan were not tested.

    With m rows tested, E = p × tails × m, and q is the least of 1 and of E / rank over the rows whose p-value is no
    smaller (Benjamini and Hochberg). A p-value small enough to lose digits as a double has both under the floor.
    """

    def __init__(self, log_pvalue: Floats, tails: int) -> None:
        self._take(probabilities(log_pvalue), tails, None)

    @staticmethod
    def among(pvalues: Floats, tails: int, tested: int) -> "Corrections":
        """From the p-values, which it reorders, of some of so many rows. The others' are taken as 1."""
        corrections = object.__new__(Corrections)
        corrections._take(pvalues, tails, tested)
        return corrections

    def _take(self, ascending: Floats, tails: int, tested: int | None) -> None:
        ascending.sort()
        self._tests = float(tails * (ascending.searchsorted(np.nan) if tested is None else tested))
        # From 1 / tails on, q is 1.
        self._pvalues = ascending[: ascending.searchsorted(1 / tails)]
        qvalues = np.arange(1.0, len(self._pvalues) + 1)
        np.divide(self._pvalues, qvalues, out=qvalues)
        qvalues *= self._tests
        np.minimum.accumulate(qvalues[::-1], out=qvalues[::-1])
        self._qvalues = np.minimum(qvalues, 1.0, out=qvalues)

    def largest_pvalue(self, max_qvalue: float) -> float:
        """The p-value up to which rows have at most that q-value."""
        if max_qvalue >= 1:
            return 1.0
        passing = self._qvalues.searchsorted(max_qvalue, "right")
        return float(self._pvalues[passing - 1]) if passing else -1.0

    def _qvalues_of(self, pvalues: Floats) -> Floats:
        if not len(self._pvalues):
            return np.where(np.isnan(pvalues), np.nan, 1.0)
        # Each search starts where the last one ended, so it pays to sort many p-values that are far from in order.
        if len(pvalues) > _FEW and np.count_nonzero(pvalues[1:] < pvalues[:-1] * 0.99) > len(pvalues) // 8:
            order = pvalues.argsort()
            unsorted = np.empty_like(pvalues)
            unsorted[order] = self._qvalues_of(pvalues[order])
            return unsorted
        qvalues: Floats = np.interp(pvalues, self._pvalues, self._qvalues, right=1.0)
        qvalues[np.isnan(pvalues)] = np.nan
        return qvalues

    def columns(self, log_pvalue: Floats, over: Bools | bool = True) -> dict[str, Column]:
        """`score`, `pvalue`, `evalue` and `qvalue` for any of the rows."""
        pvalues = probabilities(log_pvalue)
        floored = {"pvalue": pvalues, "evalue": pvalues * self._tests, "qvalue": self._qvalues_of(pvalues)}
        return {"score": Column(signed_scores(log_pvalue, over), DECIMALS)} | {
            name: Column(np.maximum(values, FLOOR, out=values), PROBABILITY) for name, values in floored.items()
        }


def corrected_by_unit(pvalues: Floats, tails: int) -> dict[str, Floats]:
    """As `Corrections` defines them, within each unit of [unit, row]."""
    evalues = pvalues * (tails * np.count_nonzero(pvalues == pvalues, axis=1, keepdims=True))
    order, qvalues = pvalues.argsort(axis=1), np.empty_like(pvalues)
    bounds = np.minimum(np.take_along_axis(evalues, order, 1) / np.arange(1, pvalues.shape[1] + 1), 1)
    np.put_along_axis(qvalues, order, np.fmin.accumulate(bounds[:, ::-1], axis=1)[:, ::-1], 1)
    return {"evalue": evalues.ravel(), "qvalue": qvalues.ravel()}
