"""What every method takes and gives."""

from collections.abc import Callable, Iterator, Mapping
from typing import Literal, NamedTuple

import numpy as np

from spatt.arrays import Bools, Floats, Ints
from spatt.patterns.families import WordFamilies
from spatt.pmc.null import CountLaws, Null

Tail = Literal["both", "over", "under"]
UPPER_FROM = 1 - 1e-11  # a count that equals its mean but for rounding takes the upper tail


class Judgement(NamedTuple):
    expected: Floats
    log_pvalue: Floats
    over: Bools
    extras: Mapping[str, Floats] = {}


# For a scope's `takes`. They are listed, so that a new option is refused until a method is shown to take it.
PLAIN_COUNTS = frozenset({"circular", "count_file", "order=auto", "order=max", "start=stationary", "start=observed"})
PLAIN_COUNTS |= {"fit=all"}
ANY_COUNT = frozenset({"renewal", "presence", "phase", "nobs", "seqlen", "a spacer", "several lengths", "< or >"})
ONE_CHAIN = frozenset({"background", "model_file", "order=-1", "pseudocount", "symmetric", "phases"}) | {
    f"kind={kind}" for kind in ("vlmc", "pmm", "mtd")
}
ANY_LAW = PLAIN_COUNTS | ANY_COUNT | ONE_CHAIN | {"fit=file", "fit=record", "fit=gc", "pieces", "drift", "start=fitted"}


class Scope(NamedTuple):
    """What a method takes and needs. Any other model, way of counting or kind of row is refused, with a cure."""

    name: str  # as messages call it
    takes: frozenset[str] = frozenset()
    cure: str = "use spatt exact"
    cures: Mapping[str, str] = {}  # for options that have a better one
    needs_automata: bool = False  # for dyads too
    needs_words: bool = False  # the counts of all words as long as the rows
    fixes_counts: bool = False  # its null keeps the counts that the model is fitted on
    takes_sites: bool = False  # under -m max, a pattern with wildcards is judged by `Null.sites`


class Method(NamedTuple):
    scope: Scope
    judge: Callable[[CountLaws, Ints, Tail], Judgement]
    extras: tuple[str, ...] = ()  # its own columns
    batches: Callable[[Null, WordFamilies, int], Iterator[CountLaws]] | None = None  # its own, for so many threads
    has_true_tails: bool = False  # those of some law of counts that has the row's mean
    needs_law: bool = False  # it asks the laws for tails or variances


def upper_tails(observed: Ints, expected: Floats, tail: Tail) -> Bools:
    return observed >= expected * UPPER_FROM if tail == "both" else np.full(len(observed), tail == "over")
