from spatt.patterns.matcher cimport Matcher

cdef class Nfa(Matcher):
    cdef int words, layers
    cdef bint has_optional
    cdef object masks
    cdef const int[::1] final_layers
    cdef const unsigned long long *matching
    cdef const unsigned long long *initial
    cdef const unsigned long long *real
    cdef const unsigned long long *optional
    cdef const unsigned long long *origin
    cdef const unsigned long long *anchored
    cdef const unsigned long long *final
    cdef const unsigned long long *final_at_end
    cdef const unsigned long long *owned

    cdef Py_ssize_t run(self, unsigned long long *state, const unsigned char *codes, Py_ssize_t at, Py_ssize_t end) noexcept nogil
    cdef void open_record(self, unsigned long long *state) noexcept nogil
    cdef bint accepts(self, unsigned long long *state, int pattern, bint at_end) noexcept nogil
    cdef void forget(self, unsigned long long *state, int pattern) noexcept nogil
