"""Karlin and Altschul's test on the sum of a record's best segments."""

import numpy as np

from spatt.arrays import Floats, Ints

_ROWS_AT_ONCE = 4096  # a bound on memory
_LOG_RANGE, _NODES = 25, 40  # guesses: how far below its peak the integrand matters; Gauss-Legendre nodes a panel
_UNDERFLOW = 1e-290  # a bound: near where doubles begin to lose digits


def sum_log_pvalues(ranks: Ints, totals: Floats) -> Floats:
    """log P(T_k ≥ total), where T_k is the sum of the k best normalised scores, −log(hazard). Right to about 1e-7.

    High segments come as a Poisson process, so T_k = G − k log Γ, with G and Γ independent gamma variables of shapes k
    and k + 1. What is left is an integral over x = log Γ of a log-concave function.
    """
    log_pvalues = np.where(totals > 0, -np.inf, 0.0)
    rows = np.flatnonzero(np.isfinite(totals))
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        part = rows[first : first + _ROWS_AT_ONCE]
        log_pvalues[part] = _integral(ranks[part, None].astype(float), totals[part, None])
    return log_pvalues


def _integral(k: Floats, total: Floats) -> Floats:
    from scipy.special import gammaln, logsumexp

    def integrand(x: Floats) -> Floats:
        return np.asarray((k + 1) * x - np.exp(x) - gammaln(k + 1) + _log_gamma_tail(k, total + k * x))

    low, high = np.full_like(k, -30.0), np.log(2 * k + 60)
    for _ in range(3):
        grid = low + (high - low) * np.linspace(0, 1, 17)
        values = integrand(grid)
        matters = values > values.max(axis=1, keepdims=True) - _LOG_RANGE
        margin = (high - low) / 16
        low = np.where(matters, grid, np.inf).min(axis=1, keepdims=True) - margin
        high = np.where(matters, grid, -np.inf).max(axis=1, keepdims=True) + margin
    # The integrand has a kink where G's tail leaves 1, and a bend where that of Γ sets in.
    bends = np.clip(np.hstack([-total / k, np.zeros_like(k)]), low, high)
    edges = np.sort(np.hstack([low, bends, high]), axis=1)[:, :, None]
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    halves = np.diff(edges, axis=1) / 2
    points = (edges[:, :-1] + halves * (nodes + 1)).reshape(len(k), -1)
    return np.asarray(logsumexp(integrand(points), axis=1, b=(halves * weights).reshape(len(k), -1)))


def _log_gamma_tail(shape: Floats, x: Floats) -> Floats:
    """log P(Gamma(k) > x), for a shape k. Where that underflows, it is the density × (1 + (k − 1)/x + …)."""
    from scipy.special import gammaincc, gammaln

    tails = gammaincc(shape, np.maximum(x, 0))
    deep = tails < _UNDERFLOW
    logs: Floats = np.log(np.maximum(tails, _UNDERFLOW))
    k, x = np.broadcast_to(shape, x.shape)[deep], x[deep]
    term, series, index = np.ones(len(x)), np.ones(len(x)), 1
    while term.max(initial=0) > 1e-12:
        term *= (k - index) / x
        series += term
        index += 1
    logs[deep] = (k - 1) * np.log(x) - x - gammaln(k) + np.log(series)
    return logs
