# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, has-type"
"""The generating function on a circle of ℓ letters: G(z) = trace((P + zQ)^ℓ) / trace((P + Q)^ℓ).

This serves circles too short for the power to reach rank one. A circle passes its origin in the state that it started
in, so each such state takes a sweep of its own: a *lane*.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, log
from cython.cimports.spatt.pmc.automaton.sweep import Sweep, squaring_work
from cython.cimports.spatt.pmc.pgf.law import clog, clog1p, log_add
from cython.cimports.spatt.pmc.pgf.parts import scale, size

from spatt.arrays import Ints
from spatt.pmc.automaton.chain import PatternChain
from spatt.pmc.automaton.dfa import AT_END, GIVEN, PATTERN
from spatt.pmc.automaton.itinerary import Itinerary
from spatt.pmc.automaton.squaring import Tilt, log_trace
from spatt.pmc.pgf.law import deferring_errors


@cython.cclass
class Traces:
    def __init__(self, chain: PatternChain, itinerary: Itinerary, stops: Ints) -> None:
        self.plain, self.tilted = Sweep(chain, itinerary.starts), Sweep(chain, itinerary.starts)
        self.chain, self.itinerary = chain, itinerary
        self.plain.aim(0, 0, 0)
        self.origins = np.flatnonzero(np.bincount(chain.rejoined)).astype(np.int32)
        self.stops, self.recurrent = stops, itinerary.recurrent
        self.totals = np.empty(len(stops))
        self.sums, self.logs = np.empty((2, len(stops)), np.complex128)

    def work(self, first: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.double:
        """The cost of evaluating these stops, in multiplications."""
        steps: cython.double = 2.0 * self.origins.shape[0] * self.stops[end - 1, 0]
        return min(steps * self.plain.states * self.plain.letters, self.dense_work(first, end))

    def dense_work(self, first: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.double:
        return 3 * (end - first) * squaring_work(self.plain.states, 0, self.stops[end - 1, 0])

    def _by_squaring(self, chain: int, first: int, end: int) -> complex:
        states, itinerary, origins = self.chain, self.itinerary, np.asarray(self.origins)
        step = np.zeros((states.size, states.size))
        table = itinerary.tables[itinerary.table_bounds[chain]]
        np.add.at(step, (np.arange(states.size)[:, None], states.successors[states.groups]), table[states.contexts])
        ends = (states.rejoined[:, None] == origins) * itinerary.recurrent[chain, states.contexts, None].astype(float)
        factors, excesses = np.array(self.tilted.factors), np.array(self.tilted.excesses)
        marks, end_marks = states.marks & (PATTERN | GIVEN), states.marks >> AT_END
        tilt = Tilt(factors[marks], excesses[marks], factors[end_marks], excesses[end_marks])
        stop: cython.Py_ssize_t
        for stop in range(first, end):
            self.logs[stop] = log_trace(step, ends, origins, self.stops[stop, 0], tilt)
        return 0

    def evaluate(
        self,
        chain: cython.Py_ssize_t,
        table: cython.p_const_double,
        first: cython.Py_ssize_t,
        end: cython.Py_ssize_t,
        theta: cython.doublecomplex,
        y: cython.doublecomplex,
    ) -> cython.void:
        """Leave in `logs` the log of trace(z) / trace(1) for each of these stops; nan if no circle is so long."""
        stop: cython.Py_ssize_t
        done: cython.longlong
        self.tilted.aim(theta, y, 0)
        if self.work(first, end) == self.dense_work(first, end):
            _by_squaring(self, chain, first, end)
            return
        for stop in range(first, end):
            self.totals[stop], self.sums[stop] = 0, 0
        # First the difference from z = 1, which stays accurate however rare the pattern.
        for lane in range(self.origins.shape[0]):
            origin: cython.int = self.origins[lane]
            self._begin(self.plain, chain, origin)
            self.tilted.begin(1)
            self.tilted.base = 0
            self.tilted.mark_beside(self.plain, at_end=True)
            done = 0
            for stop in range(first, end):
                while done < self.stops[stop, 0]:
                    self.tilted.mark_beside(self.plain, at_end=False)
                    self.tilted.average(table)
                    self.plain.average(table)
                    done += 1
                self.totals[stop] += self.plain.values[origin].real
                self.sums[stop] = self.sums[stop] + self.tilted.values[origin]
        doubtful: cython.Py_ssize_t = first
        for stop in range(first, end):
            excess: cython.doublecomplex = scale(self.sums[stop], 1 / self.totals[stop])
            self.logs[stop] = clog1p(excess) if 0.01 < size(1 + excess) < 1e250 else NAN
            if self.totals[stop] and self.logs[stop] != self.logs[stop]:
                doubtful = stop + 1
            self.sums[stop] = -INFINITY
        # Then, where that cancelled or overflowed, the trace itself, in logarithms.
        for lane in range(self.origins.shape[0] if doubtful > first else 0):
            origin = self.origins[lane]
            self._begin(self.tilted, chain, origin)
            self.tilted.mark(at_end=True)
            done = 0
            log_scale: cython.double = 0
            for stop in range(first, doubtful):
                while done < self.stops[stop, 0]:
                    self.tilted.step(table)
                    log_scale += self.tilted.rescale()
                    done += 1
                self.sums[stop] = log_add(self.sums[stop], clog(self.tilted.values[origin]) + log_scale)
        for stop in range(first, doubtful):
            if self.totals[stop] and self.logs[stop] != self.logs[stop]:
                self.logs[stop] = self.sums[stop] - log(self.totals[stop])

    def _begin(self, sweep: Sweep, chain: cython.Py_ssize_t, origin: cython.int) -> cython.void:
        """As on a line, a context that the model never reaches has no share."""
        sweep.base = 0
        for state in range(sweep.states):
            sweep.values[state] = sweep.rejoined[state] == origin and self.recurrent[chain, sweep.contexts[state]] != 0


@cython.cfunc
@cython.with_gil
@cython.exceptval(check=False)
def _by_squaring(
    traces: Traces, chain: cython.Py_ssize_t, first: cython.Py_ssize_t, end: cython.Py_ssize_t
) -> cython.void:
    traces.logs[first] = NAN
    deferring_errors(traces._by_squaring, chain, first, end)
