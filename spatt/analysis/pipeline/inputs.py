"""From the sources and options of a job to streams of blocks."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from spatt import progress
from spatt.analysis.pipeline.job import CircleOptions, NullOptions, SequenceOptions, UnitOptions
from spatt.errors import SpattWarning, UsageError
from spatt.io.files import label
from spatt.sequences.alphabet import parse_alphabet
from spatt.sequences.blocks import Block
from spatt.sequences.reading import read_blocks
from spatt.sequences.sources import Source, is_file, refuse_repeats

if TYPE_CHECKING:
    from spatt.sequences.parts.choice import Parts, Reading
    from spatt.sequences.units import Unit


class Stream(NamedTuple):
    """The letters of one unit, and the threads that its analysis may use."""

    blocks: Iterable[Block]
    threads: int
    is_whole_input: bool = True  # only then are progress and notes worth giving


class Inputs:
    """`history` is the letters that a block repeats from the one before; `names`, whether it names its records.

    If the job `has_parts`, those are the records of every stream, and none is `circular`. Their names are
    `PartName`s, from which `parts.places.in_genome` finds the genome's positions.
    """

    def __init__(self, job: SequenceOptions) -> None:
        self.alphabet, self.sources = parse_alphabet(job.alphabet), list(job.sources)
        self.mask_lower, self.circular = job.mask_lower, job.part(CircleOptions).circular
        if job.files_from is not None:
            from spatt.sequences.units import read_file_list

            self.sources += read_file_list(job.files_from)
        self.genetic_codes: dict[str, int] = {}  # NCBI's table of each CDS that states one, by name, once it is read
        self._circular_files = self.circular
        self._parts: Parts | None = None
        if job.has_parts:
            self._parts, self.circular = self._chosen_parts(job), False

    @property
    def has_parts(self) -> bool:
        return self._parts is not None

    def blocks(self, history: int, names: bool = False) -> Iterator[Block]:
        """All the sources as one stream. Nothing is read or refused until its first block is asked for."""
        refuse_repeats(self.sources)
        if self._parts is None:
            yield from self._read(self.sources, history, names, self._stage())
        else:
            yield from self._reading(self._stage()).blocks(self.sources, history)

    def reader(self, history: int, names: bool = False) -> Callable[[], Iterator[Block]] | None:
        """What reads `blocks` again, if that can be done."""
        if any(is_file(source) and (source == "-" or not os.path.isfile(source)) for source in self.sources):
            return None

        def read() -> Iterator[Block]:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", SpattWarning)  # they have been given
                yield from self.blocks(history, names)

        return read

    def rest_blocks(self, history: int) -> Iterator[Block]:
        """What --regions or --feature leave out of `blocks`, with names. The sources are read again for it."""
        if self._parts is None or (self._parts.choice.regions, self._parts.choice.feature) == (None, None):
            raise UsageError("the rest is what --regions or --feature leave out; give one of them")
        for path in filter(is_file, self.sources):
            if path == "-" or (os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)):
                raise UsageError(f"{label(path)} can be read only once, and the rest needs it twice; save it to a file")
        return self._reading(self._stage(), rest=True).blocks(self.sources, history)

    def background_blocks(self, sources: Sequence[Source], history: int) -> Iterator[Block]:
        """Other sequences, whole. But if they have annotation, the input's --feature is taken from them too."""
        refuse_repeats(sources)
        stage = progress.begin("background", None, "B")
        if self._parts is None or self._parts.choice.feature is None:
            return self._read(sources, history, True, stage)
        return self._reading(stage, background=True).blocks(sources, history)

    def units(self, job: UnitOptions, history: int, names: bool = False) -> Iterator["Unit"]:
        from spatt.sequences.units import Windows, read_units

        stage = self._stage()
        reading = None if self._parts is None else self._reading(stage)
        yield from read_units(
            self.sources,
            self.alphabet,
            job.by or Windows(job.window or 1, job.step or job.window or 1),
            history=history,
            circular=self.circular,
            mask_lower=self.mask_lower,
            names=names,
            keep_going=job.keep_going,
            on_bytes=stage.advance,
            read_parts=None if reading is None else partial(reading.file_blocks, is_unit=job.by == "file"),
        )
        if reading is not None:
            reading.finish()

    def _chosen_parts(self, job: SequenceOptions) -> "Parts":
        from spatt.sequences.parts.choice import Parts, Wanted

        if not self.sources:
            raise UsageError("--regions, --feature and --leading choose among the input's letters; name a file")
        merges = job.part(UnitOptions).by != "record"
        choice = Wanted(job.regions, job.feature, job.width, job.outside, job.leading, self.circular, merges)
        return Parts(choice._replace(is_coding=job.part(NullOptions).synonymous), self.alphabet, self.genetic_codes)

    def _reading(self, stage: progress.Stage, rest: bool = False, background: bool = False) -> "Reading":
        from spatt.sequences.parts.choice import Reading

        def read(source: Source) -> Iterator[Block]:
            return read_blocks(
                [source],
                self.alphabet,
                history=0,
                mask_lower=self.mask_lower,
                names=True,
                on_bytes=stage.advance,
                needs_letters=False,
            )

        assert self._parts is not None
        return Reading(self._parts, read, rest=rest, background=background)

    def _stage(self) -> progress.Stage:
        if not self.sources:
            raise UsageError("no sequences are given; name a file, or '-' for standard input")
        sizes = [os.path.getsize(path) if is_file(path) and os.path.isfile(path) else None for path in self.sources]
        return progress.begin("reading", None if None in sizes else sum(filter(None, sizes)), "B")

    def _read(self, sources: Iterable[Source], history: int, names: bool, stage: progress.Stage) -> Iterator[Block]:
        blocks = read_blocks(
            sources, self.alphabet, history=history, mask_lower=self.mask_lower, names=names, on_bytes=stage.advance
        )
        if not self._circular_files:
            return blocks
        from spatt.sequences.circular import circular

        return circular(blocks, history)
