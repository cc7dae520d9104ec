"""The subcommand `blockseg`."""

import click

from spatt.analysis.blocks import BlockJob, LassoJob, block_boundaries, lasso_path
from spatt.cli.options import subcommand
from spatt.cli.output import write_tables
from spatt.errors import UsageError
from spatt.io.files import refuse_overwrite

_PATH = click.Option(
    ["--path", "steps"], type=int, metavar="STEPS", help="Print instead that many steps of the lasso path."
)


@subcommand(BlockJob, _PATH)
def blockseg(job: BlockJob, output: str | None, steps: int | None) -> None:
    """The boundaries of a matrix's blocks, as in a Hi-C map.

    MATRIX is TSV or CSV, with or without labels; lines of two bins and a value; .npy or .cool. A position is the first
    index of the new block, from 0, and its frequency the share of subsamples that chose it.

    \b
    Example:
      spatt blockseg map.cool --region chr1 --log --symmetric --plot chr1.png
    """
    refuse_overwrite([output, job.blocks, job.plot], [str(job.matrix).partition("::")[0]])
    if steps is None:
        write_tables(map(block_boundaries, [job]), output)
    elif others := sorted(filter(job.is_typed, job.fields.keys() - {*LassoJob.fields, "threads"})):
        raise UsageError(f"--path lists the lasso's steps and picks no boundaries; leave out {job.flag(others[0])}")
    else:
        write_tables(map(lasso_path, [job.part(LassoJob, steps=steps)]), output)
