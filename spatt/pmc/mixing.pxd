from cython cimport floating

cdef enum:
    WIDTH = 8  # targets followed at once: a guess, one cache line
    COLUMNS = 2 * WIDTH  # the same in single precision

cdef void centre(floating *values, floating *left, floating *right, Py_ssize_t contexts) noexcept nogil
cdef void step_back(floating *table, floating *values, floating *averages, Py_ssize_t contexts, Py_ssize_t letters) noexcept nogil
cdef void arrive(floating[:, :, ::1] tables, const long long *targets, int order, floating *exits, floating *limits, floating *values) noexcept nogil
