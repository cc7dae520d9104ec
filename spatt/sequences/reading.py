"""Sources read once, as one stream of blocks."""

import logging
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise

import numpy as np

from spatt.errors import DataError
from spatt.io.files import label
from spatt.sequences.alphabet import Alphabet
from spatt.sequences.blocks import Block
from spatt.sequences.composition import CompositionCheck
from spatt.sequences.fasta import FastaParser, NotFasta, byte_kinds
from spatt.sequences.placeholders import without_placeholders
from spatt.sequences.sources import Source, fasta_chunks, is_file, source_name

logger = logging.getLogger(__name__)

_FIRST_LINES = 1 << 10  # a guess at the bytes of a header and the line after it


def read_blocks(
    sources: Iterable[Source],
    alphabet: Alphabet,
    *,
    history: int,
    mask_lower: bool = False,
    names: bool = False,
    on_bytes: Callable[[int], object] | None = None,
    needs_letters: bool = True,
) -> Iterator[Block]:
    """Each block has an array of its own, and `history` codes of lead, or all that there are.

    `on_bytes` is told how many more bytes of the files, as they are stored, have been read. If `needs_letters`,
    the sources together must have a letter of the alphabet. A DataError may come after any block, even the last.
    """
    kinds = byte_kinds(alphabet.codes, mask_lower)
    lead = np.empty(0, np.uint8)
    earlier_records = letters = 0
    file, name = 0, "the input"
    for file, source in enumerate(sources):
        name = label(source_name(source))
        parser, composition = FastaParser(kinds), CompositionCheck(alphabet, name)
        pending_names = bytearray()
        chunks, has_lines = fasta_chunks(source, on_bytes)
        if has_lines:
            chunks = without_placeholders(_unless_misplaced(chunks, alphabet, name), name)
        for chunk, following in pairwise(chain(chunks, [None])):
            assert chunk is not None
            record, offset, line = parser.records, parser.offset, parser.line
            try:
                codes, new_names = parser.parse(chunk, lead, following is None)
            except NotFasta as error:
                place = f"line {parser.line}" if has_lines else f"record {parser.headers}"
                raise DataError(f"{name}, {place}: {_fault(error.args[0], parser.headers)}") from None
            composition.add(codes[len(lead) :], parser.letters, parser.gaps_by_byte, line if has_lines else None)
            touched: list[str] = []
            if names:
                pending_names += new_names.data
                touched = _take_names(pending_names, parser.records - record, parser.offset > 0)
            if len(codes) > len(lead):
                yield Block(codes, len(lead), earlier_records + record, offset, file, touched)
                lead = codes[max(0, len(codes) - history) :].copy()
        if is_file(source) and not parser.letters + parser.gaps:
            raise DataError(f"{name}: {'has headers but no sequence' if parser.records else 'is empty'}")
        composition.finish(parser.letters, parser.gaps_by_byte)
        logger.info(f"{name}: records {parser.records:,}, letters {parser.letters:,}, gaps {parser.gaps:,}")
        earlier_records += parser.records
        letters += parser.letters
    if needs_letters and not letters:
        cure = "check -a, or leave out --mask-lower" if mask_lower else "check the sequences and -a"
        raise DataError(f"{'the input' if file else name}: has no usable letter of alphabet {alphabet.name!r}; {cure}")


def _unless_misplaced(chunks: Iterator[bytes], alphabet: Alphabet, name: str) -> Iterator[bytes]:
    """A JASPAR file would even pass for FASTA, with the letters ACGT."""
    head = next(chunks, b"")
    is_plain_fasta = head.startswith(b">") and head[:_FIRST_LINES].partition(b"\n")[2][:2].isalpha()
    if not is_plain_fasta and alphabet.code("0") is None:
        from spatt.io.misplaced import other_format

        if found := other_format(head.decode(errors="replace")):
            raise DataError(f"{name}: this is {found.as_sequences}")
    return chain([head], chunks)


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
