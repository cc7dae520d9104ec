from spatt.pmc.pgf.law cimport Law
from spatt.pmc.words.word_rows cimport WordRows

cdef class WordLaw(Law):
    cdef WordRows row
    cdef int length, reach
    cdef bint renewal
    cdef double far_error
    cdef int plain_side_peaks  # those of a row whose root is alone on every run
    cdef const long long[:, ::1] runs
    cdef Py_ssize_t lines  # the runs after these are circles
    cdef double segments, positions, circled
    cdef const double[:, ::1] binomials
    cdef const double[::1] totals  # those of `EndTerms`
    cdef int ends_reach  # how far from the ends their terms matter; 0 without them
    cdef double memory  # the longest lag that has a term
    # The selected row.
    cdef double[:, :, ::1] taylor  # [pair, (of excess, of near), power of x]
    cdef int known_terms
    cdef double vouched_radius
    cdef bint uses_root
    cdef Py_ssize_t short_runs  # how many take the series when |z| is within that radius
    # The evaluation under way.
    cdef double complex log_growth  # log(1 + x)
    cdef double complex log_amplitude  # -log(1 - y q′(x))
    cdef double complex[:, ::1] weights
    cdef double complex series

    cdef void select(self, Py_ssize_t row) noexcept nogil
    cdef double complex log_pgf(self, double complex theta, double complex y) noexcept nogil
    cdef double complex _by_root(self, long long length) noexcept nogil
    cdef double complex _by_series(self, long long length) noexcept nogil
    cdef bint _vouch(self, double radius) noexcept nogil
    cdef bint _vouch_for_root(self, double radius) noexcept nogil
    cdef bint _root_is_alone(self, double radius, long long length) noexcept nogil
    cdef Py_ssize_t _runs_before_agreement(self, double y) noexcept nogil
    cdef void _extend(self, long long length, double complex y) noexcept nogil
    cdef bint _solve(self, double complex y) noexcept nogil
    cdef void _expand(self, int terms) noexcept nogil
