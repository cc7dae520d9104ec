"""The maximum-likelihood weights of steps and ends, given the segments' lengths.

The model is an exponential family. So the log-likelihood is concave in the logarithms of the weights, and at its
maximum every (m+1)-letter word, first context and last context is expected as often as it is seen.
"""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from spatt.arrays import Floats, Ints, sums_by
from spatt.errors import LimitError
from spatt.models.background import EndWeights
from spatt.models.ends.passes import Lengths, Passes

_MATCHED = 1e-9  # a bound: the relative gap between expected and seen that ends the search, below the printed digits
_TOLERATED = 0.02  # a guess: the gap in standard deviations that is let pass where the maximum lies at infinity
_MOST_STEPS = 400  # a guess; 5 to 20 were measured on proteins and reads, and up to 100 on records that end in repeats
_MEMORY, _LEAST_MEMORY = 20, 4  # guesses: the steps that L-BFGS remembers
_MANY_WEIGHTS, _REMEMBERED_VALUES = 1 << 16, 12 << 20  # bounds on memory: more take single precision, and then 48 MB
_LONGEST_STEP = 2.0  # a guess: in the logarithm of any one weight


class EndCounts(NamedTuple):
    """By the phase of the next letter, and the context."""

    first: Floats
    words: Floats  # and by that letter
    last: Floats


def end_counts(contexts: Floats, words: Floats) -> EndCounts:
    """From the counts of m- and (m+1)-letter words, by the phase of their last letter: a context either opens a segment
    or follows a letter, and either closes one or is followed."""
    phases, size, letters = words.shape
    visits = np.roll(contexts.reshape(phases, size), 1, axis=0)
    entered = np.roll(words.reshape(phases, letters, size).sum(axis=1), 1, axis=0)
    return EndCounts(visits - entered, words, visits - words.sum(axis=2))


def fitted_weights(counts: EndCounts, lengths: Lengths, ties: Ints | None = None) -> EndWeights:
    """Steps with the same number in `ties` share one weight."""
    first, words, last = counts
    visits = words.sum(axis=2) + last
    tied = np.arange(words.size) if ties is None else ties.ravel()
    owners = np.concatenate([np.arange(first.size), first.size + tied, first.size + words.size + np.arange(last.size)])

    def pooled(*tables: Floats) -> Floats:
        return sums_by(owners, np.concatenate([table.ravel() for table in tables]), len(owners))

    seen = pooled(*counts)
    free = np.flatnonzero(seen)
    # The search starts from the chain that takes a segment's end for one more letter.
    chances = pooled(np.full_like(first, first.sum()), np.repeat(visits, words.shape[2]), visits)
    logs, seen = np.log(seen[free] / chances[free]), seen[free]

    def weights_at(logs: Floats) -> EndWeights:
        values = np.zeros(len(owners))
        values[free] = np.exp(logs)
        start, steps, end = np.split(values[owners], [first.size, first.size + words.size])
        start, end = start.reshape(first.shape), end.reshape(last.shape)
        # In a phase where no segment began, or ended, one may do so anywhere.
        start[~first.any(axis=1)], end[~last.any(axis=1)] = visits[~first.any(axis=1)] / visits.sum(), end.mean()
        return EndWeights(start, steps.reshape(words.shape), end)

    def excess(logs: Floats) -> Floats:
        """Expected less seen: the slope of minus the log-likelihood."""
        passes = Passes(weights_at(logs), int(lengths.steps.max()), _MATCHED / 1000, once=True)
        return pooled(*passes.expected_counts(lengths))[free] - seen

    rows = np.concatenate([np.full(first.size, first.size), np.arange(first.size).repeat(words.shape[2])])
    rows = np.concatenate([rows, np.arange(first.size)])[free]
    row_totals = sums_by(rows, seen, first.size + 1)[rows]

    def newton(slope: Floats) -> Floats:
        """Newton's step if the lengths were free: each context's next letters are then a multinomial of their own."""
        return slope / seen - (sums_by(rows, slope, first.size + 1)[rows] / row_totals if ties is None else 0)

    return weights_at(_descend(logs, excess, newton, seen))


def _descend(
    point: Floats, excess: Callable[[Floats], Floats], newton: Callable[[Floats], Floats], seen: Floats
) -> Floats:
    """L-BFGS, from slopes alone: near its top, a likelihood of millions of letters is flat to rounding.

    SciPy's needs the likelihood, takes no first guess at the Hessian, and takes longer to import than a whole run.
    """
    slope = excess(point)
    kind: Any = np.float32 if len(point) > _MANY_WEIGHTS else np.float64
    memory = min(_MEMORY, max(_LEAST_MEMORY, _REMEMBERED_VALUES // (2 * len(point))))
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=memory)
    for _ in range(_MOST_STEPS):
        if (np.abs(slope) <= _MATCHED * seen).all():
            return point
        rest, parts = slope.astype(kind), []
        for moved, turned, curvature in reversed(history):
            parts.append(float(moved @ rest) / curvature)
            rest -= parts[-1] * turned
        step = newton(rest).astype(kind)
        for moved, turned, curvature in history:
            step += moved * (parts.pop() - float(turned @ step) / curvature)
        step *= -min(1.0, _LONGEST_STEP / float(np.abs(step).max()))
        if not slope @ step < 0:  # only rounding is left
            if kind is np.float64 or not history:
                break
            history.clear()
            continue
        for _ in range(20):  # back from a step that has climbed far up the other side
            new_slope = excess(point + step)
            if new_slope @ step <= -0.5 * (slope @ step):
                break
            step *= max(0.1, float(slope @ step / ((slope - new_slope) @ step)))
        if (curvature := float(step @ (new_slope - slope))) > 0:
            history.append((step, (new_slope - slope).astype(kind), curvature))
        point, slope = point + step, new_slope
    if not (np.abs(slope) <= _TOLERATED * np.sqrt(seen)).all():
        raise LimitError("the fit of --start fitted does not converge on these sequences; lower -m")
    return point


def smoothed(counts: EndCounts, pseudocount: float) -> EndCounts:
    """Mixed with what uniform letters would give in the same segments, so that some weights can still match them.

    The words get a `pseudocount` each. With 0, they get up to a half, and the whole at most one segment's worth.
    """
    added = (pseudocount or 0.5) * counts.words.size
    share = added / (added + counts.words.sum())
    share = share if pseudocount else min(share, 1 / (1 + counts.first.sum()))
    uniform = (each.mean(axis=tuple(range(1, each.ndim)), keepdims=True) for each in counts)
    return EndCounts(*((1 - share) * own + share * even for own, even in zip(counts, uniform, strict=True)))
