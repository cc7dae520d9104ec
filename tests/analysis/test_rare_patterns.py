"""Chances far under the rounding of 1, or of other chances, against sums that never subtract."""

import itertools
import math
from collections import Counter
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import spatt
from spatt.models.formats.reading import read_model
from spatt.sequences.alphabet import parse_alphabet

pytestmark = pytest.mark.filterwarnings("ignore::spatt.SpattWarning")
LAMBDA = "".join((Path(__file__).parents[2] / "examples" / "lambda.fa").read_text().splitlines()[1:])
UNIFORM = np.ones(1), np.ones((1, 4)), np.ones(1)


def text(*records):
    return spatt.Text("".join(f">r\n{record}\n" for record in records))


def joint_law(weights, length, word, given="-"):
    """{(count of the word, count of the other): chance}. The weights are of first contexts, steps and last contexts."""
    start, steps, end = weights
    order = round(math.log(len(start), 4))
    codes = {"".join(each): code for code, each in enumerate(itertools.product("ACGT", repeat=order))}
    kept = {each[:size] for each in (word, given) for size in range(order, len(each))} | set(codes)
    states = Counter({(context, 0, 0): start[code] for context, code in codes.items()})
    for _ in range(length - order):
        earlier, states = +states, Counter()
        for (last, count, other), weight in earlier.items():
            for letter, step in zip("ACGT", steps[codes[last[len(last) - order :]]], strict=True):
                read = last + letter
                suffix = next(read[at:] for at in range(len(read) + 1) if read[at:] in kept)
                states[suffix, count + read.endswith(word), other + read.endswith(given)] += weight * step
    law = Counter()
    for (last, count, other), weight in states.items():
        law[count, other] += weight * end[codes[last[len(last) - order :]]]
    return {counts: weight / law.total() for counts, weight in law.items()}


def assert_one_or_more(table, law):
    """The `law` is {count: weight}."""
    mean, tail = (sum(min(count, most) * law[count] for count in law) / law.total() for most in (math.inf, 1))
    assert table["expected"][0] == pytest.approx(mean, rel=1e-7, abs=0)
    assert table["score"][0] == pytest.approx(-math.log10(tail) if tail else math.inf, abs=2e-7)


@pytest.mark.parametrize(
    ("record", "order", "word"),
    [
        ("TGCCTGA" + "TTTGCCTACGACCCGGCATG" * 15 + "GC", 3, "GGCAT" * 4 + "GGC"),
        ("GTTACGC" + "GATAA" * 8 + "A", 2, "AAAA"),
        ("TTCCGGCGCGCCGGCGCGCCGGTA", 2, "TAT"),
    ],
    ids=["very rare", "rare", "impossible"],
)
def test_a_word_that_fitted_ends_all_but_forbid(record, order, word, tmp_path):
    options = {"order": order, "start": "fitted"}
    spatt.model(text(record), save=tmp_path / "model", **options)
    weights = [each[0] for each in read_model(tmp_path / "model", parse_alphabet("dna")).ends[0]]
    law = Counter({count: chance for (count, _), chance in joint_law(weights, len(record), word).items()})
    assert_one_or_more(spatt.exact(text(record), patterns=word, nobs=1, tail="over", **options), law)


@pytest.mark.parametrize("size", [40, 70, 270])
def test_a_long_word_given_a_short_one(size):
    record, word, given = LAMBDA[300 : size + 330], LAMBDA[310 : size + 310], "GATCCT"
    joint = joint_law(UNIFORM, len(record), word, given) if size < 100 else None
    table = spatt.exact(text(record), patterns=word, given=given, order=-1)
    if joint:
        assert_one_or_more(table, Counter({n: p for (n, other), p in joint.items() if other == record.count(given)}))
    assert table["pvalue"][0] == pytest.approx(table["expected"][0], rel=1e-7, abs=0)
    assert table["expected"][0] == pytest.approx(31 / 4**size, rel=0.2, abs=0)


def test_a_word_too_improbable_for_a_float_is_not_called_impossible_given_another():
    with pytest.raises(spatt.LimitError, match="expected count"):
        spatt.exact(text(LAMBDA[:450]), patterns=LAMBDA[:440], given="GATCCT", order=-1)


@pytest.mark.parametrize(
    ("word", "given"),
    [(LAMBDA[:size], other) for size in (8, 18, 30) for other in ("GCG", "ATT")] + [("ATT", LAMBDA[:22])],
)
def test_presence_given_that_of_a_far_likelier_or_rarer_word(word, given):
    records = [LAMBDA[:50], LAMBDA[50:90], LAMBDA[90:100], LAMBDA[100:140]]
    total = Counter({(0, 0): 1.0})
    for record in records:
        earlier, total = total, Counter()
        for (count, other), chance in joint_law(UNIFORM, len(record), word, given).items():
            for (held, others), weight in earlier.items():
                total[held + bool(count), others + bool(other)] += chance * weight
    seen = sum(given in record for record in records)
    table = spatt.exact(text(*records), patterns=word, given=given, presence=True, order=-1, nobs=1, tail="over")
    assert_one_or_more(table, Counter({count: chance for (count, other), chance in total.items() if other == seen}))


def test_a_long_word_on_circles():
    table = spatt.exact(text(LAMBDA[:900], LAMBDA[900:2000]), patterns=LAMBDA[:30], circular=True, order=-1)
    assert table["pvalue"][0] == pytest.approx(2000 / 4**30, rel=1e-7, abs=0)


@pytest.mark.parametrize(("size", "copies"), [(60, 1), (75, 1), (300, 1), (60, 5), (150, 2)])
def test_a_long_word_among_the_shuffles_of_the_letters(size, copies):
    """The word cannot overlap itself, and one more copy is far less likely."""
    word = "AAAAAAAAAC" + LAMBDA[1000 : 989 + size] + "G"
    record = LAMBDA + word * copies

    def moment(marks):
        ways = math.prod(math.perm(record.count(letter), marks * word.count(letter)) for letter in "ACGT")
        places = math.comb(len(record) - marks * (size - 1), marks)
        return float(Fraction(places * ways, math.perm(len(record), marks * size)))

    table = spatt.conditional(text(record), patterns=word, order=0)
    assert table["expected"][0] == pytest.approx(moment(1), rel=1e-6, abs=0)
    assert table["score"][0] == pytest.approx(-math.log10(moment(copies)), abs=1e-4)


@pytest.mark.parametrize(("size", "copies"), [(150, 5), (700, 1)])
def test_a_shuffle_too_improbable_for_a_float_is_not_called_impossible(size, copies):
    with pytest.raises(spatt.LimitError, match="use spatt exact"):
        spatt.conditional(text(LAMBDA + LAMBDA[:size] * (copies - 1)), patterns=LAMBDA[:size], order=0)


@pytest.mark.parametrize(("size", "order"), [(450, 0), (700, 0), (700, 2)])
def test_a_conditional_mean_too_small_for_a_float_is_not_called_zero(size, order):
    with pytest.raises(spatt.LimitError, match="expected count"):
        spatt.gaussian(text(LAMBDA), patterns=LAMBDA[:size], variance="conditional", order=order)


def test_a_long_word_that_no_shuffle_holds_has_a_conditional_mean_of_zero():
    record = LAMBDA.replace("CG", "CA")
    table = spatt.gaussian(text(record), patterns=record[:700] + "CG", variance="conditional", order=1)
    assert (table["expected"][0], table["pvalue"][0]) == (0, 1)


@pytest.mark.parametrize("size", [100, 300, 390])
def test_the_sensitivity_of_a_long_word(size):
    """The log of its chance is Σ n log f over the letters, whose frequencies f are multinomial."""
    word = LAMBDA[:size]
    variance = sum(word.count(letter) ** 2 / LAMBDA.count(letter) for letter in "ACGT") - size**2 / len(LAMBDA)
    table = spatt.sspatt(text(LAMBDA), patterns=word, order=0, sensitivity=True)
    assert table["score_sd"][0] == pytest.approx(math.sqrt(variance) / math.log(10), rel=1e-6)
