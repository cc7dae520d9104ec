from spatt.pmc.pgf.law cimport Law

cdef enum:
    MOST_DEGREE = 32  # a guess: a row that needs more is quicker another way. Arrays of 34 hold two terms more.

cdef class PolynomialLaw(Law):
    # The selected row: K = Σ terms[k] y^k ± doubt wherever |y| ≤ near, and ± 1 up to the radius. A degree of 0 says
    # that K is not known.
    cdef int degree
    cdef double terms[MOST_DEGREE + 2]
    cdef double near, radius, doubt
    cdef double width  # on a circle whose radius is so close to 1, G is negligible wherever |y| > near
    cdef double in_z[MOST_DEGREE + 2]  # the same polynomial in z = 1 + y

    cdef void accept(self) noexcept nogil
    cdef double complex log_pgf(self, double complex theta, double complex y) noexcept nogil
    cdef double _log_tail(self, int count, bint upper, const double *inverses, double *chances) noexcept nogil
