"""The picture of a table that --matrix wrote: a cell for each unit and pattern."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from spatt.arrays import Floats
from spatt.report.canvas import plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

UNIT_COLUMNS = ("file", "record", "start", "end", "strand", "region")

_MOST_NAMED = 60  # along one side
_MOST_WRITTEN = 120  # cells that show their values


class Grid(NamedTuple):
    units: dict[str, Sequence[str]]  # the columns that name them
    patterns: Sequence[str]
    cells: Floats  # as [unit, pattern]


def unit_columns(header: Sequence[str]) -> int:
    """How many columns name a matrix's units, before its patterns; 0 if the header is not a matrix's."""
    names = [name.strip().lower() for name in header]
    count = next((at for at, name in enumerate(names) if name not in UNIT_COLUMNS[at : at + 1]), 0)
    return count if {"pattern", "score", "observed", "count", "pvalue"}.isdisjoint(names) else 0


def heat_map(figure: "Figure", grid: Grid) -> None:
    """The table does not say which column it holds, so the values choose the colours."""
    from matplotlib import colormaps

    norm, colours, caption = _scale(grid.cells)
    shades = np.ma.filled(norm(np.clip(grid.cells, norm.vmin, norm.vmax)), np.nan).reshape(grid.cells.shape)
    (units, patterns), shown = grid.cells.shape, np.arange(grid.cells.shape[1])
    if patterns > _MOST_NAMED:
        known = np.ma.masked_invalid(shades)
        interest = known.std(axis=0) if units > 1 else abs(known[0] - np.nanmedian(shades))
        shown = np.sort(np.argsort(-interest.filled(-1), kind="stable")[:_MOST_NAMED])
    cells, names = grid.cells[:, shown], _unit_names(grid.units)
    labels, is_written = [plain(grid.patterns[at]) for at in shown.tolist()], cells.size <= _MOST_WRITTEN
    width, height = (0.55, 0.3) if is_written else (0.15, 0.15)
    figure.set_size_inches(
        1.6 + 0.07 * max(map(len, names)) + max(width * len(shown), 2),
        0.8 + 0.07 * max(map(len, labels)) + max(height * min(units, _MOST_NAMED), 1.4),
    )
    axes = figure.add_subplot()
    palette = colormaps[colours].with_extremes(bad="0.6")
    image = axes.imshow(np.clip(cells, norm.vmin, norm.vmax), palette, norm, aspect="auto", interpolation="antialiased")
    bar = figure.colorbar(image, label=caption, format="%.3g", aspect=12 + min(units, _MOST_NAMED) / 2)
    bar.minorticks_off()
    if hasattr(norm, "ticks"):
        bar.set_ticks(norm.ticks)
    named = range(0, units, -(-units // _MOST_NAMED))
    axes.set_yticks(named, [names[unit] for unit in named], fontsize=7.5)
    axes.set_xticks(range(len(shown)), labels, fontsize=7.5, rotation=90)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    if len(shown) < patterns:
        axes.set_xlabel(f"The {len(shown)} of {patterns:,} patterns that {'vary' if units > 1 else 'stand out'} most")
    for (unit, pattern), value in np.ndenumerate(cells) if is_written else ():
        is_dark = np.dot(palette(shades[unit, shown[pattern]])[:3], [0.3, 0.6, 0.1]) < 0.5
        text = "NA" if np.isnan(value) else f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}"
        axes.text(pattern, unit, text, ha="center", va="center", fontsize=7, color="white" if is_dark else "black")


def _scale(cells: Floats) -> tuple[Any, str, str]:
    """Scores spread both ways from 0, and ratios from 1. P-values and wide ranges are on a logarithmic scale."""
    from matplotlib.colors import LogNorm, Normalize

    finite = cells[np.isfinite(cells)] if np.isfinite(cells).any() else np.zeros(1)
    positive, are_counts = finite[finite > 0], (finite == finite.round()).all()
    if finite.min() < 0:
        return Normalize(-np.abs(finite).max(), np.abs(finite).max()), "RdBu_r", "Value"
    if are_counts:
        return Normalize(0, max(finite.max(), 1)), "Blues", "Count"
    if finite.max() <= 1 and positive.min() < 1e-3:
        return LogNorm(positive.min(), 1), "Blues_r", "Value"
    if 0.2 < np.median(positive) < 2.5:
        reach = max(positive.max(), 1 / positive.min())
        norm: Any = LogNorm(1 / reach, reach)
        norm.ticks = reach ** np.linspace(-1, 1, 5)
        return norm, "RdBu_r", "Value"
    return Normalize(0, finite.max()), "Blues", "Value"


def _unit_names(units: dict[str, Sequence[str]]) -> list[str]:
    """Only what tells them apart."""
    telling = [units[name] for name in ("file", "record") if len(set(units.get(name, ()))) > 1]
    if "start" in units and "end" in units:
        telling.append([f"{start}–{end}" for start, end in zip(units["start"], units["end"], strict=True)])
    return [plain(", ".join(parts)) for parts in zip(*(telling or [units.get("record", units["file"])]), strict=True)]
