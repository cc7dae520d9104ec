# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc"
"""Laws made of other laws: a batch, a sum of independent counts, one with spares, and the records with a match."""

from collections.abc import Callable, Sequence

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, exp, expm1, isnan, log
from cython.cimports.spatt.pmc.pgf.law import Law, clog, clog1p, log_add
from cython.cimports.spatt.pmc.pgf.parts import scale, size

from spatt.arrays import Bools, Complexes, Floats, Ints
from spatt.counting.runs import RecordShapes
from spatt.pmc.pgf.law import NOWHERE, deferring_errors, raise_deferred

_POWERS = cython.declare(cython.int, 16)  # a bound: where the series is used, each term is under `_SMALL` of the last
_KEPT_CHANCES = 1 << 20  # a bound on memory
_FEW_COPIES = cython.declare(cython.int, 8)  # a guess: so many multiplications cost less than a logarithm
_RARE = cython.declare(cython.double, 0.025)  # a guess: few circles have a y that takes so small a chance past `_SMALL`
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
class Patched(Law):
    """Rows of a law, where the place -1 is a count that is always 0.

    Once that law fails a row, or if it is None, `spare` makes the row's own law, which takes over.
    """

    law: Law
    places: cython.const[cython.longlong][::1]
    spare: object
    made: Law
    row: cython.Py_ssize_t
    is_made: cython.bint

    def __init__(self, law: Law | None, places: Ints, spare: Callable[[int], Law] | None = None) -> None:
        Law.__init__(self, len(places))
        self.law, self.places, self.spare = law, places, spare

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def select(self, row: cython.Py_ssize_t) -> cython.void:
        self.row, self.is_made = row, False
        if self.law is not None and self.places[row] >= 0:
            self.law.select(self.places[row])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def log_pgf(self, theta: cython.doublecomplex, y: cython.doublecomplex) -> cython.doublecomplex:
        if self.places[self.row] < 0:
            return 0
        value: cython.doublecomplex = NAN
        if not self.is_made and self.law is not None:
            value = self.law.log_pgf(theta, y)
        if not self.is_made and value != value and self.spare is not None:
            with cython.gil:
                deferring_errors(self._make)
        return self.made.log_pgf(theta, y) if self.is_made else value

    def _make(self) -> complex:
        self.made = self.spare(self.row)  # type: ignore[operator]
        self.made.select(0)
        self.is_made = True
        return 0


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
    # Set when K is first asked for. The rare records add Σ rare_series[j] (likeliest × y)^(j + 1) to it.
    is_expanded: cython.bint
    rare_series: cython.double[16]
    series: cython.double[16]  # the same of all the records
    ranking: cython.Py_ssize_t[::1]  # the records, with the rare ones last
    likely: cython.Py_ssize_t  # how many are not rare

    def __init__(self, occurrences: Law, kinds: int, records: RecordShapes, keeps: bool = False) -> None:
        """If it `keeps` what it has found, within a bound on memory, a row that is selected again costs less."""
        Law.__init__(self, occurrences.rows, NOWHERE)
        self.lowest_tilt = -1e15  # q itself may be e^-1,000,000
        by_run = np.zeros(kinds, np.complex128)
        occurrences.record_runs(by_run)
        self.occurrences, self.by_run = occurrences, by_run
        self.bounds, self.kinds, self.copies = records
        self.log_absent, self.present = np.empty((2, self.copies.shape[0]))
        self.ranking = np.empty(self.copies.shape[0], np.intp)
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
                factor: cython.double = exp(-largest)
                for record in range(self.copies.shape[0]):
                    if is_counted[record]:
                        absent: cython.double = self.copies[record]
                        if self.present[record] < 0.5:
                            absent *= (1 - self.present[record]) * factor
                        else:
                            absent *= exp(self.log_absent[record] - largest)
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
        is_kept: cython.bint = row < self.kept.shape[0] and self.kept[row, 0] == self.kept[row, 0]
        self.likeliest, self.is_expanded = 0, False
        if not is_kept:
            self.occurrences.select(row)
            if isnan(self.occurrences.at(-INFINITY, 0).real):
                self.likeliest = NAN
                return
        likeliest: cython.double = 0
        for record in range(self.copies.shape[0]):
            total: cython.double = 0
            if is_kept:
                total = self.kept[row, record]
            else:
                for entry in range(self.bounds[record], self.bounds[record + 1]):
                    total += self.by_run[self.kinds[entry]].real
                if row < self.kept.shape[0]:
                    self.kept[row, record] = total
            total = min(total, 0.0)
            self.log_absent[record], self.present[record] = total, _complement(total)
            likeliest = max(likeliest, self.present[record])
        self.likeliest = likeliest

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _expand(self) -> cython.void:
        record: cython.Py_ssize_t
        power: cython.int
        likely: cython.Py_ssize_t = 0
        records: cython.Py_ssize_t = self.copies.shape[0]
        for record in range(records):
            is_likely: cython.bint = self.present[record] > _RARE
            self.ranking[likely if is_likely else records - 1 - (record - likely)] = record
            likely += is_likely
        self._sum_powers(likely, records, self.rare_series)
        self._sum_powers(0, likely, self.series)
        for power in range(_POWERS):
            self.series[power] += self.rare_series[power]
        self.likely, self.is_expanded = likely, True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _sum_powers(self, first: cython.Py_ssize_t, stop: cython.Py_ssize_t, series: cython.p_double) -> cython.void:
        """The series of the records of these ranks. Four powers at a time do not wait for each other."""
        sums = cython.declare(cython.double[16])
        terms = cython.declare(cython.double[4])
        share: cython.double = 1 / max(self.likeliest, 1e-300)
        power: cython.int
        lane: cython.int
        for power in range(16):
            sums[power] = 0
        while first < stop:
            ratio: cython.double = self.present[self.ranking[first]] * share
            square: cython.double = ratio * ratio
            terms[0] = self.copies[self.ranking[first]] * ratio
            terms[1], terms[2], terms[3] = terms[0] * ratio, terms[0] * square, terms[0] * ratio * square
            for power in range(4):
                for lane in range(4):
                    sums[4 * power + lane] += terms[lane]
                    terms[lane] *= square * square
            first += 1
        for power in range(16):
            series[power] = sums[power] / (-(power + 1) if power % 2 else power + 1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def log_pgf(self, theta: cython.doublecomplex, y: cython.doublecomplex) -> cython.doublecomplex:
        total: cython.doublecomplex = 0
        largest: cython.doublecomplex = scale(y, self.likeliest)
        rank: cython.Py_ssize_t
        if largest != largest:
            return NAN
        if not self.is_expanded:
            self._expand()
        one_by_one: cython.Py_ssize_t = self.copies.shape[0]
        if size(largest) < _SMALL or size(y) * _RARE < _SMALL:
            one_by_one = 0 if size(largest) < _SMALL else self.likely
            for power in range(_POWERS - 1, -1, -1):
                total = (total + (self.rare_series[power] if one_by_one else self.series[power])) * largest
            if not one_by_one:
                return total
        product: cython.doublecomplex = 1  # a multiplication costs a twentieth of a logarithm
        for rank in range(one_by_one):
            record: cython.Py_ssize_t = self.ranking[rank]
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


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _complement(x: cython.double) -> cython.double:
    """1 - e^x, for x ≤ 0."""
    if x > -(2.0**-6):  # a bound: the eighth term of the series is under the rounding
        return 0 - x * (
            1 + x * (1.0 / 2 + x * (1.0 / 6 + x * (1.0 / 24 + x * (1.0 / 120 + x * (1.0 / 720 + x * (1.0 / 5040))))))
        )
    return -expm1(x)
