"""The laws of many words where a chain's tables are large, as at a high order. Only one chain's are held at a time.

The runs are independent, so log G is a sum over the chains. Each adds its power series to every row. The few rows that
some series does not serve take every chain's root, and a chain whose root fails too takes that row's automaton.
"""

import math
import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from spatt.arrays import Bools, Floats, Ints
from spatt.patterns.families import WordFamilies
from spatt.pmc.null import Null, TailKernel
from spatt.pmc.pgf.combined import Patched, sum_of
from spatt.pmc.pgf.law import Law
from spatt.pmc.pgf.polynomial import PolynomialLaw
from spatt.pmc.words.chain_series import Series, tolerances_for, with_series
from spatt.pmc.words.cumulants import SUMMED_COLUMNS, SummedLaw
from spatt.pmc.words.plain_means import plain_means
from spatt.pmc.words.series_tails import Tails
from spatt.pmc.words.word_form import DEVIATIONS_AT_ONCE, SharedRows, WordForm
from spatt.pmc.words.word_laws import WordLaws, patched
from spatt.workers import ordered_map

_ERROR = 1.5e-6  # an estimated bound on what rough deviations add to a tail's logarithm; a score has room for thrice it
_FOR_VARIANCE = 30  # a bound: with so many times the mean for a sensitivity, a variance keeps seven digits
_ROWS, _SUMMED_ROWS = 1 << 20, 1 << 17  # bounds on memory: under one chain, and under several
_ROWS_IN_A_TASK = 4096  # a guess, as is the next: enough to hide the cost of a task, few enough to share out
_ROOTS_IN_A_TASK = 256
_TASKS_FOR_A_THREAD = 2  # a guess: rows that are left over differ much in cost
_AUTOMATA_IN_A_TASK = 32  # a bound on memory


def batches(null: Null, families: WordFamilies, counts: Ints, threads: int) -> "list[ChainByChain] | None":
    """Consecutive batches of the rows; None if the all-words form has no means for them, or no series to speak of."""
    chains = sorted({run.place for run in null.runs.kinds})
    means = np.zeros(len(families.words))
    for chain in chains:
        if (own := plain_means(null.of_chain(chain), families)) is None:
            return None
        means += own
    if len(chains) == 1:
        form = WordForm.of(null, families, max(counts.max(), means.max()))
        if not (form and form.has_series):
            return None
    step, turn = _ROWS if len(chains) == 1 else _SUMMED_ROWS, threading.Lock()
    parts = (slice(first, first + step) for first in range(0, len(means), step))
    return [ChainByChain(null, chains, families.take(part), means[part], threads, turn) for part in parts]


class _Moments:
    """What is asked of the rows for their variances, as `Tails` is for their tails."""

    def radii(self, rows: Ints) -> Floats:
        return np.ones((2, len(rows)))

    def of_law(self, law: Law, rows: Ints) -> Floats:
        return np.asarray(law.moments()[:, 1])

    def of_series(self, series: Callable[[Ints, Floats], PolynomialLaw], rows: Ints) -> Floats:
        return self.of_law(series(rows, self.radii(rows)), rows)


class ChainByChain(WordLaws):
    def __init__(
        self, null: Null, chains: list[int], families: WordFamilies, means: Floats, threads: int, turn: threading.Lock
    ) -> None:
        """A batch has threads of its own, so batches take their `turn`."""
        super().__init__(null, families, means, None)
        self._chains, self._threads, self._turn = chains, threads, turn

    def tails(self, kernel: TailKernel, counts: Ints, upper: Bools, exactly: bool) -> Floats:
        means = self.means()
        question = Tails(self.null, self.shortest, kernel, counts, means, upper, exactly)
        logs = question.of_impossible_words()

        def sensitivities() -> Floats:
            """By how much a tail's logarithm moves with K's term in y², times the squared mean. Others matter less."""
            return np.asarray(np.square(counts - means) + np.maximum(counts, means) + 1)

        def by_automata(laws: WordLaws, rows: Ints) -> Floats:
            return laws.tails(kernel, counts[rows], upper[rows], exactly)

        return self._answer(question, logs, sensitivities, counts, by_automata)

    def variances(self) -> Floats:
        means = self.means()
        variances = np.where(means > 0, np.nan, 0)
        return self._answer(
            _Moments(),
            variances,
            lambda: _FOR_VARIANCE * np.where(means > 0, means, 1),
            means,
            lambda laws, _: laws.variances(),
        )

    def _answer(
        self,
        question: Tails | _Moments,
        answers: Floats,
        sensitivities: Callable[[], Floats],
        counts: Ints | Floats,
        by_automata: Callable[[WordLaws, Ints], Floats],
    ) -> Floats:
        """Fill the `answers` that are nan."""

        def finish(rows: Ints) -> None:
            laws = WordLaws(self.null, self._families.take(rows), self.means()[rows], None)
            laws.failures = self.failures
            answers[rows] = by_automata(laws, rows)
            self._through_automata.update(rows.tolist())

        with self._turn:
            chains = self._by_series_of_chains(question, answers, sensitivities, counts)
            left = np.flatnonzero(np.isnan(answers))
            for rows in _split(left, 1 + DEVIATIONS_AT_ONCE // sum((each.cells for each in chains), 1)):
                self._by_roots(question, answers, chains, rows)
            self._each(finish, np.flatnonzero(np.isnan(answers)), _AUTOMATA_IN_A_TASK)
        return answers

    def _by_series_of_chains(
        self, question: Tails | _Moments, answers: Floats, sensitivities: Callable[[], Floats], counts: Ints | Floats
    ) -> "list[_Chain]":
        means, among = self.means(), len(self._chains)
        sums = np.zeros((len(means) * (among > 1), SUMMED_COLUMNS))

        def answer(series: Callable[[Ints, Floats], PolynomialLaw], rows: Ints) -> None:
            answers[rows] = question.of_series(series, rows)

        def add(series: Series, rows: Ints) -> None:
            series(rows, question.radii(rows)).add_to(sums, rows, among)

        def follow(number: int) -> _Chain:
            null = self.null.of_chain(number)
            own = means if among == 1 else plain_means(null, self._families)
            assert own is not None
            is_possible = own > 0
            # The chains' errors add up, and each grows with the square of its share of the count.
            largest = math.sqrt(among) * (own * np.maximum(counts, means) / np.where(is_possible, means, 1)).max()
            form = WordForm.of(null, self._families, largest) if is_possible.any() else None
            if form and form.has_series:
                tolerances = tolerances_for(
                    _ERROR / among * np.square(means) / sensitivities(), form, self._families, own
                )
                tolerances[np.flatnonzero(np.isnan(sums[:, 0]))] = np.inf
                with_series(add if among > 1 else answer, form, self._families, means, tolerances, self._threads)
            elif among > 1:
                sums[is_possible] = np.nan
            cells = form.cells_for_a_row() if form and form.has_quick_roots else 0
            return _Chain(partial(self.null.of_chain, number), is_possible, largest, cells)

        chains = list(map(follow, self._chains))
        if among > 1:
            summed = partial(answer, lambda rows, radii: SummedLaw(sums[rows], means[rows], radii))
            self._each(summed, np.flatnonzero(means > 0), _ROWS_IN_A_TASK)
        return chains

    def _by_roots(self, question: Tails | _Moments, answers: Floats, chains: "list[_Chain]", rows: Ints) -> None:
        tasks = list(_split(rows, self._task_size(len(rows), _ROOTS_IN_A_TASK)))
        roots = [chain.roots(self._families, tasks, self._threads) for chain in chains]

        def work(task: int) -> None:
            own = tasks[task]
            places = [np.where(each.is_possible[own], each.is_possible[own].cumsum() - 1, -1) for each in chains]
            laws: list[Law] = [Patched(root[task], where) for root, where in zip(roots, places, strict=True)]
            answers[own] = question.of_law(sum_of(laws), own)
            # Under one chain there is nothing to save, and the automaton has surer attempts.
            if len(chains) > 1 and len(left := np.flatnonzero(np.isnan(answers[own]))):
                families, parts = self._families.take(own[left]), zip(roots, places, self._chains, strict=True)
                laws = [patched(root[task], where[left], self.null, chain, families) for root, where, chain in parts]
                answers[own[left]] = question.of_law(sum_of(laws), own[left])
                self._through_automata.update(own[left].tolist())

        list(ordered_map(work, range(len(tasks)), self._threads))

    def _each(self, work: Callable[[Ints], None], rows: Ints, most: int) -> None:
        list(ordered_map(work, _split(rows, self._task_size(len(rows), most)), self._threads))

    def _task_size(self, rows: int, most: int) -> int:
        return min(most, 1 + rows // (_TASKS_FOR_A_THREAD * self._threads))


class _Chain(NamedTuple):
    """What is kept of a chain for the rows that are left over. Its tables are made again."""

    null: Callable[[], Null]
    is_possible: Bools
    largest_count: float
    cells: int  # that a row's roots take; 0 if it has none

    def roots(self, families: WordFamilies, tasks: list[Ints], threads: int) -> list[Law | None]:
        """For each task, the law of its rows that are possible."""
        tasks = [rows[self.is_possible[rows]] for rows in tasks]
        left = families.take(np.concatenate(tasks))
        if not (self.cells and len(left.words) and (form := WordForm.of(self.null(), left, self.largest_count))):
            return [None] * len(tasks)
        shared = SharedRows(form, left, threads)
        return [shared.laws(families.take(rows))[0] if len(rows) else None for rows in tasks]


def _split(rows: Ints, most: int) -> Iterator[Ints]:
    return (rows[first : first + most] for first in range(0, len(rows), most))
