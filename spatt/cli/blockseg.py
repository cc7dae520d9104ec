"""The subcommand `blockseg`."""

from collections.abc import Iterator
from typing import Any

import click

from spatt.analysis.blocks import block_boundaries, lasso_path
from spatt.cli import options as declared
from spatt.cli.options import PATH, flag, option, typed, with_options
from spatt.cli.output import write_tables
from spatt.errors import UsageError
from spatt.files import refuse_overwrite
from spatt.report.table import Table


@click.command()
@click.argument("matrix", type=PATH)
@with_options(
    [
        option("--region", metavar="REGION", help="The part of a .cool file, such as chr1 or chr1:0-50,000,000."),
        flag("--log", help="Take log(1 + x) of each cell."),
        flag("--symmetric", help="Give the rows and the columns the same boundaries."),
        option("--subsamples", type=int, metavar="N", help="Random halves of the axes (default 100)."),
        option("--seed", type=int, metavar="N", help="For those halves (default 0)."),
        option("--blocks", type=PATH, metavar="FILE", help="Write each block's mean."),
        option("--plot", type=PATH, metavar="FILE", help="Draw the matrix and its boundaries: .png, .svg or .pdf."),
        option("--path", "steps", type=int, metavar="STEPS", help="Print instead that many steps of the lasso path."),
    ],
    declared.RUNNING,
)
def blockseg(matrix: str, output: str | None, steps: int | None, **given: Any) -> None:
    """The boundaries of a matrix's blocks, as in a Hi-C map.

    MATRIX is TSV or CSV, with or without labels, .npy or .cool. A position is the first index of the new block, from
    0, and its frequency the share of subsamples that chose it.

    \b
    Example:
      spatt blockseg map.cool --region chr1 --log --symmetric --plot chr1.png
    """
    options = typed(given)
    refuse_overwrite([output, options.get("blocks"), options.get("plot")], [matrix.partition("::")[0]])
    if steps is not None:
        options.pop("threads", None)  # the path takes one
        if others := sorted(options.keys() - {"region", "log"}):
            raise UsageError(f"--path lists the lasso's steps and picks no boundaries; leave out --{others[0]}")

    def tables() -> Iterator[Table]:
        yield block_boundaries(matrix, **options) if steps is None else lasso_path(matrix, steps, **options)

    write_tables(tables(), output)
