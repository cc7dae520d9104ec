"""The pictures that are drawn from a table's columns."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.report.canvas import COLOURS, GREY, plain
from spatt.report.marks import dot_size, dots, name_points, span
from spatt.report.zones import BEST_ROWS, best_zones

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

Columns = Mapping[str, np.ndarray]

LAWS = {
    "exact": "exact",
    "binomial": "binomial",
    "gaussian": "Gaussian",
    "compound_poisson": "compound Poisson",
    "large_deviations": "large deviations",
    "conditional": "conditional",
}
_SCORE = "Score (±log₁₀ p)"
_SIGNIFICANT = 0.05
_NAMED = 7  # rows that are named, each way
_ALL_NAMED = 20  # in a table of up to so many rows
_TIGHT: dict[str, Any] = {"fontsize": 8, "handletextpad": 0.2, "columnspacing": 1}
_GUIDE: dict[str, Any] = {"color": "0.35", "linewidth": 0.6, "zorder": 3}


def observed_against_expected(figure: "Figure", table: Columns) -> None:
    expected, observed, score = table["expected"], table["observed"], table["score"]
    axes = _square(figure, "Expected count", "Observed count")
    if table.keys() >= {"zone", "other"}:
        figure.set_size_inches(11, 5.6)
        grid = figure.add_gridspec(1, 2, width_ratios=(3, 2))
        axes.set_subplotspec(grid[0])
        best = np.argsort(-np.abs(score), kind="stable")[: 2 * BEST_ROWS]
        best_zones(figure.add_subplot(grid[1]), table, _names(table, best.tolist()))
    if max(expected.max(), observed.max()) > 50 * max(min(expected.min(), observed.min()), 1):
        # Counts of 0 have a place on this scale, which is linear up to 1.
        axes.set_xscale("symlog", linthresh=1, linscale=0.4, subs=range(2, 10))
        axes.set_yscale("symlog", linthresh=1, linscale=0.4, subs=range(2, 10))
        axes.set(xlim=_log_span(axes.xaxis, expected), ylim=_log_span(axes.yaxis, observed))
    else:
        axes.set(xlim=span(expected, observed), ylim=span(expected, observed))
    _diagonal(axes)
    size = dot_size(len(score))
    if "qvalue" in table:
        significant = table["qvalue"] <= _SIGNIFICANT
        kinds = {
            f"over, q ≤ {_SIGNIFICANT}": (significant & (score > 0), COLOURS[0]),
            f"under, q ≤ {_SIGNIFICANT}": (significant & (score < 0), COLOURS[1]),
            "not significant": (~significant, GREY),
        }
        for kind, (rows, colour) in reversed(kinds.items()):
            dots(axes, expected[rows], observed[rows], colour, size, f"{kind} ({rows.sum():,})")
        figure.legend(loc="outside upper center", ncols=3, reverse=True, markerscale=5.5 / size, **_TIGHT)
    else:
        dots(axes, expected, observed, GREY, size)
    name_points(axes, expected, observed, _names(table, _extremes(score)))


def score_against_score(figure: "Figure", table: Columns, other_score: Floats, sources: Sequence[str]) -> None:
    """Named are the highest and lowest rows, and those on which the two differ most."""
    x, y = table["score"], other_score
    axes = _square(figure, *(f"Score in {plain(source)}" for source in sources))
    axes.set(xlim=span(x, margin=0.12), ylim=span(y))
    _diagonal(axes)
    axes.axhline(0, color="0.85", linewidth=0.6, zorder=0)
    axes.axvline(0, color="0.85", linewidth=0.6, zorder=0)
    dots(axes, x, y, COLOURS[1], dot_size(len(x)))
    x, y = np.clip(x, *axes.get_xlim()), np.clip(y, *axes.get_ylim())
    name_points(axes, x, y, _names(table, [*_extremes(x, 2), *_extremes(y, 2), *_extremes(x - y, 3)]))


def along_the_genome(figure: "Figure", table: Columns, height: str) -> None:
    """Records lie end to end. The strongest patterns are lines, which break where a window has no row."""
    values = table[height]
    figure.set_size_inches(9, 3.6)
    axes = figure.add_subplot(ylabel=_SCORE if height == "score" else "Observed count", ylim=span(values, np.zeros(1)))
    record, records = _numbered(table, [*varying(table, ["file"]), "record"])
    lengths = np.zeros(len(records))
    np.maximum.at(lengths, record, table["end"])
    edges = np.concatenate([[0], np.cumsum(lengths)])
    unit, scale = next((each for each in (("Mb", 1e6), ("kb", 1e3)) if edges[-1] >= 2 * each[1]), ("letters", 1))
    x = (edges[record] + (table["start"] + table["end"]) / 2) / scale
    axes.set(xlim=(0, max(edges[-1], 1) / scale))
    _mark_records(axes, [", ".join(key) for key in records], edges / scale, unit)
    axes.axhline(0, **_GUIDE)
    if "pattern" not in table:
        dots(axes, x, values, COLOURS[1], dot_size(len(x)))
        return
    pattern, patterns = _numbered(table, ["pattern"])
    strength = np.zeros(len(patterns))
    np.fmax.at(strength, pattern, np.abs(values))
    strongest = np.argsort(-strength, kind="stable")[: len(COLOURS)]
    others = ~np.isin(pattern, strongest)
    window = np.unique(record + 1j * table["start"], return_inverse=True)[1]
    for which, colour in zip(strongest, COLOURS, strict=False):
        rows = np.flatnonzero(pattern == which)
        rows = rows[np.argsort(window[rows])]
        apart = (np.diff(window[rows]) > 1) | (np.diff(record[rows]) != 0)
        step = np.diff(table["start"][rows])
        apart |= step > np.min(step[step > 0], initial=np.inf)
        line = np.insert([x[rows], np.clip(values[rows], *axes.get_ylim())], np.flatnonzero(apart) + 1, np.nan, axis=1)
        axes.plot(*line, color=colour, linewidth=0.9, zorder=2.5, label=" " + plain(_name(table, rows[0])))
        alone = rows[(np.append(apart, True) & np.append(True, apart)) | np.isinf(values[rows])]
        dots(axes, x[alone], values[alone], colour, 3.5, layer=2.5)
    if others.any():
        dots(axes, x[others], values[others], "0.75", 2, f" {len(patterns) - len(strongest):,} others")
    figure.legend(loc="outside right upper", **_TIGHT)


def law_of_the_count(figure: "Figure", table: Columns) -> None:
    """Twice: the linear scale shows the bulk, and the logarithmic one the tails, where approximations fail."""
    order = np.argsort(table["count"])
    count, exact = table["count"][order], table["exact"][order]
    figure.set_size_inches(8.5, 3.6)
    bulk, tails = figure.subplots(1, 2)
    for axes in (bulk, tails):
        axes.set(xlabel="Count", ylabel="Probability")
        axes.locator_params(axis="x", integer=True, nbins=6)
        axes.fill_between(
            np.repeat(count, 2) + np.tile([-0.5, 0.5], len(count)),
            np.repeat(exact, 2),
            color="0.82",
            linewidth=0,
            label=LAWS["exact"],
            rasterized=len(count) > 3000,
        )
        dashes = ("--", "-.", "-", ":", "-")
        for name, colour, dash in zip(list(LAWS)[1:], COLOURS, dashes, strict=False):
            if name in table and (table[name] > 0).any():
                marker = "o" if len(count) <= 40 else ""
                axes.plot(count, table[name][order], dash, color=colour, lw=1.3, marker=marker, ms=3, label=LAWS[name])
    bulk.set_ylim(bottom=0)
    tails.set_yscale("log", nonpositive="clip")
    possible = exact[exact > 0]
    if len(possible):
        margin = max(2, (possible.max() / max(possible.min(), 1e-300)) ** 0.05)
        tails.set_ylim(max(possible.min() / margin**2, 1e-305), bulk.get_ylim()[1] * margin)
        seen = count[exact > possible.max() * 1e-4]
        bulk.set_xlim(max(seen[0] - 2, count[0]) - 0.5, min(seen[-1] + 2, count[-1]) + 0.5)
    figure.legend(*bulk.get_legend_handles_labels(), loc="outside upper center", ncols=len(LAWS))


def varying(table: Columns, names: Sequence[str]) -> list[str]:
    """Those of the columns that the table has, with more than one value."""
    return [name for name in names if name in table and (table[name] != table[name][0]).any()]


def _square(figure: "Figure", x_label: str, y_label: str) -> "Axes":
    figure.set_size_inches(6, 6)
    return figure.add_subplot(xlabel=x_label, ylabel=y_label, box_aspect=1)


def _diagonal(axes: "Axes") -> None:
    ends = np.sort([*axes.get_xlim(), *axes.get_ylim()])
    axes.plot(ends, ends, **_GUIDE)


def _log_span(axis: "Axis", counts: Floats) -> tuple[float, float]:
    """Limits with room for names. The axis gets round ticks."""
    low, high = counts.min() / 1.6 if counts.min() > 1 else -0.2, max(counts.max(), 1) * 1.8
    leads = (1, 2, 5) if high < 500 * max(low, 1) else (1,)
    ticks = [tick for tick in (0, *(lead * 10**power for power in range(13) for lead in leads)) if low <= tick <= high]
    axis.set_ticks(ticks, [f"{tick:,}" for tick in ticks])
    return low, high


def _extremes(values: Floats, each_way: int = _NAMED) -> list[int]:
    """The rows furthest above and below zero, furthest first; or all rows, if they are few."""
    if len(values) <= _ALL_NAMED:
        return list(range(len(values)))
    rows = [row for sign in (1, -1) for row in np.argsort(-sign * values)[:each_way] if sign * values[row] > 0]
    return sorted(map(int, rows), key=lambda row: -abs(values[row]))


def _name(table: Columns, row: int) -> str:
    return str(("name" in table and table["name"][row]) or table["pattern"][row])


def _names(table: Columns, rows: Sequence[int]) -> dict[int, str]:
    """Each row's pattern, and its unit if there are several."""
    units = varying(table, ("file", "record"))
    return {row: ", ".join([_name(table, row), *(table[unit][row] for unit in units)]) for row in rows}


def _numbered(table: Columns, names: Sequence[str]) -> tuple[Ints, list[tuple[str, ...]]]:
    """Each row's number among the distinct values of some columns, and those values, as they first appear."""
    numbers: dict[tuple[str, ...], int] = {}
    keys = zip(*(table[name] for name in names), strict=True)
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys]), list(numbers)


def _mark_records(axes: "Axes", names: Sequence[str], edges: Floats, unit: str) -> None:
    if len(names) == 1:
        axes.set_xlabel(f"Position in {plain(names[0])} ({unit})")
        return
    axes.set_xlabel(f"Position in {len(names):,} records, end to end ({unit})")
    shares = np.diff(edges) / max(edges[-1], 1e-9)
    for record in np.flatnonzero(shares > 0.002).tolist():
        if record % 2:
            axes.axvspan(edges[record], edges[record + 1], color="0.94", linewidth=0, zorder=0)
    named = np.flatnonzero(shares > 0.02)
    texts = [plain(names[record]) for record in named.tolist()]
    fit = all(len(text) < 100 * share for text, share in zip(texts, shares[named], strict=True))
    top = axes.secondary_xaxis("top")
    top.set_xticks((edges[named] + edges[named + 1]) / 2, texts, fontsize=7, rotation=0 if fit else 90)
    top.tick_params(length=0)
    top.spines["top"].set_visible(False)
