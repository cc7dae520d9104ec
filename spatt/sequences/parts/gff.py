"""The features of GFF3 and GTF: which lines make one, and which gene it belongs to."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from sys import intern
from typing import NamedTuple
from urllib.parse import unquote

from spatt.errors import SpattWarning
from spatt.io.intervals import GffLine, Lines
from spatt.sequences.parts.features import UNSTATED_CODE, Feature, is_transcript
from spatt.sequences.parts.regions import Region, Span

# A line that describes a whole record has one of these types.
_LANDMARKS = {"region", "source", "chromosome", "contig", "supercontig", "scaffold", "databank_entry"}
# Introns cut these into several lines, which not every program gives one ID.
_DISCONTINUOUS = {"cds", "five_prime_utr", "three_prime_utr", "5utr", "3utr", "start_codon", "stop_codon"}
_CHILDLESS = {*_DISCONTINUOUS, "exon", "intron", "utr", "biological_region"} - {"cds"}
_SLIP = 2  # a bound on the letters that a ribosome reads twice, where two parts of a CDS overlap


class _Part(NamedTuple):
    span: Span
    phase: int
    rank: int  # NCBI numbers the parts of a gene that is spliced out of order


class _Group(NamedTuple):
    """The lines of one feature. All but the parts is from the first."""

    parts: list[_Part]
    region: Region
    gene: str  # if its attributes name one
    product: str


_Key = tuple[str, str, str]  # a feature's record, parent and ID


def gff_features(
    found: Iterable[GffLine], wanted: str | None, types: Counter[str], lines: Lines
) -> tuple[dict[str, list[Feature]], set[str]]:
    """Each record's features of the `wanted` type, or all its lines; and the circular records. It counts `types`."""
    circles: dict[str, int] = {}

    def noted() -> Iterator[GffLine]:
        for line in found:
            types[line.type] += 1
            if "Is_circular" in line.text and line.attributes().get("Is_circular", "").lower() == "true":
                circles[line.record] = line.end
            yield line

    if wanted is None:
        return _intervals(noted(), types, lines.source), set(circles)
    family = _Family(wanted.lower(), lines)
    for line in noted():
        family.add(line)
    features = defaultdict(list)
    for record, feature in family.features(circles):
        features[record].append(feature)
    return features, set(circles)


def _intervals(found: Iterable[GffLine], types: Counter[str], source: str) -> dict[str, list[Feature]]:
    regions = [
        (line.record, line.start == 0 and line.type.lower() in _LANDMARKS, _region(line, line.attributes()))
        for line in found
    ]
    has_features = any(kind.lower() not in _LANDMARKS for kind in types)
    features = defaultdict(list)
    for record, is_landmark, region in regions:
        if not (is_landmark and has_features):
            features[record].append(Feature(region))
    if len(kinds := [kind for kind, _ in types.most_common() if kind.lower() not in _LANDMARKS]) > 1:
        message = f"{source}: features of all types are taken ({', '.join(kinds[:6])}); --feature takes one"
        warnings.warn(message, SpattWarning, stacklevel=1)
    return features


def _region(line: GffLine, attributes: dict[str, str]) -> Region:
    keys = ("locus_tag", "ID", "Name", "Parent", "transcript_id", "gene_id")
    name = unquote(next((attributes[key] for key in keys if attributes.get(key)), ""))
    return Region((Span(line.start, line.end, line.strand == "-"),), name, line.strand != ".", line=line.line)


class _Family:
    """Takes the lines in any order, and keeps only what the features of one type need."""

    def __init__(self, wanted: str, lines: Lines) -> None:
        self._wanted, self._lines = wanted, lines
        self._is_transcript = is_transcript(wanted)
        self._groups: dict[_Key, _Group] = {}
        # By record and transcript: its exons, its CDS and UTRs, which some files give instead, and its stop codon.
        self._exons, self._pieces, self._stops = (defaultdict[tuple[str, str], list[_Part]](list) for _ in range(3))
        self._parents: dict[str, str] = {}
        self._genes: set[str] = set()

    def add(self, line: GffLine) -> None:
        kind = line.type.lower()
        is_wanted, is_gtf = kind == self._wanted, line.is_gtf
        shelf = None
        if self._is_transcript and kind in (*_DISCONTINUOUS, "exon", "utr"):
            shelf = self._exons if kind == "exon" else self._pieces
        elif self._wanted == "cds" and kind == "stop_codon" and is_gtf:  # GTF leaves it out of the CDS
            shelf = self._stops
        if not is_wanted and shelf is None and (is_gtf or kind in _CHILDLESS):
            return
        attributes = line.attributes()
        identity, parents = attributes.get("ID", ""), attributes.get("Parent", "").strip(",").split(",")
        if is_gtf:
            # Some programs call every transcript without a name the same.
            transcript = " ".join(filter(None, map(attributes.get, ("gene_id", "transcript_id", "name"))))
            identity, parents = (transcript, [""]) if is_wanted and self._is_transcript else ("", [transcript])
        elif not (identity or parents[0]):  # the oldest files have only the name of a group
            parents = [attributes.get("locus_tag", "") if "=" in line.text else line.text.strip(". ")]
        elif identity and kind.endswith("gene"):
            self._genes.add(identity)
        elif identity and parents[0] and kind not in _CHILDLESS:
            self._parents[identity] = parents[0]
        rank = attributes.get("part", "").partition("/")[0]
        part = _Part(Span(line.start, line.end, line.strand == "-"), line.phase, int(rank) if rank.isdecimal() else 0)
        if is_wanted:
            if is_gtf and kind in _DISCONTINUOUS and parents[0]:
                identity = attributes.get("protein_id", parents[0])
            for parent in parents if kind in _DISCONTINUOUS else parents[:1]:
                self._add_part((intern(line.record), parent, identity or f"\n{line.line}"), part, line, attributes)
        elif shelf is not None:
            for parent in filter(None, parents):
                shelf[intern(line.record), parent].append(part)

    def _add_part(self, key: _Key, part: _Part, line: GffLine, attributes: dict[str, str]) -> None:
        if key not in self._groups:
            region, code = _region(line, attributes), attributes.get("transl_table", str(UNSTATED_CODE))
            if not code.isdecimal():
                raise self._lines.error(line.line, f"transl_table is {code!r}; give the number of one of NCBI's tables")
            gene = attributes.get("gene_id") or attributes.get("locus_tag", "")
            product = attributes.get("protein_id") or attributes.get("Derives_from", "")
            self._groups[key] = _Group([], region._replace(code=int(code)), intern(gene), product)
        self._groups[key].parts.append(part)

    def features(self, circles: dict[str, int]) -> Iterator[tuple[str, Feature]]:
        for (record, parent, identity), (parts, region, gene, _) in self._joined():
            if self._is_transcript:
                parts = self._exons.get((record, identity)) or _fused(self._pieces.get((record, identity), [])) or parts
            stops = self._stops.get((record, parent), ())
            parts = parts + [stop for stop in stops if all(_overlap(stop, part) <= 0 for part in parts)]
            parts = _in_order(parts, circles.get(record))
            is_cds = self._wanted == "cds"
            region = region._replace(
                spans=tuple(part.span for part in parts),
                phase=parts[0].phase if is_cds else 0,
                code=region.code if is_cds else None,
            )
            yield record, Feature(region, "" if self._wanted.endswith("gene") else self._gene(parent, gene))

    def _joined(self) -> Iterator[tuple[_Key, _Group]]:
        """Lines with IDs of their own are one feature if they share a parent and a product, and do not overlap."""
        siblings: dict[tuple[str, str, str], list[_Key]] = defaultdict(list)
        for key, group in self._groups.items():
            record, parent, identity = key
            may_join = parent and self._wanted in _DISCONTINUOUS and len(group.parts) == 1
            siblings[(record, parent, group.product) if may_join else (record, parent, f"\t{identity}")].append(key)
        for keys in siblings.values():
            parts = sorted({part for key in keys for part in self._groups[key].parts})
            if len(keys) == 1 or any(_overlap(left, right) > _SLIP for left, right in pairwise(parts)):
                yield from ((key, self._groups[key]) for key in keys)
            else:
                yield keys[0], self._groups[keys[0]]._replace(parts=parts)

    def _gene(self, parent: str, named: str) -> str:
        """The nearest ancestor that is a gene; else the gene that the attributes name; else the furthest ancestor."""
        visited = set()
        while parent in self._parents and parent not in visited:
            visited.add(parent)
            parent = self._parents[parent]
        return parent if parent in self._genes else named or parent


def _overlap(one: _Part, other: _Part) -> int:
    return min(one.span.end, other.span.end) - max(one.span.start, other.span.start)


def _fused(parts: list[_Part]) -> list[_Part]:
    """Those that touch or overlap, as one."""
    fused: list[_Part] = []
    for part in sorted(parts):
        if fused and _overlap(fused[-1], part) >= 0:
            last = fused.pop().span
            part = part._replace(span=last._replace(end=max(last.end, part.span.end)))
        fused.append(part)
    return fused


def _in_order(parts: list[_Part], circle: int | None) -> list[_Part]:
    """From 5′ to 3′. `circle` is the record's length, if it is one."""
    parts = list(dict.fromkeys(parts))
    if all(part.rank for part in parts):
        return sorted(parts, key=lambda part: part.rank)
    if len({part.span.minus for part in parts}) > 1:
        return parts
    parts.sort()
    if len(parts) > 1 and parts[0].span.start == 0 and parts[-1].span.end == circle:
        # It is cut in two at the origin, and begins after its widest gap.
        first = max(range(1, len(parts)), key=lambda index: parts[index].span.start - parts[index - 1].span.end)
        parts = parts[first:] + parts[:first]
    return parts[::-1] if parts[0].span.minus else parts
