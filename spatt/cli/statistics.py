"""The subcommands that count patterns and judge the counts."""

import click

from spatt.analysis.pipeline.job import CountJob, TableJob
from spatt.analysis.pipeline.rank import Presenter
from spatt.analysis.statistics import (
    BinomialJob,
    CompoundPoissonJob,
    ConditionalJob,
    ExactJob,
    GaussianJob,
    LargeDeviationsJob,
    tables,
)
from spatt.cli.options import subcommand
from spatt.cli.output import write_tables
from spatt.errors import UsageError
from spatt.report.ranking import rank

FORMAT = click.Option(
    ["--format", "layout"], type=click.Choice(["tsv", "spatt"]), help="Our table (default), or SPatt 1.2.2's layout."
)


def presenter(job: TableJob, layout: str | None) -> Presenter:
    if layout != "spatt":
        return rank
    if job.matrix is not None:
        raise UsageError("--format spatt cannot be combined with --matrix: leave one out")
    from spatt.report.spatt_layout import spatt_layout

    return spatt_layout


def write(job: TableJob, output: str | None, layout: str | None) -> None:
    write_tables(tables(job, presenter(job, layout)), output, job.workers, header=layout != "spatt")


@subcommand(CountJob, FORMAT)
def count(job: TableJob, output: str | None, layout: str | None) -> None:
    """Count occurrences.

    An occurrence is a position where the pattern ends, so overlapping ones all count. A FILE is FASTA, FASTQ,
    GenBank or EMBL, perhaps compressed; - is standard input.

    \b
    Example:
      spatt count genome.fa.gz -l 6 -b --top 10
    """
    write(job, output, layout)


@subcommand(ExactJob, FORMAT)
def exact(job: TableJob, output: str | None, layout: str | None) -> None:
    """Exact p-values. Start here.

    The score is -log10 P(N >= observed) for a pattern that is too frequent, and +log10 P(N <= observed) for one
    that is too rare. A FILE is FASTA, FASTQ, GenBank or EMBL, perhaps compressed; - is standard input.

    \b
    Example:
      spatt exact genome.fa.gz -l 8 -m 2 -b --top 20
      spatt exact genome.fa -p gctggtgg -p 'ttgaca.(16-18)tataat'
      spatt exact proteome.fa -a protein -P prosite.dat --presence
    """
    write(job, output, layout)


@subcommand(ConditionalJob, FORMAT)
def conditional(job: TableJob, output: str | None, layout: str | None) -> None:
    """P-values given the counts of shorter words.

    The null is every sequence with the same first letters and the same counts of (M + 1)-letter words. That allows for
    the fit, so it is the test for -m max and for short genomes. A score is within 0.01, or NA.

    \b
    Example:
      spatt conditional genome.fa.gz -l 6 -m max -b --top 20
      spatt conditional genome.fa.gz --enzyme all -m max --under
    """
    write(job, output, layout)


@subcommand(BinomialJob, FORMAT)
def sspatt(job: TableJob, output: str | None, layout: str | None) -> None:
    """The binomial approximation.

    It ignores overlaps, so it overstates the significance of words such as AAAAAAAA.

    \b
    Example:
      spatt sspatt genome.fa.gz -l 10 -m 2 --top 20
    """
    write(job, output, layout)


@subcommand(GaussianJob, FORMAT)
def gaussian(job: TableJob, output: str | None, layout: str | None) -> None:
    """The Gaussian approximation, with sd and z.

    Its p-values hold near the mean of a frequent pattern, and are far off in the tails.

    \b
    Example:
      spatt gaussian genome.fa.gz -l 6 -m 4 --variance conditional --top 20
    """
    write(job, output, layout)


@subcommand(CompoundPoissonJob, FORMAT)
def cpspatt(job: TableJob, output: str | None, layout: str | None) -> None:
    """The compound Poisson approximation.

    It suits rare patterns. The column overlap is the chance that an occurrence is overlapped by a next one.

    \b
    Example:
      spatt cpspatt genome.fa.gz -p aaaaaaaa
    """
    write(job, output, layout)


@subcommand(LargeDeviationsJob, FORMAT)
def ldspatt(job: TableJob, output: str | None, layout: str | None) -> None:
    """Large deviations.

    It suits the far tails, and overstates p-values near the mean.

    \b
    Example:
      spatt ldspatt genome.fa.gz -p gctggtgg
    """
    write(job, output, layout)
