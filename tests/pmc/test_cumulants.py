"""The power series of all words' K, and the tails that follow from it, against automata and the plain recursion.

SPATT_SEEDS=0-2000 runs more cases than the usual few.
"""

import os

import numpy as np
import plain_recursion
import pytest
from nulls import null_of, random_table
from pipeline_nulls import null_and_rows, write_records

import spatt
from spatt.methods.inversion import log_tails
from spatt.patterns.families import all_words
from spatt.pmc.automaton.pattern_laws import PatternLaws
from spatt.pmc.words import rough_rows, word_form, word_laws
from spatt.pmc.words.neighbourhoods import Neighbourhoods

SEEDS = range(*map(int, os.environ.get("SPATT_SEEDS", "0-24").split("-")))


def random_records(random):
    """With a start, a stop, a composition and sometimes a repeat or a gap of their own."""
    lengths = [
        random.integers(300, 1500, 12),
        random.integers(5, 400, 60),
        np.full(150, random.integers(12, 120)),
        random.integers(5000, 20000, 2),
    ][random.integers(4)]
    by_phase, repeat = random.dirichlet(np.full(4, 15), 3), random.choice(["", "", "a", "ca", "ttaggg"])
    has_ends, in_codons = random.random(2) < 0.5
    for length in lengths // 3 * 3 if in_codons else lengths:
        chances = by_phase[np.arange(length) % 3] * np.tile([1, random.uniform(0.6, 1.6)], 2)[[0, 1, 3, 2]]
        codes = (chances.cumsum(axis=1) < random.random((length, 1)) * chances.sum(axis=1, keepdims=True)).sum(axis=1)
        text = "".join(np.array(list("acgt"))[codes]) + repeat * 3 * int(random.integers(0, 4))
        if random.random() < 0.1:
            cut = random.integers(len(text))
            text = text[:cut] + "n" + text[cut + 1 :]
        yield f"atg{text}taa" if has_ends else text


def random_options(random):
    options = {
        "length": int(random.integers(5, 9)),
        "order": int(random.integers(4)),
        "both_strands": bool(random.random() < 0.4),
        "start": str(random.choice(["stationary", "fitted", "fitted", "observed"])),
        "phases": int(random.choice([1, 1, 2, 3, 3, 7])),
        "fit": str(random.choice(["all", "all", "gc"])),
    }
    if options["phases"] > 1:
        options["both_strands"] &= random.random() < 0.5
        options |= {"phase": int(random.integers(options["phases"])) + 1} if random.random() < 0.3 else {}
    return options


def by_series(laws, counts, upper):
    logs = np.full(laws.rows, np.nan)
    if laws._has_series:
        laws._by_series(laws._series, logs, log_tails, counts, upper, exactly=True)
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


@pytest.mark.parametrize("both_strands", [False, True])
def test_rough_deviations_serve_a_high_order(both_strands):
    random = np.random.default_rng(2)
    null = null_of("acgt:tgca", random_table(random, 4, 6, (3,)), [200_000, 3000, 60, 9])
    families = all_words(null.alphabet, 8, both_strands)
    families = families.take(np.append(0, random.integers(len(families.words), size=59)))
    (plain,) = word_laws.word_batches(null, families, np.ones(60, np.int64), 1)
    counts = random.poisson(1.3 * plain.means())
    counts[1] = 900
    upper = counts > plain.means()
    (laws,) = word_laws.word_batches(null, families, counts, 1)
    assert laws.rough is not None
    found = laws.tails(log_tails, counts, upper, exactly=True)
    # Counts that it was not made for must not get its errors.
    others = laws.tails(log_tails, 3 * counts + 30, np.ones(60, bool), exactly=True)
    for row in range(8):
        expected = PatternLaws(null, families.pattern(row)).tails(
            log_tails, np.array([counts[row], 3 * counts[row] + 30]), np.array([upper[row], True]), exactly=True
        )
        np.testing.assert_allclose([found[row], others[row]], expected, rtol=0, atol=4e-7)


def test_a_batch_of_impossible_words_has_no_variance():
    table = np.tile([0.3, 0.3, 0, 0.4], (4**6, 1))
    null = null_of("acgt:tgca", table, [50_000])
    families = all_words(null.alphabet, 8, False).take(np.arange(10) + 2 * 4**7)  # they begin with g
    (laws,) = word_laws.word_batches(null, families, np.zeros(10, np.int64), 1)
    assert laws.rough is not None
    assert not laws.variances().any()


def test_single_precision_yields_to_a_chain_that_sticks():
    table = random_table(np.random.default_rng(2), 4, 6, (30,))
    table[0] = [0.95, 0.02, 0.02, 0.01]
    table[[1024, 2048, 3072]] = [0.7, 0.1, 0.1, 0.1]
    null = null_of("acgt:tgca", table, [4_000_000])
    families = all_words(null.alphabet, 9, False).take(np.arange(101, 109) * 1024)  # they end in aaaaa
    (plain,) = word_laws.word_batches(null, families, np.ones(8, np.int64), 1)
    counts, upper = (plain.means() + 230).astype(np.int64), np.ones(8, bool)
    (laws,) = word_laws.word_batches(null, families, counts, 1)
    assert laws.rough is not None
    (expected,) = PatternLaws(null, families.pattern(0)).tails(log_tails, counts[:1], upper[:1], exactly=True)
    assert laws.tails(log_tails, counts, upper, exactly=True)[0] == pytest.approx(expected, abs=4e-7)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", SEEDS[::4])
def test_rough_deviations_under_bins_and_ends(seed, tmp_path, monkeypatch):
    random = np.random.default_rng([seed, 8])
    monkeypatch.setattr(word_form, "_FEW_CONTEXTS", 0)
    monkeypatch.setattr(word_form, "_MANY_CONTEXTS", 0)
    monkeypatch.setattr(rough_rows, "_MISFITS", 1)
    path, options = write_records(tmp_path / "in.fa", random_records(random)), random_options(random)
    options |= {"length": int(random.integers(7, 10)), "order": int(random.integers(2, 6)), "phases": 1, "phase": None}
    null, families = null_and_rows(monkeypatch, path, **options)
    batches = word_laws.word_batches(
        null, some := families.take(random.integers(len(families.words), size=300)), np.ones(300, np.int64), 1
    )
    means = np.concatenate([each.means() for each in batches])
    rows = np.argsort(means)[[0, 100, 200, 280, 298, 299]]
    automata = [PatternLaws(null, some.pattern(row)) for row in rows]
    counts = random.poisson(1.5 * means[rows])
    upper = counts > means[rows]
    tails, moments = (next(word_laws.word_batches(null, some.take(rows), counts, 1)) for _ in range(2))
    expected = [each.tails(log_tails, counts[[at]], upper[[at]], exactly=True)[0] for at, each in enumerate(automata)]
    np.testing.assert_allclose(tails.tails(log_tails, counts, upper, exactly=True), expected, rtol=0, atol=1.5e-6)
    np.testing.assert_allclose(moments.variances(), [each.variances()[0] for each in automata], rtol=1e-7, atol=1e-30)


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
