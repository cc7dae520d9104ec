# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined, index"
"""The variances of dyads' counts, from their pairs of occurrences."""

from typing import TYPE_CHECKING

import cython
import numpy as np
from cython.cimports.spatt.pmc.words.dyad_segments import SegmentLogs
from cython.cimports.spatt.pmc.words.dyad_terms import RowTerms

from spatt.arrays import Floats
from spatt.patterns.families import WordFamilies

if TYPE_CHECKING:
    from spatt.pmc.words.dyad_tables import DyadTables

# Bounds: the terms left out add a fifth of this share of the mean to a variance. The first is tried first.
_FINE = cython.declare(cython.double, 1e-11)
_COARSE = cython.declare(cython.double, 1e-8)
_STEP = cython.declare(cython.double, 1e-4)  # a measurement: a second difference over it keeps ten digits
_ROUNDING = cython.declare(cython.double, 1e-15)  # a bound on the share of a root that is lost in any case


def count_variances(tables: "DyadTables", families: WordFamilies, means: Floats) -> Floats:
    """Each row's, or nan if it is not sure. It is the mean, and the second derivative of log G at z = 1."""
    terms: RowTerms = RowTerms(tables, 1)
    logs: SegmentLogs = SegmentLogs(tables, terms)
    words: cython.const[cython.longlong][:] = families.words
    partners: cython.const[cython.longlong][:] = families.words if families.partners is None else families.partners
    expected: cython.const[cython.double][:] = means
    is_stationary: cython.bint = not (tables.chains.arrivals.terms.size or tables.chains.departures.terms.size)
    pairs: cython.double[:, ::1] = _pairs_of_places(tables, tables.reach + terms.between.shape[1])
    variances: cython.double[::1] = np.where(means > 0, np.nan, 0)
    row: cython.Py_ssize_t
    with cython.nogil:
        for row in range(variances.shape[0]):
            mean: cython.double = expected[row]
            if not terms.select(words[row], partners[row]):
                continue
            if not (terms.take_pairs(1, _FINE * mean) or terms.take_pairs(1, _COARSE * mean)):
                continue
            if is_stationary:
                variances[row] = mean + _covariances(terms, pairs)
            else:
                variances[row] = mean + (logs.at(_STEP, _ROUNDING) + logs.at(-_STEP, _ROUNDING)) / (_STEP * _STEP)
    return np.asarray(variances)


def _pairs_of_places(tables: "DyadTables", lags: int) -> Floats:
    """[lag, chain]: how many are so far apart in one segment."""
    short = np.zeros((lags, len(tables.places)))
    short[1 : len(tables.short_copies) + 1] = tables.short_copies[: lags - 1]
    # A segment of fewer places than the lag has no pairs, rather than a negative number.
    return np.asarray(tables.places - np.arange(lags)[:, None] * tables.lines + short.cumsum(axis=0).cumsum(axis=0))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _covariances(terms: RowTerms, pairs: cython.double[:, ::1]) -> cython.double:
    """Over all ordered pairs of places, the chance of two occurrences there, less what independence would give."""
    chain: cython.int
    dyad: cython.int
    later: cython.int
    lag: cython.int
    reach: cython.int = terms.links.reach
    total: cython.double = 0
    for chain in range(terms.links.chains):
        for dyad in range(terms.links.members):
            for later in range(terms.links.members):
                chance: cython.double = terms.links.chances[later, chain]
                excess: cython.double = -pairs[0, chain] * chance / 2
                for lag in range(1, reach):
                    excess += pairs[lag, chain] * (terms.clusters.sums[2, 2 * dyad + later, lag, chain] - chance)
                for lag in range(terms.lags):
                    excess += pairs[reach + lag, chain] * terms.between[2 * dyad + later, lag, chain]
                total += 2 * terms.links.chances[dyad, chain] * excess
    return total
