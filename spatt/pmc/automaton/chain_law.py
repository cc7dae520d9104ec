# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined"
"""The generating function of any pattern's count, from its chain: G(z) = Π start · (P + zQ)^length · 1.

The product is over the segments, in the walks of an `Itinerary`. A `Sweep` applies P + zQ until its normalised vector
has converged to the dominant eigenvector. Every further period then multiplies G by the same factor, so the cost does
not grow with the length. Where two eigenvalues nearly meet, or the chain is periodic, convergence is slow or never
comes: the matrix is then squared, or its few slow modes found, or the sweep run to the end.
The relative error of log G is about 1e-13; from the modes, its error is about 1e-9 at most.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, fabs
from cython.cimports.spatt.pmc.automaton.circles import Traces
from cython.cimports.spatt.pmc.automaton.clusters import Clusters
from cython.cimports.spatt.pmc.automaton.drift import Drift
from cython.cimports.spatt.pmc.automaton.junctions import Junction, Junctions
from cython.cimports.spatt.pmc.automaton.sweep import Sweep, squaring_work
from cython.cimports.spatt.pmc.pgf.law import Law
from cython.cimports.spatt.pmc.pgf.parts import scale, size

from spatt.arrays import Complexes
from spatt.pmc.automaton.chain import PatternChain
from spatt.pmc.automaton.cluster_graph import ClusterGraph
from spatt.pmc.automaton.itinerary import ORIGIN, Itinerary
from spatt.pmc.automaton.squaring import apply_powers
from spatt.pmc.pgf.law import deferring_errors, raise_deferred

_ORIGIN = cython.declare(cython.int, ORIGIN)
# Work is counted in multiplications of a sweep, of which a core was measured to do 2e9 a second.
PATIENT_WORK = 2e11  # a bound: a minute or two
_HASTY_WORK = cython.declare(cython.double, 2e8)  # a guess: no point is abandoned within a tenth of a second
_PATIENCE = cython.declare(cython.int, 10)  # a guess: times the steps of the first point, for a hasty law
_STEPS_FOR_A_ROW = cython.declare(cython.double, 5000)  # a guess: 50 points of 100 steps, and _HASTY_WORK besides
_STEP_OVERHEAD = cython.declare(cython.double, 40)  # measured, as work
_DRIFT_OVERHEAD = cython.declare(cython.double, 100)  # a guess at the same under a drifting chain
_ROUNDING = cython.declare(cython.double, 1e-15)  # a bound on the relative error of a sum of logarithms
_MOST_DOUBT = cython.declare(cython.double, 1e-9)  # a bound on the share of log G that may be rounding
# A guess: a difference that is a larger share has lost too little to mind.
_CANCELLED = cython.declare(cython.double, 1e-5)
_NEAR_ONE = cython.declare(cython.double, 0.1)  # a bound: with a step's growth it stays within what base 1 suits
_HUGE_LOG = cython.declare(cython.double, 1e4)  # a bound: under it, an error of 1e-13 in the growth moves log G by 1e-9
_FADING_REACH = cython.declare(cython.double, 4)  # a bound: a leg so many times as long has as many times the error
_FIRST_PAUSE = cython.declare(cython.double, 128)  # a guess: the steps after which only slow modes are left
_MODES_WORK = cython.declare(cython.double, 1e6)  # a guess at the overhead of a try of the modes
_WORTH_A_TRY = cython.declare(cython.int, 6)  # measured: two tries cost about so many times the steps before them
_MOST_LETTERS = 2e6  # measured: over more, the rounding of the modes keeps two tries from agreeing
_AGREEMENT = 2e-9  # a bound on the difference of two tries, both in all and as a share of each run's log G
_LAPS = cython.declare(cython.double, 3)  # a bound: the sweeps that a long circle takes in place of its trace
_MOST_NODES = cython.declare(cython.int, 32)  # a guess: a family that needs more is not smooth
_PREDICTED = cython.declare(cython.double, 2e-12)  # a bound on the relative miss of a good prediction in a family
_GOOD_PREDICTIONS = cython.declare(cython.int, 2)  # a guess: so many in a row vouch for the rest


class Budget(NamedTuple):
    work: float  # after which every value is nan
    hasty: bool  # whether to abandon a point z that takes many times the steps of the first to converge


@cython.final
@cython.cclass
class ChainLaw(Law):
    def __init__(
        self,
        chain: PatternChain,
        itinerary: Itinerary,
        longest: int,
        graph: ClusterGraph | None = None,
        walks: Sequence[int] = (),
    ) -> None:
        """Plain walks try the `graph` first. `walks` are the first and the end of those to take, if not all."""
        Law.__init__(self, 1)
        self.sweep, self.longest, self.hasty = Sweep(chain, itinerary.starts), longest, True
        self.allowance, self.step_work = PATIENT_WORK, self.sweep.states * (self.sweep.letters + 2.0) + _STEP_OVERHEAD
        self.walks, self.legs, self.stops, self.family_ends = itinerary.route
        self.first_walk, self.end_walk = 0, self.walks.shape[0]
        if walks:
            self.first_walk, self.end_walk = walks
        if self.walks.shape[0] and itinerary.background.layout.drifts:
            self.predicted = np.empty(self.walks.shape[0], np.complex128)
            self.basis, self.is_swept = np.empty(self.walks.shape[0]), np.empty(self.walks.shape[0], np.uint8)
        self.phases = itinerary.background.phases
        self.traces: Traces = Traces(chain, itinerary, itinerary.route.stops) if itinerary.circular else None
        self.tables, self.table_bounds, self.periods = itinerary.tables, itinerary.table_bounds, itinerary.periods
        self.start_counts, self.lasting = chain.start_counts, itinerary.lasting
        if itinerary.drifts:
            self.drift = Drift(self.sweep, self.tables.shape[1], self.phases, longest)
        if self.legs.shape[0] > self.walks.shape[0] + 2:
            self.junctions = Junctions(self.sweep, self.periods.shape[0])
        if graph is not None:
            self.clusters = Clusters(graph, self.sweep, itinerary.route.stops, itinerary.possible.size, self.phases)
        self.start_values = np.empty(self.start_counts.shape[0], np.complex128)
        self.start_clocks = np.zeros(self.start_counts.shape[0], np.int64)
        self.laps_at_one = np.zeros(self.legs.shape[0], np.int64)
        if itinerary.circular:
            self.moments()

    def set_apart(self, chains: int) -> None:
        """Give each chain's runs a row of their own. Every walk must have one leg."""
        self.rows, self.is_apart = chains, True
        self.row_walks = np.searchsorted(np.asarray(self.legs)[:, 0], np.arange(chains + 1))

    def select(self, row: cython.Py_ssize_t) -> cython.void:
        if self.is_apart:
            self.first_walk, self.end_walk = self.row_walks[row], self.row_walks[row + 1]
            self.allowance = _HASTY_WORK + _STEPS_FOR_A_ROW * self.sweep.states * self.sweep.letters

    def within(self, budget: Budget, work: Callable[[], np.ndarray]) -> np.ndarray:
        """Do some work that evaluates this law. A law that has once needed patience is never hasty again."""
        self.allowance, self.hasty = budget.work, self.hasty and budget.hasty
        try:
            return work()
        finally:
            self.allowance = PATIENT_WORK

    def joint(self, theta: cython.doublecomplex, given_thetas: Complexes) -> Complexes:
        """log E[e^(θN + φN′)] for each φ, where N′ counts the pattern of --given."""
        values: cython.doublecomplex[::1] = np.array(given_thetas, np.complex128)
        with cython.nogil:
            for index in range(values.shape[0]):
                self.given_theta = values[index]
                values[index] = self.at(theta.real, theta.imag)
        self.given_theta = 0
        raise_deferred()
        return np.asarray(values)

    def log_pgf(self, theta: cython.doublecomplex, y: cython.doublecomplex) -> cython.doublecomplex:
        self.theta, self.total, self.doubt, self.gave_up = theta, 0, 0, self.allowance < 0
        self.sweep.aim(theta, y, self.given_theta)
        allowance: cython.double = self.allowance
        self.spared_work = 0
        if self.junctions is not None:
            self.junctions.evaluation += 1
        walk: cython.Py_ssize_t = self.first_walk
        while walk < self.end_walk:
            end: cython.Py_ssize_t = self.family_ends[walk]
            if not (self._family(walk, end) if end > walk + 1 else self._add(walk)):
                return NAN
            walk = end
        self.usual_steps = self.usual_steps or self.slowest
        self.point_work = self.point_work or allowance - self.allowance + self.spared_work
        return self.total if self.doubt <= _MOST_DOUBT * size(self.total) or self.given_theta != 0 else NAN

    def _add(self, walk: cython.Py_ssize_t) -> cython.bint:
        """Add a walk's runs to the total, by the clusters or with whichever base suits it."""
        if self.clusters is not None and not self.gave_up and self._by_clusters(walk):
            return True
        before: cython.doublecomplex = self.total
        if not self.gave_up and self._walk(walk, 1):
            return True
        self.total = before
        return not self.gave_up and self._walk(walk, 0)

    def _by_clusters(self, walk: cython.Py_ssize_t) -> cython.bint:
        """They take a walk of one leg along a line, if no occurrence needs the record's end."""
        leg: cython.Py_ssize_t = self.walks[walk - 1, 0] if walk else 0
        if self.walks[walk, 0] > leg + 1 or self.walks[walk, 2] or self.walks[walk, 4]:
            return False
        self._enter(leg, self.walks[walk - 1, 1] if walk else 0, self.walks[walk, 1])
        is_sure: cython.bint = self.clusters.follow(self.table, self.period, self.walks[walk, 3], self.stop, self.end)
        if not self._afford(self.clusters.done * self.clusters.step_work) or not is_sure:
            return False
        self.spared_work += self.clusters.done * (self.step_work - self.clusters.step_work)
        self.slowest = max(self.slowest, self.clusters.done)
        for stop in range(self.stop, self.end):
            self._record(stop, self._opening(self.stops[stop, 1]) + self.clusters.logs[stop])
        return True

    def _family(self, first: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.bint:
        """Add drifting records of many lengths: log G / length is nearly a polynomial in 1 / length.

        Newton's interpolant takes as its next node the record where it is least sure (Leja's order), and so tests
        itself there. Unless it passes, every record is swept.
        """
        walk: cython.Py_ssize_t
        node: cython.Py_ssize_t = first
        good: cython.int = 0
        doubt: cython.double = self.doubt
        for walk in range(first, end):
            self.predicted[walk], self.basis[walk], self.is_swept[walk] = 0, 1, False
        for _ in range(_MOST_NODES):
            if not self._add(node):
                return False
            self.is_swept[node] = True
            abscissa: cython.double = self._increment(node)
            value: cython.doublecomplex = scale(self.last_value, abscissa)
            miss: cython.doublecomplex = value - self.predicted[node]
            good = good + 1 if self.sweep.is_within(miss, _PREDICTED, fabs(value.real), fabs(value.imag)) else 0
            pivot: cython.double = self.basis[node]
            for walk in range(first, end):
                self.predicted[walk] = self.predicted[walk] + scale(miss, self.basis[walk] / pivot)
                self.basis[walk] *= (self._increment(walk) - abscissa) / pivot
            for walk in range(first, end):
                node = walk if fabs(self.basis[walk]) > fabs(self.basis[node]) else node
            if good == _GOOD_PREDICTIONS or not self.basis[node] or not size(miss) < INFINITY:
                break
        for walk in range(first, end):
            if self.is_swept[walk]:
                continue
            if good == _GOOD_PREDICTIONS and self.doubt == doubt:
                self._record(self.walks[walk, 1] - 1, scale(self.predicted[walk], 1 / self._increment(walk)))
            elif not self._add(walk):
                return False
        return True

    def _increment(self, walk: cython.Py_ssize_t) -> cython.double:
        """2 / length, for a drifting record."""
        return self.legs[self.walks[walk, 0] - 1, 3]

    def _walk(self, walk: cython.Py_ssize_t, base: cython.double) -> cython.bint:
        """Add a walk's runs to the total; false if this base does not suit it, or if we `gave_up`."""
        leg: cython.Py_ssize_t
        last: cython.Py_ssize_t = self.walks[walk, 0] - 1
        first_stop: cython.Py_ssize_t = self.walks[walk - 1, 1] if walk else 0
        if self.junctions is not None and base != self.sweep.base:
            self.junctions.evaluation += 1
        self.reference, self.log_scale, self.converged = self.walks[walk, 3], 0, False
        self.sweep.begin(base)
        if self.walks[walk, 4]:
            return self._circles(last, first_stop, self.walks[walk, 1]) and self.total == self.total
        self._enter(last, first_stop, first_stop + 1)
        if self.table_bounds[self.chain + 1] > self.table_bounds[self.chain] + self.changing + 1:
            # A drifting walk has one leg and one stop.
            self.drift.coefficients, self.drift.reference = self.table, self.reference
            self.drift.terms = self.table_bounds[self.chain + 1] - self.table_bounds[self.chain]
            self.drift.position, self.drift.increment = self.legs[last, 2], self.legs[last, 3]
            self.log_scale = self.drift.follow(self.steps, self.walks[walk, 2])
            self._record(first_stop, self._value(first_stop, 0))
            rows: cython.double = self.sweep.states + self.drift.terms * self.tables.shape[1]
            work: cython.double = self.drift.steps_taken * (rows * self.sweep.letters + _DRIFT_OVERHEAD)
            return self._afford(work) and self.total == self.total
        if self.walks[walk, 2]:
            self.sweep.mark(at_end=True)
        for leg in range(self.walks[walk - 1, 0] if walk else 0, last + 1):
            if self.legs[leg, 0] == _ORIGIN:
                self.sweep.rejoin()
            elif not self._leg(leg, first_stop, self.walks[walk, 1] if leg == last else first_stop):
                return False
        return self.total == self.total

    def _leg(self, leg: cython.Py_ssize_t, stop: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.bint:
        """Sweep one leg, and record its stops."""
        earlier: cython.Py_ssize_t = self.chain
        is_junction: cython.bint = self.converged and self.junctions is not None and stop == end
        self._enter(leg, stop, end)
        dense_work: cython.double = squaring_work(self.sweep.states, end - stop, self.steps)
        if is_junction:
            if not self._cross(self.junctions.between(earlier, self.chain), dense_work):
                return False
        elif not self._converge_or_foresee(dense_work):
            return False
        if self.done == self.steps:
            return True
        if self.converged:
            self._extrapolate()
            return True
        return self._afford(2 * dense_work) and _by_squaring(self)

    def _converge_or_foresee(self, dense_work: cython.double) -> cython.bint:
        """`_converge`, with pauses to try the slow modes. They give no derivatives, and no vector for a further leg."""
        if self.stop < self.end and self.sweep.coupling == 1 and self.given_theta == 0:
            soonest: cython.double = max(_FIRST_PAUSE, _MODES_WORK / self.step_work)
            is_slow: cython.bint = self.usual_steps > self.changing + _WORTH_A_TRY * soonest
            self.pause = self.changing + cython.cast(cython.longlong, soonest if is_slow else _WORTH_A_TRY * soonest)
        while self._converge(dense_work):
            if self.converged or self.done == self.steps or not 0 < self.pause == self.done:
                return True
            if _by_modes(self):
                self.done = self.steps
                return True
        return False

    def _cross(self, junction: cython.pointer[Junction], dense_work: cython.double) -> cython.bint:
        """`_converge`, unless an earlier leg began in the same way."""
        if self.junctions.replay(junction, self.chain, self.steps):
            self.done, self.growth, self.converged = junction.done, junction.growth, True
            self.log_scale += junction.log_scale
            return self._afford(self.step_work)
        self.junctions.open(junction, self.chain)
        self.leg_log_scale = 0
        if not self._converge(dense_work):
            return False
        if self.converged:
            junction.done, junction.growth, junction.log_scale = self.done, self.growth, self.leg_log_scale
            junction.longest = _FADING_REACH * self.steps if self.is_fading else INFINITY
            self.junctions.close(junction)
        return True

    def _circles(self, leg: cython.Py_ssize_t, first: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.bint:
        """A long circle's matrix has rank one, and then its trace is what a second lap adds to the first."""
        stop: cython.Py_ssize_t
        first_long: cython.Py_ssize_t = end
        other_work: cython.double = self.traces.work(first, end) / _LAPS
        self._enter(leg, end, end)
        if self.period == self.phases and not self._converge(other_work):
            return False
        first_lap: cython.longlong = self.steps + 1
        if self.converged:
            first_lap = max(self.done, self._steps_to_forget(other_work))
        # The trace at z = 1 is taken to be 1, so the circle must be long there too.
        self.laps_at_one[leg] = self.laps_at_one[leg] or first_lap
        first_lap = max(first_lap, self.laps_at_one[leg])
        if self.gave_up:
            return False
        if first_lap <= self.steps:
            self.log_scale, self.sweep.shifted = 0, 0
            self.sweep.rejoin()
            self._enter(leg, end, end)
            if not self._converge(other_work):
                return False
            while self.converged and first_long > first and self.stops[first_long - 1, 0] >= max(first_lap, self.done):
                first_long -= 1
            if first_long < end:
                self.stop = first_long
                self._extrapolate()
        if first_long > first:
            if not self._afford(self.traces.work(first, first_long)):
                return False
            self.traces.evaluate(self.chain, self.table, first, first_long, self.theta, self.sweep.excesses[1])
            for stop in range(first, first_long):
                self._record(stop, self.traces.logs[stop])
        return True

    def _steps_to_forget(self, other_work: cython.double) -> cython.longlong:
        """How long a converged vector takes to return when it is disturbed. It never does if two modes lead alike."""
        steps: cython.longlong = 0
        self.sweep.perturb()
        while steps <= self.steps and self._afford(self.period * self.sweep.states * self.sweep.letters):
            if steps * self.sweep.states * self.sweep.letters > other_work:
                return self.steps + 1
            for _ in range(self.period):
                self._step(self.table)
            steps += self.period
            is_finite: cython.bint = size(self.sweep.normalise(self.reference)) < INFINITY
            if is_finite and self.sweep.has_returned(self.growth, self.reference, self.tables.shape[1] // self.phases):
                break
        self.sweep.values, self.sweep.earlier = self.sweep.earlier, self.sweep.values
        return steps

    def _enter(self, leg: cython.Py_ssize_t, stop: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.void:
        self.chain = cython.cast(cython.Py_ssize_t, self.legs[leg, 0])
        self.steps = cython.cast(cython.longlong, self.legs[leg, 1])
        self.table = cython.address(self.tables[self.table_bounds[self.chain], 0, 0])
        self.period, self.stop, self.end = self.periods[self.chain], stop, end
        self.done, self.converged, self.changing = 0, False, self.lasting[self.chain]
        self.pause, self.is_confirming = 0, False
        self.clock += 1

    def _afford(self, work: cython.double) -> cython.bint:
        self.allowance -= work
        self.gave_up = self.allowance < 0
        return not self.gave_up

    def _converge(self, dense_work: cython.double) -> cython.bint:
        """Step until the vector repeats, the leg ends or pauses, or squaring would be less work than going on."""
        step_work: cython.double = self.step_work
        if not self.done:
            self.sweep.remember()
        while True:
            while self.stop < self.end and self.stops[self.stop, 0] == self.done:
                self._record(self.stop, self._value(self.stop, 0))
                self.stop += 1
            shorter: cython.longlong = min(self.done, self.steps - self.done)
            may_square: cython.bint = self.done >= self.changing and shorter * step_work > dense_work
            if self.converged or self.done == self.steps or may_square or 0 < self.pause == self.done:
                break
            is_impatient: cython.bint = self.hasty and self.usual_steps and self.done * step_work > _HASTY_WORK
            if not self._afford(step_work) or (is_impatient and self.done > _PATIENCE * self.usual_steps):
                self.gave_up = True
                return False
            self._step(self.table)
            if self.done < self.changing:
                self.table += self.tables.shape[1] * self.tables.shape[2]
            self.done += 1
            if self.done % self.period == 0 and not self._can_wait():
                self.growth = self.sweep.normalise(self.reference)
                if self.growth != self.growth:
                    return False
                self.log_scale += self.growth
                self.leg_log_scale += self.growth
                # An anchored pattern's growth tends to 0: it has converged when what is to come is negligible.
                spread: cython.doublecomplex = scale(self.log_scale, 1.0 / self.steps)
                self.is_fading = self.done > 2 * self.longest and size(spread) > size(self.growth)
                is_steady: cython.bint = self.done >= self.changing + self.period
                self.converged = is_steady and self.sweep.repeats(spread if self.is_fading else self.growth)
                self.sweep.remember()
        self.slowest = max(self.slowest, self.done)
        return True

    def _can_wait(self) -> cython.bint:
        """To normalise. Near a fitted end the reference may find the pattern far likelier than any run does."""
        return self.done < self.changing and self.sweep.base and size(self.sweep.mean(self.reference)) < _NEAR_ONE

    def _extrapolate(self) -> cython.void:
        """Finish a leg whose vector repeats with each period."""
        stop: cython.Py_ssize_t
        residue: cython.longlong
        period: cython.longlong = self.period
        # When log G is huge its last digits are wanted too, so let the vector converge further.
        if size(self.growth) * (self.steps - self.done) > _HUGE_LOG * period:
            room: cython.longlong = (self.stops[self.stop, 0] if self.stop < self.end else self.steps) - self.done
            for _ in range(min(self.done // 2, room) // period):
                for _ in range(period):
                    self._step(self.table)
                self.done += period
                self.growth = self.sweep.normalise(self.reference)
                self.log_scale += self.growth
        for residue in range(period if self.stop < self.end else (self.steps - self.done) % period + 1):
            if residue:
                self._step(self.table)
            for stop in range(self.stop, self.end):
                ahead: cython.longlong = self.stops[stop, 0] - self.done
                if period == 1 or ahead % period == residue:
                    periods: cython.longlong = ahead if period == 1 else ahead // period
                    self._record(stop, self._value(stop, scale(self.growth, periods)))
        self.log_scale += scale(self.growth, (self.steps - self.done) // period)

    def _step(self, table: cython.p_const_double) -> cython.void:
        self.sweep.step(table)
        self.clock += 1

    def _opening(self, start: cython.Py_ssize_t) -> cython.doublecomplex:
        """What the occurrences within a start's known letters add to log G."""
        opening: cython.doublecomplex = 0
        if self.start_counts[start, 0]:
            opening += scale(self.theta, self.start_counts[start, 0])
        if self.start_counts[start, 1]:
            opening += scale(self.given_theta, self.start_counts[start, 1])
        return opening

    def _value(self, stop: cython.Py_ssize_t, later: cython.doublecomplex) -> cython.doublecomplex:
        """log G of a kind of run, from the vector as it is now and the scale's `later` growth."""
        start: cython.Py_ssize_t = self.stops[stop, 1]
        if self.start_clocks[start] != self.clock:
            self.start_clocks[start] = self.clock
            self.start_values[start] = self._opening(start) + self.sweep.log_mean(start)
        value: cython.doublecomplex = self.start_values[start] + self.log_scale + later
        # They cancel where the pattern is impossible from this start, or far rarer than from the reference at some
        # step. With base 0 the values hold the 1 as well.
        terms: cython.double = max(size(self.log_scale), self.sweep.shifted, size(later), 1 - self.sweep.base)
        if size(value) < _CANCELLED * terms:
            self.doubt += _ROUNDING * terms * self.stops[stop, 2]
            return value if size(value) > 10 * _ROUNDING * terms else 0
        return value

    def _record(self, stop: cython.Py_ssize_t, value: cython.doublecomplex) -> cython.void:
        self.total += scale(value, self.stops[stop, 2])
        self.last_value = value
        if self.run_values is not None:
            self.run_values[self.stops[stop, 3]] = value

    def _by_modes(self) -> complex:
        """Record the rest of a leg's stops if two tries in a row agree on them. Else nan, and perhaps a new pause."""
        from spatt.pmc.automaton.modes import logs_ahead

        steps, starts, copies, _ = np.asarray(self.stops)[self.stop : self.end].T
        earlier = self.foreseen if self.is_confirming else None
        if earlier is None and (self.steps < _WORTH_A_TRY * self.done or steps @ copies > _MOST_LETTERS):
            return NAN
        table = np.asarray(self.tables)[self.table_bounds[self.chain] + self.changing]
        logs = logs_ahead(self.sweep, table, starts, steps - self.done)
        self.foreseen = logs = None if logs is None else logs + self.log_scale
        self.is_confirming = logs is not None and earlier is None
        self.pause = self.done + (self.done // 4 if self.is_confirming else self.done)
        if logs is None or earlier is None:
            return NAN
        with np.errstate(all="ignore"):
            misses = np.abs(np.expm1(logs - earlier[len(earlier) - len(logs) :]))
        if not (misses @ copies <= _AGREEMENT and (misses <= _AGREEMENT * np.abs(logs)).all()):
            return NAN
        stop: cython.Py_ssize_t
        for stop in range(self.stop, self.end):
            self._record(stop, self._opening(self.stops[stop, 1]) + logs[stop - self.stop])
        return 0

    def _by_squaring(self) -> complex:
        """Finish a leg by squaring the matrix of one step, which acts on (base, values)."""
        sweep: Sweep = self.sweep
        base: cython.double = sweep.base
        shifted: cython.double = sweep.shifted
        state: cython.Py_ssize_t
        column: cython.Py_ssize_t
        matrix = np.zeros((sweep.states + 1, sweep.states + 2), np.complex128)
        entries: cython.doublecomplex[:, ::1] = matrix
        entries[0, sweep.states + 1] = base
        for state in range(sweep.states):
            entries[state + 1, sweep.states + 1] = sweep.values[state]
        for column in range(0 if base else 1, sweep.states + 1):
            sweep.begin(1)
            if column:
                sweep.base, sweep.values[column - 1] = 0, 1
            sweep.step(self.table)
            entries[0, column] = scale(sweep.mean(self.reference), base)
            for state in range(sweep.states):
                entries[state + 1, column] = sweep.values[state] - entries[0, column]
        sweep.base, sweep.shifted = base, shifted
        ahead = np.append(np.asarray(self.stops)[self.stop : self.end, 0], self.steps) - self.done
        vectors = matrix[:, sweep.states + 1 :].repeat(len(ahead), axis=1)
        vectors, log_scales = apply_powers(matrix[:, : sweep.states + 1].copy(), vectors, ahead, base != 0)
        entries = vectors
        for column in range(len(ahead)):
            self.clock += 1
            for state in range(sweep.states):
                sweep.values[state] = entries[state + 1, column]
            if self.stop + column < self.end:
                self._record(self.stop + column, self._value(self.stop + column, log_scales[column]))
        self.log_scale += log_scales[len(ahead) - 1]
        return self.log_scale


@cython.cfunc
@cython.with_gil
@cython.exceptval(check=False)
def _by_modes(law: ChainLaw) -> cython.bint:
    law.pause = 0
    return deferring_errors(law._by_modes) == 0


@cython.cfunc
@cython.with_gil
@cython.exceptval(check=False)
def _by_squaring(law: ChainLaw) -> cython.bint:
    log_scale: cython.doublecomplex = deferring_errors(law._by_squaring)
    return log_scale == log_scale
