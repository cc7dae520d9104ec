"""The Gaussian approximation, without a continuity correction."""

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.methods.closed_forms import normal_log_tails
from spatt.methods.judgement import ANY_LAW, Judgement, Method, Scope, Tail, upper_tails
from spatt.pmc.null import CountLaws


def from_moments(observed: Ints, expected: Floats, variances: Floats, tail: Tail, rounding: float = 1e-12) -> Judgement:
    """A variance under `rounding` × the mean is that of a count that the model fixes."""
    over, deviations = upper_tails(observed, expected, tail), observed - expected
    fixed = variances <= rounding * expected
    as_fixed = fixed & (np.abs(deviations) <= 1e-9 * expected)
    sd = np.sqrt(np.where(fixed, 0, variances))
    with np.errstate(all="ignore"):
        z = np.where(as_fixed, 0, deviations / sd)
    log_pvalue = np.where(as_fixed, 0, normal_log_tails(np.where(over, z, -z)))
    return Judgement(expected, log_pvalue, over, {"sd": sd, "z": z})


def _judge(laws: CountLaws, observed: Ints, tail: Tail) -> Judgement:
    return from_moments(observed, laws.means(), laws.variances(), tail, 0 if laws.null.rules.presence else 1e-12)


GAUSSIAN = Method(Scope("gaussian", ANY_LAW), _judge, ("sd", "z"), needs_law=True)
