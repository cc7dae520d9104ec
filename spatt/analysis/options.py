"""The keyword options of the analyses. Each is the command-line option of the same name, and may be left out."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict, TypeVar

from spatt.errors import UsageError
from spatt.files import FilePath
from spatt.models.options import Grouping, Kind, Order
from spatt.workers import usable_cpus

Group = TypeVar("Group")


class SequenceOptions(TypedDict, total=False):
    alphabet: str
    files_from: FilePath
    mask_lower: bool
    circular: bool
    threads: int


class UnitOptions(TypedDict, total=False):
    by: Literal["file", "record"]
    window: int
    step: int
    keep_going: bool


class PatternOptions(TypedDict, total=False):
    patterns: str | Sequence[str]
    pattern_files: FilePath | Sequence[FilePath]
    enzymes: str | Sequence[str]
    mismatches: int
    both_strands: bool


class WordOptions(TypedDict, total=False):
    length: int | Sequence[int]
    all_words: bool
    dyads: int
    gaps: int | Sequence[int]


class CountingOptions(TypedDict, total=False):
    renewal: bool
    presence: bool
    phases: int
    phase: int


class FitOptions(TypedDict, total=False):
    order: Order
    background: FilePath | Sequence[FilePath]
    model_file: FilePath
    pseudocount: float
    symmetric: bool
    kind: Kind
    fit: Grouping
    pieces: FilePath
    drift: int


class NullOptions(FitOptions, total=False):
    start: Literal["stationary", "observed"]
    given: str
    seqlen: int
    max_states: int
    save_transitions: FilePath
    save_stationary: FilePath


class CountOptions(SequenceOptions, UnitOptions, PatternOptions, WordOptions, CountingOptions, total=False):
    sort: Literal["rank", "score", "none"]
    top: int
    min_count: int
    matrix: str


class StatisticOptions(CountOptions, NullOptions, total=False):
    nobs: int
    count_file: FilePath
    tail: Literal["both", "over", "under"]
    max_pvalue: float
    max_qvalue: float
    group: bool


_LEAST = {"mismatches": 0, "nobs": 0, "top": 0, "min_count": 0, "gaps": 0, "drift": 0, "max_pvalue": 0, "max_qvalue": 0}
_LEAST |= dict.fromkeys(["threads", "window", "step", "length", "dyads", "phases", "phase", "seqlen", "max_states"], 1)
_MOST = {"max_pvalue": 1, "max_qvalue": 1, "threads": 1024}
_CHOICES = {
    "by": ("file", "record"),
    "start": ("stationary", "observed"),
    "sort": ("rank", "score", "none"),
    "tail": ("both", "over", "under"),
}


def checked(options: Mapping[str, Any], allowed: type) -> Any:
    """The options that are not None or False. An unknown one is a TypeError, as for any function."""
    given = {name: value for name, value in options.items() if value is not None and value is not False}
    for name in options.keys() - allowed.__annotations__.keys():
        raise TypeError(f"unexpected option {name!r}")
    for name, value in given.items():
        if name in _CHOICES and value not in _CHOICES[name]:
            raise UsageError(f"{flag(name)} is one of {', '.join(_CHOICES[name])}, not {value!r}")
        if name in _LEAST:
            most = _MOST.get(name, 10**15)
            numbers = [*value[:1], *value[-1:]] if isinstance(value, range) else listed(value)
            if not numbers or not all(_LEAST[name] <= number <= most for number in numbers):
                raise UsageError(f"{flag(name)} must be from {_LEAST[name]} to {most:,}")
    return given


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def pick(group: type[Group], options: Mapping[str, Any]) -> Group:
    """The named tuple of the options that are its fields."""
    return group(**{name: options[name] for name in group._fields if name in options})  # type: ignore[attr-defined]


def listed(value: Any) -> Sequence[Any]:
    """One value, or several, or none."""
    if isinstance(value, list | tuple | range):
        return value
    return [] if value is None else [value]


def thread_count(options: SequenceOptions) -> int:
    return options.get("threads") or usable_cpus()
