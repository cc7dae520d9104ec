"""The law of a count under --synonymous, by listing every version of each gene."""

import itertools
import math
import re
from collections import Counter

import numpy as np
from Bio.Data.CodonTable import unambiguous_dna_by_id as TABLES


def codons_of(gene):
    return [gene[at : at + 3] for at in range(0, len(gene), 3)]


def choices(gene, pool, code=1, unseen=0, added=0):
    """For each codon of a gene, what it may become and how often, by the usage of the genes in `pool`."""
    amino_acids = TABLES[code].forward_table
    usage = Counter(codon for each in pool for codon in codons_of(each)[1:])
    result = []
    for at, codon in enumerate(codons_of(gene)):
        weights = {codon: 1}
        if at and codon in amino_acids:
            synonyms = [other for other, own in amino_acids.items() if own == amino_acids[codon]]
            weights = {other: (usage[other] or unseen) + added for other in synonyms}
        result.append([(other, weight / sum(weights.values())) for other, weight in weights.items() if weight])
    return result


def all_versions(options):
    return [("".join(c for c, _ in each), math.prod(p for _, p in each)) for each in itertools.product(*options)]


def occurrences(text, regex, renewal=False, presence=False, phase=None, **_):
    """`regex` is compiled, and ends with a look-ahead for the # that marks a match's end."""
    count = free = 0
    for end in range(phase or 1, len(text) + 1, 3 if phase else 1):
        if regex.search(f"{text[:end]}#{text[end:]}", free):
            count, free = count + 1, end * renewal
    return min(count, 1) if presence else count


def enumerated(versions, regex, rules):
    regex, law = re.compile(f"(?:{regex})(?=#)"), np.ones(1)
    for each in versions:
        law = np.convolve(law, np.bincount([occurrences(t, regex, **rules) for t, _ in each], [p for _, p in each]))
    return law, regex
