"""Dying at once of Ctrl-C or a scheduler's signal, and leaving no part of a file."""

import os
import signal
import threading

_FATAL = signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGXCPU


def watch() -> None:
    """A thread waits for the signals, as a handler would not run until the main thread came back from its kernel.

    Call it before any other thread starts, so that all inherit the mask.
    """
    numbers = [number for number in _FATAL if signal.getsignal(number) != signal.SIG_IGN]  # as under nohup
    signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
    for number in numbers:
        signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=_die_of, args=(numbers,), daemon=True).start()


def _die_of(numbers: list[signal.Signals]) -> None:
    number = signal.sigwait(numbers)
    try:
        from spatt.cli import terminal
        from spatt.io.files import abandon_outputs

        abandon_outputs()
        terminal.stop_progress(patience=0.5)
    finally:
        # A shell stops its loop only if we die of the signal.
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
        signal.raise_signal(number)
        os._exit(128 + number)  # a container's first process survives that
