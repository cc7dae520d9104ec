"""The law on circles that are too short for their matrix to reach rank one."""

import numpy as np

from spatt.arrays import Complexes
from spatt.pmc.chain import PatternChain
from spatt.pmc.itinerary import Itinerary, Walk
from spatt.pmc.law import Law, clog1p
from spatt.pmc.recursion import Probabilities, Recursion


class ShortCircles(Law):
    """G is a product of polynomials, which the recursion gives whole."""

    def __init__(self, chain: PatternChain, itinerary: Itinerary, walks: list[Walk]) -> None:
        super().__init__(1)
        stops = [walk.stops[0] for walk in walks]
        longest = max(stop.steps for stop in stops)
        by_run = Recursion(chain, itinerary, Probabilities(longest + 1)).by_run(walks)
        laws = np.array([by_run[stop.kind][:, 0] for stop in stops])
        self._counts = np.flatnonzero((laws > -np.inf).any(axis=0))
        self._log_laws = laws[:, self._counts]
        self._laws = np.exp(self._log_laws)
        self._kinds, self._copies = [stop.kind for stop in stops], np.array([stop.copies for stop in stops])
        self._by_run: Complexes | None = None

    def record_runs(self, values: Complexes) -> None:
        self._by_run = values

    def evaluate(self, theta: complex) -> complex:
        with np.errstate(all="ignore"):
            exponents = np.where(self._counts, self._counts * theta.real, 0) + 1j * (self._counts * theta.imag)
            terms = self._log_laws + exponents
            largest = np.nan_to_num(terms.real.max(axis=1), neginf=0)
            values = largest + np.log(np.exp(terms - largest[:, None]).sum(axis=1))
            excesses = self._laws @ np.expm1(exponents)
            for circle in np.flatnonzero(np.abs(excesses) < 0.5):
                values[circle] = clog1p(excesses[circle])
        if self._by_run is not None:
            self._by_run[self._kinds] = values
        return complex(self._copies @ values.real, self._copies @ values.imag)
