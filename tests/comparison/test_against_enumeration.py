"""The three nulls of `compare`, against every choice, orientation and rotation of small sets, in exact fractions."""

import functools
import itertools
import math
import re
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from rearrangements import convolved, count, reverse, rotations, verdict
from scipy.optimize import brentq
from scipy.stats import hypergeom

import spatt
from spatt.comparison import hits
from spatt.comparison.choices import ChoiceLaw
from spatt.comparison.control import judge_presences
from spatt.comparison.hits import Hits
from spatt.comparison.strata import Matched
from spatt.comparison.verdicts import verdicts_of

pytestmark = pytest.mark.filterwarnings("ignore:.*no match in the control")


def fasta(records):
    return spatt.Text("".join(f">r{number}\n{letters}\n" for number, letters in enumerate(records)))


def records(random, number, shortest, longest=None, gaps=0.0):
    """Some are repeats, whose occurrences come in clumps."""
    drawn = []
    for _ in range(number):
        length = random.integers(shortest, (longest or shortest) + 1)
        unit = random.choice(list("ACGT"), random.choice([1, 2, 3, length, length, length]), p=[0.4, 0.1, 0.2, 0.3])
        drawn.append("".join(np.where(random.random(length) < gaps, "N", np.resize(unit, length))))
    return drawn


def assert_row(table, row, law, observed, other, tail="both"):
    mean, score = verdict(law, observed, tail)
    assert (table["observed"][row], table["other"][row]) == (observed, other), table["pattern"][row]
    assert table["expected"][row] == pytest.approx(mean, rel=1e-9), table["pattern"][row]
    assert table["score"][row] == pytest.approx(score, abs=1e-7), table["pattern"][row]


ROWS = [
    {"length": 2},
    {"length": 3, "mismatches": 1},
    {"dyads": 1, "gaps": [1, 2]},
    {"dyads": 1, "gaps": 2, "mismatches": 1},
    {"patterns": ["AA", "ATA", "GT", "T.(2)A"]},
    {"patterns": ["AAT", "GTG"], "mismatches": 1},
]
KINDS = [rows | {"presence": presence} for rows in ROWS for presence in (False, True)]


def labelled(table, options):
    both = options.get("both_strands") and "patterns" in options
    return enumerate(f"{each}|{other_strand(each)}" if both else each for each in table["pattern"])


def other_strand(label):
    return re.sub(r"\((\d+)\)\.", r".(\1)", reverse(label))


@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_control_against_every_choice_of_records(seed):
    random, tail = np.random.default_rng(seed), ["both", "over", "under"][seed % 3]
    options = KINDS[seed] | {"both_strands": seed % 4 > 1}
    own, control = records(random, 4, 14), records(random, 6, 14)
    table = spatt.compare(fasta(own), control=fasta(control), match="none", tail=tail, **options)
    for row, label in labelled(table, options):
        counts = [count(label, record, options) for record in own + control]
        law = Counter(map(sum, itertools.combinations(counts, 4)))
        assert_row(table, row, law, sum(counts[:4]), sum(counts[4:]), tail)


@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_skew_against_every_orientation(seed):
    options, own = KINDS[seed], records(np.random.default_rng(seed), 40 + 200 * (seed == 0), 1, 40, gaps=0.03)
    table = spatt.compare(fasta(own), skew=True, **options)
    assert "patterns" in options or (table["score"] >= 0).all()
    for row, label in enumerate(table["pattern"]):
        pairs = [(count(label, record, options), count(label, reverse(record), options)) for record in own]
        assert_row(table, row, convolved(map(Counter, pairs)), *map(sum, zip(*pairs, strict=True)))


@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_zone_against_every_rotation(seed):
    options, anchor = KINDS[seed] | {"both_strands": seed % 4 > 1}, ["start", "centre", "end"][seed % 3]
    own = records(np.random.default_rng(seed), 12, 1, 30, gaps=0.04 * (seed % 5 > 1))
    table = spatt.compare(fasta(own), zone=f"{anchor}:9", **options)
    for row, label in labelled(table, options):
        assert_row(table, row, *rotations(label, own, anchor, 9, options))


def test_a_ladder_gives_its_best_size_and_pays_for_the_others():
    random = np.random.default_rng(1)
    own = [each[:80] + "GATTACA" + each[87:] for each in records(random, 30, 100)]
    table = spatt.compare(fasta(own), zone="end", patterns=["GATTACA", "AT"], sort="none")
    tried = [spatt.compare(fasta(own), zone=f"end:{n}", patterns=["GATTACA", "AT"], sort="none") for n in (10, 20, 50)]
    assert table["zone"][0] == 20
    assert table["pvalue"] == pytest.approx(np.minimum(1, 3 * np.min([each["pvalue"] for each in tried], axis=0)))


def choices(counts, chosen):
    """The ways to get each sum, by the plain recursion over the pieces."""
    ways = np.zeros((chosen + 1, counts.sum() + 1))
    ways[0, 0] = 1
    for value in counts:
        ways[1:, value:] += ways[:-1, : ways.shape[1] - value].copy()
    return ways[chosen]


def judged(counts, strata, inputs, tail, log_odds=None):
    pieces = np.flatnonzero(counts).astype(np.int32)
    found = Hits(np.array([0, len(pieces)]), pieces, counts[pieces].astype(np.int32), np.array([[counts.sum(), 0]]))
    return verdicts_of(ChoiceLaw(found, Matched(None, None, strata.astype(np.int32), inputs), False, log_odds), tail)


@pytest.mark.parametrize("seed", range(16))
def test_strata_too_full_to_multiply_out(seed):
    """Dense counts, with satellites, from the centre of the law to its very end."""
    random = np.random.default_rng(seed)
    size, inputs = 260, random.choice([3, 25, 60, 245])
    counts = random.poisson(random.choice([0.7, 2.5]), size) * random.choice([1, 1, 2])
    counts[random.integers(size, size=seed % 3)] = random.integers(30, 200)
    counts = counts[np.argsort(random.normal(size=size) - counts * [0, 0.3, -0.5, 99][seed % 4])]
    strata = random.permutation(size) % (1 + seed // 8)
    ways = functools.reduce(np.convolve, [choices(counts[strata == k], sum(strata[:inputs] == k)) for k in set(strata)])
    law = dict(enumerate(map(int, ways)))
    for tail in ("over", "under"):
        found = judged(counts, strata, inputs, tail)
        mean, score = verdict(law, counts[:inputs].sum(), tail)
        assert (found.expected[0], found.log_pvalue[0] / -math.log(10)) == pytest.approx((mean, abs(score)), abs=1e-7)


@pytest.mark.parametrize("own, other", [(3000, 9000), (3300, 9000), (6000, 2000), (100, 9000), (0, 9000), (6000, 0)])
def test_presence_in_large_sets_is_fisher_s_test(own, other):
    present = np.concatenate([np.arange(6000) < own, np.arange(18000) < other])
    found = judge_presences(Matched(None, None, np.zeros(24000, np.int32), 6000), present[None], "both")
    values = np.arange(own, 6001) if found.over[0] else np.arange(own + 1)
    exact = np.logaddexp.reduce(hypergeom.logpmf(values, 24000, own + other, 6000))
    assert found.log_pvalue[0] == pytest.approx(exact, abs=1e-6)


@pytest.mark.parametrize("test", [{"skew": True}, {"zone": "centre"}, {"control": "control"}], ids=str)
def test_batches_threads_and_the_kind_of_row_change_nothing(monkeypatch, test):
    random = np.random.default_rng(0)
    own = fasta(records(random, 60, 50, 1300, gaps=0.01))
    test = {"control": fasta(records(random, 40, 50, 2500))} if "control" in test else test
    whole = spatt.compare(own, length=3, sort="none", threads=1, **test)
    monkeypatch.setattr(hits, "_HITS_AT_ONCE", 100)
    monkeypatch.setattr(hits, "_LETTERS_TO_A_HIT", 1000)
    for rows in ({"length": 3}, {"patterns": list(whole["pattern"])}):
        parts = spatt.compare(own, sort="none", threads=3, **rows, **test)
        for name in ("observed", "other", "expected", "score"):
            assert parts[name] == pytest.approx(whole[name], abs=1e-7), name


def test_skew_under_a_chain_is_tilted_to_the_mean_that_the_odds_give():
    own = records(np.random.default_rng(3), 60, 30)
    table = spatt.compare(fasta(own), skew=True, order=0, patterns=["AAG", "AC", "TGT"])
    letters = {letter: Fraction(2 * "".join(own).count(letter) + 1) for letter in "ACGT"}  # with half a pseudocount
    for row, word in enumerate(table["pattern"]):
        odds = math.prod(letters[each] / letters[reverse(each)] for each in word)
        pairs = [(count(word, record, {}), count(reverse(word), record, {})) for record in own]
        plain = convolved(map(Counter, pairs))
        values, ways = np.array(list(plain.items()), float).T
        aim = float(sum(map(sum, pairs)) * odds / (1 + odds))
        tilt = brentq(lambda t, n=values, w=ways, aim=aim: (n - aim) @ (w * np.exp(t * n)), -1, 1, xtol=1e-14)
        law = {value: number * Fraction(math.exp(tilt * value)) for value, number in plain.items()}
        assert_row(table, row, law, *map(sum, zip(*pairs, strict=True)))
