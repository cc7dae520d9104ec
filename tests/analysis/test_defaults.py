"""Under the default options, ordinary inputs that hold nothing to find give no discovery."""

import gzip
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import spatt
from spatt import SpattWarning, Text
from spatt.sequences import spool

EXAMPLES = Path(__file__).parents[2] / "examples"
AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
OLD = {"fit": "all", "start": "stationary"}
pytestmark = pytest.mark.filterwarnings("error::spatt.SpattWarning", "ignore:a model of order 5 fitted on these")


def drawn(random, lengths, letters="ACGT", chances=None):
    codes = np.frombuffer(letters.encode(), np.uint8)
    return [random.choice(codes, length, p=chances).tobytes().decode() for length in lengths]


def text_of(records):
    return Text("".join(f">r{number}\n{letters}\n" for number, letters in enumerate(records)))


def discoveries(table):
    return int((table["qvalue"] <= 0.05).sum())


def peaks(seed, number=5000, length=200, spread=0.1):
    random = np.random.default_rng(seed)
    shares = random.normal(0.5, spread, number).clip(0.1, 0.9)
    return [drawn(random, [length], chances=[(1 - gc) / 2, gc / 2, gc / 2, (1 - gc) / 2])[0] for gc in shares]


def proteins(seed, longest=500):
    random = np.random.default_rng(seed)
    return [
        "M" + each
        for each in drawn(random, random.integers(20, longest, 20000 if longest < 100 else 4000), AMINO_ACIDS)
    ]


def peptides(seed):
    """As trypsin cuts them: K or R at the end, and seldom elsewhere."""
    random = np.random.default_rng(seed)
    inner = drawn(random, random.integers(6, 25, 20000), AMINO_ACIDS.replace("K", "").replace("R", "") * 5 + "KR")
    return [each + "KR"[number % 2] for number, each in enumerate(inner)]


def reads(seed):
    return ["T" + each for each in drawn(np.random.default_rng(seed), [21] * 5000)]


def ending_in(repeats, seed, length=100):
    bodies = drawn(np.random.default_rng(seed), [length] * len(repeats))
    return [body + tail for body, tail in zip(bodies, repeats, strict=True)]


@pytest.mark.parametrize(
    ("records", "options"),
    [
        (proteins, {"alphabet": "protein", "length": 2}),
        (lambda seed: proteins(seed, 60), {"alphabet": "protein", "length": 3}),
        (proteins, {"alphabet": "protein", "length": 2, "presence": True}),
        (peptides, {"alphabet": "protein", "length": 2}),
        (peptides, {"alphabet": "protein", "length": 3}),
        (reads, {"length": 2}),
        (reads, {"length": 4, "both_strands": True}),
        (peaks, {"length": 6}),
        (lambda seed: ["T" + each + "G" for each in peaks(seed, 8000, 60)], {"length": 3}),
        (lambda seed: peaks(seed, 12, 30000, 0.12), {"length": 4}),
    ],
)
def test_fixed_ends_and_mixtures_invent_nothing(records, options):
    text = text_of(records(2))
    assert discoveries(spatt.exact(text, **options)) == 0
    assert discoveries(spatt.exact(text, **options, **OLD)) > 0


@pytest.mark.parametrize("test", [spatt.sspatt, spatt.gaussian, spatt.cpspatt, spatt.ldspatt])
def test_every_test_takes_the_choice(test):
    for records in reads(2), peaks(2, 1500):
        table, exact = (each(text_of(records), length=3, sort="none") for each in (test, spatt.exact))
        assert table["expected"] == pytest.approx(exact["expected"], rel=1e-9)
        assert table["score"] == pytest.approx(exact["score"], abs=0.7)


def test_a_planted_word_comes_first_among_mixed_peaks():
    records = [each[:90] + "TGACGT" + each[96:] if number % 25 == 0 else each for number, each in enumerate(peaks(3))]
    assert spatt.exact(text_of(records), length=6, top=1)["pattern"] == "TGACGT"


@pytest.mark.parametrize(
    ("tails", "pattern", "tolerance"),
    [
        (["CA" * 30] * 400, "cacacacaca", 0.03),
        (["TTAGGG" * copies for copies in range(20, 70)], "(ttaggg)(2)", 0.03),
        (["A" * length for length in range(20, 120)], "aaaaac", 1e-6),
        (["A" * length for length in range(20, 120)], "a(9)", 0.03),
    ],
)
def test_a_repeat_at_the_ends_is_expected_about_as_often_as_it_is_seen(tails, pattern, tolerance):
    table = spatt.exact(text_of(ending_in(tails, 4, 400 if len(tails) == 100 else 100)), order=5, patterns=pattern)
    assert table["ratio"] == pytest.approx(1, abs=tolerance)


def test_a_few_records_that_end_in_a_long_repeat_do_not_swell_it():
    text = text_of(ending_in(["CA" * 1500] * 3, 5, 2000))
    table, old = (spatt.sspatt(text, order=5, patterns="cacaca", **each) for each in ({}, OLD))
    assert old["ratio"][0] < 0.95
    assert table["ratio"] == pytest.approx([1], abs=1e-6)


def test_a_finished_genome_keeps_its_plain_chain(recwarn):
    chromosome = gzip.decompress((EXAMPLES / "genomes/hpylori_g27.fa.gz").read_bytes()).decode()
    plasmids = ["ATGAAA" + each for each in drawn(np.random.default_rng(6), [20000] * 8, "AAACGTTT")]
    for sources in [Text(chromosome), text_of(plasmids)], EXAMPLES / "hiv1.fa", EXAMPLES / "ecoli_k12.fa.gz":
        for order in 0, 1, 5:
            table, old = (spatt.sspatt(sources, length=7, order=order, top=50, **each) for each in ({}, OLD))
            assert table["expected"].tolist() == old["expected"].tolist()


def test_the_choice_does_not_depend_on_the_rows():
    text = text_of("T" + each for each in peaks(7, 1000))
    table = spatt.exact(text, length=range(3, 6), order=1, sort="none")
    for row in 5, 100, 1000:
        assert spatt.exact(text, patterns=table["pattern"][row], order=1)["score"] == pytest.approx(table["score"][row])


def test_a_pipe_a_long_file_and_a_saved_model_get_the_same_choice(tmp_path, monkeypatch):
    (path := tmp_path / "peaks.fa").write_text(text_of("T" + each for each in peaks(8, 3000, 60)).text)
    asked = spatt.exact(path, length=4, fit="gc", start="fitted")["score"].tolist()
    monkeypatch.setattr(spool, "_REPLAYED_MEMORY", 1000)
    assert spatt.exact(path, length=4)["score"].tolist() == asked
    assert spatt.exact(path, length=4, by="file")["score"].tolist() == asked
    spatt.model(path, save=tmp_path / "model")
    assert spatt.exact(path, length=4, model_file=tmp_path / "model")["score"].tolist() == asked
    command = [sys.executable, "-m", "spatt", "exact", "-", "-l", "4", "-V"]
    environment = os.environ | {"PYTHONPATH": str(EXAMPLES.parent)}
    done = subprocess.run(command, input=path.read_text(), capture_output=True, text=True, env=environment)
    assert [float(line.split()[3]) for line in done.stdout.splitlines()[1:]] == pytest.approx(asked, abs=1e-6)
    assert "--fit gc" in done.stderr and "--start fitted" in done.stderr
    with pytest.warns(SpattWarning, match="--seqlen takes its one chain"):
        assert len(spatt.simulate(model_file=tmp_path / "model", seqlen=50).split()[1]) == 50


@pytest.mark.parametrize(
    ("test", "records", "options", "cause"),
    [
        (spatt.exact, reads, {"kind": "vlmc"}, "--kind"),
        (spatt.exact, reads, {"drift": 1}, "--drift"),
        (spatt.sspatt, reads, {"sensitivity": True}, "--sensitivity"),
        (spatt.gaussian, lambda seed: peaks(seed, 500), {"variance": "conditional"}, "--variance conditional"),
    ],
)
def test_an_option_that_cannot_take_the_choice_keeps_the_plain_chain_and_says_so(test, records, options, cause):
    text = text_of(records(9))
    with pytest.warns(SpattWarning, match=f"{cause}.* cannot take"):
        table = test(text, patterns="tac", **options)
    assert table["score"] == test(text, patterns="tac", **options, **OLD)["score"]


def test_the_files_of_spatt_keep_the_plain_chain(tmp_path):
    text = text_of(reads(10))
    saved = spatt.exact(text, patterns="tac", save_transitions=tmp_path / "chain")
    assert saved["score"] == spatt.exact(text, patterns="tac", **OLD)["score"]


@pytest.mark.parametrize("options", [{}, {"kind": "vlmc"}, {"start": "fitted"}, {"order": 7}], ids=str)
def test_a_word_that_the_background_never_showed_is_rare_but_possible(options):
    one, other = map(Text, drawn(np.random.default_rng(11), [50000] * 2))
    with pytest.warns(SpattWarning, match="spatt compare"):
        table = spatt.sspatt(one, background=other, length=8, **{"order": 6} | options)
    assert np.isfinite(table["score"]).all() and table["expected"].min() > 0
    assert np.isfinite(spatt.exact(one, background=other, length=8, order=2)["score"]).all()  # and no warning


def test_memory_does_not_grow_with_the_number_of_records(tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "_REPLAYED_MEMORY", 1 << 20)
    block, used = text_of(peaks(12, 2000, 12, 0.2)).text, []
    for copies in 80, 200:
        (tmp_path / "reads.fa").write_text(block * copies)
        tracemalloc.start()
        table = spatt.sspatt(tmp_path / "reads.fa", length=3, threads=1)
        used.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert table["expected"].tolist() != spatt.sspatt(tmp_path / "reads.fa", length=3, **OLD)["expected"].tolist()
    assert used[1] < used[0] + (2 << 20)


def test_a_symmetric_chain_does_not_hold_one_strand_s_counts():
    assert abs(spatt.exact(EXAMPLES / "hiv1.fa", patterns="aa", order=1, symmetric=True)["score"]) > 10
    with pytest.warns(SpattWarning, match="already holds"):
        spatt.exact(EXAMPLES / "hiv1.fa", patterns="aa", order=1, symmetric=True, both_strands=True)


def test_local_scores_of_records_that_differ_in_gc_are_judged_in_their_own_bin(tmp_path):
    scale, records = {"A": -2, "C": 1, "G": 1, "T": -2}, peaks(3, 500)
    assert discoveries(spatt.local_score(text_of(records), scale=scale, fit="all")) > 20
    table = spatt.local_score(text_of(records), scale=scale)
    assert discoveries(table) == 0
    spatt.model(text_of(records), order=0, save=tmp_path / "bins.model")
    stored = spatt.local_score(text_of(records), scale=scale, model_file=tmp_path / "bins.model")
    assert stored["pvalue"] == pytest.approx(table["pvalue"])
    records[7] = "AT" * 40 + "GGC" * 13 + "TA" * 40
    assert spatt.local_score(text_of(records), scale=scale)["record"][0] == "r7"


def test_smoothing_leaves_fitted_ends_near_their_counts(recwarn):
    reads = text_of(drawn(np.random.default_rng(5), [60]) * 200)
    for smoothing in {"pseudocount": 1e-9}, {"background": reads}:
        table = spatt.sspatt(reads, order=3, length=4, **smoothing)
        assert table["expected"] == pytest.approx(table["observed"], abs=3)


def test_the_choice_of_bins_at_the_maximal_order_does_not_depend_on_other_rows():
    text = text_of(peaks(1, 1000))
    alone, among = (spatt.exact(text, order="max", patterns=each) for each in (["gc"], ["gc", "acgtac"]))
    assert alone["pvalue"][0] in among["pvalue"]


def test_two_letters_at_the_maximal_order_get_the_bins_of_order_0():
    text = text_of(peaks(1, 1000, spread=0.025))
    binned, pooled = (spatt.exact(text, order="max", patterns=["gc", "gcg"], sort="none", **how) for how in ({}, OLD))
    assert pooled["score"][0] != binned["score"][0] == spatt.exact(text, order=0, patterns="gc")["score"][0]
    assert pooled["score"][1] == binned["score"][1]


def test_a_site_with_wildcards_gets_the_bins_of_its_own_order():
    text, sites = text_of(peaks(1, 1000)), ["gnc", "ggcnnngcc"]
    options = {"order": "max", "sort": "none"}
    auto, pooled, binned = (
        spatt.conditional(text, patterns=sites, fit=fit, **options) for fit in ("auto", "all", "gc")
    )
    assert all(pooled["expected"] != binned["expected"])
    assert auto["expected"][0] != pooled["expected"][0] and auto["expected"][1] == pooled["expected"][1]
    assert [spatt.conditional(text, patterns=site, **options)["score"][0] for site in sites] == list(auto["score"])


@pytest.mark.parametrize("test", [spatt.exact, spatt.conditional])
def test_the_maximal_order_chooses_as_its_number_does(test):
    text, words = text_of(peaks(1, 1000)), ["gcg", "gccg", "ggcgcc", "ggcgccga", "ggcgccgat"]
    among = test(text, order="max", patterns=words)
    scores = dict(zip(among["pattern"], among["score"], strict=True))
    is_binned = []
    for word in words:
        numbered = test(text, order=len(word) - 2, patterns=word)["score"][0]
        assert scores[word] == numbered == test(text, order="max", patterns=word)["score"][0]
        is_binned.append(numbered != test(text, order=len(word) - 2, patterns=word, fit="all")["score"][0])
    assert is_binned[0] and not is_binned[-1]


def test_a_bin_that_the_background_hardly_has_is_warned_of():
    rich = text_of(drawn(np.random.default_rng(2), [200] * 200, chances=[0.12, 0.38, 0.38, 0.12]))
    with pytest.warns(SpattWarning, match="too small"):
        spatt.sspatt(rich, background=text_of(peaks(1)), order=3, patterns="gggg")


def test_chromosomes_far_apart_in_gc_keep_one_chain_with_a_warning():
    random = np.random.default_rng(0)
    records = [drawn(random, [250_000], chances=[0.5 - g, g, g, 0.5 - g])[0] for g in (0.23, 0.27)]
    with pytest.warns(SpattWarning, match="one genome"):
        spatt.sspatt(text_of(records), length=4)


def test_a_model_of_automatic_bins_converts_to_one_table(tmp_path):
    text = text_of(peaks(1, 500))
    spatt.model(text, order=1, save=tmp_path / "bins.model")
    spatt.model(text, order=1, save=tmp_path / "direct.bg", save_as="meme")
    with pytest.warns(SpattWarning, match="one chain for all"):
        spatt.model(model_file=tmp_path / "bins.model", save=tmp_path / "stored.bg", save_as="meme")
    assert (tmp_path / "stored.bg").read_text() == (tmp_path / "direct.bg").read_text()
