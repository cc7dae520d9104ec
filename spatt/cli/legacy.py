"""SPatt 1.2.2's five programs: our subcommands with its defaults, flags and layout."""

import copy
import warnings
from functools import partial
from typing import Any

import click

from spatt import __version__, notes
from spatt.analysis.options import CountOptions, StatisticOptions, checked
from spatt.analysis.scan import Scan
from spatt.analysis.statistics import Command
from spatt.cli import boundary, statistics, terminal
from spatt.cli.options import typed
from spatt.cli.output import protected_sources
from spatt.errors import SpattWarning, UsageError
from spatt.report.scores import Scores
from spatt.report.spatt_layout import spatt_layout
from spatt.report.table import Table
from spatt.sequences.alphabet import parse_alphabet

SUBCOMMANDS: dict[str, Command] = {
    "sspatt": "sspatt",
    "gspatt": "gaussian",
    "cpspatt": "cpspatt",
    "ldspatt": "ldspatt",
    "xspatt": "exact",
}
_DEFAULTS = {"alphabet": "acg[ut]:tgca", "sort": "none", "layout": "spatt"}
_LONG_NAMES = {
    "-m": "--markov",
    "-P": "--Pattern-file",
    "-U": "--Use-markov-file",
    "-M": "--Markov-file",
    "-S": "--Stationary-file",
    "-C": "--Count-file",
    "-V": "--Verbose",
}
_HELP = {
    "alphabet": "A descriptor (default 'acg[ut]:tgca'), or dna, rna or protein.",
    "length": "The length of --all-words (default 8).",
    "all_words": "A row for every word, in place of the patterns.",
    "order": "Markov order: a number, -1 for uniform, auto or max. Without a model, counts only.",
    "sort": "As given (default), most extreme first, or by signed score.",
    "layout": "SPatt 1.2.2's layout (default), or our table.",
    "precise": "Bahadur-Rao, or the Cramer-Chernoff bound (default).",
}
_MODELS = {"order", "model_file", "background"}
_ROWS = {"length", "patterns", "pattern_files", "enzymes", "dyads"}
# SPatt takes these without a model, and does nothing with them.
_IDLE_IN_COUNTS = ("max_pvalue", "save_transitions", "save_stationary", "count_file", "normalize", "zscore", "precise")


def program(name: str) -> click.Command:
    subcommand: click.Command = getattr(statistics, SUBCOMMANDS[name])
    own = [
        click.Option(["-n", "--normalize"], is_flag=True, default=None, help="Divide scores by the number of letters."),
        click.Option(["-d", "--debug"], is_flag=True, default=None, help="As -V."),
        click.Option(["--debug-level"], type=int, metavar="N", help="As -q below 0, and as -V above."),
    ]
    if name == "gspatt":
        own.append(click.Option(["--zscore"], is_flag=True, default=None, help="Print z in place of the score."))
    command = click.Command(
        name,
        {"help_option_names": ["-h", "--help"], "max_content_width": 110},
        partial(_run, SUBCOMMANDS[name]),
        [*map(_in_spatt_terms, subcommand.params), *own],
        f"`spatt {subcommand.name}` with the defaults, flags and layout of SPatt 1.2.2's {name}.\n\n"
        f"\b\nExample:\n  {name} genome.fa --all-words -l 6 -m 2",
    )
    return click.version_option(__version__, "-v", "--version", prog_name=name)(command)


def _in_spatt_terms(parameter: click.Parameter) -> click.Parameter:
    if isinstance(parameter, click.Option):
        parameter = copy.copy(parameter)
        parameter.opts = [*parameter.opts, *[_LONG_NAMES[each] for each in parameter.opts if each in _LONG_NAMES]]
        parameter.help = _HELP.get(str(parameter.name), parameter.help)
    return parameter


def _run(command: Command, **given: Any) -> None:
    options: dict[str, Any] = _DEFAULTS | typed(given)
    _set_verbosity(options.pop("debug_level", options.pop("debug", None)))
    _choose_rows(options)
    if options.get("max_pvalue", 0) > 1:
        del options["max_pvalue"]
    if not options.keys() & _MODELS:
        command = "count"
        _keep_counting_options(options)
    elif command == "ldspatt":
        options.setdefault("precise", False)
    normalize, zscore = options.pop("normalize", False), options.pop("zscore", False)
    if (normalize or zscore) and options["layout"] != "spatt":
        raise UsageError("-n and --zscore change SPatt's layout; leave out --format")
    if options.keys() & _ROWS:
        nobs = options.pop("nobs", None) if command == "count" else None
        statistics.run_scan(command, options, partial(_adapt, normalize=normalize, zscore=zscore, nobs=nobs))
    elif options.keys() & {"save_transitions", "save_stationary"}:
        _save_model(options)
    else:
        _warn("there is nothing to print; give --all-words, -p or -P")


def _set_verbosity(level: int | None) -> None:
    if level is not None:
        boundary.messages.quiet = level < 0
        notes.listen(terminal.say if level > 0 else None)


def _choose_rows(options: dict[str, Any]) -> None:
    if options.get("all_words"):
        options.setdefault("length", 8)
        if any([options.pop(name, None) for name in ("patterns", "pattern_files")]):
            _warn("--all-words takes the place of the patterns, as in SPatt; leave it out to get theirs")
    else:
        options.pop("length", None)
    if parse_alphabet(options["alphabet"]).complement is None and options.pop("both_strands", False):
        _warn("-b is left out, as in SPatt: the alphabet has no complement; give one such as acgt:tgca")


def _keep_counting_options(options: dict[str, Any]) -> None:
    spellings = {each.name: each.opts[0] for each in click.get_current_context().command.params}
    for name in _IDLE_IN_COUNTS:
        if options.pop(name, None) is not None:
            _warn(f"{spellings[name]} does nothing without a model; give -m")
    for name in options:
        if name not in (*CountOptions.__annotations__, "sources", "layout", "output", "nobs"):
            raise UsageError(f"{spellings[name]} needs a model; give -m")


def _adapt(job: Scan, normalize: bool, zscore: bool, nobs: int | None) -> None:
    def present(scores: Scores) -> Table:
        letters = scores.letters if normalize else None
        return spatt_layout(scores, job.selection, job.alphabet, job.both_strands, zscore, letters)

    job.options.update(checked({"nobs": nobs}, StatisticOptions))  # SPatt prints it even among plain counts
    if job.method is not None:
        job.observer.replaces_files = True
    if normalize or zscore:
        job.layout = present


def _save_model(options: dict[str, Any]) -> None:
    from spatt.analysis.spatt_files import save_fit

    save_fit(protected_sources(options.pop("sources", ()), options), options)


def _warn(message: str) -> None:
    warnings.warn(message, SpattWarning, stacklevel=2)
