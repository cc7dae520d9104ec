"""What a process that runs one command can spare itself. A program that imports spatt gets none of this."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from itertools import pairwise
from types import ModuleType

from spatt.io.files import read_ahead

# For glibc's mallopt: M_TRIM_THRESHOLD and M_MMAP_THRESHOLD, at the most that each grows to by itself; M_ARENA_MAX.
_MALLOC_SETTINGS = {-1: 64 << 20, -3: 32 << 20, -8: 1}
_LARGE_FILE = 1 << 17  # bytes: a guess at what is worth a thread
_NUMPY_PROSE = "numpy._core._add_newdocs", "numpy._core._add_newdocs_scalars", "numpy._typing"


def reuse_memory() -> None:
    """Any thread's freed arrays serve the next ones. Fresh pages from the system would add a tenth to a large table."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        for setting in _MALLOC_SETTINGS.items():
            mallopt(*setting)


def read_input_ahead() -> None:
    """Begin on the first large file that the command line names, while the imports go on. A wrong guess is harmless."""
    for before, path in pairwise(sys.argv):
        is_input = before not in ("-o", "--output") and path != "-" and os.path.isfile(path)
        if is_input and os.path.getsize(path) > _LARGE_FILE:
            return read_ahead(path)


@contextmanager
def without_numpy_prose() -> Iterator[None]:
    """numpy's docstrings and type annotations take a quarter of its import. Later imports get the real modules."""
    stand_ins = {name: _StandIn(name) for name in _NUMPY_PROSE if name not in sys.modules}
    sys.modules.update(stand_ins)
    yield
    for name, stand_in in stand_ins.items():
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]


class _StandIn(ModuleType):
    """It gives way to the real module if numpy wants more of it than to annotate an array."""

    NDArray = list

    @property
    def __path__(self) -> list[str]:  # type: ignore[override]
        return [os.path.join(sys.modules["numpy"].__path__[0], *self.__name__.split(".")[1:])]

    def __getattr__(self, name: str) -> object:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(import_module(self.__name__), name)
