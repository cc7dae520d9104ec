"""The laws of rows' counts under the null that keeps the protein, as the methods ask for them."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from spatt.arrays import Bools, Codes, Floats, Ints
from spatt.counting.rules import Rules
from spatt.errors import LimitError
from spatt.models.codons import Draws
from spatt.patterns.families import WordFamilies, spell
from spatt.patterns.pattern import Pattern
from spatt.pmc.coding.places import ANY_LETTER, LetterIndex, fill_by_places
from spatt.pmc.coding.product import Product
from spatt.pmc.null import TailKernel

_PLACES_IN_A_BATCH = 1e6  # a bound on memory
_POSSIBLE = 0.42  # measured: how often a bacterial protein lets a position have a given letter
_MOST_ROWS = 4096  # in a batch; a bound on memory
_MOST_CONVOLVED = 3e9  # a bound on the fallback's additions of logarithms: about a minute

FilledProduct = tuple[Product, dict[int, str]]  # and why some of its rows failed


class CodingNull:
    """The null hypothesis of one unit. Several threads may use it."""

    def __init__(self, draws: Draws, rules: Rules, max_states: int) -> None:
        self.draws, self.rules, self.max_states = draws, rules, max_states
        self._index = LetterIndex.of(draws)

    def word_laws(self, families: WordFamilies, threads: int) -> Iterator["CodingLaws"]:
        """Consecutive batches of words or dyads."""
        places = 3 * len(self.draws.slots) * _POSSIBLE**families.length
        rows = len(families.words)
        size = max(1, int(min(_PLACES_IN_A_BATCH / places, _MOST_ROWS, rows / (4 * threads - 3))))
        for first in range(0, rows, size):
            batch = families.take(slice(first, first + size))
            yield CodingLaws(self, len(batch.words), batch.pattern, partial(self._of_words, batch))

    def pattern_laws(self, pattern: Pattern) -> "CodingLaws":
        return CodingLaws(self, 1, [pattern].__getitem__, partial(self._of_pattern, pattern))

    def _of_words(self, families: WordFamilies) -> FilledProduct:
        sites = np.zeros((len(families.words), 2, families.length), np.uint8)
        sites[:, 0] = 1 << spell(families.words, 4, families.length)
        if families.partners is not None:
            sites[:, 1] = 1 << spell(families.partners, 4, families.length)
        sites = np.insert(sites, [families.length // 2] * families.gap, ANY_LETTER, axis=2)
        sites[slice(None) if families.partners is None else families.partners == families.words, 1] = 0
        return self._of_sites(np.ascontiguousarray(sites))

    def _of_sites(self, sites: Codes) -> FilledProduct:
        product = Product(len(sites), self.rules.presence)
        return product, fill_by_places(product, self.draws, self._index, sites, self.rules, self.max_states)

    def _of_pattern(self, pattern: Pattern) -> FilledProduct:
        if (sites := _as_sites(pattern)) is not None and not (filled := self._of_sites(sites))[1]:
            return filled
        from spatt.patterns.matching import matcher_of
        from spatt.pmc.automaton.dfa import minimal_dfa
        from spatt.pmc.coding.trellis import fill_by_automaton

        product = Product(1, self.rules.presence)
        try:
            fill_by_automaton(product, self.draws, minimal_dfa(matcher_of([pattern], 4), self.rules, self.max_states))
        except LimitError as error:
            return product, {product.abandon_row(): str(error)}
        return product, {}


def _as_sites(pattern: Pattern) -> Codes | None:
    """A pattern as a row for `fill_by_places`, if it is so plain."""
    is_plain = pattern.shortest == pattern.longest and not (pattern.mismatches or pattern.is_anchored)
    if not (is_plain and isinstance(pattern.branches, tuple) and len(pattern.branches) <= 2):
        return None
    sites = np.zeros((1, 2, pattern.longest), np.uint8)
    sites[0, : len(pattern.branches)] = [[each.letters for each in branch.positions] for branch in pattern.branches]
    return sites


class CodingLaws:
    """What `exact` and `gaussian` use of `CountLaws`. With one row, `tails` takes any number of counts for it."""

    def __init__(
        self, null: CodingNull, rows: int, pattern: Callable[[int], Pattern], fill: Callable[[], FilledProduct]
    ) -> None:
        """The work is done when a method first asks, on its thread."""
        self.null, self.rows, self.automata_used = null, rows, 0
        self.failures: list[Exception] = []
        self._pattern, self._fill = pattern, fill
        self._filled: Product | None = None

    def means(self) -> Floats:
        means: Floats = self._law().moments()[:, 0] + self._law().extremes()[0]
        return means

    def variances(self) -> Floats:
        variances: Floats = self._law().moments()[:, 1]
        return variances

    def tails(self, kernel: TailKernel, counts: Ints, upper: Bools, exactly: bool) -> Floats:
        law = self._law()
        rows = np.arange(len(counts)) % self.rows
        (least, most), means = (each[rows] for each in law.extremes()), law.moments()[rows, 0]
        counts = counts - least
        is_certain = np.where(upper, counts <= 0, counts >= most)
        is_plain = is_certain | np.where(upper, counts > most, counts < 0) | np.isnan(means)
        logs = kernel(law, counts * ~is_plain, means, upper | is_plain)
        logs = np.where(is_plain, np.where(is_certain, 0, -np.inf), logs)
        for index in np.flatnonzero(np.isnan(logs)).tolist() if exactly else []:
            logs[index] = self._by_convolution(int(rows[index]), int(counts[index]), bool(upper[index]))
        return np.where(np.isnan(means), np.nan, logs)

    def _law(self) -> Product:
        if self._filled is None:
            self._filled, failures = self._fill()
            for row, why in failures.items():
                self._fail(row, why)
        return self._filled

    def _fail(self, row: int, why: str) -> None:
        self.failures.append(LimitError(f"pattern {self._pattern(row).label!r}: {why}"))

    def _by_convolution(self, row: int, count: int, upper: bool) -> float:
        """Where the inversion is not sure, as in a valley between two modes: the law itself, up to the count."""
        most = int(self._law().extremes()[1][row])
        if count * most > _MOST_CONVOLVED:
            self._fail(row, "its p-value cannot be computed to full accuracy within the limit on work")
            return np.nan
        # `law` holds the counts that are not yet in the upper tail, and `beyond` the chance of the others.
        size, law, beyond = count + (not upper), np.zeros(1), -np.inf
        for factor in self._law().log_factors(row):
            total = np.full(len(law) + len(factor) - 1, -np.inf)
            for shift, log_chance in enumerate(factor):
                total[shift : shift + len(law)] = np.logaddexp(total[shift : shift + len(law)], law + log_chance)
            law, beyond = total[:size], np.logaddexp.reduce(total[size:], initial=beyond)
        return min(0.0, float(beyond if upper else np.logaddexp.reduce(law)))
