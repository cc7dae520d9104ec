"""A list with a pattern on each line: which cell is the pattern, and which its name."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spatt.io.cells import cells_of, delimiter_of
from spatt.patterns.parsing import as_pattern
from spatt.sequences.alphabet import Alphabet

# In a name, `#` needs a blank on each side, so that "#1" and "site #2" stay whole.
_COMMENT = re.compile(r"^((?:[^\t#,;(\"]|\([^#\t]*?\))*)#.*|\s#(?:\s[^\"]*)?$")
# A spreadsheet puts quotes around a comment that has a comma, and may say what its delimiter is.
_IGNORED = re.compile(r'\s*(?:#|"#(?:[^"]|"")*"[\s,;]*$|;(?!.*;\S)|sep=.$)')
# Each by preference: a table of `motif` and `consensus` has its names under the first.
_PATTERN_HEADINGS = ("pattern", "regex", "consensus", "iupac", "sequence", "seq", "site", "kmer", "word", "motif")
_NAME_HEADINGS = ("name", "identifier", "id", "enzyme", "label", "tf", "factor", "gene", "motif", "description")
_TITLE_LINES = 3  # a guess at how many may stand above a header


class Entry(NamedTuple):
    line: int
    text: str
    name: str | None


class Listing(NamedTuple):
    entries: list[Entry]
    has_header: bool
    has_tabs: bool


def listing(lines: Sequence[str], alphabet: Alphabet) -> Listing:
    """Without a header, the pattern is the first cell that is filled, and its name the next."""
    kept = [(number, _COMMENT.sub(r"\1", line)) for number, line in enumerate(lines, 1) if not _IGNORED.match(line)]
    has_tabs = any("\t" in line.strip() for _, line in kept)
    rows = [(number, cells_of(line, "\t" if has_tabs else delimiter_of(line) or "\t")) for number, line in kept]
    rows = [(number, cells) for number, cells in rows if any(cells)]
    for index, (_, cells) in enumerate(rows[: _TITLE_LINES + 1]):
        if (columns := _headed_columns(cells, alphabet)) and (not index or columns[1] is not None):
            return Listing(list(_under_header(rows[index:], *columns)), True, has_tabs)
        if any(as_pattern(cell, alphabet) for cell in cells):
            break
    filled = ((number, [*filter(None, cells), ""]) for number, cells in rows)
    return Listing([Entry(number, cells[0], cells[1] or None) for number, cells in filled], False, has_tabs)


def _headed_columns(cells: list[str], alphabet: Alphabet) -> tuple[int, int | None] | None:
    """The columns of the pattern and of the name, if these cells are a header."""
    # The last word tells: "Recognition site", "motif_name", "ELMIdentifier".
    words = [re.sub(r"^.*[ _.]|(?<=[a-tv-z])s$|^elm|-", "", cell.lower()) for cell in cells]
    pattern = next((words.index(each) for each in _PATTERN_HEADINGS if each in words), None)
    name = next((words.index(each) for each in _NAME_HEADINGS if each in words and words.index(each) != pattern), None)
    if pattern is None:
        return None
    first = next(filter(None, cells))
    # SITE is a peptide too, and a site may be named "EcoRI site".
    is_heading = cells.index(first) == name or (cells.index(first) == pattern and not first.isupper())
    if is_heading or first == "PATTERN" or (cells.index(first) == pattern and name is not None):
        return pattern, name
    if as_pattern(first, alphabet) or not re.fullmatch(r"[A-Za-z _]+", first) or (first.isupper() and len(first) > 3):
        return None
    return pattern, 0 if name is None and pattern else name


def _under_header(rows: list[tuple[int, list[str]]], pattern: int, name: int | None) -> Iterator[Entry]:
    header = rows[0][1]
    if name is None and pattern == 0 and len(header) == 1:
        name = 1
    for number, cells in rows[1:]:
        if cells != header:  # `cat` repeats it
            # R's write.table numbers the rows in a column that has no heading.
            cells = cells[len(cells) == len(header) + 1 and cells[0].isdigit() :] + [""] * (len(header) + 1)
            yield Entry(number, cells[pattern], None if name is None else cells[name] or None)


def doubtful_entry(found: Listing, alphabet: Alphabet) -> Entry | None:
    """One whose second cell is more like a pattern than its first, unless another shows that names come second."""
    doubtful = None
    for entry in found.entries if not found.has_header else ():
        if entry.name is None:
            continue
        first, second = as_pattern(entry.text, alphabet), as_pattern(entry.name, alphabet)
        if second is None or not _is_written_as_a_pattern(entry.name, alphabet):
            if first is not None and _is_written_as_a_pattern(entry.text, alphabet):
                return None
        elif (
            first is None
            or not found.has_tabs  # commas may as well part patterns
            or not _is_written_as_a_pattern(entry.text, alphabet)
            or second.longest > first.longest
            or (entry.text.isalpha() and bool(re.search(r"[\[{(.]", entry.name)))
        ):
            doubtful = doubtful or entry
    return doubtful


def _is_written_as_a_pattern(text: str, alphabet: Alphabet) -> bool:
    """A guess that tells CACGTG from MYC and GATA1, and KDEL from "integrin", though each can be read as a pattern."""
    if re.fullmatch(r"[A-Za-z]+[0-9]+", text) and alphabet.code(text[-1]) is None:
        return False
    if re.search(r"[\[{(]", text):
        return True
    if not alphabet.is_nucleotide:
        return re.sub("x", "", text).isupper() or alphabet.name.lower() != "protein"
    letters = re.sub("[^A-Z]", "", text.upper())
    return 2 * len(re.findall("[ACGTUN]", letters)) >= len(letters) > 3 or not letters.strip("ACGTU")
