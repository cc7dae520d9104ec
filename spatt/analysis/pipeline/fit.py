"""From a sample to the null hypothesis of each row."""

import logging
from functools import partial
from typing import NamedTuple

import numpy as np

from spatt import limits
from spatt.analysis.pipeline.count import Sample
from spatt.analysis.pipeline.plan import Plan
from spatt.arrays import Ints
from spatt.models.fit.fitting import Models, uniform
from spatt.pmc.null import Null

logger = logging.getLogger(__name__)


class Nulls(NamedTuple):
    by_order: dict[int, Null]
    orders: list[int | Ints]  # by set of rows: one for all, or one for each
    models: Models


def fit(plan: Plan, sample: Sample, is_whole_input: bool = True) -> Nulls:
    models = plan.fitter.from_counts(sample.words) if sample.counted is None else plan.fitter.fit(sample.counted)
    orders = plan.orders.under(models)
    distinct = sorted({order for each in orders for order in np.array(each, ndmin=1).tolist()})
    nulls = {order: _null(plan, sample, models, order) for order in distinct}
    if sample.mixture is not None:
        sample.mixture.warn(min(each.span for each in plan.rows), max(0, *nulls))
    if is_whole_input:
        place = "the input" if models.fitted_on_input else "no letter of the input"
        logger.info(f"model of order {', '.join(map(str, nulls))}, fitted on {place}")
    return Nulls(nulls, orders, models)


def _null(plan: Plan, sample: Sample, models: Models, order: int) -> Null:
    job, alphabet, rules = plan.job, plan.inputs.alphabet, plan.tally.rules
    background = models.at(max(order, 0))
    if order < 0:
        background = background._replace(chains=[*uniform(alphabet, rules.phases).chains] * len(background.chains))
    is_long_list = sum(len(each.patterns) for each in plan.rows) > limits.LONG_LIST
    has_matrices = is_long_list and any(one.sites is not None for each in plan.rows for one in each.patterns)
    in_a_list = limits.STATES_IN_A_LIBRARY if has_matrices else limits.STATES_IN_A_LONG_LIST
    return Null(
        alphabet,
        background,
        sample.runs,
        rules,
        observed_start=job.start == "observed",
        max_states=job.max_states or limits.STATES,
        max_dfa_states=job.max_states or (in_a_list if is_long_list else None),
        given=None if plan.given is None else (plan.given, sample.given_count),
        fitted_counts=sample.words if models.fitted_on_input else None,
        fitted_words=partial(models.words_fitted, order),
        counts_by_chain=models.counts if models.fitted_on_input else None,
        sites=sample.sites,
    )
