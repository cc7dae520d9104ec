"""What `--fit auto` and `--start auto` choose: the plain chain, unless it would invent discoveries on this input."""

import math
from typing import NamedTuple

import numpy as np

from spatt.arrays import Bools, Floats, Ints
from spatt.models.fit.models import Counted, fitted_model
from spatt.models.fit.samples import ContextCounts, CountsByOrder
from spatt.models.heterogeneous.gc import GcCensus, word_bias
from spatt.models.markov import MarkovChain
from spatt.models.model import Model
from spatt.models.options import ModelOptions, Start
from spatt.sequences.alphabet import Alphabet

# Guesses, tried on the inputs of tests/analysis/test_defaults.py. A bias is in standard deviations of a count.
_GC_BIAS = 0.3
_END_BIAS = 0.5
_GROSS_BIAS = 3.0  # that needs no evidence from many segments, as when one record ends in a long repeat
_FEWEST_MISPLACED, _GROSSLY_MISPLACED = 10, 50  # words; the ends of a finished genome's few records cannot reach these
_FALSE_ALARM = 1e-4  # the chance that ends like any other letters are taken to differ
_MOST_WORDS = 4096  # of one length, that are looked at for that
_GENOME_SPREAD = 0.05  # of GC; the chromosomes and plasmids of one genome seldom differ by more
USUAL_GENOME_SPREAD = 0.025  # and most by less than this


class Choice(NamedTuple):
    """What a run may choose. By default, nothing."""

    gc: bool = False
    start: Start = "stationary"
    # An option of the run that cannot take the choice. The plain chain then stays, with a warning.
    against_gc: str | None = None
    against_ends: str | None = None


def gc_is_mixed(census: GcCensus, order: int) -> bool:
    """Whether the spread of GC between records would, alone, put some word well above its expected count."""
    return word_bias(*census.spread(), order) > _GC_BIAS


def may_be_one_genome(census: GcCensus) -> bool:
    return census.is_mostly_chromosomes() and census.spread()[2] < _GENOME_SPREAD**2


def ends_matter(model: Model, counted: Counted, options: ModelOptions, alphabet: Alphabet) -> bool:
    """Whether the stationary chain would misplace the count of some short word by a good part of its deviation."""
    departs, matters = _ends_depart(counted.samples, model.order, sum(counted.runs.copies) if counted.runs else 0)
    is_plain = options.kind == "full" and not (options.pseudocount or options.symmetric or options.background)
    if matters or not model.order or model.partition.pieces or model.partition.drift or model.partition.fit == "record":
        return matters
    if not is_plain:  # other fits are meant to depart from the counts, so judge the plain one, if the ends give cause
        if not departs:
            return False
        model = fitted_model(counted, model.order, ModelOptions(), alphabet)
    sample = counted.samples(model.order)
    return any(
        isinstance(chain, MarkovChain) and _misplaces_words(chain, sample.of_chain(number), departs)
        for number, chain in enumerate(model.chains)
    )


def may_need_ends(model: Model, counts: CountsByOrder, segments: Ints) -> Bools:
    """For each chain, and its number of segments: whether `ends_matter` could hold of its sequences alone."""
    chains = [chain for chain in model.chains if isinstance(chain, MarkovChain)]
    seen, laws = counts(model.order).counts[:, 0], np.array([chain.stationary for chain in chains])
    expected = laws[..., None] * [chain.transitions for chain in chains] * seen.sum(axis=(2, 3), keepdims=True)
    misplaced = np.abs(expected - seen).max(axis=(1, 2, 3))
    return np.asarray((segments >= _FEWEST_MISPLACED) | (misplaced >= _GROSSLY_MISPLACED))


def _ends_depart(counts: CountsByOrder, order: int, segments: int) -> tuple[bool, bool]:
    """Whether segments begin or end with some word more or less often than chance allows; and whether by enough.

    If D of the N occurrences of a word are ends that the chain does not know of, the words that extend it are off by
    about D / √N standard deviations.
    """
    departs = matters = False
    letters = counts(0).counts.shape[-1] if segments >= _FEWEST_MISPLACED else _MOST_WORDS + 1
    for length in range(1, max(order, 1) + 1):
        if letters**length > _MOST_WORDS:
            break
        from spatt.models.ends.estimate import end_counts

        first, words, last = end_counts(*(counts(each).counts.sum(axis=(0, 1)) for each in (length - 1, length)))
        visits = words.sum(axis=2) + last
        for ends in first, last:
            total = ends.sum(axis=1, keepdims=True)
            expected = total * visits / np.maximum(visits.sum(axis=1, keepdims=True), 1)
            # Chernoff's bound on a binomial tail, over every word that is looked at.
            surprise = _log_ratio(ends, expected) + _log_ratio(total - ends, total - expected)
            excess = np.abs(ends - expected) * (surprise > math.log(8 * ends.size / _FALSE_ALARM))
            departs |= bool((excess >= _FEWEST_MISPLACED).any())
            matters |= bool((excess >= np.maximum(_FEWEST_MISPLACED, _END_BIAS * np.sqrt(visits))).any())
    return departs, matters


def _misplaces_words(chain: MarkovChain, sample: ContextCounts, ends_differ: bool) -> bool:
    """Whether the chain's stationary law is far from the words that it was fitted on, as when it sticks in a repeat."""
    seen = sample.counts[0]
    expected = chain.stationary[..., None] * chain.transitions * seen.sum(axis=(1, 2), keepdims=True)
    fewest, bias = (_FEWEST_MISPLACED, _END_BIAS) if ends_differ else (_GROSSLY_MISPLACED, _GROSS_BIAS)
    expected -= seen
    suspects = np.abs(expected, out=expected) >= fewest
    return bool((expected[suspects] ** 2 > bias**2 * seen[suspects]).any())


def _log_ratio(counts: Floats, means: Floats) -> Floats:
    return np.asarray(counts * np.log(np.maximum(counts, 1e-300) / np.maximum(means, 1e-300)))
