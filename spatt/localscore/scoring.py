"""From sequences or tracks to their best segments and their null model."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.counting.words import WordCounts
from spatt.errors import DataError, UsageError
from spatt.localscore.dependence import ValueChain, fit_dependence
from spatt.localscore.lattice import on_lattice
from spatt.localscore.maximal import HitFinder
from spatt.localscore.records import Records, scan
from spatt.localscore.tracks import Track
from spatt.localscore.walk import ScoreWalk, independent_walk, letter_walk
from spatt.models.fit.fitting import Fitter
from spatt.models.markov import MarkovChain
from spatt.sequences.blocks import GAP, RECORD_END, Block

_LONGEST_RECORD = 1 << 33  # a guess, above any chromosome; so many scores must sum within 64 bits


class Scored(NamedTuple):
    records: Records
    walk: ScoreWalk
    unit: float  # the score of one step of the walk
    order: int
    chain: ValueChain | None = None  # the null of a track whose values depend on each other, in place of the walk


def score_letters(
    blocks: Iterable[Block], scores: Floats, fitter: Fitter, resolution: float | None, wanted: int | None
) -> Scored:
    """The best segments under a Markov null. The blocks have names, and the history that the fitter needs."""
    if fitter.phases > 1 or fitter.own_pass:
        raise UsageError("the local score takes one table of transitions; give a model with no phases, parts or drift")
    steps, unit = on_lattice(scores, 0.0, resolution, _LONGEST_RECORD)
    by_code = np.append(steps, np.zeros(256 - len(steps), np.int64))
    counts = WordCounts(len(scores), fitter.word_length) if fitter.word_length else None

    def scored_blocks() -> Iterator[tuple[Block, Ints]]:
        for block in blocks:
            if counts is not None:
                counts.add(block)
            yield block, by_code.take(block.codes[block.lead :])

    records = scan(scored_blocks(), wanted)
    models = fitter.from_counts(counts)
    chain = models.at(models.order).chains[0]
    assert isinstance(chain, MarkovChain)
    return Scored(records, letter_walk(steps, chain), unit, chain.order)


def score_tracks(
    tracks: list[Track], name: str, minus: float, resolution: float | None, wanted: int | None, independent: bool
) -> Scored:
    """The best segments, under a null with the values of all the tracks and, unless `independent`, their dependence."""
    values = np.concatenate([np.empty(0), *(np.append(track.values, np.nan) for track in tracks)])
    known = ~np.isnan(values)
    if np.isinf(values).any():
        raise DataError(f"{name}: holds an infinite value; give finite numbers")
    if not known.any():
        raise DataError(f"{name}: holds no number")
    lattice = on_lattice(values[known], minus, resolution, len(values))
    steps, codes = np.zeros(len(values), np.int64), np.where(known, 0, GAP).astype(np.uint8)
    steps[known] = lattice.steps
    ends = np.cumsum([len(track.values) + 1 for track in tracks]) - 1
    codes[ends] = RECORD_END
    block = Block(codes, 0, 0, 0, 0, [track.name for track in tracks])
    records, origins = scan([(block, steps)], wanted), np.append(0, ends + 1)
    chain = None
    if not independent:
        every = HitFinder(len(steps)).settled_in(block, steps)
        shift = origins[every.record]
        chain = fit_dependence(steps, known, every._replace(start=every.start + shift, end=every.end + shift))

    hits = records.hits
    firsts = origins[hits.record] - hits.record
    starts, stops = (np.concatenate([getattr(track, side) for track in tracks]) for side in ("starts", "ends"))
    positive = hits.score > 0
    placed = hits._replace(start=starts[firsts + hits.start] * positive, end=stops[firsts + hits.end - 1] * positive)
    walk = independent_walk(lattice.steps, np.ones(len(lattice.steps)))
    return Scored(records._replace(hits=placed), walk, lattice.unit, 0, chain)
