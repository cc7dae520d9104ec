"""What every method takes and gives."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

import numpy as np

from spatt.arrays import Bools, Floats, Ints
from spatt.pmc.null import CountLaws

Tail = Literal["both", "over", "under"]


class Judgement(NamedTuple):
    expected: Floats
    log_pvalue: Floats
    over: Bools
    extras: Mapping[str, Floats] = {}


class Method(NamedTuple):
    name: str
    judge: Callable[[CountLaws, Ints, Tail], Judgement]
    extras: tuple[str, ...] = ()


def upper_tails(observed: Ints, expected: Floats, tail: Tail) -> Bools:
    """A count that equals its mean but for rounding takes the upper tail."""
    return observed >= expected * (1 - 1e-11) if tail == "both" else np.full(len(observed), tail == "over")
