"""The binomial approximation, and how far its score could move because the model was estimated (Nuel, 2006)."""

import math

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.errors import LimitError
from spatt.methods.binomial import BINOMIAL
from spatt.methods.judgement import PLAIN_COUNTS, Judgement, Method, Scope, Tail
from spatt.patterns.pattern import Pattern
from spatt.pmc.mixing import mixing_steps
from spatt.pmc.null import CountLaws, Null
from spatt.pmc.shuffle.coverage import Flow, has_coverage
from spatt.pmc.shuffle.estimation import PatternFlow, fitted_words

_MOST_STEPS = 20_000  # a guess: a chain that has not mixed by then is taken for periodic


def _judge(laws: CountLaws, observed: Ints, tail: Tail) -> Judgement:
    """By the delta method, score_sd = |d score / d log p| × the standard deviation of log p, for a trial's chance p.

    The slope of the log of the upper tail is n P(N = n) / P(N ≥ n), and that of the lower is
    (trials − n) p / (1 − p) × P(N = n) / P(N ≤ n).
    """
    from scipy.special import betaln, xlog1py, xlogy

    judged, trials = BINOMIAL.judge(laws, observed, tail), laws.null.trials(laws.shortest)
    chances, misses = np.minimum(1, judged.expected / max(trials, 1)), np.maximum(0, trials - observed)
    with np.errstate(divide="ignore", invalid="ignore"):
        log_masses = xlogy(observed, chances) + xlog1py(misses, -chances) - betaln(observed + 1, misses + 1)
        slopes = np.exp(log_masses - judged.log_pvalue) / (trials + 1)
        slopes *= np.where(judged.over, observed, misses * chances / (1 - chances))
    score_sd = np.where(judged.log_pvalue == 0, 0, slopes * _relative_errors(laws) / math.log(10))
    return judged._replace(extras={"score_sd": np.where(np.isinf(judged.log_pvalue), np.nan, score_sd)})


def _stationary_flow(null: Null) -> tuple[Flow, int | None, float]:
    """With the steps that the chain takes to mix, and the number of words that it was fitted on."""
    chain = null.only_chain
    assert chain is not None
    flow = Flow(chain.stationary[0], chain.word_probabilities(chain.order + 1)[0])
    return flow, mixing_steps(chain, 1e-9, _MOST_STEPS), null.fitted_words()


def _relative_errors(laws: CountLaws) -> Floats:
    null, families, chain = laws.null, laws.families, laws.null.only_chain
    assert chain is not None
    flow, mixing, fitted = null.shared(_stationary_flow)
    if not fitted:  # a one-letter pattern is judged under the uniform model
        return np.array(0.0)
    if mixing is None:
        laws.failures.append(LimitError("the model is periodic, or nearly so, which leaves no score_sd; lower -m"))
        return np.array(np.nan)

    def by_automaton(pattern: Pattern) -> float:
        try:
            own = PatternFlow(flow, pattern, null.max_states)
        except LimitError as error:
            laws.failures[:] = laws.failures or [LimitError(f"pattern {pattern.label!r}: {error}")]
            return np.nan
        return own.relative_fitted_variance(mixing)

    if families is None or not has_coverage(flow, families):
        return np.sqrt([by_automaton(pattern) / fitted for pattern in laws.patterns()])
    means, variances = fitted_words(flow, chain, mixing, families)
    deviations = np.sqrt(np.maximum(variances, 0) / fitted)
    return np.asarray(deviations / np.where(means == 0, 1, means))


_TAKES = PLAIN_COUNTS | {"background", "seqlen", "nobs", "a spacer", "several lengths"}
_CURE = "it needs a plain count under one full chain, fitted by plain counting; leave one out"
SENSITIVITY = Method(Scope("--sensitivity", _TAKES, _CURE), _judge, ("score_sd",))
