"""`spatt localscore`."""

import math
import os
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, TypedDict

import numpy as np

from spatt.analysis.inputs import Inputs, Sources
from spatt.analysis.options import checked, flag, pick, thread_count
from spatt.arrays import Floats, Ints
from spatt.errors import DataError, LimitError, SpattWarning, UsageError
from spatt.files import FilePath, label
from spatt.localscore.exact import exact_log_hazards, log_pvalues
from spatt.localscore.karlin import karlin_log_hazards
from spatt.localscore.scales import KYTE_DOOLITTLE, letter_scores, read_scale
from spatt.localscore.scoring import Scored, score_letters, score_tracks
from spatt.localscore.sums import sum_log_pvalues
from spatt.localscore.tracks import plain_track, read_tracks
from spatt.models.fitting import Fitter
from spatt.models.options import Kind, ModelOptions, Order
from spatt.notes import note
from spatt.report.corrections import FLOOR, probabilities, signed_scores
from spatt.report.ranking import Selection, select
from spatt.report.table import DECIMALS, INTEGER, PROBABILITY, TEXT, Column, Table, column

if TYPE_CHECKING:
    from typing_extensions import Unpack

Method = Literal["exact", "karlin"]


class LetterOptions(TypedDict, total=False):
    scale: FilePath | Mapping[str, float]
    alphabet: str
    files_from: FilePath
    mask_lower: bool
    order: Order
    background: FilePath | Sequence[FilePath]
    model_file: FilePath
    pseudocount: float
    symmetric: bool
    kind: Kind


class LocalScoreOptions(LetterOptions, total=False):
    track: FilePath | Sequence[float] | Floats
    minus: float
    resolution: float
    method: Method
    segments: int | Literal["all"]
    sum: bool
    sort: Literal["rank", "score", "none"]
    top: int
    max_pvalue: float
    max_qvalue: float
    threads: int


def local_score(sources: Sources = (), **options: "Unpack[LocalScoreOptions]") -> Table:
    """Each record's best segments, and the chance that it has one as good.

    Give sequences and a `scale` ("kd", a file, or a score for each letter), or else a `track` of numbers.
    """
    given = checked(options, LocalScoreOptions)
    method, segments, sums = given.get("method", "exact"), given.get("segments", 1), "sum" in given
    _check(given.get("minus"), given.get("resolution"), method, segments, sums)
    if given.get("scale") == "kd":
        given.setdefault("alphabet", "protein")
    inputs = Inputs(sources, given)
    wanted = None if segments == "all" else segments
    scored = (_from_track if "track" in given else _from_sequences)(inputs, given, wanted)
    if method == "karlin" and scored.order > 0:
        raise UsageError(f"--method karlin needs order 0, not {scored.order}; use -m 0 or --method exact")
    _check_mean(scored, method, sums, "raise --minus" if "track" in given else "lower the scale")
    return _table(scored, _log_hazards(scored, method, thread_count(given)), sums, pick(Selection, given))


def _check(minus: float | None, resolution: float | None, method: str, segments: int | str, sums: bool) -> None:
    if method not in ("exact", "karlin"):
        raise UsageError(f"--method {method} is not exact or karlin")
    if segments != "all" and not (isinstance(segments, int | np.integer) and segments >= 1):
        raise UsageError(f"--segments {segments} must be a number from 1 up, or all")
    if sums and segments == 1:
        raise UsageError("--sum adds up a record's best segments; say how many with --segments K")
    if resolution is not None and not 0 < resolution < math.inf:
        raise UsageError(f"--resolution {resolution:g} must be a number above 0")
    if minus is not None and not math.isfinite(minus):
        raise UsageError(f"--minus {minus} must be a finite number")


def _from_track(inputs: Inputs, options: LocalScoreOptions, wanted: int | None) -> Scored:
    others = [flag(name) for name in LetterOptions.__annotations__ if name in options]
    if inputs.sources or others:
        extra = others[0] if others else "the sequences"
        raise UsageError(f"--track brings its own scores and null model; leave out {extra}")
    track = options["track"]
    if isinstance(track, str | os.PathLike):
        name, tracks = label(track), read_tracks(track)
    else:
        name, tracks = "track", [plain_track("track", np.asarray(track, np.float64))]
    return score_tracks(tracks, name, options.get("minus", 0.0), options.get("resolution"), wanted)


def _from_sequences(inputs: Inputs, options: LocalScoreOptions, wanted: int | None) -> Scored:
    if "scale" not in options:
        raise UsageError("give sequences with --scale kd or --scale FILE, or numbers with --track FILE")
    if "minus" in options:
        raise UsageError("--minus is for --track; lower the scores in a --scale file instead")
    if options.get("order") == "max":
        raise UsageError("-m max is for words; give a number, or auto")
    scale, alphabet = options["scale"], inputs.alphabet
    if isinstance(scale, Mapping):
        scores = letter_scores(scale, "the scale", alphabet)
    else:
        scores = letter_scores(KYTE_DOOLITTLE if scale == "kd" else read_scale(scale), label(scale), alphabet)
    model = pick(ModelOptions, options if "model_file" in options else {"order": 0, **options})
    fitter = Fitter(model, alphabet, 0, inputs.background_blocks)
    blocks = inputs.blocks(max(0, fitter.word_length - 1), names=True)
    return score_letters(blocks, scores, fitter, options.get("resolution"), wanted)


def _check_mean(scored: Scored, method: Method, sums: bool, cure: str) -> None:
    mean = scored.walk.mean * scored.unit
    note(f"scores: mean {mean:.6g} under the model, in steps of {scored.unit:.6g}")
    if scored.walk.mean >= -1e-12 * math.sqrt(scored.walk.variance):
        cause = f"the mean score is {mean:.3g}"
        if method == "karlin" or sums:
            raise DataError(f"{cause}, and {'--sum' if sums else '--method karlin'} needs a negative one; {cure}")
        message = f"{cause}, not negative, so the best segment may span most of its record; to narrow it, {cure}"
        warnings.warn(message, SpattWarning, stacklevel=3)


def _log_hazards(scored: Scored, method: Method, threads: int) -> Floats:
    """log(−log P(H < score)) for each hit."""
    hits, walk = scored.records.hits, scored.walk
    # Equal hits of a record are next to each other, and share their law.
    is_new = (np.diff(hits.record, prepend=-1) != 0) | (np.diff(hits.score, prepend=-1) != 0)
    rows = np.flatnonzero(is_new & (hits.score > 0))
    levels, pieces = hits.score[rows], [scored.records.pieces(record) for record in hits.record[rows].tolist()]
    hazards = np.full(len(hits.score), np.inf)
    if method == "karlin":
        hazards[rows] = karlin_log_hazards(walk, levels, pieces)
    else:
        try:
            hazards[rows] = exact_log_hazards(walk, levels, pieces, threads)
        except LimitError as error:
            raise LimitError(f"{error}; {_cheaper(scored)}") from None
    if np.isneginf(hazards).any():
        message = "the model makes some local scores impossible, so their score is inf; fit it with --pseudocount"
        warnings.warn(message, SpattWarning, stacklevel=3)
    return np.asarray(hazards[is_new][np.cumsum(is_new) - 1])


def _cheaper(scored: Scored) -> str:
    coarse = 10.0 ** math.floor(math.log10((math.sqrt(scored.walk.variance) or 1) * scored.unit / 5))
    cures = {
        f"round the scores with --resolution {coarse:g}": coarse > 1.5 * scored.unit,
        "lower -m": scored.order > 0,
        "use --method karlin": scored.order == 0 and scored.walk.mean < 0,
        "lower the scores": True,
    }
    return ", or ".join(cure for cure, applies in cures.items() if applies)


def _table(scored: Scored, log_hazards: Floats, sums: bool, selection: Selection) -> Table:
    hits, ranks = scored.records.hits, scored.records.ranks
    rows, significance = select(
        log_pvalues(log_hazards), np.ones(len(ranks), bool), ranks, selection._replace(tail="over")
    )
    as_score = _score_format(scored.unit)
    table = {
        "record": column(scored.records.names, TEXT).take(hits.record[rows]),
        "rank": column(ranks[rows], INTEGER),
        "start": column(hits.start[rows], INTEGER),
        "end": column(hits.end[rows], INTEGER),
        "local_score": column(hits.score[rows] * scored.unit, as_score),
        **significance,
    }
    if sums:
        with np.errstate(invalid="ignore"):
            normalised = _running_sums(-log_hazards, ranks)[rows]
        log_pvalue = sum_log_pvalues(ranks[rows], np.where(np.isnan(normalised), np.inf, normalised))
        table["sum"] = column(_running_sums(hits.score, ranks)[rows] * scored.unit, as_score)
        table["sum_score"] = Column(signed_scores(log_pvalue, True), DECIMALS)
        table["sum_pvalue"] = Column(np.maximum(probabilities(log_pvalue), FLOOR), PROBABILITY)
    return Table(table)


def _running_sums(values: Floats | Ints, ranks: Ints) -> Floats:
    """Within each record."""
    return np.concatenate([np.cumsum(own, dtype=np.float64) for own in np.split(values, np.flatnonzero(ranks == 1))])


def _score_format(unit: float) -> str:
    """As many decimals as the scores have."""
    exact = (places for places in range(9) if unit < 1e15 and math.isclose(round(unit, places), unit))
    return next((f"%.{places}f" for places in exact), "%.8g")
