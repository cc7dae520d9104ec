"""A `ChainLaw` of very many walks, as when each record has its own model, shared out among threads."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from spatt.arrays import Complexes
from spatt.pmc.automaton.chain import PatternChain
from spatt.pmc.automaton.chain_law import Budget, ChainLaw
from spatt.pmc.automaton.cluster_graph import ClusterGraph
from spatt.pmc.automaton.itinerary import Itinerary
from spatt.pmc.pgf.law import Law
from spatt.workers import ordered_map

MANY_WALKS = 2000  # a guess: with fewer, starting threads for each value of G would cost too much
_SHARES = 8  # a guess. It is the same for any number of threads, so that the rounding is too.


class SharedOut(Law):
    """The sum of the shares' counts. It offers what `PatternLaws` asks of a `ChainLaw`."""

    def __init__(
        self, chain: PatternChain, itinerary: Itinerary, longest: int, graph: ClusterGraph | None, threads: int
    ) -> None:
        super().__init__(1)
        ends = itinerary.route.family_ends
        bounds = sorted({0, *ends[np.arange(1, _SHARES + 1) * len(ends) // _SHARES - 1].tolist()})
        self._shares = [ChainLaw(chain, itinerary, longest, graph, walks) for walks in pairwise(bounds)]
        self._threads = threads

    @property
    def usual_steps(self) -> int:
        return int(max(share.usual_steps for share in self._shares))

    @property
    def point_work(self) -> float:
        return float(sum(share.point_work for share in self._shares))

    def within(self, budget: Budget, work: Callable[[], np.ndarray]) -> np.ndarray:
        """Each share has the whole budget, as any of them may have most of the work."""
        for share in self._shares:
            work = partial(share.within, budget, work)
        return work()

    def joint(self, theta: complex, given_thetas: Complexes) -> Complexes:
        values = ordered_map(lambda share: share.joint(theta, given_thetas), self._shares, self._threads)
        return np.asarray(sum(values))

    def evaluate(self, theta: complex) -> complex:
        return complex(self.joint(theta, np.zeros(1, complex))[0])
