# cython: infer_types=True
# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""Green's function between the vertices of each row. For a graph that is too large to invert, a source at a time.

A walk's excess over the stationary law starts as 1 at the source, less that law. Wherever it is over a tolerance, it is
counted as visits and pushed along the edges. So the work follows the short cycles, which are all that a cofactor feels.
"""

from typing import TYPE_CHECKING

import cython
import numpy as np
from cython.cimports.libc.math import NAN, fabs

from spatt.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from spatt.pmc.shuffle.graph import Walk

_PUSHES = cython.declare(cython.double, 2000)  # a guess, for each vertex; well-mixed graphs take under 30


def entries_of(inverse: cython.const[cython.double][:, ::1], targets: cython.const[cython.longlong][:, ::1]) -> Floats:
    """[row, a, b], for each row's vertices."""
    found: cython.double[:, :, ::1] = np.empty((targets.shape[0], targets.shape[1], targets.shape[1]))
    with cython.nogil:
        for row in range(targets.shape[0]):
            for a in range(targets.shape[1]):
                for b in range(targets.shape[1]):
                    found[row, a, b] = inverse[targets[row, a], targets[row, b]]
    return np.asarray(found)


def excess_visits(walk: "Walk", targets: Ints, is_source: Bools, tolerance: float) -> Floats:
    """[row, a, b]: Σ_d (P^d(a, b) − π(b)) + c π(b), over the visits to b; nan if the walk does not settle.

    `targets` are each row's vertices. It is 0 where a is not a source.
    """
    first: cython.const[cython.longlong][::1] = walk.offsets
    head: cython.const[cython.longlong][::1] = walk.heads
    chance: cython.const[cython.double][::1] = walk.chances
    counts: cython.const[cython.double][::1] = walk.visits
    wanted, stationary = np.flatnonzero(is_source), walk.visits / walk.visits.sum()
    wanted = wanted[np.argsort(targets.ravel()[wanted])]  # so that each source is followed once
    entries: cython.const[cython.longlong][::1] = wanted
    source: cython.const[cython.longlong][::1] = targets.ravel()[wanted]
    target: cython.const[cython.longlong][:, ::1] = targets
    limit: cython.double = tolerance
    vertices: cython.Py_ssize_t = len(stationary)
    heavy: cython.longlong[::1] = np.flatnonzero(stationary > tolerance)
    law: cython.const[cython.double][::1] = stationary
    excess: cython.double[::1] = -stationary
    visits: cython.double[::1] = np.zeros(vertices)
    queue: cython.longlong[::1] = np.empty(vertices + 1, np.int64)
    pushed: cython.longlong[::1] = np.empty(vertices, np.int64)
    is_queued: cython.uchar[::1] = np.zeros(vertices, np.uint8)
    was_pushed: cython.uchar[::1] = np.zeros(vertices, np.uint8)
    found: cython.double[:, ::1] = np.zeros((targets.size, targets.shape[1]))
    reached: cython.Py_ssize_t = 0
    front: cython.Py_ssize_t = 0
    back: cython.Py_ssize_t = 0
    vertex: cython.longlong
    with cython.nogil:
        for row in range(source.shape[0]):
            if row == 0 or source[row] != source[row - 1]:
                for index in range(reached):
                    vertex = pushed[index]
                    excess[vertex], visits[vertex] = -law[vertex], 0
                    was_pushed[vertex] = is_queued[vertex] = False
                    for edge in range(first[vertex], first[vertex + 1]):
                        excess[head[edge]], is_queued[head[edge]] = -law[head[edge]], False
                reached = front = back = 0
                excess[source[row]] += 1
                for index in range(-1, heavy.shape[0]):
                    vertex = source[row] if index < 0 else heavy[index]
                    if not is_queued[vertex]:
                        queue[back], is_queued[vertex] = vertex, True
                        back += 1
                budget: cython.double = _PUSHES * vertices
                while front != back and budget > 0:
                    vertex = queue[front]
                    front = 0 if front == vertices else front + 1
                    amount: cython.double = excess[vertex]
                    visits[vertex] += amount
                    excess[vertex], is_queued[vertex] = 0, False
                    budget -= 1
                    if not was_pushed[vertex]:
                        pushed[reached], was_pushed[vertex] = vertex, True
                        reached += 1
                    for edge in range(first[vertex], first[vertex + 1]):
                        onward: cython.longlong = head[edge]
                        excess[onward] += amount * chance[edge]
                        is_new: cython.bint = (fabs(excess[onward]) > limit) & (not is_queued[onward])
                        queue[back] = onward
                        is_queued[onward] |= is_new
                        back = 0 if back + is_new > vertices else back + is_new
            for column in range(target.shape[1]):
                vertex = target[entries[row] // target.shape[1], column]
                found[entries[row], column] = (
                    (visits[vertex] + excess[vertex]) / counts[vertex] if front == back else NAN
                )
    return np.asarray(found).reshape(*targets.shape, -1)
