cdef class Matcher:
    cdef readonly int letters, patterns, state_size
    cdef readonly bint opens_record, closes_record

    cdef Py_ssize_t run(self, unsigned long long *state, const unsigned char *codes, Py_ssize_t at, Py_ssize_t end) noexcept nogil
    cdef void open_record(self, unsigned long long *state) noexcept nogil
    cdef bint accepts(self, unsigned long long *state, int pattern, bint at_end) noexcept nogil
    cdef void forget(self, unsigned long long *state, int pattern) noexcept nogil
