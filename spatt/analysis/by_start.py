"""Matches, which are found in the order of their ends, in the order of their starts."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from spatt.arrays import Ints
from spatt.report.table import Table, column, concatenate


class Located(NamedTuple):
    table: Table  # with `start` and `end`
    records: Ints  # each row's record, by number
    longest: int  # a bound on the length of a match, in any part


def sorted_by_start(parts: Iterable[Located]) -> Iterator[Table]:
    """Rows with one start keep their order. Those that a later match may yet precede wait for the next part."""
    held, held_records = Table({}), np.empty(0, np.int64)
    for table, records, longest in parts:
        if not table.rows:
            yield table
            continue
        settled_start = table["end"][-1] - longest
        table, records = concatenate([held, table]), np.concatenate([held_records, records])
        starts = table["start"]
        if ((starts[1:] < starts[:-1]) & (records[1:] == records[:-1])).any():
            # One key, as a stable sort is quick on what is nearly in order. The records are in order already.
            table = table.take(((records - records[0]) * (starts.max() + 1) + starts).argsort(kind="stable"))
        settled = table.rows - np.count_nonzero((records == records[-1]) & (table["start"] > settled_start))
        held, held_records = table.take(slice(settled, None)), records[settled:]
        # Made anew, or its columns of text would keep the names of every earlier part.
        held = Table({name: column(held[name], each.format) for name, each in held.columns.items()})
        yield table.take(slice(settled))
    if held.rows:
        yield held


def sorted_as_a_whole(parts: Iterable[Located]) -> Iterator[Table]:
    """For matches in regions, which come in any order and from either end. Records keep the order that they came in."""
    table = concatenate(part.table for part in parts)
    places: dict[str, int] = {}
    records = np.array([places.setdefault(name, len(places)) for name in table["record"]], np.int64)
    yield table.take(np.lexsort((table["end"], table["start"], records)))
