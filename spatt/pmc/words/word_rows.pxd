cimport cython

@cython.final
cdef class WordRows:
    cdef Py_ssize_t rows
    cdef bint paired
    cdef int letters, length, order
    cdef int reach  # u(d) = μ from here on
    cdef const double[:, ::1] table, far
    cdef const double[::1] stationary, context_exits
    cdef const double[:, ::1] context_arrivals, context_departures  # those of `EndTerms`; empty without them
    cdef const long long[:, ::1] firsts, lasts  # [row, word]: the places of its contexts in those
    cdef const long long[:, ::1] words
    cdef const long long[:, :, ::1] far_rows
    # The selected row. A pair (i, j) of its words has the index i × members + j.
    cdef int members
    cdef double chances[2]
    cdef double exits[2]  # the weight of all that can follow each: 1 under a stationary chain
    cdef const double *departures[2]
    cdef double[:, ::1] arrivals  # [word, t]: what it has over its chance at the segment's place t, from 0
    cdef double mass  # their sum
    cdef double[:, ::1] near  # [pair, d]: u(d), for d < length
    cdef double[:, ::1] excess  # [pair, d]: u(d) - μ

    cdef void select(self, Py_ssize_t row) noexcept nogil
