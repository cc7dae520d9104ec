"""From a sample to the null hypothesis of each row."""

import logging
from collections import Counter
from functools import partial
from typing import NamedTuple

import numpy as np

from spatt import limits
from spatt.analysis.pipeline.count import Sample
from spatt.analysis.pipeline.patterns import states_in_a_list
from spatt.analysis.pipeline.plan import Plan
from spatt.arrays import Ints
from spatt.models.background import Background
from spatt.models.fit.models import Models, uniform
from spatt.models.heterogeneous.gc import GcLayout
from spatt.pmc.null import Null

logger = logging.getLogger(__name__)

_ADDED_VARIANCE = 0.1  # a guess: a larger share from the fit makes the smallest p-values of a table too small


class Nulls(NamedTuple):
    by_order: dict[int, Null]
    orders: list[int | Ints]  # by set of rows: one for all, or one for each
    models: Models


def fit(plan: Plan, sample: Sample, is_whole_input: bool = True) -> Nulls:
    models = plan.fitter.fit(sample.counted)
    orders = plan.orders.under(models)
    distinct = sorted({order for each in orders for order in np.array(each, ndmin=1).tolist()})
    nulls = {}
    for order in distinct:
        own = sample.unbinned[1] if sample.unbinned and order in sample.unbinned[0] else sample
        own_models = models if own is sample else plan.fitter.fit(own.counted)
        nulls[order] = null = null_of(plan, own, own_models, order)
        if is_whole_input:
            logger.info(f"model of order {order}{_description(plan, own_models, null) if order >= 0 else ': uniform'}")
    if plan.job.background:
        _warn_of_a_small_background(plan, sample, models, orders)
    return Nulls(nulls, orders, models)


def _description(plan: Plan, models: Models, null: Null) -> str:
    job, chains = plan.job, len(null.background.chains)
    source = "read from -U" if job.model_file else f"fitted on {'--background' if job.background else 'the input'}"
    fit = models.model(models.order).partition.fit or "all"
    start = "fitted" if null.background.ends else "observed" if job.start == "observed" else "stationary"
    return f", {source}: --fit {fit} ({chains:,} chain{'s' * (chains > 1)}), --start {start}"


def _warn_of_a_small_background(plan: Plan, sample: Sample, models: Models, orders: list[int | Ints]) -> None:
    """The estimate of each of a word's (m+1)-letter words adds its share to the variance of the word's count."""
    size, letters = plan.inputs.alphabet.size, Counter[int]()  # by chain: a bin of GC may be thin in the background
    for run, copies in zip(*sample.runs[:2], strict=True):
        letters[run.place if isinstance(models.layout, GcLayout) else -1] += run.length * copies
    for each, order in zip(plan.rows, orders, strict=True):
        order = int(np.max(order))
        steps = max(1, each.least_length - order)
        if order < 0:
            continue
        fitted = [*models.counts(order).counts.sum(axis=(1, 2, 3, 4)), models.words_fitted(order)]
        added = sum(own**2 / max(fitted[chain], 1) for chain, own in letters.items())
        if added * steps * size ** (1.0 - steps) > _ADDED_VARIANCE * letters.total():
            plan.fitter.warn_once(
                f"--background is too small beside the input to be taken as known at order {order}, so p-values are "
                "too small; lower -m, or test the two sets against each other with spatt compare"
            )
            return


def null_of(plan: Plan, sample: Sample, models: Models, order: int, with_ends: bool = True) -> Null:
    job, alphabet, rules = plan.job, plan.inputs.alphabet, plan.tally.rules
    background = models.at(max(order, 0))
    if not with_ends:
        background = models.model(max(order, 0))._replace(ends=()).over(models.layout)
    if order < 0:
        background = Background(
            0, rules.phases, [*uniform(alphabet, rules.phases).chains] * len(background.chains), background.layout
        )
    return Null(
        alphabet,
        background,
        sample.runs,
        rules,
        observed_start=job.start == "observed",
        max_states=job.max_states or limits.STATES,
        max_dfa_states=job.max_states or states_in_a_list(plan.rows),
        given=None if plan.given is None else (plan.given, sample.given_count),
        fitted_counts=sample.words if models.fitted_on_input else None,
        fitted_words=partial(models.words_fitted, order),
        counts_by_chain=models.counts if models.fitted_on_input else None,
        sites=sample.sites,
    )
