"""Records whose end is joined to their start."""

from collections.abc import Iterable, Iterator

from spatt.sequences.blocks import Block
from spatt.sequences.records import RecordSlice, whole_records


def circular(blocks: Iterable[Block], history: int) -> Iterator[Block]:
    """Each record in blocks of its own, all with exactly `history` codes of lead, taken round the circle."""
    for record in whole_records(blocks):
        yield from RecordSlice(record, 0, record.length, history, closed=True)
