"""A job's fields as the options of a command."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import click

from spatt.analysis.pipeline.job import Job
from spatt.cli import boundary, terminal
from spatt.cli.output import AnyJob, protected
from spatt.errors import UsageError

PATH = click.Path(readable=False)  # for completion only: the readers say what is wrong with a file
OUTPUT_HELP = "Write here, whole or not at all; .gz, .bz2, .xz and .zst compress."


class _Numbers(click.ParamType):  # type: ignore[type-arg]
    """A whole number, one of some words, or perhaps a range such as 4-8."""

    name = "N[-M]"

    def __init__(self, words: Sequence[str], takes_range: bool) -> None:
        self._words, self._takes_range = words, takes_range

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value in self._words:
            return value
        found = re.fullmatch(r"(-?[0-9]{1,18})(?:-([0-9]{1,18}))?", value.strip())
        if found and self._takes_range and int(found[1]) <= int(found[2] or found[1]):
            return range(int(found[1]), int(found[2] or found[1]) + 1)
        if found and not found[2]:
            return int(found[1])
        others = ["a range such as 4-8"] * self._takes_range + list(self._words)
        self.fail(f"{value!r} is not a number or {' or '.join(others)}", param, ctx)


def subcommand(
    job_type: type[AnyJob], *own: click.Option
) -> Callable[[Callable[..., None]], Callable[[], click.Command]]:
    """For a function of a job, its output and its `own` options. The command is made only if it is used."""

    def decorate(function: Callable[..., None]) -> Callable[[], click.Command]:
        def callback(output: str | None, **keywords: Any) -> None:
            others = {str(each.name): keywords.pop(str(each.name)) for each in own}
            function(protected(job_of(job_type, keywords), output), output, **others)

        return lambda: click.Command(function.__name__, None, callback, parameters(job_type, *own), function.__doc__)

    return decorate


def job_of(job_type: type[AnyJob], keywords: dict[str, Any]) -> AnyJob:
    tails = [tail for tail in ("over", "under") if keywords.pop(tail, False)]
    if len(tails) == 2:
        raise UsageError("--over cannot be combined with --under: give one of them, or neither")
    return job_type(**({**keywords, "tail": tails[0]} if tails else keywords))


def parameters(job_type: type[Job], *own: click.Option) -> list[click.Parameter]:
    """Each is None, or empty, unless it is typed, so that the defaults stay with the job."""
    names = sorted(job_type.fields, key="threads".__eq__)
    *fields, threads = [parameter for name in names for parameter in _parameters_of(job_type, name)]
    return [
        *fields,
        *own,
        click.Option(["-o", "--output"], type=PATH, metavar="FILE", help=OUTPUT_HELP),
        threads,
        *messages(),
    ]


def _parameters_of(job_type: type[Job], name: str) -> list[click.Parameter]:
    field, (kinds, several) = job_type.fields[name], job_type.kinds(name)
    if not field.kw_only:
        return [click.Argument([name], not several, type=PATH, nargs=-1 if several else 1, metavar=field.metavar)]
    if name == "tail":
        tails = zip(("--over", "--under"), field.help.split(" | "), strict=True)
        return [click.Option([flag], is_flag=True, default=None, help=help) for flag, help in tails]
    words = [kind for kind in kinds if isinstance(kind, str)]
    settings: dict[str, Any] = {"type": kinds[0], "metavar": {int: "N", float: "X"}.get(kinds[0])}
    if bool in kinds:
        settings = {"is_flag": True}
    elif range in kinds or (int in kinds and (several or words)):
        settings, several = {"type": _Numbers(words, several or range in kinds)}, False
    elif job_type.takes_paths(name):
        settings = {"type": PATH, "metavar": "FILE"}
    elif words:
        settings = {"type": click.Choice(words)}
    settings |= {"multiple": True} if several else {"default": None}
    settings |= {"metavar": field.metavar} if field.metavar else {}
    return [click.Option([*field.flags.split(), name], help=field.help, **settings)]


def messages() -> list[click.Parameter]:
    def set_quiet(context: click.Context, _: click.Parameter, quiet: bool) -> None:
        boundary.messages.quiet = quiet
        if not quiet and not context.resilient_parsing:
            terminal.start_progress()

    flags: list[tuple[list[str], Any, str]] = [
        (["-q", "--quiet"], set_quiet, "No warnings or progress."),
        (["-V", "--verbose"], lambda *typed: terminal.show_notes(typed[2]), "Say what was read and fitted."),
    ]
    return [
        click.Option(names, is_flag=True, expose_value=False, callback=act, help=help) for names, act, help in flags
    ]
