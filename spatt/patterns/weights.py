"""A weight matrix, and its sites: the best-scoring words that together are no likelier than a given p-value.

Scores are whole thousandths of a bit. A letter's *loss* is what it scores less than its column's best, so a site is a
word whose losses add up to no more than an *allowance*.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from spatt import limits
from spatt.arrays import Codes, Floats, Ints
from spatt.errors import LimitError, UsageError
from spatt.patterns.pattern import Branch, Pattern, Position
from spatt.sequences.alphabet import Alphabet

BASES = "ACGT"
SITE_PVALUE = 1e-4
PSEUDOCOUNT = 0.025
UNITS_PER_BIT = 1000
_USUAL_THRESHOLD = 5 * UNITS_PER_BIT  # measured: few thresholds at 1e-4 are lower, so the search starts here


class WeightMatrix(NamedTuple):
    label: str
    name: str | None
    counts: Floats  # [column, base]

    @property
    def frequencies(self) -> Floats:
        padded = self.counts + PSEUDOCOUNT
        return np.asarray(padded / padded.sum(axis=1, keepdims=True))

    def pattern(self, alphabet: Alphabet, site_pvalue: float = SITE_PVALUE) -> Pattern:
        scores = np.empty(self.counts.shape, np.int64)
        scores[:, base_codes(alphabet)] = np.rint(UNITS_PER_BIT * np.log2(4 * self.frequencies))
        best = scores.max(axis=1, keepdims=True)
        losses, top = best - scores, int(best.sum())
        return Pattern(self.label, Sites((losses,), _allowance(losses, top, site_pvalue), top), name=self.name)


def base_codes(alphabet: Alphabet) -> list[int]:
    """The codes of A, C, G and T or U."""
    codes = [
        next((code for letter in spellings if (code := alphabet.code(letter)) is not None), -1)
        for spellings in ("Aa", "Cc", "Gg", "TtUu")
    ]
    if alphabet.size != 4 or sorted(codes) != [0, 1, 2, 3]:
        raise UsageError(f"a weight matrix needs the four bases, and the alphabet is {alphabet.name}; use dna or rna")
    return codes


class Sites(Sequence[Branch]):
    """The branches of a matrix's pattern, a word each. They are listed only for code that asks for them."""

    def __init__(self, strands: tuple[Ints, ...], allowance: int, top_score: int) -> None:
        """Each strand has the losses as [column, letter], in the order in which the sequence is read."""
        self.strands, self.allowance, self.top_score = strands, allowance, top_score
        self.width = len(strands[0])

    def reverse_complement(self, complement: Sequence[int]) -> "Sites":
        return Sites(tuple(losses[::-1, complement] for losses in self.strands), self.allowance, self.top_score)

    def joined(self, other: "Sites") -> "Sites":
        """The union with the same matrix on another strand."""
        strands = {losses.tobytes(): losses for losses in self.strands + other.strands}
        return Sites(tuple(strands.values()), self.allowance, self.top_score)

    def losses_at(self, codes: Codes, ends: Ints) -> Ints:
        """The loss of the word that ends at each index, on its better strand."""
        totals = np.zeros((len(self.strands), len(ends)), np.int64)
        for back, column in enumerate(np.stack(self.strands, axis=1)[::-1]):
            totals += column[:, codes[ends - back]]
        return np.asarray(totals.min(axis=0))

    def bits(self, losses: Ints) -> Floats:
        """The scores of words with these losses."""
        return (self.top_score - losses) / UNITS_PER_BIT

    @cached_property
    def _branches(self) -> tuple[Branch, ...]:
        letters = [Position(1 << code) for code in range(4)]
        words: list[tuple[int, ...]] = []
        for losses in self.strands:
            prefixes, spent = np.zeros((1, 0), np.uint8), np.zeros(1, np.int64)
            for column in losses:
                rows, last = np.nonzero(spent[:, None] + column <= self.allowance)
                if len(rows) * self.width > limits.PATTERN_POSITIONS:
                    raise LimitError(
                        f"these options need a list of a matrix's sites, and one of {self.width} columns has more "
                        f"than the limit of {limits.PATTERN_POSITIONS:,} letters in them; lower --site-pvalue"
                    )
                prefixes, spent = np.column_stack([prefixes[rows], last]), spent[rows] + column[last]
            words += map(tuple, prefixes.tolist())
        return tuple(Branch(tuple(letters[code] for code in word)) for word in dict.fromkeys(words))

    def __len__(self) -> int:
        return len(self._branches)

    def __iter__(self) -> Iterator[Branch]:
        return iter(self._branches)

    def __getitem__(self, index: Any) -> Any:
        return self._branches[index]


def _allowance(losses: Ints, top_score: int, pvalue: float) -> int:
    """The largest loss that a uniform word keeps within with a chance of at most `pvalue`; 0 if there is none."""
    worst = int(losses.max(axis=1).sum())
    room = min(worst, max(top_score - _USUAL_THRESHOLD, UNITS_PER_BIT))
    while True:
        law = np.zeros(room + 1)
        law[0] = 1
        for column in losses.tolist():
            earlier, law = law / 4, np.zeros(room + 1)
            for loss in column:
                if loss <= room:
                    law[loss:] += earlier[: room + 1 - loss]
        kept = int(law.cumsum().searchsorted(pvalue, "right"))
        if kept <= room or room == worst:
            return int(law[:kept].nonzero()[0].max(initial=0))
        room = min(worst, 2 * room)
