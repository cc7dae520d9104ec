"""Wall time and peak memory of a whole command, with its output sent to a file."""

import os
import signal
import subprocess
import time
from pathlib import Path
from threading import Timer
from typing import NamedTuple


class Failed(Exception):
    """A command that ended with an error, or printed nothing."""


class Run(NamedTuple):
    seconds: float
    megabytes: float | None  # None if the command was stopped


def timed(command: str, folder: Path, limit: float | None = None) -> Run:
    """Runs a shell command in `folder`, and stops it and its children after `limit` seconds."""
    output, errors, memory = (folder / name for name in ("output", "errors", "memory"))
    # GNU time measures the memory: a child of this process would start from this process's own peak.
    arguments = ["time", "--format=%M", f"--output={memory}", "bash", "-o", "pipefail", "-c", command]
    with output.open("wb") as out, errors.open("wb") as err:
        start = time.perf_counter()
        process = subprocess.Popen(
            arguments, cwd=folder, stdin=subprocess.DEVNULL, stdout=out, stderr=err, start_new_session=True
        )

    def stop() -> None:
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)

    # wait(timeout) polls, which would add up to 50 ms.
    timer = Timer(limit or 0, stop)
    if limit:
        timer.start()
    try:
        status = process.wait()
        seconds = time.perf_counter() - start
    finally:
        timer.cancel()
        stop()
    if limit and seconds >= limit and status == -signal.SIGKILL:
        return Run(seconds, None)
    if status or not output.stat().st_size:
        last_words = errors.read_text(errors="replace").strip().rpartition("\n")[2]
        raise Failed(f"`{command}`: status {status}, {output.stat().st_size} bytes of output. {last_words}")
    return Run(seconds, int(memory.read_text()) * 1024 / 1e6)
