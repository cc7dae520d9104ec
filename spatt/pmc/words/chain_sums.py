"""What `cumulants` needs of a chain and its runs: sums over the lags, which all words with the same contexts share.

Each table ends in an axis of sums. With t a lag in periods, the first `TAYLOR_TERMS` weight a term with the Taylor
coefficients of (1 + x)^-t. The last three weight its absolute value with e^(rate × t), for the bounds on errors: on an
inner circle, which holds the root; on an outer one, which must hold no other; and on a wide one, which seldom does, and
then lets the root serve shorter runs.
"""

import copy
import math

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.pmc.mixing import exits_of
from spatt.pmc.words.run_sums import RunSums
from spatt.pmc.words.series_part import ALL_SUMS, TAYLOR_TERMS
from spatt.pmc.words.source import Source

_FALL = 32.0  # a guess: over a long run, the other roots' part must fall to e^-32
_FEW_LAGS = 80  # a guess: about when all but the slowest of a chain's memories have died
_KNOWN_LAGS = (21, 25, 29, 35, 41, 61, 81, 101, 121, 141)  # guesses at where they have
_ROWS_AT_ONCE = 256  # a guess: what stays in the cache
_CONTEXTS_AT_ONCE = 4096  # a bound on memory
_GEOMETRIC_ERROR = 1e-6  # a bound on what a geometric tail may add to `far_error`; a variance keeps seven digits
_HALVINGS = 10  # a bound on the search for a circle
_WIDE_SIZE = 0.03  # a guess: an average word's D on the wide circle, which leaves room for |y| and for frequent words
_LARGEST_LOG = 300  # a bound: e^(rate × t) must be a float


def _geometric_from(table: Floats, decay: float, errors: Floats) -> Floats | None:
    """The first lags of [1, row, lag], if the others follow from the last of those with each row's error in all."""
    lags = table.shape[2]
    if not lags:
        return table
    for known in (each for each in _KNOWN_LAGS if each < lags):
        decays = decay ** np.arange(1, lags - known + 1)
        for first in range(0, table.shape[1], _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            misses = table[0, rows, known - 1 : known] * decays
            misses -= table[0, rows, known:]
            if (np.abs(misses, out=misses).sum(axis=1) > errors[rows]).any():
                break
        else:
            return np.ascontiguousarray(table[:, :, :known])
    return None


class ChainSums:
    def __init__(self, source: Source, length: int, members: int, pairs: Ints, far: Floats, far_error: float) -> None:
        """`pairs` are first context × contexts + last context, and `far` their deviations as [phase, pair, step].

        That phase is the one in which the later word ends. A row has up to so many `members` in each phase.
        """
        self.chain, self.far, self.far_error, self.exits = source.chain, far, far_error, exits_of(source.chain)
        self._length, self._phases = length, self.chain.phases
        self.runs = RunSums(source, length)
        nothing, longest = np.zeros((self._phases, self.exits.shape[1], 0)), int(source.runs[:, 1].max())
        ends = (nothing, nothing) if source.ends is None else source.ends[:2]
        self.arrivals, self.departures = (np.ascontiguousarray(each[:, :, :longest]) for each in ends)
        self.memory = max(length + far.shape[2], self.arrivals.shape[2] + self.departures.shape[2]) / self._phases
        # The stationary chance of a word's first context and the exits of its last, by the phase in which it ends.
        self._entering = np.roll(self.chain.stationary, length - self.chain.order - 1, axis=0)
        self._leaving = np.roll(self.exits, -1, axis=0)
        firsts, lasts = np.divmod(pairs, self.exits.shape[1])
        self.rates, places = self._rates(firsts, members), self.runs.short[:, 1]
        self.crossing = math.exp(-self.rates[0] * places.min() / self._phases) if len(places) else 0.0
        times, powers = np.arange(int(self.memory) + 4)[:, None], np.arange(1, TAYLOR_TERMS)
        binomials = np.cumprod((1 - powers - times) / powers, axis=1)
        self.lags = np.hstack([np.ones_like(times), binomials, np.exp(times * self.rates)])
        self.between = self._between(firsts, lasts)
        self.openings = self.closings = np.zeros((0, 0, 0, 0))
        if source.ends is not None or self._phases > 1:
            self.openings, self.closings = self._openings(), self._closings()
        self.decay = 0.0
        self._firsts, self._end_error = firsts, 0 if source.ends is None else source.ends.tolerance

    def for_pairs(self, pairs: Ints, far: Floats) -> "ChainSums":
        """The same for other pairs, whose deviations reach no further."""
        sums = copy.copy(self)
        sums.far = far
        sums.between = sums._between(*np.divmod(pairs, self.exits.shape[1]))
        return sums

    def cut_where_geometric(self) -> None:
        """A chain that sticks in one state soon has only that to forget. Then each lag is `decay` times the last."""
        steps = self.far.shape[2]
        if not (self._phases == 1 and len(self.runs.short) and steps > _FEW_LAGS):
            return
        here, following = self.far[0, :, steps // 3], self.far[0, :, steps // 3 + 1]
        if not (here.any() and 0 < (decay := float(here @ following / (here @ here))) < 1):
            return
        errors = _GEOMETRIC_ERROR * self._entering[0, self._firsts]
        tables = (
            _geometric_from(self.far, decay, errors),
            _geometric_from(self.departures, decay, 2 * self._end_error * self.departures.shape[2] * self.exits[0]),
        )
        if tables[0] is not None and tables[1] is not None:
            self.far, self.departures, self.decay = tables[0], tables[1], decay
            self.far_error += _GEOMETRIC_ERROR

    def _rates(self, firsts: Ints, members: int) -> Floats:
        """Of the three circles, by what suits an average word. A chain that mixes slowly needs small ones."""
        length, letters = self._length, self.chain.letters
        sample = slice(None, None, 1 + len(firsts) // 1024 | 1)
        chances = self._entering[:, firsts[sample]].sum()
        deviations = np.abs(self.far[:, sample]).sum(axis=(0, 1)) / (chances or 1)
        lags = np.arange(length + len(deviations))
        # The inner one lets the series converge furthest.
        rates = 0.5 ** np.arange(_HALVINGS) * min(0.5 / length, 0.25 / self._phases, 20 / self.memory)
        inner = rates[np.argmin(1 / rates + np.exp(rates[:, None] * lags[length:]) @ deviations)] * self._phases
        # On the widest of all, an overlap still counts for less the longer its lag is.
        rates = 0.5 ** np.arange(0, _HALVINGS, 0.25) * min(
            math.log(letters) / 2, _LARGEST_LOG / (self.memory + 4) / self._phases
        )
        sizes = np.exp(rates[:, None] * lags) @ np.append(np.ones(length), deviations)
        is_safe = sizes * members * self._phases < _WIDE_SIZE * float(letters) ** length
        wide = rates[is_safe].max(initial=0) * self._phases
        return np.array([inner, _FALL / self.runs.shortest_long, wide]).clip(inner)

    def _sums(self, terms: Floats, times: Ints) -> Floats:
        """Of [..., term], at these lags."""
        weights = self.lags[times]
        return np.concatenate([terms @ weights[:, :TAYLOR_TERMS], np.abs(terms) @ weights[:, TAYLOR_TERMS:]], axis=-1)

    def _between(self, firsts: Ints, lasts: Ints) -> Floats:
        """[pair, phase in which a word ends, that of a later word, sum]: D without overlaps and the later's letters."""
        phases, length = self._phases, self._length
        result = np.empty((len(firsts), phases, phases, ALL_SUMS))
        for phase, later in np.ndindex(phases, phases):
            lags = np.arange((later - phase - 1) % phases + 1, length + self.far.shape[2] + phases, phases)
            times = (phase + lags) // phases
            # The limit is taken from every later period, and `far` lacks it where the words do not overlap.
            limits = self._sums((lags >= length) * 1.0 - (times > 0), times)
            is_far = (lags >= length) & (lags < length + self.far.shape[2])
            far = self.far[later, :, (later - phase - length) % phases :: phases]
            result[:, phase, later] = self._sums(far, times[is_far])
            result[:, phase, later] += (self._leaving[phase, lasts] * self._entering[later, firsts])[:, None] * limits
        return result

    def _openings(self) -> Floats:
        """[a run's opening, phase in which a word ends, its first context, sum]: A."""
        phases = self._phases
        result = np.zeros((len(self.arrivals), *self.exits.shape, ALL_SUMS))
        for start, phase in np.ndindex(result.shape[:2]):
            if self.runs.opened[0, start]:
                place = phase - (start + self._length - 1) % phases
                arrivals = self.arrivals[start - start % phases + (start + self.chain.order) % phases]
                result[start, phase] = self._end_sums(arrivals, place, self._entering[phase])
        return result

    def _closings(self) -> Floats:
        """[phase of a run's last letter, phase in which a word ends, its last context, sum]: C."""
        phases = self._phases
        result = np.zeros((phases, *self.exits.shape, ALL_SUMS))
        for end, phase in np.ndindex(phases, phases):
            if self.runs.closed[0, end]:
                result[end, phase] = self._end_sums(
                    self.departures[(end + 1) % phases], end - phase, self._leaving[phase]
                )
        return result

    def _end_sums(self, terms: Floats, place: int, limits: Floats) -> Floats:
        """Of every period's term, from `place` on. A place before the first is outside the run, and has no weight."""
        result = np.empty((len(terms), ALL_SUMS))
        for first in range(0, len(terms), _CONTEXTS_AT_ONCE):
            rows = slice(first, first + _CONTEXTS_AT_ONCE)
            own = terms[rows, place % self._phases :: self._phases]
            own = np.hstack([-limits[rows, None], own]) if place < 0 else own
            result[rows] = self._sums(own, np.arange(1, 1 + own.shape[1]))
        return result
