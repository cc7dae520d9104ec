"""The law of a segment of a given length, when its first and last contexts have weights of their own.

    P(x | its length) = start(first context) × Π steps(context, letter) × end(last context) / Z(length).

Given its length, such a segment is a Markov chain whose transitions depend on how many letters are left (Doob's
h-transform), and soon stop doing so. A context has at least one letter here, even at order 0.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spatt import limits
from spatt.arrays import Floats, Ints
from spatt.counting.runs import Runs
from spatt.errors import LimitError, NothingUsable
from spatt.models.background import EndWeights
from spatt.models.ends.powers import accumulate, powers

_CONVERGED = 1e-14  # a bound: a few times what rounding leaves
# As when a model of reads that all begin with one primer meets a segment shorter than that.
_IMPOSSIBLE_LENGTH = (
    "some segment has a length that the model's fitted ends make impossible; "
    "save the model with --pseudocount 1, or give --start stationary"
)


class Lengths(NamedTuple):
    """Kinds of segment, none shorter than a context."""

    steps: Ints  # its letters after the first context
    phases: Ints  # of the first of those
    copies: Ints


def lengths_of(runs: Runs, kinds: Sequence[int], order: int, phases: int) -> Lengths:
    rows = [
        (runs.kinds[kind].length - order, (runs.kinds[kind].phase + order) % phases, runs.copies[kind])
        for kind in kinds
    ]
    return Lengths(*np.array([row for row in rows if row[0] >= 0], np.int64).reshape(-1, 3).T)


class Passes:
    """`before[t]` is the weight of reaching each state in t steps, and `after[k]` that of ending k steps later.

    Both are [steps, phase, context], and go as far as `longest` or until they converge. `steps` is scaled so that
    they neither grow nor shrink in the long run.
    """

    def __init__(self, weights: EndWeights, longest: int, tolerance: float = _CONVERGED) -> None:
        most, phases = min(longest, limits.TRANSITIONS // weights.steps.size), len(weights.steps)
        before, forward_logs, forward = powers(weights.steps, weights.start, True, most, tolerance)
        after, backward_logs, backward = powers(weights.steps, weights.end, False, most, tolerance)
        self.converged = forward and backward
        if most < longest and not self.converged:
            raise LimitError(
                f"--start fitted needs more than the limit of {limits.TRANSITIONS:,} transitions; lower -m"
            )
        logs = forward_logs if forward else backward_logs
        span = phases if forward or backward else most
        growth = (logs[-1] - logs[-1 - span]) / max(span, 1)
        self.steps: Floats = weights.steps * math.exp(-growth)
        self.before, self.after, self._end = before, after, weights.end
        for vectors, scales in (before, forward_logs), (after, backward_logs):
            vectors *= np.exp(scales - growth * np.arange(len(scales)))[:, None, None]

    def tables(self, otherwise: Floats) -> Floats:
        """[k, phase, context, letter]: the transitions when k more letters follow. The last holds for any larger k.

        A context that cannot stand there takes its row from `otherwise`.
        """
        phases, _, letters = self.steps.shape
        following = np.roll(self.after, -1, axis=1).reshape(len(self.after), phases, 1, -1, letters)
        tables = (self.steps.reshape(phases, letters, -1, letters) * following).reshape(-1, *self.steps.shape)
        totals = tables.sum(axis=3, keepdims=True)
        np.divide(tables, totals, out=tables, where=totals > 0)
        np.copyto(tables, otherwise, where=totals == 0)
        return np.asarray(tables)

    def first_contexts(self, phase: int, steps: int) -> Floats:
        """The law of the first context of a segment that has so many letters after it, from that phase on."""
        weights: Floats = self.before[0, phase] * self.after[min(steps, len(self.after) - 1), phase]
        if not weights.any():
            raise NothingUsable(_IMPOSSIBLE_LENGTH)
        return np.asarray(weights / weights.sum())

    def around(self, lengths: Lengths, inside: int) -> tuple[Floats, Floats]:
        """Weights to the left and right of a path of `inside` steps, as [place, phase, context].

        Over all the segments, the path is expected Σ left[t, its first state] × its steps × right[t, its last] times.
        """
        steps, phases, copies = (each[lengths.steps >= inside] for each in lengths)
        period, settled = len(self.steps), len(self.before) - 1
        # Far from both ends one period is like another, so a long segment is cut short, and one stands for those cut.
        cut = np.maximum(steps - (settled + len(self.after) + inside + period), 0) // period * self.converged
        steps = steps - cut * period
        shares = copies / self._totals(steps, phases)

        def rights(weights: Floats) -> Floats:
            ends = np.zeros((int(steps.max(initial=inside)) + 1, period, 1))
            np.add.at(ends, (steps, (phases + steps) % period, 0), weights)
            sources: Floats = ends * self._end
            accumulate(self.steps, sources)
            return sources[inside:]

        right = rights(shares)
        if cut.any():
            right[settled : settled + period] += rights(shares * cut)[settled : settled + period]
        return self.before[self._folded(np.arange(len(right)))], right

    def first_and_last(self, lengths: Lengths) -> tuple[Floats, Floats]:
        """How many of the segments are expected to begin, and to end, in each state."""
        steps, phases, copies = lengths
        shares, period = copies / self._totals(steps, phases), len(self.steps)
        lefts, rights = np.zeros((len(self.before), period)), np.zeros((len(self.after), period))
        np.add.at(lefts, (self._folded(steps), (phases + steps) % period), shares)
        np.add.at(rights, (self._folded(steps, len(self.after)), phases), shares)
        first = self.before[0] * np.einsum("tp,tpc->pc", rights, self.after)
        return first, self._end * np.einsum("tp,tpc->pc", lefts, self.before)

    def _totals(self, steps: Ints, phases: Ints) -> Floats:
        """Z of each kind of segment."""
        by_steps = np.einsum("tpc,pc->tp", self.before, self._end)
        totals: Floats = by_steps[self._folded(steps), (phases + steps) % len(self.steps)]
        if not totals.all():
            raise NothingUsable(_IMPOSSIBLE_LENGTH)
        return totals

    def _folded(self, steps: Ints, known: int = 0) -> Ints:
        """Past convergence, the last step that is in the same phase."""
        last = (known or len(self.before)) - 1
        return np.where(steps <= last, steps, last - (last - steps) % len(self.steps))
