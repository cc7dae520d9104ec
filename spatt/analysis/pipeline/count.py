"""From a unit's letters to its sample: all that the later steps know of them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from spatt.analysis.pipeline.inputs import Stream
from spatt.analysis.pipeline.patterns import on_both_strands
from spatt.analysis.pipeline.plan import Plan
from spatt.analysis.pipeline.rows import Piece
from spatt.analysis.pipeline.tally import Consumer
from spatt.arrays import Ints
from spatt.counting.runs import RunCollector, Runs, single_run
from spatt.counting.words import WordCounts
from spatt.errors import NothingUsable, UsageError
from spatt.models.background import Layout
from spatt.models.fit.choice import gc_is_mixed
from spatt.models.fit.models import Counted
from spatt.models.heterogeneous.mixed_bases import BaseCensus
from spatt.patterns.pattern import Branch
from spatt.sequences.spool import Replay, Spool
from spatt.workers import feed


class Sample(NamedTuple):
    observed: list[Ints]  # by set of rows
    given_count: int
    runs: Runs  # the segments, which the null draws afresh
    words: WordCounts | None
    counted: Counted  # what a model is fitted on
    sites: Mapping[tuple[Branch, ...], Ints] = {}  # see `SiteCounter`
    pieces: Mapping[int, Iterator[Piece]] = {}  # see `Counts`
    # Under -m max: the orders at which --fit auto chooses no bins although it does at others, and their sample.
    unbinned: "tuple[range, Sample] | None" = None


def count(plan: Plan, stream: Stream) -> Sample:
    has_letters = plan.job.seqlen is None and (plan.listed is None or plan.inputs.sources)
    sample = _of_letters(plan, stream) if has_letters else _of_length_alone(plan)
    if plan.listed is not None:
        if has_letters:
            plan.listed.check_totals(sample.runs)
        return sample._replace(
            observed=plan.listed.observed(plan.rows, on_both_strands(plan.job, plan.inputs.alphabet))
        )
    if plan.job.nobs is not None:
        return sample._replace(observed=[np.full(each.size, plan.job.nobs) for each in plan.rows])
    return sample


def _of_letters(plan: Plan, stream: Stream) -> Sample:
    fitter, letters, blocks, counted = plan.fitter, plan.inputs.alphabet.size, stream.blocks, None

    def by_place(counted: Counted | None) -> tuple[RunCollector, dict[tuple[Branch, ...], Ints], list[Consumer]]:
        """What is counted apart for each chain."""
        layout = Layout() if counted is None else counted.layout
        collector = RunCollector(letters, plan.kept_letters, plan.tally.rules, layout.places)
        consumers: list[Consumer] = [(collector.add, True)]
        return collector, plan.orders.count_sites(consumers, letters, fitter.phases, counted), consumers

    if fitter.own_pass:
        blocks = Spool(blocks)
        counted = fitter.training_counts(blocks, stream.is_whole_input)
    collector, sites, consumers = by_place(counted)
    # A record or a window is alone in its unit, so --fit auto has no choice there.
    if census := fitter.census() if stream.is_whole_input or plan.job.by == "file" else None:
        replay = Replay(plan.inputs.reader(plan.history, fitter.needs_names) if stream.is_whole_input else None)
        bases = BaseCensus(plan.inputs.alphabet)
        consumers += [(census.add, False), (bases.add, False)]
        consumers += [(replay.add, True)] * (fitter.choice.against_gc is None)
    observed, words, pieces = plan.tally.take(blocks, stream.threads, consumers)
    if census and (mixed := bases.warning(plan.job.order if isinstance(plan.job.order, int) else 1)):
        fitter.warn_once(mixed)
    if not (runs := collector.runs()).kinds:
        raise NothingUsable(f"the sequences have no letter of {plan.inputs.alphabet.name}")
    given_count = 0 if plan.given is None else int(observed.pop()[0])
    counted = (counted or fitter.pooled(words))._replace(runs=runs)
    sample = Sample(observed, given_count, runs, words, counted, sites, pieces)
    if not (census and (by_gc := fitter.by_gc(census, replay.blocks, fitter.order, plan.orders.lowest))):
        return sample
    collector, sites, consumers = by_place(by_gc)
    feed(replay.blocks(), consumers, 1, bool)
    # A site with wildcards has no chain, but it has an order.
    sites = sites | {site: own for site, own in sample.sites.items() if not gc_is_mixed(census, site[0].shortest - 2)}
    runs, stop = collector.runs(), fitter.order + 1
    unmixed = (order for order in range(1, stop) if plan.job.order == "max" and not gc_is_mixed(census, order))
    unbinned = range(next(unmixed, stop), stop), sample
    return sample._replace(runs=runs, counted=by_gc._replace(runs=runs), sites=sites, unbinned=unbinned)


def _of_length_alone(plan: Plan) -> Sample:
    """Under --seqlen, or -C with no sequences."""
    fitter, length, words = plan.fitter, plan.job.seqlen, None
    if plan.listed is not None:
        if (
            (fitter.preset is None and fitter.phases > 1)
            or fitter.own_pass
            or plan.kept_letters
            or plan.job.start == "fitted"
            or plan.job.mask_lower
        ):
            raise UsageError("these options need more than the counts of -C; give the sequences too")
        length = length or plan.listed.sequence_length()
        words = plan.listed.words(fitter.order + 1) if fitter.preset is None else None
    elif fitter.preset is None:
        raise UsageError("--seqlen needs a model: give -U FILE, --background FASTA or -m -1")
    if fitter.own_pass:
        raise UsageError("this model depends on the sequences' records; give them in place of --seqlen")
    observed = [np.zeros(each.size, np.int64) for each in plan.rows]
    return Sample(observed, 0, single_run(length or 0, plan.tally.rules), words, fitter.pooled(words))
