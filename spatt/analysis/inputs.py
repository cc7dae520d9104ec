"""From the sources and options of an analysis to streams of blocks."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeAlias

from spatt import progress
from spatt.analysis.options import SequenceOptions, UnitOptions
from spatt.errors import UsageError
from spatt.files import FilePath
from spatt.sequences.alphabet import parse_alphabet
from spatt.sequences.blocks import Block
from spatt.sequences.reading import read_blocks
from spatt.sequences.sources import Source, Text, is_file

if TYPE_CHECKING:
    from spatt.sequences.units import Unit

Sources: TypeAlias = "Source | Iterable[Source]"


class Inputs:
    def __init__(self, sources: Sources, options: SequenceOptions) -> None:
        self.alphabet = parse_alphabet(options.get("alphabet", "dna"))
        self.mask_lower, self.circular = options.get("mask_lower", False), options.get("circular", False)
        # Biopython's sequences and records are iterable too.
        is_one = isinstance(sources, str | os.PathLike | Text) or hasattr(sources, "reverse_complement")
        self.sources: list[Source] = [sources] if is_one else list(sources)  # type: ignore[arg-type]
        if "files_from" in options:
            from spatt.sequences.units import read_file_list

            self.sources += read_file_list(options["files_from"])

    def require(self) -> None:
        if not self.sources:
            raise UsageError("no sequences are given; name a file, or '-' for standard input")

    def blocks(self, history: int, names: bool = False) -> Iterator[Block]:
        """All the sources as one stream."""
        self.require()
        return self._read(self.sources, history, names, self._stage())

    def background_blocks(self, paths: Sequence[FilePath], history: int) -> Iterator[Block]:
        return self._read(paths, history, True, progress.begin("background", None, "B"))

    def units(self, options: UnitOptions, history: int, names: bool = False) -> Iterator["Unit"]:
        from spatt.sequences.units import Windows, read_units

        self.require()
        return read_units(
            self.sources,
            self.alphabet,
            options.get("by") or Windows(options["window"], options.get("step", options["window"])),
            history=history,
            circular=self.circular,
            mask_lower=self.mask_lower,
            names=names,
            keep_going=options.get("keep_going", False),
            on_bytes=self._stage().advance,
        )

    def _stage(self) -> progress.Stage:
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
