"""Scores that are given as numbers: one column of them, a bedGraph or a wiggle file."""

import logging
import re
from typing import NamedTuple

import numpy as np

from spatt import limits
from spatt.arrays import Floats, Ints
from spatt.errors import DataError, LimitError
from spatt.io.delimited import Row, data_lines, finite_number, number_in, split_rows
from spatt.io.files import FilePath, label

logger = logging.getLogger(__name__)

_SETTINGS = re.compile(r'[\s"]*(track|browser)(?![^\s,;"])')
_DECLARATION = re.compile(r'[\s"]*(fixedStep|variableStep)\b', re.IGNORECASE)


class Track(NamedTuple):
    """One record. A value is nan at a gap."""

    name: str
    values: Floats
    starts: Ints
    ends: Ints


def plain_track(name: str, values: Floats) -> Track:
    return Track(name, values, np.arange(len(values)), np.arange(1, len(values) + 1))


class _Interval(NamedTuple):
    line: int
    chromosome: str
    start: int
    end: int
    value: float


def read_tracks(path: FilePath, per_line: bool) -> list[Track]:
    """With `per_line`, an interval is one value even if it covers several bins."""
    lines = _without_settings(data_lines(path))
    if any(_DECLARATION.match(text) for _, text in lines):
        return _by_chromosome(_wiggle(lines, path), path, per_line)
    rows = split_rows(lines, path) if lines else []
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
    if width == 4:
        return _by_chromosome([_bedgraph_line(row, path) for row in rows], path, per_line)
    return [plain_track(label(path), np.array([finite_number(cells[0], path, line) for line, cells in rows]))]


def _without_settings(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """A genome browser's `track` and `browser` lines, which a backslash continues."""
    kept, continued = [], False
    for line, text in lines:
        if continued or _SETTINGS.match(text):
            continued = text.rstrip().endswith("\\")
        else:
            kept.append((line, text))
    return kept


def _is_word(cell: str) -> bool:
    """So that a first value with a slip in it is reported, and is not taken for a header."""
    return cell.strip().lstrip("-+(_")[:1].isalpha()


def _bedgraph_line(row: Row, path: FilePath) -> _Interval:
    """The start and end are read as floats, since R writes 100000 as 1e+05."""
    line, cells = row
    start, end = number_in(cells[1]), number_in(cells[2])
    if start is None or end is None or not (0 <= start < end < 2**53 and start % 1 == end % 1 == 0):
        place = f"{cells[1][:20]!r} to {cells[2][:20]!r}"
        raise DataError(f"{label(path)}, line {line}: {place} is no interval; give whole numbers, 0 ≤ start < end")
    return _Interval(line, cells[0].strip(), int(start), int(end), finite_number(cells[3], path, line))


def _wiggle(lines: list[tuple[int, str]], path: FilePath) -> list[_Interval]:
    """UCSC's format, whose positions count from 1. It may have sections in bedGraph's form too."""
    intervals, width, chromosome, start, step, span = [], 4, "", 0, 1, 1
    for line, text in lines:
        cells = text.replace('"', " ").rstrip(",; \t").split()
        if declared := _DECLARATION.match(text):
            fields = dict(re.findall(r"(\w+)\s*=\s*(\S+)", " ".join(cells)))
            width = 1 if declared[1].lower() == "fixedstep" else 2
            needed = ["chrom", "start"] if width == 1 else ["chrom"]
            if any(key not in fields for key in needed) or fields.keys() - {"chrom", "start", "step", "span"}:
                takes = "chrom= and start=, and may have step= and" if width == 1 else "chrom=, and may have"
                raise DataError(f"{label(path)}, line {line}: {declared[1]} needs {takes} span=")
            chromosome = fields["chrom"]
            start, step, span = (_from_one(fields.get(key, "1"), key, path, line) for key in ("start", "step", "span"))
        elif len(cells) == 4:
            intervals.append(_bedgraph_line(Row(line, cells), path))
        elif len(cells) == width:
            first = (start if width == 1 else _from_one(cells[0], "the position", path, line)) - 1
            intervals.append(_Interval(line, chromosome, first, first + span, finite_number(cells[-1], path, line)))
            start += step
        elif cells:
            raise DataError(
                f"{label(path)}, line {line}: has {len(cells)} cell(s); a wiggle file has one value a line after "
                "fixedStep, and a position, a blank and a value after variableStep"
            )
    return intervals


def _from_one(cell: str, what: str, path: FilePath, line: int) -> int:
    number = number_in(cell)
    if number is None or not (1 <= number < 2**40 and number % 1 == 0):
        raise DataError(f"{label(path)}, line {line}: {what} is {cell[:20]!r}; wiggle takes a whole number from 1 up")
    return int(number)


def _by_chromosome(intervals: list[_Interval], path: FilePath, per_line: bool) -> list[Track]:
    """If most intervals touch the next they are bins, and a hole is a gap. Else they are markers in a row."""
    members: dict[str, list[_Interval]] = {}
    for interval in intervals:
        members.setdefault(interval.chromosome, []).append(interval)
    tracks = []
    for name, own in members.items():
        lines, _, starts, ends, values = zip(*sorted(own, key=lambda interval: interval.start), strict=True)
        track = Track(name, np.array(values), np.array(starts), np.array(ends))
        if len(clashes := np.flatnonzero(track.starts[1:] < track.ends[:-1])):
            first, second = sorted(lines[clashes[0] : clashes[0] + 2])
            raise DataError(f"{label(path)}, line {second}: overlaps line {first}; give each position one value")
        tracks.append(track)
    if not tracks:
        return []
    # A chromosome's last bin may be cut short.
    size = int(np.gcd.reduce(np.concatenate([(track.ends - track.starts)[:-1] for track in tracks])))
    on_grid = size > 1 and not any((track.starts % size).any() for track in tracks)
    if size and not per_line and (on_grid or _mostly_touch(tracks)):
        tracks = _in_bins(tracks, size, path)
    are_bins = _mostly_touch(tracks)
    kind = "bins, and holes are gaps" if are_bins else "markers"
    logger.info(f"{label(path)}: {sum(len(track.values) for track in tracks):,} {kind}; records {len(tracks):,}")
    return [_with_gaps(track) for track in tracks] if are_bins else tracks


def _mostly_touch(tracks: list[Track]) -> bool:
    holes = np.concatenate([track.starts[1:] > track.ends[:-1] for track in tracks])
    return bool(2 * holes.sum() <= len(holes))


def _in_bins(tracks: list[Track], size: int, path: FilePath) -> list[Track]:
    """Undo the merging of equal neighbours."""
    counts = [-((track.starts - track.ends) // size) for track in tracks]
    total = sum(int(each.sum()) for each in counts)
    if total > max(limits.TRACK_BINS, sum(map(len, counts))):
        raise LimitError(
            f"{label(path)}: its intervals cover {total:,} bins of {size:,}, more than the limit of "
            f"{limits.TRACK_BINS:,}; use larger bins of one width, or count each line once with --per-line"
        )
    split = []
    for (name, values, starts, ends), own in zip(tracks, counts, strict=True):
        firsts = (starts - size * (np.cumsum(own) - own)).repeat(own) + size * np.arange(own.sum())
        split.append(Track(name, values.repeat(own), firsts, np.minimum(firsts + size, ends.repeat(own))))
    return split


def _with_gaps(track: Track) -> Track:
    name, values, starts, ends = track
    at = np.flatnonzero(starts[1:] > ends[:-1]) + 1
    return Track(name, np.insert(values, at, np.nan), np.insert(starts, at, 0), np.insert(ends, at, 0))
