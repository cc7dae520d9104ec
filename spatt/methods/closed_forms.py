# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""Binomial and normal probabilities in logarithms. SciPy's binomial tails underflow, and it is slow to import."""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, M_PI, NAN, erfc, exp, fabs, lgamma, log, log1p, sqrt

from spatt.arrays import Bools, Floats, Ints

# Bounds: with a smaller count and mean, and more trials, the plain form of a log-probability is within 2e-13.
_FEW = cython.declare(cython.int, 64)
_MANY_TRIALS = cython.declare(cython.int, 1000)


def normal_log_tails(scores: Floats) -> Floats:
    """log P(Z ≥ z), to a relative 1e-14."""
    logs: cython.double[::1] = np.array(scores, float)
    with cython.nogil:
        for row in range(logs.shape[0]):
            z: cython.double = logs[row]
            if z < 0:
                logs[row] = log1p(-erfc(-z / sqrt(2)) / 2)
            elif z < 35:  # a bound: erfc underflows soon after, and the asymptotic series takes over
                logs[row] = log(erfc(z / sqrt(2)) / 2)
            else:
                u: cython.double = 1 / (z * z)
                logs[row] = -z * z / 2 - log(z * sqrt(2 * M_PI)) + log1p(-u * (1 - 3 * u * (1 - 5 * u * (1 - 7 * u))))
    return np.asarray(logs)


def binomial_log_points(counts: Ints, trials: cython.double, means: Floats) -> Floats:
    """log P(N = count)."""
    observed: cython.const[cython.longlong][:] = counts
    logs: cython.double[::1] = np.array(means, float)
    for row in range(logs.shape[0]):
        logs[row] = _log_point(observed[row], trials, min(logs[row], trials))
    return np.asarray(logs)


def binomial_log_tails(counts: Ints, trials: cython.double, means: Floats, upper: Bools) -> Floats:
    """log P(N ≥ count) or log P(N ≤ count): the smaller tail is summed from its largest term, to a relative 1e-12."""
    observed: cython.const[cython.longlong][:] = counts
    is_upper: cython.const[cython.uchar][:] = upper.view(np.uint8)
    logs: cython.double[::1] = np.array(means, float)
    # For rare words, log(C(trials, count) / trials^count) serves all the rows with that count.
    ways = cython.declare(cython.double[64])
    ways[0] = 0
    count: cython.int
    for count in range(1, _FEW if trials > _MANY_TRIALS else 0):
        ways[count] = ways[count - 1] + log((1 - (count - 1) / trials) / count)
    with cython.nogil:
        for row in range(logs.shape[0]):
            side: cython.int = 1 if is_upper[row] else -1
            mean: cython.double = min(logs[row], trials)
            if logs[row] != logs[row]:
                logs[row] = NAN
            elif side * (observed[row] - mean) <= -0.5:
                logs[row] = log1p(-exp(_log_small_tail(observed[row] - side, trials, mean, -side, ways)))
            else:
                logs[row] = _log_small_tail(observed[row], trials, mean, side, ways)
    return np.asarray(logs)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _log_small_tail(
    count: cython.double, trials: cython.double, mean: cython.double, side: cython.int, ways: cython.p_double
) -> cython.double:
    if (count <= 0 and side > 0) or (count >= trials and side < 0):
        return 0
    first: cython.double
    if 0 < count < _FEW and 0 < mean < _FEW and trials > _MANY_TRIALS:
        first = ways[cython.cast(cython.int, count)] + count * log(mean) + (trials - count) * _log1p(-mean / trials)
    else:
        first = _log_point(count, trials, mean)
    if first == -INFINITY:
        return first
    # Each term is the last times odds × ahead / (behind + 1).
    odds: cython.double = mean / (trials - mean) if side > 0 else (trials - mean) / mean
    ahead: cython.double = trials - count if side > 0 else count
    behind: cython.double = trials - ahead
    term: cython.double = 1
    total: cython.double = 1
    while ahead > 0 and term > 1e-13 * total:
        behind += 1
        term *= odds * ahead / behind
        ahead -= 1
        total += term
    return min(0.0, first + log(total))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _log_point(count: cython.double, trials: cython.double, mean: cython.double) -> cython.double:
    """log P(N = count), in Stirling's form, in which no two huge terms cancel however many the trials."""
    if count < 0 or count > trials or (mean == 0 and count > 0) or (mean == trials and count < trials):
        return -INFINITY
    if count == 0:
        return trials * _log1p(-mean / trials) if mean else 0
    if count == trials:
        return trials * log(mean / trials)
    others: cython.double = trials - count
    deviance: cython.double = count * _log_ratio(count, mean, count - mean)
    deviance += others * _log_ratio(others, trials - mean, mean - count)
    remainders: cython.double = _stirling_remainder(trials) - _stirling_remainder(count) - _stirling_remainder(others)
    return remainders - deviance - log(2 * M_PI * count * others / trials) / 2


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _log_ratio(count: cython.double, mean: cython.double, difference: cython.double) -> cython.double:
    return _log1p(difference / mean) if fabs(difference) < mean / 2 else log(count / mean)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _log1p(x: cython.double) -> cython.double:
    """Most shares of a genome are so small that four terms reach the rounding, in a fraction of libm's time."""
    return x - x * x * (1.0 / 2 - x * (1.0 / 3 - x * 0.25)) if fabs(x) < 1e-4 else log1p(x)


_SMALL_REMAINDERS = cython.declare(cython.double[32])
for _count in range(1, 32):
    _SMALL_REMAINDERS[_count] = lgamma(_count + 1) - (_count + 0.5) * log(_count) + _count - log(2 * M_PI) / 2


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _stirling_remainder(count: cython.double) -> cython.double:
    """log n! - log(√(2πn) (n/e)^n)."""
    if count < 32:
        return _SMALL_REMAINDERS[cython.cast(cython.int, count)]
    u: cython.double = 1 / (count * count)
    return (1.0 / 12 - u * (1.0 / 360 - u * (1.0 / 1260 - u / 1680))) / count
