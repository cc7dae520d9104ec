ctypedef fused number:
    double
    double complex

cdef number eliminate(number* matrix, Py_ssize_t rows, Py_ssize_t width) noexcept nogil
cdef void append_identity(number* matrix, Py_ssize_t rows) noexcept nogil
