"""One chain's power series where its deviations take most of the time, and a row needs few of their digits."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import starmap

import numpy as np

from spatt.arrays import Bools, Floats, Indices, Ints
from spatt.models.markov import MarkovChain
from spatt.patterns.families import WordFamilies, first_letters
from spatt.pmc.few_words import listed_probabilities
from spatt.pmc.words.chain_sums import ChainSums
from spatt.pmc.words.cumulants import CumulantLaw
from spatt.pmc.words.deviation_bounds import last_steps
from spatt.pmc.words.rough_deviations import RoughDeviations, least_tolerance
from spatt.pmc.words.series_part import SeriesPart
from spatt.pmc.words.word_form import SharedRows, WordForm
from spatt.workers import ordered_map

Series = Callable[[Ints, Floats], CumulantLaw]  # from some rows and their radii
_SAMPLE = 1024  # a guess: so many pairs, and the longest, set the circles of a chain's sums
_ROWS_AT_ONCE = 4096  # a guess: enough to hide the cost of a task, few enough to share out
_CELLS_AT_ONCE = 1 << 19  # a bound on memory: 4 MB
_ROUGH_AT_ONCE = 1 << 24  # a bound on memory: 64 MB
_LOSS_PER_STEP = 2.0**-23  # a bound on the share of a path's weight that single precision loses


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
        is_rough[_with_rough_series(use, form, families, means, is_rough, tolerances, threads)] = False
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


def _with_rough_series(
    use: Callable[[Series, Ints], None],
    form: WordForm,
    families: WordFamilies,
    means: Floats,
    is_rough: Bools,
    tolerances: Floats,
    threads: int,
) -> Ints:
    """Return the rows that it leaves out: in a rare repeat, the deviations dwarf the chance that a tolerance is of."""
    (source,) = form.sources
    places = form.pairs_of(families)
    pairs, found = np.unique(places[is_rough], return_inverse=True)
    places[is_rough] = found.reshape(-1, *places.shape[1:])
    least = np.full(len(pairs), np.inf)
    np.minimum.at(least, found.ravel(), tolerances[is_rough].repeat(places[0].size))
    del found
    lasts = last_steps(source.chain, pairs, least, max(1, source.steps), threads)
    del least

    def follow(rows: Ints, lasts: Indices) -> Ints:
        deviations, wanted = RoughDeviations(source.chain, pairs, lasts, threads), np.flatnonzero(lasts >= 0)
        sample = np.append(lasts.argmax(), wanted[:: len(wanted) // _SAMPLE | 1])
        far = deviations.table(sample)[None]
        sums = form.chain_sums(source._replace(steps=far.shape[2]), pairs[sample], far, 0)
        tasks = _tasks(rows, places, lasts + 1)
        return np.concatenate(list(ordered_map(partial(work, deviations, sums), tasks, threads)))

    def work(deviations: RoughDeviations, sums: ChainSums, rows: Ints) -> Ints:
        own = places[rows].ravel()
        table, far_rows = deviations.table(own), np.arange(len(own)).reshape(-1, *places.shape[1:])
        part = SeriesPart(sums.for_pairs(pairs[own], table[None]))

        def series(some: Ints, radii: Floats) -> CumulantLaw:
            return form.series([part], families.take(some), far_rows[rows.searchsorted(some)], means[some], radii)

        allowed = tolerances[rows, None, None] * source.chain.stationary[0][pairs[own] // form.contexts][far_rows]
        losses = _LOSS_PER_STEP * (source.chain.order + np.arange(table.shape[1]))
        is_lost = ((np.abs(table) @ losses)[far_rows] > allowed).any(axis=(1, 2))
        if not is_lost.all():
            use(series, rows[~is_lost])
        return np.asarray(rows[is_lost])

    shares = _shares(np.flatnonzero(is_rough), places, pairs, lasts, source.chain)
    return np.concatenate(list(starmap(follow, shares)))


def _shares(
    rows: Ints, places: Ints, pairs: Ints, lasts: Indices, chain: MarkovChain
) -> Iterator[tuple[Ints, Indices]]:
    """Sorted rows whose deviations fit in memory, and `lasts` with -1 for the pairs of other rows."""
    count = 1 + int(lasts.sum() + len(lasts)) // _ROUGH_AT_ONCE
    if count == 1:
        yield rows, lasts
        return
    # Targets that differ only in their first two letters are swept together, so they stay together.
    contexts = chain.transitions.shape[1]
    tails = pairs[places[rows, 0, 0]] // contexts % max(1, contexts // chain.letters**2)
    ranking = rows[tails.argsort(kind="stable")]
    del rows, tails
    for own in filter(len, np.array_split(ranking, count)):
        own_lasts = np.full_like(lasts, -1)
        own_lasts[places[own]] = lasts[places[own]]
        yield np.sort(own), own_lasts


def _tasks(rows: Ints, places: Ints, lengths: Indices) -> Iterator[Ints]:
    """Sorted rows. All those of a task take as many lags as its longest, so like goes with like."""
    for block in np.array_split(rows, 1 + len(places) // (16 * _ROWS_AT_ONCE)):
        reaches = lengths[places[block]].max(axis=(1, 2), initial=1)
        ranking = reaches.argsort(kind="stable")
        stop = len(block)
        while stop:
            size = min(_ROWS_AT_ONCE, 1 + _CELLS_AT_ONCE // (reaches[ranking[stop - 1]] * places[0].size))
            yield np.sort(block[ranking[max(0, stop - size) : stop]])
            stop = max(0, stop - size)
