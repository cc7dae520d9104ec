"""The subcommand `model`."""

import re
from typing import Any

import click

from spatt.analysis.model import model as analyse
from spatt.cli import options as declared
from spatt.cli.options import PATH, option, typed, with_options
from spatt.cli.output import protected_sources, write_tables
from spatt.errors import UsageError
from spatt.models.options import KINDS


class _Orders(click.ParamType):  # type: ignore[type-arg]
    name = "M[-M]"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> range | str:
        if value in ("auto", "max"):
            return str(value)
        found = re.fullmatch(r"(-?[0-9]{1,3})(?:-([0-9]{1,3}))?", value.strip())
        if not found or int(found[1]) > int(found[2] or found[1]):
            self.fail(f"{value!r} is not a number, a range such as 0-7, or auto", param, ctx)
        return range(int(found[1]), int(found[2] or found[1]) + 1)


@click.command()
@with_options(
    declared.SEQUENCES,
    declared.CIRCULAR,
    declared.UNITS,
    [
        option("-m", "--order", type=_Orders(), help="The order (default 1), a range of orders to compare, or auto."),
        option("--kind", type=click.Choice(KINDS), multiple=True, help="The kind (default full). Repeatable."),
    ],
    declared.GIVEN_MODEL,
    declared.FITTING,
    declared.PHASES,
    declared.PLACES,
    [
        option("--save", type=PATH, metavar="FILE", help="Write the model with the lowest BIC, for -U."),
        option("--as", "save_as", type=click.Choice(["meme", "spatt"]), help="Save in that program's format."),
    ],
    declared.RUNNING,
)
def model(sources: tuple[str, ...], output: str | None, **given: Any) -> None:
    """Fit backgrounds, compare them on the same positions, and save the best.

    \b
    Examples:
      spatt model genome.fa -m 0-7
      spatt model genes.fa -m 0-4 --phases 3 --save genes.model
    """
    options = typed(given)
    if options.get("save") == "-" and output in (None, "-"):
        raise UsageError("--save - and the table would share standard output; give -o FILE, or --save FILE")
    paths = protected_sources(sources, options, output, options.get("save"))
    # A generator, so that the output is opened before the work.
    write_tables((analyse(each, **options) for each in [paths]), output)
