"""The Markov order that each row is judged at."""

import warnings
from collections.abc import Sequence

import numpy as np

from spatt.analysis.pipeline.rows import RowSet
from spatt.arrays import Ints
from spatt.errors import SpattWarning, UsageError
from spatt.models.fit.fitting import Models
from spatt.models.options import ModelOptions


class Orders:
    """A set of words has one order, and a set of patterns one for each."""

    def __init__(self, rows: Sequence[RowSet], model: ModelOptions, letters: int) -> None:
        self._rows, self._asked = rows, model.order
        self._by_default = model.order is None and model.model_file is None
        if model.order == "max":
            _refuse_loose_patterns(rows, letters)
        self._own = [each.shortest - 2 for each in rows]  # the highest that does not already hold a row's count
        self.to_fit, self.highest = model, max(0, *(int(np.max(orders)) for orders in self._own))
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

    def warn_if_counts_are_held(self) -> None:
        """For a model that is fitted on the sequences that it judges."""
        if isinstance(self._asked, int) and min(np.min(each.longest) for each in self._rows) <= self._asked + 1:
            message = (
                f"a model of order {self._asked} fitted on these sequences already holds the counts of patterns "
                f"of up to {self._asked + 1} letters; lower -m to test them"
            )
            warnings.warn(message, SpattWarning, stacklevel=2)


def _refuse_loose_patterns(rows: Sequence[RowSet], letters: int) -> None:
    for each in rows:
        if each.families is not None and each.families.gap:
            raise UsageError("-m max has no meaning for dyads, which have gaps; give -m a number")
        for pattern in each.patterns:
            if pattern.has_wildcard(letters) or pattern.shortest != pattern.longest:
                raise UsageError(
                    f"-m max has no meaning for {pattern.label!r}, with its gaps or several lengths; give a number"
                )
