# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""When a walk that is held at 0 first reaches a level: the local score of n letters is that high if it does by n."""

import cython
import numpy as np
from cython.cimports.libc.math import log

from spatt.arrays import Floats
from spatt.localscore.walk import ScoreWalk

_NEGLIGIBLE = cython.declare(cython.double, 1e-300)  # a bound: near where doubles begin to lose digits
STEEPEST_RISE = 300  # a bound on tilt × the longest step up, so that a product of two weights is finite


@cython.final
@cython.cclass
class FirstPassage:
    """The backward recursion d_t(context, u) = Σ chance × d_(t−1)(following, max(0, u + step)), for heights u < level.

    d_t is the chance of first reaching the level at step t. It is held times exp(tilt × (level − u)), and over a
    scale that keeps it under 1. Only the band of heights where that is above 1e-300 is computed. All terms are
    positive, so rounding costs about 1e-16 a step.
    """

    level: cython.Py_ssize_t
    rise: cython.Py_ssize_t  # the longest step up
    fall: cython.Py_ssize_t  # and down; height u is stored at u + fall, between margins of zeros
    remaining: cython.longlong
    low: cython.Py_ssize_t
    high: cython.Py_ssize_t
    side: cython.int
    tilted: cython.bint
    log_scale: cython.double
    steps: cython.longlong[::1]
    following: cython.longlong[:, ::1]
    chances: cython.double[:, ::1]
    weights: cython.double[:, ::1]
    start: cython.double[::1]
    decay: cython.double[::1]
    values: cython.double[:, :, ::1]

    def __init__(self, walk: ScoreWalk, level: int, length: int, tilt: float) -> None:
        """It serves up to `length` steps. `tilt` × the longest step up must be at most `STEEPEST_RISE`."""
        steps = np.clip(walk.steps, -level, level)
        self.level, self.rise, self.fall = level, max(0, steps.max()), max(0, -steps.min())
        self.steps, self.following, self.start = steps, np.ascontiguousarray(walk.following), walk.start
        self.chances = np.ascontiguousarray(walk.chances)
        self.weights = np.ascontiguousarray(walk.chances * np.exp(tilt * steps))
        self.decay = np.exp(-tilt * np.arange(self.fall))
        self.remaining, self.tilted, self.log_scale = length, tilt > 0, -tilt * level
        self.low, self.high = level - self.rise, level
        by_step = np.zeros((len(walk.start), self.rise + 1))
        np.add.at(by_step.T, np.maximum(steps, 0), walk.chances.T)
        values = np.zeros((2, len(walk.start), self.fall + level + self.rise))
        first = by_step[:, :0:-1].cumsum(axis=1) * np.exp(tilt * np.arange(self.rise, 0, -1))
        values[0, :, self.fall + self.low : self.fall + level] = first
        self.values = values

    @property
    def exhausted(self) -> bool:
        """Whether every later chance is negligible."""
        return self.low >= self.high

    def advance(self, count: cython.Py_ssize_t) -> Floats:
        """log d_t from height 0 and a stationary context, for the next `count` values of t."""
        logs: cython.double[::1] = np.full(count, -np.inf)
        at: cython.Py_ssize_t
        context: cython.Py_ssize_t
        with cython.nogil:
            for at in range(count):
                if self.low >= self.high:
                    break
                total: cython.double = 0.0
                for context in range(self.start.shape[0]):
                    total += self.start[context] * self.values[self.side, context, self.fall]
                logs[at] = log(total) + self.log_scale
                self.remaining -= 1
                self._step()
        return np.asarray(logs)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _step(self) -> cython.void:
        old: cython.int = self.side
        low: cython.Py_ssize_t = max(0, self.low - self.rise)
        # The walk from 0 cannot stand higher than its steps so far allow.
        high: cython.Py_ssize_t = min(self.level, self.high + self.fall, (self.remaining - 1) * self.rise + 1)
        context: cython.Py_ssize_t
        height: cython.Py_ssize_t
        self.side = 1 - old
        largest: cython.double = 1.0
        for context in range(self.start.shape[0]):
            self._gather(context, low, high)
            if self.tilted:
                for height in range(low, high):
                    largest = max(largest, self._row(self.side, context)[height])
        scale: cython.double = 1 / largest
        self.log_scale += log(largest)
        for context in range(self.start.shape[0]):
            row: cython.p_double = self._row(old, context)
            for height in range(self.low, self.high):
                row[height] = 0.0
            if largest > 1:
                row = self._row(self.side, context)
                for height in range(low, high):
                    row[height] *= scale
        while low < high and self._clear_if_negligible(low):
            low += 1
        while low < high and self._clear_if_negligible(high - 1):
            high -= 1
        self.low, self.high = low, high

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _gather(self, context: cython.Py_ssize_t, low: cython.Py_ssize_t, high: cython.Py_ssize_t) -> cython.void:
        row: cython.p_double = self._row(self.side, context)
        weights: cython.p_double = cython.address(self.weights[context, 0])
        moves: cython.Py_ssize_t = self.steps.shape[0]
        move: cython.Py_ssize_t
        u: cython.Py_ssize_t
        # Four at a time spares three quarters of the stores.
        for move in range(0, moves - 3, 4):
            a: cython.p_double = self._landing(context, move)
            b: cython.p_double = self._landing(context, move + 1)
            c: cython.p_double = self._landing(context, move + 2)
            d: cython.p_double = self._landing(context, move + 3)
            wa, wb, wc, wd = weights[move], weights[move + 1], weights[move + 2], weights[move + 3]
            for u in range(low, high):
                row[u] += (wa * a[u] + wb * b[u]) + (wc * c[u] + wd * d[u])
        for move in range(moves - moves % 4, moves):
            a, wa = self._landing(context, move), weights[move]
            for u in range(low, high):
                row[u] += wa * a[u]
        for move in range(moves):
            held: cython.double = self.chances[context, move] * self._landing(context, move)[-self.steps[move]]
            for u in range(low, min(high, -self.steps[move])):
                row[u] += held * self.decay[u]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _row(self, side: cython.int, context: cython.Py_ssize_t) -> cython.p_double:
        return cython.address(self.values[side, context, self.fall])

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _landing(self, context: cython.Py_ssize_t, move: cython.Py_ssize_t) -> cython.p_double:
        """The last values, shifted so that index u is where the move leads from height u."""
        return self._row(1 - self.side, self.following[context, move]) + self.steps[move]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _clear_if_negligible(self, height: cython.Py_ssize_t) -> cython.bint:
        context: cython.Py_ssize_t
        for context in range(self.start.shape[0]):
            if self._row(self.side, context)[height] > _NEGLIGIBLE:
                return False
        for context in range(self.start.shape[0]):
            self._row(self.side, context)[height] = 0.0
        return True
