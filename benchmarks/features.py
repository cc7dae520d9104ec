"""Times every subcommand, and every option that changes the work, on inputs that nothing was tuned to."""

import shlex
import tempfile
import time
import warnings
from fnmatch import fnmatch
from pathlib import Path

import click

import spatt
from benchmarks.speed.inputs import Supplies
from benchmarks.speed.timing import timed
from spatt.cli.group import spatt as program

WORDS, MOTIF = {"length": 8, "order": 2}, {"patterns": "tgacgc.(2-4)gc[ag]", "order": 2}
SIX = WORDS | {"length": 6}
PROTEIN = {"alphabet": "protein"}
SIGNATURE = PROTEIN | {"patterns": "[AG]-x(4)-G-K-[ST]"}
JOBS = [
    *(("exact", name, WORDS) for name in ("virus", "draft", "at_rich", "chrx", "reads")),
    *(("exact", name, MOTIF) for name in ("virus", "draft", "at_rich", "chrx", "reads")),
    ("exact", "proteome", PROTEIN | {"length": 3}),
    ("exact", "proteome", SIGNATURE),
    ("exact", "proteome", SIGNATURE | {"presence": True}),
    *((command, "draft", WORDS) for command in ("sspatt", "gaussian", "cpspatt", "ldspatt")),
    ("count", "draft", {"length": 8}),
    ("sspatt", "draft", WORDS | {"sensitivity": True}),
    ("gaussian", "draft", WORDS | {"variance": "conditional"}),
    ("gaussian", "draft", WORDS | {"variance": "martingale"}),
    *(
        ("exact", "draft", WORDS | change)
        for change in (
            {"length": 10},
            {"length": range(4, 9)},
            {"both_strands": True},
            {"renewal": True},
            {"presence": True},
            {"symmetric": True},
            {"order": "auto"},
            {"order": "max"},
            {"order": 5, "kind": "vlmc"},
            {"fit": "gc"},
            {"group": True},
        )
    ),
    ("exact", "at_rich", WORDS | {"circular": True}),
    *(
        ("exact", "draft", SIX | change)
        for change in ({"phases": 3}, {"start": "observed"}, {"mismatches": 1}, {"by": "record"}, {"fit": "record"})
    ),
    ("exact", "virus", SIX | {"drift": 2}),
    ("exact", "virus", {"length": 4, "given": "gat"}),
    ("exact", "at_rich", {"length": 4, "order": 2, "window": 10_000, "matrix": "score"}),
    *(
        ("exact", "draft", MOTIF | change)
        for change in ({"mismatches": 1}, {"given": "tgacgc"}, {"drift": 2}, {"phases": 3, "phase": 1})
    ),
    ("exact", "draft", {"enzymes": "all", "order": 2}),
    ("exact", "draft", {"dyads": 3, "gaps": range(6)}),
    ("gaussian", "draft", {"dyads": 3, "gaps": range(21)}),
    ("conditional", "draft", WORDS | {"both_strands": True}),
    ("conditional", "draft", SIX | {"order": "max"}),
    ("compare", "draft", {"length": 8, "skew": True}),
    ("compare", "windows", {"length": 6, "zone": "centre"}),
    ("discover", "windows", {}),
    ("exact", "genes_300", {"length": 4, "synonymous": True}),
    ("exact", "draft", {"length": 20, "min_count": 20}),
    ("distribution", "draft", MOTIF),
    ("locate", "draft", {"patterns": "gatc"}),
    ("locate", "draft", {"patterns": "gatc", "repartition": True}),
    ("model", "draft", {"order": range(8)}),
    ("simulate", "draft", {"order": 2}),
    ("simulate", "draft", {"order": 2, "shuffle": True}),
    ("localscore", "proteome", {"scale": "kd"}),
]


def arguments(command: str, options: dict) -> str:
    """The options as they are typed."""
    words = []
    for parameter in program.get_command(None, command).params:
        if (value := options.get(parameter.name)) is not None:
            text = f"{value[0]}-{value[-1]}" if isinstance(value, range) else str(value)
            words += [parameter.opts[0]] if value is True else [parameter.opts[0], text]
    return shlex.join(words)


def ten_times(path: Path) -> Path:
    larger = path.with_stem(f"{path.stem}-ten-times")
    if not larger.exists():
        larger.write_bytes(path.read_bytes() * 10)
    return larger


@click.command()
@click.argument("only", default="*")
@click.option("--scratch", type=Path, default=Path(tempfile.gettempdir(), "spatt-benchmark"), help="Keeps the inputs.")
@click.option("--limit", default=30.0, help="Stop a command after so many seconds.")
def main(only: str, scratch: Path, limit: float) -> None:
    """Print a Markdown table of wall times, one run each. ONLY is a wildcard for the command and its input."""
    scratch.mkdir(parents=True, exist_ok=True)
    supplies = Supplies(scratch, scratch, {})
    warnings.simplefilter("ignore", spatt.SpattWarning)
    click.echo(
        "| Command | Input | Seconds | MB | From Python | Ten times the input | MB |\n|---|---|---|---|---|---|---|"
    )
    for command, name, options in JOBS:
        typed = f"{command} {arguments(command, options)}".strip()
        if not fnmatch(f"{typed} {name}", only):
            continue
        path = supplies.input(name)
        small, large = (
            timed(f"spatt {typed} {shlex.quote(str(each))}", scratch, limit) for each in (path, ten_times(path))
        )
        cells = [
            [f"{run.seconds:.2f}", f"{run.megabytes:.0f}"] if run.megabytes else [f"over {limit:g}", ""]
            for run in (small, large)
        ]
        function, start = getattr(spatt, command.replace("localscore", "local_score")), time.perf_counter()
        if small.megabytes:
            function(path, **options)
        from_python = f"{time.perf_counter() - start:.2f}" if small.megabytes else ""
        click.echo("| " + " | ".join([f"`{typed}`", name, *cells[0], from_python, *cells[1]]) + " |")


if __name__ == "__main__":
    main()
