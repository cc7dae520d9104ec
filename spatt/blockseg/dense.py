"""Matrices as text with a line for each row, and the labels that programs put around them."""

import logging

import numpy as np

from spatt.arrays import Floats
from spatt.blockseg.matrix import are_text, numbers_in
from spatt.errors import DataError
from spatt.io.delimited import Row, finite_numbers
from spatt.io.files import FilePath, label

logger = logging.getLogger(__name__)

_MOST_LABELS = 6  # a guess: the columns of a BED file


def read_dense(rows: list[Row], path: FilePath) -> Floats:
    width = len(rows[len(rows) // 2].cells)
    header, labels = _find_coordinates(rows, width) or _find_labels(rows, width)
    logger.info(f"{label(path)}: labels: {header:d} row(s) and {labels:d} column(s)")
    for index, (line, cells) in enumerate(rows):
        if len(cells) != width and not (index == 0 and header and width - max(1, labels) <= len(cells) <= width + 1):
            raise DataError(
                f"{label(path)}, line {line}: has {len(cells):,} cell(s) where other lines have {width:,}; "
                "give a full matrix, and put # before any title or comment"
            )
    if labels:
        rows = [row for row in rows if any(map(str.strip, row.cells))]
        if rows[-1].cells[0].strip().lower() in ("total", "sum"):
            raise DataError(f"{label(path)}, line {rows[-1].line}: totals are no part of the matrix; remove them")
    matrix = [finite_numbers(cells[labels:], path, line) for line, cells in rows[header:]]
    return np.array(matrix).reshape(len(matrix), width - labels)


def without_padding(rows: list[Row]) -> list[Row]:
    """Spreadsheets add empty cells at the right and empty rows, but in a square matrix these may be empty bins."""
    if len(rows) == len(rows[0].cells):
        return rows
    while all(len(cells) > 1 and not cells[-1].strip() for _, cells in rows):
        for _, cells in rows:
            cells.pop()
    filled = [row for row in rows if any(cell.strip() for cell in row.cells)]
    return filled if not filled or len(filled) == len(filled[-1].cells) else rows


def _find_coordinates(rows: list[Row], width: int) -> tuple[bool, int] | None:
    """Whether there is a header, and how many columns come before the values, if two or more name or place the bins."""
    body = [cells for _, cells in rows[1:] if len(cells) == width and any(map(str.strip, cells))]
    if not body:
        return None
    columns = [[cells[index] for cells in body] for index in range(min(width, _MOST_LABELS + 1))]
    numbers = [numbers_in(column) for column in columns]
    is_text = [are_text(column) or {*column} <= {"+", "-", "."} for column in columns]
    is_label = [
        is_text[index]
        or (_are_positions(numbers[index]) and (any(is_text[:index]) or 0 < width - index - len(body) <= 2))
        or (index > 0 and _are_intervals(numbers[index - 1], numbers[index], any(is_text[:index])))
        for index in range(len(columns))
    ]
    count = max((index + 1 for index, found in enumerate(is_label) if found), default=0)
    if count < 2 or count == len(columns):
        return None
    top = rows[0].cells
    named = any(not is_text[index] and np.isnan(numbers_in(top[index : index + 1])).all() for index in range(1, count))
    values, blank_corner = top[count:], not top[0].strip() and is_text[0]
    return len(top) != width or named or blank_corner or are_text(values) or _count_up(values), count


def _are_positions(numbers: Floats) -> bool:
    """Whether they mostly rise by one whole step. They may start again on each chromosome."""
    gaps = np.diff(numbers)
    step = np.median(gaps) if len(gaps) >= 4 else 0
    return bool(step > 0 and step % 1 == 0 and np.mean(gaps == step) >= 0.8)


def _are_intervals(starts: Floats, ends: Floats, follow_names: bool) -> bool:
    """Whether most begin where the last one ended, or a base later."""
    if not ((starts < ends) & (starts % 1 == 0) & (ends % 1 == 0)).all() or len(starts) < (2 if follow_names else 4):
        return False
    return bool(np.isin(starts[1:] - ends[:-1], (0, 1)).mean() > 0.5 and np.median(ends - starts) >= 10)


def _find_labels(rows: list[Row], width: int) -> tuple[bool, bool]:
    """Whether the first row labels the columns, and whether the first column labels the rows."""
    top, corner = rows[0].cells, rows[0].cells[0].strip()
    side = [cells[0] for _, cells in rows]
    if len(top) == width - 1 and (are_text(top) or are_text(side[1:]) or _count_up(top)):
        return True, True  # R leaves out the corner
    header = are_text(top[1:] or top) or (len(rows) > 1 and _count_up(top[1:]) and not _count_up(rows[1].cells[1:]))
    second = [cells[1] for _, cells in rows if len(cells) > 1]
    labels = width > 1 and (are_text(side[1:] or side) or (_count_up(side[1:]) and not _count_up(second[1:])))
    if not corner and (header or _increase(top[1:])) and (labels or _increase(side[1:])):
        return True, True  # as pandas writes them
    return header, labels


def _count_up(cells: list[str]) -> bool:
    """Whether they are evenly spaced whole numbers, as bin numbers and positions are."""
    gaps = _gaps(cells)
    return bool(len(gaps) >= 4 and gaps[0] > 0 and gaps[0] % 1 == 0 and (gaps == gaps[0]).all())


def _increase(cells: list[str]) -> bool:
    return bool((_gaps(cells) > 0).all())


def _gaps(cells: list[str]) -> Floats:
    return np.diff(numbers_in(cells))
