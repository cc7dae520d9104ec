# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""Drawing segments whose ends have laws of their own."""

from collections.abc import Iterable, Iterator

import cython
import numpy as np

from spatt.arrays import Floats, Ints
from spatt.counting.segments import SegmentFinder
from spatt.models.background import Background
from spatt.models.ends.passes import Passes
from spatt.models.model import terms_of
from spatt.models.simulate.draw import uniforms
from spatt.models.simulate.simulation import whole_segments
from spatt.patterns.families import spell
from spatt.sequences.blocks import GAP, Block


class EndsDrawer:
    def __init__(self, background: Background) -> None:
        self._background = background
        self._laws: dict[int, tuple[int, Passes, Floats]] = {}

    def __call__(self, blocks: Iterable[Block], key: int) -> Iterator[Block]:
        order, phases, chains, layout, _ = self._background
        letters = terms_of(chains[0]).shape[3]
        for block in whole_segments(blocks):
            segments, codes = SegmentFinder(letters).ending_in(block), block.codes
            places, chances = layout.places(segments, block), uniforms(key, np.arange(len(codes)))
            firsts = np.flatnonzero(np.diff((codes < GAP).astype(np.int8), prepend=0) > 0)
            known = np.minimum(segments.length, order)
            steps, phase = segments.length - known, (segments.offset + known) % phases
            for number in np.unique(places).tolist():
                own = np.flatnonzero(places == number)
                passes, limits = self._law(number, int(steps[own].max()))
                kinds = (np.minimum(steps[own], len(limits)) * phases + phase[own]) * (order + 1) + known[own]
                states = np.empty(len(own), np.int64)
                for kind in np.unique(kinds).tolist():
                    alike = np.flatnonzero(kinds == kind)
                    rows, one = own[alike], own[alike[0]]
                    law = self._background.first_contexts(number, passes, phase[one], segments.length[one]).cumsum()
                    contexts = np.searchsorted(law, chances[firsts[rows]] * law[len(law) - 1], "right")
                    codes[firsts[rows, None] + np.arange(known[one])] = spell(contexts, letters, known[one])
                    states[alike] = phase[one] * len(law) + contexts
                _draw(codes, chances, limits, (firsts + known)[own], steps[own], states)
            key += len(codes)
            yield block

    def _law(self, number: int, steps: int) -> tuple[Passes, Floats]:
        """With the cumulative chances of the next letter."""
        if number not in self._laws or not (self._laws[number][1].converged or self._laws[number][0] >= steps):
            passes = Passes(self._background.ends[number], steps)
            limits = passes.tables(terms_of(self._background.chains[number])[0]).cumsum(axis=3)
            self._laws[number] = steps, passes, limits / limits.max(axis=3, keepdims=True)
        return self._laws[number][1:]


def _draw(
    codes: cython.uchar[::1],
    chances: cython.double[::1],
    limits: cython.double[:, :, :, ::1],
    firsts: Ints,
    steps: Ints,
    states: Ints,
) -> None:
    segments: cython.longlong[:, ::1] = np.stack([firsts, steps, states], axis=1)
    contexts: cython.Py_ssize_t = limits.shape[2]
    segment: cython.Py_ssize_t
    at: cython.Py_ssize_t
    with cython.nogil:
        for segment in range(segments.shape[0]):
            phase: cython.Py_ssize_t = segments[segment, 2] // contexts
            context: cython.Py_ssize_t = segments[segment, 2] % contexts
            last: cython.Py_ssize_t = segments[segment, 0] + segments[segment, 1] - 1
            for at in range(segments[segment, 0], last + 1):
                row: cython.p_double = cython.address(limits[min(last - at, limits.shape[0] - 1), phase, context, 0])
                letter: cython.int = 0
                while chances[at] >= row[letter]:
                    letter += 1
                codes[at] = letter
                context = (context * limits.shape[3] + letter) % contexts
                phase = 0 if phase + 1 == limits.shape[1] else phase + 1
