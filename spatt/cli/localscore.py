"""The subcommand `localscore`."""

from collections.abc import Iterator
from typing import Any

import click

from spatt.analysis.local_scores import local_score
from spatt.cli import options as declared
from spatt.cli.options import PATH, flag, option, typed, with_options
from spatt.cli.output import protected_sources, write_tables
from spatt.report.table import Table


def _number_or_all(_: click.Context, __: click.Parameter, text: str | None) -> int | str | None:
    return int(text) if text and text.isdecimal() and len(text) < 19 else text


@click.command()
@with_options(
    declared.SEQUENCES,
    [
        option("--scale", type=PATH, metavar="kd|FILE", help="A score for each letter. kd implies -a protein."),
        option("--track", type=PATH, metavar="FILE", help="Score a column of numbers or a bedGraph instead."),
        option("--minus", type=float, metavar="X", help="Subtract X from each value of --track."),
        option("--resolution", type=float, metavar="X", help="Round the scores to multiples of X."),
        option("--method", type=click.Choice(["exact", "karlin"]), help="Exact (default), or Karlin's approximation."),
        option("--segments", metavar="K|all", callback=_number_or_all, help="Disjoint segments a record (default 1)."),
        flag("--sum", help="Also test the sum of each segment and the better ones of its record."),
    ],
    declared.ORDER_FROM_ZERO,
    declared.GIVEN_MODEL,
    declared.FITTING,
    declared.KIND,
    declared.ORDERING,
    declared.SIGNIFICANCE,
    declared.RUNNING,
)
def localscore(sources: tuple[str, ...], output: str | None, **given: Any) -> None:
    """Each record's best-scoring segment, with its p-value.

    The p-value is the chance that a record of the same length holds a segment as good. The scores should be negative
    on average. kd is Kyte and Doolittle's hydropathy; a scale file has a letter and its score on each line.

    \b
    Example:
      spatt localscore proteins.fa --scale kd --top 20
      spatt localscore --track gwas.bedgraph --minus 1 --resolution 0.01 --segments 5 --sum
    """
    options = typed(given)
    paths = protected_sources(sources, options, output)

    def tables() -> Iterator[Table]:
        yield local_score(paths, **options)

    write_tables(tables(), output, options.get("threads"))
