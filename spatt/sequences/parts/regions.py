"""Regions of one record, and their geometry."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Span(NamedTuple):
    """From 0, without the end. On a circle, positions run on past the record's length."""

    start: int
    end: int
    minus: bool = False


class Region(NamedTuple):
    spans: tuple[Span, ...]  # in the order in which they are read
    name: str = ""
    has_strand: bool = False
    merges: bool = True  # a gene's own features keep their frame and their splices instead
    is_spare: bool = False  # its gene has a longer one
    phase: int = 0  # the letters before the first whole codon
    code: int | None = None  # NCBI's number of its genetic code
    summit: int | None = None
    line: int = 0

    @property
    def start(self) -> int:
        return min(self.spans).start

    @property
    def end(self) -> int:
        return max([span.end for span in self.spans])

    @property
    def length(self) -> int:
        return sum([end - start for start, end, _ in self.spans])


def unwrapped(region: Region, length: int) -> Region:
    """On a circle: the spans that lie after the origin get positions past the length, so that they stay in order."""
    if len(strands := {span.minus for span in region.spans}) > 1 or len(region.spans) == 1:
        return region
    step = -1 if strands.pop() else 1
    spans: list[Span] = []
    for start, end, minus in region.spans[::step]:
        turn = length if spans and start < spans[-1].start else 0
        spans.append(Span(start + turn, end + turn, minus))
    return region._replace(spans=tuple(spans[::step]))


def centred(region: Region, width: int) -> Region:
    start = ((region.start + region.end) // 2 if region.summit is None else region.summit) - width // 2
    return region._replace(spans=(Span(start, start + width, region.spans[0].minus),), merges=True, phase=0, code=None)


def in_frame(region: Region) -> Region:
    """From its first whole codon on."""
    return _shortened(region, region.phase)._replace(phase=0) if region.phase else region


def _shortened(region: Region, letters: int) -> Region:
    spans = []
    for start, end, minus in region.spans:
        if letters < end - start:
            spans.append(Span(start, end - letters, True) if minus else Span(start + letters, end))
        letters = max(0, letters - (end - start))
    return region._replace(spans=tuple(spans))


def fitted(region: Region, length: int, circular: bool) -> Region:
    """Within a record: clipped on a line, and at most once round a circle. A CDS that is clipped keeps its frame."""
    if all(0 <= start < end <= length for start, end, _ in region.spans):
        return region
    spans, lost = [], 0
    if circular:
        shift = region.start // length * length
        spans = [Span(start - shift, min(end, start + length) - shift, minus) for start, end, minus in region.spans]
    else:
        for start, end, minus in region.spans:
            lost += max(0, end - max(start, length)) if not spans and (minus or start >= length) else 0
            if max(start, 0) < min(end, length):
                spans.append(Span(max(start, 0), min(end, length), minus))
    phase = region.phase if region.code is None else (region.phase - lost) % 3
    return region._replace(spans=tuple(span for span in spans if span.start < span.end), phase=phase)


def merged(regions: Iterable[Region], length: int) -> list[Region]:
    """From left to right, with those that overlap on one strand as one."""
    done: list[Region] = []
    by_strand: tuple[list[Region], list[Region]] = [], []
    for region in sorted(regions, key=lambda region: region.spans[0]):
        row = by_strand[region.spans[0].minus]
        if not region.merges:
            done.append(region)
        elif row and region.spans[0].start < row[-1].spans[0].end:
            row[-1] = _extended(row[-1], region.spans[0].end, length)
        else:
            row.append(region)
    for row in by_strand:
        while len(row) > 1 and row[0].start + length < row[-1].end:  # over a circle's origin
            first = row.pop(0)
            row[-1] = _extended(row[-1], first.end + length, length)
    return sorted([*done, *by_strand[0], *by_strand[1]], key=lambda region: region.spans[0])


def merged_in_frame(regions: Iterable[Region], length: int) -> list[Region]:
    """As `merged`, for genes: those that overlap in different reading frames stay apart."""
    by_frame: list[list[Region]] = [[], [], []]
    for region in regions:
        by_frame[(region.end if region.spans[0].minus else region.start) % 3].append(region)
    return sorted((each for own in by_frame for each in merged(own, length)), key=lambda region: region.spans[0])


def _extended(region: Region, end: int, length: int) -> Region:
    ((start, own_end, minus),) = region.spans
    return Region((Span(start, min(max(own_end, end), start + length), minus),), has_strand=region.has_strand)


def covered(regions: Iterable[Region], length: int) -> list[Span]:
    """The positions in any of them, on either strand, as disjoint spans from left to right."""
    pieces = []
    for region in regions:
        for start, end, _ in region.spans:
            start, end = start % length, start % length + end - start
            pieces += [(start, end)] if end <= length else [(start, length), (0, end - length)]
    spans: list[Span] = []
    for start, end in sorted(pieces):
        if spans and start <= spans[-1].end:
            spans[-1] = Span(spans[-1].start, max(end, spans[-1].end))
        else:
            spans.append(Span(start, end))
    return spans


def outside(regions: Iterable[Region], length: int, circular: bool) -> list[Region]:
    edges = [0, *(edge for span in covered(regions, length) for edge in span[:2]), length]
    spans = [Span(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]
    if circular and len(spans) > 1 and spans[0].start == 0 and spans[-1].end == length:
        spans = [*spans[1:-1], Span(spans[-1].start, spans[0].end + length)]
    return [Region((span,)) for span in spans]


def on_leading_strand(region: Region, origin: int, terminus: int, length: int) -> Iterator[Region]:
    """A region with no strand is cut at both, and turned. One with a strand is kept if its middle is leading."""

    def is_minus(position: int) -> bool:
        return (position - origin) % length >= (terminus - origin) % length

    if region.has_strand or not region.merges:
        if region.spans[0].minus == is_minus((region.start + region.end) // 2):
            yield region
        return
    start, end = region.start, region.end
    while start < end:
        stop = min(end, start + ((origin if is_minus(start) else terminus) - start) % length)
        turn = start // length * length
        yield region._replace(spans=(Span(start - turn, stop - turn, is_minus(start)),), has_strand=True)
        start = stop
