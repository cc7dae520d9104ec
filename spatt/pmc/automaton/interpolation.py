# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined"
"""A polynomial in y = z - 1 through a few values of log G, for each row of a law of rare words.

The terms of such a log G fall fast, so three or four values on a circle |y| = radius stand in for the thirty that an
inversion takes. Each value tests the polynomial through those before it, and the last must all but agree with it.
"""

import cython
from cython.cimports.libc.math import M_PI, cos, fabs, pow, sin
from cython.cimports.spatt.pmc.pgf.law import Law, clog
from cython.cimports.spatt.pmc.pgf.parts import divide, make, scale, size
from cython.cimports.spatt.pmc.pgf.polynomial import PolynomialLaw

from spatt.arrays import Floats

_MOST_NODES = cython.declare(cython.int, 12)  # a guess: under half of what an inversion takes
_AGREEMENT = cython.declare(cython.double, 2e-9)  # a bound on the last miss. What is left after it is far less.
_ROUNDING = cython.declare(cython.double, 3e-13)  # a bound on the relative error of a miss
# Each node turns on by the golden share of the half circle, so they spread evenly and share no symmetry with G.
_FIRST_TURN = cython.declare(cython.double, 0.2)  # a guess: near z > 1, where long clumps show first
_TURN = cython.declare(cython.double, 0.6180339887)


@cython.final
@cython.cclass
class Interpolated(PolynomialLaw):
    law: Law
    means: cython.const[cython.double][::1]
    radii: cython.const[cython.double][::1]
    # In u = y / radius: `terms`, until they are accepted, and the polynomial that is 0 at every node so far.
    vanishing: cython.double[34]

    def __init__(self, law: Law, means: Floats, radii: Floats) -> None:
        PolynomialLaw.__init__(self, law.rows)
        self.law, self.means, self.radii = law, means, radii

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def select(self, row: cython.Py_ssize_t) -> cython.void:
        power: cython.int
        node: cython.int
        self.law.select(row)
        self.near = self.radius = self.radii[row]
        self.degree = 1
        for power in range(2 * _MOST_NODES + 3):
            self.terms[power] = self.vanishing[power] = 0
        self.terms[1], self.vanishing[2] = self.means[row] * self.radius, 1
        allowed: cython.double = _AGREEMENT * min(1.0, self.terms[1]) + _ROUNDING * self.terms[1]
        first_miss: cython.double = 0
        for node in range(_MOST_NODES):
            self.doubt = self._add_node(M_PI * ((_FIRST_TURN + node * _TURN) % 1))
            first_miss = first_miss or self.doubt
            if self.doubt <= allowed:
                unit: cython.double = 1
                for power in range(1, self.degree + 1):
                    unit /= self.radius
                    self.terms[power] *= unit
                if unit > 1e-250:  # a bound: no term has underflowed
                    self.accept()
                    return
                break
            # Give up if, at the pace so far, the nodes would run out. The first few may lie near one another.
            if not self.doubt < 2 * self.terms[1]:
                break
            if node > 1 and first_miss * pow(self.doubt / first_miss, (_MOST_NODES + 2.0) / node) > allowed:
                break
        self.degree = 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _add_node(self, angle: cython.double) -> cython.double:
        """Pass through the point at this angle, and its conjugate, by Newton's form. Return how far off it was."""
        power: cython.int
        u: cython.doublecomplex = make(cos(angle), sin(angle))
        y: cython.doublecomplex = scale(u, self.radius)
        fitted: cython.doublecomplex = 0
        factor: cython.doublecomplex = 0
        for power in range(self.degree + 1, -1, -1):
            fitted, factor = fitted * u + self.terms[power], factor * u + self.vanishing[power]
        miss: cython.doublecomplex = self.law.log_pgf(clog(1 + y), y) - fitted
        line: cython.doublecomplex = divide(miss, factor)
        slope: cython.double = line.imag / u.imag
        level: cython.double = line.real - slope * u.real
        self.degree += 2
        for power in range(self.degree + 1, 1, -1):
            self.terms[power] += level * self.vanishing[power] + slope * self.vanishing[power - 1]
            self.vanishing[power] += self.vanishing[power - 2] - 2 * u.real * self.vanishing[power - 1]
        # A node near an earlier one, or near its conjugate, would hide a miss that is larger elsewhere.
        return max(size(miss), fabs(level) + fabs(slope))
