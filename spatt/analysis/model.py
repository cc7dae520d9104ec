"""`spatt model`: fit backgrounds, compare them, and save the best."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from spatt.analysis.concerns import Concern
from spatt.analysis.inputs import Inputs, Sources
from spatt.analysis.options import SequenceOptions, UnitOptions, checked, listed, pick, thread_count
from spatt.analysis.refusals import refuse_combinations
from spatt.errors import UsageError
from spatt.files import FilePath, refuse_overwrite
from spatt.models.comparison import Comparison
from spatt.models.fitting import Counted
from spatt.models.options import Grouping, Kind, ModelOptions, Order
from spatt.models.selection import Quality, best
from spatt.models.writing import Format, check_single_table, save_model
from spatt.notes import note
from spatt.report.table import DECIMALS, INTEGER, PROBABILITY, TEXT, Table, column, concatenate
from spatt.sequences.blocks import Block

if TYPE_CHECKING:
    from typing_extensions import Unpack

_FORMATS = {"order": INTEGER, "kind": TEXT, "parameters": INTEGER}
_FORMATS |= dict.fromkeys(["log_likelihood", "aic", "bic"], DECIMALS)


class ComparisonOptions(SequenceOptions, UnitOptions, total=False):
    background: FilePath | Sequence[FilePath]
    model_file: FilePath
    pseudocount: float
    symmetric: bool
    phases: int
    fit: Grouping
    pieces: FilePath
    drift: int


def model(
    sources: Sources = (),
    *,
    order: Order | Sequence[int] = None,
    kind: Kind | Sequence[Kind] = "full",
    save: FilePath | None = None,
    save_as: Format | None = None,
    **options: Unpack[ComparisonOptions],
) -> Table:
    """A row for each kind and order, all judged on the same positions. `save` gets the one with the lowest BIC."""
    given: Any = checked(options, ComparisonOptions)
    refuse_combinations("model", given)
    inputs = Inputs(sources, given)
    has_units = "by" in given or "window" in given
    if save_as not in (None, "meme", "spatt") or (save_as and save is None):
        raise UsageError("--as is meme or spatt, and needs --save FILE")
    if save is not None and has_units:
        raise UsageError("--save writes one model; for one that has a table for each file or record, use --fit")
    read = [given.get(name) for name in ("files_from", "model_file", "pieces")]
    refuse_overwrite([save], [*inputs.sources, *listed(given.get("background")), *read])
    named, orders = (order, ()) if order is None or isinstance(order, str) else (None, listed(order))
    comparison = Comparison(
        pick(ModelOptions, given)._replace(order=named), orders, listed(kind), inputs.alphabet, inputs.background_blocks
    )
    fitter = comparison.fitter
    refuse_combinations("model", given, *[name for name in ("pieces", "drift") if getattr(fitter.partition, name)])
    if save_as:
        check_single_table(fitter, f"--as {save_as}")
    if has_units:
        return concatenate(_unit_tables(comparison, inputs, given))

    if save is not None and not inputs.sources and given.get("model_file") and fitter.preset:
        qualities, chosen = [], fitter.preset.model(fitter.preset.order)
    else:
        counted = _count(comparison, inputs.blocks(comparison.history, fitter.needs_names), True)
        qualities = comparison.qualities(counted)
        winner = best(qualities)
        note(
            f"the lowest BIC is that of order {winner.order}, kind {winner.kind}, on {winner.positions:,.0f} positions"
        )
        if save is None:
            return _table(comparison, qualities)
        chosen = comparison.model(counted, winner.order, winner.kind)
    save_model(chosen, inputs.alphabet, save, save_as)
    return _table(comparison, qualities)


def _count(comparison: Comparison, blocks: Iterable[Block], is_whole_input: bool) -> Counted:
    if comparison.fitter.own_pass:
        from spatt.sequences.spool import Spool

        blocks = Spool(blocks)
    return comparison.count(blocks, is_whole_input)


def _table(comparison: Comparison, qualities: list[Quality]) -> Table:
    columns = {name: column([getattr(each, name) for each in qualities], format) for name, format in _FORMATS.items()}
    return Table(columns | {"lrt_pvalue": column(comparison.ratio_tests(qualities), PROBABILITY)})


def _unit_tables(comparison: Comparison, inputs: Inputs, options: Any) -> Iterator[Table]:
    from spatt.analysis.batch import Batch, with_units

    def compare(blocks: Iterable[Block], _: int) -> tuple[Table, list[Concern]]:
        return _table(comparison, comparison.qualities(_count(comparison, blocks, False))), []

    batch = Batch(options, compare, lambda tables, units: with_units(tables or [_table(comparison, [])], units))
    units = inputs.units(options, comparison.history, comparison.fitter.needs_names)
    yield from batch.run(units, len(inputs.sources), 1, thread_count(options))
    comparison.fitter.finish()
