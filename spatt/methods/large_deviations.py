# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc"
"""Large deviations, from the finite-length K(θ) = log E[e^(θN)].

With K′(η) = n, Cramér and Chernoff's bound is exp(K(η) - nη). Bahadur and Rao divide it by (1 - e^-|η|) √(2πK″(η)),
and we never let that raise it, as it would near the mean.
"""

from functools import partial

import cython
from cython.cimports.libc.math import INFINITY, M_PI, NAN, exp, expm1, fabs, log, log1p
from cython.cimports.spatt.methods.rows import TailFinder
from cython.cimports.spatt.pmc.pgf.law import Law
from cython.cimports.spatt.pmc.pgf.saddle import Saddle

from spatt.arrays import Bools, Floats, Ints
from spatt.methods.judgement import ANY_LAW, UPPER_FROM, Judgement, Method, Scope, Tail, upper_tails
from spatt.pmc.null import CountLaws

CHERNOFF, BAHADUR_RAO, POINT = range(3)
_CHERNOFF = cython.declare(cython.int, CHERNOFF)
_POINT = cython.declare(cython.int, POINT)
_TIE = cython.declare(cython.double, 1 - UPPER_FROM)  # a count so near its mean is not beyond it, on either side


def log_approximations(form: cython.int, law: Law, counts: Ints, means: Floats, upper: Bools) -> Floats:
    """A tail, or with the form POINT the chance of exactly that count: the bound over √(2πK″)."""
    approximation: _Approximation = _Approximation(law)
    approximation.form = form
    return approximation.for_rows(counts, means, upper)


@cython.cclass
class _Approximation(TailFinder):
    form: cython.int

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def tail(self, count: cython.longlong, mean: cython.double, side: cython.int) -> cython.double:
        if self.form == _POINT or side * (count - mean) > _TIE * mean:
            return _away_from_mean(self.form, self.saddle, count, mean)
        if self.form == _CHERNOFF or count < side or mean == 0:
            return 0
        # The complement of the other tail, which holds about half the law at most.
        other: cython.double = _away_from_mean(self.form, self.saddle, count - side, mean)
        return log1p(-min(exp(other), 0.5)) if other == other else NAN


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _away_from_mean(form: cython.int, saddle: Saddle, count: cython.double, mean: cython.double) -> cython.double:
    if mean == 0:
        return -INFINITY if count else 0
    if count == 0:
        return min(saddle.law.at(-INFINITY, 0).real, 0.0)
    if not saddle.find(count, 1 if count > mean else -1, fabs(log(count / mean)), 1e-7, 0):
        return NAN
    bound: cython.double = min(saddle.value - count * saddle.tilt, 0.0)
    if form == _CHERNOFF:
        return bound
    curvature: cython.double = saddle.refined_curvature()
    if curvature != curvature:
        return NAN
    divisor: cython.double = log(2 * M_PI * max(curvature, 1e-300)) / 2
    if form != _POINT:
        divisor += log(-expm1(-fabs(saddle.tilt)))
    return bound - max(divisor, 0.0)


def _judge(form: int, laws: CountLaws, observed: Ints, tail: Tail) -> Judgement:
    expected = laws.means()
    over = upper_tails(observed, expected, tail)
    return Judgement(expected, laws.tails(partial(log_approximations, form), observed, over, exactly=False), over)


def large_deviations(precise: bool) -> Method:
    judge = partial(_judge, BAHADUR_RAO if precise else CHERNOFF)
    return Method(Scope("ldspatt", ANY_LAW, needs_automata=True), judge, needs_law=True)
