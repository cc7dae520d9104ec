# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined, index"
"""The chance that one half of a dyad ends so many letters after another: a *link*.

A half is no shorter than a context. So the chance of any set of occurrences is that of the half which ends first,
times a link from each half to the one that ends next.
"""

from typing import TYPE_CHECKING

import cython
import numpy as np

if TYPE_CHECKING:
    from spatt.pmc.words.dyad_tables import DyadTables


@cython.final
@cython.cclass
class Links:
    """One row at a time."""

    def __init__(self, tables: "DyadTables") -> None:
        chains = tables.chains
        self.chains, self.order = len(chains.models), chains.models[0].order
        self.letters, self.half, self.reach = tables.letters, tables.half, tables.reach
        for power in range(tables.half + self.order + 1):
            self.powers[power] = tables.letters**power
        self.transitions, self.stationary, self.rests = tables.transitions, chains.stationary, tables.rests
        self.exits, self.deviations = chains.exits, chains.deviations.terms
        self.links = np.zeros((4, 4, self.reach + 1, self.chains))
        self.inner, self.chances = np.zeros((2, 2, self.chains))

    def select(self, word: cython.longlong, partner: cython.longlong) -> cython.void:
        half: cython.int
        later: cython.int
        dyad: cython.int
        chain: cython.int
        self.members = 1 + (word != partner)
        for dyad in range(self.members):
            code: cython.uint = partner if dyad else word
            self.halves[2 * dyad] = code // self.powers[self.half]
            self.halves[2 * dyad + 1] = code % self.powers[self.half]
        for half in range(2 * self.members):
            self.firsts[half] = self.halves[half] // self.powers[self.half - self.order]
            self.lasts[half] = self.halves[half] % self.powers[self.order]
        for half in range(2 * self.members):
            for later in range(2 * self.members):
                # Consecutive rows have a half in common.
                pair: cython.uint = 1 + self.halves[half] * self.powers[self.half] + self.halves[later]
                if self.linked[half][later] != pair:
                    self._link(half, later)
                    self.linked[half][later] = pair
        for dyad in range(self.members):
            for chain in range(self.chains):
                inner: cython.double = self.rests[self.halves[2 * dyad], chain]
                inner *= self.links[2 * dyad, 2 * dyad + 1, self.reach, chain]
                self.inner[dyad, chain] = inner
                self.chances[dyad, chain] = self.stationary[self.firsts[2 * dyad], chain] * inner

    def _link(self, earlier: cython.int, later: cython.int) -> cython.void:
        lag: cython.int
        step: cython.int
        chain: cython.int
        chains: cython.int = self.chains
        links: cython.p_double = cython.address(self.links[earlier, later, 0, 0])
        fits: cython.ulonglong = ~cython.cast(cython.ulonglong, 0) << self.half
        fits_back: cython.ulonglong = fits >> self.half
        for lag in range(self.half):
            shared: cython.uint = self.halves[earlier] % self.powers[self.half - lag]
            added: cython.uint = self.halves[later] - shared * self.powers[lag]
            agrees: cython.bint = added < self.powers[lag]  # a negative difference wraps round
            fits |= cython.cast(cython.ulonglong, agrees) << lag
            fits_back |= cython.cast(cython.ulonglong, agrees) << (63 - lag)
            for chain in range(chains):
                links[chain] = agrees
            path: cython.uint = self.lasts[earlier] * self.powers[lag] + added
            for step in range(lag if agrees else 0):
                edge: cython.uint = path // self.powers[step] % self.powers[self.order + 1]
                for chain in range(chains):
                    links[chain] *= self.transitions[edge, chain]
            links += chains
        self.fits[earlier][later], self.fits_back[earlier][later] = fits, fits_back
        limits: cython.p_const_double = cython.address(self.stationary[self.firsts[later], 0])
        exits: cython.p_const_double = cython.address(self.exits[self.lasts[earlier], 0])
        rests: cython.p_const_double = cython.address(self.rests[self.halves[later], 0])
        for step in range(self.reach - self.half + 1):
            if step < self.deviations.shape[2]:
                far: cython.p_const_double = cython.address(
                    self.deviations[self.firsts[later], self.lasts[earlier], step, 0]
                )
                for chain in range(chains):
                    links[chain] = max(0.0, exits[chain] * limits[chain] + far[chain]) * rests[chain]
            else:
                for chain in range(chains):
                    links[chain] = exits[chain] * limits[chain] * rests[chain]
            links += chains
