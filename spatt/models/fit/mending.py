"""Mending: adding the few counts that make the fitted chain irreducible, with no dead end or trap among contexts.

If every context is left as often as it is entered, the estimate's stationary law is the counts themselves. Only the
ends of segments break that balance. So where an end lies outside the main class of contexts, we add the few words
that would lead from it to the start of a segment, as if the two had been joined.
"""

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.models.graph import find_classes

_MAIN_SHARE = 0.9  # a guess: a closed class with less of the counts than this is a trap


def mended(counts: Floats, pseudocount: float = 0.0) -> Floats:
    """Whole counts as [phase, context, letter], changed only if some of the contexts seen would trap the chain."""
    _, contexts, letters = counts.shape
    # Pseudocounts join everything, but they empty a trap too slowly unless they add up to a whole count.
    if contexts == 1 or pseudocount * (letters - 1) >= 1 or counts.all():
        return counts
    left = counts.sum(axis=2).ravel()
    excess = _excess(counts)
    classes = find_classes(counts)
    weight = np.bincount(classes.of_state, left)
    outside = classes.of_state != weight.argmax()
    if not (2 * left + excess)[outside].any():
        return counts
    if pseudocount and not (classes.is_closed & (weight > 0) & (weight < _MAIN_SHARE * weight.sum())).any():
        return counts
    counts = counts.copy()
    ends, starts = _each(excess * outside), _each(-excess * outside)
    if len(ends) < len(starts):
        ends = np.append(ends, _spread(_each(excess * ~outside), len(starts) - len(ends)))
    else:
        starts = np.append(starts, _spread(_each(-excess * ~outside), len(ends) - len(starts)))
    _join(counts, ends, starts)

    # What is still apart, such as a record that is one repeat, goes on one round trip.
    seen = np.flatnonzero(counts.any(axis=2))
    stops = seen[np.unique(find_classes(counts).of_state[seen], return_index=True)[1]]
    if len(stops) > 1:
        _join(counts, stops, np.roll(stops, 1))
    return counts


def _excess(counts: Floats) -> Ints:
    """How many more times each state is entered than left: the segments that end in it, less those that start."""
    phases, contexts, letters = counts.shape
    entered = np.roll(counts.reshape(phases, letters, contexts).sum(axis=1), 1, axis=0)
    return np.asarray(np.rint(entered - counts.sum(axis=2)), np.int64).ravel()


def _each(times: Ints) -> Ints:
    """Each state as many `times` as it has, if that is positive."""
    states = np.flatnonzero(times > 0)
    return np.repeat(states, times[states])


def _spread(states: Ints, wanted: int) -> Ints:
    return states[np.arange(wanted) * len(states) // max(wanted, 1)]


def _join(counts: Floats, ends: Ints, starts: Ints) -> None:
    """Count the words on a shortest way from each state of `ends` to its partner in `starts`."""
    phases, contexts, letters = counts.shape
    filler = counts.sum(axis=(0, 1)).argmax()
    (phase, context), (goal_phase, goal) = np.divmod(ends, contexts), np.divmod(starts, contexts)
    steps = 0
    while len(goal):
        steps += 1
        drawn = min(letters**steps, contexts)
        fits = ((phase + steps) % phases == goal_phase) & (context % (contexts // drawn) == goal // drawn)
        at = context[fits]
        for step in range(steps):
            digit = letters ** (steps - 1 - step)
            letter = goal[fits] // digit % letters if digit < contexts else filler
            np.add.at(counts, ((phase[fits] + step) % phases, at, letter), 1)
            at = (at * letters + letter) % contexts
        phase, context, goal_phase, goal = phase[~fits], context[~fits], goal_phase[~fits], goal[~fits]
