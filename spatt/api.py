"""The public names of the package."""

from spatt.analysis.automaton import automaton, automaton_dot
from spatt.analysis.distribution import distribution
from spatt.analysis.locate import locate, located
from spatt.analysis.model import model
from spatt.analysis.simulate import simulate
from spatt.analysis.statistics import count, cpspatt, exact, gaussian, ldspatt, sspatt, tables
from spatt.errors import DataError, LimitError, SpattError, SpattWarning, UsageError
from spatt.report.plots import plot
from spatt.report.table import Table
from spatt.sequences.sources import Text

__all__ = [
    "DataError",
    "LimitError",
    "SpattError",
    "SpattWarning",
    "Table",
    "Text",
    "UsageError",
    "automaton",
    "automaton_dot",
    "count",
    "cpspatt",
    "distribution",
    "exact",
    "gaussian",
    "ldspatt",
    "locate",
    "located",
    "model",
    "plot",
    "simulate",
    "sspatt",
    "tables",
]
