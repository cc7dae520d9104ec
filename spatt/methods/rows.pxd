from spatt.pmc.law cimport Law
from spatt.pmc.saddle cimport Saddle

cdef class TailFinder:
    cdef Law law
    cdef Saddle saddle

    cdef double tail(self, long long count, double mean, int side) noexcept nogil
