"""The subcommand `distribution`."""

from typing import Any

import click

from spatt.analysis.distribution import distribution as analyse
from spatt.cli import options as declared
from spatt.cli.options import Span, typed, with_options
from spatt.cli.output import protected_sources, write_tables


@click.command()
@with_options(
    declared.SEQUENCES,
    declared.CIRCULAR,
    declared.PATTERNS,
    declared.COUNTING,
    declared.MODEL,
    declared.NULL,
    [declared.option("--counts", type=Span(), help="The counts to list (default: all but 1e-6 of each tail).")],
    declared.RUNNING,
)
def distribution(sources: tuple[str, ...], output: str | None, **given: Any) -> None:
    """The law of one pattern's count, exact beside each approximation.

    \b
    Example:
      spatt distribution genome.fa -p aaaaaaaa -o law.tsv
    """
    options = typed(given)
    paths = protected_sources(sources, options, output)
    write_tables([analyse(paths, **options)], output)
