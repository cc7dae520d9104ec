"""From a record's features of one type to its regions, whatever format they came in."""

from collections import defaultdict
from typing import NamedTuple

from spatt.sequences.parts.regions import Region

UNSTATED_CODE = 0  # of a CDS that names no genetic code


class Feature(NamedTuple):
    region: Region
    gene: str = ""
    gene_is_unique: bool = True  # a symbol, such as a transposase's, may stand for several genes


def is_transcript(kind: str) -> bool:
    return kind.lower().endswith(("rna", "transcript"))


def regions_of(features: list[Feature], kind: str | None) -> list[Region]:
    """Each letter of a gene is to count once: its exons are merged, and of its other features the longest stands.

    A gene has one CDS and one transcript, but may have several mature peptides or miRNAs side by side.
    """
    kind = (kind or "").lower()
    if kind in ("", "exon", "intron"):
        return [each.region._replace(merges=len(each.region.spans) == 1) for each in features]
    regions = [each.region for each in features]
    kept: dict[str, list[Region]] = defaultdict(list)
    seen = set()
    for index in sorted(range(len(features)), key=lambda index: -regions[index].length):
        region, gene, gene_is_unique = features[index]
        is_single = gene_is_unique and kind in ("cds", "mrna", "transcript")
        is_spare = region.spans in seen or any(
            is_single or (region.start < rival.end and rival.start < region.end) for rival in kept.get(gene, ())
        )
        seen.add(region.spans)
        if gene and not is_spare:
            kept[gene].append(region)
        merges = not gene and kind not in ("cds", "gene") and len(region.spans) == 1
        regions[index] = region._replace(merges=merges, is_spare=is_spare)
    return regions
