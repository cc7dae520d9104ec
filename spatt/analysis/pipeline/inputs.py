"""From the sources and options of a job to streams of blocks."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from spatt import progress
from spatt.analysis.pipeline.job import CircleOptions, SequenceOptions, UnitOptions
from spatt.errors import UsageError
from spatt.sequences.alphabet import parse_alphabet
from spatt.sequences.blocks import Block
from spatt.sequences.reading import read_blocks
from spatt.sequences.sources import Source, is_file

if TYPE_CHECKING:
    from spatt.sequences.units import Unit


class Stream(NamedTuple):
    """The letters of one unit, and the threads that its analysis may use."""

    blocks: Iterable[Block]
    threads: int
    is_whole_input: bool = True  # only then are progress and notes worth giving


class Inputs:
    """`history` is the letters that a block repeats from the one before; `names`, whether it names its records."""

    def __init__(self, job: SequenceOptions) -> None:
        self.alphabet, self.sources = parse_alphabet(job.alphabet), list(job.sources)
        self.mask_lower, self.circular = job.mask_lower, job.part(CircleOptions).circular
        if job.files_from is not None:
            from spatt.sequences.units import read_file_list

            self.sources += read_file_list(job.files_from)

    def blocks(self, history: int, names: bool = False) -> Iterator[Block]:
        """All the sources as one stream. Nothing is read or refused until its first block is asked for."""
        yield from self._read(self.sources, history, names, self._stage())

    def background_blocks(self, sources: Sequence[Source], history: int) -> Iterator[Block]:
        return self._read(sources, history, True, progress.begin("background", None, "B"))

    def units(self, job: UnitOptions, history: int, names: bool = False) -> Iterator["Unit"]:
        from spatt.sequences.units import Windows, read_units

        return read_units(
            self.sources,
            self.alphabet,
            job.by or Windows(job.window or 1, job.step or job.window or 1),
            history=history,
            circular=self.circular,
            mask_lower=self.mask_lower,
            names=names,
            keep_going=job.keep_going,
            on_bytes=self._stage().advance,
        )

    def _stage(self) -> progress.Stage:
        if not self.sources:
            raise UsageError("no sequences are given; name a file, or '-' for standard input")
        sizes = [os.path.getsize(path) if is_file(path) and os.path.isfile(path) else None for path in self.sources]
        return progress.begin("reading", None if None in sizes else sum(filter(None, sizes)), "B")

    def _read(self, sources: Iterable[Source], history: int, names: bool, stage: progress.Stage) -> Iterator[Block]:
        blocks = read_blocks(
            sources, self.alphabet, history=history, mask_lower=self.mask_lower, names=names, on_bytes=stage.advance
        )
        if not self.circular:
            return blocks
        from spatt.sequences.circular import circular

        return circular(blocks, history)
