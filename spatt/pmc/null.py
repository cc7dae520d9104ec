"""The null hypothesis of one unit at one order, and what a method may ask of the counts' laws under it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np

from spatt import limits
from spatt.arrays import Bools, Floats, Ints
from spatt.counting.rules import Rules
from spatt.counting.runs import Runs
from spatt.counting.words import WordCounts
from spatt.models.background import Background, EndWeights, Layout
from spatt.models.markov import MarkovChain
from spatt.patterns.families import WordFamilies
from spatt.patterns.pattern import Branch, Pattern
from spatt.pmc.clumps import Clumps
from spatt.pmc.mixing import mixing_steps
from spatt.pmc.pgf.law import Law
from spatt.sequences.alphabet import Alphabet

if TYPE_CHECKING:
    from spatt.models.ends.passes import Passes
    from spatt.models.fit.samples import CountsByOrder
    from spatt.pmc.automaton.itinerary import Itinerary

# From a law, and each row's count, mean and whether its upper tail is wanted, to a logarithm; nan if it is not sure.
TailKernel = Callable[[Law, Ints, Floats, Bools], Floats]
LONGEST_REACH = 600  # a guess: if a chain remembers for more letters, automata are quicker than the all-words form
Shared = TypeVar("Shared")


class Null:
    def __init__(
        self,
        alphabet: Alphabet,
        background: Background,
        runs: Runs,
        rules: Rules,
        *,
        observed_start: bool,
        max_states: int,
        max_dfa_states: int | None = None,
        given: tuple[Pattern, int] | None = None,
        fitted_counts: WordCounts | None = None,
        fitted_words: Callable[[], float] = float,
        counts_by_chain: CountsByOrder | None = None,
        sites: Mapping[tuple[Branch, ...], Ints] = {},
    ) -> None:
        """`given` is a pattern and its count. `fitted_counts` are the input's, if the model was fitted on them.

        `fitted_words` gives the number of (m+1)-letter words in the fit, from anywhere.
        """
        self.fitted_words, self.counts_by_chain, self.sites = fitted_words, counts_by_chain, sites
        self.alphabet, self.background, self.runs, self.rules = alphabet, background, runs, rules
        self.observed_start = observed_start and background.order > 0
        self.max_states, self.given, self.fitted_counts = max_states, given, fitted_counts
        self.max_dfa_states = max_dfa_states or max_states
        self._itineraries: dict[tuple[bool, bool], Itinerary] = {}
        self._among = len(background.ends)  # the chains whose passes may be held at the same time
        self._trials: dict[int, int] = {}
        self._shared: dict[object, Any] = {}
        self._mixing: dict[tuple[int, float, int], int | None] = {}

    @property
    def only_chain(self) -> MarkovChain | None:
        chains = self.background.chains
        return (
            chains[0] if len(chains) == 1 and not self.background.ends and isinstance(chains[0], MarkovChain) else None
        )

    def shared(self, make: Callable[[Null], Shared]) -> Shared:
        """What a method computes once for all its batches of rows."""
        found: Shared = self._shared[make] if make in self._shared else self._shared.setdefault(make, make(self))
        return found

    def itinerary(self, opens: bool, closes: bool) -> Itinerary:
        if (opens, closes) not in self._itineraries:
            from spatt.pmc.automaton.itinerary import Itinerary

            self._itineraries[opens, closes] = Itinerary(
                self.background,
                self.runs,
                self.alphabet.size,
                self.shared(Null._passes) if self.background.ends else (),
                observed=self.observed_start,
                opens=opens,
                closes=closes,
                circular=self.rules.circular,
            )
        return self._itineraries[opens, closes]

    def passes(self, chain: int) -> Passes:
        """Under fitted ends."""
        return self.shared(Null._passes)[chain]

    def _passes(self) -> list[Passes]:
        from spatt.models.ends.passes import Passes

        ends, longest = self.background.ends, max(run.length for run in self.runs.kinds)
        # Past the longest segment too, as the all-words form is quicker with the limits.
        beyond = min(LONGEST_REACH, limits.TRANSITIONS // ends[0].steps.size)
        return [Passes(weights, max(longest, beyond), among=self._among) for weights in ends]

    def by_chain(self) -> list[Null]:
        """For each chain that draws some whole runs, those alone, under its stationary law."""
        return [self._alone(number, (), False) for number in sorted(self.shared(Null._kinds_by_place)) if number >= 0]

    def of_chain(self, number: int) -> Null:
        """The runs that it draws whole, which start as they do here. What is computed of them is not kept here."""
        if len(self.background.chains) == 1:
            return self
        return self._alone(number, self.background.ends[number : number + 1], self.observed_start)

    def _kinds_by_place(self) -> dict[int, list[int]]:
        kinds: dict[int, list[int]] = {}
        for kind, run in enumerate(self.runs.kinds):
            kinds.setdefault(run.place, []).append(kind)
        return kinds

    def _alone(self, number: int, ends: Sequence[EndWeights], observed: bool) -> Null:
        own = self.shared(Null._kinds_by_place).get(number, [])
        kinds = [self.runs.kinds[kind]._replace(place=0, wrapped_place=0) for kind in own]
        background = self.background._replace(chains=[self.background.chains[number]], layout=Layout(), ends=ends)
        runs = Runs(kinds, [self.runs.copies[kind] for kind in own], self.runs.kept_letters, None)
        settings: Any = {"max_states": self.max_states, "max_dfa_states": self.max_dfa_states}
        alone = Null(self.alphabet, background, runs, self.rules, observed_start=observed, **settings)
        alone._among = self._among
        return alone

    def mixing_steps(self, chain: int, tolerance: float, most: int = LONGEST_REACH) -> int | None:
        if (key := (chain, tolerance, most)) not in self._mixing:
            found = self.background.chains[chain]
            self._mixing[key] = mixing_steps(found, tolerance, most) if isinstance(found, MarkovChain) else None
        return self._mixing[key]

    def trials(self, shortest: int) -> int:
        """The places where a match so long can end; under --presence, the records that have one."""
        if shortest not in self._trials:
            records = self.runs.records
            places = (
                self.runs.positions(shortest, self.rules)
                if records is None
                else records.copies[self.roomy_records(shortest)]
            )
            self._trials[shortest] = int(places.sum())
        return self._trials[shortest]

    def tails(self, kernel: TailKernel, law: Law, shortest: int, counts: Ints, means: Floats, upper: Bools) -> Floats:
        """What the kernel gives, without a search for the counts that are more than the trials."""
        beyond = counts > self.trials(shortest)
        if not beyond.any():
            return kernel(law, counts, means, upper)
        return np.where(beyond, np.where(upper, -np.inf, 0), kernel(law, counts * ~beyond, means, upper | beyond))

    def roomy_records(self, shortest: int) -> Bools:
        """Under --presence, which shapes of record have room for a match so long."""
        assert self.runs.records is not None
        bounds, kinds, _ = self.runs.records
        return np.add.reduceat(self.runs.positions(shortest, self.rules).sum(axis=1)[kinds], bounds[:-1]) > 0


class CountLaws(Protocol):
    """A batch of rows. A value that a row's limits put out of reach is nan, and `failures` says why."""

    null: Null
    rows: int
    families: WordFamilies | None  # if they are words or dyads of one shape
    shortest: int
    longest: int
    failures: list[Exception]

    @property
    def automata_used(self) -> int:
        """By words that the all-words form did not serve."""
        ...

    def patterns(self) -> Iterator[Pattern]: ...

    def under(self, null: Null) -> CountLaws: ...

    def means(self) -> Floats: ...

    def bare_means(self) -> Floats:
        """The same, for a method that needs nothing else: then no automaton may have to be built."""
        ...

    def variances(self) -> Floats: ...

    def clumps(self) -> list[tuple[slice, Clumps]]: ...

    def tails(self, kernel: TailKernel, counts: Ints, upper: Bools, exactly: bool) -> Floats:
        """What the kernel gives. Where it fails, an impossible count gets -inf, and if `exactly` others recurse."""
        ...
