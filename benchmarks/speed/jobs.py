"""What is timed, against what, and the ratio to reach. `{name}` is an input or a program: see inputs.py."""

from typing import NamedTuple


class Job(NamedTuple):
    name: str
    ours: str
    peer: str
    speedup: float  # the least peer's time / our time; 1 / x is "within x times"


PROMOTER = "-m 1 -p 'ttgaca.(16-18)tataat'"
LARGE_PMC = "-m 2 -p 'CG(2).(4-7)G.(3)C.(4-5)C.(3-5)[NHGS].[FYWMI].(2)QC'"
SPATT2_ECOLI = "{spatt2} -a acgt -S {ecoli} -M {ecoli_model}"
SPATT2_PROTEINS = "{spatt2} -a ACDEFGHIKLMNPQRSTVWY"
ALL_WORDS = "{spatt} exact {ecoli} -l 8"
LDSPATT = "{ldspatt} {ecoli} --all-words -l 8 -m 1"
SSPATT_CHRX = "{sspatt} {chrx} --all-words -l 8 -m 2"
COUNT_ECOLI = "{spatt} count {ecoli} -l 8"
FRAGMENTS = "{spatt} exact {fragments} -l 6 -m 2"
CHI = "{spatt} exact {ecoli} -m 1 -p gctggtgg"
PIPED = "for _ in $(seq %d); do cat {chrx}; done | {spatt} exact - -l 10 -m 2"
DYADS = "{spatt} sspatt {peaks} --dyads 4 --gaps 0-10 -b"

# No option or input may take more than so many times as long as all 8-letter words of E. coli.
CLIFFS = [
    ("phases", "exact {ecoli} -l 8 -m 2 --phases 3", 5),
    ("start-observed", "exact {ecoli} -l 8 --start observed", 1.5),
    ("gc-bins", "exact {many_peaks} -l 8", 3),
    ("fitted-ends", "exact {primed_reads} -l 8", 3),
    ("mismatch", "exact {ecoli} -l 8 --mismatches 1", 25),
    ("background", "exact {windows} --background {controls} -l 8 -m 7 -b --pseudocount 1", 10),
    ("telomeres", "exact {telomeres} -l 6 -m 3", 10),
    ("poly-a", "exact {poly_a} -l 7 -m 5", 10),
    ("windows", "exact {ecoli} -p cg --window 200", 10),
    ("drift", "exact {draft} -p 'tgacgc.(2-4)gc[ag]' -m 2 --drift 2", 10),
    ("fit-record", "exact {proteome} -a protein -p '[AG]-x(4)-G-K-[ST]' --fit record", 10),
    ("spaced-mismatches", "sspatt {ecoli} -p 'ttgaca.(16-18)tataat' --mismatches 2 -b", 5),
    ("wide-gap", "sspatt {ecoli} -p 'gatc.(100)gatc'", 5),
    ("word-list", "count {ecoli} -P {word_list}", 3),
    ("long-words", "exact {ecoli} -l 25 --min-count 2", 10),
    *((f"conditional-{m}", f"conditional {{ecoli}} -l 8 -b -m {m}", 5) for m in (1, 4, 6)),
    ("compare", "compare {peaks} --control {controls} --control {windows} -l 8 -b", 5),
    ("skew", "compare {ecoli} --leading auto --skew -l 8", 10),
    ("synonymous-300", "exact {genes_300} --synonymous -l 6", 5),
    ("synonymous-4000", "exact {genes_4000} --synonymous -l 6", 50),
    ("matrices", "exact {peaks} -P {matrices} -b --presence", 200),
]

JOBS = [
    Job("exact-word", CHI, "{xspatt} {ecoli} -m 1 -p gctggtgg", 250),
    Job("exact-degenerate", "{spatt} exact {ecoli} -m 1 -p g.tggtgg", SPATT2_ECOLI + " --over -m 1 -p g.tggtgg", 500),
    # It is never seen, so its upper tail is 1 and takes no work.
    Job("exact-promoter", "{spatt} exact {ecoli} " + PROMOTER, f"{SPATT2_ECOLI} --under {PROMOTER}", 50),
    Job("exact-all-words", ALL_WORDS + " -m 1", LDSPATT, 250),
    Job("exact-both-strands", ALL_WORDS + " -m 1 -b", ALL_WORDS + " -m 1", 1 / 1.2),
    *(Job(f"exact-order-{m}", f"{ALL_WORDS} -m {m}", ALL_WORDS + " -m 1", 1 / 1.5) for m in (2, 3, 4)),
    Job("exact-order-6", ALL_WORDS + " -m 6", ALL_WORDS + " -m 1", 1 / 3),
    Job("ldspatt-all-words", "{spatt} ldspatt {ecoli} -l 8 -m 1", LDSPATT, 100),
    Job("gaussian-6", "{spatt} gaussian {ecoli} -l 6 -m 4", "{gspatt} {ecoli} --all-words -l 6 -m 4", 4),
    Job("gaussian-8", "{spatt} gaussian {ecoli} -l 8 -m 6", "{gspatt} {ecoli} --all-words -l 8 -m 6", 50),
    Job("count-chrx-kmc", "{spatt} count {chrx} -l 8", "{kmc} -k8 -b -fm -ci1 -cs100000000 -t2 {chrx} kmc .", 1.3),
    Job("count-chrx-sspatt", "{spatt} count {chrx} -l 8", "{sspatt} {chrx} --all-words -l 8", 3),
    Job("sspatt-chrx", "{spatt} sspatt {chrx} -l 8 -m 2", SSPATT_CHRX, 2),
    Job("cpspatt-chrx", "{spatt} cpspatt {chrx} -l 8 -m 2", "{cpspatt} {chrx} --all-words -l 8 -m 2", 3),
    Job("exact-chrx", "{spatt} exact {chrx} -l 8 -m 2", SSPATT_CHRX, 1),
    Job("sspatt-10", "{spatt} sspatt {ecoli} -l 10 -m 2", "{sspatt} {ecoli} --all-words -l 10 -m 2", 2),
    Job("sspatt-8", "{spatt} sspatt {ecoli} -l 8 -m 2", "{sspatt} {ecoli} --all-words -l 8 -m 2", 1 / 1.3),
    Job(
        "gaussian-promoter",
        "{spatt} gaussian {chrx} " + PROMOTER,
        "{spatt2} -a acgt -S {chrx} -M {chrx_model} --over --gaussian " + PROMOTER,
        3,
    ),
    Job(
        "dyads",
        "{spatt} sspatt {ecoli} --dyads 3 --gaps 0-20",
        "{dyad-analysis} -i {ecoli} -l 3 -sp 0-20 -quick -1str -ovlp -bg monads -return occ,proba",
        20,
    ),
    Job(
        "genomes",
        "{spatt} exact --files-from {genomes} -l 6 -m 2 --by file",
        "xargs -a {genomes} -P 2 -n 1 {sspatt} --all-words -l 6 -m 2",
        2,
    ),
    Job(
        "large-pmc-built",
        "{spatt} automaton -a protein " + LARGE_PMC,
        f"{SPATT2_PROTEINS} {LARGE_PMC} && head pmc.markov",
        10,
    ),
    Job(
        "large-pmc-exact",
        "{spatt} exact {proteome} -a protein --nobs 2 " + LARGE_PMC,
        SPATT2_PROTEINS + " -S {proteome} -M {proteome_model} --over --nobs 2 " + LARGE_PMC,
        10,
    ),
    Job(
        "contigs",
        "{spatt} count {contigs} -l 4 -b --by record --matrix observed",
        "{spatt} count {contigs} -l 4",
        1 / 10,
    ),
    Job("model-orders", "{spatt} model {ecoli} -m 0-7", COUNT_ECOLI, 1 / 1.5),
    *(
        Job(f"model-{kind}", "{spatt} model {ecoli} -m 5 --kind " + kind, COUNT_ECOLI, 1 / 10)
        for kind in ("vlmc", "pmm", "mtd")
    ),
    Job("phases", FRAGMENTS + " --phases 3", FRAGMENTS, 1 / 5),
    Job("fit-gc", FRAGMENTS + " --fit gc", FRAGMENTS, 1 / 10),
    Job("given", CHI + " --given gctgg", ALL_WORDS, 1 / 20),
    Job("pieces", CHI + " --pieces {pieces}", ALL_WORDS, 1 / 20),
    Job("drift", CHI + " --drift 3", ALL_WORDS, 1 / 20),
    Job(
        "prosite",
        "{spatt} exact {proteome} -a protein -P {prosite}",
        "cut -f 1 {prosite} | xargs -d '\\n' -n 1 {fuzzpro} -auto -stdout -rformat excel -sequence {proteome} -pattern",
        15,
    ),
    Job("simulate", "{spatt} simulate {chrx} -m 2", "{spatt} count {simulated} -l 8", 1 / 4),
    Job("simulate-shuffle", "{spatt} simulate {chrx} -m 2 --shuffle", "{spatt} count {simulated} -l 8", 1 / 20),
    Job("localscore", "{spatt} localscore {proteins} --scale kd", "{localScore} {proteins} 365", 50),
    Job("blockseg-path", "{spatt} blockseg {blocks_1000} --path 100", "{blockseg} {blocks_1000} path", 5),
    Job("blockseg-stability", "{spatt} blockseg {blocks_500} --subsamples 100", "{blockseg} {blocks_500} stability", 4),
    Job(
        "compare-matrices",
        "{spatt} compare {peaks} --control {controls} -P {matrices} -b --presence",
        "{sea} --text --p {peaks} --n {controls} --m {meme_matrices}",
        20,
    ),
    Job(
        "discover",
        "{spatt} discover {peaks} --control {controls} --top 3",
        "{streme} --text --dna --nmotifs 3 --p {peaks} --n {controls}",
        20,
    ),
    *(Job(f"cliff-{name}", "{spatt} " + ours, ALL_WORDS, 1 / within) for name, ours, within in CLIFFS),
    Job("cliff-order-8", "{spatt} exact {ecoli} -l 10 -m 8", "{spatt} exact {ecoli} -l 10 -m 2", 1 / 5),
    Job("cliff-dyads-presence", DYADS + " --presence", DYADS, 1 / 5),
    # 3 Gb against a tenth of it: time is linear, and memory does not grow.
    Job("pipe", PIPED % 40, PIPED % 4, 1 / 10),
    # These are here for their memory.
    Job("memory-top", "{spatt} exact {ecoli} -l 12 --top 5", ALL_WORDS, 1 / 256),
    Job("memory-virus", "{spatt} count {virus} -l 13 --top 5", ALL_WORDS, 1 / 10),
]
