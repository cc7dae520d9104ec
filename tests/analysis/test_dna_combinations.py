"""The options that need DNA or a genome, beside every other, in `exact`, `conditional` and `compare`.

Each pair agrees with enumeration, or with a plainer run that does, or is one of the refusals listed here.
"""

import itertools
import logging
import random
import re
from collections import Counter
from pathlib import Path

import codon_draws
import numpy as np
import pytest
import rearrangements
from matrix_sites import jaspar, sites
from rearrangements import reverse
from shuffles import shuffle_law

import spatt
from spatt.errors import UsageError

pytestmark = pytest.mark.filterwarnings("ignore::spatt.SpattWarning")

GENES = {
    "1.fa": {"p": "ATGAAGAAACGAAAG", "q": "ATGCGAAGAAAGTTC"},
    "2.fa": {"r": "ATGAAAAAGTTCTTt", "s": "ATGTTCGAAGAGAAG"},
}
OTHERS = ["ATGAAGAAGAAACGT", "ATGCGAGAATTTTTC", "ATGGAGAGAAAACGA", "ATGTTTCGGAAGGAA", "ATGCTTCTTAGGCGC"]
COUNTS = np.array([[6, 0, 4, 0], [10, 0, 0, 0], [3, 0, 7, 0]])
SITES = "|".join(sites(COUNTS, 2 / 64))

# Two options that set the same keyword are alternatives, not a pair.
ROWS = {
    "word": {"patterns": "AAG"},
    "wildcard": {"patterns": "A.GA"},
    "words": {"patterns": (), "length": 3},
    "dyads": {"patterns": (), "dyads": 1, "gaps": 2},
    "matrix": {"patterns": (), "pattern_files": "m.jaspar", "site_pvalue": 2 / 64},
}
SHARED = {
    "mismatches": {"mismatches": 1},
    "both": {"both_strands": True},
    "presence": {"presence": True},
    "mask": {"mask_lower": True},
    "over": {"tail": "over"},
    "under": {"tail": "under"},
    "by file": {"by": "file"},
    "by record": {"by": "record"},
    "window": {"window": 9, "step": 6},
    "order 0": {"order": 0},
}
OF_MODELS = {
    "renewal": {"renewal": True},
    "circular": {"circular": True},
    "phases": {"phases": 3},
    "phase": {"phases": 3, "phase": 2},
    "uniform": {"order": -1},
    "auto": {"order": "auto"},
    "max": {"order": "max"},
    "background": {"background": "others.fa"},
    "model": {"model_file": "given.markov"},
    "pseudocount": {"pseudocount": 0.5},
    "symmetric": {"symmetric": True},
    "stationary": {"start": "stationary"},
    "observed": {"start": "observed"},
    "fitted": {"start": "fitted"},
    "vlmc": {"kind": "vlmc"},
    "fit all": {"fit": "all"},
    "fit file": {"fit": "file"},
    "fit record": {"fit": "record"},
    "fit gc": {"fit": "gc"},
    "pieces": {"pieces": "pieces.bed"},
    "drift": {"drift": 1},
    "given": {"given": "GA"},
    "nobs": {"nobs": 2},
    "synonymous": {"synonymous": True},
}
TESTS = {
    "control": {"control": "others.fa", "match": "none"},
    "skew": {"skew": True},
    "zone": {"zone": "centre:8"},
}
OPTIONS = ROWS | SHARED | OF_MODELS | TESTS | {"code": {"code": 5}}


def fasta(records):
    return "".join(f">{name}\n{letters}\n" for name, letters in records.items())


@pytest.fixture(scope="module", autouse=True)
def inputs(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("inputs"))
        for name, records in (GENES | LONE_GENES).items():
            Path(name).write_text(fasta(records))
        Path("others.fa").write_text(fasta(dict(enumerate(OTHERS))))
        Path("pieces.bed").write_text("p\t0\t7\tx\nr\t4\t12\tx\n")
        Path("given.markov").write_text("0.4 0.1 0.3 0.2\n" * 2 + "0.3 0.3 0.2 0.2\n" * 2)
        jaspar(Path("m.jaspar"), COUNTS)
        write_genomes()
        yield


def options_of(*names):
    options = {"patterns": "AAG", "sort": "none", "threads": 1}
    for name in names:
        options |= OPTIONS[name]
    return options


def pairs(names):
    return [(a, b) for a, b in itertools.combinations(names, 2) if not OPTIONS[a].keys() & OPTIONS[b].keys()]


def cases(taken, refused, clashes=()):
    """Each option that is never taken, alone, and each pair of the others. True marks a refusal."""
    clashes = {*clashes, ("by file", "window"), ("by record", "window")}
    listed = [((name,), True) for name in refused] + [
        (each, bool({each, each[::-1]} & clashes)) for each in pairs(taken)
    ]
    return [pytest.param(*each, id=" + ".join(each[0])) for each in listed]


def assert_refused(command, options, sources=tuple(GENES)):
    with pytest.raises(UsageError, match=r"[:;] .*\b(use|give|leave|try|add|run|lower|pooled by)\b"):
        command(sources, **options)


def units(options, genes=GENES):
    """The file and the letters of each record, in each unit."""
    records = [
        (file, re.sub("[a-z]", "N", letters) if "mask_lower" in options else letters.upper())
        for file, own in genes.items()
        for letters in own.values()
    ]
    if "window" in options:
        turn = 15 if "circular" in options else 7
        return [[(file, (2 * letters)[at : at + 9])] for file, letters in records for at in range(0, turn, 6)]
    key = {"file": lambda each: each[0], "record": lambda each: each, None: lambda each: 0}[options.get("by")]
    return [list(group) for _, group in itertools.groupby(records, key)]


def words_of(label, options):
    """All that a row stands for."""
    label = SITES if "pattern_files" in options else re.sub(r"\.\((\d)\)", lambda gap: "." * int(gap[1]), label)
    typed = label.split("|") + reverse(label).split("|") * ("both_strands" in options)
    every = map("".join, itertools.product("ACGT", repeat=len(typed[0])))
    return {word for word in every if rearrangements.starts("|".join(typed), word, options.get("mismatches", 0))[0]}


def rows_by_unit(table, options, genes=GENES):
    """Two rows of each unit: the first, and the most frequent."""
    listed = units(options, genes)
    for rows, unit in zip(np.split(np.arange(table.rows), len(listed)), listed, strict=True):
        for row in {rows[0], rows[table["observed"][rows].argmax()]}:
            yield row, unit, words_of(table["pattern"][row], options)


def assert_row(table, row, law, observed, options, tolerance=1e-6):
    """`law` has a weight for each count."""
    counts, chances = np.array(list(law)), np.array(list(law.values()), float) / sum(law.values())
    observed, mean = options.get("nobs", observed), counts @ chances
    assert (table["observed"][row], table["expected"][row]) == pytest.approx((observed, mean), rel=tolerance / 10)
    over = {"over": True, "under": False}.get(options.get("tail"), observed >= table["expected"][row] * (1 - 1e-9))
    tail = chances[counts >= observed if over else counts <= observed].sum()
    assert 10 ** -abs(table["score"][row]) == pytest.approx(tail, rel=tolerance * np.log(10), abs=0)


FOR_GENES = [*ROWS, "mismatches", "both", "presence", "mask", "over", "under", "by file", "by record", "renewal"]
FOR_GENES += ["phase", "background", "pseudocount", "fit all", "fit file", "fit record", "nobs", "code"]


@pytest.mark.parametrize(
    ("names", "is_refused"),
    cases(
        FOR_GENES,
        [name for name in SHARED | OF_MODELS if name not in (*FOR_GENES, "synonymous")],
        [("background", "fit file"), ("background", "fit record")],
    ),
)
def test_synonymous(names, is_refused):
    options = options_of("synonymous", *names)
    if is_refused:
        return assert_refused(spatt.exact, options)
    table = spatt.exact(list(GENES), **options)
    for row, unit, words in rows_by_unit(table, options):
        versions = []
        for file, gene in unit:
            pool = [
                other
                for its, other in unit
                if options.get("fit") == "all" or (options.get("fit"), its) == ("file", file)
            ]
            pool, unseen = (OTHERS, 0.5) if "background" in options else (pool or [gene], 0)
            added = options.get("pseudocount", 0)
            choices = codon_draws.choices(gene, pool, options.get("code", 1), 0 if added else unseen, added)
            versions.append(codon_draws.all_versions(choices))
        law, regex = codon_draws.enumerated(versions, "|".join(words), options)
        observed = sum(codon_draws.occurrences(gene, regex, **options) for _, gene in unit)
        assert_row(table, row, dict(enumerate(law)), observed, options)


FOR_SHUFFLES = ["word", "wildcard", "words", "matrix", "mismatches", "both", "mask", "over", "under", "by file", "max"]
FOR_SHUFFLES += ["by record", "window", "order 0", "circular", "phases", "phase", "auto", "observed", "fit file"]
LONE_GENES = {"p.fa": {"p": GENES["1.fa"]["p"]}, "r.fa": {"r": GENES["2.fa"]["r"]}}
# A site under -m max has a null of its own. The others cover so much of a gene that they are NA.
NOT_ENUMERATED = [("wildcard", "max"), ("wildcard", "circular")]
NOT_ENUMERATED += [("mismatches", name) for name in ("order 0", "circular", "auto")]


@pytest.mark.parametrize(
    ("names", "is_refused"),
    [
        case
        for case in cases(
            FOR_SHUFFLES,
            [name for name in ROWS | OF_MODELS | SHARED if name not in (*FOR_SHUFFLES, "fit gc", "fit all")],
        )
        if case.values[0] not in NOT_ENUMERATED
    ],
)
def test_conditional(names, is_refused):
    """Each gene is a file that keeps its own counts, so a unit's law is that of a sum."""
    options = options_of(*names)
    if is_refused:
        return assert_refused(spatt.conditional, options)
    options |= {} if {"by", "window"} & set(options) else {"fit": "file"}
    table = spatt.conditional(list(LONE_GENES), **options)
    phases, phase = options.get("phases", 1), options.get("phase")
    for row, unit, words in rows_by_unit(table, options, LONE_GENES):
        order, size, laws, observed = int(table["order"][row]), len(min(words)), [], 0
        for _, letters in unit:
            is_circle = "circular" in options and "window" not in options and "N" not in letters
            letters = letters.rstrip("N")
            laws.append(shuffle_law([letters], words, order, phases, is_circle, phase and phase - 1))
            text = letters + letters[: size - 1] * is_circle
            ends = range(size, len(text) + 1)
            observed += sum(text[end - size : end] in words and (not phase or end % 3 == phase) for end in ends)
        assert_row(table, row, rearrangements.convolved(laws), observed, options, 0.01)


FOR_COMPARE = [*ROWS, *(name for name in SHARED if name != "order 0")]
NOT_FOR = {"control": [], "skew": ["both"], "zone": ["by record", "window", "order 0"]}
CLASHES = {"skew": list(itertools.product(["words", "dyads"], ["over", "under"]))}


@pytest.mark.parametrize(
    ("test", "names", "is_refused"),
    [
        pytest.param(test, *case.values, id=f"{test} + {case.id}")
        for test, refused in NOT_FOR.items()
        for case in cases(
            [name for name in FOR_COMPARE if name not in refused],
            [*refused, *(other for other in TESTS if other != test)],
            CLASHES.get(test, ()),
        )
    ],
)
def test_compare(test, names, is_refused):
    options = options_of(test, *names)
    if is_refused:
        return assert_refused(spatt.compare, options)
    table, presence = spatt.compare(list(GENES), **options), {"presence": "presence" in options}
    for row, unit, words in rows_by_unit(table, options):
        own, label = [letters for _, letters in unit], "|".join(words)

        def counts(records, label=label):
            return [rearrangements.count(label, each, presence) for each in records]

        if test == "zone":
            law, observed, other = rearrangements.rotations(label, own, "centre", 8, presence)
        elif test == "skew":
            turned = counts(map(reverse, own))
            law = rearrangements.convolved(map(Counter, zip(counts(own), turned, strict=True)))
            observed, other = sum(counts(own)), sum(turned)
        elif "window" in options or {"mask", "by record"} == set(
            names
        ):  # how the control is cut is the program's choice
            assert table["observed"][row] == sum(counts(own))
            continue
        else:
            law = Counter(map(sum, itertools.combinations(counts(own + OTHERS), len(own))))
            observed, other = sum(counts(own)), sum(counts(OTHERS))
        assert table["other"][row] == other
        assert_row(table, row, law, observed, options)


# The next tests set a run beside a plainer one, which must give the same numbers or the same refusal.
RUNS = [("exact", name) for name in ROWS | SHARED | OF_MODELS]
RUNS += [("conditional", name) for name in ("words", "both", "max", "phase", "fit file", "by record", "window")]
RUNS += [("compare", test, name) for test in TESTS for name in ("words", "presence", "by file", "order 0")]


def outcome(command, sources, options, word=""):
    """A refusal, or the numbers of the rows that hold the word."""
    try:
        table = getattr(spatt, command)(sources, **options)
    except UsageError as error:
        return str(error)
    rows = [word in label for label in table["pattern"]]
    assert any(rows)
    return np.array([table[name][rows] for name in ("observed", "expected", "pvalue", "order")])


def assert_alike(found, plain):
    assert isinstance(found, str) == isinstance(plain, str), (found, plain)
    assert isinstance(plain, str) or found == pytest.approx(plain, rel=5e-6, nan_ok=True)


def write_genomes():
    """Each file's two genes, with others' letters round them. In a chromosome, the second is on the minus strand."""
    beds, gff = {"regions": "", "peaks": "", "spacers": "", "sites": ""}, "##gff-version 3\n"
    for file, records in GENES.items():
        (first, one), (second, two) = records.items()
        turned, name = reverse(two), f"chr{file[0]}"
        Path(f"chromosome{file}").write_text(fasta({name: f"AAGAA{one}AAGA{turned}GAAG"}))
        Path(f"plus{file}").write_text(fasta({name: f"AAGAA{one}AAGA{two}GAAG"}))
        Path(f"arms{file}").write_text(fasta({name: turned[-4:] + one + turned[:-4]}))
        Path(f"spliced{file}").write_text(fasta({name: f"AA{one[:7]}GTAAGAG{one[7:]}A{turned}"}))
        beds["regions"] += f"{name}\t5\t20\t{first}\t0\t+\n{name}\t24\t39\t{second}\t0\t-\n"
        beds["peaks"] += f"{name}\t11\t14\t{first}\t0\t+\n{name}\t30\t33\t{second}\t0\t-\n"
        beds["spacers"] += f"{name}\t0\t5\n{name}\t20\t24\n{name}\t39\t43\n"
        for start, end, strand, phase, gene in (3, 9, "+", 0, first), (17, 24, "+", 2, first), (26, 40, "-", 0, second):
            gff += f"{name}\t.\tCDS\t{start}\t{end}\t.\t{strand}\t{phase}\tID={gene}\n"
    for name, text in beds.items():
        Path(f"{name}.bed").write_text(text)
    Path("genes.gff").write_text(gff)


PARTS = {
    "regions": ("chromosome", {"regions": "regions.bed"}),
    "width": ("chromosome", {"regions": "peaks.bed", "width": 15}),
    "outside": ("plus", {"regions": "spacers.bed", "outside": True}),
    "feature": ("spliced", {"regions": "genes.gff", "feature": "CDS"}),
    "leading": ("arms", {"leading": "4,19"}),
}


@pytest.mark.parametrize("run", RUNS, ids=" + ".join)
def test_parts_of_a_genome_are_as_records(run):
    command, *names = run
    options = options_of(*names)
    plain = outcome(command, list(GENES), {name: value for name, value in options.items() if name != "circular"})
    for prefix, choice in PARTS.values():
        sources = [prefix + file for file in GENES]
        if "pieces" in options or ("synonymous" in options and {"width", "outside"} & set(choice)):
            assert_refused(spatt.exact, options | choice, sources)
        else:
            assert_alike(outcome(command, sources, options | choice), plain)


@pytest.mark.parametrize("run", [run for run in RUNS if run[-1] not in ROWS], ids=" + ".join)
def test_a_matrix_is_as_its_sites(run):
    command, *names = run
    plain = outcome(command, list(GENES), options_of(*names) | {"patterns": SITES})
    assert_alike(outcome(command, list(GENES), options_of(*names, "matrix")), plain)


NO_LONG_WORDS = {"mismatches", "synonymous", "nobs", "max", *TESTS}


@pytest.mark.parametrize("run", [run for run in RUNS if run[-1] not in ROWS], ids=" + ".join)
def test_a_long_word_is_as_if_typed(run):
    command, *names = run
    word, letters = "GAAGTTCGATCAGGA", random.Random(0)
    records = {name: "".join(letters.choices("ACGT", k=12)).join(["AC", word, word, "TG"]) for name in "pr"}
    source = spatt.Text(fasta(records))
    options = options_of(*names) | ({"window": 70, "step": 70} if "window" in names else {})
    options |= {"min_count": 2}
    long = options | {"patterns": (), "length": len(word)}
    if NO_LONG_WORDS & set(names):
        with pytest.raises(spatt.SpattError, match=r"[:;] .*(give|use|ask|leave|lower)"):
            getattr(spatt, command)(source, **long)
        return
    assert_alike(outcome(command, source, long, word), outcome(command, source, options | {"patterns": word}))


def uneven_reads():
    """They differ in GC, and all begin alike."""
    letters = random.Random(1)
    weights = [(4, 1, 1, 4), (1, 4, 4, 1)]
    reads = {
        name: "ATG" + "".join(letters.choices("ACGT", weights[at % 2], k=57))
        for at, name in enumerate(["p", "r", *range(58)])
    }
    return spatt.Text(fasta(reads))


# Units do not say what they chose, and the others have no chain to fit.
NO_CHOICE = {"by file", "by record", "window", "synonymous", "uniform", "model"}


@pytest.mark.parametrize("name", [name for name in ROWS | SHARED | OF_MODELS if name not in NO_CHOICE])
def test_auto_is_what_it_says_that_it_chose(name, caplog):
    options = options_of(name)
    with caplog.at_level(logging.INFO, "spatt"):
        found = outcome("exact", uneven_reads(), options)
    [(fit, start)] = set(re.findall(r"--fit (\w+) \(.*\), --start (\w+)", caplog.text))
    assert (fit, start) == ("gc", "fitted") or name in OF_MODELS
    assert_alike(found, outcome("exact", uneven_reads(), options | {"fit": fit, "start": start}))


@pytest.mark.parametrize("strand", "+-")
def test_genes_that_overlap_keep_their_frames(strand, tmp_path):
    """A stop codon overlaps the next start, as in an operon. The first gene is listed twice, once in part."""
    genes = ["ATGAAGAAACGAAAATGA", "ATGAAGCGAAGAAAGGAATAA"]
    operon, spans = genes[0] + genes[1][4:], [(0, 18), (3, 18), (14, 35)]
    if strand == "-":
        operon, spans = reverse(operon), [(35 - end, 35 - start) for start, end in spans]
    (tmp_path / "genes.bed").write_text("".join(f"c\t{start}\t{end}\t.\t0\t{strand}\n" for start, end in spans))
    options = options_of("synonymous", "words")
    found = outcome("exact", spatt.Text(fasta({"c": operon})), options | {"regions": tmp_path / "genes.bed"})
    assert_alike(found, outcome("exact", spatt.Text(fasta(dict(enumerate(genes)))), options))


@pytest.mark.parametrize(
    ("command", "options"),
    [
        (spatt.locate, {"patterns": "AAG", "fit": "all"}),
        (spatt.simulate, {"shuffle": True, "fit": "all"}),
        (spatt.compare, {"patterns": "AAG", "control": "others.fa", "piece_size": 2}),
    ],
)
def test_an_option_that_could_do_nothing_is_refused(command, options):
    assert_refused(command, options)
