from spatt.pmc.automaton.sweep cimport Sweep

cdef class Traces:
    cdef Sweep plain, tilted
    cdef object chain, itinerary
    cdef const int[::1] origins
    cdef const long long[:, ::1] stops
    cdef const unsigned char[:, ::1] recurrent
    cdef double[::1] totals
    cdef double complex[::1] sums, logs

    cdef double work(self, Py_ssize_t first, Py_ssize_t end) noexcept nogil
    cdef double dense_work(self, Py_ssize_t first, Py_ssize_t end) noexcept nogil
    cdef void evaluate(
        self, Py_ssize_t chain, const double *table, Py_ssize_t first, Py_ssize_t end, double complex theta, double complex y
    ) noexcept nogil
    cdef void _begin(self, Sweep sweep, Py_ssize_t chain, int origin) noexcept nogil
