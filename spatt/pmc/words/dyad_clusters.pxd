cimport cython

from spatt.pmc.words.dyad_links cimport Links

cdef extern from *:
    int lowest_bit "__builtin_ctzll"(unsigned long long) noexcept nogil

cdef struct Front:
    unsigned long long lags  # bit d: whether an open occurrence began d letters before the last one
    unsigned long long partners  # the same for those of dyad 1; the highest bit says which dyad began the cluster
    int values  # where they are, as [offset, chain]
    int offsets  # how many of them may not be 0

cdef struct Layer:  # the fronts of the clusters of one size
    Front *fronts
    double *values
    int count, used

cdef struct Node:
    unsigned long long ends  # bit d: whether a right half ends d letters later
    unsigned long long partners  # the same for those of dyad 1
    double weight, fresh  # of its clusters: what it has passed on, and the rest
    int half, following, lag, slot

cdef struct Outlook:  # what pairs say of the chance of one more occurrence
    double density  # at any one place
    double attraction  # the most that an earlier one adds, over all the lags
    double bridging  # what two add together beyond that, over all the lags between them
    double most  # a bound on it over all the lags, whatever came before: that of its right half alone

cdef struct Circle:  # where log G matters. With u = |y|² - least, an error counts e^(-rate u / (1 + bend u)) times.
    double least, widest  # |y|² at the saddle point, and the largest u
    double rate, bend

cdef inline double drop_at(Circle circle, double u) noexcept nogil:
    return circle.rate * u / (1 + circle.bend * u)

@cython.final
cdef class Clusters:
    cdef Links links
    cdef int largest, most_values, most_fronts
    cdef double most_work[2]  # for one dyad, and for two
    cdef double work
    cdef double[:, :, :, ::1] sums  # [size, first dyad × 2 + last, extent, chain]: chances, given the first occurrence
    cdef int sizes  # the largest in `sums`
    cdef double total  # the weight of the clusters of that size
    cdef double growth  # how much more the clusters of one size weigh than those of the last, at most
    cdef const double *weights  # [first dyad, chain]
    cdef Layer layer, following
    cdef unsigned char[:, ::1] front_store
    cdef double[:, ::1] value_store, products
    cdef float[::1] stakes  # the weight of each way to extend a front, in the order in which they are met
    cdef int extensions
    cdef int[::1] slots  # a hash table of `following`
    cdef unsigned long long slot_mask

    cdef void add_pairs(self, const double *weights) noexcept nogil
    cdef bint add_larger(self, Circle circle, Outlook outlook, double allowed) noexcept nogil
    cdef double _sum_size(self) noexcept nogil
    cdef double _keep_heavy(self, double allowed) noexcept nogil
    cdef double _extend(self, Front *front, bint keeping) noexcept nogil
    cdef Front *_front(self, unsigned long long lags, unsigned long long partners, int closed) noexcept nogil
