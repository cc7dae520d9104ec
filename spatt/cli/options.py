"""Every shared option, declared once. A parameter's name is that of the keyword in the Python API."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import click

from spatt import limits, notes
from spatt.cli import boundary, terminal
from spatt.errors import UsageError

Decorator = Callable[[Any], Any]
PATH = click.Path(readable=False)  # for completion only: the readers say what is wrong with a file


class Span(click.ParamType):  # type: ignore[type-arg]
    """A number, or a range such as 4-8."""

    name = "N[-M]"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> range:
        if isinstance(value, range):
            return value
        found = re.fullmatch(r"([0-9]{1,15})(?:-([0-9]{1,15}))?", value.strip())
        if not found or int(found[1]) > int(found[2] or found[1]):
            self.fail(f"{value!r} is not a number or a range such as 4-8", param, ctx)
        return range(int(found[1]), int(found[2] or found[1]) + 1)


class _Order(click.ParamType):  # type: ignore[type-arg]
    name = "M"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int | str:
        if value in ("auto", "max"):
            return str(value)
        if not re.fullmatch(r"-?[0-9]{1,15}", str(value).strip()):
            self.fail(f"{value!r} is not a number, auto or max", param, ctx)
        return int(value)


def option(*names: str, **settings: Any) -> Decorator:
    """An option that is None unless it is typed, so that the defaults stay in the analyses."""
    return click.option(*names, **(settings if settings.get("multiple") else {"default": None, **settings}))


def flag(*names: str, **settings: Any) -> Decorator:
    return option(*names, is_flag=True, **settings)


def with_options(*groups: Iterable[Decorator]) -> Decorator:
    def decorate(function: Any) -> Any:
        for decorator in reversed([decorator for group in groups for decorator in group]):
            function = decorator(function)
        return function

    return decorate


def typed(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None and value != ()}


def take_tail(options: dict[str, Any]) -> None:
    """Replaces the flags --over and --under by the keyword `tail`."""
    if tails := [tail for tail in ("over", "under") if options.pop(tail, False)]:
        if len(tails) == 2:
            raise UsageError("--over cannot be combined with --under: give one of them, or neither")
        options["tail"] = tails[0]


def _set_quiet(context: click.Context, _: click.Parameter, quiet: bool) -> None:
    boundary.messages.quiet = bool(quiet)
    if not quiet and not context.resilient_parsing:
        terminal.start_progress()


def _set_verbose(_: click.Context, __: click.Parameter, verbose: bool) -> None:
    notes.listen(terminal.say if verbose else None)


FILES = [click.argument("sources", nargs=-1, type=PATH, metavar="[FILE]...")]
ALPHABET = [
    option("-a", "--alphabet", metavar="NAME", help="dna (default), rna, protein, or a descriptor such as '[ag][ct]'.")
]
SEQUENCES = [
    *FILES,
    option("--files-from", type=PATH, metavar="LIST", help="Read more files, named one a line."),
    *ALPHABET,
    flag("--mask-lower", help="Treat lower-case letters as gaps."),
]
CIRCULAR = [flag("--circular", help="Join each record's end to its start.")]
UNITS = [
    option("--by", type=click.Choice(["file", "record"]), help="Analyse each apart, with its own model and ranking."),
    option("--window", type=int, metavar="SIZE", help="Analyse windows of each record apart."),
    option("--step", type=int, metavar="STEP", help="Distance between windows (default: their size)."),
    flag("--keep-going", help="Report a bad file, leave it out, and end with status 1."),
]
MATRIX = [
    option("--matrix", metavar="COLUMN", help="Write that column as a row per unit and a column per pattern."),
]
WORDS = [
    option("-l", "--length", type=Span(), help="All words of this length, or of these lengths."),
    flag("--all-words", help="Confirm -l beside a pattern."),
    option("--dyads", type=int, metavar="H", help="All pairs of H-letter words, at each spacing of --gaps."),
    option("--gaps", type=Span(), help="The spacings of --dyads, such as 0-20."),
]
PATTERNS = [
    option(
        "-p",
        "--pattern",
        "patterns",
        multiple=True,
        metavar="PATTERN",
        help="Such as gaattc, 'ttgaca.(16-18)tataat' or 'N-{P}-[ST]'. Repeatable.",
    ),
    option(
        "-P",
        "--pattern-file",
        "pattern_files",
        multiple=True,
        type=PATH,
        metavar="FILE",
        help="A list of patterns, a prosite.dat or an R'MES family file.",
    ),
    option(
        "--enzyme", "enzymes", multiple=True, metavar="NAME|all", help="Restriction sites, from REBASE. Implies -b."
    ),
    option("--mismatches", type=int, metavar="R", help="Allow R substitutions."),
    flag("-b", "--both-strands", help="Count the reverse complement too; a palindrome counts once."),
]
RENEWAL = [flag("-r", "--renewal", help="Skip an occurrence that overlaps the last one counted.")]
PHASES = [
    option(
        "--phases",
        type=int,
        metavar="N",
        help="Positions cycle through N phases, each with its own table: 3 for genes.",
    )
]
COUNTING = [
    *RENEWAL,
    flag("--presence", help="Count the records that hold an occurrence."),
    *PHASES,
    option("--phase", type=int, metavar="K", help="Count only occurrences that end in phase K."),
]
ORDER = [
    option("-m", "--order", type=_Order(), help="Markov order: a number (default 1), -1 for uniform, auto or max.")
]
ORDER_FROM_ZERO = [
    option("-m", "--order", type=_Order(), help="Markov order: a number (default 0), -1 for uniform, or auto.")
]
GIVEN_MODEL = [
    option("--background", multiple=True, type=PATH, metavar="FASTA", help="Fit the model on these sequences instead."),
    option("-U", "--model-file", type=PATH, metavar="FILE", help="Read the model: SPatt's format, MEME's or our own."),
]
FITTING = [
    option("--pseudocount", type=float, metavar="X", help="Add X to each count in the fit (default 0)."),
    flag("--symmetric", help="Fit on both strands."),
]
KIND = [
    option("--kind", type=click.Choice(["full", "vlmc", "pmm", "mtd"]), help="Fewer parameters for the same order."),
]
PLACES = [
    option(
        "--fit", type=click.Choice(["file", "record", "gc"]), help="A model for each file, record or bin of GC content."
    ),
    option("--pieces", type=PATH, metavar="BED", help="A model for each label of the BED file."),
    option("--drift", type=int, metavar="DEGREE", help="Transitions that are a polynomial in the position."),
]
MODEL = [*ORDER, *GIVEN_MODEL, *FITTING, *KIND, *PLACES]
MAX_STATES = [
    option(
        "--max-states",
        type=int,
        metavar="N",
        help=f"The limit on an automaton (default {limits.STATES:,}; less for over {limits.LONG_LIST} patterns).",
    )
]
START = [
    option(
        "--start",
        type=click.Choice(["stationary", "observed"]),
        help="The law of each segment's first letters (default stationary).",
    ),
]
NULL = [
    *START,
    option(
        "--seqlen", type=int, metavar="N", help="Take one sequence of N letters in place of files; needs a given model."
    ),
    option("-M", "--save-transitions", type=PATH, metavar="FILE", help="Write the transitions in SPatt's format."),
    option("-S", "--save-stationary", type=PATH, metavar="FILE", help="Write the stationary law in SPatt's format."),
    *MAX_STATES,
]
HYPOTHESIS = [
    option("--given", metavar="PATTERN", help="Condition on that pattern's observed count (exact only)."),
    option("-c", "--nobs", type=int, metavar="N", help="Judge this count in place of the observed one."),
    option(
        "-C",
        "--count-file",
        type=PATH,
        metavar="FILE",
        help="Judge the counts of this table of words; with no sequences, it stands in for them.",
    ),
    flag("--over", help="Test only for too many."),
    flag("--under", help="Test only for too few."),
]
ORDERING = [
    option(
        "--sort",
        type=click.Choice(["rank", "score", "none"]),
        help="Most extreme first (default), by signed score, or as given.",
    ),
    option("--top", type=int, metavar="N", help="Keep the first N rows."),
]
MIN_COUNT = [option("--min-count", type=int, metavar="N", help="Keep rows observed at least N times.")]
SIGNIFICANCE = [
    option("--max-pvalue", type=float, metavar="P", help="Keep rows with a p-value of at most P."),
    option("--max-qvalue", type=float, metavar="Q", help="Keep rows with a q-value of at most Q."),
]
GROUP = [flag("--group", help="Add the best word that each word is a shift of.")]
FORMAT = [
    option(
        "--format", "layout", type=click.Choice(["tsv", "spatt"]), help="Our table (default), or SPatt 1.2.2's layout."
    )
]
OUTPUT = [
    option(
        "-o",
        "--output",
        type=PATH,
        metavar="FILE",
        help="Write here, whole or not at all; .gz, .bz2, .xz and .zst compress.",
    )
]
THREADS = [
    option(
        "-j",
        "--threads",
        type=int,
        metavar="N",
        help="Threads (default: the CPUs allowed). The result does not depend on it.",
    )
]
MESSAGES = [
    flag("-q", "--quiet", expose_value=False, callback=_set_quiet, help="No warnings or progress."),
    flag("-V", "--verbose", expose_value=False, callback=_set_verbose, help="Say what was read and fitted."),
]
RUNNING = [*OUTPUT, *THREADS, *MESSAGES]
