# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, has-type, attr-defined"
"""The rest of a slow sweep, from the few eigenvectors that are left in its vector (Arnoldi's method).

A chain of high order that was fitted on a long repeat, such as a telomere, takes thousands of steps to forget, and is
too large to square. But after a hundred steps only the repeat's few slow modes are left beside the leading one.
"""

import cython
import numpy as np
from cython.cimports.libc.string import memcpy
from cython.cimports.spatt.pmc.automaton.sweep import Sweep

from spatt.arrays import Complexes, Ints
from spatt.pmc.pgf.law import clog1p

_MOST_MODES = 32  # a guess: with more, sweeping on is about as quick
_LOG_OF_NOTHING = -700.0  # a bound: it stands for log 0, which 0 steps could not multiply
_NEARLY_ENOUGH = 1e-15  # a guess, which saves looking at too few modes
_MOST_LEFT_OUT = 1e-11  # a bound on the error of a logarithm, apart from rounding


def logs_ahead(sweep: Sweep, table: cython.const[cython.double][:, ::1], starts: Ints, steps: Ints) -> Complexes | None:
    """What `log_mean` would give for each start after so many more steps, or None if too many modes are left.

    Its rounding is unchecked. The sweep stays as it was.
    """
    vector: cython.doublecomplex[::1] = np.empty(sweep.states, np.complex128)
    memcpy(cython.address(vector[0]), sweep.values, 16 * sweep.states)
    base: cython.double = sweep.base
    sweep.base = 0
    try:
        with np.errstate(all="ignore"):
            return _logs_ahead(sweep, table, np.asarray(vector) + base, starts, steps)
    finally:
        sweep.base = base
        memcpy(sweep.values, cython.address(vector[0]), 16 * sweep.states)


def _logs_ahead(
    sweep: Sweep, table: cython.const[cython.double][:, ::1], first: Complexes, starts: Ints, steps: Ints
) -> Complexes | None:
    distinct, start_of = np.unique(starts, return_inverse=True)
    own_starts: cython.const[cython.longlong][::1] = distinct
    means: cython.doublecomplex[:, ::1] = np.empty((len(distinct), _MOST_MODES), np.complex128)
    # Each state is measured by its own size, as one that is far smaller than the rest may matter as much.
    sizes = np.abs(first)
    sizes[sizes == 0] = 1
    basis, matrix = (
        np.empty((_MOST_MODES + 1, sweep.states), complex),
        np.zeros((_MOST_MODES + 1, _MOST_MODES), complex),
    )
    length = np.linalg.norm(first / sizes)
    basis[0] = first / sizes / length
    mode: cython.Py_ssize_t
    for mode in range(_MOST_MODES):
        vector: cython.doublecomplex[::1] = basis[mode] * sizes
        with cython.nogil:
            memcpy(sweep.values, cython.address(vector[0]), 16 * sweep.states)
            for index in range(own_starts.shape[0]):
                means[index, mode] = sweep.mean(own_starts[index])
            sweep.step(cython.address(table[0, 0]))
            memcpy(cython.address(vector[0]), sweep.values, 16 * sweep.states)
        # The matrix is that of a step's change, so that an eigenvalue near 1 keeps more of its digits.
        rest, known = np.asarray(vector) / sizes - basis[mode], basis[: mode + 1]
        for _ in range(2):  # once is not enough when nearly all of it cancels
            parts = (known @ rest.conj()).conj()
            rest -= parts @ known
            matrix[: mode + 1, mode] += parts
        matrix[mode + 1, mode] = left = np.linalg.norm(rest)
        basis[mode + 1] = rest / left
        if not np.isfinite(left):
            return None
        # This product is what the modes leave of the first vector. Until it is small, they cannot be enough.
        if np.abs(matrix.diagonal(-1)[: mode + 1] / (1 + matrix[0, 0])).prod() <= _NEARLY_ENOUGH:
            own_means = length * np.asarray(means)[start_of, : mode + 1]
            logs, error = _powers(matrix[: mode + 1, : mode + 1], float(length * left), own_means, steps)
            if error <= _MOST_LEFT_OUT:
                return logs
        if not left:
            break
    return None


def _powers(matrix: Complexes, left: float, means: Complexes, steps: Ints) -> tuple[Complexes | None, float]:
    """The logarithm of each row of `means` · (1 + matrix)^steps · (1, 0, ...), and a guess above their largest error.

    Each step leaves out `left` times the last coordinate, and that then grows at most as the largest mode does.
    """
    try:
        changes, vectors = np.linalg.eig(matrix)
        modes = vectors * np.linalg.inv(vectors)[:, 0]
    except np.linalg.LinAlgError:
        return None, np.inf
    rates = np.array([clog1p(change) if change != -1 else _LOG_OF_NOTHING for change in changes])
    weights, powers, fastest = means @ modes, steps[:, None] * rates, rates.real.max()
    # The largest term gives the logarithm its branch, which then changes smoothly with z.
    leading = powers[np.arange(len(steps)), (powers.real + np.log(np.abs(weights))).argmax(axis=1)]
    logs = leading + np.log((weights * np.exp(powers - leading[:, None])).sum(axis=1))
    lifetimes = np.minimum(steps.max(), 1 / np.abs(np.expm1(rates.real - fastest)))
    shortfall = np.exp((steps - 1) * fastest - logs.real) * np.abs(weights.sum(axis=1))
    return logs, left * (np.abs(modes[len(modes) - 1]) @ lifetimes) * shortfall.max()
