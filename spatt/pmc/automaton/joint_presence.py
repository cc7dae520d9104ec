"""Under --presence and --given, the chances that a record holds neither pattern, only one, or both.

They are differences of the chances that it lacks one or both. Those cancel if one pattern is far rarer than the other.
"""

from collections.abc import Callable, Iterable

import numpy as np

from spatt.arrays import Bools, Floats, Ints
from spatt.counting.runs import Runs
from spatt.pmc.automaton.chain_law import ChainLaw

_LOG_ROUNDING = np.log(1e-13)  # a bound on the relative error of the logarithm of a chance
_LOG_ALLOWED = np.log(1e-7)  # a bound on that of a chance
_LOG_MARGIN = np.log(10)  # a guess: a difference within so many times its error is of two events that are the same


def joint_chances(law: ChainLaw, runs: Runs, by_recursion: Callable[[Ints], Iterable[Floats]]) -> Floats:
    """In logarithms, as [record, (neither, only the pattern, only the other, both)].

    `by_recursion` gives those of some records, each as [holds the pattern, holds the other].
    """
    assert runs.records is not None
    bounds, kinds, _ = runs.records
    by_run = np.zeros(len(runs.kinds), complex)
    law.record_runs(by_run)

    def log_absent(theta: float, given_theta: float) -> Floats:
        failed = np.isnan(law.joint(theta, np.array([given_theta], complex))[0]) or law.doubt > 0
        return np.add.reduceat(by_run.real[kinds], bounds[:-1]) + (np.nan if failed else 0)

    with np.errstate(all="ignore"):
        chances, is_sure = _by_differences(log_absent(-np.inf, 0), log_absent(0, -np.inf), log_absent(-np.inf, -np.inf))
    if len(unsure := np.flatnonzero(~is_sure)):
        chances[unsure] = [each.T.ravel() for each in by_recursion(unsure)]
    return chances


def _by_differences(no_pattern: Floats, no_given: Floats, neither: Floats) -> tuple[Floats, Bools]:
    def error(log: Floats) -> Floats:
        return np.where(log == -np.inf, -np.inf, log + np.log(np.abs(log)) + _LOG_ROUNDING)

    pattern, given = np.log(-np.expm1(no_pattern)), np.log(-np.expm1(no_given))
    first_error, second_error = (np.logaddexp(error(each), error(neither)) for each in (no_given, no_pattern))
    only_pattern, first = _difference(no_given, neither, first_error, np.minimum(pattern, no_given))
    only_given, second = _difference(no_pattern, neither, second_error, np.minimum(given, no_pattern))
    third_error = np.logaddexp(first_error, pattern + _LOG_ROUNDING)
    both, third = _difference(pattern, only_pattern, third_error, np.minimum(pattern, given))
    is_known = ~np.isnan(no_pattern + no_given + neither)
    return np.stack([neither, only_pattern, only_given, both], axis=1), is_known & first & second & third


def _difference(larger: Floats, smaller: Floats, error: Floats, most: Floats) -> tuple[Floats, Bools]:
    """Of two chances, and whether it is sure. It has that `error` and is at `most` a third. All are logarithms."""
    difference = larger + np.log(-np.expm1(smaller - larger))
    is_visible = (difference > error + _LOG_MARGIN) & (most > -np.inf)
    is_sure = (error <= _LOG_ALLOWED + np.where(is_visible, difference, most)) | (most == -np.inf)
    return np.where(is_visible, difference, -np.inf), is_sure
