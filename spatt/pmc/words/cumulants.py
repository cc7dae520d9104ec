# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined, index"
"""The K of a row of words as a power series in y, whose coefficients are the factorial cumulants over k!.

This expands the equations of `word_law`, for any number of words, phases and chains. A *member* is a word that ends in
one phase, and time is counted in periods of the phases. With D(x) = Σ_d (u(d) - v μᵀ) (1 + x)^-d,

    R = v + y D(x) R        Lᵀ = μᵀ + y Lᵀ D(x)        x = y μᵀ R

give each order in y from the lower ones, and a long segment of N periods has

    log G = N log(1 + x) + log(x′ / LᵀR) + log(1 + y A(x)ᵀ R) + log(1 + y Lᵀ C(x)).

Short segments take the recursion over their letters, with polynomials for numbers. The series converges at least
while |y| (Σμ / ξ + Σ |u(d) - v μᵀ| (1 - ξ)^-d) < 1, as then |x| < ξ, and Cauchy's estimate bounds the terms left out.
"""

from typing import TYPE_CHECKING

import cython
import numpy as np
from cython.cimports.libc.math import exp, fabs
from cython.cimports.spatt.pmc.pgf.polynomial import MOST_DEGREE, PolynomialLaw

from spatt.arrays import Floats, Ints

if TYPE_CHECKING:
    from spatt.pmc.words.chain_sums import ChainSums

TAYLOR_TERMS = 10  # of D, A and C: a guess, which serves words of 5 letters or more
_TERMS = cython.declare(cython.int, TAYLOR_TERMS)
_SUMS = cython.declare(cython.int, TAYLOR_TERMS + 2)  # those, and two of absolute values: see `ChainSums`
_ORDERS = cython.declare(cython.int, MOST_DEGREE + 2)
_TOLERANCE = cython.declare(cython.double, 1e-9)  # a bound on each of the errors of K, over min(1, |K|)
_FAR_TOLERANCE = cython.declare(cython.double, 1e-7)  # a bound on what the deviations that are left out add to K
_MEANS_AGREE = cython.declare(cython.double, 1e-10)  # a guess: a first term that is further off has cancelled
_INVERSES = cython.declare(cython.double[34], [1 / max(order, 1) for order in range(34)])


@cython.final
@cython.cclass
class SeriesPart:
    """`ChainSums`, for a kernel. Threads may share it."""

    table: cython.const[cython.double][:, ::1]
    stationary: cython.const[cython.double][:, ::1]
    exits: cython.const[cython.double][:, ::1]
    lags: cython.const[cython.double][:, ::1]
    between: cython.const[cython.double][:, :, :, ::1]
    openings: cython.const[cython.double][:, :, :, ::1]
    closings: cython.const[cython.double][:, :, :, ::1]
    opened: cython.const[cython.double][::1]
    closed: cython.const[cython.double][::1]
    far: cython.const[cython.double][:, :, ::1]
    arrivals: cython.const[cython.double][:, :, ::1]
    departures: cython.const[cython.double][:, :, ::1]
    short_runs: cython.const[cython.longlong][:, ::1]
    totals: cython.const[cython.double][::1]
    decay: cython.double
    places: cython.Py_ssize_t  # of the longest short run
    periods: cython.double
    segments: cython.double
    all_periods: cython.double
    all_segments: cython.double
    largest_root: cython.double
    outer_gap: cython.double
    outer_fall: cython.double
    shortest_long: cython.double
    crossing: cython.double
    least_total: cython.double
    far_error: cython.double
    memory: cython.double

    def __init__(self, sums: "ChainSums") -> None:
        self.table = sums.chain.transitions.reshape(sums.chain.phases, -1)
        self.stationary, self.exits, self.lags = sums.chain.stationary, sums.exits, sums.lags
        self.between, self.openings, self.closings = sums.between, sums.openings, sums.closings
        self.opened, self.closed, self.far = sums.opened, sums.closed, sums.far
        self.arrivals, self.departures = sums.arrivals, sums.departures
        self.decay = sums.decay
        self.short_runs, self.totals = sums.short_runs, sums.totals
        self.places = sums.short_runs[:, 1].max(initial=0)
        self.periods, self.segments = sums.periods, sums.opened.sum()
        self.all_periods, self.all_segments = sums.all_periods, sums.all_segments
        self.largest_root, self.outer_gap = -np.expm1(-sums.rates[0]), -np.expm1(-sums.rates[1])
        self.outer_fall, self.shortest_long = sums.rates[1], sums.shortest_long
        self.crossing, self.least_total = sums.crossing, sums.totals.min(initial=1)
        self.far_error, self.memory = sums.far_error, sums.memory


@cython.final
@cython.cclass
class CumulantLaw(PolynomialLaw):
    parts: list[SeriesPart]
    addresses: cython.size_t[::1]
    words: cython.const[cython.longlong][:, ::1]
    far_rows: cython.const[cython.longlong][:, :, ::1]
    means: cython.const[cython.double][::1]
    radii: cython.const[cython.double][::1]
    letters: cython.int
    length: cython.int
    order: cython.int
    phases: cython.int
    first_phase: cython.int  # of those that count
    counted: cython.int
    powers: cython.longlong[::1]
    shares: cython.double[::1]  # 1 / powers
    # The selected row.
    size: cython.int
    prefixes: cython.longlong[:, ::1]  # [word, letters]
    suffixes: cython.longlong[:, ::1]
    pairs: cython.longlong[:, ::1]  # [word, next word]: the index of their contexts in a part's tables
    overlaps: cython.int[:, ::1]  # (word, next word, lag)
    overlapping: cython.int
    # The part under way. A member has the index word × counted + its phase's rank.
    rests: cython.double[::1]  # the weight of its letters after the first context
    chances: cython.double[::1]
    near: cython.double[:, ::1]  # [overlap, rank of the next word's phase]: u
    matrices: cython.double[::1]  # [power of x, member, next member]: D
    right: cython.double[::1]  # [power of x, order, member]: x^power R
    left: cython.double[::1]
    bounds: cython.double[:, ::1]
    weights: cython.double[::1]

    def __init__(
        self,
        parts: list[SeriesPart],
        shape: tuple[int, int, int, int, int | None],
        words: Ints,
        far_rows: Ints | None,
        means: Floats,
        radii: Floats,
    ) -> None:
        """`shape` is (letters, length, order, phases, the one that counts). `words` is [row, word], or -1 for none.

        Each row's series must serve for |y| up to its radius. Without `far_rows` the tables have all pairs of contexts.
        """
        PolynomialLaw.__init__(self, len(words))
        self.parts, self.addresses = parts, np.array([id(part) for part in parts], np.uintp)
        self.words, self.means, self.radii = words, means, radii
        self.far_rows = np.zeros((0, 0, 0), np.int64) if far_rows is None else far_rows
        self.letters, self.length, self.order, self.phases, phase = shape
        self.first_phase, self.counted = (0, self.phases) if phase is None else (phase, 1)
        powers = self.letters ** np.arange(self.length + 1)
        self.powers, self.shares = powers, 1 / powers
        most = words.shape[1]
        members = most * self.counted
        self.prefixes, self.suffixes = np.empty((2, most, self.length + 1), np.int64)
        self.pairs = np.empty((most, most), np.int64)
        self.overlaps = np.empty((most * most * self.length, 3), np.intc)
        self.near = np.empty((most * most * self.length, self.counted))
        self.rests, self.chances = np.empty((2, members))
        self.matrices, self.bounds = np.empty(_TERMS * members * members), np.empty((members, 2))
        self.right, self.left = np.empty((2, _TERMS * _ORDERS * members))
        places = max([cython.cast(SeriesPart, part).places for part in parts])
        self.weights = np.empty((places + 1) * (2 * most + 1) * _ORDERS)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def select(self, row: cython.Py_ssize_t) -> cython.void:
        order: cython.int
        _spell(self, row)
        self.degree, self.radius, self.doubt = 0, self.radii[row], 0
        for order in range(_ORDERS):
            self.terms[order] = 0
        tolerance: cython.double = _TOLERANCE * min(1.0, self.means[row] * self.radius) / self.addresses.shape[0]
        for number in range(self.addresses.shape[0]):
            part: cython.p_void = cython.cast(cython.p_void, self.addresses[number])
            is_sure: cython.bint
            # With constant sizes the compiler unrolls it.
            if self.phases == 1 and self.size == 1:
                is_sure = _add_part(self, cython.cast(SeriesPart, part), tolerance, 1, 1, 1)
            elif self.phases == 1 and self.size == 2:
                is_sure = _add_part(self, cython.cast(SeriesPart, part), tolerance, 2, 1, 1)
            elif self.phases == 3 and self.counted == 3 and self.size == 1:
                is_sure = _add_part(self, cython.cast(SeriesPart, part), tolerance, 1, 3, 3)
            else:
                is_sure = _add_part(
                    self, cython.cast(SeriesPart, part), tolerance, self.size, self.phases, self.counted
                )
            if not is_sure:
                self.degree = 0
                return
        if not fabs(self.terms[1] - self.means[row]) < _MEANS_AGREE * self.means[row]:
            self.degree = 0
        self.accept()


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _spell(law: CumulantLaw, row: cython.Py_ssize_t) -> cython.void:
    """Find what the row's words have in common under every chain: their parts, and how they overlap."""
    first: cython.int
    second: cython.int
    cut: cython.int
    length: cython.int = law.length
    size: cython.int = 0
    while size < law.words.shape[1] and law.words[row, size] >= 0:
        word: cython.longlong = law.words[row, size]
        for cut in range(length + 1):
            # Exact for words under 2^50, and several times as fast as a division.
            prefix: cython.longlong = cython.cast(cython.longlong, (word + 0.5) * law.shares[cut])
            law.prefixes[size, length - cut], law.suffixes[size, cut] = prefix, word - prefix * law.powers[cut]
        size += 1
    found: cython.int = 0
    for first in range(size):
        for second in range(size):
            law.pairs[first, second] = (
                law.far_rows[row, first, second]
                if law.far_rows.shape[0]
                else law.prefixes[second, law.order] * law.powers[law.order] + law.suffixes[first, law.order]
            )
            for cut in range(1, length):
                if law.suffixes[first, cut] == law.prefixes[second, cut]:
                    law.overlaps[found, 0], law.overlaps[found, 1], law.overlaps[found, 2] = first, second, length - cut
                    found += 1
    law.size, law.overlapping = size, found


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _phase(position: cython.int, phases: cython.int) -> cython.int:
    return 0 if phases == 1 else (position % phases + phases) % phases


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _path(
    law: CumulantLaw,
    part: SeriesPart,
    earlier: cython.int,
    word: cython.int,
    steps: cython.int,
    phase: cython.int,
    phases: cython.int,
) -> cython.double:
    """The weight of a word's last letters, which end in that phase and follow the earlier word."""
    weight: cython.double = 1
    place: cython.int
    for place in range(law.length - 1, law.length - 1 - steps, -1):
        entry: cython.longlong = law.prefixes[word, place + 1]
        if place >= law.order:
            entry -= law.prefixes[word, place - law.order] * law.powers[law.order + 1]
        else:  # the context begins before the word
            overlap: cython.int = law.length - steps
            before: cython.longlong = (
                law.suffixes[earlier, overlap + law.order - place] - law.suffixes[earlier, overlap]
            )
            entry += before * law.powers[place + 1 - overlap]
        weight *= part.table[phase, entry]
        phase = (phase or phases) - 1
    return weight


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
    members: cython.int = size * counted
    member: cython.int
    word: cython.int
    rank: cython.int
    entry: cython.int
    which: cython.int
    edge: cython.int
    first_phase: cython.int = 0 if counted == phases else law.first_phase
    inside: cython.int = law.length - law.order
    mass: cython.double = 0
    for member in range(members):
        word, rank = member // counted, member % counted
        law.rests[member] = _path(law, part, word, word, inside, first_phase + rank, phases)
        entering: cython.int = _phase(first_phase + rank + 1 - inside, phases)
        law.chances[member] = part.stationary[entering, law.prefixes[word, law.order]] * law.rests[member]
        mass += law.chances[member]
    for entry in range(law.overlapping):
        for rank in range(counted):
            law.near[entry, rank] = _path(
                law,
                part,
                law.overlaps[entry, 0],
                law.overlaps[entry, 1],
                law.overlaps[entry, 2],
                first_phase + rank,
                phases,
            )
    # The sizes of D, A and C on the inner circle and on the outer.
    spread = cython.declare(cython.double[2])
    opening = cython.declare(cython.double[2])
    closing = cython.declare(cython.double[2])
    for which in range(2):
        _fill(law, part, _TERMS + which, cython.address(law.matrices[0]), size, phases, counted)
        spread[which] = opening[which] = closing[which] = 0
        for member in range(members):
            total: cython.double = 0
            for entry in range(members):
                total += law.matrices[member * members + entry]
            spread[which] = max(spread[which], total)
        for edge in range(part.openings.shape[0]):
            total = 0
            for member in range(members):
                word, rank = member // counted, first_phase + member % counted
                total += part.openings[edge, rank, law.prefixes[word, law.order], _TERMS + which] * law.rests[member]
                closing[which] = max(
                    closing[which], part.closings[edge, rank, law.suffixes[word, law.order], _TERMS + which]
                )
            opening[which] = max(opening[which], total)
    if not mass > 0:  # then the row is impossible here, or occurs only near the ends
        return opening[0] == 0
    radius: cython.double = law.radius
    ends: cython.double = 2 * (opening[0] + closing[0] * (mass + opening[0] * part.crossing)) / part.least_total
    ratio: cython.double = radius * (mass / part.largest_root + spread[0] + ends)
    if not ratio < 1:
        return False
    root: cython.double = radius * mass / (1 - radius * spread[0])  # a bound on |x|
    # Each of a segment's three logarithms is taken to be of size 2 at most, where the series stops converging.
    at_ends: cython.double = 6 * part.all_segments * ratio / (1 - ratio)
    left_out: cython.double = at_ends + 2 * part.all_periods * part.largest_root * ratio / (1 - ratio)
    degree: cython.int = 0
    end_degree: cython.int = 0
    while left_out > tolerance or degree < 2:
        if degree == MOST_DEGREE:
            return False
        degree, left_out = degree + 1, left_out * ratio
        if at_ends > tolerance or end_degree < 2:
            end_degree, at_ends = degree, at_ends * ratio
    law.degree = max(law.degree, degree)
    law.doubt += left_out + at_ends
    # The deviations that are left out count for more in the lower tail. Bounds stand in for most calls of exp.
    tilted: cython.double = root * (radius - 1) / radius
    fading: cython.double = mass * part.memory
    if (
        not part.all_periods * tilted * tilted * part.far_error * (exp(fading) if fading > 0.1 else 1.11)
        < _FAR_TOLERANCE
    ):
        return False
    if part.periods:
        # What the other roots add, by Cauchy's estimate on the outer circle.
        gap: cython.double = 1 - radius * (spread[1] + mass / part.outer_gap)
        others: cython.double = (mass / part.outer_gap + opening[1]) * (1 / part.outer_gap + closing[1])
        fall: cython.double = part.shortest_long * (part.outer_fall - root / (1 - root))
        others *= part.all_segments * radius * (exp(-fall) if fall < 100 else 1e-43)
        if not (gap > 0 and fall > 0 and others < tolerance * gap):
            return False
        terms: cython.int = 0
        left_out = (part.periods * root + 6 * part.segments) * ratio / (1 - ratio)
        while left_out > tolerance or terms < 2:
            if terms == _TERMS:
                return False
            terms, left_out = terms + 1, left_out * root / part.largest_root
        law.doubt += left_out + others / gap
        for which in range(terms):
            _fill(law, part, which, cython.address(law.matrices[which * members * members]), size, phases, counted)
        _add_long_runs(law, part, degree, end_degree, terms, size, phases, counted)
    if part.places:
        _add_short_runs(law, part, degree)
    return True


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
    first_phase: cython.int = 0 if counted == phases else law.first_phase
    first: cython.int
    second: cython.int
    rank: cython.int
    later: cython.int
    entry: cython.int
    sums: cython.p_const_double = cython.address(part.between[0, first_phase, first_phase, which])
    for first in range(size):
        for second in range(size):
            own: cython.p_const_double = sums + law.pairs[first, second] * phases * phases * _SUMS
            for rank in range(counted):
                for later in range(counted):
                    matrix[(first * counted + rank) * members + second * counted + later] = (
                        own[(rank * phases + later) * _SUMS] * law.rests[second * counted + later]
                    )
    for entry in range(law.overlapping):
        first, second = law.overlaps[entry, 0], law.overlaps[entry, 1]
        lag: cython.int = law.overlaps[entry, 2]
        for later in range(counted):
            phase: cython.int = _phase(first_phase + later - lag, phases)
            if 0 <= phase - first_phase < counted:
                matrix[(first * counted + phase - first_phase) * members + second * counted + later] += (
                    law.near[entry, later] * part.lags[(lag + phase) // phases, which]
                )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_long_runs(
    law: CumulantLaw,
    part: SeriesPart,
    degree: cython.int,
    end_degree: cython.int,
    terms: cython.int,
    size: cython.int,
    phases: cython.int,
    counted: cython.int,
) -> cython.void:
    root = cython.declare(cython.double[34])
    series = cython.declare(cython.double[34])
    members: cython.int = size * counted
    first_phase: cython.int = 0 if counted == phases else law.first_phase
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
        leaving: cython.int = _phase(first_phase + member % counted + 1, phases)
        right[member], left[member] = (
            part.exits[leaving, law.suffixes[member // counted, law.order]],
            law.chances[member],
        )
    for order in range(max(degree, end_degree + 1)):
        if order:
            _advance(right, root, matrices, order, terms, members, False)
        total = 0
        for member in range(members):
            total += law.chances[member] * right[order * members + member]
        root[order + 1] = total
    _add_log(law, root, degree, part.periods)
    if not part.segments:
        return
    for order in range(1, end_degree + 1):
        _advance(left, root, matrices, order, terms, members, True)
    share: cython.double = 1 / root[1]
    for order in range(1, end_degree + 1):
        series[order] = (order + 1) * root[order + 1] * share
    _add_log(law, series, end_degree, part.segments)
    for order in range(1, end_degree + 1):
        total = 0
        for lower in range(order + 1):
            for member in range(members):
                total += left[lower * members + member] * right[(order - lower) * members + member]
        series[order] = total * share
    _add_log(law, series, end_degree, -part.segments)
    for edge in range(2 * part.openings.shape[0]):
        copies: cython.double = part.closed[edge // 2] if edge % 2 else part.opened[edge // 2]
        if not copies:
            continue
        for order in range(1, end_degree + 1):
            series[order] = 0
        for member in range(members):
            word: cython.int = member // counted
            phase: cython.int = first_phase + member % counted
            sums: cython.p_const_double = cython.address(
                part.openings[edge // 2, phase, law.prefixes[word, law.order], 0]
            )
            vectors: cython.p_double = right + member
            factor: cython.double = law.rests[member]
            if edge % 2:
                sums = cython.address(part.closings[edge // 2, phase, law.suffixes[word, law.order], 0])
                vectors, factor = left + member, 1
            for order in range(end_degree):
                total = 0
                for power in range(min(terms, order + 1)):
                    total += sums[power] * vectors[(power * _ORDERS + order) * members]
                series[order + 1] += total * factor
        _add_log(law, series, end_degree, copies)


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


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_log(law: CumulantLaw, series: cython.p_double, degree: cython.int, copies: cython.double) -> cython.void:
    """Add copies × log(1 + Σ series[k] y^k) to K."""
    slopes = cython.declare(cython.double[34])
    order: cython.int
    lower: cython.int
    for order in range(1, degree + 1):
        slope: cython.double = order * series[order]
        for lower in range(1, order):
            slope -= slopes[lower] * series[order - lower]
        slopes[order] = slope
        law.terms[order] += copies * slope * _INVERSES[order]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _add_short_runs(law: CumulantLaw, part: SeriesPart, degree: cython.int) -> cython.void:
    """By the recursion over the places of a word's end, for each phase in which runs begin.

    A place has a polynomial for each word, w / y, and one for G - 1. Then each word has Σ w decay^lag / y, over this
    place and all before, which serves the lags beyond the tables.
    """
    series = cython.declare(cython.double[34])
    width: cython.int = (degree + 3) // 4 * 4
    stride: cython.int = (2 * law.size + 1) * width
    weights: cython.p_double = cython.address(law.weights[0])
    place: cython.int = 0
    run: cython.Py_ssize_t
    word: cython.int
    order: cython.int
    for run in range(part.short_runs.shape[0]):
        start: cython.int = part.short_runs[run, 0]
        if run and start != part.short_runs[run - 1, 0]:
            place = 0
        while place < part.short_runs[run, 1]:
            _extend(law, part, start, place, width)
            place += 1
        last: cython.p_double = weights + (place - 1) * stride
        for order in range(width):
            series[order + 1] = last[law.size * width + order]
        edge: cython.int = _phase(start + law.length + place - 1, law.phases)
        for word in range(law.size if part.departures.shape[2] else 0):
            departures: cython.p_const_double = cython.address(part.departures[edge, law.suffixes[word, law.order], 0])
            _add_lags(law, series + 1, last + word * width, departures, part.departures.shape[2], place, width)
        for order in range(width):
            series[order + 1] /= part.totals[run]
        _add_log(law, series, degree, part.short_runs[run, 2])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _extend(law: CumulantLaw, part: SeriesPart, start: cython.int, place: cython.int, width: cython.int) -> cython.void:
    stride: cython.int = (2 * law.size + 1) * width
    here: cython.p_double = cython.address(law.weights[place * stride])
    whole: cython.p_double = here + law.size * width
    phase: cython.int = _phase(start + law.length - 1 + place, law.phases)
    rank: cython.int = phase - law.first_phase
    word: cython.int
    earlier: cython.int
    entry: cython.int
    order: cython.int
    for order in range(stride):
        here[order] = 0
    for order in range(width if place else 0):
        whole[order] = whole[order - stride]
    faded: cython.p_double = whole + width
    for order in range(law.size * width if place else 0):
        faded[order] = faded[order - stride] * part.decay
    if not 0 <= rank < law.counted:
        return
    sums = cython.declare(cython.double[34])
    apart: cython.p_double = here - law.length * stride  # the last place that does not overlap this one
    for word in range(law.size):
        member: cython.int = word * law.counted + rank
        own: cython.p_double = here + word * width
        own[0] = law.chances[member]
        if place < part.arrivals.shape[2]:
            edge: cython.int = _phase(start + law.order, law.phases)
            own[0] += part.arrivals[edge, law.prefixes[word, law.order], place] * law.rests[member]
        if place >= law.length:
            for order in range(width):
                sums[order] = 0
            for earlier in range(law.size if part.far.shape[2] else 0):
                far: cython.p_const_double = cython.address(part.far[phase, law.pairs[earlier, word], 0])
                _add_lags(law, sums, apart + earlier * width, far, part.far.shape[2], place - law.length + 1, width)
            for order in range(width - 1):
                own[order + 1] = sums[order] * law.rests[member] + apart[law.size * width + order] * law.chances[member]
    for entry in range(law.overlapping):
        if law.overlaps[entry, 2] <= place:
            source: cython.p_double = here - law.overlaps[entry, 2] * stride + law.overlaps[entry, 0] * width
            own = here + law.overlaps[entry, 1] * width
            for order in range(width - 1):
                own[order + 1] += source[order] * law.near[entry, rank]
    for word in range(law.size):
        leaving: cython.double = part.exits[_phase(phase + 1, law.phases), law.suffixes[word, law.order]]
        for order in range(width):
            whole[order] += here[word * width + order] * leaving
            faded[word * width + order] += here[word * width + order]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_lags(
    law: CumulantLaw,
    sums: cython.p_double,
    last: cython.p_double,
    factors: cython.p_const_double,
    known: cython.Py_ssize_t,
    places: cython.Py_ssize_t,
    width: cython.int,
) -> cython.void:
    """Add a word's weights at so many places, from the last one back, times factors that decay once they run out."""
    stride: cython.int = (2 * law.size + 1) * width
    order: cython.int
    _convolve(sums, last, stride, factors, min(places, known - 1), width)
    for order in range(width if places >= known else 0):
        sums[order] += factors[known - 1] * last[(law.size + 1) * width + order - (known - 1) * stride]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _convolve(
    sums: cython.p_double,
    last: cython.p_double,
    stride: cython.Py_ssize_t,
    factors: cython.p_const_double,
    count: cython.Py_ssize_t,
    width: cython.int,
) -> cython.void:
    """Add Σ factors[lag] × the polynomial that many places before the last. Eight sums stay in registers."""
    even = cython.declare(cython.double[4])
    odd = cython.declare(cython.double[4])
    first: cython.int
    order: cython.int
    pair: cython.Py_ssize_t
    for first in range(0, width, 4):
        source: cython.p_double = last + first
        for order in range(4):
            even[order] = 0
            odd[order] = factors[count - 1] * source[order - (count - 1) * stride] if count % 2 else 0
        for pair in range(count // 2):
            for order in range(4):
                even[order] += factors[2 * pair] * source[order]
                odd[order] += factors[2 * pair + 1] * source[order - stride]
            source -= 2 * stride
        for order in range(4):
            sums[first + order] += even[order] + odd[order]
