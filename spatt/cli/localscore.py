"""The subcommand `localscore`."""

from spatt.analysis.local_scores import LocalScoreJob, local_score
from spatt.cli.options import subcommand
from spatt.cli.output import write_tables


@subcommand(LocalScoreJob)
def localscore(job: LocalScoreJob, output: str | None) -> None:
    """Each record's best-scoring segment, with its p-value.

    The p-value is the chance that a record of the same length holds a segment as good. The scores should be negative
    on average. kd is Kyte and Doolittle's hydropathy; a scale file has a letter and its score on each line.

    \b
    Example:
      spatt localscore proteins.fa --scale kd --top 20
      spatt localscore --track gwas.bedgraph --minus 1 --resolution 0.01 --segments 5 --sum
    """
    write_tables(map(local_score, [job]), output, job.workers)
