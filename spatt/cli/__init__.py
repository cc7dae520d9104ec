"""The command line: a thin layer of click over `spatt.analysis`."""

import gc
import os

from spatt.cli import signals


def main() -> None:
    prepare_process()
    from spatt.cli.boundary import run
    from spatt.cli.group import spatt

    run(spatt)


def prepare_process() -> None:
    """Before numpy loads: its idle BLAS threads, and collections during the imports, would double the start-up."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)
    signals.watch()
