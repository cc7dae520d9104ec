"""The combinations of options that have no meaning, or no method. None is ever ignored instead."""

from collections.abc import Mapping
from typing import Any

from spatt.analysis.options import flag
from spatt.errors import UsageError

_ONLY_ONE = "no exact method takes both; leave one out"
_NO_SEQUENCE = "--seqlen stands in for the sequences; give them instead"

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
    *[(method, "given", "use spatt exact") for method in ("sspatt", "gaussian", "cpspatt", "ldspatt", "distribution")],
    *[
        ("cpspatt", model, "its clumps need one chain; use spatt exact or ldspatt")
        for model in ("fit", "pieces", "drift")
    ],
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


def refuse_combinations(command: str, options: Mapping[str, Any], *implied: str) -> None:
    """`implied` are the options that a model file stands for."""
    given = {command, *options, *implied, *(["observed"] if options.get("start") == "observed" else [])}
    if options.get("drift") == 0:
        given.discard("drift")

    def spelled(name: str) -> str:
        return name if name == command else _SPELLINGS.get(name) or flag(name)

    for first, second, cure in CONFLICTS:
        if first in given and second in given:
            raise UsageError(f"{spelled(first)} cannot be combined with {spelled(second)}: {cure}")
    for option, needed in NEEDS:
        if option in given and not given.intersection(needed):
            raise UsageError(f"{spelled(option)} needs {' or '.join(map(spelled, needed))}")
