"""The Gaussian approximation under the shuffle model, which keeps the counts of (m+1)-letter words."""

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.errors import LimitError, UsageError
from spatt.limits import SMALLEST_MEAN, too_rare
from spatt.methods.gaussian import from_moments
from spatt.methods.judgement import PLAIN_COUNTS, Judgement, Method, Scope, Tail
from spatt.patterns.pattern import Pattern
from spatt.pmc.null import CountLaws, Null
from spatt.pmc.shuffle.coverage import Flow, has_coverage
from spatt.pmc.shuffle.estimation import PatternFlow, shuffled_words


class _Shuffle:
    def __init__(self, null: Null) -> None:
        counts, order = null.fitted_counts, null.background.order
        assert counts is not None
        words = counts.of_length(order + 1)[0].astype(float)
        # The empty word is before each letter, and at each segment's end.
        visits = counts.of_length(order)[0] if order else words.sum(keepdims=True) + _open_segments(null)
        self.flow = Flow(visits.astype(float), words)
        self._scales: dict[int, float] = {}

    def scale(self, null: Null, length: int) -> float:
        """The formulas let a segment end anywhere. This gives the words of a length the places that they really have.

        On one long sequence it is 1, to about (length / letters)².
        """
        if length not in self._scales:
            flow, visits = self.flow, self.flow.visits
            for _ in range(flow.order, length):
                visits = (visits[:, None] * flow.table).reshape(flow.letters, -1).sum(axis=0)
            self._scales[length] = null.trials(length) / visits.sum() if visits.any() else 0.0
        return self._scales[length]


def _open_segments(null: Null) -> int:
    return null.trials(1) - null.trials(2)


def _judge(laws: CountLaws, observed: Ints, tail: Tail) -> Judgement:
    null, families, longest, shuffle = laws.null, laws.families, laws.longest, laws.null.shared(_Shuffle)
    if longest <= shuffle.flow.order + 1:
        return from_moments(observed, observed.astype(float), np.zeros(len(observed)), tail)
    means: Floats
    if families is not None and has_coverage(shuffle.flow, families):
        means, variances = shuffled_words(shuffle.flow, families)
        scales = np.full(len(means), shuffle.scale(null, longest))
    else:
        means, variances, scales = np.transpose([_by_automaton(laws, shuffle, pattern) for pattern in laws.patterns()])
    # A count that every shuffle shares needs no scaling.
    varies = variances > 1e-12 * means
    return from_moments(observed, np.where(varies, means * scales, means), variances * scales * varies, tail)


def _by_automaton(laws: CountLaws, shuffle: _Shuffle, pattern: Pattern) -> tuple[float, float, float]:
    order = shuffle.flow.order
    if pattern.shortest < order:
        raise UsageError(f"--variance conditional: pattern {pattern.label!r} can be shorter than the order; lower -m")
    try:
        flow = PatternFlow(shuffle.flow, pattern, laws.null.max_states)
        if flow.means.sum() < SMALLEST_MEAN and flow.can_occur():
            raise too_rare()
    except LimitError as error:
        laws.failures.append(LimitError(f"pattern {pattern.label!r}: {error}"))
        return np.nan, np.nan, np.nan
    lengths = range(pattern.shortest, pattern.longest + 1)
    means = flow.means[pattern.shortest - order :]
    scale = np.average([shuffle.scale(laws.null, length) for length in lengths], weights=means) if means.any() else 1
    return means.sum(), flow.shuffled_variance(), float(scale)


_SCOPE = Scope(
    "--variance conditional",
    PLAIN_COUNTS | {"nobs", "a spacer", "several lengths"},
    "it rests on the input's plain word counts; use --variance markov",
    fixes_counts=True,
)
CONDITIONAL = Method(_SCOPE, _judge, ("sd", "z"))
