"""The subcommands `locate` and `automaton`."""

from typing import Any

import click

from spatt.cli import options as declared
from spatt.cli.options import flag, option, take_tail, typed, with_options
from spatt.cli.output import protected_sources, write_tables
from spatt.files import write_whole


@click.command()
@with_options(
    declared.SEQUENCES,
    declared.CIRCULAR,
    declared.PATTERNS,
    declared.COUNTING,
    [
        flag("--repartition", help="Add the wait since the previous occurrence, and its p-value."),
        flag("--over", help="The p-value is the chance of a wait as short (default)."),
        flag("--under", help="The p-value is the chance of a wait as long."),
    ],
    declared.MODEL,
    declared.MAX_STATES,
    declared.RUNNING,
)
def locate(sources: tuple[str, ...], output: str | None, **given: Any) -> None:
    """Where the occurrences are, as BED6.

    A row is an end that count counts, with the shortest match that ends there. With -b, the strand is . where both
    match. The model only serves --repartition.

    \b
    Example:
      spatt locate genome.fa.gz --enzyme EcoRI -o sites.bed
      spatt locate genome.fa.gz -p gatc --repartition -m 2
    """
    from spatt.analysis.locate import located

    options = typed(given)
    take_tail(options)
    paths = protected_sources(sources, options, output)
    write_tables(located(paths, **options), output, options.get("threads"), header=False)


@click.command()
@with_options(
    declared.ALPHABET,
    declared.PATTERNS,
    declared.RENEWAL,
    [
        option("-m", "--order", type=int, metavar="M", help="Markov order (default 1)."),
        flag("--dot", help="Write the chain for Graphviz in place of the table."),
    ],
    declared.MAX_STATES,
    declared.RUNNING,
)
def automaton(dot: bool, output: str | None, **given: Any) -> None:
    """The size of a pattern's Markov chain, or its drawing.

    The time and memory that a p-value takes grow with the states.

    \b
    Example:
      spatt automaton -p 'ttgaca.(16-18)tataat' -m 2
      spatt automaton -p 'g.tgg' -m 0 --dot | dot -Tsvg -o chain.svg
    """
    from spatt.analysis.automaton import automaton, automaton_dot

    options = typed(given)
    protected_sources((), options, output)
    if not dot:
        write_tables([automaton(**options)], output)
        return
    with write_whole(output) as stream:
        for line in automaton_dot(**options):
            stream.write(f"{line}\n".encode())
