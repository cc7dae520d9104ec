"""The two parts of a count's variance: what the counts of (m+1)-letter words leave free, and what they explain.

The first is the variance under the shuffle model (Nuel, 5.5.5). The second is that of the fitted mean. Both are
the limits for long sequences. Words and dyads have closed forms, in the terms of `coverage`. For any other pattern,
let V(s) be the number of occurrences to come from state s of its chain. The count less its mean is a sum of
uncorrelated steps, V(next state) − its mean, and the fitted counts explain each step's mean given context and letter.
"""

import numpy as np

from spatt.arrays import Floats, Ints, sums_by
from spatt.models.markov import MarkovChain
from spatt.patterns.families import WordFamilies
from spatt.patterns.pattern import Pattern
from spatt.pmc.automaton.free_chain import Steps, chain_after_contexts
from spatt.pmc.mixing import deviations
from spatt.pmc.shuffle import coverage
from spatt.pmc.shuffle.coverage import Flow


def shuffled_words(flow: Flow, families: WordFamilies) -> tuple[Floats, Floats]:
    """Each row's mean E, and its variance: E + 2 × overlaps − Σ B(b)² / N(b) + Σ I(a)² / N(a)."""
    own = coverage.members(flow, families)
    means = np.sum([member.means for member in own], axis=0)
    return means, means + 2 * coverage.overlaps(flow, families, own) - coverage.explained(flow, families, own)


def fitted_words(flow: Flow, chain: MarkovChain, mixing: int, families: WordFamilies) -> tuple[Floats, Floats]:
    """Each row's chance μ, and the variance of its estimate × the number of letters fitted on. `flow` sums to 1.

    That is Σ B(b)² / N(b) − Σ I(a)² / N(a) − (2 (h − m) − 1) μ² + 2 Σ E(W) E(W′) Z(W's last context, W′'s first), where
    Z(a, a′) is the sum of T^d(a, a′) / N(a′) − 1 from d = 0.
    """
    own = coverage.members(flow, families)
    means = np.sum([member.means for member in own], axis=0)
    variances = coverage.explained(flow, families, own) - (2 * (families.span - flow.order) - 1) * means**2
    for earlier in own:
        for later in own:
            returns = _excess_visits(flow, chain, mixing, earlier.last, later.first) * flow.per_visit[later.first]
            variances += 2 * earlier.means * later.means * returns
    return means, variances


def _excess_visits(flow: Flow, chain: MarkovChain, mixing: int, sources: Ints, targets: Ints) -> Floats:
    """Σ T^d(source, target) − N(target), from d = 0."""
    contexts, letters, order = len(flow.visits), flow.letters, flow.order
    pairs, places = np.unique(targets * contexts + sources, return_inverse=True)
    targets, sources = np.divmod(pairs, contexts)
    total = deviations(chain, sources, targets, mixing, 0, 1).sum(axis=1) - order * flow.visits[targets]
    for shift in range(order):
        joined = sources * letters**shift + targets % letters**shift
        chances = flow.table.ravel()[joined // letters ** np.arange(shift)[:, None] % len(flow.words)].prod(axis=0)
        total += chances * (joined % contexts == targets)
    return np.asarray(total[places])


class PatternFlow:
    """A pattern without anchors, no shorter than a context, whose overlapping occurrences all count."""

    def __init__(self, flow: Flow, pattern: Pattern, max_states: int) -> None:
        chain = chain_after_contexts(pattern, flow.letters, flow.order, False, max_states)
        self._flow, self._contexts, self._longest = flow, chain.contexts, pattern.longest
        self._steps, self._finals = Steps(chain, flow.table), chain.finals().astype(float)
        # The last `longest` letters decide the state, so that many steps give each state its visits.
        openings = flow.visits - flow.words.reshape(flow.letters, -1).sum(axis=0)
        self._starts = self._visits = sums_by(chain.start_states, flow.visits, chain.size)
        within = [self._visits @ self._finals]
        for _ in range(flow.order, pattern.longest):
            self._visits = self._steps.forward(self._visits)
            self._visits[chain.start_states] += np.maximum(openings, 0)
            within.append(self._visits @ self._finals)
        self.means: Floats = np.diff(within, prepend=0)  # by the length of the shortest match, from m

    def can_occur(self) -> bool:
        """Whether the mean is above 0, even if it has underflowed."""
        reached = np.sign(self._starts)
        for _ in range(self._flow.order, self._longest):
            reached = np.sign(reached + self._steps.forward(reached))
        return bool(reached @ self._finals)

    def shuffled_variance(self) -> float:
        """A segment's end is one more letter, with nothing to come. What lies past `longest` letters is explained."""
        steps, means = self._steps_and_means(self._longest)
        endings = np.maximum(0, 1 - self._flow.table.sum(axis=1))
        chances = np.column_stack([self._flow.table, endings])[self._contexts]
        return float(self._visits @ (chances * (steps - means[self._contexts]) ** 2).sum(axis=1))

    def relative_fitted_variance(self, mixing: int) -> float:
        """Over the squared mean, which for a long word is itself too small for a float."""
        _, means = self._steps_and_means(self._longest + mixing)
        return float(self._flow.words @ (means[:, :-1].ravel() / (self.means.sum() or 1.0)) ** 2)

    def _steps_and_means(self, horizon: int) -> tuple[Floats, Floats]:
        """The steps of V as [state, letter or end], and their means as [context, letter or end]."""
        values = self._finals
        for _ in range(horizon):
            values = self._finals + self._steps.backward(values)
        steps = np.pad(values[self._steps.successors], [(0, 0), (0, 1)]) - self._steps.backward(values)[:, None]
        shares = self._visits * self._flow.per_visit[self._contexts]
        means = [np.bincount(self._contexts, shares * column, len(self._flow.visits)) for column in steps.T]
        return steps, np.transpose(means)
