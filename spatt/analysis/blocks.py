"""`spatt blockseg`."""

import itertools
from contextlib import nullcontext

import numpy as np

from spatt.analysis.options import SequenceOptions, checked, thread_count
from spatt.arrays import Ints
from spatt.blockseg import path, picture
from spatt.blockseg.bins import Filled, filled_part
from spatt.blockseg.boundaries import block_means
from spatt.blockseg.reading import Bins, as_matrix, read_matrix
from spatt.blockseg.stability import stable_boundaries
from spatt.errors import UsageError
from spatt.files import FilePath, label, refuse_overwrite, write_whole
from spatt.report.canvas import canvas
from spatt.report.table import INTEGER, SIGNIFICANT, TEXT, Table, column
from spatt.report.tsv import write_tsv

Matrix = FilePath | np.ndarray


def block_boundaries(
    matrix: Matrix,
    *,
    region: str | None = None,
    log: bool = False,
    symmetric: bool = False,
    subsamples: int = 100,
    seed: int = 0,
    blocks: FilePath | None = None,
    plot: FilePath | None = None,
    threads: int | None = None,
) -> Table:
    """The rows and columns at which a new block begins, in a file or an array.

    `blocks` is a file for each block's mean, and `plot` one for the picture.
    """
    if subsamples < 1 or seed < 0:
        raise UsageError("--subsamples must be 1 or more, and --seed 0 or more")
    threads = thread_count(checked({"threads": threads}, SequenceOptions))
    refuse_overwrite([blocks, plot], [matrix])
    with nullcontext() if plot is None else canvas(plot) as figure:
        filled, bins, name = _load(matrix, region, log, symmetric)
        rows, columns = stable_boundaries(
            filled.values, pooled=symmetric, subsamples=subsamples, seed=seed, threads=threads
        )
        placed = filled.rows[rows.positions], filled.columns[columns.positions]
        if figure is not None:
            picture.draw(figure, filled, *placed, region or name, "log(1 + value)" if log else "value")
        if blocks is not None:
            with write_whole(blocks) as stream:
                write_tsv([_block_table(filled, rows.positions, columns.positions)], stream)
    positions = np.concatenate(placed)
    table = {
        "axis": column(["row"] * len(rows.positions) + ["column"] * len(columns.positions), TEXT),
        "position": column(positions, INTEGER),
        "frequency": column(np.append(rows.frequencies, columns.frequencies), SIGNIFICANT),
    }
    if bins is not None:
        table["record"] = column([bins.chromosomes[position] for position in positions], TEXT)
        table["start"] = column(bins.starts[positions], INTEGER)
    return Table(table)


def lasso_path(matrix: Matrix, steps: int, *, region: str | None = None, log: bool = False) -> Table:
    """The first `steps` events of the lasso on the whole matrix, or all of them if there are fewer."""
    if steps < 1:
        raise UsageError(f"--path {steps} must be 1 or more")
    filled, _, _ = _load(matrix, region, log, False)
    events = list(itertools.islice(path.events(filled.values), min(steps, 1 << 62)))
    return Table(
        {
            "step": column(np.arange(1, len(events) + 1), INTEGER),
            "lambda": column([event.penalty for event in events], "%.8g"),
            "event": column(["enter" if event.enters else "leave" for event in events], TEXT),
            "row": column([filled.rows[event.row] for event in events], INTEGER),
            "column": column([filled.columns[event.column] for event in events], INTEGER),
            "sign": column([event.sign for event in events], INTEGER),
        }
    )


def _load(matrix: Matrix, region: str | None, log: bool, symmetric: bool) -> tuple[Filled, Bins | None, str]:
    if not isinstance(matrix, np.ndarray):
        name, (values, bins) = label(matrix), read_matrix(matrix, region)
    elif region is None:
        name, values, bins = "the matrix", as_matrix(matrix, "the matrix"), None
    else:
        raise UsageError("region is for .cool files; slice the array instead")
    return filled_part(values, name, symmetric=symmetric, log=log), bins, name


def _block_table(filled: Filled, rows: Ints, columns: Ints) -> Table:
    """The blocks tile the whole matrix; a mean leaves out the empty bins."""
    row_edges = np.array([0, *filled.rows[rows], filled.shape[0]])
    column_edges = np.array([0, *filled.columns[columns], filled.shape[1]])
    row, across = np.indices((len(rows) + 1, len(columns) + 1)).reshape(2, -1)
    return Table(
        {
            "row_start": row_edges[row],
            "row_end": row_edges[row + 1],
            "column_start": column_edges[across],
            "column_end": column_edges[across + 1],
            "mean": block_means(filled.values, rows, columns).ravel(),
        }
    )
