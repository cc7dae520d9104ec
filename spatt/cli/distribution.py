"""The subcommand `distribution`."""

from spatt.analysis import distribution as analysis
from spatt.cli.options import subcommand
from spatt.cli.output import write_tables


@subcommand(analysis.DistributionJob)
def distribution(job: analysis.DistributionJob, output: str | None) -> None:
    """The law of one pattern's count, exact and approximate.

    \b
    Example:
      spatt distribution genome.fa -p aaaaaaaa -o law.tsv
    """
    write_tables(map(analysis.distribution, [job]), output, job.workers)
