"""Files of patterns: a plain list, PROSITE's prosite.dat, or the word families of R'MES."""

import re
from collections.abc import Iterable, Iterator

from spatt.errors import DataError, UsageError
from spatt.io.files import FilePath, label, read_lines
from spatt.patterns.parsing import parse_pattern
from spatt.patterns.pattern import Pattern, distinct
from spatt.sequences.alphabet import Alphabet

_PROSITE_ENTRY = re.compile(r"^\s*ID\s+\S+;\s+[A-Z]+\.", re.MULTILINE)
# A title that ends with `#`; then the numbers of families, of words in each, and of letters in a word.
_FAMILIES_HEAD = re.compile(r"(?!\s*#[ \t]*[0-9])[^#]*#\s*([0-9]{1,9})\s+([0-9]{1,9})\s+([0-9]{1,9})(?!\S)")
# In a name, `#` needs a space after it or a tab before it, so that "site #2" stays whole.
_COMMENT = re.compile(r"^;.*|^([^\t#]*)#.*|\t\s*#.*|\s#(?:\s.*)?$")


def read_patterns(path: FilePath, alphabet: Alphabet, lines: Iterable[tuple[int, str]] | None = None) -> list[Pattern]:
    """`lines` are the file's, if it has been read."""
    reader = _Reader(path, alphabet, read_lines(path) if lines is None else lines)
    text = "\n".join(reader.lines)
    if _PROSITE_ENTRY.search(text):
        patterns = list(reader.prosite_entries())
    elif head := _FAMILIES_HEAD.match(text):
        patterns = list(reader.families(head))
    else:
        patterns = list(reader.listed())
    if not patterns:
        raise DataError(f"{label(path)}: there is no pattern in it; write one on each line")
    return patterns


class _Reader:
    def __init__(self, path: FilePath, alphabet: Alphabet, lines: Iterable[tuple[int, str]]) -> None:
        self.path, self.alphabet = path, alphabet
        self.lines = [line.strip() for _, line in lines]

    def place(self, number: int) -> str:
        return f"{label(self.path)}, line {number}"

    def parse(self, number: int, text: str, name: str | None = None, prosite: bool = False, cure: str = "") -> Pattern:
        try:
            return parse_pattern(text, self.alphabet, name, prosite)
        except UsageError as error:
            raise type(error)(f"{self.place(number)}: {error}{cure}") from None

    def listed(self) -> Iterator[Pattern]:
        for number, line in enumerate(self.lines, 1):
            text, _, name = map(_unquoted, _COMMENT.sub(r"\1", line).partition("\t"))
            if text and (text.lower(), name.lower()) != ("pattern", "name"):
                cure = "; a line is a pattern, then a tab before its name if it has one"
                yield self.parse(number, text, name or None, cure=cure if re.search(r"[\s,;]", text) else "")

    def prosite_entries(self) -> Iterator[Pattern]:
        name, text, first = "", "", 0
        for number, line in enumerate([*self.lines, "//"], 1):
            kind, content = line[:2], line[2:].strip()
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


def _unquoted(cell: str) -> str:
    """Spreadsheets put quotes around a cell that holds a comma."""
    quoted = re.fullmatch(r'"((?:[^"]|"")*)"', cell := cell.strip())
    return quoted[1].replace('""', '"').strip() if quoted else cell
