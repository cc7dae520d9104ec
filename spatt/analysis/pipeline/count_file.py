"""The file of -C: a label and its count on each line, as SPatt and `spatt count` print them."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from spatt.analysis.pipeline.rows import RowSet
from spatt.arrays import Ints
from spatt.counting.rules import Rules
from spatt.counting.runs import Runs
from spatt.counting.words import WordCounts
from spatt.errors import DataError
from spatt.io.cells import cells_of, delimiter_of
from spatt.io.files import FilePath, label, read_lines
from spatt.patterns.families import matching_words
from spatt.patterns.pattern import Pattern
from spatt.sequences.alphabet import Alphabet
from spatt.sequences.blocks import GAP

_LAYOUT = "a line is a word, a tab and its count, as `spatt count` prints them"
_COUNT_HEADINGS = ("observed", "nobs", "count")
_DIGITS = 15  # a bound: a float holds so many exactly


class CountFile:
    def __init__(self, path: FilePath, alphabet: Alphabet) -> None:
        self._source, self._alphabet = label(path), alphabet
        self._counts: dict[bytes | str, int] = {}  # a word by its letters' codes, anything else by its text
        for number, text, cell in _labelled_cells(path):
            self._add(text, cell, number)
        self._tables = self._complete_tables()

    def observed(self, rows: Sequence[RowSet], both_strands: bool) -> list[Ints]:
        return [
            each.families.total(self._table(each.families.length))
            if each.families is not None
            else np.array([self._count(pattern, both_strands) for pattern in each.patterns])
            for each in rows
        ]

    def check_totals(self, runs: Runs) -> None:
        """Refuse counts that cannot be those of these segments. A gap under the total's root moves no score much."""
        totals = Counter[int]()
        for key, count in self._counts.items():
            if isinstance(key, bytes):
                totals[len(key)] += count
        for length, total in sorted(totals.items()):
            positions = int(runs.positions(length, Rules()).sum(axis=1) @ runs.copies)
            if (abs(total - positions) if length in self._tables else total - positions) > math.sqrt(positions):
                raise DataError(
                    f"{self._source} counts {total:,} words of {length} letter(s), and the input has {positions:,}; "
                    "count the same letters, with the same --regions, --feature and --mask-lower, or leave out -C"
                )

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

    def _add(self, text: str, cell: str, line: int) -> None:
        if (count := _count_in(cell)) is None:
            cause = f"{cell[:20]!r} is not a count in full; save it as plain digits" if cell[:1].isdigit() else _LAYOUT
            raise DataError(f"{self._source}, line {line}: {cause}")
        if self._counts.setdefault(self._key(text), count) != count:
            raise DataError(f"{self._source}, line {line}: {text[:40]} is there twice, with different counts; keep one")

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


def _labelled_cells(path: FilePath) -> Iterator[tuple[int, str, str]]:
    """Each row's line, label and count. A header says where these are; without one they come first."""
    text, count, width = 0, 1, 0
    for number, line in read_lines(path):
        if not any(cells := _cells(line)):
            continue
        if not cells[-1].isdigit():
            headings = [cell.lower() for cell in cells]
            if "pattern" in headings and (heading := next((one for one in _COUNT_HEADINGS if one in headings), None)):
                text, count, width = headings.index("pattern"), headings.index(heading), len(cells)
                continue
        if len(cells) != width:
            cells = list(filter(None, cells))  # tabs that line columns up
        if len(cells) == width + 1 > 1 and cells[0].isdigit() and not cells[1].isdigit():
            del cells[0]  # R's write.table numbers the rows in a column that has no heading
        elif len(cells) > max(width, 2) and width and delimiter_of(line) == ",":
            raise DataError(f"{label(path)}, line {number}: more cells than headings; save counts as plain digits")
        yield (number, cells[text], cells[count]) if len(cells) > max(text, count) else (number, "", "")


def _cells(line: str) -> list[str]:
    if ("#" in line or "=" in line) and not (line := re.sub(r'^\s*"?#.*|(?<=[0-9])\s*#.*|^sep=.$', "", line)):
        return []
    if delimiter := delimiter_of(line.strip(" ")):
        return cells_of(line, delimiter)
    return cells_of(re.sub(" +", " ", line.strip()), " ")


def _count_in(cell: str) -> int | None:
    """438, 438.0, R's 1e+05, and 12,345. None for what may be rounded, as 1.23E+05, or a fraction, as 1.234."""
    if not cell.isdigit():
        if re.fullmatch(r"[1-9][0-9]{0,2}(?:[,'’ \u00a0\u202f][0-9]{3})+", cell):
            cell = re.sub("[^0-9]", "", cell)
        elif found := re.fullmatch(r"[0-9](?:\.([0-9]+))?[eE]\+?([0-9]{1,2})", cell):
            decimals, power = found[1] or "", int(found[2])
            # R chooses this form only where it is exact and the shorter.
            if (len(decimals) >= power or not decimals.strip("0") or len(cell) <= power + 1) and not float(cell) % 1:
                cell = f"{float(cell):.0f}"
        elif not re.fullmatch(r"[1-9][0-9]{0,2}\.000", cell):
            cell = re.sub(r"[.,]0+$", "", cell)
    return int(cell) if cell.isascii() and cell.isdigit() and len(cell) <= _DIGITS else None
