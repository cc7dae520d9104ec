"""Records that differ in their bases otherwise than by GC, which no default allows for."""

import math
import threading

import numpy as np

from spatt.models.heterogeneous.gc import CHROMOSOME, gc_codes, word_bias
from spatt.models.heterogeneous.scan import letter_sums, record_stops
from spatt.sequences.alphabet import Alphabet
from spatt.sequences.blocks import RECORD_END, Block

_PAIRS = "AG", "AC"  # with GC, their shares fix a composition
_SHORTEST_RECORD = 20  # a guess: in a shorter one, the two letters at the middle tie the halves together
_CHANCE = 6  # a guess, in standard errors
_LEAST_SPREAD = 0.03  # measured: the strands of a draft genome's contigs make their purines vary by 0.02
_BIAS = 1.2  # in deviations of a count. Measured: no 6-letter word was false at 1.0, and eight were at 1.5.


class BaseCensus:
    """The variance between records of a pair's share, as the covariance of their two halves.

    That is blind to what a chain explains, the likeness of neighbouring letters, and to ends that all records share.
    """

    def __init__(self, alphabet: Alphabet) -> None:
        pairs = _PAIRS if alphabet.size == 4 and gc_codes(alphabet) else ()
        self._codes = [tuple(alphabet.code(base) or alphabet.code(base.lower()) or 0 for base in own) for own in pairs]
        self._sums = np.zeros((len(pairs), 5))  # records; letters times 1, each half's share, and their product
        self._lock = threading.Lock()

    def add(self, block: Block) -> None:
        """Any thread may add any block. Chromosomes and records that span blocks are passed over."""
        codes = block.codes[block.lead :]
        if not (self._codes and len(codes)):
            return
        edges = np.append(0, record_stops(codes))[block.offset > 0 :]
        lengths = np.diff(edges)
        is_taken = (lengths > _SHORTEST_RECORD) & (lengths < CHROMOSOME) & (codes[edges[1:] - 1] == RECORD_END)
        starts, stops = edges[:-1][is_taken], edges[1:][is_taken]
        middles = (starts + stops) // 2
        for sums, marked in zip(self._sums, self._codes, strict=True) if len(starts) else ():
            first, second = letter_sums(codes, starts, middles, marked), letter_sums(codes, middles, stops, marked)
            weights = 2 * np.minimum(first[0], second[0])
            left, right = first[1] / np.maximum(first[0], 1), second[1] / np.maximum(second[0], 1)
            terms = weights > 0, weights, weights * left, weights * right, weights * left * right
            with self._lock:
                sums += [each.sum() for each in terms]

    def warning(self, order: int) -> str | None:
        """If the spread alone would make words significant under a chain of that order."""
        for pair, (records, letters, *moments) in zip(_PAIRS, self._sums, strict=False):
            left, right, product = np.divide(moments, max(letters, 1))
            mean, variance = (left + right) / 2, product - left * right
            by_chance = _CHANCE * 2 * mean * (1 - mean) * math.sqrt(records) / max(letters, 1)
            if variance > max(by_chance, _LEAST_SPREAD**2) and word_bias(letters, mean, variance, order) > _BIAS:
                return (
                    f"the records differ in their share of {pair[0]} and {pair[1]}, so runs of those bases or of the "
                    "other two look exceptional; use spatt exact --fit record, or spatt compare with a --control"
                )
        return None
