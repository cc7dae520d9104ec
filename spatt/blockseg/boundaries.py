"""From the positions that subsamples vote for to the boundaries that noise cannot explain.

The lasso spreads a boundary over its neighbours, and follows noise too. So the candidates are tested on the whole
matrix, and on the ranks of its cells, which no outlier can sway.
"""

from collections.abc import Callable

import numpy as np

from spatt.arrays import Floats, Ints

STABLE = 0.6  # a guess: the share of subsamples that must choose a position
_SETTLING_ROUNDS = 20  # a bound: boundaries that come to rest do so in a few, and others go round in a cycle
_ONE_IN = 8  # a guess: one in so many of the weak boundaries is dropped in a round
_NOISE_Z = 5  # a guess: standard errors within which neighbouring cells count as uncorrelated


Weak = list[tuple[float, int, int]]  # boundaries that are not significant: a strength, an axis, and the strip before


class BlockTest:
    """Judges boundaries between blocks of constant mean. `starts` are where each axis's strips begin, from 0."""

    def __init__(self, ranks: Floats, pooled: bool) -> None:
        """If `pooled`, the columns have the rows' boundaries."""
        self.ranks, self.axes = (ranks, ranks.T), (0,) if pooled else (0, 1)
        self.threshold = float(2 * np.log(2 * max(ranks.shape)))
        self._is_symmetric = np.array_equal(ranks, ranks.T)

    def confirmed(self, frequencies: tuple[Floats, Floats]) -> tuple[Ints, Ints]:
        """The row and column boundaries whose p-values are bounded by 1 / (2 × longer side)², each in its best place.

        Neighbouring strips of rows or columns are merged, the most alike first, until only such boundaries are left.
        """
        starts = self.candidates(frequencies)
        for _ in range(_SETTLING_ROUNDS):
            before, starts = starts, self._settled(self._merged(starts), frequencies)
            if all(map(np.array_equal, before, starts)):
                break
        else:
            starts = self._merged(starts)
        return starts[0][1:], starts[1][1:]

    def leaves_only_noise(self, rows: Ints, columns: Ints) -> bool:
        """Whether neighbouring cells are uncorrelated once each block's mean is taken away."""
        ranks = self.ranks[0]
        heights, widths = _sizes(rows, ranks.shape[0]), _sizes(columns, ranks.shape[1])
        return is_uncorrelated(ranks - block_means(ranks, rows, columns).repeat(heights, axis=0).repeat(widths, axis=1))

    def candidates(self, frequencies: tuple[Floats, Floats]) -> list[Ints]:
        return [np.append(0, np.flatnonzero(each >= STABLE)) for each in frequencies]

    def judge(self, finest: list[Ints]) -> Callable[[list[Ints]], Weak]:
        """What finds the weak boundaries among any that are left of these."""
        by_row, by_column = line_moments(self.ranks[0], finest[1]), line_moments(self.ranks[1], finest[0])
        dispersions = line_dispersion(by_row), line_dispersion(by_column)
        by_block = np.add.reduceat(by_row, finest[0], axis=1)

        def weak(starts: list[Ints]) -> Weak:
            found, moments = [], by_block
            for axis in 0, 1:
                moments = np.add.reduceat(moments, finest[axis].searchsorted(starts[axis]), axis=axis + 1)
            for axis in self.axes:
                strips = moments.swapaxes(1, axis + 1)
                contrast, terms = _compare(strips[:, :-1], strips[:, 1:])
                strengths = evidence(terms * self.weights(axis, starts), dispersions[axis], self.threshold)
                found += [(contrast[k], axis, k) for k in np.flatnonzero(strengths < self.threshold).tolist()]
            return found

        return weak

    def merits(self, axis: int, first: int, last: int, across: Ints) -> Floats:
        """Of each place to cut the strip from `first` to `last`: the sum of squares that it explains."""
        strip, above = self.ranks[axis][first:last], np.arange(1, last - first)
        sums = np.cumsum(np.add.reduceat(strip, across, axis=1) / np.sqrt(_sizes(across[1:], strip.shape[1])), axis=0)
        strays = sums[:-1] - np.outer(above / (last - first), sums[-1])
        return np.asarray((strays**2).sum(axis=1) / (above * above[::-1]))

    def weights(self, axis: int, starts: list[Ints]) -> Floats:
        """[boundary, block along it]. In a symmetric matrix, a pair that meets the diagonal holds its cells twice."""
        own, across, size = starts[axis], starts[1 - axis], len(self.ranks[0])
        meets = (own[:-1, None] < np.append(across[1:], size)) & (across < np.append(own[1:], size)[1:, None])
        return np.where(meets & self._is_symmetric, 0.5, 1.0)

    def _merged(self, starts: list[Ints]) -> list[Ints]:
        """Drop the weakest boundaries until all are significant. Each round drops at least one."""
        weak_among = self.judge(starts)
        while weak := weak_among(starts):
            # Several go at once, but never two neighbours: each would have changed the other's strips.
            dropped: tuple[set[int], set[int]] = set(), set()
            for _, axis, k in sorted(weak)[: 1 + len(weak) // _ONE_IN]:
                if dropped[axis].isdisjoint((k, k + 2)):
                    dropped[axis].add(k + 1)
            starts = [np.delete(starts[axis], list(dropped[axis])) for axis in (0, self.axes[-1])]
        return starts

    def _settled(self, starts: list[Ints], frequencies: tuple[Floats, Floats]) -> list[Ints]:
        """Move each boundary to the best place between its neighbours."""
        starts = list(starts)
        for axis in self.axes:
            allowed = frequencies[axis] >= STABLE / 2  # the position next to a stable one shares half its votes
            edges = np.append(starts[axis], len(allowed))
            for k in range(1, len(edges) - 1):
                first, last = edges[k - 1], edges[k + 1]
                merits = self.merits(axis, first, last, starts[1 - axis]) * allowed[first + 1 : last]
                if merits.max() > merits[edges[k] - first - 1] * (1 + 1e-9):
                    edges[k] = first + 1 + merits.argmax()
            starts[axis] = edges[:-1]
        return [starts[0], starts[self.axes[-1]]]


def is_uncorrelated(residual: Floats) -> bool:
    products = residual[1:] * residual[:-1], residual[:, 1:] * residual[:, :-1]
    error = sum(np.vdot(product, product) for product in products) ** 0.5
    return bool(sum(product.sum() for product in products) <= _NOISE_Z * error + 1e-9)


def block_means(matrix: Floats, rows: Ints, columns: Ints) -> Floats:
    cells = np.outer(_sizes(rows, matrix.shape[0]), _sizes(columns, matrix.shape[1]))
    by_row = np.add.reduceat(matrix, np.append(0, columns), axis=1)
    return np.add.reduceat(by_row, np.append(0, rows), axis=0) / cells


def _sizes(boundaries: Ints, size: int) -> Ints:
    return np.diff(boundaries, prepend=0, append=size)


def centred_ranks(matrix: Floats) -> Floats:
    """From -½ to ½; equal cells share their mean rank."""
    _, which, counts = np.unique(matrix, return_inverse=True, return_counts=True)
    ranks: Floats = ((np.cumsum(counts) - counts / 2) / matrix.size - 0.5)[which].reshape(matrix.shape)
    return ranks


def line_moments(ranks: Floats, across: Ints) -> Floats:
    """The sums of powers 0 to 4, as [power, row, block along it]."""
    power = np.ones_like(ranks)
    layers = []
    for _ in range(5):
        layers.append(np.add.reduceat(power, across, axis=1))
        power *= ranks
    return np.stack(layers)


def line_dispersion(lines: Floats) -> float:
    """How many times more two neighbouring lines typically differ than the noise of their cells explains; at least 1.

    In a contact map each bin has a coverage of its own, and a boundary must stand out from that too.
    """
    _, terms = _compare(lines[:, :-1], lines[:, 1:])
    if not terms.size:
        return 1.0
    by_chance = (1 - 2 / (9 * terms.shape[1])) ** 3 * (1 + 3 / terms.size**0.5)  # a χ²'s median, and a margin
    return max(1.0, float(np.median(terms.mean(axis=1))) / by_chance)


def _compare(before: Floats, after: Floats) -> tuple[Floats, Floats]:
    """The mean sum of squares that each boundary explains, and z² for each pair of blocks along it.

    The arguments are sums of powers, as [power, boundary, block along it]. Were a pair of blocks one, the sum on its
    first side would stray by t, with a variance v, from its share of the total. Bernstein's t² / (v + Mt/3) stands
    for z², where the size M of the jumps is √(κ₄/κ₂) from the pair's cumulants: 0 for light tails, and 1 for rare
    counts.
    """
    cells = before[0] + after[0]
    mean, second, third, fourth = (before[1:] + after[1:]) / cells
    variance = np.maximum(second - mean**2, 1e-12)
    cumulant = fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4 - 3 * variance**2
    jump = np.sqrt(np.maximum(cumulant, 0) / variance)
    stray = np.abs(before[1] - before[0] * mean)
    balance = before[0] * after[0] / cells
    terms = stray**2 / (variance * balance * cells / (cells - 1) + jump * stray / 3)
    return (stray**2 / balance).mean(axis=1), terms


def evidence(terms: Floats, dispersion: float, threshold: float) -> Floats:
    """−log of Chernoff's bound on the p-value of each row's sum, as a χ²."""
    # What lines have of their own does not average out along them, so its share faces a fixed z², of log(2n).
    ratio = np.maximum(terms.mean(axis=1) / dispersion - (1 - 1 / dispersion) * threshold / 2, 1)
    return np.asarray(terms.shape[1] * (ratio - 1 - np.log(ratio)) / 2)
