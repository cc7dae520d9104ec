"""The origin and the terminus of replication, from the excess of G over C on the leading strand."""

import numpy as np

from spatt.arrays import Ints
from spatt.sequences.records import BLOCK, Record

_BINS = 100
_SHORTEST_BIN = 1000  # a gene's length: the skews of shorter bins are not independent
# Kuiper's statistic over the bins is at most 5, and passes 2.5 in 2 of 10,000 records of independent bins. Measured:
# 4.1 to 4.8 in E. coli, S. aureus and V. cholerae, and 3.0 to 3.2 in H. pylori, whose skew is weak.
_CLEAR_SKEW = 2.5
_SHORTEST_ARM = 0.25  # a guess, as a share of the chromosome


def origin_and_terminus(record: Record, g: int, c: int) -> tuple[int, int] | None:
    """Where the running sum of G − C, less its trend, is lowest and highest. None if the skew is not clear."""
    length = record.length
    bins = min(_BINS, length // _SHORTEST_BIN)
    if bins < 2:
        return None

    def steps(start: int, stop: int) -> Ints:
        codes = record.codes[start:stop]
        return np.asarray((codes == g).view(np.int8) - (codes == c).view(np.int8))

    # The extremes are found among short pieces first, and then among the letters of two.
    size = max(1, min(_SHORTEST_BIN // 4, length // (bins * 16)))
    stride = BLOCK // size * size
    blocks = (steps(start, min(start + stride, length)) for start in range(0, length, stride))
    sums = np.concatenate([np.add.reduceat(each, np.arange(0, len(each), size), dtype=np.int16) for each in blocks])
    running, edges = np.append(0, sums.cumsum()), np.minimum(np.arange(len(sums) + 1) * size, length)
    trend = running[-1] / length
    bridge = running - trend * edges
    coarse = bridge[np.arange(bins + 1) * len(sums) // bins]
    if not np.ptp(coarse) > _CLEAR_SKEW * np.sqrt(np.sum(np.diff(coarse) ** 2)):
        return None

    def lowest(sign: int) -> int:
        start = max(0, int(edges[np.argmin(sign * bridge)]) - size)
        walk = np.cumsum(np.append(0, steps(start, min(start + 2 * size, length)) - trend))
        return (start + int(np.argmin(sign * walk))) % length

    origin, terminus = lowest(1), lowest(-1)
    arm = (terminus - origin) % length
    # Each arm must have more G than C on its leading strand, not only more than the other arm.
    has_both_signs = np.ptp(bridge) > max(-trend * arm, trend * (length - arm))
    return (origin, terminus) if has_both_signs and min(arm, length - arm) >= _SHORTEST_ARM * length else None
