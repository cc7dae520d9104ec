"""The automata of a batch of words, as one law, with far less work in Python for each than `PatternLaws` takes."""

import threading

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.errors import LimitError
from spatt.limits import SMALLEST_MEAN
from spatt.patterns.families import WordFamilies, spell
from spatt.patterns.matching import matcher_of
from spatt.pmc.automaton.chain import pattern_chain
from spatt.pmc.automaton.chain_law import ChainLaw
from spatt.pmc.automaton.cluster_graph import cluster_graph
from spatt.pmc.automaton.dfa import Dfa, minimal_dfa
from spatt.pmc.automaton.interpolation import Interpolated
from spatt.pmc.null import Null
from spatt.pmc.pgf.combined import PresenceLaw, Stack
from spatt.pmc.pgf.law import Law

_WIDE_GAP = 10  # a measurement: from here on an automaton is so large that the work in Python does not count
_STATES_AT_ONCE = 1 << 16  # a bound on memory
_FEWEST_ROWS, _MOST_ROWS = 32, 256  # guesses: enough to hide the cost of a batch, few enough to share out
_KEPT_STATES = 1 << 19  # a bound on memory: 20 MB for DNA
_FEW_STATES = 256  # a guess: with so few, squaring soon ends a point that does not converge
_BUILDING = threading.Lock()  # small automata are built under the interpreter's lock, so threads do best to take turns


def suits(null: Null, families: WordFamilies) -> bool:
    return null.given is None and families.gap < _WIDE_GAP


def rows_at_once(null: Null, families: WordFamilies) -> int:
    states = null.background.phases * (null.alphabet.size**null.background.order + (families.length << families.gap))
    return min(max(_STATES_AT_ONCE // states, _FEWEST_ROWS), _MOST_ROWS) if suits(null, families) else _FEWEST_ROWS


class _Unknown(Law):
    def evaluate(self, theta: complex) -> complex:
        return np.nan


class _KeptAutomata(dict[object, Dfa]):
    """Words that differ only in the names of their letters have one automaton. Columns are by first appearance."""

    def __init__(self, _: Null) -> None:
        self.states = 0


class _KeptChains(dict[int, Null]):
    def __init__(self, _: Null) -> None:
        self.lock = threading.Lock()


def chain_automaton(null: Null, chain: int, families: WordFamilies, row: int) -> Law:
    """The row's count in the runs of that chain alone."""
    kept = null.shared(_KeptChains)
    with kept.lock:  # the first sets up the chain's tables
        automata = WordAutomata(kept.get(chain) or kept.setdefault(chain, null.of_chain(chain)), families)
    return automata.law(np.array([row]))


class WordAutomata:
    """It makes only the first attempt at a row: one that is nan must go to `PatternLaws`, which also says why."""

    def __init__(self, null: Null, families: WordFamilies) -> None:
        self._null, self._families, self._itinerary = null, families, null.itinerary(False, False)
        self._laws: dict[int, Law] = {}
        self._latest: tuple[Ints, Law] | None = None  # the tails are mostly of the rows whose moments came last
        self._room = rows_at_once(null, families)

    def law(self, rows: Ints) -> Law:
        if self._latest is None or not np.array_equal(rows, self._latest[0]):
            self._latest = rows, self._stacked(rows)
        return self._latest[1]

    def moments(self, rows: Ints) -> Floats:
        moments: Floats = self.law(rows).moments()
        moments[moments[:, 0] < SMALLEST_MEAN] = np.nan
        return moments

    def polynomials(self, means: Floats, rows: Ints, radii: Floats) -> Interpolated:
        """`means` are those of the whole batch. Of a row's two `radii`, the second holds every y that is asked for."""
        return Interpolated(self.law(rows), means[rows], radii[1])

    def _stacked(self, rows: Ints) -> Law:
        if len(new := np.array([row for row in rows.tolist() if row not in self._laws], np.int64)):
            if len(self._laws) + len(new) > self._room:
                self._laws, new = {}, rows
            with _BUILDING:
                self._laws.update(zip(new.tolist(), self._built(self._families.take(new)), strict=True))
        law, runs = Stack([self._laws[row] for row in rows.tolist()]), self._null.runs
        return law if runs.records is None else PresenceLaw(law, len(runs.kinds), runs.records, keeps=True)

    def _built(self, families: WordFamilies) -> list[Law]:
        null, itinerary, size = self._null, self._itinerary, families.alphabet.size
        letters = np.hstack([spell(words, size, families.length) for words, _ in families.strands()])
        is_there = letters[:, :, None] == np.arange(size)
        by_appearance = np.where(is_there.any(axis=1), is_there.argmax(axis=1), letters.shape[1]).argsort(axis=1)
        ranks = by_appearance.argsort(axis=1)
        renamed, kind = np.take_along_axis(ranks, letters, 1).astype(np.uint8), (type(families), families.gap)
        kept = null.shared(_KeptAutomata)
        laws: list[Law] = []
        for row in range(len(letters)):
            try:
                if (dfa := kept.get(key := (kind, families.length, renamed[row].tobytes()))) is None:
                    dfa = minimal_dfa(matcher_of([families.pattern(row)], size), null.rules, null.max_dfa_states)
                    dfa = dfa._replace(columns=dfa.columns[by_appearance[row]])
                    if kept.states < _KEPT_STATES:
                        kept[key], kept.states = dfa, kept.states + len(dfa.marks)
                dfa = Dfa(dfa.successors, dfa.columns[ranks[row]], dfa.marks, dfa.starts)
                chain = pattern_chain(dfa, itinerary.possible, itinerary.starts, null.rules.circular, null.max_states)
                laws.append(ChainLaw(chain, itinerary, families.span, cluster_graph(dfa, chain, itinerary)))
                if chain.size > _FEW_STATES:
                    laws[-1].moments()  # a law gives up a point that does not converge only once it knows one that does
            except LimitError:
                laws.append(_Unknown(1))
        return laws
