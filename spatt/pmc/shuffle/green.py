# cython: infer_types=True
# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""Green's function of a graph that is too large to invert, from one vertex at a time.

A walk's excess over the stationary law starts as 1 at the source, less that law. Wherever it is over a tolerance, it is
counted as visits and pushed along the edges. So the work follows the short cycles, which are all that a cofactor feels.
"""

import cython
import numpy as np
from cython.cimports.libc.math import NAN, fabs

from spatt.arrays import Floats, Ints

_PUSHES = cython.declare(cython.double, 2000)  # a guess, for each vertex; well-mixed graphs take under 30


def excess_visits(
    offsets: Ints, heads: Ints, chances: Floats, stationary: Floats, sources: Ints, targets: Ints, tolerance: float
) -> Floats:
    """Σ_d (P^d(source, target) − π(target)) + c π(target), as [source, target]; nan if the walk does not settle.

    The edges of vertex v are offsets[v] to offsets[v + 1]. Equal sources should be neighbours.
    """
    first: cython.const[cython.longlong][::1] = offsets
    head: cython.const[cython.longlong][::1] = heads
    chance: cython.const[cython.double][::1] = chances
    source: cython.const[cython.longlong][::1] = sources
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
    found: cython.double[:, ::1] = np.empty(targets.shape)
    reached: cython.Py_ssize_t = 0
    front: cython.Py_ssize_t = 0
    back: cython.Py_ssize_t = 0
    vertex: cython.longlong
    with cython.nogil:
        for row in range(source.shape[0]):
            if row == 0 or source[row] != source[row - 1]:
                for index in range(reached):
                    vertex = pushed[index]
                    excess[vertex], visits[vertex], was_pushed[vertex], is_queued[vertex] = (
                        -law[vertex],
                        0,
                        False,
                        False,
                    )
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
                vertex = target[row, column]
                found[row, column] = visits[vertex] + excess[vertex] if front == back else NAN
    return np.asarray(found)
