"""Decimal scores as whole numbers of one unit, so that sums and ties are exact."""

import math
from typing import NamedTuple

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.errors import DataError


class Lattice(NamedTuple):
    steps: Ints
    unit: float


def on_lattice(scores: Floats, minus: float, resolution: float | None, terms: int) -> Lattice:
    """`scores` − `minus`, in the largest unit that holds them all, after rounding to `resolution`; halves go to even.

    They are read as the decimals that they print as, to 15 digits or as many as let `terms` of the highest fit 64 bits.
    """
    numbers = np.append(scores, [minus, resolution or 0.0])
    highest = max(0.0, float(scores.max()) - minus)
    magnitude = max(float(np.abs(numbers).max()) / 1e15, highest * (terms / 2.0**61), 1e-300)
    most = math.floor(-math.log10(magnitude))
    for decimals in range(min(0, most), most + 1):
        whole = np.rint(numbers * 10.0**decimals)
        if np.array_equal(whole / 10.0**decimals, numbers):
            break
    else:
        if 10.0**-most > 1e-6 * highest > 0:
            raise DataError(f"a score of {scores.min():g} is too far below the highest, {scores.max():g}; raise it")
    steps, grain = whole[:-2] - whole[-2], max(1.0, whole[-1])
    rounded = np.rint(steps / grain).astype(np.int64)
    divisor = int(np.gcd.reduce(rounded)) or 1
    return Lattice(rounded // divisor, divisor * grain / 10.0**decimals)
