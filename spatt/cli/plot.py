"""The subcommand `plot`."""

import click

from spatt.cli.options import PATH, messages
from spatt.report.plots import plot as draw

_HELP = """Draw the picture that suits a table.

    Observed against expected for a table of statistics; score against score for two; the score along the records for
    one made with --window; a heat map for one made with --matrix; the law for one from distribution.

    \b
    Example:
      spatt plot words.tsv -o words.png
    """


def plot() -> click.Command:
    table = click.Argument(["table"], type=PATH)
    other = click.Argument(["other"], False, type=PATH, metavar="[TABLE]")
    output = click.Option(
        ["-o", "--output"], type=PATH, metavar="FILE", required=True, help="A .png, .svg or .pdf file."
    )
    return click.Command("plot", None, draw, [table, other, output, *messages()], _HELP)
