"""Both forms of the core against the plain recursion, at every depth of both tails.

SPATT_SEEDS=0-2000 runs more cases than the usual few.
"""

import os

import numpy as np
import plain_recursion
import pytest
from nulls import null_of, random_table

import spatt
from spatt.methods.inversion import log_tails
from spatt.patterns.families import all_words
from spatt.patterns.parsing import parse_pattern
from spatt.pmc.automaton.pattern_laws import PatternLaws
from spatt.pmc.words.word_laws import word_batches

SEEDS = range(*map(int, os.environ.get("SPATT_SEEDS", "0-24").split("-")))
ALPHABETS = ["ab:ba", "abc:bac", "acgt:tgca"]
UNIFORM = np.full((1, 4), 0.25)


def random_lengths(random):
    match random.integers(4):
        case 0:
            return [int(random.integers(1, 30))]
        case 1:
            return [int(random.integers(100, 500))]
        case 2:
            return random.integers(1, 25, random.integers(2, 30)).tolist()
        case _:
            return [*random.integers(1, 40, 4).tolist(), int(random.integers(60, 300))]


def random_pattern(random, letters):
    def word(longest):
        unit = "".join(random.choice(list(letters), random.integers(1, 5)))
        return (
            (unit * 20)[: random.integers(1, longest)] if random.random() < 0.5 else unit + random.choice(list(letters))
        )

    return random.choice(
        [
            word(20),
            f"{word(12)}|{word(12)}",
            f"{word(6)}.(0-2){word(6)}",
            f"{word(12)}.(0-3)",
            f"{word(6)}[{letters[:2]}]{word(6)}",
        ]
    )


def chosen_counts(random, law):
    """The edges, the centre and some of the rest."""
    last, centre = len(law), round(plain_recursion.moments(law)[0])
    counts = [0, 1, 2, 3, centre, centre + 1, last - 2, last - 1, last, *random.integers(0, last, 5)]
    return np.unique(np.clip(counts, 0, last))


def assert_same_tails(tails, law, counts):
    for upper, expected in zip([False, True], plain_recursion.log_tails(law), strict=True):
        found = tails(counts, np.full(len(counts), upper))
        # A score is log10, so this is a tenth of the 2e-6 that we promise.
        np.testing.assert_allclose(
            found, expected[counts], rtol=0, atol=4e-7, err_msg=f"upper={upper}, counts={counts}"
        )


def check_pattern(alphabet, table, lengths, text, counts=None, renewal=False):
    null = null_of(alphabet, table, lengths, renewal)
    pattern = parse_pattern(text, null.alphabet)
    law = plain_recursion.of_sum(
        plain_recursion.segment_laws(plain_recursion.words_of(pattern), table, lengths, renewal)
    )
    laws = PatternLaws(null, pattern)
    mean, variance = plain_recursion.moments(law)
    assert laws.means()[0] == pytest.approx(mean, rel=1e-9, abs=0)
    assert laws.variances()[0] == pytest.approx(variance, rel=1e-8, abs=1e-11 * mean)
    counts = chosen_counts(np.random.default_rng(0), law) if counts is None else np.array(counts)
    assert_same_tails(lambda counts, upper: laws.tails(log_tails, counts, upper, exactly=True), law, counts)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_pattern(seed):
    random = np.random.default_rng(seed)
    alphabet = str(random.choice(ALPHABETS))
    letters = alphabet.partition(":")[0]
    table = random_table(random, len(letters), random.integers(3))
    text = str(random_pattern(random, letters))
    check_pattern(alphabet, table, random_lengths(random), text, renewal=random.random() < 0.2)


# 31 is the variance under renewal; in 95 and 288, rounding in the series could pass for a count that is impossible;
# in 950 the terms dip and rise again.
@pytest.mark.parametrize("seed", sorted({*SEEDS, 31, 95, 288, 950}))
def test_a_random_word_in_the_all_words_form(seed):
    random = np.random.default_rng([seed, 1])
    alphabet = str(random.choice(ALPHABETS[1:]))
    size = len(alphabet) // 2
    table, lengths, renewal = (
        random_table(random, size, random.integers(3)),
        random_lengths(random),
        random.random() < 0.2,
    )
    null = null_of(alphabet, table, lengths, renewal)
    families = all_words(null.alphabet, int(random.integers(4, 9)), random.random() < 0.5)
    # The first rows start with a run of one letter, and so overlap themselves.
    row = int(random.choice([0, 1, random.integers(len(families.words))]))
    words = plain_recursion.words_of(families.pattern(row))
    law = plain_recursion.of_sum(plain_recursion.segment_laws(words, table, lengths, renewal))
    counts = chosen_counts(random, law)
    (laws,) = word_batches(null, families.take(np.full(len(counts), row)), counts, 1)
    mean, variance = plain_recursion.moments(law)
    assert laws.means()[0] == pytest.approx(mean, rel=1e-9, abs=0)
    assert laws.variances()[0] == pytest.approx(variance, rel=1e-8, abs=0)
    assert_same_tails(lambda counts, upper: laws.tails(log_tails, counts, upper, exactly=True), law, counts)


@pytest.mark.parametrize(
    ("text", "lengths", "counts"),
    [
        ("c(30)", [400], [1, 2, 3, 150, 370, 371]),  # one giant clump
        ("a(20)", [30] * 12, [1, 11, 12, 13, 23]),  # nearly all the mass is at multiples of 11
        ("acgtacgattgcatgcaa.(0-3)", [300], [2, 4, 5, 9]),
        ("ac.(0-1)", [900], [60, 61, 111, 170, 171]),  # counts come in pairs
        (".", [50], [49, 50, 51]),
        ("[acg]", [700], [0, 1, 300, 699, 700]),
    ],
)
def test_laws_that_are_far_from_smooth(text, lengths, counts):
    check_pattern("acgt:tgca", UNIFORM, lengths, text, counts)


@pytest.mark.parametrize("count", [250, 251, 252, 253, 254])
def test_short_segments_force_a_word_into_groups(count):
    lengths = [12] * 150
    null = null_of("acgt:tgca", UNIFORM, lengths)
    families = all_words(null.alphabet, 8, False).take(np.zeros(1, int))
    law = plain_recursion.of_sum(plain_recursion.segment_laws({(0,) * 8}, UNIFORM, lengths))
    (laws,) = word_batches(null, families, np.array([count]), 1)
    assert_same_tails(lambda counts, upper: laws.tails(log_tails, counts, upper, exactly=True), law, np.array([count]))


def test_the_largest_count_may_need_a_far_less_likely_letter():
    table = np.array([[0.9, 0.1], [0.999, 0.001]])
    check_pattern("ab", table, [250], "aaaa|bbb", [246, 247, 248, 249])


def test_a_circle_on_which_two_modes_lead_alike():
    table = spatt.exact(patterns="a(10)", both_strands=True, circular=True, order=-1, seqlen=300, nobs=300)
    assert table["score"][0] == pytest.approx(-np.log10(2) + 300 * np.log10(4), abs=1e-6)  # all A, or all T


@pytest.mark.parametrize("text", ["ab", "aba", "aa", "bab|ba"])
def test_a_periodic_chain(text):
    check_pattern("ab", np.array([[0.0, 1], [1, 0]]), [7, 200, 301], text)


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_short_frequent_words_agree_between_the_two_forms(seed):
    """There the root is farthest from 1, and other roots are nearest to it."""
    random = np.random.default_rng([seed, 2])
    order = int(random.integers(3))
    table = random_table(random, 4, order)
    lengths = [int(10 ** random.uniform(1.5, 6)), *random.integers(1, 200, random.choice([0, 0, 10])).tolist()]
    null = null_of("acgt:tgca", table, lengths, renewal=random.random() < 0.2)
    families = all_words(null.alphabet, order + int(random.integers(1, 4)), random.random() < 0.5)
    families = families.take(np.append(0, random.integers(len(families.words), size=11)))
    patterns = [PatternLaws(null, families.pattern(row)) for row in range(12)]
    counts = np.array([laws.means()[0] * np.exp(random.normal(0, 0.5)) for laws in patterns]).astype(np.int64)
    upper = random.random(12) < 0.5
    (laws,) = word_batches(null, families, counts, 1)
    expected = [
        each.tails(log_tails, counts[[row]], upper[[row]], exactly=True)[0] for row, each in enumerate(patterns)
    ]
    np.testing.assert_allclose(laws.tails(log_tails, counts, upper, exactly=True), expected, rtol=0, atol=4e-7)


@pytest.mark.parametrize("word", [3, 10, 30, 0])
@pytest.mark.parametrize(
    "table", [[[0, 0.9, 0.1], [1, 0, 0], [1, 0, 0]], [[0.998, 0.001, 0.001], [0.003, 0.6, 0.397], [0.001, 0.5, 0.499]]]
)
def test_words_under_a_chain_that_never_mixes_within_a_segment(table, word):
    table, lengths = np.array(table), [3, 8, 40, 41, 150]
    null = null_of("abc", table, lengths)
    families = all_words(null.alphabet, 4, False)
    words = plain_recursion.words_of(families.pattern(word))
    law = plain_recursion.of_sum(plain_recursion.segment_laws(words, table, lengths))
    counts = chosen_counts(np.random.default_rng(0), law)
    (laws,) = word_batches(null, families.take(np.full(len(counts), word)), counts, 1)
    assert_same_tails(lambda counts, upper: laws.tails(log_tails, counts, upper, exactly=True), law, counts)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_the_settled_series(seed):
    random = np.random.default_rng([seed, 3])
    table, lengths = (
        random_table(random, 4, random.integers(3)),
        [int(random.integers(400, 900)), *random_lengths(random)],
    )
    null = null_of("acgt", table, lengths, renewal=random.random() < 0.2)
    pattern = parse_pattern(random_pattern(random, "acgt").replace("|", "|ac") + "ca", null.alphabet)
    law = plain_recursion.of_sum(
        plain_recursion.segment_laws(plain_recursion.words_of(pattern), table, lengths, null.rules.renewal)
    )
    laws = PatternLaws(null, pattern)
    count = int(laws.means()[0] + random.integers(2, 9))
    if count >= len(law) or not (series := laws._series(count)):
        pytest.skip("this pattern is too frequent for the series")
    assert series.log_tail() == pytest.approx(plain_recursion.log_tails(law)[1][count], abs=4e-7)


def test_a_repeat_that_puts_a_pole_before_the_saddle_point():
    """Five separate occurrences are far likelier than one run of c, but at their tilt that run takes over."""
    table, lengths = np.array([[0.49, 0.02, 0.49]]), [1500] * 3000 + [20, 70]
    null = null_of("acg", table, lengths)
    pattern = parse_pattern("c.c..cc.ccc", null.alphabet)
    short, longer, long = plain_recursion.segment_laws(
        plain_recursion.words_of(pattern), table, [20, 70, 1500], most=12
    )
    law = plain_recursion.of_sum([short, longer, *[long] * 3000], most=12)
    (found,) = PatternLaws(null, pattern).tails(log_tails, np.array([5]), np.array([True]), exactly=True)
    assert found == pytest.approx(plain_recursion.log_tails(law)[1][5], abs=4e-7)


def check_word(table, lengths, length, word, counts, renewal=False):
    null = null_of("abc", table, lengths, renewal)
    families = all_words(null.alphabet, length, False).take(np.full(len(counts), word))
    words = plain_recursion.words_of(families.pattern(0))
    law = plain_recursion.of_sum(plain_recursion.segment_laws(words, table, lengths, renewal))
    (laws,) = word_batches(null, families, np.array(counts), 1)
    assert_same_tails(lambda counts, upper: laws.tails(log_tails, counts, upper, exactly=True), law, np.array(counts))


def test_a_nearly_periodic_chain_revives_the_terms_of_one_word():
    table = np.array([[0.001, 0.998, 0.001], [0.002, 0.001, 0.997], [0.996, 0.003, 0.001]])
    check_word(table, [200], 2, 0, list(range(70, 90)))


def test_renewal_of_a_very_rare_word_that_overlaps_itself():
    check_word(np.array([[0.5, 0.49, 0.01]]), [60], 8, 3**8 - 1, [2, 3, 4], renewal=True)


# In 6024 a second root matters only near z = 1.
@pytest.mark.parametrize("seed", sorted({*SEEDS[::3], 6024}))
def test_the_two_forms_agree_under_chains_that_stick_or_cycle(seed):
    random = np.random.default_rng([seed, 4])
    order = int(random.integers(3))
    lengths = [int(10 ** random.uniform(1.3, 5)), *random.integers(1, 120, random.choice([0, 0, 3, 20])).tolist()]
    null = null_of("abc:bac", random_table(random, 3, order, (0.05, 0.2)), lengths, renewal=random.random() < 0.3)
    families = all_words(null.alphabet, order + int(random.integers(1, 7)), random.random() < 0.4)
    families = families.take(np.append([0, len(families.words) - 1], random.integers(len(families.words), size=4)))
    patterns = [PatternLaws(null, families.pattern(row)) for row in range(6)]
    means = np.array([laws.means()[0] for laws in patterns])
    counts = (means * np.exp(random.normal(0, 0.3, 6)) + random.choice([0, 2, 5, 20], 6)).astype(np.int64)
    upper = counts > means
    (laws,) = word_batches(null, families, counts, 1)
    if (word_law := laws._word_law()) is None:
        return np.testing.assert_allclose(laws.means(), means, rtol=1e-9)
    found = null.tails(log_tails, word_law, families.length, counts, laws.means(), upper)
    for row in np.flatnonzero(~np.isnan(found)):
        expected = patterns[row].tails(log_tails, counts[[row]], upper[[row]], exactly=True)[0]
        assert found[row] == pytest.approx(expected, abs=4e-7), (row, counts[row], lengths)
