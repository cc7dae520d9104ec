"""The picture that suits a table's columns."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from spatt.errors import DataError
from spatt.io.files import FilePath, label, refuse_overwrite
from spatt.report import pictures
from spatt.report.canvas import canvas
from spatt.report.heat_map import Grid, heat_map, unit_columns
from spatt.report.pictures import LAWS, Columns, varying
from spatt.report.reading import read_columns
from spatt.report.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_UNITS = ("file", "record", "start", "end")
_TEXTS = ("pattern", "name", "file", "record")
_NUMBERS = ("observed", "expected", "score", "qvalue", "start", "end", "count", "other", "zone", *LAWS)


def plot(table: Table | FilePath, other: Table | FilePath | None = None, *, output: FilePath) -> None:
    """Draw a table, or the scores of two tables against each other, to a PNG, SVG or PDF file."""
    refuse_overwrite([output], [table, other])
    with canvas(output) as figure:
        if other is None:
            _draw(figure, *_load(table, "the table"))
        else:
            first, second = _load(table, "the first table"), _load(other, "the second table")
            if isinstance(first[0], Grid) or isinstance(second[0], Grid):
                raise DataError("a table of --matrix has no scores to set against another's; draw each by itself")
            _compare(figure, (first[0], second[0]), (first[1], second[1]))


def _load(source: Table | FilePath, otherwise_called: str) -> tuple[Columns | Grid, str]:
    if isinstance(source, Table) and (units := unit_columns(names := list(source))):
        cells = np.array([source[name] for name in names[units:]], float).T
        named = {name: source[name].astype(str).tolist() for name in names[:units]}
        return Grid(named, names[units:], cells), otherwise_called
    if isinstance(source, Table):
        texts = {name: source[name] for name in _TEXTS if name in source}
        return texts | {name: source[name].astype(float) for name in _NUMBERS if name in source}, otherwise_called
    return read_columns(source, _TEXTS, _NUMBERS), label(source)


def _draw(figure: "Figure", table: Columns | Grid, source: str) -> None:
    if isinstance(table, Grid):
        if np.isnan(table.cells).all():
            raise DataError(f"{source}: the matrix has no value to draw; check the command that wrote it")
        heat_map(figure, table)
    elif table.keys() >= {"count", "exact"}:
        table = _rows_with(table, source, ["count", "exact"])
        if len(np.unique(table["count"])) < len(table["count"]):
            raise DataError(f"{source}: a count has several rows; give the law of one pattern in one unit")
        pictures.law_of_the_count(figure, table)
    elif table.keys() >= {"record", "start", "end"} and table.keys() & {"score", "observed"}:
        height = "score" if "score" in table else "observed"
        pictures.along_the_genome(figure, _rows_with(table, source, ["start", "end", height]), height)
    elif table.keys() >= {"pattern", "observed", "expected", "score"}:
        pictures.observed_against_expected(figure, _rows_with(table, source, ["observed", "expected", "score"]))
    else:
        raise DataError(
            f"{source}: the first line names no columns to draw; "
            "give a table of `spatt exact` or another test, or of `spatt distribution`, with its header"
        )


def _rows_with(table: Columns, source: str, needed: Sequence[str]) -> Columns:
    """The rows that have no NA in the columns needed."""
    for name in needed:
        if name != "score" and (np.isinf(table[name]) | (table[name] < 0)).any():
            raise DataError(f"{source}: {name} is negative or infinite in some row; give the table as spatt wrote it")
    known = ~np.isnan([table[name] for name in needed]).any(axis=0)
    if not known.any():
        raise DataError(f"{source}: there is no row to draw; loosen the filters of the command that wrote it")
    return {name: values[known] for name, values in table.items()}


def _compare(figure: "Figure", tables: Sequence[Columns], sources: Sequence[str]) -> None:
    for table, source in zip(tables, sources, strict=True):
        if not table.keys() >= {"pattern", "score"}:
            raise DataError(f"{source}: the first line names no pattern and score; give tables such as `spatt exact`'s")
    first, second = (_rows_with(table, source, ["score"]) for table, source in zip(tables, sources, strict=True))
    units = sorted({*varying(first, _UNITS), *varying(second, _UNITS)})
    for unit in units:
        if unit not in first or unit not in second:
            raise DataError(
                f"only one of {' and '.join(sources)} is split by {unit}; give both the same --by or --window"
            )
    first_keys, second_keys = (
        _keys(table, units, source) for table, source in zip((first, second), sources, strict=True)
    )
    scores = dict(zip(second_keys, second["score"].tolist(), strict=True))
    paired = np.array([scores.get(key, np.nan) for key in first_keys])
    common = ~np.isnan(paired)
    if not common.any():
        raise DataError(f"{' and '.join(sources)} have no row in common; give both the same patterns, -b and units")
    pictures.score_against_score(figure, {name: each[common] for name, each in first.items()}, paired[common], sources)


def _keys(table: Columns, units: Sequence[str], source: str) -> list[tuple[object, ...]]:
    """What pairs a row with one of the other table. A pattern may be listed twice, but not with two scores."""
    keys = list(zip(*(table[name] for name in ("pattern", *units)), strict=True))
    if len(distinct := set(keys)) < len(keys) and len(distinct) < len(set(zip(keys, table["score"], strict=True))):
        raise DataError(f"{source}: a pattern has two scores in one unit; give one run's table, of records named apart")
    return keys
