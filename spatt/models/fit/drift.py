"""Rows of probabilities that are polynomials in the position, by maximum likelihood.

The log-likelihood Σ log p(x) is concave in the coefficients, and so is a logarithmic barrier that keeps each p
positive on a grid. Newton's method follows the optimum as the barrier fades from the weight of the counts to
1e-5 of one count.
"""

import numpy as np

from spatt.arrays import Floats, Ints

_NEWTON_STEPS, _HALVINGS = 60, 30  # bounds on the work: steps for each barrier, and halvings of one step
_TO_BOUNDARY, _ARMIJO = 0.95, 0.1  # guesses: a step's most of the way to p = 0, and its least of the promised gain
_GRIDS, _FINE_GRID = (32, 512), 2048  # guesses: points for each degree, for the barrier and for the last check
_TOLERATED_LOSS = 0.05  # a guess, in log-likelihood
_DIP = 4e-7  # a bound, by Bernstein's inequality: a polynomial's fall between points of the fine grid, over its swing
_CELLS_AT_ONCE = 1 << 17  # a bound on memory


def drifting_rows(counts: Floats, positions: Floats, spread: Floats, degree: int) -> Floats:
    """Chebyshev coefficients as [term, row, letter], positive on all of [-1, 1] for each letter that has a count.

    `counts` and their summed `positions` are [bin, row, letter], and each count stands at its cell's mean position.
    `spread`, as [row, letter], holds further counts that lie evenly along the record. No row may be empty.
    """
    means = np.divide(positions, counts, out=np.ones_like(counts), where=counts > 0)
    counts, means = counts.transpose(1, 2, 0), means.transpose(1, 2, 0)
    found = np.empty((degree + 1, *spread.shape))
    rows = np.arange(len(spread))
    for grid in _GRIDS:
        step = max(1, _CELLS_AT_ONCE // (counts[0].size + len(counts[0]) * grid * degree))
        for first in range(0, len(rows), step):
            part = rows[first : first + step]
            found[:, part] = _climb(counts[part], means[part], spread[part], degree, grid).transpose(2, 0, 1)
        # Flattening costs a row about its count times the share flattened. If that matters, it takes a finer grid.
        rows = rows[_lift(found, rows) * counts[rows].sum(axis=(1, 2)) > _TOLERATED_LOSS]
    return found


def _climb(counts: Floats, means: Floats, spread: Floats, degree: int, grid: int) -> Floats:
    """The maximum-likelihood coefficients as [row, letter, term], with the barrier on `grid` points a degree."""
    angles = np.linspace(0, np.pi, grid * degree + 1)
    even = np.sin(angles) / np.sin(angles).sum()
    points = np.concatenate([means, np.broadcast_to(np.cos(angles), (*spread.shape, len(angles)))], axis=2)
    basis = np.ascontiguousarray(np.polynomial.chebyshev.chebvander(points, degree))
    totals = counts.sum(axis=2) + spread
    is_used = totals[..., None] > 0
    found = np.zeros((*spread.shape, degree + 1))
    found[..., 0] = totals / totals.sum(axis=1, keepdims=True)
    for barrier in 10.0 ** np.arange(np.ceil(np.log10(totals.max())), -6, -1):
        weights = np.concatenate([counts, spread[..., None] * even + barrier / len(angles)], axis=2) * is_used
        rows = np.arange(len(found))
        for _ in range(_NEWTON_STEPS):
            move, gain = _newton_step(found[rows], basis[rows], weights[rows], is_used[rows])
            found[rows] += move
            rows = rows[gain > 1e-4 * barrier]
            if not len(rows):
                break
    # Rounding must not leave a row's sum off 1; its commonest letter takes up the difference.
    excess = found.sum(axis=1)
    excess[:, 0] -= 1
    found[np.arange(len(found)), totals.argmax(axis=1)] -= excess
    return found


def _newton_step(found: Floats, basis: Floats, weights: Floats, is_used: np.ndarray) -> tuple[Floats, Floats]:
    """A move that keeps each row's sum and raises its Σ weights × log p, and twice the gain that it promises."""
    values = np.where(is_used, (basis @ found[..., None])[..., 0], 1)
    slopes = ((weights / values)[..., None, :] @ basis).swapaxes(2, 3)
    curvatures = (basis * (weights / values**2)[..., None]).swapaxes(2, 3) @ basis
    # The ridge keeps the inverse sound where a few positions decide everything.
    ridge = 1e-13 * curvatures[..., :1, :1] + ~is_used[..., None]
    inverses = np.linalg.inv(curvatures + ridge * np.eye(found.shape[2])) * is_used[..., None]
    multiplier = np.linalg.solve(inverses.sum(axis=1), (inverses @ slopes).sum(axis=1))
    move = inverses @ (slopes - multiplier[:, None])
    move -= move.sum(axis=1, keepdims=True) * (found[..., :1, None] / found[..., :1, None].sum(axis=1, keepdims=True))
    changes = (basis @ move)[..., 0] / values
    gain = (weights * changes).sum(axis=(1, 2))
    size = _TO_BOUNDARY / np.maximum(-changes.min(axis=(1, 2)), _TO_BOUNDARY)
    for _ in range(_HALVINGS):
        is_short = (weights * np.log1p(size[:, None, None] * changes)).sum(axis=(1, 2)) >= _ARMIJO * size * gain
        if (is_short | (gain < 1e-12)).all():
            break
        size[~is_short] /= 2
    return move[..., 0] * (size * is_short * (gain > 0))[:, None, None], gain


def least_values(coefficients: Floats) -> Floats:
    """The least of each polynomial on a fine grid of [-1, 1], or a positive bound below it. Terms are axis 0."""
    degree = len(coefficients) - 1
    least: Floats = coefficients[0] - np.abs(coefficients[1:]).sum(axis=0)
    doubtful = np.argwhere(least < 1e-6)
    if degree > 1 and len(doubtful):
        basis = np.cos(np.linspace(0, np.pi, _FINE_GRID * degree + 1)[:, None] * np.arange(degree + 1))
        for place in map(tuple, doubtful):
            if (own := coefficients[(slice(None), *place)]).any():
                least[place] = (basis @ own).min()
    return least


def _lift(found: Floats, rows: Ints) -> Floats:
    """Flatten rows just enough to lift them off 0 between the points of the grid; the result says by what share."""
    coefficients = found[:, rows]
    swing = np.abs(coefficients[1:]).sum(axis=0)
    depth = coefficients[0] - least_values(coefficients) + _DIP * swing
    scale = np.divide(coefficients[0], depth, out=np.ones_like(depth), where=depth > coefficients[0])
    found[1:, rows] *= scale.min(axis=1, keepdims=True)
    return np.asarray(1 - scale.min(axis=1))
