"""Scores that come a piece at a time, of which only the rows that may be printed are kept."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from spatt.analysis.pipeline.rank import selection_of
from spatt.analysis.pipeline.rows import Piece, RowSet, WordSet
from spatt.arrays import Floats, Ints
from spatt.options import Options
from spatt.patterns.families import WordFamilies
from spatt.report.corrections import Corrections, probabilities
from spatt.report.ranking import Selection, chosen_rows
from spatt.report.scores import Scores

_COLUMNS = ("observed", "expected", "log_pvalue", "over", "order")
_NEARLY_HALF = 0.499  # clear of any rounding


def sifted(
    job: Options,
    rows: Sequence[RowSet],
    observed: Sequence[Ints],
    pieces: Mapping[int, Iterable[Piece]],
    score: Callable[[int, Piece], Scores],
    means: Callable[[int, Piece], Floats] | None = None,
) -> Scores:
    """`score` takes the number of a set of rows, and a piece of it. The sets that have no `pieces` are kept whole.

    With the rows' `means`, those whose p-value is bound to be too large to matter are not scored.
    """
    selection = selection_of(job)
    kept, small, tested = [], np.empty(0), sum(each.size + each.unlisted for each in rows)
    for number, each in enumerate(rows):
        for piece in _never_empty(Piece(each, observed[number]), pieces.get(number, ())):
            if means and each.unlisted and _hides_foregone(selection, len(small)):
                piece = _without_foregone(piece, selection, partial(means, number))
            scores = score(number, piece)
            if scores.log_pvalue is not None:
                pvalues = probabilities(scores.log_pvalue)
                tested -= int(np.isnan(pvalues).sum())
                _extend(small, pvalues[pvalues < 1 / selection.tails])
            kept.append(_printable(scores, selection) if each.unlisted else scores)
    whole = _joined(kept)._replace(is_sifted=True)
    if whole.log_pvalue is None:
        return whole
    return whole._replace(corrections=Corrections.among(small, selection.tails, tested))


def _never_empty(own: Piece, others: Iterable[Piece]) -> Iterator[Piece]:
    """A set's own rows come even if there are none, so that the table has its columns."""
    yield own
    yield from (piece for piece in others if piece.rows.size)


def _hides_foregone(selection: Selection, small_so_far: int) -> bool:
    """Whether no unseen word with a p-value over a half can be printed."""
    limits = [limit for limit in (selection.max_pvalue, selection.max_qvalue) if limit is not None]
    has_its_top = selection.sort == "rank" and selection.top is not None and small_so_far >= selection.top
    return bool(selection.min_count) or has_its_top or min(limits, default=1) < _NEARLY_HALF


def _without_foregone(piece: Piece, selection: Selection, means: Callable[[Piece], Floats]) -> Piece:
    """Most words of a large table are unseen, and P(N = 0) ≥ 1 - mean. A p-value from 1 / tails moves no q-value."""
    if selection.tail == "under" or piece.observed.all():
        return piece
    is_open = piece.observed > 0
    if selection.tail == "both":
        is_open |= ~(means(piece) < _NEARLY_HALF)
    assert isinstance(piece.rows, WordSet)
    rows = np.flatnonzero(is_open)
    return Piece(piece.rows.take(rows), piece.observed[rows])


def _extend(values: Floats, more: Floats) -> None:
    """In place, where joining would take twice the memory."""
    values.resize(len(values) + len(more), refcheck=False)
    values[len(values) - len(more) :] = more


def _printable(scores: Scores, selection: Selection) -> Scores:
    if selection.max_qvalue is not None:  # which rows pass is not yet known, but no q-value is under its p-value
        most = min(selection.max_qvalue, 1 if selection.max_pvalue is None else selection.max_pvalue)
        selection = selection._replace(max_qvalue=None, max_pvalue=most, top=None)
    rows = np.sort(chosen_rows(scores, selection._replace(sort="none") if selection.top is None else selection))
    if scores.log_pvalue is not None and (impossible := np.flatnonzero(scores.log_pvalue == -np.inf)).size:
        rows = np.union1d(rows, impossible[:1])  # for the warning
    (families,) = scores.labels
    assert isinstance(families, WordFamilies)
    columns: Any = {name: values[rows] for name in _COLUMNS if (values := getattr(scores, name)) is not None}
    extras = {name: values[rows] for name, values in scores.extras.items()}
    return scores._replace(labels=[families.take(rows)], extras=extras, **columns)


def _joined(parts: list[Scores]) -> Scores:
    first = parts[0]
    columns: Any = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in _COLUMNS
        if getattr(first, name) is not None
    }
    if any(part.names is not None for part in parts):
        columns["names"] = [name for part in parts for name in part.names or [""] * len(part.observed)]
    extras: Any = {name: np.concatenate([part.extras[name] for part in parts]) for name in first.extras}
    return first._replace(
        labels=[group for part in parts for group in part.labels],
        extras=extras,
        failures=[failure for part in parts for failure in part.failures],
        **columns,
    )
