"""Maps that fade with the distance from their diagonal, as contact maps do.

Blocks could follow that slope only in steps, each a false boundary. So a cell is compared only with others of its own
diagonal, and a boundary is tested within the two blocks that it parts. Each block may then fade in its own way.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from spatt.arrays import Floats, Ints, sums_by
from spatt.blockseg import boundaries
from spatt.blockseg.boundaries import SETTLING_ROUNDS, STABLE, centred_ranks

_STEEP = 0.5  # a guess: blocks under 4 lines wide would be needed to tilt so many neighbouring cells
_SLOPE_Z = 3  # a guess: standard errors of a slope within the blocks, needed along both axes
_DIGITS = 12  # a guess: cells that agree to so many digits of the largest differ only by rounding


class Places(NamedTuple):
    """Where the rows and columns are in the whole map, whose empty bins count towards a distance."""

    rows: Ints
    columns: Ints

    @property
    def transposed(self) -> "Places":
        return Places(self.columns, self.rows)

    def diagonals(self, first: int = 0, last: int | None = None) -> Ints:
        """The diagonal of each cell of those rows, numbered from 0."""
        rows = self.rows[first:last]
        return np.asarray((self.columns - self.columns[0]) + (rows[-1] - rows)[:, None])


def fades_steeply(matrix: Floats) -> bool:
    """Whether nearly every row falls from its third cell past the diagonal to the next. ICE blanks the first two."""
    near, far = matrix.diagonal(2), matrix.diagonal(3)
    falls = np.sign(near[: len(far)] - far)
    return bool(falls.sum() > max(_STEEP * len(falls), 4 * len(falls) ** 0.5))


def fades_within(matrix: Floats, places: Places, rows: Ints, columns: Ints) -> bool:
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


def diagonal_ranks(matrix: Floats, places: Places) -> Floats:
    """Each cell's rank within its diagonal, from -½ to ½."""
    diagonals = places.diagonals().ravel()
    cells = np.round(matrix.ravel() / np.abs(matrix).max(initial=1e-300), _DIGITS)
    ranks = np.empty(matrix.size)
    for own in np.split(np.argsort(diagonals, kind="stable"), np.cumsum(np.bincount(diagonals))[:-1]):
        ranks[own] = centred_ranks(cells[own])
    return ranks.reshape(matrix.shape)


def confirmed(ranks: Floats, places: Places, frequencies: tuple[Floats, Floats], pooled: bool) -> tuple[Ints, Ints]:
    """The boundaries that hold among cells of the same diagonals, each in its best place."""
    mirrored = np.array_equal(ranks, ranks.T)
    # Where the two axes are alike, so are their boundaries, and half the work is enough.
    views = [(ranks, places), (ranks.T, places.transposed)][: 1 if pooled else 2]
    starts = [np.append(0, each) for each in boundaries.confirmed(ranks, frequencies, pooled)][: len(views)]
    for _ in range(SETTLING_ROUNDS):
        before = starts = _merge(views, starts, mirrored)
        starts = list(starts)
        for axis, view in enumerate(views):
            starts[axis] = _settle(*view, starts[axis], starts[-1 - axis], frequencies[axis])
        if all(map(np.array_equal, before, starts)):
            break
    else:
        starts = _merge(views, starts, mirrored)
    return starts[0][1:], starts[-1][1:]


def leaves_only_noise(ranks: Floats, places: Places, rows: Ints, columns: Ints) -> bool:
    """Whether neighbouring cells are uncorrelated once each diagonal of each block has lost its mean."""
    edges = [0, *rows, len(ranks)]
    strips = (_centred(ranks, places, *ends, np.append(0, columns))[0] for ends in pairwise(edges))
    return boundaries.is_uncorrelated(np.vstack(list(strips)))


def _merge(views: list[tuple[Floats, Places]], starts: list[Ints], mirrored: bool) -> list[Ints]:
    """Drop the weakest boundaries until all are significant. Each round drops at least one."""
    starts = list(starts)
    threshold = boundaries.least_evidence(views[0][0].shape)
    while True:
        weak = []
        for axis, (ranks, places) in enumerate(views):
            own, across = starts[axis], starts[-1 - axis]
            edges = np.append(own, len(ranks))
            weights = boundaries.mirror_weights(own, across, len(ranks)) if mirrored else np.ones((len(own), 1))
            dispersion = boundaries.line_dispersion(ranks, across)
            for k in range(len(own) - 1):
                terms = _splits(ranks, places, edges[k], edges[k + 2], across)[edges[k + 1] - edges[k] - 1] * weights[k]
                told = terms[None, ~np.isnan(terms)]
                if not told.size or boundaries.evidence(told, dispersion, threshold)[0] < threshold:
                    weak.append((told.sum() / max(1, told.size), axis, k))
        if not weak:
            return starts
        for axis, dropped in enumerate(boundaries.weakest(weak)[: len(views)]):
            starts[axis] = np.delete(starts[axis], list(dropped))


def _settle(ranks: Floats, places: Places, starts: Ints, across: Ints, frequencies: Floats) -> Ints:
    """Move each row boundary to the place between its neighbours where it is most significant."""
    edges = np.append(starts, len(ranks))
    for k in range(1, len(starts)):
        first, last = edges[k - 1], edges[k + 1]
        merits = np.nansum(_splits(ranks, places, first, last, across), axis=1)
        merits *= frequencies[first + 1 : last] >= STABLE / 2
        if merits.max() > merits[edges[k] - first - 1] * (1 + 1e-9):
            edges[k] = first + 1 + merits.argmax()
    return edges[:-1]


def _centred(ranks: Floats, places: Places, first: int, last: int, across: Ints) -> tuple[Floats, Ints, Ints]:
    """A strip of rows less the mean of each stratum, a diagonal within a block; the cells' strata; their sizes."""
    block = np.searchsorted(across, np.arange(ranks.shape[1]), "right") - 1
    strata = places.diagonals(first, last) + block * (places.rows[last - 1] - places.rows[first] + 1)
    sizes = np.bincount(strata.ravel())
    means = sums_by(strata.ravel(), ranks[first:last].ravel(), len(sizes)) / np.maximum(sizes, 1)
    return ranks[first:last] - means[strata], strata, sizes


def _splits(ranks: Floats, places: Places, first: int, last: int, across: Ints) -> Floats:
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
