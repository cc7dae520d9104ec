"""The laws of all words or dyads of one shape. The all-words form serves where it can, and automata elsewhere."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, cast

import numpy as np

from spatt.arrays import Bools, Floats, Ints
from spatt.models.markov import MarkovChain
from spatt.patterns.families import WordFamilies
from spatt.patterns.pattern import Pattern
from spatt.pmc.clumps import Clumps, from_overlaps, no_clumps
from spatt.pmc.combined import PresenceLaw, Stack, sum_of
from spatt.pmc.law import Law
from spatt.pmc.mixing import deviations
from spatt.pmc.null import Null, TailKernel
from spatt.pmc.word_law import WordLaw

if TYPE_CHECKING:
    from spatt.pmc.pattern_laws import PatternLaws

_ROWS_AT_ONCE = 16384
_AUTOMATA_AT_ONCE = 32
_LONGEST_REACH = 600
_BUILDING = threading.Lock()
_DEVIATIONS_AT_ONCE = 1 << 23


def word_batches(null: Null, families: WordFamilies, counts: Ints, threads: int) -> Iterator["WordLaws"]:
    """Consecutive batches of rows. `counts` only say how much accuracy the far tails need."""
    means = _plain_means(null, families)
    form = _WordForm.of(null, families, max(counts.max(), 0 if means is None else means.max()))
    rows = len(families.words)
    shared = rows if form is None else form.rows_at_once(families)
    for first in range(0, rows, shared):
        stop = min(rows, first + shared)
        part = None if form is None else _Part(form, families.take(slice(first, stop)), threads)
        step = (
            _AUTOMATA_AT_ONCE
            if form is None and means is None
            else min(_ROWS_AT_ONCE, max(16, 256 // len(null.background.chains), rows // 16))
        )
        for start in range(first, stop, step):
            chosen = slice(start, min(stop, start + step))
            yield WordLaws(null, families.take(chosen), None if means is None else means[chosen], part)


def _is_stationary(null: Null) -> bool:
    """Whether each run is one chain's, from its stationary law."""
    whole = all(run.place >= 0 and run.wrapped_place in (run.place, 0) for run in null.runs.kinds)
    return whole and not null.observed_start and null.given is None


def _plain_means(null: Null, families: WordFamilies) -> Floats | None:
    """Probability × positions, where that is the mean."""
    rules = null.rules
    if (
        not _is_stationary(null)
        or rules.renewal
        or rules.presence
        or (rules.circular and not _circles_are_long(null, families.span))
    ):
        return None
    positions = np.zeros((len(null.background.chains), rules.phases))
    np.add.at(positions, [run.place for run in null.runs.kinds], null.runs.positions(families.span, rules))
    means = None
    for chain, ends in zip(null.background.chains, positions, strict=True):
        assert isinstance(chain, MarkovChain)
        if families.gap:
            from spatt.pmc.dyads import dyad_probabilities

            part = ends @ dyad_probabilities(chain, families)
        else:
            part = ends @ chain.word_probabilities(families.length)
        means = part if means is None else means + part
    assert means is not None
    return families.total(means)


def _circles_are_long(null: Null, span: int) -> bool:
    def is_long(chain: int, length: int) -> bool:
        mixing = null.mixing_steps(chain, 1e-14)
        return mixing is not None and length >= mixing + span

    circles = (run for run in null.runs.kinds if run.opens_record and run.closes_record)
    return null.rules.phases == 1 and all(is_long(run.place, run.length) for run in circles)


class _WordForm:
    """What the all-words form needs of each chain."""

    def __init__(self, null: Null, far_error: float, steps: dict[int, int], runs: dict[int, Ints]) -> None:
        self.null, self.far_error, self.steps, self.runs = null, far_error, steps, runs
        self.chains = cast("Sequence[MarkovChain]", null.background.chains)  # no run is in a drifting one

    @staticmethod
    def of(null: Null, families: WordFamilies, largest_count: float) -> "_WordForm | None":
        rules, order = null.rules, null.background.order
        if families.gap or rules.phases > 1 or families.length <= order or not _is_stationary(null):
            return None
        if rules.circular and (rules.renewal or not _circles_are_long(null, families.span)):
            return None
        runs: dict[int, list[tuple[bool, int, int, int]]] = {}
        for kind, (run, copies) in enumerate(zip(null.runs.kinds, null.runs.copies, strict=True)):
            is_circle = rules.circular and run.opens_record and run.closes_record
            if run.length + run.wrapped_length >= families.length:
                runs.setdefault(run.place, []).append((is_circle, run.length + run.wrapped_length, copies, kind))
        letters = sum(length * copies for alike in runs.values() for _, length, copies, _ in alike)
        if rules.renewal or rules.presence:
            largest_count = max(largest_count, 4 * letters / families.alphabet.size**families.length)
        # What the deviations leave out shifts log G by about (log G)² / letters times as much.
        far_error = 10.0 ** np.clip(np.floor(np.log10(1e-7 * (letters + 1) / (3 * largest_count + 60) ** 2)), -14, -8)
        steps = {}
        for chain in runs:
            # Deviations need only reach across the longest run, even if they never die.
            mixing, reach = null.mixing_steps(chain, far_error), max(length for _, length, _, _ in runs[chain])
            if mixing is None and reach > _LONGEST_REACH:
                return None
            steps[chain] = reach if mixing is None else max(0, mixing - order)
        return (
            _WordForm(null, far_error, steps, {chain: np.array(sorted(runs[chain])) for chain in runs})
            if runs
            else None
        )

    def rows_at_once(self, families: WordFamilies) -> int:
        """How many rows share one table of deviations."""
        pairs = _DEVIATIONS_AT_ONCE // (1 + sum(self.steps.values()))
        if families.alphabet.size ** (2 * self.null.background.order) <= pairs:
            return len(families.words)
        return max(64, pairs // (1 if families.partners is None else 4))


class _Part:
    """Rows that share the chains' deviations, which are computed if and when a method needs them."""

    def __init__(self, form: _WordForm, families: WordFamilies, threads: int) -> None:
        self.form, self._families, self._threads = form, families, threads
        self._contexts = families.alphabet.size**form.null.background.order
        self._lock = threading.Lock()
        self._far: dict[int, Floats] = {}
        self._pairs: Ints | None = None

    def laws(self, families: WordFamilies, with_far: bool = True) -> list[WordLaw]:
        """One for each chain."""
        form, keys = self.form, self._keys(families)
        if with_far:
            with self._lock:
                if not self._far:
                    self._compute()
            keys = keys if self._pairs is None else np.searchsorted(self._pairs, keys)
        laws = []
        for number, runs in form.runs.items():
            chain, far = form.chains[number], self._far[number] if with_far else np.zeros((1, 0))
            laws.append(WordLaw(families, chain, far, keys, form.far_error, runs, form.null.rules.renewal))
        return laws

    def _keys(self, families: WordFamilies) -> Ints:
        """[row, i, j]: word j's first context × contexts + word i's last."""
        words = np.stack([families.words] if families.partners is None else [families.words, families.partners], axis=1)
        firsts = words // (families.alphabet.size**families.length // self._contexts)
        keys: Ints = firsts[:, None, :] * self._contexts + (words % self._contexts)[:, :, None]
        return keys

    def _compute(self) -> None:
        if self._contexts**2 > len(self._families.words):
            pairs = self._pairs = np.unique(self._keys(self._families))
        else:
            pairs = np.arange(self._contexts**2)
        targets, sources = np.divmod(pairs, self._contexts)
        self._far = {
            number: deviations(self.form.chains[number], sources, targets, steps, self.form.far_error, self._threads)
            for number, steps in self.form.steps.items()
        }


class WordLaws:
    """`CountLaws` of a batch of rows."""

    def __init__(self, null: Null, families: WordFamilies, means: Floats | None, part: _Part | None) -> None:
        self.null, self.shortest = null, families.span
        self.subject: WordFamilies | Pattern = families
        self.failures: list[Exception] = []
        self.automata_used = 0
        self._families, self._means, self._part = families, means, part
        self.rows = len(families.words)
        self._law: Law | None = None
        self._moments: Floats | None = None
        self._automata: dict[int, PatternLaws] = {}

    def means(self) -> Floats:
        return self._both_moments()[:, 0] if self._means is None else self._means

    def variances(self) -> Floats:
        return self._both_moments()[:, 1]

    def clumps(self) -> list[tuple[slice, Clumps]]:
        if self.null.rules.renewal or self.null.rules.presence:
            return [(slice(0, self.rows), no_clumps(self.rows))]
        if self._part is not None:
            return [
                (slice(0, self.rows), from_overlaps(*self._part.laws(self._families, with_far=False)[0].overlaps()))
            ]
        return [(slice(row, row + 1), each) for row in range(self.rows) for _, each in self._automaton(row).clumps()]

    def tails(self, kernel: TailKernel, counts: Ints, upper: Bools, exactly: bool) -> Floats:
        law, logs = self._word_law(), np.full(self.rows, np.nan)
        if law is not None:
            logs = self.null.tails(kernel, law, self.shortest, counts, self.means(), upper)
        for first in range(0, self.rows if law is None else 0, _AUTOMATA_AT_ONCE):
            rows = slice(first, min(first + _AUTOMATA_AT_ONCE, self.rows))
            if stack := self._stack(range(rows.start, rows.stop)):
                logs[rows] = self.null.tails(
                    kernel, stack, self.shortest, counts[rows], self.means()[rows], upper[rows]
                )
        for row in np.isnan(logs).nonzero()[0].tolist():
            (logs[row],) = self._automaton(row).tails(kernel, counts[row : row + 1], upper[row : row + 1], exactly)
        return logs

    def _stack(self, rows: range) -> Law | None:
        """Small automata are built under the interpreter's lock, so threads take turns: one builds, the others sum."""
        if self.null.given is not None or self.null.rules.presence:
            return None
        with _BUILDING if self._families.gap < 10 else nullcontext():
            automata = [self._automaton(row) for row in rows]
            is_whole = not np.isnan([each.means()[0] for each in automata]).any()
        return Stack([each.law for each in automata]) if is_whole else None

    def _word_law(self) -> Law | None:
        if self._law is None and self._part is not None:
            runs, self._law = self.null.runs, sum_of(self._part.laws(self._families))
            if runs.records is not None:
                self._law = PresenceLaw(self._law, len(runs.kinds), runs.records)
        return self._law

    def _both_moments(self) -> Floats:
        if self._moments is None:
            law = self._word_law()
            self._moments = moments = np.full((self.rows, 2), np.nan) if law is None else law.moments()
            chain, kinds = self.null.only_chain, self.null.runs.kinds
            if (
                self._families.gap
                and self._means is not None
                and chain
                and chain.phases == 1
                and not self.null.rules.circular
            ):
                from spatt.pmc.dyads import dyad_variances

                lengths, copies = np.array([run.length for run in kinds]), np.array(self.null.runs.copies)
                moments[:, 0], moments[:, 1] = self._means, dyad_variances(chain, self._families, lengths, copies)
            for row in np.isnan(moments[:, 1]).nonzero()[0].tolist():
                laws = self._automaton(row)
                moments[row] = laws.means()[0], laws.variances()[0]
        return self._moments

    def _automaton(self, row: int) -> "PatternLaws":
        from spatt.pmc.pattern_laws import PatternLaws

        if row not in self._automata:
            if len(self._automata) == _AUTOMATA_AT_ONCE:
                self._automata.clear()
            self._automata[row] = PatternLaws(self.null, self._families.pattern(row))
            self._automata[row].failures = self.failures
            self.automata_used += 1
        return self._automata[row]
