cimport cython

from spatt.pmc.words.dyad_clusters cimport Clusters
from spatt.pmc.words.dyad_links cimport Links

@cython.final
cdef class SegmentLogs:
    cdef Links links
    cdef Clusters clusters
    cdef const double[:, :, ::1] arrivals, departures
    cdef const float[:, ::1] deviations_left_out, arrivals_left_out, departures_left_out
    cdef const double[::1] places, lines
    cdef const double[:, ::1] scales, short_copies, short_totals, arrival_sizes, departure_sizes
    cdef const long long[::1] longest_under  # [places]: the most that any segment with at most so many has
    cdef const double[::1] share_under  # the share of such segments, under the chain where it is largest
    cdef double shortest_circle, least_total
    # The selected row.
    cdef double[:, ::1] weights  # [dyad, chain]: a bound on its expected count
    cdef double weight  # their sum
    cdef double density  # the row's chance, under the chain of an average occurrence
    cdef double at_ends  # about its count if each segment had one place
    cdef bint is_impossible
    cdef double[:, :, ::1] between  # [dyad × 2 + next dyad, letters from the one's right half to the other's left, chain]
    cdef int lags, end_lags  # how many terms of `between`, and of the ends, matter
    cdef double growth  # about how much a term of log G in y is of the last, at most
    cdef int longest_short  # the most places of a segment that the root does not serve
    # At one value of y.
    cdef double[:, :, ::1] within  # [first dyad × 2 + last, extent, chain]
    cdef int extents
    cdef double[::1] per_place, per_segment
    cdef double[:, ::1] short_logs  # [places, chain]
    cdef double[:, :, ::1] begun, ended  # [dyad, place, chain]
    cdef double[:, ::1] running  # [place, chain]

    cdef bint select(self, long long word, long long partner) noexcept nogil
    cdef bint prepare(self, double radius, double allowed) noexcept nogil
    cdef bint prepare_variance(self, double allowed) noexcept nogil
    cdef bint _choose_lags(self, double radius, double allowed) noexcept nogil
    cdef bint _choose_short(self, int occurrences) noexcept nogil
    cdef int _extent(self, int occurrences) noexcept nogil
    cdef void _add_pairs(self) noexcept nogil
    cdef double _attraction(self) noexcept nogil
    cdef double at(self, double y, double precision) noexcept nogil
    cdef bint _solve(self, int chain, double y, double precision) noexcept nogil
    cdef double _end_factors(self, int chain, double point, const double *left, const double *right) noexcept nogil
    cdef void _recur(self) noexcept nogil

    cdef inline double of_segment(self, long long chain, long long places) noexcept nogil:
        """Its log G, at the last y."""
        if places <= self.longest_short:
            return self.short_logs[places, chain]
        return places * self.per_place[chain] + self.per_segment[chain]
