cimport cython

from spatt.pmc.words.series_part cimport Members, SeriesPart

@cython.final
cdef class ShortRuns:
    cdef Members row
    cdef double[::1] weights

    cdef void add(self, SeriesPart part, Py_ssize_t below, int degree, double *terms) noexcept nogil


cdef inline void add_log(double *terms, const double *series, int degree, double copies) noexcept nogil:
    """Add copies × log(1 + Σ series[k] y^k) to Σ terms[k] y^k."""
    cdef double slopes[34]
    cdef double slope
    cdef int order, lower
    for order in range(1, degree + 1):
        slope = order * series[order]
        for lower in range(1, order):
            slope -= slopes[lower] * series[order - lower]
        slopes[order] = slope
        terms[order] += copies / order * slope
