cimport cython

from spatt.pmc.words.dyad_clusters cimport Circle, Clusters, Outlook
from spatt.pmc.words.dyad_links cimport Links

@cython.final
cdef class RowTerms:
    cdef readonly Links links
    cdef Clusters clusters
    cdef const float[:, ::1] deviations_left_out, arrivals_left_out, departures_left_out
    cdef const double[::1] places, lines
    cdef const double[:, ::1] scales, arrival_sizes, departure_sizes
    cdef const long long[::1] longest_under  # [places]: the most that any segment with at most so many has
    cdef const double[::1] share_under  # the share of such segments, under the chain where it is largest
    cdef double shortest_circle, least_total
    # The selected row.
    cdef readonly double[:, ::1] weights  # [dyad, chain]: a bound on its expected count
    cdef double weight  # their sum
    cdef double density  # the row's chance, under the chain of an average occurrence
    cdef double at_ends  # about its count if each segment had one place
    cdef bint is_impossible
    # F, as [dyad × 2 + next dyad, lag from the one's right half to the other's left, chain].
    cdef double[:, :, ::1] between
    cdef int lags, end_lags  # how many terms of `between`, and of the ends, matter
    cdef double growth  # about how much a term of log G in y is of the last, at most
    cdef int longest_short  # the most places of a segment that the root does not serve

    cpdef bint select(self, long long word, long long partner) noexcept nogil
    cpdef bint take_pairs(self, double radius, double allowed) noexcept nogil
    cdef bint take_larger(self, Circle circle, double radius, double allowed) noexcept nogil
    cpdef double sustained_chance(self, int first_chain, int end_chain) noexcept nogil
    cdef bint _choose_lags(self, double radius, double allowed) noexcept nogil
    cdef bint _choose_short(self, int occurrences) noexcept nogil
    cdef int _extent(self, int occurrences) noexcept nogil
    cdef void _add_pairs(self) noexcept nogil
    cdef Outlook _outlook(self) noexcept nogil
