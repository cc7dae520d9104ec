# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, has-type, attr-defined, name-defined, misc"
# ruff: noqa: F821
"""Sums of independent counts that have few values each: G is a product of polynomials, which are their laws."""

from collections.abc import Iterator

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, exp, expm1, log, log1p
from cython.cimports.libc.stdlib import free, realloc
from cython.cimports.spatt.pmc.pgf.law import Law, cexp, clog, log_add
from cython.cimports.spatt.pmc.pgf.parts import make, scale, size

from spatt.arrays import Floats, Ints
from spatt.errors import LimitError

_DEGREE = cython.declare(cython.int, 64)  # the size of `pending`, less one; a higher factor is kept in logarithms
_GROUP = cython.declare(cython.int, 32)  # a guess at the degree from which more multiplying costs more than it saves
# Bounds that keep a product of plain numbers, and its part 2^-50 times smaller, within a float's range.
_TINY = cython.declare(cython.double, 1e-150)
_HIGHEST_EXPONENT = cython.declare(cython.double, 300)
_RARE = cython.declare(cython.double, 1e-3)  # a bound: under this mean, G - 1 would lose digits in a plain product
_LEAST_CHANCE = cython.declare(cython.double, 1e-250)


@cython.final
@cython.cclass
class Buffer:
    """Memory that grows without the interpreter's lock."""

    def __dealloc__(self) -> None:
        free(self.data)

    def fit(self, size: cython.Py_ssize_t) -> cython.p_void:
        """Room for so many bytes, which keeps its contents but may move."""
        if size >= self.size:
            moved: cython.p_void = realloc(self.data, 2 * size + 64)
            if not moved:
                with cython.gil:
                    raise MemoryError
            self.data, self.size = moved, 2 * size + 64
        return self.data


@cython.final
@cython.cclass
class Product(Law):
    """Each row is the law of a count less its least possible value. Rows are filled in order, a factor at a time.

    Under `presence`, the count is that of the records whose factors are not all 0.
    """

    def __init__(self, rows: int, presence: bool) -> None:
        Law.__init__(self, rows)
        self.presence, self.factors, self.coefficients = presence, Buffer(), Buffer()
        self.bounds = np.zeros(rows + 1, np.int64)
        self.least, self.most = np.zeros((2, rows), np.int64)
        self.means, self.variances = np.zeros((2, rows))

    def extremes(self) -> tuple[Ints, Ints]:
        """Each row's least possible count, and how far above that its greatest is."""
        return np.asarray(self.least), np.asarray(self.most)

    def moments(self) -> Floats:
        return np.column_stack([self.means, self.variances])

    def abandon_row(self) -> int:
        """Leave the row that was being filled empty, with nan for its moments, and return its number."""
        self.begin_row(self.row)
        self.end_row()
        self.means[self.row] = self.variances[self.row] = np.nan
        return self.row

    def log_factors(self, row: cython.Py_ssize_t) -> Iterator[Floats]:
        index: cython.Py_ssize_t
        for index in range(self.bounds[row], self.bounds[row + 1]):
            factor: Factor = cython.cast(cython.pointer(Factor), self.factors.data)[index]
            law: cython.p_double = cython.cast(cython.p_double, self.coefficients.data) + factor.first
            yield np.array([law[count] if factor.in_logs else log(law[count]) for count in range(factor.degree + 1)])

    def begin_row(self, row: cython.Py_ssize_t) -> cython.void:
        self.row, self.factor_count = row, self.bounds[row]
        self.least[row] = self.most[row] = 0
        self.means[row] = self.variances[row] = 0
        self.pending[0], self.pending_degree, self.floor = 1, 0, 1
        self.record, self.log_absent = -1, 0

    def end_row(self) -> cython.int:
        self.enter_record(-1)
        self._store_pending()
        self.bounds[self.row + 1] = self.factor_count
        return 0

    def enter_record(self, record: cython.int) -> cython.int:
        """Say which record the next factors belong to."""
        law = cython.declare(cython.double[2])
        if record != self.record and self.log_absent < 0:
            if self.log_absent == -INFINITY:
                self.least[self.row] += 1
            else:
                law[0], law[1] = self.log_absent, log(-expm1(self.log_absent))
                self._multiply(law, 1, True)
            self.log_absent = 0
        self.record = record
        return 0

    def add(self, law: cython.p_double, degree: cython.int, in_logs: cython.bint) -> cython.int:
        """Add a count with the chances `law[0]` to `law[degree]`, which are overwritten."""
        never: cython.double = -INFINITY if in_logs else 0
        certain: cython.int = 0
        while law[degree] == never:
            degree -= 1
        while law[certain] == never:
            certain += 1
        if self.presence:
            self.log_absent += -INFINITY if certain else _log_none(law, degree, in_logs) if degree else 0
            return 0
        self.least[self.row] += certain
        return self._multiply(law + certain, degree - certain, in_logs) if degree > certain else 0

    def add_trial(self, miss: cython.double, hit: cython.double) -> cython.int:
        """`add` for a count of 0 or 1 whose `hit` is not 0. Most factors are such, so this is made quick."""
        law = cython.declare(cython.double[2])
        count: cython.int
        top: cython.int = self.pending_degree + 1
        floor: cython.double = self.floor * min(miss, hit)
        if self.presence or top > _GROUP or floor < _TINY:
            law[0], law[1] = miss, max(hit, _LEAST_CHANCE / 2)  # what underflowed must still meet the limit
            return self.add(law, 1, False)
        self.pending[top] = 0
        for count in range(top, 0, -1):
            self.pending[count] = self.pending[count] * miss + self.pending[count - 1] * hit
        self.pending[0] *= miss
        self.pending_degree, self.floor = top, floor
        self.most[self.row] += 1
        self.means[self.row] += hit
        self.variances[self.row] += hit * miss
        return 0

    def _multiply(self, law: cython.p_double, degree: cython.int, in_logs: cython.bint) -> cython.int:
        count: cython.int
        other: cython.int
        chance: cython.double
        mean: cython.double = 0
        floor: cython.double = 1
        for count in range(degree + 1):
            chance = exp(law[count]) if in_logs else law[count]
            mean += count * chance
            floor = min(floor, chance) if law[count] != (-INFINITY if in_logs else 0) else floor
        for count in range(degree + 1):
            self.variances[self.row] += (count - mean) * (count - mean) * (exp(law[count]) if in_logs else law[count])
        self.means[self.row] += mean
        self.most[self.row] += degree
        is_wide: cython.bint = degree > _DEGREE or floor < _TINY
        if is_wide != in_logs:
            for count in range(degree + 1):
                law[count] = log(law[count]) if is_wide else exp(law[count])
        if is_wide:
            return self._store(law, degree, True)
        if self.pending_degree + degree > _GROUP or self.floor * floor < _TINY:
            self._store_pending()
        for count in range(self.pending_degree + degree, -1, -1):
            chance = 0
            for other in range(max(0, count - self.pending_degree), min(degree, count) + 1):
                chance += law[other] * self.pending[count - other]
            self.pending[count] = chance
        self.pending_degree += degree
        self.floor *= floor
        return 0

    def _store_pending(self) -> cython.int:
        if self.pending_degree:
            self._store(self.pending, self.pending_degree, False)
        self.pending[0], self.pending_degree, self.floor = 1, 0, 1
        return 0

    def _store(self, law: cython.p_double, degree: cython.int, in_logs: cython.bint) -> cython.int:
        count: cython.int
        first: cython.Py_ssize_t = self.coefficient_count
        stored = cython.cast(cython.p_double, self.coefficients.fit(8 * (first + degree + 1)))
        factors = cython.cast(cython.pointer(Factor), self.factors.fit(cython.sizeof(Factor) * (self.factor_count + 1)))
        for count in range(degree + 1):
            stored[first + count] = law[count]
        factors[self.factor_count] = Factor(first, degree, in_logs, _log_none(law, degree, in_logs))
        self.coefficient_count += degree + 1
        self.factor_count += 1
        return 0

    def select(self, row: cython.Py_ssize_t) -> cython.void:
        self.row = row

    def log_pgf(self, theta: cython.doublecomplex, y: cython.doublecomplex) -> cython.doublecomplex:
        powers = cython.declare(cython.doublecomplex[65])
        factors = cython.cast(cython.pointer(Factor), self.factors.data)
        total: cython.doublecomplex = 0
        product: cython.doublecomplex = 1  # a multiplication costs a twentieth of a logarithm
        count: cython.int
        index: cython.Py_ssize_t
        plain: cython.int = min(_DEGREE, self.most[self.row]) if self.means[self.row] > _RARE else 0
        if theta.real * plain > _HIGHEST_EXPONENT:
            plain = cython.cast(cython.int, _HIGHEST_EXPONENT / theta.real)
        powers[1] = cexp(theta)
        for count in range(2, plain + 1):
            powers[count] = powers[count - 1] * powers[1]
        for index in range(self.bounds[self.row], self.bounds[self.row + 1]):
            law: cython.p_double = cython.cast(cython.p_double, self.coefficients.data) + factors[index].first
            if theta.real == -INFINITY:
                total += factors[index].log_none
            elif factors[index].in_logs or factors[index].degree > plain:
                total += _log_value(factors + index, law, theta)
            else:
                value: cython.doublecomplex = law[0]
                for count in range(1, factors[index].degree + 1):
                    value += scale(powers[count], law[count])
                product *= value
                if not 1e-100 < size(product) < 1e100:
                    total, product = total + clog(product), 1
        return total + clog(product)


def log_sum(first: cython.double, second: cython.double) -> cython.double:
    """log(e^first + e^second)."""
    larger: cython.double = max(first, second)
    gap: cython.double = min(first, second) - larger
    return larger + log1p(exp(gap)) if gap > -40 else larger  # a bound: e^-40 is under the rounding


def _log_none(law: cython.p_double, degree: cython.int, in_logs: cython.bint) -> cython.double:
    """log P(0), from whichever of P(0) and 1 - P(0) is the smaller."""
    count: cython.int
    some: cython.double = 0
    for count in range(1, degree + 1):
        some += exp(law[count]) if in_logs else law[count]
    if some < _LEAST_CHANCE:
        with cython.gil:
            raise LimitError(f"its chance at one place is under the limit of {_LEAST_CHANCE}; test a part of it")
    return log1p(-some) if some < 0.5 else law[0] if in_logs else log(law[0])


def _log_value(
    factor: cython.pointer(Factor), law: cython.p_double, theta: cython.doublecomplex
) -> cython.doublecomplex:
    """The logarithm of a factor at any tilt."""
    count: cython.int
    largest: cython.double = -INFINITY
    total: cython.doublecomplex = 0
    for count in range(1, factor.degree + 1):
        largest = max(largest, (law[count] if factor.in_logs else log(law[count])) + count * theta.real)
    for count in range(1, factor.degree + 1):
        exponent: cython.double = (law[count] if factor.in_logs else log(law[count])) + count * theta.real - largest
        if exponent > -60:  # a bound: the terms that are left out are under the rounding
            total += cexp(make(exponent, count * theta.imag))
    return log_add(factor.log_none, largest + clog(total))
