"""`spatt conditional`: tails among the sequences that have the same first letters and (m+1)-letter words."""

from collections.abc import Iterator
from itertools import combinations, product
from math import prod

import numpy as np

from spatt import limits
from spatt.arrays import Floats, Ints
from spatt.errors import LimitError
from spatt.methods.judgement import UPPER_FROM, Judgement, Method, Scope, Tail
from spatt.methods.shuffle_tails import ShuffleTails
from spatt.patterns.families import WordFamilies, spell
from spatt.patterns.pattern import Branch, Pattern
from spatt.pmc.null import CountLaws, Null
from spatt.pmc.shuffle.cells import CellSum, cells_of_words
from spatt.pmc.shuffle.graph import WordGraph, word_graphs
from spatt.pmc.shuffle.marks import MarkedGraph
from spatt.pmc.words.word_laws import WordLaws

_GREEN_CELLS = 1 << 21  # a bound on a batch's memory
_GREEN_ERROR = 2e-3  # a bound on the tolerance of Green's function × how much a tail feels it
_FINEST_GREEN = 1e-8  # a guess at a tolerance that no tail feels


def _batches(null: Null, families: WordFamilies, threads: int) -> Iterator[CountLaws]:
    graphs, rows = _graphs(null, families.length), len(families.words)
    vertices = (1 + (families.partners is not None)) * null.rules.phases * (families.length - null.background.order + 1)
    step = max(1, _GREEN_CELLS // (len(graphs) * max(vertices, 1) ** 2))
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
    if tables := _site_tables(laws):
        return _judge_site(tables, null.rules.phase, counts, ratios)
    if laws.longest <= null.background.order + 1:
        return Judgement(counts.astype(float), np.zeros(len(counts)), ratios < np.inf)
    if families is None:
        words = _words_of(next(laws.patterns()), null.alphabet.size)[None]
    else:
        words = spell(families.words, null.alphabet.size, families.length).astype(np.int64)[:, None]
        if families.partners is not None:
            partners = spell(families.partners, null.alphabet.size, families.length).astype(np.int64)
            partners[families.partners == families.words] = -1
            words = np.concatenate([words, partners[:, None]], axis=1)
    found = _judge_words(_graphs(null, laws.longest), words, null.rules.phase, counts, ratios)
    for row in np.flatnonzero(np.isnan(found.log_pvalue[: laws.rows])).tolist():
        label = (next(laws.patterns()) if families is None else families.pattern(row)).label
        why = "its words overlap in too many ways" if np.isnan(found.expected[row]) else "its tail is not sure to 0.01"
        laws.failures.append(LimitError(f"pattern {label!r}: {why}; use spatt exact"))
    return found


def _judge_words(
    graphs: tuple[WordGraph, ...], words: Ints, phase: int | None, counts: Ints, ratios: Floats
) -> Judgement:
    """`words` are letters: [row, word, place]. A row that a rough Green's function leaves unsure gets a finer."""
    tolerance = min(graph.rough_tolerance for graph in graphs)
    means, logs, over = np.empty(len(counts)), np.empty(len(counts)), np.empty(len(counts), bool)
    rows = np.arange(len(counts))
    while True:
        chains = [graph.paths(words[rows] if len(words) > 1 else words, phase, tolerance) for graph in graphs]
        marked = None
        for paths in chains:
            marked = MarkedGraph(paths, marked)
        assert marked is not None
        found = ShuffleTails(marked).for_rows(counts[rows], ratios[rows], len(chains[0].edges))
        means[rows], over[rows], logs[rows], levers = found
        is_doubtful = np.isnan(logs[rows]) | (levers * tolerance > _GREEN_ERROR)
        if tolerance <= _FINEST_GREEN or not is_doubtful.any():
            break
        rows, tolerance = rows[is_doubtful], tolerance / 100

    for index in np.flatnonzero(np.isnan(logs[rows]) & ~np.isnan(means[rows])).tolist():
        if (cells := cells_of_words(chains, index if len(words) > 1 else 0)) is not None:
            # The graphs' weights move the mean. The count is moved to match, and rounded to the safe side.
            row = rows[index]
            side, moved = 1 if over[row] else -1, counts[row] + cells.mean - means[row]
            logs[row] = cells.log_tail(side * int(np.floor(side * moved + 0.01)), bool(over[row]))
    for graph in graphs:
        is_unknown = graph.may_be_one_cluster(words, np.fmax(counts, means))
        means[is_unknown] = logs[is_unknown] = np.nan
    return Judgement(means, logs, over)


def _words_of(pattern: Pattern, letters: int) -> Ints:
    """As [word, place]."""
    if pattern.is_anchored or pattern.shortest < pattern.longest:
        raise LimitError(f"pattern {pattern.label!r} has several lengths, or < or >; use spatt exact")
    too_many = LimitError(
        f"pattern {pattern.label!r} has more words than the limit of {limits.CLUSTER_WORDS}; "
        "use spatt exact or gaussian --variance conditional, or -m max for a site with wildcards"
    )
    words: set[tuple[int, ...]] = set()
    for branch in pattern.branches:
        classes = [[code for code in range(letters) if each.letters >> code & 1] for each in branch.positions]
        for free in combinations(range(len(classes)), min(pattern.mismatches, len(classes))):
            choices = [range(letters) if place in free else each for place, each in enumerate(classes)]
            if prod(map(len, choices)) > limits.CLUSTER_WORDS:
                raise too_many
            words.update(product(*choices))
            if len(words) > limits.CLUSTER_WORDS:
                raise too_many
    return np.array(sorted(words))


def _site_tables(laws: CountLaws) -> dict[Branch, Ints]:
    if laws.families is not None or not laws.null.sites:
        return {}
    pattern = next(laws.patterns())
    is_site = pattern.has_wildcard(laws.null.alphabet.size) and laws.null.sites.keys() >= set(pattern.branches)
    return {site: laws.null.sites[site] for site in pattern.branches if is_site}


def _judge_site(sites: dict[Branch, Ints], phase: int | None, counts: Ints, ratios: Floats) -> Judgement:
    tables = np.concatenate([table if phase is None else table[:, [phase]] for table in sites.values()])
    tables = tables.reshape(-1, 2, 2).astype(float)
    law = CellSum(tables.sum(axis=(1, 2)), tables[:, 1].sum(axis=1), tables[:, :, 1].sum(axis=1))
    over = (ratios < np.inf) & (counts >= ratios.clip(0, 1) * law.mean)
    logs = [law.log_tail(count, upper) for count, upper in zip(counts.tolist(), over.tolist(), strict=True)]
    return Judgement(np.full(len(counts), law.mean), np.array(logs), over)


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
