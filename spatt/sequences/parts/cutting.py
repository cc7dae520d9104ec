"""The letters of parts, as a stream of blocks."""

from collections.abc import Iterable, Iterator

import numpy as np

from spatt.arrays import Codes
from spatt.errors import UsageError
from spatt.sequences.alphabet import Alphabet
from spatt.sequences.blocks import RECORD_END, Block
from spatt.sequences.parts.places import PartName
from spatt.sequences.records import BLOCK, Record, around

_END = bytes([RECORD_END])


def part_blocks(parts: Iterable[tuple[Record, PartName]], alphabet: Alphabet, history: int) -> Iterator[Block]:
    """Each part is a record. The blocks always have names."""
    pairs = alphabet.complement
    complement = None if pairs is None else bytes([*pairs, *range(len(pairs), 256)])
    lead, pending, size = b"", list[bytes](), 0
    names: list[str] = []
    first = first_offset = file = 0

    def block() -> Block:
        nonlocal lead, size
        codes: Codes = np.frombuffer(bytearray().join([lead, *pending]), np.uint8)
        made = Block(codes, len(lead), first, first_offset, file, names.copy())
        lead, size = codes[max(0, len(codes) - history) :].tobytes(), 0
        pending.clear()
        names.clear()
        return made

    for number, (record, name) in enumerate(parts):
        if complement is None and any(span.minus for span in name.spans):
            raise UsageError(
                f"{name} is on the minus strand, and alphabet {alphabet.name!r} has no complement; "
                "give one after ':', as in [ag][ct]:[ct][ag]"
            )
        offset = 0
        for piece in _pieces(record, name, complement):
            if size >= BLOCK or (size and record.file != file):
                yield block()
            if not size:
                first, first_offset, file = number, offset, record.file
            if not (size and offset):
                names.append(name)
            pending.append(piece)
            size, offset = size + len(piece), offset + len(piece)
        pending.append(_END)
    if size:
        yield block()


def _pieces(record: Record, name: PartName, complement: bytes | None) -> Iterator[bytes]:
    for start, end, minus in name.spans:
        for low in range(start, end, BLOCK)[:: -1 if minus else 1]:
            letters = b"".join([each.data for each in around(record.codes, low, min(low + BLOCK, end))])
            yield letters[::-1].translate(complement) if minus else letters
