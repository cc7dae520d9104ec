"""The power series of all words' K, and the tails that follow from it, against automata and the plain recursion.

SPATT_SEEDS=0-2000 runs more cases than the usual few.
"""

import os

import numpy as np
import plain_recursion
import pytest
from nulls import null_of, random_table
from pipeline_nulls import null_and_rows, random_options, random_records, write_records

import spatt
from spatt.methods.inversion import log_tails
from spatt.patterns.families import all_words
from spatt.pmc.automaton.pattern_laws import PatternLaws
from spatt.pmc.words import word_laws
from spatt.pmc.words.neighbourhoods import Neighbourhoods
from spatt.pmc.words.series_tails import Tails

SEEDS = range(*map(int, os.environ.get("SPATT_SEEDS", "0-24").split("-")))


def by_series(laws, counts, upper):
    logs = np.full(laws.rows, np.nan)
    if laws._has_series:
        asked = Tails(laws.null, laws.shortest, log_tails, counts, laws.means(), upper, True)
        word_laws._by_series(asked, laws._series, logs)
    return logs


def compare_with_automata(random, null, families, rows=10):
    """The share of some rows that the series served."""
    families = families.take(np.append([0, 17], random.integers(len(families.words), size=rows - 2)))
    automata = [PatternLaws(null, families.pattern(row)) for row in range(rows)]
    means = np.array([each.means()[0] for each in automata])
    counts = (means * np.exp(random.normal(0, 0.4, rows)) + random.choice([0, 0, 1, 2, 5], rows)).astype(np.int64)
    upper = (counts > means) ^ (random.random(rows) < 0.2)
    (laws,) = word_laws.word_batches(null, families, counts, 1)
    np.testing.assert_allclose(laws.means(), means, rtol=1e-8)
    np.testing.assert_allclose(laws.variances(), [each.variances()[0] for each in automata], rtol=1e-7)
    found = by_series(laws, counts, upper)
    for row in np.flatnonzero(~np.isnan(found)):
        expected = automata[row].tails(log_tails, counts[[row]], upper[[row]], exactly=True)[0]
        assert found[row] == pytest.approx(expected, abs=2e-7), (row, counts[row], means[row])
    return np.mean(~np.isnan(found))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", SEEDS)
def test_random_inputs_and_options(seed, tmp_path, monkeypatch):
    random = np.random.default_rng([seed, 5])
    path, options = write_records(tmp_path / "in.fa", random_records(random)), random_options(random)
    compare_with_automata(random, *null_and_rows(monkeypatch, path, **options))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("start", ["stationary", "fitted", "observed"])
@pytest.mark.parametrize("phases", [1, 3])
def test_the_series_serves_most_words(start, phases, tmp_path, monkeypatch):
    random = np.random.default_rng(3)
    path = write_records(tmp_path / "in.fa", random_records(random))
    null, families = null_and_rows(monkeypatch, path, length=8, order=1, phases=phases, start=start, fit="gc")
    assert compare_with_automata(random, null, families) >= 0.8


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", SEEDS[::4])
def test_words_with_a_mismatch(seed, tmp_path, monkeypatch):
    random = np.random.default_rng([seed, 7])
    path, options = write_records(tmp_path / "in.fa", random_records(random)), random_options(random)
    options |= {"length": int(random.integers(7, 10)), "order": int(random.integers(3)), "phases": 1 + seed % 3 // 2}
    options.pop("phase", None)
    null, families = null_and_rows(monkeypatch, path, **options)
    compare_with_automata(random, null, Neighbourhoods(*families), 6)


@pytest.mark.parametrize("both_strands", [False, True])
def test_a_table_with_a_mismatch_has_the_rows_of_its_patterns(both_strands, tmp_path):
    path = write_records(tmp_path / "in.fa", ["".join(np.random.default_rng(0).choice(list("abc"), 3000))])
    options = {"alphabet": "abc:bac", "mismatches": 1, "both_strands": both_strands, "order": 1}
    table = spatt.exact(path, length=6, **options)
    for row in range(0, len(table["pattern"]), 61):
        alone = spatt.exact(path, patterns=table["pattern"][row].partition("|")[0], **options)
        assert table["score"][row] == pytest.approx(alone["score"][0], abs=2e-7)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("start", ["stationary", "fitted"])
@pytest.mark.parametrize(("repeat", "copies", "letters"), [("a", 120, 300), ("ttaggg", 400, 1500)])
def test_a_chain_that_sticks(start, repeat, copies, letters, tmp_path, monkeypatch):
    random = np.random.default_rng(1)
    records = ["".join(random.choice(list("acgt"), letters)) + repeat * random.integers(20, copies) for _ in range(20)]
    null, families = null_and_rows(
        monkeypatch, write_records(tmp_path / "in.fa", records), length=7, order=3, start=start
    )
    assert compare_with_automata(random, null, families) >= 0.7


def words_overlap(words):
    """By all but one or two letters, which the series leaves to the roots."""
    return any(one[lag:] == other[:-lag] for one in words for other in words for lag in (1, 2))


@pytest.mark.parametrize("seed", range(8))
def test_against_the_plain_recursion(seed):
    random = np.random.default_rng([seed, 6])
    table, lengths = random_table(random, 4, random.integers(3), (10, 30)), [9, 30, int(random.integers(200, 900))]
    null = null_of("acgt:tgca", table, lengths)
    families = all_words(null.alphabet, 7, random.random() < 0.5)
    families = families.take(np.full(4, random.integers(len(families.words))))
    words = plain_recursion.words_of(families.pattern(0))
    lower, upper = plain_recursion.log_tails(
        plain_recursion.of_sum(plain_recursion.segment_laws(words, table, lengths))
    )
    counts = np.arange(4)
    (laws,) = word_laws.word_batches(null, families, counts, 1)
    found = by_series(laws, counts, counts > 0)
    is_served = ~np.isnan(found)
    assert is_served[:2].all() or words_overlap(words)
    np.testing.assert_allclose(found[is_served], np.append(lower[0], upper[1:4])[is_served], rtol=0, atol=1e-7)
