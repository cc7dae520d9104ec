"""Stationary laws, periods and the estimate's traps."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from model_support import DNA, count, random_dna

import spatt
from spatt.errors import DataError
from spatt.models import stationary
from spatt.models.fit.estimate import estimate, on_both_strands
from spatt.models.fit.samples import ContextCounts
from spatt.models.markov import MarkovChain
from spatt.models.options import ModelOptions


def full_transitions(counts, pseudocount=0):
    return estimate(ContextCounts(counts[None]), ModelOptions(pseudocount=pseudocount), DNA).terms[0]


def square(table):
    phases, contexts, letters = table.shape
    matrix = np.zeros((phases * contexts,) * 2)
    for phase, context, letter in np.ndindex(table.shape):
        target = (phase + 1) % phases * contexts + (context * letters + letter) % contexts
        matrix[phase * contexts + context, target] += table[phase, context, letter]
    return matrix


@pytest.mark.parametrize("seed", range(60))
def test_law_and_period_match_the_eigenvalues(seed):
    random = np.random.default_rng(seed)
    phases, letters, order = random.integers(1, 4), random.integers(2, 4), random.integers(0, 4)
    table = random.uniform(0.2, 1, (phases, letters**order, letters))
    table *= (random.random(table.shape) < random.random()) | (table == table.max(axis=2, keepdims=True))
    table /= table.sum(axis=2, keepdims=True)
    values, vectors = np.linalg.eig(square(table).T)
    chain = MarkovChain(table)
    if (abs(values - 1) < 1e-9).sum() > 1:
        with pytest.raises(DataError, match="never leaves"):
            chain.recurrence()
        return
    law = vectors[:, abs(values - 1).argmin()].real
    law *= phases / law.sum()
    assert chain.stationary.ravel() == pytest.approx(law, abs=1e-11)
    assert ((chain.stationary.ravel() == 0) == (law < 1e-11)).all()
    assert chain.period == (abs(values) > 1 - 1e-9).sum()


def test_word_probabilities_are_sums_over_paths():
    table = np.random.default_rng(0).dirichlet([1, 1], (3, 4))
    chain = MarkovChain(table)
    for length, last_phase in itertools.product(range(6), range(3)):
        expected = np.zeros(2**length)
        for path in range(2**8):
            chance = chain.stationary[(last_phase - 5) % 3, path >> 6]
            for back in range(6):
                chance *= table[(last_phase - back) % 3, path >> back + 1 & 3, path >> back & 1]
            expected[path % 2**length] += chance
        assert chain.word_probabilities(length)[last_phase] == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("order", [1, 5, 10])
def test_slow_mixing_keeps_its_digits(order):
    rows = np.array([[1 - 1e-11, 1e-11], [3e-12, 1 - 3e-12]])
    chain = MarkovChain(np.tile(rows, (2 ** (order - 1), 1))[None])
    exact = Fraction(3e-12) / (Fraction(3e-12) + Fraction(1e-11))
    assert chain.word_probabilities(1)[0, 0] == pytest.approx(float(exact), rel=1e-13)


HARD = {
    "poly-A end": [random_dna(3000, 1, "CGT") + "A" * 10],
    "dead end": [random_dna(3000, 2, "ACT") + "G"],
    "lone start": ["G" + random_dna(3000, 3, "ACT")],
    "no G": [random_dna(3000, 4, "ACT")],
    "periodic": ["AC" * 500],
    "two repeats": ["AC" * 500, "G" * 300, "T" * 200],
    "microsatellites": [random_dna(900, 5) + "AC" * 3000 + random_dna(900, 6) + "TTAGGG" * 900 + random_dna(900, 7)],
    "trap larger than the rest": [random_dna(300, 8, "CGT") + "A" * 3000],
}


@pytest.mark.parametrize("phases", [1, 3])
@pytest.mark.parametrize("order", [1, 2, 6, 8])
@pytest.mark.parametrize("name", HARD)
def test_expected_counts_stay_near_the_observed(name, order, phases):
    counts = count(HARD[name], order, phases)
    expected = MarkovChain(full_transitions(counts)).word_probabilities(order + 1) * counts.sum() / phases
    observed = counts.reshape(phases, -1)
    assert (expected[observed > 0] > 0.3 * observed[observed > 0]).all()
    assert abs(expected - observed).sum() <= 4 * (order + phases) * len(HARD[name])


@pytest.mark.parametrize("name", ["microsatellites", "trap larger than the rest", "no G"])
@pytest.mark.parametrize("pseudocount", [0, 1e-6])
def test_iteration_agrees_with_elimination(name, pseudocount, monkeypatch):
    table = full_transitions(count(HARD[name], 5), pseudocount)
    monkeypatch.setattr(stationary, "_ELIMINATED_STATES", 130)
    iterated = MarkovChain(table).stationary
    monkeypatch.setattr(stationary, "_ELIMINATED_STATES", 2000)
    assert iterated == pytest.approx(MarkovChain(table).stationary, rel=2e-13, abs=0)


@pytest.mark.parametrize("seed", range(100))
def test_every_word_of_short_segments_stays_possible(seed):
    random = np.random.default_rng(seed)
    order, phases = random.integers(0, 5), random.integers(1, 4)
    segments = [random_dna(order + random.integers(1, 9), [seed, n], "ACT") for n in range(random.integers(1, 30))]
    counts = count(segments, order, phases)
    chain = MarkovChain(full_transitions(counts))
    assert chain.word_probabilities(order + 1)[counts.reshape(phases, -1) > 0].all()
    assert not chain.transitions[..., 2].any()


def test_irreducible_counts_get_the_plain_estimate():
    counts = count([random_dna(500, 0), random_dna(90, 1)], 2)
    assert (full_transitions(counts) == counts / counts.sum(axis=2, keepdims=True)).all()
    counts = count(HARD["poly-A end"], 2)
    assert (full_transitions(counts, 0.5) == (counts + 0.5) / (counts.sum(axis=2, keepdims=True) + 2)).all()


def test_a_tiny_pseudocount_does_not_hide_a_trap():
    chain = MarkovChain(full_transitions(count(HARD["poly-A end"], 3), 1e-6))
    assert chain.word_probabilities(1)[0, 0] * 3010 == pytest.approx(10, rel=0.01)


@pytest.mark.parametrize(("order", "phases"), [(0, 1), (2, 1), (0, 3), (1, 3), (3, 3)])
def test_both_strands_are_the_sequence_and_its_reverse_complement(order, phases):
    sequence = random_dna(300, 0)
    other = sequence[::-1].translate(str.maketrans("ACGT", "TGCA"))
    both = on_both_strands(ContextCounts(count([sequence], order, phases)[None]), DNA.complement).counts[0]
    assert (both == count([sequence, other], order, phases)).all()


@pytest.mark.parametrize("order", [4, 6])
def test_poly_a_tails_do_not_swell_the_stationary_law(order):
    """Only chance runs ever leave the context of A alone, so the plain fit is irreducible and yet stays there."""
    random = np.random.default_rng(0)
    records = ["".join(random.choice(list("ACGT"), 500)) + "A" * 100 for _ in range(200)]
    text = spatt.Text("".join(f">t\n{record}\n" for record in records))
    table = spatt.sspatt(text, patterns=["a" * (order + 2), f"[cgt]({order + 2})"], order=order)
    assert table["ratio"] == pytest.approx([1, 1], rel=0.05)
