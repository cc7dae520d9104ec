"""Which parts of each record the options take."""

import logging
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from spatt.errors import DataError, Finding, NothingUsable, SpattWarning, UsageError
from spatt.io.files import FilePath, label
from spatt.sequences.alphabet import Alphabet
from spatt.sequences.blocks import GAP, Block
from spatt.sequences.parts import regions as geometry
from spatt.sequences.parts.annotation import Annotation, RecordRegions, lacking, read_annotation
from spatt.sequences.parts.cutting import part_blocks
from spatt.sequences.parts.places import PartName
from spatt.sequences.parts.regions import Region, Span
from spatt.sequences.records import Record, whole_records
from spatt.sequences.sources import Source, source_name

logger = logging.getLogger(__name__)

SourceReader = Callable[[Source], Iterable[Block]]  # with names

_NO_SKEW = "has no clear GC skew, and is left out"
_MANY_REPEATED = 0.1  # a guess, as a share of the letters; a bacterium's genes overlap by under 0.01


class Wanted(NamedTuple):
    regions: FilePath | None = None
    feature: str | None = None
    width: int | None = None
    outside: bool = False
    leading: str | None = None
    circular: bool = False
    merges: bool = True
    is_coding: bool = False  # each region is read in codons


class Parts:
    """A choice, with what several readings of the sources share."""

    def __init__(self, choice: Wanted, alphabet: Alphabet, genetic_codes: dict[str, int]) -> None:
        self.choice, self.alphabet, self.genetic_codes = choice, alphabet, genetic_codes
        self.forks: tuple[int, int] | None = None  # the origin and the terminus, if they are given
        if choice.leading is None:
            return
        if alphabet.complement is None or not alphabet.is_nucleotide:
            raise UsageError(f"--leading needs nucleotides with their complements, and {alphabet.name!r} is not that")
        if found := re.fullmatch(r"\s*([0-9]{1,18})\s*,\s*([0-9]{1,18})\s*", choice.leading):
            self.forks = int(found[1]), int(found[2])
        elif choice.leading != "auto":
            raise UsageError(f"--leading {choice.leading} must be auto, or two positions such as 3923620,1588780")
        elif alphabet.code("G") == alphabet.code("C"):
            raise UsageError(f"--leading auto needs to tell G from C, and {alphabet.name!r} cannot; give the positions")

    @cached_property
    def listed(self) -> Annotation | None:
        path, feature, width = self.choice.regions, self.choice.feature, self.choice.width
        return None if path is None else read_annotation(path, feature, summits=width is not None)


class Reading:
    """One pass over the sources: as one stream, or a file at a time and then `finish`.

    The `rest` is what the first pass left out. A `background` is cut only by its own annotation, if it has one.
    """

    def __init__(self, parts: Parts, read: SourceReader, *, rest: bool = False, background: bool = False) -> None:
        self._parts, self._read, self._is_rest, self._is_background = parts, read, rest, background
        self._choice = parts.choice._replace(outside=parts.choice.outside != rest)
        if background:
            self._choice = self._choice._replace(regions=None, leading=None, merges=True)
        self._listed = None if background else parts.listed
        self._matched: set[str] = set()  # the records that --regions names
        self._first_name: str | None = None
        self._annotated: list[str] = []  # the sources that have annotation of their own
        self._types: Counter[str] = Counter()
        self._names: set[str] = set()
        self._features = self._letters = self._repeated = 0
        self._troubles: dict[str, list[str]] = {}  # the places that each warning is about
        self._has_letter = self._has_failed = False

    def blocks(self, sources: Iterable[Source], history: int) -> Iterator[Block]:
        yield from self._blocks(sources, history)
        self.finish()
        if not self._has_letter and _NO_SKEW in self._troubles:
            raise DataError("no record has a clear GC skew; give a whole chromosome, or --leading ORIGIN,TERMINUS")
        if not self._has_letter:
            which = "what is left" if self._is_rest else "the parts that are chosen"
            raise DataError(f"there is no usable letter in {which}; check the regions, and -a or --mask-lower")

    def file_blocks(self, source: Source, history: int, is_unit: bool) -> Iterator[Block]:
        """A file that `is_unit` must have a part."""
        before = self._letters
        try:
            yield from self._blocks([source], history)
        except DataError:
            self._has_failed = True
            raise
        if is_unit and self._letters == before:
            choice = self._choice
            options = {"--regions": choice.regions, "--feature": choice.feature, "--leading": choice.leading}
            given = " with ".join(option for option, value in options.items() if value is not None)
            raise NothingUsable(f"{given}{' and --outside' * choice.outside} takes no part of it")

    def finish(self) -> None:
        """What can be told only when all is read. A file that was left out may have had what is missing."""
        if self._listed is not None and not self._has_failed:
            self._refuse_unknown_records(self._listed, self._matched)
        elif self._types and not self._features and not self._has_failed:
            error = lacking(", ".join(self._annotated[:3]), self._choice.feature, self._types)
            raise DataError(f"{error}; to take it whole, give it as FASTA") if self._is_background else error
        if self._is_rest:
            return
        for trouble, (first, *others) in self._troubles.items():
            _warn(f"{first}{f' (and {len(others):,} more)' if others else ''} {trouble}")
        if self._repeated > _MANY_REPEATED * self._letters:
            _warn(
                f"{self._repeated / self._letters:.0%} of the letters are taken twice, as features overlap or regions "
                "do on opposite strands, so words in them look too frequent; give --regions that do not overlap"
            )

    def _blocks(self, sources: Iterable[Source], history: int) -> Iterator[Block]:
        for block in part_blocks(self._of_sources(sources), self._parts.alphabet, history):
            self._has_letter = self._has_letter or bool(np.any(block.codes < GAP))
            yield block

    def _of_sources(self, sources: Iterable[Source]) -> Iterator[tuple[Record, PartName]]:
        matched: set[str] = set()
        for file, source in enumerate(sources):
            place, own = label(source_name(source)), None
            if self._choice.feature is not None and self._listed is None:
                own = Annotation(place, self._choice.feature)
                source = own.filled_by(source)
            annotation, taken = own or self._listed, Counter[str]()
            for record in whole_records(self._read(source)):
                name = record.names[0]
                self._first_name = name if self._first_name is None else self._first_name
                if annotation is not None and name in annotation.by_name:
                    if name in matched:
                        raise DataError(
                            f"{place}: a second record is named {name!r}, so {annotation.source} could mean either; "
                            "rename one, or analyse the files apart with --by file"
                        )
                    matched.add(name)
                if self._parts.forks and self._choice.leading and record.number:
                    raise DataError(
                        f"{place}: has several records, and the positions of --leading are those of one; "
                        "use --leading auto, or give the chromosome alone"
                    )
                regions = self._regions(record, place, annotation)
                taken.update(parts=len(regions), letters=sum(region.length for region in regions))
                record = record._replace(file=file)
                yield from ((record, part) for part in self._named(regions, record))
            self._matched |= matched
            if own is not None:
                self._check_own(own, matched)
                matched = set()
            logger.info(f"{place}: parts {taken['parts']:,}, of {taken['letters']:,} positions")
            self._letters += taken["letters"]

    def _check_own(self, own: Annotation, matched: set[str]) -> None:
        if not own.is_present and not self._is_background:
            raise DataError(
                f"{own.source}: has no annotation for --feature; add --regions with its GFF3 or GTF file, "
                "or give its GenBank file"
            )
        self._refuse_unknown_records(own, matched)
        self._types += own.types
        self._annotated += [own.source] * own.is_present

    def _refuse_unknown_records(self, annotation: Annotation, matched: set[str]) -> None:
        if unknown := [name for name in annotation.by_name if name not in matched]:
            others = f" (nor are {len(unknown) - 1:,} other names known)" if unknown[1:] else ""
            raise DataError(
                f"{annotation.source}, line {annotation.by_name[unknown[0]].regions[0].line}: no record is named "
                f"{unknown[0]!r}{others}; the sequences have names such as {self._first_name!r}; "
                "rename one side, or drop those lines"
            )

    def _regions(self, record: Record, place: str, annotation: Annotation | None) -> list[Region]:
        choice, length, name = self._choice, record.length, record.names[0]
        entry = RecordRegions([]) if annotation is None else annotation.of(name)
        circular = entry.circular or choice.circular or choice.leading is not None
        self._features += len(entry.regions)
        if not length:
            return []
        is_whole = annotation is None or (self._is_background and not annotation.is_present)
        regions = [] if is_whole else self._chosen(entry.regions, name, length, circular)
        if choice.leading is not None and (is_whole or regions):
            if (forks := self._forks(record, place)) is None:
                return []
            regions = [Region((Span(forks[0], forks[0] + length),))] if is_whole else regions
            regions = [each for region in regions for each in geometry.on_leading_strand(region, *forks, length)]
        elif is_whole:
            return [Region((Span(0, length),), name)]
        if choice.merges and not is_whole:
            regions = (geometry.merged_in_frame if choice.is_coding else geometry.merged)(regions, length)
            once = sum(end - start for start, end, _ in geometry.covered(regions, length))
            self._repeated += sum(region.length for region in regions) - once
        return regions

    def _chosen(self, given: list[Region], name: str, length: int, circular: bool) -> list[Region]:
        regions, width = [], self._choice.width
        # What lies outside a gene lies outside all its forms.
        takes_all = self._parts.choice.outside or self._is_rest
        for region in (each for each in given if takes_all or not each.is_spare):
            region = geometry.unwrapped(region, length) if circular else region
            region = region if width is None else geometry.centred(region, width)
            inside = geometry.fitted(region, length, circular)
            if inside is not region and (inside.length < region.length or not inside.spans):
                clipped = "passes the end of its record, and is clipped; check the assembly"
                empty = "holds no letter; BED counts from 0 and leaves the end out"
                self._troubles.setdefault(clipped if region.length else empty, []).append(_located(name, region))
            if (inside := inside if takes_all else geometry.in_frame(inside)).spans:
                regions.append(inside)
        if self._choice.outside:
            return geometry.outside(regions, length, circular)
        return [Region((span,)) for span in geometry.covered(regions, length)] if self._is_rest else regions

    def _forks(self, record: Record, place: str) -> tuple[int, int] | None:
        length, name = record.length, f"{place}, record {record.names[0]}"
        if given := self._parts.forks:
            if max(given) > length or given[0] % length == given[1] % length:
                raise DataError(f"{name}: --leading needs two different positions, from 0 to {length}")
            return given[0] % length, given[1] % length
        from spatt.sequences.parts.skew import origin_and_terminus

        found = origin_and_terminus(record, *(self._parts.alphabet.codes[letter] for letter in b"GC"))
        if found is None:
            self._troubles.setdefault(_NO_SKEW, []).append(name)
        elif not self._is_rest:
            message = f"{name}: by GC skew, the origin is at {found[0]} and the terminus at {found[1]}"
            warnings.warn(message, Finding, stacklevel=1)
        return found

    def _named(self, regions: list[Region], record: Record) -> Iterator[PartName]:
        """A part keeps its own name if no other has it. Else it is named by its place, as bedtools would."""
        times = Counter(region.name for region in regions)
        for region in regions:
            own = "_".join(region.name.split())
            if own and times[region.name] == 1 and own not in self._names:
                self._names.add(own)
                name = PartName(own)
            else:
                name = PartName(f"{own}::" * bool(own) + _located(record.names[0], region))
            name.record, name.record_length, name.spans = record.names[0], record.length, region.spans
            if region.code:
                self._parts.genetic_codes[str(name)] = region.code
            elif region.code is not None:  # a gene of --background may have had this name
                self._parts.genetic_codes.pop(name, None)
            yield name


def _located(record: str, region: Region) -> str:
    strand = "(-)" if region.spans[0].minus else "(+)" * region.has_strand
    return f"{record}:{region.start}-{region.end}{strand}"


def _warn(message: str) -> None:
    warnings.warn(message, SpattWarning, stacklevel=1)
