# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, has-type, attr-defined"
"""The generating function on a segment whose transitions are a polynomial in the position (compare Nuel, 5.4.7).

A sweep's vector forgets its past within a *run-up* of letters, so its growth over a period is a smooth function of the
position. Gauss's rule sums that from a few samples, whose number doubles until two sums agree to 1e-12.
"""

from functools import lru_cache

import cython
import numpy as np
from cython.cimports.spatt.pmc.automaton.sweep import Sweep
from cython.cimports.spatt.pmc.pgf.parts import scale, size

from spatt.arrays import Floats
from spatt.pmc.pgf.law import deferring_errors

_FEWEST_SAMPLES = cython.declare(cython.int, 6)  # a guess
_MOST_SAMPLES = cython.declare(cython.int, 400)  # a guess: a growth that needs more is not smooth
_AGREEMENT = cython.declare(cython.double, 1e-12)  # a bound on the relative difference of two sums
_MIXING = cython.declare(cython.int, 16)  # a guess at the periods in which a chain forgets, for the first run-up tried
_PROBES_FOR_A_TERM = cython.declare(cython.int, 3)  # a guess: places at which the run-up is tried
_KEPT_RULES = 4096  # a bound on memory


@cython.cclass
class Drift:
    """Before `follow`, set the Chebyshev `coefficients` and their number of `terms`, the `position` of the segment's
    first letter and its `increment`, the `reference` start, and the sweep's base."""

    def __init__(self, sweep: Sweep, contexts: int, phases: int, longest: int) -> None:
        self.sweep, self.table = sweep, np.empty(contexts * sweep.letters)
        self.period, self.longest = phases, longest

    def follow(self, steps: cython.longlong, closes_record: cython.bint) -> cython.doublecomplex:
        """Sweep the whole segment; return the logarithm of the scale, or nan if the base does not suit it."""
        self.steps_taken = 0
        run_up: cython.longlong = self._run_up(steps, closes_record)
        sampled: cython.longlong = 0  # the letters at the segment's start that samples stand for
        growth: cython.doublecomplex = 0
        samples: cython.int = _FEWEST_SAMPLES
        # A sum is of use only with the next, of twice the samples.
        while run_up and not sampled and 3 * samples * run_up < steps and samples < _MOST_SAMPLES:
            periods: cython.longlong = (steps - run_up) // self.period
            coarse: cython.doublecomplex = growth
            growth = _sampled_growth(self, periods, samples, run_up)
            if growth != growth:
                return growth
            if samples > _FEWEST_SAMPLES and size(growth - coarse) <= _AGREEMENT * size(growth):
                sampled = periods * self.period
            samples *= 2
        self.sweep.begin(self.sweep.base)
        if closes_record:
            self.sweep.mark(at_end=True)
        if not sampled:
            return self._between(steps, 0)
        growth += self._between(steps, sampled)
        self._between(run_up, 0)
        return growth

    def _run_up(self, steps: cython.longlong, closes_record: cython.bint) -> cython.longlong:
        """Letters enough for every state's value to be as after half as many, all along; 0 if they are too many."""
        probes: cython.longlong = _PROBES_FOR_A_TERM * self.terms + 1
        half: cython.longlong = (self.longest + _MIXING) * self.period
        probe: cython.longlong = 0
        words: cython.int = self.table.shape[0] // self.sweep.letters // self.period
        while probe < probes and 4 * half * (probes + 3 * _FEWEST_SAMPLES) < steps:
            first: cython.double = (steps - 2 * half) * probe // (probes - 1)
            self.sweep.begin(self.sweep.base)
            growth: cython.doublecomplex = self._between(first + half, first)
            self.sweep.remember()
            self.sweep.begin(self.sweep.base)
            if closes_record:  # what the record's end adds must be forgotten too
                self.sweep.mark(at_end=True)
            self._between(first + 2 * half, first)
            if growth != growth:
                return 0
            if self.sweep.has_returned(scale(growth, 1.0 / half), self.reference, words):
                probe += 1
            else:
                half *= 2
        return 2 * half if probe == probes else 0

    def _sampled_growth(self, periods: int, samples: int, run_up: cython.longlong) -> complex:
        total: cython.doublecomplex = 0
        first: cython.double
        weight: cython.double
        for first, weight in _gauss_rule(periods, samples):
            first *= self.period
            with cython.nogil:
                self.sweep.begin(self.sweep.base)
                self._between(first + self.period + run_up, first + self.period)
                total += scale(self._between(first + self.period, first), weight)
        return total

    def _between(self, stop: cython.double, first: cython.double) -> cython.doublecomplex:
        """Step back over the letters from `first` to before `stop`; return the logarithm of the growth."""
        left: cython.longlong
        term: cython.Py_ssize_t
        entry: cython.Py_ssize_t
        entries: cython.Py_ssize_t = self.table.shape[0]
        table: cython.p_double = cython.address(self.table[0])
        growth: cython.doublecomplex = 0
        self.steps_taken += stop - first
        for left in range(cython.cast(cython.longlong, stop - first + 0.5) - 1, -1, -1):
            position: cython.double = self.position + (first + left) * self.increment
            chebyshev: cython.double = position
            lower: cython.double = 1
            for entry in range(entries):
                table[entry] = self.coefficients[entry] + position * self.coefficients[entries + entry]
            for term in range(2, self.terms):
                chebyshev, lower = 2 * position * chebyshev - lower, chebyshev
                for entry in range(entries):
                    table[entry] += chebyshev * self.coefficients[term * entries + entry]
            self.sweep.step(table)
            if left % self.period == 0:
                growth += self.sweep.normalise(self.reference)
                if growth != growth:
                    break
        return growth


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
