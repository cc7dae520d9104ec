"""Scores that are given as numbers: one column of them, or a bedGraph."""

import logging
import warnings
from typing import NamedTuple

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.errors import DataError, SpattWarning
from spatt.io.delimited import Row, finite_number, number_in, read_rows
from spatt.io.files import FilePath, label

logger = logging.getLogger(__name__)


class Track(NamedTuple):
    """One record. A value is nan at a gap."""

    name: str
    values: Floats
    starts: Ints
    ends: Ints


def plain_track(name: str, values: Floats) -> Track:
    return Track(name, values, np.arange(len(values)), np.arange(1, len(values) + 1))


def read_tracks(path: FilePath) -> list[Track]:
    rows = [row for row in read_rows(path) if row.cells[0].partition(" ")[0] not in ("track", "browser")]
    rows = [row for row in rows if len(row.cells) == 1 or any(map(str.strip, row.cells))]
    for _, cells in rows:
        while len(cells) not in (1, 4) and not cells[-1].strip():
            cells.pop()
    if rows and not any(number_in(cell) is not None for cell in rows[0].cells) and _is_word(rows[0].cells[-1]):
        rows = rows[1:]
    width = 4 if rows and len(rows[len(rows) // 2].cells) > 2 else 1
    for line, cells in rows:
        if len(cells) != width:
            raise DataError(
                f"{label(path)}, line {line}: has {len(cells)} cell(s); a track has on each line one number, "
                "with a decimal point, or a bedGraph's chromosome, start, end and value"
            )
    values = np.array([finite_number(cells[-1], path, line) for line, cells in rows])
    return _bedgraph(rows, values, path) if width == 4 else [plain_track(label(path), values)]


def _is_word(cell: str) -> bool:
    """So that a first value with a slip in it is reported, and is not taken for a header."""
    return cell.strip().lstrip("-+(_")[:1].isalpha()


def _bedgraph(rows: list[Row], values: Floats, path: FilePath) -> list[Track]:
    """If most intervals touch the next they are bins, and a hole is a gap. Else they are markers in a row."""
    places = np.array([_interval(row, path) for row in rows])
    members: dict[str, list[int]] = {}
    for index, row in enumerate(rows):
        members.setdefault(row.cells[0].strip(), []).append(index)
    tracks = []
    for name, indices in members.items():
        own = np.array(indices)[np.argsort(places[indices, 0], kind="stable")]
        track = Track(name, values[own], places[own, 0], places[own, 1])
        if len(clashes := np.flatnonzero(track.starts[1:] < track.ends[:-1])):
            first, second = sorted(rows[index].line for index in own[clashes[0] : clashes[0] + 2])
            raise DataError(f"{label(path)}, line {second}: overlaps line {first}; give each position one value")
        tracks.append(track)
    holes = [track.starts[1:] > track.ends[:-1] for track in tracks]
    are_bins = 2 * sum(each.sum() for each in holes) <= sum(map(len, holes))
    logger.info(
        f"{label(path)}: {len(rows):,} {'bins, and holes are gaps' if are_bins else 'markers'}; records {len(tracks):,}"
    )
    if not are_bins:
        return tracks
    if len(np.unique(np.concatenate([(track.ends - track.starts)[:-1] for track in tracks]))) > 1:
        message = "intervals differ in width, yet each is one score; split any that stand for several bins"
        warnings.warn(f"{label(path)}: {message}", SpattWarning, stacklevel=2)
    return [_with_gaps(track, np.flatnonzero(own) + 1) for track, own in zip(tracks, holes, strict=True)]


def _interval(row: Row, path: FilePath) -> tuple[int, int]:
    """A row's start and end. They are read as floats, since R writes 100000 as 1e+05."""
    start, end = number_in(row.cells[1]), number_in(row.cells[2])
    if start is None or end is None or not (0 <= start < end < 2**53 and start % 1 == end % 1 == 0):
        place = f"{row.cells[1][:20]!r} to {row.cells[2][:20]!r}"
        raise DataError(f"{label(path)}, line {row.line}: {place} is no interval; give whole numbers, 0 ≤ start < end")
    return int(start), int(end)


def _with_gaps(track: Track, at: Ints) -> Track:
    name, values, starts, ends = track
    return Track(name, np.insert(values, at, np.nan), np.insert(starts, at, 0), np.insert(ends, at, 0))
