"""What the core knows of a model, whatever its kind: which transition tables hold, and for how many letters.

A context is the code of the last `order` letters, the oldest as the highest digit. A record's first letter is in
phase 0.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.counting.segments import Segments
from spatt.models.markov import MarkovChain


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

    def places(self, segments: Segments) -> Ints:
        """A number for each segment. From 0 up, it is the `MarkovChain` that draws the whole segment."""
        return np.zeros(len(segments.length), np.int64)

    def stretches(self, place: int, length: int) -> list[Stretch]:
        """A segment's stretches from its first letter on. A subclass explains its negative places here."""
        return [Stretch(place, length)]


class Background(NamedTuple):
    """A segment starts in the stationary law of the chain that draws its first letter."""

    order: int  # 0 for the uniform model too
    phases: int
    chains: Sequence[MarkovChain | DriftingChain]
    layout: Layout
