"""Stability selection on simulated matrices."""

import numpy as np
import pytest

from spatt.blockseg.stability import stable_boundaries

PATTERNS = {
    "checker": lambda row, column: (row + column + 1) % 2,
    "diagonal": lambda row, column: row == column,
}


def blocks(pattern, height, width, count=5):
    return PATTERNS[pattern](np.arange(height)[:, None] * count // height, np.arange(width) * count // width) * 1.0


def truth(size, count=5):
    return list(range(size // count, size, size // count))


def found(matrix, pooled=False, subsamples=100):
    both = stable_boundaries(matrix, pooled=pooled, subsamples=subsamples, seed=0, threads=2)
    return [each.positions.tolist() for each in both]


def mirrored(matrix):
    return np.triu(matrix) + np.triu(matrix, 1).T


@pytest.mark.parametrize(
    ("pattern", "height", "width", "deviation", "subsamples"),
    [
        ("checker", 60, 60, 0, 100),
        ("checker", 60, 60, 1, 100),
        ("checker", 70, 150, 1, 100),
        ("checker", 250, 250, 2, 100),
        ("checker", 500, 500, 2, 20),
        ("checker", 1000, 1000, 1, 10),
        ("diagonal", 60, 60, 0.5, 100),
        ("diagonal", 200, 200, 1, 100),
    ],
)
def test_true_boundaries(pattern, height, width, deviation, subsamples):
    matrix = blocks(pattern, height, width) + deviation * np.random.default_rng(0).normal(size=(height, width))
    assert found(matrix, subsamples=subsamples) == [truth(height), truth(width)]


def test_blocks_that_are_small_for_their_matrix():
    matrix = blocks("checker", 240, 240, 16) + np.random.default_rng(0).normal(size=(240, 240))
    assert found(matrix, subsamples=10) == [truth(240, 16)] * 2


def test_counts_whose_variance_follows_their_mean():
    counts = np.random.default_rng(0).poisson(1 + 40 * blocks("diagonal", 100, 100))
    assert found(mirrored(counts * 1.0), pooled=True) == [truth(100)] * 2


def test_level_and_unit_do_not_matter():
    matrix = blocks("checker", 60, 60) + np.random.default_rng(1).normal(size=(60, 60))
    assert found(1e6 - matrix) == found(1e-9 * matrix) == [truth(60)] * 2


def test_bins_with_a_coverage_of_their_own():
    generator = np.random.default_rng(0)
    coverage = generator.lognormal(0, 0.2, 150)
    flat = mirrored(generator.poisson(30 * np.outer(coverage, coverage)) * 1.0)
    assert found(flat, pooled=True, subsamples=20) == [[], []]
    checker = mirrored(generator.poisson((30 + 30 * blocks("checker", 150, 150)) * np.outer(coverage, coverage)) * 1.0)
    rows, _ = found(checker, pooled=True, subsamples=20)
    # A run of bins that happen to be well covered is a block too.
    assert set(truth(150)) <= set(rows) and len(rows) < 8


def test_one_axis_alone():
    matrix = np.random.default_rng(0).normal(size=(80, 80)) + (np.arange(80) >= 31)
    assert found(matrix) == [[], [31]]
    assert found(matrix, pooled=True) == [[31], [31]]


@pytest.mark.parametrize(
    "noise",
    [
        lambda generator, shape: generator.normal(5, 2, shape),
        lambda generator, shape: generator.standard_cauchy(shape),
        lambda generator, shape: generator.lognormal(0, 1.5, shape),
        lambda generator, shape: generator.poisson(3, shape) * 1.0,
        lambda generator, shape: generator.poisson(0.03, shape) * 1.0,
        lambda generator, shape: mirrored(generator.negative_binomial(1, 0.2, shape) * 1.0),
        lambda generator, shape: np.full(shape, 0.1),
    ],
    ids=["gaussian", "cauchy", "lognormal", "counts", "sparse", "symmetric", "constant"],
)
def test_noise_has_no_boundary(noise):
    generator = np.random.default_rng(0)
    for size in (30, 60, 60, 150):
        assert found(noise(generator, (size, size))) == [[], []]
