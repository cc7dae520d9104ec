cdef class StateTable:
    cdef readonly Py_ssize_t size, width, degree
    cdef Py_ssize_t limit, capacity
    cdef unsigned long long *keys
    cdef int *links
    cdef int *slots

    cdef int number(self, const unsigned long long *key) except -1 nogil
    cdef Py_ssize_t _slot(self, const unsigned long long *key) noexcept nogil
    cdef int _grow(self) except -1 nogil
