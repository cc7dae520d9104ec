"""The input cut into units that are analysed apart: files, records or windows."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Literal, NamedTuple

from spatt.errors import DataError, UsageError
from spatt.io import files
from spatt.sequences.alphabet import Alphabet
from spatt.sequences.blocks import Block
from spatt.sequences.circular import circular as close_circles
from spatt.sequences.reading import read_blocks
from spatt.sequences.records import IN_MEMORY, Record, RecordSlice, whole_records
from spatt.sequences.sources import Source, source_name
from spatt.sequences.spool import Spool


class Windows(NamedTuple):
    size: int
    step: int


class Unit(NamedTuple):
    """Its blocks are a stream of their own, from record 0 of file 0, which any thread may take at any time.

    Those of a file can be taken once, and that is when the file is read; the others', any number of times.
    """

    blocks: Iterable[Block]
    file: str
    record: str = ""
    start: int = 0
    end: int = 0


def read_units(
    sources: Iterable[Source],
    alphabet: Alphabet,
    by: Literal["file", "record"] | Windows,
    *,
    history: int,
    circular: bool = False,
    mask_lower: bool = False,
    names: bool = False,
    keep_going: bool = False,
    on_bytes: Callable[[int], object] | None = None,
    read_parts: Callable[[Source, int], Iterator[Block]] | None = None,
) -> Iterator[Unit]:
    """The units in the input's order. One may have no usable letter.

    By file, and always under `keep_going`, a bad file is one unit, whose blocks raise the DataError.
    `read_parts` gives a file's parts in place of its records, with that history. It is called on one thread.
    """
    if isinstance(by, Windows) and min(by) < 1:
        raise UsageError("--window and --step must be at least 1")
    read = partial(read_blocks, alphabet=alphabet, mask_lower=mask_lower, on_bytes=on_bytes, needs_letters=False)
    for source in sources:
        file, lead = source_name(source), history if by == "file" else 0
        blocks: Iterable[Block] = (
            read_parts(source, lead) if read_parts else read([source], history=lead, names=names or by != "file")
        )
        # Under `keep_going`, no record of a file may be given before all of it is known to be sound.
        if read_parts if by == "file" else keep_going:
            try:
                blocks = Spool(blocks, IN_MEMORY) if by == "file" else Spool(blocks)
            except DataError as error:
                yield Unit(_Failure(error), file)
                continue
        if by == "file":
            yield Unit(close_circles(blocks, history) if circular else blocks, file)
            continue
        for record in whole_records(blocks, numbered=False):
            if isinstance(by, Windows) and record.length > by.size:
                yield from _windows(record, file, by, history, circular)
            else:
                yield Unit(
                    RecordSlice(record, 0, record.length, history, circular), file, record.names[0], 0, record.length
                )


def _windows(record: Record, file: str, windows: Windows, history: int, circular: bool) -> Iterator[Unit]:
    """On a line, the first window to reach the end is the last, and may be short. On a circle, all are whole."""
    length = record.length
    for start in range(0, length, windows.step):
        end = start + windows.size if circular else min(start + windows.size, length)
        yield Unit(RecordSlice(record, start, end, history), file, record.names[0], start, end)
        if end == length and not circular:
            break


class _Failure:
    def __init__(self, error: DataError) -> None:
        self.error = error

    def __iter__(self) -> Iterator[Block]:
        raise self.error


def read_file_list(path: files.FilePath) -> list[str]:
    """One path a line, as it would be typed in the working folder. Blank lines and comments are left out."""
    paths = []
    for number, line in files.read_lines(path, errors="surrogateescape"):
        name = line.strip()
        if os.path.isfile(line):
            paths.append(line)
        elif name.startswith(">"):
            raise DataError(f"{files.label(path)}, line {number}: this is FASTA; --files-from takes a list of paths")
        elif name and name[0] not in "#;":
            # Spreadsheets and "Copy as path" add quotes.
            is_quoted = len(name) > 2 and name[0] == name[-1] and name[0] in "\"'"
            paths.append(os.path.expanduser(name[1:-1] if is_quoted else name))
    if not paths:
        raise DataError(f"{files.label(path)}: names no file; give one path a line")
    return paths
