# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined, index"
# mypy: disable-error-code="name-defined"
# ruff: noqa: F821
"""The chances of a dyad's clusters, summed by their size, their extent, and the dyads that begin and end them.

A *cluster* is a set of occurrences in which each left half ends before the last occurrence's right half does. Clusters
grow by an occurrence at a time. What can follow depends only on the *front*: the occurrences that are still open, as
their right halves are to come. So all clusters with one front grow together, and it holds their chances, without the
links to those halves, by the *offset* from a cluster's first occurrence to the first open one.

Each size is summed in full from the fronts of the last. Its lightest clusters then grow no further, as long as all that
could grow from them stays within the error that is allowed.
A `FrontGraph` holds the heavy clusters of all sizes at once.
"""

import math
import mmap
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import cython
import numpy as np
from cython.cimports.libc.math import NAN, ceil, exp, log, sqrt
from cython.cimports.libc.string import memset
from cython.cimports.spatt.pmc.words.dyad_links import Links, add_scaled

from spatt.arrays import Floats, Indices

if TYPE_CHECKING:
    from spatt.pmc.words.dyad_tables import DyadTables

_MARGIN = cython.declare(cython.double, 3)  # a measurement: on what smaller clusters say of the growth of larger ones
_USUALLY_OPEN = cython.declare(cython.int, 4)  # a guess at how many occurrences of a large cluster are open
_FASTEST_GROWTH = cython.declare(cython.double, 0.6)  # a guess: beyond it the sizes needed are too many
# Guesses: a size may take all the error that is left but for so many times the growth, and this share in any case.
_RESERVE = cython.declare(cython.double, 20)
_LEAST_SHARE = cython.declare(cython.double, 0.3)
# After so much work (a guess) a row is allowed so many times more error (a bound: a score still keeps its promise).
_MUCH_WORK = cython.declare(cython.double, 2e6)
_LEEWAY = cython.declare(cython.double, 2)
_CLUMPED_LEEWAY = cython.declare(cython.double, 5)  # a measurement: such a row errs by under a quarter of its estimate
_MOST_VALUES = 1 << 21  # a bound on those of one size's fronts. With all else they take 50 MB, which few rows touch.
_VALUES_PER_FRONT = 8  # a measurement
_EXTENSION_WORK = cython.declare(cython.double, 8)  # a measurement: it costs as much as so many offsets
_LEAST_WEIGHT = cython.declare(cython.double, 1e-25)  # a bound: the stakes are 32-bit floats
_SEARCHES = cython.declare(cython.int, 12)  # a bound on the search for the lightest clusters
_FIRST_IS_PARTNER = cython.declare(cython.ulonglong, 1 << 63)
_SCATTER = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
_MOST_NODES = cython.declare(cython.int, 1 << 19)  # bounds on memory: about 100 MB with all that is made of them
_MOST_CHOICES = cython.declare(cython.int, 1 << 20)
_MOST_PASSES = cython.declare(cython.int, 200)  # a guess: weights that still grow then do so for ever
_SLIGHT_GAIN = cython.declare(cython.double, 0.2)  # a guess: a node's weight need be no more accurate


class Paths(NamedTuple):
    """The edges of a `FrontGraph`."""

    closings: Indices  # [node, (the next node if there is no choice, lag)]; an end is its own next node
    choices: Indices  # [choice, (node, next node, lag)]
    chances: Floats  # of the choices
    dropped: float  # the weight of the choices that are left out


def _reserve(shape: tuple[int, ...], kind: type) -> np.ndarray:
    """Memory that costs nothing until it is used. numpy's own would be cleared a huge page at a time."""
    pages = mmap.mmap(-1, math.prod(shape) * np.dtype(kind).itemsize, mmap.MAP_PRIVATE)
    return np.frombuffer(pages, kind).reshape(shape)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _worst_point(circle: Circle, power: cython.int) -> cython.double:
    """The u where |y|^power counts most: at the saddle point, opposite it, or at the lower root of a quadratic."""
    constant: cython.double = max(0.0, power - 2 * circle.rate * circle.least)
    linear: cython.double = circle.rate - power * circle.bend
    square: cython.double = linear * linear - power * circle.bend * circle.bend * constant
    u: cython.double = min(constant / (linear + sqrt(square)), circle.widest) if linear > 0 and square > 0 else 0
    gain: cython.double = power * log((circle.least + circle.widest) / (circle.least + u)) / 2
    return circle.widest if gain > drop_at(circle, circle.widest) - drop_at(circle, u) else u


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _even_share(excess: cython.double, ratio: cython.double) -> cython.double:
    """Of the error that is left, for each size still to come. Their estimate is `excess` times that error.

    It falls by about the ratio with each size. Twice the last estimate is kept back, within bounds that are guesses.
    """
    ahead: cython.double = ceil(-log(2 * excess) / log(ratio))
    return min(0.8, max(0.4, 1 - 2 * excess * exp(ahead * log(ratio)))) / ahead


@cython.final
@cython.cclass
class Clusters:
    """Of the row that `links` has selected."""

    def __init__(self, tables: "DyadTables", links: Links, sweeps: int, most_work: float) -> None:
        """No row may take more than `most_work`, or half that of so many values of G from its automaton."""
        self.links, self.largest = links, tables.largest_cluster
        works = [tables.sweep_work(False), tables.sweep_work(True)]
        # Each further chain adds less to an offset than it does to an automaton.
        self.most_work = [min(sweeps * work * links.chains**0.5, most_work) for work in works]
        self.most_values, self.most_fronts = _MOST_VALUES, _MOST_VALUES // _VALUES_PER_FRONT
        self.sums = _reserve((self.largest + 1, 4, self.largest * tables.reach, links.chains), np.float64)
        self.products = np.empty((tables.reach + 6, links.chains))
        self.front_store = _reserve((2, self.most_fronts * cython.sizeof(Front)), np.uint8)
        self.value_store = _reserve((2, self.most_values), np.float64)
        self.stakes, self.slots = (
            _reserve((2 * self.most_values,), np.float32),
            _reserve((4 * self.most_fronts,), np.intc),
        )
        self.layer.fronts = cython.cast(cython.pointer[Front], cython.address(self.front_store[0, 0]))
        self.following.fronts = cython.cast(cython.pointer[Front], cython.address(self.front_store[1, 0]))
        self.layer.values = cython.address(self.value_store[0, 0])
        self.following.values = cython.address(self.value_store[1, 0])

    def add_pairs(self, weights: cython.p_const_double) -> cython.void:
        """Begin `sums` with the clusters of two. `weights` are the expected counts of the dyads."""
        dyad: cython.int
        chain: cython.int
        chains: cython.int = self.links.chains
        lone: cython.double = 0
        for dyad in range(self.links.members):
            front: cython.pointer[Front] = self.layer.fronts + dyad
            front.lags, front.partners = 1, _FIRST_IS_PARTNER | 1 if dyad else 0
            front.values, front.offsets = dyad * chains, 1
            for chain in range(chains):
                # Chances are given the first occurrence, so its own link is divided out.
                own: cython.double = self.links.links[2 * dyad, 2 * dyad + 1, self.links.reach, chain]
                self.layer.values[front.values + chain] = 1 / own if own else 0
                lone += weights[front.values + chain]
        self.layer.count, self.weights, self.work, self.sizes = self.links.members, weights, 0, 1
        self.total = self._sum_size()
        self.growth = self.total / lone

    def add_larger(self, circle: Circle, outlook: Outlook, allowed: cython.double) -> cython.bint:
        """Go on until log G errs by about `allowed` at most on that circle; false if that is out of reach."""
        self.growth = max(self.growth, outlook.attraction)
        is_clumped: cython.bint = outlook.attraction > _MARGIN * self.links.reach * outlook.density
        reserve: cython.double = (_CLUMPED_LEEWAY if is_clumped else _LEEWAY) * allowed
        while self.total == self.total:
            if self.work > _MUCH_WORK:
                allowed, reserve = allowed + reserve, 0
            worst: cython.double = _worst_point(circle, self.sizes + 1)
            ratio: cython.double = self.growth * sqrt(circle.least + worst)
            if not ratio < _FASTEST_GROWTH:
                return False
            power: cython.double = exp((self.sizes + 1) * log(circle.least + worst) / 2 - drop_at(circle, worst))
            scale: cython.double = power / ((1 - ratio) * (1 - ratio))  # of the next size, and all after it
            opened: cython.int = min(self.sizes, _USUALLY_OPEN)
            onward: cython.double = self.links.reach * outlook.density + _MARGIN * opened * outlook.attraction
            onward = min(max(onward, _MARGIN * self.growth), outlook.most)
            if self.total * onward * scale <= allowed:
                return True
            if self.total < _LEAST_WEIGHT:
                return False
            # That is an average. A light cluster may be one whose occurrences the next one overlaps on both sides.
            error_per_weight: cython.double = min(onward + (opened - 1) * outlook.bridging, outlook.most) * scale
            share: cython.double = max(_LEAST_SHARE, 1 - _RESERVE * ratio)
            if self.work > _MUCH_WORK:
                share = _even_share(self.total * onward * scale / allowed, ratio)
            dropped: cython.double = self._keep_heavy(share * allowed / error_per_weight)
            if dropped != dropped or self.sizes == self.largest:
                return False
            kept: cython.double = self.total - dropped
            self.total, allowed = self._sum_size(), allowed - dropped * error_per_weight
            self.growth = max(self.growth, self.total / kept)
        return False

    def _sum_size(self) -> cython.double:
        """Sum the clusters of the next size. Return their weight, or nan if they are too many."""
        pair: cython.int
        front: cython.int
        entries: cython.int = (self.sizes * (self.links.reach - 1) + 1) * self.links.chains
        self.sizes, self.extensions = self.sizes + 1, 0
        for pair in range(4 if self.links.members == 2 else 1):
            memset(cython.address(self.sums[self.sizes, pair, 0, 0]), 0, entries * cython.sizeof(cython.double))
        total: cython.double = 0
        for front in range(self.layer.count):
            if (
                self.work > self.most_work[self.links.members - 1]
                or self.extensions + 2 * self.links.reach > self.stakes.shape[0]
            ):
                return NAN
            total += self._extend(self.layer.fronts + front, False)
        return total

    def _keep_heavy(self, allowed: cython.double) -> cython.double:
        """Go on to the fronts of the heavy clusters. Return the weight of the others, or nan if memory is short."""
        entry: cython.int
        front: cython.int
        threshold: cython.double = allowed / self.extensions
        for _ in range(_SEARCHES):
            lighter: cython.double = 0
            for entry in range(self.extensions):
                lighter += self.stakes[entry] if self.stakes[entry] <= threshold else 0
            if lighter > allowed:
                break
            threshold *= 3
        # Those under the threshold are dropped while the allowance lasts.
        dropped: cython.double = 0
        for entry in range(self.extensions):
            if self.stakes[entry] <= threshold and dropped + self.stakes[entry] <= allowed:
                dropped, self.stakes[entry] = dropped + self.stakes[entry], 0
        self.slot_mask = 1
        while cython.cast(cython.int, self.slot_mask) < 2 * min(self.extensions, self.most_fronts) - 1:
            self.slot_mask = 2 * self.slot_mask + 1
        memset(cython.address(self.slots[0]), -1, (self.slot_mask + 1) * cython.sizeof(cython.int))
        self.following.count = self.following.used = self.extensions = 0
        for front in range(self.layer.count):
            dropped += self._extend(self.layer.fronts + front, True)
            if dropped != dropped:
                break
        self.layer, self.following = self.following, self.layer
        return dropped

    def _extend(
        self,
        front: cython.pointer[Front],
        keeping: cython.bint,
    ) -> cython.double:
        """Add one occurrence in every way. A first pass adds the clusters to `sums`, and returns their weight.

        One that is `keeping` adds those that still have a stake to their fronts. It returns 0, or nan without room.
        """
        # The last left half, which ends at 0, and then the right halves that are to come.
        halves = cython.declare(cython.int[64])
        ends = cython.declare(cython.int[64])
        reach: cython.int = self.links.reach
        chains: cython.int = self.links.chains
        chain: cython.int
        lag: cython.int
        closed: cython.int
        dyad: cython.int
        offset: cython.int
        opened: cython.int = 0
        one: cython.ulonglong = 1
        halves[0], ends[0] = 2 * (front.partners & 1), 0
        for lag in range(reach - 1, -1, -1):
            halves[opened + 1], ends[opened + 1] = 2 * (front.partners >> lag & 1) + 1, reach - lag
            opened += front.lags >> lag & 1
        first: cython.int = front.partners >> 63
        values: cython.p_double = self.layer.values + front.values
        weights: cython.p_double = cython.address(self.products[0, 0])
        before: cython.p_double = weights + chains  # the links up to the new left half
        around: cython.p_double = before + chains
        factors: cython.p_double = around + chains
        after: cython.p_double = factors + chains  # [rank, chain]: the links from that right half to the last
        link: cython.p_double
        for chain in range(chains):
            weights[chain], before[chain], after[opened * chains + chain] = values[chain], 1, 1
        if not keeping:
            for offset in range(1, front.offsets):
                for chain in range(chains):
                    weights[chain] += values[offset * chains + chain]
            for chain in range(chains):
                weights[chain] *= self.weights[first * chains + chain]
            for closed in range(opened - 1, 0, -1):
                link = cython.address(
                    self.links.links[halves[closed], halves[closed + 1], ends[closed + 1] - ends[closed], 0]
                )
                for chain in range(chains):
                    after[closed * chains + chain] = after[(closed + 1) * chains + chain] * link[chain]
        total: cython.double = 0
        extension: cython.int = self.extensions
        for closed in range(opened):
            earlier: cython.int = halves[closed]
            later: cython.int = halves[closed + 1]
            start: cython.int = ends[closed]
            stop: cython.int = ends[closed + 1]
            between: cython.ulonglong = (one << stop) - (one << max(start, 1))
            for chain in range(0 if keeping else chains):
                around[chain] = before[chain] * after[(closed + 1) * chains + chain]
            for dyad in range(self.links.members):
                fits: cython.ulonglong = self.links.fits[earlier][2 * dyad] << start
                fits &= self.links.fits[halves[opened]][2 * dyad + 1]
                fits &= self.links.fits_back[2 * dyad][later] >> (63 - stop) & between
                into: cython.p_double = cython.address(self.links.links[earlier, 2 * dyad, 0, 0])
                out_of: cython.p_double = cython.address(self.links.links[2 * dyad, later, 0, 0])
                closing: cython.p_double = cython.address(self.links.links[halves[opened], 2 * dyad + 1, 0, 0])
                sums: cython.p_double = cython.address(self.sums[self.sizes, 2 * first + dyad, reach - ends[1], 0])
                while fits:
                    lag, fits = lowest_bit(fits), fits & fits - 1
                    link = into + (lag - start) * chains
                    stake: cython.double = 0
                    if not keeping and front.offsets == 1:  # as most are, and one loop is then far quicker than two
                        for chain in range(chains):
                            chance: cython.double = around[chain] * link[chain] * closing[lag * chains + chain]
                            chance *= out_of[(stop - lag) * chains + chain]
                            sums[lag * chains + chain] += chance * values[chain]
                            stake += chance * weights[chain]
                        self.stakes[extension] = stake
                    elif not keeping:
                        for chain in range(chains):
                            factors[chain] = around[chain] * link[chain] * closing[lag * chains + chain]
                            factors[chain] *= out_of[(stop - lag) * chains + chain]
                            stake += factors[chain] * weights[chain]
                        add_scaled(sums + lag * chains, values, factors, front.offsets, chains)
                        self.stakes[extension] = stake
                    elif self.stakes[extension]:
                        still_open: cython.ulonglong = (one << reach) - 1
                        grown: cython.pointer[Front] = self._front(
                            front.lags << lag & still_open | 1,
                            front.partners << lag & still_open | dyad | front.partners & _FIRST_IS_PARTNER,
                            self.sizes - 1 - opened + closed,
                        )
                        if grown == cython.NULL:
                            return NAN
                        offset = stop - ends[1]
                        grown.offsets = max(grown.offsets, offset + front.offsets)
                        for chain in range(chains):
                            factors[chain] = before[chain] * link[chain]
                        link = self.following.values + grown.values + offset * chains
                        add_scaled(link, values, factors, front.offsets, chains)
                    total, extension = total + stake, extension + 1
            link = cython.address(self.links.links[earlier, later, stop - start, 0])
            for chain in range(chains):
                before[chain] *= link[chain]
        self.work += (extension - self.extensions) * (_EXTENSION_WORK + front.offsets)
        self.extensions = extension
        return total

    def _front(self, lags: cython.ulonglong, partners: cython.ulonglong, closed: cython.int) -> cython.pointer[Front]:
        """Find it in `following`, or add it; null if there is no room. Its clusters have so many closed occurrences."""
        front: cython.pointer[Front]
        slot: cython.ulonglong = (lags * _SCATTER + partners + (partners >> 32)) * _SCATTER >> 40 & self.slot_mask
        while closed and self.slots[slot] >= 0:  # with none closed, only one cluster has this front
            front = self.following.fronts + self.slots[slot]
            if front.lags == lags and front.partners == partners:
                return front
            slot = slot + 1 & self.slot_mask
        entries: cython.int = (closed * (self.links.reach - 1) + 1) * self.links.chains
        if self.following.count == self.most_fronts or self.following.used + entries > self.most_values:
            return cython.NULL
        if closed:
            self.slots[slot] = self.following.count
        front = self.following.fronts + self.following.count
        front.lags, front.partners, front.values, front.offsets = lags, partners, self.following.used, 0
        memset(self.following.values + front.values, 0, entries * cython.sizeof(cython.double))
        self.following.count, self.following.used = self.following.count + 1, self.following.used + entries
        return front


@cython.final
@cython.cclass
class FrontGraph:
    """The heavy clusters of any size, as paths. It suits the repeats whose clusters are too many to take by size.

    A *node* is a half that has just ended, and the right halves that are to come. Those that the others imply are
    filled in, so the many ways to choose occurrences in one run of letters all lead to one node. The next half to end
    is one of those, or the left half of one more occurrence: a *choice*. A node's value includes the links to the
    halves that are to come, so only choices have weights. The dyads' lone occurrences come first, and then their ends.
    """

    links: Links
    implied: cython.ulonglong[:, :, :, ::1]  # [dyad, next dyad, lag between their right halves, (ends, partners)]
    nodes: cython.pointer[Node]
    node_store: cython.uchar[::1]
    slots: cython.int[::1]  # a hash table of 1 + node
    count: cython.int
    choices: cython.int[:, ::1]  # [choice, (node, next node, lag)]
    chances: cython.double[::1]
    listed: cython.int
    chain: cython.int
    radius: cython.double
    least: cython.double
    dropped: cython.double

    def __init__(self, links: Links) -> None:
        """Of the row that `links` has selected."""
        dyad: cython.int
        later: cython.int
        lag: cython.int
        self.links = links
        self.node_store = _reserve((_MOST_NODES * cython.sizeof(Node),), np.uint8)
        self.nodes = cython.cast(cython.pointer[Node], cython.address(self.node_store[0]))
        self.slots = _reserve((2 * _MOST_NODES,), np.intc)
        self.choices, self.chances = _reserve((_MOST_CHOICES, 3), np.intc), _reserve((_MOST_CHOICES,), np.float64)
        self.implied = np.zeros((2, 2, links.reach + 1, 2), np.ulonglong)
        for dyad, later, lag in product(range(links.members), range(links.members), range(2, links.half + 1)):
            letters = int(links.halves[2 * dyad + 1]) * links.powers[lag]
            letters += links.halves[2 * later + 1] % links.powers[lag]
            for before, other in product(range(1, lag), range(links.members - 1, -1, -1)):
                if letters // links.powers[before] % links.powers[links.half] == links.halves[2 * other + 1]:
                    self.implied[dyad, later, lag, 0] |= 1 << (links.reach - before)
                    self.implied[dyad, later, lag, 1] |= other << (links.reach - before)

    def paths(self, chain: int, weights: Floats, radius: float, least: float) -> Paths | None:
        """With the choices whose clusters add at least so much to log G at y = radius. None if they are too many.

        `weights` are the expected counts of the dyads under that chain.
        """
        node: cython.int
        one: cython.ulonglong = 1
        for node in range(self.count):
            self.slots[self.nodes[node].slot] = 0
        self.chain, self.radius, self.least, self.count = chain, radius, least, 0
        for node in range(self.links.members):
            self._node(2 * node, one << self.links.reach, node * one << self.links.reach)
            self.nodes[node].fresh = radius * weights[node]
        for node in range(self.links.members):
            self._node(2 * node + 1, 0, 0)
        with cython.nogil:
            is_found: cython.bint = self._explore()
        if not is_found:
            return None
        closings: cython.int[:, ::1] = np.empty((self.count, 2), np.intc)
        for node in range(self.count):
            closings[node, 0], closings[node, 1] = self.nodes[node].following, self.nodes[node].lag
        choices, chances = np.array(self.choices[: self.listed]), np.array(self.chances[: self.listed])
        return Paths(np.asarray(closings), choices, chances, self.dropped)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _explore(self) -> cython.bint:
        """Pass the nodes' weights on until none grows much, and then list the choices."""
        node: cython.int
        for _ in range(_MOST_PASSES):
            has_grown: cython.bint = False
            node = 0
            while node < self.count:
                if self.nodes[node].ends and self.nodes[node].fresh > _SLIGHT_GAIN * self.nodes[node].weight:
                    has_grown = True
                    if not self._visit(node, False):
                        return False
                node += 1
            if not has_grown:
                self.listed, self.dropped = 0, 0
                node = 0
                while node < self.count and self._visit(node, True):
                    node += 1
                return node == self.count
        return False

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _visit(self, number: cython.int, listing: cython.bint) -> cython.bint:
        """Pass on a node's fresh weight, or list its choices; false without room."""
        node: cython.pointer[Node] = self.nodes + number
        if not (node.ends and node.weight + node.fresh):
            return True
        reach: cython.int = self.links.reach
        if self.count + 2 * reach >= _MOST_NODES or self.listed + 2 * reach >= _MOST_CHOICES:
            return False
        earlier: cython.double = node.weight
        fresh: cython.double = 0 if listing else node.fresh
        node.weight, node.fresh = earlier + fresh, node.fresh - fresh
        first: cython.int = 1
        last: cython.int = reach
        while not node.ends >> first & 1:
            first += 1
        while not node.ends >> last & 1:
            last -= 1
        half: cython.int = 2 * (node.partners >> first & 1) + 1
        last_dyad: cython.int = node.partners >> last & 1
        if not node.lag:
            node.following, node.lag = self._node(half, node.ends >> first, node.partners >> first), first
        self.nodes[node.following].fresh += fresh
        inverse: cython.double = 1 / self.links.links[node.half, half, first, self.chain]
        dyad: cython.int
        lag: cython.int
        for dyad in range(self.links.members):
            for lag in range(1, first + 1):
                apart: cython.int = reach - last + lag
                chance: cython.double = inverse * self.links.links[node.half, 2 * dyad, lag, self.chain]
                chance *= self.links.links[2 * dyad, half, first - lag, self.chain]
                chance *= self.links.links[2 * last_dyad + 1, 2 * dyad + 1, apart, self.chain]
                gain: cython.double = chance * self.radius
                if not gain * node.weight > self.least:
                    self.dropped += gain * node.weight
                    continue
                new: cython.ulonglong = cython.cast(cython.ulonglong, 1) << reach
                grown: cython.int = self._node(
                    2 * dyad,
                    node.ends >> lag | new | self.implied[last_dyad, dyad, apart, 0],
                    node.partners >> lag | new * dyad | self.implied[last_dyad, dyad, apart, 1],
                )
                if listing:
                    self.choices[self.listed, 0], self.choices[self.listed, 1] = number, grown
                    self.choices[self.listed, 2], self.chances[self.listed] = lag, chance
                    self.listed += 1
                else:
                    self.nodes[grown].fresh += gain * (fresh if gain * earlier > self.least else node.weight)
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _node(self, half: cython.int, ends: cython.ulonglong, partners: cython.ulonglong) -> cython.int:
        """Find it, or add it. A right half that ends now is no longer to come."""
        ends, partners = ends >> 1 << 1, partners >> 1 << 1
        slot: cython.ulonglong = ((ends * _SCATTER ^ partners) + half) * _SCATTER >> 40 & 2 * _MOST_NODES - 1
        while self.slots[slot]:
            node: cython.pointer[Node] = self.nodes + self.slots[slot] - 1
            if node.ends == ends and node.partners == partners and node.half == half:
                return self.slots[slot] - 1
            slot = slot + 1 & 2 * _MOST_NODES - 1
        self.nodes[self.count] = Node(ends, partners, 0, 0, half, self.count, 0, slot)
        self.count += 1
        self.slots[slot] = self.count
        return self.count - 1
