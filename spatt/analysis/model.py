"""`spatt model`: fit backgrounds, compare them, and save the best."""

import logging
from collections.abc import Iterator
from typing import Literal

from spatt.analysis.pipeline.concerns import Concern
from spatt.analysis.pipeline.inputs import Inputs, Stream
from spatt.analysis.pipeline.job import CircleOptions, Job, SequenceOptions, UnitOptions
from spatt.analysis.pipeline.refusals import choice_for, refuse_combinations
from spatt.io.files import FilePath, refuse_overwrite
from spatt.models.fit.comparison import ModelComparison
from spatt.models.fit.selection import Quality, best
from spatt.models.formats.writing import Format, save_model
from spatt.models.options import EstimateOptions, Kind, ModelOptions, PartitionOptions, StartOptions
from spatt.options import Several, option
from spatt.report.table import DECIMALS, INTEGER, PROBABILITY, TEXT, Table, column, concatenate

logger = logging.getLogger(__name__)

_FORMATS = {"order": INTEGER, "kind": TEXT, "parameters": INTEGER}
_FORMATS |= dict.fromkeys(["log_likelihood", "aic", "bic"], DECIMALS)


class ModelJob(SequenceOptions, CircleOptions, UnitOptions, EstimateOptions, PartitionOptions, StartOptions, Job):
    """A row for each kind and order, all judged on the same positions."""

    order: Several[int | Literal["auto", "max"]] = option(
        (), "The order (default 1), a range of orders to compare, or auto.", "-m --order", "M[-M]", least=-1, most=999
    )
    kind: Several[Kind] = option((), "The kind (default full). Repeatable.")
    save: FilePath | None = option(None, "Write the model with the lowest BIC, for -U.", writes=True)
    save_as: Format | None = option(None, "Save in that program's format.", "--as")


def model(job: ModelJob) -> Table:
    refuse_combinations(job, "model")
    inputs = Inputs(job)
    refuse_overwrite([job.save], [*inputs.sources, *job.paths(written=False)])
    orders = [order for order in job.order if isinstance(order, int)]
    options = job.part(ModelOptions, order="auto" if "auto" in job.order else None, kind="full")
    # The table judges transitions, so ends matter only to a file that can hold them.
    choice = choice_for(job) if job.save and not job.save_as else choice_for(job)._replace(start="stationary")
    comparison = ModelComparison(options, orders, job.kind, inputs.alphabet, inputs.background_blocks, choice)
    fitter = comparison.fitter
    refuse_combinations(job, "model", fitter.stored_features)
    if job.save_as:
        fitter.require_single_table(f"--as {job.save_as}")
    if job.has_units:
        return concatenate(_unit_tables(comparison, inputs, job))
    if job.save is not None and not inputs.sources and job.model_file and fitter.preset:
        qualities, chosen = [], fitter.preset.model(fitter.preset.order)
    else:
        counted = comparison.count(inputs.blocks(comparison.history, fitter.needs_names))
        qualities = comparison.qualities(counted)
        order, kind, _, _, positions = best(qualities)
        logger.info(f"the lowest BIC is that of order {order}, kind {kind}, on {positions:,.0f} positions")
        if job.save is None:
            return _table(comparison, qualities)
        chosen = comparison.model(counted, order, kind)
    save_model(chosen, inputs.alphabet, job.save, job.save_as)
    return _table(comparison, qualities)


def _table(comparison: ModelComparison, qualities: list[Quality]) -> Table:
    columns = {name: column([getattr(each, name) for each in qualities], format) for name, format in _FORMATS.items()}
    return Table(columns | {"lrt_pvalue": column(comparison.ratio_tests(qualities), PROBABILITY)})


def _unit_tables(comparison: ModelComparison, inputs: Inputs, job: ModelJob) -> Iterator[Table]:
    from spatt.analysis.pipeline.batch import Batch, with_units

    def compare(stream: Stream) -> tuple[Table, list[Concern]]:
        return _table(comparison, comparison.qualities(comparison.count(stream.blocks, False))), []

    batch = Batch(job, compare, lambda tables, units: with_units(tables or [_table(comparison, [])], units))
    units = inputs.units(job, comparison.history, comparison.fitter.needs_names)
    yield from batch.run(units, len(inputs.sources), 1, job.workers)
    comparison.fitter.finish()
