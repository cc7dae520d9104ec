"""From the options and the counts to a background."""

import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import cache

import numpy as np

from spatt import limits
from spatt.counting.rules import Rules
from spatt.counting.runs import RunCollector
from spatt.counting.words import WordCounts
from spatt.errors import DataError, LimitError, NothingUsable, SpattWarning, UsageError
from spatt.io.files import FilePath, label
from spatt.models.background import Layout
from spatt.models.fit.choice import USUAL_GENOME_SPREAD, Choice, ends_matter, gc_is_mixed, may_be_one_genome
from spatt.models.fit.models import Counted, Models, check_words, fitted_model, uniform
from spatt.models.fit.samples import CELLS, FEWEST_BINS, ContextCounts, pooled, tallied
from spatt.models.heterogeneous.gc import GcCensus, GcLayout, gc_codes
from spatt.models.heterogeneous.layouts import Label, Partition, lay_out, survey
from spatt.models.heterogeneous.pieces import read_pieces
from spatt.models.model import Model
from spatt.models.options import ModelOptions
from spatt.sequences.alphabet import Alphabet
from spatt.sequences.blocks import Block
from spatt.sequences.sources import Source

Reader = Callable[[Sequence[Source], int], Iterable[Block]]

# -m auto looks at tables of at most the first size, and at those up to the second even if no row can use them.
_AUTO_WORDS = 4**11
_CHEAP_WORDS = 4**6
ANY_ORDER = 100  # the `highest_order` of a fit that judges no row


class Fitter:
    """What a run knows of its model before it reads the input. Several threads may fit units at once.

    A `preset` model does not depend on the input's letters. If `own_pass`, a model has several chains, and a first
    look at a unit finds which draws what.
    """

    def __init__(
        self, options: ModelOptions, alphabet: Alphabet, highest_order: int, read: Reader, choice: Choice | None = None
    ) -> None:
        """`highest_order` is the highest that the default, auto or max can judge a row at."""
        if options.symmetric and alphabet.complement is None:
            raise UsageError(f"--symmetric needs an alphabet with a complement, and {alphabet.name} has none")
        self.options, self.alphabet, self.phases, self.choice = options, alphabet, options.phases, choice or Choice()
        pieces = None if options.pieces is None else read_pieces(options.pieces)
        fit = None if options.fit in ("auto", "all") else options.fit
        self.partition = Partition(fit, (), pieces, options.drift or None)
        if fit == "gc" and not gc_codes(alphabet):
            raise UsageError(f"--fit gc needs an alphabet that tells G and C from A and T, and {alphabet.name} cannot")
        self.order = -1  # the highest that is fitted on the input
        self._highest_order = highest_order
        self._names_seen: set[str] = set()
        self._warned: set[str] = set()
        self.preset: Models | None = None
        self.elsewhere: Counted | None = None  # the words of --background
        if options.model_file is not None:
            self.preset = _fixed(self._load(options.model_file))
        elif options.order == -1:
            self.preset = _fixed(uniform(alphabet, self.phases))
        else:
            self.order = self._counted_order()
            limits.check_power(
                "transitions", alphabet.size, self.order + 1, limits.TRANSITIONS, "lower -m", self.phases
            )
            if options.background:
                self.elsewhere = counted = self.count(read(options.background, self.word_length - 1), self.order)
                self.preset, self.partition, self.order = self.fit(counted, on_input=False), counted.partition, -1
        self.own_pass, self.needs_names = not self.partition.is_uniform, self.partition.needs_names

    @property
    def model_order(self) -> int:
        """The highest of the model, wherever it comes from."""
        return self.order if self.preset is None else self.preset.order

    @property
    def word_length(self) -> int:
        """Of the words to count for a fit, if any. Ends show in 2-letter words even at order 0."""
        return self.order + 1 + (self.order == 0 and self._may_fit_ends)

    @property
    def _may_fit_ends(self) -> bool:
        return self.preset is None and self.choice.start in ("auto", "fitted")

    @property
    def stored_features(self) -> list[str]:
        """The options that the model of -U was fitted with, as far as they decide what can use it."""
        fit, _, pieces, drift = self.partition
        held = {f"fit={fit}": fit, "pieces": pieces, "drift": drift} if self.options.model_file else {}
        return [feature for feature, value in held.items() if value]

    def require_single_table(self, option: str) -> None:
        """Refuse an `option` that writes SPatt's or MEME's format if the model will not fit in it."""
        if self.phases > 1 or not self.partition.is_uniform or self.choice.start == "fitted":
            raise UsageError(
                f"{option} holds one table, and a model with --phases, --fit, --pieces, --drift or ends has more; "
                "use `spatt model --save` without --as"
            )

    def pooled(self, words: WordCounts | None) -> Counted:
        """What `fit` takes, under one chain."""
        if self.preset is not None:
            return Counted(self.preset.counts, self.preset.order)
        assert words is not None
        return Counted(pooled(words), self.order)

    def from_blocks(self, blocks: Iterable[Block]) -> Models:
        return self.preset if self.preset and self.partition.is_uniform else self.fit(self.training_counts(blocks))

    def training_counts(self, blocks: Iterable[Block], is_whole_input: bool = True) -> Counted:
        """What `fit` takes; for a preset model, only the layout. After the last of several units, call `finish`."""
        if self.preset is None:
            return self.count(blocks, self.order, is_whole_input)
        return Counted(self.preset.counts, self.preset.order, self._lay_out(blocks, self.partition, is_whole_input)[0])

    def finish(self) -> None:
        """Refuse pieces on records that no unit had. Those that a model file holds may be on any."""
        if self.options.pieces is not None and self.partition.pieces is not None:
            self.partition.pieces.check_records(self._names_seen)

    def count(self, blocks: Iterable[Block], order: int, is_whole_input: bool = True) -> Counted:
        """The words of `blocks`, by chain, and their segments."""
        from spatt.sequences.spool import Spool

        census, counted = self.census(), None
        if census is not None or not self.partition.is_uniform:
            blocks = blocks if isinstance(blocks, Spool) else Spool(blocks)
        if not self.partition.is_uniform:
            counted = self._by_chain(blocks, order, self.partition, None, is_whole_input)
        elif census is not None:
            for block in blocks:
                census.add(block)
            counted = self.by_gc(census, lambda: blocks, order)
        collector = RunCollector(
            self.alphabet.size, 0, Rules(phases=self.phases), (counted.layout if counted else Layout()).places
        )
        words = (
            WordCounts(self.alphabet.size, max(order, self._may_fit_ends) + 1, self.phases) if counted is None else None
        )
        for block in blocks if words or self._may_fit_ends else ():
            if words is not None:
                words.add(block)
            if self._may_fit_ends:
                collector.add(block)
        counted = counted if words is None else Counted(pooled(words), order)
        assert counted is not None
        return counted._replace(runs=collector.runs())

    def census(self) -> GcCensus | None:
        """If --fit auto has a choice to make: what must see every block for `by_gc`."""
        chooses = self.choice.gc and self.preset is None and gc_codes(self.alphabet)
        return GcCensus(self.alphabet) if chooses else None

    def by_gc(
        self, census: GcCensus, again: Callable[[], Iterable[Block]], order: int, lowest: int = 1
    ) -> Counted | None:
        """The counts by bin of GC, if --fit auto chooses those. `again` gives the blocks, to be read several times.

        Unless -m is a number, the choice is that of the `lowest` order.
        """
        asked = self.options.order
        if not gc_is_mixed(census, asked if isinstance(asked, int) else lowest):
            return None
        _, mean, variance = census.spread()
        finding = f"the records differ in GC content ({mean:.0%} ± {math.sqrt(variance):.0%})"
        try:
            if may_be_one_genome(census):
                if variance < USUAL_GENOME_SPREAD**2:
                    return None
                why = "they are taken for one genome; if they are several, give --fit gc"
            elif self.choice.against_gc is None:
                return self._by_chain(again(), order, Partition("gc"), census, False)
            else:
                why = f"{self.choice.against_gc} cannot take --fit gc"
        except (LimitError, DataError) as error:
            why = f"--fit gc fails: {error}"
        self.warn_once(f"{finding}, so one chain makes GC-rich and AT-rich words look exceptional; but {why}")
        return None

    def fit(self, counted: Counted, on_input: bool = True) -> Models:
        if self.preset is not None:
            return Models(self.preset.order, False, counted, self.preset.model)
        order = counted.highest_order
        is_needed = isinstance(self.options.order, int) or (not on_input and self.options.order != "auto")
        check_words(counted, order if is_needed else 0, self.alphabet, on_input)
        if self.options.order == "auto":
            from spatt.models.fit.selection import best, candidates

            order = best(candidates(counted.samples, order, self.options, self.alphabet)).order
            order = min(order, self._highest_order) if on_input else order
        return Models(order, on_input, counted, cache(lambda order: self.model(counted, order, self.options)))

    def model(self, counted: Counted, order: int, options: ModelOptions) -> Model:
        """With fitted ends if they are asked for, or if --start auto finds that the stationary chain would mislead."""
        model, start, runs = fitted_model(counted, order, options, self.alphabet), self.choice.start, counted.runs
        if (
            runs is None
            or start not in ("auto", "fitted")
            or (start == "auto" and not ends_matter(model, counted, options, self.alphabet))
        ):
            return model
        try:
            if self.choice.against_ends is None:
                from spatt.models.ends.fitting import with_ends

                return with_ends(model, counted.samples, runs, options, self.alphabet)
            why = f"{self.choice.against_ends} cannot take --start fitted"
        except LimitError as error:
            if start == "fitted":
                raise
            why = str(error)
        self.warn_once(
            f"the segments begin or end unlike the rest, so a stationary chain misjudges some words; but {why}"
        )
        return model

    def warn_once(self, text: str) -> None:
        """Once in a run, however many units differ in their numbers."""
        if (cause := text.rpartition("; but ")[2]) not in self._warned:
            self._warned.add(cause)
            warnings.warn(text, SpattWarning, stacklevel=3)

    def _by_chain(
        self, blocks: Iterable[Block], order: int, partition: Partition, census: GcCensus | None, is_whole_input: bool
    ) -> Counted:
        letters = self.alphabet.size
        if partition.fit == "record":  # before their names fill the memory
            records = max((block.record + len(block.names) for block in blocks), default=1) * self.phases
            length = 1 if self.options.order == "auto" else order + 1
            limits.check_power("counts", letters, length, limits.TRANSITIONS, "lower -m, or use --fit gc", records)
        layout, labels, partition = self._lay_out(blocks, partition, is_whole_input, census)
        if self.options.order == "auto" and self.preset is None:
            copies = len(labels) * self.phases * (FEWEST_BINS if layout.drifts else 1)
            order = min(order, _order_with(16 * CELLS // copies, letters))
        counts = tallied(blocks, layout, len(labels), letters, self.phases, max(order, self._may_fit_ends))
        return Counted(counts, order, layout, labels, partition)

    def _counted_order(self) -> int:
        order, highest = self.options.order, self._highest_order
        if isinstance(order, int):
            return order
        if order == "max":
            return highest
        if order is None:
            return 1 if self.options.background else min(1, highest)
        most, cheap = (_order_with(words // self.phases, self.alphabet.size) for words in (_AUTO_WORDS, _CHEAP_WORDS))
        return most if self.options.background else min(most, max(highest, cheap))

    def _load(self, path: FilePath) -> Model:
        from spatt.models.formats.reading import read_model

        order = self.options.order
        model = read_model(path, self.alphabet, order if isinstance(order, int) else None)
        if order not in (None, model.order):
            raise UsageError(f"{label(path)} holds a model of order {model.order}; leave out -m {order}")
        if self.phases not in (1, model.phases):
            raise UsageError(f"{label(path)} holds a model of {model.phases} phase(s); leave out --phases")
        if self.partition.pieces is not None:
            if model.partition.pieces is None:
                raise UsageError(f"{label(path)} holds no model for each label; leave out -U or --pieces")
            model = model._replace(partition=model.partition._replace(pieces=self.partition.pieces))
        model = self._as_far_as_taken(model, label(path))
        self.phases, self.partition = model.phases, model.partition
        return model

    def _as_far_as_taken(self, model: Model, source: str) -> Model:
        """A stored model, less what auto chose for it and this run cannot take or does not want."""
        _, start, against_gc, against_ends = self.choice
        if model.pooled is not None and (against_gc or self.options.fit == "all"):
            if self.options.fit != "all":
                self.warn_once(f"{source} has a chain for each bin of GC; but {against_gc} takes its one chain for all")
            model = Model(model.order, model.kind, model.parameters // len(model.chains), [model.pooled])
        if start == "fitted" and not model.ends:
            raise UsageError(f"{source} holds no fitted ends; save it with --start fitted, or leave that out")
        if model.ends and start == "auto" and against_ends:
            self.warn_once(f"{source} has fitted ends; but {against_ends} takes its stationary chain")
        return model if start in ("auto", "fitted") and not against_ends else model._replace(ends=())

    def _lay_out(
        self, blocks: Iterable[Block], partition: Partition, is_whole_input: bool, census: GcCensus | None = None
    ) -> tuple[Layout, Sequence[Label], Partition]:
        known = None if self.preset is None else self.preset.model(self.preset.order).labels
        if partition.fit == "gc":
            if census is None:
                census = GcCensus(self.alphabet)
                for block in blocks:
                    census.add(block)
            if not census.spread()[0]:
                raise NothingUsable(f"the sequences have no letter of {self.alphabet.name}")
            partition = partition if known else partition._replace(gc_bounds=census.bounds())
            bins = [(str(index + 1), "") for index in range(len(partition.gc_bounds) + 1)]
            if partition.pieces is None and partition.drift is None and set(bins) <= set(labels := known or bins):
                return GcLayout(census, partition.gc_bounds, np.array([*map(labels.index, bins)])), labels, partition
        records = survey(blocks, self.alphabet, partition)
        if partition.pieces is not None:
            self._names_seen.update(name for name in records.names if name in partition.pieces.of_record)
            if is_whole_input:
                self.finish()
        if not records.letters.any():
            raise NothingUsable(f"the sequences have no letter of {self.alphabet.name}")
        if known and partition.drift and (records.offset or not records.is_closed):
            raise UsageError("a given drifting model spans whole records; leave out --window, or fit it in each one")
        if known and partition.pieces is not None and is_whole_input and not self._names_seen:
            partition.pieces.check_records(self._names_seen)
        return *lay_out(records, partition, known), partition


def _fixed(model: Model) -> Models:
    return Models(model.order, False, Counted(lambda _: ContextCounts(np.zeros(0)), model.order), lambda _: model)


def _order_with(words: int, letters: int) -> int:
    """The highest order that has at most so many words of one more letter, and at least 0."""
    return max(int(math.log(max(words, 1), letters) + 1e-9) - 1, 0)
