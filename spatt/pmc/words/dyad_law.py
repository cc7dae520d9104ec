# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined, index"
"""The K of a row of dyads as a polynomial in y, through its values at a few real points.

A tail's inversion hardly depends on K but near the saddle point. So clusters and points are added only until K is right
on the disc round y = 0 that holds that stretch of the circle, which is far smaller than the one that holds all of it.
"""

from typing import TYPE_CHECKING

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, fabs, sqrt
from cython.cimports.spatt.pmc.pgf.polynomial import MOST_DEGREE, PolynomialLaw
from cython.cimports.spatt.pmc.words.dyad_segments import SegmentLogs
from cython.cimports.spatt.pmc.words.dyad_terms import RowTerms

from spatt.arrays import Floats, Ints
from spatt.patterns.families import WordFamilies

if TYPE_CHECKING:
    from spatt.pmc.words.dyad_tables import DyadTables

_CLUSTER_ERROR = cython.declare(cython.double, 1e-6)  # a bound on what the terms left out add to K, over min(1, |K|)
_POINT_ERROR = cython.declare(cython.double, 1e-7)  # a bound on the interpolation's last two terms, likewise
_ROOT_ERROR = cython.declare(cython.double, 1e-10)  # a bound on a value's error, which the interpolation multiplies
_ROUNDING = cython.declare(cython.double, 1e-15)  # a bound on the share of a root that is lost in any case
_WIDTH = cython.declare(cython.double, 8)  # a guess: the terms that count have (angle × σ)² up to about this
_SLACK = cython.declare(cython.double, 1.1)  # a guess: how much further off than Poisson's a saddle point may be
_SWEEPS = 15  # a measurement: the values of G that a tail takes from a large automaton
_FASTEST_GROWTH = cython.declare(cython.double, 1)  # a bound: beyond it G may have side peaks that K does not show


def _spread_points(count: int) -> list[float]:
    """In [-1, 1] but not 0, each as far as it can be from the earlier ones (Leja's order), so any first few serve."""
    grid, points = np.cos(np.linspace(0, np.pi, 1000)), list[float]()
    distances = 1 - np.abs(grid)
    for _ in range(count):
        points.append(float(point := grid[distances.argmax()]))
        distances = np.abs(grid - point) * (distances if len(points) > 1 else 1)
    return points


_POINTS = cython.declare(cython.double[32], _spread_points(32))


@cython.final
@cython.cclass
class DyadLaw(PolynomialLaw):
    """Each row is right only for the tails at its count. `doubt` is 0, as the error is weighed for those alone."""

    logs: SegmentLogs
    words: cython.const[cython.longlong][:]
    partners: cython.const[cython.longlong][:]
    counts: cython.const[cython.longlong][:]
    means: cython.const[cython.double][:]
    radii: cython.const[cython.double][:]

    def __init__(
        self, tables: "DyadTables", families: WordFamilies, counts: Ints, means: Floats, radii: Floats
    ) -> None:
        """`radii` bound |y| on the circles that will be used."""
        PolynomialLaw.__init__(self, len(counts))
        self.logs, self.counts, self.means, self.radii = (
            SegmentLogs(tables, RowTerms(tables, _SWEEPS)),
            counts,
            means,
            radii,
        )
        self.words, self.partners = families.words, families.words if families.partners is None else families.partners

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def select(self, row: cython.Py_ssize_t) -> cython.void:
        count: cython.double = self.counts[row]
        mean: cython.double = self.means[row]
        self.degree, self.doubt = 0, 0
        self.near = self.radius = self.radii[row]
        circle: cython.double = count / mean  # through the saddle point of Poisson's law
        near: cython.double = _SLACK * sqrt((circle - 1) * (circle - 1) + _WIDTH * circle / mean)
        whole: cython.double = min(self.radius, 1 + circle)
        near = min(near, whole)
        scale: cython.double = min(1.0, mean * near)
        if not (
            self.logs.row.select(self.words[row], self.partners[row])
            and self.logs.row.prepare(near, _CLUSTER_ERROR * scale)
        ):
            return
        if self.logs.row.growth * whole < _FASTEST_GROWTH:
            self._interpolate(mean, near, scale)
        holds_saddle: cython.bint = self._tilted_mean(near) > count and (near >= 1 or self._tilted_mean(-near) < count)
        if near < whole and not holds_saddle:
            self.degree = 0
        self.accept()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _interpolate(self, mean: cython.double, near: cython.double, scale: cython.double) -> cython.void:
        """Set the polynomial, from Newton's form of K / y."""
        differences = cython.declare(cython.double[32])
        degree: cython.int
        point: cython.int
        power: cython.int
        largest: cython.double = near  # about that of y × the product of the factors so far, on the disc's rim
        last_term: cython.double = INFINITY
        precision: cython.double = max(_ROUNDING, _ROOT_ERROR * scale / (mean * near))
        for degree in range(MOST_DEGREE):
            y: cython.double = near * _POINTS[degree]
            difference: cython.double = self.logs.at(y, precision) / y
            for point in range(degree):
                difference = (difference - differences[point]) / (y - near * _POINTS[point])
            differences[degree] = difference
            term: cython.double = fabs(difference) * largest
            if term != term:
                return
            # One term may be small by chance, so the next is also foreseen from the last.
            if max(term, last_term * self.logs.row.growth * near) < _POINT_ERROR * scale:
                break
            last_term, largest = term, largest * near * sqrt(1 + _POINTS[degree] * _POINTS[degree])
        else:
            return
        self.degree, self.terms[0] = degree + 1, 0
        for point in range(degree, -1, -1):
            self.terms[point + 1] = differences[point]
            for power in range(point + 1, degree + 1):
                self.terms[power] -= near * _POINTS[point] * self.terms[power + 1]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _tilted_mean(self, y: cython.double) -> cython.double:
        power: cython.int
        slope: cython.double = 0
        for power in range(self.degree, 0, -1):
            slope = slope * y + power * self.terms[power]
        return (1 + y) * slope
