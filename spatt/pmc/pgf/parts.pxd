# Complex numbers by their parts. These stand here because only a .pxd can be inlined into other kernels.

from libc.math cimport fabs


cdef inline double complex make(double real, double imag) noexcept nogil:
    cdef double complex number = 0
    number.real, number.imag = real, imag
    return number


cdef inline double complex scale(double complex a, double factor) noexcept nogil:
    """The product with a real number, which `*` would make complex first, so that -inf gave nan."""
    return make(a.real * factor, a.imag * factor)


cdef inline double size(double complex a) noexcept nogil:
    """Between the modulus and √2 times it."""
    return fabs(a.real) + fabs(a.imag)


cdef inline double complex divide(double complex a, double complex b) noexcept nogil:
    cdef double square = b.real * b.real + b.imag * b.imag
    if 1e-200 < square < 1e200:
        return a * scale(make(b.real, -b.imag), 1 / square)
    return a / b


cdef inline double complex raised(double complex base, long long exponent) noexcept nogil:
    cdef double complex result = base if exponent & 1 else 1
    while exponent > 1:
        exponent >>= 1
        base *= base
        if exponent & 1:
            result *= base
    return result
