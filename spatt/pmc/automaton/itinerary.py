"""The order in which a recursion reads the segments, whatever the pattern. They are independent (Nuel, 5.4.6).

A *run* is a kind of segment: all those with one length, start and model. A recursion goes backwards from the last
letter, with a value for every state that the rest could start in. So one pass, a *walk*, serves all the runs
that one chain draws: each is read off at a *stop*, once the steps equal its length. A run that several chains draw
has a walk of its own, with a *leg* for each chain. So has a run under a drifting chain; the walks of whole records
that differ only in length, within a band, are a *family*. The *itinerary* is all the walks.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain as flattened
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from spatt.arrays import Bools, Codes, Floats, Ints
from spatt.counting.runs import Run, Runs
from spatt.models.background import Background, DriftingChain, Stretch
from spatt.models.markov import CACHED_TRANSITIONS, ChainStack, MarkovChain, solutions
from spatt.models.model import terms_of
from spatt.pmc.automaton.chain import IN_CONTEXT, Starts

if TYPE_CHECKING:
    from spatt.models.ends.passes import Passes

ORIGIN = -1  # as a leg's chain: a circle passes its origin here
# Guesses: the lengths from which a drifting record's log G is smooth, under a quick and a slow chain.
_BANDS = 64, 512
# The columns of a table of starts are the chain and the position, then those of `Starts.prefixes`.
_CHAIN, _POSITION, _PHASE, _OPENS, _KNOWN, _PREFIX = range(6)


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
        self._passes, chains = passes, background.chains
        self._set_tables()
        self.possible: Codes = np.asarray(self.tables.any(axis=0), np.uint8)
        self._stationary, self.periods = None, np.full(len(chains), background.phases)
        if self.drifts:
            self.periods[:] = [each.period if isinstance(each, MarkovChain) else background.phases for each in chains]
        elif not passes:
            self._stationary, self.periods = solutions(cast("Sequence[MarkovChain]", chains))
        self._lay_out(observed, opens, closes)

    def table(self, chain: int, step: int) -> Floats:
        """That of a walk's step, from 0, under a chain that does not drift."""
        return np.asarray(self.tables[self.table_bounds[chain] + min(step, self.lasting[chain])])

    @cached_property
    def recurrent(self) -> Codes:
        """[chain, context]: whether it is ever reached. No chain may drift or have fitted ends."""
        assert self._stationary is not None
        return np.asarray(self._stationary.reshape(len(self._stationary), -1) > 0, np.uint8)

    @cached_property
    def walks(self) -> list[Walk]:
        """The route, for loops in Python."""
        legs = [Stretch(int(chain), int(length), *drift) for chain, length, *drift in self.route.legs.tolist()]
        stops, walks, first_leg, first_stop = list(map(Stop._make, self.route.stops.tolist())), [], 0, 0
        for end_leg, end_stop, closes, reference, is_circle in self.route.walks.tolist():
            own_legs, own_stops = legs[first_leg:end_leg], stops[first_stop:end_stop]
            walks.append(Walk(own_legs, bool(closes), reference, own_stops, bool(is_circle)))
            first_leg, first_stop = end_leg, end_stop
        return walks

    def _set_tables(self) -> None:
        """A drifting chain has a table for each degree. One with fitted ends has one for each step from the end, up to
        the `lasting` one. Any other has one."""
        chains, passes = self.background.chains, self._passes
        shape = (-1, self.background.phases * self.letters**self.background.order, self.letters)
        if isinstance(chains, ChainStack) and not passes:
            tables, sizes = chains.transitions.reshape(shape), np.ones(len(chains), np.int64)
        elif passes:  # they are large, so each goes straight to its place
            longest = np.ones(len(passes), np.int64)
            np.maximum.at(
                longest, *np.array([(run.place, run.length + run.wrapped_length) for run in self.runs.kinds]).T
            )
            sizes = np.minimum(longest, [each.backward.length for each in passes])
            tables = np.empty((sizes.sum(), *shape[1:]))
            for chain, each, own in zip(chains, passes, np.split(tables, sizes.cumsum()[:-1]), strict=True):
                own[:] = each.tables(terms_of(chain).reshape(each.steps.shape), len(own) - 1).reshape(shape)
        else:
            terms = [terms_of(chain).reshape(shape) for chain in chains]
            tables, sizes = np.concatenate(terms) if len(terms) > 1 else terms[0], np.array(list(map(len, terms)))
        self.lasting: Ints = (sizes - 1) * bool(passes)
        self.drifts = bool((sizes > self.lasting + 1).any())
        self.tables: Floats = np.ascontiguousarray(tables)
        self.table_bounds: Ints = np.append(0, sizes.cumsum())

    def _lay_out(self, observed: bool, opens: bool, closes: bool) -> None:
        """Set the route and the starts. Each run has one stop."""
        runs: Any = Run._make(_table(self.runs.kinds, len(Run._fields), np.int64).T)  # each field is an array
        is_circle = np.asarray(runs.opens_record & runs.closes_record & self.circular, bool)
        closes_record = np.asarray(runs.closes_record & closes & ~is_circle & (runs.wrapped_length == 0), bool)
        starts = self._starts_of(runs, is_circle, observed, opens)
        known = starts[:, _KNOWN].astype(np.int64)
        steps, is_shared = runs.length - known, is_circle | ((runs.place >= 0) & (runs.wrapped_length == 0))

        kinds, legs, leg_ends, references, sizes = [], [], [], [], []
        for family in self._families(np.flatnonzero(~is_shared).tolist()):
            for kind in family:
                run = self.runs.kinds[kind]
                own = self.background.layout.stretches(run.place, run.length)
                starts[kind, :_PHASE] = own[0].chain, own[0].position
                own = _without_first(own, int(known[kind]))
                if run.wrapped_length:
                    wrapped = self.background.layout.stretches(run.wrapped_place, run.wrapped_length)
                    own = [*own, Stretch(ORIGIN, 0), *wrapped]
                steps[kind], phase = own[0].length, (run.phase + known[kind]) % self.background.phases
                references.append((own[0].chain, own[0].position, phase, 0, 0, 0))
                legs += own[::-1]
                leg_ends.append(len(legs))
            kinds += family
            sizes.append(len(family))

        shared, keys = np.flatnonzero(is_shared), 4 * runs.place + 2 * closes_record + is_circle
        shared = shared[np.lexsort((steps[shared], keys[shared]))]
        ends = np.flatnonzero(np.diff(keys[shared], append=-1)) + 1  # of the stops of each walk that they share
        longest = shared[ends - 1]
        shared_legs, shared_references = np.zeros((len(ends), 4)), np.zeros((len(ends), 6))
        shared_legs[:, 0] = shared_references[:, _CHAIN] = runs.place[longest]
        shared_legs[:, 1] = steps[longest]

        distinct, numbers = _distinct(np.vstack([starts, _table(references, 6, float), shared_references]))
        alone = np.array(kinds, np.int64)
        by_walk, by_stop = np.append(alone, longest), np.append(alone, shared)
        walks = [
            np.append(np.array(leg_ends, np.int64), len(legs) + 1 + np.arange(len(ends))),
            np.append(1 + np.arange(len(alone)), len(alone) + ends),
            closes_record[by_walk],
            numbers[len(starts) :],
            is_circle[by_walk],
        ]
        stops = np.stack([steps[by_stop], numbers[by_stop], np.array(self.runs.copies)[by_stop], by_stop], axis=1)
        families = np.append(np.array(sizes, np.int64), np.ones(len(ends), np.int64))
        all_legs = np.vstack([_table(legs, 4, float), shared_legs])
        self.route = Route(np.stack(walks, axis=1), all_legs, stops, families.cumsum().repeat(families))
        self.starts = self._start_laws(distinct)

    def _starts_of(self, runs: Any, is_circle: Bools, observed: bool, opens: bool) -> Floats:
        """A row for each run. One that several chains draw, or that drifts, still lacks its chain and position."""
        order, opened = self.background.order, runs.opens_record * opens
        starts = np.zeros((len(is_circle), 6))
        starts[:, _CHAIN], starts[:, _PHASE], starts[:, _OPENS] = runs.place, runs.phase, opened
        if self._passes:  # the first context is drawn whole, by a law that depends on the letters to come
            known, farthest = np.minimum(runs.length, order), self.lasting
            starts[:, _POSITION], starts[:, _PREFIX] = np.minimum(runs.length - known, farthest[runs.place]), IN_CONTEXT
        else:
            kept = np.minimum(runs.length, self.runs.kept_letters)
            known = np.minimum(kept, np.maximum(order * observed, opened))
            starts[:, _PREFIX] = runs.first_letters // self.letters ** (kept - known) * (known > 0)
        starts[:, _KNOWN] = known
        starts[is_circle, _POSITION:] = 0
        return starts

    def _families(self, kinds: list[int]) -> list[list[int]]:
        """Of the runs that have a walk of their own."""
        layout, families = self.background.layout, defaultdict(list)
        for kind in kinds:
            run = self.runs.kinds[kind]
            family: object = kind
            if layout.drifts and run.opens_record and run.closes_record and (band := bisect(_BANDS, run.length)):
                chain = layout.stretches(run.place, run.length)[0].chain
                family = chain, run.first_letters, run.length % self.background.phases, band
            families[family].append(kind)
        return list(families.values())

    def _start_laws(self, starts: Floats) -> Starts:
        """A segment takes a stationary context from before its start, conditional on ending with the known letters."""
        order, prefixes = self.background.order, starts[:, _PHASE:].astype(np.int64)
        words, (phase, _, known, prefix) = self.letters**order, prefixes.T
        phase = (phase + known) % self.background.phases
        strides = np.where(prefix == IN_CONTEXT, 1, self.letters ** known.clip(0, order))
        owners, contexts, probabilities = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)], [np.zeros(0)]
        for stride in set(strides.tolist()):
            own = np.flatnonzero(strides == stride)
            weights = np.ones((len(own), words // stride))
            at_once = max(1, CACHED_TRANSITIONS // self.possible.size)
            for first in range(0, len(own) if stride < words else 0, at_once):
                part = own[first : first + at_once]
                laws = self._context_laws(starts[part], phase[part]).reshape(len(part), -1, stride)
                weights[first : first + at_once] = laws[np.arange(len(part)), :, prefix[part] % stride]
            weights[~weights.any(axis=1)] = 1
            rows, found = weights.nonzero()
            owners.append(own[rows])
            contexts.append((phase * words + prefix % stride)[own[rows]] + found * stride)
            probabilities.append(weights[rows, found] / weights.sum(axis=1)[rows])
        owner = np.concatenate(owners)
        by_start, bounds = owner.argsort(kind="stable"), np.append(0, np.bincount(owner).cumsum())
        return Starts(prefixes, bounds, np.concatenate(contexts)[by_start], np.concatenate(probabilities)[by_start])

    def _context_laws(self, starts: Floats, phases: Ints) -> Floats:
        """The law of each one's context after its known letters, so in these phases, if nothing were known of those."""
        background, numbers = self.background, starts[:, _CHAIN].astype(np.int64)
        if self._stationary is not None:
            return np.asarray(self._stationary[numbers, phases])
        if self._passes:
            lengths = (starts[:, _KNOWN] + starts[:, _POSITION]).astype(np.int64)
            rows = zip(numbers.tolist(), phases.tolist(), lengths.tolist(), strict=True)
            return np.array([background.first_contexts(chain, self._passes[chain], *rest) for chain, *rest in rows])
        chains = zip([background.chains[number] for number in numbers], starts[:, _POSITION].tolist(), strict=True)
        fixed = [chain.at(position) if isinstance(chain, DriftingChain) else chain for chain, position in chains]
        return np.asarray(solutions(fixed)[0][np.arange(len(fixed)), phases])


def _without_first(stretches: list[Stretch], letters: int) -> list[Stretch]:
    while len(stretches) > 1 and letters >= stretches[0].length:
        letters, stretches = letters - stretches[0].length, stretches[1:]
    chain, length, position, increment = stretches[0]
    return [Stretch(chain, length - letters, position + letters * increment, increment), *stretches[1:]]


def _distinct(rows: Floats) -> tuple[Floats, Ints]:
    """The distinct rows, and the number of each row among them; many times faster than `np.unique` along an axis."""
    order = np.lexsort(rows.T[::-1])
    is_new = np.ones(len(rows), bool)
    is_new[1:] = np.diff(rows[order], axis=0).any(axis=1)
    numbers = np.empty(len(rows), np.int64)
    numbers[order] = is_new.cumsum() - 1
    return rows[order[is_new]], numbers


def _table(rows: Sequence[Sequence[float]], width: int, dtype: type) -> Any:
    """Several times as fast as `np.array` on named tuples."""
    return np.fromiter(flattened.from_iterable(rows), dtype, len(rows) * width).reshape(-1, width)
