"""The law of the local score, against enumeration, plain recursions and published constants."""

import itertools
import math

import numpy as np
import pytest
from scipy import integrate, special

from spatt.errors import LimitError
from spatt.localscore.exact import exact_log_hazards, log_pvalues
from spatt.localscore.karlin import karlin_constants, karlin_log_hazards
from spatt.localscore.scales import KYTE_DOOLITTLE
from spatt.localscore.sums import sum_log_pvalues
from spatt.localscore.walk import independent_walk, letter_walk
from spatt.models.markov import MarkovChain


def exact(walk, levels, *pieces):
    """log P(H ≥ level) for each level and each list of lengths."""
    pairs = list(itertools.product(levels, pieces))
    hazards = exact_log_hazards(walk, np.array([a for a, _ in pairs]), [np.array(each) for _, each in pairs], 1)
    return log_pvalues(hazards).reshape(len(levels), len(pieces)).squeeze()


def random_chain(generator, letters, order):
    return MarkovChain(generator.dirichlet(np.ones(letters), letters**order)[None])


def enumerated(scores, chain, length):
    """The local score and the probability of every sequence."""
    height = best = np.zeros(len(scores) ** length, int)
    for letters in np.indices([len(scores)] * length).reshape(length, -1):
        height = np.maximum(height + scores[letters], 0)
        best = np.maximum(best, height)
    return best, chain.word_probabilities(length)[0]


def recursion_in_logs(scores, chain, level, length):
    contexts = chain.transitions.shape[1]
    logs = np.full((contexts, level + 1), -np.inf)
    logs[:, level] = 0
    following = (np.arange(contexts)[:, None] * len(scores) + np.arange(len(scores))) % contexts
    heights = np.clip(np.arange(level) + scores[:, None], 0, level)
    chances = np.log(chain.transitions[0])[:, :, None]
    for _ in range(length):
        logs[:, :level] = np.logaddexp.reduce(chances + logs[following[:, :, None], heights], axis=1)
    return special.logsumexp(logs[:, 0], b=chain.stationary[0])


@pytest.mark.parametrize("order", [0, 1, 2])
@pytest.mark.parametrize("scores", [[-2, 1, 3], [-9, 0, 1], [1, 2, 4], [-3, -1, 1, 2, 7], [2, -1]])
def test_enumeration(order, scores):
    scores, chain = np.array(scores), random_chain(np.random.default_rng(order), len(scores), order)
    laws = {length: enumerated(scores, chain, length) for length in (1, 2, 6)}
    levels = range(1, 6 * scores.max() + 2)
    tails = {n: np.array([chances[best >= a].sum() for a in levels]) for n, (best, chances) in laws.items()}
    with_gaps = tails[6] + (1 - tails[6]) * (tails[2] + (1 - tails[2]) * tails[6])
    found = np.exp(exact(letter_walk(scores, chain), levels, [1], [2], [6], [6, 2, 6]))
    np.testing.assert_allclose(found.T, [*tails.values(), with_gaps], rtol=1e-9)


@pytest.mark.parametrize(
    ("order", "scores", "level", "length"),
    [
        (0, [-2, 1, -1], 30, 6000),
        (1, [-2, 1, -1], 25, 5000),
        (2, [-3, 1, -1], 12, 3000),
        (0, [-1, 1], 60, 6000),
        (1, [-1, 3, 1], 400, 400),
    ],
)
def test_long_sequences(order, scores, level, length):
    chain = random_chain(np.random.default_rng(3), len(scores), order)
    found = exact(letter_walk(np.array(scores), chain), [level], [length])
    assert found == pytest.approx(recursion_in_logs(np.array(scores), chain, level, length), abs=1e-8)


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize(("level", "length"), [(500, 260), (500, 400), (480, 1500)])
def test_below_the_smallest_double(order, level, length):
    scores = np.array([-3, 1, 2])
    chain = MarkovChain(np.array([[[0.9, 0.09, 0.01], [0.85, 0.13, 0.02], [0.95, 0.045, 0.005]][: 3**order]]))
    expected = recursion_in_logs(scores, chain, level, length)
    assert expected < math.log(1e-300)
    assert exact(letter_walk(scores, chain), [level], [length]) == pytest.approx(expected, abs=1e-8)


def test_only_the_best_letter():
    walk = independent_walk(np.array([-4500, 4200, 4499, 4500]), np.array([0.7, 0.1, 0.15, 0.05]))
    assert exact(walk, [4500 * 900], [900]) == pytest.approx(900 * math.log(0.05), abs=1e-8)


def test_a_periodic_chain():
    walk = letter_walk(np.array([2, -1]), MarkovChain(np.array([[[0.0, 1.0], [1.0, 0.0]]])))
    assert np.exp(exact(walk, [1001, 1002, 1003], [2001])) == pytest.approx([1, 0.5, 0])


def test_a_genome_meets_karlins_limit():
    walk = independent_walk(np.array([-2, 1]), np.array([0.5, 0.5]))
    limit = karlin_log_hazards(walk, np.array([50, 2000]), [np.array([3 * 10**9])] * 2)
    assert exact(walk, [50, 2000], [3 * 10**9]) == pytest.approx(log_pvalues(limit), abs=1e-5)


def test_too_much_work_is_refused():
    with pytest.raises(LimitError, match="operations"):
        exact(independent_walk(np.array([-1, 1]), np.array([0.5, 0.5])), [10**5], [10**9])


def test_karlins_constants():
    assert karlin_constants(np.array([-3, 3]), np.array([0.75, 0.25])) == pytest.approx((math.log(3) / 3, 1 / 3))
    swissprot = [7.9, 1.5, 5.3, 6.6, 4.0, 6.9, 2.3, 5.9, 5.9, 9.6, 2.4, 4.2, 4.8, 3.9, 5.4, 6.9, 5.4, 6.7, 1.2, 3.1]
    steps = np.rint(10 * np.array(list(KYTE_DOOLITTLE.values()))).astype(int)
    assert karlin_constants(steps, np.array(swissprot) / sum(swissprot))[1] == pytest.approx(0.01095, abs=5e-6)


def test_karlins_constants_on_many_decimals():
    """For Gaussian steps of mean −μ, K = 2μ² ν(2μ)², with Siegmund's ν."""
    values = np.linspace(-9, 9, 200_001) + np.random.default_rng(0).uniform(0, 1e-9, 200_001)
    chances = np.exp(-((values + 0.5) ** 2) / 2)
    k = np.arange(1, 1000)
    nu = 2 * math.exp(-2 * (special.ndtr(-np.sqrt(k) / 2) / k).sum())
    rate, factor = karlin_constants(np.rint(values * 1e12).astype(int), chances / chances.sum())
    assert (rate * 1e12, factor) == pytest.approx((1, nu**2 / 2), rel=1e-4)


@pytest.mark.parametrize(("k", "total"), [(2, -3), (2, 0.5), (3, 12), (5, -4), (10, -10), (10, 25), (40, -90)])
def test_the_sum_against_its_density(k, total):
    def density(t):
        inner = integrate.quad(lambda y: y ** (k - 2) * math.exp(-math.exp((y - t) / k)), 0, max(t, 0) + 7 * k)[0]
        return math.exp(-t) * inner / math.factorial(k) / math.factorial(k - 2)

    expected = integrate.quad(density, total, total + 60 + 2 * k, epsabs=0)[0]
    assert sum_log_pvalues(np.array([k]), np.array([float(total)])) == pytest.approx(math.log(expected), abs=1e-7)


def test_the_sum_at_its_edges():
    totals = np.array([-3, 0, 5, 2000, -np.inf, np.inf])
    assert sum_log_pvalues(np.ones(6, int), totals) == pytest.approx(log_pvalues(-totals), abs=1e-7)
    # Far out, P(T₂ ≥ t) = exp(−t) (t + 1 − 2γ) / 2.
    expected = math.log((3001 - 2 * np.euler_gamma) / 2) - 3000
    assert sum_log_pvalues(np.array([2]), np.array([3000.0])) == pytest.approx(expected, abs=1e-7)
