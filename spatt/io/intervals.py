"""The lines of BED, narrowPeak, GFF3 and GTF files. Positions come out as BED has them: from 0, without the end."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from spatt.errors import DataError

_POSITION = re.compile("[0-9]{1,18}")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+[.,]?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|inf")
# Only those that are used, as the rest are most of a line.
_GTF_ATTRIBUTE = re.compile(
    r'; *(gene_id|transcript_id|protein_id|locus_tag|name|part|transl_table|Is_circular) +(?:"([^"]*)"|([^\s;"]+))'
)
_GTF_START = re.compile(r'\s*[^\s;="]+ +[^\s=]')
_STRANDS = {"+": "+", "-": "-", ".": ".", "?": ".", "*": ".", "": "."}


class Lines:
    """The numbered lines of a file of any size, as far as a FASTA section. `sequences` then gives that."""

    def __init__(self, chunks: Iterable[bytes], source: str) -> None:
        self.source = source  # the file, as messages call it
        self._chunks = iter(chunks)
        self._fasta: bytes | None = None

    def __iter__(self) -> Iterator[tuple[int, str]]:
        number, held = 0, b""
        for chunk in chain(self._chunks, [None]):
            lines = (held + (chunk or b"")).splitlines(keepends=True)
            held = lines.pop() if lines and chunk is not None else b""
            for index, line in enumerate(lines):
                number += 1
                if line.startswith((b">", b"##FASTA")):
                    self._fasta = b"".join([*lines[index:], held])
                    return
                # Files joined by `cat` have byte-order marks inside.
                text = line.decode(errors="backslashreplace").removeprefix("\ufeff").rstrip()
                if "\0" in text:
                    raise self.error(number, "this is binary data; give a plain text file")
                if text:
                    yield number, text

    def sequences(self) -> Iterator[bytes] | None:
        return None if self._fasta is None else chain([self._fasta], self._chunks)

    def error(self, line: int, cause: str) -> DataError:
        return DataError(f"{self.source}, line {line}: {cause}")


class BedLine(NamedTuple):
    record: str
    start: int
    end: int
    name: str
    more: list[str]  # the columns from the score on
    line: int


def bed_lines(lines: Lines, numbered: Iterable[tuple[int, str]] | None = None) -> Iterator[BedLine]:
    """`numbered` stands for the lines, if some have been looked at."""
    for number, text in lines if numbered is None else numbered:
        fields = list(map(str.strip, text.lstrip().split("\t")))
        if len(fields) < 4:
            fields = text.split()
        if not _has_positions(fields) or fields[0].startswith("#"):
            if is_comment(text):
                continue
            if "abs_summit" in fields:
                raise lines.error(number, "this table of MACS counts from 1; give its .narrowPeak file instead")
            raise lines.error(
                number,
                "BED has a record, a start and an end, with tabs between and plain whole numbers, "
                f"unlike {text[:50]!r}; a heading needs '#' before it",
            )
        yield BedLine(fields[0], int(fields[1]), int(fields[2]), "".join(fields[3:4]), fields[4:], number)
    if lines.sequences() is not None:
        raise DataError(f"{lines.source}: holds FASTA; give a file of intervals alone")


def is_comment(text: str) -> bool:
    """Or a line of settings for a genome browser."""
    fields = text.split(None, 3)
    return not fields or fields[0][0] == "#" or (fields[0] in ("track", "browser") and not _has_positions(fields))


def _has_positions(fields: list[str]) -> bool:
    return len(fields) >= 3 and bool(_POSITION.fullmatch(fields[1]) and _POSITION.fullmatch(fields[2]))


def bed_strand(bed: BedLine, lines: Lines) -> str:
    """'+', '-', or '.' for none. A sixth column may be the user's own, but a strand elsewhere must not be lost."""
    strand = "".join(bed.more[1:2])
    if strand not in ("+", "-") and ("+" in (bed.name, *bed.more[:1]) or "-" in (bed.name, *bed.more[:1])):
        raise lines.error(bed.line, "a strand belongs in the sixth column, after a name and a score; '.' means none")
    if strand in ("-1", "\u2212", "\u2013") or strand.lower() in ("minus", "reverse"):
        raise lines.error(bed.line, f"the strand is {strand!r}; write + or -")
    return _STRANDS.get(strand, ".")


def bed_summit(bed: BedLine, lines: Lines) -> int | None:
    """narrowPeak's tenth column counts from the peak's start, and is -1 for no summit. IDR adds columns after it."""
    if len(bed.more) < 6 or bed.more[1] not in _STRANDS:
        return None
    offset, has_scores = bed.more[5], all(map(_NUMBER.fullmatch, bed.more[2:5]))
    is_bed12 = len(bed.more) > 7 and bed.more[7].partition(",")[0] == "0"  # its first block starts there
    if offset == "-1" or is_bed12 or not (has_scores or (len(bed.more) == 6 and _POSITION.fullmatch(offset))):
        return None
    if not _POSITION.fullmatch(offset) or bed.start + int(offset) > bed.end:
        cure = "give the summit's distance from the start, or keep six columns to take the middle"
        raise lines.error(bed.line, f"narrowPeak's tenth column is {offset!r}, which is no place in the peak; {cure}")
    return bed.start + int(offset)


class GffLine(NamedTuple):
    record: str
    type: str
    start: int
    end: int
    strand: str  # '+', '-' or '.'
    phase: int
    text: str  # of the attributes, which most lines need not have read
    line: int

    @property
    def is_gtf(self) -> bool:
        return bool(_GTF_START.match(self.text))

    def attributes(self) -> dict[str, str]:
        """GFF3's values stay escaped, as a comma parts several."""
        if self.is_gtf:
            return {key: quoted or bare for key, quoted, bare in _GTF_ATTRIBUTE.findall(";" + self.text)}
        pairs = (pair.partition("=") for pair in self.text.split(";"))
        return {key.strip(): value.strip() for key, _, value in pairs}


def is_gff(text: str) -> bool:
    """Whether a line that is no comment has the columns of GFF3 or GTF."""
    fields = text.split(None if "\t" not in text else "\t")
    return len(fields) >= 8 and not _has_positions(fields) and _has_positions([each.strip() for each in fields[2:5]])


def gff_lines(lines: Lines, numbered: Iterable[tuple[int, str]] | None = None) -> Iterator[GffLine]:
    from urllib.parse import unquote

    for number, text in lines if numbered is None else numbered:
        fields = text.split("\t", 8)
        if text[0] == "#" or (len(fields) < 8 and is_comment(text)):
            continue
        if len(fields) < 8:
            fields = text.split(None, 8)
        if len(fields) < 8 or not (_POSITION.fullmatch(fields[3].strip()) and _POSITION.fullmatch(fields[4].strip())):
            raise lines.error(number, "GFF3 and GTF have nine columns, with tabs between and plain whole numbers")
        start, end, strand, phase = int(fields[3]), int(fields[4]), fields[6].strip(), fields[7].strip()
        if not 1 <= start <= end:
            raise lines.error(number, "GFF3 and GTF count from 1, and the start is never after the end")
        if strand not in _STRANDS or phase not in ("0", "1", "2", ".", ""):
            raise lines.error(number, "the seventh column must be +, - or '.', and the eighth 0, 1, 2 or '.'")
        record, kind, skipped = unquote(fields[0].strip()), fields[2].strip(), int(phase.strip(".") or 0)
        yield GffLine(record, kind, start - 1, end, _STRANDS[strand], skipped, "".join(fields[8:]), number)
