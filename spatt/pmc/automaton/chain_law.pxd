from spatt.pmc.automaton.circles cimport Traces
from spatt.pmc.automaton.clusters cimport Clusters
from spatt.pmc.automaton.drift cimport Drift
from spatt.pmc.automaton.junctions cimport Junction, Junctions
from spatt.pmc.pgf.law cimport Law
from spatt.pmc.automaton.sweep cimport Sweep

cdef class ChainLaw(Law):
    cdef bint hasty, is_apart
    cdef Sweep sweep
    cdef Traces traces
    cdef Drift drift
    cdef Clusters clusters
    cdef Junctions junctions
    cdef long long phases
    cdef const long long[:, ::1] walks
    cdef const double[:, ::1] legs
    cdef const long long[:, ::1] stops
    cdef const double[:, :, ::1] tables
    cdef const long long[::1] table_bounds, periods, lasting
    cdef const long long[:, ::1] start_counts
    cdef double complex[::1] start_values
    cdef long long[::1] start_clocks
    cdef long long[::1] laps_at_one  # by leg
    cdef long long longest
    cdef readonly long long usual_steps  # that the first point took to converge
    cdef readonly double point_work  # that it took, or would have without the clusters
    cdef readonly double spared_work  # by the clusters, in the evaluation under way
    cdef double step_work
    cdef double allowance  # the work that is left
    cdef const long long[::1] family_ends
    cdef const long long[::1] row_walks  # if the chains are set apart, where each one's walks begin
    cdef Py_ssize_t first_walk, end_walk  # of the selected row
    # By walk, for the family under way: the interpolant, and the next polynomial of its basis.
    cdef double complex[::1] predicted
    cdef double[::1] basis
    cdef unsigned char[::1] is_swept
    # The evaluation under way.
    cdef double complex theta
    cdef double complex given_theta  # θ for the pattern of --given
    cdef double complex total, last_value
    cdef readonly double doubt  # a bound on what rounding adds to the total
    cdef double complex log_scale
    cdef Py_ssize_t reference
    cdef long long clock, slowest
    cdef bint gave_up
    # The leg under way, whose stops from `stop` to before `end` are still to come.
    cdef Py_ssize_t chain
    cdef const double *table
    cdef long long period, steps, done
    cdef long long changing  # the steps that have a table of their own
    cdef Py_ssize_t stop, end
    cdef double complex growth  # over the last period
    cdef double complex leg_log_scale  # what the steps since a junction have added
    cdef long long pause  # the step at which to try its slow modes; 0 for never
    cdef object foreseen  # what they gave at the last try
    cdef bint is_confirming  # whether the next try is to check that
    cdef bint converged
    cdef bint is_fading  # then it has converged only as far as a leg of this length needs

    cdef double complex log_pgf(self, double complex theta, double complex y) noexcept nogil
    cdef void select(self, Py_ssize_t row) noexcept nogil
    cdef bint _add(self, Py_ssize_t walk) noexcept nogil
    cdef bint _by_clusters(self, Py_ssize_t walk) noexcept nogil
    cdef bint _family(self, Py_ssize_t first, Py_ssize_t end) noexcept nogil
    cdef double _increment(self, Py_ssize_t walk) noexcept nogil
    cdef bint _walk(self, Py_ssize_t walk, double base) noexcept nogil
    cdef bint _leg(self, Py_ssize_t leg, Py_ssize_t stop, Py_ssize_t end) noexcept nogil
    cdef bint _converge_or_foresee(self, double dense_work) noexcept nogil
    cdef bint _cross(self, Junction *junction, double dense_work) noexcept nogil
    cdef bint _circles(self, Py_ssize_t leg, Py_ssize_t first, Py_ssize_t end) noexcept nogil
    cdef long long _steps_to_forget(self, double other_work) noexcept nogil
    cdef void _enter(self, Py_ssize_t leg, Py_ssize_t stop, Py_ssize_t end) noexcept nogil
    cdef bint _afford(self, double work) noexcept nogil
    cdef bint _converge(self, double dense_work) noexcept nogil
    cdef bint _can_wait(self) noexcept nogil
    cdef void _extrapolate(self) noexcept nogil
    cdef void _step(self, const double *table) noexcept nogil
    cdef double complex _opening(self, Py_ssize_t start) noexcept nogil
    cdef double complex _value(self, Py_ssize_t stop, double complex later) noexcept nogil
    cdef void _record(self, Py_ssize_t stop, double complex value) noexcept nogil
