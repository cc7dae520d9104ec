"""The pieces of an input and of its control, in strata of like length and GC content."""

from typing import NamedTuple

import numpy as np

from spatt.arrays import Bools, Floats, Indices, Ints
from spatt.comparison.letters import Letters
from spatt.comparison.pieces import (
    CLASSES_PER_DOUBLING,
    LONGEST_PIECE,
    Pieces,
    cut_like,
    cut_records,
    length_classes,
    thinned,
    trimmed_to,
    uncut_records,
)
from spatt.comparison.scan import letters_in
from spatt.models.heterogeneous.gc import gc_codes
from spatt.sequences.alphabet import Alphabet

_GC_BINS = 50  # a guess: 2% each, unless that leaves the two sides unlike
_HALVINGS = 8  # a bound: after so many halvings, lengths of up to 1,000 are matched exactly
_UNLIKE = 2.0  # a guess: within the strata the sides may differ in length or GC by so many standard deviations
_INPUTS_TO_A_CONTROL = 10  # a guess at the most pieces that one piece of a control of the same size can stand for


class Matched(NamedTuple):
    """The first `inputs` pieces are the input's, and the rest the control's."""

    letters: Letters  # the input's, and then the control's
    pieces: Pieces
    strata: Indices  # each piece's, numbered from 0
    inputs: int

    def sizes(self) -> tuple[Ints, Ints]:
        """Each stratum's number of pieces, and how many of them are the input's."""
        sizes = np.bincount(self.strata)
        return sizes, np.bincount(self.strata[: self.inputs], minlength=len(sizes))

    def take(self, chosen: Bools) -> "Matched":
        """Only some of the pieces, such as those held out from a search."""
        inputs = int(np.count_nonzero(chosen[: self.inputs]))
        return self._replace(pieces=self.pieces.take(chosen), strata=self.strata[chosen], inputs=inputs)

    def weights(self) -> Floats:
        """For each piece, a weight that gives both sides the same make-up of strata; 0 if it has no match."""
        sizes, chosen = self.sizes()
        controls = sizes - chosen
        by_stratum = controls > 0, chosen / np.maximum(controls, 1)
        return np.concatenate([by_stratum[0][self.strata[: self.inputs]], by_stratum[1][self.strata[self.inputs :]]])

    def matched_share(self) -> float:
        """The share of the input's positions that have enough of the control to be compared with."""
        sizes, chosen = self.sizes()
        scarcity = max(1.0, self.inputs / max(len(self.strata) - self.inputs, 1))
        served = np.minimum(1, _INPUTS_TO_A_CONTROL * scarcity * (sizes - chosen) / np.maximum(chosen, 1))
        compared = served[self.strata[: self.inputs]] @ self.pieces.lengths[: self.inputs]
        return float(compared / max(self.letters.lengths[self.letters.starts < self.pieces.split].sum(), 1))


def match(
    own: Letters,
    control: Letters,
    alphabet: Alphabet,
    by_gc: bool = True,
    whole: bool = False,
    longest: int = LONGEST_PIECE,
) -> Matched:
    """Cut the control to the input's lengths, unless records must stay `whole`, and put like pieces together.

    GC counts only in an alphabet that has it. Both sets must have a letter.
    """
    if whole:
        first, second = uncut_records(own), uncut_records(control)
    else:
        first = trimmed_to(cut_records(own, longest), control)
        second = thinned(cut_like(control, first.lengths, longest), control, len(first.starts))
    letters, split = own.followed_by(control), len(own.codes)
    starts, stops = np.append(first.starts, second.starts + split), np.append(first.stops, second.stops + split)
    pieces, codes = Pieces(starts, stops, split), np.arange(256)
    lengths = letters_in(letters.codes, pieces, codes < alphabet.size)
    strong = np.zeros_like(lengths)
    if by_gc and gc_codes(alphabet):
        strong = letters_in(letters.codes, pieces, np.isin(codes, gc_codes(alphabet)))
    return Matched(letters, pieces, _strata(lengths, strong, len(first.starts)), len(first.starts))


def _strata(lengths: Ints, strong: Ints, inputs: int) -> Indices:
    """Wide strata, halved where the input can still be told from the control by its lengths or its GC."""
    positive = np.maximum(lengths, 1)
    measures = lengths.astype(float), strong / positive
    # Each halving keeps one more bit of these.
    finest = length_classes(lengths, CLASSES_PER_DOUBLING << _HALVINGS), (strong * _GC_BINS << _HALVINGS) // positive
    dropped = np.full((2, len(lengths)), _HALVINGS)
    while True:
        classes = [_numbered(own >> bits << bits) for own, bits in zip(finest, dropped, strict=True)]
        strata = _numbered(np.where(lengths > 0, classes[0] * (classes[1].max() + 1) + classes[1] + 1, 0))
        unlike = [_unlike(*each, strata, inputs) for each in zip(measures, classes, strict=True)] & (dropped > 0)
        if not unlike.any():
            return strata.astype(np.int32)
        dropped -= unlike


def _unlike(values: Floats, classes: Ints, strata: Ints, inputs: int) -> Bools:
    """The pieces of the classes to blame, if the input's sum is far from what a choice in each stratum would give."""
    sizes = np.bincount(strata)
    shares = np.bincount(strata[:inputs], minlength=len(sizes)) / sizes
    centred = values - (np.bincount(strata, values) / sizes)[strata]
    variances = np.bincount(classes, centred**2 * (shares * (1 - shares) * sizes / np.maximum(sizes - 1, 1))[strata])
    gaps = np.bincount(classes[:inputs], centred[:inputs], len(variances))
    if abs(gaps.sum()) <= _UNLIKE * np.sqrt(variances.sum()) + 1e-6:
        return np.zeros(len(values), bool)
    deviations = np.sign(gaps.sum()) * gaps / np.sqrt(variances + 1e-12)
    return np.asarray(deviations >= deviations.max() / 2)[classes]


def _numbered(keys: Ints) -> Ints:
    """Each key's rank among the distinct ones."""
    ranks: Ints = np.cumsum(np.bincount(keys) > 0)[keys] - 1
    return ranks
