cimport cython

@cython.final
cdef class Sweep:
    cdef Py_ssize_t states, letters
    cdef const int[::1] contexts, groups, rejoined, marked, start_states
    cdef const int[:, ::1] successors
    cdef const unsigned char[::1] marks
    cdef const long long[::1] bounds
    cdef const long long[:, ::1] entry_counts
    cdef const double[::1] probabilities
    cdef double complex[:, ::1] storage
    cdef double complex *values
    cdef double complex *spare
    cdef double complex *earlier
    cdef double complex factors[4]
    cdef double complex excesses[4]
    cdef double base, coupling
    cdef double shifted  # all that `normalise` has subtracted; the values keep its rounding, even if it cancels

    cdef void aim(self, double complex theta, double complex y, double complex given_theta) noexcept nogil
    cdef void begin(self, double base) noexcept nogil
    cdef void mark(self, bint at_end) noexcept nogil
    cdef void mark_beside(self, Sweep plain, bint at_end) noexcept nogil
    cdef void perturb(self) noexcept nogil
    cdef void average(self, const double *table) noexcept nogil
    cdef double rescale(self) noexcept nogil
    cdef void step(self, const double *table) noexcept nogil
    cdef void rejoin(self) noexcept nogil
    cdef double complex mean(self, Py_ssize_t start) noexcept nogil
    cdef double complex log_mean(self, Py_ssize_t start) noexcept nogil
    cdef double complex normalise(self, Py_ssize_t start) noexcept nogil
    cdef bint repeats(self, double complex growth) noexcept nogil
    cdef bint matches(self, const double complex *other, double complex growth, double tolerance) noexcept nogil
    cdef bint is_within(self, double complex change, double share, double real, double imag) noexcept nogil
    cdef bint has_returned(self, double complex growth, Py_ssize_t start, int words) noexcept nogil
    cdef void remember(self) noexcept nogil

cdef double squaring_work(double states, double vectors, double steps) noexcept nogil
