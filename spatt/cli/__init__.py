"""The command line: a thin layer of click over `spatt.analysis`."""

import gc
import os
import sys
from functools import partial
from types import ModuleType

from spatt.cli import signals
from spatt.io.files import read_ahead

# Modules that only attach docstrings to numpy's functions, which takes a sixth of the time that it takes to load.
_NUMPY_DOCSTRINGS = "numpy._core._add_newdocs", "numpy._core._add_newdocs_scalars"
# For glibc's mallopt: M_TRIM_THRESHOLD, M_MMAP_THRESHOLD (the most that each grows to by itself) and M_ARENA_MAX.
_MALLOC_SETTINGS = {-1: 64 << 20, -3: 32 << 20, -8: 1}


def main() -> None:
    prepare_process()
    from spatt.cli.boundary import run
    from spatt.cli.group import spatt

    run(spatt)


def _legacy(name: str) -> None:
    prepare_process()
    from spatt.cli.boundary import run
    from spatt.cli.legacy import program

    run(program(name))


sspatt, gspatt, cpspatt, ldspatt, xspatt = (
    partial(_legacy, name) for name in ("sspatt", "gspatt", "cpspatt", "ldspatt", "xspatt")
)


def prepare_process() -> None:
    """Before numpy loads: its idle BLAS threads, and collections during the imports, would double the start-up."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(400_000)
    _reuse_memory()
    signals.watch()
    if path := next((each for each in sys.argv[1:] if each != "-" and os.path.isfile(each)), None):
        read_ahead(path)
    for name in _NUMPY_DOCSTRINGS:
        sys.modules.setdefault(name, ModuleType(name))
    # Here, where the stack is shallow: at some depths CPython maps and frees memory for each call that numpy makes.
    import numpy  # noqa: F401


def _reuse_memory() -> None:
    """Any thread's freed arrays serve the next ones. Fresh pages from the system would add a tenth to a large table."""
    import ctypes

    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        for setting in _MALLOC_SETTINGS.items():
            mallopt(*setting)
