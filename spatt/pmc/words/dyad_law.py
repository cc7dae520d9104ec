# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined, index"
"""The K of a row of dyads as a polynomial in y, through its values at a few real points.

A tail hardly depends on K but near the saddle point, as |G| drops round the circle. So an error of K is weighed by that
drop. Both are foreseen from the geometric Poisson law with the row's mean and variance, whose K is
mean × y / (1 - clumping × y). If the terms of K fall slowly it is interpolated in v = y / (1 - damping × y), which
stays small all round the circle.
"""

from typing import TYPE_CHECKING

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, exp, fabs, sqrt
from cython.cimports.spatt.pmc.pgf.parts import divide, make
from cython.cimports.spatt.pmc.pgf.polynomial import MOST_DEGREE, PolynomialLaw
from cython.cimports.spatt.pmc.words.dyad_clusters import Circle, drop_at
from cython.cimports.spatt.pmc.words.dyad_segments import SegmentLogs
from cython.cimports.spatt.pmc.words.dyad_terms import RowTerms

from spatt.arrays import Floats, Ints
from spatt.patterns.families import WordFamilies

if TYPE_CHECKING:
    from spatt.pmc.words.dyad_tables import DyadTables

_CLUSTER_ERROR = cython.declare(cython.double, 1e-6)  # a bound on what the terms left out add to K, over min(1, |K|)
_POINT_ERROR = cython.declare(cython.double, 1e-7)  # a bound on the interpolation's last two terms, likewise
_ROOT_ERROR = cython.declare(cython.double, 1e-10)  # a bound on a value's error, which the interpolation multiplies
_TRUNCATION = cython.declare(cython.double, 2e-7)  # a bound on the last three terms in z, likewise
_ROUNDING = cython.declare(cython.double, 1e-15)  # a bound on the share of a root that is lost in any case
_WIDTH = cython.declare(cython.double, 8)  # a guess: the terms that count have (angle × σ)² up to about this
_SLACK = cython.declare(cython.double, 1.1)  # a guess: how much further off than Poisson's a saddle point may be
_SWEEPS = 10  # a measurement: the values of G that a tail takes from a large automaton
_MOST_WORK = 1e7  # a measurement: clusters that take more are quicker by their paths, in `dyad_repeats`
_SLIGHT_GROWTH = cython.declare(cython.double, 0.03)  # a guess: a row with less is foreseen as Poisson's law
_DAMPED_GROWTH = cython.declare(cython.double, 0.1)  # a guess: with less, a polynomial in y itself is short
_FEW = cython.declare(cython.int, 4)  # a bound: so many occurrences gain nothing by sharing halves across a wider gap
_PROBE_DROPS = cython.declare(cython.double[4], [1, 3, 8, INFINITY])  # guesses: where log |G| has dropped by so much
_STEP = cython.declare(cython.double, 1e-4)  # a guess at a y where K is its first two terms
# Guesses. Where growth × |y| is over 1 the clusters say nothing of G, which may have side peaks. So log |G| must have
# dropped by this much before, and no more than this share of the occurrences may follow another in a clump.
_SAFE_DROP = cython.declare(cython.double, 16)
_MOST_CLUMPING = cython.declare(cython.double, 0.6)


def _spread_points(count: int) -> list[float]:
    """In [-1, 1] but not 0, each as far as it can be from the earlier ones (Leja's order), so any first few serve."""
    grid, points = np.cos(np.linspace(0, np.pi, 1000)), list[float]()
    distances = 1 - np.abs(grid)
    for _ in range(count):
        points.append(float(point := grid[distances.argmax()]))
        distances = np.abs(grid - point) * (distances if len(points) > 1 else 1)
    return points


_POINTS = cython.declare(cython.double[32], _spread_points(32))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _has_no_side_peak(circle: Circle, growth: cython.double) -> cython.bint:
    u: cython.double = 1 / (growth * growth) - circle.least
    return u > circle.widest or (u > 0 and drop_at(circle, u) > _SAFE_DROP)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _square(x: cython.doublecomplex) -> cython.double:
    return x.real * x.real + x.imag * x.imag


@cython.final
@cython.cclass
class DyadLaw(PolynomialLaw):
    """Each row is right only for the tails at its count. `doubt` is 0, as the error is weighed for those alone."""

    row: RowTerms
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
        self.row = RowTerms(tables, _SWEEPS, _MOST_WORK)
        self.logs, self.counts, self.means, self.radii = SegmentLogs(tables, self.row), counts, means, radii
        self.words, self.partners = families.words, families.words if families.partners is None else families.partners

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def select(self, row: cython.Py_ssize_t) -> cython.void:
        count: cython.double = self.counts[row]
        mean: cython.double = self.means[row]
        self.degree, self.doubt = 0, 0
        self.near = self.radius = self.radii[row]
        # The saddle point, first of Poisson's law. A radius that does not hold it says that only G(0) is asked.
        z: cython.double = count / mean if count / mean < self.radius - 1 else 0
        near: cython.double = min(_SLACK * sqrt((z - 1) * (z - 1) + _WIDTH * z / mean), 1 + z)
        if not self.row.select(self.words[row], self.partners[row]):
            return
        if not self.row.take_pairs(near, _CLUSTER_ERROR * min(1.0, mean * near)):
            return
        clumping: cython.double = 0
        if self.row.clusters.growth > _SLIGHT_GROWTH:
            clumping = (self.logs.at(_STEP, _ROUNDING) / (_STEP * mean) - 1) / _STEP
            if not clumping < _MOST_CLUMPING:
                return
            clumping = max(0.0, clumping)
            linear: cython.double = 1 + 2 * z * clumping * (1 + clumping)
            z *= 2 * (1 + clumping) * (1 + clumping) / (linear + sqrt(2 * linear - 1))
        pole: cython.double = 1 - clumping * (z - 1)
        circle: Circle = Circle(
            least=(z - 1) * (z - 1) * (_SLACK * _SLACK if z else 1),
            widest=4 * z,
            rate=mean * (1 + clumping - pole / 2) / (pole * pole * pole),
            bend=clumping * (1 + clumping) / (pole * pole),
        )
        near = min(near, sqrt(circle.least + _WIDTH / (2 * circle.rate)))
        scale: cython.double = min(1.0, mean * near)
        # A repeat whose halves serve twice may be a likelier way to the count than the clusters that are seen.
        may_repeat: cython.bint = count > min(_FEW, self.row.links.reach - self.row.links.half)
        if (may_repeat and z * self.row.sustained_chance(0, self.row.links.chains) >= 1) or not _has_no_side_peak(
            circle, self.row.clusters.growth
        ):
            return
        if not (
            self.row.take_larger(circle, near, _CLUSTER_ERROR * scale) and _has_no_side_peak(circle, self.row.growth)
        ):
            return
        # K is singular only beyond y = 1 / growth, and this takes all those points furthest from v = 0.
        damping: cython.double = min(self.row.growth, _MOST_CLUMPING) / 2 if self.row.growth > _DAMPED_GROWTH else 0
        self._interpolate(circle, mean, near, scale, damping)
        if damping and self.degree:
            self._expand(damping, max(1.0, z), scale)
        edge: cython.double = sqrt(circle.least + 1 / (2 * circle.rate))  # the true saddle point must be no further
        if z and not (self._tilted_mean(edge) > count and (edge >= 1 or self._tilted_mean(-edge) < count)):
            self.degree = 0
        self.accept()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _interpolate(
        self, circle: Circle, mean: cython.double, near: cython.double, scale: cython.double, damping: cython.double
    ) -> cython.void:
        """Set the polynomial in v, from Newton's form of K / v. Each term is weighed at a few probes on the circle."""
        differences = cython.declare(cython.double[32])
        nodes = cython.declare(cython.double[32])
        probes = cython.declare(cython.doublecomplex[4])  # as v
        weights = cython.declare(cython.double[4])  # the squares of what the next difference counts for there
        degree: cython.int
        point: cython.int
        power: cython.int
        z: cython.double = circle.widest / 4
        for point in range(4):
            u: cython.double = min(_PROBE_DROPS[point] / circle.rate, circle.widest)
            probe: cython.doublecomplex = make(z - 1 - u / 2, sqrt(u * (z - u / 4)))
            probes[point] = divide(probe, 1 - damping * probe)
            weights[point] = exp(-2 * drop_at(circle, u)) * _square(probes[point])
        last_term: cython.double = INFINITY
        precision: cython.double = _ROUNDING
        if self.row.growth < _SLIGHT_GROWTH:
            precision = max(_ROUNDING, _ROOT_ERROR * scale / (mean * near))
        for degree in range(MOST_DEGREE):
            y: cython.double = near * _POINTS[degree]
            nodes[degree] = y / (1 - damping * y)
            difference: cython.double = self.logs.at(y, precision) / nodes[degree]
            for point in range(degree):
                difference = (difference - differences[point]) / (nodes[degree] - nodes[point])
            differences[degree] = difference
            term: cython.double = fabs(difference) * sqrt(max(weights[0], weights[1], weights[2], weights[3]))
            if term != term:
                return
            # One term may be small by chance, so the next is also foreseen from the last.
            if max(term, last_term * self.row.growth * near) < _POINT_ERROR * scale:
                break
            last_term = term
            for point in range(4):
                weights[point] *= _square(probes[point] - nodes[degree])
        else:
            return
        self.degree, self.terms[0] = degree + 1, 0
        for point in range(degree, -1, -1):
            self.terms[point + 1] = differences[point]
            for power in range(point + 1, degree + 1):
                self.terms[power] -= nodes[point] * self.terms[power + 1]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _expand(self, damping: cython.double, z: cython.double, scale: cython.double) -> cython.void:
        """From the polynomial in v to one in y, by way of the series in z, which converges all round the circle."""
        power: cython.int
        lower: cython.int
        for power in range(MOST_DEGREE + 1):
            self.in_z[power] = 0
        for lower in range(self.degree, 0, -1):
            self.in_z[0] += self.terms[lower]
            earlier: cython.double = 0
            product: cython.double = 0
            for power in range(MOST_DEGREE + 1):
                product = (earlier - self.in_z[power] + damping * product) / (1 + damping)
                earlier, self.in_z[power] = self.in_z[power], product
        self.degree = 0
        weight: cython.double = 1
        for power in range(MOST_DEGREE + 1):
            self.terms[power] = self.in_z[power]
            if power < 2 or fabs(self.in_z[power]) * weight > _TRUNCATION * scale:
                self.degree = power
            weight *= z
        self.degree = self.degree + 3 if self.degree + 3 <= MOST_DEGREE else 0  # one term may be small by chance
        for lower in range(self.degree):
            for power in range(self.degree - 1, lower - 1, -1):
                self.terms[power] += self.terms[power + 1]
        self.terms[0] = 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _tilted_mean(self, y: cython.double) -> cython.double:
        power: cython.int
        slope: cython.double = 0
        for power in range(self.degree, 0, -1):
            slope = slope * y + power * self.terms[power]
        return (1 + y) * slope
