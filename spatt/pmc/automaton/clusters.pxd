cimport cython

from spatt.pmc.automaton.sweep cimport Sweep

@cython.final
cdef class Clusters:
    cdef Sweep sweep
    cdef const int[::1] bounds, last_occurrences, state_bounds, holders
    cdef const int[:, ::1] edges, products
    cdef const long long[:, ::1] stops
    cdef Py_ssize_t nodes, first_choice, transitions
    cdef long long reach  # the most steps that are looked back
    cdef double step_work
    # Under the chain at hand: the weights by slot, and the edges whose weight is not 0.
    cdef double[::1] slots, weights
    cdef int[::1] offsets, ends
    cdef double complex[::1] history  # a row of the nodes' values for each step
    cdef double complex *now
    cdef double complex[::1] totals  # by node, over the steps so far
    cdef long long done
    cdef Py_ssize_t start  # the one at hand
    cdef double[::1] shares  # by node, the chance that it holds that start's state
    cdef double complex[::1] logs  # by stop

    cdef bint follow(
        self, const double *table, long long period, Py_ssize_t reference, Py_ssize_t stop, Py_ssize_t end
    ) noexcept nogil
    cdef void _weigh(self, const double *table) noexcept nogil
    cdef void _begin(self) noexcept nogil
    cdef double _step(self) noexcept nogil
    cdef void _choose_start(self, Py_ssize_t start) noexcept nogil
    cdef double complex _mean(self, const double complex *values) noexcept nogil
    cdef double complex _rise(self, long long period) noexcept nogil
    cdef bint _repeats(self, double complex rise, long long period, double tolerance) noexcept nogil
