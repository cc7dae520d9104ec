"""The law of a segment of a given length, when its first and last contexts have weights of their own.

    P(x | its length) = start(first context) × Π steps(context, letter) × end(last context) / Z(length).

Given its length, such a segment is a Markov chain whose transitions depend on how many letters are left (Doob's
h-transform), and soon stop doing so. A context has at least one letter here, even at order 0.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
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
_NO_SUCH_SEGMENT = "the model's fitted ends allow no segment of some length here; give --start stationary"
_KEPT_STATES = 4096  # a bound on memory: two passes over so many usually take under 10 MB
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


class Pass:
    """The vectors from one end, a step apart, as [steps, phase, context]. Unless they are kept, they are found anew."""

    def __init__(self, weights: EndWeights, forward: bool, most: int, tolerance: float, is_kept: bool) -> None:
        self._powers = partial(powers, weights.steps, weights.start if forward else weights.end, forward)
        self._vectors, self.logs, self.converged = self._powers(most, tolerance, is_kept)
        self.direction, self._tolerance, self._is_kept = 1 if forward else -1, tolerance, is_kept
        self._first = self._vectors[:0]
        self.length, self._scales = len(self.logs), np.ones((1, 1, 1))

    def rescale(self, growth: float) -> None:
        self._scales = np.exp(self.logs - growth * np.arange(self.length))[:, None, None]
        self._vectors *= self._scales[-len(self._vectors) :]

    def last(self, count: int) -> Floats:
        """At most a period of them."""
        return self._vectors[-count:]

    def limit(self, edge: int) -> Floats:
        """The last period from an end of a segment in that phase, as [phase, context]."""
        period = self._vectors.shape[1]
        phases = (edge + self.direction * np.arange(self.length - period, self.length)) % period
        return np.asarray(self.last(period)[np.arange(period), phases][phases.argsort()])

    def vectors(self, steps: int | None = None, keep: bool = False) -> Floats:
        """As far as so many steps, or as the pass goes."""
        count = self.length if steps is None else min(steps + 1, self.length)
        if len(vectors := self._vectors if self._is_kept else self._first) < count:
            vectors = self._powers(count - 1, self._tolerance)[0]
            vectors *= self._scales[:count]
            self._first = vectors if keep else self._first
        return vectors[:count]


class Passes:
    """The weights from a segment's two ends, as far as `longest` steps or until they converge.

    The `forward` one has the weight of reaching each context in t steps, and the `backward` one that of ending k steps
    after it. `steps` is scaled so that they neither grow nor shrink in the long run.
    """

    def __init__(
        self, weights: EndWeights, longest: int, tolerance: float = _CONVERGED, once: bool = False, among: int = 1
    ) -> None:
        """If they serve only `once`, for `expected_counts`, no more is found or kept than that needs.

        They are `among` so many of their size that are held at the same time.
        """
        most, phases = min(longest, limits.TRANSITIONS // weights.steps.size), len(weights.steps)
        is_small = weights.start.size * among <= _KEPT_STATES
        forward = self.forward = Pass(weights, True, most, tolerance, is_small or once)
        # Expected counts need the backward pass only for a segment that is longer than both.
        back = most + 1 - forward.length if once and most == longest else most
        backward = self.backward = Pass(weights, False, back, tolerance, is_small and not once)
        self.converged = forward.converged and backward.converged
        if most < longest and not self.converged:
            raise LimitError(
                f"--start fitted needs more than the limit of {limits.TRANSITIONS:,} transitions; lower -m"
            )
        logs = backward.logs if backward.converged and not forward.converged else forward.logs
        span = phases if forward.converged or backward.converged else most
        growth = (logs[-1] - logs[-1 - span]) / max(span, 1)
        forward.rescale(growth)
        backward.rescale(growth)
        self.steps: Floats = weights.steps * math.exp(-growth)
        self._start, self._end = weights.start, weights.end
        self._closed: Floats = np.zeros((0, phases))  # [steps, phase after them]: Z

    def tables(self, otherwise: Floats, most: int | None = None) -> Floats:
        """[k, phase, context, letter]: the transitions when k more letters follow. The last holds for any larger k.

        A context that cannot stand there takes its row from `otherwise`. With `most`, k goes no further.
        """
        phases, contexts, letters = self.steps.shape
        following = np.roll(self.backward.vectors(most, keep=True), -1, axis=1).reshape(
            -1, phases, 1, contexts // letters, letters
        )
        tables = (self.steps.reshape(phases, letters, -1, letters) * following).reshape(-1, *self.steps.shape)
        totals = tables.sum(axis=3, keepdims=True)
        np.divide(tables, totals, out=tables, where=totals > 0)
        np.copyto(tables, otherwise, where=totals == 0)
        return np.asarray(tables)

    def first_contexts(self, phase: int, steps: int) -> Floats:
        """The law of the first context of a segment that has so many letters after it, from that phase on."""
        weights: Floats = self._start[phase] * self.backward.vectors(steps, keep=True)[-1, phase]
        if not weights.any():
            raise NothingUsable(_IMPOSSIBLE_LENGTH)
        return np.asarray(weights / weights.sum())

    def around(self, lengths: Lengths, inside: int) -> tuple[Floats, Floats]:
        """Weights to the left and right of a path of `inside` steps, as [place, phase, context].

        Over all the segments, the path is expected Σ left[t, its first state] × its steps × right[t, its last] times.
        """
        room = max(int(lengths.steps.max(initial=0)) - inside, 0)
        right = np.zeros((min(room + 1, self.forward.length), *self._end.shape))
        for places, own in self.rights(lengths, inside):
            right[places] = own
        return self.forward.vectors(len(right) - 1), right

    def rights(self, lengths: Lengths, inside: int) -> Iterator[tuple[slice, Floats]]:
        """The weights to the right in `around`, for a few places at a time. Those to the left are `forward`'s.

        Once that has converged one period is like another, so its last stands for all the places from there on.
        """
        steps, phases, copies = (each[lengths.steps >= inside] for each in lengths)
        period, last = len(self.steps), self.forward.length - 1
        # A long segment is cut short by whole periods, which are far from both of its ends.
        cut = np.maximum(steps - (last + self.backward.length + inside + period), 0) // period * self.converged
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
                limit, weights = (
                    (room - settled - place - self.backward.length) % period - period,
                    np.zeros((period,) * 2),
                )
                np.add.at(weights, (limit, (final - room + settled + place) % period), shares * cut)
                later[place] += np.einsum("kp,kpc->pc", weights, self.backward.last(period))
            yield slice(settled, settled + period), later

    def expected_counts(self, lengths: Lengths) -> tuple[Floats, Floats, Floats]:
        """How often the segments are expected to begin in each state, to take each step, and to end in each state."""
        steps, phases, copies = lengths
        shares, period = copies / self._totals(steps, phases), len(self.steps)
        before = self.forward.vectors()
        closing = np.zeros((len(before), period))
        np.add.at(closing, (self._folded(steps), (phases + steps) % period), shares)
        flows, opening = np.zeros_like(self.steps), np.zeros((2, *self._end.shape))
        opening[0] = sums_by(phases, shares * (steps == 0), period)[:, None] * self._end
        for places, right in self.rights(lengths, 1):
            add_flows(before[places], right, flows)
            if places.start == 0:
                opening[1] = right[0]
        accumulate(self.steps, opening)
        flows *= self.steps
        return self._start * opening[0], flows, self._end * np.einsum("tp,tpc->pc", closing, before)

    def _totals(self, steps: Ints, phases: Ints) -> Floats:
        """Z of each kind of segment."""
        folded = self._folded(steps)
        if len(closed := self._closed) <= (most := int(folded.max(initial=0))):
            closed = self._closed = np.einsum("tpc,pc->tp", self.forward.vectors(most), self._end)
        totals: Floats = closed[folded, (phases + steps) % len(self.steps)]
        if not totals.all():
            raise NothingUsable(_IMPOSSIBLE_LENGTH)
        return totals

    def _folded(self, steps: Ints) -> Ints:
        """Past convergence, the last step that is in the same phase."""
        last = self.forward.length - 1
        return np.where(steps <= last, steps, last - (last - steps) % len(self.steps))
