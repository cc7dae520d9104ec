"""The binomial approximation: each place where the shortest match fits is an independent trial."""

from functools import partial
from typing import Any

import numpy as np

from spatt.arrays import Bools, Floats, Ints
from spatt.methods.closed_forms import binomial_log_tails
from spatt.methods.judgement import ANY_LAW, Judgement, Method, Scope, Tail, upper_tails
from spatt.pmc.null import CountLaws


def _judge(laws: CountLaws, observed: Ints, tail: Tail) -> Judgement:
    expected = laws.bare_means()
    over = upper_tails(observed, expected, tail)
    trials = laws.null.trials(laws.shortest)
    if laws.null.rules.presence and (expected > 0.999 * trials).any():
        kernel = partial(_by_absences, trials, laws.null.roomy_records(laws.shortest))
        return Judgement(expected, laws.tails(kernel, observed, over, exactly=False), over)
    if np.ndim(trials):  # each row is a unit
        logs = np.empty(laws.rows)
        for own in set(np.asarray(trials).tolist()):
            rows = np.equal(trials, own)
            logs[rows] = binomial_log_tails(observed[rows], own, expected[rows], over[rows])
        return Judgement(expected, logs, over)
    return Judgement(expected, binomial_log_tails(observed, trials, expected, over), over)


def _by_absences(trials: int, roomy: Bools, law: Any, counts: Ints, means: Floats, upper: Bools) -> Floats:
    """Where nearly every record should have the pattern, count those that lack it: their mean keeps its digits."""
    log_means, absences = law.log_absences(roomy), trials - counts
    floored = np.maximum(log_means, -600)
    logs = binomial_log_tails(absences, trials, np.exp(floored), ~upper)
    # Below the floor, the tail of k absences or more is proportional to the mean to the power k.
    some = ~upper & (absences > 0)
    logs[some] += absences[some] * (log_means - floored)[some]
    return np.where(means > trials / 2, logs, binomial_log_tails(counts, trials, means, upper))


BINOMIAL = Method(Scope("sspatt", ANY_LAW), _judge, has_true_tails=True)
