"""The power series at a high order, where the deviations take most of the time and a row needs few of their digits."""

import threading
from typing import NamedTuple

import numpy as np

from spatt.arrays import Bools, Floats, Ints
from spatt.patterns.families import WordFamilies
from spatt.pmc.few_words import listed_probabilities
from spatt.pmc.words.chain_sums import ChainSums
from spatt.pmc.words.cumulants import CumulantLaw
from spatt.pmc.words.rough_deviations import RoughDeviations, least_tolerance
from spatt.pmc.words.series_part import SeriesPart
from spatt.pmc.words.source import Source
from spatt.pmc.words.word_form import WordForm

_ERROR = 1.5e-6  # a bound on what rough deviations add to the logarithm of a tail; a hundredth of it is usual
_FOR_VARIANCE = 30  # a bound: with so many times the mean for a sensitivity, a variance keeps seven digits
_SAMPLE = 1024  # a guess: so many pairs, and the longest, set the circles of a chain's sums
_MISFITS = 0.05  # a guess: if a larger share of the rows needs fine deviations, all get them


def _sensitivities(counts: Ints, means: Floats) -> Floats:
    """By how much a tail's logarithm moves with K's term in y², times the squared mean. Other terms are far smaller."""
    return np.asarray(np.square(counts - means) + np.maximum(counts, means) + 1)


class RoughRows:
    """Rows whose deviations are computed, if and when a method needs them, as far as these counts' tails need."""

    def __init__(self, form: WordForm, families: WordFamilies, counts: Ints, means: Floats, threads: int) -> None:
        self._form, self._families, self._counts, self._means, self._threads = form, families, counts, means, threads
        self._lock = threading.Lock()
        self._served: Floats | None = None  # each row's largest sensitivity; -1 if it needs fine deviations
        self._chains: list[tuple[ChainSums, RoughDeviations]] = []

    def batch(self, rows: slice) -> "RoughBatch":
        return RoughBatch(self, rows.start, self._means[rows])

    def serves(self, first: int, sensitivities: Floats, least_per_mean: float) -> Bools:
        """For rows from the `first` on. The first to ask says what any row needs at least."""
        with self._lock:
            if self._served is None:
                needs = np.maximum(_sensitivities(self._counts, self._means), least_per_mean * self._means)
                self._served = self._compute(needs)
        return sensitivities <= self._served[first : first + len(sensitivities)]

    def series(self, rows: Ints, radii: Floats) -> CumulantLaw:
        places = self._places[rows]
        own = places.ravel()
        families, pairs = self._families.take(rows), self._pairs[own]
        parts = [SeriesPart(sums.for_pairs(pairs, deviations.table(own)[None])) for sums, deviations in self._chains]
        return self._form.series(parts, families, np.arange(len(own)).reshape(places.shape), self._means[rows], radii)

    def _compute(self, sensitivities: Floats) -> Floats:
        families, sources = self._families, self._form.sources
        tolerances = self._tolerances(sensitivities)
        keys = self._form.pairs_of(families)
        is_served = (tolerances - [[least_tolerance(each.steps)] for each in sources]).min(axis=0) >= 0
        for chain, ends, _, _ in sources:
            if ends is not None:  # a tolerance says nothing of a context that only begins a segment
                only_begins = (chain.stationary[0] == 0) & ends.arrivals.any(axis=(0, 2))
                is_served &= ~only_begins[keys[:, 0] // self._form.contexts].any(axis=1)
        if is_served.mean() < 1 - _MISFITS:
            return np.full(len(is_served), -1.0)
        # Under a sparse chain most words are impossible, and nobody asks for their series.
        if not (is_needed := is_served & (self._means > 0)).any():
            return np.where(is_served, sensitivities, -1)
        self._pairs, places = np.unique(keys[is_needed], return_inverse=True)
        self._places = np.zeros_like(keys)
        self._places[is_needed] = places.reshape(-1, *keys.shape[1:])
        targets, origins = np.divmod(self._pairs, self._form.contexts)
        for source, own in zip(sources, tolerances, strict=True):
            least = np.full(len(targets), np.inf)
            np.minimum.at(least, places.ravel(), own[is_needed].repeat(keys[0].size))
            deviations = RoughDeviations(source.chain, origins, targets, least, max(1, source.steps), self._threads)
            sample = np.append(deviations.lengths().argmax(), np.arange(0, len(targets), len(targets) // _SAMPLE | 1))
            far = deviations.table(sample)[None]
            sums = self._form.chain_sums(source._replace(steps=far.shape[2]), self._pairs[sample], far, 0)
            self._chains.append((sums, deviations))
        return np.where(is_served, sensitivities, -1)

    def _tolerances(self, sensitivities: Floats) -> Floats:
        """[chain, row]: how much of the deviations' sum a tail can do without. It adds mean² / places times that."""
        sources, means = self._form.sources, self._means
        places = np.array([_places(each, self._families.length) for each in sources])[:, None]
        own_means = places * np.array([listed_probabilities(each.chain, self._families)[0] for each in sources])
        own_means += (means - own_means.sum(axis=0)).clip(0) * (own_means > 0)  # what the ends add may be any chain's
        with np.errstate(divide="ignore", invalid="ignore"):
            tolerances = _ERROR / len(sources) * places * np.square(means / own_means) / sensitivities
        return np.where((own_means > 0) & (means > 0), tolerances, np.inf)


class RoughBatch(NamedTuple):
    """Consecutive rows of `RoughRows`."""

    whole: RoughRows
    first: int
    means: Floats

    def serves_tails(self, counts: Ints) -> Bools:
        return self.whole.serves(self.first, _sensitivities(counts, self.means), 0)

    def serves_variances(self) -> Bools:
        return self.whole.serves(self.first, _FOR_VARIANCE * self.means, _FOR_VARIANCE)

    def series(self, rows: Ints, radii: Floats) -> CumulantLaw:
        return self.whole.series(self.first + rows, radii)


def _places(source: Source, length: int) -> float:
    is_circle, lengths, copies = source.runs[:, :3].T
    return float(np.where(is_circle, lengths, lengths - length + 1) @ copies)
