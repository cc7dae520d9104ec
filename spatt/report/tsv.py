"""Tables as tab-separated text."""

from collections.abc import Iterable, Sequence
from typing import IO

from spatt.report.cells import format_rows
from spatt.report.matrix import Matrix
from spatt.report.table import TEXT, Column, Table
from spatt.report.text import encode
from spatt.workers import ordered_map

_CELLS_AT_ONCE = 1 << 16


def write_tsv(tables: Iterable[Table | Matrix], stream: IO[bytes], threads: int = 1, header: bool = True) -> None:
    """Write each table as it comes, under the first one's header."""
    for table in tables:
        if header:
            _write_header(table.header() if isinstance(table, Matrix) else list(table), stream)
            header = False
        if isinstance(table, Matrix):
            columns = [*table.units.columns.values(), table.cells]
            _write_rows(columns, len(table.units) + table.width, stream, threads)
        else:
            _write_rows(list(table.columns.values()), len(table), stream, threads)


def _write_header(names: Sequence[str], stream: IO[bytes]) -> None:
    lines = format_rows([(encode(names), TEXT)], 0, len(names))
    stream.write(b"\t".join(bytes(lines).splitlines()) + b"\n")


def _write_rows(columns: Sequence[Column], cells: int, stream: IO[bytes], threads: int) -> None:
    rows = columns[0].rows if columns else 0
    step = 1 + _CELLS_AT_ONCE // max(cells, 1)
    for lines in ordered_map(
        lambda first: format_rows(columns, first, min(first + step, rows)),
        range(0, rows, step),
        threads if rows > step else 1,
    ):
        stream.write(lines)
