"""What sequences come from, each turned into the bytes of a FASTA file."""

import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from spatt import files
from spatt.errors import UsageError

if TYPE_CHECKING:
    from Bio.Seq import MutableSeq, Seq
    from Bio.SeqRecord import SeqRecord

CHUNK = 1 << 20


class Text(NamedTuple):
    """Bare letters, or FASTA. A plain string is always a path, so that a missing file is never taken for letters."""

    text: str
    name: str = "sequence"


Source: TypeAlias = "files.FilePath | Text | Seq | MutableSeq | SeqRecord"


def source_name(source: Source) -> str:
    """A path as typed, or the name of a sequence in memory."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return source.name if isinstance(source, Text) else str(getattr(source, "id", "sequence"))


def fasta_chunks(source: Source, on_bytes: Callable[[int], object] | None) -> Iterator[bytes]:
    if isinstance(source, str | os.PathLike):
        return files.read_chunks(source, CHUNK, on_bytes)
    text = source.text if isinstance(source, Text) else _letters(source)
    if not text.lstrip().startswith(">"):
        text = f">{' '.join(source_name(source).split())}\n{text}"
    return (text[start : start + CHUNK].encode(errors="backslashreplace") for start in range(0, len(text), CHUNK))


def _letters(source: object) -> str:
    from Bio.Seq import MutableSeq, Seq
    from Bio.SeqRecord import SeqRecord

    sequence = source.seq if isinstance(source, SeqRecord) else source
    if not isinstance(sequence, Seq | MutableSeq):
        raise UsageError(f"a {type(source).__name__} holds no sequence; give a path, a Text, a Seq or a SeqRecord")
    return str(sequence) if sequence.defined else ""
