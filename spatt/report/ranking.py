"""A unit's scores as its table: which rows, in which order, with which columns."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from spatt.arrays import Bools, Floats, Ints
from spatt.errors import UsageError
from spatt.report.corrections import PRINTS_ALIKE, Corrections, probabilities, signed_scores
from spatt.report.scores import Scores
from spatt.report.table import DECIMALS, INTEGER, SIGNIFICANT, TEXT, Column, Table, column
from spatt.report.text import label_text
from spatt.sequences.alphabet import Alphabet
from spatt.workers import ordered_map

_ROWS_AT_ONCE = 1 << 20
_PART = 1 << 16
_IN_CACHE = 1 << 14  # a guess at the rows whose temporary arrays stay there
_FEW = 1000  # a guess at the rows that a plain sort does as quickly
_EXTRAS_IN_DECIMALS = ("z", "score_sd")


class Selection(NamedTuple):
    tail: Literal["both", "over", "under"] = "both"
    sort: Literal["rank", "score", "none"] = "rank"
    top: int | None = None
    max_pvalue: float | None = None
    max_qvalue: float | None = None
    min_count: int | None = None
    group: bool = False

    @property
    def tails(self) -> int:
        return 2 if self.tail == "both" else 1


class Ranking:
    """The rows to print, in order. To group typed words it needs their `alphabet`, and `both_strands`."""

    def __init__(
        self,
        scores: Scores,
        selection: Selection,
        alphabet: Alphabet | None = None,
        both_strands: bool = False,
        threads: int = 1,
    ) -> None:
        self._scores, self._heads, self._threads = scores, None, threads if len(scores.observed) > _PART else 1
        jobs: list[Callable[[], Any]] = [partial(chosen_rows, scores, selection)]
        if scores.log_pvalue is not None:
            jobs.append(partial(_corrections, scores, selection))
        self._rows, *self._corrections = ordered_map(lambda job: job(), jobs, self._threads)
        if selection.group:
            from spatt.report.groups import group_heads

            self._heads = self._rows[group_heads(scores, self._rows, alphabet, both_strands)]

    def parts(self) -> Iterator[Table]:
        """The table a slice at a time, which keeps a long one out of memory and in the cache."""
        return ordered_map(self.table, _slices(max(1, len(self._rows)), _PART), self._threads)

    def table(self, part: slice = slice(None)) -> Table:
        scores, rows = self._scores, self._rows[part]
        observed = scores.observed.take(rows)
        columns = {"pattern": Column(label_text(scores.labels, rows), TEXT), "observed": column(observed, INTEGER)}
        if scores.log_pvalue is not None:
            assert scores.over is not None and scores.expected is not None
            expected = scores.expected.take(rows)
            columns["expected"] = column(expected, SIGNIFICANT)
            columns |= self._corrections[0].columns(scores.log_pvalue.take(rows), scores.over.take(rows))
            with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
                columns["ratio"] = Column(observed / expected, SIGNIFICANT)
        if scores.order is not None:
            columns["order"] = column(scores.order[rows], INTEGER)
        for name, values in scores.extras.items():
            columns[name] = column(values[rows], DECIMALS if name in _EXTRAS_IN_DECIMALS else None)
        if scores.names is not None:
            columns["name"] = Column(label_text([scores.names], rows), TEXT)
        if self._heads is not None:
            columns["group"] = Column(label_text(scores.labels, self._heads[part]), TEXT)
        return Table(columns)


def rank(scores: Scores, selection: Selection, alphabet: Alphabet | None = None, both_strands: bool = False) -> Table:
    return Ranking(scores, selection, alphabet, both_strands).table()


def chosen_rows(scores: Scores, selection: Selection) -> Ints:
    """The rows to print, in order."""
    if scores.log_pvalue is None or scores.over is None:
        return _select_counts(scores.observed, selection)
    corrections = None if selection.max_qvalue is None else _corrections(scores, selection)
    return _select_tests(scores.log_pvalue, scores.over, scores.observed, selection, corrections)


def _corrections(scores: Scores, selection: Selection) -> Corrections:
    assert scores.log_pvalue is not None
    return scores.corrections or Corrections(scores.log_pvalue, selection.tails)


def select(log_pvalue: Floats, over: Bools, observed: Ints, selection: Selection) -> tuple[Ints, dict[str, Column]]:
    """The rows to print, in order, and their `score`, `pvalue`, `evalue` and `qvalue`."""
    corrections = Corrections(log_pvalue, selection.tails)
    rows = _select_tests(log_pvalue, over, observed, selection, corrections)
    return rows, corrections.columns(log_pvalue[rows], over[rows])


def _select_tests(
    log_pvalue: Floats, over: Bools, observed: Ints, selection: Selection, corrections: Corrections | None
) -> Ints:
    limits = [] if selection.max_pvalue is None else [selection.max_pvalue * PRINTS_ALIKE]
    if selection.max_qvalue is not None:
        assert corrections is not None
        limits.append(corrections.largest_pvalue(selection.max_qvalue * PRINTS_ALIKE))

    def passing(part: slice) -> Ints:
        rows = _frequent(observed, part, selection.min_count)
        return rows[probabilities(log_pvalue[rows]) <= min(limits)] if limits else rows

    def merit(rows: Ints) -> Floats:
        merits = np.empty(len(rows))
        for part in _slices(len(rows), _IN_CACHE):
            sides = over.take(rows[part]) if selection.sort == "score" else True
            merits[part] = _millionths(signed_scores(log_pvalue.take(rows[part]), sides))
        return merits

    return _best(len(observed), passing, merit, selection)


def _select_counts(observed: Ints, selection: Selection) -> Ints:
    refused = {
        f"--{selection.tail}": selection.tail != "both",
        "--sort score": selection.sort == "score",
        "--max-pvalue": selection.max_pvalue is not None,
        "--max-qvalue": selection.max_qvalue is not None,
        "--group": selection.group,
    }
    for option, given in refused.items():
        if given:
            raise UsageError(f"{option} needs p-values, and plain counts have none; use spatt exact")
    return _best(
        len(observed),
        lambda part: _frequent(observed, part, selection.min_count),
        lambda rows: observed[rows].astype(np.float64),
        selection,
    )


def _slices(count: int, step: int) -> Iterator[slice]:
    return (slice(first, min(first + step, count)) for first in range(0, count, step))


def _frequent(observed: Ints, part: slice, min_count: int | None) -> Ints:
    return np.flatnonzero(observed[part] >= min_count) + part.start if min_count else np.arange(part.start, part.stop)


def _best(count: int, passing: Callable[[slice], Ints], merit: Callable[[Ints], Floats], selection: Selection) -> Ints:
    """The rows that pass, by merit. Under `top` only the best so far are held, however many rows there are."""
    step = max(count, 1) if selection.top is None else max(_ROWS_AT_ONCE, selection.top)
    best = np.empty(0, np.int64)
    for part in _slices(count, step):
        rows = passing(part)
        if part.start:
            rows = np.concatenate([best, rows])
        if selection.sort != "none":
            merits = merit(rows)
            if selection.top and len(rows) > _PART + selection.top:
                kept = _contenders(merits, selection.top)
                rows, merits = rows[kept], merits[kept]
            order = _descending(merits)
            rows = order if len(rows) == count and not part.start else rows[order]
        best = rows[: selection.top]
    return best


def _contenders(merits: Floats, top: int) -> Ints:
    """The places, in order, that the `top` best are among. It spares sorting the rest."""
    least = -np.partition(-merits, top - 1)[top - 1]
    if np.isnan(least):
        return np.arange(len(merits))
    return np.union1d(np.flatnonzero(merits > least), np.flatnonzero(merits == least)[:top])


def _millionths(scores: Floats) -> Floats:
    """The scores as printed, without the point."""
    scaled = scores * 1e6
    rounded: Floats = np.rint(scaled)
    # Only a product that lands on a half can round otherwise than the exact one.
    with np.errstate(invalid="ignore"):
        scaled -= rounded
    for row in np.flatnonzero(np.abs(scaled, out=scaled) == 0.5).tolist():
        rounded[row] = float(f"{scores[row]:.6f}".replace(".", ""))
    return rounded


def _descending(merit: Floats) -> Ints:
    """The stable order of whole numbers from the largest, with nan last. It may overwrite them."""
    bits = len(merit).bit_length()
    bound = 2.0 ** min(52, 62 - bits)
    if len(merit) <= _FEW or not np.isinf(merit[(merit >= bound) | (merit <= -bound)]).all():
        return np.argsort(-merit, kind="stable")
    # Sorting numbers that carry their row in the low bits is several times faster than a stable argsort.
    keys = merit.view(np.int64)
    for part in _slices(len(merit), _IN_CACHE):
        finite = np.fmin(np.clip(-merit[part], -bound, bound), bound + 1)
        keys[part] = finite.astype(np.int64) << bits | np.arange(part.start, part.stop)
    keys.sort()
    keys &= (1 << bits) - 1
    return keys
