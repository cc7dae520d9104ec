"""Maps that list their cells one a line, as Juicer, HiC-Pro and `cooler dump` write them."""

import logging
import warnings
from collections.abc import Sequence

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.blockseg.matrix import BinnedMatrix, Bins, are_text, check_size, numbers_in
from spatt.errors import DataError, SpattWarning
from spatt.io.delimited import Row, finite_number
from spatt.io.files import FilePath, label

logger = logging.getLogger(__name__)

_JOINED = ["chrom1", "start1", "end1", "chrom2", "start2", "end2"]
_NUMBERED = ["bin1_id", "bin2_id"]
# The columns that place a cell, by the width of a line and whether a chromosome comes before just two positions.
_BY_WIDTH: dict[tuple[int, bool], Sequence[int]] = {
    (3, False): (0, 1),
    (4, False): (0, 1),
    (4, True): (1, 2),
    (5, False): (1, 3),
    (7, False): range(6),
    (8, False): range(6),
}
_WIDEST = 16  # a guess, in columns: cooler's own, and a few that annotate the bins


def read_sparse(rows: list[Row], path: FilePath, first_bin: int | None, certain: bool) -> BinnedMatrix | None:
    """None if the rows are not such a list, unless the user is `certain` that they are."""
    if len(rows[len(rows) // 2].cells) > _WIDEST:
        return None
    rows = [row for row in rows if any(map(str.strip, row.cells))]
    names = [cell.strip() for cell in rows[0].cells] if len(rows) > 1 else []
    if names and are_text(list(filter(None, names))):
        rows = rows[1:]
        # R leaves out the name of its row labels, and pandas leaves it blank.
        names = [""] * (len(rows[0].cells) - len(names)) + names
    else:
        names = []
    layout = _layout(rows, names) if rows else None
    if layout is None:
        return None
    places, value, named = layout
    last = max(places)
    if short := next((row for row in rows if len(row.cells) <= last), None):
        if not (certain or named):
            return None
        raise DataError(f"{label(path)}, line {short.line}: has {len(short.cells)} cell(s); give two bins and a value")
    columns = [[cells[place].strip() for _, cells in rows] for place in places]
    numbers = np.array([numbers_in(each) for each in (columns if len(places) == 2 else columns[1:3] + columns[4:])])
    whole = ((numbers >= 0) & (numbers < 2**40) & (np.floor(numbers) == numbers)).all(axis=0)
    if not (certain or named or (whole.mean() > 0.9 and _looks_listed(numbers[:, whole].astype(np.int64)))):
        return None
    if not whole.all():
        line = rows[whole.argmin()].line
        raise DataError(f"{label(path)}, line {line}: a bin must be given by whole numbers; put # before any title")
    # `cooler dump` leaves a masked cell's balanced value blank, which blanks between cells would swallow.
    values = np.array([finite_number("".join(cells[value : value + 1]), path, line) for line, cells in rows])
    if len(places) == 2:
        before = [place - 1 for place in places if place and place - 1 not in places and not named]
        chromosomes = {tuple(cells[place] for place in before) for _, cells in rows}
        if 1 < len(chromosomes) < len(rows):
            raise DataError(f"{label(path)}: has several chromosomes, and no ends of bins; list one chromosome")
        cells, bins = _numbered(numbers.astype(np.int64), path, first_bin, _NUMBERED[0] in names), None
    else:
        cells, bins = _joined(columns[0] + columns[3], numbers.astype(np.int64))
    return _filled_in(cells, values, bins, rows, path)


def _layout(rows: list[Row], names: list[str]) -> tuple[list[int], int, bool] | None:
    """The columns that place a cell, that of its value, and whether the header names them."""
    width = max(len(row.cells) for row in rows)
    for wanted in _JOINED, _NUMBERED:
        if set(wanted) < set(names):
            value = next((names.index(name) for name in ("balanced", "count") if name in names), width - 1)
            return [names.index(name) for name in wanted], value, True
    first = int(bool(names) and not names[0])
    texts = [are_text([cell]) for cell in rows[len(rows) // 2].cells[first:]]
    places = _BY_WIDTH.get((width - first, any(texts[:1]) and width - first == 4))
    return None if places is None else ([first + place for place in places], width - 1, False)


def _looks_listed(numbers: Ints) -> bool:
    """Whether they place cells, and are not the first columns of a narrow matrix of counts."""
    if len(numbers) == 4:
        starts, ends = numbers[::2], numbers[1::2]
        return bool((starts < ends).all() and len(np.unique(starts + 1j * ends)) <= numbers.shape[1] > 2)
    first, second = numbers
    lines, bins, pairs = len(first), len(np.unique(numbers)), len(np.unique(first + 1j * second))
    if max(len(np.unique(first)), len(np.unique(second))) == lines or bins > lines or pairs <= 2:
        return False
    triangle = any((low <= high).all() and low.max() >= high.min() for low, high in (numbers, numbers[::-1]))
    in_order = any((np.diff(each) >= 0).all() for each in numbers)
    return bool(pairs > lines / 3 if triangle or in_order else pairs == lines >= 2 * bins)


def _numbered(cells: Ints, path: FilePath, first_bin: int | None, from_cooler: bool) -> Ints:
    """Rows and columns from 0, out of bin numbers or of positions in bases."""
    lowest, size = int(cells.min()), int(np.gcd.reduce((cells - cells.min()).ravel()))
    if size > 1:
        logger.info(f"{label(path)}: positions, in bins of {size:,}")
        return cells // size
    if first_bin is None:
        first_bin = int(lowest == 1 and not from_cooler)
        if lowest and not from_cooler:
            message = (
                f"its lowest bin is {lowest}, and bins are taken to count from {first_bin}; "
                "say which with --first-bin 0 (cooler) or --first-bin 1 (HiC-Pro)"
            )
            warnings.warn(f"{label(path)}: {message}", SpattWarning, stacklevel=2)
    if lowest < first_bin:
        raise DataError(f"{label(path)}: has a bin 0; leave out --first-bin")
    return cells - first_bin


def _joined(chromosomes: list[str], numbers: Ints) -> tuple[Ints, Bins]:
    """Chromosomes follow each other in the order of the file, each up to its last listed bin."""
    starts, ends = numbers[::2].ravel(), numbers[1::2].ravel()
    size = max(1, int((ends - starts).max()))
    regular = not ((starts - starts[0]) % size).any()
    numbering = {name: number for number, name in enumerate(dict.fromkeys(chromosomes))}
    owners, cells = np.array([numbering[name] for name in chromosomes]), np.empty(len(starts), np.int64)
    names: list[str] = []
    grids = []
    for name, number in numbering.items():
        own = starts[owners == number]
        grids.append(np.arange(starts[0] % size, own.max() + 1, size) if regular else np.unique(own))
        cells[owners == number] = len(names) + np.searchsorted(grids[-1], own)
        names += [name] * len(grids[-1])
    return cells.reshape(2, -1), Bins(names, np.concatenate(grids))


def _filled_in(cells: Ints, values: Floats, bins: Bins | None, rows: list[Row], path: FilePath) -> BinnedMatrix:
    """A cell that is not listed is 0. If no cell's mirror image is listed, the list is half of a symmetric map."""
    lows, highs = cells.min(axis=1), cells.max(axis=1)
    keys = cells[0] + 1j * cells[1]
    order = np.argsort(keys, kind="stable")
    if len(twice := np.flatnonzero(np.diff(keys[order]) == 0)):
        first, second = (rows[index].line for index in order[twice[0] : twice[0] + 2])
        raise DataError(
            f"{label(path)}, line {second}: lists the same two bins as line {first}; list each cell once, "
            "or give --layout dense if the lines are the rows of a matrix"
        )
    apart = lows.max() > highs.min()  # the contacts between two regions
    is_half = not apart and not np.isin(cells[1] + 1j * cells[0], keys[cells[0] != cells[1]]).any()
    if not apart:
        lows[:] = lows.min()
    if is_half:
        highs[:] = highs.max()
    height, width = (highs - lows + 1).tolist()
    check_size(height * width, label(path), "list one chromosome or region, or use larger bins")
    logger.info(f"{label(path)}: {len(values):,} listed cells{', of one half of a symmetric map' if is_half else ''}")
    matrix, (row, column) = np.zeros((height, width)), cells - lows[:, None]
    matrix[row, column] = values
    if is_half:
        matrix[column, row] = values
    return BinnedMatrix(matrix, bins, (int(lows[0]), int(lows[1])))
