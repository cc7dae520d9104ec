"""The tail of one row of dyads that overlaps itself too readily for `dyad_law`, such as AAA.(20)AAA.

Each chain's law comes from the heavy paths of a `FrontGraph`. The tail is found again with more and more of them. How
far it moves for the weight that was added says how far it would move for the weight that is still left out.
A chain under which a repeat sustains itself has no light paths, and takes its automaton.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.patterns.families import WordFamilies
from spatt.pmc.automaton.pattern_laws import PatternLaws
from spatt.pmc.automaton.surrogate import MOST_NODES, surrogate_tail
from spatt.pmc.null import Null, TailKernel
from spatt.pmc.pgf.combined import sum_of
from spatt.pmc.pgf.law import Law
from spatt.pmc.pgf.small_circle import LARGEST_COUNT, upper_tail
from spatt.pmc.words.dyad_clusters import FrontGraph
from spatt.pmc.words.dyad_segments import PathLaw
from spatt.pmc.words.dyad_tables import DyadTables
from spatt.pmc.words.dyad_terms import RowTerms
from spatt.pmc.words.word_form import parts_of

_ERROR = 2e-6  # a bound on the estimate of what the paths left out add to the logarithm of the tail
_WIDTH = 4  # a guess: paths are weighed where (angle × σ)² is this
_SLACK = 1.3  # a guess: how much further off than that the saddle point may be
_SUSTAINED = 0.85  # a guess: if z × a repeat's chance is more, light paths may lead to heavy ones
# Guesses at the circle for a small count: so many times 1/σ inside the saddle point, if it is no smaller than the
# next, and if z × a repeat's chance is no more than the last.
_INSIDE, _SMALLEST_CIRCLE, _QUICK = 2.8, 1.2, 0.7
_FIRST_SHARE = 1e-6  # a guess: the lightest paths of the first try have this share of log G
_LEAST_FALL, _FIRST_FALL, _MOST_FALL = 4, 10, 100  # guesses: of the weight that is left out, from one try to the next
_FALL_POWER = 1.3  # a measurement: the least weight of a path must fall by this power of that
_MOST_NODES = 1 << 20  # a bound on memory, over all the chains
_MOST_WORK = 3e10  # a bound on a try: a minute
_SWEEP_EDGES = 100  # a guess: in a try, a chain may follow so many edges for each unit of its `sweep_work`
_TINY_ANGLE = 2.0**-50  # Im K(θ + iδ) / δ is the mean under the tilt θ


class RepeatRow:
    def __init__(self, null: Null, tables: DyadTables, family: WordFamilies, mean: float, variance: float) -> None:
        """`family` has one row."""
        self._null, self._tables, self._family, self._mean, self._variance = null, tables, family, mean, variance
        self._words = family.words[0], (family.words if family.partners is None else family.partners)[0]
        self._row = RowTerms(tables, 1)
        # Of the tables' chains. Under --start observed, one model has many.
        self._models = np.array([part.chain for part in null.shared(parts_of) or []])
        self._graph: FrontGraph | None = None

    def tail(self, kernel: TailKernel, count: int, upper: bool, exactly: bool) -> float:
        """What the kernel gives, or nan if it is not sure."""
        row, mean, variance, places = self._row, self._mean, self._variance, self._tables.places
        certain = max(0, mean - variance)  # as a record of one letter adds
        z = max(0, (count - certain) / (mean - certain)) ** min(1, mean / variance)  # about the saddle point
        z *= not (exactly and upper and count == 1)  # which takes only G(0)
        near = min(math.sqrt((z - 1) ** 2 + _WIDTH * z / variance), 1 + z)
        if not (row.select(*self._words) and row.take_pairs(near, _ERROR / 2 * min(1, mean * near))):
            return math.nan
        repeats = np.array([row.sustained_chance(chain, chain + 1) for chain in range(len(places))]).clip(1e-300)
        limits = _SUSTAINED / repeats - 1  # of y
        invert: Callable[[Law], float] = partial(self._by_kernel, kernel, count, upper)
        circle = 0.0
        if exactly and upper and max(1, mean) < count <= LARGEST_COUNT and repeats.max() * _SMALLEST_CIRCLE < _QUICK:
            circle = z * math.exp(-_INSIDE / math.sqrt(count * variance / mean))
            circle = min(max(circle, _SMALLEST_CIRCLE), _QUICK / repeats.max())
            invert = partial(upper_tail, count=count, radius=circle)
        is_sustained = np.isin(self._models, self._models[(limits < max(z - 1, near / 2)) & (not circle)])
        if 2 * places[is_sustained].sum() >= places.sum():
            return math.nan
        automata = [self._automaton(model) for model in set(self._models[is_sustained & np.any(row.weights, axis=0)])]
        if any(np.isnan(each.means()[0]) for each in automata):
            return math.nan
        chains = (~is_sustained).nonzero()[0]
        least, wanted = _FIRST_SHARE * mean * min(near, limits[chains].min()), math.inf
        tries: list[tuple[float, float]] = []  # the weight that was left out, and the tail
        while found := self._laws(chains, limits.clip(max=near), least, wanted):
            law, (dropped, least) = sum_of([*found[0], *(each.law for each in automata)]), found[1:]
            if not (tries or circle or z <= 1 or _tilted_mean(law, min(_SLACK * near, *limits[chains])) > count):
                break
            tail = math.nan
            if exactly and count > 1:
                tail = surrogate_tail(law.value, invert, mean, variance, count, MOST_NODES)
            if not math.isfinite(tail := invert(law) if math.isnan(tail) else tail):
                break
            tries.append((dropped, tail))
            error = _error(tries)
            if circle and limits.min() < z - 1:  # large clusters are weighed too lightly, so take Chernoff's bound too
                bound = math.log(math.expm1(law.value(math.log(circle)).real)) - count * math.log(circle)
                error = max(error, dropped * math.exp(bound - tail) / min(1, mean))
            if error <= _ERROR or not dropped:
                return tail
            wanted = dropped / (_FIRST_FALL if len(tries) < 3 else _fall(error / _ERROR))
            least = _lowered(least, wanted / dropped)
            del law, found
        return math.nan

    def _laws(self, chains: Ints, radii: Floats, least: float, wanted: float) -> tuple[list[Law], float, float] | None:
        """Those chains' laws, the weight that they leave out, and the least of a path. None if they are too large."""
        self._graph = graph = self._graph or FrontGraph(self._row.links)
        while True:
            found, room = [], _MOST_NODES
            for chain in chains:
                paths = graph.paths(chain, np.asarray(self._row.weights)[:, chain], radii[chain], least)
                if paths is None or (room := room - len(paths.closings)) < 0:
                    return None
                found.append(paths)
            if (dropped := sum(paths.dropped for paths in found)) <= wanted:
                break
            least = _lowered(least, wanted / dropped)
        work = min(_SWEEP_EDGES * self._tables.sweep_work(len(set(self._words)) == 2), _MOST_WORK / len(chains))
        return [PathLaw(self._tables, self._row, chain, found.pop(0), work) for chain in chains], dropped, least

    def _automaton(self, model: int) -> PatternLaws:
        """Without a dyad that the chain cannot draw, as two need far more states than one."""
        family, weights = self._family, np.asarray(self._row.weights)[:, self._models == model].sum(axis=1)
        if family.partners is not None and not weights.all():
            family = family._replace(words=family.words if weights[0] else family.partners, partners=None)
        return PatternLaws(self._null.of_chain(model), family.pattern(0))

    def _by_kernel(self, kernel: TailKernel, count: int, upper: bool, law: Law) -> float:
        counts, means, sides = np.array([count]), np.array([self._mean]), np.array([upper])
        return float(self._null.tails(kernel, law, self._family.span, counts, means, sides)[0])


def _fall(excess: float) -> float:
    """If one more try is not enough, the next should be as small as the one after it allows."""
    return min(max(excess if excess < _MOST_FALL else 2 * excess / _MOST_FALL, _LEAST_FALL), _MOST_FALL)


def _lowered(least: float, share: float) -> float:
    """The least weight of a path that should leave out a little under that share of what is left out now."""
    return float(least * (0.75 * share) ** _FALL_POWER)


def _tilted_mean(law: Law, y: float) -> float:
    return float(law.value(complex(math.log1p(y), _TINY_ANGLE)).imag / _TINY_ANGLE)


def _error(tries: list[tuple[float, float]]) -> float:
    """Of the last tail. One move may be small by chance, so the larger of the last two counts."""
    if len(tries) < 3:
        return math.inf
    weights, moves = np.abs(np.diff(tries[-3:], axis=0)).T
    return float(tries[-1][0] * (moves / weights).max())
