"""The matrix with its boundaries."""

from typing import TYPE_CHECKING, Literal

import numpy as np

from spatt.arrays import Ints
from spatt.blockseg.bins import Filled
from spatt.report.canvas import COLOURS, GREY, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def draw(figure: "Figure", matrix: Filled, rows: Ints, columns: Ints, name: str, quantity: str) -> None:
    """The boundaries are positions in the whole matrix. Empty bins are grey."""
    (top, left), (bottom, right) = matrix.origin, matrix.shape
    height, width = bottom - top, right - left
    whole = np.full((height, width), np.nan, np.float32)
    whole[np.ix_(matrix.rows - top, matrix.columns - left)] = matrix.values
    # A few extreme cells, such as a contact map's diagonal, would take the whole range of colours.
    low, high = np.quantile(matrix.values, [0.01, 0.99])
    figure.set_size_inches(6.4, 5.6)
    axes = figure.subplots()
    axes.set(xlabel="column", ylabel="row", title=plain(name), facecolor=GREY)
    aspect: Literal["equal", "auto"] = "equal" if 1 / 3 < height / width < 3 else "auto"
    colour_range = (low, high) if low < high else None
    image = axes.imshow(whole, cmap="Blues", clim=colour_range, extent=(left, right, bottom, top), aspect=aspect)
    thickness = min(1.0, 15 / max(1, len(rows), len(columns)))
    axes.hlines(rows, left, right, COLOURS[0], linewidth=thickness)
    axes.vlines(columns, top, bottom, COLOURS[0], linewidth=thickness)
    figure.colorbar(image, label=quantity, extend="both", shrink=0.8)
