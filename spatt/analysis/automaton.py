"""The size of each pattern's minimal chain, and its drawing."""

import warnings
from collections.abc import Iterator

import numpy as np

from spatt import limits
from spatt.analysis.pipeline.job import AlphabetOptions, Job, PatternOptions, RenewalOptions, StateOptions
from spatt.analysis.pipeline.patterns import as_counted, typed_patterns
from spatt.errors import LimitError, SpattWarning
from spatt.options import option
from spatt.patterns.families import spell
from spatt.patterns.pattern import Pattern
from spatt.pmc.automaton.chain import PatternChain
from spatt.pmc.automaton.free_chain import chain_after_contexts
from spatt.report.dot import dot_lines
from spatt.report.table import INTEGER, TEXT, Table, column
from spatt.sequences.alphabet import parse_alphabet
from spatt.workers import ordered_map


class AutomatonJob(AlphabetOptions, PatternOptions, RenewalOptions, StateOptions, Job):
    """Each pattern's chain after `order` letters or more. In a list, the sizes of one past the limit are nan."""

    order: int = option(1, "Markov order (default 1).", "-m --order", "M", least=-1)


def automaton(job: AutomatonJob) -> Table:
    patterns = _patterns(job)

    def sizes(pattern: Pattern) -> tuple[int, int] | str:
        try:
            chain = _chain(job, pattern)
        except LimitError as error:
            return str(error)
        return chain.size, int(np.count_nonzero(chain.marks))

    found = list(ordered_map(sizes, patterns, job.workers))
    failures = [each for each in found if isinstance(each, str)]
    for why in failures:
        if len(found) == 1:
            raise LimitError(why)
        warnings.warn(f"{why}; its sizes are NA", SpattWarning, stacklevel=2)
    numbers = np.transpose([(np.nan, np.nan) if isinstance(each, str) else each for each in found])
    table = Table({"pattern": column([pattern.label for pattern in patterns], TEXT)})
    table["states"], table["final_states"] = (column(each, "%.0f" if failures else INTEGER) for each in numbers)
    if any(pattern.name is not None for pattern in patterns):
        table["name"] = column([pattern.name or "" for pattern in patterns], TEXT)
    return table


def automaton_dot(job: AutomatonJob) -> Iterator[str]:
    """The lines of a Graphviz graph for each pattern. First states are grey, and final ones have a double border."""
    letters, order = parse_alphabet(job.alphabet).letters, max(job.order, 0)
    for pattern in _patterns(job):
        chain = _chain(job, pattern)
        words = spell(np.arange(len(letters) ** order), len(letters), order)
        # The starts that open a record come last, if the pattern tells them apart.
        texts = [anchor + "".join(letters[code] for code in word) for anchor in ("", "<") for word in words]
        starts = list(zip(chain.start_states.tolist(), texts, strict=False))
        title = pattern.label if pattern.name is None else f"{pattern.name}: {pattern.label}"
        yield from dot_lines(title, letters, chain.successors[chain.groups], chain.marks > 0, starts)


def _patterns(job: AutomatonJob) -> list[Pattern]:
    alphabet = parse_alphabet(job.alphabet)
    return as_counted(typed_patterns(job, alphabet), job, alphabet)


def _chain(job: AutomatonJob, pattern: Pattern) -> PatternChain:
    letters, max_states = parse_alphabet(job.alphabet).size, job.max_states or limits.STATES
    try:
        return chain_after_contexts(pattern, letters, max(job.order, 0), job.renewal, max_states)
    except LimitError as error:
        raise LimitError(f"pattern {pattern.label!r}: {error}") from None
