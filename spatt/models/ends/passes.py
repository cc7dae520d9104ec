"""The law of a segment of a given length, when its first and last contexts have weights of their own.

    P(x | its length) = start(first context) × Π steps(context, letter) × end(last context) / Z(length).

Given its length, such a segment is a Markov chain whose transitions depend on how many letters are left (Doob's
h-transform), and soon stop doing so. A context has at least one letter here, even at order 0.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from spatt import limits
from spatt.arrays import Floats, Ints, sums_by
from spatt.counting.runs import Runs
from spatt.errors import LimitError, NothingUsable
from spatt.models.background import EndWeights
from spatt.models.ends.powers import accumulate, add_flows, powers

_CONVERGED = 1e-14  # a bound: a few times what rounding leaves
# As when a model of reads that all begin with one primer meets a segment shorter than that.
_IMPOSSIBLE_LENGTH = (
    "some segment has a length that the model's fitted ends make impossible; "
    "save the model with --pseudocount 1, or give --start stationary"
)
_CELLS_AT_ONCE = 1 << 19  # a bound on memory: 4 MB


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

    def __init__(self, weights: EndWeights, longest: int, tolerance: float = _CONVERGED, lean: bool = False) -> None:
        """If it is `lean`, `after` is only its last period, which is all that expected counts need."""
        most, phases = min(longest, limits.TRANSITIONS // weights.steps.size), len(weights.steps)
        before, forward_logs, forward = powers(weights.steps, weights.start, True, most, tolerance)
        # Expected counts need the limit of `after` only for a segment that is longer than both passes.
        back = most + 1 - len(before) if lean and most == longest else most
        after, backward_logs, backward = powers(weights.steps, weights.end, False, back, tolerance, not lean)
        self.converged = forward and backward
        if most < longest and not self.converged:
            raise LimitError(
                f"--start fitted needs more than the limit of {limits.TRANSITIONS:,} transitions; lower -m"
            )
        logs = backward_logs if backward and not forward else forward_logs
        span = phases if forward or backward else most
        growth = (logs[-1] - logs[-1 - span]) / max(span, 1)
        self.steps: Floats = weights.steps * math.exp(-growth)
        self.before, self.after, self._end, self._after_steps = before, after, weights.end, len(backward_logs)
        for vectors, scales in (before, forward_logs), (after, backward_logs):
            vectors *= np.exp(scales - growth * np.arange(len(scales)))[-len(vectors) :, None, None]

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
        left = self.before[: max(int(lengths.steps.max(initial=0)) - inside, 0) + 1]
        right = np.zeros_like(left)
        for places, own in self.rights(lengths, inside):
            right[places] = own
        return left, right

    def rights(self, lengths: Lengths, inside: int) -> Iterator[tuple[slice, Floats]]:
        """The weights to the right in `around`, for a few places at a time. Those to the left are `before`'s.

        Once that has converged one period is like another, so its last stands for all the places from there on.
        """
        steps, phases, copies = (each[lengths.steps >= inside] for each in lengths)
        period, last = len(self.steps), len(self.before) - 1
        # A long segment is cut short by whole periods, which are far from both of its ends.
        cut = np.maximum(steps - (last + self._after_steps + inside + period), 0) // period * self.converged
        shares, room, final = (
            copies / self._totals(steps, phases),
            steps - cut * period - inside,
            (phases + steps) % period,
        )
        closing = np.zeros((int(room.max(initial=0)) + 1, period))
        np.add.at(closing, (room, final), shares)
        settled = last + 1 - period if len(closing) > last + 1 else len(closing)
        later, carried = np.zeros((period, *self._end.shape)), np.zeros_like(self._end)
        size = max(1, _CELLS_AT_ONCE // carried.size)
        for stop in range(len(closing), 0, -size):
            first = max(0, stop - size)
            weights = np.empty((stop - first + 1, *carried.shape))
            np.multiply(closing[first:stop, :, None], self._end, out=weights[:-1])
            weights[-1] = carried
            accumulate(self.steps, weights)
            weights, carried, split = weights[:-1], weights[0], min(max(first, settled), stop)
            for place in range(split, min(split + period, stop)):
                later[(place - settled) % period] += weights[place - first :: period].sum(axis=0)
            if first < split:
                yield slice(first, split), weights[: split - first]
        if settled < len(closing):
            for place in range(period if cut.any() else 0):
                # Of the limits of `after`, the one that is as far from the end as that place, but for whole periods.
                limit, weights = (room - settled - place - self._after_steps) % period - period, np.zeros((period,) * 2)
                np.add.at(weights, (limit, (final - room + settled + place) % period), shares * cut)
                later[place] += np.einsum("kp,kpc->pc", weights, self.after[-period:])
            yield slice(settled, settled + period), later

    def expected_counts(self, lengths: Lengths) -> tuple[Floats, Floats, Floats]:
        """How often the segments are expected to begin in each state, to take each step, and to end in each state."""
        steps, phases, copies = lengths
        shares, period = copies / self._totals(steps, phases), len(self.steps)
        closing = np.zeros((len(self.before), period))
        np.add.at(closing, (self._folded(steps), (phases + steps) % period), shares)
        flows, opening = np.zeros_like(self.steps), np.zeros((2, *self._end.shape))
        opening[0] = sums_by(phases, shares * (steps == 0), period)[:, None] * self._end
        for places, right in self.rights(lengths, 1):
            add_flows(self.before[places], right, flows)
            if places.start == 0:
                opening[1] = right[0]
        accumulate(self.steps, opening)
        flows *= self.steps
        return self.before[0] * opening[0], flows, self._end * np.einsum("tp,tpc->pc", closing, self.before)

    def _totals(self, steps: Ints, phases: Ints) -> Floats:
        """Z of each kind of segment."""
        by_steps = np.einsum("tpc,pc->tp", self.before, self._end)
        totals: Floats = by_steps[self._folded(steps), (phases + steps) % len(self.steps)]
        if not totals.all():
            raise NothingUsable(_IMPOSSIBLE_LENGTH)
        return totals

    def _folded(self, steps: Ints) -> Ints:
        """Past convergence, the last step that is in the same phase."""
        last = len(self.before) - 1
        return np.where(steps <= last, steps, last - (last - steps) % len(self.steps))
