"""FASTQ, GenBank and EMBL rewritten as FASTA. Biopython reads the last two."""

import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from operator import itemgetter
from typing import Any

from spatt.errors import DataError, SpattWarning
from spatt.sequences.fastq import fastq_as_fasta

_RELEASE_TITLE = "Genetic Sequence Data Bank"
_LAYOUT = str.maketrans("", "", "0123456789 \t\n")


OnEntry = Callable[[str, str, Any], None]  # takes a name, a first line, and the scanner before the features


def as_fasta(
    head: bytes, chunks: Iterator[bytes], size: int, file: str, on_entry: OnEntry | None = None
) -> Iterator[bytes] | None:
    """The chunks, which begin with `head`, as FASTA; None if they are in none of these formats."""
    head = head.lstrip()
    if head.startswith((b"@HD\t", b"@SQ\t", b"@RG\t", b"@PG\t")):
        raise DataError(f"{file}: this is a SAM file; convert it with `samtools fasta`")
    if head.startswith(b"@"):
        return fastq_as_fasta(chunks, size, file)
    if head.startswith(b"LOCUS ") or _RELEASE_TITLE.encode() in head[:80]:
        return _rewritten("GenBank", lambda lines: _genbank(lines, on_entry), chunks, size, file)
    if head.startswith(b"ID   "):
        return _rewritten("EMBL", lambda lines: _embl(lines, on_entry), chunks, size, file)
    return None


class _Joined(io.RawIOBase):
    """Chunks as a file."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = map(io.BytesIO, chunks)
        self._chunk = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (taken := self._chunk.readinto(buffer)):
            if (following := next(self._chunks, None)) is None:
                break
            self._chunk = following
        return taken


class _Lines:
    """As much of a text file as Biopython uses, without the blank lines at its start, and with a count of lines."""

    def __init__(self, chunks: Iterable[bytes], file: str) -> None:
        self.file = file
        self.numbers = count(1)
        text = io.TextIOWrapper(io.BufferedReader(_Joined(chunks)), "utf-8", "backslashreplace")
        self._lines = map(itemgetter(0), zip(text, self.numbers, strict=False))
        self._held = self.next_filled()

    def readline(self) -> str:
        line, self._held = self._held or next(self._lines, ""), ""
        return line

    def next_filled(self) -> str:
        return next((line.lstrip("\ufeff") for line in self._lines if line.strip()), "")


def _rewritten(
    kind: str, texts: Callable[[_Lines], Iterator[str]], chunks: Iterator[bytes], size: int, file: str
) -> Iterator[bytes]:
    lines = _Lines(chunks, file)
    batch = io.StringIO()
    try:
        for text in texts(lines):
            batch.write(text)
            if batch.tell() >= size:
                content, batch = batch.getvalue().encode(), io.StringIO()
                yield from (content[start : start + 2 * size] for start in range(0, len(content), 2 * size))
    except ValueError as error:
        cause = " ".join(str(error).split())[:200].rstrip(".")
        raise DataError(
            f"{file}, line {next(lines.numbers) - 1}: the {kind} is cut short or malformed ({cause}); fetch or mend it"
        ) from None
    yield batch.getvalue().encode()


def _genbank(lines: _Lines, on_entry: OnEntry | None) -> Iterator[str]:
    from Bio.GenBank.Scanner import GenBankScanner

    return _entries(lines, GenBankScanner(), "ORIGIN", _genbank_name, on_entry)


def _embl(lines: _Lines, on_entry: OnEntry | None) -> Iterator[str]:
    from Bio.GenBank.Scanner import EmblScanner

    return _entries(lines, EmblScanner(), "SQ", _embl_name, on_entry)


def _genbank_name(header: list[str]) -> str:
    """The versioned accession, as in the archive's FASTA files; else the locus."""
    versions = (re.match(r"VERSION +(\w+\.\d+)(?!\S)", line) for line in header)
    return next((version[1] for version in versions if version), header[0].removeprefix("LOCUS").strip())


def _embl_name(header: list[str]) -> str:
    """Since 2006, EMBL's first line has the accession and its version. UniProt's has a name, and an accession later."""
    name = header[0].removeprefix("ID").partition(";")[0].strip()
    if version := re.search(r"; SV (\d+);", header[0]):
        return f"{name}.{version[1]}"
    lines = "\n".join(header)
    found = re.search(r"^SV +(\w+\.\d+)", lines, re.MULTILINE) or re.search(r"^AC +(\w+\d);", lines, re.MULTILINE)
    return found[1] if found else name


def _entries(
    lines: _Lines, scanner: Any, opening: str, name_of: Callable[[list[str]], str], on_entry: OnEntry | None
) -> Iterator[str]:
    """The scanner finds each entry and its header; the letters stream from the line after `opening`.

    Biopython's whole parser holds a chromosome several times over, only warns of a file that is cut short, and
    refuses the LOCUS lines that some annotation programs write.
    """
    scanner.set_handle(lines)
    scanner.line = lines.readline()
    entries = without_letters = 0
    while scanner.line:
        if not (scanner.line.startswith(scanner.RECORD_START) or _RELEASE_TITLE in scanner.line):
            raise ValueError(f"a line that begins with {scanner.RECORD_START!r} should be here")
        if not scanner.find_start():
            break
        header = [scanner.line, *scanner.parse_header()]
        if on_entry is not None:
            on_entry(name_of(header), header[0], scanner)
        yield f">{name_of(header)}\n"
        line, found = scanner.line, 0
        while line and not line.startswith((opening, "//")):
            line = lines.readline()
        while line and not line.startswith("//"):
            line = lines.readline()
            if not line.startswith("//"):
                letters = line.translate(_LAYOUT)
                found += len(letters)
                yield letters
        if not line:
            raise ValueError("the last entry does not end with '//'")
        stated = re.search(r"\S\s+\S+.*?\s(\d+) (?:bp|aa)\b", header[0], re.IGNORECASE)
        if found and stated and int(stated[1]) != found:
            raise ValueError(f"the entry that ends here states {stated[1]} letters and has {found}")
        yield "\n"
        entries += 1
        without_letters += not found
        # Files joined by `cat` may lack a line end after the two strokes.
        scanner.line = line[2:].lstrip() or lines.next_filled()
    if 0 < without_letters < entries:
        warnings.warn(
            f"{lines.file}: {without_letters:,} of {entries:,} entries hold no letters; fetch them with their sequence",
            SpattWarning,
            stacklevel=1,
        )
