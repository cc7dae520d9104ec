"""The all-dyads form, against each dyad's automaton and against the plain recursion.

SPATT_SEEDS=0-2000 runs more cases than the usual few.
"""

import os

import numpy as np
import pytest
from pipeline_nulls import null_and_rows, write_records

import spatt
from spatt.counting.runs import single_run
from spatt.methods.inversion import log_tails
from spatt.patterns.families import spell
from spatt.pmc.automaton.pattern_laws import PatternLaws
from spatt.pmc.words.dyad_repeats import RepeatRow
from spatt.pmc.words.dyad_rows import DyadRows
from spatt.pmc.words.dyad_tables import dyad_tables
from spatt.pmc.words.word_laws import WordLaws

SEEDS = range(*map(int, os.environ.get("SPATT_SEEDS", "0-10").split("-")))
pytestmark = pytest.mark.filterwarnings("ignore")


def peaks(random, lengths=(120, 500), records=150, primer=""):
    """Of any composition, some with a repeat, and some with a gap that cuts off a few letters."""
    for _ in range(records):
        text = "".join(random.choice(list("acgt"), random.integers(*lengths), p=random.dirichlet(np.full(4, 40))))
        text += str(random.choice(["a", "ca", "gat"])) * int(random.integers(12) * (random.random() < 0.1))
        text = primer * (random.random() < 0.8) + text + primer * (random.random() < 0.3)
        yield text[:25] + "n" + text[25:] if random.random() < 0.02 else text


def random_case(random, tmp_path, monkeypatch, starts, **options):
    """With 30 of its rows. The first begin with a run of one letter, and so overlap themselves."""
    half, start = int(random.integers(3, 5)), str(random.choice(starts))
    lengths, records = [((120, 500), 150), ((8, 40), 1500), ((20_000, 30_000), 4)][random.integers(3)]
    is_circular = records == 4 and start == "stationary" and not options and random.random() < 0.5
    null, families = null_and_rows(
        monkeypatch,
        write_records(tmp_path / "in.fa", peaks(random, lengths, records, "atg" * (start != "stationary"))),
        dyads=half,
        gaps=[int(random.integers(1, 7))],
        order=int(random.integers(3 if start == "observed" else 4)),
        both_strands=bool(random.random() < 0.6),
        fit=str(random.choice(["all", "all" if start == "observed" else "gc"])),
        start=start,
        circular=is_circular,
        **options,
    )
    families = families.take(np.append(random.integers(300, size=10), random.integers(len(families.words), size=20)))
    automata = [PatternLaws(null, families.pattern(row)) for row in range(30)]
    return null, families, automata, np.array([(each.means()[0], each.variances()[0]) for each in automata])


@pytest.mark.parametrize("seed", SEEDS)
def test_counts_against_automata(seed, tmp_path, monkeypatch):
    random = np.random.default_rng([seed, 7])
    null, families, automata, moments = random_case(random, tmp_path, monkeypatch, ["stationary", "fitted", "observed"])
    means = moments[:, 0].copy()
    rows = DyadRows(null, families, means)
    np.testing.assert_allclose(rows.moments(), moments, rtol=1e-8)
    counts = random.poisson(means * random.choice([0.2, 1, 1, 1.5, 4], 30))
    upper, radii = counts > means, 1.001 + np.maximum(1, counts / means * (counts > 1))
    found = rows.series(counts, np.arange(30), np.stack([radii, radii])).log_tails(counts, upper)
    expected = [each.tails(log_tails, counts[[row]], upper[[row]], True)[0] for row, each in enumerate(automata)]
    served = ~np.isnan(found)
    assert served.mean() > 0.6
    np.testing.assert_allclose(found[served], np.array(expected)[served], rtol=0, atol=1e-6)


@pytest.mark.parametrize("seed", SEEDS)
def test_presence_against_automata(seed, tmp_path, monkeypatch):
    random = np.random.default_rng([seed, 8])
    null, families, _, expected = random_case(random, tmp_path, monkeypatch, ["stationary", "fitted"], presence=True)
    counts = random.poisson(expected[:, 0]).clip(max=null.trials(families.span))
    found = DyadRows(null, families, None, counts).moments()
    served = ~np.isnan(found[:, 0])
    assert families.length == 6 or served.mean() > 0.6
    errors = np.abs(found / expected - 1)[served]
    assert (errors * (10 + np.abs(counts - expected[:, 0]))[served, None] < 1e-6).all()


@pytest.mark.parametrize(("both_strands", "start"), [(False, "fitted"), (True, "stationary")])
def test_tails_against_the_plain_recursion(both_strands, start, tmp_path, monkeypatch):
    path = write_records(tmp_path / "in.fa", peaks(np.random.default_rng(1), (60, 64), 300, "atg"))
    null, families = null_and_rows(monkeypatch, path, dyads=3, gaps=[2], both_strands=both_strands, start=start)
    families = families.take(np.arange(70, 2000, 400))
    automata = [PatternLaws(null, families.pattern(row)) for row in range(5)]
    means, counts = np.array([each.means()[0] for each in automata]), np.array([0, 2, 9, 25, 40])
    law = DyadRows(null, families, means).series(counts, np.arange(5), np.tile(2 + counts / means, (2, 1)))
    expected = [each._by_recursion(True, n, n > mean) for each, n, mean in zip(automata, counts, means, strict=True)]
    np.testing.assert_allclose(law.log_tails(counts, counts > means), expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("lengths", "records", "options"),
    [
        ((20, 90), 200, {"both_strands": True, "order": 2}),
        ((120, 500), 40, {"order": 3, "start": "fitted"}),
        ((300_000, 300_001), 1, {"order": 0, "circular": True}),
        ((20_000, 30_000), 2, {"both_strands": True, "order": 1, "fit": "record"}),
    ],
)
def test_repeats_by_their_paths(lengths, records, options, tmp_path, monkeypatch):
    """Under its own chain, a record of one letter takes its automaton, and the others their paths."""
    texts = [*peaks(np.random.default_rng(3), lengths, records, "atg"), *["a" * 40] * ("fit" in options)]
    options = {"dyads": 3, "gaps": [7], "start": "stationary", "fit": "all"} | options
    null, families = null_and_rows(monkeypatch, write_records(tmp_path / "in.fa", texts), **options)
    repeats = [int(word, 4) for word in ("000000", "101010", "121121")]  # AAA AAA, CAC ACA, CGC CGC
    families = families.take(np.flatnonzero(np.isin(families.words, repeats)))
    automata = [PatternLaws(null, families.pattern(row)) for row in range(len(families.words))]
    means = np.array([each.means()[0] for each in automata])
    for row, (automaton, mean) in enumerate(zip(automata, means, strict=True)):
        counts = np.array([max(0, mean - np.sqrt(mean)), mean + 1 + 2 * np.sqrt(mean)], int)
        rows = DyadRows(null, families, means)
        found = [rows.repeat_tail(row, log_tails, count, count > mean, True) for count in counts.tolist()]
        np.testing.assert_allclose(found, automaton.tails(log_tails, counts, counts > mean, True), rtol=0, atol=2e-6)


def test_a_wide_repeat_needs_no_automaton(tmp_path):
    """It would pass the limit. The chain never draws T, so one strand has the law of both."""
    letters = np.random.default_rng(4).choice(list("acg"), (30, 100), p=[0.25, 0.4, 0.35])
    path = write_records(tmp_path / "in.fa", map("".join, letters))
    options = {"order": 1, "start": "stationary", "fit": "all"}
    table = spatt.exact(path, dyads=3, gaps=[12], both_strands=True, max_states=1000, **options)
    scores = dict(zip(table["pattern"], table["score"], strict=True))
    (alone,) = spatt.exact(path, patterns=["AAA.(12)AAA"], **options)["score"]
    assert scores["AAA.(12)AAA|TTT.(12)TTT"] == pytest.approx(alone, abs=1e-6)


def test_the_records_with_a_repeat(tmp_path, monkeypatch):
    """The chain of the last record takes its automaton."""
    path = write_records(tmp_path / "in.fa", [*peaks(np.random.default_rng(5), (30, 400), 4), "a" * 20 + "c" + "a" * 9])
    options = {"dyads": 3, "gaps": [7], "order": 1, "both_strands": True, "fit": "record", "presence": True}
    null, families = null_and_rows(monkeypatch, path, **options)
    family = families.take(slice(1))
    automaton, repeat = PatternLaws(null, family.pattern(0)), RepeatRow(null, dyad_tables(null, family), family)
    assert repeat.presence(4).moments()[0] == pytest.approx([automaton.means()[0], automaton.variances()[0]], rel=2e-7)


@pytest.mark.parametrize("seed", [10, 19, 20])
def test_far_tails_of_unlike_records_with_a_repeat(seed, tmp_path, monkeypatch):
    """Long records all but surely hold it, and short ones hardly ever, so neither kind moves the mean much."""
    random = np.random.default_rng(seed)
    lengths = [*random.integers(20, 100, 100), 30_000]
    texts = ["".join(random.choice(list("acgt"), each, p=random.dirichlet(np.full(4, 20)))) for each in lengths]
    options = {"dyads": 3, "gaps": [10], "order": 0, "start": "stationary", "fit": "gc", "presence": True}
    null, families = null_and_rows(monkeypatch, write_records(tmp_path / "in.fa", texts), **options)
    family, counts = families.take(slice(1)), np.array([0, 30, 101])
    expected = PatternLaws(null, family.pattern(0)).tails(log_tails, counts, counts > 0, True)
    for count, wanted in zip(counts[:, None], expected, strict=True):
        law = RepeatRow(null, dyad_tables(null, family), family).presence(count[0])
        assert log_tails(law, count, law.moments()[:, 0], count > 0) == pytest.approx([wanted], rel=0, abs=2e-6)


def test_a_repeat_whose_lower_tail_moves_little_by_chance(tmp_path, monkeypatch):
    path = write_records(tmp_path / "in.fa", ["a" * 36 + "c" * 32 + "t" * 10 + "g" * 22])
    null, families = null_and_rows(monkeypatch, path, dyads=3, gaps=[13], order=0, start="stationary")
    null.runs = single_run(30_000, null.rules)
    null._shared.clear()
    null._trials.clear()
    assert_as_by_automaton(null, families, "AAAAAA", 31)


def test_rare_letters_make_overlaps_weigh_more(tmp_path, monkeypatch):
    """One more occurrence may then overlap two that seem to have nothing to do with each other."""
    text = "".join(np.random.default_rng(2).choice(list("acgt"), 50_000, p=[0.41, 0.09, 0.09, 0.41]))
    options = {"dyads": 3, "gaps": [3], "both_strands": True, "order": 1}
    null, families = null_and_rows(monkeypatch, write_records(tmp_path / "in.fa", [text]), **options)
    null.runs = single_run(20_000_000, null.rules)
    null._shared.clear()
    weak = np.isin(spell(families.words, 4, 6), [0, 3]).sum(axis=1)
    families = families.take(np.flatnonzero(weak <= 1))
    automata = [PatternLaws(null, families.pattern(row)) for row in range(len(families.words))]
    means = np.array([each.means()[0] for each in automata])
    counts, upper = np.minimum(2 * means, 500).astype(int), np.ones(len(means), bool)
    law = DyadRows(null, families, means).series(counts, np.arange(len(means)), np.tile(2 + counts / means, (2, 1)))
    found = law.log_tails(counts, upper)
    expected = np.array([each.tails(log_tails, counts[[row]], upper[:1], True)[0] for row, each in enumerate(automata)])
    assert np.isnan(found).mean() < 0.1 and np.nanmax(np.abs(found - expected)) < 1e-6


@pytest.mark.parametrize(("order", "chances"), [(1, [0.25] * 4), (2, [0.28, 0.52, 0.13, 0.07])])
def test_counts_of_0_beside_a_record_of_repeats(order, chances, tmp_path):
    """Its chain mixes slowly, so all chains have many links, and a dense dyad's root multiplies their rounding."""
    text = "".join(np.random.default_rng(0).choice(list("acgt"), 20_000, p=chances))
    path = write_records(tmp_path / "in.fa", [text, "a" * 40 + "c" + "at" * 30])
    options = {"fit": "record", "order": order, "start": "stationary", "both_strands": order == 1, "nobs": 0}
    table = spatt.exact(path, dyads=2, gaps=[1 + 2 * order], **options)
    scores = {label.partition("|")[0]: score for label, score in zip(table["pattern"], table["score"], strict=True)}
    labels = [label for label in scores if label.startswith(("AA", "AC"))]
    alone = spatt.exact(path, patterns=labels, **options)
    assert sorted(alone["score"]) == pytest.approx(sorted(scores[label] for label in labels), abs=1e-6)


def assert_as_by_automaton(null, families, word, count):
    """That row's tail, however a table of dyads finds it."""
    code = int(word.translate(str.maketrans("ACGT", "0123")), 4)
    family, counts = families.take(np.flatnonzero(families.words == code)), np.array([count])
    automaton = PatternLaws(null, family.pattern(0))
    means = automaton.means().copy()
    found = WordLaws(null, family, means, None, counts).tails(log_tails, counts, counts > means, True)
    assert found == pytest.approx(automaton.tails(log_tails, counts, counts > means, True), rel=0, abs=2e-6)


def test_a_short_record_that_can_hardly_lack_the_dyad(tmp_path, monkeypatch):
    """Its G(0) is lost in the rounding of G - 1."""
    random = np.random.default_rng(0)
    letters = [random.choice(list("acgt"), 20_000), random.choice(list("acgt"), 300, p=[0.65, 0.06, 0.2, 0.09])]
    options = {"dyads": 2, "gaps": [6], "order": 1, "both_strands": True, "start": "stationary", "fit": "record"}
    null, families = null_and_rows(monkeypatch, write_records(tmp_path / "in.fa", map("".join, letters)), **options)
    assert_as_by_automaton(null, families, "GAAA", 0)


def test_a_series_whose_last_term_is_small_by_chance(tmp_path, monkeypatch):
    """So far in the tail, the series of log G in z has not died away."""
    text = "".join(np.random.default_rng(0).choice(list("acgt"), 200_000, p=[0.33, 0.21, 0.23, 0.23]))
    options = {"dyads": 2, "gaps": [1], "order": 0, "both_strands": True, "start": "stationary"}
    null, families = null_and_rows(monkeypatch, write_records(tmp_path / "in.fa", [text]), **options)
    assert_as_by_automaton(null, families, "AAAT", 9269)


@pytest.mark.parametrize(
    ("test", "options"),
    [
        (spatt.sspatt, {"dyads": 4, "presence": True, "both_strands": True}),
        (spatt.exact, {"dyads": 3, "presence": True}),
        (spatt.exact, {"dyads": 3, "both_strands": True, "tail": "under"}),
        (spatt.exact, {"dyads": 2, "order": 1}),
        (spatt.exact, {"dyads": 3, "circular": True}),
        (spatt.gaussian, {"dyads": 3, "start": "fitted"}),
        (spatt.gaussian, {"dyads": 2, "order": 3}),
    ],
)
def test_a_table_of_dyads_has_the_rows_of_its_patterns(test, options, tmp_path):
    records = list(peaks(np.random.default_rng(0), records=600))
    path = write_records(tmp_path / "in.fa", ["".join(records).replace("n", "")] if "circular" in options else records)
    options = {"order": 2, "start": "stationary", "fit": "all"} | options
    table = test(path, dyads=options.pop("dyads"), gaps=[3], **options)
    scores = dict(list(zip(table["pattern"], table["score"], strict=True))[:: len(table["score"]) // 12])
    alone = test(path, patterns=[label.partition("|")[0] for label in scores], **options)
    assert sorted(alone["score"]) == pytest.approx(sorted(scores.values()), abs=5e-7)
