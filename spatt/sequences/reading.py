"""Sources read once, as one stream of blocks."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from spatt.errors import DataError
from spatt.files import label
from spatt.notes import note
from spatt.sequences.alphabet import Alphabet
from spatt.sequences.blocks import Block
from spatt.sequences.fasta import FastaParser, NotFasta, byte_kinds
from spatt.sequences.sources import Source, fasta_chunks, source_name


def read_blocks(
    sources: Iterable[Source],
    alphabet: Alphabet,
    *,
    history: int,
    mask_lower: bool = False,
    names: bool = False,
    on_bytes: Callable[[int], object] | None = None,
) -> Iterator[Block]:
    """Each block has an array of its own, and `history` codes of lead, or all that there are.

    `on_bytes` is told how many more bytes of the files, as they are stored, have been read.
    """
    kinds = byte_kinds(alphabet.codes, mask_lower)
    lead = np.empty(0, np.uint8)
    earlier_records = 0
    for file, source in enumerate(sources):
        name = label(source_name(source))
        parser = FastaParser(kinds)
        pending_names = bytearray()
        length = 0
        chunks = fasta_chunks(source, on_bytes)
        following = next(chunks, None)
        while following is not None:
            chunk, following = following, next(chunks, None)
            record, offset = parser.records, parser.offset
            try:
                codes, new_names = parser.parse(chunk, lead, following is None)
            except NotFasta as error:
                raise DataError(f"{name}, line {parser.line}: {_fault(error.args[0], parser.headers)}") from None
            touched: list[str] = []
            if names:
                pending_names += new_names.data
                touched = _take_names(pending_names, parser.records - record, parser.offset > 0)
            if len(codes) > len(lead):
                length += len(codes) - len(lead)
                yield Block(codes, len(lead), earlier_records + record, offset, file, touched)
                lead = codes[max(0, len(codes) - history) :].copy()
        if length == parser.records:
            raise DataError(f"{name}: {'has headers but no sequence' if length else 'is empty'}")
        gaps = int(parser.gaps.sum())
        note(f"{name}: records {parser.records:,}, letters {length - parser.records - gaps:,}, gaps {gaps:,}")
        earlier_records += parser.records


def _take_names(pending: bytearray, ended: int, one_is_open: bool) -> list[str]:
    """The names of the records that a block touches. Those of the `ended` ones leave `pending`."""
    names = pending.decode(errors="backslashreplace").split("\n")[: ended + one_is_open]
    # What stays is the part of a name after the last line end, and before it the open record's name if that is whole.
    start = pending.rfind(b"\n") + 1
    if pending.count(b"\n") > ended:
        start = pending.rfind(b"\n", 0, start - 1) + 1
    del pending[:start]
    return names


def _fault(byte: int, headers: int) -> str:
    if not ord(" ") < byte <= ord("~"):
        return f"byte 0x{byte:02X} is binary data or a special character; give FASTA as plain text"
    if not headers:
        return "this is not FASTA, FASTQ, GenBank or EMBL; in FASTA, a line such as '>name' comes before the letters"
    return f"{chr(byte)!r} begins something other than sequence; look for a failed download, or mixed formats"
