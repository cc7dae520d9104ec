"""Contact maps, which fade with distance from the diagonal."""

from pathlib import Path

import numpy as np
import pytest

from spatt import block_boundaries
from spatt.blockseg import boundaries, decay

DOMAINS = [35, 80, 110, 160]


def contacts(depth, slope, domains=(), fold=3, mirrored=True, size=200):
    bins = np.arange(size)
    domain = np.searchsorted(domains, bins, "right")
    means = depth / (1 + abs(bins[:, None] - bins)) ** slope * np.where(domain[:, None] == domain, fold, 1) / fold
    counts = np.random.default_rng(0).poisson(means) * 1.0
    return np.triu(counts) + np.triu(counts, 1).T if mirrored else counts


def found(matrix, **options):
    table = block_boundaries(matrix, subsamples=20, **options)
    return [table["position"][table["axis"] == axis].tolist() for axis in ("row", "column")]


@pytest.mark.parametrize("options", [{}, {"log": True, "symmetric": True}], ids=["raw", "log-symmetric"])
@pytest.mark.parametrize(("depth", "slope"), [(1000, 1), (1e6, 1.5), (1000, 3), (3, 0.7), (30, 0.2), (1000, 0.03)])
def test_decay_alone_has_no_boundary(depth, slope, options):
    assert found(contacts(depth, slope, mirrored=bool(options), size=150), **options) == [[], []]


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize(("depth", "slope", "fold"), [(3000, 1, 3), (1e5, 1.5, 1.5), (100, 1, 3)])
def test_exactly_the_domains(depth, slope, fold, log, symmetric):
    assert found(contacts(depth, slope, DOMAINS, fold), log=log, symmetric=symmetric) == [DOMAINS] * 2


@pytest.mark.parametrize("seed", range(1, 4))
def test_any_seed(seed):
    assert found(contacts(3000, 1, DOMAINS), log=True, symmetric=True, seed=seed) == [DOMAINS] * 2


def test_empty_bins_count_towards_the_distance():
    for domains in [], DOMAINS:
        matrix = contacts(3000, 1, domains)
        matrix[50:60] = matrix[:, 50:60] = matrix[130] = matrix[:, 130] = 0
        assert found(matrix, symmetric=True) == [domains] * 2


def test_other_shapes():
    assert found(contacts(1000, 1)[:80, 30:]) == [[], []]
    assert found(np.triu(contacts(3000, 1, DOMAINS)), symmetric=True) == [DOMAINS] * 2
    places = np.linspace(0, 1, 80)
    assert found(np.exp(-abs(places[:, None] - places))) == found(abs(places[:, None] - places)) == [[], []]


def test_plain_blocks_follow_the_slope():
    assert len(found(contacts(1000, 1, size=60), log=True, symmetric=True, decay="none")[0]) > 5


def test_a_real_map_is_cut_round_its_centromere():
    rows, _ = found(Path(__file__).parents[2] / "examples" / "imr90_chr1_2Mb.tsv.gz", log=True, symmetric=True)
    assert 3 <= len(rows) <= 13 and any(60 <= row <= 75 for row in rows)


def test_boundaries_that_never_settle(monkeypatch):
    ranks = boundaries.centred_ranks(np.add.outer(np.arange(40) >= 20, np.arange(40) >= 20))
    monkeypatch.setattr(boundaries.BlockTest, "_settled", lambda _, starts, __: [np.array([0, 41 - starts[0][1]])] * 2)
    votes = 1.0 * (np.arange(40) == 20)
    assert boundaries.BlockTest(ranks, True).confirmed((votes, votes))[0].tolist() in ([20], [21])


def test_the_statistic_has_the_variance_of_shuffles():
    generator = np.random.default_rng(0)
    places = decay.BinPositions(np.array([0, 1, 2, 5, 6, 7, 8]), np.arange(20))
    draws = [decay._splits(generator.random((7, 20)), places, 0, 7, np.array([0, 8])) for _ in range(2000)]
    assert np.mean(draws, axis=0) == pytest.approx(np.ones((6, 2)), abs=0.1)
