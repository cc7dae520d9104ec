"""What the readers of matrices share."""

from typing import NamedTuple

import numpy as np

from spatt import limits
from spatt.arrays import Floats, Ints
from spatt.errors import LimitError
from spatt.io.delimited import number_in


class Bins(NamedTuple):
    """Where on the genome each position is."""

    chromosomes: list[str]
    starts: Ints


class BinnedMatrix(NamedTuple):
    values: Floats  # nan where one is missing
    bins: Bins | None = None
    origin: tuple[int, int] = (0, 0)  # the positions of its first row and column


def check_size(cells: int, name: str, cure: str) -> None:
    if cells > limits.MATRIX_CELLS:
        raise LimitError(f"{name}: {cells:,} cells are more than the limit of {limits.MATRIX_CELLS:,}; {cure}")


def are_text(cells: list[str]) -> bool:
    """Most of them, so that a single slip in a number is reported, and is not taken for a label."""
    return sum(any(map(str.isalpha, cell)) and number_in(cell) is None for cell in cells) > len(cells) / 2


def numbers_in(cells: list[str]) -> Floats:
    """nan for any that is no finite number."""
    numbers = np.array([number_in(cell) for cell in cells], np.float64)
    return np.where(np.isfinite(numbers), numbers, np.nan)
