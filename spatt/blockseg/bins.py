"""A matrix without its empty rows and columns."""

import logging
from typing import NamedTuple

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.errors import DataError, UsageError

logger = logging.getLogger(__name__)

_LARGEST = 1e100  # a bound, so that sums of squares stay finite


class Filled(NamedTuple):
    values: Floats
    rows: Ints  # where each of its rows is in the whole matrix
    columns: Ints
    shape: tuple[int, ...]  # that of the whole matrix
    origin: tuple[int, int]  # the row and column before which the file says nothing


def filled_part(matrix: Floats, origin: tuple[int, int], name: str, *, symmetric: bool, log: bool) -> Filled:
    """The rows and columns that hold more than zeros and missing values; with `log`, as log(1 + x)."""
    if symmetric and origin[0] != origin[1]:
        raise UsageError(f"{name}: its rows and its columns are different bins; leave out --symmetric")
    if symmetric and matrix.shape[0] != matrix.shape[1]:
        raise UsageError(f"{name}: --symmetric needs a square matrix, not {matrix.shape[0]:,} × {matrix.shape[1]:,}")
    holds = (matrix > 0) | (matrix < 0)
    in_row, in_column = holds.any(axis=1), holds.any(axis=0)
    if symmetric:
        in_row = in_column = in_row | in_column
    rows, columns = np.flatnonzero(in_row), np.flatnonzero(in_column)
    if not len(rows):
        raise DataError(f"{name}: has no number other than 0")
    logger.info(
        f"{name}: {matrix.shape[0]:,} × {matrix.shape[1]:,}; without its empty bins, {len(rows):,} × {len(columns):,}"
    )
    values = matrix if len(rows) * len(columns) == matrix.size else matrix[np.ix_(rows, columns)]
    rows, columns = rows + origin[0], columns + origin[1]
    floor = -1 if log else -_LARGEST
    if not (values.min() > floor and values.max() < _LARGEST):
        row, column = np.argwhere(~((values > floor) & (values < _LARGEST)))[0]
        value = values[row, column]
        if np.isnan(value):
            fault = "is missing; only whole rows and columns may be, so fill it in"
        elif abs(value) >= _LARGEST:
            fault = f"is {value:g}; give finite numbers, under {_LARGEST:g}"
        else:
            fault = f"is {value:g}, which has no log(1 + x); leave out --log"
        raise DataError(f"{name}: the cell in row {rows[row]}, column {columns[column]} (from 0) {fault}")
    return Filled(
        np.log1p(values) if log else values,
        rows,
        columns,
        (origin[0] + matrix.shape[0], origin[1] + matrix.shape[1]),
        origin,
    )
