"""The result of every analysis: named columns, each of which knows how it prints."""

from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from typing import Any, NamedTuple

import numpy as np

from spatt.arrays import Ints
from spatt.report.text import TextCells, encode, join

# A number's format is printf's: %d, or f, e or g with up to 8 digits. nan prints as NA, and zero has no sign.
INTEGER = "%d"
DECIMALS = "%.6f"
SIGNIFICANT = "%.7g"
PROBABILITY = "%.6e"
TEXT = "text"  # guarded, so that spreadsheets and CSV readers take it as one cell of text
VERBATIM = "verbatim"  # for formats that know no quoting, such as BED: only tabs and line ends are escaped


_Dict: Any = dict  # to a type checker a table is only a mapping


class Column(NamedTuple):
    values: np.ndarray | TextCells  # int64 under INTEGER, else float64
    format: str

    @property
    def rows(self) -> int:
        return len(self.values.starts if isinstance(self.values, TextCells) else self.values)

    def take(self, rows: slice | Ints) -> "Column":
        return Column(self.values.take(rows) if isinstance(self.values, TextCells) else self.values[rows], self.format)

    def repeated(self, rows: int) -> "Column":
        """Its one cell, in no more memory."""
        if isinstance(self.values, TextCells):
            return Column(self.values._replace(starts=np.broadcast_to(self.values.starts, rows)), self.format)
        return Column(np.broadcast_to(self.values, rows), self.format)


def column(values: Any, format: str | None = None) -> Column:
    """A column of an array, a list or a `TextCells`. By default it prints as INTEGER, SIGNIFICANT or TEXT."""
    if isinstance(values, Column):
        return values if format is None else column(values.values, format)
    if isinstance(values, TextCells):
        return Column(values, format or TEXT)
    if format in (TEXT, VERBATIM) or (len(values) and isinstance(values[0], str)):
        return Column(encode(values), format or TEXT)
    format = format or (INTEGER if np.asarray(values).dtype.kind in "biu" else SIGNIFICANT)
    return Column(np.asarray(values, np.int64 if format == INTEGER else np.float64), format)


class Table(MutableMapping[str, np.ndarray], _Dict):  # type: ignore[misc]
    """Columns in order. `table["score"]` is an array, of `str` for text, and `pandas.DataFrame(table)` works.

    As for any mapping, `len` counts the columns; `rows` counts the rows. It is a `dict` because pandas takes any
    other mapping for a list of its keys.
    """

    def __init__(self, columns: Mapping[str, Any]) -> None:
        """Each value is a `Column`, or what `column` takes."""
        source = columns.columns if isinstance(columns, Table) else columns
        _Dict.__init__(self, {name: each if type(each) is Column else column(each) for name, each in source.items()})
        if len({each.rows for each in _Dict.values(self)}) > 1:
            raise ValueError("the columns of a table must be of one length")

    @property
    def columns(self) -> dict[str, Column]:
        return dict(_Dict.items(self))

    @property
    def rows(self) -> int:
        return next((each.rows for each in _Dict.values(self)), 0)

    def take(self, rows: slice | Ints) -> "Table":
        return Table({name: each.take(rows) for name, each in self.columns.items()})

    def __getitem__(self, name: str) -> np.ndarray:
        values = _Dict.__getitem__(self, name).values
        return np.array(values.strings(), object) if isinstance(values, TextCells) else np.asarray(values)

    def __setitem__(self, name: str, values: Any) -> None:
        _Dict.update(self, Table(self.columns | {name: values}).columns)

    def __delitem__(self, name: str) -> None:
        _Dict.__delitem__(self, name)

    def __contains__(self, name: object) -> bool:
        return name in _Dict.keys(self)

    def __iter__(self) -> Iterator[str]:
        yield from _Dict.keys(self)

    def __len__(self) -> int:
        return len(_Dict.keys(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (self.columns,)

    def __repr__(self) -> str:
        return f"<Table of {self.rows:,} rows: {', '.join(self)}>"


def concatenate(tables: Iterable[Table]) -> Table:
    """The rows of tables that have the same columns, one table after another."""
    source = list(tables)
    parts = [table.columns for table in source if table.rows]
    if not parts:
        return source[0] if source else Table({})
    if any(list(part) != list(parts[0]) for part in parts):
        raise ValueError("tables must have the same columns to be concatenated")
    joined = {}
    for name, first in parts[0].items():
        values: list[Any] = [part[name].values for part in parts]
        joined[name] = Column(
            join(values) if isinstance(first.values, TextCells) else np.concatenate(values), first.format
        )
    return Table(joined)
