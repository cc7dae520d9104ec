"""Words that are too many to list before the input is read. They come afterwards, a piece at a time."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from spatt import limits
from spatt.analysis.pipeline.job import CountJob, RowOptions
from spatt.analysis.pipeline.rows import Piece, RowCounter, WordSet, in_phase
from spatt.arrays import Ints
from spatt.counting.long_words import LongWordCounter, partners_of
from spatt.counting.rules import Rules
from spatt.counting.words import WordCounts
from spatt.errors import LimitError, UsageError
from spatt.patterns.families import WordFamilies
from spatt.sequences.alphabet import Alphabet

if TYPE_CHECKING:
    from spatt.pmc.null import CountLaws, Null

_ROWS_IN_A_PIECE = 1 << 18  # a bound on memory
_NEED_EVERY_WORD = ("mismatches", "synonymous", "count_file", "nobs")


def in_pieces(job: RowOptions, alphabet: Alphabet, length: int, both_strands: bool) -> WordSet | None:
    """The set of the words of that length, unless the job needs them all listed."""
    given, none = job.named(), np.empty(0, np.int64)
    shape = WordFamilies(alphabet, length, none, none if both_strands else None)
    obstacle = next((job.flag(name) for name in _NEED_EVERY_WORD if name in given), None)
    obstacle = obstacle or (None if isinstance(job, CountJob) else "this subcommand")
    if not _is_long(alphabet, length):
        is_filtered = given.get("min_count") or any(name in given for name in ("top", "max_pvalue", "max_qvalue"))
        return None if obstacle or not is_filtered or "renewal" in given or "presence" in given else TableWords(shape)
    longest = min(limits.LONG_WORD, 64 // (alphabet.size - 1).bit_length())  # a code has 64 bits
    too_many = f"{alphabet.size}^{length} words are more than the limit of {limits.WORDS:,}"
    if length > longest:
        raise LimitError(f"{too_many}; lower -l (with --min-count, to {longest} letters of {alphabet.name} at most)")
    if obstacle:
        raise LimitError(
            f"{too_many} for {obstacle}; lower -l, or find the frequent ones with spatt count --min-count "
            "and give them to -P"
        )
    if not given.get("min_count"):
        raise LimitError(f"{too_many}; lower -l, or add --min-count 2 to take only the words seen so often")
    if given.get("variance") == "martingale":
        raise UsageError(f"--variance martingale cannot take words of {length} letters: use --variance conditional")
    lengths = sum(_is_long(alphabet, each) and each in job.length for each in range(longest + 1))
    return SeenWords(shape, given["min_count"], limits.LETTERS_FOR_LONG_WORDS // lengths)


def _is_long(alphabet: Alphabet, length: int) -> bool:
    return length > limits.LONG_WORD or alphabet.size**length > limits.WORDS


class _Unlisted(WordSet):
    """Its own `families` have no rows."""

    def __init__(self, shape: WordFamilies) -> None:
        super().__init__(shape)
        alphabet, words = shape.alphabet, shape.alphabet.size**shape.length
        if shape.partners is not None:
            middles = sum(code == partner for code, partner in enumerate(alphabet.complement or ()))
            words = (words + alphabet.size ** (shape.length // 2) * middles ** (shape.length % 2)) // 2
        self.unlisted = words

    def observed(self, counters: Sequence[RowCounter], words: WordCounts | None, rules: Rules) -> Ints:
        return np.empty(0, np.int64)

    def _with(self, words: Ints) -> WordFamilies:
        shape = self.families
        return shape._replace(words=words, partners=None if shape.partners is None else partners_of(shape, words))


class SeenWords(_Unlisted):
    """Long words. Only those seen at least `least` times are rows, but all count as tests."""

    def __init__(self, shape: WordFamilies, least: int, most_letters: int) -> None:
        super().__init__(shape)
        self._least, self._most_letters = min(least, most_letters + 1), most_letters

    def word_length(self, rules: Rules) -> int:
        return 0

    def counters(self, rules: Rules) -> Sequence[Any]:
        return [LongWordCounter(self.families, rules, self._most_letters)]

    def pieces(self, counters: Sequence[Any], words: WordCounts | None, rules: Rules) -> Iterator[Piece]:
        for seen, counts in counters[0].seen(self._least, _ROWS_IN_A_PIECE):
            yield Piece(WordSet(self._with(seen)), counts)


class TableWords(_Unlisted):
    """All the words of a large table of counts, of which few will be printed."""

    def pieces(self, counters: Sequence[RowCounter], words: WordCounts | None, rules: Rules) -> Iterator[Piece]:
        assert words is not None
        table = in_phase(words.compact(self.span), rules)
        largest = int(table.max())
        for first in range(0, len(table), _ROWS_IN_A_PIECE):
            families = self._with(np.arange(first, min(first + _ROWS_IN_A_PIECE, len(table))))
            if families.partners is not None:
                families = families.take(np.flatnonzero(families.words <= families.partners))
            counts = table[families.words].astype(np.int64)
            if families.partners is not None:
                counts += table[families.partners] * (families.partners != families.words)
            yield Piece(_Slice(families, largest), counts)


class _Slice(WordSet):
    """It is computed as finely as the whole table would be."""

    def __init__(self, families: WordFamilies, largest_count: int) -> None:
        super().__init__(families)
        self._largest_count = largest_count

    def take(self, rows: Ints) -> WordSet:
        return _Slice(self.families.take(rows), self._largest_count)

    def laws(
        self, nulls: Mapping[int, "Null"], orders: int | Ints, counts: Ints, threads: int, needs_law: bool
    ) -> Iterator["CountLaws"]:
        return super().laws(nulls, orders, np.maximum(counts, self._largest_count), threads, needs_law)
