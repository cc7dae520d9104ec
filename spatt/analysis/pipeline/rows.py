"""Consecutive rows of a table that are counted and judged alike. The other steps know only `RowSet`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from spatt import limits
from spatt.arrays import Ints
from spatt.counting.rules import Rules
from spatt.counting.words import WordCounts
from spatt.patterns.families import WordFamilies
from spatt.patterns.pattern import Pattern
from spatt.sequences.blocks import Block

if TYPE_CHECKING:
    from spatt.pmc.null import CountLaws, Null


class RowCounter(Protocol):
    """Takes the blocks of one stream in order."""

    def add(self, block: Block) -> None: ...
    def counts(self) -> Ints: ...


class Piece(NamedTuple):
    rows: RowSet
    observed: Ints


class RowSet(ABC):
    labels: WordFamilies | Sequence[str]
    size: int
    unlisted = 0  # how many more rows it stands for: see `pieces`
    shortest: int | Ints  # each row's shortest match, or one length for all
    longest: int | Ints
    default_order = 1
    families: WordFamilies | None = None  # if the rows are all the words or dyads of a shape
    patterns: Sequence[Pattern] = ()  # if they are not

    @property
    def least_length(self) -> int:
        return int(np.min(self.shortest))

    @cached_property
    def span(self) -> int:
        return int(np.max(self.longest))

    @property
    def typed(self) -> Sequence[Pattern]:
        """The `patterns`, unless they are a table's words, which have no anchors and one length."""
        return () if isinstance(self.labels, WordFamilies) else self.patterns

    def word_length(self, rules: Rules) -> int:
        """The length of the words whose plain counts give those of the rows; 0 if they need `counters`."""
        is_words = isinstance(self.labels, WordFamilies) and not (rules.renewal or rules.presence)
        return self.span if is_words else 0

    @abstractmethod
    def traits(self) -> Iterator[tuple[str, str]]:
        """What a method may have no formula for, each with the label of a row that has it."""

    @abstractmethod
    def counters(self, rules: Rules) -> Sequence[RowCounter]: ...

    @abstractmethod
    def observed(self, counters: Sequence[RowCounter], words: WordCounts | None, rules: Rules) -> Ints:
        """The rows' counts, once the stream is read."""

    def pieces(self, counters: Sequence[RowCounter], words: WordCounts | None, rules: Rules) -> Iterator[Piece]:
        """The `unlisted` rows that are to be judged, in order, once the stream is read."""
        return iter(())

    @abstractmethod
    def laws(
        self, nulls: Mapping[int, Null], orders: int | Ints, counts: Ints, threads: int, needs_law: bool
    ) -> Iterator[CountLaws]:
        """Consecutive batches of rows, each under the null of its order. See `Method` for `needs_law`."""

    def one_by_one(self) -> RowSet:
        """The same rows, with a batch of laws for each of the `patterns`."""
        return self

    def _in_phase(self, words: WordCounts | None, rules: Rules) -> Ints:
        assert words is not None
        return in_phase(words.of_length(self.span), rules)


def in_phase(by_phase: np.ndarray, rules: Rules) -> np.ndarray:
    """The counts that the rules take, of a table [phase, word]."""
    is_sum = rules.phase is None and rules.phases > 1
    return np.asarray(by_phase.sum(axis=0, dtype=np.int64) if is_sum else by_phase[rules.phase or 0])


class WordSet(RowSet):
    families: WordFamilies

    def __init__(self, families: WordFamilies, labels: Sequence[str] | None = None, default_order: int = 1) -> None:
        self.families, self.labels, self.default_order = families, labels or families, default_order
        self.size, self.shortest, self.longest = len(families.words), families.span, families.span

    def take(self, rows: Ints) -> WordSet:
        return WordSet(self.families.take(rows))

    def traits(self) -> Iterator[tuple[str, str]]:
        if self.families.gap:
            yield "a spacer", self.families.pattern(0).label

    def counters(self, rules: Rules) -> Sequence[RowCounter]:
        from spatt.counting.spaced import SpacedWordCounter

        return [SpacedWordCounter(self.families, rules)]

    def observed(self, counters: Sequence[RowCounter], words: WordCounts | None, rules: Rules) -> Ints:
        return counters[0].counts() if counters else self.families.total(self._in_phase(words, rules))

    def laws(
        self, nulls: Mapping[int, Null], orders: int | Ints, counts: Ints, threads: int, needs_law: bool
    ) -> Iterator[CountLaws]:
        from spatt.pmc.words.word_laws import word_batches

        return word_batches(nulls[int(orders)], self.families, counts, threads, needs_law)


class PatternSet(RowSet):
    def __init__(self, patterns: Sequence[Pattern], letters: int, words: WordSet | None = None) -> None:
        """If the patterns are `words` with mismatches, they keep those words' labels and default order."""
        self.patterns, self.size, self._letters = patterns, len(patterns), letters
        lengths = [(each.shortest, each.longest) for each in patterns] if words is None else [(words.span,) * 2]
        self.shortest, self.longest = np.broadcast_to(lengths, (self.size, 2)).T.copy()
        self.labels = [pattern.label for pattern in patterns] if words is None else words.labels
        self.default_order = 1 if words is None else words.default_order
        self._are_neighbourhoods = isinstance(self.labels, WordFamilies) and patterns[0].mismatches == 1

    def one_by_one(self) -> RowSet:
        from copy import copy

        rows = copy(self)
        rows._are_neighbourhoods = False
        return rows

    def traits(self) -> Iterator[tuple[str, str]]:
        for pattern, varies in zip(self.typed, np.less(self.shortest, self.longest), strict=False):
            if pattern.is_anchored:
                yield "< or >", pattern.label
            if varies:
                yield "several lengths", pattern.label

    @cached_property
    def _scanners(self) -> tuple[list[Callable[[Rules], RowCounter]], Ints]:
        """What makes each counter, and each pattern's place among their concatenated counts."""
        if isinstance(self.labels, WordFamilies):
            from spatt.counting.near_words import NearWordCounter

            return [partial(NearWordCounter, self.labels, self.patterns[0].mismatches)], np.arange(self.size)
        makers: list[Callable[[Rules], RowCounter]] = []
        listed = np.empty(0, np.int64)
        if self.size > limits.LONG_LIST:
            from spatt.counting.word_lists import WordListCounter, word_lists

            lists = word_lists(self.patterns, self._letters)
            makers += [partial(WordListCounter, each, self._letters) for each in lists]
            listed = np.concatenate([listed, *(each.members for each in lists)])
        others = np.delete(np.arange(self.size), listed)
        if len(others):
            from spatt.counting.occurrences import OccurrenceCounter
            from spatt.patterns.matching import scanners

            matchers, places = scanners([self.patterns[place] for place in others.tolist()], self._letters)
            makers += [partial(OccurrenceCounter, matcher) for matcher in matchers]
            others = others[places.argsort()]
        return makers, np.concatenate([listed, others]).argsort()

    def counters(self, rules: Rules) -> Sequence[RowCounter]:
        return [make(rules) for make in self._scanners[0]]

    def observed(self, counters: Sequence[RowCounter], words: WordCounts | None, rules: Rules) -> Ints:
        if counters:
            return np.concatenate([counter.counts() for counter in counters])[self._scanners[1]]
        from spatt.counting.neighbours import counts_within

        assert isinstance(self.labels, WordFamilies)
        return counts_within(self.labels, self._in_phase(words, rules), self.patterns[0].mismatches)

    def laws(
        self, nulls: Mapping[int, Null], orders: int | Ints, counts: Ints, threads: int, needs_law: bool
    ) -> Iterator[CountLaws]:
        if self._are_neighbourhoods and not np.ptp(orders):
            from spatt.pmc.words.neighbourhoods import Neighbourhoods
            from spatt.pmc.words.word_laws import word_batches

            assert isinstance(self.labels, WordFamilies)
            yield from word_batches(
                nulls[int(np.max(orders))], Neighbourhoods(*self.labels), counts, threads, needs_law
            )
            return
        from spatt.pmc.automaton.pattern_laws import PatternLaws

        for pattern, order in zip(self.patterns, np.full(self.size, orders).tolist(), strict=True):
            yield PatternLaws(nulls[order], pattern, threads if self.size == 1 else 1)
