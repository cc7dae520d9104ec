"""`spatt conditional` against every sequence of small cases, shuffles of larger ones, and closed forms."""

import itertools
import math
import random
import re
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import hypergeom
from shuffles import shuffle_law

import spatt
from benchmarks.calibration import rates
from benchmarks.conditional import SCENARIOS
from spatt.methods import shuffle_tails, shuffle_words
from spatt.pmc.shuffle import graph

EXAMPLES = Path(__file__).parents[2] / "examples"
HIV, LAMBDA = EXAMPLES / "hiv1.fa", EXAMPLES / "lambda.fa"


def letters_of(path):
    return "".join(path.read_text().splitlines()[1:])


def text(*records):
    return spatt.Text("".join(f">r\n{record}\n" for record in records))


def occurrences(sequence, expression):
    return len(re.findall(f"(?=(?:{expression}))", sequence))


def check_row(table, law, row=0, tolerance=0.01):
    total, observed, score = sum(law.values()), table["observed"][row], table["score"][row]
    assert table["expected"][row] == pytest.approx(sum(count * n for count, n in law.items()) / total, rel=1e-3)
    side = 1 if observed >= table["expected"][row] * (1 - 1e-9) else -1
    tail = sum(n for count, n in law.items() if side * count >= side * observed) / total
    assert score == pytest.approx(-side * math.log10(tail), abs=tolerance)


def check_whole_law(records, words, order, **options):
    """Every point of `distribution`'s column is a difference of two tails, so they are summed again."""
    law = shuffle_law(records, set(words), order, **options)
    total, counts = sum(law.values()), range(min(law), max(law) + 1)
    table = spatt.distribution(text(*records), patterns="|".join(words), order=order, counts=counts, **options)
    truth = np.array([law[count] / total for count in counts])
    for side in (1, -1):
        errors = np.log10(table["conditional"][::side].cumsum() / truth[::side].cumsum())
        assert np.all(np.abs(errors) <= 0.01)


@pytest.mark.parametrize("order", [0, 1, 2])
def test_the_oracle_agrees_with_a_plain_list(order):
    def kept(sequence):
        return sequence[:order], Counter(sequence[at : at + order + 1] for at in range(len(sequence) - order))

    sequence = "AACACCAAACAC"
    alike = [each for each in map("".join, itertools.product("AC", repeat=12)) if kept(each) == kept(sequence)]
    assert shuffle_law([sequence], {"ACAC", "CAAA"}, order) == Counter(occurrences(each, "ACAC|CAAA") for each in alike)


@pytest.mark.parametrize(("order", "length", "size"), [(0, 2, 14), (0, 3, 12), (1, 3, 14), (1, 4, 13), (2, 4, 22)])
@pytest.mark.parametrize("both", [False, True])
def test_every_word_of_a_short_sequence(order, length, size, both):
    sequence = "".join(random.Random(size + both).choices("ACGT", (4, 1, 1, 3), k=size))
    table = spatt.conditional(text(sequence), length=length, order=order, both_strands=both)
    assert not np.isnan(table["score"]).any()
    for row in np.flatnonzero(table["expected"] > 0)[:12]:
        check_row(table, shuffle_law([sequence], set(table["pattern"][row].split("|")), order), row)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.filterwarnings("ignore::spatt.SpattWarning")
def test_phases_circles_and_several_records(seed, monkeypatch):
    monkeypatch.setattr(graph, "_IDLE_SHIFT", np.inf)  # the oracle lets the records' lengths change
    chance = random.Random(seed)
    options = [{"phases": 3}, {"circular": True}, {}, {"phases": 2}][seed % 4]
    records = [
        "".join(chance.choices("ACG", (4, 4, seed % 4 == 1), k=size))
        for size in ([24], [20], [9, 6, 7], [9, 8])[seed % 4]
    ]
    order = seed % 3
    words = {records[0][at : at + order + 2 + seed % 2] for at in chance.sample(range(4), 1 + (order > 0))}
    table = spatt.conditional(text(*records), patterns="|".join(words), order=order, **options)
    check_row(table, shuffle_law(records, words, order, **options))


@pytest.mark.parametrize(
    ("sequence", "words", "order"),
    [
        ("AC" * 10 + "AACC" * 7, ["ACC"], 0),
        ("AC" * 8 + "AACC" * 9 + "AAAC" * 3, ["AAA", "ACA"], 1),  # each follows itself, at the maximal order
        ("ACCCCCCCCCC" * 7 + "AAAACCCCCCC", ["CCCC"], 1),  # short runs make it favour even counts
        ("A" * 31 + "AC" * 17 + "ACC" * 8 + "A", ["ACCA"], 1),  # it can occur 6 or 8 times, but not 7
        ("A" * 30 + "CAC" * 5, ["AAAA"], 0),
    ],
)
def test_whole_laws_to_their_ends(sequence, words, order):
    check_whole_law([sequence], words, order)


def test_a_word_that_takes_the_last_of_a_letter():
    sequence = "AAAC" * 20 + "A" + "C" * 29
    check_row(spatt.conditional(text(sequence), patterns="AAAC", order=0), shuffle_law([sequence], {"AAAC"}, 0))


@pytest.mark.filterwarnings("ignore::spatt.SpattWarning")
@pytest.mark.parametrize(("words", "order"), [(["AAC", "CAA"], 1), (["AC", "CA"], 0), (["CAC", "AAA"], 0)])
def test_counts_that_move_by_twos_are_right_or_unsure(words, order):
    for repeats in (2, 5):
        sequence = ("AC" * 5 + "AAAAACCAACC" + "C") * repeats
        table = spatt.conditional(text(sequence), patterns=["|".join(words), "A"], order=order, sort="none")
        if repeats == 2 or not np.isnan(table["score"][0]):
            check_row(table, shuffle_law([sequence], set(words), order))


@pytest.mark.parametrize("way", [shuffle_tails.SADDLE_POINT, shuffle_tails.CIRCLE])
@pytest.mark.parametrize(("length", "order"), [(5, 3), (6, 3)])
@pytest.mark.filterwarnings("ignore:.*NA")
def test_each_way_agrees_with_the_finite_sum_where_it_answers(way, length, order, monkeypatch):
    monkeypatch.setattr(shuffle_words, "_second_attempt", lambda *_: np.nan)
    words = ["".join(each) for each in itertools.product("ACGT", repeat=length)][:: 4 ** (length - 3) + 1]
    scores = []
    for ways in (way, shuffle_tails.FINITE_SUM):
        monkeypatch.setattr(shuffle_words, "ShuffleTails", partial(shuffle_tails.ShuffleTails, ways=ways))
        scores.append(spatt.conditional(HIV, patterns=words, order=order, both_strands=True, sort="none")["score"])
    errors = np.abs(scores[0] - scores[1])
    assert np.isfinite(errors).sum() >= 3
    assert np.nanmax(errors) < 0.005


@pytest.mark.parametrize(
    "options", [{"order": 1, "both_strands": True}, {"order": 3}, {"order": 2, "phases": 3, "both_strands": True}]
)
def test_against_shuffles_of_a_genome(options):
    sequence, draws = letters_of(HIV)[:3000], 4000
    model = {name: value for name, value in options.items() if name != "both_strands"}
    fasta = spatt.simulate(text(*[sequence] * draws), shuffle=True, seed=1, **model)
    words = ["AAAAA", "AGAGA", "ATATA", "GGAGC", "TAAAT", "CAGCA", "GGGGG"]
    both = options.get("both_strands", False)
    counts = spatt.count(spatt.Text(fasta), patterns=words, both_strands=both, by="record", sort="none")["observed"]
    table = spatt.conditional(text(sequence), patterns=words, sort="none", **options)
    for row, own in enumerate(counts.reshape(draws, -1).T):
        assert abs(own.mean() - table["expected"][row]) < 4 * own.std() / draws**0.5
        side, pvalue = np.sign(table["score"][row]), table["pvalue"][row]
        assert abs((side * own >= side * table["observed"][row]).mean() - pvalue) < 4 * (pvalue / draws) ** 0.5 + 1e-3


@pytest.mark.parametrize(
    ("genome", "word", "options", "expected", "score"),
    [
        (LAMBDA, "GCCGGC", {"order": 4}, 26.76103334, -15.06074118),
        (LAMBDA, "GTGGTG", {"order": 2}, 16.54070129, 6.60315433),
        (LAMBDA, "GCTGGTGG", {"order": 3, "both_strands": True}, 4.703498751, -2.084665141),
        (HIV, "CG", {"order": 0}, 397.9359547, -113.4306433),
        (HIV, "AAAAGAAA", {"order": 6}, 2.858939569, 0.5621719315),
    ],
)
def test_values_from_exact_arithmetic(genome, word, options, expected, score):
    table = spatt.conditional(genome, patterns=word, **options)
    assert table["expected"][0] == pytest.approx(expected, rel=1e-3)
    assert table["score"][0] == pytest.approx(score, abs=0.003)


@pytest.mark.parametrize("order", [4, 5])
def test_no_word_of_a_virus_with_a_long_tail_is_unsure(order):
    table = spatt.conditional(text(letters_of(HIV) + "A" * 80), length=8, order=order, both_strands=True)
    assert np.isfinite(table["score"]).all()


def test_a_pushed_green_function_agrees_with_the_inverse(monkeypatch):
    run = partial(spatt.conditional, text(letters_of(HIV)[:2500]), length=7, order=5, both_strands=True, sort="none")
    inverted = run()
    monkeypatch.setattr(graph, "_INVERTED_VERTICES", 0)
    pushed = run()
    assert pushed["expected"] == pytest.approx(inverted["expected"], rel=1e-3)
    is_clear = np.abs(inverted["expected"] - inverted["observed"]) > 1e-4
    assert pushed["score"][is_clear] == pytest.approx(inverted["score"][is_clear], abs=0.002)


def test_files_with_their_own_counts_are_independent():
    records = ["AACACCCAACAAACCACACA", "CCCACACCCCAACCCACC", "ACAAAACAACA"]
    first, *others = (shuffle_law([record], {"ACAC", "CAAC"}, 1) for record in records)
    for other in others:
        pairs, first = itertools.product(first.items(), other.items()), Counter()
        for (a, a_number), (b, b_number) in pairs:
            first[a + b] += a_number * b_number
    check_row(spatt.conditional([text(record) for record in records], patterns="ACAC|CAAC", fit="file"), first)


def test_small_chains_beside_large_ones_leave_no_row_unsure():
    sequence = letters_of(LAMBDA)
    files = [text(sequence[:45_000]), text(sequence[45_000:48_000]), text(sequence[48_000:])]
    assert np.isfinite(spatt.conditional(files, length=5, order=3, both_strands=True, fit="file")["score"]).all()


@pytest.mark.parametrize("scenario", SCENARIOS[:1] + SCENARIOS[3:], ids=lambda scenario: scenario.name)
def test_p_values_reach_their_level_and_do_not_pass_it(scenario):
    found = rates(scenario, 40, 1, "max", spatt.conditional)
    assert found.holds()
    assert found.by_level[0] > 0.025


def site_law(sequence, site):
    first, *middle, last = site.replace("N", ".")
    places, firsts, lasts = (
        occurrences(sequence, a + "".join(middle) + b) for a, b in ((".", "."), (first, "."), (".", last))
    )
    return hypergeom(places, firsts, lasts).pmf(np.arange(firsts + 1))


@pytest.mark.parametrize("sites", [["GANTC"], ["CCANNNNNNTGG"], ["GAAGNNNNNTAC", "GTANNNNNCTTC"]])
def test_a_site_with_wildcards_is_hypergeometric(sites):
    law = np.ones(1)
    for site in sites:
        law = np.convolve(law, site_law(letters_of(LAMBDA), site))
    table = spatt.conditional(LAMBDA, patterns=sites[0], order="max", both_strands=True)
    check_row(table, dict(enumerate(law)), tolerance=1e-6)
    assert table["order"][0] == len(sites[0]) - 2


def test_strands_that_share_their_middle_share_one_table():
    ends = ["CC", "CC", "GG", "CG", "GC", "AC", "GT", "CC"]  # CCTNAGC and GCTNAGG
    table = spatt.conditional(text(*(f"{a}CTAAG{b}" for a, b in ends)), enzymes="Bpu10I", order="max")
    firsts, lasts = zip(*ends, strict=True)
    law = Counter(sum(a == b for a, b in zip(firsts, each, strict=True)) for each in set(itertools.permutations(lasts)))
    check_row(table, law, tolerance=1e-4)


def test_records_too_short_for_a_word_have_nothing_to_judge():
    table = spatt.conditional(text("A", "AC", "ACG"), length=4, order="max", by="record")
    assert table.rows == 3 * 256
    assert (table["pvalue"] == 1).all()


def test_every_enzyme_has_a_score():
    assert np.isfinite(spatt.conditional(HIV, enzymes="all", order="max")["score"]).all()


@pytest.mark.parametrize("test", [spatt.exact, spatt.conditional])
def test_the_rest_of_a_list_is_not_lost_to_one_row(test):
    patterns = ["GANTC", "GA.(1-2)TC", "ACGTACGTACGTACGTACGT", "GATC"]
    with pytest.warns(spatt.SpattWarning, match="-m max cannot take"):
        table = test(LAMBDA, patterns=patterns, order="max", sort="none")
    assert np.isnan(table["score"]).tolist() == [False, True, True, False]
    assert table["observed"][1] == occurrences(letters_of(LAMBDA)[::-1], "CT..?AG")
    with pytest.raises(spatt.UsageError, match="several lengths"):
        test(LAMBDA, patterns=patterns[1], order="max")


def test_exact_takes_a_wildcard_as_the_words_that_it_stands_for():
    table = spatt.exact(LAMBDA, patterns=["GANTC", "GAATC|GACTC|GAGTC|GATTC"], order="max")
    assert table["score"][0] == pytest.approx(table["score"][1], abs=1e-9)
    assert table["order"].tolist() == [3, 3]


@pytest.mark.filterwarnings("ignore:--background is too small")
@pytest.mark.parametrize(
    "options", [{"presence": True}, {"renewal": True}, {"background": HIV}, {"pseudocount": 1}, {"order": -1}]
)
def test_other_nulls_are_refused_and_have_no_conditional_law(options):
    with pytest.raises(spatt.UsageError, match="conditional cannot be combined"):
        spatt.conditional(LAMBDA, patterns="GAATTC", **options)
    assert np.isnan(spatt.distribution(LAMBDA, patterns="GAATTC", **options)["conditional"]).all()
