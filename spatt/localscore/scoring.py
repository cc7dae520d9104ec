"""From sequences or tracks to their best segments and their null model."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.counting.segments import SegmentFinder
from spatt.counting.words import WordCounts
from spatt.errors import DataError, UsageError
from spatt.localscore.dependence import ValueChain, fit_dependence
from spatt.localscore.lattice import on_lattice
from spatt.localscore.maximal import HitFinder
from spatt.localscore.records import Records, scan
from spatt.localscore.tracks import Track
from spatt.localscore.walk import ScoreWalk, independent_walk, letter_walk
from spatt.models.fit.fitting import Fitter
from spatt.models.heterogeneous.layouts import Partition
from spatt.models.markov import MarkovChain
from spatt.sequences.blocks import GAP, RECORD_END, Block
from spatt.sequences.spool import Replay

_LONGEST_RECORD = 1 << 33  # a guess, above any chromosome; so many scores must sum within 64 bits


class Scored(NamedTuple):
    records: Records
    walks: list[ScoreWalk]  # one, or one for each bin of GC
    walk_of: Ints  # each record
    unit: float  # the score of one step of a walk
    order: int
    chain: ValueChain | None = None  # the null of a track whose values depend on each other, in place of the walk

    @property
    def walk(self) -> ScoreWalk:
        """That of the median record."""
        return self.walks[int(np.median(self.walk_of))]


def score_letters(
    blocks: Iterable[Block],
    replay: Replay,
    scores: Floats,
    fitter: Fitter,
    resolution: float | None,
    wanted: int | None,
) -> Scored:
    """The best segments under a Markov null. The blocks have names, and the history that the fitter needs."""
    if fitter.phases > 1 or fitter.partition._replace(gc_bounds=()) not in (Partition(), Partition("gc")):
        raise UsageError("the local score takes one chain, or bins of GC; give a model with no phases, parts or drift")
    steps, unit = on_lattice(scores, 0.0, resolution, _LONGEST_RECORD)
    by_code = np.append(steps, np.zeros(256 - len(steps), np.int64))
    counts = WordCounts(len(scores), fitter.word_length) if fitter.word_length else None
    census = fitter.census()

    def scored_blocks() -> Iterator[tuple[Block, Ints]]:
        for block in blocks:
            for consumer in counts, census, replay if census or fitter.own_pass else None:
                if consumer is not None:
                    consumer.add(block)
            yield block, by_code.take(block.codes[block.lead :])

    records = scan(scored_blocks(), wanted)
    by_gc = census and fitter.by_gc(census, replay.blocks, fitter.order)
    models = fitter.fit(fitter.training_counts(replay.blocks()) if fitter.own_pass else by_gc or fitter.pooled(counts))
    background, walk_of = models.at(models.order), np.zeros(len(records.names), np.int64)
    if len(background.chains) > 1:
        finder = SegmentFinder(GAP)
        for block in replay.blocks():
            pieces = finder.ending_in(block)
            walk_of[pieces.record] = background.layout.places(pieces, block)
    walks = [letter_walk(steps, cast(MarkovChain, chain)) for chain in background.chains]
    return Scored(records, walks, walk_of, unit, background.order)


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
    return Scored(records._replace(hits=placed), [walk], np.zeros(len(tracks), np.int64), lattice.unit, 0, chain)
