"""The combinations of options that have no meaning, or no method. None is ever ignored instead."""

from collections.abc import Mapping, Sequence
from typing import Any

from spatt.analysis.options import flag
from spatt.analysis.rows import Rows
from spatt.errors import UsageError
from spatt.patterns.families import WordFamilies

# Options that stand in the place of a subcommand.
CONDITIONAL, MARTINGALE = "--variance conditional", "--variance martingale"
SENSITIVITY, REPARTITION = "--sensitivity", "--repartition"

_ONLY_ONE = "no exact method takes both; leave one out"
_NO_SEQUENCE = "--seqlen stands in for the sequences; give them instead"
_OTHER_FITS = ("model_file", "uniform", "pseudocount", "symmetric", "kind", "phases", "fit", "pieces", "drift")
_OTHER_COUNTS = ("renewal", "presence", "given")

# Two options, or a subcommand and an option, and what to do instead.
CONFLICTS = [
    ("circular", "given", _ONLY_ONE),
    ("circular", "drift", _ONLY_ONE),
    ("circular", "pieces", _ONLY_ONE),
    ("given", "drift", _ONLY_ONE),
    ("given", "pieces", _ONLY_ONE),
    ("by", "window", "a window is a unit already; leave out --by"),
    *[("seqlen", other, _NO_SEQUENCE) for other in ("by", "window", "given", "files_from", "mask_lower", "observed")],
    *[
        (saved, unit, "each unit has its own model; use spatt model --save on one")
        for saved in ("save_transitions", "save_stationary")
        for unit in ("by", "window")
    ],
    *[
        ("count_file", other, "its counts are plain totals; leave one out")
        for other in ("nobs", "by", "window", "given", "renewal", "presence", "circular", "phase", "dyads")
    ],
    *[(method, "given", "use spatt exact") for method in ("sspatt", "gaussian", "cpspatt", "ldspatt", "distribution")],
    *[
        ("cpspatt", model, "its clumps need one chain; use spatt exact or ldspatt")
        for model in ("fit", "pieces", "drift")
    ],
    *[
        (variance, other, cure)
        for variance in (CONDITIONAL, MARTINGALE)
        for others, cure in [
            (
                ("background", "seqlen", *_OTHER_FITS),
                "it rests on the input's plain word counts; use --variance markov",
            ),
            (_OTHER_COUNTS, "it has no formula for that count; use spatt exact"),
        ]
        for other in others
    ],
    (MARTINGALE, "nobs", "it rests on the counts observed; use --variance conditional"),
    *[(SENSITIVITY, fit, "it needs one full chain, fitted by plain counting; leave one out") for fit in _OTHER_FITS],
    *[(SENSITIVITY, count, "it has no formula for that count; leave one out") for count in _OTHER_COUNTS],
    *[(REPARTITION, model, "its waits need one chain; run it on each part") for model in ("fit", "pieces", "drift")],
]
# An option, and those of which it needs one.
NEEDS = [
    ("step", ("window",)),
    ("keep_going", ("by", "window")),
    ("matrix", ("by", "window")),
    ("gaps", ("dyads",)),
    ("dyads", ("gaps",)),
    ("all_words", ("length",)),
]
_SPELLINGS = {"observed": "--start observed", "save_transitions": "-M", "save_stationary": "-S", "length": "-l"}
_SPELLINGS |= {"uniform": "-m -1", "model_file": "-U"}
_NEUTRAL = {"drift": 0, "pseudocount": 0, "kind": "full", "phases": 1}


def refuse_combinations(command: str, options: Mapping[str, Any], *implied: str) -> None:
    """`implied` are the options that a model file stands for."""
    given = {command, *options, *implied, *(["observed"] if options.get("start") == "observed" else [])}
    given -= {name for name, value in _NEUTRAL.items() if options.get(name) == value}
    given |= {"uniform"} if options.get("order") == -1 else set()

    def spelled(name: str) -> str:
        return name if name == command else _SPELLINGS.get(name) or flag(name)

    for first, second, cure in CONFLICTS:
        if first in given and second in given:
            raise UsageError(f"{spelled(first)} cannot be combined with {spelled(second)}: {cure}")
    for option, needed in NEEDS:
        if option in given and not given.intersection(needed):
            raise UsageError(f"{spelled(option)} needs {' or '.join(map(spelled, needed))}")


def refuse_rows(command: str, rows: Sequence[Rows], options: Mapping[str, Any]) -> None:
    """The patterns that a method has no formula for."""
    if command in (CONDITIONAL, MARTINGALE, SENSITIVITY, REPARTITION):
        for pattern in (pattern for each in rows for pattern in each.patterns):
            if any(branch.opens_record or branch.closes_record for branch in pattern.branches):
                raise UsageError(f"{command} has no formula for {pattern.label!r}, which has < or >; use spatt exact")
    if command in (CONDITIONAL, MARTINGALE):
        order = options.get("order")
        for each in rows:
            shortest = min((pattern.shortest for pattern in each.patterns), default=each.longest)
            if shortest == 1 and not isinstance(order, int):
                raise UsageError(f"{command} needs a fitted model, which one letter has only with -m 0 or more")
            if isinstance(order, int) and shortest <= order + 1 and "nobs" in options:
                raise UsageError(f"{command} fixes the counts of up to {order + 1} letters; lower -m to test --nobs")
            if command == MARTINGALE:
                _refuse_other_than_words(each)


def _refuse_other_than_words(rows: Rows) -> None:
    cure = f"use {CONDITIONAL}"
    if isinstance(rows.subjects, WordFamilies) and rows.subjects.gap:
        raise UsageError(f"{MARTINGALE} cannot be combined with --dyads: {cure}")
    for pattern in rows.patterns:
        if pattern.shortest != pattern.longest:
            raise UsageError(f"{MARTINGALE} has no formula for {pattern.label!r}, which has several lengths; {cure}")
