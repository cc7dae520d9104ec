"""Standard error: messages, and on a terminal a progress bar once the work has taken two seconds."""

import logging
import os
import sys
import threading
from contextlib import suppress

from spatt import progress
from spatt.printable import printable

_DELAY = 2.0
_CLEAR_LINE = "\r\033[K"
_stopped = threading.Event()
_drawing = threading.Lock()
_bar_thread: threading.Thread | None = None


def say(text: str) -> None:
    """One line, whatever the names in it hold."""
    line = printable(text)
    with _drawing, suppress(OSError):
        if sys.stderr is not None:  # print would take None for standard output
            print(_CLEAR_LINE * (_bar_thread is not None) + f"spatt: {line}", file=sys.stderr, flush=True)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def show_notes(verbose: bool) -> None:
    """What -V says is the library's log."""
    logger = logging.getLogger("spatt")
    logger.handlers = [_Notes()] * verbose
    logger.setLevel(logging.INFO if verbose else logging.NOTSET)


def start_progress() -> None:
    global _bar_thread
    if sys.stderr is not None and sys.stderr.isatty():
        _bar_thread = threading.Thread(target=_draw, daemon=True)
        _bar_thread.start()


def stop_progress(patience: float | None = None) -> None:
    _stopped.set()
    if _bar_thread is not None:
        _bar_thread.join(patience)


def _draw() -> None:
    if _stopped.wait(_DELAY):
        return
    from tqdm import tqdm

    # Its default lock is a semaphore of the system's, which our quick exit would leak.
    tqdm.set_lock(threading.RLock())
    while not _stopped.is_set():
        stage = progress.current
        layout = None if stage.unit else "{desc}: {elapsed}"
        with tqdm(
            desc=stage.label,
            total=stage.total,
            initial=stage.done,
            unit=stage.unit,
            unit_scale=True,
            leave=False,
            bar_format=layout,
            miniters=0,
            ncols=(os.get_terminal_size(2).columns or 80) - 3,  # room for the echo of Ctrl-C, or the line would wrap
        ) as bar:
            while stage is progress.current and not _stopped.wait(0.2):
                with _drawing:
                    bar.update(stage.done - bar.n)
