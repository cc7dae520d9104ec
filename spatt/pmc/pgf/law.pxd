cdef class Law:
    cdef readonly Py_ssize_t rows
    cdef public int side_peaks
    cdef public double lowest_tilt, noise
    cdef double complex[::1] run_values

    cdef void select(self, Py_ssize_t row) noexcept nogil
    cdef double complex log_pgf(self, double complex theta, double complex y) noexcept nogil
    cdef double complex at(self, double tilt, double angle) noexcept nogil

cpdef double complex clog1p(double complex x) noexcept nogil
cdef double complex clog(double complex x) noexcept nogil
cdef double complex cexp(double complex x) noexcept nogil
cdef double complex cexpm1(double complex x) noexcept nogil
cdef double complex log_add(double complex first, double complex second) noexcept nogil
