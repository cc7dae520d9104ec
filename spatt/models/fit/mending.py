"""Mending: adding the few counts that make the fitted chain irreducible, with no dead end or trap among contexts.

If every context is left as often as it is entered, the estimate's stationary law is the counts themselves. Only the
ends of segments break that balance. So where an end lies outside the main class of contexts, we add the few words
that would lead from it to the start of a segment, as if the two had been joined.
"""

import numpy as np

from spatt.arrays import Bools, Floats, Ints
from spatt.models.graph import find_classes

_MAIN_SHARE = 0.9  # a guess: a closed class with less of the counts than this is a trap


def mended(counts: Floats, pseudocount: float = 0.0) -> Floats:
    """Whole counts as [phase, context, letter], changed only if some of the contexts seen would trap the chain.

    Each of a stack of such tables is mended apart.
    """
    *_, phases, contexts, letters = counts.shape
    # Pseudocounts join everything, but they empty a trap too slowly unless they add up to a whole count.
    if contexts == 1 or pseudocount * (letters - 1) >= 1 or counts.all():
        return counts
    tables, size = counts.reshape(-1, phases, contexts, letters), phases * contexts
    left, excess, classes = tables.sum(axis=3).reshape(-1, size), _excess(tables), find_classes(tables)
    of_state = classes.of_state.reshape(-1, size)
    weight = np.bincount(classes.of_state, left.ravel())[of_state]
    is_heaviest = weight == weight.max(axis=1, keepdims=True)
    outside = of_state != of_state.min(axis=1, keepdims=True, where=is_heaviest, initial=of_state.size)
    is_broken = ((2 * left + excess) * outside).any(axis=1)
    if pseudocount:
        is_light = (weight > 0) & (weight < _MAIN_SHARE * left.sum(axis=1, keepdims=True))
        is_broken &= (classes.is_closed[of_state] & is_light).any(axis=1)
    if not is_broken.any():
        return counts
    broken, excess, outside = tables[is_broken], excess[is_broken], outside[is_broken]
    pairs = np.maximum(np.maximum(excess * outside, 0).sum(axis=1), np.maximum(-excess * outside, 0).sum(axis=1))
    _join(broken, _to_pair(excess, outside, pairs), _to_pair(-excess, outside, pairs))

    # What is still apart, such as a record that is one repeat, goes on one round trip.
    seen = np.flatnonzero(broken.any(axis=3))
    stops = seen[np.unique(find_classes(broken).of_state[seen], return_index=True)[1]]
    stops = stops[np.bincount(stops // size)[stops // size] > 1]
    before, is_first = np.roll(stops, 1), np.diff(stops // size, prepend=-1) > 0
    before[is_first] = stops[np.roll(is_first, -1)]
    _join(broken, stops, before)
    tables = tables.copy()
    tables[is_broken] = broken
    return tables.reshape(counts.shape)


def _excess(tables: Floats) -> Ints:
    """How many more times each state is entered than left: the segments that end in it, less those that start."""
    _, phases, contexts, letters = tables.shape
    entered = np.roll(tables.reshape(-1, phases, letters, contexts).sum(axis=2), 1, axis=1)
    return np.asarray(np.rint(entered - tables.sum(axis=3)), np.int64).reshape(-1, phases * contexts)


def _each(times: Ints) -> Ints:
    """Each state as many `times` as it has, if that is positive."""
    states = np.flatnonzero(times > 0)
    return np.repeat(states, times.ravel()[states])


def _to_pair(excess: Ints, outside: Bools, pairs: Ints) -> Ints:
    """Each table's states in excess outside its main class, then an even choice of those inside, `pairs` in all."""
    size, own, spare = excess.shape[1], _each(excess * outside), _each(excess * ~outside)
    wanted = pairs - np.bincount(own // size, minlength=len(pairs))
    table, bounds = np.repeat(np.arange(len(pairs)), wanted), np.searchsorted(spare // size, np.arange(len(pairs) + 1))
    turn = np.arange(len(table)) - np.searchsorted(table, table)
    states = np.append(own, spare[bounds[table] + turn * np.diff(bounds)[table] // wanted[table]])
    return states[np.argsort(states // size, kind="stable")]


def _join(tables: Floats, ends: Ints, starts: Ints) -> None:
    """Count the words on a shortest way from each state of `ends` to its partner in `starts`."""
    _, phases, contexts, letters = tables.shape
    fillers = tables.sum(axis=(1, 2)).argmax(axis=1)
    table, phase, context = np.unravel_index(ends, tables.shape[:3])
    _, goal_phase, goal = np.unravel_index(starts, tables.shape[:3])
    steps = 0
    while len(goal):
        steps += 1
        drawn = min(letters**steps, contexts)
        fits = ((phase + steps) % phases == goal_phase) & (context % (contexts // drawn) == goal // drawn)
        at = context[fits]
        for step in range(steps):
            digit = letters ** (steps - 1 - step)
            letter = goal[fits] // digit % letters if digit < contexts else fillers[table[fits]]
            np.add.at(tables, (table[fits], (phase[fits] + step) % phases, at, letter), 1)
            at = (at * letters + letter) % contexts
        table, phase, context, goal_phase, goal = (each[~fits] for each in (table, phase, context, goal_phase, goal))
