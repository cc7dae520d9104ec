"""One row of dyads that overlaps itself too readily for its clusters to be taken by size, such as AAA.(20)AAA.

Each chain's law comes from the heavy paths of a `FrontGraph`. The result is found again with more and more of them. How
far it moves for the weight that was added says how far it would move for the weight that is still left out.
A chain under which a repeat sustains itself has no light paths, and takes its automaton.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import partial

import numpy as np

from spatt.arrays import Complexes, Floats, sums_by
from spatt.counting.runs import RecordShapes
from spatt.patterns.families import WordFamilies
from spatt.pmc.automaton.pattern_laws import PatternLaws
from spatt.pmc.automaton.surrogate import MOST_NODES, surrogate_tail
from spatt.pmc.null import Null, TailKernel
from spatt.pmc.pgf.combined import PresenceLaw, sum_of
from spatt.pmc.pgf.law import Law
from spatt.pmc.pgf.peak import Peak
from spatt.pmc.pgf.small_circle import LARGEST_COUNT, upper_tail
from spatt.pmc.words.dyad_absences import tail_per_mean
from spatt.pmc.words.dyad_clusters import FrontGraph, Paths
from spatt.pmc.words.dyad_segments import PathLaw
from spatt.pmc.words.dyad_tables import DyadTables
from spatt.pmc.words.dyad_terms import RowTerms
from spatt.pmc.words.parts import parts_of

_ERROR = 1e-6  # a bound on the estimate of what the paths left out add to the logarithm of a tail
_LEEWAY = 3  # a bound: so many times more is allowed if no more paths fit, and a score still keeps its promise
_FAR = 3  # a measurement, in σ: only above that is the estimate close enough for the leeway
_MEAN_ERROR = 1e-7  # a bound, likewise, on the share of a mean that is printed
_WIDTH = 4  # a guess: paths are weighed where (angle × σ)² is this
_SLACK = 1.3  # a guess: how much further off than that the saddle point may be
_SUSTAINED = 0.85  # a guess: if z × a repeat's chance is more, light paths may lead to heavy ones
# Guesses at the circle for a small count: so many times 1/σ inside the saddle point, if it is no smaller than the
# next, and if z × a repeat's chance is no more than the last.
_INSIDE, _SMALLEST_CIRCLE, _QUICK = 2.8, 1.2, 0.7
_ABSENCE_RADIUS = 0.7  # a measurement: at y = -1 the paths into a node cancel, so they weigh as at this y
_LEAST_PEAK = 30  # a guess: with a smaller count or variance, terms all round the circle count
_FIRST_SHARE = 1e-6  # a guess: the lightest paths of the first try have this share of log G
_LEAST_FALL, _FIRST_FALL, _MOST_FALL = 4, 10, 100  # guesses: of the weight that is left out, from one try to the next
_MOST_RISE = 3  # a guess: a pace that rises more was small by chance
# Measurements: where y is not positive the paths cancel, and two moves may be smaller than these paces by chance.
_LEAST_PACE, _LEAST_ABSENCE_PACE = 0.1, 0.3
_FALL_POWER = 1.3  # a measurement: the least weight of a path must fall by this power of that
_MOST_NODES = 1 << 20  # a bound on memory, over all the chains
_MOST_WORK = 3e10  # a bound on a try: a minute
_SWEEP_EDGES = 100  # a guess: in a try, a chain may follow so many edges for each unit of its `sweep_work`
_TINY_ANGLE = 2.0**-50  # Im K(θ + iδ) / δ is the mean under the tilt θ
_TILTS = np.sinh(np.arange(-2000, 600) / 128)  # bounds: a long record's log G(0), and a short one's log chance


class RepeatRow:
    """It is asked once, for a `tail` or for its `presence`."""

    def __init__(self, null: Null, tables: DyadTables, family: WordFamilies) -> None:
        self._null, self._tables, self._family = null, tables, family
        self._words = family.words[0], (family.words if family.partners is None else family.partners)[0]
        self._row = RowTerms(tables, 1)
        self._graph = FrontGraph(self._row.links) if self._row.select(*self._words) else None
        self._weights = np.asarray(self._row.weights)
        # Of the tables' chains. Under --start observed, one model has many.
        self._models = np.array([part.chain for part in null.shared(parts_of) or []])
        self._tries: list[tuple[float, float]] = []  # the weight that was left out, and the result
        self._wanted = math.inf  # what the next may leave out
        self._excess = math.inf  # the estimate of the last one's error, over what is allowed
        self._dropped = self._least = self._found_with = math.nan  # see `_next_laws`

    def tail(self, kernel: TailKernel, count: int, upper: bool, exactly: bool, mean: float, variance: float) -> float:
        """What the kernel gives for a plain count, or nan if it is not sure."""
        certain = max(0, mean - variance)  # as a record of one letter adds
        z = max(0, (count - certain) / (mean - certain)) ** min(1, mean / variance)  # about the saddle point
        z *= not (exactly and upper and count == 1)  # which takes only G(0)
        near = min(math.sqrt((z - 1) ** 2 + _WIDTH * z / variance), 1 + z)
        if (limits := self._limits(near, _ERROR * min(1, mean * near))) is None:
            return math.nan

        def by_kernel(law: Law) -> float:
            counts, means, sides = np.array([count]), np.array([mean]), np.array([upper])
            return float(self._null.tails(kernel, law, self._family.span, counts, means, sides)[0])

        invert: Callable[[Law], float] = by_kernel
        circle, widest = 0.0, (1 + limits.min()) * _QUICK / _SUSTAINED
        if exactly and upper and max(1, mean) < count <= LARGEST_COUNT and widest > _SMALLEST_CIRCLE:
            circle = min(max(z * math.exp(-_INSIDE / math.sqrt(count * variance / mean)), _SMALLEST_CIRCLE), widest)
            invert = partial(upper_tail, count=count, radius=circle)
        # Long clumps hold the saddle point nearer than was guessed, so the main chain's limit may yet be enough.
        least_limit = max(z - 1, near / 2)
        if z > 1:
            least_limit = min(least_limit, max(limits[self._weights.sum(axis=0).argmax()], _SMALLEST_CIRCLE - 1))
        if not self._share_out(limits, near, 0 if circle else least_limit):
            return math.nan
        furthest = min(_SLACK * near, limits[self._chains].min())
        is_large = exactly and not circle and upper == (count > mean) and min(count, variance) > _LEAST_PEAK
        peak = Peak(invert, count, variance) if is_large else None
        while laws := self._next_laws():
            law = sum_of([*laws, *self._automata.values()])
            if z > 1 and not (self._tries or circle or _tilted_mean(law, math.log1p(furthest)) > count):
                break
            if math.isnan(tail := peak.tail(law) if peak else math.nan):
                peak = None
                if exactly and count > 1:
                    tail = surrogate_tail(law.value, invert, mean, variance, count, MOST_NODES)
            if not math.isfinite(tail := invert(law) if math.isnan(tail) else tail):
                break
            least_pace = -_LEAST_PACE * math.expm1(tail)
            if circle and limits.min() < z - 1:  # large clusters are weighed too lightly, so take Chernoff's bound too
                bound = math.log(math.expm1(law.value(math.log(circle)).real)) - count * math.log(circle)
                least_pace = max(least_pace, math.exp(bound - tail) / min(1, mean))
            if self._is_enough(tail, _ERROR, least_pace):
                return tail if peak is None or peak.is_confirmed else math.nan
            del law, laws
        else:
            is_far_above = count > mean + _FAR * math.sqrt(variance)
            if self._excess <= _LEEWAY and is_far_above and (peak is None or peak.is_confirmed):
                return self._tries[-1][1]
        return math.nan

    def presence(self, count: int) -> Law | None:
        """The law of the records with an occurrence, finely enough to judge that count of them."""
        runs, trials, weights = self._null.runs, self._null.trials(self._family.span), self._weights.sum(axis=0)
        if tail_per_mean(count, -trials * math.expm1(-weights.sum() / trials), 1, trials) == math.inf:
            return None  # nearly every record holds it
        limits = self._limits(1, _ERROR * min(1, weights.sum() / max(1, count)))
        if runs.records is None or limits is None or not self._share_out(limits, _ABSENCE_RADIUS, 1 / 2):
            return None
        logs, owners = np.zeros(len(runs.kinds), np.complex128), self._tables.runs[:, 0]
        for model, automaton in self._automata.items():
            is_own = np.array([run.place == model for run in runs.kinds])
            if not _find_absences(automaton, own := logs[is_own]):
                return None
            logs[is_own] = own
        while (laws := self._next_laws()) and all(_find_absences(law, logs) for law in laws):
            law = PresenceLaw(_Absences(logs), len(logs), runs.records)
            mean, variance = law.moments()[0]
            if not (pace := tail_per_mean(mean, mean, variance, trials)) < math.inf:
                break
            if not self._tries:
                per_mean = max(pace, _ERROR / (_MEAN_ERROR * mean))
                paces = _absence_paces(logs.real, runs.records, _saddle_point(law, count), per_mean)
            # A light chain may gain no path in any try, though a far tail depends on its records most.
            stakes = sums_by(owners, -paces * logs.real.clip(-1e100), len(weights))[self._chains]
            least_pace = _LEAST_ABSENCE_PACE * (stakes / weights[self._chains].clip(1e-300)).max()
            if self._is_enough(stakes.sum(), _ERROR, least_pace):
                return law
            del laws
        return None

    def _limits(self, near: float, error: float) -> Floats | None:
        """For each chain, the largest y at which no repeat sustains itself. None if the links do not serve."""
        if self._graph is None or not self._row.take_pairs(near, error):
            return None
        chances = np.array([self._row.sustained_chance(chain, chain + 1) for chain in range(len(self._models))])
        return np.asarray(_SUSTAINED / chances.clip(1e-300) - 1)

    def _share_out(self, limits: Floats, near: float, least_limit: float) -> bool:
        """Give the chains their paths or their automata. False if one automaton for all of them is no worse."""
        is_sustained, places = np.isin(self._models, self._models[limits < least_limit]), self._tables.places
        if 2 * places[is_sustained].sum() >= places.sum():
            return False
        self._chains, self._radii = (~is_sustained).nonzero()[0], limits.clip(max=near)
        self._least = _FIRST_SHARE * self._weights.sum() * self._radii[self._chains].min()
        self._automata: dict[int, Law] = {}
        for model in np.unique(self._models[is_sustained & self._weights.any(axis=0)]).tolist():
            family, weights = self._family, self._weights[:, self._models == model].sum(axis=1)
            if family.partners is not None and not weights.all():  # two dyads need far more states than one
                family = family._replace(words=family.words if weights[0] else family.partners, partners=None)
            automaton = PatternLaws(self._null.of_chain(model), family.pattern(0))
            if np.isnan(automaton.means()[0]):
                return False
            self._automata[model] = automaton.law
        return True

    def _next_laws(self) -> list[Law]:
        """Of the chains that take paths; none if those are too many.

        Paths under the `_least` weight are left out. The last that were found left out `_dropped` in all.
        """
        while found := self._paths() or self._fewer_paths():
            self._dropped, self._found_with = sum(paths.dropped for paths in found), self._least
            if self._dropped <= self._wanted:
                break
            self._aim_at(self._wanted)
        work = min(_SWEEP_EDGES * self._tables.sweep_work(len(set(self._words)) == 2), _MOST_WORK / len(self._chains))
        return [PathLaw(self._tables, self._row, chain, found.pop(0), work) for chain in self._chains[: len(found)]]

    def _paths(self) -> list[Paths]:
        assert self._graph is not None
        found, room = [], _MOST_NODES
        for chain in self._chains.tolist():
            paths = self._graph.paths(chain, self._weights[:, chain], self._radii[chain], self._least)
            if paths is None or not math.isfinite(paths.dropped + self._least):
                return []
            if (room := room - len(paths.closings)) < 0:
                return []
            found.append(paths)
        return found

    def _fewer_paths(self) -> list[Paths]:
        """They may still be enough, as the pace is often less than it seemed."""
        while self._tries and self._least * _LEAST_FALL**2 < self._found_with:
            self._least, self._wanted = self._least * _LEAST_FALL, self._tries[-1][0] / 2
            if found := self._paths():
                return found
        return []

    def _is_enough(self, result: float, allowed: float, least_pace: float) -> bool:
        """Whether the last laws gave it within that error. It moves by `least_pace` or more for each unit of weight."""
        self._tries.append((self._dropped, result))
        if not self._dropped:
            return True
        fall: float = _FIRST_FALL
        if len(self._tries) > 2:
            # One move may be small by chance, so the last two count. A pace that has risen may rise as much again.
            weights, moves = np.abs(np.diff(self._tries[-3:], axis=0)).T
            earlier, last = moves / weights
            rise = last / earlier if last < _MOST_RISE * earlier else _MOST_RISE
            self._excess = excess = self._dropped * max(least_pace, earlier, last * rise) / allowed
            if excess <= 1:
                return True
            # If one more try is not enough, it should be as small as the one after it allows.
            fall = min(max(excess if excess < _MOST_FALL else 2 * excess / _MOST_FALL, _LEAST_FALL), _MOST_FALL)
        self._aim_at(self._dropped / fall)
        return False

    def _aim_at(self, wanted: float) -> None:
        """Or rather a little under it, so that the paths seldom have to be found twice."""
        self._wanted = wanted
        self._least *= (0.75 * wanted / self._dropped) ** _FALL_POWER


class _Absences(Law):
    """Each run's log G(0), which is all that `PresenceLaw` asks for."""

    def __init__(self, logs: Complexes) -> None:
        Law.__init__(self, 1)
        self._logs = logs

    def record_runs(self, values: Complexes) -> None:
        values[:] = self._logs

    def evaluate(self, theta: complex) -> complex:
        return 0


def _find_absences(law: Law, logs: Complexes) -> bool:
    law.record_runs(logs)
    return not math.isnan(law.value(-math.inf).real)


def _absence_paces(logs: Floats, records: RecordShapes, tilt: float, per_mean: float) -> Floats:
    """How fast each run's log G(0) moves K at that tilt, and so a tail; and `per_mean` times how fast the mean."""
    absent = np.add.reduceat(logs[records.kinds], records.bounds[:-1]).clip(max=-1e-300)
    tilted = absent - np.logaddexp(absent, tilt + np.log(-np.expm1(absent)))
    paces = records.copies * (abs(math.expm1(tilt)) * np.exp(tilted) + per_mean * np.exp(absent))
    return sums_by(records.kinds, paces.repeat(np.diff(records.bounds)), len(logs))


def _tilted_mean(law: Law, tilt: float) -> float:
    return float(law.value(complex(tilt, _TINY_ANGLE)).imag / _TINY_ANGLE)


def _saddle_point(law: Law, count: int) -> float:
    return float(_TILTS[bisect_left(_TILTS, float(count), hi=len(_TILTS) - 1, key=partial(_tilted_mean, law))])
