"""How often each test finds something in sets that were not drawn from its own model, and hold nothing planted."""

import gzip
import warnings
from collections.abc import Callable
from functools import cache

import click
import numpy as np

import spatt
from benchmarks.calibration import FALSE_DISCOVERIES, LAMBDA, LEVELS, draw, tables_of

Random = np.random.Generator
WORDS = {"length": 5}


def text_of(records) -> spatt.Text:
    return spatt.Text("".join(f">r{number}\n{letters}\n" for number, letters in enumerate(records)))


def letters(random: Random, length: int, gc: float = 0.5) -> str:
    chances = np.array([1 - gc, gc, gc, 1 - gc]) / 2
    return random.choice(np.frombuffer(b"ACGT", np.uint8), length, p=chances).tobytes().decode()


def chain(random: Random, records: int = 100) -> spatt.Text:
    return draw(tables_of(1), (200,) * records, 1, random)[0]


@cache
def ecoli() -> str:
    return "".join(gzip.decompress(LAMBDA.with_name("ecoli_k12.fa.gz").read_bytes()).decode().splitlines()[1:])


def windows(random: Random) -> tuple[spatt.Text, spatt.Text]:
    """500 windows of 200 letters of E. coli, and 2,500 others."""
    starts = random.choice(len(ecoli()) // 200, 3000, replace=False) * 200
    found = [ecoli()[start : start + 200] for start in starts]
    return text_of(found[:500]), text_of(found[500:])


def against(test: Callable, option: str, sets: tuple[spatt.Text, spatt.Text], **options) -> spatt.Table:
    return test(sets[0], **{option: sets[1]}, **WORDS, **options)


def reads(random: Random) -> spatt.Text:
    return text_of("T" + letters(random, 21) for _ in range(1000))


def peaks(random: Random) -> spatt.Text:
    return text_of(letters(random, 200, gc) for gc in random.normal(0.5, 0.1, 500).clip(0.1, 0.9))


def genes(random: Random) -> spatt.Text:
    """Each codon is drawn alone, from an uneven usage."""
    codons = [a + b + c for a in "ACGT" for b in "ACGT" for c in "ACGT" if a + b + c not in ("TAA", "TAG", "TGA")]
    usage = np.random.default_rng(0).dirichlet([2] * len(codons))
    return text_of("ATG" + "".join(random.choice(codons, 200, p=usage)) + "TAA" for _ in range(50))


OLD = {"fit": "all", "start": "stationary"}
READS, PEAKS, GENES, REAL = "Reads that begin with T", "Peaks of 50 ± 10% GC", "Genes of random codons", "*E. coli*"
TRIALS: list[tuple[str, str, Callable[[Random], spatt.Table]]] = [
    (READS, "exact", lambda r: spatt.exact(reads(r), **WORDS)),
    (READS, "exact --start stationary", lambda r: spatt.exact(reads(r), **WORDS, **OLD)),
    (PEAKS, "exact", lambda r: spatt.exact(peaks(r), **WORDS)),
    (PEAKS, "exact --fit all", lambda r: spatt.exact(peaks(r), **WORDS, **OLD)),
    (GENES, "exact --synonymous", lambda r: spatt.exact(genes(r), **WORDS, synonymous=True)),
    (GENES, "exact -m 1 --phases 3", lambda r: spatt.exact(genes(r), **WORDS, order=1, phases=3)),
    ("A chain", "conditional -m max", lambda r: spatt.conditional(chain(r), **WORDS, order="max")),
    *(
        (
            f"A chain, and {times}× as much of it",
            "exact -m 3 --background",
            lambda r, times=times: against(spatt.exact, "background", (chain(r), chain(r, 100 * times)), order=3),
        )
        for times in (1, 50)
    ),
    (REAL, "exact -m 1", lambda r: spatt.exact(windows(r)[0], **WORDS, order=1)),
    (REAL, "conditional -m max", lambda r: spatt.conditional(windows(r)[0], **WORDS, order="max")),
    (REAL, "exact -m 4 --background", lambda r: against(spatt.exact, "background", windows(r), order=4)),
    (REAL, "compare --control", lambda r: against(spatt.compare, "control", windows(r))),
    (REAL, "compare --zone centre", lambda r: spatt.compare(windows(r)[0], **WORDS, zone="centre")),
]


@click.command()
@click.option("--draws", default=100)
@click.option("--seed", default=0)
def main(draws: int, seed: int) -> None:
    """Print a Markdown table: the share of 5-letter words at or under each level, in the worse tail."""
    warnings.simplefilter("ignore", spatt.SpattWarning)
    headings = " | ".join(f"p ≤ {level}" for level in LEVELS)
    click.echo(f"| Input | Test | {headings} | Draws with a q ≤ {FALSE_DISCOVERIES} |\n|---|---|---|---|---|---|")
    for name, typed, test in TRIALS:
        random = np.random.default_rng(seed)
        tables = [test(random) for _ in range(draws)]
        pvalue, score, qvalue = (
            np.array([each[column] for each in tables]) for column in ("pvalue", "score", "qvalue")
        )
        shares = [max(((pvalue <= level) & tail).mean() for tail in (score > 0, score < 0)) for level in LEVELS]
        cells = [f"{rate:.2g}" for rate in (*shares, (qvalue <= FALSE_DISCOVERIES).any(axis=1).mean())]
        click.echo(f"| {name} | `{typed}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
