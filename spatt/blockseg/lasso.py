# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""The lasso, min ½‖Y − Xβ‖² + λ‖β‖₁, whose variable (r, c) adds a constant to every cell (i ≥ r, j ≥ c).

X is never built. XᵀY is the suffix sums of Y, and on n × p cells
(XᵀX)[(r, c), (i, j)] = (n − max(r, i)) (p − max(c, j)).
"""

import cython
import numpy as np
from cython.cimports.libc.math import fabs, hypot, sqrt

from spatt.arrays import Floats, Ints

_ROUNDING = cython.declare(cython.double, 1e-13)  # a guess at the relative error of a long sum: 450 ulps
_SCANS = cython.declare(cython.Py_ssize_t, 100_000)  # a bound: each lowers the objective, unless rounding undoes it


@cython.final
@cython.cclass
class Lasso:
    """An active-set solver that starts each λ from the solution at the last one.

    The optimality conditions hold within `tolerance`, which is 1e-13 of the terms that cancel in Xᵀ residual.
    """

    tolerance = cython.declare(cython.double, visibility="readonly")
    height: cython.Py_ssize_t
    width: cython.Py_ssize_t
    size: cython.Py_ssize_t
    largest_sum: cython.double
    sums: cython.double[:, ::1]
    cholesky: cython.double[:, ::1]
    rows: cython.longlong[::1]
    columns: cython.longlong[::1]
    signs: cython.double[::1]
    coefficients: cython.double[::1]
    target: cython.double[::1]
    fit: cython.double[::1]
    slope: cython.double[::1]
    has_variable: cython.uchar[::1]
    is_suspect: cython.uchar[::1]
    worst: cython.double[::1]
    worst_rows: cython.longlong[::1]
    worst_columns: cython.longlong[::1]

    def __init__(self, matrix: Floats, capacity: int, bands: int) -> None:
        """At most `capacity` variables can be active. One scan can add one from each of `bands` bands of rows."""
        sums = np.empty(matrix.shape)
        np.cumsum(matrix[::-1, ::-1], axis=1, out=sums[::-1, ::-1])
        self.sums = sums
        self.height, self.width = matrix.shape
        row: cython.Py_ssize_t
        column: cython.Py_ssize_t
        for row in range(self.height - 2, -1, -1):
            for column in range(self.width):
                self.sums[row, column] += self.sums[row + 1, column]
        self.largest_sum = max(sums.max(), -sums.min())
        self.tolerance = _ROUNDING * self.largest_sum
        self.cholesky = np.empty((capacity, capacity))
        self.rows, self.columns = np.empty((2, capacity), np.int64)
        self.signs, self.coefficients, self.target = np.empty((3, capacity))
        self.fit, self.slope = np.empty((2, self.width))
        self.has_variable, self.is_suspect = np.empty((2, self.height), np.uint8)
        self.worst = np.empty(bands)
        self.worst_rows, self.worst_columns = np.empty((2, bands), np.int64)

    def active(self) -> tuple[Ints, Ints, Floats]:
        """The rows, columns and signs of the active variables."""
        return np.array(self.rows[: self.size]), np.array(self.columns[: self.size]), np.array(self.signs[: self.size])

    def line(self) -> tuple[Floats, Floats]:
        """b and w such that β = b − λw for as long as the active variables stay the same."""
        self._aim(0.0)
        intercepts = np.array(self.target[: self.size])
        self.target[: self.size] = self.signs[: self.size]
        self._divide_by_gram()
        return intercepts, np.array(self.target[: self.size])

    def strongest(self, coefficients: Floats, bound: float, again: bool) -> tuple[int, int, float] | None:
        """The row, column and value of the largest |Xᵀ residual| at these coefficients, if it is above `bound`.

        With `again`, only the rows that were above the bound last time are looked at.
        """
        if not again:
            self.is_suspect[:] = 1
        self._scan(coefficients, bound)
        band: cython.Py_ssize_t = np.abs(self.worst).argmax()
        return (self.worst_rows[band], self.worst_columns[band], self.worst[band]) if self.worst[band] else None

    def solve(self, penalty: cython.double) -> bool:
        """Minimise at λ = `penalty`, by adding each band's least optimal variable in turn. False if it cannot."""
        band: cython.Py_ssize_t
        k: cython.Py_ssize_t
        added: cython.bint = True
        scans: cython.Py_ssize_t = 0
        with cython.nogil:
            self._descend(penalty)
            while added and scans < _SCANS:
                scans += 1
                self.is_suspect[:] = 1
                self._scan(self.coefficients, penalty + self.tolerance)
                added = False
                for band in range(self.worst.shape[0]):
                    if self.worst[band] == 0:
                        continue
                    row: cython.longlong = self.worst_rows[band]
                    column: cython.longlong = self.worst_columns[band]
                    correlation: cython.double = self.sums[row, column]
                    for k in range(self.size):
                        correlation -= self.coefficients[k] * self._gram(k, row, column)
                    if fabs(correlation) > penalty + self.tolerance:
                        if self.size == self.rows.shape[0]:
                            with cython.gil:
                                return False
                        self._add(row, column, 1.0 if correlation > 0 else -1.0)
                        self._descend(penalty)
                        added = True
        return not added

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _descend(self, penalty: cython.double) -> cython.void:
        """Move to the best coefficients of the present signs, and drop each variable that reaches 0 on the way."""
        k: cython.Py_ssize_t
        while True:
            self._aim(penalty)
            share: cython.double = 1.0
            blocking: cython.Py_ssize_t = -1
            for k in range(self.size):
                if self.target[k] * self.signs[k] < 0:
                    reach: cython.double = self.coefficients[k] / (self.coefficients[k] - self.target[k])
                    if reach <= share:
                        share, blocking = reach, k
            for k in range(self.size):
                self.coefficients[k] = (1 - share) * self.coefficients[k] + share * self.target[k]
            if blocking < 0:
                break
            self._drop(blocking)
        terms: cython.double = self.largest_sum
        for k in range(self.size):
            terms += fabs(self.coefficients[k]) * self._gram(k, 0, 0)
        self.tolerance = _ROUNDING * terms

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _scan(self, coefficients: cython.double[::1], bound: cython.double) -> cython.void:
        """Find each band's largest |Xᵀ residual| above `bound`, in the suspect rows; 0 if there is none.

        From one row to the one above, XᵀXβ grows by a slope that changes only where a row has a variable.
        """
        fit: cython.p_double = cython.address(self.fit[0])
        slope: cython.p_double = cython.address(self.slope[0])
        k: cython.Py_ssize_t
        row: cython.Py_ssize_t
        column: cython.Py_ssize_t
        self.worst[:] = 0.0
        self.fit[:] = 0.0
        self.slope[:] = 0.0
        self.has_variable[:] = 0
        for k in range(self.size):
            self.has_variable[self.rows[k]] = 1
            _add_ramp(slope, self.width, self.columns[k], coefficients[k])
        base: cython.Py_ssize_t = self.height
        for row in range(self.height - 1, -1, -1):
            sums: cython.p_double = cython.address(self.sums[row, 0])
            rise: cython.double = base - row
            band: cython.Py_ssize_t = row * self.worst.shape[0] // self.height
            self.is_suspect[row] = self.is_suspect[row] and _exceeds(sums, fit, slope, rise, self.width, bound)
            worst: cython.double = max(bound, fabs(self.worst[band]))
            if self.is_suspect[row] and _exceeds(sums, fit, slope, rise, self.width, worst):
                for column in range(self.width):
                    correlation: cython.double = sums[column] - fit[column] - rise * slope[column]
                    if fabs(correlation) > worst:
                        worst = fabs(correlation)
                        self.worst[band], self.worst_rows[band], self.worst_columns[band] = correlation, row, column
            if self.has_variable[row]:
                base = row
                for column in range(self.width):
                    fit[column] += rise * slope[column]
                for k in range(self.size):
                    if self.rows[k] == row:
                        _add_ramp(slope, self.width, self.columns[k], -coefficients[k])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _gram(self, k: cython.Py_ssize_t, row: cython.longlong, column: cython.longlong) -> cython.double:
        return (self.height - max(self.rows[k], row)) * (self.width - max(self.columns[k], column))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _aim(self, penalty: cython.double) -> cython.void:
        k: cython.Py_ssize_t
        for k in range(self.size):
            self.target[k] = self.sums[self.rows[k], self.columns[k]] - penalty * self.signs[k]
        self._divide_by_gram()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _divide_by_gram(self) -> cython.void:
        """Solve RᵀR x = target in place, where R is the upper triangle of `cholesky`."""
        k: cython.Py_ssize_t
        other: cython.Py_ssize_t
        self._divide_by_lower()
        for k in range(self.size - 1, -1, -1):
            rest: cython.double = self.target[k]
            more: cython.double = 0.0  # two sums do not wait for each other
            for other in range(self.size - 1, k + 1, -2):
                rest -= self.cholesky[k, other] * self.target[other]
                more -= self.cholesky[k, other - 1] * self.target[other - 1]
            if (self.size - k) % 2 == 0:
                more -= self.cholesky[k, k + 1] * self.target[k + 1]
            self.target[k] = (rest + more) / self.cholesky[k, k]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _divide_by_lower(self) -> cython.void:
        k: cython.Py_ssize_t
        other: cython.Py_ssize_t
        for k in range(self.size):
            self.target[k] /= self.cholesky[k, k]
            known: cython.double = self.target[k]
            for other in range(k + 1, self.size):
                self.target[other] -= known * self.cholesky[k, other]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _add(self, row: cython.longlong, column: cython.longlong, sign: cython.double) -> cython.void:
        k: cython.Py_ssize_t
        new: cython.Py_ssize_t = self.size
        self.rows[new], self.columns[new], self.signs[new], self.coefficients[new] = row, column, sign, 0.0
        for k in range(new):
            self.target[k] = self._gram(k, row, column)
        self._divide_by_lower()
        square: cython.double = self._gram(new, row, column)
        for k in range(new):
            self.cholesky[k, new] = self.target[k]
            square -= self.target[k] * self.target[k]
        self.cholesky[new, new] = sqrt(square)
        self.size += 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _drop(self, dropped: cython.Py_ssize_t) -> cython.void:
        """Take its column out of the Cholesky factor, and restore the triangle by Givens rotations."""
        k: cython.Py_ssize_t
        other: cython.Py_ssize_t
        self.size -= 1
        for k in range(self.size + 1):
            for other in range(max(dropped, k - 1), self.size):
                self.cholesky[k, other] = self.cholesky[k, other + 1]
        for k in range(dropped, self.size):
            self.rows[k], self.columns[k] = self.rows[k + 1], self.columns[k + 1]
            self.signs[k], self.coefficients[k] = self.signs[k + 1], self.coefficients[k + 1]
            upper: cython.p_double = cython.address(self.cholesky[k, 0])
            lower: cython.p_double = cython.address(self.cholesky[k + 1, 0])
            norm: cython.double = hypot(upper[k], lower[k])
            cosine: cython.double = upper[k] / norm
            sine: cython.double = lower[k] / norm
            for other in range(k, self.size):
                above: cython.double = upper[other]
                upper[other] = cosine * above + sine * lower[other]
                lower[other] = cosine * lower[other] - sine * above


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_ramp(slope: cython.p_double, width: cython.int, corner: cython.int, weight: cython.double) -> cython.void:
    column: cython.int
    for column in range(corner):
        slope[column] += weight * (width - corner)
    for column in range(corner, width):
        slope[column] += weight * (width - column)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _exceeds(
    sums: cython.p_double,
    fit: cython.p_double,
    slope: cython.p_double,
    rise: cython.double,
    width: cython.Py_ssize_t,
    bound: cython.double,
) -> cython.bint:
    """Written with a flag, which compilers turn into vector instructions, as they do not a running maximum."""
    column: cython.Py_ssize_t
    flag: cython.double = 0.0
    for column in range(width):
        flag = 1.0 if fabs(sums[column] - fit[column] - rise * slope[column]) > bound else flag
    return flag != 0
