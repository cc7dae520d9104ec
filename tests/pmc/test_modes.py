"""Chains that were fitted on long repeats, against a recursion that follows every letter."""

import numpy as np
import pytest
from nulls import null_of
from test_against_recursion import SEEDS

from spatt.patterns.parsing import parse_pattern
from spatt.pmc.automaton import modes
from spatt.pmc.automaton.pattern_laws import PatternLaws

ORDER = 5


def with_repeats(random, units, stay):
    table = random.dirichlet(np.full(4, 10), 4**ORDER)
    for unit in units:
        for start in range(len(unit)):
            word = int((unit * 7)[start : start + ORDER + 1].translate(str.maketrans("acgt", "0123")), 4)
            table[word // 4] *= 1 - stay
            table[word // 4, word % 4] += stay
    return table


def log_pgf(table, start, word, lengths, theta):
    """Forwards, for a word of ORDER + 1 letters. The first ORDER letters come from the start."""
    weights = table.astype(complex)
    weights.ravel()[int(word.translate(str.maketrans("acgt", "0123")), 4)] *= np.exp(theta)
    law, log_scale, total = start.astype(complex), 0, 0
    for length in range(ORDER + 1, max(lengths) + 1):
        law = (law[:, None] * weights).reshape(4, -1).sum(axis=0)
        largest = np.abs(law).max()
        law, log_scale = law / largest, log_scale + np.log(largest)
        if length in lengths:
            total += lengths.count(length) * (log_scale + np.log(law.sum()))
    return total


def errors(table, word, lengths, thetas):
    null = null_of("acgt", table, lengths)
    laws, start = PatternLaws(null, parse_pattern(word, null.alphabet)), null.only_chain.stationary[0]
    laws.means()
    found = [laws.law.joint(theta, np.zeros(1, complex))[0] for theta in thetas]
    return np.abs(np.expm1(found - np.array([log_pgf(table, start, word, lengths, theta) for theta in thetas])))


def test_a_telomere_is_finished_by_its_modes(monkeypatch):
    tries, logs_ahead = [], modes.logs_ahead
    monkeypatch.setattr(modes, "logs_ahead", lambda *arguments: tries.append(logs_ahead(*arguments)) or tries[-1])
    table = with_repeats(np.random.default_rng(0), ["ttaggg"], 0.997)
    thetas = [-0.004 + 0.002j, 0.003, 0.002 + 2j]
    assert errors(table, "ttaggg", [40, 150, 1700, 2500, 2500], thetas).max() < 1e-9
    assert [each is not None for each in tries] == [True] * 2 * len(thetas)


@pytest.mark.parametrize("seed", SEEDS[::6])
def test_several_repeats_that_are_left_at_nearly_one_rate(seed):
    random = np.random.default_rng([seed, 6])
    units = random.choice(["a", "c", "ac", "ag", "cag", "gata", "ttaggg"], random.integers(1, 4), replace=False)
    table = with_repeats(random, units.tolist(), 1 - 10 ** random.uniform(-7, -1.5))
    word = (units[0] * 6)[:6] if random.random() < 0.7 else "".join(random.choice(list("acgt"), 6))
    thetas = random.choice([-1, 1], 3) * 10 ** random.uniform(-4, 0.5, 3) + 1j * 10 ** random.uniform(-4, 0.5, 3)
    assert errors(table, word, [int(random.integers(6, 200)), 900, 2000], thetas).max() < 1e-9
