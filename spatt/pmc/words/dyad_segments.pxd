cimport cython

from spatt.pmc.words.dyad_links cimport Links
from spatt.pmc.words.dyad_terms cimport RowTerms

@cython.final
cdef class SegmentLogs:
    cdef RowTerms row
    cdef Links links
    cdef const double[:, :, ::1] arrivals, departures
    cdef const double[::1] places, lines
    cdef const double[:, ::1] short_copies, short_totals
    # At one value of y.
    cdef double[:, :, ::1] within  # C, as [first dyad × 2 + last, extent, chain]
    cdef int extents
    cdef double[::1] per_place, per_segment
    cdef double[:, ::1] short_logs  # [places, chain]
    cdef double[:, :, ::1] begun, ended  # [dyad, place, chain]
    cdef double[:, ::1] running  # [place, chain]

    cdef double at(self, double y, double precision) noexcept nogil
    cdef bint _solve(self, int chain, double y, double precision) noexcept nogil
    cdef double _end_factors(self, int chain, double point, const double *left, const double *right) noexcept nogil
    cdef void _recur(self) noexcept nogil

    cdef inline double of_segment(self, long long chain, long long places) noexcept nogil:
        """Its log G, at the last y."""
        if places <= self.row.longest_short:
            return self.short_logs[places, chain]
        return places * self.per_place[chain] + self.per_segment[chain]
