"""Words under chains with large tables, against their automata under the whole model.

SPATT_SEEDS=0-2000 runs more cases than the usual few.
"""

import os
import weakref

import numpy as np
import pytest
from nulls import null_of, random_table
from pipeline_nulls import null_and_rows, random_options, random_records, write_records

from spatt.methods.inversion import log_tails
from spatt.models.markov import MarkovChain
from spatt.patterns.families import all_words
from spatt.pmc.automaton.pattern_laws import PatternLaws
from spatt.pmc.automaton.word_automata import WordAutomata
from spatt.pmc.mixing import mixing_steps
from spatt.pmc.words import chain_series, ends, parts, word_form, word_laws
from spatt.pmc.words.chain_by_chain import ChainByChain
from spatt.pmc.words.deviation_bounds import last_steps
from spatt.pmc.words.rough_deviations import RoughDeviations
from spatt.pmc.words.sparse_deviations import SparseChain

SEEDS = range(*map(int, os.environ.get("SPATT_SEEDS", "0-24").split("-")))


@pytest.fixture
def at_any_order(monkeypatch):
    monkeypatch.setattr(parts, "_FEW_CONTEXTS", 0)
    monkeypatch.setattr(parts, "_MANY_CONTEXTS", 0)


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
    assert isinstance(laws, ChainByChain)
    found = laws.tails(log_tails, counts, upper, exactly=True)
    others = laws.tails(log_tails, 3 * counts + 30, np.ones(60, bool), exactly=True)
    for row in range(8):
        expected = PatternLaws(null, families.pattern(row)).tails(
            log_tails, np.array([counts[row], 3 * counts[row] + 30]), np.array([upper[row], True]), exactly=True
        )
        np.testing.assert_allclose([found[row], others[row]], expected, rtol=0, atol=4e-7)


@pytest.mark.parametrize("both_strands", [False, True])
def test_rough_deviations_that_do_not_fit_are_found_in_shares(both_strands, monkeypatch):
    random = np.random.default_rng(3)
    null = null_of("acgt:tgca", random_table(random, 4, 6, (3,)), [200_000])
    families = all_words(null.alphabet, 9, both_strands).take(slice(0, None, 61))
    counts, sizes = random.poisson(2, len(families.words)) + 1, []

    def spy(chain, pairs, lasts, threads):
        sizes.append((lasts + 1).sum())
        return RoughDeviations(chain, pairs, lasts, threads)

    monkeypatch.setattr(chain_series, "RoughDeviations", spy)
    (laws,) = word_laws.word_batches(null, families, counts, 2)
    whole = laws.tails(log_tails, counts, counts > laws.means(), exactly=True)
    monkeypatch.setattr(chain_series, "_ROUGH_AT_ONCE", sizes[0] // 4)
    np.testing.assert_allclose(laws.tails(log_tails, counts, counts > laws.means(), True), whole, rtol=0, atol=1e-7)
    assert max(sizes[1:]) < sizes[0] / 3


def test_a_large_chain_that_mixes_slowly_keeps_the_all_words_form():
    table = random_table(np.random.default_rng(2), 4, 7, (30,))
    table[0] = [0.97, 0.01, 0.01, 0.01]
    null = null_of("acgt:tgca", table, [50_000])
    form = word_form.WordForm.of(null, all_words(null.alphabet, 9, False).take(slice(0, 9)), 5)
    assert form.has_series
    assert form.sources[0].steps > word_form.LONGEST_REACH


def test_a_batch_of_impossible_words_has_no_variance():
    table = np.tile([0.3, 0.3, 0, 0.4], (4**6, 1))
    null = null_of("acgt:tgca", table, [50_000])
    families = all_words(null.alphabet, 8, False).take(np.arange(10) + 2 * 4**7)  # they begin with g
    (laws,) = word_laws.word_batches(null, families, np.zeros(10, np.int64), 1)
    assert isinstance(laws, ChainByChain)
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
    assert isinstance(laws, ChainByChain)
    (expected,) = PatternLaws(null, families.pattern(0)).tails(log_tails, counts[:1], upper[:1], exactly=True)
    assert laws.tails(log_tails, counts, upper, exactly=True)[0] == pytest.approx(expected, abs=4e-7)


def test_single_precision_yields_to_a_rare_tandem_repeat():
    random = np.random.default_rng(1)
    table = random_table(random, 4, 6, (30,))
    letters = np.tile(random.integers(4, size=13), 2)
    words = np.lib.stride_tricks.sliding_window_view(letters, 10)[:13] @ 4 ** np.arange(9, -1, -1)
    contexts, following = np.divmod(words // 4**3, 4)
    table.reshape(4, -1)[:, contexts] *= 0.01  # the ways into the repeat
    table[contexts] = np.where(np.arange(4) == following[:, None], 0.85, 0.05)
    null = null_of("acgt:tgca", table / table.sum(axis=1, keepdims=True), [70_000_000])
    families = all_words(null.alphabet, 10, False).take(np.append(words[:2], 12345))
    counts, upper = np.array([1100, 40, 90]), np.array([True, False, True])
    (laws,) = word_laws.word_batches(null, families, counts, 1)
    assert isinstance(laws, ChainByChain)
    expected = [
        PatternLaws(null, families.pattern(row)).tails(log_tails, counts[[row]], upper[[row]], exactly=True)[0]
        for row in range(3)
    ]
    np.testing.assert_allclose(laws.tails(log_tails, counts, upper, exactly=True), expected, rtol=0, atol=1.5e-6)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", SEEDS[::4])
def test_rough_deviations_under_bins_and_ends(seed, tmp_path, monkeypatch, at_any_order):
    random = np.random.default_rng([seed, 8])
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
    (laws,) = word_laws.word_batches(null, some.take(rows), counts, 1 + seed % 3)
    expected = [each.tails(log_tails, counts[[at]], upper[[at]], exactly=True)[0] for at, each in enumerate(automata)]
    np.testing.assert_allclose(laws.tails(log_tails, counts, upper, exactly=True), expected, rtol=0, atol=1.5e-6)
    np.testing.assert_allclose(laws.variances(), [each.variances()[0] for each in automata], rtol=1e-7, atol=1e-30)


def random_text(random, letters, share_of_gc=0.5):
    return "".join(
        random.choice(list("acgt"), letters, p=np.array([1, 0, 0, 1]) / 2 + np.array([-1, 1, 1, -1]) * share_of_gc / 2)
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("start", "renewal"), [("stationary", False), ("stationary", True), ("fitted", False)])
def test_only_the_chain_of_a_tandem_repeat_takes_automata(start, renewal, tmp_path, monkeypatch, at_any_order):
    random = np.random.default_rng(4)
    unit = "gcggcgccgagcccgtcg"
    repeat = np.array(list(unit * 280))
    repeat[random.integers(len(repeat), size=6)] = "a"
    if renewal:  # it needs a root for some words under every chain, so this one must forget its phase
        repeat = np.delete(repeat, random.integers(len(repeat), size=200))
    records = [random_text(random, 20_000, 0.4), random_text(random, 20_000, 0.55), "".join(repeat)]
    options = {"length": 7, "order": 4, "fit": "gc", "start": start, "renewal": renewal}
    null, families = null_and_rows(monkeypatch, write_records(tmp_path / "in.fa", records), **options)
    words = [(2 * unit)[first : first + 7] for first in (0, 5, 11)] + ["aaaaaaa", "acgtacc"]
    families = families.take(np.array([int(word.translate(str.maketrans("acgt", "0123")), 4) for word in words]))
    automata = [PatternLaws(null, families.pattern(row)) for row in range(len(words))]
    means = np.concatenate([each.means() for each in automata])
    counts = (means + np.array([4, -9, 7, 9, 3])).astype(np.int64)
    letters, build = set(), WordAutomata.__init__

    def spy(self, null, families):
        letters.add(null.trials(1))
        build(self, null, families)

    monkeypatch.setattr(WordAutomata, "__init__", spy)
    (laws,) = word_laws.word_batches(null, families, counts, 2)
    found = laws.tails(log_tails, counts, counts > means, exactly=True)
    assert letters == {len(repeat)}
    expected = [
        each.tails(log_tails, counts[[at]], (counts > means)[[at]], True)[0] for at, each in enumerate(automata)
    ]
    np.testing.assert_allclose(found, expected, rtol=0, atol=4e-7)
    np.testing.assert_allclose(laws.variances(), [each.variances()[0] for each in automata], rtol=1e-7)


@pytest.mark.filterwarnings("ignore")
def test_the_tables_of_one_chain_are_held_at_a_time(tmp_path, monkeypatch, at_any_order):
    random = np.random.default_rng(5)
    records = [random_text(random, 500, share) for share in (0.3, 0.5, 0.7) for _ in range(10)]
    path = write_records(tmp_path / "in.fa", records)
    null, families = null_and_rows(monkeypatch, path, length=6, order=3, fit="gc", start="fitted")
    tables, held, compute = [], [], ends.in_the_limit

    def spy(*arguments):
        held.append(sum(table() is not None for table in tables))
        chain, terms = compute(*arguments)
        tables.append(weakref.ref(terms.arrivals))
        return chain, terms

    monkeypatch.setattr(ends, "in_the_limit", spy)
    counts = np.full(64, 3)
    (laws,) = word_laws.word_batches(null, families.take(np.arange(64) * 63), counts, 1)
    laws.tails(log_tails, counts, counts > 0, exactly=True)
    assert len(held) > len(null.background.chains) >= 3  # the word aaaaaa needs them again
    assert not any(held)


@pytest.mark.parametrize(("letters", "order"), [(2, 1), (2, 11), (3, 4), (4, 2), (4, 6), (5, 3), (20, 1), (20, 2)])
@pytest.mark.parametrize("tolerance", [3, 0.03, 1e-4])
def test_rough_deviations_against_powers_of_the_table(letters, order, tolerance):
    random = np.random.default_rng([letters, order])
    table = random_table(random, letters, order, (3,))
    chain, contexts = MarkovChain(table[None]), letters**order
    sources = random.integers(contexts, size=12)
    # Many sources share some targets, and other targets are alone in their group.
    targets = np.append(np.arange(0, contexts, max(1, contexts // letters**2)), random.integers(contexts, size=9))
    pairs = np.unique(targets[:, None] * contexts + sources)
    check_deviations(chain, pairs, tolerance * np.exp(random.exponential(size=len(pairs))))


@pytest.mark.parametrize(("letters", "order", "length"), [(2, 10, 220), (4, 5, 700), (20, 2, 600)])
@pytest.mark.parametrize("tolerance", [3, 0.003])
def test_deviations_of_a_sparse_chain_against_powers_of_the_table(letters, order, length, tolerance):
    random, contexts = np.random.default_rng([letters, order]), letters**order
    circle = np.resize(random.integers(letters, size=length), length + order)
    words = np.lib.stride_tricks.sliding_window_view(circle, order + 1) @ letters ** np.arange(order, -1, -1)
    table = np.bincount(words, minlength=contexts * letters).reshape(contexts, letters).astype(float)
    table[~table.any(axis=1)] = 1
    chain = MarkovChain((table / table.sum(axis=1, keepdims=True))[None])
    pairs = np.unique(words[:40, None] % contexts * contexts + words[:12] // letters)
    assert SparseChain.of(chain)
    check_deviations(chain, pairs, tolerance * np.exp(random.exponential(size=len(pairs))))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("start", ["stationary", "fitted"])
def test_a_sparse_chain_on_both_strands(start, tmp_path, monkeypatch, at_any_order):
    """Most partners of its words are impossible."""
    text = random_text(np.random.default_rng(6), 700)
    path = write_records(tmp_path / "in.fa", [text + text[:30]])
    null, families = null_and_rows(monkeypatch, path, length=7, order=5, both_strands=True, start=start, fit="all")
    families, sweeps, follow = families.take(slice(0, None, 3)), [], SparseChain.follow
    monkeypatch.setattr(SparseChain, "follow", lambda *arguments: sweeps.append(follow(*arguments)))
    counts = np.full(len(families.words), 3)
    (laws,) = word_laws.word_batches(null, families, counts, 2)
    found = laws.tails(log_tails, counts, counts > 0, exactly=True)
    assert sweeps
    for row in np.argsort(-laws.means())[[0, 20, 150]]:
        (expected,) = PatternLaws(null, families.pattern(row)).tails(log_tails, counts[:1], counts[:1] > 0, True)
        assert found[row] == pytest.approx(expected, abs=4e-7)


def check_deviations(chain, pairs, tolerances):
    (table,), (stationary,), steps = chain.transitions, chain.stationary, mixing_steps(chain, 1e-9, 2000)
    contexts, letters = table.shape
    found = RoughDeviations(chain, pairs, last_steps(chain, pairs, tolerances, steps, 2), 2).table(
        np.arange(len(pairs))
    )
    targets, sources = map(np.unique, np.divmod(pairs, contexts))
    laws, expected = np.eye(contexts)[sources], np.empty((len(pairs), steps))
    for step in range(1 - chain.order, steps):
        laws = (laws[:, :, None] * table).reshape(len(laws), letters, contexts).sum(axis=1)
        expected[:, max(0, step)] = (laws - stationary)[:, targets].T.ravel()
    expected[:, : found.shape[1]] -= found
    assert (np.abs(expected).sum(axis=1) < tolerances * stationary[pairs // contexts]).all()
