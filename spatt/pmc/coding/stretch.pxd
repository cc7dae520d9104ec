from spatt.pmc.automaton.states cimport StateTable
from spatt.pmc.coding.product cimport Buffer, Product

cdef struct Link:
    int source, target, count
    double chance


cdef class CodonStretch:
    cdef Product product
    cdef Buffer links, first, second
    cdef Py_ssize_t link_count
    cdef double *laws  # [state, count], in `first` or `second`
    cdef Py_ssize_t width, stride  # the counts in use, and those that have room
    cdef bint in_logs
    cdef double floor  # a bound under the plain chances but 0
    cdef double work

    cdef int begin_row(self, Py_ssize_t row) except -1 nogil
    cdef int link(self, int source, int target, int count, double chance) except -1 nogil
    cdef int advance(self, Py_ssize_t states) except -1 nogil
    cdef int _restart(self) except -1 nogil
    cdef void _keep_in_range(self, Py_ssize_t states) noexcept nogil


cdef void clear(StateTable table) noexcept nogil
