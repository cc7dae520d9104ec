"""`spatt localscore`."""

import logging
import math
import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from spatt.analysis.pipeline.inputs import Inputs
from spatt.analysis.pipeline.job import Job, OrderingOptions, SequenceOptions, ThresholdOptions
from spatt.analysis.pipeline.rank import selection_of
from spatt.analysis.pipeline.refusals import refuse_combinations
from spatt.arrays import Bools, Floats, Ints
from spatt.errors import DataError, LimitError, SpattWarning, UsageError
from spatt.io.files import FilePath, label
from spatt.localscore.dependence import chain_log_hazards
from spatt.localscore.exact import exact_log_hazards, log_pvalues
from spatt.localscore.karlin import karlin_log_hazards
from spatt.localscore.scales import KYTE_DOOLITTLE, letter_scores, read_scale
from spatt.localscore.scoring import Scored, score_letters, score_tracks
from spatt.localscore.sums import sum_log_pvalues
from spatt.localscore.tracks import plain_track, read_tracks
from spatt.models.fit.choice import Choice
from spatt.models.fit.fitting import Fitter
from spatt.models.options import ChainOptions, ModelOptions, Order
from spatt.options import option
from spatt.report.corrections import FLOOR, PRINTS_ALIKE, Corrections, probabilities, signed_scores
from spatt.report.ranking import Selection, select
from spatt.report.table import DECIMALS, INTEGER, PROBABILITY, TEXT, Column, Table, column
from spatt.sequences.spool import Replay

logger = logging.getLogger(__name__)


class LocalScoreJob(SequenceOptions, ChainOptions, OrderingOptions, ThresholdOptions, Job):
    """Each record's best segments, and the chance that it has one as good. It needs a `scale` or a `track`."""

    order: Order = option(None, "Markov order: a number (default 0), -1 for uniform, or auto.", "-m --order", "M")
    fit: Literal["auto", "all", "gc"] = option(
        "auto", "One chain for all, or one for each bin of GC content. auto (default) chooses."
    )
    scale: FilePath | Mapping[str, float] | None = option(
        None, "A score for each letter. kd implies -a protein.", metavar="kd|FILE"
    )
    track: FilePath | Sequence[float] | np.ndarray | None = option(
        None, "Score a column of numbers or a bedGraph instead."
    )
    minus: float | None = option(None, "Subtract X from each value of --track.")
    independent: bool = option(False, "Draw the values of --track independently, even if neighbours are alike.")
    per_line: bool = option(False, "Count each line of --track once, however many bins it covers.")
    resolution: float | None = option(None, "Round the scores to multiples of X.")
    method: Literal["exact", "karlin"] = option("exact", "Exact (default), or Karlin's approximation.")
    segments: int | Literal["all"] = option(1, "Disjoint segments a record (default 1).", metavar="K|all")
    sum: bool = option(False, "Also test the sum of each segment and the better ones of its record.")
    correct: Literal["records", "rows"] = option("records", "What evalue and qvalue count as tests (default records).")

    def check(self) -> None:
        super().check()
        if self.segments != "all" and self.segments < 1:
            raise UsageError(f"--segments {self.segments} must be a number from 1 up, or all")
        if self.resolution is not None and not 0 < self.resolution < math.inf:
            raise UsageError(f"--resolution {self.resolution:g} must be a number above 0")
        if not math.isfinite(self.minus or 0):
            raise UsageError(f"--minus {self.minus} must be a finite number")
        if self.fit == "gc" and self.track is not None:
            raise UsageError("--fit gc is for sequences; leave it out")
        for name in ("independent", "per_line"):
            if getattr(self, name) and self.track is None:
                raise UsageError(f"{self.flag(name)} is for --track; leave it out")


def local_score(job: LocalScoreJob) -> Table:
    refuse_combinations(job, "localscore")
    wanted, track = None if job.segments == "all" else job.segments, job.track
    if track is None:
        scored = _from_sequences(job, wanted)
    else:
        if isinstance(track, str | os.PathLike):
            name, tracks = label(track), read_tracks(track, job.per_line)
        elif np.ndim(track) != 1:
            raise DataError(f"track: has {np.ndim(track)} dimension(s); give one row of numbers")
        else:
            name, tracks = "track", [plain_track("track", np.asarray(track, np.float64))]
        scored = score_tracks(tracks, name, job.minus or 0.0, job.resolution, wanted, job.independent)
    if job.method == "karlin" and scored.order > 0:
        raise UsageError(f"--method karlin needs order 0, not {scored.order}; use -m 0 or --method exact")
    _check_mean(scored, job.method, job.sum, "lower the scale" if track is None else "raise --minus")
    return _table(scored, _log_hazards(scored, job.method, job.workers), job)


def _from_sequences(job: LocalScoreJob, wanted: int | None) -> Scored:
    if (scale := job.scale) is None:
        raise UsageError("give sequences with --scale kd or --scale FILE, or numbers with --track FILE")
    implies_protein = scale == "kd" and not job.is_typed("alphabet")
    inputs = Inputs(job.part(LocalScoreJob, alphabet="protein") if implies_protein else job)
    if isinstance(scale, Mapping):
        scores = letter_scores(scale, "the scale", inputs.alphabet)
    else:
        scores = letter_scores(KYTE_DOOLITTLE if scale == "kd" else read_scale(scale), label(scale), inputs.alphabet)
    model = job.part(ModelOptions, order=0 if job.order is None and not job.model_file else job.order)
    fitter = Fitter(model, inputs.alphabet, 0, inputs.background_blocks, Choice(gc=job.fit == "auto"))
    history = max(0, fitter.word_length - 1)
    blocks, replay = inputs.blocks(history, names=True), Replay(inputs.reader(history))
    return score_letters(blocks, replay, scores, fitter, job.resolution, wanted)


def _check_mean(scored: Scored, method: str, sums: bool, cure: str) -> None:
    mean = scored.walk.mean * scored.unit
    logger.info(f"scores: mean {mean:.6g} under the model, in steps of {scored.unit:.6g}")
    if scored.walk.mean >= -1e-12 * math.sqrt(scored.walk.variance):
        cause = f"the mean score is {mean:.3g}"
        if method == "karlin" or sums:
            raise DataError(f"{cause}, and {'--sum' if sums else '--method karlin'} needs a negative one; {cure}")
        message = f"{cause}, not negative, so the best segment may span most of its record; to narrow it, {cure}"
        warnings.warn(message, SpattWarning, stacklevel=3)


def _log_hazards(scored: Scored, method: str, threads: int) -> Floats:
    """log(−log P(H < score)) for each hit."""
    hits = scored.records.hits
    # Equal hits of a record are next to each other, and share their law.
    is_new = (np.diff(hits.record, prepend=-1) != 0) | (np.diff(hits.score, prepend=-1) != 0)
    hazards = np.full(len(hits.score), np.inf)
    for number, walk in enumerate(scored.walks):
        rows = np.flatnonzero(is_new & (hits.score > 0) & (scored.walk_of[hits.record] == number))
        levels, pieces = hits.score[rows], [scored.records.pieces(record) for record in hits.record[rows].tolist()]
        try:
            if scored.chain is not None:
                hazards[rows] = chain_log_hazards(scored.chain, levels, pieces, threads)
            elif method == "karlin" and walk.mean < 0:  # an extreme bin of GC may have no negative mean
                hazards[rows] = karlin_log_hazards(walk, levels, pieces)
            else:
                hazards[rows] = exact_log_hazards(walk, levels, pieces, threads)
        except LimitError as error:
            raise LimitError(f"{error}; {_cheaper(scored)}") from None
    if np.isneginf(hazards).any():
        message = "the model makes some local scores impossible, so their score is inf; fit it with --pseudocount"
        warnings.warn(message, SpattWarning, stacklevel=3)
    return np.asarray(hazards[is_new][np.cumsum(is_new) - 1])


def _cheaper(scored: Scored) -> str:
    if scored.chain is not None:
        return "raise --minus"
    coarse = 10.0 ** math.floor(math.log10((math.sqrt(scored.walk.variance) or 1) * scored.unit / 5))
    cures = {
        f"round the scores with --resolution {coarse:g}": coarse > 1.5 * scored.unit,
        "lower -m": scored.order > 0,
        "use --method karlin": scored.order == 0 and scored.walk.mean < 0,
        "lower the scores": True,
    }
    return ", or ".join(cure for cure, applies in cures.items() if applies)


def _table(scored: Scored, log_hazards: Floats, job: LocalScoreJob) -> Table:
    hits, ranks = scored.records.hits, scored.records.ranks
    tested = ranks == 1 if job.correct == "records" else ranks > 0
    rows, significance = _select(log_pvalues(log_hazards), tested, selection_of(job))
    as_score = _score_format(scored.unit)
    table = {
        "record": column(scored.records.names, TEXT).take(hits.record[rows]),
        "rank": column(ranks[rows], INTEGER),
        "start": column(hits.start[rows], INTEGER),
        "end": column(hits.end[rows], INTEGER),
        "local_score": column(hits.score[rows] * scored.unit, as_score),
        **significance,
    }
    if job.sum:
        with np.errstate(invalid="ignore"):
            normalised = _running_sums(-log_hazards, ranks)[rows]
        log_pvalue = sum_log_pvalues(ranks[rows], np.where(np.isnan(normalised), np.inf, normalised))
        table["sum"] = column(_running_sums(hits.score, ranks)[rows] * scored.unit, as_score)
        table["sum_score"] = Column(signed_scores(log_pvalue, True), DECIMALS)
        table["sum_pvalue"] = Column(np.maximum(probabilities(log_pvalue), FLOOR), PROBABILITY)
    if job.has_parts:
        from spatt.analysis.pipeline.positions import placed_columns

        table |= placed_columns(scored.records.names, hits.record[rows], hits.start[rows], hits.end[rows])
    return Table(table)


def _select(log_pvalue: Floats, tested: Bools, selection: Selection) -> tuple[Ints, dict[str, Column]]:
    """The rows to print and their significance, where only the `tested` rows count as tests.

    Any row's q-value is the least false discovery rate among those tests, at a threshold that lets it pass.
    """
    pvalues, tests = probabilities(log_pvalue), np.sort(log_pvalue[tested])
    passing = np.searchsorted(tests, log_pvalue, "right")
    of_next = np.append(np.asarray(Corrections(tests, 1).columns(tests)["qvalue"].values), 1.0)[passing]
    evalues = pvalues * len(tests)
    qvalues = np.minimum(evalues / np.maximum(passing, 1), of_next)
    limit = math.inf if selection.max_qvalue is None else selection.max_qvalue
    kept = np.flatnonzero(qvalues <= limit * PRINTS_ALIKE)
    rows, columns = select(log_pvalue[kept], np.ones(len(kept), bool), kept, selection._replace(max_qvalue=None))
    for name, values in ("evalue", evalues), ("qvalue", qvalues):
        columns[name] = Column(np.maximum(values[kept[rows]], FLOOR), PROBABILITY)
    return kept[rows], columns


def _running_sums(values: Floats | Ints, ranks: Ints) -> Floats:
    """Within each record."""
    return np.concatenate([np.cumsum(own, dtype=np.float64) for own in np.split(values, np.flatnonzero(ranks == 1))])


def _score_format(unit: float) -> str:
    """As many decimals as the scores have."""
    exact = (places for places in range(9) if unit < 1e15 and math.isclose(round(unit, places), unit))
    return next((f"%.{places}f" for places in exact), "%.8g")
