# cython: infer_types=True
# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, assignment, name-defined"
# ruff: noqa: F821, SIM108
"""Gaussian elimination of the matrices of a dozen rows that each word needs, real or complex, inside a kernel."""

import cython
from cython.cimports.spatt.pmc.pgf.parts import divide, scale, size


def eliminate(matrix: cython.pointer[number], rows: cython.Py_ssize_t, width: cython.Py_ssize_t) -> number:
    """The determinant of the square A in [A | B]. Unless that is 0, A⁻¹B takes the place of B."""
    determinant: number = 1
    for step in range(rows):
        best: cython.Py_ssize_t = step
        for row in range(step + 1, rows):
            if size(matrix[row * width + step]) > 2 * size(matrix[best * width + step]):
                best = row
        pivots: cython.pointer[number] = matrix + step * width
        if best != step:
            determinant = -determinant
            for column in range(step, width):
                pivots[column], matrix[best * width + column] = matrix[best * width + column], pivots[column]
        if size(pivots[step]) == 0:
            return 0
        determinant *= pivots[step]
        reciprocal: number
        if number is cython.double:
            reciprocal = 1 / pivots[step]
        else:
            reciprocal = divide(1, pivots[step])
        for column in range(step + 1, width):
            pivots[column] *= reciprocal
        for row in range(step + 1 if width == rows else 0, rows):
            if row != step:
                _subtract(matrix + row * width, pivots, step, width)
    return determinant


def append_identity(matrix: cython.pointer[number], rows: cython.Py_ssize_t) -> cython.void:
    """Make B the identity in a matrix [A | B] that is twice as wide as it is high."""
    for row in range(rows):
        for column in range(rows):
            matrix[(2 * row + 1) * rows + column] = row == column


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _subtract(
    row: cython.pointer[number], pivots: cython.pointer[number], step: cython.Py_ssize_t, width: cython.Py_ssize_t
) -> cython.void:
    factor: number = row[step]
    if number is cython.double:
        for column in range(step + 1, width if factor != 0 else 0):
            row[column] -= factor * pivots[column]
    elif factor.imag != 0:
        for column in range(step + 1, width):
            row[column] -= factor * pivots[column]
    elif factor.real != 0:
        for column in range(step + 1, width):
            row[column] -= scale(pivots[column], factor.real)
