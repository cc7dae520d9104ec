"""Motifs one after another: each is sought in some records, judged in the rest, and masked in all."""

import logging
import math
from typing import NamedTuple

import numpy as np

from spatt.arrays import Bools, Floats
from spatt.comparison.control import judge_presences
from spatt.comparison.strata import Matched
from spatt.motifs.contrast import Contrast, background_table
from spatt.motifs.likeness import consensus, similarities
from spatt.motifs.refinement import best_motif, site_columns
from spatt.motifs.sides import Sides, laid_out

logger = logging.getLogger(__name__)

MOST_EVALUE = 0.05
_PATIENCE = 3  # motifs in a row that fail before the search ends
_MOST_REPEATS = 10  # a bound: so many in a row that repeat an earlier motif end it too
_SAME = 0.8  # a guess at the similarity above which a motif is the weaker sites of an earlier one


class Found(NamedTuple):
    frequencies: Floats  # [column, base], in the best site of each of the input's pieces
    observed: int
    other: int
    ratio: float
    log_pvalue: float


def search(sides: Sides, bases: list[int], both: bool, top: int | None, threads: int) -> list[Found]:
    """All the motifs that were judged, in the order of their finding. `bases` are the codes of A, C, G and T."""
    matched = sides.matched
    if not all(part[: matched.inputs].any() for part in (sides.searched, sides.held_back)):
        return []
    letters, recoded = laid_out(matched.letters, matched.pieces), np.arange(256, dtype=np.uint8)
    recoded[bases] = range(4)
    codes, is_input = recoded[letters.codes], np.arange(len(matched.strata)) < matched.inputs
    table = background_table(codes[sides.searched.repeat(letters.lengths + 1)], both)
    whole = Contrast(codes, np.append(0, letters.stops + 1), is_input, matched.strata, both, table)
    searched, held_back = whole.part(sides.searched), matched.take(sides.held_back)
    found: list[Found] = []
    failures = repeats = 0
    while (len(found) < top if top else failures < _PATIENCE) and repeats < _MOST_REPEATS:
        if (motif := best_motif(searched, threads)) is None:
            break
        best = whole.best(motif.scores)
        present = best.scores >= motif.threshold
        counts = site_columns(whole, best, np.flatnonzero(present & is_input), len(motif.scores)).counts
        counts[~counts.any(axis=1)] = 1  # in a spacer that every site has a gap in
        frequencies = counts / counts.sum(axis=1, keepdims=True)
        for each in (whole, searched):
            each.mask(motif.scores, motif.threshold)
        if found and similarities(frequencies, [each.frequencies for each in found], both).max() > _SAME:
            logger.info(f"{consensus(frequencies)} repeats an earlier motif")
            repeats += 1
            continue
        log_pvalue = float(judge_presences(held_back, present[None, sides.held_back]).log_pvalue[0])
        observed, other = int(present[is_input].sum()), round(present[~is_input].sum() / max(1, sides.shuffles))
        found.append(Found(frequencies, observed, other, _ratio(matched, present), log_pvalue))
        logger.info(f"{consensus(frequencies)} has a p-value of {math.exp(log_pvalue):.2g}")
        failures, repeats = 0 if math.exp(log_pvalue) * len(found) <= MOST_EVALUE else failures + 1, 0
    return found


def _ratio(matched: Matched, present: Bools) -> float:
    """The input's pieces with a site, over the control's once it is weighted to the input's strata."""
    own, others = np.split(matched.weights() * present, [matched.inputs])
    return float(own.sum() / others.sum()) if others.any() else math.inf
