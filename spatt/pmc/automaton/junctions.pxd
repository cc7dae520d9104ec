cimport cython

from spatt.pmc.automaton.sweep cimport Sweep

cdef struct Junction:
    long long evaluation  # that it is from; 0 while it is not whole
    Py_ssize_t chain
    long long done  # the steps until the vector converged
    double longest  # leg that it serves
    double complex log_scale  # that those steps added
    double complex growth

@cython.final
cdef class Junctions:
    cdef Sweep sweep
    cdef Py_ssize_t chains, slots
    cdef long long evaluation
    cdef Junction kept[64]
    cdef double complex[:, :, ::1] vectors  # [slot, (before, after), state]

    cdef Junction *between(self, Py_ssize_t earlier, Py_ssize_t chain) noexcept nogil
    cdef double complex *_vector(self, Junction *junction, bint after) noexcept nogil
    cdef bint replay(self, Junction *junction, Py_ssize_t chain, long long steps) noexcept nogil
    cdef void open(self, Junction *junction, Py_ssize_t chain) noexcept nogil
    cdef void close(self, Junction *junction) noexcept nogil
