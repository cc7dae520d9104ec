# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc"
"""The compound Poisson approximation: clumps of overlapping occurrences fall at random.

With A the overlap matrix and w the law of the final states, log G(z) = mean × (z - 1) × w (I - zA)⁻¹ (I - A) 1.
That is Poisson's law if A is 0, and the geometric Poisson if it has one entry.
"""

from collections.abc import Iterator

import cython
import numpy as np
from cython.cimports.libc.math import NAN
from cython.cimports.spatt.pmc.pgf.law import Law
from cython.cimports.spatt.pmc.pgf.parts import divide

from spatt.arrays import Floats, Ints
from spatt.errors import LimitError
from spatt.methods.inversion import log_tails
from spatt.methods.judgement import ANY_COUNT, ONE_CHAIN, PLAIN_COUNTS, Judgement, Method, Scope, Tail, upper_tails
from spatt.pmc.clumps import Clumps
from spatt.pmc.null import CountLaws, Null
from spatt.pmc.pgf.combined import sum_of
from spatt.pmc.pgf.law import ANYWHERE, AT_MINUS_ONE, NOWHERE


@cython.cclass
class CompoundPoissonLaw(Law):
    means: cython.const[cython.double][:]
    weights: cython.const[cython.double][:, ::1]
    matrices: cython.const[cython.double][:, :, ::1]
    exits: cython.const[cython.double][:, ::1]
    system: cython.doublecomplex[:, ::1]
    row: cython.Py_ssize_t

    def __init__(self, means: Floats, clumps: Clumps) -> None:
        size = clumps.weights.shape[1]
        Law.__init__(self, len(means), {1: NOWHERE, 2: AT_MINUS_ONE}.get(size, ANYWHERE))
        self.means = means
        self.weights, self.matrices, self.exits = clumps.weights, clumps.matrices, clumps.exits
        self.system = np.empty((size, size + 1), np.complex128)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def select(self, row: cython.Py_ssize_t) -> cython.void:
        self.row = row

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def log_pgf(self, theta: cython.doublecomplex, y: cython.doublecomplex) -> cython.doublecomplex:
        """Elimination needs no pivoting inside the pole, and at real z a pivot that is not positive is beyond it."""
        size: cython.Py_ssize_t = self.system.shape[0]
        z: cython.doublecomplex = 1 + y
        line: cython.Py_ssize_t
        column: cython.Py_ssize_t
        pivot: cython.Py_ssize_t
        for line in range(size):
            for column in range(size):
                self.system[line, column] = (line == column) - z * self.matrices[self.row, line, column]
            self.system[line, size] = self.exits[self.row, line]
        for pivot in range(size):
            if theta.imag < 1e-12 and not self.system[pivot, pivot].real > 0:
                return NAN
            for line in range(pivot + 1, size):
                if self.system[line, pivot] != 0:
                    ratio: cython.doublecomplex = divide(self.system[line, pivot], self.system[pivot, pivot])
                    for column in range(pivot + 1, size + 1):
                        self.system[line, column] = self.system[line, column] - ratio * self.system[pivot, column]
        total: cython.doublecomplex = 0
        for line in range(size - 1, -1, -1):
            unknown: cython.doublecomplex = self.system[line, size]
            for column in range(line + 1, size):
                unknown -= self.system[line, column] * self.system[column, size]
            self.system[line, size] = divide(unknown, self.system[line, line])
            total += self.system[line, size] * self.weights[self.row, line]
        return y * total * self.means[self.row]


def compound_laws(laws: CountLaws, expected: Floats) -> Iterator[tuple[slice, Law, Floats]]:
    """Rows, their law, and their chance of overlap.

    Several chains each add their own clumps, and fitted ends take those of the stationary chain. The clumps' rates are
    scaled so that the mean is `expected`.
    """
    null = laws.null
    if null.only_chain or null.rules.renewal or null.rules.presence:
        for rows, clumps in laws.clumps():
            yield rows, CompoundPoissonLaw(expected[rows], clumps), clumps.overlap
        return
    parts = [laws.under(part) for part in null.shared(Null.by_chain)]
    means = np.array([part.means() for part in parts]) + 1e-300
    shares = means / means.sum(axis=0)
    found = [part.clumps() for part in parts]
    laws.failures += next((part.failures for part in parts if part.failures), [])
    is_whole = all(len(own) == 1 and own[0][0] == slice(0, laws.rows) for own in found)
    for rows in [slice(0, laws.rows)] if is_whole else [slice(row, row + 1) for row in range(laws.rows)]:
        clumps_of = [
            Clumps(*(table[rows.start - span.start : rows.stop - span.start] for table in clumps))
            for own in found
            for span, clumps in own
            if span.start <= rows.start < span.stop
        ]
        if len(clumps_of) == len(parts):
            law = sum_of(list(map(CompoundPoissonLaw, shares[:, rows] * expected[rows], clumps_of)))
            yield rows, law, (shares[:, rows] * [clumps.overlap for clumps in clumps_of]).sum(axis=0)


def _judge(laws: CountLaws, observed: Ints, tail: Tail) -> Judgement:
    expected = laws.means()
    over = upper_tails(observed, expected, tail)
    log_pvalue, overlap = np.full((2, len(observed)), np.nan)
    for rows, law, chances in compound_laws(laws, expected):
        log_pvalue[rows], overlap[rows] = log_tails(law, observed[rows], expected[rows], over[rows]), chances
        if np.isnan(log_pvalue[rows]).any():
            label = list(laws.patterns())[rows.start + int(np.isnan(log_pvalue[rows]).argmax())].label
            laws.failures.append(
                LimitError(f"pattern {label!r}: its clumps are too long for cpspatt, but not for exact")
            )
    return Judgement(expected, log_pvalue, over, {"overlap": overlap})


_TAKES = PLAIN_COUNTS | ANY_COUNT | ONE_CHAIN | {"fit=gc", "fit=file", "start=fitted"}
_CURE = "its clumps need a few chains, each for whole segments, and no condition; use spatt exact"
COMPOUND_POISSON = Method(Scope("cpspatt", _TAKES, _CURE, needs_automata=True), _judge, ("overlap",))
