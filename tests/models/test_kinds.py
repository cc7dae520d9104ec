"""Trees, mixtures, drift and the choice of an order, against searches and other optimisers."""

import itertools
import math

import numpy as np
import pytest
from model_support import DNA, blocks_of, count, draw, fasta, fit, fitter_for, random_dna
from numpy.polynomial.chebyshev import chebval, chebvander
from scipy import optimize, special, stats

from spatt.models.background import Background, DriftingChain, Layout
from spatt.models.fit import trees
from spatt.models.fit.mixture import mixture_parameters, mixture_transitions
from spatt.models.fit.selection import Quality, fitted_quality, ratio_test
from spatt.models.markov import MarkovChain

LAMBDA = "examples/lambda.fa"


def drawn_from(table, length, key=1):
    chain = MarkovChain(table)
    return draw(Background(chain.order, chain.phases, [chain], Layout()), blocks_of("A" * length), key)


def cost(counts, leaves, penalty):
    rows = [counts[leaves == leaf].sum(axis=0) for leaf in np.unique(leaves)]
    return sum(penalty - 2 * special.xlogy(row, row / max(row.sum(), 1)).sum() for row in rows)


def partitions(items):
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [items[:1], *rest]
        yield from ([*rest[:n], items[:1] + rest[n], *rest[n + 1 :]] for n in range(len(rest)))


def least_cost(counts, penalty, parts):
    letters = counts.shape[1]
    whole = cost(counts, np.zeros(len(counts)), penalty)
    if len(counts) == 1:
        return whole
    by_last = counts.reshape(-1, letters, letters)
    return min(whole, *(sum(least_cost(by_last[:, s].sum(axis=1), penalty, parts) for s in sets) for sets in parts))


@pytest.mark.parametrize("seed", range(8))
def test_trees_are_the_best_of_all(seed, monkeypatch):
    random = np.random.default_rng(seed)
    letters, order = [(2, 4), (3, 3), (4, 2), (3, 1)][seed % 4]
    counts = random.poisson(random.choice([0.2, 5, 15], (letters**order, letters))).astype(float)
    alone = [[[letter] for letter in range(letters)]]
    variable = least_cost(counts, 9, alone)
    assert cost(counts, trees.variable_length_leaves(counts, 9), 9) == pytest.approx(variable)
    parsimonious = least_cost(counts, 9, list(partitions(list(range(letters)))))
    assert cost(counts, trees.parsimonious_leaves(counts, 9), 9) == pytest.approx(parsimonious)
    monkeypatch.setattr(trees, "_SEARCHED_LEAVES", 0)
    assert parsimonious - 1e-9 <= cost(counts, trees.parsimonious_leaves(counts, 9), 9) <= variable + 1e-9


ROWS = np.random.default_rng(5).dirichlet([4] * 4, 16)
CONTEXTS = np.array(list(itertools.product(range(4), repeat=3)))
TABLES = {
    "full": (np.random.default_rng(1).dirichlet([4] * 4, 64), 192),
    "vlmc": (ROWS[[4 + middle if last == 2 else last for _, middle, last in CONTEXTS]], 7 * 3),
    "pmm": (ROWS[[oldest % 2 if last < 2 else last for oldest, _, last in CONTEXTS]], 4 * 3),
    "mtd": (0.3 * ROWS[CONTEXTS[:, 0]] + 0.2 * ROWS[4 + CONTEXTS[:, 1]] + 0.5 * ROWS[8 + CONTEXTS[:, 2]], 30),
}


@pytest.mark.parametrize("kind", TABLES)
def test_each_kind_recovers_what_was_drawn(kind):
    table, parameters = TABLES[kind]
    models = fit(drawn_from(table[None], 1_000_000), order="auto", kind=kind)
    assert models.order == (2 if kind == "vlmc" else 3)
    assert models.model(3).parameters == parameters
    assert models.at(3).chains[0].transitions[0] == pytest.approx(table, abs=0.03 if kind == "full" else 0.01)


def test_phases_are_recovered():
    table = ROWS[:12].reshape(3, 4, 4)
    models = fit(drawn_from(table, 500_000), order="auto", phases=3)
    assert models.at(models.order).chains[0].transitions == pytest.approx(table, abs=0.02)


@pytest.mark.parametrize("kind", ["vlmc", "pmm", "mtd"])
@pytest.mark.parametrize(
    "letters", [random_dna(3000, 1, "CGT") + "A" * 40, "AC" * 300, random_dna(99, 2, "ACT") + "G"], ids=len
)
def test_reduced_kinds_have_no_traps(kind, letters):
    expected = fit(letters, order=3, kind=kind).at(3).chains[0].word_probabilities(1)[0] * len(letters)
    # A model with fewer parameters need not give back the counts, but a trap would take all of them.
    assert abs(expected - [letters.count(letter) for letter in "ACGT"]).sum() < 3 + 0.02 * len(letters)


def test_the_mixture_is_the_maximum():
    counts = np.random.default_rng(0).poisson(np.random.default_rng(1).uniform(0, 30, (9, 3))).astype(float)

    def table(free):
        rows = special.softmax(free[1:].reshape(2, 3, 3), axis=2)
        return (special.expit(free[0]) * rows[0][:, None] + special.expit(-free[0]) * rows[1]).reshape(9, 3)

    found = optimize.minimize(lambda free: -(counts * np.log(table(free))).sum(), np.zeros(19), tol=1e-9)
    assert (counts * np.log(mixture_transitions(counts))).sum() == pytest.approx(-found.fun, abs=1e-4)
    slopes = optimize.approx_fprime(np.arange(19.0) / 19, lambda free: table(free).ravel())
    assert np.linalg.matrix_rank(slopes, 1e-6) == mixture_parameters(3, 2)


@pytest.mark.parametrize(("order", "phases"), [(0, 1), (1, 1), (2, 1), (0, 3), (1, 3), (1, 2)])
def test_symmetric_parameters_are_the_dimension_of_the_fits(order, phases):
    laws = []
    for seed in range(60):
        circle = random_dna(600, seed)
        # With the same letters at both ends, in step, the stationary law is exactly the counts.
        counts = count([circle + circle[:order]], order, phases)
        models = fit(circle + circle[:order], order=order, phases=phases, symmetric=True)
        if (600 + order) % phases:
            other = (circle + circle[:order])[::-1].translate(str.maketrans("ACGT", "TGCA"))
            laws.append((counts + np.roll(count([other], order, phases), -order, axis=0)).ravel())
        else:
            laws.append(models.at(order).chains[0].word_probabilities(order + 1).ravel())
    assert models.model(order).parameters == np.linalg.matrix_rank(np.array(laws) - laws[0], 1e-9)


def drift_quality(text, order, degree):
    fitter = fitter_for(order=order, drift=degree)
    return fitted_quality(fitter.count(blocks_of(text), order).samples(order), order, fitter.options, DNA)


def test_drift_on_lambda():
    with open(LAMBDA) as file:
        text = file.read()
    published = {0: -66714.19, 1: -66482.59, 5: -66134.50, 8: -66061.09}
    found = {degree: drift_quality(text, 1, degree) for degree in published}
    assert all(found[degree].log_likelihood > published[degree] - 5 for degree in published)
    assert [quality.parameters for quality in found.values()] == [12, 24, 72, 108]
    assert min(found, key=lambda degree: found[degree].bic) == 5


@pytest.mark.parametrize(
    "letters", [random_dna(300, 0, "AAC") + random_dna(300, 1, "ACC"), "A" * 200 + "C" * 99 + "AC"]
)
@pytest.mark.parametrize("degree", [1, 3])
def test_drift_is_the_constrained_maximum(letters, degree):
    is_a = np.array(list(letters)) == "A"
    basis = chebvander((2 * np.arange(len(letters)) + 1) / len(letters) - 1, degree)

    def loss(terms):
        return -np.log(np.maximum(np.where(is_a, basis @ terms, 1 - basis @ terms), 1e-9)).sum()

    valid = optimize.LinearConstraint(chebvander(np.linspace(-1, 1, 401), degree), 0, 1)
    found = optimize.minimize(loss, np.eye(degree + 1)[0] / 2, constraints=valid, method="SLSQP", tol=1e-10)
    terms = fit(letters, order=0, drift=degree).at(0).chains[0].coefficients[:, 0, 0]
    assert loss(terms[:, 0]) == pytest.approx(found.fun, abs=0.02)
    assert drift_quality(letters, 0, degree).log_likelihood == pytest.approx(-loss(terms[:, 0]))
    assert not terms[:, 2:].any()


@pytest.mark.parametrize("seed", range(12))
def test_drift_stays_valid_on_scarce_data(seed):
    random = np.random.default_rng(seed)
    letters = "".join(random_dna(random.integers(2, 60), [seed, n], each) for n, each in enumerate(["AC", "G", "ACGT"]))
    order, degree = int(random.integers(0, 3)), int(random.integers(1, 7))
    options = {"kind": ["full", "vlmc", "pmm"][seed % 3], "phases": 1 + seed % 2, "symmetric": seed % 5 == 0}
    chain = fit(letters, order=order, drift=degree, **options).at(order).chains[0]
    values = chebval(np.linspace(-1, 1, 5001), chain.coefficients)
    assert values.min() >= 0
    assert abs(values.sum(axis=2) - 1).max() < 1e-13
    assert chain.at(-1).stationary.sum() == pytest.approx(options["phases"])
    assert drift_quality(letters, order, degree).log_likelihood > drift_quality(letters, order, 0).log_likelihood


def test_drift_is_recovered_over_records_of_several_lengths():
    terms = np.array([np.full((4, 4), 0.25), 0.3 * (ROWS[:4] - 0.25), 0.3 * (ROWS[4:8] - 0.25)])[:, None]
    shape = fasta([random_dna(999, 0) * 400, "ACGT" * 50_000 + "NN" + "A" * 999])
    background = fit(shape, drift=2).at(1)._replace(chains=[DriftingChain(terms)])
    found = fit(draw(background, blocks_of(shape)), drift=2, order="auto")
    assert found.at(found.order).chains[0].coefficients == pytest.approx(terms, abs=0.008)


def test_symmetric_drift_is_the_fit_on_both_strands():
    letters = random_dna(200, 0, "AACGT") + random_dna(200, 1, "ACGGT")
    other = letters[::-1].translate(str.maketrans("ACGT", "TGCA"))
    both = fit(fasta([letters, other]), drift=2).at(1).chains[0].coefficients
    assert fit(letters, drift=2, symmetric=True).at(1).chains[0].coefficients == pytest.approx(
        both, abs=1e-5
    )  # cells hold two letters


@pytest.mark.parametrize("freedom", [1, 2, 3, 9, 36, 577, 36864, 3_000_000])
@pytest.mark.parametrize("deviations", [-3, -0.5, 0.1, 4, 30])
def test_the_ratio_test_is_the_chi_square_tail(freedom, deviations):
    statistic = max(freedom + deviations * math.sqrt(2 * freedom), 0.01)
    found = ratio_test(Quality(0, "full", 3, 0, 9), Quality(1, "full", 3 + freedom, statistic / 2, 9))
    assert found == pytest.approx(stats.chi2.sf(statistic, freedom), rel=1e-7, abs=0)


def test_a_higher_degree_never_fits_worse():
    letters = random_dna(300, 0) + "AC" * 5000 + random_dna(200, 1) + "G" * 3000 + random_dna(100, 2)
    found = [drift_quality(letters, 0, degree).log_likelihood for degree in (5, 6, 7)]
    assert found == sorted(found)
