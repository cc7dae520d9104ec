# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined, index"
"""How many terms a row of dyads needs for the error that it is allowed, and their values. `dyad_segments` sums them.

They are the clusters, the links from one cluster to the next, and those of fitted ends. What is left out is estimated
from how fast the terms fall, and is not proved small.
"""

from typing import TYPE_CHECKING

import cython
import numpy as np
from cython.cimports.libc.math import sqrt
from cython.cimports.spatt.pmc.words.dyad_clusters import Circle, Clusters, Outlook
from cython.cimports.spatt.pmc.words.dyad_links import Links

if TYPE_CHECKING:
    from spatt.pmc.words.dyad_tables import DyadTables

_MINOR = cython.declare(cython.double, 0.05)  # a bound: the share of the error for each source but the clusters
_CANCELLED = cython.declare(cython.double, 1e-3)  # a bound: a link that is a smaller share of its limit lacks digits


@cython.final
@cython.cclass
class RowTerms:
    """One row at a time: `select` it, then `take_pairs`, and perhaps `take_larger`."""

    def __init__(self, tables: "DyadTables", sweeps: int, most_work: float = np.inf) -> None:
        """`sweeps` and `most_work` bound the work on the `Clusters`."""
        self.links = Links(tables)
        self.clusters = Clusters(tables, self.links, sweeps, most_work)
        _, _, _, self.scales, deviations, arrivals, departures, _ = tables.chains
        self.deviations_left_out = deviations.left_out
        self.arrivals_left_out, self.departures_left_out = arrivals.left_out, departures.left_out
        self.arrival_sizes, self.departure_sizes = (each.terms.clip(0).sum(axis=1) for each in (arrivals, departures))
        self.places, self.lines, self.shortest_circle = tables.places, tables.lines, tables.shortest_circle
        self.least_total = tables.short_totals[tables.short_copies > 0].min(initial=1)
        places, chains = tables.short_copies.shape
        self.longest_under = np.maximum.accumulate(np.arange(places) * tables.short_copies.any(axis=1))
        self.share_under = (tables.short_copies.cumsum(axis=0) / tables.lines.clip(1)).max(axis=1)
        if tables.shortest_circle < np.inf:
            self.share_under = np.ones(1)
        self.weights = np.zeros((2, chains))
        self.between = np.zeros((4, tables.half + deviations.left_out.shape[1], chains))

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

    def take_pairs(self, radius: cython.double, allowed: cython.double) -> cython.bint:
        """Take enough for the term of the input's log G in y², while |y| ≤ radius; false if the tables are too short.

        Its error is a small part of what is `allowed` in all.
        """
        if not self._choose_lags(radius, _MINOR * allowed):
            return False
        self._add_pairs()
        self.growth = 1
        return self._choose_short(2)

    def take_larger(self, circle: Circle, radius: cython.double, allowed: cython.double) -> cython.bint:
        """Take enough for the other terms too; false if that is out of reach."""
        occurrences: cython.int
        if not self.clusters.add_larger(circle, self._outlook(), (1 - 3 * _MINOR) * allowed):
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

    def sustained_chance(self, first_chain: cython.int, end_chain: cython.int) -> cython.double:
        """About the most that each further occurrence of a long repeat can have, if small clusters do not show it.

        Once a repeat spans the gap, the right halves of some occurrences are the left halves of others. Each then adds
        the letters of one half, where the second of a pair adds those of two.
        """
        dyad: cython.int
        later: cython.int
        lag: cython.int
        chain: cython.int
        pair: cython.int
        shared: cython.ulonglong = 0
        for dyad in range(self.links.members):
            for later in range(self.links.members):
                shared |= self.links.fits[2 * dyad + 1][2 * later] | self.links.fits[2 * later][2 * dyad + 1]
        best: cython.double[4] = [0, 0, 0, 0]  # [dyad × 2 + next dyad]
        for pair in range(self.links.members * self.links.members if shared % (1 << self.links.half) else 0):
            for lag in range(1, self.links.half + 1):
                for chain in range(first_chain, end_chain):
                    best[pair] = max(best[pair], self.clusters.sums[2, pair, lag, chain])
        return sqrt(max(best[0], best[3], sqrt(best[1] * best[2])))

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

    def _outlook(self) -> Outlook:
        """From the chances of pairs, averaged over the chains."""
        # For each later dyad: what the earlier ones add to its chance, summed over the lags; and so the squares.
        gains: cython.double[2] = [0, 0]
        squares: cython.double[2] = [0, 0]
        least: cython.double[2] = [1, 1]  # its chance alone
        dyad: cython.int
        later: cython.int
        lag: cython.int
        chain: cython.int
        chains: cython.int = self.links.chains
        reach: cython.int = self.links.reach
        outlook = cython.declare(Outlook)
        outlook.density, outlook.attraction, outlook.bridging, outlook.most = self.density, 0, 0, 0
        for dyad in range(self.links.members):
            weights: cython.p_double = cython.address(self.weights[dyad, 0])
            weight: cython.double = 0
            for chain in range(chains):
                weight += weights[chain]
            attraction: cython.double = 0
            for later in range(self.links.members if weight else 0):
                alone: cython.double = _dot(weights, cython.address(self.links.chances[later, 0]), chains)
                within: cython.p_double = cython.address(self.clusters.sums[2, 2 * dyad + later, 0, 0])
                between: cython.p_double = cython.address(self.between[2 * dyad + later, 0, 0])
                total: cython.double = 0
                square: cython.double = 0
                for lag in range(1, reach):
                    gain: cython.double = max(0.0, _dot(weights, within + lag * chains, chains) - alone)
                    total, square = total + gain, square + gain * gain
                for lag in range(self.lags):
                    gain = max(0.0, _dot(weights, between + lag * chains, chains))
                    total, square = total + gain, square + gain * gain
                attraction += total / weight
                gains[later], squares[later] = gains[later] + total / weight, squares[later] + square / weight / weight
                least[later] = min(least[later], alone / weight)
            outlook.attraction = max(outlook.attraction, attraction)
            for chain in range(chains):
                total = attraction
                for later in range(self.links.members):
                    for lag in range(1, reach):
                        total += self.links.links[2 * dyad + 1, 2 * later + 1, lag, chain]
                outlook.most = max(outlook.most, total)
        for later in range(self.links.members):
            products: cython.double = gains[later] * gains[later] - squares[later]
            if products > 0:
                outlook.bridging += min(1.0, products / (2 * least[later]))
        return outlook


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
def _dot(first: cython.p_const_double, second: cython.p_const_double, count: cython.int) -> cython.double:
    entry: cython.int
    total: cython.double = 0
    for entry in range(count):
        total += first[entry] * second[entry]
    return total
