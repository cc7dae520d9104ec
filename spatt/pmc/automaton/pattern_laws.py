"""The law of any one pattern's count, through its automaton.

A tail is sought by a list of attempts, from the quickest to the surest. Each gives a number that it can vouch for, or
gives up. Only when the last gives up has the tail failed: it is then nan, and `failures` says why.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import lru_cache, partial
from typing import TypeVar

import numpy as np

from spatt.arrays import Bools, Floats, Ints, sums_by
from spatt.counting.rules import Rules
from spatt.errors import LimitError, NothingUsable
from spatt.limits import SMALLEST_MEAN, too_rare
from spatt.patterns.families import WordFamilies
from spatt.patterns.matching import matcher_of
from spatt.patterns.pattern import Pattern
from spatt.pmc.automaton.chain import pattern_chain
from spatt.pmc.automaton.chain_law import PATIENT_WORK, Budget, ChainLaw
from spatt.pmc.automaton.cluster_graph import ClusterGraph, cluster_graph
from spatt.pmc.automaton.dfa import Dfa, minimal_dfa
from spatt.pmc.automaton.overlaps import chain_clumps
from spatt.pmc.automaton.recursion import Extremes, Probabilities, Recursion
from spatt.pmc.automaton.series import Series
from spatt.pmc.automaton.shares import MANY_WALKS, SharedOut
from spatt.pmc.automaton.surrogate import MOST_NODES, surrogate_tail
from spatt.pmc.clumps import Clumps, no_clumps
from spatt.pmc.null import Null, TailKernel
from spatt.pmc.pgf.combined import PresenceLaw
from spatt.pmc.pgf.law import Law

Result = TypeVar("Result")
_LARGEST_SERIES = 3000  # a guess at the largest count that is worth a `Series`
# Evaluations of G for one tail. An inversion was measured to take about 25; the rest are guesses from that. Long clumps
# of overlapping occurrences put a pole of G near the saddle point, and then it takes far more, or never ends.
_USUAL_POINTS, _HINDERED_POINTS, _PATIENT_POINTS = 30, 60, 200
_LONGEST_QUICK_AUTOMATON = 16  # a guess: up to so many letters, a mean is no quicker without one
_COSTLY_POINT = 2e5  # measured: the work of a value of G from which a surrogate's own overhead is repaid
_SLOWEST_NODE = 4  # a guess: a value that takes so many times the usual work is near a singularity
_TRIFLING_WORK = 1e8  # a guess: a twentieth of a second
_KEPT_AUTOMATA, _KEPT_STATES = 1024, 512  # bounds on memory: 45 MB for proteins
_ANY_WIDTH = "; spatt compare takes a matrix of any width, and so does sspatt for plain counts"


class GaveUp(Enum):
    NOT_APPLICABLE = auto()
    UNSURE = auto()  # its own check of accuracy failed, or its budget ran out
    OVER_LIMIT = auto()  # and `failures` says which


Answer = float | GaveUp  # of an attempt at one tail: its logarithm, or why there is none


def _answer(log: float) -> Answer:
    return log if log == log else GaveUp.UNSURE


def _automaton(patterns: Sequence[Pattern], letters: int, rules: Rules, max_states: int) -> tuple[Dfa, bool, bool]:
    """The DFA, and whether it minds a record's start, and its end."""
    matcher = matcher_of(patterns, letters)
    return minimal_dfa(matcher, rules, max_states), matcher.opens_record, matcher.closes_record


@lru_cache(maxsize=_KEPT_AUTOMATA)
def _small_automaton(
    patterns: tuple[Pattern, ...], letters: int, rules: Rules, max_states: int
) -> tuple[Dfa, bool, bool] | None:
    """Every unit of a batch needs the same. None if it is too large to keep."""
    try:
        return _automaton(patterns, letters, rules, min(max_states, _KEPT_STATES))
    except LimitError:
        return None


class PatternLaws:
    """`CountLaws` of one row. `tails` takes any number of counts for it."""

    def __init__(self, null: Null, pattern: Pattern, threads: int = 1) -> None:
        self.null, self.shortest, self.longest = null, pattern.shortest, pattern.longest
        self.families: WordFamilies | None = None
        self.rows, self.automata_used = 1, 0
        self.failures: list[Exception] = []
        self._pattern, self._threads = pattern, threads
        self._moments: Floats | None = None

    def patterns(self) -> Iterator[Pattern]:
        yield self._pattern

    def under(self, null: Null) -> "PatternLaws":
        return PatternLaws(null, self._pattern)

    def means(self) -> Floats:
        return self._both_moments()[:, 0]

    def bare_means(self) -> Floats:
        if self._has_quicker_mean():
            from spatt.pmc.window_mean import window_mean

            if (mean := window_mean(self.null, self._pattern)) is not None:
                return np.array([mean])
        return self.means()

    def _has_quicker_mean(self) -> bool:
        """Than its automaton's, perhaps."""
        return self._pattern.sites is not None or self.longest > _LONGEST_QUICK_AUTOMATON

    def variances(self) -> Floats:
        return self._both_moments()[:, 1]

    def clumps(self) -> list[tuple[slice, Clumps]]:
        if np.isnan(self.means()[0]):
            return []
        clumps = self._within_limits(self._clumps, None)
        return [] if clumps is None else [(slice(0, 1), clumps)]

    def tails(self, kernel: TailKernel, counts: Ints, upper: Bools, exactly: bool) -> Floats:
        mean, logs, pending = self.means()[0], np.full(len(counts), np.nan), list(range(len(counts)))
        if np.isnan(mean):
            return logs
        if self.null.given is not None and self.variances()[0] == 0:  # the count of --given decides this one
            return np.where(np.where(upper, counts <= mean.round(), counts >= mean.round()), 0, -np.inf)
        # Above the mean, a lower tail is what the next count's upper tail leaves.
        series = self._series(counts[0] + 1 - upper[0]) if exactly and len(counts) == 1 and counts[0] > mean else None
        series_work = series.work() if series else np.inf
        has_surrogate = exactly and self._has_surrogate(counts)
        quick, patient = self._budgets(series_work, len(counts))
        attempts: list[Callable[[Ints, Bools], Iterable[Answer]]] = [
            partial(self._by_surrogate, kernel if has_surrogate else None, series_work),
            # What defeats a surrogate hinders an inversion too.
            partial(self._by_series, series if has_surrogate else None, _PATIENT_POINTS * self._chain_law.point_work),
            partial(self._by_kernel, kernel, quick),
            partial(self._by_series, series if series_work / self.longest < patient.work else None, patient.work),
            partial(map, self._by_extremes),
            partial(self._by_kernel, kernel, patient),
            partial(map, partial(self._within_limits, self._by_recursion, GaveUp.OVER_LIMIT, exactly)),
        ]
        for attempt in attempts:
            answers = dict(zip(pending, attempt(counts.take(pending), upper.take(pending)), strict=True))
            for index, answer in answers.items():
                logs[index] = np.nan if isinstance(answer, GaveUp) else answer
            if not (pending := [index for index, answer in answers.items() if isinstance(answer, GaveUp)]):
                break
        return logs

    def _budgets(self, series_work: float, tails: int) -> tuple[Budget, Budget]:
        """For the kernel's first and second attempts. The cheaper the series, the sooner the first yields to it."""
        point_work = self._chain_law.usual_steps * self._chain.size * self.null.alphabet.size
        most = PATIENT_WORK + _PATIENT_POINTS * point_work * tails
        tight_work = series_work / self.longest  # the clumps that hinder a kernel most let a series converge soonest
        first = most if tight_work > most else max(_HINDERED_POINTS * point_work, tight_work / 4, _TRIFLING_WORK)
        return Budget(-1 if series_work < _USUAL_POINTS * point_work else first, hasty=True), Budget(most, hasty=False)

    def _has_surrogate(self, counts: Ints) -> bool:
        """It serves one tail of a costly law. A count of 0 or 1 takes one value of G in any case."""
        law = self._chain_law
        return bool(self.law is law and law.point_work >= _COSTLY_POINT and len(counts) == 1 and counts[0] > 1)

    def _by_surrogate(
        self, kernel: TailKernel | None, other_work: float, counts: Ints, upper: Bools
    ) -> Iterable[Answer]:
        if kernel is None:
            return [GaveUp.NOT_APPLICABLE] * len(counts)
        law = self._chain_law
        nodes = int(min(MOST_NODES, other_work / law.point_work))

        def log_pgf(theta: complex) -> complex:
            budget = Budget(_SLOWEST_NODE * law.point_work, hasty=True)
            return complex(law.within(budget, partial(law.joint, theta, np.zeros(1, complex)))[0])

        def invert(surrogate: Law) -> float:
            return float(self.null.tails(kernel, surrogate, self.shortest, counts, self.means(), upper)[0])

        return [_answer(surrogate_tail(log_pgf, invert, self.means()[0], self.variances()[0], counts[0], nodes))]

    def _by_kernel(self, kernel: TailKernel, budget: Budget, counts: Ints, upper: Bools) -> Iterable[Answer]:
        """From the generating function: by inversion, or by the approximation that is asked for."""
        means = self.means().repeat(len(counts))
        work = partial(self.null.tails, kernel, self.law, self.shortest, counts, means, upper)
        return map(_answer, self._chain_law.within(budget, work).tolist())

    def _by_series(self, series: Series | None, work: float, counts: Ints, upper: Bools) -> Iterable[Answer]:
        if series is None:
            return [GaveUp.NOT_APPLICABLE] * len(counts)
        log = series.log_tail(work)
        return [_answer(log if upper[0] else float(np.log1p(-np.exp(log))))]

    def _by_extremes(self, count: int, upper: bool) -> Answer:
        """A tail is empty, or certain, if the count is beyond the largest or the smallest that can occur."""
        sign = 1 if upper else -1
        with suppress(LimitError):
            if sign * count > self._extreme(sign):
                return -np.inf
            if -sign * count >= self._extreme(-sign):
                return 0.0
        return GaveUp.NOT_APPLICABLE

    def _by_recursion(self, exactly: bool, count: int, upper: bool) -> Answer:
        if not exactly:
            raise LimitError("this approximation cannot be computed for it; use spatt exact")
        law = self._whole_law(int(count) + 2)
        return min(0.0, float(np.logaddexp.reduce(law[count:] if upper else law[: count + 1])))

    def _series(self, count: int) -> Series | None:
        null, mean = self.null, self.means()[0]
        if null.given is not None or null.rules.presence or not 0 < mean < count <= _LARGEST_SERIES or count < 2:
            return None
        steps = int(count) * self._pattern.longest + self._chain_law.usual_steps
        if steps * mean > 3 * null.trials(self.shortest):  # a frequent pattern's quotients would cancel
            return None
        soonest = 2 * self._pattern.longest + self._chain_law.usual_steps // 2
        return Series(self._chain, self._itinerary, int(count), mean, (soonest, steps))

    def _within_limits(self, work: Callable[..., Result], otherwise: Result, *arguments: object) -> Result:
        try:
            return work(*arguments)
        except LimitError as error:
            # Without its traceback, which would keep the automaton in memory.
            cure = "" if self._pattern.sites is None else _ANY_WIDTH
            self.failures.append(LimitError(f"pattern {self._pattern.label!r}: {error}{cure}"))
            return otherwise

    def _both_moments(self) -> Floats:
        if self._moments is None:
            self._moments = self._within_limits(self._build, np.full((self.rows, 2), np.nan))
        return self._moments

    def _build(self) -> Floats:
        """Build the chain and its law, and return [[mean, variance]]."""
        null = self.null
        patterns = [self._pattern] if null.given is None else [self._pattern, null.given[0]]
        self._embed(patterns)
        self.law = self._assemble(max([pattern.longest for pattern in patterns]))
        moments: Floats = self.law.moments()
        if moments[0, 0] != moments[0, 0]:
            law = np.exp(self._whole_law(most + 1)) if (most := int(self._extreme(1))) else np.ones(1)
            counts = np.arange(len(law))
            moments[0] = law @ counts, law @ (counts - law @ counts) ** 2
        if moments[0, 0] < SMALLEST_MEAN and (moments[0, 0] > 0 or self._has_underflowed()):
            raise too_rare()
        return moments

    def _has_underflowed(self) -> bool:
        """Whether a mean of 0 is that of a pattern that can occur."""
        if not (self._chain.finals() | self._chain.finals(at_end=True)).any():
            return False
        # The count of --given may rule out a pattern, but does not make it so many times rarer.
        if self.null.given is not None and self._chain_law.moments()[0, 0] > SMALLEST_MEAN**0.5:
            return False
        return self._extreme(1) > 0

    def _embed(self, patterns: list[Pattern]) -> None:
        null, found = self.null, None
        if all(isinstance(pattern.branches, tuple) for pattern in patterns):
            found = _small_automaton(tuple(patterns), null.alphabet.size, null.rules, null.max_dfa_states)
        self._dfa, opens, closes = found or _automaton(patterns, null.alphabet.size, null.rules, null.max_dfa_states)
        self._itinerary = null.itinerary(opens, closes)
        self._chain = pattern_chain(
            self._dfa, self._itinerary.possible, self._itinerary.starts, null.rules.circular, null.max_states
        )

    def _assemble(self, longest: int) -> Law:
        null = self.null
        self._chain_law: ChainLaw | SharedOut
        is_plain = null.given is None and not (null.rules.presence or null.rules.circular)
        if is_plain and len(self._itinerary.route.walks) >= MANY_WALKS:
            self._chain_law = SharedOut(self._chain, self._itinerary, longest, self._cluster_graph(), self._threads)
            return self._chain_law
        law = self._chain_law = ChainLaw(self._chain, self._itinerary, longest, self._cluster_graph())
        if null.given is not None:
            from spatt.pmc.automaton.given import GivenLaw, JointCounts, JointPresence
            from spatt.pmc.automaton.joint_presence import joint_chances

            joint: JointCounts | JointPresence = JointCounts(law)
            if (records := null.runs.records) is not None:
                joint = JointPresence(joint_chances(law, null.runs, self._presences), records.copies)
            given, count = null.given
            return GivenLaw(joint, count, given.longest, null.trials(given.shortest))
        return law if null.runs.records is None else PresenceLaw(law, len(null.runs.kinds), null.runs.records)

    def _cluster_graph(self) -> ClusterGraph | None:
        return cluster_graph(self._dfa, self._chain, self._itinerary) if self.null.given is None else None

    def _extreme(self, sign: int) -> float:
        """The largest possible value of sign × count; with --given, a bound on it."""
        runs, given = self.null.runs, self.null.given

        def by_run(arithmetic: Extremes) -> Floats:
            found = Recursion(self._chain, self._itinerary, arithmetic).by_run(self._itinerary.walks)
            return np.array([found[kind][0, 0] for kind in range(len(runs.kinds))])

        if runs.records is not None:
            bounds, kinds, copies = runs.records
            return float(np.sign(np.add.reduceat(by_run(Extremes(sign))[kinds], bounds[:-1])) @ copies)
        alone = float(by_run(Extremes(sign)) @ runs.copies)
        if given is None:
            return alone
        return min(alone, float(by_run(Extremes(sign, -sign)) @ runs.copies) + sign * given[1])

    def _whole_law(self, counts: int) -> Floats:
        """The logarithms of P(N = n) for n < counts - 1, then of the rest."""
        runs, given = self.null.runs, self.null.given
        arithmetic = Probabilities(max(2, counts), 1 if given is None else given[1] + 2)
        whole = Recursion(self._chain, self._itinerary, arithmetic)
        if runs.records is None:
            by_run = whole.by_run(self._itinerary.walks)
            law = whole.of_total((by_run[kind], copies) for kind, copies in enumerate(runs.copies))
        else:
            records = self._presences(np.arange(len(runs.records.copies)))
            room = [(0, size - min(size, 2)) for size in arithmetic.shape]
            padded = (np.pad(record, room, constant_values=-np.inf) for record in records)
            law = whole.of_total(zip(padded, runs.records.copies.tolist(), strict=True))
        if given is None:
            return law[:, 0]
        if law[:, given[1]].max() == -np.inf:
            raise NothingUsable(
                f"the model cannot give {given[0].label!r} its count of {given[1]}; add a --pseudocount"
            )
        return arithmetic.normalised(law[:, given[1]])

    def _presences(self, records: Ints) -> Iterator[Floats]:
        """By the recursion, those records' laws in logarithms, as [holds the pattern, holds that of --given]."""
        assert self.null.runs.records is not None
        bounds, kinds, _ = self.null.runs.records
        shapes = [kinds[bounds[record] : bounds[record + 1]].tolist() for record in records]
        wanted = {kind for shape in shapes for kind in shape}
        walks = (each._replace(stops=[at for at in each.stops if at.kind in wanted]) for each in self._itinerary.walks)
        presence = Recursion(self._chain, self._itinerary, Probabilities(2, 1 if self.null.given is None else 2))
        by_run = presence.by_run(walk for walk in walks if walk.stops)
        return (presence.of_total((by_run[kind], 1) for kind in shape) for shape in shapes)

    def _clumps(self) -> Clumps:
        null = self.null
        if null.rules.renewal or null.rules.presence:
            return no_clumps(1)
        starts, reference = self._itinerary.starts, self._itinerary.walks[0].reference
        entries = slice(starts.bounds[reference], starts.bounds[reference + 1])
        start = sums_by(self._chain.start_states[entries], starts.probabilities[entries], self._chain.size)
        table = self._itinerary.tables[0]
        return chain_clumps(self._dfa, self._chain, table, start, self._pattern.longest, null.max_states)
