"""A second look at a stream that can be read only once."""

import os
import pickle
import weakref
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from spatt.arrays import Codes
from spatt.errors import DataError
from spatt.sequences.blocks import Block

_BLOCK_OVERHEAD = 400
_NAME_OVERHEAD = 80
_BATCH = 1 << 19  # small blocks go to disk together


class Scratch:
    """An array of bytes on disk, without a name, that grows at its end. Any thread may take slices of it."""

    def __init__(self) -> None:
        self._descriptor: int | None = None
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def append(self, content: bytes | memoryview) -> None:
        import tempfile

        try:
            if self._descriptor is None:
                with tempfile.TemporaryFile() as file:
                    self._descriptor = os.dup(file.fileno())
                weakref.finalize(self, os.close, self._descriptor)
            with open(self._descriptor, "wb", closefd=False) as stream:
                self._length += stream.write(content)
        except OSError as error:
            raise DataError(
                f"cannot keep the input in a temporary file: {error.strerror}; set TMPDIR to a folder with more room"
            ) from None

    def __getitem__(self, part: slice) -> Codes:
        assert self._descriptor is not None
        start, stop, _ = part.indices(self._length)
        return np.frombuffer(os.pread(self._descriptor, stop - start, start), np.uint8)


class Spool:
    """Takes all the blocks at once, and gives them again any number of times, to any thread.

    The first `memory` bytes stay in memory, and the rest go to disk.
    """

    def __init__(self, blocks: Iterable[Block], memory: int = 80 << 20) -> None:
        self._kept: list[Block] = []
        self._disk = Scratch()
        self._batch_ends = [0]
        batch: list[Block] = []
        batch_weight = 0
        for block in blocks:
            weight = _weight(block)
            memory -= weight
            if memory >= 0:
                self._kept.append(block)
                continue
            batch.append(block)
            batch_weight += weight
            if batch_weight >= _BATCH:
                self._write(batch)
                batch, batch_weight = [], 0
        if batch:
            self._write(batch)

    def _write(self, batch: list[Block]) -> None:
        self._disk.append(pickle.dumps(batch, pickle.HIGHEST_PROTOCOL))
        self._batch_ends.append(len(self._disk))

    def __iter__(self) -> Iterator[Block]:
        yield from self._kept
        for start, stop in pairwise(self._batch_ends):
            yield from pickle.loads(self._disk[start:stop].data)


def _weight(block: Block) -> int:
    """The memory that keeping a block takes. A slice keeps its whole array."""
    array = block.codes.base if isinstance(block.codes.base, np.ndarray) else block.codes
    return array.nbytes + _BLOCK_OVERHEAD + _NAME_OVERHEAD * len(block.names)
