"""Stability selection: how often the lasso puts a boundary at each position, over random halves of each axis."""

import logging
from typing import Literal, NamedTuple

import numpy as np

from spatt import progress
from spatt.arrays import Floats, Ints
from spatt.blockseg import decay
from spatt.blockseg.boundaries import STABLE, BlockTest, centred_ranks
from spatt.blockseg.lasso import Lasso
from spatt.workers import ordered_map

logger = logging.getLogger(__name__)

Decay = Literal["auto", "fit", "none"]

_CROWDED, _HALVINGS = 1 / 3, 4  # guesses: λ stops falling once this share of positions is stable, or so many halvings
_PENALTY_DIVISOR = 28  # a guess: on a subsample of N cells, λ starts at min(½, N^¼ / 28) σ√N
_VARIABLES = 600  # a bound on the work for one subsample
_BANDS = 16  # a guess: how many variables one scan of the matrix may add


class Boundaries(NamedTuple):
    """Those of one axis."""

    positions: Ints
    frequencies: Floats


def stable_boundaries(
    matrix: Floats,
    *,
    pooled: bool,
    subsamples: int,
    seed: int,
    threads: int,
    fading: Decay = "auto",
    places: decay.BinPositions | None = None,
) -> tuple[Boundaries, Boundaries]:
    """The boundaries of the rows and of the columns. With `pooled`, the matrix is square and both axes have the same.

    A steep decay shows at once. A gentle one is what the best plain blocks leave unexplained.
    """
    if pooled:
        matrix = matrix + matrix.T
    places = places or decay.BinPositions(*map(np.arange, matrix.shape))
    if fading == "none" or (fading == "auto" and not decay.fades_steeply(matrix)):
        rows, columns = _search(matrix, None, pooled, subsamples, seed, threads)
        if fading == "none" or not decay.fades_within(matrix, places, rows.positions, columns.positions):
            return rows, columns
    logger.info("the matrix fades with distance from its diagonal, so cells are compared within their diagonals")
    return _search(decay.diagonal_ranks(matrix, places), places, pooled, subsamples, seed, threads)


def _search(
    matrix: Floats, places: decay.BinPositions | None, pooled: bool, subsamples: int, seed: int, threads: int
) -> tuple[Boundaries, Boundaries]:
    """With `places`, the matrix holds ranks within diagonals.

    Noise of deviation σ on a subsample's N cells gives Xᵀ residual a size of σ√N, so the lasso stops at a share of
    that: a half, or less on a small matrix, whose blocks stand out less. Blocks that are small for their matrix need
    a lower λ still, so it is halved for as long as the boundaries leave a pattern unexplained.
    """
    cells = matrix.size / 4
    penalty = min(0.5, cells**0.25 / _PENALTY_DIVISOR) * _noise_deviation(matrix) * cells**0.5
    test = BlockTest(centred_ranks(matrix), pooled) if places is None else decay.DiagonalTest(matrix, places, pooled)
    for halvings in range(_HALVINGS + 1):
        by_row, by_column, solved = _frequencies(matrix, penalty / 2**halvings, subsamples, seed, threads)
        if pooled:
            by_row = by_column = (by_row + by_column) / 2
        rows, columns = test.confirmed((by_row, by_column))
        crowded = np.mean(np.append(by_row, by_column) >= STABLE) > _CROWDED
        if crowded or not solved or test.leaves_only_noise(rows, columns):
            break
    return Boundaries(rows, by_row[rows]), Boundaries(columns, by_column[columns])


def _frequencies(
    matrix: Floats, penalty: float, subsamples: int, seed: int, threads: int
) -> tuple[Floats, Floats, bool]:
    """The share of subsamples that start a block at each row and column, and whether all had room to reach λ."""
    generator = np.random.default_rng(seed)

    def half(size: int) -> Ints:
        return np.sort(generator.permutation(size)[: max(2, (size + 1) // 2)])

    def vote(lines: tuple[Ints, Ints]) -> tuple[Ints, Ints, bool]:
        sample = matrix[lines[0]].take(lines[1], axis=1)
        sample -= sample.mean()
        lasso = Lasso(sample, _VARIABLES, _BANDS)
        solved = lasso.solve(penalty)
        rows, columns, _ = lasso.active()
        return _between(lines[0], rows, matrix.shape[0]), _between(lines[1], columns, matrix.shape[1]), solved

    row_votes, column_votes = np.zeros(matrix.shape[0]), np.zeros(matrix.shape[1])
    halves = ((half(matrix.shape[0]), half(matrix.shape[1])) for _ in range(subsamples))
    all_solved, stage = True, progress.begin("subsamples", subsamples, " subsamples")
    for rows, columns, solved in ordered_map(vote, halves, threads):
        stage.advance(1)
        all_solved &= solved
        row_votes[rows] += 1
        column_votes[columns] += 1
    return row_votes / subsamples, column_votes / subsamples, all_solved


def _noise_deviation(matrix: Floats) -> float:
    """σ, from differences along both axes: they cancel the blocks but for corners, and each doubles the variance."""
    axes = [axis for axis, size in enumerate(matrix.shape) if size > 1]
    for axis in axes:
        matrix = np.diff(matrix, axis=axis)
    return float(np.linalg.norm(matrix) / np.sqrt(matrix.size * 2 ** len(axes)))


def _between(lines: Ints, starts: Ints, size: int) -> Ints:
    """A block that starts at a sampled line may start anywhere after the sampled line before it."""
    next_sampled = np.searchsorted(lines, np.arange(size))
    chosen = np.zeros(len(lines) + 1, bool)
    chosen[starts[starts > 0]] = True
    return np.flatnonzero(chosen[next_sampled])
