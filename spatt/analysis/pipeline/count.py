"""From a unit's letters to its sample: all that the later steps know of them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from spatt.analysis.pipeline.inputs import Stream
from spatt.analysis.pipeline.patterns import on_both_strands
from spatt.analysis.pipeline.plan import Plan
from spatt.analysis.pipeline.tally import Consumer
from spatt.arrays import Ints
from spatt.counting.runs import RunCollector, Runs, single_run
from spatt.counting.words import WordCounts
from spatt.errors import NothingUsable, UsageError
from spatt.models.background import Layout
from spatt.models.fit.fitting import Counted
from spatt.models.heterogeneous.gc import Mixture
from spatt.patterns.pattern import Branch


class Sample(NamedTuple):
    observed: list[Ints]  # by set of rows
    given_count: int
    runs: Runs  # the segments, which the null draws afresh
    words: WordCounts | None
    counted: Counted | None  # the words by chain, if a model has several
    mixture: Mixture | None = None
    sites: Mapping[Branch, Ints] = {}  # see `SiteCounter`


def count(plan: Plan, stream: Stream) -> Sample:
    has_letters = plan.job.seqlen is None and (plan.listed is None or plan.inputs.sources)
    sample = _of_letters(plan, stream) if has_letters else _of_length_alone(plan)
    if plan.listed is not None:
        return sample._replace(
            observed=plan.listed.observed(plan.rows, on_both_strands(plan.job, plan.inputs.alphabet))
        )
    if plan.job.nobs is not None:
        return sample._replace(observed=[np.full(each.size, plan.job.nobs) for each in plan.rows])
    return sample


def _of_letters(plan: Plan, stream: Stream) -> Sample:
    fitter, alphabet, blocks, counted = plan.fitter, plan.inputs.alphabet, stream.blocks, None
    if fitter.own_pass:
        from spatt.sequences.spool import Spool

        blocks = Spool(blocks)
        counted = fitter.training_counts(blocks, stream.is_whole_input)
    layout = Layout() if counted is None else counted.layout
    collector = RunCollector(alphabet.size, plan.kept_letters, plan.tally.rules, layout.places)
    consumers: list[Consumer] = [(collector.add, True)]
    mixture = Mixture(alphabet) if stream.is_whole_input and not fitter.own_pass and fitter.preset is None else None
    if mixture is not None:
        consumers.append((mixture.add, False))
    sites = plan.orders.count_sites(consumers, alphabet.size, fitter.phases, counted)
    observed, words = plan.tally.count(blocks, stream.threads, consumers)
    if not (runs := collector.runs()).kinds:
        raise NothingUsable(f"the sequences have no letter of {alphabet.name}")
    given_count = 0 if plan.given is None else int(observed.pop()[0])
    return Sample(observed, given_count, runs, words, counted, mixture, sites)


def _of_length_alone(plan: Plan) -> Sample:
    """Under --seqlen, or -C with no sequences."""
    fitter, length, words = plan.fitter, plan.job.seqlen, None
    if plan.listed is not None:
        if (fitter.preset is None and fitter.phases > 1) or fitter.own_pass or plan.kept_letters or plan.job.mask_lower:
            raise UsageError("these options need more than the counts of -C; give the sequences too")
        length = length or plan.listed.sequence_length()
        words = plan.listed.words(fitter.word_length) if fitter.preset is None else None
    elif fitter.preset is None:
        raise UsageError("--seqlen needs a model: give -U FILE, --background FASTA or -m -1")
    if fitter.own_pass:
        raise UsageError("this model depends on the sequences' records; give them in place of --seqlen")
    observed = [np.zeros(each.size, np.int64) for each in plan.rows]
    return Sample(observed, 0, single_run(length or 0, plan.tally.rules), words, None)
