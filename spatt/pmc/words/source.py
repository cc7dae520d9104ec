"""A chain and the runs that it draws, as the all-words form takes them."""

from typing import TYPE_CHECKING, NamedTuple

from spatt.arrays import Ints
from spatt.models.markov import MarkovChain

if TYPE_CHECKING:
    from spatt.pmc.words.ends import EndTerms


class Source(NamedTuple):
    chain: MarkovChain
    ends: "EndTerms | None"
    steps: int  # of its deviations
    runs: Ints  # [run, (is a circle, length, copies, kind, phase)], sorted
