"""What sequences come from, each turned into the bytes of a FASTA file."""

import os
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, NamedTuple, Protocol, TypeGuard, runtime_checkable

from spatt.errors import UsageError
from spatt.io import files

CHUNK = 1 << 20


class Text(NamedTuple):
    """Bare letters, or FASTA. A plain string is always a path, so that a missing file is never taken for letters."""

    text: str
    name: str = "sequence"


@runtime_checkable
class BiopythonSequence(Protocol):
    """A `Seq` or a `SeqRecord`, told without importing Biopython."""

    def reverse_complement(self) -> Any: ...


Source = files.FilePath | Text | BiopythonSequence


def source_name(source: Source) -> str:
    """A path as typed, or the name of a sequence in memory."""
    if is_file(source):
        return os.fspath(source)
    return source.name if isinstance(source, Text) else str(getattr(source, "id", "sequence"))


def is_file(source: Source) -> TypeGuard[files.FilePath]:
    return isinstance(source, str | os.PathLike)


def fasta_chunks(source: Source, on_bytes: Callable[[int], object] | None) -> tuple[Iterator[bytes], bool]:
    """The bytes, and whether their lines are the source's own."""
    if not is_file(source):
        text = source.text if isinstance(source, Text) else _letters(source)
        is_fasta = text.lstrip().startswith(">")
        if not is_fasta:
            text = f">{' '.join(source_name(source).split())}\n{text}"
        starts = range(0, len(text), CHUNK)
        return (text[start : start + CHUNK].encode(errors="backslashreplace") for start in starts), is_fasta
    chunks = files.read_chunks(source, CHUNK, on_bytes)
    head = next(chunks, b"")
    chunks = chain([head], chunks)
    if not head.startswith(b">"):
        from spatt.sequences.formats import as_fasta

        if rewritten := as_fasta(head, chunks, CHUNK, files.label(source)):
            return rewritten, False
    return chunks, True


def _letters(source: object) -> str:
    from Bio.Seq import MutableSeq, Seq
    from Bio.SeqRecord import SeqRecord

    sequence = source.seq if isinstance(source, SeqRecord) else source
    if not isinstance(sequence, Seq | MutableSeq):
        raise UsageError(f"a {type(source).__name__} holds no sequence; give a path, a Text, a Seq or a SeqRecord")
    return str(sequence) if sequence.defined else ""
