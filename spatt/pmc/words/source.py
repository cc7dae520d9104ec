"""A chain and the runs that it draws, as the all-words form takes them."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from spatt.arrays import Ints
from spatt.models.markov import MarkovChain

if TYPE_CHECKING:
    from spatt.pmc.words.ends import EndTerms


class Source(NamedTuple):
    chain: MarkovChain
    ends: "EndTerms | None"
    steps: int  # of its deviations
    runs: Ints  # [run, (is a circle, length, copies, kind, opening)], sorted


def merged(sources: list[Source]) -> Source:
    """One chain's runs that begin with different known contexts, with the arrivals of one after those of the other.

    A run's *opening* is its first letter's phase, plus the phases times the number of its first context among these.
    """
    first, phases = sources[0], sources[0].chain.phases
    if first.ends is None or len(sources) == 1:
        return first
    tables = [each.ends.arrivals for each in sources if each.ends is not None]
    longest = max(table.shape[2] for table in tables)
    arrivals = np.concatenate([np.pad(table, ((0, 0), (0, 0), (0, longest - table.shape[2]))) for table in tables])
    runs: Ints = np.concatenate([each.runs for each in sources])
    runs[:, 4] += np.repeat(np.arange(len(sources)) * phases, [len(each.runs) for each in sources])
    steps = max(each.steps for each in sources)
    return Source(first.chain, first.ends._replace(arrivals=arrivals), steps, runs[np.lexsort(runs.T[::-1])])
