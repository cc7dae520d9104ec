"""The subcommand `model`."""

from spatt.analysis import model as analysis
from spatt.cli.options import subcommand
from spatt.cli.output import write_tables
from spatt.errors import UsageError


@subcommand(analysis.ModelJob)
def model(job: analysis.ModelJob, output: str | None) -> None:
    """Fit backgrounds, compare them, and save the best.

    \b
    Examples:
      spatt model genome.fa -m 0-7
      spatt model genes.fa -m 0-4 --phases 3 --save genes.model
    """
    if job.save == "-" and output in (None, "-"):
        raise UsageError("--save - and the table would share standard output; give -o FILE, or --save FILE")
    write_tables(map(analysis.model, [job]), output, job.workers)
