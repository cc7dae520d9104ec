"""`model` and `simulate`, from Python and from the command line."""

import itertools
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from model_support import count, fasta, fit, random_dna, sequences
from scipy import special, stats

from spatt import DataError, SpattWarning, Text, UsageError, exact, model, simulate
from spatt.sequences.alphabet import parse_alphabet

LAMBDA = Path(__file__).parents[2] / "examples" / "lambda.fa"
SEGMENTS = [random_dna(700, 0, "AACGT"), "ACG" * 40 + random_dna(300, 1), "AC"]
SMALL = Text(fasta(SEGMENTS))


def run(*arguments):
    command = [sys.executable, "-c", "from spatt.cli import main; main()", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_orders_are_compared_on_the_same_positions():
    table = model(SMALL, order=range(-1, 4))
    counts = count(SEGMENTS, 3)
    logs = [-counts.sum() * math.log(4)]
    for order in range(4):
        own = counts.reshape(-1, 4**order, 4).sum(axis=0)
        logs.append(special.xlogy(own, own / own.sum(axis=1, keepdims=True)).sum())
    parameters, logs = np.array([0, 3, 12, 48, 192]), np.array(logs)
    assert list(table) == ["order", "kind", "parameters", "log_likelihood", "aic", "bic", "lrt_pvalue"]
    assert table["log_likelihood"] == pytest.approx(logs)
    assert table["aic"] == pytest.approx(2 * parameters - 2 * logs)
    assert table["bic"] == pytest.approx(math.log(counts.sum()) * parameters - 2 * logs)
    tests = [math.nan, *stats.chi2.sf(2 * np.diff(logs), np.diff(parameters))]
    assert table["lrt_pvalue"] == pytest.approx(tests, nan_ok=True, abs=0, rel=1e-7)


@pytest.mark.parametrize(
    "options", [{}, {"kind": "pmm"}, {"phases": 3}, {"fit": "record"}, {"fit": "gc"}, {"drift": 2}, {"symmetric": True}]
)
def test_a_saved_model_gives_the_same_results(options, tmp_path):
    fitted = model(SMALL, order=2, save=tmp_path / "saved", **options)
    assert model(SMALL, model_file=tmp_path / "saved")["bic"] == pytest.approx(fitted["bic"], abs=0.01)
    assert simulate(SMALL, model_file=tmp_path / "saved", seed=1) == simulate(SMALL, order=2, seed=1, **options)
    scores = exact(SMALL, patterns="acgac", order=2, **options)["score"]
    assert exact(SMALL, patterns="acgac", model_file=tmp_path / "saved")["score"] == scores


def test_a_background_is_judged_on_the_input():
    table = model(Text("ACCA"), alphabet="AC", order=[0, 1], background=Text("AAACCA"))
    assert table["log_likelihood"] == pytest.approx(np.log([1 / 3 * 1 / 3 * 2 / 3, 1 / 3 * 1 / 2 * 1 / 2]))
    assert model(Text("ACGA"), background=Text("AAACCA"))["bic"] < math.inf  # what it never showed is only rare


def test_units_have_their_own_rows():
    with pytest.warns(SpattWarning, match="r2: left out"):
        table = model(SMALL, order=[0, 2], by="record")
    assert list(table["record"]) == ["r0", "r0", "r1", "r1"]
    assert list(table["bic"][2:]) == list(model(Text(SEGMENTS[1]), order=[0, 2])["bic"])
    with pytest.raises(DataError, match="no 3 letters in a row"):
        model(Text("AC"), order=2)


def test_copies_and_seeds():
    copies = simulate(SMALL, copies=2, seed=5)
    assert [line for line in copies.split() if line[0] == ">"] == [f">r{n}_{c}" for c in (1, 2) for n in range(3)]
    assert sequences(copies)[:3] == sequences(simulate(SMALL, seed=5)) != sequences(copies)[3:]
    assert simulate(SMALL) != simulate(SMALL)
    assert list(map(len, sequences(simulate(SMALL, drift=1, seqlen=2**20)))) == [2**20]
    assert sequences(simulate(Text("MKXLL"), alphabet="protein", order=0))[0][2] == "X"


@pytest.mark.parametrize(
    ("function", "options", "cause"),
    [
        (model, {"order": "max"}, "-m auto"),
        (model, {"save_as": "meme"}, "needs --save"),
        (model, {"save": "x", "save_as": "meme", "phases": 3}, "holds one table"),
        (model, {"save": "x", "by": "record"}, "use --fit"),
        (simulate, {"shuffle": True, "kind": "mtd"}, "--kind has no part"),
        (simulate, {"seqlen": 9, "fit": "record"}, "leave out --seqlen"),
        (simulate, {"seqlen": 9, "order": -1}, "no part"),
        (simulate, {"copies": 0}, "1 or more"),
    ],
)
def test_refusals(function, options, cause):
    with pytest.raises(UsageError, match=cause):
        function(SMALL, **options)


def test_the_commands(tmp_path):
    saved = tmp_path / "saved"
    rows = [line.split("\t") for line in run("model", LAMBDA, "-m", "0-4", "--save", saved).stdout.splitlines()[1:]]
    assert min(rows, key=lambda row: float(row[5]))[0] == "2"
    assert "\norder 2\n" in saved.read_text()
    assert run("simulate", "-U", saved, "--seqlen", 99, "--seed", 3).stdout == simulate(
        LAMBDA, order=2, seqlen=99, seed=3
    )
    assert run("model", "-U", saved, "--save", tmp_path / "meme", "--as", "meme").returncode == 0
    assert model(LAMBDA, model_file=tmp_path / "meme")["bic"] == pytest.approx(model(LAMBDA, order=2)["bic"])
    assert run("model", saved, "--save", saved).returncode == 2


@pytest.mark.parametrize("name", ["phases", "record", "pieces", "drift"])
def test_exact_p_values_are_sums_over_all_sequences(name, tmp_path):
    records = {"x": "aabbababbbab", "y": "abaaNbbab"}
    (tmp_path / "bed").write_text("x 2 7 one\nx 9 12 two\ny 1 6 two\n")
    choices = {"phases": {"phases": 3}, "record": {"fit": "record"}, "pieces": {"pieces": tmp_path / "bed"}}
    options = choices.get(name, {"drift": 2}) | {"order": 1, "pseudocount": 0.5}
    chains = fit(fasta(records), alphabet=parse_alphabet("ab"), **options).at(1).chains

    def chain_at(record, position):
        if name == "drift":
            return chains[0].at((2 * position + 1) / len(records[record]) - 1)
        labels = {"x": "001111100222", "y": "022222000"}
        return chains[{"phases": 0, "record": "xy".index(record), "pieces": int(labels[record][position])}[name]]

    law = np.ones(1)
    for record, start, length in [("x", 0, 12), ("y", 0, 4), ("y", 5, 4)]:
        own, steps = np.zeros(length), [chain_at(record, start + step) for step in range(length)]
        for path in itertools.product((0, 1), repeat=length + 1):
            chance = steps[0].stationary[start % steps[0].phases, path[0]]
            for step, chain in enumerate(steps):
                chance *= chain.transitions[(start + step) % chain.phases, path[step], path[step + 1]]
            own[sum(path[at : at + 3] == (1, 0, 1) for at in range(1, length))] += chance
        law = np.convolve(law, own)
    row = exact(Text(fasta(records)), alphabet="ab", patterns="bab", tail="over", **options)
    assert row["observed"] == 4
    assert row["expected"] == pytest.approx(law @ np.arange(len(law)), rel=1e-7)
    assert row["pvalue"] == pytest.approx(law[4:].sum(), rel=1e-6)


@pytest.mark.parametrize("run", [simulate, lambda *sources, **options: exact(*sources, patterns="gatc", **options)])
def test_a_length_that_fitted_ends_rule_out_has_cures(tmp_path, run):
    copies, other, path = Text(fasta([random_dna(60, 0)] * 200)), Text(random_dna(25, 1)), tmp_path / "model"
    model(copies, order=5, save=path)
    with pytest.raises(DataError, match="--pseudocount 1, or give --start stationary"):
        run(other, model_file=path)
    assert run(other, model_file=path, start="stationary")
    model(copies, order=5, pseudocount=1, save=path)
    assert path.read_text().count("\nends\n") and run(other, model_file=path)
