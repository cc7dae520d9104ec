# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, assignment"
"""The laws of a batch of counts, and the complex arithmetic that they share.

A law is known by its generating function G(z) = E[z^N], as K(θ) = log G(e^θ). The real part of θ is the *tilt*: under
the law that weights each count n by e^(θn), the mean is K′(θ) and the variance K″(θ).
"""

import threading
from collections.abc import Callable

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, atan2, cos, exp, expm1, fabs, hypot, log, log1p, sin
from cython.cimports.spatt.pmc.pgf.parts import make, scale, size

from spatt.arrays import Complexes, Floats

# Round a circle, |G(z)| peaks at the positive z. Counts that come in groups of d add *side peaks* at the angles 2πk/d.
# A law near Poisson's may have them: nowhere (one word), at z < 0 (a word and its reverse complement), or anywhere.
NOWHERE, AT_MINUS_ONE, ANYWHERE = range(3)
HIGHEST_TILT = 600.0  # a bound: e^θ must stay a float

_deferred = threading.local()


def deferring_errors(work: Callable[..., complex], *arguments: object) -> complex:
    """Call Python from a kernel, which cannot pass an exception on: nan stands in for it until `raise_deferred`."""
    try:
        return NAN if hasattr(_deferred, "error") else work(*arguments)
    except BaseException as error:
        _deferred.error = error
        return NAN


def raise_deferred() -> None:
    if hasattr(_deferred, "error"):
        raise vars(_deferred).pop("error")


@cython.cclass
class Law:
    """One thread at a time uses a law. A subclass in Python defines `evaluate`, and a compiled one `log_pgf`."""

    def __init__(self, rows: int, side_peaks: int = ANYWHERE) -> None:
        self.rows, self.side_peaks = rows, side_peaks
        self.lowest_tilt = -HIGHEST_TILT
        self.noise = 0.0  # the absolute error of K; 0 if the error is relative, however small K is
        self.run_values = None

    def evaluate(self, theta: complex) -> complex:
        raise NotImplementedError

    def record_runs(self, values: Complexes) -> None:
        """From now on, each evaluation leaves in `values` the K of one copy of each kind of run."""
        self.run_values = values

    def select(self, row: cython.Py_ssize_t) -> cython.void:
        """Choose the row that `log_pgf` speaks of."""

    def log_pgf(self, theta: cython.doublecomplex, y: cython.doublecomplex) -> cython.doublecomplex:
        """K(θ), where y = e^θ - 1; nan if its accuracy cannot be vouched for. Re θ may be -inf."""
        with cython.gil:
            return deferring_errors(self.evaluate, theta)

    def at(self, tilt: cython.double, angle: cython.double) -> cython.doublecomplex:
        theta: cython.doublecomplex = make(tilt, angle)
        value: cython.doublecomplex = self.log_pgf(theta, cexpm1(theta))
        return value if value == value else make(NAN, NAN)  # a slope is read from the imaginary part alone

    def value(self, theta: cython.doublecomplex) -> complex:
        """K(θ), for Python."""
        with cython.nogil:
            found: cython.doublecomplex = self.at(theta.real, theta.imag)
        raise_deferred()
        return found

    def moments(self) -> Floats:
        """[row, (mean, variance)], from K(iδ) = iδ mean - δ² variance / 2; so small a δ loses no digit of either."""
        result = np.empty((self.rows, 2))
        moments: cython.double[:, ::1] = result
        delta: cython.double = 2.0**-50
        with cython.nogil:
            for row in range(self.rows):
                self.select(row)
                value: cython.doublecomplex = self.at(0, delta)
                moments[row, 0] = fabs(value.imag) / delta if value.real == value.real else NAN
                moments[row, 1] = 0 if value.real >= 0 else -2 * value.real / (delta * delta)
        raise_deferred()
        return result


def clog1p(x: cython.doublecomplex) -> cython.doublecomplex:
    """log(1 + x), with each part accurate however small it is."""
    if size(x) < 2.0**-11:  # a bound: the sixth term of the series is under the rounding
        return x + x * x * (scale(x, 1.0 / 3) - 1.0 / 2 + x * x * (scale(x, 1.0 / 5) - 1.0 / 4))
    if size(x) < 0.5:
        return make(log1p(x.real * (2 + x.real) + x.imag * x.imag) / 2, atan2(x.imag, 1 + x.real))
    return clog(1 + x)


def clog(x: cython.doublecomplex) -> cython.doublecomplex:
    modulus: cython.double = hypot(x.real, x.imag)
    return make(log(modulus), atan2(x.imag, x.real)) if modulus < INFINITY else make(NAN, NAN)


def cexp(x: cython.doublecomplex) -> cython.doublecomplex:
    return scale(make(cos(x.imag), sin(x.imag)), exp(x.real))


def cexpm1(x: cython.doublecomplex) -> cython.doublecomplex:
    growth: cython.double = expm1(x.real)
    sine: cython.double = sin(x.imag / 2)
    cosine: cython.double = cos(x.imag / 2)
    return make(growth - 2 * sine * sine * (1 + growth), 2 * sine * cosine * (1 + growth))


def log_add(first: cython.doublecomplex, second: cython.doublecomplex) -> cython.doublecomplex:
    """log(e^first + e^second)."""
    if first.real < second.real:
        first, second = second, first
    return first if second.real == -INFINITY else first + clog1p(cexp(second - first))
