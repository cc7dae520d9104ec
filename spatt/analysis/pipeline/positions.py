"""The columns that say where in the genome a stretch of a part lies."""

from collections.abc import Sequence

import numpy as np

from spatt.arrays import Ints
from spatt.report.table import INTEGER, TEXT, VERBATIM, Column, column
from spatt.sequences.parts.places import in_genome

_STRANDS = ["+", "-", "."]


def placed_columns(names: Sequence[str], parts: Ints, starts: Ints, ends: Ints) -> dict[str, Column]:
    """Row i is from `starts[i]` to `ends[i]` of the part named `names[parts[i]]`."""
    places = in_genome(names, parts, starts, ends)
    return {
        "record": column(places.records, TEXT).take(parts),
        "start": column(places.starts, INTEGER),
        "end": column(places.ends, INTEGER),
        "strand": column(_STRANDS, VERBATIM).take(places.minus.astype(np.int64)),
        "region": column([str(name) for name in names], TEXT).take(parts),
    }


def bed_columns(names: Sequence[str], parts: Ints, starts: Ints, ends: Ints, strands: Ints) -> dict[str, Column]:
    """The same for matches, whose `strands` in their parts are 0 for +, 1 for - and 2 for both."""
    places = in_genome(names, parts, starts, ends)
    # BED cannot wrap, so a match over a circle's origin shows its part after it.
    wraps = places.ends > places.record_lengths
    return {
        "record": column([record or "." for record in places.records], VERBATIM).take(parts),
        "start": column(np.where(wraps, 0, places.starts)),
        "end": column(places.ends - wraps * places.record_lengths),
        "strand": column(_STRANDS, VERBATIM).take(np.where(strands < 2, strands ^ places.minus, strands)),
    }
