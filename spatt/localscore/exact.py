"""The exact law of the local score H, as its hazard −log P(H < level), which adds up over independent pieces."""

import math

import numpy as np

from spatt import limits, progress
from spatt.arrays import Floats, Ints
from spatt.errors import LimitError
from spatt.localscore.passage import STEEPEST_RISE, FirstPassage
from spatt.localscore.walk import ScoreWalk
from spatt.workers import ordered_map

_DEEP = math.log(1e-270)  # a bound: below it, the terms under 1e-300 that a recursion drops may matter
_CERTAIN = -1e-10  # a bound on the error: a log p-value above it counts as 0
_RARE = -40  # a bound: below this log, a chance and its hazard are the same double
_SETTLED = 1e-9  # a guess: a log hazard that moves less than this over many steps has reached its limit
_FEWEST_STEPS, _BETWEEN_CHECKS = 256, 1e9  # guesses: steps, and at most so many multiply-adds, between looks at it
_STEP_COST = 1000  # a guess, in multiply-adds, whatever the level
_SUBJECT = "the exact law of these local scores"


def exact_log_hazards(walk: ScoreWalk, levels: Ints, pieces: list[Ints], threads: int) -> Floats:
    """The log hazard of each level in a record whose pieces between gaps have those lengths; P to 1e-8 of itself."""
    # One recursion serves all the records that share a level.
    distinct, counts = np.unique(levels, return_counts=True)
    groups = np.split(np.argsort(levels, kind="stable"), np.cumsum(counts))[:-1]
    lengths = [np.concatenate([pieces[row] for row in group]) for group in groups]
    _check_size(walk, distinct, np.array([each.max() for each in lengths]))

    def at_level(index: int) -> Floats:
        level, rows = int(distinct[index]), groups[index]
        firsts = np.cumsum([0, *(len(pieces[row]) for row in rows[:-1])])
        hazards: Floats = np.logaddexp.reduceat(_by_piece(walk, level, lengths[index], 0.0), firsts)
        for deep in np.flatnonzero(hazards < _DEEP):
            own = pieces[rows[deep]]
            if level <= int(own.max()) * int(walk.steps.max()):
                hazards[deep] = np.logaddexp.reduce(_by_piece(walk, level, own, _best_tilt(walk, level, own.max())))
        return hazards

    log_hazards, stage = np.empty(len(levels)), progress.begin("p-values", len(groups), " scores")
    # The highest levels take longest, so they go first, and the other threads do not wait for them.
    order = range(len(groups) - 1, -1, -1)
    for index, hazards in zip(order, ordered_map(at_level, order, threads, ahead=1000), strict=True):
        log_hazards[groups[index]] = hazards
        stage.advance(1)
    return log_hazards


def log_pvalues(log_hazards: Floats) -> Floats:
    tame = np.log(-np.expm1(-np.exp(np.clip(log_hazards, _RARE, 10))))
    return np.where(log_hazards < _RARE, log_hazards, tame)


def _by_piece(walk: ScoreWalk, level: int, lengths: Ints, tilt: float) -> Floats:
    """Each length's log hazard. Once that of one step has held over the last fifth of the steps, it is extrapolated."""
    longest, cost = int(lengths.max()), _step_cost(walk, level)
    passage = FirstPassage(walk, level, longest, tilt)
    log_hazards = np.empty(len(lengths))
    done, reached, window, least, most = 0, -np.inf, 0, np.inf, -np.inf
    while done < longest:
        count = int(min(longest - done, max(_FEWEST_STEPS, done // 4), 1 + _BETWEEN_CHECKS // cost))
        firsts = passage.advance(count)
        tails = np.logaddexp.accumulate(np.append(reached, firsts))
        hazards = _log_hazard(tails)
        inside = (done < lengths) & (lengths <= done + count)
        log_hazards[inside] = hazards[lengths[inside] - done]
        done, reached = done + count, tails[-1]
        if passage.exhausted or reached > _CERTAIN:
            log_hazards[lengths > done] = hazards[-1]
            break
        rates = firsts + np.exp(hazards[:-1])  # the log chance of reaching the level now, if not before
        least, most = min(least, rates.min()), max(most, rates.max())
        if done - window >= max(_FEWEST_STEPS, window // 4):
            if least > -np.inf and most - least < _SETTLED:
                rest = _log_hazard(rates[-1:]) + np.log(lengths[lengths > done] - done)
                log_hazards[lengths > done] = np.logaddexp(hazards[-1], rest)
                break
            window, least, most = done, np.inf, -np.inf
        _check_work(done * cost)
    return log_hazards


def _log_hazard(log_tails: Floats) -> Floats:
    tame = np.log(-np.log1p(-np.exp(np.clip(log_tails, _RARE, _CERTAIN))))
    return np.where(log_tails < _RARE, log_tails, np.where(log_tails > _CERTAIN, np.inf, tame))


def _best_tilt(walk: ScoreWalk, level: int, length: int) -> float:
    """The exponential tilt of Chernoff's bound, under which paths that reach the level do not underflow."""
    from scipy.optimize import minimize_scalar

    def log_bound(tilt: float) -> float:
        return length * max(0.0, walk.log_growth(tilt)) - tilt * (level - 0.5)

    steepest = STEEPEST_RISE / max(1, walk.steps.max())
    return float(minimize_scalar(log_bound, bounds=(0, steepest), options={"xatol": 0.1 / level}).x)


def _step_cost(walk: ScoreWalk, level: float) -> float:
    return float(walk.chances.size) * level + _STEP_COST


def _check_size(walk: ScoreWalk, levels: Ints, lengths: Ints) -> None:
    """Refuse what is too large. The steps that a recursion needs are a guess, from how a walk drifts and spreads."""
    drift, variance = abs(walk.mean) + 1e-9, walk.variance + 1e-9
    work = 0.0
    for level, length in zip(levels.tolist(), lengths.tolist(), strict=True):
        if level * len(walk.start) > limits.SCORE_STATES:
            raise LimitError(f"{_SUBJECT} has more states than the limit of {limits.SCORE_STATES:,}")
        steps = min(length, 5 * level**2 / variance, 2 * level / drift + 40 * variance / drift**2)
        work += steps * _step_cost(walk, level)
    _check_work(work)


def _check_work(operations: float) -> None:
    if operations > limits.SCORE_OPERATIONS:
        raise LimitError(f"{_SUBJECT} needs more operations than the limit of {limits.SCORE_OPERATIONS:.0e}")
