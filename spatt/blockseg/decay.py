"""Maps that fade with the distance from their diagonal, as contact maps do.

Blocks could follow that slope only in steps, each a false boundary. So a cell is compared only with others of its own
diagonal, and a boundary is tested within the two blocks that it parts. Each block may then fade in its own way.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from spatt.arrays import Floats, Ints, sums_by
from spatt.blockseg.boundaries import (
    BlockTest,
    Weak,
    centred_ranks,
    evidence,
    is_uncorrelated,
    line_dispersion,
    line_moments,
)

_STEEP = 0.5  # a guess: blocks under 4 lines wide would be needed to tilt so many neighbouring cells
_SLOPE_Z = 3  # a guess: standard errors of a slope within the blocks, needed along both axes
_DIGITS = 12  # a guess: cells that agree to so many digits of the largest differ only by rounding


class BinPositions(NamedTuple):
    """Where the rows and columns are in the whole map, whose empty bins count towards a distance."""

    rows: Ints
    columns: Ints

    def diagonals(self, first: int = 0, last: int | None = None) -> Ints:
        """The diagonal of each cell of those rows, numbered from 0."""
        rows = self.rows[first:last]
        return np.asarray((self.columns - self.columns[0]) + (rows[-1] - rows)[:, None])


def fades_steeply(matrix: Floats) -> bool:
    """Whether nearly every row falls from its third cell past the diagonal to the next. ICE blanks the first two."""
    near, far = matrix.diagonal(2), matrix.diagonal(3)
    falls = np.sign(near[: len(far)] - far)
    return bool(falls.sum() > max(_STEEP * len(falls), 4 * len(falls) ** 0.5))


def fades_within(matrix: Floats, places: BinPositions, rows: Ints, columns: Ints) -> bool:
    """Whether cells still follow their distance from the diagonal inside these blocks, along both axes."""
    ranks, distances = centred_ranks(matrix), np.sqrt(np.abs(places.columns - places.rows[:, None]))
    along, down = _slope_z(ranks, distances, columns), _slope_z(ranks.T, distances.T, rows)
    return min(along, down) > _SLOPE_Z or max(along, down) < -_SLOPE_Z


def _slope_z(ranks: Floats, distances: Floats, columns: Ints) -> float:
    """Each column is one observation, as it may have a level of its own."""
    starts = np.append(0, columns)
    widths = np.diff(starts, append=ranks.shape[1])
    first, second = (
        each - (np.add.reduceat(each, starts, axis=1) / widths).repeat(widths, axis=1) for each in (ranks, distances)
    )
    products = np.einsum("ij,ij->j", first, second)
    return float(products.sum() / (np.linalg.norm(products) + 1e-6))


def diagonal_ranks(matrix: Floats, places: BinPositions) -> Floats:
    """Each cell's rank within its diagonal, from -½ to ½."""
    diagonals = places.diagonals().ravel()
    cells = np.round(matrix.ravel() / np.abs(matrix).max(initial=1e-300), _DIGITS)
    ranks = np.empty(matrix.size)
    for own in np.split(np.argsort(diagonals, kind="stable"), np.cumsum(np.bincount(diagonals))[:-1]):
        ranks[own] = centred_ranks(cells[own])
    return ranks.reshape(matrix.shape)


class DiagonalTest(BlockTest):
    """Judges boundaries among cells of the same diagonals. The ranks are those of `diagonal_ranks`."""

    def __init__(self, ranks: Floats, places: BinPositions, pooled: bool) -> None:
        super().__init__(ranks, pooled)
        self._places, self._plain = (places, BinPositions(places.columns, places.rows)), BlockTest(ranks, pooled)

    def leaves_only_noise(self, rows: Ints, columns: Ints) -> bool:
        """Whether neighbouring cells are uncorrelated once each diagonal of each block has lost its mean."""
        ranks, across = self.ranks[0], np.append(0, columns)
        strips = [_centred(ranks, self._places[0], *ends, across)[0] for ends in pairwise([0, *rows, len(ranks)])]
        return is_uncorrelated(np.vstack(strips))

    def candidates(self, frequencies: tuple[Floats, Floats]) -> list[Ints]:
        return [np.append(0, each) for each in self._plain.confirmed(frequencies)]

    def judge(self, finest: list[Ints]) -> Callable[[list[Ints]], Weak]:
        return lambda starts: [each for axis in self.axes for each in self._weak(axis, starts)]

    def merits(self, axis: int, first: int, last: int, across: Ints) -> Floats:
        return np.asarray(np.nansum(_splits(self.ranks[axis], self._places[axis], first, last, across), axis=1))

    def _weak(self, axis: int, starts: list[Ints]) -> Iterator[tuple[float, int, int]]:
        ranks, across = self.ranks[axis], starts[1 - axis]
        edges, dispersion = np.append(starts[axis], len(ranks)), line_dispersion(line_moments(ranks, across))
        for k, weights in enumerate(self.weights(axis, starts)):
            terms = _splits(ranks, self._places[axis], edges[k], edges[k + 2], across)[edges[k + 1] - edges[k] - 1]
            known = (terms * weights)[None, ~np.isnan(terms)]
            if not known.size or evidence(known, dispersion, self.threshold)[0] < self.threshold:
                yield known.sum() / max(1, known.size), axis, k


def _centred(ranks: Floats, places: BinPositions, first: int, last: int, across: Ints) -> tuple[Floats, Ints, Ints]:
    """A strip of rows less the mean of each stratum, a diagonal within a block; the cells' strata; their sizes."""
    block = np.searchsorted(across, np.arange(ranks.shape[1]), "right") - 1
    strata = places.diagonals(first, last) + block * (places.rows[last - 1] - places.rows[first] + 1)
    sizes = np.bincount(strata.ravel())
    means = sums_by(strata.ravel(), ranks[first:last].ravel(), len(sizes)) / np.maximum(sizes, 1)
    return ranks[first:last] - means[strata], strata, sizes


def _splits(ranks: Floats, places: BinPositions, first: int, last: int, across: Ints) -> Floats:
    """z² for each place to cut a strip of rows, in each block along it; nan where the cut parts no stratum.

    The null shuffles each stratum. Of its n cells, the a above the cut have a sum of variance s² a (n − a) / n.
    """
    residual, strata, sizes = _centred(ranks, places, first, last, across)
    squares, cells = (residual**2).ravel(), np.maximum(sizes, 1)
    second, fourth = (sums_by(strata.ravel(), each, len(sizes)) / cells for each in (squares, squares**2))
    per_pair = np.stack([second, fourth - 3 * second**2]) / np.maximum(sizes - 1, 1)
    growth, left = np.empty(strata.shape), sizes - 1
    for row, own in enumerate(strata):
        growth[row] = left[own]  # of a (n − a), as this cell passes above the cut
        left[own] -= 2

    def above(values: Floats) -> Floats:
        return np.add.reduceat(values, across, axis=1).cumsum(axis=0)[:-1]

    variance, cumulant = (above(growth * each[strata]) for each in per_pair)
    variance[variance < 1e-9] = np.nan
    stray = np.abs(above(residual))
    return np.asarray(stray**2 / (variance + np.sqrt(np.maximum(cumulant, 0) / variance) * stray / 3))
