# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""The mean of a count with no automaton: the chance that a match ends at a position, times the positions.

The chance is the mass that a decision diagram accepts. A diagram reads one window and need not follow the overlaps of
several, so it stays small where an automaton cannot: for wide matrices, long gaps and mismatches.
"""

from collections.abc import Iterable

import cython
import numpy as np

from spatt.arrays import Floats, Indices
from spatt.errors import LimitError
from spatt.models.markov import MarkovChain
from spatt.patterns.diagrams import ACCEPT, backward_diagrams
from spatt.patterns.pattern import Pattern
from spatt.pmc.null import Null

_ACCEPT = cython.declare(cython.int, ACCEPT)
_MOST_VALUES = 30_000_000  # a bound on a layer's nodes × contexts: 240 MB
_FORGOTTEN = 1e-13  # a circle is taken as stationary if a chain forgets its start this well on the way round
_SMALLEST_MEAN = 1e-250  # a bound: below it, chances may have been rounded to 0


def window_mean(null: Null, pattern: Pattern) -> float | None:
    """None unless every segment is stationary under one chain, and every end of a match counts."""
    rules, chains = null.rules, null.background.chains
    if rules.renewal or rules.presence or null.observed_start or null.given is not None or pattern.is_anchored:
        return None
    places = null.shared(_stationary_places)
    if places is None or (rules.circular and not _circles_are_long(null, pattern.longest)):
        return None
    used, of_run = np.unique(places, return_inverse=True)
    mean = 0.0
    try:
        for sign, layers in backward_diagrams(pattern, null.alphabet.size):
            for length, chances in _accepted(layers, [chains[place] for place in used.tolist()]).items():
                mean += sign * float((null.runs.positions(length, rules) * chances[of_run]).sum())
    except LimitError:
        return None
    return mean if mean > _SMALLEST_MEAN else None


def _stationary_places(null: Null) -> list[int] | None:
    """The chain of each kind of run, if each has one."""
    places = [run.place for run in null.runs.kinds]
    return None if min(places) < 0 or any(run.wrapped_length for run in null.runs.kinds) else places


def _circles_are_long(null: Null, longest: int) -> bool:
    for run in null.runs.kinds:
        if run.opens_record and run.closes_record:
            steps = null.mixing_steps(run.place, _FORGOTTEN)
            if steps is None or run.length < longest + steps + null.background.order or null.background.phases > 1:
                return False
    return True


def _accepted(layers: Iterable[Indices], chains: list[MarkovChain]) -> dict[int, Floats]:
    """By the length of the shortest match that ends at a position, its chance as [chain, phase of that position]."""
    tables = np.stack([chain.transitions for chain in chains])
    stationary = np.stack([chain.stationary for chain in chains])
    _, phases, contexts, letters = tables.shape
    # The chance that the letters read lead to a node, as [node, chain and phase of the last letter, context before].
    values = np.ones((1, len(chains) * phases, contexts))
    found = {}
    for back, layer in enumerate(layers):
        nodes = max(0, int(layer.max(initial=0)) + 1)
        if nodes * values[:1].size > _MOST_VALUES:
            raise LimitError("the diagram is too large for this model")
        earlier = np.zeros((nodes + 1, len(chains) * phases, contexts))
        _step_back(layer, np.roll(tables, back, axis=1).reshape(-1, contexts, letters), values, earlier)
        values, accepted = earlier[:nodes], earlier[nodes].reshape(stationary.shape)
        if accepted.any():
            found[back + 1] = (accepted * np.roll(stationary, back, axis=1)).sum(axis=2)
    return found


def _step_back(
    layer: cython.const[cython.int][:, ::1],
    tables: cython.const[cython.double][:, :, ::1],
    values: cython.const[cython.double][:, :, ::1],
    earlier: cython.double[:, :, ::1],
) -> None:
    """Read the letter before. What is accepted goes to the last row of `earlier`."""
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
