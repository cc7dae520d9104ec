"""Each approximation against its definition, worked out by other means, from the centre to far beyond 1e-300."""

import numpy as np
import plain_recursion
import pytest
from scipy import optimize, special, stats

import spatt
from spatt.methods.closed_forms import binomial_log_points, binomial_log_tails, normal_log_tails
from spatt.methods.large_deviations import BAHADUR_RAO, log_approximations
from spatt.pmc.pgf.law import Law

TABLE = np.array(
    [[0.45, 0.16, 0.10, 0.29], [0.11, 0.41, 0.22, 0.26], [0.4, 0.28, 0.11, 0.21], [0.18, 0.23, 0.45, 0.14]]
)
LENGTH = 400
SCORE = {"rel": 1e-12, "abs": 2e-7}


@pytest.fixture
def model(tmp_path):
    np.savetxt(tmp_path / "model.markov", TABLE)
    return {"model_file": str(tmp_path / "model.markov")}


def row(method, pattern, length, count, **options):
    table = method(patterns=pattern, seqlen=length, nobs=count, **options)
    return {name: table[name][0] for name in ("expected", "score", "sd", "z", "overlap") if name in table}


def score(log_tail, upper):
    return pytest.approx((-log_tail if upper else log_tail) / np.log(10), **SCORE)


def tail_of(log_points, count, upper):
    return special.logsumexp(log_points[count:] if upper else log_points[: count + 1])


def exact_law(pattern, length=LENGTH):
    words = {tuple(map("acgt".index, word)) for word in pattern.split("|")}
    return plain_recursion.segment_laws(words, TABLE, [length])[0]


def tilted(law, tilt):
    """K, K′ and K″."""
    weights = law + tilt * np.arange(len(law))
    total = special.logsumexp(weights)
    return total, *plain_recursion.moments(weights - total)


def saddle(law, count):
    """The tilt, Chernoff's exponent and the tilted variance."""
    tilt = optimize.brentq(lambda tilt: tilted(law, tilt)[1] - count, -40, 40, xtol=1e-14)
    value, _, variance = tilted(law, tilt)
    return tilt, value - count * tilt, variance


def compound_poisson(clumps, log_sizes):
    """Panjer's recursion: n P(n) = clumps × Σ k P(size k) P(n - k), where `log_sizes` starts at size 1."""
    law = np.full(len(log_sizes) + 1, -float(clumps))
    weights = np.log(clumps * np.arange(1, len(law))) + log_sizes
    for count in range(1, len(law)):
        law[count] = np.logaddexp.reduce(weights[:count] + law[count - 1 :: -1]) - np.log(count)
    return law


def geometric_poisson(mean, overlap, counts):
    return compound_poisson(mean * (1 - overlap), np.log1p(-overlap) + special.xlogy(np.arange(counts), overlap))


@pytest.mark.parametrize(("trials", "mean"), [(1, 0.3), (40, 1e-12), (40, 39.5), (3000, 11.7), (50_000, 20_000.0)])
@pytest.mark.parametrize("upper", [False, True])
def test_binomial_tails_and_points(trials, mean, upper):
    law = stats.binom.logpmf(np.arange(trials + 1), trials, mean / trials)
    counts = np.unique(np.clip([0, 1, 2, int(mean), int(mean) + 1, int(1.1 * mean), trials - 1, trials], 0, trials))
    means = np.full(len(counts), mean)
    found = binomial_log_tails(counts, trials, means, np.full(len(counts), upper))
    assert found == pytest.approx([tail_of(law, count, upper) for count in counts], rel=1e-12, abs=1e-9)
    assert binomial_log_points(counts, trials, means) == pytest.approx(law[counts], rel=1e-12, abs=1e-9)


@pytest.mark.parametrize("deviations", [-30, -2, 0, 0.3, 30])
def test_the_binomial_with_a_billion_letters(deviations):
    length, chance = 10**9, 1 / 16
    law = stats.binom(length - 1, chance)
    count = round(law.mean() + deviations * law.std())
    upper = count >= law.mean()
    expected = np.log(law.sf(count - 1) if upper else law.cdf(count))
    assert row(spatt.sspatt, "ac", length, count, order=-1)["score"] == score(expected, upper)


def test_a_record_that_almost_surely_has_the_pattern():
    log_absent = 200 * np.log(0.75)
    options = {"order": -1, "presence": True}
    assert row(spatt.sspatt, "a", 200, 0, **options)["score"] == score(log_absent, False)
    assert row(spatt.gaussian, "a", 200, 0, **options)["sd"] == pytest.approx(np.exp(log_absent / 2), rel=1e-9, abs=0)


def test_normal_tails():
    points = np.array([-40, -8, -1e-9, 0, 1, 8, 34.999, 35, 38.5, 150, 1e6])
    assert normal_log_tails(points) == pytest.approx(special.log_ndtr(-points), rel=1e-13, abs=1e-300)


@pytest.mark.parametrize("pattern", ["acg", "aaaa", "atat|tata"])
@pytest.mark.parametrize("count", [0, 9, 390])
@pytest.mark.parametrize("tail", ["over", "under"])
def test_the_gaussian_has_the_exact_moments(model, pattern, count, tail):
    mean, variance = plain_recursion.moments(exact_law(pattern))
    z, upper = (count - mean) / variance**0.5, tail == "over"
    found = row(spatt.gaussian, pattern, LENGTH, count, tail=tail, **model)
    assert [found["expected"], found["sd"], found["z"]] == pytest.approx([mean, variance**0.5, z], rel=1e-10)
    assert found["score"] == score(special.log_ndtr(-z if upper else z), upper)


@pytest.mark.parametrize(("pattern", "overlap"), [("acgt", 0), ("aaaa", 0.45), ("acac", 0.11 * 0.16)])
def test_poisson_and_geometric_poisson(model, pattern, overlap):
    mean = plain_recursion.moments(exact_law(pattern))[0]
    law = geometric_poisson(mean, overlap, 1200)
    for count in 0, 1, int(mean), int(mean) + 1, 40, 1000:
        for upper in False, True:
            found = row(spatt.cpspatt, pattern, LENGTH, count, tail="over" if upper else "under", **model)
            assert found["overlap"] == pytest.approx(overlap, rel=1e-12)
            assert found["score"] == score(tail_of(law, count, upper), upper)


def test_the_compound_poisson_of_two_words_that_overlap_each_other(model):
    # aac is overlapped by acc one letter on, and acc by nothing, so a clump holds one occurrence or two.
    stationary = plain_recursion.stationary_law(TABLE)
    first, second = stationary[0] * TABLE[0, 1] * np.array([TABLE[0, 0], TABLE[1, 1]]) * (LENGTH - 2)
    pairs = first * TABLE[1, 1]
    clumps = first + second - pairs
    law = compound_poisson(clumps, np.append(np.log([1 - pairs / clumps, pairs / clumps]), np.full(400, -np.inf)))
    for count, upper in (0, False), (5, False), (30, True), (301, True):
        assert row(spatt.cpspatt, "aac|acc", LENGTH, count, **model)["score"] == score(
            tail_of(law, count, upper), upper
        )


@pytest.mark.parametrize("count", [200_000, 240_000, 244_141, 300_000])
def test_poisson_with_a_huge_mean(count):
    mean = (10**9 - 5) / 4**6
    upper = count >= mean
    further = count + np.arange(10_000) * (1 if upper else -1)
    expected = special.logsumexp(stats.poisson.logpmf(further, mean))
    assert row(spatt.cpspatt, "aacgtc", 10**9, count, order=-1)["score"] == score(expected, upper)


@pytest.mark.parametrize("pattern", ["acg", "aaaa", "atat|tata"])
def test_large_deviations(model, pattern):
    law = exact_law(pattern)
    mean = plain_recursion.moments(law)[0]
    for count in 1, int(mean), int(mean) + 1, 30, len(law) - 2:
        tilt, bound, variance = saddle(law, count)
        precise = min(bound, bound - np.log(-np.expm1(-abs(tilt)) * np.sqrt(2 * np.pi * variance)))
        assert row(spatt.ldspatt, pattern, LENGTH, count, precise=False, **model)["score"] == score(bound, tilt > 0)
        assert row(spatt.ldspatt, pattern, LENGTH, count, **model)["score"] == score(precise, tilt > 0)


@pytest.mark.parametrize("precise", [False, True])
def test_large_deviations_at_the_edges(model, precise):
    law = exact_law("aaaa")

    def found(count, **options):
        return row(spatt.ldspatt, "aaaa", LENGTH, count, precise=precise, **model, **options)["score"]

    assert found(0) == score(law[0], False)
    assert found(len(law) - 1) == score(law[-1], True)
    assert found(0, tail="over") == 0
    assert found(len(law) - 1, tail="under") == pytest.approx(0, abs=1e-100)


@pytest.mark.parametrize("count", [1000, 2_400_000, 2_500_100, 9_000_000])
def test_chernoffs_bound_for_one_letter_is_an_entropy(count):
    length = 10**7
    bound = -special.rel_entr([count, length - count], [length / 4, 3 * length / 4]).sum()
    assert row(spatt.ldspatt, "a", length, count, order=-1, precise=False)["score"] == score(bound, count > length / 4)


def test_every_column_of_distribution(model):
    law, counts = exact_law("aaaa"), np.arange(60)
    mean, variance = plain_recursion.moments(law)
    table = spatt.distribution(patterns="aaaa", seqlen=LENGTH, counts=range(60), **model)
    normal = stats.norm(mean, variance**0.5)
    saddles = [saddle(law, count) for count in counts[1:]]
    expected = {
        "count": counts,
        "exact": np.exp(law[counts]),
        "binomial": stats.binom.pmf(counts, LENGTH - 3, mean / (LENGTH - 3)),
        "gaussian": normal.sf(np.where(counts, counts - 0.5, -np.inf)) - normal.sf(counts + 0.5),  # 0 takes all below
        "compound_poisson": np.exp(geometric_poisson(mean, 0.45, 59)),
        "large_deviations": [np.exp(law[0]), *(np.exp(top) / np.sqrt(2 * np.pi * var) for _, top, var in saddles)],
    }
    for name, values in expected.items():
        assert np.asarray(table[name]) == pytest.approx(values, rel=2e-7, abs=0), name


def test_distribution_leaves_out_a_millionth_of_each_tail(model):
    law = exact_law("ac", 1000)
    lower, upper = plain_recursion.log_tails(law)
    counts = spatt.distribution(patterns="ac", seqlen=1000, **model)["count"]
    assert list(counts) == np.flatnonzero(np.minimum(lower, upper) > np.log(1e-6)).tolist()


def test_a_failed_evaluation_beside_the_saddle_point_is_not_read_as_a_slope():
    class Poisson(Law):
        limit = np.inf

        def evaluate(self, theta):
            return 10 * np.expm1(theta) if theta.real < self.limit else np.nan

    law, question = Poisson(1), (np.array([20]), np.array([10.0]), np.array([True]))
    bound = 10 - 20 * np.log(2)
    assert log_approximations(BAHADUR_RAO, law, *question) == pytest.approx(bound - np.log(0.5 * np.sqrt(40 * np.pi)))
    law.limit = np.log(2) + 1e-6
    assert np.isnan(log_approximations(BAHADUR_RAO, law, *question))
