"""From the positions that subsamples vote for to the boundaries that noise cannot explain.

The lasso spreads a boundary over its neighbours, and follows noise too. So the candidates are tested on the whole
matrix, and on the ranks of its cells, which no outlier can sway.
"""

import numpy as np

from spatt.arrays import Floats, Ints

STABLE = 0.6  # a guess: the share of subsamples that must choose a position
SETTLING_ROUNDS = 20  # a bound: boundaries that come to rest do so in a few, and others go round in a cycle
_NOISE_Z = 5  # a guess: standard errors within which neighbouring cells count as uncorrelated


def confirmed(ranks: Floats, frequencies: tuple[Floats, Floats], pooled: bool) -> tuple[Ints, Ints]:
    """The row and column boundaries whose p-values are bounded by 1 / (2 × longer side)², each in its best place.

    Neighbouring strips of rows or columns are merged, the most alike first, until only such boundaries are left.
    """
    mirrored = np.array_equal(ranks, ranks.T)
    starts = [np.append(0, np.flatnonzero(each >= STABLE)) for each in frequencies]
    for _ in range(SETTLING_ROUNDS):
        rows, columns = _merge(ranks, starts, pooled, mirrored)
        rows = _settle(ranks, rows, columns, frequencies[0])
        columns = rows if pooled else _settle(ranks.T, columns, rows, frequencies[1])
        if np.array_equal(rows, starts[0]) and np.array_equal(columns, starts[1]):
            return rows[1:], columns[1:]
        starts = [rows, columns]
    rows, columns = _merge(ranks, starts, pooled, mirrored)
    return rows[1:], columns[1:]


def leaves_only_noise(ranks: Floats, rows: Ints, columns: Ints) -> bool:
    """Whether neighbouring cells are uncorrelated once each block's mean is taken away."""
    heights, widths = _sizes(rows, ranks.shape[0]), _sizes(columns, ranks.shape[1])
    return is_uncorrelated(ranks - block_means(ranks, rows, columns).repeat(heights, axis=0).repeat(widths, axis=1))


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


def _merge(ranks: Floats, starts: list[Ints], pooled: bool, mirrored: bool) -> list[Ints]:
    """Drop the weakest boundaries until all are significant. Each round drops at least one."""
    starts = list(starts)
    by_row, by_column = _line_moments(ranks, starts[1]), _line_moments(ranks.T, starts[0])
    dispersions = _dispersion(by_row), _dispersion(by_column)
    moments = np.add.reduceat(by_row, starts[0], axis=1)
    threshold = least_evidence(ranks.shape)
    while True:
        weak = []
        for axis in (0,) if pooled else (0, 1):
            strips = moments.swapaxes(1, axis + 1)
            weights = mirror_weights(starts[axis], starts[1 - axis], len(ranks)) if mirrored else 1.0
            contrast, terms = _compare(strips[:, :-1], strips[:, 1:])
            strengths = evidence(terms * weights, dispersions[axis], threshold)
            weak += [(contrast[k], axis, k) for k in np.flatnonzero(strengths < threshold).tolist()]
        if not weak:
            return starts
        merged = weakest(weak)
        for axis in (0, 1):
            kept = np.delete(np.arange(len(starts[axis])), list(merged[0 if pooled else axis]))
            starts[axis] = starts[axis][kept]
            moments = np.add.reduceat(moments, kept, axis=axis + 1)


def least_evidence(shape: tuple[int, ...]) -> float:
    return float(2 * np.log(2 * max(shape)))


def weakest(weak: list[tuple[float, int, int]]) -> tuple[set[int], set[int]]:
    """Which strips of each axis join the one before, given weak boundaries as (strength, axis, strip before).

    Several go at once, but never two neighbours: each would have changed the other's strips.
    """
    merged: tuple[set[int], set[int]] = set(), set()
    for _, axis, k in sorted(weak)[: 1 + len(weak) // 8]:
        if merged[axis].isdisjoint((k, k + 2)):
            merged[axis].add(k + 1)
    return merged


def line_dispersion(ranks: Floats, across: Ints) -> float:
    return _dispersion(_line_moments(ranks, across))


def _line_moments(ranks: Floats, across: Ints) -> Floats:
    """The sums of powers 0 to 4, as [power, row, block along it]."""
    power = np.ones_like(ranks)
    layers = []
    for _ in range(5):
        layers.append(np.add.reduceat(power, across, axis=1))
        power *= ranks
    return np.stack(layers)


def _dispersion(lines: Floats) -> float:
    """How many times more two neighbouring lines typically differ than the noise of their cells explains; at least 1.

    In a contact map each bin has a coverage of its own, and a boundary must stand out from that too.
    """
    _, terms = _compare(lines[:, :-1], lines[:, 1:])
    if not terms.size:
        return 1.0
    by_chance = (1 - 2 / (9 * terms.shape[1])) ** 3 * (1 + 3 / terms.size**0.5)  # a χ²'s median, and a margin
    return max(1.0, float(np.median(terms.mean(axis=1))) / by_chance)


def mirror_weights(starts: Ints, across: Ints, size: int) -> Floats:
    """In a symmetric matrix, a pair of blocks that meets the diagonal holds the same cells twice."""
    ends, across_ends = np.append(starts[1:], size), np.append(across[1:], size)
    meets = (starts[:-1, None] < across_ends) & (across < ends[1:, None])
    return np.where(meets, 0.5, 1.0)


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


def _settle(ranks: Floats, starts: Ints, across: Ints, frequencies: Floats) -> Ints:
    """Move each row boundary to the place between its neighbours that leaves the least sum of squares."""
    allowed = frequencies >= STABLE / 2  # the position next to a stable one shares half its votes
    lines = np.add.reduceat(ranks, across, axis=1) / np.sqrt(_sizes(across[1:], ranks.shape[1]))
    edges = np.append(starts, len(ranks))
    for k in range(1, len(starts)):
        first, last = edges[k - 1], edges[k + 1]
        sums = np.cumsum(lines[first:last], axis=0)
        above = np.arange(1, last - first)
        strays = sums[:-1] - np.outer(above / (last - first), sums[-1])
        explained = (strays**2).sum(axis=1) / (above * above[::-1]) * allowed[first + 1 : last]
        if explained.max() > explained[edges[k] - first - 1] * (1 + 1e-9):
            edges[k] = first + 1 + explained.argmax()
    return edges[:-1]
