# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, has-type, attr-defined, index"
"""The chances that the one or two words of a row follow each other at each distance.

Word j has the stationary probability μ_j, and ends d letters after word i with the probability u_ij(d). While they
overlap that is a product of transitions; farther apart it comes from the chain's deviations (see `mixing`).
"""

from typing import TYPE_CHECKING

import cython
import numpy as np

from spatt.arrays import Floats, Ints
from spatt.models.markov import MarkovChain
from spatt.patterns.families import WordFamilies, first_letters

if TYPE_CHECKING:
    from spatt.pmc.words.ends import EndTerms

_CANCELLED = cython.declare(cython.double, 1e-12)  # a bound: a difference that is a smaller share of its terms is 0


def _of_contexts(table: Floats, contexts: Ints) -> tuple[Floats, Ints]:
    """Only those rows, so that a large table need not be kept; and where each context is among them."""
    distinct, places = np.unique(contexts, return_inverse=True)
    return table[distinct], places.reshape(contexts.shape)


@cython.final
@cython.cclass
class WordRows:
    def __init__(
        self,
        families: WordFamilies,
        chain: MarkovChain,
        far: Floats | None = None,
        far_rows: Ints | None = None,
        ends: "EndTerms | None" = None,
    ) -> None:
        """`far[far_rows[row, i, j]]` holds the deviations from word i's last context to word j's first."""
        self.rows, self.paired = len(families.words), families.partners is not None
        self.letters, self.length, self.order = chain.letters, families.length, chain.order
        self.table, self.stationary = chain.transitions[0], chain.stationary[0]
        self.context_exits = chain.exits
        partners = families.words if families.partners is None else families.partners
        self.words = words = np.stack([families.words, partners], axis=1)
        self.context_arrivals = self.context_departures = np.zeros((0, 0))
        if ends is not None:
            firsts = first_letters(words, chain.letters, families.length, chain.order)
            self.context_arrivals, self.firsts = _of_contexts(ends.arrivals[0], firsts)
            self.context_departures, self.lasts = _of_contexts(ends.departures[0], words % len(chain.stationary[0]))
        self.arrivals = np.zeros((2, self.context_arrivals.shape[1]))
        self.far, self.far_rows = np.zeros((1, 0)) if far is None else far, far_rows
        self.reach = self.length + self.far.shape[1]
        self.near, self.excess = np.zeros((4, self.length)), np.zeros((4, self.reach))

    def overlaps(self) -> tuple[Floats, Floats]:
        """μ as [row, i], and the chance that the occurrence after word i is word j and overlaps it, as [row, i, j]."""
        side = 1 + self.paired
        chances, matrices = np.zeros((self.rows, side)), np.zeros((self.rows, side, side))
        weights: cython.double[:, ::1] = chances
        overlaps: cython.double[:, :, ::1] = matrices
        firsts: cython.double[:, ::1] = np.zeros((4, self.length))  # u(d), less the paths through an earlier occurrence
        pair: cython.int
        lag: cython.int
        earlier: cython.int
        middle: cython.int
        with cython.nogil:
            for row in range(self.rows):
                self.select(row)
                for lag in range(1, self.length):
                    for pair in range(self.members * self.members):
                        first: cython.int = pair // self.members
                        second: cython.int = pair % self.members
                        chance: cython.double = self.near[pair, lag]
                        for earlier in range(1, lag if chance else 0):
                            for middle in range(self.members):
                                onward: cython.double = self.near[middle * self.members + second, lag - earlier]
                                chance -= firsts[first * self.members + middle, earlier] * onward
                        firsts[pair, lag] = chance if chance > _CANCELLED * self.near[pair, lag] else 0
                        overlaps[row, first, second] += firsts[pair, lag]
                for middle in range(self.members):
                    weights[row, middle] = self.chances[middle]
        return chances, matrices

    def select(self, row: cython.Py_ssize_t) -> cython.void:
        spelled = cython.declare(cython.int[64])  # 32 letters a word
        rests = cython.declare(cython.double[2])
        sides = cython.declare(cython.int[2])
        last_contexts = cython.declare(cython.uint[2])
        place: cython.int
        lag: cython.int
        first: cython.int
        second: cython.int
        letters: cython.uint = self.letters
        contexts: cython.uint = self.stationary.shape[0]
        self.members = 0
        for side in range(1 if self.words[row, 0] == self.words[row, 1] else 2):
            word: cython.ulonglong = self.words[row, side]
            member: cython.int = self.members
            context: cython.uint = word % contexts
            last_contexts[member], rests[member] = context, 1
            for place in range(self.length - 1, -1, -1):
                spelled[32 * member + place] = word % letters
                word //= letters
                if place >= self.order:
                    context = word % contexts
                    rests[member] *= self.table[context, spelled[32 * member + place]]
            self.chances[member], sides[member] = self.stationary[context] * rests[member], side
            self.exits[member] = self.context_exits[last_contexts[member]]
            if self.arrivals.shape[1]:
                self.departures[member] = cython.address(self.context_departures[self.lasts[row, side], 0])
                for place in range(self.arrivals.shape[1]):
                    self.arrivals[member, place] = self.context_arrivals[self.firsts[row, side], place] * rests[member]
            # An impossible word is left out.
            self.members += (rests[member] if self.arrivals.shape[1] else self.chances[member]) > 0
        for first in range(self.members):
            for second in range(self.members):
                pair: cython.int = first * self.members + second
                for lag in range(1, self.length):
                    place = 0
                    while (
                        place + lag < self.length and spelled[32 * first + place + lag] == spelled[32 * second + place]
                    ):
                        place += 1
                    chance: cython.double = place + lag == self.length
                    context = last_contexts[first]
                    while chance and place < self.length:
                        chance *= self.table[context, spelled[32 * second + place]]
                        context = (context * letters + spelled[32 * second + place]) % contexts
                        place += 1
                    self.near[pair, lag], self.excess[pair, lag] = (
                        chance,
                        chance - self.exits[first] * self.chances[second],
                    )
                far_row: cython.Py_ssize_t = self.far_rows[row, sides[first], sides[second]] if self.far.shape[1] else 0
                for lag in range(self.length, self.reach):
                    self.excess[pair, lag] = self.far[far_row, lag - self.length] * rests[second]
        self.mass = (self.chances[0] if self.members else 0) + (self.chances[1] if self.members == 2 else 0)
