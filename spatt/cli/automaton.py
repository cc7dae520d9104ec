"""The subcommand `automaton`."""

import click

from spatt.analysis import automaton as analysis
from spatt.cli.options import subcommand
from spatt.cli.output import write_bytes, write_tables

_DOT = click.Option(["--dot"], is_flag=True, help="Write the chain for Graphviz in place of the table.")


@subcommand(analysis.AutomatonJob, _DOT)
def automaton(job: analysis.AutomatonJob, output: str | None, dot: bool) -> None:
    """The size of a pattern's Markov chain, or its drawing.

    The time and memory that a p-value takes grow with the states.

    \b
    Example:
      spatt automaton -p 'ttgaca.(16-18)tataat' -m 2
      spatt automaton -p 'g.tgg' -m 0 --dot | dot -Tsvg -o chain.svg
    """
    if dot:
        write_bytes((f"{line}\n".encode() for line in analysis.automaton_dot(job)), output)
    else:
        write_tables(map(analysis.automaton, [job]), output)
