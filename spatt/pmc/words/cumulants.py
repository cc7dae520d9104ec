# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined, index"
"""The K of a row of words as a power series in y, whose coefficients are the factorial cumulants over k!.

This expands the equations of `word_law`, for any number of words, phases and chains. Time is counted in periods of
the phases. With D(x) = Σ_d (u(d) - v μᵀ) (1 + x)^-d,

    R = v + y D(x) R        Lᵀ = μᵀ + y Lᵀ D(x)        x = y μᵀ R

give each order in y from the lower ones, and a long segment of N periods has

    log G = N log(1 + x) + log(x′ / LᵀR) + log(1 + y A(x)ᵀ R) + log(1 + y Lᵀ C(x)).

Short segments go to `short_runs`. The series converges at least while
|y| (Σμ / ξ + Σ |u(d) - v μᵀ| (1 - ξ)^-d) < 1, as then |x| < ξ, and Cauchy's estimate bounds the terms left out.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, exp, fabs
from cython.cimports.spatt.pmc.pgf.polynomial import MOST_DEGREE, PolynomialLaw
from cython.cimports.spatt.pmc.words.series_part import INNER, OUTER, SUMS, TERMS, WIDE, Members, SeriesPart, phase_of
from cython.cimports.spatt.pmc.words.short_runs import ShortRuns, add_log

from spatt.arrays import Floats

SUMMED_COLUMNS: int = MOST_DEGREE + 1
_ORDERS = cython.declare(cython.int, MOST_DEGREE + 2)
_TOLERANCE = cython.declare(cython.double, 5e-10)  # a bound on each of the errors of K, over min(1, |K|)
_FAR_TOLERANCE = cython.declare(cython.double, 1e-7)  # a bound on what the deviations that are left out add to K
_MEANS_AGREE = cython.declare(cython.double, 1e-10)  # a guess: a first term that is further off has cancelled


@cython.final
@cython.cclass
class CumulantLaw(PolynomialLaw):
    parts: list[SeriesPart]
    addresses: cython.size_t[::1]
    row: Members
    short_runs: ShortRuns
    means: cython.const[cython.double][::1]
    radii: cython.const[cython.double][:, ::1]
    loosely: cython.double  # a part's share of the error that is allowed beyond `near`
    # The part under way.
    matrices: cython.double[::1]  # [power of x, member, next member]: D
    right: cython.double[::1]  # [power of x, order, member]: x^power R
    left: cython.double[::1]
    spread: cython.double  # the sizes of D, A and C on the circle last measured
    opening: cython.double
    closing: cython.double

    def __init__(self, parts: list[SeriesPart], row: Members, means: Floats, radii: Floats) -> None:
        """`radii` is [(near, radius), row]: see `PolynomialLaw`."""
        PolynomialLaw.__init__(self, len(means))
        self.parts, self.addresses = parts, np.array([id(part) for part in parts], np.uintp)
        self.row, self.means, self.radii = row, means, radii
        self.short_runs = ShortRuns(row, max([cython.cast(SeriesPart, part).places for part in parts]))
        members = len(row.chances)
        self.matrices = np.empty(TERMS * members * members)
        self.right, self.left = np.empty((2, TERMS * _ORDERS * members))

    def add_to(self, sums: cython.double[:, ::1], rows: cython.const[cython.longlong][::1], chains: cython.int) -> None:
        """Add the rows' doubts and terms to those rows of `sums`, which take so many chains in all. See `SummedLaw`."""
        row: cython.Py_ssize_t
        order: cython.int
        with cython.nogil:
            for row in range(self.rows):
                self._expand(row, chains)
                sums[rows[row], 0] += self.doubt if self.degree else NAN
                for order in range(1, self.degree + 1):
                    sums[rows[row], order] += self.terms[order]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def select(self, row: cython.Py_ssize_t) -> cython.void:
        self._expand(row, self.addresses.shape[0])
        _accept_with_mean(self, self.means[row])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _expand(self, row: cython.Py_ssize_t, chains: cython.int) -> cython.void:
        order: cython.int
        self.row.select(row)
        self.degree, self.near, self.radius, self.doubt = 0, self.radii[0, row], self.radii[1, row], 0
        for order in range(_ORDERS):
            self.terms[order] = 0
        tolerance: cython.double = _TOLERANCE * min(1.0, self.means[row] * self.radius) / chains
        self.loosely = 0.25 / chains
        size: cython.int = self.row.size
        phases: cython.int = self.row.phases
        for number in range(self.addresses.shape[0]):
            part: cython.p_void = cython.cast(cython.p_void, self.addresses[number])
            is_sure: cython.bint
            # With constant sizes the compiler unrolls it.
            if phases == 1 and size == 1:
                is_sure = _add_part(self, cython.cast(SeriesPart, part), tolerance, 1, 1, 1)
            elif phases == 1 and size == 2:
                is_sure = _add_part(self, cython.cast(SeriesPart, part), tolerance, 2, 1, 1)
            elif phases == 3 and self.row.counted == 3 and size == 1:
                is_sure = _add_part(self, cython.cast(SeriesPart, part), tolerance, 1, 3, 3)
            else:
                is_sure = _add_part(self, cython.cast(SeriesPart, part), tolerance, size, phases, self.row.counted)
            if not is_sure:
                self.degree = 0
                return


@cython.final
@cython.cclass
class SummedLaw(PolynomialLaw):
    """From [row, (doubt, term of y, of y², …)]. A doubt of nan says that some chain's series did not serve the row."""

    sums: cython.const[cython.double][:, ::1]
    means: cython.const[cython.double][::1]
    radii: cython.const[cython.double][:, ::1]

    def __init__(self, sums: Floats, means: Floats, radii: Floats) -> None:
        PolynomialLaw.__init__(self, len(sums))
        self.sums, self.means, self.radii = sums, means, radii

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def select(self, row: cython.Py_ssize_t) -> cython.void:
        order: cython.int
        self.degree, self.near, self.radius, self.doubt = 0, self.radii[0, row], self.radii[1, row], self.sums[row, 0]
        self.terms[0] = 0
        for order in range(1, MOST_DEGREE + 1 if self.doubt == self.doubt else 0):
            self.terms[order] = self.sums[row, order]
            self.degree = order if self.terms[order] else self.degree
        _accept_with_mean(self, self.means[row])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _accept_with_mean(law: PolynomialLaw, mean: cython.double) -> cython.void:
    if not fabs(law.terms[1] - mean) < _MEANS_AGREE * mean:
        law.degree = 0
    law.accept()


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_part(
    law: CumulantLaw,
    part: SeriesPart,
    tolerance: cython.double,
    size: cython.int,
    phases: cython.int,
    counted: cython.int,
) -> cython.bint:
    """Add one chain's runs to the law, with as many terms as the tolerance needs; false if that cannot be done."""
    which: cython.int
    radius: cython.double = law.radius
    mass: cython.double = law.row.weigh(part)
    _measure(law, part, INNER, size, phases, counted)
    if not mass > 0:  # then the row is impossible here, or occurs only near the ends
        return law.opening == 0
    ends: cython.double = 2 * (law.opening + law.closing * (mass + law.opening * part.crossing)) / part.least_total
    ratio: cython.double = radius * (mass / part.largest_root + law.spread + ends)
    if not ratio < 1:
        return False
    root: cython.double = radius * mass / (1 - radius * law.spread)  # a bound on |x|
    share: cython.double = law.near / radius
    near: cython.double = ratio * share
    # Each of a segment's three logarithms is taken to be of size 2 at most, where the series stops converging.
    at_ends: cython.double = 6 * part.all_segments
    in_all: cython.double = at_ends + 2 * part.all_periods * part.largest_root
    loosely: cython.double = law.loosely
    degree: cython.int = max(_needed(in_all, near, near, tolerance), _needed(in_all, ratio, ratio, loosely))
    if degree > MOST_DEGREE:
        return False
    end_degree: cython.int = max(_needed(at_ends, near, near, tolerance), _needed(at_ends, ratio, ratio, loosely))
    law.degree = max(law.degree, degree)
    law.doubt += 2 * tolerance
    # The deviations that are left out count for more in the lower tail. Bounds stand in for most calls of exp.
    tilted: cython.double = root * (radius - 1) / radius
    fading: cython.double = mass * part.memory
    if (
        not part.all_periods * tilted * tilted * part.far_error * (exp(fading) if fading > 0.1 else 1.11)
        < _FAR_TOLERANCE
    ):
        return False
    if part.periods[part.periods.shape[0] - 1]:
        _measure(law, part, OUTER, size, phases, counted)
        fall: cython.double = part.shortest_long * (part.outer_fall - root / (1 - root))
        others: cython.double = _other_roots(law, mass, part.outer_gap) * part.all_segments
        others *= exp(-fall) if fall < 100 else 1e-43
        if not (fall > 0 and others < tolerance):
            return False
        law.doubt += others
    below: cython.Py_ssize_t = part.periods.shape[0] - 1
    if part.shortest_rooted < below:
        _measure(law, part, WIDE, size, phases, counted)
        below = _shortest_for_root(law, part, mass, root, tolerance)
    if part.periods[below]:
        in_all = part.periods[below] * root + 6 * part.segments[below]
        fall = root / part.largest_root
        terms: cython.int = max(_needed(in_all, near, fall * share, tolerance), _needed(in_all, ratio, fall, loosely))
        if terms > TERMS:
            return False
        law.doubt += tolerance
        members: cython.int = size * counted
        for which in range(terms):
            _fill(law, part, which, cython.address(law.matrices[which * members * members]), size, phases, counted)
        _add_long_runs(law, part, below, degree, end_degree, terms, size, phases, counted)
    if part.periods[below] < part.all_periods:
        law.short_runs.add(part, below, degree, law.terms)
    return True


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _needed(size: cython.double, ratio: cython.double, fall: cython.double, tolerance: cython.double) -> cython.int:
    """How many terms bring size × ratio / (1 - ratio) under the tolerance, if each multiplies it by `fall`."""
    left_out: cython.double = size * ratio * fall * fall
    terms: cython.int = 2
    tolerance *= 1 - ratio
    while left_out > tolerance and terms <= MOST_DEGREE:
        terms, left_out = terms + 1, left_out * fall
    return terms


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _measure(
    law: CumulantLaw, part: SeriesPart, circle: cython.int, size: cython.int, phases: cython.int, counted: cython.int
) -> cython.void:
    """Set the sizes of D, A and C on that circle."""
    members: cython.int = size * counted
    first_phase: cython.int = 0 if counted == phases else law.row.first_phase
    member: cython.int
    other: cython.int
    edge: cython.int
    _fill(law, part, circle, cython.address(law.matrices[0]), size, phases, counted)
    law.spread = law.opening = law.closing = 0
    for member in range(members):
        total: cython.double = 0
        for other in range(members):
            total += law.matrices[member * members + other]
        law.spread = max(law.spread, total)
    for edge in range(part.openings.shape[0]):
        total = 0
        for member in range(members):
            word: cython.int = member // counted
            phase: cython.int = first_phase + member % counted
            total += part.openings[edge, phase, law.row.prefixes[word, law.row.order], circle] * law.row.rests[member]
        law.opening = max(law.opening, total)
    for edge in range(part.closings.shape[0]):
        for member in range(members):
            word, phase = member // counted, first_phase + member % counted
            law.closing = max(law.closing, part.closings[edge, phase, law.row.suffixes[word, law.row.order], circle])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _other_roots(law: CumulantLaw, mass: cython.double, distance: cython.double) -> cython.double:
    """Cauchy's estimate of what they add to the G of a run, before it fades over the run's periods.

    The circle last measured keeps that distance from x = 0. It is infinite unless the circle holds only one root.
    """
    gap: cython.double = 1 - law.radius * (law.spread + mass / distance)
    return (mass / distance + law.opening) * (1 / distance + law.closing) * law.radius / gap if gap > 0 else INFINITY


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _shortest_for_root(
    law: CumulantLaw, part: SeriesPart, mass: cython.double, root: cython.double, tolerance: cython.double
) -> cython.Py_ssize_t:
    """From how many periods on the root serves the short runs too, by the estimate on the wide circle."""
    below: cython.Py_ssize_t = part.periods.shape[0] - 1
    growth: cython.double = below * root / (1 - root)
    if not (growth < 0.5 and root < part.wide_gap):
        return below
    others: cython.double = _other_roots(law, mass, part.wide_gap) / (1 - growth)
    # The ends' terms reach the first order too, where the series must agree with the mean.
    allowed: cython.double = tolerance * (0.1 * _MEANS_AGREE / _TOLERANCE if law.opening or law.closing else 1)
    if not others < INFINITY:
        return below
    while below > part.shortest_rooted and others * part.wide_shares[below - 1] < allowed:
        below -= 1
    law.doubt += others * part.wide_shares[below]
    return below


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _fill(
    law: CumulantLaw,
    part: SeriesPart,
    which: cython.int,
    matrix: cython.p_double,
    size: cython.int,
    phases: cython.int,
    counted: cython.int,
) -> cython.void:
    """One of the sums over the lags, for every pair of members."""
    members: cython.int = size * counted
    first_phase: cython.int = 0 if counted == phases else law.row.first_phase
    first: cython.int
    second: cython.int
    rank: cython.int
    later: cython.int
    entry: cython.int
    sums: cython.p_const_double = cython.address(part.between[0, first_phase, first_phase, which])
    for first in range(size):
        for second in range(size):
            own: cython.p_const_double = sums + law.row.pairs[first, second] * phases * phases * SUMS
            for rank in range(counted):
                for later in range(counted):
                    matrix[(first * counted + rank) * members + second * counted + later] = (
                        own[(rank * phases + later) * SUMS] * law.row.rests[second * counted + later]
                    )
    for entry in range(law.row.overlapping):
        first, second = law.row.overlaps[entry, 0], law.row.overlaps[entry, 1]
        lag: cython.int = law.row.overlaps[entry, 2]
        for later in range(counted):
            phase: cython.int = phase_of(first_phase + later - lag, phases)
            if 0 <= phase - first_phase < counted:
                matrix[(first * counted + phase - first_phase) * members + second * counted + later] += (
                    law.row.near[entry, later] * part.lags[(lag + phase) // phases, which]
                )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_long_runs(
    law: CumulantLaw,
    part: SeriesPart,
    below: cython.Py_ssize_t,
    degree: cython.int,
    end_degree: cython.int,
    terms: cython.int,
    size: cython.int,
    phases: cython.int,
    counted: cython.int,
) -> cython.void:
    """Add the runs of `below` periods or more, by the root."""
    root = cython.declare(cython.double[34])
    series = cython.declare(cython.double[34])
    members: cython.int = size * counted
    first_phase: cython.int = 0 if counted == phases else law.row.first_phase
    right: cython.p_double = cython.address(law.right[0])
    left: cython.p_double = cython.address(law.left[0])
    matrices: cython.p_double = cython.address(law.matrices[0])
    member: cython.int
    order: cython.int
    lower: cython.int
    power: cython.int
    edge: cython.int
    total: cython.double
    for member in range(members):
        leaving: cython.int = phase_of(first_phase + member % counted + 1, phases)
        right[member], left[member] = (
            part.exits[leaving, law.row.suffixes[member // counted, law.row.order]],
            law.row.chances[member],
        )
    for order in range(max(degree, end_degree + 1)):
        if order:
            _advance(right, root, matrices, order, terms, members, False)
        total = 0
        for member in range(members):
            total += law.row.chances[member] * right[order * members + member]
        root[order + 1] = total
    add_log(law.terms, root, degree, part.periods[below])
    if not part.segments[below]:
        return
    for order in range(1, end_degree + 1):
        _advance(left, root, matrices, order, terms, members, True)
    share: cython.double = 1 / root[1]
    for order in range(1, end_degree + 1):
        series[order] = (order + 1) * root[order + 1] * share
    add_log(law.terms, series, end_degree, part.segments[below])
    for order in range(1, end_degree + 1):
        total = 0
        for lower in range(order + 1):
            for member in range(members):
                total += left[lower * members + member] * right[(order - lower) * members + member]
        series[order] = total * share
    add_log(law.terms, series, end_degree, -part.segments[below])
    for edge in range(-part.closings.shape[0], part.openings.shape[0]):  # first the closings, by their complement
        copies: cython.double = part.closed[below, ~edge] if edge < 0 else part.opened[below, edge]
        if not copies:
            continue
        for order in range(1, end_degree + 1):
            series[order] = 0
        for member in range(members):
            word: cython.int = member // counted
            phase: cython.int = first_phase + member % counted
            sums: cython.p_const_double
            vectors: cython.p_double = left + member
            factor: cython.double = 1
            if edge < 0:
                sums = cython.address(part.closings[~edge, phase, law.row.suffixes[word, law.row.order], 0])
            else:
                sums = cython.address(part.openings[edge, phase, law.row.prefixes[word, law.row.order], 0])
                vectors, factor = right + member, law.row.rests[member]
            for order in range(end_degree):
                total = 0
                for power in range(min(terms, order + 1)):
                    total += sums[power] * vectors[(power * _ORDERS + order) * members]
                series[order + 1] += total * factor
        add_log(law.terms, series, end_degree, copies)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _advance(
    vectors: cython.p_double,
    root: cython.p_double,
    matrices: cython.p_double,
    order: cython.int,
    terms: cython.int,
    members: cython.int,
    is_left: cython.bint,
) -> cython.void:
    """Set that order of R or L. The order below it of x^power times the vector is set on the way."""
    power: cython.int
    lower: cython.int
    member: cython.int
    other: cython.int
    result: cython.p_double = vectors + order * members
    for member in range(members):
        result[member] = 0
    for power in range(min(terms, order)):
        vector: cython.p_double = vectors + (power * _ORDERS + order - 1) * members
        matrix: cython.p_double = matrices + power * members * members
        for member in range(members if power else 0):
            total: cython.double = 0
            for lower in range(1, order - power + 1):
                total += root[lower] * vector[member - (_ORDERS + lower) * members]
            vector[member] = total
        for member in range(members):
            if is_left:
                total = vector[member]
                for other in range(members):
                    result[other] += total * matrix[member * members + other]
            else:
                result[member] += _dot(matrix + member * members, vector, members)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _dot(first: cython.p_double, second: cython.p_double, count: cython.int) -> cython.double:
    """In four sums, which the compiler may not make of one."""
    sums = cython.declare(cython.double[4])
    total: cython.double = 0
    index: cython.Py_ssize_t
    lane: cython.int
    for index in range(count // 4 * 4, count):
        total += first[index] * second[index]
    if count < 4:
        return total
    for lane in range(4):
        sums[lane] = 0
    for index in range(count // 4):
        for lane in range(4):
            sums[lane] += first[4 * index + lane] * second[4 * index + lane]
    return total + (sums[0] + sums[2]) + (sums[1] + sums[3])
