"""From the options and the counts to a background."""

import os
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from spatt import limits
from spatt.counting.words import WordCounts
from spatt.errors import DataError, UsageError
from spatt.files import FilePath, label
from spatt.models.background import Background, Layout
from spatt.models.estimate import at_order, full_transitions, on_both_strands
from spatt.models.markov import MarkovChain
from spatt.models.options import ModelOptions
from spatt.models.reading import read_model
from spatt.sequences.alphabet import Alphabet
from spatt.sequences.blocks import Block

Reader = Callable[[Sequence[FilePath], int], Iterable[Block]]


class Models:
    """One unit's backgrounds, each fitted when it is first asked for."""

    def __init__(self, order: int, fitted_on_input: bool, layout: Layout, build: Callable[[int], Background]) -> None:
        self.order, self.fitted_on_input, self.layout = order, fitted_on_input, layout
        self._build = build
        self._built: dict[int, Background] = {}

    def at(self, order: int) -> Background:
        """A model from -U, and the uniform one, have only their own order."""
        if order not in self._built:
            self._built[order] = self._build(order)
        return self._built[order]


class Fitter:
    """What a run knows of its model before it reads the input."""

    def __init__(self, options: ModelOptions, alphabet: Alphabet, highest_order: int, read: Reader) -> None:
        """`highest_order` is the highest that the default, auto or max can judge a row at."""
        options.check(alphabet)
        self.options, self.alphabet, self.phases = options, alphabet, options.phases
        self.own_pass = self.needs_names = False
        self.word_length = 0
        self._given: Models | None = None
        if options.model_file is not None:
            self._given = self._load(options.model_file)
        elif options.order == -1:
            self._given = _fixed(-1, MarkovChain(np.full((self.phases, 1, alphabet.size), 1 / alphabet.size)))
        else:
            if isinstance(options.order, int):
                self._order = options.order
            elif options.order == "max":
                self._order = highest_order
            else:
                self._order = 1 if options.background else min(1, highest_order)
            length = self._order + 1
            limits.check_power("transitions", alphabet.size, length, limits.TRANSITIONS, "lower -m", self.phases)
            if options.background:
                paths = options.background
                paths = [paths] if isinstance(paths, str | os.PathLike) else paths
                counts = WordCounts(alphabet.size, length, self.phases).add_all(read(paths, length - 1))
                self._given = self._fit(counts, False)
            else:
                self.word_length = length

    def from_counts(self, counts: WordCounts | None) -> Models:
        if self._given is not None:
            return self._given
        assert counts is not None
        return self._fit(counts, True)

    def from_blocks(self, blocks: Iterable[Block]) -> Models:
        """`blocks` may be read more than once."""
        return self.from_counts(WordCounts(self.alphabet.size, self.word_length, self.phases).add_all(blocks))

    def _load(self, path: FilePath) -> Models:
        order = self.options.order
        chain = read_model(path, self.alphabet, order if isinstance(order, int) else None)
        if order not in (None, chain.order):
            raise UsageError(f"{label(path)} holds a model of order {chain.order}; leave out -m {order}")
        if self.phases not in (1, chain.phases):
            raise UsageError(f"{label(path)} holds a model of {chain.phases} phase(s); leave out --phases")
        self.phases = chain.phases
        return _fixed(chain.order, chain)

    def _fit(self, counts: WordCounts, on_input: bool) -> Models:
        needed = self._order + 1 if isinstance(self.options.order, int) or not on_input else 1
        if not counts.of_length(needed).any():
            source = "the sequences" if on_input else "the sequences of --background"
            raise DataError(
                f"{source} have no {needed} letters in a row to fit order {needed - 1} on; lower -m"
                if needed > 1
                else f"{source} have no letter of {self.alphabet.name} to fit a model on"
            )

        def build(order: int) -> Background:
            length = next(length for length in range(order + 1, 0, -1) if counts.of_length(length).any())
            table = counts.of_length(length).reshape(self.phases, -1, self.alphabet.size).astype(float)
            if self.options.symmetric and self.alphabet.complement:
                table = on_both_strands(table, self.alphabet.complement)
            table = full_transitions(table, self.options.pseudocount)
            return Background(
                order, self.phases, [MarkovChain(table if length > order else at_order(table, order))], layout
            )

        layout = Layout()
        return Models(self._order, on_input, layout, build)


def _fixed(order: int, chain: MarkovChain) -> Models:
    background = Background(chain.order, chain.phases, [chain], Layout())
    return Models(order, False, background.layout, lambda _: background)
