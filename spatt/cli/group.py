"""The `spatt` program. A subcommand's module is imported only when it is used."""

from importlib import import_module

import click

from spatt import __version__

_MODULES = {
    "exact": "statistics",
    "compare": "compare",
    "discover": "discover",
    "conditional": "statistics",
    "count": "statistics",
    "sspatt": "statistics",
    "gaussian": "statistics",
    "cpspatt": "statistics",
    "ldspatt": "statistics",
    "distribution": "distribution",
    "model": "model",
    "simulate": "simulate",
    "locate": "locate",
    "automaton": "automaton",
    "plot": "plot",
    "localscore": "localscore",
    "blockseg": "blockseg",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"spatt.cli.{_MODULES[cmd_name]}"), cmd_name)() if cmd_name in _MODULES else None


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="spatt")
def spatt() -> None:
    """How surprising is the count of a word or pattern in biological sequences?

    Each command writes a tab-separated table to standard output, or to -o FILE. The exit status is 1 for bad data
    and 2 for bad usage.

    \b
    Example:
      spatt exact genome.fa.gz -l 8 -m 2 -b --top 20

    \b
    Completion, for ~/.bashrc (zsh_source in ~/.zshrc):
      eval "$(_SPATT_COMPLETE=bash_source spatt)"
    """
