# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined, index"
"""log G of a dyad's count in each segment, at z = 1 + y: from clusters by size at a real z, or from paths at any.

G sums y^size × chance over all sets of occurrences, and a set is a row of clusters. Let C_ij(t) sum y^size × chance ×
t^extent over the clusters that begin with dyad i and end with j, and let F(t) hold the links from one cluster to the
next, less their limits e μᵀ. With r the reach, M = (I - t^r C F)⁻¹ C and Q = t^r μᵀ M e, a long segment of N places has

    G = t^-(N + r) / (1 + Q′),  where t = 1 - Q(t).

Fitted ends, with the terms A and D, add the factors 1 + t^r Aᵀ M e and 1 + t^r μᵀ M D. Short segments take the
recursion over their places.
"""

from typing import TYPE_CHECKING

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, fabs, log1p
from cython.cimports.libc.string import memset
from cython.cimports.spatt.pmc.pgf.law import Law, clog1p
from cython.cimports.spatt.pmc.pgf.parts import divide, raised, scale, size
from cython.cimports.spatt.pmc.words.dyad_links import add_scaled
from cython.cimports.spatt.pmc.words.dyad_terms import RowTerms

if TYPE_CHECKING:
    from spatt.pmc.words.dyad_clusters import Paths
    from spatt.pmc.words.dyad_tables import DyadTables

_NEWTON_STEPS = cython.declare(cython.int, 12)  # a guess; one to three are usual
# A bound on log t^lag, which multiplies a link's rounding, and the links that are left out.
_MOST_GAIN = cython.declare(cython.double, 3)
_LEAST_G = cython.declare(cython.double, 1e-6)  # a bound: rounding then adds about 1e-9 to a segment's log G
_MOST_STEPS = cython.declare(cython.int, 2000)  # a guess: a `PathLaw` that takes more is too near a singularity
_STEADY = cython.declare(cython.double, 1e-12)  # a bound on the relative change of a rate that has converged
_MOST_LOSS = cython.declare(cython.double, 5)  # a bound on -log G over the links' lags, which multiplies those left out


@cython.final
@cython.cclass
class SegmentLogs:
    """Of the `row` that has been selected and prepared, at any y within its radius."""

    def __init__(self, tables: "DyadTables", row: RowTerms) -> None:
        self.row, self.links = row, row.links
        self.arrivals, self.departures = tables.chains.arrivals.terms, tables.chains.departures.terms
        self.places, self.lines = tables.places, tables.lines
        self.short_copies, self.short_totals = tables.short_copies, tables.short_totals
        places, chains = tables.short_copies.shape
        self.within = np.zeros((4, tables.largest_cluster * tables.reach, chains))
        self.per_place, self.per_segment = np.zeros((2, chains))
        self.short_logs, self.running = np.zeros((2, places, chains))
        self.begun, self.ended = np.zeros((2, 2, places, chains))

    def at(self, y: cython.double, precision: cython.double) -> cython.double:
        """The input's log G, or nan. The roots are found to that share of themselves."""
        pair: cython.int
        size: cython.int
        entry: cython.int
        chain: cython.int
        places: cython.int
        chains: cython.int = self.links.chains
        self.extents = (self.row.clusters.sizes - 1) * (self.links.reach - 1) + 1
        for pair in range(4 if self.links.members == 2 else 1):
            within: cython.p_double = cython.address(self.within[pair, 0, 0])
            for entry in range(self.extents * chains):
                within[entry] = 0
            for chain in range(chains if pair % 3 == 0 else 0):
                within[chain] = y
            power: cython.double = y
            for size in range(2, self.row.clusters.sizes + 1):
                power *= y
                entries: cython.int = ((size - 1) * (self.links.reach - 1) + 1) * chains
                add_scaled(
                    within, cython.address(self.row.clusters.sums[size, pair, 0, 0]), cython.address(power), entries, 1
                )
        total: cython.double = 0
        for chain in range(chains):
            if not self._solve(chain, y, precision):
                return NAN
            total += self.places[chain] * self.per_place[chain] + self.lines[chain] * self.per_segment[chain]
        if self.row.longest_short:
            self._recur()
        for places in range(1, self.row.longest_short + 1):
            for chain in range(chains):
                if self.short_copies[places, chain]:
                    by_root: cython.double = places * self.per_place[chain] + self.per_segment[chain]
                    total += self.short_copies[places, chain] * (self.short_logs[places, chain] - by_root)
        return total

    def _solve(self, chain: cython.int, y: cython.double, precision: cython.double) -> cython.bint:
        """Set a chain's `per_place` and `per_segment`, by Newton's method for t - 1."""
        # Matrices are by rows, and followed by their derivatives.
        clusters = cython.declare(cython.double[8])
        links = cython.declare(cython.double[8])
        rest = cython.declare(cython.double[4])  # I - C F
        chances = cython.declare(cython.double[2])
        exits = cython.declare(cython.double[2])
        left = cython.declare(cython.double[2])  # μᵀ (I - C F)⁻¹, and later μᵀ M
        right = cython.declare(cython.double[2])  # M e
        onward = cython.declare(cython.double[2])  # e + F M e
        pair: cython.int
        dyad: cython.int
        reach: cython.int = self.links.reach
        is_paired: cython.bint = self.links.members == 2
        chances[0], chances[1] = self.links.chances[0, chain], self.links.chances[1, chain] if is_paired else 0
        exits[0] = self.links.exits[self.links.lasts[1], chain]
        exits[1] = self.links.exits[self.links.lasts[3], chain] if is_paired else 0
        root: cython.double = -y * (chances[0] * exits[0] + chances[1] * exits[1])
        for _ in range(_NEWTON_STEPS):
            point: cython.double = 1 + root
            reached: cython.double = raised(point, reach).real
            _evaluate(self.within, chain, self.extents, is_paired, point, clusters)
            _evaluate(self.row.between, chain, self.row.lags, is_paired, point, links)
            for pair in range(4):
                links[4 + pair] = reached * (links[4 + pair] + links[pair] * (reach / point))
                links[pair] *= reached
            for pair in range(4):
                rest[pair] = -clusters[pair & 2] * links[pair & 1] - clusters[pair | 1] * links[pair | 2]
            rest[0], rest[3] = rest[0] + 1, rest[3] + 1
            inverse: cython.double = 1 / (rest[0] * rest[3] - rest[1] * rest[2])
            left[0] = (chances[0] * rest[3] - chances[1] * rest[2]) * inverse
            left[1] = (chances[1] * rest[0] - chances[0] * rest[1]) * inverse
            upper: cython.double = clusters[0] * exits[0] + clusters[1] * exits[1]
            lower: cython.double = clusters[2] * exits[0] + clusters[3] * exits[1]
            right[0], right[1] = (
                (rest[3] * upper - rest[1] * lower) * inverse,
                (rest[0] * lower - rest[2] * upper) * inverse,
            )
            value: cython.double = reached * (chances[0] * right[0] + chances[1] * right[1])
            slope: cython.double = 0
            for dyad in range(2):
                onward[dyad] = exits[dyad] + links[2 * dyad] * right[0] + links[2 * dyad + 1] * right[1]
                slope += (left[0] * clusters[4 + dyad] + left[1] * clusters[6 + dyad]) * onward[dyad]
            left[0], left[1] = (
                left[0] * clusters[0] + left[1] * clusters[2],
                left[0] * clusters[1] + left[1] * clusters[3],
            )
            for dyad in range(2):
                slope += left[dyad] * (links[4 + 2 * dyad] * right[0] + links[5 + 2 * dyad] * right[1])
            slope = reached * slope + value * reach / point
            step: cython.double = (root + value) / (1 + slope)
            root -= step
            # Q″ is mostly that of t^r. All else, and the ends' factors, are moved only by occurrences that interact.
            bend: cython.double = reach * (reach - 1) * value / (point * point)
            slope -= bend * step
            extent: cython.double = reach + self.row.lags + self.row.end_lags
            change: cython.double = extent * extent * fabs(value * step)
            error: cython.double = change * (
                fabs(step) * self.places[chain] + fabs(y) * self.row.growth * self.lines[chain]
            )
            if error <= precision * fabs(root) * self.places[chain]:
                if root * (self.row.lags + self.row.end_lags) > _MOST_GAIN:
                    return False
                self.per_place[chain] = -log1p(root)
                self.per_segment[chain] = reach * self.per_place[chain] - log1p(slope)
                if self.row.end_lags:
                    self.per_segment[chain] += self._end_factors(chain, 1 + root, left, right)
                return True
        return False

    def _end_factors(
        self, chain: cython.int, point: cython.double, left: cython.p_const_double, right: cython.p_const_double
    ) -> cython.double:
        """The logarithm of their product."""
        dyad: cython.int
        lag: cython.int
        opening: cython.double = 0
        closing: cython.double = 0
        for dyad in range(self.links.members):
            total: cython.double = 0
            for lag in range(min(self.row.end_lags, self.arrivals.shape[1]) - 1, -1, -1):
                total = total * point + self.arrivals[self.links.firsts[2 * dyad], lag, chain]
            opening += total * self.links.inner[dyad, chain] * right[dyad]
            total = 0
            for lag in range(min(self.row.end_lags, self.departures.shape[1]) - 1, -1, -1):
                total = total * point + self.departures[self.links.lasts[2 * dyad + 1], lag, chain]
            closing += total * left[dyad]
        reached: cython.double = raised(point, self.links.reach).real
        return log1p(reached * opening) + log1p(reached * closing)

    def _recur(self) -> cython.void:
        """Set `short_logs`. `begun` and `ended` weigh the sets whose last cluster does so at a place."""
        place: cython.int
        dyad: cython.int
        other: cython.int
        chain: cython.int
        lag: cython.int
        chains: cython.int = self.links.chains
        reach: cython.int = self.links.reach
        places: cython.int = self.row.longest_short
        for dyad in range(self.links.members):
            memset(cython.address(self.begun[dyad, 0, 0]), 0, places * chains * cython.sizeof(cython.double))
            memset(cython.address(self.ended[dyad, 0, 0]), 0, places * chains * cython.sizeof(cython.double))
            if arriving := min(places, self.row.end_lags, self.arrivals.shape[1]):
                add_scaled(
                    cython.address(self.begun[dyad, 0, 0]),
                    cython.address(self.arrivals[self.links.firsts[2 * dyad], 0, 0]),
                    cython.address(self.links.inner[dyad, 0]),
                    arriving,
                    chains,
                )
        for place in range(places):
            # `running[n]` is the weight of the sets within the first n places, but for the empty one.
            earlier: cython.p_double = cython.address(self.running[max(0, place + 1 - reach), 0])
            running: cython.p_double = cython.address(self.running[place + 1, 0])
            for dyad in range(self.links.members):
                begun: cython.p_double = cython.address(self.begun[dyad, place, 0])
                for chain in range(chains):
                    begun[chain] += self.links.chances[dyad, chain] * (1 + earlier[chain])
                for other in range(self.links.members):
                    add_scaled(
                        cython.address(self.ended[other, place, 0]),
                        cython.address(self.within[2 * dyad + other, 0, 0]),
                        begun,
                        min(self.extents, places - place),
                        chains,
                    )
            for chain in range(chains):
                running[chain] = running[chain - chains]
            for dyad in range(self.links.members):
                ended: cython.p_double = cython.address(self.ended[dyad, place, 0])
                for chain in range(chains):
                    running[chain] += ended[chain] * self.links.exits[self.links.lasts[2 * dyad + 1], chain]
                for other in range(self.links.members if place + reach < places else 0):
                    add_scaled(
                        cython.address(self.begun[other, place + reach, 0]),
                        cython.address(self.row.between[2 * dyad + other, 0, 0]),
                        ended,
                        min(self.row.lags, places - place - reach),
                        chains,
                    )
            for chain in range(chains):
                if self.short_copies[place + 1, chain]:
                    total: cython.double = running[chain]
                    for dyad in range(self.links.members):
                        last: cython.int = self.links.lasts[2 * dyad + 1]
                        for lag in range(min(place + 1, self.row.end_lags, self.departures.shape[1])):
                            total += self.ended[dyad, place - lag, chain] * self.departures[last, lag, chain]
                    total /= self.short_totals[place + 1, chain]  # G - 1, which has lost the digits of a tiny G
                    is_sure: cython.bint = 1 + total > min(0.5, _LEAST_G * self.short_copies[place + 1, chain])
                    self.short_logs[place + 1, chain] = log1p(total) if is_sure else NAN


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _evaluate(
    terms: cython.double[:, :, ::1],
    chain: cython.int,
    count: cython.int,
    is_paired: cython.bint,
    point: cython.double,
    result: cython.p_double,
) -> cython.void:
    """A 2 × 2 matrix of polynomials, and its derivative. Unless it `is_paired`, only the first entry is not 0."""
    values: cython.double[4] = [0, 0, 0, 0]
    slopes: cython.double[4] = [0, 0, 0, 0]
    power: cython.int
    pair: cython.int
    if is_paired:
        for power in range(count - 1, -1, -1):
            for pair in range(4):
                slopes[pair] = slopes[pair] * point + values[pair]
                values[pair] = values[pair] * point + terms[pair, power, chain]
    else:
        for power in range(count - 1, -1, -1):
            slopes[0] = slopes[0] * point + values[0]
            values[0] = values[0] * point + terms[0, power, chain]
    for pair in range(4):
        result[pair], result[4 + pair] = values[pair], slopes[pair]


@cython.final
@cython.cclass
class PathLaw(Law):
    """The count in one chain's segments, with the clusters that some `Paths` hold, at any complex z.

    The recursion over the places runs until each multiplies G by the same factor. A node has a cell for each lag of
    the edges into it, and all the cells slide by one at each step.
    """

    row: RowTerms
    chain: cython.int
    arrivals: cython.const[cython.double][:, :, ::1]
    departures: cython.const[cython.double][:, :, ::1]
    inverse_totals: cython.const[cython.double][:]  # 1 / Z, by places
    lines: cython.const[cython.longlong][:, ::1]  # [run, (places, copies, kind)], from the shortest
    circles: cython.const[cython.longlong][:, ::1]
    closings: cython.const[cython.int][:, ::1]  # [node, (its cell, the one that it leads to)]
    choices: cython.const[cython.int][:, ::1]
    chances: cython.const[cython.double][::1]
    size: cython.Py_ssize_t
    cells: cython.doublecomplex[::1]
    ended: cython.doublecomplex[:, ::1]  # [step, dyad]: the weight of the sets whose last occurrence ends then
    work: cython.double  # the edges that it may still follow

    def __init__(self, tables: "DyadTables", row: RowTerms, chain: int, paths: "Paths", work: float) -> None:
        Law.__init__(self, 1)
        self.row, self.chain, self.work = row, chain, work
        owners, places, copies, is_circle = tables.runs.T
        kinds = np.flatnonzero((owners == chain) & (places > 0))
        kinds = kinds[places[kinds].argsort()]
        runs = np.stack([places[kinds], copies[kinds], kinds], axis=1)
        self.lines, self.circles = runs[is_circle[kinds] == 0], runs[is_circle[kinds] == 1]
        self.arrivals, self.departures = tables.chains.arrivals.terms, tables.chains.departures.terms
        steps = np.arange(_MOST_STEPS) + tables.reach + tables.half - 1 - row.links.order
        totals = tables.chains.totals[chain].take(steps, mode="clip")
        self.inverse_totals = 1 / np.where(totals > 0, totals, 1)  # no segment has a length that is impossible
        (following, lags), (sources, targets, choice_lags) = paths.closings.T, paths.choices.T
        is_kept = np.arange(len(lags)) < 2 * row.links.members
        is_kept[sources] = True
        # A node with no choice is only a delay.
        onward, delays = np.where(is_kept, np.arange(len(lags)), following), lags * ~is_kept
        while not is_kept[onward].all():
            onward, delays = onward[onward], delays + delays[onward]
        kept = is_kept.nonzero()[0]
        targets = np.concatenate([following[kept], targets])
        targets, lags = onward[targets], np.concatenate([lags[kept], choice_lags]) + delays[targets]
        lengths = is_kept.astype(lags.dtype)
        np.maximum.at(lengths, targets, lags + 1)
        firsts = lengths.cumsum() - lengths
        edges = np.stack([firsts[np.concatenate([kept, sources])], firsts[targets] + lags], axis=1).astype(np.intc)
        self.closings, self.choices, self.chances = edges[: len(kept)], edges[len(kept) :], paths.chances
        self.size = lengths.sum()
        self.cells = np.empty(self.size + _MOST_STEPS, np.complex128)
        self.ended = np.zeros((_MOST_STEPS, 2), np.complex128)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def log_pgf(self, theta: cython.doublecomplex, y: cython.doublecomplex) -> cython.doublecomplex:
        step: cython.int
        places: cython.int
        inverse: cython.double
        longer: cython.Py_ssize_t
        kind: cython.Py_ssize_t = 0
        reach: cython.int = self.row.links.reach
        memory: cython.int = reach + self.row.lags + 2 * self.row.end_lags
        steady: cython.int = 0  # steps in a row
        running: cython.doublecomplex = 1  # the weight of the sets that have ended, with the empty one
        departing: cython.doublecomplex = 0
        value: cython.doublecomplex = 1  # G
        log: cython.doublecomplex = 0
        rate: cython.doublecomplex = 0
        steady_rate: cython.doublecomplex = 0
        total: cython.doublecomplex = 0
        excess: cython.doublecomplex = 0  # (G - 1) Z
        memset(cython.address(self.cells[0]), 0, (self.size + _MOST_STEPS) * cython.sizeof(cython.doublecomplex))
        for step in range(_MOST_STEPS):
            added: cython.doublecomplex = self._step(step, y, running)
            if (places := step + 1 - reach) < 1:
                continue
            # G is followed by its rises, which keep their digits whether it is near 1 or near 0.
            rise: cython.doublecomplex = added - departing
            running, departing = running + added, self._departing(step)
            rise, inverse = rise + departing, self.inverse_totals[places]
            change: cython.doublecomplex = scale(excess, inverse - self.inverse_totals[places - 1])
            rate, excess = clog1p(divide(scale(rise, inverse) + change, value)), excess + rise
            log, value = log + rate, scale(running + departing, inverse) + (1 - inverse)
            if self.work < 0 or not log.real > (-_MOST_LOSS if places <= memory else -INFINITY):
                return NAN
            while kind < self.lines.shape[0] and self.lines[kind, 0] == places:
                total, kind = total + self._of_lines(kind, log), kind + 1
            if kind == self.lines.shape[0] and not self.circles.shape[0]:
                return total
            steady += 1
            if not size(rate - steady_rate) <= _STEADY * size(rate):
                steady, steady_rate = 0, rate
            if steady > reach + self.row.links.half and places > memory:
                break
        else:
            return NAN
        for longer in range(kind, self.lines.shape[0]):
            total += self._of_lines(longer, log + scale(rate, self.lines[longer, 0] - places))
        for kind in range(self.circles.shape[0]):
            total += scale(rate, self.circles[kind, 0] * self.circles[kind, 1] if self.circles[kind, 0] > step else NAN)
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _of_lines(self, run: cython.Py_ssize_t, log: cython.doublecomplex) -> cython.doublecomplex:
        if self.run_values is not None:
            self.run_values[self.lines[run, 2]] = log
        return scale(log, self.lines[run, 1])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _step(self, step: cython.int, y: cython.doublecomplex, running: cython.doublecomplex) -> cython.doublecomplex:
        """Begin the clusters whose first place this is, and move all on. Return what those that end add to G."""
        dyad: cython.int
        other: cython.int
        lag: cython.int
        edge: cython.Py_ssize_t
        chain: cython.int = self.chain
        members: cython.int = self.row.links.members
        cells: cython.p_doublecomplex = cython.address(self.cells[step])
        added: cython.doublecomplex = 0
        for dyad in range(members):
            begun: cython.doublecomplex = scale(running, self.row.links.chances[dyad, chain])
            if step < min(self.row.end_lags, self.arrivals.shape[1]):
                begun += self.arrivals[self.row.links.firsts[2 * dyad], step, chain] * self.row.links.inner[dyad, chain]
            for other in range(members):
                for lag in range(1, min(step, self.row.lags)):
                    begun += scale(self.ended[step - lag, other], self.row.between[2 * other + dyad, lag, chain])
            cells[self.closings[dyad, 0]] += begun * y
            self.ended[step, dyad] = cells[self.closings[members + dyad, 0]]
            added += scale(self.ended[step, dyad], self.row.links.exits[self.row.links.lasts[2 * dyad + 1], chain])
        pairs: cython.p_const_int = cython.address(self.choices[0, 0])
        chances: cython.p_const_double = cython.address(self.chances[0])
        for edge in range(self.chances.shape[0]):
            cells[pairs[2 * edge + 1]] += scale(cells[pairs[2 * edge]] * y, chances[edge])
        pairs = cython.address(self.closings[0, 0])
        for edge in range(self.closings.shape[0]):
            cells[pairs[2 * edge + 1]] += cells[pairs[2 * edge]]
            cells[pairs[2 * edge]] = 0
        self.work -= self.chances.shape[0] + self.closings.shape[0]
        return added

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _departing(self, step: cython.int) -> cython.doublecomplex:
        """What a fitted end adds to the sets that ended shortly before it."""
        dyad: cython.int
        lag: cython.int
        total: cython.doublecomplex = 0
        for dyad in range(self.row.links.members):
            last: cython.int = self.row.links.lasts[2 * dyad + 1]
            for lag in range(min(step, self.row.end_lags, self.departures.shape[1])):
                total += scale(self.ended[step - lag, dyad], self.departures[last, lag, self.chain])
        return total
