"""The public names of the package. Each function takes the fields of its job as keywords."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any, Literal, ParamSpec, TypeVar

from spatt.analysis import automaton as _automaton
from spatt.analysis import blocks, discovery, local_scores, statistics
from spatt.analysis import distribution as _distribution
from spatt.analysis import locate as _locate
from spatt.analysis import model as _model
from spatt.analysis.compare import CompareJob, compared
from spatt.analysis.pipeline.job import CountJob, TableJob
from spatt.analysis.simulate import SimulationJob, simulated_fasta
from spatt.errors import DataError, LimitError, SpattError, SpattWarning, UsageError
from spatt.options import Options, described
from spatt.report.plots import plot
from spatt.report.table import Table, concatenate
from spatt.sequences.sources import Text

Keywords = ParamSpec("Keywords")
AnyJob = TypeVar("AnyJob", bound=Options)
Result = TypeVar("Result")

__all__ = ["DataError", "LimitError", "SpattError", "SpattWarning", "Table", "Text", "UsageError", "plot", "tables"]
__all__ += ["compare", "conditional", "count", "cpspatt", "exact", "gaussian", "ldspatt", "sspatt"]
__all__ += ["automaton", "automaton_dot", "discover", "distribution", "locate", "located", "model", "simulate"]
__all__ += ["block_boundaries", "lasso_path", "local_score"]

_JOBS: dict[str, Any] = {}


def _function(
    name: str, job: Callable[Keywords, AnyJob], run: Callable[[AnyJob], Result]
) -> Callable[Keywords, Result]:
    """`run` as a function of the job's fields, which `help` explains and a type checker knows."""

    def function(*positional: Keywords.args, **keywords: Keywords.kwargs) -> Result:
        return run(job(*positional, **keywords))

    kind = _JOBS[name] = job
    assert isinstance(kind, type) and issubclass(kind, Options)
    fields = sorted(kind.fields.items(), key=lambda named: named[1].kw_only)
    manners = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
    parameters = [inspect.Parameter(key, manners[field.kw_only], default=field.default) for key, field in fields]
    entries = [f"{key}: {described(field.type)}\n    {field.help}" for key, field in fields]
    function.__doc__ = "\n".join([run.__doc__ or kind.__doc__ or "", "", *entries])
    function.__name__ = function.__qualname__ = name
    function.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return function


def _parts(job: TableJob) -> Iterator[Table]:
    parts = compared(job) if isinstance(job, CompareJob) else statistics.tables(job)
    return (part if isinstance(part, Table) else part.table() for part in parts)


def _whole(job: TableJob) -> Table:
    return concatenate(_parts(job))


def tables(
    command: Literal["count", "exact", "conditional", "sspatt", "gaussian", "cpspatt", "ldspatt", "compare"],
    sources: Any = (),
    **options: Any,
) -> Iterator[Table]:
    """The table of the function `command` in parts, a few units at a time, so that a long scan needs little memory."""
    if not issubclass(_JOBS.get(command, object), TableJob):
        raise UsageError(f"{command!r} is not a command that counts patterns")
    return _parts(_JOBS[command](sources, **options))


count = _function("count", CountJob, _whole)
exact = _function("exact", statistics.ExactJob, _whole)
conditional = _function("conditional", statistics.ConditionalJob, _whole)
sspatt = _function("sspatt", statistics.BinomialJob, _whole)
gaussian = _function("gaussian", statistics.GaussianJob, _whole)
cpspatt = _function("cpspatt", statistics.CompoundPoissonJob, _whole)
ldspatt = _function("ldspatt", statistics.LargeDeviationsJob, _whole)
compare = _function("compare", CompareJob, _whole)
discover = _function("discover", discovery.DiscoverJob, discovery.discover)
distribution = _function("distribution", _distribution.DistributionJob, _distribution.distribution)
model = _function("model", _model.ModelJob, _model.model)
simulate = _function("simulate", SimulationJob, lambda job: b"".join(simulated_fasta(job)).decode())
locate = _function("locate", _locate.LocateJob, lambda job: concatenate(_locate.located(job)))
located = _function("located", _locate.LocateJob, _locate.located)
automaton = _function("automaton", _automaton.AutomatonJob, _automaton.automaton)
automaton_dot = _function("automaton_dot", _automaton.AutomatonJob, _automaton.automaton_dot)
local_score = _function("local_score", local_scores.LocalScoreJob, local_scores.local_score)
block_boundaries = _function("block_boundaries", blocks.BlockJob, blocks.block_boundaries)
lasso_path = _function("lasso_path", blocks.LassoJob, blocks.lasso_path)
