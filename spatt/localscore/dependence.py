"""A null model for a track whose neighbouring values are alike: a Markov chain on classes of values.

Each class is a band of quantiles, and emits the values of the track that lie in it. The chain sees one step back, so
its values are then spread about their mean until sums as long as a high segment vary as much as the track's own do.
"""

import logging
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from spatt.arrays import Bools, Floats, Ints, sums_by
from spatt.localscore.exact import exact_log_hazards
from spatt.localscore.maximal import ScoredSegments
from spatt.localscore.walk import ScoreWalk

logger = logging.getLogger(__name__)

_DEPENDENT_Z = 3.2  # a guess: about 1 independent track in 300 passes it, at one width of window or another
_SEGMENT_Z = (2, 4)  # guesses: deviations by which the sum of a record's best segment exceeds its mean by chance
_CLASS_WIDTH, _SMALLEST_CLASS = 0.4, 8  # guesses: in normal deviates; in values
_SIGNAL = 0.1  # a guess: a segment is kept out of the fit if a file would hold so few as high, by a rough bound
_CLEAR = 1e-4  # a guess: and so are its values, at this chance
_MOST_SIGNAL = 1 / 2  # a guess: the share of a track that may be kept out
_MEMORIES = (0.0, 0.5, 0.75, 0.9)  # guesses
_SPARED = 4  # a guess
_ROUNDS = 12  # a bound on the fits that tell signal from noise
_FARTHEST = 100  # a guess: from λ × level = 100 on, the log hazard is taken to fall at the rate λ
_FEWEST_LEVELS, _MOST_LEVELS, _LEVEL_RATIO = 32, 400, 1.2  # guesses: the law's lattice, and the levels it is solved at


class ValueChain(NamedTuple):
    transitions: Floats  # between the classes
    shares: Floats  # their stationary law
    scores: Floats  # the distinct values of each class in turn, in steps of the track's lattice
    classes: Ints  # the class of each
    chances: Floats  # and its chance within that class
    freedom: float = 1e15  # the degrees of freedom of the variance that it was fitted to

    def discounted(self, levels: Ints, rate: float) -> Floats:
        """Lower levels, which allow for the error of that variance as Student's law does. `rate` is λ."""
        scale = self.freedom / 2 / max(rate, 1e-100)
        return np.asarray(scale * np.log1p(levels / scale))

    def decay_rate(self) -> float:
        """λ, such that the chance of a high local score falls as exp(−λ × level); 0 if the mean is not negative."""
        from scipy.optimize import brentq

        highest = float(self.scores.max())

        def growth(tilt: float) -> float:
            weights = sums_by(self.classes, self.chances * np.exp(tilt * self.scores / highest), len(self.shares))
            return float(np.abs(np.linalg.eigvals(self.transitions * weights)).max() - 1)

        least, most = 1e-6, 50.0
        if highest <= 0 or growth(least) >= 0:
            return 0.0
        return float(most if growth(most) <= 0 else brentq(growth, least, most, rtol=1e-4)) / highest

    def walk(self, spacing: float, reach: int) -> ScoreWalk:
        """Each score is shared between its two nearest multiples of `spacing`, which keeps the mean."""
        below, share = np.divmod(np.clip(self.scores / spacing, -reach, reach), 1)
        weights = np.append(self.chances * (1 - share), self.chances * share)
        keys = np.append(below, below + 1).astype(np.int64) * len(self.shares) + np.tile(self.classes, 2)
        moves, which = np.unique(keys[weights > 0], return_inverse=True)
        steps, classes = np.divmod(moves, len(self.shares))
        chances = self.transitions[:, classes] * np.bincount(which, weights[weights > 0])
        return ScoreWalk(steps, chances, np.tile(classes, (len(self.shares), 1)), self.shares)


def fit_dependence(steps: Ints, known: Bools, segments: ScoredSegments) -> ValueChain | None:
    """The chain, or None if the values pass for independent. `segments` are all the maximal ones, placed in `steps`.

    A true segment is a run of like values too, and would pass for dependence. So the best segments are left out, and
    are then put back for as long as the fit to the rest explains them. Their values still count, as they may be a heavy
    tail, unless the segment would stand out even with none above the highest of the rest.
    """
    values, which, counts = np.unique(steps[known], return_inverse=True, return_counts=True)
    ranks, lengths = np.zeros(len(steps)), segments.end - segments.start
    ranks[known] = (np.cumsum(counts) - counts / 2)[which]
    independent = ValueChain(np.ones((1, 1)), np.ones(1), values.astype(np.float64), values * 0, counts / len(which))
    log_trials = np.log(len(which) / lengths)

    def outside(chosen: Bools) -> Bools:
        edges = np.bincount(segments.start[chosen], minlength=len(steps) + 1)
        edges -= np.bincount(segments.end[chosen], minlength=len(steps) + 1)
        return np.asarray(known & (np.cumsum(edges)[:-1] == 0))

    def stand_out(scores: Ints, chain: ValueChain, chance: float) -> Bools:
        rate = chain.decay_rate()
        return np.asarray(rate * chain.discounted(np.maximum(scores, 0), rate) > log_trials - math.log(chance))

    signal, best = stand_out(segments.score, independent, _CLEAR), np.argsort(-segments.score, kind="stable")
    signal[best[:1]] = stand_out(segments.score, independent, _SIGNAL)[best[:1]]
    signal[best[np.cumsum(lengths[best]) > _MOST_SIGNAL * len(which)]] = False
    for _ in range(_ROUNDS):
        noise, chain = outside(signal), None
        if not _are_dependent(ranks, noise):
            break
        fitted = _fit(steps, noise, _memory(ranks, noise))
        capped = np.append(0, np.cumsum(np.minimum(steps, steps[noise].max())))
        clear = signal & stand_out(capped[segments.end] - capped[segments.start], fitted(noise), _CLEAR)
        chain = fitted(outside(clear))
        kept = clear | (signal & stand_out(segments.score, chain, _SIGNAL))
        explained = best[(signal & ~kept)[best]]
        if not len(explained):
            break
        # The best few wait for a fit that has more of the track.
        signal[explained[min(len(explained) // 2, _SPARED) :]] = False
    found = "independent" if chain is None else f"dependent, so the null is a chain on {len(chain.shares)} classes"
    logger.info(f"track: outside its {signal.sum():,} clearest segment(s), the values are {found}")
    return chain


def _window_variances(values: Floats | Ints, used: Bools) -> tuple[Ints, Floats, Floats]:
    """Widths 1, 2, 4, …; the variance of the sum over a window of each, per value; and its degrees of freedom."""
    count = int(used.sum())
    sums = np.append(0, np.cumsum(np.where(used, values - values[used].mean(), 0)))
    places = np.arange(len(used))
    run = places - np.maximum.accumulate(np.where(used, -1, places))
    found = []
    for width in (1 << power for power in range(max(1, (count // 8).bit_length()))):
        whole = run[width - 1 :] >= width
        windows = (sums[width:] - sums[:-width])[whole]
        if len(windows) < min(count, 4 * width):
            break
        freedom = 3 * len(windows) * width / (2 * width**2 + 1) + np.count_nonzero(run == width) * (width > 1) / 2
        found.append((width, np.mean(windows**2) / width / (1 - (width - 1) / count), freedom))
    widths, variances, freedoms = np.array(found).T
    return widths.astype(np.int64), variances, freedoms


def _are_dependent(ranks: Floats, used: Bools) -> bool:
    """Whether sums over windows vary more than those of independent values. Their ratio is taken for a χ² / ν."""
    widths, variances, freedoms = _window_variances(ranks, used)
    if variances[0] == 0:
        return False
    # What the single values add to both sides of the ratio cancels.
    spread = 2 / freedoms[1:] * (1 - 3 * widths[1:] / (2 * widths[1:] ** 2 + 1))
    excess = np.cbrt(variances[1:] / variances[0]) - 1 + spread / 9
    return bool((excess > _DEPENDENT_Z * np.sqrt(spread / 9)).any())


def _running_mean(values: Floats | Ints, used: Bools, memory: float) -> Floats:
    """Of the used values less their mean, in which each weighs `memory` times as much as the next."""
    means, reach = np.where(used, values - values[used].mean(), 0), 1
    while memory**reach > 1e-3:
        means[reach:] += memory**reach * means[:-reach]
        reach *= 2
    return means


def _memory(ranks: Floats, used: Bools) -> float:
    """That of the running mean which best foretells the next value. It is 0 unless noise hides a slower signal."""
    pairs = used[:-1] & used[1:]
    following = _running_mean(ranks, used, 0)[1:][pairs]
    means = (_running_mean(ranks, used, memory)[:-1][pairs] for memory in _MEMORIES)
    return _MEMORIES[int(np.argmax([each @ following / (np.linalg.norm(each) or 1) for each in means]))]


def _fit(steps: Ints, used: Bools, memory: float) -> Callable[[Bools], ValueChain]:
    """The dependence of the `used` steps, as a function that gives it the values of any steps."""
    states = _running_mean(steps, used, memory)
    classes = np.searchsorted(_class_tops(states[used]), states)
    sizes = np.bincount(classes[used])
    count, shares = len(sizes), sizes / sizes.sum()
    pairs = (classes[:-1] * count + classes[1:])[used[:-1] & used[1:]]
    flows = np.bincount(pairs, minlength=count**2).reshape(count, count) + np.outer(shares, shares)
    transitions = _with_margins(flows, shares) / shares[:, None]
    means = sums_by(classes[used], steps[used] - steps[used].mean(), count) / sizes
    stretch, freedom = _stretch(steps, used, transitions, shares, means)

    def with_values(chosen: Bools) -> ValueChain:
        ordered = steps[chosen][np.argsort(_running_mean(steps, chosen, memory)[chosen])]
        ends = np.rint(np.cumsum(shares) * len(ordered)).astype(np.int64)
        values, counts = zip(
            *(np.unique(band, return_counts=True) for band in np.split(ordered, ends[:-1])), strict=True
        )
        return ValueChain(
            transitions,
            shares,
            ordered.mean() + stretch * (np.concatenate(values) - ordered.mean()),
            np.repeat(np.arange(count), list(map(len, values))),
            np.concatenate([each / each.sum() for each in counts]),
            freedom,
        )

    return with_values


def _class_tops(values: Floats) -> Floats:
    """The highest value of each class but the last. Classes narrow towards the top, where high segments are made."""
    deviates = np.arange(-4, 11) * _CLASS_WIDTH
    above = np.array([len(values) * math.erfc(deviate / math.sqrt(2)) / 2 for deviate in deviates])
    above = above[(above >= _SMALLEST_CLASS) & (above <= len(values) - _SMALLEST_CLASS)]
    ascending = np.sort(values)
    tops = ascending[len(values) - 1 - above.astype(np.int64)]
    if ascending[-1] in tops:  # many share the highest value, which is then a class
        tops = np.append(tops, ascending[ascending < ascending[-1]][-1:])
    return np.asarray(np.unique(tops[tops < ascending[-1]]))


def _with_margins(flows: Floats, shares: Floats) -> Floats:
    """Scale rows and columns to sum to `shares`, which the ends of short records would upset."""
    for _ in range(200):
        flows = flows * (shares / flows.sum(axis=0))
        flows *= (shares / flows.sum(axis=1))[:, None]
    return flows


def _stretch(steps: Ints, used: Bools, transitions: Floats, shares: Floats, means: Floats) -> tuple[float, float]:
    """The track's deviation over the chain's, for sums as wide as high segments are, and its degrees of freedom."""
    widths, variances, freedoms = _window_variances(steps, used)
    drift = min(steps[used].mean(), 0)
    first, last = (int(np.argmax(z * np.sqrt(widths * variances) + widths * drift)) for z in _SEGMENT_Z)
    ahead, covariances = means, np.zeros(widths[last])
    for lag in range(1, widths[last]):
        ahead = transitions @ ahead
        covariances[lag] = (shares * means) @ ahead
    modelled = [variances[0] + 2 * covariances[:width] @ (1 - np.arange(width) / width) for width in widths[: last + 1]]
    return math.sqrt((variances[first : last + 1] / modelled[first:]).max()), float(freedoms[last])


def chain_log_hazards(chain: ValueChain, levels: Ints, pieces: list[Ints], threads: int) -> Floats:
    """The log hazard of each level, interpolated in the exact law on a coarser lattice."""
    if not len(levels):
        return np.empty(0)
    rate = chain.decay_rate()
    longest = np.array([lengths.max() for lengths in pieces])
    heights = chain.discounted(levels, rate)
    # The chain's values may be lower than the track's, and must not put a segment that was seen out of reach.
    reached = np.minimum(heights, np.minimum(_FARTHEST / (rate or 1e-300), longest * max(chain.scores.max(), 1)))
    weights = chain.shares[chain.classes] * chain.chances
    deviation = math.sqrt(weights @ (chain.scores - weights @ chain.scores) ** 2)
    spacing = max(min(deviation / 4, reached.max() / _FEWEST_LEVELS), reached.max() / _MOST_LEVELS)
    # On any lattice, a level stands for the scores from half a step below it.
    wanted = np.maximum((reached - 0.5) / spacing + 0.5, 1)
    grid = np.unique(np.ceil(_LEVEL_RATIO ** np.arange(math.log(wanted.max() + 1, _LEVEL_RATIO) + 2))).astype(np.int64)
    below = np.searchsorted(grid, wanted, "right") - 1
    both = np.append(grid[below], grid[below + 1])
    low, high = np.split(exact_log_hazards(chain.walk(spacing, grid[-1]), both, pieces * 2, threads), 2)
    share = (wanted - grid[below]) / np.diff(grid)[below]
    smooth = np.isfinite(low) & np.isfinite(high)
    low[smooth] += share[smooth] * (high[smooth] - low[smooth])
    return np.asarray(low - rate * (heights - reached))
