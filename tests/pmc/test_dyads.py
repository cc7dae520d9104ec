import itertools

import numpy as np
import pytest

from spatt.models.markov import MarkovChain
from spatt.patterns.families import all_words
from spatt.pmc.words.dyads import dyad_probabilities, dyad_variances
from spatt.sequences.alphabet import parse_alphabet

AB = parse_alphabet("ab:ba")


def random_chain(order, phases=1, letters=2):
    return MarkovChain(np.random.default_rng(order).dirichlet([2] * letters, (phases, letters**order)))


def dyads_in(length, half, gap):
    """[text, place]: the dyad at each place of every binary text."""
    texts = np.array(list(itertools.product((0, 1), repeat=length)))
    columns = np.r_[:half, half + gap : 2 * half + gap] + np.arange(max(0, length - 2 * half - gap + 1))[:, None]
    return texts[:, columns] @ 2 ** np.arange(2 * half)[::-1]


@pytest.mark.parametrize(
    ("order", "phases", "half", "gap"), list(itertools.product((0, 1, 3, 6), (1, 3), (1, 2), (0, 1, 4)))
)
def test_probabilities_are_sums_over_the_gap(order, phases, half, gap):
    chain, span = random_chain(order, phases), 2 * half + gap
    expected = [np.bincount(dyads_in(span, half, gap)[:, 0], law) for law in chain.word_probabilities(span)]
    found = dyad_probabilities(chain, all_words(AB, 2 * half, False)._replace(gap=gap))
    np.testing.assert_allclose(found, expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("order", "both", "half", "gap"), list(itertools.product((0, 1, 2, 4), (0, 1), (1, 2), (0, 1, 3)))
)
def test_variances_match_enumeration(order, both, half, gap):
    chain, families = random_chain(order), all_words(AB, 2 * half, both)._replace(gap=gap)
    lengths, copies = np.array([3, 8, 12]), np.array([2, 3, 1])
    expected = 0
    for length, times in zip(lengths.tolist(), copies, strict=True):
        found = dyads_in(length, half, gap)
        partners = families.partners if both else families.words
        counts = ((found == families.words[:, None, None]) | (found == partners[:, None, None])).sum(axis=2)
        law = chain.word_probabilities(length)[0]
        expected += times * (counts**2 @ law - (counts @ law) ** 2)
    np.testing.assert_allclose(dyad_variances(chain, families, lengths, copies), expected, rtol=1e-10)


def test_variance_on_a_long_segment_matches_the_closed_form_for_two_states():
    a, b, length = 0.02, 0.05, 10**9
    chain = MarkovChain(np.array([[[1 - a, a], [b, 1 - b]]]))
    # Changes from the first letter to the second are renewals, a sum of two geometric waits apart.
    wait, spread = 1 / a + 1 / b, (1 - a) / a**2 + (1 - b) / b**2
    variances = dyad_variances(chain, all_words(AB, 2, False), np.array([length]), np.array([1]))
    assert variances[1] == pytest.approx(length * spread / wait**3, rel=1e-7)


def test_a_periodic_chain_on_a_long_segment_is_left_to_the_automaton():
    chain = MarkovChain(np.array([[[0.0, 1], [1, 0]]]))
    assert np.isnan(dyad_variances(chain, all_words(AB, 2, False), np.array([10**6]), np.array([1]))).all()
