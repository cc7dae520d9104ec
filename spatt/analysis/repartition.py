"""The wait before each occurrence, and its p-value."""

import warnings
from collections.abc import Sequence

import numpy as np

from spatt.analysis.pipeline.count import count
from spatt.analysis.pipeline.fit import fit
from spatt.analysis.pipeline.inputs import Stream
from spatt.analysis.pipeline.job import TestJob
from spatt.analysis.pipeline.plan import prepare
from spatt.analysis.pipeline.rows import PatternSet
from spatt.arrays import Bools, Floats, Ints
from spatt.errors import LimitError, SpattWarning
from spatt.methods.judgement import ANY_COUNT, ONE_CHAIN, PLAIN_COUNTS, Scope
from spatt.patterns.matching import Ends
from spatt.patterns.pattern import Pattern
from spatt.pmc.automaton.waits import Waits
from spatt.report.corrections import FLOOR
from spatt.sequences.alphabet import parse_alphabet
from spatt.sequences.blocks import GAP, Block
from spatt.sequences.spool import Spool

_TAKES = PLAIN_COUNTS | ONE_CHAIN | ANY_COUNT - {"< or >"}
_SCOPE = Scope("--repartition", _TAKES, "its waits need one chain; run it on each part", {"< or >": "use spatt exact"})


class Repartition:
    """Fits the model in a first pass. `of` then takes the stream of `blocks` in order, in pieces of any size."""

    def __init__(self, job: TestJob, patterns: Sequence[Pattern]) -> None:
        self._patterns, self._long = patterns, job.tail == "under"
        plan = prepare(job, _SCOPE, [PatternSet(patterns, parse_alphabet(job.alphabet).size)])
        preset = plan.fitter.preset
        self.rules, self.history = plan.tally.rules, max(plan.history + 1, preset.order if preset else 0)
        self.blocks = Spool(plan.inputs.blocks(self.history, names=True))
        nulls = fit(plan, count(plan, Stream(self.blocks, job.workers)))
        self._nulls = [nulls.by_order[order] for order in np.broadcast_to(nulls.orders[0], len(patterns)).tolist()]
        self._laws: dict[int, Waits | None] = {}
        self._warned = False
        # Positions count the stream's codes.
        self._read, self._last_gap = 0, -1
        self._last_ends, self._last_origins = np.full((2, len(patterns)), -1)

    def of(self, block: Block, found: list[Ends]) -> tuple[Floats, Floats]:
        """The waits and p-values of those ends, one pattern after another."""
        shift = self._read - block.lead
        gaps = np.append(self._last_gap, np.flatnonzero(block.codes[block.lead :] >= GAP) + self._read)
        self._read, self._last_gap = shift + len(block.codes), gaps[-1]
        parts = [np.zeros((2, 0))]
        for ends in found:
            positions = ends.indices + shift
            previous = np.append(self._last_ends[ends.pattern], positions[:-1])
            self._last_ends[ends.pattern] = positions[-1]
            last_gaps = gaps[np.searchsorted(gaps, positions) - 1]
            waits, is_first = positions - np.maximum(previous, last_gaps), previous <= last_gaps
            part = np.stack([waits, np.maximum(self._pvalues(block, ends, waits, is_first), FLOOR)])
            if self.rules.circular:  # the previous occurrence, if any, is still to be read
                part[:, is_first & (waits == ends.offsets + 1)] = np.nan
            parts.append(part)
        all_waits, pvalues = np.concatenate(parts, axis=1)
        return all_waits, pvalues

    def _pvalues(self, block: Block, ends: Ends, waits: Ints, is_first: Bools) -> Floats:
        number, null = ends.pattern, self._nulls[ends.pattern]
        try:
            if number not in self._laws:
                assert null.only_chain is not None
                self._laws[number] = Waits(
                    self._patterns[number], null.only_chain, self.rules, self._long, null.max_states
                )
            if law := self._laws[number]:
                origins = np.append(self._last_origins[number], law.ends(block.codes, ends.indices, ends.offsets))
                self._last_origins[number] = origins[-1]
                tails = law.tails(np.where(is_first, law.starts(ends.offsets + 1 - waits), origins[:-1]), waits)
                if not (self._long or self._warned or tails.all()):  # a long wait's chance may only have underflowed
                    self._warned = True
                    warnings.warn(
                        "a wait is impossible under the model; add a --pseudocount", SpattWarning, stacklevel=2
                    )
                return tails
        except LimitError as error:
            why = f"pattern {self._patterns[number].label!r}: {error}"
            if len(self._patterns) == 1:
                raise LimitError(why) from None
            self._laws[number] = None
            warnings.warn(f"{why}; its p-values are NA", SpattWarning, stacklevel=2)
        return np.full(len(waits), np.nan)
