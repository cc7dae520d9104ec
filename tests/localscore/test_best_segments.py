"""The segments, against their definition."""

import numpy as np
import pytest

from spatt.errors import DataError
from spatt.localscore.lattice import on_lattice
from spatt.localscore.records import scan
from spatt.sequences.blocks import GAP, RECORD_END, Block


def by_definition(scores):
    """Take the best segment away, again and again. nan is a gap."""
    scores, found = np.array(scores), []
    while True:
        spans = [(-scores[i:j].sum(), j, -i) for j in range(len(scores) + 1) for i in range(j) if scores[i:j].sum() > 0]
        if not spans:
            return found or [(0, 0, 0)]
        score, end, start = min(spans)
        found.append((-start, end, -score))
        scores[-start:end] = np.nan


@pytest.mark.parametrize("seed", range(25))
def test_random_records_in_random_blocks(seed):
    generator = np.random.default_rng(seed)
    values = [-3, -2, -1, -1, 0, 1, 1, 2, 3] * 3 + [np.nan]
    records = [generator.choice(values, generator.integers(0, 35)) for _ in range(3)]
    codes = np.concatenate([[*np.where(np.isnan(each), GAP, 0), RECORD_END] for each in records]).astype(np.uint8)
    steps = np.nan_to_num(np.concatenate([[*each, 0] for each in records])).astype(int)
    size, blocks = int(generator.integers(1, 40)), []
    for at in range(0, len(codes), size):
        ends = np.flatnonzero(codes[:at] == RECORD_END)
        offset = at - 1 - ends.max(initial=-1)
        blocks.append(
            (Block(codes[at : at + size], 0, len(ends), offset, 0, "abc"[len(ends) :]), steps[at : at + size])
        )
    expected = [by_definition(each) for each in records]
    for wanted in (1, 2, 5, None):
        found = scan(blocks, wanted)
        rows = [(index, *hit, rank) for index, own in enumerate(expected) for rank, hit in enumerate(own[:wanted], 1)]
        assert list(zip(*found.hits, found.ranks, strict=True)) == rows
        assert [found.pieces(index).sum() for index in range(3)] == [np.isfinite(each).sum() for each in records]


@pytest.mark.parametrize(
    ("scores", "minus", "resolution", "steps", "unit"),
    [
        ([0.1, 0.2, -0.3], 0, None, [1, 2, -3], 0.1),
        ([1.25, -0.5], 0, None, [5, -2], 0.25),
        ([0.3, 0.1], 0.1, None, [1, 0], 0.2),
        ([1.26, 0.74, 0.35, 0.25], 0.1, 0.1, [6, 3, 1, 1], 0.2),
        ([3e-20, -1e-20], 0, None, [3, -1], 1e-20),
        ([3e30, -1e30], 0, None, [3, -1], 1e30),
        ([0.1, -1e12], 0, None, [1, -(10**13)], 0.1),
        ([0.0], 0, None, [0], 1),
    ],
)
def test_decimals_are_exact(scores, minus, resolution, steps, unit):
    lattice = on_lattice(np.array(scores), minus, resolution, 2**33)
    assert (lattice.steps.tolist(), lattice.unit) == (steps, pytest.approx(unit, rel=1e-12, abs=0))


def test_a_huge_penalty_never_rounds_the_other_scores_away():
    with pytest.raises(DataError, match="too far below"):
        on_lattice(np.array([1.0, -1e30]), 0, None, 100)
