# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""The mean of a count with no automaton: the chance that a match ends at a position, times the positions.

The chance is the mass that a decision diagram accepts. A diagram reads one window and need not follow the overlaps of
several, so it stays small where an automaton cannot: for wide matrices, long gaps and mismatches.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from itertools import product
from typing import cast

import cython
import numpy as np

from spatt.arrays import Floats, Indices
from spatt.errors import LimitError
from spatt.limits import SMALLEST_MEAN
from spatt.models.markov import MarkovChain
from spatt.patterns.diagrams import ACCEPT, REJECT, backward_diagrams
from spatt.patterns.pattern import Pattern
from spatt.pmc.long_circles import circles_are_long
from spatt.pmc.null import Null

_ACCEPT = cython.declare(cython.int, ACCEPT)
_MOST_VALUES = 30_000_000  # a bound on a layer's nodes × contexts: 240 MB
_KEPT_WEIGHTS = 1_000_000  # a bound: 8 MB


def window_mean(null: Null, pattern: Pattern) -> float | None:
    """None unless one chain draws each segment, from a stationary or fitted start, and every end of a match counts."""
    rules, background = null.rules, null.background
    if rules.renewal or rules.presence or null.observed_start or null.given is not None or pattern.is_anchored:
        return None
    places = null.shared(_places)
    if places is None or (background.ends and pattern.shortest < background.order):
        return None
    if rules.circular and (background.ends or not circles_are_long(null, pattern.longest)):
        return None
    accepted = _under_fitted_ends if background.ends else _when_stationary
    diagrams = backward_diagrams(pattern, null.alphabet.size)
    try:
        mean = sum(sign * accepted(null, places, list(layers)) for sign, layers in diagrams)
    except LimitError:
        return None
    return mean if mean > SMALLEST_MEAN else None


def _places(null: Null) -> list[int] | None:
    """The chain of each kind of run, if each has one."""
    places = [run.place for run in null.runs.kinds]
    return None if min(places) < 0 or any(run.wrapped_length for run in null.runs.kinds) else places


def _when_stationary(null: Null, places: list[int], layers: list[Indices]) -> float:
    used, of_run = np.unique(places, return_inverse=True)
    chains = [cast("MarkovChain", null.background.chains[place]) for place in used.tolist()]
    tables = np.stack([chain.transitions for chain in chains])
    stationary = np.stack([chain.stationary for chain in chains])
    # A column for each chain and each phase of a match's last letter.
    values, mean = np.ones((1, len(chains) * null.background.phases, stationary.shape[2])), 0.0
    for back, layer in enumerate(layers):
        values, accepted = _earlier(layer, np.roll(tables, back, axis=1).reshape(-1, *tables.shape[2:]), values)
        if accepted.any():
            chances = (accepted.reshape(stationary.shape) * np.roll(stationary, back, axis=1)).sum(axis=2)
            mean += float((null.runs.positions(back + 1, null.rules) * chances[of_run]).sum())
    return mean


def _under_fitted_ends(null: Null, places: list[int], layers: list[Indices]) -> float:
    """A match's weight now depends on its first and last contexts together, so there is a column for each first one."""
    order, phases, letters = null.background.order, null.background.phases, null.alphabet.size
    firsts, mean = np.arange(letters**order), 0.0
    if len(firsts) ** 2 > _MOST_VALUES:
        raise LimitError("the model is too large")
    lengths = [length for length, layer in enumerate(layers, 1) if (layer == ACCEPT).any()]
    counted = range(phases) if null.rules.phase is None else [null.rules.phase]
    for chain, length, phase in product(sorted(set(places)), lengths, counted):
        inside, steps = length - order, null.passes(chain).steps
        values = null.shared(_end_weights)(chain, inside, phase)[None]
        for back, layer in enumerate(layers[:inside]):
            values, _ = _earlier(layer, steps[(phase - back) % phases][None].repeat(len(firsts), axis=0), values)
        # The first context's letters are the match's first, and take no step.
        nodes = np.arange(len(values))[:, None]
        for back, layer in enumerate(layers[inside:length]):
            nodes = np.vstack([layer, np.full((2, letters), REJECT)])[nodes, firsts // letters**back % letters]
        mean += float(values.diagonal(axis1=1, axis2=2)[nodes == ACCEPT].sum())
    return mean


def _end_weights(null: Null) -> Callable[[int, int, int], Floats]:
    from spatt.models.ends.passes import lengths_of

    order, phases = null.background.order, null.background.phases

    @lru_cache(_KEPT_WEIGHTS // null.alphabet.size ** (2 * order))
    def weights(chain: int, inside: int, phase: int) -> Floats:
        """Over all the places of a path of `inside` steps that ends in that phase, as [first context, last context]."""
        kinds = [kind for kind, run in enumerate(null.runs.kinds) if run.place == chain]
        left, right = null.passes(chain).around(lengths_of(null.runs, kinds, order, phases), inside)
        return np.asarray(left[:, (phase + 1 - inside) % phases].T @ right[:, (phase + 1) % phases])

    return weights


def _earlier(layer: Indices, tables: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Read one more letter back. Each column has its own table of transitions.

    `values[node, column, context before]` is the chance that the letters read lead to the node. The result is the next
    layer's values, and those of the letters that this one accepts.
    """
    nodes = int(layer.max(initial=REJECT)) + 1
    if nodes * math.prod(values.shape[1:]) > _MOST_VALUES:
        raise LimitError("the diagram is too large for this model")
    earlier = np.zeros((nodes + 1, *values.shape[1:]))
    _step_back(layer, tables, values, earlier)
    return earlier[:nodes], earlier[nodes]


def _step_back(
    layer: cython.const[cython.int][:, ::1],
    tables: cython.const[cython.double][:, :, ::1],
    values: cython.const[cython.double][:, :, ::1],
    earlier: cython.double[:, :, ::1],
) -> None:
    """What is accepted goes to the last row of `earlier`."""
    letters: cython.Py_ssize_t = tables.shape[2]
    contexts: cython.Py_ssize_t = tables.shape[1]
    following: cython.const[cython.longlong][:, ::1] = np.arange(contexts * letters).reshape(-1, letters) % contexts
    with cython.nogil:
        for node in range(layer.shape[0]):
            for letter in range(letters):
                target: cython.Py_ssize_t = layer[node, letter]
                if target == _ACCEPT:
                    target = earlier.shape[0] - 1
                for table in range(tables.shape[0] if target >= 0 else 0):
                    for context in range(contexts):
                        earlier[target, table, context] += (
                            tables[table, context, letter] * values[node, table, following[context, letter]]
                        )
