"""When the all-words form (`cumulants`, `word_law`) applies, and what it needs of each chain."""

import threading
from collections.abc import Iterator

import numpy as np

from spatt import limits
from spatt.arrays import Floats, Ints
from spatt.models.markov import MarkovChain
from spatt.patterns.families import WordFamilies, first_letters
from spatt.pmc.long_circles import circles_are_long
from spatt.pmc.mixing import deviations, mixing_steps
from spatt.pmc.null import LONGEST_REACH, Null
from spatt.pmc.pgf.combined import sum_of
from spatt.pmc.pgf.law import Law
from spatt.pmc.words.chain_sums import ChainSums
from spatt.pmc.words.cumulants import CumulantLaw
from spatt.pmc.words.neighbourhoods import Neighbourhoods, members_of
from spatt.pmc.words.parts import Part, parts_of
from spatt.pmc.words.run_sums import suits_series
from spatt.pmc.words.series_part import ALL_SUMS, Members, SeriesPart
from spatt.pmc.words.source import Source, merged

DEVIATIONS_AT_ONCE = 1 << 23  # a bound on memory: 64 MB
_LEAST_SHARED, _MOST_SHARED = 64, 16384  # guesses: rows that are worth a table, and that hide its cost
# Bounds on what the deviations, and the ends' terms, that are left out add to log G.
_FAR_SHIFT, _END_SHIFT = 1e-7, 1e-9
# Bounds on their own errors, set by rounding and by the variance's digits.
_FINEST, _COARSEST_FAR, _COARSEST_END = 1e-14, 1e-8, 1e-10
_PRESENT_PER_MEAN = 4  # a guess at the largest plain count over the average, where the rows' counts are not plain
_LOG_PER_COUNT, _LEAST_LOG = 3, 60  # guesses: |log G| stays under 3 n + 60 on an inversion's circle
_SLOWEST_MIXING = 10_000  # steps: a guess at where finding the deviations costs more than automata
_MIXING_WORK = 1 << 31  # a bound on the search for that number, in steps × transitions: ten seconds
_LONGEST_ROOT_REACH = 2000  # steps: a guess at where roots cost more than automata, at any order
# Measurements: an automaton costs as much as the roots of so many starts, and of one more for every so many contexts.
_STARTS_IN_AN_AUTOMATON, _CONTEXTS_IN_A_START = 8, 8


class WordForm:
    def __init__(
        self, null: Null, far_error: float, found: dict[tuple[int, bool], list[Source]], families: WordFamilies
    ) -> None:
        """`found` has a source for each way in which runs start, by their chain and whether it has a limit."""
        self.null, self.far_error, by_start = null, far_error, list(found.values())
        self.chains = [chain for chain, _ in found]
        self.sources = sources = [merged(own) for own in by_start]
        self.contexts, rules = null.alphabet.size**null.background.order, null.rules
        self.most_pairs = DEVIATIONS_AT_ONCE // max(
            1, sum(each.chain.phases * (each.steps + each.chain.phases * ALL_SUMS) for each in sources)
        )
        self._length, self._members = families.length, members_of(families.take(slice(0, 1))).shape[1]
        self.has_series = not (rules.renewal or rules.presence) and all(
            suits_series(each, families.length) for each in sources
        )
        self.has_series &= null.alphabet.size**families.length <= 2**50  # the codes that `cumulants` can spell
        reach = max(LONGEST_REACH, min(self.contexts, _LONGEST_ROOT_REACH))  # an automaton costs more at a high order
        self.has_roots = rules.phases == 1 and all(each.steps <= reach for each in sources)
        if isinstance(families, Neighbourhoods):
            self.has_series &= families.suit(null.background.order, rules.phases)
            self.has_roots = False
        # The series shares its root among a chain's starts, but `word_law` finds it anew for each.
        repeated = sum(len(own) - 1 for own in by_start)
        self.has_quick_roots = (
            self.has_roots and repeated <= _STARTS_IN_AN_AUTOMATON + len(sources) * self.contexts / _CONTEXTS_IN_A_START
        )
        self.by_start = by_start if self.has_quick_roots else []  # many starts take much memory

    @staticmethod
    def of(null: Null, families: WordFamilies, largest_count: float) -> "WordForm | None":
        rules, order, kinds = null.rules, null.background.order, null.runs.kinds
        if families.gap or families.length <= order or not (parts := null.shared(parts_of)):
            return None
        if rules.circular and (rules.renewal or not circles_are_long(null, families.span)):
            return None
        rows = [
            (
                rules.circular and run.opens_record and run.closes_record,
                run.length + run.wrapped_length,
                copies,
                kind,
                run.phase,
            )
            for kind, (run, copies) in enumerate(zip(kinds, null.runs.copies, strict=True))
        ]
        letters = sum(length * copies for _, length, copies, _, _ in rows if length >= families.length)
        if rules.renewal or rules.presence:
            largest_count = max(largest_count, _PRESENT_PER_MEAN * letters / families.alphabet.size**families.length)
        # What the deviations leave out shifts log G by about (log G)² / letters times as much; what the ends' terms
        # leave out, by log G × segments / letters times.
        largest_log = _LOG_PER_COUNT * float(largest_count) + _LEAST_LOG
        far_error = np.clip(
            10 ** np.floor(np.log10(_FAR_SHIFT * (letters + 1) / largest_log**2)), _FINEST, _COARSEST_FAR
        )
        end_error = min(_END_SHIFT * letters / sum(null.runs.copies) / largest_log, _COARSEST_END)
        sources: dict[tuple[int, bool], list[Source]] = {}
        for part in parts:
            if runs := sorted(rows[kind] for kind in part.kinds if rows[kind][1] >= families.length):
                if (source := _source(null, part, np.array(runs), far_error, end_error)) is None:
                    return None
                sources.setdefault((part.chain, bool(source.chain.stationary.any())), []).append(source)
        form = WordForm(null, far_error, sources, families)
        return form if sources and (form.has_series or form.has_quick_roots) else None

    def shared_slices(self, families: WordFamilies, whole: slice) -> Iterator[slice]:
        """Of those rows, the ones that share one table of deviations."""
        if self.contexts**2 <= self.most_pairs or isinstance(families, Neighbourhoods):
            yield whole
            return
        first, pairs = whole.start, self.most_pairs
        # From a word to its partner, one context decides the other.
        least = max(
            _LEAST_SHARED, pairs if families.partners is None else max(pairs // 4, (pairs - self.contexts) // 2)
        )
        while first < whole.stop:
            rows = least
            # Neighbouring rows often begin alike, and then have fewer pairs.
            while first + rows < whole.stop and rows < _MOST_SHARED:
                if len(np.unique(self.pairs_of(families.take(slice(first, first + 2 * rows))))) > pairs:
                    break
                rows *= 2
            yield slice(first, first := min(first + rows, whole.stop))

    def cells_for_a_row(self) -> int:
        """How many numbers of the chains' tables a row's roots need, at most."""
        ends = [each.ends for own in self.by_start for each in own if each.ends is not None]
        at_ends = sum(each.arrivals.shape[2] + each.departures.shape[2] for each in ends)
        return int(self._members * (at_ends + self._members * sum(each.steps + 1 for each in self.sources)))

    def pairs_of(self, families: WordFamilies) -> Ints:
        """[row, i, j]: word j's first context × contexts + word i's last."""
        words = np.stack([families.words] if families.partners is None else [families.words, families.partners], axis=1)
        firsts = first_letters(words, families.alphabet.size, families.length, self.null.background.order)
        pairs: Ints = firsts[:, None, :] * self.contexts + (words % self.contexts)[:, :, None]
        return pairs

    def chain_sums(self, source: Source, pairs: Ints, far: Floats, far_error: float) -> ChainSums:
        return ChainSums(source, self._length, self._members, pairs, far, far_error)

    def series(
        self, parts: list[SeriesPart], families: WordFamilies, far_rows: Ints | None, means: Floats, radii: Floats
    ) -> CumulantLaw:
        rules = self.null.rules
        shape = families.alphabet.size, families.length, self.null.background.order, rules.phases, rules.phase
        return CumulantLaw(parts, Members(shape, members_of(families), far_rows), means, radii)


def _source(null: Null, part: Part, runs: Ints, far_error: float, end_error: float) -> Source | None:
    chain, order, longest = null.background.chains[part.chain], null.background.order, int(runs[:, 1].max())
    assert isinstance(chain, MarkovChain)
    if part.passes is None:
        mixing = null.mixing_steps(part.chain, far_error)
        if mixing is None and longest > LONGEST_REACH:
            affordable = min(_SLOWEST_MIXING, _MIXING_WORK // chain.transitions.size)  # it keeps no table for each step
            mixing = null.mixing_steps(part.chain, far_error, min(max(_slowest(chain), affordable), longest))
        # Deviations need only reach across the longest run, even if they never die.
        if mixing is not None:
            return Source(chain, None, min(max(0, mixing - order), longest), runs)
        return Source(chain, None, longest, runs) if longest <= _slowest(chain) else None
    from spatt.models.ends.passes import Passes
    from spatt.pmc.words.ends import in_the_limit, without_limit

    passes, phases = part.passes, chain.phases
    if not passes.converged and null.background.ends and passes.forward.length < _slowest(chain):
        passes = Passes(null.background.ends[part.chain], _slowest(chain))
    starts, stops = (runs[:, 4] + order) % phases, (runs[:, 4] + runs[:, 1]) % phases
    if limit := in_the_limit(passes, end_error, starts, stops, longest):
        chain, ends = limit
        # Observed starts leave the chain as it is, and there may be hundreds.
        mixing = null.mixing_steps(part.chain, far_error) if null.observed_start else None
        if (mixing := mixing or mixing_steps(chain, far_error, _slowest(chain))) is not None:
            # That says nothing of contexts that only begin or end a segment. Their terms die with those of the ends.
            if not (chain.stationary.all() and chain.exits.all()):
                mixing = max(mixing, ends.arrivals.shape[2], ends.departures.shape[2])
            return Source(
                chain, ends, min(max(0, mixing - order) if mixing <= LONGEST_REACH else mixing, longest), runs
            )
    is_short = longest <= LONGEST_REACH and phases == 1
    return Source(*without_limit(part.passes, longest - order), longest, runs) if is_short else None


def _slowest(chain: MarkovChain) -> int:
    """For how many steps a chain is followed."""
    return max(
        min(LONGEST_REACH, limits.TRANSITIONS // chain.transitions.size),
        min(_SLOWEST_MIXING, DEVIATIONS_AT_ONCE // chain.transitions[..., 0].size // 2),
    )


class SharedRows:
    """Rows that share the chains' deviations, which are computed if and when a method needs them."""

    def __init__(self, form: WordForm, families: WordFamilies, threads: int) -> None:
        self.form, self._families, self._threads = form, families, threads
        self._lock = threading.Lock()
        self._far: list[Floats] = []  # for each part, [phase in which the later word ends, pair, step]
        self._pairs: Ints | None = None  # None if they are all there
        self._series: list[SeriesPart] = []

    def series(self, families: WordFamilies, means: Floats, radii: Floats) -> CumulantLaw:
        form = self.form
        with self._lock:
            if not self._series:
                self._compute()
                pairs = np.arange(form.contexts**2) if self._pairs is None else self._pairs
                for source, far in zip(form.sources, self._far, strict=True):
                    sums = form.chain_sums(source, pairs, far, form.far_error)
                    sums.cut_where_geometric()
                    self._series.append(SeriesPart(sums))
        far_rows = None if self._pairs is None else np.searchsorted(self._pairs, form.pairs_of(families))
        return form.series(self._series, families, far_rows, means, radii)

    def laws(self, families: WordFamilies) -> dict[int, Law]:
        """By chain."""
        from spatt.pmc.words.word_law import WordLaw
        from spatt.pmc.words.word_rows import WordRows

        form, keys = self.form, self.form.pairs_of(families)
        with self._lock:
            self._compute()
        keys = keys if self._pairs is None else np.searchsorted(self._pairs, keys)
        laws: dict[int, list[Law]] = {}
        for number, sources, far in zip(form.chains, form.by_start, self._far, strict=True):
            for chain, ends, _, runs in sources:
                rows, totals = (
                    WordRows(families, chain, far[0], keys, ends),
                    np.ones(1) if ends is None else ends.totals[0],
                )
                laws.setdefault(number, []).append(WordLaw(rows, form.far_error, runs, form.null.rules.renewal, totals))
        return {number: sum_of(own) for number, own in laws.items()}

    def _compute(self) -> None:
        if self._far:
            return
        most = min(len(self._families.words), self.form.most_pairs)
        if self.form.contexts**2 > most and not isinstance(self._families, Neighbourhoods):
            pairs = self._pairs = np.unique(self.form.pairs_of(self._families))
        else:
            pairs = np.arange(self.form.contexts**2)
        targets, sources = np.divmod(pairs, self.form.contexts)
        inside, error = self._families.length - self.form.null.background.order, self.form.far_error
        for chain, _, steps, _ in self.form.sources:
            phases = (np.arange(chain.phases) + 1 - inside) % chain.phases
            far = [deviations(chain, sources, targets, steps, error, self._threads, phase) for phase in phases.tolist()]
            self._far.append(np.stack(far) if chain.phases > 1 else far[0][None])
