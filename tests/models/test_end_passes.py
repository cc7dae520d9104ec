"""Expected counts under fitted ends, against a forward and a backward pass over each whole segment."""

import numpy as np
import pytest

from spatt.models.background import EndWeights
from spatt.models.ends import passes
from spatt.models.ends.passes import Lengths, Passes


def plain_counts(weights, lengths):
    start, steps, end = weights
    period, contexts, letters = steps.shape
    following = np.arange(contexts * letters).reshape(contexts, letters) % contexts
    begun, flows, ended = np.zeros_like(start), np.zeros_like(steps), np.zeros_like(end)
    for length, phase, copies in zip(*lengths, strict=True):
        ahead = [end[(phase + length) % period]]
        for place in range(phase + length - 1, phase - 1, -1):
            ahead.append((steps[place % period] * ahead[-1][following]).sum(axis=1))
        behind = start[phase] * copies / (start[phase] @ ahead[-1])
        begun[phase] += behind * ahead.pop()
        for place in range(phase, phase + length):
            through = behind[:, None] * steps[place % period]
            flows[place % period] += through * ahead.pop()[following]
            behind = np.bincount(following.ravel(), through.ravel())
        ended[(phase + length) % period] += behind * end[(phase + length) % period]
    return begun, flows, ended


@pytest.mark.parametrize("seed", range(24))
def test_expected_counts(seed, monkeypatch):
    random = np.random.default_rng(seed)
    period, letters = 1 + seed % 3, int(random.integers(2, 5))
    contexts = letters ** int(random.integers(1, 3))
    start, end = random.uniform(0.1, 1, (2, period, contexts))
    weights = EndWeights(start, random.uniform(0.2, 1.8, (period, contexts, letters)) / letters, end)
    steps = np.append(random.integers(3, size=2), random.integers([8, 70, 400][seed // 8], size=8))
    lengths = Lengths(steps, random.integers(period, size=10), random.integers(1, 9, size=10))
    monkeypatch.setattr(passes, "_CELLS_AT_ONCE", int(random.integers(1, 12)) * start.size)
    monkeypatch.setattr(passes, "_KEPT_STATES", seed % 2 * start.size)
    expected = plain_counts(weights, lengths)
    for once in False, True:
        found = Passes(weights, int(steps.max()), once=once).expected_counts(lengths)
        for own, plain in zip(found, expected, strict=True):
            np.testing.assert_allclose(own, plain, rtol=1e-10)
    whole = Passes(weights, int(steps.max()))
    left, right = whole.around(lengths, 0)
    np.testing.assert_allclose((left * right).sum(axis=0), expected[1].sum(axis=2) + expected[2], rtol=1e-10)
