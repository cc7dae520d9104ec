"""The counts that a shuffle keeps, as a graph: contexts are its vertices, and (m+1)-letter words its edges.

A vertex is phase × contexts + context, in the phase of the letter to come, and an edge is vertex × letters + letter.
One more vertex, the root, leads from each segment's end to any segment's start. So segments share their counts, and
each sequence of the null is a circuit through every edge.
"""

from collections.abc import Callable
from copy import copy
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spatt.arrays import Bools, Floats, Ints, sums_by
from spatt.errors import UsageError
from spatt.pmc.null import Null
from spatt.pmc.shuffle.green import entries_of, excess_visits

_INVERTED_VERTICES = 1100  # measured: beyond order 5 of DNA, the inverse takes longer than the rows
_RARE_LETTER = 0.02  # a guess at a share of all letters
_IDLE_SHIFT = 0.005  # a bound, in standard deviations, on a change of the means that is not worth making


class Walk(NamedTuple):
    """The Markov chain on the vertices that are visited, and the root. They are numbered anew."""

    numbers: Ints  # the new number of each vertex
    visits: Floats
    offsets: Ints  # the edges that leave vertex v are offsets[v] to offsets[v + 1]
    heads: Ints
    chances: Floats


class WordGraph:
    """One chain's."""

    def __init__(self, edges: Floats, visits: Floats, segments: int) -> None:
        """`edges` are [phase, context, letter]. `segments` are those with ends."""
        self.phases, self.contexts, self.letters = edges.shape
        self.order = round(np.log(self.contexts) / np.log(self.letters)) if self.contexts > 1 else 0
        self.edges, self.visits = edges.ravel(), visits.ravel()
        self._used = np.flatnonzero(self.edges)
        self._tails, self._heads = self._used // self.letters, self._head(self._used)
        self._ends = self.visits - sums_by(self._tails, self.edges[self._used], len(self.visits))
        self._starts = self.visits - sums_by(self._heads, self.edges[self._used], len(self.visits))
        if min(self._ends.min(), self._starts.min()) < 0:
            raise UsageError(
                "conditional needs each circle's length to be a multiple of --phases; leave out --circular"
            )
        self._segments, self.weight = segments, 1.0
        self._walk = self._renumbered()
        self.vertices = vertices = len(self._walk.visits)
        self.is_inverted = vertices <= _INVERTED_VERTICES
        self._inverse = cache(self._inverted)
        # Guesses. The cofactor matters less where counts are large, and a walk comes back less where vertices are many.
        rough = max(1e-4 * (self.visits.sum() / vertices) ** 0.5, 1e-7 * vertices)
        self.rough_tolerance = 0.0 if self.is_inverted else min(1.5e-3, rough)

    def with_places(self, length: int, places: float) -> "WordGraph":
        """Segments may end anywhere in a circuit. Each mark gets a `weight` that gives words their real places."""
        if self._segments < 2:
            return self
        flow, chances = self.visits, self.edges[self._used] / self.visits[self._tails]
        for _ in range(self.order, length):
            flow = sums_by(self._heads, chances * flow[self._tails], len(flow))
        if not flow.any() or abs(places - flow.sum()) < _IDLE_SHIFT * places**0.5:
            return self
        weighted = copy(self)
        weighted.weight = places / flow.sum()
        return weighted

    def fixed_counts(self, words: Ints, phase: int | None) -> Floats:
        """Each row's count if every circuit has the same, or else nan. So it is if one edge implies the whole word."""
        edges = self._edges_of(words, phase)
        counts = self.edges[edges] * (edges >= 0)
        inner = self.visits[edges[..., 1:] // self.letters]
        backward = (counts[..., :-1] == inner).cumprod(axis=2).sum(axis=2)
        forward = (counts[..., :0:-1] == inner[..., ::-1]).cumprod(axis=2).sum(axis=2)
        is_fixed = (backward + forward >= inner.shape[2]) | (edges[..., 0] < 0)
        return np.asarray(np.where(is_fixed, counts.min(axis=2), np.nan).sum(axis=1))

    def may_skip_counts(self, words: Ints) -> Bools:
        """Which rows' counts move only by twos when two places with the same middle swap their last letters.

        So it is with CAC and AAA, if there are no other letters. Rare letters count for nothing.
        """
        shares = self.edges.reshape(-1, self.letters).sum(axis=0) / self.edges.sum()
        is_common, may_skip = shares > _RARE_LETTER, np.zeros(len(words), bool)
        if words.shape[1] < is_common.sum() - 1:  # too few to fill a row or a column
            return may_skip
        is_shared = (words[:, :, None, 1:-1] == words[:, None, :, 1:-1]).all(axis=3).sum(axis=2).max(axis=1) > 1
        for row in np.flatnonzero(is_shared & (words.min(axis=(1, 2)) >= 0)):
            middles = np.unique(words[row, :, 1:-1], axis=0, return_inverse=True)[1].ravel()
            tables = np.zeros((middles.max() + 1, self.letters, self.letters), int)
            tables[middles, words[row, :, 0], words[row, :, -1]] = 1
            moves = np.diff(np.diff(tables[:, is_common][:, :, is_common], axis=1), axis=2)
            may_skip[row] = moves.any() and not (moves % 2).any()
        return may_skip

    def may_be_one_cluster(self, words: Ints, counts: Floats) -> Bools:
        """Which rows' occurrences could well close a circle, as a cluster with no first word, which is not counted."""
        is_dense = (counts + 3 * np.sqrt(counts) + 3) * (words.shape[2] - self.order) >= self.edges.sum()
        is_dense &= not self._segments
        for row in np.flatnonzero(is_dense):
            is_dense[row] = np.isin(self._used, self._edges_of(words[[row % len(words)]], None)).all()
        return np.asarray(is_dense)

    def _edges_of(self, words: Ints, phase: int | None) -> Ints:
        steps = np.arange(words.shape[2] - self.order)[::-1]
        phases = (np.arange(self.phases) if phase is None else np.array([phase]))[:, None] - steps
        table = self.contexts * self.letters
        codes = sliding_window_view(words.clip(0), self.order + 1, axis=2) @ self.letters ** np.arange(
            self.order, -1, -1
        )
        edges = codes[:, :, None] + phases % self.phases * table
        is_possible = self.edges[edges].all(axis=3) & (words[:, :, :1] >= 0)
        return np.where(is_possible[..., None], edges, -1).reshape(len(words), -1, len(steps))

    def paths(self, words: Ints, phase: int | None, tolerance: float) -> "Paths":
        """Of the words that end in that phase, or in any. They are letters, as [row, word, place]; -1 for no word."""
        edges = self._edges_of(words, phase)
        is_needed = edges[:, :, 0].max(axis=0) >= 0
        is_needed[0] |= not is_needed.any()
        edges = np.ascontiguousarray(edges[:, is_needed])
        vertices = np.concatenate([edges // self.letters, self._head(edges[..., -1:])], axis=2)
        vertices[edges[..., 0] < 0] = -1
        halves = np.where(np.arange(len(is_needed)) < len(is_needed) / 2, 1.0, -1.0)
        green = self._green(vertices.reshape(len(words), -1), tolerance)
        return Paths(self, edges, vertices, green, halves[is_needed])

    def _green(self, vertices: Ints, tolerance: float) -> Floats:
        """[row, a, b]: an inverse of the Laplacian, up to terms f(a) + g(b), which no cofactor feels."""
        own = self._walk.numbers[vertices]
        if self.is_inverted:
            return entries_of(self._inverse(), own)
        return excess_visits(self._walk, own, vertices >= 0, tolerance)

    def _renumbered(self) -> Walk:
        root = len(self.visits)
        ends, starts = np.flatnonzero(self._ends), np.flatnonzero(self._starts)
        visits = np.append(self.visits, self._ends.sum())
        numbers = np.maximum(np.cumsum(visits > 0) - 1, 0)
        tails = numbers[np.concatenate([self._tails, ends, np.full(len(starts), root)])]
        heads = numbers[np.concatenate([self._heads, np.full(len(ends), root), starts])]
        counts = np.concatenate([self.edges[self._used], self._ends[ends], self._starts[starts]])
        visits, ranks = visits[visits > 0], np.argsort(tails, kind="stable")
        offsets = np.searchsorted(tails[ranks], np.arange(len(visits) + 1))
        return Walk(numbers, visits, offsets, heads[ranks], (counts / visits[tails])[ranks])

    def _inverted(self) -> Floats:
        _, visits, offsets, heads, chances = self._walk
        matrix = np.eye(len(visits)) + visits / visits.sum()
        np.subtract.at(matrix, (np.repeat(np.arange(len(visits)), np.diff(offsets)), heads), chances)
        return np.ascontiguousarray(np.linalg.inv(matrix) / visits)

    def is_connected(self) -> bool:
        """Only circles can fall apart."""
        _, visits, offsets, heads, _ = self._walk
        tails, reached = np.repeat(np.arange(len(visits)), np.diff(offsets)), np.arange(len(visits)) == 0
        while not reached[onward := heads[reached[tails]]].all():
            reached[onward] = True
        return bool(reached.all())

    def _head(self, edges: Ints) -> Ints:
        phases = edges // (self.contexts * self.letters) + 1
        return np.asarray(phases % self.phases * self.contexts + edges % self.contexts)


class Paths(NamedTuple):
    """Each row's words in one graph, as [row, word in a phase, place]; -1 for a word that lacks an edge."""

    graph: WordGraph
    edges: Ints
    vertices: Ints
    green: Floats
    halves: Floats  # 1 or -1 for each word: its strand, if there are two

    def of_row(self, row: int) -> "Paths":
        own = slice(row, row + 1)
        return self._replace(edges=self.edges[own], vertices=self.vertices[own], green=self.green[own])

    def apart(self, chosen: Bools) -> list["Paths"]:
        """The chosen rows' words, in groups that share no vertex. The other rows' stay together."""
        words = range(len(self.halves))
        groups = np.outer(chosen, words) * (self.edges[:, :, 0] >= 0)
        for first, second in combinations(words, 2):
            meet = (self.vertices[:, first, :, None] == self.vertices[:, second, None]).any(axis=(1, 2))
            groups = np.where(meet[:, None] & (groups == groups[:, [second]]), groups[:, [first]], groups)
        return [self._replace(edges=np.where(groups[..., None] == own, self.edges, -1)) for own in np.unique(groups)]


def word_graphs(null: Null) -> Callable[[int], tuple[WordGraph, ...]]:
    """From the words' length to a graph for each chain that has an edge."""
    assert null.counts_by_chain is not None
    order, rules, runs = null.background.order, null.rules, null.runs
    edges = null.counts_by_chain(order).counts[:, 0]
    chains, phases, contexts, _ = edges.shape
    owners = np.array([run.place for run in runs.kinds])
    is_open = [not (rules.circular and run.opens_record and run.closes_record) for run in runs.kinds]
    is_long = [run.length + run.wrapped_length >= order for run in runs.kinds]
    copies = np.array(runs.copies) * is_open * is_long
    if order:
        visits = np.roll(null.counts_by_chain(order - 1).counts[:, 0], 1, axis=1).reshape(chains, phases, contexts)
    else:
        visits = edges.sum(axis=3)
        last = [(run.wrapped_length or run.phase + run.length) % phases for run in runs.kinds]
        visits += sums_by(owners * phases + last, copies, visits.size).reshape(visits.shape)
    segments = np.bincount(owners, copies, chains)
    kept = np.flatnonzero(edges.any(axis=(1, 2, 3)))
    graphs = [WordGraph(edges[chain], visits[chain], segments[chain]) for chain in kept]
    if rules.circular and not all(graph.is_connected() for graph in graphs):
        raise UsageError(f"some of these circles share no word of {order} letters; lower -m, or use --by record")

    @cache
    def for_length(length: int) -> tuple[WordGraph, ...]:
        places = np.bincount(owners, runs.positions(length, rules._replace(phase=None)).sum(axis=1), chains)
        return tuple(graph.with_places(length, own) for graph, own in zip(graphs, places[kept], strict=True))

    return for_length
