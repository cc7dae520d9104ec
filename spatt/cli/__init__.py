"""The command line: a thin layer of click over `spatt.analysis`."""

import gc
import os
from functools import partial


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
    from spatt.cli import signals, startup

    startup.reuse_memory()
    signals.watch()
    startup.read_input_ahead()
    # Here, where the stack is shallow: at some depths CPython maps and frees memory for each call that numpy makes.
    with startup.without_numpy_prose():
        import numpy  # noqa: F401
