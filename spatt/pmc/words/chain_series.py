"""One chain's power series where its deviations take most of the time, and a row needs few of their digits."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from spatt.arrays import Bools, Floats, Ints
from spatt.patterns.families import WordFamilies, first_letters
from spatt.pmc.few_words import listed_probabilities
from spatt.pmc.words.cumulants import CumulantLaw
from spatt.pmc.words.rough_deviations import RoughDeviations, least_tolerance
from spatt.pmc.words.series_part import SeriesPart
from spatt.pmc.words.word_form import SharedRows, WordForm
from spatt.workers import ordered_map

Series = Callable[[Ints, Floats], CumulantLaw]  # from some rows and their radii
_SAMPLE = 1024  # a guess: so many pairs, and the longest, set the circles of a chain's sums
_ROWS_AT_ONCE = 4096  # a guess: enough to hide the cost of a task, few enough to share out
_CELLS_AT_ONCE = 1 << 19  # a bound on memory: 4 MB


def tolerances_for(errors: Floats, form: WordForm, families: WordFamilies, own_means: Floats) -> Floats:
    """How much of the deviations' sum the rows can do without, if their terms in y² may have those errors.

    It adds mean² / places times that. The ends may lower a mean, but need not lower its error.
    """
    chain, _, _, runs = form.sources[0]
    is_circle, lengths, copies = runs[:, :3].T
    places = float(np.where(is_circle, lengths, lengths - families.length + 1) @ copies)
    largest = np.maximum(own_means, places * listed_probabilities(chain, families)[0])
    tolerances = np.full(len(errors), np.inf)
    np.divide(errors * places, np.square(largest), out=tolerances, where=own_means > 0)
    return tolerances


def with_series(
    use: Callable[[Series, Ints], None],
    form: WordForm,
    families: WordFamilies,
    means: Floats,
    tolerances: Floats,
    threads: int,
) -> None:
    """Give `use` the rows' series under the form's one chain, some rows at a time and on several threads.

    `means` are those under all the chains. A row whose tolerance is inf is left out.
    """
    (source,) = form.sources
    is_wanted = tolerances < np.inf
    is_rough = is_wanted & (tolerances >= least_tolerance(source.steps)) & ~_only_begins(form, families)
    if is_rough.any():
        tasks = _rough_tasks(form, families, means, is_rough, tolerances, threads)
        list(ordered_map(lambda task: use(*task), tasks, threads))
    fine = np.flatnonzero(is_wanted & ~is_rough)
    for some in form.shared_slices(families.take(fine), slice(0, len(fine))) if len(fine) else ():
        series = partial(_fine_series, SharedRows(form, families.take(fine[some]), threads), families, means)
        parts = np.array_split(fine[some], max(threads, len(fine[some]) // _ROWS_AT_ONCE))
        list(ordered_map(partial(use, series), filter(len, parts), threads))


def _only_begins(form: WordForm, families: WordFamilies) -> Bools:
    """A tolerance is relative to a context's stationary chance, so it says nothing of one that only begins segments."""
    chain, ends, _, _ = form.sources[0]
    if ends is None:
        return np.zeros(len(families.words), bool)
    contexts = (chain.stationary[0] == 0) & ends.arrivals.any(axis=(0, 2))
    firsts = [first_letters(words, chain.letters, families.length, chain.order) for words, _ in families.strands()]
    return np.asarray(contexts[firsts].any(axis=0))


def _fine_series(shared: SharedRows, families: WordFamilies, means: Floats, rows: Ints, radii: Floats) -> CumulantLaw:
    return shared.series(families.take(rows), means[rows], radii)


def _rough_tasks(
    form: WordForm, families: WordFamilies, means: Floats, is_rough: Bools, tolerances: Floats, threads: int
) -> Iterator[tuple[Series, Ints]]:
    (source,) = form.sources
    places = form.pairs_of(families)
    pairs, found = np.unique(places[is_rough], return_inverse=True)
    places[is_rough] = found.reshape(-1, *places.shape[1:])
    least = np.full(len(pairs), np.inf)
    np.minimum.at(least, found.ravel(), tolerances[is_rough].repeat(places[0].size))
    del found
    deviations = RoughDeviations(source.chain, pairs, least, max(1, source.steps), threads)
    lengths = deviations.lengths()
    sample = np.append(lengths.argmax(), np.arange(0, len(pairs), len(pairs) // _SAMPLE | 1))
    far = deviations.table(sample)[None]
    sums = form.chain_sums(source._replace(steps=far.shape[2]), pairs[sample], far, 0)

    def series(rows: Ints, radii: Floats) -> CumulantLaw:
        own = places[rows]
        part = SeriesPart(sums.for_pairs(pairs[own.ravel()], deviations.table(own.ravel())[None]))
        return form.series([part], families.take(rows), np.arange(own.size).reshape(own.shape), means[rows], radii)

    # All the rows of a task take as many lags as its longest, so like goes with like.
    for block in np.array_split(np.flatnonzero(is_rough), 1 + len(places) // (16 * _ROWS_AT_ONCE)):
        reaches = lengths[places[block]].max(axis=(1, 2), initial=1)
        ranking = reaches.argsort(kind="stable")
        stop = len(block)
        while stop:
            size = min(_ROWS_AT_ONCE, 1 + _CELLS_AT_ONCE // (reaches[ranking[stop - 1]] * places[0].size))
            yield series, block[ranking[max(0, stop - size) : stop]]
            stop = max(0, stop - size)
