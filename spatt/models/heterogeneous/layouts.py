"""Sharing a stream's positions among several chains.

A stream's codes, history aside, are numbered from 0, and so one sorted list says which chain draws each.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.counting.segments import Segments
from spatt.errors import DataError
from spatt.models.background import Layout, Stretch
from spatt.models.heterogeneous.gc import gc_bins, gc_codes
from spatt.models.heterogeneous.pieces import LabelledPieces
from spatt.models.heterogeneous.scan import record_sums
from spatt.models.options import Grouping
from spatt.sequences.alphabet import Alphabet
from spatt.sequences.blocks import RECORD_END, Block

Label = tuple[str, str]  # of a chain: its file, record or bin, then its pieces' label; either may be empty


class Partition(NamedTuple):
    """What decides the chain at a position. By default nothing does."""

    fit: Grouping | None = None
    gc_bounds: Sequence[float] = ()
    pieces: LabelledPieces | None = None
    drift: int | None = None

    @property
    def is_uniform(self) -> bool:
        return self.fit is None and self.pieces is None and self.drift is None

    @property
    def needs_names(self) -> bool:
        return self.fit == "record" or self.pieces is not None


class Survey(NamedTuple):
    """A stream's records. A window counts as one record, and so does a file if they are `by_file`."""

    begins: Ints  # the number of each one's first code, then the stream's length
    letters: Ints
    strong: Ints  # G or C
    file: Ints
    names: list[str]  # if the blocks had them
    offset: int  # where in its record the stream starts
    is_closed: bool  # whether it stops at a record's end
    by_file: bool = False

    @property
    def lengths(self) -> Ints:
        return np.diff(self.begins) - 1


def survey(blocks: Iterable[Block], alphabet: Alphabet, partition: Partition | None = None) -> Survey:
    """If only the file decides the `partition`'s chain, the memory does not grow with the number of records."""
    by_file = partition is not None and (partition.fit, partition.pieces, partition.drift) == ("file", None, None)
    marked = gc_codes(alphabet) or (0,)
    parts: list[Ints] = []
    names: list[str] = []
    records, offset, is_closed = 0, 0, True
    for block in blocks:
        offset = offset if parts else block.offset
        sums = record_sums(block, marked)
        continued = records - block.record
        if by_file:
            sums, continued = sums.sum(axis=1, keepdims=True), int(bool(parts) and parts[-1][3, -1] == block.file)
        sums = np.vstack([sums, np.full_like(sums[0], block.file)])
        if continued:
            parts[-1][:3, -1] += sums[:3, 0]
        if sums.shape[1] > continued:
            parts.append(sums[:, continued:])
        names += block.names[continued : sums.shape[1]]
        records, is_closed = block.record + sums.shape[1], block.codes[-1] == RECORD_END
    codes, letters, strong, file = np.hstack(parts) if parts else np.zeros((4, 0), np.int64)
    return Survey(np.append(0, codes.cumsum()), letters, strong, file, names, offset, is_closed, by_file)


class FileLayout(Layout):
    """Each file is drawn by one chain."""

    def __init__(self, chain_of_file: dict[int, int]) -> None:
        self._chain_of_file = chain_of_file

    def places(self, segments: Segments, block: Block) -> Ints:
        return np.full(len(segments.length), self._chain_of_file.get(block.file, 0))

    def chains_in(self, block: Block) -> Ints:
        return np.full(len(block.codes) - block.lead, self._chain_of_file.get(block.file, 0))


class Patchwork(Layout):
    """A stream cut into patches, each drawn by one chain: from code `starts[i]` on, that is `chains[i]`.

    A segment that drifts or crosses patches has a negative place: -1 less the number of its first code.
    """

    def __init__(self, records: Survey, starts: Ints, chains: Ints, drifts: bool) -> None:
        changes = np.diff(chains, prepend=-1) != 0
        self._starts, self._chains = np.append(starts[changes], records.begins[-1]), chains[changes]
        self._starts[0] = 0
        self._begins, self._offset, self.drifts = records.begins, records.offset, drifts
        self.lengths = records.lengths
        if drifts:
            # Records of one length and one chain stand for each other, so that their segments can be alike.
            kinds = self.lengths * (chains.max() + 1) + self._chains[self._patch(self._begins[:-1])]
            _, firsts, kind = np.unique(kinds, return_index=True, return_inverse=True)
            self._stand_in = firsts[kind]

    def _patch(self, codes: Ints) -> Ints:
        return np.searchsorted(self._starts, codes, "right") - 1

    def places(self, segments: Segments, block: Block) -> Ints:
        record = self._stand_in[segments.record] if self.drifts else segments.record
        first = self._begins[record] + segments.offset - self._offset
        if self.drifts:
            return np.asarray(-1 - first)
        patch = self._patch(first)
        # On a circle, a segment may run past its record's end.
        is_inside = np.minimum(first + segments.length, self._begins[record + 1]) <= self._starts[patch + 1]
        return np.where(is_inside, self._chains[patch], -1 - first)

    def stretches(self, place: int, length: int) -> list[Stretch]:
        if place >= 0:
            return [Stretch(place, length)]
        first = -1 - place
        chains, lengths = _overlaps(self._starts, first, length)
        if not self.drifts:
            return list(map(Stretch, self._chains[chains].tolist(), lengths.tolist()))
        record = np.searchsorted(self._begins, first, "right") - 1
        increment = 2 / int(self.lengths[record])
        position = (first - int(self._begins[record]) + 0.5) * increment - 1
        return [Stretch(int(self._chains[chains][0]), length, position, increment)]

    def chains_in(self, block: Block) -> Ints:
        patches, lengths = _overlaps(self._starts, *self._span(block))
        return np.repeat(self._chains[patches], lengths)

    def positions_in(self, block: Block) -> tuple[Floats, Floats]:
        """Letter i of n, from 0, is at (2i + 1) / n - 1; and the increment is 2 / n."""
        first, size = self._span(block)
        records, lengths = _overlaps(self._begins, first, size)
        along = np.arange(first, first + size) - np.repeat(self._begins[records] - 0.5, lengths)
        increments = np.repeat(2 / np.maximum(self.lengths[records], 1), lengths)
        return np.minimum(along * increments - 1, 1), increments

    def _span(self, block: Block) -> tuple[int, int]:
        return int(self._begins[block.record]) + block.offset - self._offset, len(block.codes) - block.lead


def _overlaps(starts: Ints, first: int, size: int) -> tuple[slice, Ints]:
    """Which of the intervals between `starts` a span meets, and for how long each."""
    low, high = np.searchsorted(starts, [first + 1, first + size])
    edges: Ints = starts[low - 1 : high + 1].clip(first, first + size)
    return slice(low - 1, high), edges[1:] - edges[:-1]


def lay_out(
    records: Survey, partition: Partition, known: Sequence[Label] | None = None
) -> tuple[Layout, Sequence[Label]]:
    """The layout and its chains' labels: the `known` ones, else those that the stream has."""
    groups, group_names = _groups(records, partition)
    if partition.pieces is None:
        record = np.flatnonzero(records.lengths)
        starts, marks, piece_labels = records.begins[record], np.zeros_like(record), [""]
    else:
        record, starts, marks, piece_labels = _patches(records, partition.pieces)
    _, firsts, kinds = np.unique(groups[record] * len(piece_labels) + marks, return_index=True, return_inverse=True)
    found = [(group_names[groups[record[first]]], piece_labels[marks[first]]) for first in firsts]
    labels = found if known is None else known
    chain_of = {name: chain for chain, name in enumerate(labels)}
    for group, piece in found:
        if (group, piece) not in chain_of:
            owners = [f"{partition.fit} {group!r}"] if partition.fit else []
            owners += [f"the label {piece!r}" if piece else "positions in no piece"] if partition.pieces else []
            raise DataError(f"the given model has no table for {' and '.join(owners)}; fit one on these sequences")
    if partition.fit == "file" and (files := max(int(group) for group, _ in labels)) > len(group_names):
        raise DataError(f"the given model is for {files} files, analysed together; give them in the order of its fit")
    chains = np.array([chain_of[name] for name in found])[kinds]
    if records.by_file:
        return FileLayout(dict(zip(records.file[record].tolist(), chains.tolist(), strict=True))), labels
    return Patchwork(records, starts, chains, partition.drift is not None), labels


def _groups(records: Survey, partition: Partition) -> tuple[Ints, list[str]]:
    """Each record's group, and the groups' names."""
    if partition.fit == "record":
        times: Counter[str] = Counter()
        names = []
        for name in records.names:
            times[name] += 1
            names.append(name if times[name] == 1 else f"{name} ({times[name]})")
        return np.arange(len(records.file)), names
    if partition.fit is None:
        return np.zeros_like(records.file), [""]
    if partition.fit == "file":
        return records.file, [str(file + 1) for file in range(records.file[-1] + 1)]
    bins = gc_bins(partition.gc_bounds, records.letters, records.strong)
    return bins, [str(index + 1) for index in range(len(partition.gc_bounds) + 1)]


def _patches(records: Survey, pieces: LabelledPieces) -> tuple[Ints, Ints, Ints, list[str]]:
    """The record, first code and label number of each piece and of each space between pieces; and the labels."""
    numbers = {"": 0}
    patches = []
    for record, (name, length) in enumerate(zip(records.names, records.lengths.tolist(), strict=True)):
        at, stop = records.offset, records.offset + length
        shift = int(records.begins[record]) - at
        own = pieces.of_record.get(name, [])
        if own and own[-1].end > stop and records.is_closed:
            raise pieces.error(own[-1], f"the piece ends at {own[-1].end:,}, but {name!r} has {stop:,} positions")
        for index in range(bisect_right(own, at, key=lambda piece: piece.end), len(own)):
            piece = own[index]
            if piece.start >= stop:
                break
            if piece.start > at:
                patches.append((record, at + shift, 0))
            patches.append((record, max(piece.start, at) + shift, numbers.setdefault(piece.label, len(numbers))))
            at = piece.end
        if at < stop:
            patches.append((record, at + shift, 0))
    record_of, starts, marks = np.array(patches).T
    return record_of, starts, marks, list(numbers)
