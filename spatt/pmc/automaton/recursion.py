"""The whole law of a count by the plain recursion over positions and counts (Nuel, proposition 97): slow, but sure.

It works in logarithms, never subtracts, and follows the walks of an `Itinerary`. The last two axes of an array are the
counts of the pattern and of that of --given; the last count on each stands for that many or more.
"""

from collections.abc import Iterable, Iterator
from functools import reduce

import numpy as np

from spatt.arrays import Floats
from spatt.errors import LimitError, NothingUsable
from spatt.models.background import Stretch
from spatt.pmc.automaton.chain import PatternChain
from spatt.pmc.automaton.dfa import AT_END, GIVEN, PATTERN
from spatt.pmc.automaton.itinerary import ORIGIN, Itinerary, Walk

_WORK = 1e10  # a bound on the operations on one number, of which a core was measured to do 1e8 a second
_WORK_PER_CALL = 5000  # a guess at numpy's overhead
_LARGEST_ARRAY = 2e7  # a bound on memory


class Probabilities:
    """The arithmetic of laws."""

    add = np.logaddexp

    def __init__(self, counts: int, given_counts: int = 1) -> None:
        self.shape = (counts, given_counts)

    def certain(self, *axes: int) -> Floats:
        law = np.full((*axes, *self.shape), -np.inf)
        law[..., 0, 0] = 0
        return law

    def weights(self, probabilities: Floats) -> Floats:
        return np.log(np.maximum(probabilities, 0))

    def total(self, laws: Floats, axis: int) -> Floats:
        largest = laws.max(axis=axis, keepdims=True)
        largest[largest == -np.inf] = 0
        total: Floats = np.log(np.exp(laws - largest).sum(axis=axis)) + largest.squeeze(axis)
        return total

    def shifted(self, laws: Floats, count: int, given_count: int) -> Floats:
        for axis, shift in (-2, count), (-1, given_count):
            if shift := min(shift, laws.shape[axis] - 1):
                source, laws = laws.swapaxes(axis, 0), np.full_like(laws, -np.inf)
                target = laws.swapaxes(axis, 0)
                target[shift:-1] = source[: -shift - 1]
                target[-1] = self.total(source[-shift - 1 :], 0)
        return laws

    def of_sum(self, first: Floats, second: Floats) -> Floats:
        counts = np.argwhere((first > -np.inf).reshape(-1, *self.shape).any(axis=0)).tolist() or [[0, 0]]
        return reduce(self.add, (first[..., i, j, None, None] + self.shifted(second, i, j) for i, j in counts))

    def normalised(self, law: Floats) -> Floats:
        return law - self.total(law.ravel(), 0)


class Extremes(Probabilities):
    """The same recursion on the largest possible value of sign × count + given_sign × the other, in place of a law."""

    add = np.maximum  # type: ignore[assignment]

    def __init__(self, sign: int, given_sign: int = 0) -> None:
        self.shape, self.sign, self.given_sign = (1, 1), sign, given_sign

    def weights(self, probabilities: Floats) -> Floats:
        return np.where(probabilities > 0, 0.0, -np.inf)

    def total(self, laws: Floats, axis: int) -> Floats:
        largest: Floats = laws.max(axis=axis)
        return largest

    def shifted(self, laws: Floats, count: int, given_count: int) -> Floats:
        return laws + self.sign * count + self.given_sign * given_count

    def normalised(self, law: Floats) -> Floats:
        return law


class Recursion:
    """Raises LimitError rather than take more than a minute or two."""

    def __init__(self, chain: PatternChain, itinerary: Itinerary, arithmetic: Probabilities) -> None:
        self.chain, self.itinerary, self.arithmetic = chain, itinerary, arithmetic
        self.targets = chain.successors[chain.groups]
        self.bins = arithmetic.shape[0] * arithmetic.shape[1]
        self.work = 0.0

    def by_run(self, walks: Iterable[Walk]) -> dict[int, Floats]:
        """The law of one copy of each kind of run."""
        with np.errstate(divide="ignore"):
            return {
                kind: law for walk in walks for kind, law in (self._circles if walk.is_circle else self._lines)(walk)
            }

    def of_total(self, laws: Iterable[tuple[Floats, int]]) -> Floats:
        """The law of a sum of independent counts, each with its number of copies."""
        total = self.arithmetic.certain()
        with np.errstate(divide="ignore"):
            for law, copies in laws:
                while copies:
                    self._spend(2 * int((law > -np.inf).sum()) * (3 * self.bins + _WORK_PER_CALL))
                    if copies % 2:
                        total = self.arithmetic.of_sum(law, total)
                    if copies := copies // 2:
                        law = self.arithmetic.of_sum(law, law)
        return total

    def _spend(self, work: float, array: float = 0) -> None:
        self.work += work
        if self.work > _WORK or array > _LARGEST_ARRAY:
            raise LimitError("its p-value cannot be computed to full accuracy within the limit on work")

    def _lines(self, walk: Walk) -> Iterator[tuple[int, Floats]]:
        arithmetic, starts = self.arithmetic, self.itinerary.starts
        self._spend(0, self.targets.size * self.bins)
        values = arithmetic.certain(self.chain.size, 1)
        if walk.closes_record:
            values = self._marked(values, AT_END)
        for leg in walk.legs[:-1]:
            if leg.chain == ORIGIN:
                values = self._marked(values[self.chain.rejoined], AT_END)
            else:
                (values,) = self._follow(values, leg, [leg.length])
        reached = self._follow(values, walk.legs[-1], [stop.steps for stop in walk.stops])
        for stop, values in zip(walk.stops, reached, strict=True):
            entries = slice(starts.bounds[stop.start], starts.bounds[stop.start + 1])
            weights = arithmetic.weights(starts.probabilities[entries])[:, None, None]
            laws, counts = values[self.chain.start_states[entries], 0] + weights, self.chain.entry_counts[entries]
            for own in {*map(tuple, counts.tolist())}:
                alike = (counts == own).all(axis=1)
                laws[alike] = arithmetic.shifted(laws[alike], *own)
            law = arithmetic.total(laws, 0)
            yield stop.kind, arithmetic.shifted(law, *self.chain.start_counts[stop.start])

    def _circles(self, walk: Walk) -> Iterator[tuple[int, Floats]]:
        """A circle passes its origin in the state that it started in: one lane of values for each such state."""
        origins, lanes = np.unique(self.chain.rejoined, return_inverse=True)
        self._spend(0, self.targets.size * len(origins) * self.bins)
        values = self.arithmetic.certain(self.chain.size, len(origins))
        values[lanes[:, None] != np.arange(len(origins))] = -np.inf
        values[self.itinerary.recurrent[walk.legs[0].chain, self.chain.contexts] == 0] = -np.inf
        reached = self._follow(self._marked(values, AT_END), walk.legs[0], [stop.steps for stop in walk.stops])
        for stop, values in zip(walk.stops, reached, strict=True):
            law = self.arithmetic.total(values[origins, np.arange(len(origins))], 0)
            if law.max() == -np.inf:
                raise NothingUsable(f"the model cannot draw a circle of {stop.steps} letters; add a --pseudocount")
            yield stop.kind, self.arithmetic.normalised(law)

    def _marked(self, values: Floats, shift: int) -> Floats:
        values, marks = values.copy(), self.chain.marks >> shift & (PATTERN | GIVEN)
        for mark in np.unique(marks[marks > 0]).tolist():
            values[marks == mark] = self.arithmetic.shifted(values[marks == mark], mark & PATTERN, mark // GIVEN)
        return values

    def _step(self, values: Floats, table: Floats) -> Floats:
        weights = self.arithmetic.weights(table)[self.chain.contexts][:, :, None, None, None]
        return self.arithmetic.total(self._marked(values, 0)[self.targets] + weights, 1)

    def _follow(self, values: Floats, leg: Stretch, stops: list[int]) -> Iterator[Floats]:
        """The values after each number of steps, by single steps or by squaring, whichever is less work."""
        tables = self.itinerary.tables[slice(*self.itinerary.table_bounds[leg.chain : leg.chain + 2])]
        changing, (states, lanes) = int(self.itinerary.lasting[leg.chain]), values.shape[:2]
        drifts, step_work = len(tables) > changing + 1, self.targets.size * lanes * self.bins + _WORK_PER_CALL
        product = states * self.bins * (states * self.bins * (states + len(stops) * lanes) + 2 * _WORK_PER_CALL)
        squaring = stops[-1].bit_length() * product
        stepped = stops[-1] if drifts or squaring >= (stops[-1] - changing) * step_work else changing
        self._spend(stepped * step_work)
        done = 0
        for index, stop in enumerate(stops):
            for step in range(done, min(stop, stepped)):
                position = leg.position + (leg.length - 1 - step) * leg.increment
                table = np.polynomial.chebyshev.chebval(position, tables) if drifts else tables[min(step, changing)]
                values = self._step(values, np.asarray(table))
            if stop > stepped:
                self._spend(squaring, states * self.bins * max(self.targets.size, len(stops) * lanes))
                yield from self._squared(values, tables[changing], [each - stepped for each in stops[index:]])
                return
            done = stop
            yield values

    def _squared(self, values: Floats, table: Floats, stops: list[int]) -> list[Floats]:
        arithmetic, states = self.arithmetic, self.chain.size

        def times(matrix: Floats, columns: Floats) -> Floats:
            return np.array([arithmetic.total(arithmetic.of_sum(row[:, None], columns), 0) for row in matrix])

        identity = arithmetic.certain(states, states)
        identity[~np.eye(states, dtype=bool)] = -np.inf
        power, reached = self._step(identity, table), [values] * len(stops)
        for bit in range(stops[-1].bit_length()):
            power = times(power, power) if bit else power
            if chosen := [index for index, stop in enumerate(stops) if stop >> bit & 1]:
                moved = times(power, np.concatenate([reached[index] for index in chosen], axis=1))
                for index, part in zip(chosen, np.split(moved, len(chosen), axis=1), strict=True):
                    reached[index] = part
        return reached
