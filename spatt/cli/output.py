"""Writing a command's tables."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from spatt.analysis.options import listed
from spatt.cli import terminal
from spatt.errors import UsageError
from spatt.files import refuse_overwrite, write_whole
from spatt.report.matrix import Matrix
from spatt.report.table import Table
from spatt.report.tsv import write_tsv
from spatt.workers import usable_cpus

Part = TypeVar("Part")

_READ = ("files_from", "pattern_files", "background", "model_file", "pieces", "scale", "track", "count_file")
_WRITTEN = ("save_transitions", "save_stationary")


def protected_sources(sources: Iterable[str], options: dict[str, Any], *outputs: str | None) -> list[str]:
    """The files typed and those of --files-from, which leaves `options`. No output may be one, or any other input."""
    inputs = [path for name in _READ for path in listed(options.get(name))]
    paths = list(sources)
    if [*paths, *inputs].count("-") > 1:
        raise UsageError("standard input can be read only once; give '-' once")
    if "files_from" in options:
        from spatt.sequences.units import read_file_list

        paths += read_file_list(options.pop("files_from"))
    refuse_overwrite([*outputs, *(options.get(name) for name in _WRITTEN)], [*paths, *inputs])
    return paths


def write_tables(
    tables: Iterable[Table | Matrix], output: str | None, threads: int | None = None, header: bool = True
) -> None:
    """The output is opened first, so that a bad path is refused before the work, not after."""
    with write_whole(output) as stream:
        write_tsv(clear_of_progress(tables, output), stream, threads or usable_cpus(), header)


def clear_of_progress(parts: Iterable[Part], output: str | None) -> Iterator[Part]:
    """The progress bar ends before the first part is written to its terminal."""
    to_terminal = output in (None, "-") and os.isatty(1)
    for part in parts:
        if to_terminal:
            terminal.stop_progress()
        yield part
