"""Labelled pieces of records, from a BED file."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from spatt.errors import DataError
from spatt.io.files import FilePath, label, read_chunks
from spatt.sequences.sources import CHUNK


class LabelledPiece(NamedTuple):
    start: int
    end: int
    label: str
    line: int


class LabelledPieces(NamedTuple):
    source: str  # the file, as messages call it
    of_record: dict[str, list[LabelledPiece]]  # from left to right

    def error(self, piece: LabelledPiece, cause: str) -> DataError:
        return DataError(f"{self.source}, line {piece.line}: {cause}")

    def check_records(self, seen: set[str]) -> None:
        for name, pieces in self.of_record.items():
            if name not in seen:
                raise self.error(pieces[0], f"no record is named {name!r}; give the first word of its header")


def read_pieces(path: FilePath) -> LabelledPieces:
    """The first four columns of a BED file."""
    from spatt.io.intervals import Lines, bed_lines

    lines, found = Lines(read_chunks(path, CHUNK), label(path)), []
    for bed in bed_lines(lines):
        if not bed.name:
            raise lines.error(bed.line, "the piece has no label; put one in the fourth column")
        found.append((bed.record, LabelledPiece(bed.start, bed.end, bed.name, bed.line)))
    if not found:
        raise DataError(f"{label(path)}: there is no piece in this file; give a record, a start, an end and a label")
    return arranged(label(path), found)


def arranged(source: str, found: Iterable[tuple[str, LabelledPiece]]) -> LabelledPieces:
    """Sort each record's pieces, and refuse those that are empty or overlap."""
    pieces = LabelledPieces(source, {})
    for name, piece in found:
        if not 0 <= piece.start < piece.end:
            raise pieces.error(piece, "the end must come after the start; BED counts from 0 and leaves the end out")
        pieces.of_record.setdefault(name, []).append(piece)
    for of_record in pieces.of_record.values():
        of_record.sort()
        for left, right in pairwise(of_record):
            if right.start < left.end:
                raise pieces.error(right, f"the piece overlaps that of line {left.line}; a position takes one label")
    return pieces
