"""Writing a command's tables."""

import os
from collections.abc import Iterable, Iterator
from typing import TypeVar

from spatt.analysis.pipeline.inputs import Inputs
from spatt.analysis.pipeline.job import Job, SequenceOptions
from spatt.cli import terminal
from spatt.errors import UsageError
from spatt.io.files import refuse_overwrite, write_whole
from spatt.report.matrix import Matrix
from spatt.report.table import Table
from spatt.report.tsv import write_tsv

Part = TypeVar("Part")

AnyJob = TypeVar("AnyJob", bound=Job)


def protected(job: AnyJob, output: str | None) -> AnyJob:
    """The job, with the files of --files-from among its sources. No output may be one, or any other input."""
    inputs = job.paths(written=False)
    if inputs.count("-") > 1:
        raise UsageError("standard input can be read only once; give '-' once")
    if (sequences := job.part(SequenceOptions)).files_from is not None:
        job = job.part(type(job), sources=tuple(Inputs(sequences).sources), files_from=None)
    refuse_overwrite([output, *job.paths(written=True)], [*inputs, *job.paths(written=False)])
    return job


def write_tables(tables: Iterable[Table | Matrix], output: str | None, threads: int = 1, header: bool = True) -> None:
    """The output is opened first, so that a bad path is refused before the work, not after."""
    with write_whole(output) as stream:
        write_tsv(_clear_of_progress(tables, output), stream, threads, header)


def write_bytes(parts: Iterable[bytes], output: str | None) -> None:
    with write_whole(output) as stream:
        for part in _clear_of_progress(parts, output):
            stream.write(part)


def _clear_of_progress(parts: Iterable[Part], output: str | None) -> Iterator[Part]:
    """The progress bar ends before the first part is written to its terminal."""
    to_terminal = output in (None, "-") and os.isatty(1)
    for part in parts:
        if to_terminal:
            terminal.stop_progress()
        yield part
