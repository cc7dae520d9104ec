"""The public names of the package."""

from spatt.analysis.automaton import automaton, automaton_dot
from spatt.analysis.blocks import block_boundaries, lasso_path
from spatt.analysis.distribution import distribution
from spatt.analysis.local_scores import local_score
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
    "block_boundaries",
    "count",
    "cpspatt",
    "distribution",
    "exact",
    "gaussian",
    "lasso_path",
    "ldspatt",
    "local_score",
    "locate",
    "located",
    "model",
    "plot",
    "simulate",
    "sspatt",
    "tables",
]
