# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, has-type, attr-defined, name-defined, index"
"""What a sweep did where one chain took over from another, kept for the next such place.

After a long leg the vector is that of its chain, whatever came before. So thousands of pieces under a few chains need
only a few sweeps at each z.
"""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.libc.string import memcpy
from cython.cimports.spatt.pmc.automaton.sweep import Sweep

_MOST_SLOTS, _MOST_VALUES = 64, 1 << 21  # bounds on memory
_SAME_VECTOR = cython.declare(cython.double, 1e-12)  # a bound on the relative difference of two that have converged


@cython.final
@cython.cclass
class Junctions:
    """Add 1 to `evaluation` whenever z or the sweep's base changes."""

    def __init__(self, sweep: Sweep, chains: int) -> None:
        self.sweep, self.chains = sweep, chains
        self.slots = max(1, min(chains**2, _MOST_SLOTS, _MOST_VALUES // sweep.states))
        self.vectors = np.empty((self.slots, 2, sweep.states), np.complex128)

    def between(self, earlier: cython.Py_ssize_t, chain: cython.Py_ssize_t) -> cython.pointer[Junction]:  # noqa: F821
        return cython.address(self.kept[(earlier * self.chains + chain) % self.slots])

    def _vector(self, junction: cython.pointer[Junction], after: cython.bint) -> cython.p_doublecomplex:  # noqa: F821
        return cython.address(self.vectors[junction - cython.address(self.kept[0]), after, 0])

    def replay(
        self,
        junction: cython.pointer[Junction],  # noqa: F821
        chain: cython.Py_ssize_t,
        steps: cython.longlong,
    ) -> cython.bint:
        """If the junction began as this leg does, put the sweep where it ended."""
        if junction.evaluation != self.evaluation or junction.chain != chain:
            return False
        if not junction.done < steps <= junction.longest:
            return False
        if not self.sweep.matches(self._vector(junction, False), junction.growth, _SAME_VECTOR):
            return False
        memcpy(self.sweep.values, self._vector(junction, True), 16 * self.sweep.states)
        return True

    def open(self, junction: cython.pointer[Junction], chain: cython.Py_ssize_t) -> cython.void:  # noqa: F821
        junction.evaluation, junction.chain = 0, chain
        memcpy(self._vector(junction, False), self.sweep.values, 16 * self.sweep.states)

    def close(self, junction: cython.pointer[Junction]) -> cython.void:  # noqa: F821
        junction.evaluation = self.evaluation
        memcpy(self._vector(junction, True), self.sweep.values, 16 * self.sweep.states)
