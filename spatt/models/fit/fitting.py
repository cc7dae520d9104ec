"""From the options and the counts to a background."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from spatt import limits
from spatt.counting.words import WordCounts
from spatt.errors import NothingUsable, UsageError
from spatt.io.files import FilePath, label
from spatt.models.background import Background, Layout
from spatt.models.fit.estimate import estimate
from spatt.models.fit.samples import CELLS, FEWEST_BINS, ContextCounts, CountsByOrder, pooled, tallied
from spatt.models.heterogeneous.gc import gc_bounds, gc_codes
from spatt.models.heterogeneous.layouts import Label, Partition, Patchwork, lay_out, survey
from spatt.models.heterogeneous.pieces import read_pieces
from spatt.models.markov import MarkovChain
from spatt.models.model import Model, chain_of
from spatt.models.options import ModelOptions
from spatt.sequences.alphabet import Alphabet
from spatt.sequences.blocks import Block
from spatt.sequences.sources import Source

Reader = Callable[[Sequence[Source], int], Iterable[Block]]

# -m auto looks at tables of at most the first size, and at those up to the second even if no row can use them.
_AUTO_WORDS = 4**11
_CHEAP_WORDS = 4**6
ANY_ORDER = 100  # the `highest_order` of a fit that judges no row


class Counted(NamedTuple):
    """A stream's words, up to an order, by the chain that draws them."""

    samples: CountsByOrder
    highest_order: int
    layout: Layout = Layout()
    labels: Sequence[Label] = (("", ""),)
    partition: Partition = Partition()


class Models:
    """One unit's models, each fitted when first asked for. One from -U, and the uniform one, have only one order."""

    def __init__(self, order: int, fitted_on_input: bool, counted: Counted, model: Callable[[int], Model]) -> None:
        self.order, self.fitted_on_input, self.model = order, fitted_on_input, model
        self.counts, self.layout = counted.samples, counted.layout
        self._backgrounds: dict[int, Background] = {}

    def words_fitted(self, order: int) -> float:
        return float(self.counts(order).counts.sum()) if order >= 0 else 0.0

    def at(self, order: int) -> Background:
        if order not in self._backgrounds:
            self._backgrounds[order] = self.model(order).over(self.layout)
        return self._backgrounds[order]


class Fitter:
    """What a run knows of its model before it reads the input. Several threads may fit units at once.

    A `preset` model does not depend on the input's letters. If `own_pass`, a model has several chains, and a first
    look at a unit finds which draws what.
    """

    def __init__(self, options: ModelOptions, alphabet: Alphabet, highest_order: int, read: Reader) -> None:
        """`highest_order` is the highest that the default, auto or max can judge a row at."""
        if options.symmetric and alphabet.complement is None:
            raise UsageError(f"--symmetric needs an alphabet with a complement, and {alphabet.name} has none")
        self.options, self.alphabet, self.phases = options, alphabet, options.phases
        pieces = None if options.pieces is None else read_pieces(options.pieces)
        self.partition = Partition(
            None if options.fit in ("auto", "all") else options.fit, (), pieces, options.drift or None
        )
        self.word_length = 0
        self._highest_order = highest_order
        self._names_seen: set[str] = set()
        self.preset: Models | None = None
        self.elsewhere: Counted | None = None  # the words of --background
        if options.model_file is not None:
            self.preset = _fixed(self._load(options.model_file))
        elif options.order == -1:
            self.preset = _fixed(uniform(alphabet, self.phases))
        else:
            self.word_length = self._counted_order() + 1
            cure = "lower -m"
            limits.check_power("transitions", alphabet.size, self.word_length, limits.TRANSITIONS, cure, self.phases)
            if options.background:
                self._fit_background(options.background, read)
        if self.partition.fit == "gc" and not gc_codes(alphabet):
            raise UsageError(f"--fit gc needs an alphabet that tells G and C from A and T, and {alphabet.name} cannot")
        self.own_pass, self.needs_names = not self.partition.is_uniform, self.partition.needs_names

    @property
    def stored_features(self) -> list[str]:
        """The options that the model of -U was fitted with, as far as they decide what can use it."""
        fit, _, pieces, drift = self.partition
        held = {f"fit={fit}": fit, "pieces": pieces, "drift": drift} if self.options.model_file else {}
        return [feature for feature, value in held.items() if value]

    def require_single_table(self, option: str) -> None:
        """Refuse an `option` that writes SPatt's or MEME's format if the model will not fit in it."""
        if self.phases > 1 or not self.partition.is_uniform:
            raise UsageError(
                f"{option} holds one table, and a model with --phases, --fit, --pieces or --drift has several; "
                "use `spatt model --save` without --as"
            )

    def from_counts(self, counts: WordCounts | None) -> Models:
        if self.preset is not None:
            return self.preset
        assert counts is not None
        return self.fit(Counted(pooled(counts), self.word_length - 1))

    def from_blocks(self, blocks: Iterable[Block]) -> Models:
        """`blocks` are read up to twice."""
        return self.preset if self.preset and self.partition.is_uniform else self.fit(self.training_counts(blocks))

    def training_counts(self, blocks: Iterable[Block], is_whole_input: bool = True) -> Counted:
        """What `fit` takes; for a preset model, only the layout. After the last of several units, call `finish`."""
        if self.preset is None:
            return self.count(blocks, self.word_length - 1, is_whole_input)
        return Counted(self.preset.counts, self.preset.order, self._lay_out(blocks, is_whole_input)[0])

    def finish(self) -> None:
        """Refuse pieces on records that no unit had. Those that a model file holds may be on any."""
        if self.options.pieces is not None and self.partition.pieces is not None:
            self.partition.pieces.check_records(self._names_seen)

    def count(self, blocks: Iterable[Block], order: int, is_whole_input: bool = True) -> Counted:
        """`blocks` are read twice if the model differs from place to place."""
        letters = self.alphabet.size
        if self.partition.is_uniform:
            return Counted(pooled(WordCounts(letters, order + 1, self.phases).add_all(blocks)), order)
        layout, labels, partition = self._lay_out(blocks, is_whole_input)
        if self.options.order == "auto" and self.preset is None:
            copies = len(labels) * self.phases * (FEWEST_BINS if layout.drifts else 1)
            order = min(order, _order_with(16 * CELLS // copies, letters))
        return Counted(
            tallied(blocks, layout, len(labels), letters, self.phases, order), order, layout, labels, partition
        )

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
        model = cache(lambda order: fitted_model(counted, order, self.options, self.alphabet))
        return Models(order, on_input, counted, model)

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

    def _fit_background(self, sources: Sequence[Source], read: Reader) -> None:
        order = self.word_length - 1
        blocks = read(sources, order)
        if not self.partition.is_uniform:
            from spatt.sequences.spool import Spool

            blocks = Spool(blocks)
        self.elsewhere = counted = self.count(blocks, order)
        self.preset, self.partition, self.word_length = self.fit(counted, on_input=False), counted.partition, 0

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
        self.phases, self.partition = model.phases, model.partition
        return model

    def _lay_out(self, blocks: Iterable[Block], is_whole_input: bool) -> tuple[Patchwork, Sequence[Label], Partition]:
        records, partition = survey(blocks, self.alphabet), self.partition
        if partition.pieces is not None:
            self._names_seen.update(name for name in records.names if name in partition.pieces.of_record)
            if is_whole_input:
                self.finish()
        if not records.letters.any():
            raise NothingUsable(f"the sequences have no letter of {self.alphabet.name}")
        if self.preset is None:
            if partition.fit == "gc":
                partition = partition._replace(gc_bounds=gc_bounds(records.letters, records.strong))
            return *lay_out(records, partition), partition
        if partition.drift and (records.offset or not records.is_closed):
            raise UsageError("a given drifting model spans whole records; leave out --window, or fit it in each one")
        if partition.pieces is not None and is_whole_input and not self._names_seen:
            partition.pieces.check_records(self._names_seen)
        return *lay_out(records, partition, self.preset.model(self.preset.order).labels), partition


def check_words(counted: Counted, order: int, alphabet: Alphabet, on_input: bool = True) -> None:
    if not counted.samples(order).counts.any():
        source = "the sequences" if on_input else "the sequences of --background"
        if counted.samples(0).counts.any():
            raise NothingUsable(f"{source} have no {order + 1} letters in a row to fit order {order} on; lower -m")
        raise NothingUsable(f"{source} have no letter of {alphabet.name} to fit a model on")


def fitted_model(counted: Counted, order: int, options: ModelOptions, alphabet: Alphabet) -> Model:
    """A chain with no word long enough takes the highest order that it has; one with no letter, all the letters."""
    samples = cache(counted.samples)
    chains, parameters = [], 0
    for chain in range(len(counted.labels)):
        lower = (samples(own_order).of_chain(chain) for own_order in range(order, -1, -1))
        sample = next((each for each in lower if each.counts.any()), None)
        terms, used = estimate(sample or samples(0).changed(lambda table: table.sum(axis=0)), options, alphabet)
        repeats = alphabet.size**order // terms.shape[2]
        chains.append(chain_of(np.tile(terms, (repeats, 1)) if repeats > 1 else terms))
        parameters += used if sample and repeats == 1 else 0
    return Model(order, options.kind, parameters, chains, counted.labels, counted.partition)


def uniform(alphabet: Alphabet, phases: int) -> Model:
    return Model(-1, "full", 0, [MarkovChain(np.full((phases, 1, alphabet.size), 1 / alphabet.size))])


def _fixed(model: Model) -> Models:
    return Models(model.order, False, Counted(lambda _: ContextCounts(np.zeros(0)), model.order), lambda _: model)


def _order_with(words: int, letters: int) -> int:
    """The highest order that has at most so many words of one more letter, and at least 0."""
    return max(int(math.log(max(words, 1), letters) + 1e-9) - 1, 0)
