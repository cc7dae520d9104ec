# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, has-type, attr-defined"
"""log G of the runs that one chain draws, from a `ClusterGraph`. It serves when there are many chains to repay that.

The nodes hold the terms of G whose last chosen occurrence ends at the current letter, so G is 1 plus their sum over the
steps. The terms differ in sign unless z > 1. Where they may cancel, or converge slowly, a `Sweep` takes the walk.
"""

import cython
import numpy as np
from cython.cimports.libc.math import fabs
from cython.cimports.libc.string import memcpy, memmove, memset
from cython.cimports.spatt.pmc.automaton.sweep import Sweep
from cython.cimports.spatt.pmc.pgf.law import clog1p
from cython.cimports.spatt.pmc.pgf.parts import divide, scale, size

from spatt.arrays import Ints
from spatt.pmc.automaton.cluster_graph import FIRST_TRANSITION, ONE, ClusterGraph

_FIRST_TRANSITION = cython.declare(cython.int, FIRST_TRANSITION)
# Bounds on the relative change of nodes that have converged: at the last step, and at those that edges still reach.
_TOLERANCE = cython.declare(cython.double, 1e-13)
_EARLIER_TOLERANCE = cython.declare(cython.double, 1e-9)
# A bound on what cancels: the terms with two or more chosen occurrences, over those with one.
_MOST_HIGHER_TERMS = cython.declare(cython.double, 8)
_LEAST_VALUE = cython.declare(cython.double, 0.01)  # a bound: a smaller G has lost two digits to its 1
_MOST_STEPS = cython.declare(cython.int, 4000)  # a guess: a slower chain is better squared
_SPARE_ROWS = 64  # a guess: most walks end before the history must be moved
_NODE_OVERHEAD = 8  # a guess, in the multiplications of a sweep


@cython.final
@cython.cclass
class Clusters:
    """It takes z and the starts from the sweep."""

    def __init__(self, graph: ClusterGraph, sweep: Sweep, stops: Ints, transitions: int, phases: int) -> None:
        self.sweep, self.stops, self.transitions = sweep, stops, transitions
        self.bounds, self.edges, self.products = graph.bounds, graph.edges, graph.products
        self.first_choice, self.last_occurrences = graph.first_choice, graph.last_occurrences
        self.state_bounds, self.holders = graph.state_bounds, graph.holders
        self.nodes, self.reach = len(graph.bounds) - 1, graph.edges[:, 1].max(initial=phases)
        self.step_work = len(graph.edges) + _NODE_OVERHEAD * self.nodes
        self.slots = slots = np.zeros(FIRST_TRANSITION + transitions + len(graph.products))
        slots[ONE] = 1
        self.weights, self.offsets = np.empty(len(graph.edges) + 1), np.empty(len(graph.edges) + 1, np.int32)
        self.ends, self.totals = np.empty(self.nodes, np.int32), np.empty(self.nodes + 1, np.complex128)
        self.history = np.empty((self.reach + _SPARE_ROWS) * self.nodes + 1, np.complex128)
        self.logs, self.start, self.shares = np.empty(len(stops), np.complex128), -1, np.empty(self.nodes + 1)

    def follow(
        self,
        table: cython.p_const_double,
        period: cython.longlong,
        reference: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
        end: cython.Py_ssize_t,
    ) -> cython.bint:
        """Leave in `logs` those of these stops, less what their known letters hold; false if it is not sure of them."""
        self.done = 0
        if period > self.reach:
            return False
        self._weigh(table)
        self._begin()
        higher_terms: cython.double = _MOST_HIGHER_TERMS * size(self.sweep.excesses[1])  # that are still allowed
        steady: cython.longlong = 0  # steps in a row
        converged: cython.bint = False
        left: cython.Py_ssize_t = end - stop
        each: cython.Py_ssize_t
        while True:
            for each in range(stop, end):
                ahead: cython.longlong = self.stops[each, 0] - self.done
                if ahead and not converged:
                    break
                if ahead >= 0 and ahead % period == 0:
                    self._choose_start(self.stops[each, 1])
                    excess: cython.doublecomplex = self._mean(cython.address(self.totals[0]))
                    if not size(1 + excess) > _LEAST_VALUE:
                        return False
                    self.logs[each] = clog1p(excess)
                    if ahead:
                        self.logs[each] = self.logs[each] + scale(clog1p(self._rise(period)), ahead // period)
                    left -= 1
            if not left:
                return True
            stop = stop if converged else end - left
            higher_terms -= self._step()
            if not higher_terms >= 0 or self.done > _MOST_STEPS:
                return False
            if not converged and self.done > self.reach:
                self._choose_start(reference)
                rise: cython.doublecomplex = self._rise(period)
                steady = steady + 1 if self._repeats(rise, period, _EARLIER_TOLERANCE) else 0
                converged = steady >= self.reach and self._repeats(rise, period, _TOLERANCE)

    def _weigh(self, table: cython.p_const_double) -> cython.void:
        """A chain that was fitted on one record forbids many steps, and their edges are dropped."""
        slots: cython.p_double = cython.address(self.slots[0])
        derived: cython.p_double = slots + _FIRST_TRANSITION + self.transitions
        memcpy(slots + _FIRST_TRANSITION, table, 8 * self.transitions)
        product: cython.p_const_int = cython.address(self.products[0, 0]) if self.products.shape[0] else cython.NULL
        for slot in range(self.products.shape[0]):
            derived[slot] = slots[product[0]] + slots[product[1]] * slots[product[2]]
            product += 3
        weights: cython.p_double = cython.address(self.weights[0])
        offsets: cython.p_int = cython.address(self.offsets[0])
        nodes: cython.int = self.nodes
        kept: cython.Py_ssize_t = 0
        node: cython.Py_ssize_t
        for node in range(nodes):
            for edge in range(self.bounds[node], self.bounds[node + 1]):
                fields: cython.p_const_int = cython.address(self.edges[edge, 0])
                weight: cython.double = slots[fields[2]]
                weights[kept], offsets[kept] = weight, fields[0] - fields[1] * nodes
                kept += weight > 0
            self.ends[node] = kept

    def _begin(self) -> cython.void:
        memset(cython.address(self.history[0]), 0, 16 * (self.reach + 1) * self.nodes)
        memset(cython.address(self.totals[0]), 0, 16 * self.nodes)
        self.now = cython.address(self.history[self.reach * self.nodes])
        for index in range(self.last_occurrences.shape[0]):
            self.now[self.last_occurrences[index]] = self.sweep.excesses[1]

    def _step(self) -> cython.double:
        """Return the sum of the sizes of the nodes that choose an occurrence."""
        history: cython.p_doublecomplex = cython.address(self.history[0])
        now: cython.p_doublecomplex = self.now + self.nodes
        if now + self.nodes > history + self.history.shape[0]:
            memmove(history, now - self.reach * self.nodes, 16 * self.reach * self.nodes)
            now = history + self.reach * self.nodes
        self.now, self.done = now, self.done + 1
        weights: cython.p_double = cython.address(self.weights[0])
        offsets: cython.p_int = cython.address(self.offsets[0])
        totals: cython.p_doublecomplex = cython.address(self.totals[0])
        edge: cython.Py_ssize_t = 0
        chosen: cython.double = 0
        for node in range(self.nodes):
            end: cython.Py_ssize_t = self.ends[node]
            total: cython.doublecomplex = 0
            while edge + 1 < end:
                total += scale(now[offsets[edge]], weights[edge]) + scale(now[offsets[edge + 1]], weights[edge + 1])
                edge += 2
            if edge < end:
                total += scale(now[offsets[edge]], weights[edge])
                edge += 1
            if node >= self.first_choice:
                total *= self.sweep.excesses[1]
                chosen += size(total)
            now[node] = total
            totals[node] = totals[node] + total
        return chosen

    def _choose_start(self, start: cython.Py_ssize_t) -> cython.void:
        if start == self.start:
            return
        self.start = start
        memset(cython.address(self.shares[0]), 0, 8 * self.nodes)
        for entry in range(self.sweep.bounds[start], self.sweep.bounds[start + 1]):
            state: cython.int = self.sweep.start_states[entry]
            for holder in range(self.state_bounds[state], self.state_bounds[state + 1]):
                self.shares[self.holders[holder]] += self.sweep.probabilities[entry]

    def _mean(self, values: cython.p_const_doublecomplex) -> cython.doublecomplex:
        total: cython.doublecomplex = 0
        for node in range(self.first_choice):
            total += scale(values[node], self.shares[node])
        return total

    def _rise(self, period: cython.longlong) -> cython.doublecomplex:
        """The factor by which the last period multiplied the start's G, less 1."""
        added: cython.doublecomplex = 0
        back: cython.Py_ssize_t
        for back in range(period):
            added += self._mean(self.now - back * self.nodes)
        return divide(added, 1 + (self._mean(cython.address(self.totals[0])) - added))

    def _repeats(self, rise: cython.doublecomplex, period: cython.longlong, tolerance: cython.double) -> cython.bint:
        """Whether the last period multiplied every node by 1 + rise."""
        earlier: cython.p_doublecomplex = self.now - period * self.nodes
        node: cython.Py_ssize_t
        for node in range(self.nodes):
            value: cython.doublecomplex = self.now[node]
            change: cython.doublecomplex = value - earlier[node] - rise * earlier[node]
            if not self.sweep.is_within(change, tolerance, fabs(value.real), fabs(value.imag)):
                return False
        return True
