"""One column of the table, as a row for each unit and a column for each pattern."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spatt.errors import UsageError
from spatt.report.ranking import Selection, rank
from spatt.report.scores import Scores
from spatt.report.table import INTEGER, Column, Table
from spatt.report.text import Labels, TextCells, group_size, label_text


class Matrix(NamedTuple):
    """`write_tsv` takes it as it takes a table, at no cost for each column."""

    units: Table  # the columns that name each row's unit
    labels: Labels
    cells: Column  # as [unit, pattern]

    @property
    def width(self) -> int:
        return sum(map(group_size, self.labels))

    def header(self) -> list[str]:
        return [*self.units, *label_text(self.labels, np.arange(self.width)).strings()]

    def table(self) -> Table:
        names = self.header()
        for name, copies in Counter(names).items():
            if copies > 1:
                raise UsageError(f"the matrix would have two columns named {name!r}; spell one of them differently")
        patterns = [Column(values, self.cells.format) for values in np.asarray(self.cells.values).T]
        return Table(dict(zip(names, [*self.units.columns.values(), *patterns], strict=True)))


def check_matrix(selection: Selection) -> None:
    """Refuse what would drop or move a pattern."""
    for field, value in selection._asdict().items():
        if value != Selection._field_defaults[field] and field != "tail" and value != "none":
            option = "--" + field.replace("_", "-")
            raise UsageError(f"--matrix has every pattern, in input order; leave out {option}, or --matrix")


def matrix_of(scores: Sequence[Scores], selection: Selection, name: str, units: Table) -> Matrix:
    """The column `name` of each unit's table, after the columns that name the units. With none, one `scores` labels."""
    check_matrix(selection)
    cells = [_cells(each, selection, name) for each in scores]
    return Matrix(
        units, scores[0].labels, Column(np.array([each.values for each in cells])[: units.rows], cells[0].format)
    )


def _cells(scores: Scores, selection: Selection, name: str) -> Column:
    if name == "observed":
        return Column(scores.observed, INTEGER)
    columns = rank(scores, selection._replace(sort="none")).columns
    numeric = [each for each in columns if not isinstance(columns[each].values, TextCells)]
    if name not in numeric:
        raise UsageError(f"--matrix takes one of {', '.join(numeric)}, not {name!r}")
    return columns[name]
