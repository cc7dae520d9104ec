"""A unit's counts, and the models that they give at each order."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from spatt.counting.runs import Runs
from spatt.errors import NothingUsable
from spatt.models.background import Background, Layout
from spatt.models.fit.estimate import Estimate, estimate, plain_estimates
from spatt.models.fit.samples import CountsByOrder
from spatt.models.heterogeneous.layouts import Label, Partition
from spatt.models.markov import ChainStack, MarkovChain
from spatt.models.model import Model, chain_of
from spatt.models.options import ModelOptions
from spatt.sequences.alphabet import Alphabet


class Counted(NamedTuple):
    """A stream's words, up to an order, by the chain that draws them."""

    samples: CountsByOrder
    highest_order: int
    layout: Layout = Layout()
    labels: Sequence[Label] = (("", ""),)
    partition: Partition = Partition()
    runs: Runs | None = None  # the segments, where fitted ends may need their lengths


class Models:
    """One unit's models, each fitted when first asked for. One from -U, and the uniform one, have only one order."""

    def __init__(self, order: int, fitted_on_input: bool, counted: Counted, model: Callable[[int], Model]) -> None:
        self.order, self.fitted_on_input, self.model = order, fitted_on_input, model
        self.counts, self.layout = counted.samples, counted.layout
        self._backgrounds: dict[int, Background] = {}

    def words_fitted(self, order: int) -> float:
        return float(self.counts(order).counts.sum()) if order >= 0 else 0.0

    def at(self, order: int) -> Background:
        if order not in self._backgrounds:
            self._backgrounds[order] = self.model(order).over(self.layout)
        return self._backgrounds[order]


def check_words(counted: Counted, order: int, alphabet: Alphabet, on_input: bool = True) -> None:
    if not counted.samples(order).counts.any():
        source = "the sequences" if on_input else "the sequences of --background"
        if counted.samples(0).counts.any():
            raise NothingUsable(f"{source} have no {order + 1} letters in a row to fit order {order} on; lower -m")
        raise NothingUsable(f"{source} have no letter of {alphabet.name} to fit a model on")


def fitted_model(counted: Counted, order: int, options: ModelOptions, alphabet: Alphabet) -> Model:
    """A chain with no word long enough takes the highest order that it has; one with no letter, all the letters."""
    samples = cache(counted.samples)

    def alone(chain: int) -> Estimate:
        lower = (samples(own_order).of_chain(chain) for own_order in range(order, -1, -1))
        sample = next((each for each in lower if each.counts.any()), None)
        terms, used = estimate(sample or samples(0).changed(lambda table: table.sum(axis=0)), options, alphabet)
        repeats = alphabet.size**order // terms.shape[2]
        return Estimate(np.tile(terms, (repeats, 1)), 0) if repeats > 1 else Estimate(terms, used if sample else 0)

    if len(counted.labels) > 1 and (counts := samples(order).counts).shape[1] == 1:
        seen = np.asarray(counts.any(axis=(1, 2, 3, 4)))
        if (tables := plain_estimates(counts[:, 0], seen, options)) is not None:
            for chain in np.flatnonzero(~seen).tolist():
                tables[chain] = alone(chain).terms[0]
            parameters = int(seen.sum()) * tables[0, ..., 1:].size
            return Model(order, options.kind, parameters, ChainStack(tables), counted.labels, counted.partition)
    estimates = [alone(chain) for chain in range(len(counted.labels))]
    chains, parameters = [chain_of(each.terms) for each in estimates], sum(each.parameters for each in estimates)
    return Model(order, options.kind, parameters, chains, counted.labels, counted.partition)


def uniform(alphabet: Alphabet, phases: int) -> Model:
    return Model(-1, "full", 0, [MarkovChain(np.full((phases, 1, alphabet.size), 1 / alphabet.size))])
