"""The quick part of `python -m benchmarks.calibration`."""

import pytest

import spatt
from benchmarks.calibration import SCENARIOS, planted_rank, rates


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)
def test_p_values_and_q_values_hold_their_rates(scenario):
    found = rates(scenario, draws=30, seed=1)
    assert found.holds()
    assert found.by_level[0] > 0.02  # nor are they far too cautious


def test_the_check_catches_a_method_that_does_not():
    assert not rates(SCENARIOS[1], draws=30, seed=1, method=spatt.gaussian).holds()


def test_a_planted_word_comes_first():
    assert planted_rank(seed=1) == 1
