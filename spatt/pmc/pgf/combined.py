# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc"
"""Laws made of other laws: a batch of them, the sum of independent counts, and the records with an occurrence."""

from collections.abc import Sequence

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, exp, expm1, isnan, log
from cython.cimports.spatt.pmc.pgf.law import Law, clog, clog1p, log_add
from cython.cimports.spatt.pmc.pgf.parts import scale, size

from spatt.arrays import Bools, Complexes, Floats
from spatt.counting.runs import RecordShapes
from spatt.pmc.pgf.law import NOWHERE, raise_deferred

_POWERS = cython.declare(cython.int, 16)  # a bound: where the series is used, each term is under `_SMALL` of the last
_KEPT_CHANCES = 1 << 20  # a bound on memory
_FEW_COPIES = cython.declare(cython.int, 8)  # a guess: so many multiplications cost less than a logarithm
_SMALL = cython.declare(cython.double, 0.12)  # a bound: its 17th power is under the rounding


@cython.cclass
class Stack(Law):
    """A row for each of some laws of one row."""

    laws: list[Law]
    addresses: cython.size_t[::1]
    chosen: cython.p_void

    def __init__(self, laws: list[Law]) -> None:
        Law.__init__(self, len(laws))
        self.laws, self.addresses = laws, np.array([id(law) for law in laws], np.uintp)

    def record_runs(self, values: Complexes) -> None:
        for law in self.laws:
            law.record_runs(values)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def select(self, row: cython.Py_ssize_t) -> cython.void:
        self.chosen = cython.cast(cython.p_void, self.addresses[row])
        cython.cast(Law, self.chosen).select(0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def log_pgf(self, theta: cython.doublecomplex, y: cython.doublecomplex) -> cython.doublecomplex:
        return cython.cast(Law, self.chosen).log_pgf(theta, y)


def sum_of(laws: Sequence[Law]) -> Law:
    half = len(laws) // 2
    return _Sum(sum_of(laws[:half]), sum_of(laws[half:])) if half else laws[0]


@cython.cclass
class _Sum(Law):
    first: Law
    second: Law

    def __init__(self, first: Law, second: Law) -> None:
        Law.__init__(self, first.rows)
        self.first, self.second = first, second

    def record_runs(self, values: Complexes) -> None:
        self.first.record_runs(values)
        self.second.record_runs(values)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def select(self, row: cython.Py_ssize_t) -> cython.void:
        self.first.select(row)
        self.second.select(row)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def log_pgf(self, theta: cython.doublecomplex, y: cython.doublecomplex) -> cython.doublecomplex:
        first: cython.doublecomplex = self.first.log_pgf(theta, y)
        return first + self.second.log_pgf(theta, y) if first == first else first


@cython.cclass
class PresenceLaw(Law):
    """How many records have an occurrence: G(z) = Π (q + p z), where q = 1 - p is a record's chance of none."""

    occurrences: Law
    by_run: cython.doublecomplex[::1]
    bounds: cython.const[cython.longlong][::1]
    kinds: cython.const[cython.longlong][::1]
    copies: cython.const[cython.longlong][::1]
    log_absent: cython.double[::1]
    present: cython.double[::1]
    kept: cython.double[:, ::1]  # by row, `log_absent` if it is known, and else nan
    likeliest: cython.double
    series: cython.double[16]  # K = Σ series[j] (likeliest × y)^(j + 1)

    def __init__(self, occurrences: Law, kinds: int, records: RecordShapes, keeps: bool = False) -> None:
        """If it `keeps` what it has found, within a bound on memory, a row that is selected again costs less."""
        Law.__init__(self, occurrences.rows, NOWHERE)
        self.lowest_tilt = -1e15  # q itself may be e^-1,000,000
        by_run = np.zeros(kinds, np.complex128)
        occurrences.record_runs(by_run)
        self.occurrences, self.by_run = occurrences, by_run
        self.bounds, self.kinds, self.copies = records
        self.log_absent, self.present = np.empty((2, self.copies.shape[0]))
        rows = min(self.rows, _KEPT_CHANCES // len(records.copies)) if keeps else 0
        self.kept = np.full((rows, len(records.copies)), np.nan)

    def moments(self) -> Floats:
        return self._sums(np.ones(self.copies.shape[0], bool))[:, :2]

    def log_absences(self, counted: Bools) -> Floats:
        """The logarithm of how many of the counted records are expected to have no occurrence."""
        return self._sums(counted)[:, 2]

    def _sums(self, counted: Bools) -> Floats:
        """Σ p, Σ p q and log Σ q, with no subtraction: q may be far smaller than the rounding of p."""
        is_counted: cython.const[cython.uchar][::1] = counted.view(np.uint8)
        sums: cython.double[:, ::1] = np.zeros((self.rows, 3))
        with cython.nogil:
            for row in range(self.rows):
                self.select(row)
                largest: cython.double = -1e300
                absences: cython.double = 0
                for record in range(self.copies.shape[0]):
                    largest = max(largest, self.log_absent[record]) if is_counted[record] else largest
                for record in range(self.copies.shape[0]):
                    if is_counted[record]:
                        absent: cython.double = self.copies[record] * exp(self.log_absent[record] - largest)
                        sums[row, 0] += self.copies[record] * self.present[record]
                        sums[row, 1] += absent * self.present[record]
                        absences += absent
                sums[row, 1] *= exp(largest)
                sums[row, 2] = largest + log(absences)
                if self.likeliest != self.likeliest:
                    sums[row, :] = NAN
        raise_deferred()
        return np.asarray(sums)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def select(self, row: cython.Py_ssize_t) -> cython.void:
        record: cython.Py_ssize_t
        power: cython.int
        is_kept: cython.bint = row < self.kept.shape[0] and self.kept[row, 0] == self.kept[row, 0]
        self.likeliest = 0
        if not is_kept:
            self.occurrences.select(row)
            if isnan(self.occurrences.at(-INFINITY, 0).real):
                self.likeliest = NAN
                return
        for record in range(self.copies.shape[0]):
            total: cython.double = 0
            if is_kept:
                total = self.kept[row, record]
            else:
                for entry in range(self.bounds[record], self.bounds[record + 1]):
                    total += self.by_run[self.kinds[entry]].real
                if row < self.kept.shape[0]:
                    self.kept[row, record] = total
            self.log_absent[record], self.present[record] = min(total, 0.0), max(0.0, -expm1(total))
            self.likeliest = max(self.likeliest, self.present[record])
        for power in range(_POWERS):
            self.series[power] = 0
        for record in range(self.copies.shape[0] if self.likeliest else 0):
            ratio: cython.double = self.present[record] / self.likeliest
            term: cython.double = self.copies[record]
            for power in range(_POWERS):
                term *= ratio
                self.series[power] += term
        for power in range(_POWERS):
            self.series[power] /= -(power + 1) if power % 2 else power + 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def log_pgf(self, theta: cython.doublecomplex, y: cython.doublecomplex) -> cython.doublecomplex:
        total: cython.doublecomplex = 0
        largest: cython.doublecomplex = scale(y, self.likeliest)
        if largest != largest:
            return NAN
        if size(largest) < _SMALL:
            for power in range(_POWERS - 1, -1, -1):
                total = (total + self.series[power]) * largest
            return total
        product: cython.doublecomplex = 1  # a multiplication costs a twentieth of a logarithm
        for record in range(self.copies.shape[0]):
            excess: cython.doublecomplex = y * self.present[record]
            if not 1e-2 < abs(1 + excess.real) + abs(excess.imag) < 1e4:
                # Either term may be far too small for a float.
                factor: cython.doublecomplex = log_add(self.log_absent[record], theta + log(self.present[record]))
                total += scale(factor, self.copies[record])
            elif self.copies[record] > _FEW_COPIES:
                total += scale(clog1p(excess), self.copies[record])
            else:
                for _ in range(self.copies[record]):
                    product *= 1 + excess
                if not 1e-100 < abs(product.real) + abs(product.imag) < 1e100:
                    total, product = total + clog(product), 1
        return total + clog(product)
