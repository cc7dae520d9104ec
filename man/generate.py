"""Writes the man pages, and the end of docs/reference.md, from the programs' help: python man/generate.py"""

import re
from collections import defaultdict
from inspect import cleandoc
from pathlib import Path

import click
from click_man.man import ManPage

from spatt import __version__
from spatt.cli import legacy
from spatt.cli.group import spatt

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "docs" / "reference.md"
MARK = "<!-- The rest of this page is written by man/generate.py. -->\n"
TESTS = ["exact", "conditional", "sspatt", "gaussian", "cpspatt", "ldspatt"]


def contexts() -> list[click.Context]:
    """Of `spatt`, each of its subcommands, and SPatt's programs."""
    top = click.Context(spatt, info_name="spatt", **spatt.context_settings)
    subcommands = [click.Context(spatt.get_command(top, name), top, name) for name in spatt.list_commands(top)]
    return [top, *subcommands, *[click.Context(legacy.program(name), info_name=name) for name in legacy.SUBCOMMANDS]]


def summary(command: click.Command) -> str:
    return command.get_short_help_str(100).removesuffix(".")


def options(context: click.Context) -> list[tuple[str, str]]:
    records = [each.get_help_record(context) for each in context.command.params if isinstance(each, click.Option)]
    return [record for record in records if record]


def roff(text: str) -> str:
    """So that it prints, and can be pasted into a shell, as it was typed."""
    escapes = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "~": r"\(ti", "^": r"\(ha", "`": r"\(ga"}
    return re.sub(r"(?m)^\.", r"\\&.", text.translate(str.maketrans(escapes)))


def man_page(context: click.Context, subcommands: list[click.Context]) -> str:
    page = ManPage(context.command_path)
    page.version, page.date = __version__, ""
    page.short_help = roff(summary(context.command))
    page.synopsis = " ".join(context.command.collect_usage_pieces(context))
    # click marks a paragraph that must keep its lines with a backspace.
    page.description = "\n\n".join(
        f".nf\n{roff(paragraph[2:])}\n.fi" if paragraph.startswith("\b\n") else roff(paragraph)
        for paragraph in cleandoc(context.command.help).split("\n\n")
    )
    page.options = [(names, roff(text)) for names, text in options(context)]
    if not subcommands:
        return f"{page}.SH SEE ALSO\n.BR spatt (1)\n"
    entries = [f".TP\n.BR spatt\\-{each.info_name} (1)\n{roff(summary(each.command))}\n" for each in subcommands]
    return f"{page}.SH COMMANDS\n{''.join(entries)}"


def reference(subcommands: list[click.Context]) -> str:
    """The commands, then each option once, with the commands that take it."""
    owners = defaultdict(list)
    for context in subcommands:
        for record in options(context):
            owners[record].append(context.info_name)
    lines = ["", "## Commands", "", "| Command | What it does |", "|---|---|"]
    lines += [table_row(f"`{each.info_name}`", summary(each.command)) for each in subcommands]
    lines += ["", "## Options", "", f"The *tests* are {', '.join(f'`{name}`' for name in TESTS)}."]
    lines += ["", "| Option | Meaning | Commands |", "|---|---|---|"]
    for (names, text), commands in sorted(owners.items(), key=lambda entry: entry[0][0].partition("--")[2]):
        lines.append(table_row(f"`{names}`", text, in_short(commands, len(subcommands))))
    return "\n".join(lines) + "\n"


def in_short(commands: list[str], total: int) -> str:
    if len(commands) == total:
        return "all"
    if set(TESTS) <= set(commands):
        commands = ["*tests*", *[name for name in commands if name not in TESTS]]
    return ", ".join(commands)


def table_row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def generated() -> dict[Path, str]:
    every = contexts()
    files = {}
    for context in every:
        subcommands = [each for each in every if each.parent is context]
        files[ROOT / "man" / f"{context.command_path.replace(' ', '-')}.1"] = man_page(context, subcommands)
        if subcommands:
            files[REFERENCE] = REFERENCE.read_text("utf-8").partition(MARK)[0] + MARK + reference(subcommands)
    return files


if __name__ == "__main__":
    for old in (ROOT / "man").glob("*.1"):
        old.unlink()
    for path, text in generated().items():
        path.write_text(text, "utf-8")
