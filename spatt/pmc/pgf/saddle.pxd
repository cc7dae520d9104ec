from spatt.pmc.pgf.law cimport Law

cdef class Saddle:
    cdef Law law
    cdef bint conditioned
    cdef readonly double tilt, value, slope, curvature, spread

    cdef bint find(self, double target, int side, double guess, double tolerance, double repulsion) noexcept nogil
    cdef bint measure(self, double tilt, double step) noexcept nogil
    cdef double refined_curvature(self) noexcept nogil
