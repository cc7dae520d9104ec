"""The lasso path: the values of λ at which variables enter and leave."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from spatt import limits
from spatt.arrays import Floats
from spatt.blockseg.lasso import Lasso
from spatt.errors import LimitError

_NEWTON_STEPS = 1000  # a bound, in case rounding stalls them; a few are enough


class Event(NamedTuple):
    penalty: float
    enters: bool
    row: int
    column: int
    sign: int


def events(matrix: Floats) -> Iterator[Event]:
    """The events from the largest λ down to 0. Those of a tie share their λ.

    The solution is linear in λ between two knots. Solving the lasso just past a knot settles who enters and who
    leaves there, however many are tied.
    """
    lasso = Lasso(matrix, min(matrix.size, limits.LASSO_VARIABLES), bands=1)
    before: set[tuple[int, int, int]] = set()
    knot, past, doubt = np.inf, np.inf, 1.0
    while True:  # each round lowers λ, by twice as much as the last if that found no event
        crossing, below = _next_knot(lasso, matrix.shape, doubt * lasso.tolerance)
        past = min(below, past - doubt * lasso.tolerance)
        if past <= lasso.tolerance:
            return
        knot = min(knot, crossing)
        if not lasso.solve(past):
            raise LimitError(f"more variables than the limit of {limits.LASSO_VARIABLES:,} are active; lower --path")
        rows, columns, signs = lasso.active()
        after = set(zip(rows.tolist(), columns.tolist(), signs.astype(int).tolist(), strict=True))
        yield from (Event(knot, False, *variable) for variable in sorted(before - after))
        yield from (Event(knot, True, *variable) for variable in sorted(after - before))
        before, doubt = after, 2 * doubt if after == before else 1.0  # rounding can hide an event


def _next_knot(lasso: Lasso, shape: tuple[int, ...], tolerance: float) -> tuple[float, float]:
    """The next λ at which an optimality condition fails, and one just below, where that shows through rounding."""
    rows, columns, signs = lasso.active()
    intercepts, slopes = lasso.line()
    # In a tie, a variable can stay at 0 but for rounding; its b / w means nothing.
    cells = (shape[0] - rows) * (shape[1] - columns)
    shrinking = (slopes * signs < 0) & (intercepts * signs * cells < -tolerance)
    knot = float(np.max(intercepts[shrinking] / slopes[shrinking], initial=0.0))
    past = max(0.0, knot - tolerance)
    # The largest |Xᵀ residual| is convex in λ, so Newton's method climbs to where it meets λ in a few scans.
    again = False
    for _ in range(_NEWTON_STEPS):
        if not (worst := lasso.strongest(intercepts - past * slopes, past + 3 * tolerance, again)):
            break
        (row, column, correlation), again = worst, True
        gram = (shape[0] - np.maximum(rows, row)) * (shape[1] - np.maximum(columns, column))
        rate = 1 - np.sign(correlation) * float(gram @ slopes)
        knot = past + (abs(correlation) - past) / rate
        past = knot - 2 * tolerance / rate
    return knot, past
