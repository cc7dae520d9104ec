"""The runs of a null, grouped by the chain that draws them and by how they start."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from spatt import limits
from spatt.models.background import EndWeights
from spatt.models.markov import MarkovChain
from spatt.patterns.families import WordFamilies
from spatt.pmc.null import LONGEST_REACH, Null
from spatt.pmc.words.neighbourhoods import Neighbourhoods

if TYPE_CHECKING:
    from spatt.models.ends.passes import Passes

# Measurements: the deviations take most of the time if each chain has more than few contexts, and all have many.
_FEW_CONTEXTS, _MANY_CONTEXTS = 256, 4096
_MANY_ARRIVALS = 1 << 17  # a bound on memory, in observed starts × contexts: each of those has a table of some 50 steps
_MOST_OBSERVED_STARTS = 2048  # a guess: each has its own passes, and for more of them automata are quicker
_MOST_ARRIVALS = 1 << 25  # a bound on memory: 256 MB for the terms of all those starts


class Part(NamedTuple):
    """Runs that one chain draws, and that start alike."""

    chain: int
    kinds: list[int]
    passes: "Passes | None"  # None under the chain's stationary law


def has_large_tables(null: Null) -> bool:
    chains, contexts = len(null.background.chains), int(null.alphabet.size**null.background.order)
    starts = min(chains * contexts, len(null.runs.kinds)) if null.observed_start and chains > 1 else 0
    return (contexts > _FEW_CONTEXTS and contexts * chains >= _MANY_CONTEXTS) or starts * contexts >= _MANY_ARRIVALS


def suits_chain_by_chain(null: Null, families: WordFamilies) -> bool:
    rules = null.rules
    is_plain = rules.phases == 1 and not (rules.renewal or rules.presence or isinstance(families, Neighbourhoods))
    is_word = not families.gap and families.length > null.background.order
    return has_large_tables(null) and is_plain and is_word and _is_drawn_whole(null)


def _is_drawn_whole(null: Null) -> bool:
    runs = null.runs.kinds
    return null.given is None and all(run.place >= 0 and run.wrapped_place in (run.place, 0) for run in runs)


def parts_of(null: Null) -> list[Part] | None:
    """None unless one chain draws each run whole, with no condition on another count."""
    runs, order = null.runs, null.background.order
    if not _is_drawn_whole(null):
        return None
    kinds: dict[tuple[int, int], list[int]] = {}
    for kind, run in enumerate(runs.kinds):
        if null.observed_start and run.length >= order:
            first = run.first_letters // null.alphabet.size ** (min(run.length, runs.kept_letters) - order)
            kinds.setdefault((run.place, first), []).append(kind)
        elif not null.observed_start:
            kinds.setdefault((run.place, 0), []).append(kind)
    if not null.observed_start:
        return [
            Part(chain, own, null.passes(chain) if null.background.ends else None) for (chain, _), own in kinds.items()
        ]
    if null.rules.circular or not 0 < len(kinds) <= _MOST_OBSERVED_STARTS:
        return None
    parts = list(_observed_parts(null, kinds))
    return parts if len(parts) == len(kinds) else None


def _observed_parts(null: Null, kinds: dict[tuple[int, int], list[int]]) -> Iterator[Part]:
    """A first context that is known is a start with all its weight there."""
    from spatt.models.ends.passes import Passes

    for (number, first), own in kinds.items():
        chain = null.background.chains[number]
        assert isinstance(chain, MarkovChain)
        start = np.zeros(chain.transitions.shape[:2])
        start[:, first] = 1
        weights = EndWeights(start, chain.transitions, np.ones_like(start))
        passes = Passes(weights, min(LONGEST_REACH, limits.TRANSITIONS // chain.transitions.size), among=len(kinds))
        longest = max(null.runs.kinds[kind].length for kind in own)
        if len(kinds) * start.size * min(longest, passes.forward.length) > _MOST_ARRIVALS:
            return
        if passes.converged or longest < passes.forward.length:
            yield Part(number, own, passes)
