"""The Markov order that each row is judged at."""

import warnings
from collections.abc import Sequence

import numpy as np

from spatt import limits
from spatt.analysis.pipeline.rows import RowSet
from spatt.analysis.pipeline.tally import Consumer
from spatt.arrays import Ints
from spatt.errors import SpattWarning, UsageError
from spatt.methods.judgement import Scope
from spatt.models.fit.models import Counted, Models
from spatt.models.options import ModelOptions
from spatt.patterns.pattern import Branch, Pattern

# Bounds, on both strands together: a `SiteCounter` has a bit for each letter, and a table for each set of branches.
_SITE_LETTERS, _SITE_BRANCHES = 64, 8
_CONTEXTS_IN_A_LONG_LIST = 4**8  # measured: with more, one site takes seconds, and all enzymes gigabytes


class Orders:
    """A set of words has one order, and a set of patterns one for each.

    Under -m max, some patterns get no chain of their own order, and one of order 0 stands in. They are the `refused`,
    by their number in the table, and, for a method that `takes_sites`, those with wildcards, whose `sites` are counted.
    """

    def __init__(self, rows: Sequence[RowSet], model: ModelOptions, letters: int, scope: Scope) -> None:
        self._rows, self._asked = rows, model.order
        self._by_default = model.order is None and model.model_file is None
        self._own = [each.shortest - 2 for each in rows]  # the highest that does not already hold a row's count
        self.refused: dict[int, UsageError] = {}
        self.sites: list[tuple[Branch, ...]] = []
        if model.order == "max":
            self._set_patterns_aside(letters, model.phases, scope)
        self.to_fit, self.highest = model, max(0, *(int(np.max(orders)) for orders in self._own))
        self.lowest = max(0, min(int(np.min(each.shortest)) for each in rows) - 2) if model.order == "max" else 1
        # The fitter knows one default order. For others it keeps every order, as it does for max.
        if self._by_default and any(each.default_order != 1 for each in rows):
            self.to_fit, self.highest = model.part(ModelOptions, order="max"), max(each.default_order for each in rows)

    def under(self, models: Models) -> list[int | Ints]:
        if self._asked == "max":
            return self._own
        orders = [each.default_order if self._by_default else models.order for each in self._rows]
        if not models.fitted_on_input or isinstance(self._asked, int):
            return list(orders)
        return list(map(np.minimum, self._own, orders))

    def shown(self, orders: list[int | Ints]) -> list[int | Ints]:
        """For the column `order`, in place of those that `under` gave."""
        return [each.shortest - 2 for each in self._rows] if self._asked == "max" else orders

    def count_sites(
        self, consumers: list[Consumer], letters: int, phases: int, counted: Counted | None
    ) -> dict[tuple[Branch, ...], Ints]:
        """Add a consumer that will fill these tables."""
        if not self.sites:
            return {}
        from spatt.counting.sites import SiteCounter

        chains_in = counted.layout.chains_in if counted and len(counted.labels) > 1 else None
        counter = SiteCounter(self.sites, letters, phases, len(counted.labels) if counted else 1, chains_in)
        consumers.append((counter.add, True))
        return counter.tables

    def warn_if_counts_are_held(self) -> None:
        """For a model that is fitted on the sequences that it judges."""
        if isinstance(self._asked, int) and min(np.min(each.longest) for each in self._rows) <= self._asked + 1:
            message = (
                f"a model of order {self._asked} fitted on these sequences already holds the counts of patterns "
                f"of up to {self._asked + 1} letters; lower -m to test them"
            )
            warnings.warn(message, SpattWarning, stacklevel=2)

    def _set_patterns_aside(self, letters: int, phases: int, scope: Scope) -> None:
        first = 0
        for each, orders in zip(self._rows, self._own, strict=True):
            if each.families is not None and each.families.gap:
                raise UsageError("-m max has no meaning for dyads, which have gaps; give -m a number")
            for row, pattern in enumerate(each.patterns):
                assert not isinstance(orders, int)
                is_site = scope.takes_sites and pattern.has_wildcard(letters)
                needs_chain = not (is_site and scope.fixes_counts)
                if is_site and not _site_fault(pattern):
                    self.sites.append(tuple(pattern.branches))
                if why := _chain_fault(pattern, letters, phases, each.size) if needs_chain else _site_fault(pattern):
                    message = f"-m max cannot take {pattern.label!r}, which has {why}; give -m a number"
                    self.refused[first + row] = UsageError(message)
                if why or not needs_chain:
                    orders[row] = 0
            first += each.size
        if len(self.refused) == first and not any(each.unlisted for each in self._rows):
            raise self.refused[0]


def _chain_fault(pattern: Pattern, letters: int, phases: int, listed: int) -> str | None:
    if pattern.shortest != pattern.longest:
        return "several lengths"
    if phases * letters ** (pattern.longest - 1) > limits.TRANSITIONS:
        return f"a model of {letters}^{pattern.longest - 1} transitions, past the limit of {limits.TRANSITIONS:,}"
    is_slow = pattern.has_wildcard(letters) and phases * letters ** (pattern.longest - 2) > _CONTEXTS_IN_A_LONG_LIST
    if is_slow and listed > limits.LONG_LIST:
        return f"too high an order for a list of over {limits.LONG_LIST} patterns, though spatt conditional can"
    return None


def _site_fault(pattern: Pattern) -> str | None:
    if pattern.shortest != pattern.longest:
        return "several lengths"
    if pattern.mismatches or pattern.is_anchored:
        return "wildcards, and also mismatches, < or >"
    if pattern.longest < 2 or len(pattern.branches) > min(_SITE_BRANCHES, _SITE_LETTERS // pattern.longest):
        return f"wildcards, and one letter, or over {_SITE_BRANCHES} alternatives or {_SITE_LETTERS} letters in all"
    return None
