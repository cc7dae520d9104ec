"""The one pass over a unit's letters, which feeds every counter that its rows and its model need."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from spatt.analysis.pipeline.job import CountingOptions, SequenceOptions
from spatt.analysis.pipeline.rows import Piece, RowSet
from spatt.arrays import Ints
from spatt.counting.rules import Rules
from spatt.counting.words import WordCounts
from spatt.errors import UsageError
from spatt.sequences.blocks import Block
from spatt.workers import feed

Consumer = tuple[Callable[[Block], object], bool]  # and whether it takes blocks in order
_SMALL_BLOCK = 1 << 15  # measured: handing one to a thread would cost more than counting it


def counting_rules(job: CountingOptions, phases: int) -> Rules:
    if job.phase is not None and (phases == 1 or job.phase > phases):
        raise UsageError(f"--phase {job.phase} needs --phases, of at least {max(job.phase, 2)}")
    circular = job.circular and not job.part(SequenceOptions).has_parts
    return Rules(job.renewal, job.presence, circular, phases, None if job.phase is None else job.phase - 1)


class Counts(NamedTuple):
    observed: list[Ints]  # by set of rows
    words: WordCounts | None
    pieces: dict[int, Iterator[Piece]]  # of the sets that have unlisted rows, by their number


class Tally:
    """What is to be counted. Several threads may count units at once."""

    def __init__(self, rows: Sequence[RowSet], letters: int, rules: Rules, fitted_length: int = 0) -> None:
        self._rows, self._letters, self.rules = rows, letters, rules
        self._longest_word = max([fitted_length, *(each.word_length(rules) for each in rows)])
        self.history = max([1, fitted_length - 1, *(each.span - 1 for each in rows)])

    def count(
        self, blocks: Iterable[Block], threads: int, others: Sequence[Consumer] = ()
    ) -> tuple[list[Ints], WordCounts | None]:
        """`take`, where all the rows are listed."""
        return self.take(blocks, threads, others)[:2]

    def take(self, blocks: Iterable[Block], threads: int, others: Sequence[Consumer] = ()) -> Counts:
        rules, consumers = self.rules, list(others)
        words = WordCounts(self._letters, self._longest_word, rules.phases, threads) if self._longest_word else None
        if words is not None:
            consumers.append((words.add, False))
        counters = [() if each.word_length(rules) else each.counters(rules) for each in self._rows]
        consumers += [(counter.add, True) for own in counters for counter in own]
        feed(blocks, consumers, threads, lambda block: len(block.codes) < _SMALL_BLOCK)
        sets = list(zip(self._rows, counters, strict=True))
        pieces = {number: each.pieces(own, words, rules) for number, (each, own) in enumerate(sets) if each.unlisted}
        return Counts([each.observed(own, words, rules) for each, own in sets], words, pieces)
