"""The subcommands that count patterns and judge the counts. Each takes a path, a `Text`, a Biopython record or
several of them, and the options of `spatt.analysis.options`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from spatt.analysis.inputs import Sources
from spatt.analysis.options import CountOptions, StatisticOptions, checked
from spatt.analysis.scan import Scan
from spatt.errors import UsageError
from spatt.report.table import Table, concatenate

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from spatt.methods.judgement import Method

Command = Literal["count", "exact", "sspatt", "gaussian", "cpspatt", "ldspatt"]
Variance = Literal["markov", "conditional", "martingale"]


def count(sources: Sources = (), **options: Unpack[CountOptions]) -> Table:
    """Occurrences only, the most frequent first."""
    return concatenate(tables("count", sources, **options))


def exact(sources: Sources = (), **options: Unpack[StatisticOptions]) -> Table:
    """Exact p-values."""
    return concatenate(tables("exact", sources, **options))


def sspatt(sources: Sources = (), *, sensitivity: bool = False, **options: Unpack[StatisticOptions]) -> Table:
    """The binomial approximation. `sensitivity` adds `score_sd`, the score's error from estimating the model."""
    return concatenate(tables("sspatt", sources, sensitivity=sensitivity, **options))


def gaussian(sources: Sources = (), *, variance: Variance = "markov", **options: Unpack[StatisticOptions]) -> Table:
    """The Gaussian approximation, with `sd` and `z`."""
    return concatenate(tables("gaussian", sources, variance=variance, **options))


def cpspatt(sources: Sources = (), **options: Unpack[StatisticOptions]) -> Table:
    """The compound Poisson approximation, with `overlap`."""
    return concatenate(tables("cpspatt", sources, **options))


def ldspatt(sources: Sources = (), *, precise: bool = True, **options: Unpack[StatisticOptions]) -> Table:
    """Large deviations: Bahadur and Rao's approximation, or without `precise` Cramér and Chernoff's bound."""
    return concatenate(tables("ldspatt", sources, precise=precise, **options))


def tables(command: Command, sources: Sources = (), **options: Any) -> Iterator[Table]:
    """The table of the function `command` in parts, a few units at a time, so that a long scan needs little memory."""
    for part in scan(command, sources, options).tables():
        yield part if isinstance(part, Table) else part.table()


def scan(command: Command, sources: Sources, options: dict[str, Any]) -> Scan:
    method = _take_method(command, options)
    return Scan(sources, method, checked(options, CountOptions if method is None else StatisticOptions))


def _take_method(command: Command, options: dict[str, Any]) -> Method | None:
    """Removes the method's own options. Only that method is imported."""
    match command:
        case "count":
            return None
        case "exact":
            from spatt.methods.exact import EXACT

            return EXACT
        case "sspatt" if options.pop("sensitivity", False):
            from spatt.methods.sensitivity import SENSITIVITY

            return SENSITIVITY
        case "sspatt":
            from spatt.methods.binomial import BINOMIAL

            return BINOMIAL
        case "gaussian":
            return _gaussian_method(options.pop("variance", "markov"))
        case "cpspatt":
            from spatt.methods.compound_poisson import COMPOUND_POISSON

            return COMPOUND_POISSON
        case "ldspatt":
            from spatt.methods.large_deviations import large_deviations

            return large_deviations(options.pop("precise", True))
    raise ValueError(f"{command!r} is not a command that counts patterns")


def _gaussian_method(variance: Variance) -> Method:
    match variance:
        case "markov":
            from spatt.methods.gaussian import GAUSSIAN

            return GAUSSIAN
        case "conditional":
            from spatt.methods.conditional import CONDITIONAL

            return CONDITIONAL
        case "martingale":
            from spatt.methods.martingale import MARTINGALE

            return MARTINGALE
    raise UsageError(f"--variance is one of markov, conditional, martingale, not {variance!r}")
