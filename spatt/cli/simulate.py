"""The subcommand `simulate`."""

from typing import Any

import click

from spatt.analysis.simulate import simulated_fasta
from spatt.cli import options as declared
from spatt.cli.options import flag, option, typed, with_options
from spatt.cli.output import clear_of_progress, protected_sources
from spatt.files import write_whole


@click.command()
@with_options(
    declared.SEQUENCES,
    declared.MODEL,
    declared.PHASES,
    declared.START,
    [
        flag("--shuffle", help="Keep each segment's counts of (M+1)-letter words, in place of drawing from a model."),
        option("--seqlen", type=int, metavar="N", help="Draw one record of N letters, in place of the input's."),
        option("--copies", type=int, default=1, metavar="N", help="How many times to draw (default 1)."),
        option("--seed", type=int, metavar="N", help="The same seed gives the same sequences (default: a new one)."),
    ],
    declared.RUNNING,
)
def simulate(
    sources: tuple[str, ...], output: str | None, shuffle: bool | None, copies: int, seed: int | None, **given: Any
) -> None:
    """Write random FASTA with the input's records, lengths and gaps.

    \b
    Examples:
      spatt simulate genome.fa -m 2 --copies 100 --seed 1 -o null.fa.gz
      spatt simulate peaks.fa --shuffle -m 1
    """
    options = typed(given)
    paths = protected_sources(sources, options, output)
    with write_whole(output) as stream:
        for text in clear_of_progress(simulated_fasta(paths, bool(shuffle), copies, seed, options), output):
            stream.write(text)
