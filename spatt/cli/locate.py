"""The subcommand `locate`."""

from spatt.analysis.locate import LocateJob, located
from spatt.cli.options import subcommand
from spatt.cli.output import write_tables


@subcommand(LocateJob)
def locate(job: LocateJob, output: str | None) -> None:
    """Where the occurrences are, as BED6.

    A row is an end that count counts, with the shortest match that ends there. With -b, the strand is . where both
    match. The model only serves --repartition.

    \b
    Example:
      spatt locate genome.fa.gz --enzyme EcoRI -o sites.bed
      spatt locate genome.fa.gz -p gatc --repartition -m 2
    """
    write_tables(located(job), output, job.workers, header=False)
