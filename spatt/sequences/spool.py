"""A second look at a stream that can be read only once."""

import os
import pickle
import weakref
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import numpy as np

from spatt.arrays import Codes
from spatt.errors import DataError
from spatt.sequences.blocks import Block

_BLOCK_OVERHEAD = 400  # guesses at the bytes of Python's objects
_NAME_OVERHEAD = 80
_REPLAYED_MEMORY = 8 << 20  # a bacterial genome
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

    def __init__(self, blocks: Iterable[Block], memory: int = 32 << 20) -> None:
        self._kept: list[Block] = []
        self._disk = Scratch()
        self._batch_ends = [0]
        self._batch: list[Block] = []
        self._memory, self._batch_weight = memory, 0
        for block in blocks:
            self.add(block)
        self._write()

    def add(self, block: Block) -> None:
        self._memory -= (weight := _weight(block))
        if self._memory >= 0:
            self._kept.append(block)
            return
        self._batch.append(block)
        self._batch_weight += weight
        if self._batch_weight >= _BATCH:
            self._write()

    def _write(self) -> None:
        if self._batch:
            self._disk.append(pickle.dumps(self._batch, pickle.HIGHEST_PROTOCOL))
            self._batch_ends.append(len(self._disk))
            self._batch, self._batch_weight = [], 0

    def __iter__(self) -> Iterator[Block]:
        yield from self._kept
        for start, stop in pairwise(self._batch_ends):
            yield from pickle.loads(self._disk[start:stop].data)
        yield from self._batch


def _weight(block: Block) -> int:
    """The memory that keeping a block takes. A slice keeps its whole array."""
    array = block.codes.base if isinstance(block.codes.base, np.ndarray) else block.codes
    return array.nbytes + _BLOCK_OVERHEAD + _NAME_OVERHEAD * len(block.names)


class Replay:
    """Takes blocks as they pass, in case they are wanted again. They are not kept if they can be `read` again."""

    def __init__(self, read: Callable[[], Iterable[Block]] | None) -> None:
        self._read = read
        self._spool = None if read else Spool((), _REPLAYED_MEMORY)
        self._failure = DataError()

    def add(self, block: Block) -> None:
        try:
            if self._spool is not None:
                self._spool.add(block)
        except DataError as error:  # a full disk matters only if the blocks are wanted
            self._spool, self._failure = None, error

    def blocks(self) -> Iterable[Block]:
        if self._spool is None:
            if self._read is None:
                raise self._failure
            self._spool = Spool(self._read(), _REPLAYED_MEMORY)
        return self._spool
