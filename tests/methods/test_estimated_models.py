"""The conditional and martingale variances, and the sensitivity of a score."""

import itertools
import os

import numpy as np
import pytest

import spatt

ECOLI = os.path.join(os.path.dirname(__file__), "..", "..", "examples", "ecoli_k12.fa.gz")
LAMBDA = os.path.join(os.path.dirname(ECOLI), "lambda.fa")


def fasta(*records):
    return spatt.Text("".join(f">{number}\n{record}\n" for number, record in enumerate(records)))


def drawn(seed, records, length):
    letters = np.random.default_rng(seed).choice(np.frombuffer(b"AACGGT", np.uint8), (records, length))
    return fasta(*(row.tobytes().decode() for row in letters))


@pytest.mark.parametrize(("order", "word", "z"), [(4, "GGCGCC", -57.2867), (2, "AAAAAA", -6.26555)])
def test_conditional_z_in_e_coli(order, word, z):
    table = spatt.gaussian(ECOLI, order=order, length=6, variance="conditional")
    assert table["z"][table["pattern"] == word] == pytest.approx([z], abs=0.002)


@pytest.mark.parametrize(("order", "score_sd"), [(1, 0.28), (3, 1.04), (5, 3.45)])
def test_sensitivity_matches_table_1_of_nuel_2006(order, score_sd):
    table = spatt.sspatt(ECOLI, order=order, patterns="acgtacgt", nobs=150, sensitivity=True)
    assert table["score_sd"] == pytest.approx([score_sd], abs=0.011)


@pytest.mark.parametrize("variance", ["conditional", "martingale"])
@pytest.mark.parametrize(("order", "records", "length"), [(0, 20_000, 10), (1, 20_000, 10), (3, 1, 200_000)])
@pytest.mark.filterwarnings("ignore::spatt.SpattWarning")
def test_z_is_standard_under_the_null(variance, order, records, length):
    z = spatt.gaussian(drawn(order, records, length), length=6, order=order, both_strands=True, variance=variance)["z"]
    assert abs(z.mean()) < 0.05
    assert z.std() == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("function", "own", "columns"),
    [
        (spatt.gaussian, {"variance": "conditional"}, ("expected", "sd")),
        (spatt.gaussian, {"variance": "martingale"}, ("expected", "sd")),
        (spatt.sspatt, {"sensitivity": True}, ("score_sd",)),
    ],
)
@pytest.mark.parametrize("options", [{"order": 0}, {"order": 1, "circular": True}, {"order": 1, "both_strands": True}])
def test_typed_words_get_the_numbers_of_all_words(function, own, columns, options):
    words = function(drawn(0, 30, 99), length=3, sort="none", **own, **options)
    typed = function(drawn(0, 30, 99), patterns=list(words["pattern"]), sort="none", **own, **options)
    for name in columns:
        np.testing.assert_allclose(typed[name], words[name], rtol=1e-7)


@pytest.mark.parametrize("text", ["aab", "aab|baa", "aab|bab", "aa.", "[ab]ab|aaa"])
def test_martingale_moments_are_those_of_dealing_the_last_letters(text):
    """Each context's next letters are permuted among its places. The limit lacks a factor N / (N - 1)."""
    sequence = "baababbaaabaabb"
    words = {word for branch in text.split("|") for word in map("".join, itertools.product(*letter_sets(branch)))}
    prefixes = [sequence[at - 2 : at] if at > 1 else None for at in range(1, len(sequence))]
    mean = variance = 0
    for context in "ab":
        places = [at for at in range(len(prefixes)) if sequence[at] == context]
        deals = set(itertools.permutations(sequence[at + 1] for at in places))
        counts = [
            sum(f"{prefixes[at]}{last}" in words for at, last in zip(places, deal, strict=True)) for deal in deals
        ]
        mean, variance = mean + np.mean(counts), variance + np.var(counts) * (1 - 1 / len(places))
    table = spatt.gaussian(fasta(sequence), alphabet="ab", order=1, patterns=text, variance="martingale")
    assert (table["expected"][0], table["sd"][0] ** 2) == pytest.approx((mean, variance), abs=1e-12)


def letter_sets(branch):
    return ["ab" if letter == "." else letter for letter in branch.replace("[ab]", ".")]


@pytest.mark.parametrize("count", [0, 12, 160])
@pytest.mark.filterwarnings("ignore::spatt.SpattWarning")
def test_score_sd_is_the_spread_over_backgrounds(tmp_path, count):
    scores, predicted = [], []
    for seed in range(100):
        (tmp_path / "b.fa").write_text(drawn(seed, 1, 20_000).text)
        options = {"background": tmp_path / "b.fa", "seqlen": 2000, "nobs": count, "threads": 1}
        table = spatt.sspatt(patterns="ga.(0-1)ag", order=1, sensitivity=True, **options)
        scores.append(table["score"][0])
        predicted.append(table["score_sd"][0])
    assert np.std(scores) == pytest.approx(np.mean(predicted), rel=0.2)  # three standard errors


@pytest.mark.parametrize("variance", ["conditional", "martingale"])
def test_a_count_that_the_model_holds_is_certain(variance):
    with pytest.warns(spatt.SpattWarning, match="already holds"):
        table = spatt.gaussian(LAMBDA, length=[1, 2, 3], order=2, variance=variance)
    assert not table["sd"].any() and not table["score"].any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variance": "conditional", "background": LAMBDA}, "--background"),
        ({"variance": "conditional", "renewal": True}, "--renewal"),
        ({"variance": "conditional", "order": -1}, "-m -1"),
        ({"variance": "conditional", "patterns": "<gggc"}, "< or >"),
        ({"variance": "conditional", "patterns": "a|ccccc", "order": 2}, "lower -m"),
        ({"variance": "martingale", "patterns": "ac.(1-2)g"}, "several lengths"),
        ({"variance": "martingale", "patterns": "a(30)"}, "limit"),
        ({"variance": "shuffle"}, "one of"),
        ({"sensitivity": True, "kind": "vlmc"}, "--kind"),
        ({"sensitivity": True, "presence": True}, "--presence"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(spatt.UsageError, match=message):
        (spatt.gaussian if "variance" in options else spatt.sspatt)(LAMBDA, **{"patterns": "gatc", **options})
