import itertools
import math
from collections import Counter

import numpy as np
import pytest

from spatt.models.markov import MarkovChain
from spatt.patterns.families import all_words
from spatt.patterns.parsing import parse_pattern
from spatt.pmc.mixing import mixing_steps
from spatt.pmc.shuffle.coverage import Flow
from spatt.pmc.shuffle.estimation import PatternFlow, fitted_words, shuffled_words
from spatt.sequences.alphabet import parse_alphabet

DNA, AB = parse_alphabet("dna"), parse_alphabet("ab")
# The two-letter words of HIV-1 in Nuel (2006), example 144. It begins with g and ends with a.
HIV = np.array([[1112, 561, 1024, 713], [795, 413, 95, 470], [820, 457, 661, 432], [684, 342, 590, 548]])
SHAPES = [
    (order, length, gap, both)
    for order, length, gap in [(0, 2, 0), (0, 4, 2), (1, 3, 0), (1, 5, 0), (1, 2, 3), (1, 4, 1), (2, 4, 0), (2, 4, 3)]
    for both in (False, True)
]


def hiv_flow():
    return Flow(np.maximum(HIV.sum(axis=0), HIV.sum(axis=1)).astype(float), HIV.ravel().astype(float))


def sampled(length, gap, both):
    families = all_words(DNA, length, both)._replace(gap=gap)
    return families.take(np.r_[0, np.random.default_rng(length).integers(len(families.words), size=12)])


def whittle(counts, last):
    """The log of the number of sequences with these two-letter counts and ends."""
    others = np.arange(len(counts)) != last
    cofactor = np.linalg.det((np.eye(len(counts)) - counts / counts.sum(axis=1)[:, None])[others][:, others])
    return (
        sum(math.lgamma(n + 1) for n in counts.sum(axis=1))
        - sum(math.lgamma(n + 1) for n in counts.flat)
        + math.log(cofactor)
    )


def whittle_moments(word):
    """Cowan's exact moments: each occurrence is replaced by its two ends."""

    def factorial_moment(*words):
        counts = HIV.copy()
        for each in words:
            np.subtract.at(counts, (each[:-1], each[1:]), 1)
            counts[each[0], each[-1]] += 1
        ways = math.perm(int(counts[word[0], word[-1]]), len(words))
        return ways * math.exp(whittle(counts, 0) - whittle(HIV, 0))

    mean = factorial_moment(word)
    overlapped = [word[:shift] + word for shift in range(1, len(word) - 1) if word[shift:] == word[:-shift]]
    return mean, mean + factorial_moment(word, word) + 2 * sum(map(factorial_moment, overlapped)) - mean**2


@pytest.mark.parametrize("text", ["gatc", "aaaa", "gag", "tatat", "ccgg"])
def test_moments_are_close_to_whittles(text):
    word = ["acgt".index(letter) for letter in text]
    row = all_words(DNA, len(word), False).take(np.array([np.polyval(word, 4)]))
    np.testing.assert_allclose(np.ravel(shuffled_words(hiv_flow(), row)), whittle_moments(word), rtol=5e-3)


def test_the_published_example():
    assert whittle_moments([2, 0, 3, 1]) == pytest.approx((27.092, 23.583), rel=2e-4)
    flow = Flow(HIV.sum(axis=1) * 1.0, HIV.ravel() * 1.0)  # the example takes a letter's count from its row
    assert shuffled_words(flow, all_words(DNA, 4, False))[1][0b10_00_11_01] == pytest.approx(23.579, abs=1e-3)


@pytest.mark.parametrize(("text", "words"), [("aab", ["aab"]), ("a.(1-2)a", ["aaa", "aba", "abba", "aaba", "abaa"])])
def test_moments_are_close_to_those_of_all_shuffles(text, words):
    """Every sequence from a to a with 24 of each two-letter word, summed by a recursion over the counts used."""
    most, layer = 24, {("a", (0, 0, 0, 0)): np.array([1.0, 0, 0])}
    for _ in range(4 * most):
        following = Counter()
        for (past, used), (ways, total, squares) in layer.items():
            for letter in "ab":
                pair, hit = 2 * "ab".index(past[-1]) + "ab".index(letter), (past + letter).endswith(tuple(words))
                if used[pair] < most:
                    key = (past + letter)[-3:], tuple(n + (index == pair) for index, n in enumerate(used))
                    following[key] += np.array([ways, total + hit * ways, squares + hit * (2 * total + ways)])
        layer = following
    ways, total, squares = sum(layer.values())
    flow = PatternFlow(Flow(np.array([2 * most + 1.0, 2 * most]), np.full(4, float(most))), parse_pattern(text, AB), 99)
    # The formulas are limits, with a relative error of a few times 1 / letters.
    assert flow.means.sum() == pytest.approx(total / ways, rel=1 / most)
    assert flow.shuffled_variance() == pytest.approx(squares / ways - (total / ways) ** 2, rel=1 / most)


@pytest.mark.parametrize(("order", "length", "gap", "both"), SHAPES)
def test_closed_forms_agree_with_automata_on_many_segments(order, length, gap, both):
    segments = np.random.default_rng(order).choice(4, (40, 30), p=[0.4, 0.3, 0.2, 0.1])

    def counts(size):
        words = np.lib.stride_tricks.sliding_window_view(segments, size, axis=1) @ 4 ** np.arange(size)[::-1]
        return np.bincount(words.ravel(), minlength=4**size).astype(float)

    flow, families = Flow(counts(order), counts(order + 1)), sampled(length, gap, both)
    automata = [PatternFlow(flow, families.pattern(row), 9999) for row in range(len(families.words))]
    expected = np.transpose([(each.means.sum(), each.shuffled_variance()) for each in automata])
    np.testing.assert_allclose(shuffled_words(flow, families), expected, rtol=1e-10)


@pytest.mark.parametrize(("order", "length", "gap", "both"), SHAPES)
def test_the_variance_of_the_estimate_matches_numerical_derivatives(order, length, gap, both):
    table = np.random.default_rng(order).dirichlet([3] * 4, 4**order)
    chain, families = MarkovChain(table[None]), sampled(length, gap, both)

    def chances(weights):
        law = MarkovChain((weights / weights.sum(axis=1)[:, None])[None]).word_probabilities(families.span)
        return families.total(law.reshape(4 ** (length // 2), 4**gap, -1).sum(axis=1).ravel())

    # To first order, the fitted counts act as if they were independent and Poisson.
    expected, counts = 0, chain.word_probabilities(order + 1).reshape(-1, 4)
    for cell in itertools.product(range(4**order), range(4)):
        change = np.zeros_like(counts)
        change[cell] = 1e-4 * counts[cell]
        expected += counts[cell] * ((chances(counts + change) - chances(counts - change)) / (2 * change[cell])) ** 2
    flow = Flow(chain.stationary[0], counts.ravel())
    mixing = mixing_steps(chain, 1e-9, 999)
    np.testing.assert_allclose(fitted_words(flow, chain, mixing, families), [chances(counts), expected], rtol=1e-6)
    automata = [PatternFlow(flow, families.pattern(row), 9999) for row in range(len(families.words))]
    variances = [each.relative_fitted_variance(mixing) * each.means.sum() ** 2 for each in automata]
    np.testing.assert_allclose(variances, expected, rtol=1e-6)
