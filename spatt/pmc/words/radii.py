"""How far from z = 1 a power series of log G in y = z − 1 must hold, for a tail."""

import numpy as np

from spatt.arrays import Floats, Ints

_MARGIN = 1.001  # a bound: |y| ≤ 1 + |z|, and a little for rounding
_NEAR_SPREADS = 12  # a guess: so many standard deviations beyond its count, a tail has no term that matters


def tail_radii(counts: Ints, means: Floats, largest: Floats | Ints) -> Floats:
    """How far y matters to those tails, and how far it goes on a circle that tilts the mean to the `largest`."""
    radii = np.empty((2, len(means)))
    radii[0] = radii[1] = _MARGIN + np.maximum(1, largest / means)
    if (is_large := means > _NEAR_SPREADS**2).any():
        near = (np.abs(counts - means) + _NEAR_SPREADS * np.sqrt(np.maximum(counts, means))) / means
        np.minimum(radii[0], near, out=radii[0], where=is_large)
    return radii
