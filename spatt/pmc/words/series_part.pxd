cimport cython

cdef enum:
    TERMS = 10  # the Taylor terms of D, A and C: a guess, which serves words of 5 letters or more
    INNER = TERMS  # then a sum of absolute values for each circle: see `ChainSums`
    OUTER = TERMS + 1
    WIDE = TERMS + 2
    SUMS = TERMS + 3

@cython.final
cdef class SeriesPart:
    cdef const double[:, ::1] table, stationary, exits, lags
    cdef const double[:, :, :, ::1] between, openings, closings
    cdef const double[:, :, ::1] far, arrivals, departures
    cdef double decay, far_error, memory
    cdef double largest_root, outer_gap, outer_fall, wide_gap
    # The runs, as in `RunSums`.
    cdef const long long[:, ::1] short_runs
    cdef const double[::1] totals, periods, segments, wide_shares
    cdef const double[:, ::1] opened, closed
    cdef Py_ssize_t places, shortest_rooted
    cdef double all_periods, all_segments, shortest_long, crossing, least_total

@cython.final
cdef class Members:
    cdef const long long[:, ::1] words
    cdef const long long[:, :, ::1] far_rows
    cdef int letters, length, order, phases
    cdef int first_phase, counted  # the phases that count
    cdef long long[::1] powers
    cdef double[::1] shares  # 1 / powers
    # The selected row.
    cdef int size, overlapping
    cdef long long[:, ::1] prefixes, suffixes  # [word, letters]
    cdef long long[:, ::1] pairs  # [word, next word]: the index of their contexts in a part's tables
    cdef int[:, ::1] overlaps  # (word, next word, lag)
    # Under one part. A member has the index word × counted + its phase's rank.
    cdef double[::1] rests  # the weight of its letters after the first context
    cdef double[::1] chances
    cdef double[:, ::1] near  # [overlap, rank of the next word's phase]: u

    cdef void select(self, Py_ssize_t row) noexcept nogil
    cdef double weigh(self, SeriesPart part) noexcept nogil


cdef inline int phase_of(int position, int phases) noexcept nogil:
    return 0 if phases == 1 else (position % phases + phases) % phases
