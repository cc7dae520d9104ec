"""`spatt blockseg`."""

import itertools
import math
from contextlib import nullcontext

import numpy as np

from spatt.analysis.pipeline.job import Job
from spatt.arrays import Ints
from spatt.blockseg import path, picture
from spatt.blockseg.bins import Filled, filled_part
from spatt.blockseg.boundaries import block_means
from spatt.blockseg.decay import BinPositions
from spatt.blockseg.matrix import BinnedMatrix, Bins
from spatt.blockseg.reading import TextLayout, as_matrix, read_matrix
from spatt.blockseg.stability import Decay, stable_boundaries
from spatt.errors import UsageError
from spatt.io.files import FilePath, label, refuse_overwrite, write_whole
from spatt.options import Options, argument, option
from spatt.report.canvas import canvas
from spatt.report.table import INTEGER, SIGNIFICANT, TEXT, Table, column
from spatt.report.tsv import write_tsv


class MatrixOptions(Options):
    """A matrix, as it is to be analysed."""

    matrix: FilePath | np.ndarray = argument(kw_only=False, default="", help="A file or an array.")
    region: str | None = option(None, "The part of a .cool file, such as chr1 or chr1:0-50,000,000.", metavar="REGION")
    layout: TextLayout = option(
        "auto", "Whether a line of text is a row, or two bins and a value (default: as it looks)."
    )
    first_bin: int | None = option(None, "What such bins are numbered from.", metavar="0|1", least=0, most=1)
    log: bool = option(False, "Take log(1 + x) of each cell.")


class BlockJob(MatrixOptions, Job):
    """The rows and columns at which a new block begins."""

    symmetric: bool = option(False, "Give the rows and the columns the same boundaries.")
    decay: Decay = option("auto", "Allow for fading with distance from the diagonal: where it shows (default), or not.")
    subsamples: int = option(100, "Random halves of the axes (default 100).", least=1)
    seed: int = option(0, "For those halves (default 0).", least=0, most=math.inf)
    blocks: FilePath | None = option(None, "Write each block's mean.", writes=True)
    plot: FilePath | None = option(None, "Draw the matrix and its boundaries: .png, .svg or .pdf.", writes=True)


class LassoJob(MatrixOptions):
    """The first events of the lasso on the whole matrix, or all of them if there are fewer."""

    steps: int = argument(kw_only=False, default=0, help="How many events.")


def block_boundaries(job: BlockJob) -> Table:
    refuse_overwrite([job.blocks, job.plot], [job.matrix])
    with nullcontext() if job.plot is None else canvas(job.plot) as figure:
        filled, bins, name = _load(job, job.symmetric)
        rows, columns = stable_boundaries(
            filled.values,
            pooled=job.symmetric,
            subsamples=job.subsamples,
            seed=job.seed,
            threads=job.workers,
            fading=job.decay,
            places=BinPositions(filled.rows, filled.columns),
        )
        placed = filled.rows[rows.positions], filled.columns[columns.positions]
        if figure is not None:
            picture.draw(figure, filled, *placed, job.region or name, "log(1 + value)" if job.log else "value")
        if job.blocks is not None:
            with write_whole(job.blocks) as stream:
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


def lasso_path(job: LassoJob) -> Table:
    if job.steps < 1:
        raise UsageError(f"--path {job.steps} must be 1 or more")
    filled, _, _ = _load(job, False)
    events = list(itertools.islice(path.events(filled.values), min(job.steps, 1 << 62)))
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


def _load(job: MatrixOptions, symmetric: bool) -> tuple[Filled, Bins | None, str]:
    matrix, region = job.matrix, job.region
    if not isinstance(matrix, np.ndarray):
        name, read = label(matrix), read_matrix(matrix, region, job.layout, job.first_bin)
    elif region is None:
        name, read = "the matrix", BinnedMatrix(as_matrix(matrix, "the matrix"))
    else:
        raise UsageError("region is for .cool files; slice the array instead")
    return filled_part(read.values, read.origin, name, symmetric=symmetric, log=job.log), read.bins, name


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
