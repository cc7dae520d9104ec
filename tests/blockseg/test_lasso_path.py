"""The path, against the optimality conditions on the explicit design."""

import itertools

import numpy as np
import pytest

from spatt.blockseg.path import events as lasso_path


def assert_optimal(matrix, steps=None):
    """Rebuild the solution from the events alone, and check it at both ends of each stretch between knots."""
    design = np.kron(np.tri(matrix.shape[0]), np.tri(matrix.shape[1]))
    data, slack = matrix.ravel(), 1e-9 * np.abs(design.T @ matrix.ravel()).max()
    events = list(itertools.islice(lasso_path(matrix), steps))
    assert events[0].penalty == pytest.approx(np.abs(design.T @ data).max())
    active = {}
    for event, end in zip(events, [event.penalty for event in events[1:]] + [0.0] * (steps is None), strict=False):
        variable = event.row * matrix.shape[1] + event.column
        assert (variable in active) != event.enters and end <= event.penalty
        if event.enters:
            active[variable] = event.sign
        else:
            assert active.pop(variable) == event.sign
        if event.penalty - end > slack:
            chosen, signs = design[:, list(active)], np.array(list(active.values()))
            for penalty in (event.penalty, end):
                coefficients = np.linalg.solve(chosen.T @ chosen, chosen.T @ data - penalty * signs)
                assert (coefficients * signs).min() > -slack
                assert np.abs(design.T @ (data - chosen @ coefficients)).max() < penalty + slack
    return events


@pytest.mark.parametrize("shape", [(9, 9), (5, 13), (1, 20), (20, 1), (1, 1)])
def test_noise_to_the_end(shape):
    events = assert_optimal(np.random.default_rng(0).normal(size=shape))
    assert sum(1 if event.enters else -1 for event in events) == shape[0] * shape[1]


@pytest.mark.parametrize("seed", range(4))
def test_a_symmetric_matrix_moves_in_pairs(seed):
    half = np.random.default_rng(seed).normal(size=(10, 10))
    events = assert_optimal(half + half.T)
    assert any(not event.enters and event.row != event.column for event in events)
    for event in events:
        mirror = [each.penalty for each in events if each[1:] == (event.enters, event.column, event.row, event.sign)]
        assert pytest.approx(event.penalty, rel=1e-8) in mirror


@pytest.mark.parametrize("seed", range(30))
def test_the_many_ties_of_small_counts(seed):
    generator = np.random.default_rng(seed)
    counts = generator.poisson(0.4, (7, 7)).astype(float)
    assert_optimal([counts, counts + counts.T, counts[:3, :3].repeat(3, 0).repeat(2, 1) + 0.1][seed % 3])


def test_a_variable_that_a_tie_leaves_at_zero():
    generator = np.random.default_rng(263)
    counts = generator.poisson(generator.choice([0.1, 0.5, 3]), (8, 8)) * 1.0
    counts[0, 0] += 1
    assert_optimal(counts + counts.T)


def test_blocks_without_noise():
    block = np.arange(20) // 4
    events = assert_optimal(np.add.outer(block, block) % 2 * 0.3)
    assert {event.row % 4 for event in events if event.enters} == {0}
    assert_optimal(np.eye(12))


def test_zeros_have_no_path():
    assert not list(lasso_path(np.zeros((4, 4))))
