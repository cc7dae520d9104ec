"""The order in which a recursion reads the segments, whatever the pattern. They are independent (Nuel, 5.4.6).

A *run* is a kind of segment: all those with one length, start and model. A recursion goes backwards from the last
letter, with a value for every state that the rest could start in. So one pass, a *walk*, serves all the runs
that one chain draws: each is read off at a *stop*, once the steps equal its length. A run that several chains draw
has a walk of its own, with a *leg* for each chain. So has a run under a drifting chain; the walks of whole records
that differ only in length, within a band, are a *family*. The *itinerary* is all the walks.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain as flattened
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from spatt.arrays import Codes, Floats, Ints
from spatt.counting.runs import Run, Runs
from spatt.models.background import Background, DriftingChain, Stretch
from spatt.models.markov import CACHED_TRANSITIONS, MarkovChain, solve_together
from spatt.pmc.automaton.chain import IN_CONTEXT, Starts

if TYPE_CHECKING:
    from spatt.models.ends.passes import Passes

ORIGIN = -1  # as a leg's chain: a circle passes its origin here
_BANDS = (
    64,
    512,
)  # guesses: the lengths from which a drifting record's log G is smooth, under a quick and a slow chain


_Start = tuple[int, float, int, bool, int, int]  # the chain and the position, then as in `Starts.prefixes`


class Stop(NamedTuple):
    steps: int  # into the walk's last leg
    start: int
    copies: int
    kind: int  # of run


class Walk(NamedTuple):
    legs: list[Stretch]  # the last letters' first
    closes_record: bool
    reference: int  # a start with no known letters, which the values are kept relative to
    stops: list[Stop]
    is_circle: bool = False  # its stops are circles, and it has one leg


class Route(NamedTuple):
    """Walks as flat arrays, for the kernel."""

    walks: Ints  # [walk, (end of its legs, end of its stops, closes the record, reference, is a circle)]
    legs: Floats  # [leg, the fields of Stretch]
    stops: Ints  # [stop, the fields of Stop]
    family_ends: Ints  # by walk: where its family ends. Most are alone in theirs.


class Itinerary:
    def __init__(
        self,
        background: Background,
        runs: Runs,
        letters: int,
        passes: "Sequence[Passes]",
        *,
        observed: bool,
        opens: bool,
        closes: bool,
        circular: bool,
    ) -> None:
        """`observed` is the start; `opens` and `closes` say whether the patterns have those anchors.

        `passes` has one for each chain, if the background has fitted ends.
        """
        self.background, self.runs, self.letters, self.circular = background, runs, letters, circular
        self._passes, self._observed, self._opens, self._closes = passes, observed, opens, closes
        self._starts: dict[_Start, int] = {}
        self._shared: dict[tuple[int, bool, bool], list[Stop]] = defaultdict(list)
        self._families: dict[object, list[Walk]] = defaultdict(list)
        for kind, (run, copies) in enumerate(zip(runs.kinds, runs.copies, strict=True)):
            self._add(kind, run, copies)
        families = list(self._families.values())
        for (chain, closes_record, is_circle), stops in sorted(self._shared.items()):
            stops.sort()
            leg = Stretch(chain, stops[-1].steps)
            families.append([Walk([leg], closes_record, self._start(leg), stops, is_circle)])
        self.walks = [walk for family in families for walk in family]
        self.route, self.starts = _flattened(families), self._start_laws()
        # A drifting chain has a table for each degree. One with fitted ends has one for each step from the end, up to
        # the `lasting` one. Any other has one.
        shape = (-1, background.phases * letters**background.order, letters)
        tables = [
            (chain.coefficients if isinstance(chain, DriftingChain) else chain.transitions).reshape(shape)
            for chain in background.chains
        ]
        if passes:
            tables = [
                each.tables(plain.reshape(each.steps.shape)).reshape(shape)
                for each, plain in zip(passes, tables, strict=True)
            ]
        self.lasting: Ints = np.array([len(each) - 1 if passes else 0 for each in tables])
        self.tables: Floats = np.ascontiguousarray(np.concatenate(tables) if len(tables) > 1 else tables[0])
        self.table_bounds: Ints = np.cumsum([0, *map(len, tables)])
        self.possible: Codes = np.asarray(self.tables.any(axis=0), np.uint8)
        self.periods: Ints = np.array(
            [
                background.phases if passes or isinstance(chain, DriftingChain) else chain.period
                for chain in background.chains
            ]
        )

    def table(self, chain: int, step: int) -> Floats:
        """That of a walk's step, from 0, under a chain that does not drift."""
        return np.asarray(self.tables[self.table_bounds[chain] + min(step, self.lasting[chain])])

    @cached_property
    def recurrent(self) -> Codes:
        """[chain, context]: whether it is ever reached. No chain may drift."""
        return np.array(
            [cast("MarkovChain", chain).stationary.ravel() > 0 for chain in self.background.chains], np.uint8
        )

    def _add(self, kind: int, run: Run, copies: int) -> None:
        layout, phases = self.background.layout, self.background.phases
        legs = layout.stretches(run.place, run.length)
        if self.circular and run.opens_record and run.closes_record:
            self._shared[run.place, False, True].append(Stop(run.length, self._start(legs[0]), copies, kind))
            return
        opens = self._opens and run.opens_record
        if self._passes:  # the first context is drawn whole, by a law that depends on the letters to come
            known = min(run.length, self.background.order)
            ahead = min(run.length - known, len(self._passes[run.place].after) - 1)
            start = self._start(Stretch(run.place, 0, ahead), run.phase, opens, known, IN_CONTEXT)
        else:
            kept = min(run.length, self.runs.kept_letters)
            known = min(kept, max(self.background.order * self._observed, opens))
            prefix = run.first_letters // self.letters ** (kept - known) if known else 0
            start = self._start(legs[0], run.phase, opens, known, prefix)
        closes = self._closes and run.closes_record
        if run.place >= 0 and not run.wrapped_length:
            self._shared[run.place, closes, False].append(Stop(run.length - known, start, copies, kind))
            return
        legs = _without_first(legs, known)
        if run.wrapped_length:
            legs, closes = [*legs, Stretch(ORIGIN, 0), *layout.stretches(run.wrapped_place, run.wrapped_length)], False
        reference = self._start(legs[0], (run.phase + known) % phases)
        family: object = kind
        if layout.drifts and run.opens_record and run.closes_record and (band := bisect(_BANDS, run.length)):
            family = legs[0].chain, run.first_letters, run.length % phases, band
        self._families[family].append(Walk(legs[::-1], closes, reference, [Stop(legs[0].length, start, copies, kind)]))

    def _start(self, first: Stretch, phase: int = 0, opens: bool = False, known: int = 0, prefix: int = 0) -> int:
        return self._starts.setdefault((first.chain, first.position, phase, opens, known, prefix), len(self._starts))

    def _start_laws(self) -> Starts:
        """A segment takes a stationary context from before its start, conditional on ending with the known letters."""
        order, phases = self.background.order, self.background.phases
        words, keys = self.letters**order, list(self._starts)
        prefixes = _table([key[2:] for key in keys], 4, np.int64)
        phase, _, known, prefix = prefixes.T
        phase, strides = (
            (phase + known) % phases,
            np.where(prefix == IN_CONTEXT, 1, self.letters ** known.clip(0, order)),
        )
        owners, contexts, probabilities = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)], [np.zeros(0)]
        solve_together(self.background.chains)
        for stride in set(strides.tolist()):
            own = np.flatnonzero(strides == stride)
            weights = np.ones((len(own), words // stride))
            for row, law in enumerate(self._context_laws([keys[start] for start in own]) if stride < words else ()):
                weights[row] = law[keys[own[row]][5] % stride :: stride] if stride > 1 else law
            weights[~weights.any(axis=1)] = 1
            rows, found = weights.nonzero()
            owners.append(own[rows])
            contexts.append((phase * words + prefix % stride)[own[rows]] + found * stride)
            probabilities.append(weights[rows, found] / weights.sum(axis=1)[rows])
        owner = np.concatenate(owners)
        by_start, bounds = owner.argsort(kind="stable"), np.append(0, np.bincount(owner).cumsum())
        return Starts(prefixes, bounds, np.concatenate(contexts)[by_start], np.concatenate(probabilities)[by_start])

    def _context_laws(self, starts: list[_Start]) -> Iterator[Floats]:
        """The law of each one's context after its known letters, if nothing were known of those."""
        background = self.background
        at_once = max(1, CACHED_TRANSITIONS // (background.phases * self.letters ** (background.order + 1)))
        for first in range(0, len(starts), at_once):
            part = starts[first : first + at_once]
            chains = [background.chains[start[0]] for start in part]
            fixed = [
                chain.at(start[1]) if isinstance(chain, DriftingChain) else chain
                for chain, start in zip(chains, part, strict=True)
            ]
            solve_together(fixed)
            for chain, (number, position, phase, _, known, prefix) in zip(fixed, part, strict=True):
                phase = (phase + known) % background.phases
                if prefix == IN_CONTEXT:
                    yield background.first_contexts(number, self._passes[number], phase, known + int(position))
                else:
                    yield chain.stationary[phase]


def _without_first(stretches: list[Stretch], letters: int) -> list[Stretch]:
    while len(stretches) > 1 and letters >= stretches[0].length:
        letters, stretches = letters - stretches[0].length, stretches[1:]
    chain, length, position, increment = stretches[0]
    return [Stretch(chain, length - letters, position + letters * increment, increment), *stretches[1:]]


def _flattened(families: list[list[Walk]]) -> Route:
    rows, legs, stops = [], [], []
    for walk in flattened.from_iterable(families):
        legs += walk.legs
        stops += walk.stops
        rows.append((len(legs), len(stops), walk.closes_record, walk.reference, walk.is_circle))
    sizes = np.array([len(family) for family in families], np.int64)
    return Route(
        _table(rows, 5, np.int64), _table(legs, 4, float), _table(stops, 4, np.int64), sizes.cumsum().repeat(sizes)
    )


def _table(rows: Sequence[Sequence[float]], width: int, dtype: type) -> Any:
    """Several times as fast as `np.array` on named tuples."""
    return np.fromiter(flattened.from_iterable(rows), dtype, len(rows) * width).reshape(-1, width)
