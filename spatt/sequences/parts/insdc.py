"""The features of GenBank and EMBL, as Biopython reads them."""

import re
import warnings
from collections import Counter
from collections.abc import Mapping
from typing import Any

from Bio import BiopythonParserWarning
from Bio.SeqFeature import Location

from spatt.errors import DataError
from spatt.sequences.parts.features import UNSTATED_CODE, Feature
from spatt.sequences.parts.regions import Region, Span


def scanned_features(scanner: Any, wanted: str, types: Counter[str], first_line: str, circular: bool) -> list[Feature]:
    """Those of the `wanted` type; all count in `types`. A malformed table raises a ValueError, as the scanner does."""
    stated = re.search(r"(\d+) (?:bp|aa)\b", first_line, re.IGNORECASE)
    features = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", BiopythonParserWarning)  # of a layout that it reads all the same
        try:
            for kind, place, qualifiers in scanner.parse_features():
                types[kind] += 1
                if kind.lower() == wanted.lower():
                    location = Location.fromstring("".join(place.split()), int(stated[1]) if stated else None, circular)
                    values = {key: (value or "").strip('"') for key, value in reversed(qualifiers)}
                    features.append(_feature(kind, location, values))
        except (AssertionError, IndexError):
            raise ValueError("a feature cannot be read") from None
    return features


def record_features(record: Any, wanted: str, types: Counter[str]) -> list[Feature]:
    """The same for a `SeqRecord`."""
    features = []
    for feature in record.features:
        types[feature.type] += 1
        if feature.type.lower() == wanted.lower():
            given = feature.qualifiers.items()
            values = {key: str(value[0] if isinstance(value, list) else value) for key, value in given if value}
            try:
                features.append(_feature(feature.type, feature.location, values))
            except ValueError as error:
                raise DataError(f"{record.id}: {error}; mend that feature") from None
    return features


def _feature(kind: str, location: Any, qualifiers: Mapping[str, str]) -> Feature:
    """It has no span if a part of it is in another record."""
    if location is None:
        raise ValueError(f"a {kind} has no location")
    is_local = not any(part.ref for part in location.parts)
    try:
        spans = tuple(Span(int(part.start), int(part.end), part.strand == -1) for part in location.parts if is_local)
    except TypeError:
        raise ValueError(f"a {kind} has an unknown end") from None
    tag, symbol = qualifiers.get("locus_tag", ""), qualifiers.get("gene", "")
    region = Region(spans, tag or symbol or qualifiers.get("protein_id", ""), has_strand=True)
    if kind.lower() == "cds":
        first, code = qualifiers.get("codon_start", "1"), qualifiers.get("transl_table", str(UNSTATED_CODE))
        if first not in ("1", "2", "3") or not code.isdecimal():
            raise ValueError(f"a CDS has codon_start {first} and transl_table {code}")
        region = region._replace(phase=int(first) - 1, code=int(code))
    return Feature(region, "" if kind.lower() == "gene" else tag or symbol, gene_is_unique=bool(tag))
