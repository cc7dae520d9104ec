"""Small units that are analysed together must get the table that each gets alone."""

import warnings

import numpy as np
import pytest

import spatt
from spatt.analysis.pipeline import stacks, unit_counts, unit_tables
from spatt.errors import DataError
from spatt.models.fit.mending import mended
from spatt.models.markov import MarkovChain, solve_together


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    """With gaps, repeats, records too short for a model, and one whose many segments start alike."""
    random = np.random.default_rng(0)

    def draw(length, gaps=0.0):
        return "".join(random.choice(list("acgtn"), length, p=[*random.dirichlet([4] * 4) * (1 - gaps), gaps]))

    texts = [draw(length, gaps) for length in (7, 30, 61, 150, 400) for gaps in (0, 0.03)]
    texts += ["a", "nnn", "ac", "a" * 40, "ca" * 30, draw(40) + "t" * 90, "n".join("gg" + draw(8) for _ in range(40))]
    path = tmp_path_factory.mktemp("stacks") / "records.fa"
    path.write_text("".join(f">r{number}\n{text}\n" for number, text in enumerate(texts)))
    return path


def table_and_warnings(function, path, options):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        return function(path, threads=1, **options), sorted(str(each.message) for each in said)


@pytest.mark.parametrize("units", [{"by": "record"}, {"window": 50, "step": 37}], ids=str)
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("exact", {"patterns": ["cg", "aaa", "g.(0-2)tc", "<ac", "tt>"]}),
        ("exact", {"patterns": ["acgt", "tttt"], "order": 2, "both_strands": True, "sort": "score"}),
        ("exact", {"patterns": ["aca", "ttt"], "order": 1, "renewal": True, "start": "observed", "tail": "under"}),
        ("exact", {"patterns": ["acg", "tt"], "phases": 3, "phase": 2, "pseudocount": 0.1}),
        ("exact", {"patterns": ["acgt", "cac"], "order": "max", "mismatches": 1, "symmetric": True}),
        ("exact", {"patterns": ["acg", "<t", "c>"], "circular": True, "order": -1}),
        (
            "exact",
            {
                "patterns": ["acg", "a.(9)c"],
                "background": "itself",
                "start": "stationary",
                "fit": "all",
                "max_states": 100,
            },
        ),
        ("exact", {"length": 2, "top": 3, "min_count": 2}),
        ("exact", {"length": 2, "max_qvalue": 0.9, "max_pvalue": 0.3}),
        ("exact", {"length": 3, "mismatches": 1, "both_strands": True, "group": True}),
        ("exact", {"length": 2, "matrix": "qvalue"}),
        ("sspatt", {"length": 3, "both_strands": True}),
        ("gaussian", {"patterns": ["cg", "a.a"]}),
        ("ldspatt", {"patterns": ["cg", "gat"]}),
    ],
    ids=str,
)
def test_together_as_alone(records, monkeypatch, name, options, units):
    options = options | units | ({"background": [records]} if "background" in options else {})
    served, stacked = [], stacks.stacked_scores
    monkeypatch.setattr(stacks, "stacked_scores", lambda *given: served.extend(found := stacked(*given)) or found)
    together, said = table_and_warnings(getattr(spatt, name), records, options)
    assert sum(each is not None for each in served) >= (0 if "circular" in options and "by" in options else 10)
    monkeypatch.setattr(stacks, "can_stack", lambda *_: False)
    monkeypatch.setattr(unit_tables, "tabulated", lambda *_: None)
    alone, said_alone = table_and_warnings(getattr(spatt, name), records, options)
    assert (list(together), said) == (list(alone), said_alone)
    for column, values in alone.items():
        expected = pytest.approx(values, rel=1e-7, abs=1e-9, nan_ok=True) if values.dtype == float else list(values)
        assert list(together[column]) == expected, column


@pytest.mark.parametrize("units", [{"by": "record"}, {"window": 50, "step": 37}], ids=str)
@pytest.mark.parametrize(
    "options",
    [
        {"length": 4, "both_strands": True, "matrix": "observed"},
        {"length": [1, 3], "circular": True},
        {"length": 3, "phases": 3, "phase": 2, "top": 2},
        {"length": 2, "phases": 2, "phase": 1, "alphabet": "acg"},
    ],
    ids=str,
)
def test_words_are_counted_together_as_alone(records, monkeypatch, options, units):
    served, count = [], unit_counts.counted_together
    monkeypatch.setattr(unit_counts, "counted_together", lambda *given: served.extend(found := count(*given)) or found)
    together, said = table_and_warnings(spatt.count, records, options | units)
    assert sum(each is not None for each in served) >= 10
    monkeypatch.setattr(unit_counts, "can_count_together", lambda *_: False)
    alone, said_alone = table_and_warnings(spatt.count, records, options | units)
    assert (list(together), said) == (list(alone), said_alone)
    assert all(list(together[column]) == list(alone[column]) for column in alone)


@pytest.mark.parametrize(("order", "phases"), [(0, 2), (1, 1), (2, 3), (3, 1)])
def test_chains_are_mended_and_solved_together_as_alone(order, phases):
    random = np.random.default_rng(order)
    counts = np.zeros((40, phases, 3**order, 3))
    for table in counts:
        for letters in (random.choice(3, 20, p=random.dirichlet([0.7] * 3)) for _ in range(2)):
            for at in range(order, len(letters)):
                table[at % phases, letters[at - order : at] @ 3 ** np.arange(order)[::-1], letters[at]] += 1
    assert np.array_equal(mended(counts), [mended(table) for table in counts])
    counts[~counts.any(axis=3), 0] = 1  # without mending, some have several closed classes
    tables = counts / counts.sum(axis=3, keepdims=True)
    solve_together(chains := [MarkovChain(table) for table in tables])
    for chain, table in zip(chains, tables, strict=True):
        try:
            period = MarkovChain(table).period
        except DataError:
            with pytest.raises(DataError):
                chain.word_probabilities(1)
            continue
        following = (chain.stationary[..., None] * table).reshape(phases, 3, -1).sum(axis=1)
        assert np.roll(following, 1, axis=0) == pytest.approx(chain.stationary, rel=1e-12, abs=0)
        assert (chain.period, chain.stationary.sum()) == (period, pytest.approx(phases))
