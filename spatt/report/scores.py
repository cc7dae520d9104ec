"""What a method hands to the report: a row for each pattern, in input order."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from spatt.arrays import Bools, Floats, Ints
from spatt.patterns.families import WordFamilies
from spatt.report.corrections import Corrections


class Scores(NamedTuple):
    """`count` leaves the statistics out. In a row that could not be judged they are nan, which prints as NA."""

    labels: Sequence[WordFamilies | Sequence[str]]  # consecutive groups of rows: all words of a length, or texts
    observed: Ints
    names: Sequence[str] | None = None
    expected: Floats | None = None
    log_pvalue: Floats | None = None  # natural logarithm of the one-sided probability
    over: Bools | None = None  # whether that is the upper tail
    order: Ints | None = None
    extras: Mapping[str, Floats | Ints] = {}  # the method's own columns
    letters: int = 0  # how many the null hypothesis draws
    failures: Sequence[Exception] = ()  # why some rows have no statistics
    concerns: Sequence[str] = ()  # what else the user should know of this unit
    is_sifted: bool = False  # rows that cannot be printed are left out
    corrections: Corrections | None = None  # if more rows were tested than these
