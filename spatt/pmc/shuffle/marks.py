# cython: infer_types=True
# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, assignment, union-attr, name-defined"
# ruff: noqa: F821, SIM108
"""The number of sequences in which some occurrences of a row's words are marked.

A sequence is a path through every edge of a `WordGraph`. Marked occurrences that share an edge form a cluster (Goulden
and Jackson), which is a first *piece*, a whole word, and then pieces that each extend it by one more occurrence. Take
the clusters' edges and inner vertices out of the graph, and give it a node for each word, with arcs

    first vertex → word, for first pieces;    word → word, for extensions;    word → last vertex, for clusters' ends.

Every *flow*, which is the number of passages through a node or along an arc, is then linear in the numbers of pieces,
and Whittle's formula counts the marked sequences as Π nodes' flows! / Π arcs' flows! × a cofactor. Summed over k marks
and divided by the number with none, that is the binomial moment S_k = E[C(N, k)].

The flows are numbered: vertices, words, edges, clusters' ends, pieces. Only those that the row touches take part.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, fabs, ldexp
from cython.cimports.spatt.pmc.pgf.parts import divide, size
from cython.cimports.spatt.pmc.shuffle.elimination import append_identity, eliminate, number

from spatt import limits
from spatt.pmc.shuffle.graph import Paths

MOST_MARKS = 160  # a bound: their factorial must stay a float
ROUNDING = 1e-14  # a guess at the error of a moment, over its gross value
LEAST_MOMENT = 1e-250  # a bound: a moment whose gross value is smaller, but not 0, is only known to be so
_LEAST_SHARE = cython.declare(cython.double, 1e-290)  # a bound: it keeps what is possible from underflowing to 0


@cython.cclass
class MarkedGraph:
    """One chain's, for a batch of rows. Chains are independent, and `rest` holds the others. One thread uses it."""

    def __init__(self, paths: Paths, rest: "MarkedGraph | None") -> None:
        self.rest, self.is_last, self.weight = rest, rest is None, paths.graph.weight
        self.edge_names, self.vertex_names, self.green = paths.edges, paths.vertices, paths.green
        self.edge_counts, self.vertex_counts, self.halves = paths.graph.edges, paths.graph.visits, paths.halves
        _, members, length = paths.edges.shape
        vertices = members * (length + 1)
        self.most_pieces = pieces = min(members + members**2 * (length - 1), limits.CLUSTER_PIECES)
        self.most_nodes = nodes = min(vertices, len(paths.graph.visits)) + members
        self.most_flows = flows = nodes + members * (length + 1) + pieces
        self.words, self.places, self.tails, self.heads, self.bounds = np.empty((5, flows + 1), np.intp)
        self.path_vertices, self.path_edges = np.empty((2, members, length + 1), np.intp)
        # Piece p adds changes[i] to the flow touched[i], for i from bounds[p] to bounds[p + 1].
        self.touched, self.changes = np.empty(pieces * (2 * length + 4), np.intp), np.empty(pieces * (2 * length + 4))
        self.names = np.empty(flows, np.int64)
        self.start, self.pending, self.left = np.zeros((3, flows))
        self.own_moments, self.own_gross, self.moments = np.ones((3, MOST_MARKS + 1))
        self.outside, self.real_matrix = np.empty((nodes, nodes)), np.empty(2 * nodes**2)
        self.flow, self.matrix = np.empty(flows, complex), np.empty(2 * nodes**2, complex)

    def select(self, row: cython.Py_ssize_t) -> cython.bint:
        """Build that row's graph, in every chain. False if it has too many kinds of piece."""
        length: cython.Py_ssize_t = self.edge_names.shape[2]
        self.members = self.flows = self.pieces = self.known = self.bounds[0] = 0
        for word in range(self.edge_names.shape[1]):
            if self.edge_names[row, word, 0] >= 0:
                for place in range(length + 1):
                    found: cython.Py_ssize_t = self.find(self.vertex_names[row, word, place], 0)
                    self.path_vertices[self.members, place] = found
                    if found == self.flows:
                        self.places[found] = word * (length + 1) + place
                        self.add_arc(-1, -1, self.vertex_counts[self.names[found]])
                self.words[self.members] = word
                self.members += 1
        self.vertices = self.flows
        for _ in range(self.members):
            self.add_arc(-1, -1, 0)
        self.nodes = self.flows
        for member in range(self.members):
            for place in range(length):
                found = self.find(self.edge_names[row, self.words[member], place], self.nodes)
                self.path_edges[member, place] = found
                if found == self.flows:
                    count: cython.double = self.edge_counts[self.names[found]]
                    self.add_arc(self.path_vertices[member, place], self.path_vertices[member, place + 1], count)
        self.counted = self.flows
        for member in range(self.members):
            self.add_arc(self.vertices + member, self.path_vertices[member, length], 0)
        self.first_piece = self.flows
        for member in range(self.members):
            if not self.add_piece(-1, member, 0):
                return False
        for earlier in range(self.members):
            for member in range(self.members):
                for shared in range(1, length):
                    place = 0
                    while place < shared and (
                        self.path_edges[earlier, length - shared + place] == self.path_edges[member, place]
                    ):
                        place += 1
                    if place == shared and not self.add_piece(earlier, member, shared):
                        return False
        if self.members:
            self.reduce(row)
        return self.is_last or self.rest.select(row)

    def find(self, name: cython.longlong, first: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """The flow from `first` on that has that name; the next one if none has."""
        self.names[self.flows] = name
        while self.names[first] != name:
            first += 1
        return first

    def add_arc(self, tail: cython.Py_ssize_t, head: cython.Py_ssize_t, count: cython.double) -> cython.void:
        """Or, with no tail and head, a node."""
        self.tails[self.flows], self.heads[self.flows], self.start[self.flows] = tail, head, count
        self.flows += 1

    def add_piece(
        self, earlier: cython.Py_ssize_t, member: cython.Py_ssize_t, shared: cython.Py_ssize_t
    ) -> cython.bint:
        """A word whose first `shared` edges are the last of an earlier one."""
        if self.pieces == self.most_pieces:
            return False
        for place in range(shared, self.edge_names.shape[2]):
            self.pending[self.path_edges[member, place]] -= 1
            self.pending[self.path_vertices[member, place]] -= place > 0
        self.pending[self.vertices + member] = self.pending[self.counted + member] = self.pending[self.flows] = 1
        if shared:
            self.pending[self.counted + earlier] -= 1
        self.add_arc(self.vertices + earlier if shared else self.path_vertices[member, 0], self.vertices + member, 0)
        entry: cython.Py_ssize_t = self.bounds[self.pieces]
        for index in range(self.flows):
            if self.pending[index]:
                self.touched[entry], self.changes[entry], self.pending[index] = index, self.pending[index], 0
                entry += 1
        self.pieces += 1
        self.bounds[self.pieces] = entry
        return True

    def reduce(self, row: cython.Py_ssize_t) -> cython.void:
        """Find `outside`: the Laplacian of the passages between the row's vertices through the rest of the graph.

        With the row's own edges it is the inverse of Green's function. Any vertex may be the one that the cofactor
        leaves out; `ground` is one that no cluster can use up.
        """
        count: cython.Py_ssize_t = self.vertices
        leaving: cython.p_double = cython.address(self.left[0])
        arriving: cython.p_double = cython.address(self.left[count])
        for a in range(count):
            leaving[a] = arriving[a] = self.start[a]
        for arc in range(self.nodes, self.counted):
            leaving[self.tails[arc]] -= self.start[arc]
            arriving[self.heads[arc]] -= self.start[arc]
        self.ground = 0
        for a in range(count):
            if leaving[a] > leaving[self.ground]:
                self.ground = a

        ground: cython.Py_ssize_t = self.places[self.ground]
        matrix: cython.p_double = cython.address(self.real_matrix[0])
        for a in range(count):
            source: cython.p_const_double = cython.address(self.green[row, self.places[a], 0])
            offset: cython.double = self.green[row, ground, ground] - source[ground]
            for b in range(count):
                matrix[2 * a * count + b] = source[self.places[b]] - self.green[row, ground, self.places[b]] + offset
        matrix[(2 * count + 1) * self.ground] = 1
        append_identity(matrix, count)
        eliminate(matrix, count, 2 * count)
        for a in range(count):
            for b in range(count):
                self.outside[a, b] = matrix[(2 * a + 1) * count + b]
        for arc in range(self.nodes, self.counted):
            self.outside[self.tails[arc], self.tails[arc]] -= self.start[arc]
            self.outside[self.tails[arc], self.heads[arc]] += self.start[arc]
        # What must be 0 is made so, or an alternating sum would magnify the error of Green's function.
        for a in range(count):
            for b in range(count):
                if leaving[a] == 0:
                    self.outside[a, b] = 0
                elif arriving[b] == 0 and a != b and b != self.ground:
                    self.outside[a, a] += self.outside[a, b]
                    self.outside[a, b] = 0
        for index in range(self.flows):
            self.flow[index] = self.left[index] = self.start[index]
        self.plain_cofactor = 1
        self.plain_cofactor = self.cofactor(False).real

    def cofactor(self, invert: cython.bint) -> cython.doublecomplex:
        """det(I − P) / the ground's flow, at `flow`, over its value with no mark. P has the nodes' transitions.

        If `invert`, `matrix` ends as [· | (I − P)⁻¹].
        """
        is_real: cython.bint = not invert
        for index in range(self.flows):
            is_real &= self.flow[index].imag == 0
        determinant: cython.doublecomplex
        if is_real:
            determinant = _determinant(self, cython.address(self.real_matrix[0]), False)
        else:
            determinant = _determinant(self, cython.address(self.matrix[0]), invert)
        return divide(determinant, self.flow[self.ground] * self.plain_cofactor)

    def own_moment(self, marks: cython.Py_ssize_t, budget: cython.longlong) -> cython.double:
        """This chain's S_k, once all the lower ones are known; nan if `work` passes the budget.

        `own_gross` has what it would be if no cofactor were small, and so the scale of its rounding error.
        """
        self.total = self.gross = self.work = 0
        if marks > self.known:
            if self.members and self.own_gross[marks - 1]:
                self.add_markings(0, marks, Scaled(1, 0), budget)
            if self.work > budget or not self.gross < INFINITY:
                return NAN
            self.known, self.own_moments[marks], self.own_gross[marks] = marks, self.total, self.gross
        return self.own_moments[marks]

    def moment(self, marks: cython.Py_ssize_t, budget: cython.longlong) -> cython.double:
        """Likewise for the sum over the chains, with `gross`."""
        self.moments[marks] = self.own_moment(marks, budget)
        self.gross = self.own_gross[marks]
        if not self.is_last:
            self.moments[marks] += self.rest.moment(marks, budget - self.work)
            for own in range(1, marks):
                self.moments[marks] += self.own_moments[own] * self.rest.moments[marks - own]
            self.work += self.rest.work
            self.gross += self.rest.gross + fabs(self.moments[marks])
        return self.moments[marks]

    def add_markings(
        self, first: cython.Py_ssize_t, marks: cython.Py_ssize_t, share: Scaled, budget: cython.longlong
    ) -> cython.void:
        """All the ways to add so many pieces, of the kinds from `first` on, to the flows `left`."""
        if marks == 0:
            self.add_marking(share)
            return
        for piece in range(first, self.pieces):
            if self.work > budget:
                return
            self.work += 10
            own: Scaled = _times(share, self.weight / (self.left[self.first_piece + piece] + 1))
            for entry in range(self.bounds[piece], self.bounds[piece + 1]):
                index: cython.Py_ssize_t = self.touched[entry]
                for used in range(cython.cast(cython.int, -self.changes[entry]) if self.start[index] else 0):
                    flow: cython.double = self.left[index] - used
                    own = _times(own, 0 if flow <= 0 else 1 / flow if index < self.nodes else flow)
                self.left[index] += self.changes[entry]
            if own.value:
                self.add_markings(piece, marks - 1, own, budget)
            for entry in range(self.bounds[piece], self.bounds[piece + 1]):
                self.left[self.touched[entry]] -= self.changes[entry]

    def add_marking(self, scaled: Scaled) -> cython.void:
        for member in range(self.members):
            ends: cython.double = self.left[self.counted + member]
            if ends < 0:
                return
            while ends < self.left[self.vertices + member]:
                ends += 1
                scaled = _times(scaled, ends)
        share: cython.double = max(ldexp(scaled.value, scaled.exponent), _LEAST_SHARE)
        for index in range(self.flows):
            self.flow[index] = self.left[index]
        self.work += self.nodes * self.nodes * (1 + self.nodes // 16)
        self.total += share * self.cofactor(False).real
        self.gross += share / (self.plain_cofactor * self.left[self.ground])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _times(product: Scaled, factor: cython.double) -> Scaled:
    """The divisors of a long word, or of many marks, would underflow before the other factors made up for them."""
    product.value *= factor
    if product.value < 2.0**-500:
        product.value, product.exponent = product.value * 2.0**500, product.exponent - 500
    elif product.value > 2.0**500:
        product.value, product.exponent = product.value * 2.0**-500, product.exponent + 500
    return product


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _determinant(graph: MarkedGraph, matrix: cython.pointer[number], invert: cython.bint) -> number:
    """det(I − P), without the ground and the nodes that have no flow."""
    nodes: cython.Py_ssize_t = graph.nodes
    width: cython.Py_ssize_t = 2 * nodes if invert else nodes
    flow: number
    for index in range(nodes * width):
        matrix[index] = 0
    for a in range(graph.vertices):
        for b in range(graph.vertices):
            matrix[a * width + b] = graph.outside[a, b]
    for arc in range(nodes, graph.flows):
        if number is cython.double:
            flow = graph.flow[arc].real
        else:
            flow = graph.flow[arc]
        matrix[graph.tails[arc] * (width + 1)] += flow
        matrix[graph.tails[arc] * width + graph.heads[arc]] -= flow
    for a in range(nodes):
        is_left_out: cython.bint = a == graph.ground or size(graph.flow[a]) == 0
        reciprocal: number
        if is_left_out:
            reciprocal = 0
        elif number is cython.double:
            reciprocal = 1 / graph.flow[a].real
        else:
            reciprocal = divide(1, graph.flow[a])
        for b in range(nodes):
            matrix[a * width + b] *= reciprocal
        matrix[a * width + graph.ground] = 0
        if is_left_out:
            matrix[a * width + a] = 1
    if invert:
        append_identity(matrix, nodes)
    return eliminate(matrix, nodes, width)
