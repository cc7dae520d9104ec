"""Where errors, warnings and signals become lines on standard error and an exit status."""

import os
import signal
import sys
import warnings
from contextlib import suppress
from typing import NoReturn

import click

from spatt.cli import terminal
from spatt.errors import SkippedFile, SpattError, SpattWarning


class _Signalled(BaseException):
    """Unwinds the stack, so that no part of a file is left."""


class _Messages:
    def __init__(self) -> None:
        self.quiet = self.skipped_a_file = False

    def show(self, message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        if issubclass(category, SkippedFile):
            self.skipped_a_file = True
            terminal.say(f"error: {message}; the file is left out")
        elif not self.quiet:
            terminal.say(f"warning: {message}")


messages = _Messages()


def run(command: click.Command) -> NoReturn:
    warnings.simplefilter("always", SpattWarning)
    warnings.showwarning = messages.show
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    status = _status(command)
    terminal.stop_progress()
    for stream in sys.stdout, sys.stderr:
        with suppress(OSError, AttributeError):
            stream.flush()
    if status < 0:  # a shell stops its loop only if we die of the signal
        signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    # Neither wait for a kernel that is still running, nor spend time on freeing memory.
    os._exit(status)


def _interrupt(number: int, _: object) -> NoReturn:
    signal.signal(number, signal.SIG_IGN)
    raise _Signalled(number)


def _status(command: click.Command) -> int:
    """Negative for a signal. SPATT_DEBUG=1 lets the traceback through."""
    try:
        return command.main(standalone_mode=False) or int(messages.skipped_a_file)
    except _Signalled as signalled:
        return -int(signalled.args[0])
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.ClickException as error:
        hint = f"; see {error.ctx.command_path} --help" if isinstance(error, click.UsageError) and error.ctx else ""
        terminal.say(f"error: {error.format_message().rstrip('.')}{hint}")
        return error.exit_code
    except (SpattError, OSError, MemoryError) as error:
        if os.environ.get("SPATT_DEBUG"):
            raise
        text = (
            "out of memory; lower -j, -l or -m, or raise the memory allowed"
            if isinstance(error, MemoryError)
            else error
        )
        terminal.say(f"error: {text}")
        return error.exit_status if isinstance(error, SpattError) else 1
