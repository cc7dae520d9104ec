# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined, index"
"""log G of a dyad's count in each segment, at a real z = 1 + y.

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
from cython.cimports.libc.math import NAN, fabs, log1p
from cython.cimports.libc.string import memset
from cython.cimports.spatt.pmc.pgf.parts import raised
from cython.cimports.spatt.pmc.words.dyad_clusters import Clusters
from cython.cimports.spatt.pmc.words.dyad_links import Links, add_scaled

if TYPE_CHECKING:
    from spatt.pmc.words.dyad_tables import DyadTables

_MINOR = cython.declare(cython.double, 0.05)  # a bound: the share of the error for each source but the clusters
_CANCELLED = cython.declare(cython.double, 1e-3)  # a bound: a link that is a smaller share of its limit lacks digits
_NEWTON_STEPS = cython.declare(cython.int, 12)  # a guess; one to three are usual


@cython.final
@cython.cclass
class SegmentLogs:
    """One row at a time: `select` it, `prepare` it, and evaluate it `at` any y within the radius."""

    def __init__(self, tables: "DyadTables", sweeps: int) -> None:
        self.links = Links(tables)
        self.clusters = Clusters(tables, self.links, sweeps)
        _, _, _, self.scales, deviations, arrivals, departures, _ = tables.chains
        self.deviations_left_out, self.arrivals, self.departures = deviations.left_out, arrivals.terms, departures.terms
        self.arrivals_left_out, self.departures_left_out = arrivals.left_out, departures.left_out
        self.arrival_sizes, self.departure_sizes = (each.terms.clip(0).sum(axis=1) for each in (arrivals, departures))
        self.places, self.lines, self.shortest_circle = tables.places, tables.lines, tables.shortest_circle
        self.short_copies, self.short_totals = tables.short_copies, tables.short_totals
        self.least_total = tables.short_totals[tables.short_copies > 0].min(initial=1)
        places, chains = tables.short_copies.shape
        self.longest_under = np.maximum.accumulate(np.arange(places) * tables.short_copies.any(axis=1))
        self.share_under = (tables.short_copies.cumsum(axis=0) / tables.lines.clip(1)).max(axis=1)
        if tables.shortest_circle < np.inf:
            self.share_under = np.ones(1)
        self.weights = np.zeros((2, chains))
        self.between = np.zeros((4, tables.half + deviations.left_out.shape[1], chains))
        self.within = np.zeros((4, tables.largest_cluster * tables.reach, chains))
        self.per_place, self.per_segment = np.zeros((2, chains))
        self.short_logs, self.running = np.zeros((2, places, chains))
        self.begun, self.ended = np.zeros((2, 2, places, chains))

    def select(self, word: cython.longlong, partner: cython.longlong) -> cython.bint:
        """False if the row's chance is 0, or is lost in rounding."""
        dyad: cython.int
        chain: cython.int
        self.links.select(word, partner)
        self.weight = self.density = self.at_ends = 0.0
        self.is_impossible = True
        apart: cython.double = 0  # the weight if the halves were independent
        for chain in range(self.links.chains):
            leaving: cython.double = max(
                self.departure_sizes[self.links.lasts[1], chain],
                self.departure_sizes[self.links.lasts[2 * self.links.members - 1], chain],
            )
            weight: cython.double = 0
            chance: cython.double = 0
            for dyad in range(self.links.members):
                first: cython.int = self.links.firsts[2 * dyad]
                # The weight of its first context, over all the places.
                entries: cython.double = self.lines[chain] * self.arrival_sizes[first, chain] * (1 + leaving)
                entries += self.links.stationary[first, chain] * (self.places[chain] + self.lines[chain] * leaving)
                entries /= self.least_total
                self.weights[dyad, chain] = entries * self.links.inner[dyad, chain]
                weight += self.weights[dyad, chain]
                chance += self.scales[first, chain] * self.links.inner[dyad, chain]
                halves: cython.double = entries * self.links.rests[self.links.halves[2 * dyad], chain]
                halves *= self.links.rests[self.links.halves[2 * dyad + 1], chain]
                apart += halves * self.scales[self.links.firsts[2 * dyad + 1], chain]
                self.is_impossible &= halves == 0
            self.weight, self.density = self.weight + weight, self.density + weight * chance
            self.at_ends += self.lines[chain] * chance / self.least_total
        self.density /= self.weight
        return self.weight > _CANCELLED * apart

    def prepare(self, radius: cython.double, allowed: cython.double) -> cython.bint:
        """Take enough terms for an error under `allowed` in the input's log G while |y| ≤ radius; false if none do."""
        occurrences: cython.int
        if not self._choose_lags(radius, _MINOR * allowed):
            return False
        self._add_pairs()
        if not self.clusters.add_larger(radius, self.density, self._attraction(), (1 - 3 * _MINOR) * allowed):
            return False
        # Places that an occurrence rules out for others count too.
        self.growth = self.clusters.growth + (self.links.reach + self.links.half) * self.density
        ratio: cython.double = self.growth * radius
        if not ratio < 1:
            return False
        stake: cython.double = self.weight * radius * ratio / (1 - ratio)
        for occurrences in range(2, self.clusters.largest + 1):
            stake *= ratio  # of the sets with more occurrences; those with just one more matter only in short segments
            share: cython.double = self.share_under[min(self._extent(occurrences + 1), self.share_under.shape[0] - 1)]
            if stake * (share + ratio) < _MINOR * allowed:
                return self._choose_short(occurrences)
        return False

    def prepare_variance(self, allowed: cython.double) -> cython.bint:
        """The same for the term of log G in y² alone."""
        if not self._choose_lags(1, allowed / 2):
            return False
        self._add_pairs()
        self.growth = 1
        return self._choose_short(2)

    def _choose_lags(self, radius: cython.double, allowed: cython.double) -> cython.bint:
        """Set `lags` and `end_lags`, each for that error; false if the tables are too short."""
        dyad: cython.int
        later: cython.int
        far_share: cython.double = allowed / (self.weight * self.density * radius * radius)
        end_share: cython.double = allowed / (2 * self.at_ends * radius)
        steps: cython.int = 0
        self.end_lags = 0
        for dyad in range(self.links.members):
            first: cython.int = self.links.firsts[2 * dyad]
            last: cython.int = self.links.lasts[2 * dyad + 1]
            self.end_lags = _terms_needed(self.arrivals_left_out, first, end_share, self.end_lags)
            self.end_lags = _terms_needed(self.departures_left_out, last, end_share, self.end_lags)
            for later in range(self.links.members):
                pair: cython.int = self.links.firsts[2 * later] * self.scales.shape[0] + last
                steps = _terms_needed(self.deviations_left_out, pair, far_share, steps)
        self.lags = self.links.half + steps
        return steps >= 0 and self.end_lags >= 0

    def _choose_short(self, occurrences: cython.int) -> cython.bint:
        """The root serves the segments with room for so many. False if a circle has too little."""
        extent: cython.int = self._extent(occurrences)
        self.longest_short = self.longest_under[min(extent, self.longest_under.shape[0] - 1)]
        return self._extent(occurrences + 1) < self.shortest_circle

    def _extent(self, occurrences: cython.int) -> cython.int:
        """The most places that so many take, if they depend on each other and on a segment's ends."""
        span: cython.int = self.links.reach + self.links.half
        return (occurrences - 1) * span + self.lags - self.links.half + 2 * self.end_lags

    def _add_pairs(self) -> cython.void:
        """Set `between`, and sum the clusters of two."""
        dyad: cython.int
        later: cython.int
        lag: cython.int
        chain: cython.int
        chains: cython.int = self.links.chains
        half: cython.int = self.links.half
        for dyad in range(self.links.members):
            exits: cython.p_const_double = cython.address(self.links.exits[self.links.lasts[2 * dyad + 1], 0])
            for later in range(self.links.members):
                terms: cython.p_double = cython.address(self.between[2 * dyad + later, 0, 0])
                own: cython.p_double = cython.address(self.links.links[2 * later, 2 * later + 1, self.links.reach, 0])
                for lag in range(self.lags):
                    source: cython.p_const_double
                    if lag < half:
                        source = cython.address(self.links.links[2 * dyad + 1, 2 * later, lag, 0])
                        for chain in range(chains):
                            terms[chain] = source[chain] * own[chain] - exits[chain] * self.links.chances[later, chain]
                    else:
                        source = cython.address(
                            self.links.deviations[
                                self.links.firsts[2 * later], self.links.lasts[2 * dyad + 1], lag - half, 0
                            ]
                        )
                        for chain in range(chains):
                            terms[chain] = source[chain] * self.links.inner[later, chain]
                    terms += chains
        self.clusters.add_pairs(cython.address(self.weights[0, 0]))

    def _attraction(self) -> cython.double:
        """The most that an occurrence adds to the chances of later ones, over all the lags at which it adds to them."""
        dyad: cython.int
        later: cython.int
        lag: cython.int
        chain: cython.int
        chains: cython.int = self.links.chains
        most: cython.double = 0
        for dyad in range(self.links.members):
            weights: cython.p_double = cython.address(self.weights[dyad, 0])
            total: cython.double = 0
            for later in range(self.links.members):
                alone: cython.double = _dot(weights, cython.address(self.links.chances[later, 0]), chains)
                terms: cython.p_double = cython.address(self.clusters.sums[2, 2 * dyad + later, 0, 0])
                for lag in range(1, self.links.reach):
                    total += max(0.0, _dot(weights, terms + lag * chains, chains) - alone)
                terms = cython.address(self.between[2 * dyad + later, 0, 0])
                for lag in range(self.lags):
                    total += max(0.0, _dot(weights, terms + lag * chains, chains))
            weight: cython.double = 0
            for chain in range(chains):
                weight += weights[chain]
            most = max(most, total / weight) if weight else most
        return most

    def at(self, y: cython.double, precision: cython.double) -> cython.double:
        """The input's log G, or nan. The roots are found to that share of themselves."""
        pair: cython.int
        size: cython.int
        entry: cython.int
        chain: cython.int
        places: cython.int
        chains: cython.int = self.links.chains
        self.extents = (self.clusters.sizes - 1) * (self.links.reach - 1) + 1
        for pair in range(4 if self.links.members == 2 else 1):
            within: cython.p_double = cython.address(self.within[pair, 0, 0])
            for entry in range(self.extents * chains):
                within[entry] = 0
            for chain in range(chains if pair % 3 == 0 else 0):
                within[chain] = y
            power: cython.double = y
            for size in range(2, self.clusters.sizes + 1):
                power *= y
                entries: cython.int = ((size - 1) * (self.links.reach - 1) + 1) * chains
                add_scaled(
                    within, cython.address(self.clusters.sums[size, pair, 0, 0]), cython.address(power), entries, 1
                )
        total: cython.double = 0
        for chain in range(chains):
            if not self._solve(chain, y, precision):
                return NAN
            total += self.places[chain] * self.per_place[chain] + self.lines[chain] * self.per_segment[chain]
        if self.longest_short:
            self._recur()
        for places in range(1, self.longest_short + 1):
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
            _evaluate(self.between, chain, self.lags, is_paired, point, links)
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
            extent: cython.double = reach + self.lags + self.end_lags
            change: cython.double = extent * extent * fabs(value * step)
            error: cython.double = change * (
                fabs(step) * self.places[chain] + fabs(y) * self.growth * self.lines[chain]
            )
            if error <= precision * fabs(root) * self.places[chain]:
                self.per_place[chain] = -log1p(root)
                self.per_segment[chain] = reach * self.per_place[chain] - log1p(slope)
                if self.end_lags:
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
            for lag in range(min(self.end_lags, self.arrivals.shape[1]) - 1, -1, -1):
                total = total * point + self.arrivals[self.links.firsts[2 * dyad], lag, chain]
            opening += total * self.links.inner[dyad, chain] * right[dyad]
            total = 0
            for lag in range(min(self.end_lags, self.departures.shape[1]) - 1, -1, -1):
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
        places: cython.int = self.longest_short
        for dyad in range(self.links.members):
            memset(cython.address(self.begun[dyad, 0, 0]), 0, places * chains * cython.sizeof(cython.double))
            memset(cython.address(self.ended[dyad, 0, 0]), 0, places * chains * cython.sizeof(cython.double))
            if arriving := min(places, self.end_lags, self.arrivals.shape[1]):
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
                        cython.address(self.between[2 * dyad + other, 0, 0]),
                        ended,
                        min(self.lags, places - place - reach),
                        chains,
                    )
            for chain in range(chains):
                if self.short_copies[place + 1, chain]:
                    total: cython.double = running[chain]
                    for dyad in range(self.links.members):
                        last: cython.int = self.links.lasts[2 * dyad + 1]
                        for lag in range(min(place + 1, self.end_lags, self.departures.shape[1])):
                            total += self.ended[dyad, place - lag, chain] * self.departures[last, lag, chain]
                    self.short_logs[place + 1, chain] = log1p(total / self.short_totals[place + 1, chain])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _terms_needed(
    left_out: cython.const[cython.float][:, ::1], row: cython.int, allowed: cython.double, least: cython.int
) -> cython.int:
    """No fewer than `least`; -1 if that is, or if even all of them are too few."""
    terms: cython.int
    for terms in range(min(least, left_out.shape[1] - 1), left_out.shape[1] if least >= 0 else -1):
        if left_out[row, terms] <= allowed:
            return max(terms, least)
    return -1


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


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _dot(first: cython.p_const_double, second: cython.p_const_double, count: cython.int) -> cython.double:
    entry: cython.int
    total: cython.double = 0
    for entry in range(count):
        total += first[entry] * second[entry]
    return total
