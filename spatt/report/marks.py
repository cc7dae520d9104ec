"""Points and their names on a picture whose axes are already set."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from spatt.arrays import Floats
from spatt.report.canvas import plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BACKING = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5}
_GRID = 1000  # cells along an axis; one point is drawn in each
_MOST_AS_VECTORS = 3000  # a guess: more points become one image, to keep the file small


def span(*columns: Floats, margin: float = 0.07) -> tuple[float, float]:
    """Limits with a margin around the finite values. An infinite value gets more room on its side."""
    values = np.concatenate(columns)
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    margin *= high - low or abs(high) or 1
    return low - margin * (1 + (-np.inf in values)), high + margin * (1 + (np.inf in values))


def dots(
    axes: "Axes", x: Floats, y: Floats, colour: str, size: float, label: str | None = None, layer: float = 2
) -> None:
    """Points that would hide one another are drawn once. Infinite ones are triangles on the frame."""
    shown = np.column_stack([x, y])
    infinite = np.asarray(np.isinf(shown).any(axis=1))
    shown = _within(axes, shown)
    cells = np.rint((axes.transData - axes.transAxes).transform(shown) * _GRID) @ [2 * _GRID, 1]
    kept = np.unique(cells * 2 + infinite, return_index=True)[1]
    style: dict[str, Any] = {"linestyle": "", "color": colour, "markeredgewidth": 0, "clip_on": False, "zorder": layer}
    within, beyond = shown[kept[~infinite[kept]]], shown[kept[infinite[kept]]]
    many = len(within) > _MOST_AS_VECTORS
    axes.plot(*within.T, marker="o", markersize=size, alpha=0.7, label=label, rasterized=many, in_layout=False, **style)
    axes.plot(*beyond.T, marker="^", markersize=6, in_layout=False, **style)


def dot_size(points: int) -> float:
    return float(np.interp(np.log10(points + 1), [1.5, 5], [5.5, 1.8]))


def name_points(axes: "Axes", x: Floats, y: Floats, names: Mapping[int, str]) -> None:
    """Write each name where it covers no other and the fewest points. One that finds no room is left out.

    Call it last: it fixes the layout.
    """
    figure = cast("Figure", axes.figure)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    point = figure.dpi / 72
    places = axes.transData.transform(_within(axes, np.column_stack([x, y])))
    distinct = np.unique(np.rint(places / 2) @ [1, 1j]) * 2
    spots = np.column_stack([distinct.real, distinct.imag])
    angles = np.arange(16) * np.pi / 8
    ways = np.column_stack([np.cos(angles), np.sin(angles)])
    reaches = np.repeat([5, 12, 20, 30, 42, 56], len(ways))
    offsets = np.tile(ways, (len(reaches) // len(ways), 1)) * reaches[:, None] * point
    sides = np.clip(offsets / (reaches[:, None] * point) * 3, -1, 1)
    taken: list[Floats] = []
    leaders = places[list(names)]
    for row, name in names.items():
        text = axes.text(0, 0, plain(name), fontsize=7.5, ha="center", va="center", zorder=4, bbox=_BACKING)
        half = np.array(text.get_window_extent().size) / 2 + point
        centres = places[row] + offsets + sides * half
        lows, highs = centres - half, centres + half
        paths = places[row] + offsets[:, None] * np.linspace(0.2, 1, 24)[:, None]
        free = (lows >= axes.bbox.min).all(axis=1) & (highs <= axes.bbox.max).all(axis=1)
        free &= ~_inside(leaders, lows[:, None], highs[:, None]).any(axis=1)
        for low, high in taken:
            free &= ~((lows < high) & (highs > low)).all(axis=1) & ~_inside(paths, low, high).any(axis=1)
        if not free.any():
            text.remove()
            continue
        near = spots[(np.abs(spots - places[row]) < 2 * half + reaches.max() * point).all(axis=1)]
        covered = _inside(near, lows[:, None] - 2 * point, highs[:, None] + 2 * point).sum(axis=1)
        crosses = _inside(leaders, paths[:, 3:, None] - point, paths[:, 3:, None] + point).any(axis=(1, 2))
        best = np.where(free, reaches + 40 * np.log2(1 + covered) + 50 * crosses, np.inf).argmin()
        to_data = axes.transData.inverted().transform
        text.set_position(tuple(to_data(centres[best])))
        axes.plot(*to_data([places[row], paths[best, -1]]).T, color="0.3", linewidth=0.4)
        taken.append(np.array([lows[best], highs[best]]))
        leaders = np.concatenate([leaders, paths[best]])


def _inside(points: Floats, low: Floats, high: Floats) -> np.ndarray:
    return np.asarray(((points > low) & (points < high)).all(axis=-1))


def _within(axes: "Axes", points: Floats) -> Floats:
    low, high = zip(axes.get_xlim(), axes.get_ylim(), strict=True)
    return np.clip(points, low, high)
