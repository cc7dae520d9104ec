"""The subcommand `compare`."""

from spatt.analysis.compare import CompareJob, compared
from spatt.cli.options import subcommand
from spatt.cli.output import write_tables


@subcommand(CompareJob)
def compare(job: CompareJob, output: str | None) -> None:
    """Counts beside a control, the other strand or the flanks.

    Of all the occurrences, does this side hold more than its share? Give one of --control, --skew and --zone. There
    is no model of the sequence: the null shuffles, turns or rotates whole pieces, so repeats cannot fool it. A piece
    is a record; except for --zone, a few long ones are cut. The column other is the count on the other side.

    \b
    Example:
      spatt compare peaks.fa --control genome.fa.gz -l 8 -b --presence --top 20
      spatt compare peaks.fa --zone centre -l 8 -b --top 20
      spatt compare genome.fa --skew -l 6 --top 20
    """
    write_tables(compared(job), output, job.workers)
