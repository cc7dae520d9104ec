"""The laws of all words or dyads of one shape. The all-words form serves where it can, and automata elsewhere."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from spatt.arrays import Bools, Floats, Ints
from spatt.patterns.families import WordFamilies
from spatt.patterns.pattern import Pattern
from spatt.pmc.clumps import Clumps, from_overlaps, no_clumps
from spatt.pmc.null import Null, TailKernel
from spatt.pmc.pgf.combined import Patched, PresenceLaw, sum_of
from spatt.pmc.pgf.law import Law
from spatt.pmc.pgf.polynomial import PolynomialLaw
from spatt.pmc.words.neighbourhoods import Neighbourhoods
from spatt.pmc.words.parts import has_large_tables, suits_chain_by_chain
from spatt.pmc.words.plain_means import plain_means
from spatt.pmc.words.series_tails import Tails

if TYPE_CHECKING:
    from spatt.pmc.automaton.pattern_laws import PatternLaws
    from spatt.pmc.automaton.word_automata import WordAutomata
    from spatt.pmc.words.cumulants import CumulantLaw
    from spatt.pmc.words.dyad_rows import DyadRows
    from spatt.pmc.words.word_form import SharedRows

_ROWS_AT_ONCE = 16384  # a guess, as is the next: enough to hide the cost of a batch, few enough to share out
_AUTOMATA_AT_ONCE = 32
_BATCHES = 16  # a guess: enough to keep the threads busy to the end
_LEAST_ROWS, _LEAST_SERIES_ROWS = 256, 2048  # measurements: fewer under one chain cost less than their batch does
_FEW_ROOTS = 1024  # a guess: fewer give their moments sooner than a series is set up


def word_batches(
    null: Null, families: WordFamilies, counts: Ints, threads: int, needs_law: bool = True
) -> Iterator["WordLaws"]:
    """Consecutive batches of rows. `counts` only say how much accuracy the far tails need.

    Unless the method `needs_law`, it asks for no tail and no variance.
    """
    if needs_law and suits_chain_by_chain(null, families):
        from spatt.pmc.words.chain_by_chain import batches

        if found := batches(null, families, counts, threads):
            yield from found
            return
    means, form = plain_means(null, families), None
    if needs_law or means is None:
        from spatt.pmc.words.word_form import SharedRows, WordForm

        form = WordForm.of(null, families, max(counts.max(), 0 if means is None else means.max()))
    rows = len(families.words)
    is_quick = (form.has_series if form else not needs_law) and means is not None
    is_quick &= not (families.gap or isinstance(families, Neighbourhoods))
    least = _LEAST_SERIES_ROWS if is_quick else max(_BATCHES, _LEAST_ROWS // len(null.background.chains))
    step = min(_ROWS_AT_ONCE, max(least, rows // _BATCHES))
    if form is None and means is None and not ((dyads := _dyad_rows(null, families, None, None)) and dyads.has_laws):
        from spatt.pmc.automaton.word_automata import rows_at_once

        step = min(rows_at_once(null, families), max(_AUTOMATA_AT_ONCE, rows // _BATCHES))
    for shared in [slice(0, rows)] if form is None else form.shared_slices(families, slice(0, rows)):
        part = None if form is None else SharedRows(form, families.take(shared), threads)
        for chosen in _slices(shared, step):
            yield WordLaws(null, families.take(chosen), None if means is None else means[chosen], part, counts[chosen])


def _dyad_rows(null: Null, families: WordFamilies, means: Floats | None, counts: Ints | None) -> "DyadRows | None":
    if not families.gap:
        return None
    from spatt.pmc.words.dyad_rows import DyadRows

    return DyadRows(null, families, means, counts)


def _slices(whole: slice, most: int) -> Iterator[slice]:
    return (slice(first, min(first + most, whole.stop)) for first in range(whole.start, whole.stop, most))


def _by_series(
    asked: Tails, series: Callable[[Ints, Floats], PolynomialLaw], logs: Floats, is_wanted: Bools | bool = True
) -> None:
    rows = (is_wanted & (asked.means > 0)).nonzero()[0]
    logs[rows] = asked.of_series(series, rows)


def patched(law: Law | None, places: Ints, null: Null, chain: int, families: WordFamilies) -> Law:
    from spatt.pmc.automaton.word_automata import chain_automaton

    return Patched(law, places, partial(chain_automaton, null, chain, families))


class WordLaws:
    """`CountLaws` of a batch of rows."""

    def __init__(
        self,
        null: Null,
        families: WordFamilies,
        means: Floats | None,
        part: "SharedRows | None",
        counts: Ints | None = None,
    ) -> None:
        self._dyads = _dyad_rows(null, families, means, counts)
        self.null, self.shortest, self.longest = null, families.span, families.span
        self.families: WordFamilies | None = None if isinstance(families, Neighbourhoods) else families
        self.failures: list[Exception] = []
        self._through_automata: set[int] = set()
        self._families, self._means, self._part = families, means, part
        self.rows = len(families.words)
        self._has_series = part is not None and means is not None and part.form.has_series
        self._moments: Floats | None = None
        self._automata: dict[int, PatternLaws] = {}
        self._stacked: WordAutomata | None = None

    @property
    def automata_used(self) -> int:
        return len(self._through_automata)

    def patterns(self) -> Iterator[Pattern]:
        return map(self._families.pattern, range(self.rows))

    def under(self, null: Null) -> "WordLaws":
        """The same rows under another null."""
        from spatt.pmc.words.word_form import SharedRows, WordForm

        means = plain_means(null, self._families)
        form = WordForm.of(null, self._families, 0 if means is None else means.max())
        return WordLaws(null, self._families, means, None if form is None else SharedRows(form, self._families, 1))

    def means(self) -> Floats:
        return self._both_moments()[:, 0] if self._means is None else self._means

    bare_means = means

    def variances(self) -> Floats:
        return self._both_moments()[:, 1]

    def clumps(self) -> list[tuple[slice, Clumps]]:
        if self.null.rules.renewal or self.null.rules.presence:
            return [(slice(0, self.rows), no_clumps(self.rows))]
        chain, words = self.null.only_chain, self.families
        are_plain = self._means is not None and self.null.rules.phases == 1
        if are_plain and chain and words and not words.gap and words.length > chain.order:
            from spatt.pmc.words.word_rows import WordRows

            return [(slice(0, self.rows), from_overlaps(*WordRows(self._families, chain).overlaps()))]
        return [(slice(row, row + 1), each) for row in range(self.rows) for _, each in self._automaton(row).clumps()]

    def tails(self, kernel: TailKernel, counts: Ints, upper: Bools, exactly: bool) -> Floats:
        asked = Tails(self.null, self.shortest, kernel, counts, self.means(), upper, exactly)
        logs = asked.of_impossible_words() if exactly and self._means is not None else np.full(self.rows, np.nan)
        if self._has_series:
            _by_series(asked, self._series, logs)
        elif self._dyads and self._means is not None and self._dyads.has_laws:
            _by_series(asked, partial(self._dyads.series, counts), logs)
        if self._dyads:
            for row in np.isnan(logs).nonzero()[0].tolist():
                logs[row] = self._dyads.repeat_tail(row, kernel, int(counts[row]), bool(upper[row]), exactly)
        if not len(rows := np.isnan(logs).nonzero()[0]):
            return logs
        if (law := self._word_law(rows)) is not None:
            logs[rows] = asked.of_law(law, rows)
            if law := self._patched_law(rows := np.isnan(logs).nonzero()[0]):
                logs[rows] = asked.of_law(law, rows)
        else:
            for some in self._stacks(rows):
                self._by_automata(asked, some, logs)
        # A row whose kernel gave up goes through the attempts of its own automaton.
        for row in np.isnan(logs).nonzero()[0].tolist():
            (logs[row],) = self._automaton(row).tails(kernel, counts[row : row + 1], upper[row : row + 1], exactly)
        return logs

    def _series(self, rows: Ints, radii: Floats) -> "CumulantLaw":
        assert self._part is not None
        return self._part.series(self._families.take(rows), self.means()[rows], radii)

    def _by_automata(self, asked: Tails, rows: Ints, logs: Floats) -> None:
        """From polynomials through a few values of these rows' laws, or else from those laws."""
        is_wanted, automata = np.zeros(self.rows, bool), self._stacked_automata()
        if not self.null.rules.presence:  # which takes one value of G, as do the counts 0 and 1
            is_wanted[rows] = asked.counts[rows] > asked.upper[rows]
            _by_series(asked, partial(automata.polynomials, asked.means), logs, is_wanted)
        if len(left := rows[np.isnan(logs[rows]) & ~np.isnan(asked.means[rows])]):
            logs[left] = asked.of_law(automata.law(left), left)

    def _stacks(self, rows: Ints) -> Iterator[Ints]:
        """Those of these rows whose automata can be taken together, some at a time."""
        if len(rows):
            from spatt.pmc.automaton.word_automata import rows_at_once, suits

            if suits(self.null, self._families):
                self._through_automata.update(rows.tolist())
                yield from (
                    rows[some] for some in _slices(slice(0, len(rows)), rows_at_once(self.null, self._families))
                )

    def _stacked_automata(self) -> "WordAutomata":
        from spatt.pmc.automaton.word_automata import WordAutomata

        self._stacked = self._stacked or WordAutomata(self.null, self._families)
        return self._stacked

    def _word_law(self, rows: Ints | slice = slice(None)) -> Law | None:
        if self._dyads:
            return self._dyads.presence(rows)
        if self._part is None or not self._part.form.has_quick_roots:
            return None
        runs, law = self.null.runs, sum_of([*self._part.laws(self._families.take(rows)).values()])
        return law if runs.records is None else PresenceLaw(law, len(runs.kinds), runs.records)

    def _patched_law(self, rows: Ints) -> Law | None:
        """For rows whose roots failed. Where each chain's automaton is costly, only a chain that fails takes one."""
        null, part, families = self.null, self._part, self._families.take(rows)
        if not (len(rows) and part and len(part.form.chains) > 1 and has_large_tables(null)) or null.rules.presence:
            return None
        self._through_automata.update(rows.tolist())
        places = np.arange(len(rows))
        whole: Law = sum_of([patched(law, places, null, chain, families) for chain, law in part.laws(families).items()])
        return whole

    def _has_few_roots(self) -> bool:
        assert self._part is not None
        return self._part.form.has_quick_roots and self.rows * len(self._part.form.sources) < _FEW_ROOTS

    def _both_moments(self) -> Floats:
        if self._moments is None:
            self._moments = moments = self._dyads.moments() if self._dyads else np.full((self.rows, 2), np.nan)
            if self._has_series and not self._has_few_roots():
                moments[:] = self._series(np.arange(self.rows), np.ones((2, self.rows))).moments()
            if not self._dyads and len(rows := np.isnan(moments[:, 1]).nonzero()[0]) and (law := self._word_law(rows)):
                moments[rows] = law.moments()
                if law := self._patched_law(rows := np.isnan(moments[:, 1]).nonzero()[0]):
                    moments[rows] = law.moments()
            for some in self._stacks(np.isnan(moments[:, 1]).nonzero()[0]):
                moments[some] = self._stacked_automata().moments(some)
            for row in np.isnan(moments[:, 1]).nonzero()[0].tolist():
                laws = self._automaton(row)
                moments[row] = laws.means()[0], laws.variances()[0]
        return self._moments

    def _automaton(self, row: int) -> "PatternLaws":
        from spatt.pmc.automaton.pattern_laws import PatternLaws

        if row not in self._automata:
            if len(self._automata) == _AUTOMATA_AT_ONCE:
                self._automata.clear()
            self._automata[row] = PatternLaws(self.null, self._families.pattern(row))
            self._automata[row].failures = self.failures
            self._through_automata.add(row)
        return self._automata[row]
