"""Text files of numbers in rows and columns."""

import csv
import math
import re
from typing import NamedTuple

import numpy as np

from spatt.arrays import Floats
from spatt.errors import DataError
from spatt.files import FilePath, label, read_lines

_IGNORED = re.compile(r" *$| *#(?!N/A|[A-Z/0]+[!?])")  # a spreadsheet's #DIV/0! begins no comment
_MISSING = {"", ".", "na", "n/a", "#n/a", "null"}


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_rows(path: FilePath) -> list[Row]:
    """Every line but blank ones and `#` comments, cut at tabs, semicolons, commas or else spaces."""
    lines = [(number, text) for number, text in read_lines(path) if not _IGNORED.match(text)]
    if not lines:
        raise DataError(f"{label(path)}: is empty")
    # Not the first line, which may be a title or a header.
    typical = lines[len(lines) // 2][1]
    delimiter = next((mark for mark in "\t;," if mark in typical.strip() or typical.count(mark) > 1), None)

    def cells(number: int, text: str) -> list[str]:
        if '"' not in text:
            return text.split(delimiter)
        try:
            return next(
                csv.reader([text if delimiter else text.strip()], delimiter=delimiter or " ", skipinitialspace=True)
            )
        except csv.Error:
            raise DataError(f"{label(path)}, line {number}: a quote is never closed") from None

    return [Row(number, cells(number, text) or [""]) for number, text in lines]


def number_in(cell: str) -> float | None:
    """nan for a missing value such as NA, and None for other text."""
    try:
        return float(cell.replace("−", "-"))
    except ValueError:
        return math.nan if cell.strip().lower() in _MISSING else None


def finite_number(cell: str, path: FilePath, line: int) -> float:
    """Or nan for a missing value."""
    value = number_in(cell)
    if value is None:
        cure = (
            "use a decimal point and no thousands separator"
            if "," in cell
            else "write NA for a missing value, # before a title"
        )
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
