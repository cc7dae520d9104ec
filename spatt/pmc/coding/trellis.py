# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, misc"
"""The factors of G for any pattern, through its automaton.

The protein lets the automaton be in only a few states after each codon. A pass forwards finds them, and a pass
backwards merges those that the rest of the protein cannot tell apart. Wherever no match can be under way, one is left.
"""

import cython
import numpy as np
from cython.cimports.spatt.pmc.automaton.states import StateTable
from cython.cimports.spatt.pmc.coding.product import Buffer, Product
from cython.cimports.spatt.pmc.coding.stretch import CodonStretch, clear

from spatt.errors import LimitError
from spatt.models.codons import MOST_SYNONYMS, NO_LETTER, PAST_END, Draws
from spatt.pmc.automaton.dfa import AT_END, PATTERN, Dfa

_MOST_EDGES = cython.declare(cython.Py_ssize_t, 60_000_000)  # a bound on memory
# A codon's edges are [state, synonym], each the next state × 4 + the occurrences that end in the codon.
_Layer = cython.struct(first_edge=cython.Py_ssize_t, states=cython.int, counts=cython.bint)


def fill_by_automaton(product: Product, draws: Draws, dfa: Dfa) -> None:
    """Fill a product of one row."""
    _Trellis(product, draws, dfa).fill()


@cython.final
@cython.cclass
class _Trellis:
    product: Product
    stretch: CodonStretch
    slots: cython.const[cython.int][::1]
    records: cython.const[cython.int][::1]
    bounds: cython.const[cython.int][::1]
    letters: cython.const[cython.uchar][:, ::1]
    chances: cython.const[cython.double][::1]
    steps: cython.const[cython.int][:, ::1]  # [state, symbol] as an edge; each place in a codon has its own NO_LETTER
    states: cython.int[:, ::1]  # those before and after a codon, by turns
    numbers: cython.longlong[::1]  # of the automaton's states when last met; the numbers only grow
    met: cython.longlong
    state: cython.int
    edges: Buffer
    layers: Buffer
    futures: StateTable
    no_letter: cython.int

    def __init__(self, product: Product, draws: Draws, dfa: Dfa) -> None:
        self.product, self.stretch, self.edges, self.layers = product, CodonStretch(product), Buffer(), Buffer()
        self.slots, self.records, self.bounds, self.letters, self.chances = draws
        size, self.state = len(dfa.marks), dfa.successors[dfa.starts[0], -1]
        following = dfa.successors[:, dfa.columns]
        steps = np.empty((size, 8), np.int32)
        steps[:, :4] = 4 * following + (dfa.marks[following] & PATTERN > 0)
        steps[:, PAST_END] = 4 * self.state + (dfa.marks & PATTERN << AT_END > 0)
        steps[:, NO_LETTER:] = 4 * dfa.starts[np.arange(1, 4) % len(dfa.starts)]
        self.steps, self.no_letter = steps, NO_LETTER
        self.states, self.numbers = np.empty((2, size), np.int32), np.full(size, -1)
        self.futures = StateTable(MOST_SYNONYMS // 2, 1, 2**30)

    def fill(self) -> None:
        first: cython.Py_ssize_t = 0
        with cython.nogil:
            self.stretch.begin_row(0)
            while first < self.slots.shape[0]:
                codons: cython.Py_ssize_t = self.explore(first)
                self.merge(first, codons)
                self.product.enter_record(self.records[first])
                self.walk(first, codons)
                first += codons
            self.product.end_row()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def explore(self, first: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Lay the edges of the codons from `first` until one state is left, as at a record's end; return how many."""
        codons: cython.Py_ssize_t = 0
        used: cython.Py_ssize_t = 0
        size: cython.int = 1
        place: cython.int
        self.states[0, 0] = self.state
        while size > 1 or not codons:
            slot: cython.int = self.slots[first + codons]
            before: cython.p_int = cython.address(self.states[codons & 1, 0])
            after: cython.p_int = cython.address(self.states[~codons & 1, 0])
            if used > _MOST_EDGES:
                with cython.gil:
                    raise LimitError("it can be under way in too many ways; test a shorter or stricter pattern")
            room: cython.Py_ssize_t = used + size * (self.bounds[slot + 1] - self.bounds[slot])
            edges = cython.cast(cython.p_int, self.edges.fit(4 * room))
            layers = cython.cast(cython.pointer(_Layer), self.layers.fit(cython.sizeof(_Layer) * (codons + 2)))
            layers[codons] = _Layer(used, size, False)
            base: cython.longlong = self.met
            for source in range(size):
                for option in range(self.bounds[slot], self.bounds[slot + 1]):
                    state: cython.int = before[source]
                    count: cython.int = 0
                    for place in range(3):
                        symbol: cython.int = self.letters[option, place]
                        step: cython.int = self.steps[state, symbol + place * (symbol == self.no_letter)]
                        state, count = step >> 2, count + (step & 1)
                    if self.numbers[state] < base:
                        self.numbers[state], after[self.met - base] = self.met, state
                        self.met += 1
                    edges[used] = 4 * (self.numbers[state] - base) + count
                    layers[codons].counts |= count > 0
                    used += 1
            size, self.state = self.met - base, after[0]
            codons += 1
            layers[codons].states = size
        return codons

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def merge(self, first: cython.Py_ssize_t, codons: cython.Py_ssize_t) -> cython.int:
        """From the last codon back, make one state of those whose edges are the same."""
        layers = cython.cast(cython.pointer(_Layer), self.layers.data)
        future = cython.declare(cython.ulonglong[4])
        key = cython.cast(cython.p_int, future)
        codon: cython.Py_ssize_t
        state: cython.Py_ssize_t
        synonym: cython.int
        for codon in range(codons - 1, -1, -1):
            slot: cython.int = self.slots[first + codon]
            synonyms: cython.int = self.bounds[slot + 1] - self.bounds[slot]
            edges: cython.p_int = cython.cast(cython.p_int, self.edges.data) + layers[codon].first_edge
            merged: cython.p_int = cython.address(self.states[codon & 1, 0])
            merged_next: cython.p_int = cython.address(self.states[~codon & 1, 0])
            ends_stretch: cython.bint = layers[codon + 1].states == 1
            if ends_stretch and not layers[codon].counts:
                layers[codon].states = 1
                continue
            clear(self.futures)
            future[0] = future[1] = future[2] = future[3] = 0
            for state in range(layers[codon].states):
                for synonym in range(synonyms):
                    edge: cython.int = edges[state * synonyms + synonym]
                    key[synonym] = (0 if ends_stretch else 4 * merged_next[edge >> 2]) + (edge & 3)
                merged[state] = self.futures.number(future)
                for synonym in range(synonyms):
                    edges[merged[state] * synonyms + synonym] = key[synonym]
            layers[codon].states = self.futures.size
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def walk(self, first: cython.Py_ssize_t, codons: cython.Py_ssize_t) -> cython.int:
        layers = cython.cast(cython.pointer(_Layer), self.layers.data)
        codon: cython.Py_ssize_t
        for codon in range(codons):
            if layers[codon + 1].states == 1 and not layers[codon].counts:
                continue
            slot: cython.int = self.slots[first + codon]
            edges: cython.p_int = cython.cast(cython.p_int, self.edges.data) + layers[codon].first_edge
            for state in range(layers[codon].states):
                for option in range(self.bounds[slot], self.bounds[slot + 1]):
                    self.stretch.link(state, edges[0] >> 2, edges[0] & 3, self.chances[option])
                    edges += 1
            self.stretch.advance(layers[codon + 1].states)
        return 0
