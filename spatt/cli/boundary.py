"""Where errors and warnings become lines on standard error and an exit status."""

import os
import sys
import warnings
from contextlib import suppress
from typing import NoReturn

import click

from spatt.cli import terminal
from spatt.errors import Finding, ReaderGone, SkippedFile, SpattError, SpattWarning


class _Messages:
    def __init__(self) -> None:
        self.quiet = self.skipped_a_file = False

    def show(self, message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        if issubclass(category, SkippedFile):
            self.skipped_a_file = True
            terminal.say(f"error: {message}; the file is left out")
        elif not self.quiet:
            terminal.say(str(message) if category is Finding else f"warning: {message}")


messages = _Messages()


def run(command: click.Command) -> NoReturn:
    warnings.simplefilter("always", SpattWarning)
    warnings.showwarning = messages.show
    status = _status(command)
    terminal.stop_progress()
    for stream in sys.stdout, sys.stderr:
        with suppress(OSError, AttributeError):
            stream.flush()
    # Neither wait for a kernel that is still running, nor spend time on freeing memory.
    os._exit(status)


def _status(command: click.Command) -> int:
    try:
        return command.main(standalone_mode=False) or int(messages.skipped_a_file)
    except ReaderGone:  # no failure, or `spatt … | head` would fail under `set -o pipefail`, as in Snakemake
        return int(messages.skipped_a_file)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.ClickException as error:
        hint = f"; see {error.ctx.command_path} --help" if isinstance(error, click.UsageError) and error.ctx else ""
        terminal.say(f"error: {error.format_message().rstrip('.')}{hint}")
        return error.exit_code
    except Exception as error:
        explanation = _explain(error)
        if explanation is None or os.environ.get("SPATT_DEBUG"):
            raise
        terminal.say(f"error: {explanation}")
        return error.exit_status if isinstance(error, SpattError) else 1


def _explain(error: Exception) -> str | None:
    """None for a bug, which keeps its traceback."""
    if isinstance(error, MemoryError):
        return "out of memory; lower -j, -l or -m, or raise the memory allowed"
    if isinstance(error, RuntimeError) and str(error) == "can't start new thread":
        return "the system allows no more threads; lower -j"
    return str(error) if isinstance(error, SpattError | OSError) else None
