cdef struct Scaled:
    double value
    int exponent  # of 2

cdef class MarkedGraph:
    cdef readonly MarkedGraph rest
    cdef readonly bint is_last
    cdef readonly Py_ssize_t most_pieces, most_nodes, most_flows
    cdef readonly double weight
    cdef const long long[:, :, ::1] edge_names, vertex_names
    cdef const double[::1] edge_counts, vertex_counts, halves
    cdef const double[:, :, ::1] green

    cdef Py_ssize_t members, vertices, nodes, counted, first_piece, pieces, flows, ground, known
    cdef Py_ssize_t[::1] words, places, tails, heads, bounds, touched
    cdef Py_ssize_t[:, ::1] path_vertices, path_edges
    cdef long long[::1] names
    cdef double[::1] start, changes, pending, left, own_moments, own_gross, moments, real_matrix
    cdef double[:, ::1] outside
    cdef double complex[::1] flow, matrix
    cdef double plain_cofactor, total, gross
    cdef long long work

    cdef bint select(self, Py_ssize_t row) noexcept nogil
    cdef Py_ssize_t find(self, long long name, Py_ssize_t first) noexcept nogil
    cdef void add_arc(self, Py_ssize_t tail, Py_ssize_t head, double count) noexcept nogil
    cdef bint add_piece(self, Py_ssize_t earlier, Py_ssize_t member, Py_ssize_t shared) noexcept nogil
    cdef void reduce(self, Py_ssize_t row) noexcept nogil
    cdef double complex cofactor(self, bint invert) noexcept nogil
    cdef double own_moment(self, Py_ssize_t marks, long long budget) noexcept nogil
    cdef double moment(self, Py_ssize_t marks, long long budget) noexcept nogil
    cdef void add_markings(self, Py_ssize_t first, Py_ssize_t marks, Scaled share, long long budget) noexcept nogil
    cdef void add_marking(self, Scaled scaled) noexcept nogil
