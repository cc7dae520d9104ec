"""The subcommands that count patterns and judge the counts."""

from collections.abc import Callable
from functools import partial
from typing import Any

import click

from spatt.analysis.scan import Scan
from spatt.analysis.statistics import Command, scan
from spatt.cli import options as declared
from spatt.cli.options import take_tail, typed, with_options
from spatt.cli.output import protected_sources, write_tables
from spatt.errors import UsageError

_ROWS = [*declared.SEQUENCES, *declared.CIRCULAR, *declared.WORDS, *declared.PATTERNS, *declared.COUNTING]
_TABLE = [*declared.UNITS, *declared.MATRIX, *declared.ORDERING, *declared.MIN_COUNT]
_WRITING = [*declared.FORMAT, *declared.RUNNING]
_STATISTIC = [
    *_ROWS,
    *declared.MODEL,
    *declared.NULL,
    *declared.HYPOTHESIS,
    *_TABLE,
    *declared.SIGNIFICANCE,
    *declared.GROUP,
]


def run_scan(command: Command, given: dict[str, Any], adapt: Callable[[Scan], None] = lambda job: None) -> None:
    options = typed(given)
    output, layout = options.pop("output", None), options.pop("layout", "tsv")
    take_tail(options)
    if layout == "spatt" and "matrix" in options:
        raise UsageError("--format spatt cannot be combined with --matrix: leave one out")
    job = scan(command, protected_sources(options.pop("sources", ()), options, output), options)
    if layout == "spatt":
        from spatt.report.spatt_layout import spatt_layout

        job.layout = partial(
            spatt_layout, selection=job.selection, alphabet=job.alphabet, both_strands=job.both_strands
        )
    adapt(job)
    write_tables(job.tables(), output, job.threads, header=layout == "tsv")


@click.command()
@with_options(_ROWS, _TABLE, _WRITING)
def count(**options: Any) -> None:
    """Count occurrences.

    An occurrence is a position where the pattern ends, so overlapping ones all count. A FILE is FASTA, FASTQ,
    GenBank or EMBL, perhaps compressed; - is standard input.

    \b
    Example:
      spatt count genome.fa.gz -l 6 -b --top 10
    """
    run_scan("count", options)


@click.command()
@with_options(_STATISTIC, _WRITING)
def exact(**options: Any) -> None:
    """Exact p-values. Start here.

    The score is -log10 P(N >= observed) for a pattern that is too frequent, and +log10 P(N <= observed) for one
    that is too rare. A FILE is FASTA, FASTQ, GenBank or EMBL, perhaps compressed; - is standard input.

    \b
    Example:
      spatt exact genome.fa.gz -l 8 -m 2 -b --top 20
      spatt exact genome.fa -p gctggtgg -p 'ttgaca.(16-18)tataat'
      spatt exact proteome.fa -a protein -P prosite.dat --presence
    """
    run_scan("exact", options)


@click.command()
@with_options(
    _STATISTIC,
    [declared.flag("--sensitivity", help="Add score_sd: how far the score could move because the model is estimated.")],
    _WRITING,
)
def sspatt(**options: Any) -> None:
    """The binomial approximation.

    It ignores overlaps, so it overstates the significance of words such as AAAAAAAA.

    \b
    Example:
      spatt sspatt genome.fa.gz -l 10 -m 2 --top 20
    """
    run_scan("sspatt", options)


@click.command()
@with_options(
    _STATISTIC,
    [
        declared.option(
            "--variance",
            type=click.Choice(["markov", "conditional", "martingale"]),
            help="Take the model as known (default); fix the counts that it is fitted on, as R'MES does; "
            "or also fix the count of the word less its last letter.",
        )
    ],
    _WRITING,
)
def gaussian(**options: Any) -> None:
    """The Gaussian approximation, with sd and z.

    Its p-values hold near the mean of a frequent pattern, and are far off in the tails.

    \b
    Example:
      spatt gaussian genome.fa.gz -l 6 -m 4 --variance conditional --top 20
    """
    run_scan("gaussian", options)


@click.command()
@with_options(_STATISTIC, _WRITING)
def cpspatt(**options: Any) -> None:
    """The compound Poisson approximation.

    It suits rare patterns. The column overlap is the chance that an occurrence is overlapped by a next one.

    \b
    Example:
      spatt cpspatt genome.fa.gz -p aaaaaaaa
    """
    run_scan("cpspatt", options)


@click.command()
@with_options(
    _STATISTIC,
    [declared.option("--precise/--no-precise", help="Bahadur-Rao (default), or the Cramer-Chernoff bound.")],
    _WRITING,
)
def ldspatt(**options: Any) -> None:
    """Large deviations.

    It suits the far tails, and overstates p-values near the mean.

    \b
    Example:
      spatt ldspatt genome.fa.gz -p gctggtgg
    """
    run_scan("ldspatt", options)
