"""A model's ends, from the counts of its words and the lengths of its segments."""

import numpy as np

from spatt.arrays import Ints
from spatt.counting.runs import Runs
from spatt.models.background import EndWeights
from spatt.models.ends.estimate import end_counts, fitted_weights, smoothed
from spatt.models.ends.passes import lengths_of
from spatt.models.fit.estimate import on_both_strands
from spatt.models.fit.samples import ContextCounts, CountsByOrder
from spatt.models.model import Model
from spatt.models.options import ModelOptions
from spatt.sequences.alphabet import Alphabet


def with_ends(model: Model, counts: CountsByOrder, runs: Runs, options: ModelOptions, alphabet: Alphabet) -> Model:
    order, ends, parameters = max(model.order, 1), [], model.parameters
    contexts, words = counts(order - 1).counts[:, 0], counts(order).counts[:, 0]
    ties = _ties(words.shape[1:], model.order, alphabet.complement if options.symmetric else None)
    for number, chain in enumerate(model.remembering_a_letter()):
        if not words[number].any():  # no segment is longer than a context
            ends.append(EndWeights(chain.stationary, chain.transitions, np.ones_like(chain.stationary)))
            continue
        kinds = [kind for kind, run in enumerate(runs.kinds) if run.place == number]
        own = end_counts(contexts[number], words[number])
        target = smoothed(own, options.pseudocount) if options.pseudocount or options.background else own
        ends.append(fitted_weights(target, lengths_of(runs, kinds, order, model.phases), ties))
        parameters += int(np.count_nonzero(own.first) + np.count_nonzero(own.last)) - 2
    return model._replace(ends=ends, parameters=parameters)


def _ties(shape: tuple[int, ...], order: int, complement: tuple[int, ...] | None) -> Ints | None:
    """The steps that share a weight: at order 0 those to one letter, and under --symmetric a word and its partner."""
    if order and not complement:
        return None
    phases, contexts, letters = shape
    numbers = np.arange(phases * letters ** (order + 1), dtype=float).reshape(1, phases, -1, letters)
    if complement:
        numbers = np.minimum(numbers, on_both_strands(ContextCounts(numbers), complement).counts - numbers)
    return np.broadcast_to(numbers[0], (phases, contexts, letters)).astype(np.int64)
