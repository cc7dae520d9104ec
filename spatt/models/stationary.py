"""The stationary law of a chain on its recurrent states."""

import numpy as np

from spatt.arrays import Floats, Indices, Ints, sums_by
from spatt.errors import DataError
from spatt.models.graph import balance, balances, sweep

_ELIMINATED_STATES = 256  # a guess at where elimination, which is cubic, stops being the quicker
_SWEEPS, _GROUPS = 12, 128  # guesses: Gauss-Seidel passes in a round, and groups of states balanced after it
_ROUNDS = 400  # a bound on the work
_DAMPING = 0.125  # a guess: keeping this much of the old law stops it from going round a periodic chain for ever
_SETTLED, _STALLED = 1e-14, 1e-11  # guesses at a round's relative change from rounding alone: usual, and at worst


def is_small(states: int) -> bool:
    """Whether a chain is solved by elimination."""
    return states <= _ELIMINATED_STATES


def stationary_law(transitions: Floats, recurrent: Indices) -> Floats:
    """The law of the context before a letter of each phase, at order 1 or more.

    Each entry has a relative error near 1e-14. Small chains are solved by elimination, and large ones by iteration,
    which is quickest when most edges follow the order of `recurrent`.
    """
    phases, contexts, _ = transitions.shape
    if is_small(len(recurrent)):
        found = balances(transitions, recurrent)
    else:
        found = _iterate(len(recurrent), *_edges(transitions, recurrent))
    law = np.zeros(phases * contexts)
    law[recurrent] = found * phases
    if not found.min() > 0:
        raise DataError("the model makes some contexts too rare to compute with; raise its smallest probabilities")
    return law.reshape(phases, contexts)


def _edges(transitions: Floats, states: Indices) -> tuple[Indices, Indices, Floats]:
    """The steps between two different ones of `states`, as places in that list, sorted by target."""
    phases, contexts, letters = transitions.shape
    place = np.full(phases * contexts, -1, np.intc)
    place[states] = own = np.arange(len(states), dtype=np.intc)
    phase, context = np.divmod(states, contexts)
    first = (phase - 1) % phases * contexts + context // letters
    before = first[:, None] + np.arange(0, contexts, contexts // letters, dtype=np.intc)
    rates = transitions.reshape(-1, letters)[before, (context % letters)[:, None]]
    sources = place[before]
    kept = (rates > 0) & (sources >= 0) & (sources != own[:, None])
    return sources[kept], kept.nonzero()[0].astype(np.intc), rates[kept]


def _iterate(size: int, sources: Indices, targets: Indices, rates: Floats) -> Floats:
    """The law by Gauss-Seidel. The mass of nearly closed sets of states, such as a repeat's, is set by elimination."""
    leaving = sums_by(sources, rates, size)
    law = np.full(size, 1 / size)
    groups = None
    last_change = np.inf
    for _ in range(_ROUNDS):
        start = law.copy()
        for step in range(_SWEEPS):
            if step == _SWEEPS - 1:
                before_last = law.copy()
            kept = law * _DAMPING
            sweep(law, sources, targets, rates, leaving)
            law += kept
            law /= law.sum()
        growth = law / before_last
        # A guess at slow convergence: the last pass moved by more than rounding, and by 1% of the whole round.
        if np.ptp(growth) > max(1e-13, 0.01 * np.abs(np.log(law / start)).max()):
            groups = _alike(growth)
        if groups is not None:
            count = groups.max() + 1
            flows = sums_by(groups[sources] * count + groups[targets], law[sources] * rates, count * count)
            law *= balance(flows.reshape(count, count))[groups]
            law /= law.sum()
        change = np.abs(law / start - 1).max()
        if change < _SETTLED or last_change <= change < _STALLED:
            return law
        last_change = change
    raise DataError("the model mixes too slowly to find its stationary law; use a lower order or --pseudocount")


def _alike(growth: Floats) -> Ints:
    """Groups cut at the widest gaps in `growth`: the states of a nearly closed set all grow at one rate."""
    ranked = np.sort(growth)
    gaps = np.diff(ranked)
    widest = np.argpartition(gaps, -_GROUPS)[-_GROUPS:]
    return np.searchsorted(np.sort(ranked[widest[gaps[widest] > 0]]), growth)
