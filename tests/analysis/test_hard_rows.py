"""Rows at a limit: each gets its right value, or NA and the reason."""

from pathlib import Path

import numpy as np
import pytest

import spatt
from spatt import limits
from spatt.report import ranking

LAMBDA = Path(__file__).parents[2] / "examples" / "lambda.fa"


def test_a_pattern_past_the_limit_keeps_its_count_and_spares_the_others():
    with pytest.warns(spatt.SpattWarning, match=r"a\.\(12\)c.*--max-states"):
        table = spatt.exact(LAMBDA, patterns=["a.(12)c", "gatc"], max_states=500)
    assert table["pattern"].tolist() == ["gatc", "a.(12)c"]
    assert table["observed"][1] == spatt.count(LAMBDA, patterns="a.(12)c")["observed"][0]
    assert np.isnan(table["score"][1])
    assert table["evalue"][0] == pytest.approx(2 * table["pvalue"][0])


def test_a_long_list_has_a_lower_limit_unless_one_is_given(monkeypatch):
    monkeypatch.setattr(limits, "STATES_IN_A_LONG_LIST", 100)
    patterns = ["a.(8)c", *["gatc"] * limits.LONG_LIST]
    with pytest.warns(spatt.SpattWarning, match="limit of 100 states"):
        assert np.isnan(spatt.exact(LAMBDA, patterns=patterns)["score"]).sum() == 1
    assert not np.isnan(spatt.exact(LAMBDA, patterns=patterns, max_states=10_000)["score"]).any()
    assert not np.isnan(spatt.exact(LAMBDA, patterns=patterns[:-1])["score"]).any()


@pytest.mark.parametrize(
    ("test", "options", "cure"),
    [
        (spatt.exact, {"gaps": range(41)}, "lower --gaps; spatt sspatt and gaussian take any gap$"),
        (spatt.exact, {"gaps": [21], "both_strands": True}, "any gap$"),
        (spatt.exact, {"gaps": [20], "fit": "record"}, "any gap$"),
        (spatt.exact, {"gaps": [20], "order": 4}, "any gap$"),
        (spatt.cpspatt, {"gaps": [20]}, "any gap$"),
        (spatt.exact, {"gaps": [20], "renewal": True}, "lower --gaps$"),
        (spatt.sspatt, {"gaps": [40], "presence": True}, "lower --gaps$"),
    ],
)
def test_dyads_too_wide_for_an_automaton_are_refused_at_once(test, options, cure):
    with pytest.raises(spatt.LimitError, match=cure):
        test(LAMBDA, dyads=3, max_states=10_000, **options)


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        ({"gaps": [20]}, ["ACG.(20)TCA", "CAT.(20)CAT"]),
        ({"gaps": [14], "background": LAMBDA}, ["AAA.(14)AAA", "TTT.(14)TTT", "GCG.(14)GCG"]),
        ({"gaps": [10], "both_strands": True}, ["AAA.(10)AAA|TTT.(10)TTT", "ATA.(10)ATA|TAT.(10)TAT"]),
    ],
)
def test_wide_dyads_need_no_automaton_even_if_they_are_runs_of_one_letter(options, labels):
    table = spatt.exact(LAMBDA, dyads=3, max_states=100, **options)
    assert not np.isnan(table["score"]).any()
    scores = dict(zip(table["pattern"], table["score"], strict=True))
    for label in labels:
        assert scores[label] == pytest.approx(spatt.exact(LAMBDA, patterns=label, order=2)["score"][0], abs=5e-7)


def test_a_word_too_improbable_for_a_float_is_refused():
    with pytest.raises(spatt.LimitError, match="expected count"):
        spatt.exact(patterns="a(300)c(300)", order=-1, seqlen=700, nobs=1)


def test_more_occurrences_than_places_are_impossible():
    with pytest.warns(spatt.SpattWarning, match="impossible"):
        assert (spatt.exact(LAMBDA, length=4, nobs=50_000)["score"] == np.inf).all()


def test_a_count_that_the_given_one_decides_is_certain():
    table = spatt.exact(LAMBDA, patterns="gatc", given="gatc")
    assert (table["expected"][0], table["score"][0]) == (116, 0)


def test_a_count_under_what_the_given_one_implies_is_impossible():
    with pytest.warns(spatt.SpattWarning, match="impossible"):
        assert spatt.exact(LAMBDA, patterns="gat", given="gatc", nobs=100)["score"][0] == -np.inf


@pytest.mark.parametrize("options", [{}, {"group": True}, {"sort": "score", "top": 700}, {"max_qvalue": 0.5}])
def test_a_table_made_in_parts_is_the_whole_one(options, monkeypatch):
    whole = spatt.exact(LAMBDA, length=5, **options)
    monkeypatch.setattr(ranking, "_PART", 100)
    in_parts = spatt.exact(LAMBDA, length=5, **options)
    assert whole.rows > 100
    assert {name: whole[name].tolist() for name in whole} == {name: in_parts[name].tolist() for name in in_parts}


def test_a_drifting_chain_that_mixes_slowly_remembers_the_record_s_end():
    random = np.random.default_rng(0)
    halves = [[0.7, 0.1, 0.1, 0.1], [0.1, 0.3, 0.3, 0.3]]
    runs = [np.repeat(random.choice(list("ACGT"), 80, p=shares), random.geometric(0.03, 80)) for shares in halves]
    table = spatt.exact(spatt.Text("".join(np.concatenate(runs)) + "AAA"), patterns="AAA>", order=1, drift=1)
    assert table["pvalue"][0] == pytest.approx(table["expected"][0], rel=1e-7)  # the count is 0 or 1
