"""The form in which every other layer sees sequences."""

from collections.abc import Sequence
from typing import NamedTuple

from spatt.arrays import Codes

GAP = 254
RECORD_END = 255


class Block(NamedTuple):
    """A piece of a stream of codes, at most a few million long.

    Letters are coded from 0. Every position outside the alphabet is one GAP, and RECORD_END follows each
    record's last position. A stream ends with RECORD_END, or with GAP if it is a window that stops inside a record.

    `codes[:lead]` is history: the codes just before the block, which are context and are never counted. A circular
    record has blocks of its own, and the first one's history is the record's end, repeated if the record is short.
    """

    codes: Codes
    lead: int
    record: int  # which of the stream's records `codes[lead]` belongs to, from 0
    offset: int  # the position of `codes[lead]` in that record
    file: int  # which of the stream's files, from 0; a block never spans two
    names: Sequence[str]  # of the records from `record` on that the block touches; empty unless asked for
