"""Models of several orders and kinds, judged on the same positions."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

from spatt.errors import UsageError
from spatt.models.fit.choice import Choice
from spatt.models.fit.fitting import ANY_ORDER, Fitter, Reader
from spatt.models.fit.models import Counted, check_words, fitted_model, uniform
from spatt.models.fit.selection import Quality, candidates, fitted_quality, log_likelihood, ratio_test
from spatt.models.model import Model, terms_of
from spatt.models.options import Kind, ModelOptions
from spatt.sequences.alphabet import Alphabet
from spatt.sequences.blocks import Block


class ModelComparison:
    """Without `orders` or `kinds`, those of the options. Models from -U or --background are judged, not fitted."""

    def __init__(
        self,
        options: ModelOptions,
        orders: Sequence[int],
        kinds: Sequence[Kind],
        alphabet: Alphabet,
        read: Reader,
        choice: Choice,
    ) -> None:
        self._orders, self._kinds = sorted(set(orders)), list(dict.fromkeys(kinds or [options.kind]))
        options = options.part(ModelOptions, order=self._orders[-1]) if orders else options
        if options.model_file is not None and len(self._orders) > 1:
            raise UsageError("-U gives one model and its order; leave out -m, or compare orders with --background")
        self.fitter = Fitter(options.part(ModelOptions, kind=self._kinds[0]), alphabet, ANY_ORDER, read, choice)
        preset, elsewhere = self.fitter.preset, self.fitter.elsewhere
        self._order = self.fitter.order
        if preset is not None:
            self._order = max(preset.order, 0)
        if elsewhere is not None and options.order == "auto":
            self._orders = sorted({quality.order for quality in self._candidates(elsewhere)})
            self._order = self._orders[-1]

    @property
    def history(self) -> int:
        return max(self._order, 1)

    def count(self, blocks: Iterable[Block], is_whole_input: bool = True) -> Counted:
        return self.fitter.count(blocks, self._order, is_whole_input)

    def qualities(self, counted: Counted) -> list[Quality]:
        """By kind, then by order."""
        options, alphabet, preset = self.fitter.options, self.fitter.alphabet, self.fitter.preset
        if options.order == "auto" and preset is None:
            check_words(counted, 0, alphabet)
            return self._candidates(counted)
        check_words(counted, counted.highest_order, alphabet)
        sample = counted.samples(counted.highest_order)
        orders = self._orders or [counted.highest_order if preset is None else preset.order]
        found = []
        for kind in self._kinds:
            for order in orders:
                if preset is None:
                    found.append(fitted_quality(sample, order, options.part(ModelOptions, kind=kind), alphabet))
                else:
                    model, own = self.model(counted, order, kind), sample.lowered(max(order, 0))
                    chains = range(len(own.counts))
                    tables = [terms_of(model.chains[chain % len(model.chains)]) for chain in chains]
                    total = sum(log_likelihood(tables[chain], own.of_chain(chain)) for chain in chains)
                    found.append(Quality(order, model.kind, model.parameters, total, sample.counts.sum()))
        return list(dict.fromkeys(found))

    def ratio_tests(self, qualities: Sequence[Quality]) -> list[float]:
        """Each row against the one above, where that is a special case of it and both maximise this likelihood."""
        tests = [math.nan]
        for above, row in pairwise(qualities):
            is_nested = row.kind in ("full", "mtd") and (above.kind == row.kind or above.order < 0)
            tests.append(ratio_test(above, row) if is_nested and self.fitter.preset is None else math.nan)
        return tests[: len(qualities)]

    def model(self, counted: Counted | None, order: int, kind: Kind) -> Model:
        """As the statistics would fit it: on every position that its own order allows."""
        fitter = self.fitter
        if fitter.preset is not None and fitter.elsewhere is None:
            return fitter.preset.model(order)
        if order < 0:
            return uniform(fitter.alphabet, fitter.phases)
        counted = fitter.elsewhere or counted
        assert counted is not None
        options = fitter.options.part(ModelOptions, kind=kind)
        model = fitter.model(counted, order, options)
        if model.partition.fit != "gc" or options.fit != "auto":
            return model
        counts = counted.samples
        summed = Counted(lambda order: counts(order).changed(lambda table: table.sum(axis=0)[None]), order)
        (pooled,) = fitted_model(summed, order, options, fitter.alphabet).chains
        return model._replace(pooled=pooled)

    def _candidates(self, counted: Counted) -> list[Quality]:
        options, alphabet = self.fitter.options, self.fitter.alphabet
        return [
            quality
            for kind in self._kinds
            for quality in candidates(
                counted.samples, counted.highest_order, options.part(ModelOptions, kind=kind), alphabet
            )
        ]
