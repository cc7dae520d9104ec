"""`spatt conditional`: tails among the sequences that have the same first letters and (m+1)-letter words."""

from collections.abc import Iterator
from itertools import combinations, product
from math import prod

import numpy as np

from spatt import limits
from spatt.arrays import Floats, Ints
from spatt.errors import LimitError
from spatt.methods.judgement import UPPER_FROM, Judgement, Method, Scope, Tail
from spatt.methods.shuffle_sites import judge_site
from spatt.methods.shuffle_words import judge_words
from spatt.patterns.families import WordFamilies, spell
from spatt.patterns.pattern import Pattern
from spatt.pmc.null import CountLaws, Null
from spatt.pmc.shuffle.graph import WordGraph, word_graphs
from spatt.pmc.words.word_laws import WordLaws

_GREEN_CELLS = 3 << 20  # a bound on the memory of all threads' batches


def _batches(null: Null, families: WordFamilies, threads: int) -> Iterator[CountLaws]:
    graphs, rows = _graphs(null, families.length), len(families.words)
    vertices = (1 + (families.partners is not None)) * null.rules.phases * (families.length - null.background.order + 1)
    step = max(1, _GREEN_CELLS // max(1, threads * len(graphs) * vertices**2))
    # A larger graph's Green's function is found anew for each batch.
    step = min(step, max(256, -(-rows // (8 * threads if all(graph.is_inverted for graph in graphs) else threads))))
    for first in range(0, rows, step):
        yield WordLaws(null, families.take(slice(first, first + step)), None, None)


def _graphs(null: Null, length: int) -> tuple[WordGraph, ...]:
    return null.shared(word_graphs)(length)


def _judge(laws: CountLaws, observed: Ints, tail: Tail) -> Judgement:
    ratios = np.full(len(observed), {"both": UPPER_FROM, "over": 0.0, "under": np.inf}[tail])
    try:
        return judged(laws, observed, ratios)
    except LimitError as error:
        laws.failures.append(error)
        return Judgement(np.full(len(observed), np.nan), np.full(len(observed), np.nan), observed > 0)


def judged(laws: CountLaws, counts: Ints, ratios: Floats) -> Judgement:
    """A count takes its upper tail if it is at least its ratio × the mean. A pattern takes any number of counts."""
    null, families = laws.null, laws.families
    pattern = next(laws.patterns())
    if families is None and pattern.sites is None and (branches := tuple(pattern.branches)) in null.sites:
        found = judge_site(branches, null.sites[branches], null.rules.phase, counts, ratios)
    elif laws.longest <= null.background.order + 1:
        found = Judgement(counts.astype(float), np.zeros(len(counts)), ratios < np.inf)
    elif not (graphs := _graphs(null, laws.longest)):  # no segment has room for a word
        found = Judgement(np.zeros(len(counts)), np.zeros(len(counts)), ratios < np.inf)
    else:
        words = _words_of(pattern, null.alphabet.size)[None] if families is None else _spelt(families)
        found = judge_words([(graph, words) for graph in graphs], null.rules.phase, counts, ratios)
    for row in np.flatnonzero(np.isnan(found.log_pvalue[: laws.rows])).tolist():
        label = (pattern if families is None else families.pattern(row)).label
        has_mean = not np.isnan(found.expected[row])
        why = "its tail is not sure to 0.01" if has_mean else "it is too long, or its words overlap in too many ways"
        laws.failures.append(LimitError(f"pattern {label!r}: {why}; use spatt exact"))
    return found


def _spelt(families: WordFamilies) -> Ints:
    """As [row, word, place], with -1 for a palindrome's partner."""
    members = [families.words] if families.partners is None else [families.words, families.partners]
    words = np.stack([spell(each, families.alphabet.size, families.length) for each in members], axis=1).astype(
        np.int64
    )
    words[members[0] == members[-1], 1:] = -1
    return words


def _words_of(pattern: Pattern, letters: int) -> Ints:
    """As [word, place]."""
    if pattern.is_anchored or pattern.shortest < pattern.longest:
        raise LimitError(f"pattern {pattern.label!r} has several lengths, or < or >; use spatt exact")
    too_many = LimitError(
        f"pattern {pattern.label!r} has more words than the limit of {limits.CLUSTER_WORDS}; "
        "use spatt exact or gaussian --variance conditional, or -m max for a site with wildcards"
    )
    words: dict[tuple[int, ...], None] = {}
    for branch in pattern.branches:
        classes = [[code for code in range(letters) if each.letters >> code & 1] for each in branch.positions]
        for free in combinations(range(len(classes)), min(pattern.mismatches, len(classes))):
            choices = [range(letters) if place in free else each for place, each in enumerate(classes)]
            if prod(map(len, choices)) > limits.CLUSTER_WORDS:
                raise too_many
            words |= dict.fromkeys(product(*choices))
            if len(words) > limits.CLUSTER_WORDS:
                raise too_many
    return np.array(list(words))


SHUFFLE = Method(
    Scope(
        "conditional",
        frozenset({"circular", "phases", "phase", "order=auto", "order=max", "start=observed", "fit=file", "fit=gc"})
        | {"fit=all", "fit=auto", "several lengths", "< or >"},
        cures={"start": "it keeps each segment's first letters; leave out --start"},
        fixes_counts=True,
        takes_sites=True,
    ),
    _judge,
    batches=_batches,
)
