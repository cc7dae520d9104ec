cimport cython

@cython.final
cdef class Links:
    cdef int chains, letters, order, half, reach
    cdef unsigned int powers[26]
    cdef const double[:, ::1] transitions, stationary, exits, rests
    cdef const double[:, :, :, ::1] deviations
    # The selected row. Its dyad i has the halves 2i and 2i + 1.
    cdef int members
    cdef unsigned int halves[4]
    cdef unsigned int firsts[4]  # each half's first context
    cdef unsigned int lasts[4]
    cdef unsigned long long fits[4][4]  # [half, next half], bit d: whether that can end d letters later
    cdef unsigned long long fits_back[4][4]  # the same, in bit 63 - d
    cdef unsigned int linked[4][4]  # 1 + the code of the two halves that `fits` and `links` were last set for
    cdef double[:, :, :, ::1] links  # [half, next half, lag, chain]: the chance that it does
    cdef double[:, ::1] inner  # [dyad, chain]: the chance of its letters after the first context
    cdef double[:, ::1] chances  # [dyad, chain]

    cdef void select(self, long long word, long long partner) noexcept nogil
    cdef void _link(self, int earlier, int later) noexcept nogil


cdef inline void add_scaled(double *target, const double *source, const double *factors, int count, int chains) noexcept nogil:
    """For arrays of [count, chain], with a factor for each chain."""
    cdef int entry, chain
    cdef double factor = factors[0]
    if chains == 1:  # the long loop must be the inner one
        for entry in range(count):
            target[entry] += source[entry] * factor
    else:
        for entry in range(count):
            for chain in range(chains):
                target[chain] += source[chain] * factors[chain]
            target, source = target + chains, source + chains
