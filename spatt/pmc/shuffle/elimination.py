# cython: infer_types=True
# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, assignment"
"""Gaussian elimination of the matrices of a dozen rows that each word needs, inside a kernel."""

import cython
from cython.cimports.spatt.pmc.pgf.parts import divide, scale, size


def eliminate(
    matrix: cython.p_doublecomplex, rows: cython.Py_ssize_t, width: cython.Py_ssize_t
) -> cython.doublecomplex:
    """The determinant of the square A in [A | B]. Unless that is 0, A⁻¹B takes the place of B."""
    determinant: cython.doublecomplex = 1
    for step in range(rows):
        best: cython.Py_ssize_t = step
        for row in range(step + 1, rows):
            if size(matrix[row * width + step]) > 2 * size(matrix[best * width + step]):
                best = row
        pivots: cython.p_doublecomplex = matrix + step * width
        if best != step:
            determinant = -determinant
            for column in range(step, width):
                pivots[column], matrix[best * width + column] = matrix[best * width + column], pivots[column]
        if size(pivots[step]) == 0:
            return 0
        determinant *= pivots[step]
        reciprocal: cython.doublecomplex = divide(1, pivots[step])
        for column in range(step + 1, width):
            pivots[column] *= reciprocal
        for row in range(step + 1 if width == rows else 0, rows):
            if row != step:
                _subtract(matrix + row * width, pivots, step, width)
    return determinant


def append_identity(matrix: cython.p_doublecomplex, rows: cython.Py_ssize_t) -> cython.void:
    """Make B the identity in a matrix [A | B] that is twice as wide as it is high."""
    for row in range(rows):
        for column in range(rows):
            matrix[(2 * row + 1) * rows + column] = row == column


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _subtract(
    row: cython.p_doublecomplex, pivots: cython.p_doublecomplex, step: cython.Py_ssize_t, width: cython.Py_ssize_t
) -> cython.void:
    factor: cython.doublecomplex = row[step]
    if factor.imag != 0:
        for column in range(step + 1, width):
            row[column] -= factor * pivots[column]
    elif factor.real != 0:
        for column in range(step + 1, width):
            row[column] -= scale(pivots[column], factor.real)
