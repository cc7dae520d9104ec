"""When the all-words form (`word_law`) applies, and what it needs of each chain."""

import threading
from collections.abc import Sequence
from typing import cast

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.models.markov import MarkovChain
from spatt.patterns.families import WordFamilies
from spatt.pmc.mixing import deviations
from spatt.pmc.null import Null
from spatt.pmc.words.word_law import WordLaw
from spatt.pmc.words.word_rows import WordRows

_LONGEST_REACH = 600  # a guess: if a chain remembers for more letters, automata are quicker
_DEVIATIONS_AT_ONCE = 1 << 23  # a bound on memory: 64 MB


def is_stationary(null: Null) -> bool:
    """Whether each run is one chain's, from its stationary law."""
    whole = all(run.place >= 0 and run.wrapped_place in (run.place, 0) for run in null.runs.kinds)
    return whole and not null.observed_start and null.given is None


def circles_are_long(null: Null, span: int) -> bool:
    def is_long(chain: int, length: int) -> bool:
        mixing = null.mixing_steps(chain, 1e-14)
        return mixing is not None and length >= mixing + span

    circles = (run for run in null.runs.kinds if run.opens_record and run.closes_record)
    return null.rules.phases == 1 and all(is_long(run.place, run.length) for run in circles)


class WordForm:
    def __init__(self, null: Null, far_error: float, steps: dict[int, int], runs: dict[int, Ints]) -> None:
        self.null, self.far_error, self.steps, self.runs = null, far_error, steps, runs
        self.chains = cast("Sequence[MarkovChain]", null.background.chains)  # no run is in a drifting one

    @staticmethod
    def of(null: Null, families: WordFamilies, largest_count: float) -> "WordForm | None":
        rules, order = null.rules, null.background.order
        if families.gap or rules.phases > 1 or families.length <= order or not is_stationary(null):
            return None
        if rules.circular and (rules.renewal or not circles_are_long(null, families.span)):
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
        tables = {chain: np.array(sorted(runs[chain])) for chain in runs}
        return WordForm(null, far_error, steps, tables) if runs else None

    def rows_at_once(self, families: WordFamilies) -> int:
        """How many rows share one table of deviations."""
        pairs = _DEVIATIONS_AT_ONCE // (1 + sum(self.steps.values()))
        if families.alphabet.size ** (2 * self.null.background.order) <= pairs:
            return len(families.words)
        return max(64, pairs // (1 if families.partners is None else 4))


class SharedRows:
    """Rows that share the chains' deviations, which are computed if and when a method needs them."""

    def __init__(self, form: WordForm, families: WordFamilies, threads: int) -> None:
        self.form, self._families, self._threads = form, families, threads
        self._contexts = families.alphabet.size**form.null.background.order
        self._lock = threading.Lock()
        self._far: dict[int, Floats] = {}
        self._pairs: Ints | None = None

    def laws(self, families: WordFamilies) -> list[WordLaw]:
        """One for each chain."""
        form, keys = self.form, self._keys(families)
        with self._lock:
            if not self._far:
                self._compute()
        keys = keys if self._pairs is None else np.searchsorted(self._pairs, keys)
        rows = {number: WordRows(families, form.chains[number], self._far[number], keys) for number in form.runs}
        return [WordLaw(rows[number], form.far_error, form.runs[number], form.null.rules.renewal) for number in rows]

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
