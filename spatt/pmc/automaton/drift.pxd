from spatt.pmc.automaton.sweep cimport Sweep

cdef class Drift:
    cdef Sweep sweep
    cdef double[::1] table
    cdef long long period, longest
    cdef long long usual_periods  # of the shorter run-up
    cdef int usual_samples
    cdef const double *coefficients
    cdef Py_ssize_t terms, reference
    cdef double steps_taken
    cdef double position, increment

    cdef double complex follow(self, long long steps, bint closes_record) noexcept nogil
    cdef double complex _between(self, double stop, double first) noexcept nogil
    cdef const double *_table_at(self, double position) noexcept nogil
    cdef long long _run_up(self, long long steps, bint closes_record) noexcept nogil
