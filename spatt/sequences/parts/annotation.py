"""The regions that a file gives for each record: all its intervals, or its features of one type."""

import os
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from spatt.errors import DataError, SpattWarning
from spatt.io import files
from spatt.io.intervals import Lines, bed_lines, bed_strand, bed_summit, gff_lines, is_comment, is_gff
from spatt.sequences.parts.features import Feature, regions_of
from spatt.sequences.parts.regions import Region, Span
from spatt.sequences.sources import CHUNK, Source, Tapped, is_file, source_name


class RecordRegions(NamedTuple):
    """What is known of one record."""

    regions: list[Region]
    circular: bool = False


class Annotation:
    """It is filled from a file of its own, or by a source as that is read, ahead of each record's letters."""

    def __init__(self, source: str, feature: str | None) -> None:
        self.source, self.feature = source, feature
        self.by_name: dict[str, RecordRegions] = {}
        self.types: Counter[str] = Counter()  # of all its features
        self.is_present = False
        self._circles: set[str] = set()
        self._in_turn: dict[str, list[RecordRegions]] = defaultdict(list)  # GenBank's entries may share a name

    def of(self, record: str) -> RecordRegions:
        waiting = self._in_turn.get(record)
        return waiting.pop(0) if waiting else self.by_name.get(record, RecordRegions([], record in self._circles))

    def add_gff(self, lines: Lines, numbered: Iterable[tuple[int, str]] | None = None) -> None:
        from spatt.sequences.parts.gff import gff_features

        features, circles = gff_features(gff_lines(lines, numbered), self.feature, self.types, lines)
        self.is_present = True
        for record, own in features.items():
            self.by_name[record] = RecordRegions(regions_of(own, self.feature), record in circles)
        self._circles = circles

    def add_entry(self, name: str, first_line: str, scanner: Any) -> None:
        """Of GenBank or EMBL, when Biopython's scanner has come to its table of features."""
        from spatt.sequences.parts.insdc import scanned_features

        circular = "circular" in first_line.lower().replace(";", " ").split()[2:]
        self._add(name, scanned_features(scanner, self.feature or "", self.types, first_line, circular), circular)

    def _add(self, name: str, features: list[Feature], circular: bool) -> None:
        self.is_present = self.is_present or bool(self.types)
        if remote := sum(not feature.region.spans for feature in features):
            message = f"{self.source}: {remote:,} features of {name} are left out, as they need another record"
            warnings.warn(message, SpattWarning, stacklevel=1)
        whole = [feature for feature in features if feature.region.spans]
        self._in_turn["".join(name.split()[:1])].append(RecordRegions(regions_of(whole, self.feature), circular))

    def filled_by(self, source: Source) -> Source:
        """What to read in place of the source."""
        if is_file(source):
            return Tapped(os.fspath(source), self.add_gff, self.add_entry)
        if hasattr(source, "features"):
            from spatt.sequences.parts.insdc import record_features

            circular = getattr(source, "annotations", {}).get("topology") == "circular"
            self._add(source_name(source), record_features(source, self.feature or "", self.types), circular)
        return source


def lacking(source: str, feature: str | None, types: Counter[str]) -> DataError:
    if feature is None or not types:
        return DataError(f"{source}: holds no interval; give a BED, narrowPeak, GFF3 or GTF file")
    commonest = ", ".join(kind for kind, _ in types.most_common(12))
    return DataError(f"{source}: has no feature of type {feature!r}; its types include {commonest}")


def read_annotation(path: files.FilePath, feature: str | None, summits: bool) -> Annotation:
    """The file of --regions. Its first line that is no comment tells its format."""
    annotation = Annotation(files.label(path), feature)
    lines = Lines(files.read_chunks(path, CHUNK), annotation.source)
    numbered: Iterator[tuple[int, str]] = iter(lines)
    first = next((line for line in numbered if not is_comment(line[1])), None)
    if first is None:
        raise lacking(annotation.source, None, annotation.types)
    if first[1].startswith(("LOCUS ", "ID   ")):
        raise DataError(f"{annotation.source}: this is GenBank or EMBL; give it as the input, with --feature")
    if is_gff(first[1]):
        annotation.add_gff(lines, chain([first], numbered))
    else:
        _add_bed(annotation, lines, chain([first], numbered), summits)
    if not annotation.by_name:
        raise lacking(annotation.source, feature, annotation.types)
    return annotation


def _add_bed(annotation: Annotation, lines: Lines, numbered: Iterable[tuple[int, str]], summits: bool) -> None:
    for bed in bed_lines(lines, numbered):
        if annotation.feature is not None:
            raise DataError(f"{lines.source}: BED has no types of feature; leave out --feature, or give GFF3 or GTF")
        if bed.end < bed.start:
            cure = "put the smaller first; over a circle's origin, add the record's length to the end"
            raise lines.error(bed.line, f"the end is before the start; {cure}")
        strand = bed_strand(bed, lines)
        span, name = Span(bed.start, bed.end, strand == "-"), "" if bed.name == "." else bed.name
        region = Region((span,), name, strand != ".", summit=bed_summit(bed, lines) if summits else None, line=bed.line)
        if bed.record not in annotation.by_name:
            annotation.by_name[bed.record] = RecordRegions([])
        annotation.by_name[bed.record].regions.append(region)
