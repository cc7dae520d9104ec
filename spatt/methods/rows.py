# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""The loop over a law's rows, for the methods that work from a saddle point."""

import cython
import numpy as np
from cython.cimports.libc.math import NAN
from cython.cimports.spatt.pmc.pgf.law import Law
from cython.cimports.spatt.pmc.pgf.saddle import Saddle

from spatt.arrays import Bools, Floats, Ints
from spatt.pmc.pgf.law import raise_deferred


@cython.cclass
class TailFinder:
    def __init__(self, law: Law) -> None:
        self.law, self.saddle = law, Saddle(law)

    def for_rows(self, counts: Ints, means: Floats, upper: Bools) -> Floats:
        """A law of one row serves any number of counts."""
        observed: cython.const[cython.longlong][:] = counts
        expected: cython.const[cython.double][:] = means
        is_upper: cython.const[cython.uchar][:] = upper.view(np.uint8)
        logs: cython.double[::1] = np.empty(len(counts))
        with cython.nogil:
            for row in range(logs.shape[0]):
                if row < self.law.rows:
                    self.law.select(row)
                logs[row] = self.tail(observed[row], expected[row], 1 if is_upper[row] else -1)
        raise_deferred()
        return np.asarray(logs)

    def tail(self, count: cython.longlong, mean: cython.double, side: cython.int) -> cython.double:
        """The selected row's log P(N ≥ count) if side is 1, or log P(N ≤ count) if it is -1; nan if it is not sure."""
        return NAN
