"""The upper tail at a small count, from a circle inside the saddle point.

The usual inversion keeps outside it, and there a repeat's G is nearly singular and slow to find. Inside, the terms
cancel, which costs a few of the digits that G has to spare.
"""

import math

import numpy as np

from spatt.pmc.pgf.law import Law

LARGEST_COUNT = 100  # a guess: for a larger one the usual circle is near enough to the saddle point
_SPARE_POINTS, _MOST_POINTS = 12, 512  # guesses
_ALIASING = 3e-8  # a bound on the last terms, over the tail's
_MOST_CANCELLING = 1e5  # a bound: G has twelve digits


def upper_tail(law: Law, count: int, radius: float) -> float:
    """log P(N ≥ count), or nan. Once the terms p_n × radius^n have died away they must not rise again."""
    points = 1 << (count + _SPARE_POINTS).bit_length()

    def at(steps: range) -> np.ndarray:
        return np.expm1([law.value(complex(math.log(radius), 2 * math.pi * step / points)) for step in steps])

    values = at(range(points // 2 + 1))
    while np.isfinite(values).all():
        terms = np.fft.irfft(values.conj())
        total = terms[count:] @ radius ** -np.arange(points - count, dtype=float)
        if np.abs(terms[-_SPARE_POINTS // 2 :]).max() <= _ALIASING * total:
            is_sure = values[0].real < _MOST_CANCELLING * total
            return math.log(total) - count * math.log(radius) if is_sure else math.nan
        if (points := 2 * points) > _MOST_POINTS:
            break
        values = np.insert(values, range(1, len(values)), at(range(1, points // 2, 2)))
    return math.nan
