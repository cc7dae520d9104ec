# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc, has-type, attr-defined, index"
"""How many records are expected to hold each dyad, by inclusion and exclusion, without automata.

A *cluster* is a set of occurrences, each within the span of the last. As a half is no shorter than a context, its
chance is a product over its halves in the order of their ends. Let C_ij(s) sum ± chance × s^extent over the clusters
that begin with dyad i and end with j, and F(s) the chain's deviations from one cluster to the next. With h the span,
q = μᵀ (I + C F)⁻¹ C 1, and s the root of s = 1 + q s^h, a segment with N places has no occurrence with the chance

    s^-(N + h) / (1 - (q s^h)′).

Clusters are extended until the rest would hardly move the row's score. If that takes too many, the row is nan.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, exp, expm1, fabs, log1p
from cython.cimports.spatt.pmc.pgf.parts import divide, make, raised, scale

from spatt.arrays import Floats, Ints
from spatt.models.markov import MarkovChain
from spatt.patterns.families import WordFamilies
from spatt.pmc.mixing import deviations
from spatt.pmc.null import Null

_LONGEST_SPAN = 63  # a bound: a set of lags is 64 bits
_MOST_DEVIATIONS = 1 << 23  # a bound on memory: 64 MB
_FAR_ERROR = cython.declare(cython.double, 1e-6)  # a bound on the deviations left out, which count × a dyad's chance
_SCORE_ERROR = cython.declare(cython.double, 1e-6)  # a bound on what the mean's error adds to the logarithm of a tail
_LEAST_EXCESS = cython.declare(cython.double, 10)  # a bound: no mean is less accurate than for a count so far from it
_MARGIN = cython.declare(cython.double, 2)  # a guess: a cluster goes on at most so many times as readily as one dyad
_CLUSTERS, _CLUSTERS_PER_GAP = 4000, 1.5  # measurements: an automaton costs as much as 4000 × 1.5^gap clusters
_MOST_CLUSTERS = 5_000_000  # a bound on work: a fifth of a second
_MOST_OVERLAPS = cython.declare(cython.double, 0.1)  # a guess: where two in a row are likelier, clusters are too many
_DEEPEST = cython.declare(cython.int, 16)  # occurrences in a cluster: a bound on memory
_CANCELLED = cython.declare(cython.double, 1e-5)  # a bound: a chance that is a smaller share of its limit lacks digits
_STEP = cython.declare(cython.double, 2.0**-60)  # Im f(s + iδ) / δ is f′(s)


def presence_tables(null: Null, families: WordFamilies) -> "DyadTables | None":
    """None unless stationary chains that soon mix draw whole runs, and a context fits into a half."""
    rules, background, runs = null.rules, null.background, null.runs
    is_plain = not (background.ends or null.observed_start or rules.phases > 1 or rules.circular or null.given)
    is_dyad = families.gap and families.length % 2 == 0 and background.order <= families.length // 2
    if not (rules.presence and is_plain and is_dyad and families.span <= _LONGEST_SPAN and runs.kinds):
        return None
    contexts = families.alphabet.size**background.order
    if min(run.place for run in runs.kinds) < 0 or len(background.chains) * contexts**2 > _MOST_DEVIATIONS:
        return None
    found = [null.mixing_steps(number, _FAR_ERROR) for number in range(len(background.chains))]
    if len(mixing := [steps for steps in found if steps is not None]) < len(found):
        return None
    steps = max(families.gap + 1, max(mixing))
    return DyadTables(null, families, steps) if len(mixing) * contexts**2 * steps <= _MOST_DEVIATIONS else None


@cython.final
@cython.cclass
class DyadTables:
    """What all dyads of one shape share. The chain is the last axis of every table."""

    chains: cython.int
    letters: cython.int
    order: cython.int
    half: cython.int
    span: cython.int
    steps: cython.int
    budget: cython.int
    outreach: cython.int  # how many pairs of overlaps in a row outreach the shortest of the long segments
    trials: cython.double
    table: cython.const[cython.double][:, ::1]
    stationary: cython.const[cython.double][:, ::1]
    far: cython.const[cython.double][:, :, :, ::1]  # [first context of a half, last of an earlier one, letters between]
    runs: cython.const[cython.longlong][:, ::1]  # [kind, (chain, places)]
    places: cython.const[cython.double][::1]
    segments: cython.const[cython.double][:, ::1]  # by how many overlaps in a row outreach them: 2, 3, or more
    short: cython.const[cython.double][::1]  # how many segments have fewer places than there are lags
    bounds: cython.const[cython.longlong][::1]
    kinds: cython.const[cython.longlong][::1]
    copies: cython.const[cython.longlong][::1]

    def __init__(self, null: Null, families: WordFamilies, steps: int) -> None:
        chains = [chain for chain in null.background.chains if isinstance(chain, MarkovChain)]
        self.chains, self.letters, self.order = len(chains), families.alphabet.size, null.background.order
        self.half, self.span, self.steps = families.length // 2, families.span, steps
        self.trials = null.trials(families.span)
        self.table = np.stack([chain.transitions.ravel() for chain in chains], axis=1)
        self.stationary = np.stack([chain.stationary[0] for chain in chains], axis=1)
        contexts = self.stationary.shape[0]
        targets, sources = np.divmod(np.arange(contexts**2), contexts)
        each = [deviations(chain, sources, targets, steps * bool(chain.order), 0, 1) for chain in chains]
        far = np.stack(each, axis=2) if self.order else np.zeros((1, steps, len(chains)))
        self.far = far.reshape(contexts, contexts, steps, -1)
        runs = np.array([(run.place, max(0, run.length - families.span + 1)) for run in null.runs.kinds], np.int64)
        self.runs, copies = runs, np.array(null.runs.copies) * (runs[:, 1] > 0)
        self.places = np.bincount(runs[:, 0], runs[:, 1] * copies, len(chains))
        mixing = np.array([null.mixing_steps(number, _FAR_ERROR) for number in range(len(chains))])
        segments, spans = np.zeros((3, len(chains))), (runs[:, 1] - mixing[runs[:, 0]]) // families.span
        np.add.at(segments, (np.clip(spans - 1, 0, 2), runs[:, 0]), copies)
        self.segments = segments
        self.short = np.bincount(runs[:, 0], copies * (runs[:, 1] < families.span + steps), len(chains))
        self.outreach = (spans[spans >= 3].min(initial=_DEEPEST) + 1) // 2
        self.budget = int(min(_MOST_CLUSTERS, _CLUSTERS * _CLUSTERS_PER_GAP**families.gap))
        self.bounds, self.kinds, self.copies = null.runs.records

    def moments(self, families: WordFamilies, counts: Ints) -> Floats:
        """[row, (mean, variance)] of the number of records with an occurrence, finely enough to judge those counts."""
        clusters: _Clusters = _Clusters(self)
        words: cython.const[cython.longlong][:] = families.words
        partners: cython.const[cython.longlong][:] = families.words if families.partners is None else families.partners
        observed: cython.const[cython.longlong][:] = counts
        moments: cython.double[:, ::1] = np.full((len(counts), 2), NAN)
        row: cython.Py_ssize_t
        with cython.nogil:
            for row in range(moments.shape[0]):
                clusters.select(words[row], partners[row])
                if clusters.settle(observed[row]):
                    clusters.sum_records(cython.address(moments[row, 0]))
        return np.asarray(moments)


@cython.final
@cython.cclass
class _Clusters:
    """One row at a time. Dyad i has the halves 2i and 2i + 1."""

    shape: DyadTables
    members: cython.int
    powers: cython.longlong[::1]
    firsts: cython.longlong[4]  # each half's first context
    lasts: cython.longlong[4]
    fits: cython.ulonglong[2][2]  # bit d: whether the second dyad can end d letters after the first
    links: cython.double[:, :, :, ::1]  # [half, next half, lag, chain]: the chance that it ends so much later
    rests: cython.double[:, ::1]  # [half, chain]: the chance of its letters after the first context
    inner: cython.double[:, ::1]  # [dyad, chain]: the same of a whole dyad
    chances: cython.double[:, ::1]
    stakes: cython.double[:, ::1]  # [(first, last), chain]: what extending a cluster may add to the mean, per chance
    sums: cython.double[:, :, :, ::1]  # [extent, first dyad, last dyad, chain]
    extent: cython.int  # the largest so far
    halves: cython.int[:, :, ::1]  # [occurrences - 1, rank of its end, (half, end)]
    weights: cython.double[::1]  # [chain]: what makes a chance conditional on the first dyad
    threshold: cython.double
    doubt: cython.double
    budget: cython.int
    pairs: cython.double[
        :, ::1
    ]  # [lag, chain]: the covariance of two places, and then what N places lack of the root's
    logs: cython.double[:, ::1]  # [(per place, per segment), chain]

    def __init__(self, shape: DyadTables) -> None:
        self.shape, chains = shape, shape.chains
        self.powers = shape.letters ** np.arange(shape.half + shape.order + 2)
        self.links = np.zeros((4, 4, shape.span, chains))
        self.rests, self.inner, self.chances, self.stakes, self.logs = np.zeros((5, 4, chains))
        self.sums = np.zeros((_DEEPEST * shape.span, 2, 2, chains))
        self.halves = np.zeros((_DEEPEST, 2 * _DEEPEST, 2), np.intc)
        self.weights, self.pairs = np.zeros(chains), np.zeros((shape.span + shape.steps + 1, chains))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def select(self, word: cython.longlong, partner: cython.longlong) -> cython.void:
        codes = cython.declare(cython.longlong[4])
        first: cython.int
        second: cython.int
        lag: cython.int
        chain: cython.int
        half: cython.int = self.shape.half
        chains: cython.int = self.shape.chains
        reach: cython.int = self.shape.span - half
        self.members = 1 + (word != partner)
        codes[0], codes[1] = word // self.powers[half], word % self.powers[half]
        codes[2], codes[3] = partner // self.powers[half], partner % self.powers[half]
        for first in range(2 * self.members):
            self.firsts[first] = codes[first] // self.powers[half - self.shape.order]
            self.lasts[first] = codes[first] % self.powers[self.shape.order]
            self._path(codes[first], half - self.shape.order, cython.address(self.rests[first, 0]))
        for first in range(self.members * self.members):
            self.fits[first // self.members][first % self.members] = ~cython.cast(cython.ulonglong, 0)
        for first in range(2 * self.members):
            for second in range(2 * self.members):
                links: cython.p_double = cython.address(self.links[first, second, 0, 0])
                for lag in range(half):
                    if codes[first] % self.powers[half - lag] == codes[second] // self.powers[lag]:
                        joined: cython.longlong = (
                            self.lasts[first] * self.powers[lag] + codes[second] % self.powers[lag]
                        )
                        self._path(joined, lag, links + lag * chains)
                    else:
                        apart: cython.int = (first % 2 - second % 2) * reach
                        self._forbid(first // 2, second // 2, apart + lag)
                        self._forbid(second // 2, first // 2, -apart - lag)
                far: cython.p_const_double = cython.address(
                    self.shape.far[self.firsts[second], self.lasts[first], 0, 0]
                )
                for chain in range(chains):
                    limit: cython.double = self.shape.stationary[self.firsts[second], chain]
                    rest: cython.double = self.rests[second, chain]
                    for lag in range(reach - half + 1):
                        links[(half + lag) * chains + chain] = max(0.0, far[lag * chains + chain] + limit) * rest
        for first in range(self.members):
            for chain in range(chains):
                self.inner[first, chain] = (
                    self.rests[2 * first, chain] * self.links[2 * first, 2 * first + 1, reach, chain]
                )
                self.chances[first, chain] = (
                    self.shape.stationary[self.firsts[2 * first], chain] * self.inner[first, chain]
                )

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _forbid(self, first: cython.int, second: cython.int, lag: cython.int) -> cython.void:
        if 0 <= lag < self.shape.span:
            self.fits[first][second] &= ~(cython.cast(cython.ulonglong, 1) << lag)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _path(self, code: cython.longlong, steps: cython.int, chances: cython.p_double) -> cython.void:
        """Set the chances of a word's last letters."""
        chain: cython.int
        step: cython.int
        for chain in range(self.shape.chains):
            chances[chain] = 1
        for step in range(steps):
            entry: cython.longlong = code // self.powers[step] % self.shape.table.shape[0]
            for chain in range(self.shape.chains):
                chances[chain] *= self.shape.table[entry, chain]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def settle(self, count: cython.longlong) -> cython.bint:
        """Sum enough clusters, and find each chain's root; false if the result would not be sure."""
        chain: cython.int
        first: cython.int
        half: cython.int
        mean: cython.double = 0
        limit: cython.double = 0
        other_doubts: cython.double = 0
        self._sum_clusters(INFINITY)
        for chain in range(self.shape.chains):
            other_doubts += self._weigh_pairs(chain)
            for first in range(self.members):
                mean += self.chances[first, chain] * self.shape.places[chain]
                apart: cython.double = self.shape.places[chain]
                for half in range(2 * first, 2 * first + 2):
                    apart *= self.shape.stationary[self.firsts[half], chain] * self.rests[half, chain]
                limit += apart
        if not _CANCELLED * limit < mean < self.shape.trials / 2:
            return False
        # The logarithm of a binomial tail moves by (count - mean) / (1 - mean / trials) times the mean's error.
        share: cython.double = mean / self.shape.trials
        allowed: cython.double = _SCORE_ERROR * (1 - share) / (_LEAST_EXCESS + fabs(count - mean) + mean * share)
        threshold: cython.double = allowed * mean / 100
        self.budget, self.doubt = self.shape.budget, INFINITY
        while not self.doubt + other_doubts < allowed * mean:
            if self.budget <= 0 or not other_doubts < 0.8 * allowed * mean:
                return False
            self._sum_clusters(threshold)
            threshold /= 30
        for chain in range(self.shape.chains):  # noqa: SIM110
            if not self._solve(chain, allowed / 10):
                return False
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _weigh_pairs(self, chain: cython.int) -> cython.double:
        """Set a chain's `pairs` and `stakes` from its clusters of two. Return the error that no more clusters mend."""
        overlaps = cython.declare(cython.double[2][2])
        onward = cython.declare(cython.double[2])
        first: cython.int
        last: cython.int
        lag: cython.int
        span: cython.int = self.shape.span
        mass: cython.double = self.chances[0, chain] + (self.chances[1, chain] if self.members == 2 else 0)
        for lag in range(1, span):
            self.pairs[lag, chain] = -mass * mass
        onward[0] = onward[1] = 0
        for first in range(self.members):
            for last in range(self.members):
                total: cython.double = mass * span / self.members  # a conflict counts as much as an overlap
                for lag in range(1, span):
                    self.pairs[lag, chain] -= self.chances[first, chain] * self.sums[lag, first, last, chain]
                    total -= self.sums[lag, first, last, chain]
                overlaps[first][last] = total
                onward[first] += total
        twice: cython.double = 0
        for first in range(self.members):
            total = 0
            for last in range(self.members):
                total += overlaps[first][last] * onward[last]
                self.stakes[2 * first + last, chain] = (
                    _MARGIN * onward[last] * self.chances[first, chain] * self.shape.places[chain]
                )
            twice = max(twice, total)
        if twice > _MOST_OVERLAPS:
            return INFINITY
        # Clusters of three or more that are longer than a segment, and the deviations that are left out.
        segments: cython.double = (
            self.shape.segments[0, chain] + raised(twice, self.shape.outreach - 1).real * self.shape.segments[2, chain]
        )
        segments += max(onward[0], onward[1]) * self.shape.segments[1, chain]
        return mass * (_MARGIN * span * twice * segments + _FAR_ERROR * mass * self.shape.places[chain])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _sum_clusters(self, threshold: cython.double) -> cython.void:
        """Extend every dyad once, and any cluster whose extensions may add more than the threshold."""
        first: cython.int
        entry: cython.int
        sums: cython.p_double = cython.address(self.sums[0, 0, 0, 0])
        for entry in range((self.extent + 1) * 4 * self.shape.chains):
            sums[entry] = 0
        self.threshold, self.doubt, self.extent = threshold, 0, 0
        for first in range(self.members):
            for entry in range(self.shape.chains):
                self.sums[0, first, first, entry] = 1
                own: cython.double = self.links[2 * first, 2 * first + 1, self.shape.span - self.shape.half, entry]
                self.weights[entry] = 1 / own if own else 0
            self.halves[0, 0, 0], self.halves[0, 0, 1] = 2 * first, self.shape.half - self.shape.span
            self.halves[0, 1, 0], self.halves[0, 1, 1] = 2 * first + 1, 0
            self._extend(first, 1, self.fits[first][0], self.fits[first][1])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _extend(
        self, first: cython.int, size: cython.int, first_fits: cython.ulonglong, second_fits: cython.ulonglong
    ) -> cython.void:
        """Add every cluster that has one more occurrence. The bits are the lags at which each dyad can follow."""
        factors = cython.declare(cython.p_double[34])
        span: cython.int = self.shape.span
        chains: cython.int = self.shape.chains
        known: cython.p_int = cython.address(self.halves[size - 1, 0, 0])
        grown: cython.p_int = cython.address(self.halves[size, 0, 0])
        last_end: cython.int = known[4 * size - 1]
        sign: cython.double = -1 if size % 2 else 1
        member: cython.int
        lag: cython.int
        rank: cython.int
        chain: cython.int
        for member in range(self.members):
            fits: cython.ulonglong = second_fits if member else first_fits
            before: cython.int = 0  # how many halves end before the new left one
            for lag in range(1, span):
                if not fits >> lag & 1:
                    continue
                end: cython.int = last_end + lag
                left_end: cython.int = end - span + self.shape.half
                while before < 2 * size and known[2 * before + 1] <= left_end:
                    before += 1
                for rank in range(2 * size):
                    moved: cython.int = 2 * (rank + (rank >= before))
                    grown[moved], grown[moved + 1] = known[2 * rank], known[2 * rank + 1]
                grown[2 * before], grown[2 * before + 1] = 2 * member, left_end
                grown[4 * size + 2], grown[4 * size + 3] = 2 * member + 1, end
                for rank in range(2 * size + 1):
                    pair: cython.p_int = grown + 2 * rank
                    factors[rank] = cython.address(self.links[pair[0], pair[2], pair[3] - pair[1], 0])
                sums: cython.p_double = cython.address(self.sums[end, first, member, 0])
                stake: cython.double = 0
                for chain in range(chains):
                    chance: cython.double = (
                        self.weights[chain] * factors[0][chain] * factors[1][chain] * factors[2][chain]
                    )
                    for rank in range(1, size):
                        chance *= factors[2 * rank + 1][chain] * factors[2 * rank + 2][chain]
                    sums[chain] += sign * chance
                    stake += chance * self.stakes[2 * first + member, chain]
                self.extent, self.budget = max(self.extent, end), self.budget - 1
                if stake > self.threshold and size + 1 < _DEEPEST and self.budget > 0:
                    # Bits that come in from the left are for lags at which the earlier occurrences are past.
                    self._extend(
                        first,
                        size + 1,
                        ~(~first_fits >> lag) & self.fits[member][0],
                        ~(~second_fits >> lag) & self.fits[member][1],
                    )
                else:
                    self.doubt += stake

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _solve(self, chain: cython.int, tolerance: cython.double) -> cython.bint:
        """Set a chain's logarithms, by Newton's method for s - 1."""
        clusters = cython.declare(cython.doublecomplex[4])
        between = cython.declare(cython.doublecomplex[4])
        rest = cython.declare(cython.doublecomplex[4])  # I + C F
        span: cython.int = self.shape.span
        chains: cython.int = self.shape.chains
        pair: cython.int
        lag: cython.int
        first: cython.double = self.chances[0, chain]
        second: cython.double = self.chances[1, chain] if self.members == 2 else 0
        root: cython.double = first + second
        far = cython.declare(cython.p_const_double[4])
        near = cython.declare(cython.p_const_double[4])
        inner = cython.declare(cython.double[4])
        for pair in range(4):
            earlier: cython.int = min(pair // 2, self.members - 1)
            later: cython.int = min(pair % 2, self.members - 1)
            far[pair] = cython.address(self.shape.far[self.firsts[2 * later], self.lasts[2 * earlier + 1], 0, chain])
            near[pair] = cython.address(self.sums[0, pair // 2, pair % 2, chain])
            inner[pair] = self.inner[later, chain] if self.members == 2 or not pair else 0
        for _ in range(6):
            point: cython.doublecomplex = make(1 + root, _STEP)
            spanned: cython.doublecomplex = raised(point, span)
            _sum_powers(near, 4 * chains, self.extent + 1, 1 + root, clusters)
            _sum_powers(far, chains, self.shape.steps, 1 + root, between)
            for pair in range(4):
                between[pair] = scale(between[pair] * spanned, inner[pair])
            for pair in range(4):
                rest[pair] = (
                    clusters[pair // 2 * 2] * between[pair % 2] + clusters[pair // 2 * 2 + 1] * between[2 + pair % 2]
                )
            rest[0], rest[3] = rest[0] + 1, rest[3] + 1
            value: cython.doublecomplex = (scale(rest[3], first) - scale(rest[2], second)) * (clusters[0] + clusters[1])
            value += (scale(rest[0], second) - scale(rest[1], first)) * (clusters[2] + clusters[3])
            value = divide(value, rest[0] * rest[3] - rest[1] * rest[2])
            # Near this point q is taken to be linear, and s^h as it is.
            slope: cython.double = value.imag / _STEP
            start: cython.double = root
            bend: cython.double = 0
            for _ in range(3):
                level: cython.double = value.real + slope * (root - start)
                power: cython.double = raised(1 + root, span - 1).real
                bend = power * (slope * (1 + root) + span * level)
                root += (level * power * (1 + root) - root) / (1 - bend)
            # A cluster's extent is about a span, so q″ is about q′ times that.
            if fabs(root - start) * fabs(slope) * span <= tolerance * root:
                self.logs[0, chain] = -log1p(root)
                self.logs[1, chain] = span * self.logs[0, chain] - log1p(-bend)
                break
        else:
            return False
        # A short segment lacks the pairs that are further apart than its places, which the root counts as negative.
        if self.shape.short[chain]:
            lacking: cython.double = 0
            beyond: cython.double = 0
            for lag in range(span + self.shape.steps - 1, 0, -1):
                covariance: cython.double = self.pairs[lag, chain] if lag < span else 0
                for pair in range(4 if lag >= span else 0):
                    covariance += (second if pair // 2 else first) * inner[pair] * far[pair][(lag - span) * chains]
                self.pairs[lag, chain] = lacking
                beyond += covariance
                lacking += beyond
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sum_records(self, moments: cython.p_double) -> cython.void:
        record: cython.Py_ssize_t
        entry: cython.Py_ssize_t
        mean: cython.double = 0
        variance: cython.double = 0
        for record in range(self.shape.copies.shape[0]):
            log: cython.double = 0
            for entry in range(self.shape.bounds[record], self.shape.bounds[record + 1]):
                chain: cython.longlong = self.shape.runs[self.shape.kinds[entry], 0]
                places: cython.longlong = self.shape.runs[self.shape.kinds[entry], 1]
                if places:
                    log += places * self.logs[0, chain] + self.logs[1, chain]
                    log += self.pairs[places, chain] if places < self.shape.span + self.shape.steps else 0
            present: cython.double = -expm1(log)
            mean += self.shape.copies[record] * present
            variance += self.shape.copies[record] * present * (1 - present if present < 0.5 else exp(log))
        moments[0], moments[1] = mean, variance


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sum_powers(
    terms: cython.pp_const_double,
    stride: cython.int,
    count: cython.int,
    point: cython.double,
    sums: cython.p_doublecomplex,
) -> cython.void:
    """Four polynomials at point + iδ. Each one's terms are `stride` apart."""
    pair: cython.int
    lag: cython.int
    power: cython.double = 1
    for pair in range(4):
        sums[pair] = 0
    for lag in range(count):
        for pair in range(4):
            sums[pair] += scale(make(power, power * lag), terms[pair][lag * stride])
        power *= point
    for pair in range(4):
        sums[pair].imag *= _STEP / point
