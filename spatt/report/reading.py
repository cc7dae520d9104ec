"""Reading a table back from its file."""

import csv
from array import array
from collections.abc import Collection, Iterator
from itertools import chain

import numpy as np

from spatt.errors import DataError
from spatt.files import FilePath, label, read_lines

_GUARDED = ("'=", "'+", "'-", "'@")


def read_columns(path: FilePath, texts: Collection[str], numbers: Collection[str]) -> dict[str, np.ndarray]:
    """Those of the named columns that the file has. NA is nan among numbers, and itself among texts."""
    rows = _rows(path)
    _, header = next(rows)
    names = [name.strip().lower() for name in header]
    for name in (*texts, *numbers):
        if names.count(name) > 1:
            raise DataError(f"{label(path)}: two columns are named {name}; remove one")
    text_cells: dict[int, list[str]] = {at: [] for at, name in enumerate(names) if name in texts}
    number_cells = {at: array("d") for at, name in enumerate(names) if name in numbers}
    if not text_cells and not number_cells:
        return {}
    for line, row in rows:
        if len(row) != len(header):
            raise DataError(
                f"{label(path)}, line {line}: {len(row)} cells where the header has {len(header)}; "
                "give the table as spatt wrote it"
            )
        if row == header:  # of tables joined by `cat`
            continue
        for at, cells in text_cells.items():
            text = row[at].strip()
            cells.append(text[1:] if text.startswith(_GUARDED) else text)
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
    return {names[at]: np.array(cells, object) for at, cells in text_cells.items()} | {
        names[at]: np.array(values) for at, values in number_cells.items()
    }


def _rows(path: FilePath) -> Iterator[tuple[int, list[str]]]:
    """The header and the other rows that hold anything, with their lines. Spreadsheets may save a table as CSV."""
    lines = (text for _, text in read_lines(path))
    first = next(((number, text) for number, text in enumerate(lines, 1) if text.strip(" \t,;")), None)
    if first is None:
        raise DataError(f"{label(path)}: the file is empty; give a table that spatt wrote")
    reader = csv.reader(chain([first[1]], lines), delimiter=max("\t,;", key=first[1].count), strict=True)
    try:
        for row in reader:
            if "".join(row).strip():
                yield first[0] - 1 + reader.line_num, row
    except csv.Error as error:
        line = first[0] - 1 + reader.line_num
        raise DataError(f"{label(path)}, line {line}: {error}; give a table that spatt wrote") from None
