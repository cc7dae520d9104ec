# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc"
"""The generating function of any pattern's count, from its chain: G(z) = Π start · (P + zQ)^length · 1.

Once a sweep's normalised vector repeats, every further period multiplies G by the same factor, so the cost does not
grow with the length. The relative error of log G is about 1e-13.
"""

from functools import lru_cache

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, log2
from cython.cimports.spatt.pmc.law import Law
from cython.cimports.spatt.pmc.parts import scale, size
from cython.cimports.spatt.pmc.sweep import Sweep

from spatt.arrays import Complexes, Floats
from spatt.pmc.chain import PatternChain
from spatt.pmc.itinerary import ORIGIN, Itinerary, Route
from spatt.pmc.law import deferring_errors, raise_deferred
from spatt.pmc.squaring import leap

_ORIGIN = cython.declare(cython.int, ORIGIN)
# Work is counted in multiplications of a sweep, of which a core does about 2e9 a second.
_HASTY_WORK = cython.declare(cython.double, 2e8)
_PATIENT_WORK = cython.declare(cython.double, 2e11)
_DENSE_STATES = cython.declare(cython.Py_ssize_t, 1200)


@cython.final
@cython.cclass
class ChainLaw(Law):
    # A hasty law gives up at a point that settles far more slowly than the first one did.
    hasty = cython.declare(cython.bint, visibility="public")
    sweep: Sweep
    walks: cython.const[cython.longlong][:, ::1]
    legs: cython.const[cython.double][:, ::1]
    stops: cython.const[cython.longlong][:, ::1]
    tables: cython.const[cython.double][:, :, ::1]
    table_bounds: cython.const[cython.longlong][::1]
    periods: cython.const[cython.longlong][::1]
    start_counts: cython.const[cython.longlong][:, ::1]
    drifted: cython.double[::1]
    start_values: cython.doublecomplex[::1]
    start_clocks: cython.longlong[::1]
    longest: cython.longlong
    usual_steps: cython.longlong
    slow_work: cython.double
    # The evaluation under way.
    theta: cython.doublecomplex
    given: cython.doublecomplex  # θ for the pattern that is given
    total: cython.doublecomplex
    log_scale: cython.doublecomplex
    reference: cython.Py_ssize_t
    clock: cython.longlong
    settled: cython.bint
    gave_up: cython.bint

    def __init__(self, chain: PatternChain, itinerary: Itinerary, route: Route, longest: int) -> None:
        Law.__init__(self, 1)
        self.sweep, self.longest, self.hasty = Sweep(chain, itinerary.starts), longest, True
        self.walks, self.legs, self.stops = route
        self.tables, self.table_bounds, self.periods = itinerary.tables, itinerary.table_bounds, itinerary.periods
        self.start_counts = chain.start_counts
        self.drifted = np.empty(self.tables.shape[1] * self.tables.shape[2])
        self.start_values = np.empty(self.start_counts.shape[0], np.complex128)
        self.start_clocks = np.zeros(self.start_counts.shape[0], np.int64)

    def joint(self, theta: cython.doublecomplex, givens: Complexes) -> Complexes:
        """log E[e^(θN + φN′)] for each φ, where N′ counts the pattern that is given."""
        values: cython.doublecomplex[::1] = np.array(givens, np.complex128)
        index: cython.Py_ssize_t
        with cython.nogil:
            for index in range(values.shape[0]):
                self.given = values[index]
                values[index] = self.at(theta.real, theta.imag)
        self.given = 0
        raise_deferred()
        return np.asarray(values)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def log_pgf(self, theta: cython.doublecomplex, y: cython.doublecomplex) -> cython.doublecomplex:
        walk: cython.Py_ssize_t
        self.theta, self.total, self.gave_up = theta, 0, False
        self.sweep.aim(theta, y, self.given)
        for walk in range(self.walks.shape[0]):
            before: cython.doublecomplex = self.total
            if not self._walk(walk, 1):
                self.total = before
                if self.gave_up or not self._walk(walk, 0):
                    return NAN
        return self.total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _walk(self, walk: cython.Py_ssize_t, base: cython.double) -> cython.bint:
        leg: cython.Py_ssize_t
        last: cython.Py_ssize_t = self.walks[walk, 0] - 1
        first_stop: cython.Py_ssize_t = self.walks[walk - 1, 1] if walk else 0
        is_circle: cython.bint = self.walks[walk, 4]
        self.reference, self.log_scale = self.walks[walk, 3], 0
        self.sweep.begin(base)
        if self.walks[walk, 2]:
            self.sweep.mark(2)
        for leg in range(self.walks[walk - 1, 0] if walk else 0, last + 1):
            if self.legs[leg, 0] == _ORIGIN:
                # A long circle's matrix has rank one. Its trace is what a second lap adds to the first.
                if is_circle:
                    self.log_scale = -self.sweep.log_mean(self.reference)
                self.sweep.rejoin()
                continue
            if not self._leg(leg, first_stop, self.walks[walk, 1] if leg == last else first_stop):
                return False
            if is_circle and not self.settled:
                self.gave_up = True
                return False
        return self.total == self.total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _leg(self, leg: cython.Py_ssize_t, stop: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.bint:
        chain: cython.Py_ssize_t = cython.cast(cython.Py_ssize_t, self.legs[leg, 0])
        steps: cython.longlong = cython.cast(cython.longlong, self.legs[leg, 1])
        self.clock += 1
        if self.table_bounds[chain + 1] > self.table_bounds[chain] + 1:
            if not self._drift(leg, chain, steps):
                return False
            if stop < end:
                self._stop(stop, 0)
            return True
        table: cython.p_const_double = cython.address(self.tables[self.table_bounds[chain], 0, 0])
        period: cython.longlong = self.periods[chain]
        states: cython.double = self.sweep.states
        step_work: cython.double = states * (self.sweep.letters + 2) + 40
        dense_work: cython.double = INFINITY
        if states <= _DENSE_STATES:
            dense_work = 5e5 + states * states * (states / 3 + (end - stop)) * log2(steps + 2.0)
        growth: cython.doublecomplex = 0
        done: cython.longlong = 0
        self.settled = False
        self.sweep.remember()
        while True:
            while stop < end and self.stops[stop, 0] == done:
                self._stop(stop, 0)
                stop += 1
            if done == steps or self.settled:
                break
            if min(done, steps - done) * step_work > dense_work:
                self.slow_work += 2 * dense_work
                self.gave_up = self.slow_work > _PATIENT_WORK
                return not self.gave_up and _leap(self, chain, stop, end, done, steps)
            if done > 10 * self.usual_steps:
                self.slow_work += step_work
                if self.slow_work > _PATIENT_WORK or (
                    self.hasty and self.usual_steps and done * step_work > _HASTY_WORK
                ):
                    self.gave_up = True
                    return False
            self._step(table)
            done += 1
            if done % period == 0:
                growth = self.sweep.normalise(self.reference)
                if growth != growth:
                    return False
                self.log_scale += growth
                # An anchored pattern's growth tends to 0: it has settled when what is to come is negligible.
                self.settled = self.sweep.repeats(
                    growth if done <= 2 * self.longest else _larger(growth, scale(self.log_scale, 1.0 / steps))
                )
                self.sweep.remember()
        if self.sweep.coupling < 1 and self.theta.real == 0:
            self.usual_steps = max(self.usual_steps, done)
        if done < steps:
            self._coast(table, period, growth, stop, end, done, steps)
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _coast(
        self,
        table: cython.p_const_double,
        period: cython.longlong,
        growth: cython.doublecomplex,
        stop: cython.Py_ssize_t,
        end: cython.Py_ssize_t,
        done: cython.longlong,
        steps: cython.longlong,
    ) -> cython.void:
        """Finish a leg whose vector repeats with each period."""
        index: cython.Py_ssize_t
        residue: cython.longlong
        # When log G is huge its last digits are wanted too, so let the vector settle further.
        if size(growth) * (steps - done) > 1e4 * period:
            extra: cython.longlong = min(done // 2, (self.stops[stop, 0] if stop < end else steps) - done) // period
            for _ in range(extra):
                for _ in range(period):
                    self._step(table)
                growth = self.sweep.normalise(self.reference)
                self.log_scale += growth
            done += extra * period
        for residue in range(period if stop < end else (steps - done) % period + 1):
            if residue:
                self._step(table)
            for index in range(stop, end):
                ahead: cython.longlong = self.stops[index, 0] - done
                if period == 1 or ahead % period == residue:
                    self._stop(index, scale(growth, ahead if period == 1 else ahead // period))
        self.log_scale += scale(growth, (steps - done) // period)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _step(self, table: cython.p_const_double) -> cython.void:
        self.sweep.step(table)
        self.clock += 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _stop(self, stop: cython.Py_ssize_t, log_factor: cython.doublecomplex) -> cython.void:
        """Add a kind of run to the total, from the vector as it is now."""
        start: cython.Py_ssize_t = self.stops[stop, 1]
        if self.start_clocks[start] != self.clock:
            self.start_clocks[start] = self.clock
            opening: cython.doublecomplex = 0
            if self.start_counts[start, 1]:
                opening += scale(self.given, self.start_counts[start, 1])
            if self.start_counts[start, 0]:
                opening += scale(self.theta, self.start_counts[start, 0])
            self.start_values[start] = opening + self.sweep.log_mean(start)
        value: cython.doublecomplex = self.start_values[start] + self.log_scale + log_factor
        self.total += scale(value, self.stops[stop, 2])
        if self.run_values is not None:
            self.run_values[self.stops[stop, 3]] = value

    def _leap(self, chain: cython.Py_ssize_t, stop: int, end: int, done: int, steps: int) -> complex:
        """Finish a leg by squaring the matrix of one step, which acts on (base, values)."""
        sweep: Sweep = self.sweep
        table: cython.p_const_double = cython.address(self.tables[self.table_bounds[chain], 0, 0])
        base: cython.double = sweep.base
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
            sweep.step(table)
            entries[0, column] = scale(sweep.mean(self.reference), base)
            for state in range(sweep.states):
                entries[state + 1, column] = sweep.values[state] - entries[0, column]
        sweep.base = base
        ahead = np.append(np.asarray(self.stops)[stop:end, 0], steps) - done
        vectors, log_scales = leap(matrix[:, : sweep.states + 1].copy(), matrix[:, sweep.states + 1], ahead, base != 0)
        entries = vectors
        for column in range(len(ahead)):
            self.clock += 1
            for state in range(sweep.states):
                sweep.values[state] = entries[state + 1, column]
            if stop + column < end:
                self._stop(stop + column, log_scales[column])
        self.log_scale += log_scales[len(ahead) - 1]
        return self.log_scale

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _drift(self, leg: cython.Py_ssize_t, chain: cython.Py_ssize_t, steps: cython.longlong) -> cython.bint:
        """Follow a drifting leg.

        The vector forgets its past, so the growth over a period is a smooth function of the position, and Gauss's
        rule sums it from a few samples. Each sample is preceded by a run-up. Both double until two sums agree.
        """
        period: cython.longlong = self.periods[chain]
        run_up: cython.longlong = (self.longest + 16) * period
        samples: cython.int = 8
        left: cython.longlong = steps
        earlier: cython.doublecomplex = NAN
        while 4 * samples * run_up < steps and samples <= 256:
            self.log_scale += self._drift_between(leg, chain, left, (steps - run_up) // period * period)
            left = (steps - run_up) // period * period
            self.sweep.remember()
            rest: cython.doublecomplex = _sampled_growth(self, leg, chain, left // period, samples, run_up)
            if rest != rest:
                return False
            gap: cython.doublecomplex = self.log_scale + rest - earlier
            earlier = self.log_scale + rest
            if size(gap) <= 1e-12 * size(earlier):
                self._drift_between(leg, chain, run_up, 0)
                self.log_scale = earlier
                return True
            self.sweep.values, self.sweep.earlier = self.sweep.earlier, self.sweep.values
            samples, run_up = 2 * samples, 2 * run_up
        self.log_scale += self._drift_between(leg, chain, left, 0)
        return self.log_scale == self.log_scale

    def _sampled_growth(self, leg: int, chain: cython.Py_ssize_t, periods: int, samples: int, run_up: int) -> complex:
        period: cython.longlong = self.periods[chain]
        total: cython.doublecomplex = 0
        for node, weight in _gauss_rule(periods, samples):
            first: cython.double = node * period
            self._drift_between(leg, chain, first + period + run_up, first + period)
            total += scale(self._drift_between(leg, chain, first + period, first), weight)
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _drift_between(
        self, leg: cython.Py_ssize_t, chain: cython.Py_ssize_t, stop: cython.double, first: cython.double
    ) -> cython.doublecomplex:
        """Step back over the leg's letters from `first` to before `stop`; return the logarithm of the growth."""
        left: cython.longlong
        degree: cython.Py_ssize_t
        entry: cython.Py_ssize_t
        growth: cython.doublecomplex = 0
        for left in range(cython.cast(cython.longlong, stop - first + 0.5) - 1, -1, -1):
            position: cython.double = self.legs[leg, 2] + (first + left) * self.legs[leg, 3]
            chebyshev: cython.double = 1
            lower: cython.double = position
            self.drifted[:] = 0
            for degree in range(self.table_bounds[chain], self.table_bounds[chain + 1]):
                coefficients: cython.p_const_double = cython.address(self.tables[degree, 0, 0])
                for entry in range(self.drifted.shape[0]):
                    self.drifted[entry] += chebyshev * coefficients[entry]
                chebyshev, lower = 2 * position * chebyshev - lower, chebyshev
            self._step(cython.address(self.drifted[0]))
            if left % self.periods[chain] == 0:
                growth += self.sweep.normalise(self.reference)
                if growth != growth:
                    break
        return growth


@cython.cfunc
@cython.with_gil
@cython.exceptval(check=False)
def _leap(
    law: ChainLaw,
    chain: cython.Py_ssize_t,
    stop: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
    done: cython.longlong,
    steps: cython.longlong,
) -> cython.bint:
    log_scale: cython.doublecomplex = deferring_errors(law._leap, chain, stop, end, done, steps)
    return log_scale == log_scale


@cython.cfunc
@cython.with_gil
@cython.exceptval(check=False)
def _sampled_growth(
    law: ChainLaw,
    leg: cython.Py_ssize_t,
    chain: cython.Py_ssize_t,
    periods: cython.longlong,
    samples: cython.int,
    run_up: cython.longlong,
) -> cython.doublecomplex:
    return deferring_errors(law._sampled_growth, leg, chain, periods, samples, run_up)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _larger(first: cython.doublecomplex, second: cython.doublecomplex) -> cython.doublecomplex:
    return first if size(first) > size(second) else second


@lru_cache(maxsize=4096)
def _gauss_rule(count: int, samples: int) -> Floats:
    """[sample, (node, weight)] that sum any polynomial of degree under 2 × samples over 0, 1, ..., count - 1."""
    squares = np.arange(1.0, samples) ** 2
    nodes, vectors = np.linalg.eigh(np.diag(np.sqrt(squares * (count**2 - squares) / (16 * squares - 4)), -1))
    return np.stack([nodes + (count - 1) / 2, count * vectors[0] ** 2], axis=1)
