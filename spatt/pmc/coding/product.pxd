from spatt.pmc.pgf.law cimport Law

cdef class Buffer:
    cdef void *data
    cdef Py_ssize_t size

    cdef void *fit(self, Py_ssize_t size) except NULL nogil


cdef struct Factor:
    Py_ssize_t first  # of its coefficients
    int degree
    bint in_logs
    double log_none  # of its constant term, with a relative error however near 1 that is


cdef class Product(Law):
    cdef long long[::1] bounds, least, most
    cdef double[::1] means, variances
    cdef Buffer factors, coefficients
    cdef Py_ssize_t factor_count, coefficient_count, row

    # Small factors are multiplied together before they are stored. `floor` is a bound under the coefficients but 0.
    cdef double pending[65]
    cdef int pending_degree
    cdef double floor

    cdef bint presence
    cdef int record
    cdef double log_absent

    cdef void begin_row(self, Py_ssize_t row) noexcept nogil
    cdef int end_row(self) except -1 nogil
    cdef int enter_record(self, int record) except -1 nogil
    cdef int add(self, double *law, int degree, bint in_logs) except -1 nogil
    cdef int add_trial(self, double miss, double hit) except -1 nogil
    cdef int _multiply(self, double *law, int degree, bint in_logs) except -1 nogil
    cdef int _store_pending(self) except -1 nogil
    cdef int _store(self, double *law, int degree, bint in_logs) except -1 nogil
    cdef void select(self, Py_ssize_t row) noexcept nogil
    cdef double complex log_pgf(self, double complex theta, double complex y) noexcept nogil


cdef double log_sum(double first, double second) noexcept nogil
cdef double _log_none(double *law, int degree, bint in_logs) except 1 nogil
cdef double complex _log_value(Factor *factor, double *law, double complex theta) noexcept nogil
