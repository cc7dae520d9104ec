# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined, assignment"
"""The law of the input's count, if within each stratum any choice of pieces could have been the input.

For n of a stratum's T pieces, with counts c, G(z) is the coefficient of t^n in Π (1 + t z^c), over C(T, n). Where few
pieces have a count, that is multiplied out. Elsewhere it is the mean of the product over a circle in t, which passes
through the saddle point: there each piece is chosen independently, with a chance p such that Σ p = n.
"""

import cython
import numpy as np
from cython.cimports.libc.math import (
    M_PI,
    acos,
    atan2,
    ceil,
    cos,
    exp,
    fabs,
    floor,
    hypot,
    lgamma,
    log,
    log1p,
    sin,
    sqrt,
)
from cython.cimports.libc.string import memset
from cython.cimports.spatt.comparison.sum_law import LOG_FLOOR, SumLaw
from cython.cimports.spatt.pmc.pgf.law import clog
from cython.cimports.spatt.pmc.pgf.parts import divide, make, raised, scale

from spatt.arrays import Floats
from spatt.comparison.hits import Hits
from spatt.comparison.strata import Matched

_WORK = cython.declare(cython.longlong, 200_000)  # a guess at the operations that the circles of one stratum cost
_MOST_HOLDERS = cython.declare(cython.longlong, 1000)  # a bound: 2^1000 ways are still a float
_NEGLIGIBLE = cython.declare(cython.double, 36)  # a bound: terms under e^-36 of the largest are left out
_TABLED = cython.declare(cython.longlong, 1 << 14)
_LOG_FACTORIALS = cython.declare(cython.double[16384])
for _number in range(_TABLED):
    _LOG_FACTORIALS[_number] = lgamma(_number + 1)

_Stratum = cython.struct(
    size=cython.longlong,
    chosen=cython.longlong,
    # Of one row: the pieces with one occurrence, those with several, what these have beyond one each, and the last.
    singles=cython.longlong,
    clumps=cython.longlong,
    excess=cython.longlong,
    last=cython.longlong,
)
# The pieces of a stratum that have the same count, with their chance of being chosen and of not being so.
_Group = cython.struct(
    count=cython.longlong, pieces=cython.longlong, p=cython.double, q=cython.double, turn=cython.doublecomplex
)
# A stratum that needs the circle. `level` is the logarithm of the factor before the mean, at the tilt `solved`.
_Circle = cython.struct(
    first=cython.longlong,
    stop=cython.longlong,
    size=cython.longlong,
    chosen=cython.longlong,
    least=cython.longlong,
    solved=cython.double,
    level=cython.double,
)


@cython.final
@cython.cclass
class ChoiceLaw(SumLaw):
    stratum_of: cython.const[cython.int][::1]
    inputs: cython.Py_ssize_t
    touched: cython.longlong[::1]
    earlier: cython.longlong[::1]
    tally: cython.longlong[::1]
    ways: cython.double[::1]
    chances: cython.double[::1]
    strata: cython.pointer[_Stratum]
    groups: cython.pointer[_Group]
    circles: cython.pointer[_Circle]
    circle_count: cython.Py_ssize_t
    memory: object  # the arrays that hold the structures

    def __init__(self, hits: Hits, matched: Matched, presence: bool, log_odds: Floats | None = None) -> None:
        super().__init__(hits, len(hits.bounds) - 1, presence, log_odds)
        self.stratum_of, self.inputs, self.memory = matched.strata, matched.inputs, []
        sizes, chosen = matched.sizes()
        longest = int(np.diff(hits.bounds).max(initial=0)) + 1
        self.touched, self.earlier = np.empty(len(sizes) + 1, np.int64), np.empty(longest, np.int64)
        self.tally = np.zeros(int(hits.values.max(initial=0)) + 2, np.int64)
        self.ways, self.chances = np.empty(_WORK + 1), np.empty(_MOST_HOLDERS + 1)
        self.strata = cython.cast(cython.pointer[_Stratum], self._zeros(len(sizes) * cython.sizeof(_Stratum)))
        self.circles = cython.cast(cython.pointer[_Circle], self._zeros(len(sizes) * cython.sizeof(_Circle)))
        self.groups = cython.cast(
            cython.pointer[_Group], self._zeros((longest + 2 * len(sizes)) * cython.sizeof(_Group))
        )
        for number in range(len(sizes)):
            self.strata[number].size, self.strata[number].chosen = sizes[number], chosen[number]

    @cython.cfunc
    def _zeros(self, size: cython.Py_ssize_t) -> cython.p_void:
        words: cython.longlong[::1] = np.zeros(size // 8 + 1, np.int64)
        self.memory.append(words)
        return cython.address(words[0])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def build(self, row: cython.Py_ssize_t) -> cython.void:
        first: cython.longlong = self.bounds[row]
        touched: cython.Py_ssize_t = 0
        stratum: cython.pointer[_Stratum]
        hit: cython.longlong
        index: cython.longlong
        for hit in range(first, self.bounds[row + 1]):
            count: cython.longlong = 1 if self.presence else self.values[hit]
            if self.pieces[hit] < self.inputs:
                self.observed += count
            else:
                self.other += count
            stratum = self.strata + self.stratum_of[self.pieces[hit]]
            if not stratum.singles + stratum.clumps:
                self.touched[touched] = self.stratum_of[self.pieces[hit]]
                touched += 1
            if count == 1:
                stratum.singles += 1
            else:
                stratum.clumps += 1
                stratum.excess += count - 1
                self.earlier[hit - first], stratum.last = stratum.last, hit
        self.circle_count = 0
        odds: cython.double = exp(self.tilt)
        # Over the occurrences that can change sides: their number, and their strata's shares of holders and of inputs.
        movable: cython.double = 0
        holders: cython.double = 0
        side: cython.double = 0
        for index in range(touched):
            stratum = self.strata + self.touched[index]
            total: cython.longlong = stratum.singles + stratum.clumps + stratum.excess
            share: cython.double = stratum.chosen / cython.cast(cython.double, stratum.size)
            self.mean += total * share
            self.aim += total * share * odds / (share * odds + (1 - share))
            if stratum.chosen == stratum.size:
                self.least += total
            elif stratum.chosen:
                if not self._multiply_out(stratum, first):
                    self._add_circle(stratum, first)
                movable += total
                holders += total * total / (stratum.size + 0.5)
                side += total * share
            stratum.singles = stratum.clumps = stratum.excess = 0
        if self.tilt and self.presence and movable:
            self.tilt_for_presence(holders / movable, side / movable)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _multiply_out(self, stratum: cython.pointer[_Stratum], first: cython.longlong) -> cython.bint:
        """Add the stratum as a polynomial, if that is cheap and its ends are floats."""
        holders: cython.longlong = stratum.singles + stratum.clumps
        empty: cython.longlong = stratum.size - holders
        fewest: cython.longlong = max(0, stratum.chosen - empty)
        most: cython.longlong = min(holders, stratum.chosen)
        deepest: cython.longlong = min(stratum.clumps, stratum.chosen)
        width: cython.longlong = stratum.excess + 1
        if holders > _MOST_HOLDERS or (deepest + 1.0) * width * (stratum.clumps // 3 + stratum.singles + 1) > _WORK:
            return False
        # The chance that the input has j given pieces of those with a count, and none of the others.
        all_choices: cython.double = _log_choose(stratum.size, stratum.chosen)
        chance: cython.double = _log_choose(empty, stratum.chosen - fewest) - all_choices
        if min(chance, _log_choose(empty, stratum.chosen - most) - all_choices) < LOG_FLOOR:
            return False
        chance = exp(chance)
        taken: cython.longlong
        clump: cython.longlong
        singles: cython.longlong
        count: cython.longlong
        number: cython.longlong
        excess: cython.longlong
        for taken in range(fewest, most + 1):
            self.chances[taken] = chance
            chance *= (stratum.chosen - taken) / (empty - stratum.chosen + taken + 1.0)
        # The ways to choose some of the clumps, as [their number, their excess].
        ways: cython.p_double = cython.address(self.ways[0])
        memset(ways, 0, 8 * (deepest + 1) * width)
        ways[0] = 1
        reached: cython.longlong = 0
        hit: cython.longlong = stratum.last
        for clump in range(stratum.clumps):
            step: cython.longlong = self.values[hit] - 1
            for number in range(min(clump, deepest - 1), -1, -1):
                for excess in range(number, reached + 1):
                    ways[(number + 1) * width + excess + step] += ways[number * width + excess]
            reached += step
            hit = self.earlier[hit - first]
        part: cython.p_double = cython.address(self.part[0])
        memset(part, 0, 8 * (most + width))
        choices: cython.double = 1
        for singles in range(min(stratum.singles, most) + 1):
            for number in range(max(0, fewest - singles), min(deepest, most - singles) + 1):
                chance = choices * self.chances[singles + number]
                for excess in range(number, width):
                    part[singles + number + excess] += chance * ways[number * width + excess]
            choices *= (stratum.singles - singles) / (singles + 1.0)
        total: cython.double = 0
        for count in range(most + width):
            total += part[count]
        for count in range(most + width):
            part[count] /= total
        self.add_part(most + width)
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _add_circle(self, stratum: cython.pointer[_Stratum], first: cython.longlong) -> cython.void:
        circle: cython.pointer[_Circle] = self.circles + self.circle_count
        circle.first = circle.stop = self.circles[self.circle_count - 1].stop if self.circle_count else 0
        circle.size, circle.chosen, circle.least, circle.solved = stratum.size, stratum.chosen, 0, 1e300
        self.tally[0], self.tally[1] = stratum.size - stratum.singles - stratum.clumps, stratum.singles
        highest: cython.longlong = 1
        hit: cython.longlong = stratum.last
        count: cython.longlong
        for _ in range(stratum.clumps):
            self.tally[self.values[hit]] += 1
            highest = max(highest, self.values[hit])
            hit = self.earlier[hit - first]
        wanted: cython.longlong = stratum.chosen
        for count in range(highest + 1):
            if self.tally[count]:
                self.groups[circle.stop].count, self.groups[circle.stop].pieces = count, self.tally[count]
                circle.least += count * min(wanted, self.tally[count])
                wanted -= min(wanted, self.tally[count])
                circle.stop += 1
                self.tally[count] = 0
        wanted = stratum.chosen
        index: cython.longlong
        for index in range(circle.stop - 1, circle.first - 1, -1):
            self.breadth += self.groups[index].count * min(wanted, self.groups[index].pieces)
            wanted -= min(wanted, self.groups[index].pieces)
        self.least += circle.least
        self.breadth -= circle.least
        self.circle_count += circle.stop - circle.first > 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def untilted(self, theta: cython.doublecomplex) -> cython.doublecomplex:
        total: cython.doublecomplex = self.polynomials(theta)
        index: cython.longlong
        for index in range(self.circle_count):
            circle: cython.pointer[_Circle] = self.circles + index
            if circle.solved != theta.real:
                self._solve(circle, theta.real)
            total += self._log_mean(circle, theta.imag) + make(circle.level, -theta.imag * circle.least)
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _solve(self, circle: cython.pointer[_Circle], tilt: cython.double) -> cython.void:
        """Find a shift such that the chances, whose log odds are shift + tilt × count, add up to about n."""
        even: cython.double = log(circle.chosen / cython.cast(cython.double, circle.size - circle.chosen))
        low: cython.double = even - max(
            tilt * self.groups[circle.first].count, tilt * self.groups[circle.stop - 1].count
        )
        high: cython.double = even - min(
            tilt * self.groups[circle.first].count, tilt * self.groups[circle.stop - 1].count
        )
        shift: cython.double = high if tilt > 0 else low
        group: cython.pointer[_Group]
        odds: cython.double
        attempt: cython.longlong
        index: cython.longlong
        for attempt in range(200):
            gap: cython.double = -circle.chosen
            slope: cython.double = 0
            for index in range(circle.first, circle.stop):
                group = self.groups + index
                odds = exp(max(min(shift + tilt * group.count, 700.0), -700.0))
                group.p, group.q = odds / (1 + odds), 1 / (1 + odds)
                gap += group.pieces * group.p
                slope += group.pieces * group.p * group.q
            if fabs(gap) < 0.1 + 0.1 * sqrt(slope):
                break
            low, high = (shift, high) if gap < 0 else (low, shift)
            shift -= gap / slope
            if not low < shift < high or (attempt > 6 and attempt % 2):
                shift = (low + high) / 2
        # The large terms are summed as whole numbers, so that they cancel exactly.
        taken: cython.longlong = -circle.chosen
        count: cython.longlong = -circle.least
        circle.solved, circle.level = tilt, -_log_choose(circle.size, circle.chosen)
        for index in range(circle.first, circle.stop):
            group = self.groups + index
            circle.level -= group.pieces * log1p(-min(group.p, group.q))
            if group.p > group.q:
                taken += group.pieces
                count += group.pieces * group.count
        circle.level += shift * taken + tilt * count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _log_mean(self, circle: cython.pointer[_Circle], angle: cython.double) -> cython.doublecomplex:
        """log of the mean over ψ of e^(-inψ) Π (q + p e^(i(ψ + c angle))).

        A term's modulus is at most exp(-Σ pq (1 - cos(ψ + c angle))), which says which arc is worth summing.
        """
        wants_slope: cython.bint = fabs(angle) < 1e-13  # the sum would lose so small an angle in its rounding
        variance: cython.double = 0
        pull: cython.doublecomplex = 0
        group: cython.pointer[_Group]
        index: cython.longlong
        point: cython.longlong
        for index in range(circle.first, circle.stop):
            group = self.groups + index
            group.turn = 1 if wants_slope else make(cos(group.count * angle), sin(group.count * angle))
            variance += group.pieces * group.p * group.q
            pull += scale(group.turn, group.pieces * group.p * group.q)
        strength: cython.double = hypot(pull.real, pull.imag)
        if variance - strength >= _NEGLIGIBLE:
            return strength - variance
        # A bound: choosing n ± M pieces, which the M points take for n, has a chance of under e^-32.
        points: cython.longlong = min(cython.cast(cython.longlong, 8.2 * sqrt(variance)) + 16, circle.size + 1) | 1
        first: cython.longlong = -(points // 2)
        last: cython.longlong = points // 2
        spacing: cython.double = 2 * M_PI / points
        if variance + strength > _NEGLIGIBLE:
            reach: cython.double = acos((variance - _NEGLIGIBLE) / strength)
            first = cython.cast(cython.longlong, ceil((-atan2(pull.imag, pull.real) - reach) / spacing))
            last = cython.cast(cython.longlong, floor((-atan2(pull.imag, pull.real) + reach) / spacing))
        total: cython.doublecomplex = 0
        moment: cython.double = 0
        for point in range(0 if wants_slope else first, last + 1):
            place: cython.doublecomplex = make(cos(point * spacing), sin(point * spacing))
            back: cython.double = -spacing * (point * circle.chosen % points)
            term: cython.doublecomplex = make(cos(back), sin(back))
            slope: cython.doublecomplex = 0
            for index in range(circle.first, circle.stop):
                group = self.groups + index
                taken: cython.doublecomplex = scale(place * group.turn, group.p)
                term *= raised(taken + group.q, group.pieces)
                if wants_slope:
                    slope += scale(divide(taken, taken + group.q), group.pieces * group.count)
            if wants_slope and point:
                term = scale(term, 2)  # for its conjugate
            total += term
            moment += (term * slope).real
        if wants_slope:
            return make(log(total.real / points), angle * moment / total.real)
        return clog(scale(total, 1.0 / points)) if total != 0 else strength - variance - _NEGLIGIBLE


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _log_choose(size: cython.longlong, chosen: cython.longlong) -> cython.double:
    if size < _TABLED:
        return _LOG_FACTORIALS[size] - _LOG_FACTORIALS[chosen] - _LOG_FACTORIALS[size - chosen]
    return lgamma(size + 1) - lgamma(chosen + 1) - lgamma(size - chosen + 1)
