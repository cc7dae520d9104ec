"""The subcommand `plot`."""

import click

from spatt.cli import options as declared
from spatt.cli.options import PATH, with_options
from spatt.report.plots import plot as draw


@click.command()
@click.argument("table", type=PATH)
@click.argument("other", type=PATH, required=False, metavar="[TABLE]")
@click.option("-o", "--output", type=PATH, metavar="FILE", required=True, help="A .png, .svg or .pdf file.")
@with_options(declared.MESSAGES)
def plot(table: str, other: str | None, output: str) -> None:
    """Draw the picture that suits a table.

    Observed against expected for a table of statistics; score against score for two; the score along the records for
    one made with --window; the law for one from distribution.

    \b
    Example:
      spatt plot words.tsv -o words.png
    """
    draw(table, other, output=output)
