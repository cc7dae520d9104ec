"""The pieces that repeat one another, as do duplicate reads, or windows around two summits of one peak.

Held back, such a piece would confirm whatever the search had learnt by heart from its twin.
"""

from collections import Counter

import numpy as np

from spatt.arrays import Bools, Codes, Ints
from spatt.comparison.letters import Letters

_WORD = 20  # a guess: unrelated pieces hardly ever share a word so long
_MOST_OVERLAPPING = 3  # a guess: a word that is seen more often, copies apart, belongs to a motif or a repeat


class SharedWords:
    """A sample of each piece's long words, on both strands. `bases` are the codes of A, C, G and T."""

    def __init__(self, pieces: Letters, bases: list[int]) -> None:
        partners, last = np.arange(256, dtype=np.uint8), len(pieces.codes) - 1
        partners[bases] = bases[::-1]
        places, forward = _sampled_words(pieces.codes, pieces.starts)
        mirrored, reverse = _sampled_words(partners[pieces.codes[::-1]], last + 1 - pieces.stops)
        holders = pieces.starts.searchsorted(np.append(places, last - mirrored), "right") - 1
        _, words, seen = np.unique(np.append(forward, reverse), return_inverse=True, return_counts=True)
        shared = np.flatnonzero(seen[words] > 1)
        shared = shared[holders[shared].argsort(kind="stable")]
        self._sampled, self._kinds = np.bincount(holders, minlength=len(pieces.starts)), len(seen)
        self._holders, self._words = holders[shared], words[shared]

    def copies(self) -> Bools:
        """The pieces that have over half of their words in one earlier piece, which is no copy itself."""
        copies = np.zeros(len(self._sampled), bool)
        originals = np.full(self._kinds, -1)  # the latest such piece with each word
        pieces, firsts = np.unique(self._holders, return_index=True)
        for piece, words in zip(pieces.tolist(), np.split(self._words, firsts)[1:], strict=True):
            twins = Counter(originals[words].tolist())
            del twins[-1]
            copies[piece] = 2 * max(twins.values(), default=0) > self._sampled[piece]
            if not copies[piece]:
                originals[words] = piece
        return copies

    def overlapping(self, some: Bools, others: Bools) -> Bools:
        """Those of some pieces that share a word with one of the others, and with few pieces besides."""
        own, theirs = (np.bincount(self._words[each[self._holders]], minlength=self._kinds) for each in (some, others))
        is_overlap = (theirs > 0) & (own + theirs <= _MOST_OVERLAPPING)
        return some & (np.bincount(self._holders[is_overlap[self._words]], minlength=len(some)) > 0)


def _sampled_words(codes: Codes, starts: Ints) -> tuple[Ints, Ints]:
    """The places and codes of the words that begin a piece, or begin with two set letters, wherever they lie."""
    is_chosen = np.append((codes[:-1] == 1) & (codes[1:] == 0), False)
    is_chosen[starts] = True
    places = np.flatnonzero(is_chosen[: max(0, len(codes) - _WORD + 1)])
    words, is_whole = np.zeros(len(places), np.int64), np.ones(len(places), bool)
    for offset in range(_WORD):
        letters = codes[offset:][places]
        words = words << 2 | letters & 3
        is_whole &= letters < 4
    return places[is_whole], words[is_whole]
