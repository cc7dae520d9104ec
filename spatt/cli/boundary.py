"""Where errors and warnings become lines on standard error and an exit status."""

import os
import sys
import warnings
from contextlib import suppress
from typing import NoReturn

import click

from spatt.cli import terminal
from spatt.errors import SkippedFile, SpattError, SpattWarning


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
    status = _status(command)
    terminal.stop_progress()
    for stream in sys.stdout, sys.stderr:
        with suppress(OSError, AttributeError):
            stream.flush()
    # Neither wait for a kernel that is still running, nor spend time on freeing memory.
    os._exit(status)


def _status(command: click.Command) -> int:
    """SPATT_DEBUG=1 lets the traceback through."""
    try:
        return command.main(standalone_mode=False) or int(messages.skipped_a_file)
    except SystemExit as exit:
        if not isinstance(exit.__context__, BrokenPipeError):
            raise
        # Under `set -o pipefail`, as in Snakemake, click's status of 1 would fail `spatt … | head`.
        return int(messages.skipped_a_file)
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
