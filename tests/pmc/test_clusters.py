"""The recursion over chosen occurrences, which serves many chains, against the plain one and against the sweep."""

import numpy as np
import plain_recursion
import pytest
from nulls import null_of, random_table
from test_against_recursion import SEEDS, assert_same_tails, chosen_counts, random_pattern

import spatt
from spatt.counting.runs import Run, Runs
from spatt.methods.inversion import log_tails
from spatt.models.markov import ChainStack
from spatt.patterns.parsing import parse_pattern
from spatt.pmc.automaton import cluster_graph
from spatt.pmc.automaton.pattern_laws import PatternLaws


def laws_of(alphabet, tables, lengths, text, renewal=False):
    """Each record has its own chain."""
    null = null_of(alphabet, tables[0], lengths, renewal)
    null.background = null.background._replace(chains=ChainStack(np.array(tables)[:, None]))
    kinds = [Run(place, 0, length, 0, True, True) for place, length in enumerate(lengths)]
    null.runs = Runs(kinds, [1] * len(kinds), 0, None)
    return PatternLaws(null, parse_pattern(text, null.alphabet))


@pytest.mark.parametrize("seed", SEEDS)
def test_records_with_their_own_chains(seed, monkeypatch):
    monkeypatch.setattr(cluster_graph, "_FEWEST_WALKS", 0)
    random = np.random.default_rng([seed, 5])
    order, lengths = random.integers(3), [*random.integers(1, 30, 3).tolist(), int(random.integers(60, 200))]
    tables, renewal = [random_table(random, 4, order) for _ in lengths], random.random() < 0.2
    text = f"({random_pattern(random, 'acgt')})"
    laws = laws_of("acgt", tables, lengths, text, renewal)
    words = plain_recursion.words_of(next(laws.patterns()))
    law = plain_recursion.of_sum(
        plain_recursion.segment_laws(words, table, [length], renewal)[0]
        for table, length in zip(tables, lengths, strict=True)
    )
    mean, variance = plain_recursion.moments(law)
    assert laws.means()[0] == pytest.approx(mean, rel=1e-9, abs=0)
    assert laws.variances()[0] == pytest.approx(variance, rel=1e-8, abs=1e-11 * mean)
    assert_same_tails(lambda *row: laws.tails(log_tails, *row, exactly=True), law, chosen_counts(random, law))


@pytest.mark.parametrize("text", ["[ag].(4)gk[st]", "n[^p][st][^p]", "c.(2-4)c.c", "aaaa", "[st].(2)[de]"])
def test_the_clusters_serve_sparse_chains_and_agree_with_the_sweep(text, monkeypatch):
    random = np.random.default_rng(1)
    tables = random.poisson(random.uniform(0.3, 2, (30, 1, 1)), (30, 20, 20)) + np.roll(np.eye(20), 1, axis=1)
    tables /= tables.sum(axis=2, keepdims=True)
    lengths = (10 ** random.uniform(0, 7, 30)).astype(int).tolist()
    values = []
    for least in 0, 31:
        monkeypatch.setattr(cluster_graph, "_FEWEST_WALKS", least)
        laws = laws_of("protein", tables, lengths, text)
        moments = [laws.means()[0], laws.variances()[0]]
        assert (laws.law.spared_work != 0) == (least == 0)
        thetas = [-np.inf, 0.01j, 1 + 0.5j, -1 + 3j, 1.5 + 2j]
        values.append([*moments, *(laws.law.joint(theta, np.zeros(1, complex))[0] for theta in thetas)])
    np.testing.assert_allclose(*values, rtol=1e-11, equal_nan=False)


@pytest.mark.parametrize(
    "options",
    [
        {"phases": 3},
        {"phases": 2, "phase": 2, "order": 0},
        {"start": "observed", "order": 2, "patterns": "ga|tcgat"},
        {"presence": True, "both_strands": True},
        {"patterns": "<a.(0-2)t|ggcc"},
        {"patterns": "gat[c>]"},
        {"circular": True},
        {"mismatches": 1, "patterns": "gatcca"},
        {"fit": None, "by": "record"},
    ],
    ids=str,
)
def test_options_give_the_same_table_without_the_clusters(options, monkeypatch):
    random = np.random.default_rng(2)
    chances = [0.3, 0.2, 0.2, 0.29, 0.01]
    records = ["".join(random.choice(list("acgtn"), random.integers(1, 300), p=chances)) for _ in range(40)]
    text = spatt.Text("".join(f">{name}\n{each}\n" for name, each in enumerate([*records, "gatc" * 40, "ag" * 50])))
    options = {
        key: value for key, value in ({"patterns": "ga.tc", "fit": "record"} | options).items() if value is not None
    }
    plain = spatt.exact(text, **options)
    monkeypatch.setattr(cluster_graph, "_FEWEST_WALKS", 0)
    table = spatt.exact(text, **options)
    np.testing.assert_allclose(table["expected"], plain["expected"], rtol=1e-11, equal_nan=False)
    np.testing.assert_allclose(table["score"], plain["score"], rtol=0, atol=1e-7, equal_nan=False)
