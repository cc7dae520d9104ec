"""Records in which BioMart has put a sentence for want of a sequence."""

import re
import warnings
from collections.abc import Iterable, Iterator

from spatt.errors import SpattWarning

# Each with a byte of it that is rare elsewhere, since looking for one byte takes next to no time.
_SENTENCES = {b"Sequence unavailable": b"v", b"No UTR is annotated for this transcript": b"U"}
_RECORD = rb">[^\r\n]*[\r\n]+[ \t]*(?:" + b"|".join(_SENTENCES) + rb")\.?"
_LONGEST_HEADER = 1 << 12  # a guess
_LONGEST_SENTENCE = 64  # a bound, with the blanks before it


def without_placeholders(chunks: Iterable[bytes], file: str) -> Iterator[bytes]:
    """The chunks of a FASTA file without those records. Their line ends stay, so that lines keep their numbers."""
    held, dropped = b"", 0
    for chunk in chunks:
        chunk, held = held + chunk, b""
        if any(rare in chunk and sentence in chunk for sentence, rare in _SENTENCES.items()):
            chunk, count = re.subn(_RECORD, lambda record: re.sub(rb"[^\r\n]", b"", record[0]), chunk)
            dropped += count
        if (start := _unfinished_header(chunk)) is not None:
            chunk, held = chunk[:start], chunk[start:]
        yield chunk
    if held:
        yield held
    if dropped:
        warnings.warn(
            f"{file}: records that only say 'Sequence unavailable' or the like were left out ({dropped:,} in all)",
            SpattWarning,
            stacklevel=1,
        )


def _unfinished_header(chunk: bytes) -> int | None:
    """Where the last header's line begins, if the next chunk may complete a sentence after it."""
    last = chunk.rfind(b">", -_LONGEST_HEADER)
    if last < 0:
        return None
    rest = b"".join(chunk[last:].splitlines()[1:]).strip()
    if len(rest) > _LONGEST_SENTENCE or not any(sentence.startswith(rest) for sentence in _SENTENCES):
        return None
    return chunk.find(b">", max(chunk.rfind(b"\n", 0, last), chunk.rfind(b"\r", 0, last)) + 1)
