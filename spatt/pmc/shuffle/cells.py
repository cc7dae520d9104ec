"""Sums of cells of two-by-two tables with fixed margins, which is what a count is at the maximal order.

Of the places where a word less both its ends stands, some have its first letter before them and some its last letter
after them. The number that have both is hypergeometric, if letters may be paired freely.
"""

from math import lgamma

import numpy as np

from spatt.arrays import Floats
from spatt.pmc.shuffle.graph import Paths

_REACH = 10  # standard deviations and counts: a bound on how far from its mode a tilted cell matters


class CellSum:
    """The cells are independent. With a `coupling` B, counts x weigh det(I + diag(δ) B) more, where
    δ = places × (x − its mean) / ((places − firsts) (places − lasts)).
    """

    def __init__(self, places: Floats, firsts: Floats, lasts: Floats, coupling: Floats | None = None) -> None:
        self._places, self._firsts, self._lasts, self._coupling = places, firsts, lasts, coupling
        self._least, self._most = np.maximum(0, firsts + lasts - places), np.minimum(firsts, lasts)
        self._means = firsts * lasts / np.maximum(places, 1)
        self._slopes = places / np.maximum((places - firsts) * (places - lasts), 1)
        self.mean = float(self._means.sum())
        if coupling is not None:
            self.mean += float(
                self._means / np.maximum(places - 1, 1) * (self._least < self._most) @ coupling.diagonal()
            )

    def log_tail(self, count: int, upper: bool) -> float:
        """By convolution, under the tilt that makes that count a usual one."""
        side = 1 if upper else -1
        near, far = (self._least.sum(), self._most.sum())[::side]
        if side * count <= side * near or side * count > side * far:
            return 0.0 if side * count <= side * near else -np.inf
        low, high = 0.0, 60.0
        for _ in range(20):
            tilt = side * (low + high) / 2
            is_short = side * self._modes(tilt).sum() < side * count - 0.3
            low, high = (abs(tilt), high) if is_short else (low, abs(tilt))

        counts, logs = zip(
            *(self._tilted(cell, mode, tilt) for cell, mode in enumerate(self._modes(tilt))), strict=True
        )
        scales = np.array([np.logaddexp.reduce(each) for each in logs])
        chances = [np.exp(each - scale) for each, scale in zip(logs, scales, strict=True)]
        size = sum(map(len, counts))
        transforms = np.array([np.fft.rfft(each, size) for each in chances]).T
        if self._coupling is None:
            product = transforms.prod(axis=1)
        else:
            cells = zip(chances, counts, self._means, self._slopes, strict=True)
            moved = np.array([np.fft.rfft(each * (own - mean) * slope, size) for each, own, mean, slope in cells]).T
            product = np.linalg.det(transforms[..., None] * np.eye(len(counts)) + moved[..., None] * self._coupling)
        beyond = sum(each[0] for each in counts) + np.arange(size) - count
        is_in_tail = side * beyond >= 0
        total = np.fft.irfft(product, size)[is_in_tail] @ np.exp(-tilt * beyond[is_in_tail])
        if total < 1e-9:  # the coupling all but forbids the tail, or wholly
            return -np.inf if abs(total) < 1e-13 else np.nan
        return min(0.0, float(np.log(total) + scales.sum() - tilt * count))

    def _modes(self, tilt: float) -> Floats:
        """Where each table's odds ratio is e^tilt, found as a distance from the bound that the tilt pushes it to."""
        if tilt > 0:
            rows, columns = self._most, self._places - np.maximum(self._firsts, self._lasts)
            return self._most - _corner(self._places, rows, columns, np.exp(-tilt))
        is_flipped = self._least > 0
        rows, columns = (np.where(is_flipped, self._places - each, each) for each in (self._firsts, self._lasts))
        return np.asarray(self._least + _corner(self._places, rows, columns, np.exp(tilt)))

    def _tilted(self, cell: int, mode: float, tilt: float) -> tuple[Floats, Floats]:
        """The counts near the mode, and for each log P(x) + tilt × x."""
        places, firsts, lasts = self._places[cell], self._firsts[cell], self._lasts[cell]
        least, most, neither = self._least[cell], self._most[cell], places - firsts - lasts
        reach = _REACH * (1 + np.sqrt(max(0, min(mode - least, most - mode))))
        counts = np.arange(max(least, np.floor(mode - reach)), min(most, mode + reach) + 0.5)
        first, later = counts[0], counts[1:]
        margins = firsts, lasts, places - firsts, places - lasts
        inner = places, first, firsts - first, lasts - first, neither + first
        start = sum(lgamma(each + 1) for each in margins) - sum(lgamma(each + 1) for each in inner)
        steps = np.log((firsts - later + 1) * (lasts - later + 1) / (later * (neither + later)))
        return counts, start + np.append(0, steps.cumsum()) + tilt * counts


def _corner(places: Floats, rows: Floats, columns: Floats, odds: float) -> Floats:
    """The root x of x (places − rows − columns + x) = odds (rows − x) (columns − x), for odds of at most 1."""
    middle, product = places - (1 - odds) * (rows + columns), odds * rows * columns
    return np.asarray(2 * product / np.maximum(middle + np.sqrt(middle**2 + 4 * (1 - odds) * product), 1e-300))


def cells_of_words(chains: list[Paths]) -> CellSum | None:
    """The law of the first row, if each of its words is two edges and has a middle vertex of its own.

    The coupling is the BEST theorem's cofactor, which leaves out the pairings that would close a cycle too soon.
    """
    margins, couplings = [], []
    for graph, edges, vertices, green, _ in chains:
        words = np.flatnonzero(edges[0, :, 0] >= 0)
        middles = vertices[0, words, 1]
        if edges.shape[2] != 2 or len(set(middles.tolist())) < len(words):
            return None
        arriving, leaving = edges[0, words].T
        margins.append([graph.visits[middles], graph.edges[arriving], graph.edges[leaving]])
        onward = green[0, 3 * words + 1] - green[0, 3 * words + 2]
        returns = (
            onward[:, 3 * words + 1] - onward[:, 3 * words] + (leaving[:, None] == arriving) / graph.edges[arriving]
        )
        couplings.append(np.eye(len(words)) - graph.visits[middles, None] * returns)
    places, firsts, lasts = np.concatenate(margins, axis=1)
    coupling, first = np.zeros((len(places), len(places))), 0
    for block in couplings:
        own = slice(first, first := first + len(block))
        coupling[own, own] = block
    return CellSum(places, firsts, lasts, coupling)
