from spatt.pmc.shuffle.marks cimport MarkedGraph


cdef class Laplace:
    cdef MarkedGraph graph
    cdef Laplace rest
    cdef double complex[::1] pieces, trial, growth, contrast, residuals, shift, reciprocal, dense, slopes, system
    cdef double complex[:, ::1] spread, covariance
    cdef double complex y, value, slope, curvature, jacobian, radicand, root
    cdef double complex exponent, marks, marks_variance, log_amplitude
    cdef double error, lever, clumping, overlap, bend, contrast_variance, sum_error, exhaustion, density
    cdef bint is_summed
    cdef long long budget

    cdef Py_ssize_t choose(self, double flow, double mean, long long budget) noexcept nogil
    cdef void measure_density(self) noexcept nogil
    cdef double complex summed(self, double complex y) noexcept nogil
    cdef void reset(self) noexcept nogil
    cdef bint move(self, double complex y) noexcept nogil
    cdef bint follow(self, double complex y) noexcept nogil
    cdef bint begin(self, double complex y) noexcept nogil
    cdef bint solve(self, double complex y, bint is_first) noexcept nogil
    cdef void set_flows(self) noexcept nogil
    cdef void set_hessian(self, Py_ssize_t width) noexcept nogil
    cdef void evaluate(self, double allowed) noexcept nogil
    cdef double complex second_order(self) noexcept nogil
