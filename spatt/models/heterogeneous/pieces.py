"""Labelled pieces of records, from a BED file."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from spatt.errors import DataError
from spatt.io.files import FilePath, label, read_lines


class Piece(NamedTuple):
    start: int
    end: int
    label: str
    line: int


class Pieces(NamedTuple):
    source: str  # the file, as messages call it
    of_record: dict[str, list[Piece]]  # from left to right

    def error(self, piece: Piece, cause: str) -> DataError:
        return DataError(f"{self.source}, line {piece.line}: {cause}")

    def check_records(self, seen: set[str]) -> None:
        for name, pieces in self.of_record.items():
            if name not in seen:
                raise self.error(pieces[0], f"no record is named {name!r}; give the first word of its header")


def read_pieces(path: FilePath) -> Pieces:
    """The first four columns of a BED file."""
    found = []
    for number, text in read_lines(path):
        fields = [field.strip() for field in text.strip().split("\t")]
        if len(fields) < 4:
            fields = text.split()
        if not fields or fields[0].startswith("#") or (fields[0] in ("track", "browser") and not _is_position(fields)):
            continue
        where = f"{label(path)}, line {number}"
        if not _is_position(fields):
            raise DataError(
                f"{where}: BED has a record, a start, an end and a label, with tabs between and plain whole numbers; "
                "a heading needs '#' before it"
            )
        if len(fields) < 4 or not fields[3]:
            raise DataError(f"{where}: the piece has no label; put one in the fourth column")
        found.append((fields[0], Piece(int(fields[1]), int(fields[2]), fields[3], number)))
    if not found:
        raise DataError(f"{label(path)}: there is no piece in this file; give a record, a start, an end and a label")
    return arranged(label(path), found)


def _is_position(fields: list[str]) -> bool:
    return len(fields) >= 3 and all(re.fullmatch("[0-9]{1,18}", field) for field in fields[1:3])


def arranged(source: str, found: Iterable[tuple[str, Piece]]) -> Pieces:
    """Sort each record's pieces, and refuse those that are empty or overlap."""
    pieces = Pieces(source, {})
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
