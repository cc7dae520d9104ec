# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""The upper tail of a small count n, from the recursion over counts, run only until it has converged.

It serves large automata sooner than an inversion, and those rare patterns that no inversion can: where a long repeat
of the pattern puts a pole in the way of the saddle point, as a run of C does for C-x(3)-C-x-C.

A law is the polynomial Σ P(N = k) (r z)^k, up to a factor, whose last term stands for n or more. Within n match
lengths and the model's mixing time, each further period multiplies it by the same polynomial. Tight clumps get there
far sooner, and the sweep stops once every term of every state does so. It only adds, so every coefficient keeps its
relative accuracy; the result is nan unless two lengths of sweep agree to 1e-8.
"""

import math

import cython
import numpy as np

from spatt.arrays import Floats
from spatt.pmc.automaton.chain import PatternChain
from spatt.pmc.automaton.itinerary import Itinerary, Stop, Walk

_LARGEST_ARRAY = 3e7  # a bound on memory
_LOG_RANGE = 500  # a bound on how far under the largest term one that matters can be
_LARGEST_TERM = math.exp(_LOG_RANGE / 2)  # then the product of any two such terms is a float
_AGREEMENT = 1e-8  # a bound on the difference of two log tails
_REPEATED = 1e-9  # a bound on the relative difference of a term that has converged
_LEAST_LOG = -660  # a bound: a sweep's terms lose their digits from e^-708 on, and a tail adds those of many places
_PILOT = 8  # a guess: the tail of a count so many times smaller costs little, and shows how fast the tails fall
_LONGER = 1.25  # a guess: each length of sweep that is looked at, over the last


class Series:
    def __init__(
        self, chain: PatternChain, itinerary: Itinerary, count: int, mean: float, steps: tuple[int, int]
    ) -> None:
        """`steps` are guesses at the soonest and the latest that it converges. A quarter more are run, to check it."""
        self._chain, self._itinerary, self._is_spent = chain, itinerary, False
        self._soonest, self._enough = (each + int(itinerary.lasting.max()) for each in steps)
        self._wanted, self._count = count, max(count, 3)  # the kernel takes four counts at a time
        self._mean, self._steps = mean, steps

    def work(self) -> float:
        """A guess at the most it costs, in the multiplications of a sweep; infinite if it does not apply."""
        route, drifts = self._itinerary.route, self._itinerary.drifts
        is_plain = len(route.legs) == len(route.walks) and not route.walks[:, 4].any()  # one leg each, and no circle
        if not is_plain or drifts or len(self._chain.entry_counts) or self._chain.size * self._count > _LARGEST_ARRAY:
            return math.inf
        steps = float(route.legs[:, 1].clip(0, _LONGER * self._enough).sum())
        step_work = self._chain.size * self._itinerary.letters * (self._count + 4) / 2.5 + 1e5 + 20 * self._count**2
        return steps * step_work

    def log_tail(self, work: float = math.inf) -> float:
        """nan too if it does not converge within about so much work."""
        if self._is_spent or self.work() == math.inf:
            return math.nan
        self._is_spent = work >= self.work()
        most = self._enough if self._is_spent else int(self._enough * work / self.work())
        if most < min(self._soonest, self._enough):
            return math.nan
        sooner = later = np.eye(1, self._count + 1)[0]
        with np.errstate(all="ignore"):
            self._radius = float(np.exp(self._log_radius(work / _PILOT)))
            self._shrink = self._radius ** -np.arange(self._count + 1.0)
            for walk in self._itinerary.walks:
                if not (own := self._walk(walk, most)):
                    return math.nan
                sooner, later = self._times(sooner, own[0]), self._times(later, own[1])
            tails = [law[self._wanted :] @ self._shrink[: len(law) - self._wanted] for law in (sooner, later)]
            first, second = np.log(tails[0] / (sooner @ self._shrink)), np.log(tails[1] / (later @ self._shrink))
            is_sure = abs(first - second) < _AGREEMENT and min(tails[1], later @ self._shrink) > 1e-250
        return float(second) - self._wanted * math.log(self._radius) if is_sure and second > _LEAST_LOG else math.nan

    def _log_radius(self, work: float) -> float:
        """That of Poisson's saddle point, within the range; but a larger one if the last term would fall out of it."""
        count, fewer, log_mean = self._count, self._count // _PILOT, math.log(self._mean)
        poisson = math.log(self._wanted) - log_mean
        usual = min(poisson, _LOG_RANGE / count)
        if poisson * count < 2 * _LOG_RANGE or fewer < max(2, 2 * self._mean):
            return usual
        pilot = Series(self._chain, self._itinerary, fewer, self._mean, self._steps).log_tail(work)
        foreseen = log_mean + (pilot - log_mean) * (count - 1) / (fewer - 1)
        return float(np.fmax(usual, (-foreseen - _LOG_RANGE / 2) / count))

    def _walk(self, walk: Walk, most: int) -> list[Floats]:
        """The law of the walk's runs, as two lengths of sweep give it; none if `most` steps are too few."""
        number, period = walk.legs[0].chain, int(self._itinerary.periods[walk.legs[0].chain])
        values = np.zeros((2, self._chain.size, self._count + 1))
        values[0, :, 0] = 1
        _mark(values[0], (self._chain.finals(at_end=True) & walk.closes_record).nonzero()[0], self._radius)
        marked = self._chain.finals().nonzero()[0]
        stops, done, passed = walk.stops[::-1], 0, np.eye(1, self._count + 1)[0]

        def step() -> None:
            nonlocal done, passed
            while stops and stops[len(stops) - 1].steps == done:
                stop = stops.pop()
                passed = self._times(passed, self._power(self._at(values[done % 2], stop.start), stop.copies))
            if stops:
                _mark(values[done % 2], marked, self._radius)
                _average(self._chain, self._itinerary.table(number, done), values[done % 2], values[(done + 1) % 2])
                done += 1

        def estimate() -> Floats:
            """The runs that are left go on from here by whole periods."""
            left, law, periods = list(stops), passed, 0
            before = self._at(values[done % 2], walk.reference)
            for _ in range(period):
                alike = [stop for stop in left if (stop.steps - done) % period == 0]
                left = [stop for stop in left if (stop.steps - done) % period]
                law = self._times(law, self._at_all(values[done % 2], alike))
                periods += sum([(stop.steps - done) // period * stop.copies for stop in alike])
                step()
            if periods:
                growth = self._quotient(self._at(values[done % 2], walk.reference), before)
                law = self._times(law, self._power(growth, periods))
            return law

        def go_to(length: float) -> None:
            while stops and done < length:
                step()

        go_to(min(self._soonest, most))
        while stops and done < self._enough:
            earlier = values[done % 2].copy()
            go_to(done + period)
            if self._repeats(earlier, values[done % 2], walk.reference):
                break
            if done >= most < self._enough:
                return []
            go_to(min(done * _LONGER, most))
        length, sooner = done * _LONGER, estimate()
        go_to(length)
        return [sooner, estimate()]

    def _repeats(self, earlier: Floats, values: Floats, reference: int) -> bool:
        """Whether every state's law is the earlier one times the reference's growth, term by term."""
        growth, terms = self._quotient(self._at(values, reference), self._at(earlier, reference)), self._count + 1
        shifted = np.zeros((terms, 2 * terms - 1))
        for count in range(terms):
            shifted[count, count : count + terms] = growth
        shifted[:, self._count] = shifted[:, self._count :] @ self._shrink
        return bool((np.abs(earlier @ shifted[:, :terms] - values) <= _REPEATED * values).all())

    def _at(self, values: Floats, start: int) -> Floats:
        starts = self._itinerary.starts
        entries = slice(starts.bounds[start], starts.bounds[start + 1])
        law = starts.probabilities[entries] @ values[self._chain.start_states[entries]]
        for _ in range(self._chain.start_counts[start, 0]):
            _mark(law[None], np.zeros(1, int), self._radius)
        return law

    def _at_all(self, values: Floats, stops: list[Stop]) -> Floats:
        copies: dict[int, int] = {}
        for stop in stops:
            copies[stop.start] = copies.get(stop.start, 0) + stop.copies
        law = np.eye(1, self._count + 1)[0]
        for start, number in copies.items():
            law = self._times(law, self._power(self._at(values, start), number))
        return law

    def _product(self, first: Floats, second: Floats) -> Floats:
        whole = np.convolve(first, second)
        whole[self._count] = whole[self._count :] @ self._shrink
        return whole[: self._count + 1]

    def _times(self, first: Floats, second: Floats) -> Floats:
        product = self._product(first, second)
        return product / (product.max() / _LARGEST_TERM)

    def _power(self, law: Floats, copies: int) -> Floats:
        law = law / (law.max() / _LARGEST_TERM)
        power = law
        for bit in bin(copies)[3:]:
            power = self._times(power, power)
            power = self._times(power, law) if bit == "1" else power
        return power

    def _quotient(self, dividend: Floats, divisor: Floats) -> Floats:
        quotient = np.zeros(self._count + 1)
        for count in range(self._count):
            quotient[count] = (dividend[count] - quotient[:count] @ divisor[count:0:-1]) / divisor[0]
        room = max(1.0, divisor.max())  # or the terms past the last could overflow before they are folded into it
        rest = dividend[self._count] - self._product(quotient, divisor / room)[self._count] * room
        quotient[self._count] = rest / (divisor @ self._shrink)
        return quotient


def _mark(values: cython.double[:, ::1], states: cython.const[cython.longlong][::1], radius: cython.double) -> None:
    last: cython.Py_ssize_t = values.shape[1] - 1
    count: cython.Py_ssize_t
    for index in range(states.shape[0]):
        law: cython.p_double = cython.address(values[states[index], 0])
        law[last] += radius * law[last - 1]
        for count in range(last - 1, 0, -1):
            law[count] = radius * law[count - 1]
        law[0] = 0


def _average(
    chain: PatternChain,
    table: cython.const[cython.double][:, ::1],
    values: cython.double[:, ::1],
    averages: cython.double[:, ::1],
) -> None:
    contexts: cython.const[cython.int][::1] = chain.contexts
    groups: cython.const[cython.int][::1] = chain.groups
    successors: cython.const[cython.int][:, ::1] = chain.successors
    bins: cython.Py_ssize_t = values.shape[1]
    with cython.nogil:
        for state in range(values.shape[0]):
            chances: cython.p_const_double = cython.address(table[contexts[state], 0])
            targets: cython.p_const_int = cython.address(successors[groups[state], 0])
            # Four counts at a time stay in registers. The last four may overlap those before.
            for count in range(0, bins, 4):
                first: cython.p_double = cython.address(values[0, min(count, bins - 4)])
                a: cython.double = 0
                b: cython.double = 0
                c: cython.double = 0
                d: cython.double = 0
                for letter in range(table.shape[1]):
                    law: cython.p_double = first + targets[letter] * bins
                    a, b = a + chances[letter] * law[0], b + chances[letter] * law[1]
                    c, d = c + chances[letter] * law[2], d + chances[letter] * law[3]
                total: cython.p_double = cython.address(averages[state, min(count, bins - 4)])
                total[0], total[1], total[2], total[3] = a, b, c, d
