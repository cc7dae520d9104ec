"""The file of -C: a label and its count on each line, as SPatt and `spatt count` print them."""

from collections.abc import Sequence

import numpy as np

from spatt.analysis.pipeline.rows import RowSet
from spatt.arrays import Ints
from spatt.counting.words import WordCounts
from spatt.errors import DataError
from spatt.io.files import FilePath, label, read_lines
from spatt.patterns.families import matching_words
from spatt.patterns.pattern import Pattern
from spatt.sequences.alphabet import Alphabet
from spatt.sequences.blocks import GAP


class CountFile:
    def __init__(self, path: FilePath, alphabet: Alphabet) -> None:
        self._source, self._alphabet = label(path), alphabet
        self._counts: dict[bytes | str, int] = {}  # a word by its letters' codes, anything else by its text
        for number, line in read_lines(path):
            fields = line.partition("#")[0].split()
            if fields and fields[:2] not in (["pattern", "observed"], ["pattern", "nobs"]):
                self._add(fields, f"{self._source}, line {number}")
        self._tables = self._complete_tables()

    def observed(self, rows: Sequence[RowSet], both_strands: bool) -> list[Ints]:
        return [
            each.families.total(self._table(each.families.length))
            if each.families is not None
            else np.array([self._count(pattern, both_strands) for pattern in each.patterns])
            for each in rows
        ]

    def sequence_length(self) -> int:
        """The length of the one sequence that holds these words."""
        lengths = {int(table.sum()) + length - 1 for length, table in self._tables.items()}
        if len(lengths) != 1:
            cause = "are of several segments" if lengths else "do not cover all words of a length"
            raise DataError(f"{self._source}: the counts {cause}; give the sequences too")
        return lengths.pop()

    def words(self, longest: int) -> WordCounts:
        """Counts to fit a model on. A length that is not listed comes from the ends of longer words."""
        length = min((length for length in self._tables if length >= longest), default=longest)
        tables = {each: table for each, table in self._tables.items() if each < length}
        return WordCounts.of_tables(self._alphabet.size, tables | {length: self._table(length)})

    def _add(self, fields: list[str], place: str) -> None:
        if len(fields) < 2 or not (fields[1].isascii() and fields[1].isdigit() and len(fields[1]) < 16):
            raise DataError(f"{place}: a line is a word, a tab and its count, as `spatt count` prints them")
        if self._counts.setdefault(self._key(fields[0]), int(fields[1])) != int(fields[1]):
            raise DataError(f"{place}: {fields[0][:40]} is there twice, with different counts; keep one")

    def _key(self, text: str) -> bytes | str:
        codes = text.encode().translate(self._alphabet.codes)
        return text if GAP in codes else codes

    def _complete_tables(self) -> dict[int, Ints]:
        """The counts by word's code, for each length whose words are all listed."""
        by_length: dict[int, list[bytes]] = {}
        for key in self._counts:
            if isinstance(key, bytes):
                by_length.setdefault(len(key), []).append(key)
        return {
            length: np.array([self._counts[word] for word in sorted(words)])
            for length, words in by_length.items()
            if len(words) == self._alphabet.size**length
        }

    def _table(self, length: int) -> Ints:
        if length not in self._tables:
            raise DataError(
                f"{self._source} does not list all {length}-letter words of {self._alphabet.name}; "
                f"write it with `spatt count -l {length}`, without -b"
            )
        return self._tables[length]

    def _count(self, pattern: Pattern, both_strands: bool) -> int:
        """The sum over its words if they are all listed, else its own line."""
        if pattern.shortest == pattern.longest and pattern.longest in self._tables and not pattern.is_anchored:
            return int(self._tables[pattern.longest][matching_words(pattern, self._alphabet.size)].sum())
        text = pattern.label + "|{rc}" * both_strands
        if pattern.mismatches or self._key(text) not in self._counts:
            raise DataError(f"{self._source} has no count for {text}; add its line, or leave out -C")
        return self._counts[self._key(text)]
