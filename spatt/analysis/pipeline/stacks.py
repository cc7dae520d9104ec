"""Many small units as the records of one stream, so that each step's overhead is paid once for them all.

The scores are those of each unit alone. A unit that needs more than a plain chain is left out, to be analysed alone.
"""

from collections.abc import Sequence

import numpy as np

from spatt.analysis.pipeline.count import Sample
from spatt.analysis.pipeline.fit import null_of
from spatt.analysis.pipeline.plan import Plan
from spatt.analysis.pipeline.rank import plain_counts
from spatt.analysis.pipeline.unit_counts import can_count_together, word_counts
from spatt.arrays import Bools, Ints, sums_by
from spatt.counting.matches import counted_ends
from spatt.counting.runs import RunCollector
from spatt.counting.segments import Segments
from spatt.errors import DataError, LimitError
from spatt.methods.judgement import Method
from spatt.models.background import Layout
from spatt.models.fit.choice import may_need_ends
from spatt.models.fit.models import Counted, Models
from spatt.models.fit.samples import tallied
from spatt.models.markov import solve_together
from spatt.patterns.families import WordFamilies
from spatt.pmc.automaton.pattern_laws import PatternLaws
from spatt.pmc.automaton.unit_laws import UnitLaws, UnitNulls
from spatt.report.scores import Scores
from spatt.sequences.blocks import GAP, RECORD_END, Block
from spatt.sequences.units import Unit

_LONGEST_UNIT = 1 << 16  # measured: the letters of a longer one take more time than its overhead
_TRANSITIONS_AT_ONCE = 1 << 20  # a bound on memory
_FEWEST_UNITS = 4  # measured: a stack has the overhead of about three units
# Measured: where words × transitions are more, the all-words form of each unit is quicker than a stack of automata.
_MOST_WORD_WORK = 256
# The same for short units, where that form often gives up, and most counts are 0 or 1, which automata find quickly.
_SHORT_UNIT, _MOST_WORD_WORK_IF_SHORT = 400, 4096


class _ByRecord(Layout):
    """Each record of one block has a chain."""

    def chains_in(self, block: Block) -> Ints:
        lengths = np.diff(np.flatnonzero(block.codes == RECORD_END), prepend=-1)
        return np.repeat(np.arange(len(lengths)), lengths)

    def places(self, segments: Segments, block: Block) -> Ints:
        return segments.record


def can_stack(plan: Plan, method: Method) -> bool:
    """Whether each unit has one plain chain, of an order that is known, and a method that needs nothing else of it."""
    job, fitter, scope = plan.job, plan.fitter, method.scope
    return (
        "fit=record" in scope.takes
        and not any(each.unlisted for each in plan.rows)
        and not (scope.needs_words or scope.fixes_counts or fitter.own_pass or job.presence or plan.orders.refused)
        and all(each is None for each in (plan.given, plan.listed, job.nobs, job.seqlen))
        and (job.order != "auto" or fitter.preset is not None)
        and job.start != "fitted"
        and not (fitter.preset is not None and fitter.preset.model(fitter.preset.order).ends)
        and _transitions(plan) * _FEWEST_UNITS <= _TRANSITIONS_AT_ONCE
        and _word_work(plan) <= _MOST_WORD_WORK_IF_SHORT
    )


def _word_work(plan: Plan) -> int:
    return sum(each.size for each in plan.rows if isinstance(each.labels, WordFamilies)) * _transitions(plan)


def _transitions(plan: Plan) -> int:
    """Of one unit's largest chain."""
    return int(plan.fitter.phases * plan.inputs.alphabet.size ** (max(plan.fitter.model_order, 0) + 1))


def stacked_scores(plan: Plan, method: Method, units: Sequence[Unit]) -> list[Scores | None]:
    """None for a unit that is left out."""
    scores: list[Scores | None] = [None] * len(units)
    longest = _LONGEST_UNIT if _word_work(plan) <= _MOST_WORD_WORK else _SHORT_UNIT
    blocks = {
        number: next(iter(unit.blocks)) for number, unit in enumerate(units) if 0 < unit.end - unit.start <= longest
    }
    lines = [number for number, block in blocks.items() if not block.lead]  # only a circle begins with a history
    if plan.job.background and lines:  # the longest gives the warning that it is too small, if any does
        lines.remove(max(lines, key=lambda number: len(blocks[number].codes)))
    at_once = _TRANSITIONS_AT_ONCE // _transitions(plan)
    for first in range(0, len(lines) - _FEWEST_UNITS + 1, at_once):
        numbers = lines[first : first + at_once]
        try:
            found = _scores(plan, method, [blocks[number] for number in numbers])
        except (DataError, LimitError):  # each unit alone will say what is wrong with it
            continue
        for number, own in zip(numbers, found, strict=True):
            scores[number] = own
    return scores


def _joined(blocks: Sequence[Block], phases: int) -> Block:
    """Gaps keep each unit's phases, and keep a window from opening or closing a record that goes on."""
    gaps, end = np.full(phases, GAP, np.uint8), np.array([RECORD_END], np.uint8)
    pieces = []
    for block in blocks:
        pieces += [gaps[: (block.offset - 1) % phases + 1], block.codes] if block.offset else [block.codes]
        if block.codes[-1] != RECORD_END:
            pieces.append(end)
    return Block(np.concatenate(pieces), 0, 0, 0, 0, ())


def _scores(plan: Plan, method: Method, blocks: Sequence[Block]) -> list[Scores | None]:
    units, letters, rules = len(blocks), plan.inputs.alphabet.size, plan.tally.rules._replace(circular=False)
    block, layout = _joined(blocks, rules.phases), _ByRecord()
    patterns = [
        each.patterns[row] if each.families is None else each.families.pattern(row)
        for each in plan.rows
        for row in range(each.size)
    ]
    if can_count_together(plan.rows, rules):
        observed = word_counts(plan.rows, rules, blocks)
    else:
        observed = np.zeros((units, len(patterns)), np.int64)
        for _, found in counted_ends([block], patterns, letters, rules, plan.history, 1):
            for ends in found:
                observed[:, ends.pattern] += np.bincount(ends.records, minlength=units)
    collector = RunCollector(letters, plan.kept_letters, rules, layout.places)
    collector.add(block)
    runs = collector.runs()
    places, lengths, copies = np.array(
        [[run.place for run in runs.kinds], [run.length for run in runs.kinds], runs.copies], np.int64
    )
    counted = _counted(plan, block, layout, units)
    models = plan.fitter.fit(counted)
    by_set = plan.orders.under(models)
    orders, shown = (
        np.concatenate([np.full(each.size, order) for each, order in zip(plan.rows, own, strict=True)])
        for own in (by_set, plan.orders.shown(by_set))
    )
    is_plain = sums_by(places, 1.0 * (lengths > plan.fitter.order), units) > 0
    nulls, segments = {}, np.bincount(places.repeat(copies), minlength=units)
    for order in set(orders.tolist()):
        null = null_of(plan, Sample([], 0, runs, None, counted), models, order)
        chains = list(null.background.chains) * (units // len(null.background.chains))
        null.background, null.rules = null.background._replace(chains=chains), rules
        nulls[order] = UnitNulls(null)
        is_plain &= ~_may_choose_ends(plan, models, max(order, 0), segments)

    columns, over = np.empty((2 + len(method.extras), units, len(patterns))), np.empty(observed.shape, bool)
    failures: dict[int, list[Exception]] = {}

    def judge(laws: PatternLaws, which: slice, row: int) -> None:
        found = method.judge(laws, observed[which, row], plan.job.tail)
        columns[:, which, row] = found.expected, found.log_pvalue, *[found.extras[name] for name in method.extras]
        over[which, row] = found.over

    for row, (pattern, order) in enumerate(zip(patterns, orders.tolist(), strict=True)):
        judge(UnitLaws(nulls[order], pattern), slice(None), row)
        for unit in np.flatnonzero(np.isnan(columns[1, :, row]) & is_plain).tolist():
            judge(alone := PatternLaws(nulls[order].alone(unit), pattern), slice(unit, unit + 1), row)
            failures.setdefault(unit, []).extend(alone.failures)

    labels, _, names, *_ = plain_counts(plan.rows, [observed[0]])
    sizes = sums_by(places, 1.0 * lengths * copies, units).astype(np.int64).tolist()
    extras = [dict(zip(method.extras, own, strict=True)) for own in columns[2:].swapaxes(0, 1)]
    fields = zip(observed, columns[0], columns[1], over, extras, sizes, is_plain.tolist(), strict=True)
    return [
        Scores(labels, counts, names, means, logs, sides, shown, own, size, failures.get(unit, ())) if is_sure else None
        for unit, (counts, means, logs, sides, own, size, is_sure) in enumerate(fields)
    ]


def _counted(plan: Plan, block: Block, layout: Layout, units: int) -> Counted:
    fitter = plan.fitter
    if fitter.preset is not None:
        return fitter.pooled(None)
    counts = tallied([block], layout, units, plan.inputs.alphabet.size, fitter.phases, fitter.order)
    return Counted(counts, fitter.order, layout, [("", "")] * units)


def _may_choose_ends(plan: Plan, models: Models, order: int, segments: Ints) -> Bools:
    if plan.fitter.choice.start != "auto" or not models.fitted_on_input:
        return np.zeros(len(segments), bool)
    solve_together(models.model(order).chains)
    return may_need_ends(models.model(order), models.counts, segments)
