"""All the words of a length, a slice at a time, for a table too large to hold whole."""

from collections.abc import Iterator

import numpy as np

from spatt.counting.long_words import partners_of
from spatt.patterns.families import WordFamilies
from spatt.sequences.alphabet import Alphabet

_WORDS_IN_A_SLICE = 1 << 20  # a bound on memory, at about 150 bytes each
_MOST_SLICES = 16  # a bound on time: the letters are read again for each


def word_slices(alphabet: Alphabet, length: int, both_strands: bool, skew: bool) -> Iterator[WordFamilies]:
    """In the alphabet's order. Under `skew`, only the words that come before their reverse complements."""
    total = alphabet.size**length
    size = max(_WORDS_IN_A_SLICE, -(-total // _MOST_SLICES))
    for first in range(0, total, size):
        families = WordFamilies(alphabet, length, np.arange(first, min(first + size, total)), None)
        if both_strands or skew:
            partners = partners_of(families, families.words)
            kept = np.flatnonzero(families.words < partners if skew else families.words <= partners)
            families = families._replace(partners=None if skew else partners).take(kept)
        if len(families.words):
            yield families
