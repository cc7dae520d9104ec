"""From the counts of (m+1)-letter words, as [phase, context, letter], to transitions."""

import numpy as np

from spatt.arrays import Floats
from spatt.models.mending import mended


def full_transitions(counts: Floats, pseudocount: float = 0.0) -> Floats:
    """The maximum-likelihood estimate, (N(context letter) + pseudocount) / their sum, from mended counts."""
    return normalised(mended(counts, pseudocount) + pseudocount)


def normalised(weights: Floats) -> Floats:
    """Rows that sum to 1. An empty row takes its phase's letter frequencies, which lead back to the contexts seen."""
    totals = weights.sum(axis=-1, keepdims=True)
    if not totals.all():
        letters = weights.sum(axis=-2, keepdims=True)
        letters = np.where(letters.any(axis=-1, keepdims=True), letters, letters.sum(axis=-3, keepdims=True))
        weights = np.where(totals > 0, weights, letters)
        totals = weights.sum(axis=-1, keepdims=True)
    return np.asarray(weights / totals)


def on_both_strands(counts: Floats, complement: tuple[int, ...]) -> Floats:
    """Add the other strand's counts. Its codons cover the same letters, so its phases run the other way."""
    phases, contexts, letters = counts.shape
    partner = np.array(complement)
    reverse, length = partner, 1
    while len(reverse) < contexts * letters:
        reverse = (reverse[:, None] + partner * len(reverse)).ravel()
        length += 1
    mirrored = counts.reshape(phases, -1)[(length - 2 - np.arange(phases)) % phases][:, reverse]
    return np.asarray(counts + mirrored.reshape(counts.shape))


def at_order(table: Floats, order: int) -> Floats:
    """The same transitions written at a higher order."""
    return np.tile(table, (table.shape[-1] ** order // table.shape[-2], 1))
