"""What a batch of dyads has without automata. Any value that is not sure is nan, and left to the row's automaton."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.patterns.families import WordFamilies, all_words
from spatt.pmc.null import Null, TailKernel
from spatt.pmc.pgf.combined import PresenceLaw
from spatt.pmc.pgf.law import Law
from spatt.pmc.pgf.polynomial import PolynomialLaw

if TYPE_CHECKING:
    from spatt.pmc.words.dyad_repeats import RepeatRow
    from spatt.pmc.words.dyad_tables import DyadTables

Result = TypeVar("Result")
_CANCELLED = 1e-4  # a bound: a variance that is a smaller share of the mean has lost too many digits
# Measurements, as `sweep_work`: an automaton that takes less is quicker than a `RepeatRow`. --presence asks less of it.
_LEAST_PATH_WORK, _LEAST_PRESENCE_WORK = 7e4, 1e6


class _ByShape:
    """What all the batches of one shape need, computed by the first that asks."""

    def __init__(self, null: Null) -> None:
        self._null, self._lock = null, threading.Lock()
        self._found: dict[object, Any] = {}

    def get(self, make: Callable[[Null, WordFamilies], Result], families: WordFamilies) -> Result:
        key = make, families.length, families.gap, families.partners is None
        with self._lock:
            if key not in self._found:
                self._found[key] = make(self._null, families)
        found: Result = self._found[key]
        return found


class DyadRows:
    def __init__(self, null: Null, families: WordFamilies, means: Floats | None, counts: Ints | None = None) -> None:
        """`means` are those of plain counts. Under --presence, `counts` set the laws' accuracy."""
        self._null, self._families, self._means, self._counts = null, families, means, counts
        self._presences: dict[int, Law] = {}  # of the repeats that `moments` has met

    @property
    def has_laws(self) -> bool:
        return self._tables is not None

    @property
    def _tables(self) -> "DyadTables | None":
        from spatt.pmc.words.dyad_tables import dyad_tables

        return self._null.shared(_ByShape).get(dyad_tables, self._families)

    def series(self, counts: Ints, rows: Ints, radii: Floats) -> PolynomialLaw:
        """Those rows' laws, for the tails at their counts, if the batch `has_laws` of plain counts."""
        from spatt.pmc.words.dyad_law import DyadLaw

        assert self._tables is not None and self._means is not None
        return DyadLaw(self._tables, self._families.take(rows), counts[rows], self._means[rows], radii[1])

    def repeat_tail(self, row: int, kernel: TailKernel, count: int, upper: bool, exactly: bool) -> float:
        """What the kernel gives for a row that `series` or `presence` does not serve."""
        if self._means is None:
            if (law := self._presences.get(row)) is None:
                return np.nan
            counts, sides = np.array([count]), np.array([upper])
            return float(self._null.tails(kernel, law, self._families.span, counts, law.moments()[:, 0], sides)[0])
        if (repeat := self._repeat(row)) is None:
            return np.nan
        own = slice(row, row + 1)
        mean, variance = DyadRows(self._null, self._families.take(own), self._means[own]).moments()[0]
        return repeat.tail(kernel, count, upper, exactly, mean, variance) if variance > 0 else np.nan

    def _repeat(self, row: int) -> "RepeatRow | None":
        if (tables := self._tables) is None:
            return None
        # One automaton serves all the observed starts of a chain, but each has its own paths.
        work = tables.sweep_work(self._families.partners is not None) * len(self._null.background.chains)
        if work < (_LEAST_PRESENCE_WORK if self._means is None else _LEAST_PATH_WORK) * len(tables.places):
            return None
        from spatt.pmc.words.dyad_repeats import RepeatRow

        return RepeatRow(self._null, tables, self._families.take(slice(row, row + 1)))

    def presence(self, rows: Ints | slice) -> Law | None:
        """Those rows' laws, under --presence."""
        runs, absences = self._null.runs, self._absences(rows)
        return (
            None if absences is None or runs.records is None else PresenceLaw(absences, len(runs.kinds), runs.records)
        )

    def moments(self) -> Floats:
        """[row, (mean, variance)]."""
        if (means := self._means) is None:
            return self._presence_moments()
        if self._tables is not None:
            from spatt.pmc.words.dyad_pairs import count_variances

            variances = count_variances(self._tables, self._families, means)
        else:
            variances = self._null.shared(_ByShape).get(_variances_by_word, self._families)[self._families.words]
        return np.stack([means, np.where(variances >= _CANCELLED * means, variances, np.nan)], axis=1)

    def _presence_moments(self) -> Floats:
        if self._counts is None or (absences := self._absences(slice(None))) is None:
            return np.full((len(self._families.words), 2), np.nan)
        moments: Floats = absences.moments()
        for row in np.isnan(moments[:, 0]).nonzero()[0].tolist():
            if (repeat := self._repeat(row)) and (law := repeat.presence(self._counts[row])):
                self._presences[row], moments[row] = law, law.moments()[0]
        return moments

    def _absences(self, rows: Ints | slice) -> Law | None:
        records = self._null.runs.records
        if records is None or self._counts is None or self._tables is None:
            return None
        from spatt.pmc.words.dyad_absences import DyadAbsences

        trials = self._null.trials(self._families.span)
        return DyadAbsences(self._tables, records, trials, self._families.take(rows), self._counts[rows])


def _variances_by_word(null: Null, families: WordFamilies) -> Floats:
    """Of all the rows of that shape, where a context is longer than a half or a chain mixes slowly."""
    from spatt.pmc.words.dyads import dyad_variances

    variances, rules = np.full(families.alphabet.size**families.length, np.nan), null.rules
    if null.background.ends or null.observed_start or rules.phases > 1 or rules.circular:
        return variances
    rows = all_words(families.alphabet, families.length, families.partners is not None)._replace(gap=families.gap)
    variances[rows.words] = 0
    for part in null.shared(Null.by_chain):
        lengths, copies = np.array([run.length for run in part.runs.kinds]), np.array(part.runs.copies)
        assert part.only_chain is not None
        variances[rows.words] += dyad_variances(part.only_chain, rows, lengths, copies)
    return variances
