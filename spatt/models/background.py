"""What the core knows of a model, whatever its kind: which transition tables hold, and for how many letters.

A context is the code of the last `order` letters, the oldest as the highest digit. A record's first letter is in
phase 0.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.counting.segments import Segments
from spatt.models.markov import MarkovChain
from spatt.sequences.blocks import Block

if TYPE_CHECKING:
    from spatt.models.ends.passes import Passes


class DriftingChain(NamedTuple):
    """Transitions that are a polynomial in the position, which runs from -1 to 1 along a record."""

    coefficients: Floats  # of the Chebyshev polynomials, as [degree, phase, context, letter]

    def at(self, position: float) -> MarkovChain:
        return MarkovChain(np.asarray(np.polynomial.chebyshev.chebval(position, self.coefficients)))


class Stretch(NamedTuple):
    """Consecutive letters that one chain draws."""

    chain: int
    length: int
    position: float = 0.0  # under a drifting chain, that of the first letter
    increment: float = 0.0  # and what each letter adds to it


class Layout:
    """Which chain draws each letter of a stream. Here the first chain draws them all."""

    drifts = False

    def chains_in(self, block: Block) -> Ints:
        """The chain at each of a block's positions."""
        return np.zeros(len(block.codes) - block.lead, np.int64)

    def places(self, segments: Segments, block: Block) -> Ints:
        """A number for each segment that ends in the block. From 0 up, it is the chain that draws all of it."""
        return np.zeros(len(segments.length), np.int64)

    def stretches(self, place: int, length: int) -> list[Stretch]:
        """A segment's stretches from its first letter on. A subclass explains its negative places here."""
        return [Stretch(place, length)]


class EndWeights(NamedTuple):
    """A segment's chance is start(first context) × Π steps × end(last context), scaled to sum to 1 at each length."""

    start: Floats  # [phase of the next letter, context]
    steps: Floats  # [phase, context, letter]
    end: Floats


class Background(NamedTuple):
    """A segment starts in the stationary law of the chain that draws its first letter, unless it has `ends`."""

    order: int  # 0 for the uniform model too
    phases: int
    chains: Sequence[MarkovChain | DriftingChain]
    layout: Layout
    ends: Sequence[EndWeights] = ()  # one for each chain, which they replace. The order is then 1 or more.

    def first_contexts(self, chain: int, passes: "Passes", phase: int, length: int) -> Floats:
        """With `ends`, the law of a segment's first context. One too short for that is the end of a stationary one."""
        if length >= self.order:
            return passes.first_contexts(phase, length - self.order)
        plain = self.chains[chain]
        assert isinstance(plain, MarkovChain)
        return np.asarray(plain.stationary[phase])
