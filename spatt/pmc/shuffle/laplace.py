# cython: infer_types=True
# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, assignment, union-attr, has-type"
"""G(1 + y) = Σ S_k y^k by Laplace's method, with an estimate of its error.

The sum is over the numbers t of a `MarkedGraph`'s kinds of piece. With σ = 1 for a node and −1 for an arc, a term's
logarithm is about Φ(t) = Σ σ (ℓ log ℓ − ℓ) + Σt log y, over the flows ℓ. The series is led by the t where Φ is
stationary, which is negative or complex if y is, and is followed there from y = 0. A chain with few of some edge
is beyond the method, but its series is short, and is summed.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, fabs, log, pow
from cython.cimports.spatt.pmc.pgf.law import cexp, clog, clog1p
from cython.cimports.spatt.pmc.pgf.parts import divide, scale, size
from cython.cimports.spatt.pmc.shuffle.elimination import append_identity, eliminate
from cython.cimports.spatt.pmc.shuffle.marks import MarkedGraph

from spatt.pmc.shuffle.marks import LEAST_MOMENT, MOST_MARKS, ROUNDING

_MOST_MARKS = cython.declare(cython.int, MOST_MARKS)
_LEAST_MOMENT = cython.declare(cython.double, LEAST_MOMENT)
_ROUNDING = cython.declare(cython.double, ROUNDING)
# Guesses at when to give up: Newton's method takes 2 to 4 steps, and most moves need one stride.
_NEWTON_STEPS = cython.declare(cython.int, 12)
_STRIDES = cython.declare(cython.int, 200)


@cython.cclass
class Laplace:
    """log G = `exponent` + `log_amplitude`. The derivatives of the first in log y are `marks` and `marks_variance`.

    Those, and the measures of doubt, are for this chain and the rest together.
    """

    def __init__(self, graph: MarkedGraph) -> None:
        self.graph, self.rest = graph, None if graph.is_last else Laplace(graph.rest)
        pieces, flows = graph.most_pieces, graph.most_flows
        self.pieces, self.trial, self.growth, self.contrast, self.residuals = np.empty((5, pieces), complex)
        self.shift, self.reciprocal, self.dense, self.slopes = np.zeros((4, flows), complex)
        self.system = np.empty(pieces * (2 * pieces + 3), complex)
        self.spread, self.covariance = np.empty((pieces, flows), complex), np.empty((flows, flows), complex)

    def choose(self, flow: cython.double, mean: cython.double, budget: cython.longlong) -> cython.Py_ssize_t:
        """Sum the series itself in the chains with a smaller flow and a smaller mean. How many are they?"""
        self.is_summed, self.budget = False, budget
        for edge in range(self.graph.nodes, self.graph.counted if self.graph.own_moments[1] < mean else 0):
            self.is_summed |= self.graph.start[edge] < flow
        return self.is_summed + (0 if self.graph.is_last else self.rest.choose(flow, mean, budget))

    def measure_density(self) -> cython.void:
        """`density` is the most occurrences that a chain has for each of its rarest edge.

        A word that nearly uses up an edge has gaps in its law, which the method cannot see: 8 of an edge may allow 6
        or 8 occurrences, but not 7. `exhaustion` is a guess at the error from that. Words of two edges have no gaps.
        """
        length = self.graph.edge_names.shape[2]
        self.density = self.exhaustion = 0
        for member in range(self.graph.members if length > 2 else 0):
            mean: cython.double = self.graph.start[self.graph.path_vertices[member, 0]]
            rarest: cython.double = INFINITY
            for place in range(length):
                count = self.graph.start[self.graph.path_edges[member, place]]
                mean *= count / self.graph.start[self.graph.path_vertices[member, place]]
                rarest = min(rarest, count)
            self.density = max(self.density, self.graph.own_moments[1] / rarest)
            self.exhaustion += pow(min(0.9, mean / rarest), rarest / 2) if mean > 0.3 * rarest else 0
        if not self.graph.is_last:
            self.rest.measure_density()
            self.density = max(self.density, self.rest.density)

    def summed(self, y: cython.doublecomplex) -> cython.doublecomplex:
        """G, or nan if it takes too long. `slope` and `curvature` become its derivatives in log y."""
        total: cython.doublecomplex = 1
        power: cython.doublecomplex = 1
        last: cython.double = 1
        self.slope = self.curvature = self.sum_error = 0
        for marks in range(1, _MOST_MARKS + 1):
            power *= y
            term = scale(power, self.graph.own_moment(marks, self.budget))
            self.budget -= self.graph.work
            if not size(term) < INFINITY or 0 < self.graph.own_gross[marks] < _LEAST_MOMENT:
                break
            total += term
            self.slope += scale(term, marks)
            self.curvature += scale(term, marks * marks)
            self.sum_error += _ROUNDING * self.graph.own_gross[marks] * size(power)
            if size(term) <= last and size(term) * marks * marks <= 1e-5 * min(size(total), size(y) * size(self.slope)):
                return total
            last = size(term)
        return NAN

    def reset(self) -> cython.void:
        self.y = 0
        if not self.graph.is_last:
            self.rest.reset()

    def move(self, y: cython.doublecomplex) -> cython.bint:
        """To a y other than 0, by the shortest way in log y; or afresh, if it is real and of the other sign."""
        self.marks = self.marks_variance = 0
        if not self.graph.is_last:
            if not self.rest.move(y):
                return False
            self.marks, self.marks_variance = self.rest.marks, self.rest.marks_variance
        if not self.graph.members:
            return True
        y = scale(y, self.graph.weight)
        if self.is_summed:
            self.value = self.summed(y)
            if self.sum_error < (1e-4 * self.value.real if y.imag == 0 else INFINITY * size(self.value)):
                self.y, marks = y, divide(self.slope, self.value)
                self.marks += marks
                self.marks_variance += divide(self.curvature, self.value) - marks * marks
                return True
            if y.imag != 0:
                return False
            self.is_summed, self.y = False, 0
        if not self.follow(y):
            self.y = 0
            return False
        for piece in range(self.graph.pieces):
            self.marks += self.pieces[piece]
            self.marks_variance += self.pieces[piece] * self.growth[piece]
        return True

    def follow(self, y: cython.doublecomplex) -> cython.bint:
        if (size(self.y) == 0 or (y.imag == 0 and self.y.imag == 0 and y.real * self.y.real < 0)) and not self.begin(y):
            return False
        share: cython.double = 1
        for _ in range(_STRIDES):
            if self.y == y:
                return True
            stride: cython.doublecomplex = scale(clog(divide(y, self.y)), share)
            for piece in range(self.graph.pieces):
                self.trial[piece] = self.pieces[piece] * cexp(self.growth[piece] * stride)
            if self.solve(y if share == 1 else self.y * cexp(stride), False):
                share = min(1, 2 * share)
            elif share < 1e-4:
                break
            else:
                share /= 4
        return False

    def begin(self, y: cython.doublecomplex) -> cython.bint:
        """At that y or a smaller one, from the leading terms of t: y μ for a word, and y² μ for a pair of words."""
        for _ in range(20):
            for piece in range(self.graph.pieces):
                earlier: cython.Py_ssize_t = self.graph.tails[self.graph.first_piece + piece] - self.graph.vertices
                self.trial[piece] = y if earlier < 0 else y * self.trial[earlier]
                for entry in range(self.graph.bounds[piece], self.graph.bounds[piece + 1]):
                    index: cython.Py_ssize_t = self.graph.touched[entry]
                    count: cython.double = self.graph.start[index]
                    for _ in range(cython.cast(cython.int, -self.graph.changes[entry]) if count else 0):
                        self.trial[piece] = scale(self.trial[piece], 1 / count if index < self.graph.nodes else count)
            if self.solve(y, True):
                return True
            y = scale(y, 0.25)
        return False

    def solve(self, y: cython.doublecomplex, is_first: cython.bint) -> cython.bint:
        """Newton's method in log t, from `trial`. It fails if a step is long enough to land on another root."""
        count: cython.Py_ssize_t = self.graph.pieces
        width: cython.Py_ssize_t = count + 3
        system: cython.p_doublecomplex = cython.address(self.system[0])
        tolerance: cython.double = max(1e-13, 1e-6 * min(1, size(y)))  # near 0, the variance is a difference over y²
        for _ in range(_NEWTON_STEPS):
            self.set_flows()
            for index in range(self.graph.counted if y.imag == 0 else 0):
                if self.graph.start[index] and not self.graph.flow[index].real > 0:
                    return False
            self.set_hessian(width)
            for piece in range(count):
                ratio: cython.doublecomplex = y
                for entry in range(self.graph.bounds[piece], self.graph.bounds[piece + 1]):
                    index = self.graph.touched[entry]
                    is_above: cython.bint = (index < self.graph.nodes) == (self.graph.changes[entry] > 0)
                    for _ in range(cython.cast(cython.int, fabs(self.graph.changes[entry]))):
                        ratio *= self.graph.flow[index] if is_above else self.reciprocal[index]
                    if size(ratio) < 1e-300:  # it has lost digits
                        return False
                if not ratio.real > 0:
                    return False
                system[piece * width + count] = self.residuals[piece] = clog1p(ratio - 1)
                system[piece * width + count + 1] = 1
                system[piece * width + count + 2] = _half(self, piece)
            jacobian: cython.doublecomplex = eliminate(system, count, width)
            longest: cython.double = 0
            for piece in range(count):
                longest = max(longest, size(system[piece * width + count]))
            if not (longest < 1.5 and size(jacobian) > 0):
                return False
            if longest < tolerance:
                break
            for piece in range(count):
                step: cython.doublecomplex = system[piece * width + count]
                self.trial[piece] = self.trial[piece] * (cexp(step) if longest > 0.1 else 1 + step)
        else:
            return False

        for member in range(self.graph.members):
            jacobian *= self.graph.flow[self.graph.counted + member] * self.reciprocal[self.graph.vertices + member]
        radicand: cython.doublecomplex = jacobian
        for index in range(self.graph.counted):
            if self.graph.start[index]:
                relative: cython.doublecomplex = scale(self.reciprocal[index], self.graph.start[index])
                radicand = radicand * relative if index < self.graph.nodes else divide(radicand, relative)
        # The square root keeps its branch only if each stride turns it little.
        turn: cython.doublecomplex = radicand if is_first else divide(radicand, self.radicand)
        if not 0 < turn.real < INFINITY:
            return False
        self.root = scale(clog(turn), 0.5) + (0 if is_first else self.root)
        self.y, self.jacobian, self.radicand = y, jacobian, radicand
        for piece in range(count):
            self.pieces[piece], self.growth[piece] = self.trial[piece], system[piece * width + count + 1]
            self.contrast[piece] = system[piece * width + count + 2]
        return True

    def set_flows(self) -> cython.void:
        for index in range(self.graph.flows):
            self.shift[index] = 0
        for piece in range(self.graph.pieces):
            for entry in range(self.graph.bounds[piece], self.graph.bounds[piece + 1]):
                index = self.graph.touched[entry]
                self.shift[index] = self.shift[index] + scale(self.trial[piece], self.graph.changes[entry])
        for index in range(self.graph.flows):
            self.graph.flow[index] = self.shift[index] + self.graph.start[index]
            self.reciprocal[index] = divide(1, self.graph.flow[index])

    def set_hessian(self, width: cython.Py_ssize_t) -> cython.void:
        """The first columns of `system` become −Φ″ diag(t)."""
        for piece in range(self.graph.pieces):
            for entry in range(self.graph.bounds[piece], self.graph.bounds[piece + 1]):
                index: cython.Py_ssize_t = self.graph.touched[entry]
                sign: cython.double = -1 if index < self.graph.nodes else 1
                self.dense[index] = scale(self.reciprocal[index], sign * self.graph.changes[entry])
            for other in range(piece + 1):
                total: cython.doublecomplex = 0
                for entry in range(self.graph.bounds[other], self.graph.bounds[other + 1]):
                    total += scale(self.dense[self.graph.touched[entry]], self.graph.changes[entry])
                self.system[piece * width + other] = total * self.trial[other]
                self.system[other * width + piece] = total * self.trial[piece]
            for entry in range(self.graph.bounds[piece], self.graph.bounds[piece + 1]):
                self.dense[self.graph.touched[entry]] = 0

    def evaluate(self, allowed: cython.double) -> cython.void:
        """Once after a move. The next term of the expansion is added if the error could be more than is allowed.

        `lever` is how much an error of Green's function tells. `clumping` is the most extensions that a chain's
        clusters have each, and `overlap` the same over |y|; `bend` is how far such a chain is from Poisson's clusters.
        At a real y, `contrast_variance` is that of one half of the words' count less the other's.
        """
        self.exponent = self.log_amplitude = 0
        self.error = self.lever = self.clumping = self.overlap = self.bend = self.contrast_variance = 0
        if not self.graph.is_last:
            self.rest.evaluate(allowed)
            self.exponent, self.log_amplitude = self.rest.exponent, self.rest.log_amplitude
            self.error, self.lever, self.bend = self.rest.error, self.rest.lever, self.rest.bend
            self.clumping, self.overlap = self.rest.clumping, self.rest.overlap
            self.contrast_variance = self.rest.contrast_variance
        if self.is_summed:
            self.exponent += clog(self.value)
            self.error, self.lever = self.error + self.sum_error / size(self.value), max(self.lever, 1)
            if self.y.imag == 0:  # a guess, from a Poisson count that is as often even
                opposite = divide(self.summed(-2 - self.y), self.value)
                self.contrast_variance += -log(size(opposite) + 1e-9) / 2 if size(opposite) < 1 else 0
        if self.is_summed or not self.graph.members:
            return
        load: cython.double = 0
        stirling: cython.double = 0
        smallest: cython.double = INFINITY
        for index in range(self.graph.counted):
            count: cython.double = self.graph.start[index]
            if count and size(self.shift[index]):
                logarithm: cython.doublecomplex = clog1p(scale(self.shift[index], 1 / count))
                self.exponent += scale(logarithm, count if index < self.graph.nodes else -count)
                used: cython.double = size(self.shift[index] * self.reciprocal[index])
                load, stirling, smallest = (
                    load + used,
                    stirling + used / count,
                    min(smallest, size(self.graph.flow[index])),
                )
                self.lever += size(self.shift[index]) / count if index < self.graph.nodes else 0
        clusters: cython.double = 0
        extensions: cython.double = 0
        for piece in range(self.graph.pieces):
            self.exponent += self.pieces[piece] * self.residuals[piece]
            if piece < self.graph.members:
                clusters += size(self.pieces[piece])
            else:
                extensions += size(self.pieces[piece])
        self.clumping = max(self.clumping, extensions / clusters)
        self.overlap = max(self.overlap, extensions / clusters / size(self.y))
        z = 1 + self.y
        for piece in range(self.graph.pieces):
            squares = scale(self.contrast[piece] * z, _half(self, piece)) - 1
            self.contrast_variance += divide(self.pieces[piece] * squares * z, self.y * self.y).real

        bend: cython.double = max(size(self.jacobian - 1), size(divide(1, self.jacobian) - 1))
        self.bend = max(self.bend, max(bend, load) if extensions > 0.05 * clusters else 0)
        error: cython.double = (stirling + (load * load + bend * bend) / clusters) / 4
        self.log_amplitude += clog(self.graph.cofactor(error > allowed)) - self.root
        if error > allowed:
            correction: cython.doublecomplex = self.second_order()
            self.log_amplitude += correction
            # The term after it is about its square, unless this one is small by accident.
            error = size(correction) * (4 * size(correction) + 0.5 / smallest) + 0.02 * min(error, 1) / smallest
        # Where a vertex has grown severalfold, the flows hide how few the counts are. The error is a guess.
        if self.graph.edge_names.shape[2] > 2:
            for index in range(self.graph.vertices):
                if size(self.shift[index]) > 3 * self.graph.start[index]:
                    error += 1 / self.graph.start[index]
            # Nor does the expansion hold for the last few of an edge that a word takes several at a time.
            for index in range(self.graph.nodes, self.graph.counted):
                if size(self.graph.flow[index]) < min(6, self.graph.start[index] / 5):
                    error += 0.05
        self.error += error + self.exhaustion

    def second_order(self) -> cython.doublecomplex:
        """The next term of log G, from the covariances of the flows. The graph's matrix must have been inverted."""
        count: cython.Py_ssize_t = self.graph.pieces
        flows: cython.Py_ssize_t = self.graph.flows
        system: cython.p_doublecomplex = cython.address(self.system[0])
        self.set_hessian(2 * count)
        append_identity(system, count)
        eliminate(system, count, 2 * count)
        for piece in range(count):
            for a in range(flows):
                self.spread[piece, a] = 0
            for other in range(count):
                between: cython.doublecomplex = self.pieces[piece] * system[(2 * piece + 1) * count + other]
                for entry in range(self.graph.bounds[other], self.graph.bounds[other + 1]):
                    a = self.graph.touched[entry]
                    self.spread[piece, a] = self.spread[piece, a] + scale(between, self.graph.changes[entry])
        for a in range(flows):
            for b in range(a + 1):
                self.covariance[a, b] = 0
        for piece in range(count):
            for entry in range(self.graph.bounds[piece], self.graph.bounds[piece + 1]):
                a = self.graph.touched[entry]
                for b in range(a + 1):
                    part = scale(self.spread[piece, b], self.graph.changes[entry])
                    self.covariance[a, b] = self.covariance[a, b] + part

        total: cython.doublecomplex = 0
        for a in range(flows):
            sign: cython.double = 1 if a < self.graph.nodes else -1
            inverse: cython.doublecomplex = self.reciprocal[a]
            variance: cython.doublecomplex = self.covariance[a, a] * inverse * inverse
            stirling: cython.doublecomplex = inverse - (1 / self.graph.start[a] if self.graph.start[a] else 0)
            total += scale(stirling, sign / 12) + scale(
                variance * (1 + scale(self.covariance[a, a] * inverse, sign)), 0.25
            )
            self.slopes[a] = _current(self, a, a) - scale(inverse + scale(variance, sign), 0.5)
            for b in range(a + 1):
                between = self.covariance[a, b]
                third: cython.doublecomplex = between * inverse * self.reciprocal[b]
                pair: cython.doublecomplex = scale(third * third, (sign if b < self.graph.nodes else -sign) / 6)
                pair += self.slopes[a] * self.slopes[b] - _current(self, a, b) * _current(self, b, a)
                total += scale(pair * between, 0.5 if a == b else 1)
        return total


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _half(laplace: Laplace, piece: cython.Py_ssize_t) -> cython.double:
    member = laplace.graph.heads[laplace.graph.first_piece + piece] - laplace.graph.vertices
    return laplace.graph.halves[laplace.graph.words[member]]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _current(laplace: Laplace, a: cython.Py_ssize_t, b: cython.Py_ssize_t) -> cython.doublecomplex:
    """Y(a, b), for two arcs. In their flows, the cofactor's logarithm has the derivatives Y(a, a), −Y(a, b) Y(b, a)."""
    nodes: cython.Py_ssize_t = laplace.graph.nodes
    if a < nodes or b < nodes or laplace.graph.tails[b] == laplace.graph.ground:
        return 0
    column: cython.p_doublecomplex = cython.address(laplace.graph.matrix[nodes + laplace.graph.tails[b]])
    drop: cython.doublecomplex = column[2 * nodes * laplace.graph.tails[a]] - column[2 * nodes * laplace.graph.heads[a]]
    return drop * laplace.reciprocal[laplace.graph.tails[b]]
