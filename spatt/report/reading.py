"""Reading a table back from its file."""

from array import array
from collections.abc import Collection

import numpy as np

from spatt.errors import DataError
from spatt.io.delimited import stream_table
from spatt.io.files import FilePath, label
from spatt.report.heat_map import Grid, unit_columns

_GUARDED = ("'=", "'+", "'-", "'@")  # how we write text that a spreadsheet would take for a formula


def read_columns(path: FilePath, texts: Collection[str], numbers: Collection[str]) -> dict[str, np.ndarray] | Grid:
    """Those of the named columns that the file has, or all of a matrix. NA is nan among numbers."""
    rows = stream_table(path)
    _, header = next(rows)
    names = [name.strip().lower() for name in header]
    if units := unit_columns(header):
        text_at, number_at = list(range(units)), list(range(units, len(header)))
    else:
        for name in (*texts, *numbers):
            if names.count(name) > 1:
                raise DataError(f"{label(path)}: two columns are named {name}; remove one")
        text_at, number_at = ([at for at, name in enumerate(names) if name in kind] for kind in (texts, numbers))
    text_cells: dict[int, list[str]] = {at: [] for at in text_at}
    number_cells = {at: array("d") for at in number_at}
    if not text_cells and not number_cells:
        return {}
    for line, row in rows:
        if row == header or not (row[0].strip() or "".join(row).strip()):  # `cat` repeats the header
            continue
        if len(row) != len(header):
            raise DataError(
                f"{label(path)}, line {line}: {len(row)} cells where the header has {len(header)}; "
                "give the table as spatt wrote it"
            )
        for at, cells in text_cells.items():
            cells.append(_unguarded(row[at]))
        for at, values in number_cells.items():
            try:
                values.append(float(row[at]))
            except ValueError:
                if row[at].strip() not in ("NA", ""):
                    raise DataError(
                        f"{label(path)}, line {line}: {names[at]} {row[at][:40]!r} is not a number; "
                        "write it with a decimal point and no other mark"
                    ) from None
                values.append(np.nan)
    if units:
        patterns, grid = list(map(_unguarded, header[units:])), np.array(list(number_cells.values())).T
        return Grid({names[at]: cells for at, cells in text_cells.items()}, patterns, grid)
    return {names[at]: np.array(cells, object) for at, cells in text_cells.items()} | {
        names[at]: np.array(values) for at, values in number_cells.items()
    }


def _unguarded(cell: str) -> str:
    text = cell.strip()
    return text[1:] if text.startswith(_GUARDED) else text
