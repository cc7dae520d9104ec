"""Records that differ in GC content: telling that they do, and putting like ones together."""

import math
import threading
import warnings

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.errors import SpattWarning
from spatt.models.heterogeneous.scan import record_sums
from spatt.sequences.alphabet import Alphabet
from spatt.sequences.blocks import Block

_BIN_WIDTHS = 0.02 * 1.1 ** np.arange(50)  # a guess at the widths worth trying: from 2% of GC to a single bin
_STEPS = 2000  # a guess: GC shares closer than 1 / 2000 need not be told apart


def gc_codes(alphabet: Alphabet) -> tuple[int, ...]:
    """The codes of G and C; none if the alphabet does not tell them from A and T."""
    strong, weak = (
        {alphabet.codes[base] for base in bases} & set(range(alphabet.size)) for bases in (b"GCgc", b"ATat")
    )
    return tuple(strong) if strong and weak and not strong & weak and alphabet.is_nucleotide else ()


def gc_bounds(letters: Ints, strong: Ints) -> list[float]:
    """Where each bin but the first begins, for records with these numbers of letters and of G or C.

    Bins that are too wide leave runs of G and C in excess, and bins that are too narrow leave too few of them. So
    their width is the one at which GC varies within them as much as it would by chance under their own models.
    """
    shares = strong[letters > 0] / letters[letters > 0]
    weights = letters[letters > 0]
    # Records within a small step of each other always share a bin, which makes the search independent of their number.
    steps = (shares * _STEPS).astype(np.int64)
    sums = np.array(
        [np.bincount(steps, each) for each in (weights > 0, weights, weights * shares, weights * shares**2)]
    )
    used = np.flatnonzero(sums[0])
    sums = sums[:, used]
    means = sums[2] / sums[1]
    from_centre = means - sums[2].sum() / sums[1].sum()

    def mismatch(firsts: Ints) -> tuple[float, int]:
        records, size, first_moment, second_moment = np.add.reduceat(sums, firsts, axis=1)
        mean = first_moment / size
        return round(abs((second_moment - size * mean**2 - records * mean * (1 - mean)).sum()), 6), len(firsts)

    choices = (
        np.flatnonzero(np.diff(np.floor(from_centre / width + shift), prepend=-np.inf))
        for width in _BIN_WIDTHS
        for shift in (0, 0.5)
    )
    firsts = min(choices, key=mismatch)[1:]
    return [int(step) / _STEPS for step in (used[firsts - 1] + 1 + used[firsts]) // 2]


class Mixture:
    """Watches one stream, at a small fraction of the cost of counting it, for records too unlike to share a model."""

    def __init__(self, alphabet: Alphabet) -> None:
        self._strong = gc_codes(alphabet)
        self._sums = np.zeros(4)
        self._cut: dict[int, Ints] = {}  # records that may go on in another block
        self._lock = threading.Lock()

    def add(self, block: Block) -> None:
        """Any thread may add any block."""
        if self._strong and len(block.codes) > block.lead:
            records = record_sums(block, self._strong)[1:].T
            with self._lock:
                if len(records) > 2:
                    self._sums += _moments(records[1:-1])
                for index in {0, len(records) - 1}:
                    self._cut[block.record + index] = self._cut.get(block.record + index, 0) + records[index]

    def warn(self, word_length: int, order: int) -> None:
        """Warn if the spread of GC alone would put some word two standard deviations above its expected count.

        With v the variance of GC between records and p its mean, a word of G and C is in excess by v / p² for each
        pair of its letters that are farther apart than the order.
        """
        if len(self._cut) < 2:
            return
        records, letters, strong, squares = self._sums + _moments(np.array(list(self._cut.values())))
        if records < 2 or not 0 < strong < letters:
            return
        mean = strong / letters
        chi_square = (squares - strong * mean) / (mean * (1 - mean))
        if chi_square < records + 10 + 5 * math.sqrt(2 * records):
            return
        variance = (chi_square - records + 1) * mean * (1 - mean) / letters
        pairs = math.comb(max(word_length - max(order, 0), 0), 2)
        for share in (mean, 1 - mean):
            excess = pairs * variance / share**2
            if excess > 0.02 and excess * math.sqrt(letters * (share / 2) ** word_length) > 2:
                warnings.warn(
                    f"the records differ in GC content ({mean:.0%} ± {math.sqrt(variance):.0%}), so that one model "
                    "for them all makes GC-rich and AT-rich words look exceptional; use --fit gc",
                    SpattWarning,
                    stacklevel=2,
                )
                return


def _moments(records: Ints) -> Floats:
    letters, strong = records[records[:, 0] > 0].T.astype(float)
    return np.array([len(letters), letters.sum(), strong.sum(), (strong**2 / letters).sum()])
