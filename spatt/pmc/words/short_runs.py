# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined, name-defined"
"""The power series of `cumulants` for runs that are too short for its root.

It is the recursion over the places of a word's end, with polynomials in y for numbers.
"""

import cython
import numpy as np
from cython.cimports.spatt.pmc.pgf.polynomial import MOST_DEGREE
from cython.cimports.spatt.pmc.words.series_part import Members, SeriesPart, phase_of


@cython.final
@cython.cclass
class ShortRuns:
    def __init__(self, row: Members, places: int) -> None:
        """`places` are those of the longest run."""
        self.row = row
        self.weights = np.empty((places + 1) * (2 * row.words.shape[1] + 1) * (MOST_DEGREE + 2))

    def add(
        self, part: SeriesPart, below: cython.Py_ssize_t, degree: cython.int, terms: cython.p_double
    ) -> cython.void:
        """Add to K's terms the runs of fewer periods than `below`. The row must have been weighed under that part.

        A place has a polynomial for each word, w / y, and one for G - 1. Then each word has Σ w decay^lag / y, over
        this place and all before, which serves the lags beyond the tables.
        """
        series = cython.declare(cython.double[34])
        size: cython.int = self.row.size
        width: cython.int = (degree + 3) // 4 * 4
        stride: cython.int = (2 * size + 1) * width
        weights: cython.p_double = cython.address(self.weights[0])
        start: cython.int = -1
        place: cython.int = 0
        run: cython.Py_ssize_t
        word: cython.int
        order: cython.int
        for run in range(part.short_runs.shape[0]):
            if part.short_runs[run, 3] >= below:
                continue
            if part.short_runs[run, 0] != start:
                start, place = part.short_runs[run, 0], 0
            while place < part.short_runs[run, 1]:
                _extend(self.row, part, weights, start, place, width)
                place += 1
            last: cython.p_double = weights + (place - 1) * stride
            for order in range(width):
                series[order + 1] = last[size * width + order]
            edge: cython.int = phase_of(start + self.row.length + place - 1, self.row.phases)
            known: cython.Py_ssize_t = part.departures.shape[2]
            for word in range(size if known else 0):
                context: cython.longlong = self.row.suffixes[word, self.row.order]
                departures: cython.p_const_double = cython.address(part.departures[edge, context, 0])
                _add_lags(self.row, series + 1, last + word * width, departures, known, place, width)
            for order in range(width):
                series[order + 1] /= part.totals[run]
            add_log(terms, series, degree, part.short_runs[run, 2])  # noqa: F821


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _extend(
    row: Members, part: SeriesPart, weights: cython.p_double, start: cython.int, place: cython.int, width: cython.int
) -> cython.void:
    stride: cython.int = (2 * row.size + 1) * width
    here: cython.p_double = weights + place * stride
    whole: cython.p_double = here + row.size * width
    phase: cython.int = phase_of(start + row.length - 1 + place, row.phases)
    rank: cython.int = phase - row.first_phase
    word: cython.int
    earlier: cython.int
    entry: cython.int
    order: cython.int
    for order in range(stride):
        here[order] = 0
    for order in range(width if place else 0):
        whole[order] = whole[order - stride]
    faded: cython.p_double = whole + width
    for order in range(row.size * width if place else 0):
        faded[order] = faded[order - stride] * part.decay
    if not 0 <= rank < row.counted:
        return
    sums = cython.declare(cython.double[34])
    apart: cython.p_double = here - row.length * stride  # the last place that does not overlap this one
    for word in range(row.size):
        member: cython.int = word * row.counted + rank
        own: cython.p_double = here + word * width
        own[0] = row.chances[member]
        if place < part.arrivals.shape[2]:
            edge: cython.int = start - phase_of(start, row.phases) + phase_of(start + row.order, row.phases)
            own[0] += part.arrivals[edge, row.prefixes[word, row.order], place] * row.rests[member]
        if place >= row.length:
            for order in range(width):
                sums[order] = 0
            for earlier in range(row.size if part.far.shape[2] else 0):
                far: cython.p_const_double = cython.address(part.far[phase, row.pairs[earlier, word], 0])
                _add_lags(row, sums, apart + earlier * width, far, part.far.shape[2], place - row.length + 1, width)
            for order in range(width - 1):
                own[order + 1] = sums[order] * row.rests[member] + apart[row.size * width + order] * row.chances[member]
    for entry in range(row.overlapping):
        if row.overlaps[entry, 2] <= place:
            source: cython.p_double = here - row.overlaps[entry, 2] * stride + row.overlaps[entry, 0] * width
            own = here + row.overlaps[entry, 1] * width
            for order in range(width - 1):
                own[order + 1] += source[order] * row.near[entry, rank]
    for word in range(row.size):
        leaving: cython.double = part.exits[phase_of(phase + 1, row.phases), row.suffixes[word, row.order]]
        for order in range(width):
            whole[order] += here[word * width + order] * leaving
            faded[word * width + order] += here[word * width + order]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_lags(
    row: Members,
    sums: cython.p_double,
    last: cython.p_double,
    factors: cython.p_const_double,
    known: cython.Py_ssize_t,
    places: cython.Py_ssize_t,
    width: cython.int,
) -> cython.void:
    """Add a word's weights at so many places, from the last one back, times factors that decay once they run out."""
    stride: cython.int = (2 * row.size + 1) * width
    order: cython.int
    _convolve(sums, last, stride, factors, min(places, known - 1), width)
    for order in range(width if places >= known else 0):
        sums[order] += factors[known - 1] * last[(row.size + 1) * width + order - (known - 1) * stride]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _convolve(
    sums: cython.p_double,
    last: cython.p_double,
    stride: cython.Py_ssize_t,
    factors: cython.p_const_double,
    count: cython.Py_ssize_t,
    width: cython.int,
) -> cython.void:
    """Add Σ factors[lag] × the polynomial that many places before the last. Eight sums stay in registers."""
    even = cython.declare(cython.double[4])
    odd = cython.declare(cython.double[4])
    first: cython.int
    order: cython.int
    pair: cython.Py_ssize_t
    for first in range(0, width, 4):
        source: cython.p_double = last + first
        for order in range(4):
            even[order] = 0
            odd[order] = factors[count - 1] * source[order - (count - 1) * stride] if count % 2 else 0
        for pair in range(count // 2):
            for order in range(4):
                even[order] += factors[2 * pair] * source[order]
                odd[order] += factors[2 * pair + 1] * source[order - stride]
            source -= 2 * stride
        for order in range(4):
            sums[first + order] += even[order] + odd[order]
