"""The size of each pattern's minimal chain, and its drawing."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from spatt import limits
from spatt.analysis.options import PatternOptions, checked, thread_count
from spatt.analysis.rows import named_patterns, on_both_strands
from spatt.errors import LimitError, SpattWarning, UsageError
from spatt.patterns.families import spell
from spatt.patterns.pattern import Pattern
from spatt.pmc.chain import PatternChain
from spatt.pmc.free_chain import chain_after_contexts
from spatt.report.dot import dot_lines
from spatt.report.table import INTEGER, TEXT, Table, column
from spatt.sequences.alphabet import parse_alphabet
from spatt.workers import ordered_map

if TYPE_CHECKING:
    from typing_extensions import Unpack


class AutomatonOptions(PatternOptions, total=False):
    alphabet: str
    order: int
    renewal: bool
    max_states: int
    threads: int


def automaton(**options: Unpack[AutomatonOptions]) -> Table:
    """The states that each pattern's chain can be in after `order` letters or more; nan past the limit, in a list."""
    job = _Job(options)

    def sizes(pattern: Pattern) -> tuple[int, int] | str:
        try:
            chain = job.chain(pattern)
        except LimitError as error:
            return str(error)
        return chain.size, int(np.count_nonzero(chain.marks))

    found = list(ordered_map(sizes, job.patterns, job.threads))
    failures = [each for each in found if isinstance(each, str)]
    for why in failures:
        if len(found) == 1:
            raise LimitError(why)
        warnings.warn(f"{why}; its sizes are NA", SpattWarning, stacklevel=2)
    numbers = np.transpose([(np.nan, np.nan) if isinstance(each, str) else each for each in found])
    table = Table({"pattern": column([pattern.label for pattern in job.patterns], TEXT)})
    table["states"], table["final_states"] = (column(each, "%.0f" if failures else INTEGER) for each in numbers)
    if any(pattern.name is not None for pattern in job.patterns):
        table["name"] = column([pattern.name or "" for pattern in job.patterns], TEXT)
    return table


def automaton_dot(**options: Unpack[AutomatonOptions]) -> Iterator[str]:
    """The lines of a Graphviz graph for each pattern. First states are grey, and final ones have a double border."""
    job = _Job(options)
    letters = job.alphabet.letters
    for pattern in job.patterns:
        chain = job.chain(pattern)
        words = spell(np.arange(len(letters) ** job.order), len(letters), job.order)
        # The starts that open a record come last, if the pattern tells them apart.
        texts = [anchor + "".join(letters[code] for code in word) for anchor in ("", "<") for word in words]
        starts = list(zip(chain.start_states.tolist(), texts, strict=False))
        title = pattern.label if pattern.name is None else f"{pattern.name}: {pattern.label}"
        yield from dot_lines(title, letters, chain.successors[chain.groups], chain.marks > 0, starts)


class _Job:
    def __init__(self, options: AutomatonOptions) -> None:
        given: Any = checked(options, AutomatonOptions)
        order = given.get("order", 1)
        if not isinstance(order, int) or order < -1:
            raise UsageError(f"-m {order} is not an order for automaton, which fits nothing; give a number from -1 up")
        self.order, self.threads = max(order, 0), thread_count(given)
        self.alphabet = parse_alphabet(given.get("alphabet", "dna"))
        self.patterns = named_patterns(given, self.alphabet)
        if on_both_strands(given, self.alphabet):
            self.patterns = [pattern.on_both_strands(self.alphabet) for pattern in self.patterns]
        self._renewal, self._max_states = given.get("renewal", False), given.get("max_states", limits.STATES)

    def chain(self, pattern: Pattern) -> PatternChain:
        try:
            return chain_after_contexts(pattern, self.alphabet.size, self.order, self._renewal, self._max_states)
        except LimitError as error:
            raise LimitError(f"pattern {pattern.label!r}: {error}") from None
