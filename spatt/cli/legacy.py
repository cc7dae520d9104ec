"""SPatt 1.2.2's five programs: our subcommands with its defaults, flags and layout."""

import copy
import warnings
from functools import partial
from typing import Any

import click

from spatt import __version__
from spatt.analysis.pipeline.job import CountJob, TestJob
from spatt.analysis.statistics import BinomialJob, CompoundPoissonJob, ExactJob, GaussianJob, LargeDeviationsJob, tables
from spatt.cli import boundary, terminal
from spatt.cli.options import job_of, parameters
from spatt.cli.output import protected, write_tables
from spatt.cli.statistics import FORMAT, presenter
from spatt.errors import SpattWarning, UsageError
from spatt.report.ranking import Selection, rank
from spatt.report.scores import Scores
from spatt.report.spatt_layout import spatt_layout
from spatt.report.table import Table
from spatt.sequences.alphabet import Alphabet, parse_alphabet

SUBCOMMANDS: dict[str, tuple[str, type[TestJob]]] = {
    "sspatt": ("sspatt", BinomialJob),
    "gspatt": ("gaussian", GaussianJob),
    "cpspatt": ("cpspatt", CompoundPoissonJob),
    "ldspatt": ("ldspatt", LargeDeviationsJob),
    "xspatt": ("exact", ExactJob),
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
    "fit": "One chain for all (default), or one for each file, record or bin of GC content.",
    "start": "A segment's first letters: as anywhere (default), as seen, or with a fitted law of their own.",
    "sort": "As given (default), most extreme first, or by signed score.",
    "layout": "SPatt 1.2.2's layout (default), or our table.",
    "precise": "Bahadur-Rao, or the Cramer-Chernoff bound (default).",
}
_MODELS = {"order", "model_file", "background"}
_ROWS = {"length", "patterns", "pattern_files", "enzymes", "dyads"}
# SPatt takes these without a model, and does nothing with them.
_IDLE_IN_COUNTS = ("max_pvalue", "save_transitions", "save_stationary", "count_file", "normalize", "zscore", "precise")


def program(name: str) -> click.Command:
    subcommand, job_type = SUBCOMMANDS[name]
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
        partial(_run, job_type),
        [*map(_in_spatt_terms, parameters(job_type, FORMAT)), *own],
        f"`spatt {subcommand}` with the defaults, flags and layout of SPatt 1.2.2's {name}.\n\n"
        f"\b\nExample:\n  {name} genome.fa --all-words -l 6 -m 2",
    )
    return click.version_option(__version__, "-v", "--version", prog_name=name)(command)


def _in_spatt_terms(parameter: click.Parameter) -> click.Parameter:
    if isinstance(parameter, click.Option):
        parameter = copy.copy(parameter)
        parameter.opts = [*parameter.opts, *[_LONG_NAMES[each] for each in parameter.opts if each in _LONG_NAMES]]
        parameter.help = _HELP.get(str(parameter.name), parameter.help)
    return parameter


def _run(job_type: type[TestJob], **typed: Any) -> None:
    options: dict[str, Any] = _DEFAULTS | {name: value for name, value in typed.items() if value not in (None, ())}
    output, layout = options.pop("output", None), options.pop("layout")
    _set_verbosity(options.pop("debug_level", options.pop("debug", None)))
    _choose_rows(options)
    if options.get("max_pvalue", 0) > 1:
        del options["max_pvalue"]
    if not (has_model := bool(options.keys() & _MODELS)):
        _keep_counting_options(options)
    else:
        options = (
            {"fit": "all", "start": "stationary"}
            | ({"precise": False} if job_type is LargeDeviationsJob else {})
            | options
        )
    normalize, zscore = options.pop("normalize", False), options.pop("zscore", False)
    if (normalize or zscore) and layout != "spatt":
        raise UsageError("-n and --zscore change SPatt's layout; leave out --format")
    job = protected(job_of(job_type, options), output)

    def present(scores: Scores, selection: Selection, alphabet: Alphabet, both_strands: bool) -> Table:
        if job.nobs is not None:  # SPatt prints it even among plain counts
            scores = scores._replace(observed=scores.observed * 0 + job.nobs)
        if layout != "spatt":
            return rank(scores, selection, alphabet, both_strands)
        return spatt_layout(scores, selection, alphabet, both_strands, zscore, scores.letters if normalize else None)

    if options.keys() & _ROWS:
        usual = presenter(job, layout)
        parts = tables(
            job if has_model else job.part(CountJob),
            present if normalize or zscore or job.nobs is not None else usual,
            replace_files=True,
        )
        write_tables(parts, output, job.workers, header=layout != "spatt")
    elif job.save_transitions or job.save_stationary:
        from spatt.analysis.pipeline.spatt_files import save_fit

        save_fit(job)
    else:
        _warn("there is nothing to print; give --all-words, -p or -P")


def _set_verbosity(level: int | None) -> None:
    if level is not None:
        boundary.messages.quiet = level < 0
        terminal.show_notes(level > 0)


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
    spellings = {each.name: min(each.opts, key=len) for each in click.get_current_context().command.params}
    for name in _IDLE_IN_COUNTS:
        if options.pop(name, None) is not None:
            _warn(f"{spellings[name]} does nothing without a model; give -m")
    for name in options:
        if name not in (*CountJob.fields, "nobs"):
            raise UsageError(f"{spellings[name]} needs a model; give -m")


def _warn(message: str) -> None:
    warnings.warn(message, SpattWarning, stacklevel=2)
