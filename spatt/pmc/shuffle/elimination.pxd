cdef double complex eliminate(double complex* matrix, Py_ssize_t rows, Py_ssize_t width) noexcept nogil
cdef void append_identity(double complex* matrix, Py_ssize_t rows) noexcept nogil
