"""Sequence logos: in each column the letters are stacked by frequency, to the height of its information."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from spatt.arrays import Floats
from spatt.report.canvas import COLOURS, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLOURS = COLOURS[2], COLOURS[1], COLOURS[4], COLOURS[0]  # the usual green, blue, orange and red
_LEAST_COLUMNS = 16  # so that a title fits


def draw_logos(figure: "Figure", matrices: Sequence[Floats], titles: Sequence[Sequence[str]], bases: str) -> None:
    """One under another, at one scale. Each has its frequencies as [column, base], and the parts of its title."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.patches import PathPatch
    from matplotlib.textpath import TextPath
    from matplotlib.transforms import Bbox, BboxTransform

    columns = max([_LEAST_COLUMNS, *map(len, matrices)])
    figure.set_size_inches(0.8 + 0.24 * columns, 1.35 * max(1, len(matrices)))
    if not matrices:
        figure.text(0.5, 0.5, "No motif was found", ha="center", va="center")
        return
    glyphs = [TextPath((0, 0), base, prop=FontProperties(weight="bold")) for base in bases]
    panels = figure.subplots(len(matrices), squeeze=False)[:, 0]
    for axes, frequencies, title in zip(panels, matrices, titles, strict=True):
        bits = 2 + (frequencies * np.log2(frequencies.clip(1e-12))).sum(axis=1, keepdims=True)
        for position, heights in enumerate(frequencies * bits, 1):
            order = heights.argsort(kind="stable")
            for base, top in zip(order, heights[order].cumsum(), strict=True):
                box = Bbox.from_extents(position - 0.46, top - heights[base], position + 0.46, top)
                shape = glyphs[base].transformed(BboxTransform(glyphs[base].get_extents(), box))
                axes.add_artist(PathPatch(shape, facecolor=_COLOURS[base], linewidth=0, in_layout=False))
        axes.set(xlim=(0.4, columns + 0.6), ylim=(0, 2), yticks=(0, 1, 2), ylabel="bits")
        axes.set_xticks(range(1, len(frequencies) + 1))
        axes.tick_params("x", labelsize=7, length=0)
        axes.spines["bottom"].set_bounds(0.4, len(frequencies) + 0.6)
        axes.set_title("   ".join(map(plain, title)), loc="left", fontsize=9)
