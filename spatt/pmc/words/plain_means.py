"""The mean counts of all words or dyads of one shape, where every occurrence counts."""

import numpy as np

from spatt.arrays import Floats
from spatt.models.markov import MarkovChain
from spatt.patterns.families import WordFamilies
from spatt.pmc.few_words import are_few, listed_probabilities
from spatt.pmc.long_circles import circles_are_long
from spatt.pmc.null import Null
from spatt.pmc.words.parts import parts_of


def plain_means(null: Null, families: WordFamilies) -> Floats | None:
    """The sum over the places of the chance that a word ends there, where that is the mean."""
    rules, order = null.rules, null.background.order
    if rules.renewal or rules.presence or not (parts := null.shared(parts_of)):
        return None
    if rules.circular and not circles_are_long(null, families.span):
        return None
    positions, means = null.runs.positions(families.span, rules), None
    for number, kinds, passes in parts:
        chain = null.background.chains[number]
        assert isinstance(chain, MarkovChain)
        if passes is not None:
            if order > families.length // (2 if families.gap else 1):
                return None
            from spatt.models.ends.passes import lengths_of
            from spatt.pmc.words.ends import word_means

            part = word_means(passes, lengths_of(null.runs, kinds, order, rules.phases), families, rules.phase)
        elif are_few(families, order):
            part = _weighted(positions[kinds].sum(axis=0, dtype=float), listed_probabilities(chain, families))
        elif families.gap:
            from spatt.pmc.words.dyads import dyad_probabilities

            part = _weighted(positions[kinds].sum(axis=0, dtype=float), dyad_probabilities(chain, families))
        else:
            part = _weighted(positions[kinds].sum(axis=0, dtype=float), chain.word_probabilities(families.length))
        means = part if means is None else means + part
    assert means is not None
    return means if are_few(families, order) else families.total(means)


def _weighted(ends: Floats, probabilities: Floats) -> Floats:
    """With one phase a plain product is several times as fast as `@`."""
    return np.asarray(ends @ probabilities if len(ends) > 1 else ends * probabilities[0])
