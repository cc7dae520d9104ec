"""--synonymous against the list of all the sequences that it can draw, and against the recursion over letters."""

import itertools
import math
import random
import re
from collections import Counter, defaultdict

import numpy as np
import pytest
from Bio.Data.CodonTable import unambiguous_dna_by_id as TABLES
from Bio.Seq import Seq
from codon_draws import all_versions, choices, codons_of, enumerated, occurrences

import spatt
from spatt import Text

pytestmark = pytest.mark.filterwarnings("ignore:a count is impossible")

SENSE = sorted(TABLES[1].forward_table)


def fasta(genes):
    return Text("".join(f">g{number}\n{gene}\n" for number, gene in enumerate(genes)))


def assert_row(table, row, law, observed):
    counts = np.arange(len(law))
    assert table["observed"][row] == observed
    assert table["expected"][row] == pytest.approx(law @ counts, rel=1e-11, abs=0)
    over = observed >= law @ counts * (1 - 1e-11)
    tail = law[observed:].sum() if over else law[: observed + 1].sum()
    with np.errstate(divide="ignore"):
        assert table["score"][row] == pytest.approx(-np.log10(tail) if over else np.log10(tail), abs=1e-7)


def small_genes(rng):
    """Few amino acids, so that matches overlap; with unknown letters, stops and parts of codons."""
    stock = ["AAA", "AAG", "GCG", "GCC", "CGC", "AGA", "CGA", "TCG", "AGC", "ATG", "TTT", "TTC", "GAA", "GAG"]
    genes = []
    for _ in range(rng.randint(1, 3)):
        own = rng.sample(stock, rng.randint(2, 5))
        codons = rng.choices([*own, "ANG"], [5] * len(own) + [1], k=rng.randint(2, 7))
        genes.append(rng.choice(["ATG", "AAA"]) + "".join(codons) + rng.choice(["", "", "TAA", "A", "GC"]))
    return genes


def random_rules(rng):
    rules = {"renewal": rng.random() < 0.35, "presence": rng.random() < 0.25}
    return rules | ({"phases": 3, "phase": rng.randint(1, 3)} if rng.random() < 0.3 else {})


TYPED = [
    ("CG", {}, "CG"),
    ("AAA", {}, "AAA"),
    ("GAA", {"both_strands": True}, "GAA|TTC"),
    ("RA|AR", {}, "[AG]A|A[AG]"),
    ("CG|GA|AAG", {}, "CG|GA|AAG"),
    ("A.(1-3)G", {}, "A[ACGT]{1,3}G"),
    ("G.(5)A", {"both_strands": True}, "G[ACGT]{5}A|T[ACGT]{5}C"),
    ("GCG", {"mismatches": 1}, "[ACGT]CG|G[ACGT]G|GC[ACGT]"),
    ("<A.(2)[GA]|GC", {}, "^A[ACGT]{2}[GA]|GC"),
    ("[GC]>|AA", {}, "[GC](?=#$)|AA"),
]


@pytest.mark.parametrize("seed", range(60))
def test_a_typed_pattern_has_the_law_of_the_enumeration(seed):
    rng = random.Random(seed)
    (pattern, typed, regex), genes, rules = TYPED[seed % len(TYPED)], small_genes(rng), random_rules(rng)
    code, fit = rng.choice([1, 1, 5]), rng.choice(["auto", "all"])
    versions = [all_versions(choices(gene, genes if fit == "all" else [gene], code)) for gene in genes]
    law, regex = enumerated(versions, regex, rules)
    options = {"patterns": pattern, "synonymous": True, "code": code, "fit": fit, **typed, **rules}
    observed = sum(occurrences(gene, regex, **rules) for gene in genes)
    assert_row(spatt.exact(fasta(genes), **options), 0, law, observed)
    for count in range(len(law) + 1):
        assert_row(spatt.exact(fasta(genes), nobs=count, **options), 0, law, count)
    counts = np.arange(len(law))
    assert spatt.gaussian(fasta(genes), **options)["sd"][0] ** 2 == pytest.approx(law @ (counts - law @ counts) ** 2)
    listed = spatt.distribution(fasta(genes), counts=range(len(law)), **options)
    assert listed["exact"] == pytest.approx(law, rel=1e-6, abs=1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_words_and_dyads_have_the_law_of_the_enumeration(seed):
    rng = random.Random(seed)
    genes, rules = small_genes(rng), random_rules(rng)
    rows = [{"length": 1}, {"length": 2}, {"length": 3}, {"dyads": 1, "gaps": [0, 4]}][seed % 4]
    table = spatt.exact(fasta(genes), synonymous=True, both_strands=seed % 3 == 0, **rows, **rules)
    versions = [all_versions(choices(gene, [gene])) for gene in genes]
    for row, label in enumerate(table["pattern"]):
        law, regex = enumerated(versions, re.sub(r"\.\((\d)\)", r"[ACGT]{\1}", label), rules)
        assert_row(table, row, law, sum(occurrences(gene, regex, **rules) for gene in genes))


def test_a_weight_matrix_has_the_law_of_its_sites(tmp_path):
    (tmp_path / "m.jaspar").write_text(">M1 x\nA [ 0 0 5 9 ]\nC [ 9 0 0 0 ]\nG [ 0 9 4 0 ]\nT [ 0 0 0 0 ]\n")
    genes = ["ATGCGAAAGTTCGAACGGAGA", "ATGTCCGAATTTTCG"]
    table = spatt.exact(
        fasta(genes), pattern_files=tmp_path / "m.jaspar", site_pvalue=2 / 256, both_strands=True, synonymous=True
    )
    law, regex = enumerated([all_versions(choices(gene, [gene])) for gene in genes], "CG[AG]A|T[TC]CG", {})
    assert_row(table, 0, law, sum(occurrences(gene, regex) for gene in genes))


def test_a_codon_that_the_background_lacks_is_rare_but_possible():
    genes, background = ["ATGGCGGCGAAGTAA"], ["ATG" + "GCCGCTAAAGCC" * 9]
    table = spatt.exact(fasta(genes), patterns="GCG", synonymous=True, background=fasta(background))
    law, _ = enumerated([all_versions(choices(genes[0], background, unseen=0.5))], "GCG", {})
    assert_row(table, 0, law, 2)
    with pytest.warns(spatt.SpattWarning, match="spatt compare"):
        spatt.exact(fasta(background), patterns="GCG", synonymous=True, background=fasta(genes))


def log_law(genes, word):
    """The recursion over letters, whose state is the last letters, in logarithms."""
    size = sum(map(len, genes)) + 1
    total = np.append(0, np.full(size, -np.inf))
    for gene in genes:
        laws = {"": total}
        for options in choices(gene, [gene]):
            following = defaultdict(lambda: -np.inf)
            for (past, law), (codon, chance) in itertools.product(laws.items(), options):
                text = past + codon
                found = sum(text[:end].endswith(word) for end in range(len(past) + 1, len(text) + 1))
                state = next(text[at:] for at in range(len(text) + 1) if word[:-1].startswith(text[at:]))
                following[state] = np.logaddexp(following[state], np.roll(law, found) + math.log(chance))
            laws = following
        total = np.logaddexp.reduce(list(laws.values()))
    return total


def real_looking(rng, genes, codons):
    """Each gene has a usage of its own."""
    weights = [[rng.expovariate(1) for _ in SENSE] for _ in range(genes)]
    return ["ATG" + "".join(rng.choices(SENSE, own, k=codons)) + "TAA" for own in weights]


@pytest.mark.parametrize(
    ("genes", "word"),
    [
        (real_looking(random.Random(1), 3, 200), "CG"),
        (real_looking(random.Random(2), 3, 200), "GCTGC"),
        (["ATG" + "AAG" * 500 + "AAA" * 8], "AAAAAA"),  # one stretch, whose chances leave a float's range
        (["ATG" + "GCC" * 200 + "GCG" + "GCT" * 100], "GCGGCG"),
        (["ATG" + "CAA" * 90 + "CAG" * 3 + "TGG", "ATGCAGCAGCAA"], "CAG" * 12),
    ],
)
def test_every_depth_of_both_tails_agrees_with_the_recursion(genes, word):
    law = log_law(genes, word)
    least, most = np.flatnonzero(law > -np.inf)[[0, -1]]
    counts = {*np.linspace(least, most, 9).astype(int).tolist(), least + 1, least + 2, most - 1, most - 2, most + 1}
    for count, tail in itertools.product(counts, ("over", "under")):
        # With < or >, which cannot match here, the pattern goes through its automaton.
        table = spatt.exact(fasta(genes), patterns=[word, f"{word}|<C"], synonymous=True, nobs=count, tail=tail)
        log = np.logaddexp.reduce(law[count:] if tail == "over" else law[: count + 1]) / math.log(10)
        assert np.abs(table["score"]) == pytest.approx([abs(log)] * 2, abs=1e-7)


def test_the_convolution_agrees_with_the_inversion(monkeypatch):
    genes = fasta(real_looking(random.Random(3), 2, 150))
    usual = spatt.exact(genes, length=2, synonymous=True, sort="none")
    monkeypatch.setattr("spatt.methods.exact.log_tails", lambda law, counts, *_: np.full(len(counts), np.nan))
    assert spatt.exact(genes, length=2, synonymous=True, sort="none")["score"] == pytest.approx(
        usual["score"], abs=1e-7
    )


def test_threads_units_and_alphabets_change_nothing():
    genes = real_looking(random.Random(4), 4, 100)
    options = {"length": 5, "both_strands": True, "synonymous": True, "sort": "none"}
    whole = spatt.exact(fasta(genes), threads=1, **options)
    assert np.array_equal(whole["score"], spatt.exact(fasta(genes), threads=3, **options)["score"])
    assert np.array_equal(whole["score"], spatt.exact(fasta(genes), alphabet="rna", **options)["score"])
    apart = spatt.exact(fasta(genes), by="record", **options)
    assert apart["expected"].reshape(4, -1).sum(axis=0) == pytest.approx(whole["expected"])
    reordered = spatt.exact(fasta(genes), patterns="CGA", alphabet="tcag:agtc", synonymous=True)
    assert reordered["score"] == pytest.approx(spatt.exact(fasta(genes), patterns="CGA", synonymous=True)["score"])
    pooled = spatt.exact([fasta(genes[:2]), fasta(genes[2:])], fit="file", **options)["expected"]
    halves = [spatt.exact(fasta(half), fit="all", **options)["expected"] for half in (genes[:2], genes[2:])]
    assert pooled == pytest.approx(sum(halves))


def records_of(text):
    return ["".join(record.splitlines()[1:]) for record in text.split(">")[1:]]


def test_simulate_draws_each_version_as_often_as_the_null_says():
    gene = "GTGAAAAAGAAAGCNGCCGCGTAAG"
    drawn = Counter(records_of(spatt.simulate(fasta([gene]), synonymous=True, copies=2000, seed=1)))
    chances = dict(all_versions(choices(gene, [gene])))
    assert drawn.keys() == chances.keys()
    assert all(abs(drawn[text] - 2000 * chance) < 4 * math.sqrt(2000 * chance) for text, chance in chances.items())


def test_a_shuffle_keeps_each_protein_and_its_codons_and_holds_nothing_to_find():
    genes = real_looking(random.Random(5), 20, 150)
    text = spatt.simulate(fasta(genes), synonymous=True, shuffle=True, seed=1)
    for gene, shuffled in zip(genes, records_of(text), strict=True):
        assert shuffled != gene and Seq(shuffled).translate() == Seq(gene).translate()
        assert Counter(codons_of(shuffled)) == Counter(codons_of(gene))
    for rows in {"length": 2}, {"length": 6}, {"length": 6, "phases": 3, "phase": 3}:
        assert spatt.exact(Text(text), synonymous=True, **rows)["qvalue"].min() > 0.05


def test_codon_pairs_of_very_many_genes_come_with_a_warning():
    with pytest.warns(spatt.SpattWarning, match="twice in a row"):
        spatt.exact(fasta(["ATGAAAAAGTAA"] * 1000), patterns="AAAAAA", synonymous=True, phases=3, phase=3)


def test_what_is_plainly_not_coding_is_refused():
    genes = real_looking(random.Random(6), 30, 300)
    with pytest.raises(spatt.DataError, match=r"'g30' is not coding.*--feature CDS"):
        spatt.exact(fasta([*genes, "".join(random.Random(6).choices("ACGT", k=900))]), length=2, synonymous=True)
    selenoprotein = genes[0][:-3] + "TGAAAA" * 10 + "TAA"
    assert spatt.exact(fasta([*genes, selenoprotein]), length=2, synonymous=True).rows == 16
    mycoplasma = ["".join("TGA" if codon == "TGG" else codon for codon in codons_of(gene)) for gene in genes]
    with pytest.raises(spatt.DataError, match="--code"):
        spatt.exact(fasta(mycoplasma), length=2, synonymous=True)
    assert spatt.exact(fasta(mycoplasma), length=2, synonymous=True, code=4).rows == 16


def test_features_bring_their_own_codes_and_lose_their_pseudogenes(tmp_path):
    first, second, third = real_looking(random.Random(7), 3, 200)
    second = "".join("TGA" if codon == "TGG" else codon for codon in codons_of(second))
    parts = [(first, 11), (second, 4), (third, 11), ("ATG" + "TAAGCGTAG" * 67, 11)]
    lines = [
        f"c\t.\tCDS\t{606 * at + 1}\t{606 * at + 606}\t.\t+\t0\tID=g{at};transl_table={code}\n"
        for at, (_, code) in enumerate(parts)
    ]
    letters = "".join(gene for gene, _ in parts)
    (tmp_path / "genome.gff").write_text(f"##gff-version 3\n{''.join(lines)}##FASTA\n>c\n{letters}\n")
    options = {"length": 3, "synonymous": True, "sort": "none"}
    with pytest.warns(spatt.SpattWarning, match="1 of 4 genes, such as g3"):
        table = spatt.exact(tmp_path / "genome.gff", feature="CDS", **options)
    apart = [spatt.exact(fasta([gene]), code=code, **options) for gene, code in parts[:3]]
    for column in "observed", "expected":
        assert table[column] == pytest.approx(sum(each[column] for each in apart))


def test_a_row_past_a_limit_is_missing_and_spoils_no_other():
    genes, options = fasta(real_looking(random.Random(8), 2, 60)), {"dyads": 1, "gaps": 12, "synonymous": True}
    whole = spatt.exact(genes, sort="none", **options)["score"]
    with pytest.warns(spatt.SpattWarning, match="--max-states"):
        limited = spatt.exact(genes, sort="none", max_states=12, threads=1, **options)["score"]
    is_kept = ~np.isnan(limited)
    assert 0 < is_kept.sum() < 16 and np.array_equal(limited[is_kept], whole[is_kept])


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (spatt.sspatt, {}, "use spatt exact"),
        (spatt.gaussian, {"variance": "conditional"}, "use spatt exact"),
        (spatt.exact, {"order": 2}, "no Markov chain"),
        (spatt.exact, {"window": 9}, "--by record"),
        (spatt.exact, {"fit": "gc"}, "--fit all"),
        (spatt.exact, {"circular": True}, "two ends"),
        (spatt.exact, {"given": "A"}, "--given"),
        (spatt.exact, {"start": "observed"}, "--start"),
        (spatt.exact, {"symmetric": True}, "--symmetric"),
        (spatt.exact, {"phases": 3}, "--phase K"),
        (spatt.exact, {"phases": 2, "phase": 1}, "--phases 3"),
        (spatt.exact, {"code": 7}, "no genetic code 7"),
        (spatt.exact, {"alphabet": "protein"}, "-a dna"),
        (spatt.exact, {"synonymous": False, "code": 2}, "needs --synonymous"),
    ],
)
def test_the_rest_is_refused_with_a_cure(function, options, message):
    with pytest.raises(spatt.UsageError, match=message):
        function(fasta(["ATGAAAGCGTAA"]), **{"length": 2, "synonymous": True, **options})
