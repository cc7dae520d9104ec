"""The binomial approximation, and how far its score could move because the model was estimated (Nuel, 2006)."""

import math
from weakref import WeakKeyDictionary

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.errors import LimitError
from spatt.methods.binomial import BINOMIAL
from spatt.methods.judgement import Judgement, Method, Tail
from spatt.patterns.families import WordFamilies
from spatt.patterns.pattern import Pattern
from spatt.pmc.coverage import Flow, has_coverage
from spatt.pmc.estimation import PatternFlow, fitted_words
from spatt.pmc.mixing import mixing_steps
from spatt.pmc.null import CountLaws, Null

_MOST_STEPS = 20_000
_flows: WeakKeyDictionary[Null, tuple[Flow, int | None]] = WeakKeyDictionary()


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


def _relative_errors(laws: CountLaws) -> Floats:
    null, subject, chain = laws.null, laws.subject, laws.null.only_chain
    assert chain is not None
    if not null.fitted_words:  # a one-letter pattern is judged under the uniform model
        return np.array(0.0)
    if null not in _flows:
        stationary = Flow(chain.stationary[0], chain.word_probabilities(chain.order + 1)[0])
        _flows[null] = stationary, mixing_steps(chain, 1e-9, _MOST_STEPS)
    flow, mixing = _flows[null]
    if mixing is None:
        laws.failures.append(LimitError("the model is periodic, or nearly so, which leaves no score_sd; lower -m"))
        return np.array(np.nan)

    def by_automaton(pattern: Pattern) -> tuple[float, float]:
        try:
            own = PatternFlow(flow, pattern, null.max_states)
        except LimitError as error:
            laws.failures[:] = laws.failures or [LimitError(f"pattern {pattern.label!r}: {error}")]
            return np.nan, np.nan
        return own.means.sum(), own.fitted_variance(mixing)

    if isinstance(subject, WordFamilies) and has_coverage(flow, subject):
        means, variances = fitted_words(flow, chain, mixing, subject)
    else:
        patterns = map(subject.pattern, range(len(subject.words))) if isinstance(subject, WordFamilies) else [subject]
        means, variances = np.transpose(list(map(by_automaton, patterns)))
    deviations = np.sqrt(np.maximum(variances, 0) / null.fitted_words)
    return np.asarray(deviations / np.where(means == 0, 1, means))


SENSITIVITY = Method("--sensitivity", _judge, ("score_sd",))
