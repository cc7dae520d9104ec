"""The words and dyads that lean most to the input, from which matrices are grown."""

from functools import cache
from typing import NamedTuple

import numpy as np

from spatt.arrays import Ints
from spatt.motifs.contrast import Contrast
from spatt.motifs.scans import seed_sums
from spatt.patterns.families import reverse_complements, spell
from spatt.sequences.alphabet import parse_alphabet
from spatt.workers import ordered_map

ANY = 4  # in a seed's gap
# Letters, gap, letters. Halves of three and four letters meet every spacing up to 24 between them.
_SHAPES = [(3, 0, 2), (3, 0, 3), (4, 0, 3), (4, 0, 4)]
_SHAPES += [(3, gap, 3) for gap in range(1, 12)] + [(4, gap, 4) for gap in (*range(1, 12), *range(12, 25, 2))]
_OF_A_SHAPE = 12  # a guess: how many of its best words become seeds


class Seed(NamedTuple):
    merit: float
    letters: Ints


def best_seeds(contrast: Contrast, threads: int) -> list[Seed]:
    """The best first."""
    text = contrast.text

    def of_shape(shape: tuple[int, int, int]) -> list[Seed]:
        left, gap, right = shape
        words, rows = _rows(left + right, contrast.both)
        sums = seed_sums(text, contrast.weights, left, gap, right, rows)
        excess = sums[:, 1] - sums[:, 2]
        leaning = np.flatnonzero(excess > np.sqrt(sums[:, 2] * (1 - sums[:, 0] / len(contrast.weights))))
        merits = contrast.merit(sums[leaning])
        best = np.argsort(-merits, kind="stable")[:_OF_A_SHAPE]
        spelled = np.insert(spell(words[leaning[best]], 4, left + right), [left] * gap, ANY, axis=1)
        return list(map(Seed, merits[best].tolist(), spelled.astype(np.int64)))

    found = [seed for seeds in ordered_map(of_shape, _SHAPES, threads) for seed in seeds]
    return sorted(found, key=lambda seed: -seed.merit)


@cache
def _rows(length: int, both: bool) -> tuple[Ints, Ints]:
    """A word of each row, and each word's row. On both strands it shares that with its reverse complement."""
    words = np.arange(4**length)
    if not both:
        return words, words
    return np.unique(np.minimum(words, reverse_complements(parse_alphabet("dna"), length)), return_inverse=True)
