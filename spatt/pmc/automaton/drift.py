# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, has-type, attr-defined"
"""The generating function on a segment whose transitions are a polynomial in the position (compare Nuel, 5.4.7).

A sweep's vector forgets its past within a *run-up* of letters, so its growth over a period is a smooth function of the
position. Gauss's rule sums that from a few samples, whose number grows until two sums agree.
"""

from functools import lru_cache

import cython
import numpy as np
from cython.cimports.libc.math import NAN
from cython.cimports.spatt.pmc.automaton.sweep import Sweep
from cython.cimports.spatt.pmc.pgf.parts import scale, size

from spatt.arrays import Floats
from spatt.pmc.pgf.law import deferring_errors

_FEWEST_SAMPLES = cython.declare(cython.int, 6)  # a guess
_MOST_SAMPLES = cython.declare(cython.int, 400)  # a guess: a growth that needs more is not smooth
_AGREEMENT = cython.declare(cython.double, 1e-12)  # a bound on the relative difference of two sums
_SMALL_AGREEMENT = cython.declare(cython.double, 1e-10)  # a bound on their difference, if they are small
_MIXING = cython.declare(cython.int, 16)  # a guess at the periods in which a chain forgets, for the first run-up tried
_PROBES_FOR_A_TERM = cython.declare(cython.int, 3)  # a guess: places at which the run-up is tried
# Guesses: while a vector grows by less than this between two looks, it needs one only after so many steps.
_SLOW_GROWTH = cython.declare(cython.double, 0.01)
_SLOW_STEPS = cython.declare(cython.int, 12)
_UNSUITED = cython.declare(cython.int, -1)  # in place of a run-up: the base does not suit this z
_KEPT_RULES = 4096  # a bound on memory


@cython.cclass
class Drift:
    """Before `follow`, set the Chebyshev `coefficients` and their number of `terms`, the `position` of the segment's
    first letter and its `increment`, the `reference` start, and the sweep's base."""

    def __init__(self, sweep: Sweep, contexts: int, phases: int, longest: int) -> None:
        self.sweep, self.table = sweep, np.empty(contexts * sweep.letters)
        self.period, self.longest = phases, longest
        # What the last segment needed, as the first guess for the next.
        self.usual_periods, self.usual_samples = longest + _MIXING, _FEWEST_SAMPLES

    def follow(self, steps: cython.longlong, closes_record: cython.bint) -> cython.doublecomplex:
        """Sweep the whole segment; return the logarithm of the scale, or nan if the base does not suit it."""
        self.steps_taken = 0
        run_up: cython.longlong = self._run_up(steps, closes_record)
        if run_up == _UNSUITED:
            return NAN
        sampled: cython.longlong = 0  # the letters at the segment's start that samples stand for
        growth: cython.doublecomplex = 0
        samples: cython.int = self.usual_samples
        earlier: cython.int = 0
        # A sum is of use only with the next.
        while run_up and not sampled and 3 * samples * run_up < steps and samples < _MOST_SAMPLES:
            periods: cython.longlong = (steps - run_up) // self.period
            coarse: cython.doublecomplex = growth
            growth = _sampled_growth(self, periods, samples, run_up)
            if growth != growth:
                return growth
            allowed: cython.double = max(_AGREEMENT * size(growth), _SMALL_AGREEMENT * min(1.0, size(growth)))
            if earlier and size(growth - coarse) <= allowed:
                sampled, self.usual_samples = periods * self.period, earlier
            earlier, samples = samples, samples + samples // 2
        self.sweep.begin(self.sweep.base)
        if closes_record:
            self.sweep.mark(at_end=True)
        if not sampled:
            self.usual_samples = _FEWEST_SAMPLES
            return self._between(steps, 0)
        growth += self._between(steps, sampled)
        self._between(run_up, 0)
        return growth

    def _run_up(self, steps: cython.longlong, closes_record: cython.bint) -> cython.longlong:
        """Letters enough for every state's value to be as after two thirds as many, all along; 0 if too many."""
        probes: cython.longlong = _PROBES_FOR_A_TERM * self.terms + 1
        periods: cython.longlong = self.usual_periods
        probe: cython.longlong = 0
        words: cython.int = self.table.shape[0] // self.sweep.letters // self.period
        while 3 * periods * self.period * (probes + 3 * _FEWEST_SAMPLES) < steps:
            shorter: cython.longlong = periods * self.period
            run_up: cython.longlong = (periods + periods // 2) * self.period
            first: cython.double = (steps - run_up) * probe // (probes - 1)
            self.sweep.begin(self.sweep.base)
            growth: cython.doublecomplex = self._between(first + shorter, first)
            self.sweep.remember()
            self.sweep.begin(self.sweep.base)
            if closes_record:  # what the record's end adds must be forgotten too
                self.sweep.mark(at_end=True)
            self._between(first + run_up, first)
            if growth != growth:
                return _UNSUITED
            if not self.sweep.has_returned(scale(growth, 1.0 / shorter), self.reference, words):
                periods += periods // 4 if periods < 4 * (self.longest + _MIXING) else periods
            elif (probe := probe + 1) == probes:
                self.usual_periods = periods
                return run_up
        self.usual_periods = self.longest + _MIXING
        return 0

    def _sampled_growth(self, periods: int, samples: int, run_up: cython.longlong) -> complex:
        total: cython.doublecomplex = 0
        rule: cython.const[cython.double][:, ::1] = _gauss_rule(periods, samples)
        with cython.nogil:
            for sample in range(rule.shape[0]):
                first: cython.double = rule[sample, 0] * self.period
                self.sweep.begin(self.sweep.base)
                self._between(first + self.period + run_up, first + self.period)
                total += scale(self._between(first + self.period, first), rule[sample, 1])
        return total

    def _between(self, stop: cython.double, first: cython.double) -> cython.doublecomplex:
        """Step back over the letters from `first` to before `stop`; return the logarithm of the growth."""
        left: cython.longlong
        growth: cython.doublecomplex = 0
        unchecked: cython.longlong = 0  # steps to go before the vector is normalised again
        self.steps_taken += stop - first
        for left in range(cython.cast(cython.longlong, stop - first + 0.5) - 1, -1, -1):
            self.sweep.step(self._table_at(self.position + (first + left) * self.increment))
            unchecked -= 1
            if left == 0 or (unchecked <= 0 and left % self.period == 0):
                latest: cython.doublecomplex = self.sweep.normalise(self.reference)
                growth += latest
                if growth != growth:
                    break
                unchecked = _SLOW_STEPS if self.sweep.base and size(latest) < _SLOW_GROWTH else 0
        return growth

    def _table_at(self, position: cython.double) -> cython.p_const_double:
        term: cython.Py_ssize_t
        entry: cython.Py_ssize_t
        entries: cython.Py_ssize_t = self.table.shape[0]
        table: cython.p_double = cython.address(self.table[0])
        coefficients: cython.p_const_double = self.coefficients
        chebyshev: cython.double = position
        lower: cython.double = 1
        for entry in range(entries):
            table[entry] = coefficients[entry] + position * coefficients[entries + entry]
        for term in range(2, self.terms):
            chebyshev, lower = 2 * position * chebyshev - lower, chebyshev
            for entry in range(entries):
                table[entry] += chebyshev * coefficients[term * entries + entry]
        return table


@cython.cfunc
@cython.with_gil
@cython.exceptval(check=False)
def _sampled_growth(
    drift: Drift, periods: cython.longlong, samples: cython.int, run_up: cython.longlong
) -> cython.doublecomplex:
    return deferring_errors(drift._sampled_growth, periods, samples, run_up)


@lru_cache(maxsize=_KEPT_RULES)
def _gauss_rule(count: int, samples: int) -> Floats:
    """[sample, (node, weight)] that sum any polynomial of degree under 2 × samples over 0, 1, ..., count - 1."""
    squares = np.arange(1.0, samples) ** 2
    nodes, vectors = np.linalg.eigh(np.diag(np.sqrt(squares * (count**2 - squares) / (16 * squares - 4)), -1))
    return np.stack([nodes + (count - 1) / 2, count * vectors[0] ** 2], axis=1)
