"""The Gaussian approximation given the counts of the words less their last letter (Prum, Rodolphe and de Turckheim)."""

import numpy as np

from spatt.arrays import Bools, Ints, sums_by
from spatt.methods.gaussian import from_moments
from spatt.methods.judgement import PLAIN_COUNTS, Judgement, Method, Scope, Tail
from spatt.patterns.families import matching_words
from spatt.pmc.null import CountLaws


def _judge(laws: CountLaws, observed: Ints, tail: Tail) -> Judgement:
    """Within a context seen N times, the next letters are dealt at random among the prefixes that end with it.

    A word whose prefix is seen n times, and whose last letter has the share p, has the mean n p and the variance
    n p (1 − p) (1 − n / N). Two words of one context have the covariance of that deal. A prefix or a context counts
    only where a letter follows it.
    """
    counts, order, length = laws.null.fitted_counts, laws.null.background.order, laws.shortest
    assert counts is not None
    if length <= order + 1:
        return from_moments(observed, observed.astype(float), np.zeros(len(observed)), tail)
    whole, fitted = (counts.of_length(each).reshape(-1, counts.letters) for each in (length, order + 1))
    rows, prefixes, lasts = _prefixes(laws, counts.letters)
    seen, contexts = whole[prefixes].sum(axis=1), prefixes % len(fitted)
    totals = np.maximum(1, fitted[contexts].sum(axis=1))
    shares = fitted[contexts] / totals[:, None]
    chances = (shares * lasts).sum(axis=1)
    means = sums_by(rows, seen * chances, len(observed))
    variances = sums_by(rows, seen * chances * (1 - chances), len(observed))
    _, firsts, deals = np.unique(rows * len(fitted) + contexts, return_index=True, return_inverse=True)
    for letter, share in enumerate(shares[firsts].T):
        excess = np.bincount(deals, seen * (lasts[:, letter] - chances))
        variances -= np.bincount(rows[firsts], share * excess**2 / totals[firsts], len(observed))
    return from_moments(observed, means, variances, tail)


def _prefixes(laws: CountLaws, letters: int) -> tuple[Ints, Ints, Bools]:
    """Each distinct prefix of each row: the row, the prefix, and which last letters complete it."""
    if (families := laws.families) is None:
        lasts = matching_words(next(laws.patterns()), letters).reshape(-1, letters)
        prefixes = np.flatnonzero(lasts.any(axis=1))
        return np.zeros_like(prefixes), prefixes, lasts[prefixes]
    rows, prefixes = np.arange(len(families.words)), families.words // letters
    lasts = np.eye(letters, dtype=bool)[families.words % letters]
    if families.partners is None:
        return rows, prefixes, lasts
    others = np.eye(letters, dtype=bool)[families.partners % letters]
    apart = families.partners // letters != prefixes
    return (
        np.concatenate([rows, rows[apart]]),
        np.concatenate([prefixes, families.partners[apart] // letters]),
        np.concatenate([lasts | others & ~apart[:, None], others[apart]]),
    )


_SCOPE = Scope(
    "--variance martingale",
    PLAIN_COUNTS,
    "it rests on the input's plain word counts; use --variance markov",
    dict.fromkeys(["nobs", "a spacer", "several lengths"], "use --variance conditional"),
    needs_words=True,
    fixes_counts=True,
)
MARTINGALE = Method(_SCOPE, _judge, ("sd", "z"))
