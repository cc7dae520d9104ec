"""The counts of all words with mismatches, from their counts without."""

from itertools import combinations, product

import numpy as np

from spatt.arrays import Ints
from spatt.patterns.families import WordFamilies, spell


def counts_within(families: WordFamilies, by_word: Ints, mismatches: int) -> Ints:
    """Each row's sum over the words that differ from its own, or from its partner, in at most so many letters."""
    size, length = families.alphabet.size, families.length
    members = [families.words] if families.partners is None else [families.words, families.partners]
    spellings = [spell(words, size, length).T.astype(np.int64) for words in members]
    total = np.zeros(len(families.words), np.int64)
    for words, letters in zip(members, spellings, strict=True):
        differs = letters != spellings[0]
        distance = differs.sum(axis=0)
        for changed in range(min(mismatches, length) + 1):
            edits = product(combinations(range(length), changed), product(range(1, size), repeat=changed))
            for places, shifts in edits:
                neighbours, from_first = words.copy(), distance.copy()
                for place, shift in zip(places, shifts, strict=True):
                    letter = (letters[place] + shift) % size
                    neighbours += (letter - letters[place]) * size ** (length - 1 - place)
                    from_first += (letter != spellings[0][place]).astype(np.int64) - differs[place]
                # A neighbour of both words counts once.
                total += by_word[neighbours] * (words is members[0] or from_first > mismatches)
    return total
