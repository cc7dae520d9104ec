"""Text files in rows and columns."""

import csv
import math
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from spatt.arrays import Floats
from spatt.errors import DataError
from spatt.io.files import FilePath, label, read_lines

_IGNORED = re.compile(r" *$| *#(?!N/A|[A-Z/0]+[!?])")  # a spreadsheet's #DIV/0! begins no comment
_MISSING = {"", ".", "na", "n/a", "#n/a", "null"}
_Rows = Iterator[tuple[int, list[str]]]


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_rows(path: FilePath) -> list[Row]:
    """Every line but blank ones and `#` comments. The middle one shows the delimiter, as the first may be a title."""
    return split_rows(data_lines(path), path)


def data_lines(path: FilePath) -> list[tuple[int, str]]:
    return [(number, text) for number, text in read_lines(path) if not _IGNORED.match(text)]


def split_rows(lines: list[tuple[int, str]], path: FilePath) -> list[Row]:
    return list(map(Row._make, _split(iter(lines), lines[len(lines) // 2][1] if lines else "", path, False)))


def stream_table(path: FilePath) -> _Rows:
    """The header, which shows the delimiter, and then each row, with their lines. A name may begin with `#`."""
    lines = read_lines(path)
    header = next((line for line in lines if line[1].strip(" \t,;")), (0, ""))
    return _split(chain([header], lines), header[1], path, True)


def _split(lines: Iterator[tuple[int, str]], typical: str, path: FilePath, is_table: bool) -> _Rows:
    """Each line's number and cells, cut at the tabs, semicolons, commas or else spaces that `typical` has."""
    if not typical:
        raise DataError(f"{label(path)}: is empty")
    marks = [mark for mark in "\t;," if mark in typical.strip() or typical.count(mark) > 1]
    # Among numbers, commas come last however many they are: they may be decimal ones.
    delimiter = max(marks if is_table else marks[:1], key=typical.count, default=None)
    further = (text for _, text in lines) if is_table else ()  # a quoted cell of a table may hold line ends
    for number, text in lines:
        if '"' not in text:
            yield number, text.split(delimiter) or [""]
            continue
        texts = chain([text if delimiter else text.strip()], further)
        reader = csv.reader(texts, delimiter=delimiter or " ", skipinitialspace=True, strict=is_table)
        try:
            for cells in reader:
                yield number + reader.line_num - 1, cells or [""]
        except csv.Error:
            raise DataError(f"{label(path)}, line {number + reader.line_num - 1}: a quote is left open") from None


def number_in(cell: str) -> float | None:
    """nan for a missing value such as NA, and None for other text."""
    try:
        return float(cell.replace("−", "-"))
    except ValueError:
        return math.nan if cell.strip().lower() in _MISSING else None


def finite_number(cell: str, path: FilePath, line: int) -> float:
    """The cell's number, or nan for a missing value."""
    value = number_in(cell)
    if value is None:
        cure = "use a decimal point and no thousands separator"
        cure = cure if "," in cell else "write NA for a missing value, # before a title"
        raise DataError(f"{label(path)}, line {line}: {cell.strip()[:30]!r} is not a number; {cure}")
    if math.isinf(value):
        raise DataError(f"{label(path)}, line {line}: {cell.strip()[:30]} is infinite; give finite numbers")
    return value


def finite_numbers(cells: list[str], path: FilePath, line: int) -> Floats:
    try:
        values = np.array(cells, np.float64)
        if not np.isinf(values).any():
            return values
    except ValueError:
        pass
    return np.array([finite_number(cell, path, line) for cell in cells])
