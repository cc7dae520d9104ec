"""What shorter words explain: the odds of an occurrence on one side against the other, under each side's own chain."""

from collections.abc import Callable, Iterable

import numpy as np

from spatt import limits
from spatt.arrays import Floats
from spatt.comparison.hits import Words
from spatt.comparison.letters import Letters
from spatt.comparison.pieces import uncut_records
from spatt.comparison.strata import Matched
from spatt.counting.rules import Rules
from spatt.counting.runs import single_run
from spatt.models.background import Background, Layout
from spatt.models.markov import MarkovChain
from spatt.patterns.families import all_words, reverse_complements
from spatt.pmc.null import CountLaws, Null
from spatt.sequences.alphabet import Alphabet

_PSEUDOCOUNT = 0.5  # so that no odds are 0 or infinite
_WIDEST = 100  # a bound on log odds, which keeps their tilts floats


def matched_words(matched: Matched, alphabet: Alphabet, length: int) -> Floats:
    """The counts of words as [side, word], with the control weighted to the input's lengths and GC."""
    weights, parts = matched.weights(), []
    for hits in Words(all_words(alphabet, length, False)).hits(matched.letters, matched.pieces, 1):
        cells = 2 * np.repeat(np.arange(hits.lanes), np.diff(hits.bounds)) + (hits.pieces >= matched.inputs)
        parts.append(np.bincount(cells, hits.values * weights[hits.pieces], 2 * hits.lanes))
    return np.concatenate(parts).reshape(-1, 2).T.astype(float)


def strand_words(letters: Letters, alphabet: Alphabet, length: int) -> Floats:
    """The counts of words as [strand, word]."""
    batches = Words(all_words(alphabet, length, False)).hits(letters, uncut_records(letters), 1)
    counts = np.concatenate([hits.totals[:, 0] for hits in batches])
    return np.array([counts, counts[reverse_complements(alphabet, length)]], float)


def log_odds(words: Floats, alphabet: Alphabet, span: int, laws: Callable[[Null], Iterable[CountLaws]]) -> Floats:
    """The logarithm of the ratio of each row's mean counts under the two sides' chains. It is nan beyond a limit."""
    means = []
    for counts in words:
        table = counts.reshape(1, -1, alphabet.size) + _PSEUDOCOUNT
        chain = MarkovChain(table / table.sum(axis=2, keepdims=True))
        background, runs = Background(chain.order, 1, [chain], Layout()), single_run(span + 100, Rules())
        null = Null(alphabet, background, runs, Rules(), observed_start=False, max_states=limits.STATES)
        means.append(np.concatenate([batch.bare_means() for batch in laws(null)]))
    own, other = np.log(np.maximum(means, 1e-300))
    return np.asarray(np.clip(own - other, -_WIDEST, _WIDEST))
