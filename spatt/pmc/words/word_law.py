# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined"
"""The generating functions of all words of a length h at once, without automata, at any z. See also `cumulants`.

With μ and u as in `WordRows`, y = z - 1 and b_ij(d) = y (u_ij(d) - μ_j), the weight w of the sequences in which a
word ends at letter ℓ, and the generating function G of the first ℓ letters, satisfy

    w_ℓ = y μ G_(ℓ-1) + Σ_d w_(ℓ-d) b(d)        G_ℓ = G_(ℓ-1) + Σ_j w_ℓ,j        G_(h-1) = 1.

Under renewal b_ij(d) = -y μ_j - u_ij(d) for d < h. Short segments take this series. For long ones, let
B(x) = Σ_d b(d) (1 + x)^-d and q = μᵀ (I - B)⁻¹ 1, and let x be the small root of x = y q(x). Then

    log G_ℓ = (ℓ - h + 1) log(1 + x) - log(1 - y q′(x)),

and a circle has ℓ log(1 + x). A value is nan unless its error in log G is surely under 1e-7 × min(1, |log G|),
plus rounding.

Under fitted ends (`ends.py`) a word has the weight μ + a(t) at place t, and v + c(k) when k letters follow it. Then a
is one more source of w, v takes the place of 1, and G gains Σ w_(ℓ-k) c(k) and is divided by Z. A long segment's
log G gains log(1 + y Aᵀ (I - B)⁻¹ v) + log(1 + y μᵀ (I - B)⁻¹ C / (1 + x)), where A and C sum a and c as B sums b.
"""

import cython
import numpy as np
from cython.cimports.libc.math import NAN, exp, fabs
from cython.cimports.spatt.pmc.pgf.law import Law, clog1p
from cython.cimports.spatt.pmc.pgf.parts import divide, make, scale, size
from cython.cimports.spatt.pmc.words.word_rows import WordRows

from spatt.arrays import Floats, Ints
from spatt.pmc.pgf.law import ANYWHERE, AT_MINUS_ONE, NOWHERE

_ANYWHERE = cython.declare(cython.int, ANYWHERE)
_TERMS = cython.declare(cython.int, 14)  # a guess: where more Taylor terms are needed, the plain sum is quicker
_SERIES_ALONE = cython.declare(cython.int, 300)  # a guess: for longer segments the automaton is quicker
_CANCELLED = cython.declare(cython.double, 1e-3)  # a guess: a sum that is a smaller share of its terms is not trusted
# A guess. Another root's part is of the order of y², so a probe that is nearer to z = 1 would not see it.
_LEAST_PROBE = cython.declare(cython.double, 0.125)
_FAR_ERROR = cython.declare(cython.double, 1e-7)  # a bound on what the deviations that are left out add to log G
_FALL = cython.declare(cython.double, 30)  # a bound: another root's share of a segment must be under e^-30
_ROUCHE = cython.declare(cython.double, 0.8)  # a guess at a safe margin: the theorem needs 1
_ROOT_ROOM = cython.declare(cython.double, 10)  # a guess: the root stays within so many times |y| μ of 1
_AGREED = cython.declare(cython.double, 1e-10)  # a bound on what all the short segments that take the root add to log G
_SECOND_ROOT = cython.declare(cython.double, 1e-7)  # a guess: it has fallen once it is this share of a letter's growth
_ROUNDING = cython.declare(cython.double, 1e-14)  # a bound on what the series loses
_NEWTON_STEPS = cython.declare(cython.int, 12)  # a guess: a root that takes more is near another
_LARGEST_ROOT = cython.declare(cython.double, 0.5)  # a guess: h |x| must be under this
_TAYLOR_ERROR = cython.declare(cython.double, 1e-13)  # a bound on the first term left out, over the second
_CLOSE = cython.declare(cython.double, 1e-6)  # a bound on Newton's last step, whose square is the error left
_STALE = cython.declare(cython.double, 1e-11)  # a bound on that step's effect on the amplitudes
_SETTLED = cython.declare(cython.double, 1e-10)  # a guess: a step so small is the last, whatever its effect
_LONGEST_SERIES = cython.declare(cython.longlong, 4000)  # a bound on work and memory


@cython.final
@cython.cclass
class WordLaw(Law):
    def __init__(self, rows: WordRows, far_error: float, runs: Ints, renewal: bool, totals: Floats) -> None:
        """`far_error` bounds what the rows' deviations leave out.

        `runs` is that of a `Source`, with no line shorter than the words.
        """
        Law.__init__(self, rows.rows)
        self.plain_side_peaks = ANYWHERE if renewal else AT_MINUS_ONE if rows.paired else NOWHERE
        self.row, self.length, self.reach = rows, rows.length, rows.reach
        self.renewal, self.far_error = renewal, far_error
        self.runs, self.totals = runs, totals
        self.ends_reach = rows.context_arrivals.shape[1] + rows.context_departures.shape[1]
        for run in range(self.runs.shape[0]):
            if self.runs[run, 0]:
                self.circled += self.runs[run, 1] * self.runs[run, 2]
            else:
                self.lines += 1
                self.segments += self.runs[run, 2]
                self.positions += (self.runs[run, 1] - self.length + 1) * self.runs[run, 2]
        self.memory = min(max(self.reach, self.ends_reach), runs[:, 1].max())
        powers = np.arange(_TERMS)[:, None]
        ratios = np.where(powers, (1 - powers - np.arange(self.reach)) / np.maximum(powers, 1), 1)
        self.binomials = np.cumprod(ratios, axis=0)  # [power, d]: the Taylor coefficients of (1 + x)^-d
        self.taylor = np.zeros((4, 2, _TERMS))
        self.weights = np.empty((2, min(_LONGEST_SERIES, runs[:, 1].max()) + 1), np.complex128)

    def select(self, row: cython.Py_ssize_t) -> cython.void:
        self.row.select(row)
        self.known_terms, self.vouched_radius, self.side_peaks = 0, -1, self.plain_side_peaks
        pair: cython.int
        for pair in range(self.row.members * self.row.members if self.renewal else 0):
            for lag in range(1, self.length):
                self.row.excess[pair, lag] = (
                    -self.row.exits[pair // self.row.members] * self.row.chances[pair % self.row.members]
                )

    def log_pgf(self, theta: cython.doublecomplex, y: cython.doublecomplex) -> cython.doublecomplex:
        if not self.row.members:
            self.short_runs = 0
        else:
            square: cython.double = (1 + y.real) * (1 + y.real) + y.imag * y.imag
            if not square < self.vouched_radius * fabs(self.vouched_radius):
                radius: cython.double = max(1.0, exp(theta.real))
                if not (self._vouch(2 * radius) or self._vouch(radius * (1 + 1e-9))):
                    return NAN
        self.log_growth = self.log_amplitude = 0
        if self.row.members and self.uses_root and not self._solve(y):
            return NAN
        total: cython.doublecomplex = scale(self.log_growth, self.positions + self.circled)
        total += scale(self.log_amplitude, self.segments)
        if self.run_values is not None:
            for run in range(self.runs.shape[0]):
                self.run_values[self.runs[run, 3]] = (
                    self._by_root(self.runs[run, 1]) if run < self.lines else self.log_growth * self.runs[run, 1]
                )
        reached: cython.longlong = self.length - 1
        self.series = 0
        for run in range(self.short_runs):
            while reached < self.runs[run, 1]:
                reached += 1
                self._extend(reached, y)
            value: cython.doublecomplex = self._by_series(reached)
            total += (value - self._by_root(reached)) * self.runs[run, 2]
            if self.run_values is not None:
                self.run_values[self.runs[run, 3]] = value
        # In the lower tail the far terms count for more.
        growth: cython.doublecomplex = scale(total, 1 / (self.positions + self.circled))
        fading: cython.double = -growth.real * self.memory
        far_error: cython.double = self.far_error * exp(max(fading, 0.0))
        # A word that the ends all but forbid is a small difference between its chance and their terms.
        if self.ends_reach and size(total) < _CANCELLED * min(1.0, min(1.0, size(y)) * self.row.mass * self.positions):
            return NAN
        return total if size(total) * size(growth) * far_error < _FAR_ERROR else NAN

    def _by_root(self, length: cython.longlong) -> cython.doublecomplex:
        return self.log_growth * (length - self.length + 1) + self.log_amplitude

    def _by_series(self, length: cython.longlong) -> cython.doublecomplex:
        excess: cython.doublecomplex = self.series
        lag: cython.Py_ssize_t
        if self.ends_reach:
            for member in range(self.row.members):
                for lag in range(min(length - self.length + 1, self.row.context_departures.shape[1])):
                    excess += scale(self.weights[member, length - lag], self.row.departures[member][lag])
            excess = scale(excess, 1 / self.totals[min(length - self.row.order, self.totals.shape[0] - 1)])
        return clog1p(excess) if size(1 + excess) > _CANCELLED else NAN

    def _vouch(self, radius: cython.double) -> cython.bint:
        """Find which runs are too short for the root wherever |z| < radius; false if the series cannot serve them."""
        if radius * self.row.mass > 1:  # the series would cancel, and its rounding errors pass for impossible counts
            return False
        # The series alone serves runs that the deviations cover whole, and short ones where the root fails.
        longest: cython.longlong = self.runs[self.lines - 1, 1] if self.lines == self.runs.shape[0] else _LONGEST_SERIES
        uses_root: cython.bint = longest > self.reach and self._vouch_for_root(radius)
        if not uses_root:
            if longest > max(self.reach, _SERIES_ALONE):
                return False
            self.short_runs, self.side_peaks = self.lines, _ANYWHERE
        self.vouched_radius, self.uses_root = radius, uses_root
        return True

    def _vouch_for_root(self, radius: cython.double) -> cython.bint:
        if self.lines < self.runs.shape[0] and not self._root_is_alone(radius, self.runs[self.lines, 1]):
            return False
        short_runs: cython.Py_ssize_t = 0
        if self.lines and not self._root_is_alone(radius, self.runs[0, 1]):
            self.side_peaks = _ANYWHERE
            short_runs = self._runs_before_agreement(max(radius - 1, _LEAST_PROBE))
            if short_runs < 0:
                return False
            others: cython.Py_ssize_t = self._runs_before_agreement(-radius - 1)
            if others < 0:
                return False
            short_runs = max(short_runs, others)
        self.short_runs = short_runs
        return True

    def _root_is_alone(self, radius: cython.double, length: cython.longlong) -> cython.bint:
        """Whether, by Rouché's theorem, any other root's share of a segment so long is negligible."""
        first: cython.int
        if length < self.reach + self.length + self.ends_reach:
            return False
        circle: cython.double = exp(_FALL / (length - self.length)) * (1 + _ROOT_ROOM * (radius + 1) * self.row.mass)
        for first in range(self.row.members):
            bound: cython.double = 0
            for pair in range(first * self.row.members, (first + 1) * self.row.members):
                power: cython.double = 1
                for lag in range(1, self.reach):
                    power *= circle
                    if self.renewal and lag < self.length:
                        bound += (self.row.near[pair, lag] + (radius + 1) * self.row.mass) * power
                    else:
                        bound += (radius + 1) * fabs(self.row.excess[pair, lag]) * power
            if not bound < _ROUCHE:
                return False
        return True

    def _runs_before_agreement(self, y: cython.double) -> cython.Py_ssize_t:
        """How many runs end before the series and the root agree for h lengths running; -1 if they never do."""
        if not self._solve(y):
            return -1
        whole: cython.double = size(self.log_growth * self.positions + self.log_amplitude * self.segments)
        # A second root's part starts at about the size of one letter's growth, and must be seen to fall.
        tolerance: cython.double = min(_AGREED * min(1.0, whole) / self.segments, _SECOND_ROOT * size(self.log_growth))
        agreed: cython.int = 0
        run: cython.Py_ssize_t = 0
        length: cython.longlong
        short_runs: cython.Py_ssize_t = 0
        self.series = 0
        for length in range(self.length, _LONGEST_SERIES):
            self._extend(length, y)
            value: cython.doublecomplex = self._by_series(length)
            if value != value:
                return -1
            while run < self.lines and self.runs[run, 1] == length:
                run += 1
            if size(value - self._by_root(length)) <= max(tolerance, _ROUNDING * size(value)):
                agreed += 1
            else:
                agreed, short_runs = 0, run
            if run == self.lines or (agreed > self.length and length >= 2 * self.length + self.row.order):
                return short_runs
        return -1

    def _extend(self, length: cython.longlong, y: cython.doublecomplex) -> cython.void:
        """Advance the series, G - 1, to `length`."""
        first: cython.int
        second: cython.int
        lag: cython.int
        earlier: cython.longlong = length - self.length + 1
        whole: cython.doublecomplex = 1 + self.series
        for second in range(self.row.members):
            real: cython.double = whole.real * self.row.chances[second]
            imag: cython.double = whole.imag * self.row.chances[second]
            if earlier <= self.row.arrivals.shape[1]:
                real += self.row.arrivals[second, earlier - 1]
            overlapped: cython.doublecomplex = 0
            for first in range(self.row.members):
                pair: cython.int = first * self.row.members + second
                weights: cython.p_doublecomplex = cython.address(self.weights[first, length])
                for lag in range(1, min(earlier, self.reach)):
                    real += weights[-lag].real * self.row.excess[pair, lag]
                    imag += weights[-lag].imag * self.row.excess[pair, lag]
                for lag in range(1, min(earlier, self.length) if self.renewal else 0):
                    overlapped += weights[-lag] * self.row.near[pair, lag]
            self.weights[second, length] = y * make(real, imag) - overlapped
            self.series += scale(self.weights[second, length], self.row.exits[second])

    def _solve(self, y: cython.doublecomplex) -> cython.bint:
        if self.renewal:
            return _newton(self, y, self.row.members, True)
        # With constant sizes the compiler unrolls it.
        return _newton(self, y, 1, False) if self.row.members == 1 else _newton(self, y, 2, False)

    def _expand(self, terms: cython.int) -> cython.void:
        for pair in range(self.row.members * self.row.members):
            for power in range(self.known_terms, terms):
                of_excess: cython.double = 0
                of_near: cython.double = 0
                for lag in range(1, self.reach):
                    of_excess += self.row.excess[pair, lag] * self.binomials[power, lag]
                for lag in range(1, self.length if self.renewal else 0):
                    of_near += self.row.near[pair, lag] * self.binomials[power, lag]
                self.taylor[pair, 0, power], self.taylor[pair, 1, power] = of_excess, of_near
        self.known_terms = terms


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _horner(
    coefficients: cython.p_double, terms: cython.int, x: cython.doublecomplex, derivative: cython.p_doublecomplex
) -> cython.doublecomplex:
    value: cython.doublecomplex = coefficients[terms - 1]
    slope: cython.doublecomplex = 0
    for power in range(terms - 2, -1, -1):
        slope = slope * x + value
        value = value * x + coefficients[power]
    derivative[0] = slope
    return value


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sum(
    law: WordLaw,
    pair: cython.int,
    near: cython.bint,
    terms: cython.int,
    x: cython.doublecomplex,
    derivative: cython.p_doublecomplex,
) -> cython.doublecomplex:
    """Σ_d c(d) (1 + x)^-d and its derivative: by its Taylor series if that is short, or else as it stands."""
    if terms < _TERMS:
        return _horner(cython.address(law.taylor[pair, cython.cast(cython.int, near), 0]), terms, x, derivative)
    s: cython.doublecomplex = divide(1, 1 + x)
    coefficients: cython.p_double = (
        cython.address(law.row.near[pair, 0]) if near else cython.address(law.row.excess[pair, 0])
    )
    value: cython.doublecomplex = _horner(coefficients, law.length if near else law.reach, s, derivative)
    derivative[0] = -s * s * derivative[0]
    return value


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _newton(law: WordLaw, y: cython.doublecomplex, members: cython.int, renewal: cython.bint) -> cython.bint:
    """Set the law's growth and amplitude from the root of x det(I - B) = y μᵀ adj(I - B) 1, by Newton's method."""
    rest = cython.declare(cython.doublecomplex[4])  # I - B
    slopes = cython.declare(cython.doublecomplex[4])
    x: cython.doublecomplex = 0
    terms: cython.int
    pair: cython.int
    close_steps: cython.int = 0
    for _ in range(_NEWTON_STEPS):
        if not size(x) * law.length < _LARGEST_ROOT:
            return False
        span: cython.double = size(x) * (law.reach + 4)
        # Under renewal B does not vanish with y, so the variance needs a third term however small x is.
        terms = 2
        term: cython.double = span * span
        factorial: cython.double = 2
        while (term > _TAYLOR_ERROR * span * factorial or terms < 2 + renewal) and terms < _TERMS:
            terms += 1
            term *= size(x) * (law.reach + terms)
            factorial *= terms
        if law.known_terms < terms < _TERMS:
            law._expand(terms)
        for pair in range(members * members):
            value: cython.doublecomplex = _sum(law, pair, False, terms, x, slopes + pair)
            rest[pair], slopes[pair] = (pair % 3 == 0) - y * value, -y * slopes[pair]
            if renewal:
                slope = cython.declare(cython.doublecomplex, 0)
                value = _sum(law, pair, True, terms, x, cython.address(slope))
                rest[pair], slopes[pair] = rest[pair] + value, slopes[pair] + slope
        determinant: cython.doublecomplex = rest[0]
        numerator: cython.doublecomplex = scale(y, law.row.chances[0] * law.row.exits[0])
        bend: cython.doublecomplex = x * slopes[0]
        if members == 2:
            determinant = rest[0] * rest[3] - rest[1] * rest[2]
            numerator = y * _between(law, rest)
            bend = x * (slopes[0] * rest[3] + rest[0] * slopes[3] - slopes[1] * rest[2] - rest[1] * slopes[2])
            bend -= y * _between(law, slopes)
        change: cython.doublecomplex = divide(numerator - x * determinant, determinant + bend)
        # The amplitude below is that of the x before this change. Under renewal it takes one more step.
        stale: cython.double = size(change) * size(bend) * law.segments
        allowed: cython.double = _STALE * size(x) * min(1.0, size(x) * law.positions)
        is_close: cython.bint = size(change) <= _CLOSE * size(x) and stale <= allowed
        close_steps += is_close or size(change) <= _SETTLED * size(x)
        x += change
        if close_steps > renewal:
            law.log_growth, law.log_amplitude = clog1p(x), -clog1p(divide(bend, determinant))
            if law.ends_reach:
                law.log_amplitude += _log_ends(law, divide(y, determinant), divide(1, 1 + x), rest)
            return True
    return False


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _between(law: WordLaw, matrix: cython.p_doublecomplex) -> cython.doublecomplex:
    """μᵀ adj(matrix) v, for two words."""
    first: cython.doublecomplex = scale(matrix[3], law.row.exits[0]) - scale(matrix[1], law.row.exits[1])
    second: cython.doublecomplex = scale(matrix[0], law.row.exits[1]) - scale(matrix[2], law.row.exits[0])
    return scale(first, law.row.chances[0]) + scale(second, law.row.chances[1])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _log_ends(
    law: WordLaw, factor: cython.doublecomplex, s: cython.doublecomplex, rest: cython.p_doublecomplex
) -> cython.doublecomplex:
    """What the two ends add to log G. `rest` is I - B, `factor` is y over its determinant, and s = 1 / (1 + x)."""
    slope = cython.declare(cython.doublecomplex, 0)
    opening: cython.doublecomplex = 0
    closing: cython.doublecomplex = 0
    word: cython.int
    for word in range(law.row.members):
        onward: cython.doublecomplex = law.row.exits[word]  # of adj(I - B) v
        inward: cython.doublecomplex = law.row.chances[word]  # of μᵀ adj(I - B)
        if law.row.members == 2:
            onward = rest[3 - 3 * word] * onward - scale(rest[1 + word], law.row.exits[1 - word])
            inward = rest[3 - 3 * word] * inward - scale(rest[2 - word], law.row.chances[1 - word])
        arrivals: cython.p_double = cython.address(law.row.arrivals[word, 0])
        opening += onward * _horner(arrivals, law.row.arrivals.shape[1], s, cython.address(slope))
        departures: cython.p_double = cython.cast(cython.p_double, law.row.departures[word])
        closing += inward * _horner(departures, law.row.context_departures.shape[1], s, cython.address(slope))
    opening, closing = factor * s * opening, factor * s * closing
    return clog1p(opening + closing + opening * closing) if size(opening) + size(closing) < 0.5 else NAN
