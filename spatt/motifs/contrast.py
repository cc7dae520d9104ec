"""Pieces of the input and of the control, and a quick measure of how far those with a site lean to the input."""

from functools import cached_property

import numpy as np

from spatt.arrays import Bools, Codes, Floats, Indices, Ints
from spatt.motifs.scans import Best, Packed, best_sites, packed
from spatt.sequences.blocks import GAP

UNITS = 100  # of a score, in one nat
_ORDER = 2  # of the background: enough to give no credit for a lack of CG, or for a plain run of one letter


class Contrast:
    def __init__(self, codes: Codes, bounds: Ints, is_input: Bools, strata: Indices, both: bool, table: Ints) -> None:
        """Each piece ends with a code that is no letter. `table` is from `background_table`."""
        self.codes, self.bounds, self.is_input, self.strata, self.both = codes, bounds, is_input, strata, both
        self._table = table
        self.background: Ints = np.concatenate([[0], table[_last_words(codes)].cumsum()])
        shares = (np.bincount(strata, is_input) / np.bincount(strata).clip(1))[strata]
        # What each piece adds to the pieces, to the input's, and to the input's that are expected. A piece with nothing
        # to be swapped for adds nothing.
        self.weights = np.column_stack([np.ones(len(strata)), is_input, shares]) * (shares % 1 > 0)[:, None]

    @cached_property
    def text(self) -> Packed:
        return packed(self.codes, self.bounds)

    def part(self, chosen: Bools) -> "Contrast":
        lengths = np.diff(self.bounds)
        codes, bounds = self.codes[chosen.repeat(lengths)], np.append(0, lengths[chosen].cumsum())
        return Contrast(codes, bounds, self.is_input[chosen], self.strata[chosen], self.both, self._table)

    def best(self, scores: Ints) -> Best:
        return best_sites(self.text, self.background, scores, self.both)

    def mask(self, scores: Ints, threshold: int) -> None:
        """Turn every site into a gap."""
        covered = np.zeros(len(self.codes), np.uint8)
        best_sites(self.text, self.background, scores, self.both, covered, threshold)
        self.codes = np.where(covered, np.uint8(GAP), self.codes)
        del self.text

    def merit(self, sums: Floats) -> Floats:
        """The log likelihood ratio of a 2 × 2 table, from the sums of `weights` over the pieces with a site.

        It is 0 unless they lean to the input. It guides the search, and is never reported.
        """
        (pieces, inputs, _), (holding, observed, expected) = self.weights.sum(axis=0), sums.T
        seen, due = (
            np.array([own, holding - own, inputs - own, pieces - inputs - holding + own]).clip(1e-9)
            for own in (observed, expected)
        )
        return np.where(observed > expected, (seen * np.log(seen / due)).sum(axis=0), 0)

    def letters_around(self, best: Best, pieces: Ints, width: int, flank: int) -> Codes:
        """Those pieces' best sites with their flanks, each on its own strand, as [site, column]; 4 is no letter."""
        offsets, is_reverse = np.arange(-flank, width + flank), best.is_reverse[pieces, None] > 0
        places = best.starts[pieces, None] + np.where(is_reverse, offsets[::-1], offsets)
        codes = self.codes.take(places, mode="clip")
        is_letter = (codes < 4) & (places >= self.bounds[pieces, None]) & (places < self.bounds[pieces + 1, None])
        return np.where(is_letter, np.where(is_reverse, 3 - codes, codes), np.uint8(4))


def background_table(codes: Codes, both: bool) -> Ints:
    """The score of each word's last letter after the others, under a Markov chain that is fitted on these codes."""
    counts = np.bincount(_last_words(codes)[codes < 4], minlength=4 ** (_ORDER + 1)).reshape([4] * (_ORDER + 1)) + 1
    counts = counts + np.flip(counts).T if both else counts
    return np.asarray(np.rint(UNITS * np.log(counts / counts.sum(axis=-1, keepdims=True))), np.int64).ravel()


def _last_words(codes: Codes) -> Codes:
    words = codes & 3
    for back in range(1, _ORDER + 1):
        words[back:] |= (codes[:-back] & 3) << 2 * back
    return np.asarray(words, np.uint8)
