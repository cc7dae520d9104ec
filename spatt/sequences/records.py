"""Whole records, for what needs a record's end before its start or reads a part of it twice."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from spatt.arrays import Codes
from spatt.sequences.blocks import GAP, RECORD_END, Block
from spatt.sequences.spool import Scratch

BLOCK = 1 << 20  # codes; a bound on memory
IN_MEMORY = 12 << 20  # a bacterial chromosome fits; each thread may hold a few records

_ENDINGS = {code: np.array([code], np.uint8) for code in (GAP, RECORD_END)}


class Record(NamedTuple):
    codes: Codes | Scratch  # its positions, then RECORD_END
    number: int
    file: int
    names: Sequence[str]  # its own, if names were asked for

    @property
    def length(self) -> int:
        return len(self.codes) - 1


def whole_records(blocks: Iterable[Block], numbered: bool = True) -> Iterator[Record]:
    """The records of a stream. Unless `numbered`, each is record 0 of file 0, as in a stream of its own."""
    begun = _Growing()
    for codes, start, record, _, file, names in blocks:
        stops = np.flatnonzero(codes[start:] == RECORD_END) + (start + 1)
        for index, stop in enumerate(stops.tolist()):
            whole: Codes | Scratch = codes[start:stop]
            if begun.length:
                begun.append(codes[start:stop])
                whole, begun = begun.whole(), _Growing()
            yield Record(whole, record + index if numbered else 0, file if numbered else 0, names[index : index + 1])
            start = stop
        if start < len(codes):
            begun.append(codes[start:])


class _Growing:
    """A record that spans several blocks."""

    def __init__(self) -> None:
        self.length = 0
        self._pieces: list[Codes] = []
        self._disk = Scratch()

    def append(self, codes: Codes) -> None:
        self.length += len(codes)
        self._pieces.append(codes)
        if self.length > IN_MEMORY:
            for piece in self._pieces:
                self._disk.append(piece.data)
            self._pieces.clear()

    def whole(self) -> Codes | Scratch:
        return self._disk or np.concatenate(self._pieces)


class RecordSlice:
    """The blocks of positions `start` to `stop` of a record, made anew each time that they are asked for.

    Past the record's end, the positions run on from its start. If `closed`, so does the history, backwards.
    """

    __slots__ = ("closed", "history", "record", "start", "stop")

    def __init__(self, record: Record, start: int, stop: int, history: int, closed: bool = False) -> None:
        self.record, self.start, self.stop, self.history, self.closed = record, start, stop, history, closed

    def __iter__(self) -> Iterator[Block]:
        codes, number, file, names = self.record
        length = len(codes) - 1
        for offset in range(self.start, self.stop + 1, BLOCK):
            lead = self.history if self.closed else min(self.history, offset - self.start)
            stop = min(offset + BLOCK, self.stop)
            ends = stop < offset + BLOCK
            if lead <= offset and stop <= length and (stop == length or not ends):
                part = codes[offset - lead : stop + ends]
            else:
                pieces = around(codes, offset - lead, stop)
                if ends:
                    pieces.append(_ENDINGS[RECORD_END if stop == length else GAP])
                part = np.concatenate(pieces)
            yield Block(part, lead, number, offset, file, names)


def around(codes: Codes | Scratch, start: int, stop: int) -> list[Codes]:
    """Positions `start` to `stop` of a record that repeats without end in both directions. An empty one is all gaps."""
    length = len(codes) - 1
    if not length:
        return [np.full(stop - start, GAP, np.uint8)]
    return [
        codes[max(start - turn, 0) : min(stop - turn, length)] for turn in range(start - start % length, stop, length)
    ]
