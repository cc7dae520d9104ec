"""When the all-dyads form applies, and the tables that its rows share.

The form needs no automata. `dyad_links` has the chances that one half follows another, and `dyad_clusters` sums those
of occurrences that interleave. `dyad_terms` takes as many as a row needs, and `dyad_segments` turns them into log G at
a real z. From that `dyad_law` makes the law of a count, `dyad_pairs` its variance, and `dyad_absences` the law of the
records with an occurrence. `dyad_rows` hands a batch to those three, and to `dyad_repeats` the few rows whose clusters
are too many.

Every table ends in an axis of *chains*: one for each `Part` of the input.
"""

from typing import NamedTuple

import numpy as np

from spatt.arrays import Floats, Ints, sums_by
from spatt.counting.rules import Rules
from spatt.models.markov import MarkovChain
from spatt.patterns.families import WordFamilies
from spatt.pmc.long_circles import circles_are_long
from spatt.pmc.mixing import deviations, mixing_steps
from spatt.pmc.null import Null
from spatt.pmc.words.ends import EndTerms, WeightedChain, in_the_limit
from spatt.pmc.words.parts import Part, parts_of

_LONGEST_REACH = 62  # a bound: a set of lags is 64 bits
# Measurements: shorter or wider dyads often have too many clusters, and their automata too many states.
_LEAST_LETTERS, _WIDEST_GAP, _WIDEST_PAIRED_GAP = 6, 25, 20
_SLOWEST_MIXING = 2000  # steps: a guess at where automata are quicker
_MOST_DEVIATIONS = 1 << 23  # a bound on memory: 64 MB
_MOST_SUMS = 1 << 21  # a bound on memory: 16 MB for each thread
_LARGEST_CLUSTER = 32  # a guess: a row that needs more occurrences in a cluster is quicker by its automaton
# Measurements: half a value of G from an automaton costs 3e4 + 4e3 × growth^gap offsets, for one dyad and for two.
_LEAST_SWEEP_WORK, _SWEEP_WORK, _GROWTH_PER_GAP = 3e4, 4e3, (1.6, 1.9)
_FORGOTTEN = 1e-11  # a bound on the deviations, and the ends' terms, that the tables leave out


class Decay(NamedTuple):
    """Terms that die away, as [..., step, chain]."""

    terms: Floats
    left_out: np.ndarray  # [the other axes as one, step]: at most what share of their scale they sum to from there on


class Chains(NamedTuple):
    """What dyads of any shape share."""

    models: list[MarkovChain]
    stationary: Floats  # [context, chain]
    exits: Floats  # 1, or under fitted ends 0 for a context that only ends a segment
    scales: Floats  # `stationary` with no zeros, as a context may only begin a segment: what errors are measured by
    deviations: Decay  # [first context of a half, last of an earlier one, letters between them]
    arrivals: Decay  # [context, place]; with the next two, see `EndTerms`. They are empty under a stationary start.
    departures: Decay
    totals: list[Floats]


class DyadTables(NamedTuple):
    """What the dyads of one shape share. A segment is *short* if it has fewer places than `short_copies` has rows."""

    chains: Chains
    letters: int
    half: int
    reach: int  # from the end of the left half to that of the right
    largest_cluster: int
    transitions: Floats  # [context × letters + letter, chain]
    rests: Floats  # [half, chain]: the chance of its letters after the first context
    runs: Ints  # [kind, (chain, places, copies, whether it is a circle)]
    places: Floats  # [chain], of all its segments
    lines: Floats  # [chain]: how many segments have ends, and a place
    short_copies: Floats  # [places, chain]
    short_totals: Floats  # [places, chain]: Z
    shortest_circle: float

    def sweep_work(self, is_paired: bool) -> float:
        """About what a value of G costs under one chain, from the automaton of one dyad or of two."""
        return float(_LEAST_SWEEP_WORK + _SWEEP_WORK * _GROWTH_PER_GAP[bool(is_paired)] ** (self.reach - self.half))


def _suits(families: WordFamilies, rules: Rules, order: int) -> bool:
    half = families.length // 2
    is_dyad = families.gap > 0 and families.length % 2 == 0 and families.span - half <= _LONGEST_REACH
    return is_dyad and order <= half and not rules.renewal and rules.phases == 1


def need_few_automata(families: WordFamilies, rules: Rules, order: int) -> bool:
    """Whether the form usually serves nearly all the rows, if one chain draws each segment."""
    widest = _WIDEST_GAP if families.partners is None else _WIDEST_PAIRED_GAP
    return _suits(families, rules, order) and families.length >= _LEAST_LETTERS and families.gap <= widest


def dyad_tables(null: Null, families: WordFamilies) -> DyadTables | None:
    """None unless chains that soon mix draw whole runs, every occurrence counts, and a context fits into a half."""
    rules, order, letters = null.rules, null.background.order, families.alphabet.size
    half, reach = families.length // 2, families.span - families.length // 2
    if not _suits(families, rules, order) or not (parts := null.shared(parts_of)):
        return None
    if rules.circular and (rules.presence or null.background.ends or not circles_are_long(null, families.span)):
        return None
    largest = min(_LARGEST_CLUSTER, int(np.sqrt(_MOST_SUMS / (4 * reach * len(parts)))))
    if largest < 3 or (chains := null.shared(_chains)) is None:
        return None
    copies = np.array(null.runs.copies)
    places = null.runs.positions(families.span, rules)[:, 0] // copies
    owners = np.zeros(len(copies), np.int64)
    for number, part in enumerate(parts):
        owners[part.kinds] = number
    is_circle = np.array([rules.circular and run.opens_record and run.closes_record for run in null.runs.kinds], bool)
    lines = copies * ((places > 0) & ~is_circle)
    memory = sum(each.left_out.shape[1] for each in (chains.deviations, chains.arrivals, chains.departures))
    is_short = (lines > 0) & (places < largest * families.span + memory)
    short_copies = np.zeros((places[is_short].max(initial=0) + 1, len(parts)))
    np.add.at(short_copies, (places[is_short], owners[is_short]), copies[is_short])
    steps = np.arange(len(short_copies)) + families.span - 1 - order
    paths = [WeightedChain(model.transitions, np.ones_like(model.stationary)) for model in chains.models]
    return DyadTables(
        chains,
        letters,
        half,
        reach,
        largest,
        np.stack([model.transitions.ravel() for model in chains.models], axis=1),
        np.stack([each.word_probabilities(half)[0] for each in paths], axis=1),
        np.stack([owners, places, copies, is_circle], axis=1),
        sums_by(owners, (places * copies).astype(float), len(parts)),
        sums_by(owners, lines.astype(float), len(parts)),
        short_copies,
        np.stack([totals.take(steps, mode="clip") for totals in chains.totals], axis=1),
        float(places[is_circle].min()) if is_circle.any() else np.inf,
    )


def _chains(null: Null) -> Chains | None:
    parts, order = null.shared(parts_of) or [], null.background.order
    contexts = null.alphabet.size**order
    if len(parts) * contexts**2 > _MOST_DEVIATIONS:
        return None
    models, ends, steps = [], [], 0
    for part in parts:
        if (found := _in_the_limit(null, part)) is None:
            return None
        model, terms = found
        if (mixing := mixing_steps(model, _FORGOTTEN, _SLOWEST_MIXING)) is None:
            return None
        # That says nothing of contexts that only begin or end a segment. Their terms die with those of the ends.
        if not (model.stationary.all() and model.exits.all()):
            mixing = max(mixing, terms.arrivals.shape[2], terms.departures.shape[2])
        models.append(model)
        ends.append(terms)
        steps = max(steps, mixing)
    if len(parts) * contexts**2 * steps > _MOST_DEVIATIONS:
        return None
    stationary = np.stack([model.stationary[0] for model in models], axis=1)
    scales = np.where(stationary > 0, stationary, 1 / contexts)
    targets, sources = np.divmod(np.arange(contexts**2), contexts)
    far = [deviations(model, sources, targets, steps, 0, 1).reshape(contexts, contexts, steps) for model in models]
    return Chains(
        models,
        stationary,
        np.stack([model.exits for model in models], axis=1),
        scales,
        _decay(far, scales[:, None]),
        _decay([each.arrivals[0] for each in ends], scales),
        _decay([each.departures[0] for each in ends], np.ones_like(stationary)),
        [each.totals[0] for each in ends],
    )


def _in_the_limit(null: Null, part: Part) -> tuple[MarkovChain, EndTerms] | None:
    chain = null.background.chains[part.chain]
    assert isinstance(chain, MarkovChain)
    if part.passes is None:
        nothing = np.zeros((*chain.stationary.shape, 0))
        return chain, EndTerms(nothing, nothing, np.ones((1, 1)))
    phases = np.zeros(1, np.int64)
    return in_the_limit(part.passes, _FORGOTTEN, phases, phases)


def _decay(each: list[Floats], scales: Floats) -> Decay:
    """From each chain's terms as [..., step], and their scales as [..., chain]."""
    terms = np.zeros((*each[0].shape[:-1], max(own.shape[-1] for own in each), len(each)))
    shares = np.zeros((*terms.shape[:-2], terms.shape[-2] + 1), np.float32)
    for chain in range(len(each)):
        own = each.pop(0)
        terms[..., : own.shape[-1], chain] = own
        np.maximum(
            shares[..., : own.shape[-1]], np.abs(own) / scales[..., chain, None], out=shares[..., : own.shape[-1]]
        )
    shares[..., -1] = _FORGOTTEN * bool(terms.size)
    return Decay(terms, shares.reshape(-1, shares.shape[-1])[:, ::-1].cumsum(axis=1)[:, ::-1].copy())
