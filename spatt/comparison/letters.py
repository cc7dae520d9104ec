"""A set of sequences as one array in memory, a byte for each letter."""

import logging
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from spatt.arrays import Bools, Codes, Floats, Ints
from spatt.sequences.blocks import RECORD_END, Block
from spatt.sequences.spool import Spool

logger = logging.getLogger(__name__)

_STRETCH = 1 << 16  # a sample takes or leaves so many letters of a record together


class Letters(NamedTuple):
    codes: Codes  # a RECORD_END follows each record
    starts: Ints  # of the records
    stops: Ints

    @property
    def lengths(self) -> Ints:
        return self.stops - self.starts

    def followed_by(self, other: "Letters") -> "Letters":
        shift = len(self.codes)
        return Letters(
            np.concatenate([self.codes, other.codes]),
            np.concatenate([self.starts, other.starts + shift]),
            np.concatenate([self.stops, other.stops + shift]),
        )

    def blocks(self) -> list[Block]:
        return [Block(self.codes, 0, 0, 0, 0, ())]


def read_letters(blocks: Iterable[Block]) -> Letters:
    held, stops = bytearray(), [np.empty(0, np.int64)]
    for block in blocks:
        own = block.codes[block.lead :]
        stops.append(np.flatnonzero(own == RECORD_END) + len(held))
        held += np.ascontiguousarray(own).data
    if not held or held[-1] != RECORD_END:  # a window that stops inside its record ends with a gap
        held[-1:] = bytes([RECORD_END])
        stops.append(np.array([len(held) - 1]))
    ends = np.concatenate(stops)
    return Letters(np.frombuffer(held, np.uint8), np.append(0, ends[:-1] + 1), ends)


def read_sample(blocks: Iterable[Block], most: int) -> Letters:
    """All the letters; or, if they are more than `most`, about so many in stretches from all over them."""
    spool = Spool(blocks, 1 << 23)
    total = sum(len(block.codes) - block.lead for block in spool)
    if total <= most:
        return read_letters(spool)
    logger.info(f"of {total:,} positions, a sample of about {most:,} is used")
    return read_letters(_sampled(spool, most / total))


def evenly_spread(numbers: Ints) -> Floats:
    """Fractions that fill [0, 1) evenly over any run of the numbers: a draw with no seed and no luck."""
    return np.asarray(numbers * ((5**0.5 - 1) / 2) % 1, float)


def _sampled(blocks: Iterable[Block], share: float) -> Iterator[Block]:
    """Each stretch that is kept becomes a record. A long record gives its last position in each for the end."""
    for codes, lead, record, offset, _, _ in blocks:
        own = codes[lead:].copy()
        lengths = np.diff(np.flatnonzero(own == RECORD_END), prepend=-1, append=len(own) - 1)
        records = np.repeat(np.arange(len(lengths)), lengths)
        offsets = np.arange(len(own)) - (lengths.cumsum() - lengths)[records] + offset * (records == 0)
        own[offsets % _STRETCH == _STRETCH - 1] = RECORD_END
        kept: Bools = evenly_spread(record + records + offsets // _STRETCH) < share
        yield Block(own[kept], 0, 0, 0, 0, ())
