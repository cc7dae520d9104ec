from spatt.pmc.pgf.law cimport Law
from spatt.pmc.pgf.saddle cimport Saddle

cdef class TailFinder:
    cdef Law law
    cdef Saddle saddle

    cdef double tail(self, long long count, double mean, int side) noexcept nogil
