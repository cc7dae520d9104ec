from spatt.pmc.pgf.law cimport Law

cdef class SumLaw(Law):
    cdef const long long[::1] bounds
    cdef const int[::1] pieces
    cdef const int[::1] values
    cdef bint presence
    cdef const double[::1] log_odds
    cdef long long[::1] chosen

    # Of the selected row.
    cdef long long observed, other, least
    cdef long long breadth  # from the smallest count to the largest
    cdef double mean, aim, tilt, at_tilt
    cdef double[::1] part, product, coefficients
    cdef long long[::1] firsts, steps, powers
    cdef Py_ssize_t factors

    cdef void select(self, Py_ssize_t row) noexcept nogil
    cdef double mean_at(self, double tilt) noexcept nogil
    cdef void find_tilt(self) noexcept nogil
    cdef void tilt_for_presence(self, double holders, double side) noexcept nogil
    cdef void build(self, Py_ssize_t row) noexcept nogil
    cdef void add_part(self, Py_ssize_t length) noexcept nogil
    cdef void add_factor(self, double* part, Py_ssize_t length, Py_ssize_t step, long long power) noexcept nogil
    cdef void add_trials(self, long long trials, double chance, Py_ssize_t step) noexcept nogil
    cdef double complex log_pgf(self, double complex theta, double complex y) noexcept nogil
    cdef double complex untilted(self, double complex theta) noexcept nogil
    cdef double complex polynomials(self, double complex theta) noexcept nogil
    cdef void sum_tails(self, double* tails) noexcept nogil

cdef double LOG_FLOOR
