"""The records that are expected to hold a dyad, by inclusion and exclusion, against each dyad's automaton.

SPATT_SEEDS=0-2000 runs more cases than the usual few.
"""

import os

import numpy as np
import pytest
from pipeline_nulls import null_and_rows, write_records

import spatt
from spatt.pmc.automaton.pattern_laws import PatternLaws
from spatt.pmc.words.dyad_presence import presence_tables

SEEDS = range(*map(int, os.environ.get("SPATT_SEEDS", "0-10").split("-")))
pytestmark = pytest.mark.filterwarnings("ignore")


def peaks(random):
    """Of any composition, some with a repeat, and some with a gap that cuts off a few letters."""
    for _ in range(150):
        text = "".join(random.choice(list("acgt"), random.integers(120, 500), p=random.dirichlet(np.full(4, 40))))
        text += str(random.choice(["a", "ca", "gat"])) * int(random.integers(12) * (random.random() < 0.1))
        yield text[:25] + "n" + text[25:] if random.random() < 0.02 else text


@pytest.mark.parametrize("seed", SEEDS)
def test_against_automata(seed, tmp_path, monkeypatch):
    random = np.random.default_rng([seed, 8])
    half = int(random.integers(3, 5))
    null, families = null_and_rows(
        monkeypatch,
        write_records(tmp_path / "in.fa", peaks(random)),
        dyads=half,
        gaps=[int(random.integers(1, 7))],
        order=int(random.integers(half + 1 if half == 3 else half)),
        both_strands=bool(random.random() < 0.6),
        fit=str(random.choice(["all", "gc"])),
        start="stationary",
        presence=True,
    )
    # The first rows begin with a run of one letter, and so overlap themselves.
    families = families.take(np.append(random.integers(300, size=10), random.integers(len(families.words), size=20)))
    automata = [PatternLaws(null, families.pattern(row)) for row in range(30)]
    expected = np.array([(each.means()[0], each.variances()[0]) for each in automata])
    counts = random.poisson(expected[:, 0])
    found = presence_tables(null, families).moments(families, counts)
    served = ~np.isnan(found[:, 0])
    assert half == 3 or served.mean() > 0.6
    errors = np.abs(found / expected - 1)[served]
    assert (errors * (10 + np.abs(counts - expected[:, 0]))[served, None] < 1e-6).all()


def test_a_table_of_dyads_has_the_rows_of_its_patterns(tmp_path):
    path = write_records(tmp_path / "in.fa", peaks(np.random.default_rng(0)))
    options = {"presence": True, "both_strands": True, "order": 2, "start": "stationary"}
    table = spatt.sspatt(path, dyads=4, gaps=[3], **options)
    for row in range(0, len(table["pattern"]), 4001):
        alone = spatt.sspatt(path, patterns=table["pattern"][row].partition("|")[0], **options)
        assert table["score"][row] == pytest.approx(alone["score"][0], abs=5e-7)
