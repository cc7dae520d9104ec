"""A fitted model, apart from any sequences."""

from collections.abc import Sequence
from typing import NamedTuple

from spatt.arrays import Floats
from spatt.models.background import Background, DriftingChain, EndWeights, Layout
from spatt.models.heterogeneous.layouts import Label, Partition
from spatt.models.markov import MarkovChain
from spatt.models.options import Kind

Chain = MarkovChain | DriftingChain


class Model(NamedTuple):
    order: int  # -1 for the uniform one
    kind: Kind
    parameters: int
    chains: Sequence[Chain]
    labels: Sequence[Label] = (("", ""),)
    partition: Partition = Partition()
    ends: Sequence[EndWeights] = ()  # under --start fitted, one for each chain
    pooled: Chain | None = None  # if --fit auto chose bins of GC, the one chain for what cannot take them

    @property
    def phases(self) -> int:
        return int(terms_of(self.chains[0]).shape[1])

    def over(self, layout: Layout) -> Background:
        if self.ends:
            return Background(max(self.order, 1), self.phases, self.remembering_a_letter(), layout, self.ends)
        return Background(max(self.order, 0), self.phases, self.chains, layout)

    def remembering_a_letter(self) -> list[MarkovChain]:
        """The chains, of which none drifts; at order 0, the same laws written at order 1."""
        chains = [chain for chain in self.chains if isinstance(chain, MarkovChain)]
        return chains if self.order else [MarkovChain(each.transitions.repeat(each.letters, axis=1)) for each in chains]


def chain_of(terms: Floats) -> Chain:
    """From [Chebyshev term, phase, context, letter]."""
    return MarkovChain(terms[0]) if len(terms) == 1 else DriftingChain(terms)


def terms_of(chain: Chain) -> Floats:
    return chain.transitions[None] if isinstance(chain, MarkovChain) else chain.coefficients
