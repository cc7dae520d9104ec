cimport cython

@cython.final
cdef class WordRows:
    cdef Py_ssize_t rows
    cdef bint paired
    cdef int letters, length, order
    cdef int reach  # u(d) = μ from here on
    cdef const double[:, ::1] table, far
    cdef const double[::1] stationary
    cdef const long long[:, ::1] words
    cdef const long long[:, :, ::1] far_rows
    # The selected row. A pair (i, j) of its words has the index i × members + j.
    cdef int members
    cdef double chances[2]
    cdef double mass  # their sum
    cdef double[:, ::1] near  # [pair, d]: u(d), for d < length
    cdef double[:, ::1] excess  # [pair, d]: u(d) - μ

    cdef void select(self, Py_ssize_t row) noexcept nogil
