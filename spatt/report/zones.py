"""Where the best rows of `compare --zone` fall along the records."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.report.canvas import COLOURS, GREY, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

BEST_ROWS = 6


class Profile(NamedTuple):
    """Occurrences by the position of their middles, which is 0 at the records' start, centre or end."""

    edges: Ints
    observed: Ints
    expected: Floats
    zone: tuple[float, float]


def profiles(figure: "Figure", anchor: str, named: Sequence[tuple[str, Profile]]) -> None:
    columns = min(len(named), 2)
    rows = -(-len(named) // columns)
    figure.set_size_inches(4.5 * columns + 0.5, 1.9 * rows + 0.9)
    for place, (name, profile) in enumerate(named, 1):
        axes = figure.add_subplot(rows, columns, place, xlim=(profile.edges[0], profile.edges[-1]))
        axes.axvspan(*profile.zone, color=COLOURS[4], alpha=0.2, linewidth=0, label="zone")
        axes.stairs(profile.observed, profile.edges, fill=True, color=COLOURS[1], label="observed")
        axes.stairs(profile.expected, profile.edges, baseline=None, color="0.1", linewidth=0.9, label="expected")
        axes.set_title(plain(name), loc="left", fontsize=9)
        axes.locator_params(axis="y", integer=True, nbins=4)
    figure.supxlabel(f"Position of a match's middle, from the record's {anchor} (letters)", fontsize=9)
    figure.supylabel("Occurrences", fontsize=9)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=3, fontsize=8)


def best_zones(axes: "Axes", table: Mapping[str, np.ndarray], names: Mapping[int, str]) -> None:
    """What a table knows of it: each row's zone, and the counts inside and outside."""
    rows = list(names)
    sizes, scores = table["zone"][rows], table["score"][rows]
    significant = table["qvalue"][rows] <= 0.05 if "qvalue" in table else scores != 0
    colours = np.where(significant, np.where(scores > 0, *COLOURS[:2]), GREY)
    bars = axes.barh(range(len(rows)), sizes, 0.6, color=colours)
    counts = zip(*(table[name][rows] for name in ("observed", "expected", "other")), strict=True)
    texts = [f"{seen:,.0f} inside, {due:,.1f} expected\n{other:,.0f} outside" for seen, due, other in counts]
    axes.bar_label(bars, texts, padding=4, fontsize=7.5)
    axes.set_yticks(range(len(rows)), map(plain, names.values()), fontsize=8)
    axes.tick_params(axis="y", length=0)
    axes.set(xlabel="Zone (letters)", xlim=(0, 1.9 * sizes.max()), ylim=(max(len(rows), 5) - 0.4, -0.6))
    axes.set_title("Where the best rows fall (compare --plot shows each position)", loc="right", fontsize=8)
