"""Tails of rows of words under the shuffle model: all at once in a kernel, then one by one those left unsure."""

from collections.abc import Sequence

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.methods.judgement import UPPER_FROM, Judgement
from spatt.methods.shuffle_tails import FINITE_SUM, ShuffleTails
from spatt.pmc.shuffle.cells import cells_of_words
from spatt.pmc.shuffle.graph import Paths, WordGraph
from spatt.pmc.shuffle.marks import MarkedGraph
from spatt.pmc.shuffle.repeats import repeats_of_words

_NEGLIGIBLE = 2e-3  # a bound on the relative error of a tail from Green's function, or from taking words apart
_MOST_WORDS_APART = 24  # a guess at how many are worth the check
_SMALL_GRAPH = 5000  # measured: with more vertices, a finer Green's function takes a millisecond for each


def judge_words(parts: Sequence[tuple[WordGraph, Ints]], phase: int | None, counts: Ints, ratios: Floats) -> Judgement:
    """A count is a sum over independent graphs, each with its words: see `WordGraph.paths`.

    It takes its upper tail if it is at least its ratio × the mean. A single row serves any number of counts.
    """
    tolerance = max(graph.rough_tolerance for graph, _ in parts)
    means = np.zeros(len(counts)) + sum(graph.fixed_counts(words, phase) for graph, words in parts)
    over = (ratios < np.inf) & (counts >= ratios.clip(0, 1) * means)
    logs = np.where(np.where(over, counts <= means, counts >= means), 0, -np.inf)
    rows, is_single = np.flatnonzero(np.isnan(means)), len(parts[0][1]) == 1
    settles_ties = max(graph.vertices for graph, _ in parts) <= _SMALL_GRAPH
    while len(rows):
        chains = [graph.paths(words if is_single else words[rows], phase, tolerance) for graph, words in parts]
        groups = _apart(chains, counts[rows]) if chains[0].graph.phases > 1 and chains[0].graph.order > 1 else chains
        means[rows], over[rows], logs[rows], levers = _tails(groups).for_rows(counts[rows], ratios[rows])
        is_unsure = levers * tolerance > _NEGLIGIBLE
        for index in np.flatnonzero(np.isnan(logs[rows]) & ~np.isnan(means[rows])).tolist():
            # No finer tolerance would serve the kernel, but what follows does not tell how much it needs one.
            is_unsure[index], row = tolerance > _NEGLIGIBLE / 100, rows[index]
            if not is_unsure[index]:
                own = [paths.of_row(0 if is_single else index) for paths in chains]
                logs[row] = _second_attempt(own, counts[row], means[row], over[row])
        if settles_ties:  # which tail a count takes, if it is all but its mean
            is_tie = np.abs(counts[rows] - means[rows]) < 3 * tolerance * np.minimum(1, means[rows])
            is_unsure |= is_tie & (ratios[rows] == UPPER_FROM) & (tolerance > _NEGLIGIBLE / 100)
        rows, tolerance = rows[is_unsure], tolerance / 12
    # Laplace's method would smooth over counts that cannot occur.
    for row in np.flatnonzero(np.all([graph.may_skip_counts(words) for graph, words in parts], axis=0)).tolist():
        rows = np.arange(len(counts)) if is_single else np.array([row])
        chains = [graph.paths(words[[row]], phase, _NEGLIGIBLE / 100) for graph, words in parts]
        logs[rows] = ShuffleTails(_marked(chains), 1, True, FINITE_SUM).for_rows(counts[rows], ratios[rows])[2]
    for graph, words in parts:
        is_unknown = graph.may_be_one_cluster(words, np.fmax(counts, means))
        means[is_unknown] = logs[is_unknown] = np.nan
    return Judgement(means, logs, over)


def _tails(chains: Sequence[Paths], is_patient: bool = False) -> ShuffleTails:
    return ShuffleTails(_marked(chains), len(chains[0].edges), is_patient)


def _marked(chains: Sequence[Paths]) -> MarkedGraph:
    marked = MarkedGraph(chains[0], None)
    for paths in chains[1:]:
        marked = MarkedGraph(paths, marked)
    return marked


def _second_attempt(chains: list[Paths], count: int, mean: float, upper: bool) -> float:
    if law := cells_of_words(chains) or repeats_of_words(chains):
        # The graphs' weights move the mean. The count is moved to match, and rounded to the safe side.
        side = 1 if upper else -1
        return law.log_tail(side * int(np.floor(side * (count + law.mean - mean) + 0.01)), upper)
    arguments = np.array([count]), np.array([0.0 if upper else np.inf])
    return float(_tails(_apart(chains, arguments[0]), True).for_rows(*arguments)[2][0])


def _apart(chains: list[Paths], counts: Ints) -> list[Paths]:
    """Words that are all but independent become chains of their own, so that each is small and has its own way."""
    if not 1 < max(len(paths.halves) for paths in chains) <= _MOST_WORDS_APART:
        return chains
    groups = [group for paths in chains for group in paths.apart(np.ones(len(paths.edges), bool))]
    (means, pairs), (_, pairs_apart) = _tails(chains).first_moments().T, _tails(groups).first_moments().T
    is_free = np.abs(pairs - pairs_apart) * np.maximum(counts, means) ** 2 < _NEGLIGIBLE * means**2
    return [
        group for paths in chains for group in paths.apart(is_free if len(means) > 1 else is_free.min(keepdims=True))
    ]
