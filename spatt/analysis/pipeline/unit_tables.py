"""The tables of many units, ranked and corrected each apart, but in one go."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from spatt.arrays import Ints
from spatt.report.corrections import FLOOR, PRINTS_ALIKE, corrected_by_unit, probabilities
from spatt.report.matrix import Matrix, matrix_of
from spatt.report.ranking import Selection, chosen_rows, rank
from spatt.report.scores import Scores
from spatt.report.table import PROBABILITY, TEXT, Column, Table
from spatt.report.text import label_text

_MOST_ROWS = 1024  # measured: a longer table takes more time than its overhead


def tabulated(
    scores: Sequence[Scores], selection: Selection, matrix: str | None, units: Table
) -> Table | Matrix | None:
    """The units' rows with their own columns last, or that column as a matrix; None if one at a time is as quick."""
    if len(scores) < 2 or not 0 < len(scores[0].observed) <= _MOST_ROWS or selection.group or matrix == "observed":
        return None
    if not all(_has_the_rows_of(each, scores[0]) for each in scores):
        return None
    if matrix is None:
        table, owners = _ranked(scores, selection)
        return Table(table.columns | units.take(owners).columns)
    first = matrix_of(scores[:1], selection, matrix, units)
    values = _ranked(scores, selection._replace(sort="none"))[0][matrix]
    return first._replace(cells=first.cells._replace(values=values.reshape(len(scores), -1)))


def _has_the_rows_of(scores: Scores, other: Scores) -> bool:
    """And no more were tested."""
    is_alike = len(scores.labels) == len(other.labels) and all(map(operator.is_, scores.labels, other.labels))
    return is_alike and not scores.is_sifted and scores.corrections is None


def _ranked(scores: Sequence[Scores], selection: Selection) -> tuple[Table, Ints]:
    """What `rank` gives for each unit, one after another, and the unit of each row. It forms no groups."""
    first, width = scores[0], len(scores[0].observed)

    def joined(field: str) -> Any:
        return None if getattr(first, field) is None else np.concatenate([getattr(each, field) for each in scores])

    fields = {field: joined(field) for field in ("observed", "expected", "log_pvalue", "over", "order")}
    extras: dict[str, Any] = {name: np.concatenate([each.extras[name] for each in scores]) for name in first.extras}
    whole, corrected = Scores((), extras=extras, **fields), {}
    if whole.log_pvalue is not None:
        corrected = corrected_by_unit(probabilities(whole.log_pvalue).reshape(-1, width), selection.tails)
    rows = chosen_rows(whole, selection._replace(top=None, max_qvalue=None if corrected else selection.max_qvalue))
    if selection.max_qvalue is not None:
        rows = rows[corrected["qvalue"][rows] <= selection.max_qvalue * PRINTS_ALIKE]
    rows = rows[np.argsort((rows // width).astype(np.min_scalar_type(len(scores))), kind="stable")]
    if selection.top is not None:
        rows = rows[np.arange(len(rows)) - np.searchsorted(rows // width, rows // width) < selection.top]

    # `rank` lends the columns. Those that depend on a row's unit, or on its place there, are then put right.
    fields = {field: None if values is None else values[rows] for field, values in fields.items()}
    extras, own = {name: values[rows] for name, values in extras.items()}, rows % width
    columns = rank(Scores([[""] * len(rows)], extras=extras, **fields), Selection(sort="none")).columns
    columns |= {name: Column(np.maximum(values[rows], FLOOR), PROBABILITY) for name, values in corrected.items()}
    texts = {"pattern": first.labels} | ({} if first.names is None else {"name": [first.names]})
    columns |= {name: Column(label_text(labels, np.arange(width)).take(own), TEXT) for name, labels in texts.items()}
    return Table(columns), rows // width
