import itertools
import math

import numpy as np
import pytest
from scipy.stats import false_discovery_control

from spatt.errors import UsageError
from spatt.patterns.families import all_words
from spatt.report import ranking
from spatt.report.ranking import Selection, rank
from spatt.report.scores import Scores
from spatt.sequences.alphabet import parse_alphabet

DNA = parse_alphabet("dna")


def scores_of(log_pvalue, over=True, observed=1):
    log_pvalue = np.array(log_pvalue, float)
    rows = len(log_pvalue)
    labels = [[str(row) for row in range(rows)]]
    return Scores(labels, np.full(rows, observed), None, np.full(rows, 2.0), log_pvalue, np.full(rows, over))


def plain_ranking(scores, selection):
    tails = 2 if selection.tail == "both" else 1
    pvalues = np.exp(scores.log_pvalue)
    tested = ~np.isnan(pvalues)
    qvalues = np.full(len(pvalues), np.nan)
    qvalues[tested] = false_discovery_control(np.minimum(1, pvalues[tested] * tails))
    signed = scores.log_pvalue / math.log(10) * np.where(scores.over, -1, 1)
    rows = [
        row
        for row in range(len(pvalues))
        if scores.observed[row] >= (selection.min_count or 0)
        and (selection.max_pvalue is None or pvalues[row] <= selection.max_pvalue)
        and (selection.max_qvalue is None or qvalues[row] <= selection.max_qvalue)
    ]
    if selection.sort != "none":
        printed = [float(f"{abs(score) if selection.sort == 'rank' else score:.6f}") for score in signed]
        rows.sort(key=lambda row: (not tested[row], -printed[row] if tested[row] else 0))
    rows = rows[: selection.top]
    floored = {"pvalue": pvalues, "evalue": pvalues * tails * tested.sum(), "qvalue": qvalues}
    return rows, {"score": signed[rows]} | {name: np.maximum(each[rows], 1e-300) for name, each in floored.items()}


@pytest.mark.parametrize("seed", range(120))
def test_agrees_with_a_plain_ranking(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(ranking, "_ROWS_AT_ONCE", 1100)
    count = rng.choice([1, 2, 5, 60, 2500])
    log_pvalue = -rng.exponential(rng.choice([0.3, 3, 400]), count)
    log_pvalue[::3] = rng.choice(log_pvalue[:5], count)[::3] - rng.choice([0, 1e-7, 2e-6], count)[::3]
    special = rng.random(count) < 0.1
    log_pvalue[special] = rng.choice([0, -np.inf, np.nan, -1e11 if seed % 2 else -700], special.sum())
    scores = scores_of(log_pvalue, rng.random(count) < 0.5, rng.integers(0, 5, count))
    options = [
        ["both", "over"],
        ["rank", "score", "none"],
        [None, 1, 40],
        [None, 0.2],
        [None, None, 0.3, 1e-9, 1],
        [None, 2],
    ]
    selection = Selection(*(each[rng.integers(len(each))] for each in options))
    table = rank(scores, selection)
    rows, columns = plain_ranking(scores, selection)
    assert list(table["pattern"]) == list(map(str, rows))
    assert list(table["observed"]) == list(scores.observed[rows])
    for name, values in columns.items():
        np.testing.assert_allclose(table[name], values, rtol=1e-12, err_msg=name)


def test_ties_are_those_of_the_printed_score():
    halves = np.repeat((np.arange(3000) + 0.5) / 1e6, 2) + np.tile([0, 2e-7], 3000)
    table = rank(scores_of(-halves * math.log(10)), Selection())
    keys = [(-float(f"{score:.6f}"), int(row)) for score, row in zip(table["score"], table["pattern"], strict=True)]
    assert keys == sorted(keys)


def test_evalue_comes_from_the_pvalue_before_its_floor():
    table = rank(scores_of([-302 * math.log(10)] + [0] * 999), Selection(top=1))
    assert table["pvalue"][0] == 1e-300
    assert [table["evalue"][0], table["qvalue"][0]] == pytest.approx([2e-299] * 2, rel=1e-9, abs=0)


def test_columns_and_ratios():
    scores = scores_of([0, -np.inf, np.nan], False, [0, 3, 1])._replace(
        expected=np.array([0, 0, np.nan]), order=np.ones(3, int), extras={"sd": np.ones(3)}, names=["a", "b", "c"]
    )
    table = rank(scores, Selection())
    assert " ".join(table) == "pattern observed expected score pvalue evalue qvalue ratio order sd name"
    np.testing.assert_equal(table["ratio"], [np.inf, np.nan, np.nan])
    np.testing.assert_equal(table["score"], [-np.inf, 0.0, np.nan])
    assert list(table["name"]) == ["b", "a", "c"]


def test_counts_with_labels_of_every_kind():
    def both(word):
        partner = word[::-1].translate(str.maketrans("ACGT", "TGCA"))
        return [] if partner < word else [word if partner == word else f"{word}|{partner}"]

    def words(letters, length):
        return map("".join, itertools.product(letters, repeat=length))

    labels = [all_words(DNA, 6, True), ["g.t", "é"], [], all_words(parse_alphabet("abc"), 3, False)]
    texts = [label for word in words("ACGT", 6) for label in both(word)] + ["g.t", "é", *words("abc", 3)]
    observed = np.random.default_rng(0).integers(0, 9, len(texts))
    table = rank(Scores(labels, observed), Selection(min_count=1))
    rows = sorted((row for row in zip(texts, observed, strict=True) if row[1]), key=lambda row: -row[1])
    assert list(zip(*table.values(), strict=True)) == rows


def test_no_rows():
    assert rank(scores_of([])._replace(labels=[]), Selection(max_qvalue=0.1)).rows == 0


@pytest.mark.parametrize("option", [{"tail": "over"}, {"max_pvalue": 0.1}, {"max_qvalue": 0.1}, {"group": True}])
def test_counts_refuse_what_needs_pvalues(option):
    with pytest.raises(UsageError, match="needs p-values"):
        rank(Scores([["a"]], np.ones(1, int)), Selection(**option))
