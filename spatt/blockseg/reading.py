"""Matrices from text, NumPy and cooler files. A missing value is nan."""

import logging
import os
from typing import NamedTuple

import numpy as np

from spatt import limits
from spatt.arrays import Floats, Ints
from spatt.errors import DataError, LimitError, UsageError
from spatt.io.delimited import Row, finite_numbers, number_in, read_rows
from spatt.io.files import FilePath, label

logger = logging.getLogger(__name__)


class Bins(NamedTuple):
    """Where on the genome the rows of a cooler file are, and so its columns."""

    chromosomes: list[str]
    starts: Ints


def read_matrix(path: FilePath, region: str | None) -> tuple[Floats, Bins | None]:
    name = os.fspath(path)
    if name.partition("::")[0].lower().endswith((".cool", ".mcool", ".scool")):
        return _read_cooler(name, region)
    if region is not None:
        raise UsageError(f"--region is for .cool files, and {label(path)} is not one; leave it out")
    return _read_npy(name) if name.lower().endswith(".npy") else _read_text(path), None


def as_matrix(array: np.ndarray, name: str) -> Floats:
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise DataError(f"{name}: holds {array.dtype} in {array.ndim} dimension(s); give real numbers in 2")
    _check_size(array.size, name, "use larger bins")
    return np.ascontiguousarray(array, np.float64)


def _check_size(cells: int, name: str, cure: str) -> None:
    if cells > limits.MATRIX_CELLS:
        raise LimitError(f"{name}: {cells:,} cells are more than the limit of {limits.MATRIX_CELLS:,}; {cure}")


def _read_npy(name: str) -> Floats:
    try:
        return as_matrix(np.lib.format.open_memmap(name, "r"), name)
    except OSError as error:
        raise DataError(f"{name}: cannot be read: {error.strerror}") from None
    except ValueError:
        raise DataError(f"{name}: this is not a whole .npy file of numbers; write it with numpy.save") from None


def _read_cooler(name: str, region: str | None) -> tuple[Floats, Bins]:
    try:
        import cooler
    except ImportError:
        raise UsageError(".cool files need the package cooler; run `pip install 'spatt[hic]'`") from None
    try:
        contacts = cooler.Cooler(name)
    except FileNotFoundError:
        raise DataError(f"{name}: cannot be read: No such file or directory") from None
    except OSError:
        raise DataError(f"{name}: this is not a whole cooler file; check it with `cooler info`") from None
    except KeyError:
        maps = ", ".join(f"::{group}" for group in cooler.fileops.list_coolers(name.partition("::")[0]))
        raise DataError(f"{name}: names no contact map; end the file's name with one of: {maps}") from None
    try:
        first, last = (0, contacts.shape[0]) if region is None else map(int, contacts.extent(region))
    except (ValueError, KeyError) as error:
        example = contacts.chromnames[0]
        raise UsageError(f"{name}: --region {region}: {error}; write it as {example} or {example}:START-END") from None
    _check_size((last - first) ** 2, name, "give a smaller --region")
    bins = contacts.bins()[first:last]
    counts = contacts.matrix(balance=False)[first:last, first:last]
    return as_matrix(counts, name), Bins(list(bins["chrom"]), bins["start"].to_numpy(np.int64))


def _read_text(path: FilePath) -> Floats:
    rows = _without_padding(read_rows(path))
    if not rows:
        raise DataError(f"{label(path)}: is empty")
    width = len(rows[len(rows) // 2].cells)
    header, labels = _find_labels(rows, width)
    logger.info(
        f"{label(path)}: labels for the columns: {'yes' if header else 'no'}; for the rows: {'yes' if labels else 'no'}"
    )
    for index, (line, cells) in enumerate(rows):
        if len(cells) != width and not (index == 0 and header and len(cells) == width - 1):
            raise DataError(
                f"{label(path)}, line {line}: has {len(cells):,} cell(s) where other lines have {width:,}; "
                "give a full matrix, and put # before any title or comment"
            )
    if labels:
        rows = [row for row in rows if any(map(str.strip, row.cells))]
        if rows[-1].cells[0].strip().lower() in ("total", "sum"):
            raise DataError(f"{label(path)}, line {rows[-1].line}: totals are no part of the matrix; remove them")
    matrix = [finite_numbers(cells[labels:], path, line) for line, cells in rows[header:]]
    return as_matrix(np.array(matrix).reshape(len(matrix), width - labels), label(path))


def _without_padding(rows: list[Row]) -> list[Row]:
    """Spreadsheets add empty cells at the right and empty rows, but in a square matrix these may be empty bins."""
    if len(rows) == len(rows[0].cells):
        return rows
    while all(len(cells) > 1 and not cells[-1].strip() for _, cells in rows):
        for _, cells in rows:
            cells.pop()
    filled = [row for row in rows if any(cell.strip() for cell in row.cells)]
    return filled if not filled or len(filled) == len(filled[-1].cells) else rows


def _find_labels(rows: list[Row], width: int) -> tuple[bool, bool]:
    """Whether the first row labels the columns, and whether the first column labels the rows."""
    top, corner = rows[0].cells, rows[0].cells[0].strip()
    side = [cells[0] for _, cells in rows]
    if len(top) == width - 1 and (_are_text(top) or _are_text(side[1:]) or _count_up(top)):
        return True, True  # R leaves out the corner
    header = _are_text(top[1:] or top) or (len(rows) > 1 and _count_up(top[1:]) and not _count_up(rows[1].cells[1:]))
    second = [cells[1] for _, cells in rows if len(cells) > 1]
    labels = width > 1 and (_are_text(side[1:] or side) or (_count_up(side[1:]) and not _count_up(second[1:])))
    if not corner and (header or _increase(top[1:])) and (labels or _increase(side[1:])):
        return True, True  # as pandas writes them
    return header, labels


def _are_text(cells: list[str]) -> bool:
    """Most of them, so that a single slip in a number is reported, and is not taken for a label."""
    return sum(any(map(str.isalpha, cell)) and number_in(cell) is None for cell in cells) > len(cells) / 2


def _count_up(cells: list[str]) -> bool:
    """Whether they are evenly spaced whole numbers, as bin numbers and positions are."""
    gaps = _gaps(cells)
    return bool(len(gaps) >= 4 and gaps[0] > 0 and gaps[0] % 1 == 0 and (gaps == gaps[0]).all())


def _increase(cells: list[str]) -> bool:
    return bool((_gaps(cells) > 0).all())


def _gaps(cells: list[str]) -> Floats:
    numbers = np.array([number_in(cell) for cell in cells], np.float64)
    return np.diff(np.where(np.isfinite(numbers), numbers, np.nan))
