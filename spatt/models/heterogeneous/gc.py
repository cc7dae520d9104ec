"""Records that differ in GC content: measuring by how much, and putting like ones together."""

import math
import threading
from collections.abc import Sequence

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.counting.segments import Segments
from spatt.models.background import Layout
from spatt.models.heterogeneous.scan import record_sums
from spatt.sequences.alphabet import Alphabet
from spatt.sequences.blocks import RECORD_END, Block

_BIN_WIDTHS = 0.02 * 1.1 ** np.arange(50)  # a guess at the widths worth trying: from 2% of GC to a single bin
_STEPS = 2000  # a guess: GC shares closer than 1 / 2000 need not be told apart
CHROMOSOME = 200_000  # letters. A guess: the smallest chromosomes have so many, and no gene, peak or read.


def gc_codes(alphabet: Alphabet) -> tuple[int, ...]:
    """The codes of G and C; none if the alphabet does not tell them from A and T."""
    strong, weak = (
        {alphabet.codes[base] for base in bases} & set(range(alphabet.size)) for bases in (b"GCgc", b"ATat")
    )
    return tuple(strong) if strong and weak and not strong & weak and alphabet.is_nucleotide else ()


def gc_bins(bounds: Sequence[float], letters: Ints, strong: Ints) -> Ints:
    """The bin of each record that has so many letters, and G or C. One without letters needs no bin of its own."""
    return np.searchsorted(bounds, strong / np.maximum(letters, 1) + 1e-12, "right")


def word_bias(letters: float, mean: float, variance: float, order: int) -> float:
    """How far a spread between records, of the share of two bases, would move some word's count, in its deviations.

    With v its variance and p its mean, a word of those bases is in excess by v / p² for each pair of its letters that
    are farther apart than the order.
    """
    return max(
        math.comb(length - order, 2) * variance / share**2 * math.sqrt(letters * (share / 2) ** length)
        for share in (mean, 1 - mean)
        for length in range(order + 2, order + 8)
    )


class GcCensus:
    """The records of one stream by their share of G and C, in memory that does not grow with their number."""

    def __init__(self, alphabet: Alphabet) -> None:
        self._strong = gc_codes(alphabet)
        self._sums = np.zeros((5, _STEPS + 1))  # by step: records; letters times 1, share, share²; those in chromosomes
        self._cut: dict[int, Ints] = {}  # the letters, and G or C, of the records that span blocks
        self._lock = threading.Lock()

    def add(self, block: Block) -> None:
        """Any thread may add any block."""
        if len(block.codes) == block.lead:
            return
        records = record_sums(block, self._strong)[1:]
        first, stop = int(block.offset > 0), records.shape[1] - int(block.codes[-1] != RECORD_END)
        whole = _by_step(*records[:, first:stop]) if first < stop else 0
        with self._lock:
            self._sums += whole
            for index in {*range(first), *range(stop, records.shape[1])}:
                self._cut[block.record + index] = self._cut.get(block.record + index, 0) + records[:, index]

    def records_in(self, block: Block) -> Ints:
        """For each record that a block touches: its codes in the block, and all its letters and G or C."""
        sums = record_sums(block, self._strong)
        for index in 0, sums.shape[1] - 1:
            sums[1:, index] = self._cut.get(block.record + index, sums[1:, index])
        return sums

    def spread(self) -> tuple[float, float, float]:
        """The letters, their share of G and C, and its variance between records: 0 if chance can explain it."""
        records, letters, strong, squares, _ = self._totals().sum(axis=1)
        if records < 2 or not 0 < strong < letters:
            return letters, 0.5, 0.0
        mean = strong / letters
        chi_square = (squares - strong * mean) / (mean * (1 - mean))
        is_chance = chi_square < records + 10 + 5 * math.sqrt(2 * records)  # five standard deviations, and more if few
        return letters, mean, 0.0 if is_chance else (chi_square - records + 1) * mean * (1 - mean) / letters

    def is_mostly_chromosomes(self) -> bool:
        _, letters, _, _, in_chromosomes = self._totals().sum(axis=1)
        return bool(2 * in_chromosomes > letters)

    def bounds(self) -> list[float]:
        """Where each bin but the first begins; the stream must have a letter.

        Bins that are too wide leave runs of G and C in excess, and bins that are too narrow leave too few of them. So
        their width is the one at which GC varies within them as much as it would by chance under their own models.
        """
        sums = self._totals()[:4]
        used = np.flatnonzero(sums[0])
        sums = sums[:, used]
        from_centre = sums[2] / sums[1] - sums[2].sum() / sums[1].sum()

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

    def _totals(self) -> Floats:
        return self._sums + _by_step(*np.array(list(self._cut.values())).T) if self._cut else self._sums


def _by_step(letters: Ints, strong: Ints) -> Floats:
    """Records within a small step of each other always share a bin."""
    weights = letters[letters > 0]
    shares = strong[letters > 0] / weights
    terms = weights > 0, weights, weights * shares, weights * shares**2, weights * (weights >= CHROMOSOME)
    return np.array([np.bincount((shares * _STEPS).astype(np.int64), each, _STEPS + 1) for each in terms])


class GcLayout(Layout):
    """Each record is drawn by the chain of its bin, which is found again whenever a block is asked about."""

    def __init__(self, census: GcCensus, bounds: Sequence[float], chain_of_bin: Ints) -> None:
        self._census, self._bounds, self._chain_of_bin = census, bounds, chain_of_bin

    def places(self, segments: Segments, block: Block) -> Ints:
        return self._chains(block)[1][segments.record - block.record]

    def chains_in(self, block: Block) -> Ints:
        lengths, chains = self._chains(block)
        return np.repeat(chains, lengths)

    def _chains(self, block: Block) -> tuple[Ints, Ints]:
        lengths, letters, strong = self._census.records_in(block)
        return lengths, self._chain_of_bin[gc_bins(self._bounds, letters, strong)]
