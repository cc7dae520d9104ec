"""Files of patterns: a list or a table, FASTA, PROSITE's prosite.dat, or the word families of R'MES."""

import re
import warnings
from collections.abc import Iterable, Iterator

from spatt.errors import DataError, SpattWarning, UsageError
from spatt.io.files import FilePath, label, read_lines
from spatt.io.misplaced import other_format
from spatt.patterns.columns import doubtful_entry, listing
from spatt.patterns.parsing import as_pattern, parse_pattern
from spatt.patterns.pattern import Pattern, distinct
from spatt.sequences.alphabet import Alphabet

_PROSITE_ENTRY = re.compile(r"^\s*ID\s+\S+;\s+[A-Z]+\.", re.MULTILINE)
# A title that ends with `#`; then the numbers of families, of words in each, and of letters in a word.
_FAMILIES_HEAD = re.compile(r"(?!\s*#[ \t]*[0-9])[^#]*#\s*([0-9]{1,9})\s+([0-9]{1,9})\s+([0-9]{1,9})(?!\S)")
_NARROWEST_FASTA = 40  # a guess: no program wraps its lines sooner


def read_patterns(path: FilePath, alphabet: Alphabet, lines: Iterable[tuple[int, str]] | None = None) -> list[Pattern]:
    """`lines` are the file's, if it has been read."""
    reader = _Reader(path, alphabet, read_lines(path) if lines is None else lines)
    text = "\n".join(line.strip() for line in reader.lines)
    if _PROSITE_ENTRY.search(text):
        patterns = list(reader.prosite_entries())
    elif head := _FAMILIES_HEAD.match(text):
        patterns = list(reader.families(head))
    else:
        patterns = reader.fasta_or_list(text)
    if not patterns:
        raise DataError(f"{label(path)}: there is no pattern in it; write one on each line")
    return patterns


class _Reader:
    def __init__(self, path: FilePath, alphabet: Alphabet, lines: Iterable[tuple[int, str]]) -> None:
        self.path, self.alphabet = path, alphabet
        self.lines = [line for _, line in lines]

    def place(self, number: int) -> str:
        return f"{label(self.path)}, line {number}"

    def parse(self, number: int, text: str, name: str | None = None, prosite: bool = False, cure: str = "") -> Pattern:
        try:
            return parse_pattern(text, self.alphabet, name, prosite)
        except UsageError as error:
            raise type(error)(f"{self.place(number)}: {error}{cure}") from None

    def fasta_or_list(self, text: str) -> list[Pattern]:
        first = next((line for line in text.split("\n") if line[:1] not in "#;"), "")
        # Words with their counts are no BED file, nor are digits a matrix if they are letters.
        is_pattern = re.match(r"[A-Za-z]{2,}\t[0-9]", first) and as_pattern(first.split()[0], self.alphabet)
        if not is_pattern and self.alphabet.code("0") is None and (found := other_format(text)):
            raise DataError(f"{label(self.path)}: this is {found.as_list}")
        return list(self.records() if first.startswith(">") else self.listed())

    def listed(self) -> Iterator[Pattern]:
        found = listing(self.lines, self.alphabet)
        if entry := doubtful_entry(found, self.alphabet):
            raise UsageError(
                f"{self.place(entry.line)}: the name seems to come first, as {entry.name!r} reads as a pattern; "
                "head the columns 'name' and 'pattern', in the order that they have, and give each pattern a line"
            )
        for number, text, name in found.entries:
            cure = "; in a list, a line is a pattern, then a tab before its name if it has one"
            yield self.parse(number, text, name, cure=cure if re.search(r"[\s,;]", text) else "")

    def records(self) -> Iterator[Pattern]:
        """FASTA: a pattern is named by its header's first word."""
        records: list[tuple[int, str, list[str]]] = []
        for number, line in enumerate(map(str.strip, self.lines), 1):
            if line.startswith(">"):
                records.append((number, line[1:], []))
            elif line[:1] not in "#;":
                records[-1][2].append(line)
        for number, header, lines in records:
            if re.search(r"<mismatch=[1-9]", header):
                raise DataError(f"{self.place(number)}: leave out <mismatch=…>, and give --mismatches for all patterns")
            if lines[1:] and len(lines[0]) < _NARROWEST_FASTA and lines[0].isalpha():
                doubt = "the lines of this record are joined into one pattern; for several, give each a header"
                warnings.warn(f"{self.place(number)}: {doubt}", SpattWarning, stacklevel=1)
            yield self.parse(number + bool(lines), "".join(lines), next(iter(header.split()), None))

    def prosite_entries(self) -> Iterator[Pattern]:
        name, text, first = "", "", 0
        for number, line in enumerate([*self.lines, "//"], 1):
            kind, content = line.strip()[:2], line.strip()[2:].strip()
            if kind in ("ID", "//") and text:
                if not text.endswith("."):
                    raise DataError(f"{self.place(first)}: this pattern has no final full stop; is the file cut short?")
                yield self.parse(first, text, name or None, prosite=True)
                name = text = ""
            if kind == "ID":
                name = content.partition(";")[0]
            elif kind == "PA":
                text, first = text + content, first if text else number

    def families(self, head: re.Match[str]) -> Iterator[Pattern]:
        families, size, length = map(int, head.groups())
        first = head[0].count("\n") + 1
        lines = enumerate(head.string[head.end() :].split("\n"), first)
        tokens = [(number, token) for number, line in lines for token in line.split()]
        if not size or len(tokens) != families * (size + 1):
            raise DataError(
                f"{self.place(first)}: {families} families of a name and {size} words are announced, "
                f"but {len(tokens)} names and words follow"
            )
        for start in range(0, len(tokens), size + 1):
            (_, name), *members = tokens[start : start + size + 1]
            for number, word in members:
                if len(word) != length:
                    raise DataError(f"{self.place(number)}: {word!r} does not have the {length} letters announced")
            branches = distinct(branch for member in members for branch in self.parse(*member).branches)
            yield Pattern("|".join(word for _, word in members), branches, name=name)
