from spatt.pmc.shuffle.marks cimport MarkedGraph


cdef class Laplace:
    cdef MarkedGraph graph
    cdef Laplace rest
    cdef double complex[::1] pieces, trial, growth, residuals, shift, reciprocal, dense, slopes, system
    cdef double complex[:, ::1] spread, covariance
    cdef double complex y, jacobian, radicand, root
    cdef double complex exponent, marks, marks_variance, log_amplitude
    cdef double error, lever, clumping, overlap, smallest

    cdef void reset(self) noexcept nogil
    cdef bint move(self, double complex y) noexcept nogil
    cdef bint follow(self, double complex y) noexcept nogil
    cdef bint begin(self, double complex y) noexcept nogil
    cdef bint solve(self, double complex y, bint is_first) noexcept nogil
    cdef void set_flows(self) noexcept nogil
    cdef void set_hessian(self, Py_ssize_t width) noexcept nogil
    cdef void evaluate(self, double allowed) noexcept nogil
    cdef double complex second_order(self) noexcept nogil
