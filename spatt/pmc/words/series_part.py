# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined, name-defined"
"""What the power series of `cumulants` is made of: one chain's sums, and the weights of one row's words under it.

A *member* is a word that ends in one phase.
"""

from typing import TYPE_CHECKING

import cython
import numpy as np

from spatt.arrays import Ints

if TYPE_CHECKING:
    from spatt.pmc.words.chain_sums import ChainSums

TAYLOR_TERMS: int = TERMS  # noqa: F821
ALL_SUMS: int = SUMS  # noqa: F821


@cython.final
@cython.cclass
class SeriesPart:
    """`ChainSums`, for a kernel. Threads may share it."""

    def __init__(self, sums: "ChainSums") -> None:
        runs = sums.runs
        self.table = sums.chain.transitions.reshape(sums.chain.phases, -1)
        self.stationary, self.exits, self.lags = sums.chain.stationary, sums.exits, sums.lags
        self.between, self.openings, self.closings = sums.between, sums.openings, sums.closings
        self.far, self.arrivals, self.departures = sums.far, sums.arrivals, sums.departures
        self.decay, self.far_error, self.memory = sums.decay, sums.far_error, sums.memory
        self.largest_root, self.outer_gap, self.wide_gap = -np.expm1(-sums.rates)
        self.outer_fall, self.wide_shares = sums.rates[1], runs.faded(sums.rates[2])
        self.short_runs, self.totals, self.places = runs.short, runs.totals, runs.short[:, 1].max(initial=0)
        self.periods, self.opened, self.closed = runs.periods, runs.opened, runs.closed
        self.segments, self.shortest_rooted = runs.opened.sum(axis=1), runs.shortest_rooted
        self.all_periods, self.all_segments, self.shortest_long = (
            runs.all_periods,
            runs.all_segments,
            runs.shortest_long,
        )
        self.crossing, self.least_total = sums.crossing, runs.totals.min(initial=1)


@cython.final
@cython.cclass
class Members:
    def __init__(self, shape: tuple[int, int, int, int, int | None], words: Ints, far_rows: Ints | None) -> None:
        """`shape` is (letters, length, order, phases, the one that counts). `words` is [row, word], or -1 for none.

        Without `far_rows` a part's tables have all pairs of contexts.
        """
        self.words, self.far_rows = words, np.zeros((0, 0, 0), np.int64) if far_rows is None else far_rows
        self.letters, self.length, self.order, self.phases, phase = shape
        self.first_phase, self.counted = (0, self.phases) if phase is None else (phase, 1)
        powers = self.letters ** np.arange(self.length + 1)
        self.powers, self.shares = powers, 1 / powers
        most = words.shape[1]
        self.prefixes, self.suffixes = np.empty((2, most, self.length + 1), np.int64)
        self.pairs = np.empty((most, most), np.int64)
        self.overlaps = np.empty((most * most * self.length, 3), np.intc)
        self.near = np.empty((most * most * self.length, self.counted))
        self.rests, self.chances = np.empty((2, most * self.counted))

    def select(self, row: cython.Py_ssize_t) -> cython.void:
        """Find what the row's words have in common under every chain: their parts, and how they overlap."""
        first: cython.int
        second: cython.int
        cut: cython.int
        length: cython.int = self.length
        size: cython.int = 0
        while size < self.words.shape[1] and self.words[row, size] >= 0:
            word: cython.longlong = self.words[row, size]
            for cut in range(length + 1):
                # Exact for words under 2^50, and several times as fast as a division.
                prefix: cython.longlong = cython.cast(cython.longlong, (word + 0.5) * self.shares[cut])
                self.prefixes[size, length - cut], self.suffixes[size, cut] = prefix, word - prefix * self.powers[cut]
            size += 1
        found: cython.int = 0
        for first in range(size):
            for second in range(size):
                self.pairs[first, second] = (
                    self.far_rows[row, first, second]
                    if self.far_rows.shape[0]
                    else self.prefixes[second, self.order] * self.powers[self.order] + self.suffixes[first, self.order]
                )
                for cut in range(1, length):
                    if self.suffixes[first, cut] == self.prefixes[second, cut]:
                        self.overlaps[found, 0], self.overlaps[found, 1], self.overlaps[found, 2] = (
                            first,
                            second,
                            length - cut,
                        )
                        found += 1
        self.size, self.overlapping = size, found

    def weigh(self, part: SeriesPart) -> cython.double:
        """Set the selected row's weights under that part, and return the sum of its chances."""
        # With a constant the compiler drops the phases.
        return _weigh(self, part, 1, 1) if self.phases == 1 else _weigh(self, part, self.phases, self.counted)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _weigh(row: Members, part: SeriesPart, phases: cython.int, counted: cython.int) -> cython.double:
    word: cython.int
    rank: cython.int
    entry: cython.int
    first_phase: cython.int = 0 if counted == phases else row.first_phase
    inside: cython.int = row.length - row.order
    mass: cython.double = 0
    for word in range(row.size):
        for rank in range(counted):
            member: cython.int = word * counted + rank
            row.rests[member] = _path(row, part, word, word, inside, first_phase + rank, phases)
            entering: cython.int = phase_of(first_phase + rank + 1 - inside, phases)  # noqa: F821
            row.chances[member] = part.stationary[entering, row.prefixes[word, row.order]] * row.rests[member]
            mass += row.chances[member]
    for entry in range(row.overlapping):
        overlap: cython.p_int = cython.address(row.overlaps[entry, 0])
        for rank in range(counted):
            row.near[entry, rank] = _path(row, part, overlap[0], overlap[1], overlap[2], first_phase + rank, phases)
    return mass


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _path(
    row: Members,
    part: SeriesPart,
    earlier: cython.int,
    word: cython.int,
    steps: cython.int,
    phase: cython.int,
    phases: cython.int,
) -> cython.double:
    """The weight of a word's last letters, which end in that phase and follow the earlier word."""
    weight: cython.double = 1
    place: cython.int
    for place in range(row.length - 1, row.length - 1 - steps, -1):
        entry: cython.longlong = row.prefixes[word, place + 1]
        if place >= row.order:
            entry -= row.prefixes[word, place - row.order] * row.powers[row.order + 1]
        else:  # the context begins before the word
            overlap: cython.int = row.length - steps
            before: cython.longlong = (
                row.suffixes[earlier, overlap + row.order - place] - row.suffixes[earlier, overlap]
            )
            entry += before * row.powers[place + 1 - overlap]
        weight *= part.table[phase, entry]
        phase = (phase or phases) - 1
    return weight
