"""From the counts of (m+1)-letter words to one chain's transitions, for every kind of model."""

import math
from typing import NamedTuple

import numpy as np

from spatt.arrays import Bools, Floats, Ints
from spatt.models.fit.mending import mended
from spatt.models.fit.samples import ContextCounts
from spatt.models.graph import find_classes
from spatt.models.markov import CACHED_TRANSITIONS
from spatt.models.options import ModelOptions
from spatt.sequences.alphabet import Alphabet


class Estimate(NamedTuple):
    terms: Floats  # as [Chebyshev term, phase, context, letter]; without drift, the transitions are the only term
    parameters: int


def estimate(sample: ContextCounts, options: ModelOptions, alphabet: Alphabet, *, mend: bool = True) -> Estimate:
    """The maximum-likelihood chain for one chain's sample. With `mend`, every word counted is recurrent in it."""
    complement = alphabet.complement if options.symmetric else None
    if complement:
        sample = on_both_strands(sample, complement)
    counts = sample.counts.sum(axis=0)
    # What other sequences never showed is rare, not impossible.
    fills = mend and bool(options.background) and not options.pseudocount and not counts.all()
    if options.kind == "full" or counts.shape[1] == 1:
        counts = counts + unseen_words(counts) if fills else mended(counts, options.pseudocount) if mend else counts
        fitted = _shared_rows(sample, counts, None, options)
        if complement:
            return fitted._replace(parameters=_symmetric_parameters(fitted.terms.shape, complement))
        return fitted

    fitted = _reduced(sample, counts, options)
    if fills and not fitted.terms[0].all():
        return _reduced(sample, counts + unseen_words(counts), options)
    if mend and not _keeps_recurrent(fitted.terms[0], counts):
        counts = mended(counts)
        fitted = _reduced(sample, counts, options)
        if not _keeps_recurrent(fitted.terms[0], counts):
            unseen = ~counts.any(axis=2)
            fitted.terms[:, unseen] = 0
            fitted.terms[0, unseen] = normalised(counts)[unseen]
    return fitted


def plain_estimates(counts: Floats, seen: Bools, options: ModelOptions) -> Floats | None:
    """The transitions that `estimate` gives many chains, from counts as [chain, phase, context, letter].

    Only those of the chains that are `seen`, with a count, are set. None unless the fit is plain.
    """
    if (options.kind != "full" and counts.shape[2] > 1) or options.symmetric or options.background or options.drift:
        return None
    tables, step = np.empty(counts.shape), max(1, CACHED_TRANSITIONS // math.prod(counts.shape[1:]))
    for first in range(0, len(counts), step):
        if len(part := first + np.flatnonzero(seen[first : first + step])):
            tables[part] = normalised(mended(counts[part], options.pseudocount) + options.pseudocount)
    return tables


def unseen_words(counts: Floats) -> Floats:
    """What stands in for each count of 0: the count that the order below expects, but at most half an occurrence."""
    phases, contexts, letters = counts.shape
    chances = np.full((phases, 1, letters), 1 / letters)
    if contexts > 1:
        lower = counts.reshape(phases, letters, -1, letters).sum(axis=1)
        chances = np.tile(normalised(lower + unseen_words(lower)), (1, letters, 1))
    return np.where(counts > 0, 0, np.minimum(0.5, (counts.sum(axis=2, keepdims=True) + 1) * chances))


def _reduced(sample: ContextCounts, counts: Floats, options: ModelOptions) -> Estimate:
    from spatt.models.fit.mixture import mixture_parameters, mixture_transitions
    from spatt.models.fit.trees import parsimonious_leaves, variable_length_leaves

    phases, contexts, letters = counts.shape
    if options.kind == "mtd":
        tables = [mixture_transitions(own) if own.any() else own for own in counts + options.pseudocount]
        parameters = phases * mixture_parameters(letters, round(math.log(contexts, letters)))
        return Estimate(normalised(np.array(tables))[None], parameters)
    # The second strand is no new evidence.
    evidence = counts / (1 + options.symmetric)
    penalty = (letters - 1) * ((options.drift or 0) + 1) * math.log(max(evidence.sum(), 2))
    grow = variable_length_leaves if options.kind == "vlmc" else parsimonious_leaves
    leaves = np.array([grow(own, penalty) for own in evidence])
    sizes = leaves.max(axis=1) + 1
    return _shared_rows(sample, counts, leaves + (sizes.cumsum() - sizes)[:, None], options)


def _shared_rows(sample: ContextCounts, counts: Floats, leaves: Ints | None, options: ModelOptions) -> Estimate:
    """Each leaf's row is (its counts + pseudocount) / their sum, or the polynomial that stands for that.

    `counts` are the sample's, over all bins, with any that mending added. By default each context is a leaf.
    """
    letters = counts.shape[2]

    def by_leaf(table: Floats) -> Floats:
        table = table.reshape(*table.shape[:-3], -1, letters)
        if leaves is None:
            return table
        sizes = np.bincount(leaves.ravel())
        return np.add.reduceat(table[..., leaves.argsort(axis=None), :], sizes.cumsum() - sizes, axis=-2)

    rows = by_leaf(counts) + options.pseudocount
    terms = rows[None]
    if options.drift and sample.positions is not None:
        from spatt.models.fit.drift import drifting_rows

        seen = np.flatnonzero(by_leaf(counts).any(axis=1))
        binned, positions = by_leaf(sample.counts)[:, seen], by_leaf(sample.positions)[:, seen]
        terms = np.concatenate([terms, np.zeros((options.drift, *rows.shape))])
        terms[:, seen] = drifting_rows(binned, positions, rows[seen] - binned.sum(axis=0), options.drift)
    terms = terms.reshape(-1, *counts.shape) if leaves is None else terms[:, leaves]
    terms[0] = normalised(terms[0])
    return Estimate(terms, len(terms) * len(rows) * (letters - 1))


def normalised(weights: Floats) -> Floats:
    """Rows that sum to 1. An empty row takes its phase's letter frequencies, which lead back to the contexts seen."""
    totals = weights.sum(axis=-1, keepdims=True)
    if not totals.all():
        letters = weights.sum(axis=-2, keepdims=True)
        letters = np.where(letters.any(axis=-1, keepdims=True), letters, letters.sum(axis=-3, keepdims=True))
        weights = np.where(totals > 0, weights, letters)
        totals = weights.sum(axis=-1, keepdims=True)
    return np.asarray(weights / totals)


def _keeps_recurrent(transitions: Floats, counts: Floats) -> bool:
    if transitions.all():
        return True
    classes = find_classes(transitions)
    seen = classes.of_state[counts.any(axis=2).ravel()]
    return bool(classes.is_closed.sum() == 1 and classes.is_closed[seen].all())


def on_both_strands(sample: ContextCounts, complement: tuple[int, ...]) -> ContextCounts:
    """Add the other strand to one chain's sample. Its codons cover the same letters, so its phases run backwards."""
    bins, phases, contexts, letters = sample.counts.shape
    reverse, length = np.array(complement), 1
    while len(reverse) < contexts * letters:
        reverse = (reverse[:, None] + np.array(complement) * len(reverse)).ravel()
        length += 1
    other_phase = (length - 2 - np.arange(phases)) % phases
    other = sample.changed(
        lambda table: table.reshape(bins, phases, -1)[::-1, other_phase][..., reverse].reshape(table.shape)
    )
    if sample.positions is None or other.positions is None or other.increments is None:
        return ContextCounts(sample.counts + other.counts)
    first_letters = other.positions - (length - 1) * other.increments
    return ContextCounts(sample.counts + other.counts, sample.positions - first_letters)


def _symmetric_parameters(shape: tuple[int, ...], complement: tuple[int, ...]) -> int:
    """The dimension of the chains that are the same on both strands.

    It is that of the symmetric laws of (m+1)-letter words, less the conditions that make them stationary. An odd term
    of a drift changes sign between strands, and has the dimensions that the even ones lack.
    """
    terms, phases, contexts, letters = shape
    order = round(math.log(contexts, letters))
    own_partners = sum(code == partner for code, partner in enumerate(complement))

    def palindromes(length: int) -> int:
        centred = sum((length - 2 - 2 * phase) % phases == 0 for phase in range(phases))
        return int(centred * letters ** (length // 2) * own_partners ** (length % 2))

    whole = phases * contexts * (letters - 1)
    even = (whole + palindromes(order + 1) + palindromes(order)) // 2 - 1
    return (terms + 1) // 2 * even + terms // 2 * (whole - even)
