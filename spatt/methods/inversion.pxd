from spatt.methods.rows cimport TailFinder

cdef class _Inversion(TailFinder):
    cdef long long count
    cdef int side
    # With few occurrences G is close to 1, whose terms would cancel; G - 1 has the same upper tails.
    cdef bint less_one
    cdef long long points  # M
    cdef double spacing  # 1 / M
    cdef long long count_in_points  # n modulo M
    cdef double growth  # e^θ - 1
    cdef double pole  # 1 / (the factor 1 / (1 - z^-side) at φ = 0)
    cdef double clear_from  # the angle from which probes have found the terms negligible
    cdef double peak  # G - 1 at φ = 0, if `less_one`
    # The sum so far, its error, and what it should come to, in units of the term at φ = 0.
    cdef double total, error, foreseen

    cdef double tail(self, long long count, double mean, int side) noexcept nogil
    cdef double small_tail(self, long long count, double mean, int side) noexcept nogil
    cdef double log_term(self, double t, double value) noexcept nogil
    cdef double points_needed(self, double t, double log_tail) noexcept nogil
    cdef void add_terms(self) noexcept nogil
    cdef double complex half_turn(self, long long point) noexcept nogil
    cdef double add_term(self, long long point, double complex half, double complex value, double doubt) noexcept nogil
    cdef double factor_modulus(self, double angle) noexcept nogil
    cdef bint stays_small(self, long long point) noexcept nogil
    cdef void add_panel(self, long long first, long long last) noexcept nogil
