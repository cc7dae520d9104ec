"""What sequences come from, each turned into the bytes of a FASTA file."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeGuard, runtime_checkable

from spatt.errors import DataError, UsageError
from spatt.io import files

if TYPE_CHECKING:
    from spatt.io.intervals import Lines

CHUNK = files.CHUNK


class Text(NamedTuple):
    """Bare letters, or FASTA. A plain string is always a path, so that a missing file is never taken for letters."""

    text: str
    name: str = "sequence"


@runtime_checkable
class BiopythonSequence(Protocol):
    """A `Seq` or a `SeqRecord`, told without importing Biopython."""

    def reverse_complement(self) -> Any: ...


Source = files.FilePath | Text | BiopythonSequence


class Tapped(os.PathLike[str]):
    """A file that hands over its annotation as it is read: GFF3's lines, or each entry of GenBank and EMBL."""

    def __init__(self, path: str, on_gff: Callable[["Lines"], None], on_entry: Callable[[str, str, Any], None]) -> None:
        self.path, self.on_gff, self.on_entry = path, on_gff, on_entry

    def __fspath__(self) -> str:
        return self.path


def source_name(source: Source) -> str:
    """A path as typed, or the name of a sequence in memory."""
    if is_file(source):
        return os.fspath(source)
    return source.name if isinstance(source, Text) else str(getattr(source, "id", "sequence"))


def is_file(source: Source) -> TypeGuard[files.FilePath]:
    return isinstance(source, str | os.PathLike)


def refuse_repeats(sources: Iterable[Source]) -> None:
    """Pooled with itself, a file would double every score."""
    names: dict[object, str] = {}
    for path in filter(is_file, sources):
        try:
            status = os.stat(0 if path == "-" else path)
        except OSError:  # reading it will say why
            continue
        if (identity := (status.st_dev, status.st_ino)) in names and status.st_ino:
            first, second = names[identity], files.label(path)
            which = f"{first} is named twice" if first == second else f"{first} and {second} are the same file"
            raise UsageError(f"{which}, so its letters would count twice; name it once")
        names[identity] = files.label(path)


def fasta_chunks(source: Source, on_bytes: Callable[[int], object] | None) -> tuple[Iterator[bytes], bool]:
    """The bytes, and whether their lines are the source's own."""
    if not is_file(source):
        text = source.text if isinstance(source, Text) else _letters(source)
        is_fasta = text.lstrip().startswith(">")
        if not is_fasta:
            text = f">{' '.join(source_name(source).split())}\n{text}"
        starts = range(0, len(text), CHUNK)
        return (text[start : start + CHUNK].encode(errors="backslashreplace") for start in starts), is_fasta
    path = source.path if isinstance(source, Tapped) else source
    chunks = files.read_chunks(path, CHUNK, on_bytes)
    head = next(chunks, b"")
    chunks = chain([head], chunks)
    if head.startswith(b">"):
        return chunks, True
    if head.lstrip().startswith(b"##gff-version"):
        return _fasta_section(chunks, files.label(path), source.on_gff if isinstance(source, Tapped) else None), False
    from spatt.sequences.formats import as_fasta

    taps = [source.on_entry] if isinstance(source, Tapped) else []
    rewritten = as_fasta(head, chunks, CHUNK, files.label(path), *taps)
    return rewritten or chunks, not rewritten


def _fasta_section(chunks: Iterator[bytes], file: str, on_gff: Callable[["Lines"], None] | None) -> Iterator[bytes]:
    from spatt.io.intervals import Lines

    lines = Lines(chunks, file)
    if on_gff is None:
        for _ in lines:
            pass
    else:
        on_gff(lines)
    if (sequences := lines.sequences()) is None:
        raise DataError(f"{file}: this is GFF with no ##FASTA section; give it to --regions, beside the genome's FASTA")
    for chunk in sequences:
        if b"##gff-version" in chunk:  # its lines would pass for letters
            raise DataError(f"{file}: a second GFF file follows the ##FASTA section; give each as a file of its own")
        yield chunk


def _letters(source: object) -> str:
    from Bio.Seq import MutableSeq, Seq
    from Bio.SeqRecord import SeqRecord

    sequence = source.seq if isinstance(source, SeqRecord) else source
    if not isinstance(sequence, Seq | MutableSeq):
        raise UsageError(f"a {type(source).__name__} holds no sequence; give a path, a Text, a Seq or a SeqRecord")
    return str(sequence) if sequence.defined else ""
