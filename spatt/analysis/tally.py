"""The one pass over a unit's letters, which feeds every counter that its rows and its model need."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from spatt.analysis.options import CountOptions
from spatt.analysis.rows import Rows
from spatt.arrays import Ints
from spatt.counting.rules import Rules
from spatt.counting.words import WordCounts
from spatt.errors import UsageError
from spatt.patterns.families import WordFamilies
from spatt.sequences.blocks import Block
from spatt.workers import feed

if TYPE_CHECKING:
    from spatt.counting.occurrences import OccurrenceCounter
    from spatt.counting.spaced import SpacedWordCounter

Consumer = tuple[Callable[[Block], object], bool]  # and whether it takes blocks in order
_SMALL_BLOCK = 1 << 15  # handing one to a thread would cost more than counting it


def counting_rules(options: CountOptions, phases: int) -> Rules:
    phase = options.get("phase")
    if phase is not None and (phases == 1 or phase > phases):
        raise UsageError(f"--phase {phase} needs --phases, of at least {max(phase, 2)}")
    flags = (options.get("renewal", False), options.get("presence", False), options.get("circular", False))
    return Rules(*flags, phases, None if phase is None else phase - 1)


class Tally:
    """What is to be counted. Several threads may count units at once."""

    def __init__(self, rows: Sequence[Rows], letters: int, rules: Rules, fitted_length: int = 0) -> None:
        self._rows, self._letters, self._rules = rows, letters, rules
        self._longest_word = max([fitted_length, *(each.longest for each in rows if self._is_in_word_counts(each))])
        self.history = max([1, fitted_length - 1, *(each.longest - 1 for each in rows)])
        self._automata = []  # for each group of rows: its lanes, and where each pattern is in them
        if any(each.patterns for each in rows):
            from spatt.patterns.nfa import Nfa, lanes

            for each in rows:
                # A lane without optional positions runs three times as fast, so keep those that have them together.
                patterns = () if self._is_in_word_counts(each) else each.patterns
                order = np.argsort([pattern.shortest < pattern.longest for pattern in patterns], kind="stable")
                ordered = [patterns[index] for index in order.tolist()]
                self._automata.append(([Nfa(lane, letters) for lane in lanes(ordered)], np.argsort(order)))

    def count(
        self, blocks: Iterable[Block], threads: int, others: Sequence[Consumer] = ()
    ) -> tuple[list[Ints], WordCounts | None]:
        """The observed counts of each group of rows, and the words."""
        rules, consumers = self._rules, list(others)
        words = WordCounts(self._letters, self._longest_word, rules.phases, threads) if self._longest_word else None
        if words is not None:
            consumers.append((words.add, False))
        counters = [self._counters(index) for index in range(len(self._rows))]
        consumers += [(counter.add, True) for group in counters for counter in group]
        feed(blocks, consumers, threads, lambda block: len(block.codes) < _SMALL_BLOCK)
        observed = []
        for index, (each, group) in enumerate(zip(self._rows, counters, strict=True)):
            if group:
                counts = np.concatenate([counter.counts() for counter in group])
                observed.append(counts[self._automata[index][1]] if each.patterns else counts)
            else:
                assert words is not None and isinstance(each.labels, WordFamilies)
                by_phase = words.of_length(each.labels.length)
                in_phase = (
                    by_phase.sum(axis=0) if rules.phase is None and rules.phases > 1 else by_phase[rules.phase or 0]
                )
                if each.patterns:
                    from spatt.counting.neighbours import counts_within

                    observed.append(counts_within(each.labels, in_phase, each.patterns[0].mismatches))
                else:
                    observed.append(each.labels.total(in_phase))
        return observed, words

    def _is_in_word_counts(self, rows: Rows) -> bool:
        return isinstance(rows.labels, WordFamilies) and not (self._rules.renewal or self._rules.presence)

    def _counters(self, index: int) -> list["OccurrenceCounter | SpacedWordCounter"]:
        rows = self._rows[index]
        if self._is_in_word_counts(rows):
            return []
        from spatt.counting.occurrences import OccurrenceCounter
        from spatt.counting.spaced import SpacedWordCounter

        if isinstance(rows.subjects, WordFamilies):
            return [SpacedWordCounter(rows.subjects, self._rules)]
        return [OccurrenceCounter(nfa, self._rules) for nfa in self._automata[index][0]]
