"""--start fitted: its fit, its p-values in both forms of the core, its draws and its files, against enumeration."""

import itertools
import random as standard
from collections import Counter

import numpy as np
import pytest
from fitted_ends import segment_law
from model_support import fasta, sequences
from plain_matching import other_strand, plain_ends, random_pattern
from scipy.stats import chisquare

import spatt
from spatt import Text
from spatt.counting.rules import Rules
from spatt.models.formats.reading import read_model
from spatt.sequences.alphabet import parse_alphabet

ABC = "abc:bac"
pytestmark = pytest.mark.filterwarnings("ignore::spatt.SpattWarning")


def skewed_records(random, number, lengths):
    """With a start, an end and perhaps a repeat of their own, and letters that only begin or end a record."""
    heads, tails = (random.choice(["", "a", "cb", "c"], 2) for _ in range(2))
    inner = list(random.choice(["abc", "aabc", "ab"]))
    return [
        (random.choice(heads) + "".join(random.choice(inner, length)))[: length - len(tail)] + tail
        for length in random.choice(lengths, number)
        for tail in [random.choice(tails)[:length]]
    ]


def saved(tmp_path, records, alphabet=ABC, **options):
    spatt.model(Text(fasta(records)), alphabet=alphabet, start="fitted", save=tmp_path / "model", **options)
    return read_model(tmp_path / "model", parse_alphabet(alphabet))


def count_law(laws, records, rows, rules):
    law = np.ones(1)
    for length, copies in Counter(map(len, records)).items():
        counts = [len(list(plain_ends(rows, 0, [word], rules))) for word in laws[length]]
        for _ in range(copies):
            law = np.convolve(law, np.bincount(counts, list(laws[length].values())))
    return law


def assert_row(table, row, law):
    count, mean = table["observed"][row], law @ np.arange(len(law))
    assert table["expected"][row] == pytest.approx(mean, rel=1e-7, abs=1e-14)
    with np.errstate(divide="ignore"):
        score = -np.log10(law[count:].sum()) if count >= mean * (1 - 1e-11) else np.log10(law[: count + 1].sum())
    if abs(count - mean) > 1e-6 * mean:
        assert table["score"][row] == pytest.approx(score, abs=2e-6)


@pytest.mark.parametrize("seed", range(24))
def test_both_forms_agree_with_enumeration(seed, tmp_path):
    random = np.random.default_rng(seed)
    records = skewed_records(random, 25, [*random.choice([1, 2, 4, 5, 6], 3), 6])
    fit = {"order": seed % 3, "phases": 2 if seed % 8 == 7 else 1, "symmetric": seed % 5 == 4}
    fit["pseudocount"] = 0.5 * (seed % 7 == 6)
    model = saved(tmp_path, records, **fit)
    laws = {length: segment_law(model, length) for length in set(map(len, records))}
    rules = Rules(renewal=seed % 4 == 1, presence=seed % 4 == 2, phases=fit["phases"], phase=1 if seed == 15 else None)
    counting = {"renewal": rules.renewal, "presence": rules.presence, "phase": rules.phase and 2, "sort": "none"}
    options = {"alphabet": ABC, "start": "fitted", "both_strands": seed % 2 == 1, **fit, **counting}
    for length, nobs in (1, None), (3, None), (4, None), (3, 9):
        table = spatt.exact(Text(fasta(records)), length=length, nobs=nobs, **options)
        for row in random.choice(table.rows, 3):
            word = table["pattern"][row].partition("|")[0]
            rows = [(list(word), False, False)]
            law = count_law(laws, records, rows + other_strand(rows) * options["both_strands"], rules)
            assert_row(table, row, law)
            assert_row(spatt.exact(Text(fasta(records)), patterns=word, nobs=nobs, **options), 0, law)
    text, rows = random_pattern(standard.Random(seed))
    law = count_law(laws, records, rows + other_strand(rows) * options["both_strands"], rules)
    for nobs in None, 0, len(law) - 1, len(law):
        assert_row(spatt.exact(Text(fasta(records)), patterns=text, nobs=nobs, **options), 0, law)


def forward_law(model, lengths, word):
    """The plain recursion over positions and counts, for a word that is longer than the order."""
    (start, steps, end), order, size = model.ends[0], max(model.order, 1), len(word)
    target, states = int(word.translate(str.maketrans("abc", "012")), 3), np.arange(3**size)
    weights = np.zeros((3**size, max(lengths) + 1))
    weights[: 3**order, 0] = start[0]
    by_length = {}
    for length in range(order + 1, max(lengths) + 1):
        flows = weights[:, None] * steps[0, states % 3**order][:, :, None]
        weights = flows.reshape(3, 3**size, -1).sum(axis=0)
        weights /= weights.sum()
        if length >= size:
            weights[target] = np.roll(weights[target], 1)
        by_length[length] = end[0, states % 3**order] @ weights
    law = np.ones(1)
    for length in lengths:
        law = np.convolve(law, np.trim_zeros(by_length[length], "b") / by_length[length].sum())
    return law


@pytest.mark.parametrize("seed", range(12))
def test_long_segments_agree_with_the_plain_recursion(seed, tmp_path):
    random = np.random.default_rng(seed)
    records = skewed_records(random, 12, [[9, 40, 300], [120], [60, 700]][seed % 3])
    records = [each + ["", "ab" * 12, "c" * 20, ""][seed % 4] for each in records]
    options = {"alphabet": ABC, "start": "fitted", "order": seed // 4, "sort": "none"}
    model, lengths = saved(tmp_path, records, order=seed // 4), list(map(len, records))
    table = spatt.exact(Text(fasta(records)), length=4, **options)
    for row in [0, 80, *random.choice(81, 2)]:
        law = forward_law(model, lengths, table["pattern"][row])
        assert_row(table, row, law)
        assert_row(spatt.exact(Text(fasta(records)), patterns=table["pattern"][row], **options), 0, law)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("counting", [{}, {"both_strands": True}, {"renewal": True}, {"presence": True}], ids=str)
def test_all_words_agree_with_their_automata(seed, counting):
    random = np.random.default_rng(seed)
    text = Text(fasta(skewed_records(random, 200, [[12], [30, 31, 200], [80, 3000]][seed % 3])))
    options = {
        "alphabet": ABC,
        "start": ["fitted", "observed"][seed > 6],
        "order": seed % 4,
        "sort": "none",
        **counting,
    }
    words = spatt.exact(text, length=6, **options)
    rows = np.append(random.choice(words.rows, 12), [0, words.rows - 1])
    typed = spatt.exact(text, patterns=[label[:6] for label in words["pattern"][rows]], **options)
    assert words["expected"][rows] == pytest.approx(typed["expected"], rel=1e-8, abs=1e-14)
    assert words["score"][rows] == pytest.approx(typed["score"], abs=2e-7)


@pytest.mark.parametrize(("order", "phases"), [(0, 1), (1, 1), (3, 1), (2, 3)])
def test_the_fit_expects_what_it_was_fitted_on(order, phases):
    text = Text(fasta(skewed_records(np.random.default_rng(order), 300, [6, 30, 33, 900])))
    options = {"alphabet": ABC, "start": "fitted", "order": order, "phases": phases}
    contexts = ["".join(each) for each in itertools.product("abc", repeat=max(order, 1))]
    ends = [form.format(each) for each in contexts for form in ("<{}", "{}>")]
    for rows in {"length": order + 1}, {"patterns": ends}:
        table = spatt.sspatt(text, **rows, **options)
        assert table["expected"] == pytest.approx(table["observed"], rel=1e-6, abs=1e-6)


def test_dyads_have_the_means_of_their_automata():
    text = Text(fasta(skewed_records(np.random.default_rng(1), 100, [8, 30, 200])))
    for options in {"order": 1}, {"order": 2, "phases": 2, "phase": 1}:
        dyads = spatt.sspatt(text, alphabet=ABC, start="fitted", dyads=2, gaps=[0, 3], sort="none", **options)
        typed = spatt.gaussian(
            text, alphabet=ABC, start="fitted", patterns=dyads["pattern"][::7], sort="none", **options
        )
        assert dyads["expected"][::7] == pytest.approx(typed["expected"], rel=1e-9)


@pytest.mark.parametrize(("order", "phases"), [(0, 1), (2, 1), (1, 2)])
def test_draws_follow_the_law(order, phases, tmp_path):
    records = skewed_records(np.random.default_rng(5), 60, [1, 3, 5])
    model = saved(tmp_path, records, order=order, phases=phases)
    drawn = spatt.simulate(Text(fasta(records)), alphabet=ABC, model_file=tmp_path / "model", copies=200, seed=1)
    assert list(map(len, sequences(drawn))) == list(map(len, records)) * 200
    for length in 1, 3, 5:
        law, seen = segment_law(model, length), Counter(each for each in sequences(drawn) if len(each) == length)
        assert seen.keys() <= law.keys()
        expected = np.array(list(law.values())) * seen.total()
        assert len(law) == 1 or chisquare([seen[word] for word in law], expected).pvalue > 1e-3


def test_a_saved_model_gives_the_numbers_of_the_fit_and_can_be_taken_without_its_ends(tmp_path):
    text = Text(fasta(skewed_records(np.random.default_rng(2), 100, [20, 50])))
    spatt.model(text, alphabet=ABC, order=2, start="fitted", save=tmp_path / "model")
    assert (tmp_path / "model").read_text().startswith("spatt-model 2\n")
    for stored, fitted in (None, "fitted"), ("stationary", "stationary"):
        read = spatt.exact(text, alphabet=ABC, length=4, model_file=tmp_path / "model", start=stored)
        assert (
            read["score"].tolist() == spatt.exact(text, alphabet=ABC, length=4, order=2, start=fitted)["score"].tolist()
        )
