"""From seeds to the one matrix that best tells the input from the control.

A step takes each piece's best site, sets the threshold where the pieces above it lean most to the input, and counts the
letters in and around the input's sites. The columns that differ from the sites' surroundings make the next matrix. So a
matrix grows to its motif's whole width, and across a spacer.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.motifs.contrast import UNITS, Contrast
from spatt.motifs.scans import NO_SITE, Best
from spatt.motifs.seeds import ANY, Seed, best_seeds
from spatt.workers import ordered_map

WIDEST = 40  # columns of a motif
_NARROWEST = 5
_FLANK = 30  # how far beyond its ends a matrix looks for more
# The rest are guesses, tried on real peaks and on planted motifs.
_STAGES = ((40, 1), (12, 2), (3, 10))  # how many candidates go on, and for how many steps
_RIVAL = 0.5  # a candidate goes on only with this share of the best merit
_SLACK = 0.97  # a step may fall to this share of the best merit so far
_SEED_SHARE = 0.85  # of its own letter, in a column of a seed
_PRIOR_SITES = 2.0  # the weight of the surroundings' frequencies in a column
_NOISE = 1.5  # the mean log likelihood ratio of a column of random letters
_TELLING = 4.0  # one in twenty such columns passes this
_TELLING_BY_SITE = 0.15  # nats: however many the sites, a column with less is not worth its width
_SPACER_COST = 1 / 3  # such a column costs only this share of what it lacks, so that a second part is reached


class Motif(NamedTuple):
    scores: Ints  # [column, letter]
    threshold: int
    merit: float
    following: Ints | None  # the scores that its sites suggest; None if it cannot be bettered


def best_motif(contrast: Contrast, threads: int) -> Motif | None:
    seeds = best_seeds(contrast, threads)[: _STAGES[0][0]]
    seeds = [seed for seed in seeds if seed.merit >= _RIVAL * seeds[0].merit]
    motifs = list(ordered_map(partial(_from_seed, contrast), seeds, threads))
    for kept, steps in _STAGES:
        distinct = {motif.merit: motif for motif in motifs if motif.merit > 0}
        rivals = [distinct[merit] for merit in sorted(distinct)[::-1][:kept] if merit >= _RIVAL * max(distinct)]
        motifs = list(ordered_map(partial(_improved, contrast, steps), rivals, threads))
    return max(motifs, key=lambda motif: motif.merit, default=None)


def _from_seed(contrast: Contrast, seed: Seed) -> Motif:
    own = np.where(seed.letters[:, None] == np.arange(4), _SEED_SHARE, (1 - _SEED_SHARE) / 3)
    return _step(contrast, _scores(np.where(seed.letters[:, None] == ANY, 0.25, own)))


def _improved(contrast: Contrast, steps: int, motif: Motif) -> Motif:
    """A step may lose a little merit: it does when it sorts the sites of a near palindrome by strand."""
    highest = motif.merit
    for _ in range(steps):
        if motif.following is None or np.array_equal(motif.following, motif.scores):
            break
        later = _step(contrast, motif.following)
        if later.merit < _SLACK * highest:
            return motif._replace(following=None)
        motif, highest = later, max(highest, later.merit)
    return motif


def _step(contrast: Contrast, scores: Ints) -> Motif:
    best = contrast.best(scores)
    ranked = np.argsort(-best.scores, kind="stable")
    ranked = ranked[best.scores[ranked] > 0]
    if not len(ranked):
        return Motif(scores, 0, 0, None)
    cuts = np.flatnonzero(np.diff(best.scores[ranked], append=NO_SITE))
    merits = contrast.merit(contrast.weights[ranked].cumsum(axis=0)[cuts])
    above = ranked[: cuts[merits.argmax()] + 1]
    columns = site_columns(contrast, best, above[contrast.is_input[above]], len(scores))
    return Motif(scores, int(best.scores[above[-1]]), float(merits.max()), _scores(columns.shrunk()))


class SiteColumns(NamedTuple):
    counts: Floats  # [column, letter]
    evidence: Floats  # the log likelihood ratio of each column's own frequencies to those `around` the sites
    around: Floats

    def shrunk(self) -> Floats:
        """The frequencies, drawn to those around the sites as far as a column may be noise."""
        totals = self.counts.sum(axis=1, keepdims=True)
        trust = (1 - _NOISE / self.evidence.clip(_NOISE))[:, None] * totals / (totals + _PRIOR_SITES)
        return np.asarray(trust * self.counts / totals.clip(1) + (1 - trust) * self.around)


def site_columns(contrast: Contrast, best: Best, pieces: Ints, width: int) -> SiteColumns:
    """The best run of telling columns in these pieces' best sites and their flanks."""
    letters = contrast.letters_around(best, pieces, width, _FLANK)
    cells = np.bincount((letters + 5 * np.arange(letters.shape[1])).ravel(), minlength=5 * letters.shape[1])
    counts = cells.reshape(-1, 5)[:, :4].astype(float)
    around = counts[:_FLANK].sum(axis=0) + counts[-_FLANK:].sum(axis=0) + 1
    around /= around.sum()
    evidence = (counts * np.log(counts.clip(1e-9) / np.outer(counts.sum(axis=1), around).clip(1e-9))).sum(axis=1)
    telling = max(_TELLING, _TELLING_BY_SITE * len(pieces))
    gains = np.append(0, np.where(evidence > telling, evidence - telling, -_SPACER_COST * telling).cumsum())
    widths = np.arange(len(gains)) - np.arange(len(gains))[:, None]
    runs = np.where((widths >= _NARROWEST) & (widths <= WIDEST), gains - gains[:, None], -np.inf)
    start, stop = np.unravel_index(runs.argmax(), runs.shape) if runs.max() > 0 else (_FLANK, -_FLANK)
    return SiteColumns(counts[start:stop], evidence[start:stop], around)


def _scores(frequencies: Floats) -> Ints:
    return np.asarray(np.rint(UNITS * np.log(frequencies)), np.int64)
