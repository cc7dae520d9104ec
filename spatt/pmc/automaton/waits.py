"""The law of the wait for a pattern's next occurrence (Nuel, 5.4.3)."""

import numpy as np

from spatt.arrays import Codes, Floats, Ints
from spatt.counting.rules import Rules
from spatt.errors import LimitError
from spatt.models.markov import MarkovChain
from spatt.patterns.matching import matcher_of
from spatt.patterns.pattern import Pattern
from spatt.pmc.automaton.dfa import PATTERN, minimal_dfa
from spatt.pmc.automaton.free_chain import Steps, free_chain

_MOST_ENTRIES = 1 << 25  # a bound on memory: 256 MB
_NEGLIGIBLE = 1e-308  # a bound: smaller floats lose digits


class Waits:
    """P(T ≤ t), or P(T ≥ t) if `long`, for a wait T from an *origin*: a segment's start, or an occurrence's end.

    Each tail is a sum of positive terms, so it keeps its relative accuracy down to 1e-300. Once the chance of an
    occurrence within one more period is the same from every state, to 1e-12, it stays so for ever (Collatz and
    Wielandt): the rest of the law is geometric, and long waits cost nothing.
    """

    def __init__(self, pattern: Pattern, model: MarkovChain, rules: Rules, long: bool, max_states: int) -> None:
        self._model, self._longest, self._renewal, self._long = model, pattern.longest, rules.renewal, long
        self._dfa = minimal_dfa(matcher_of([pattern], model.letters), rules._replace(circular=False), max_states)
        phases, words, letters = model.transitions.shape
        # An origin is one number for: state of the automaton, phase of the next letter, letters known, their code.
        self._shape = (len(self._dfa.marks), phases, model.order + 1, words)
        prefixes = np.arange(phases)[:, None] * np.array([1, 0, 0, 0])
        # The sequences may have letters that the model forbids.
        chain = free_chain(self._dfa, prefixes, np.arange(phases * words).reshape(phases, words), letters, max_states)
        finals = chain.finals().astype(float)
        states = np.union1d(chain.start_states, finals.nonzero()[0])
        phase, code = np.divmod(chain.contexts[states], words)
        origins = np.ravel_multi_index((chain.dfa_states[states], phase, model.order, code), self._shape)
        self._states, self._origins = states[origins.argsort()], np.sort(origins)
        self._steps = Steps(chain, model.transitions.reshape(-1, letters))
        self._exactly = self._steps.backward(finals)  # P(T = t + 1) from each state, where t is the last wait tabled
        self._beyond = np.ones(chain.size)  # P(T > t)
        self._steps.chances *= 1 - finals[self._steps.successors]
        self._table = np.array([[np.zeros(len(states)), np.ones(len(states))]])  # [t, (T ≤ t, T > t), origin]
        self._decay: float | None = None  # of log P(T > t), each period after the table's end

    def starts(self, offsets: Ints) -> Ints:
        """The origins of segments whose first letters have these offsets."""
        phase = offsets % self._model.phases
        return np.asarray(np.ravel_multi_index((self._dfa.starts[phase], phase, 0, 0), self._shape))

    def ends(self, codes: Codes, indices: Ints, offsets: Ints) -> Ints:
        """The origins of occurrences that end at these indices. `codes` holds their segments or enough of them."""
        model, dfa = self._model, self._dfa
        depth = max(self._longest, model.order)
        nodes = dfa.starts[(offsets + 1 - depth) % model.phases]
        known, code = np.zeros((2, len(indices)), np.int64)
        for back in range(depth - 1, -1, -1):
            letter = codes.take(indices - back, mode="clip")
            inside = (letter < model.letters) & (indices >= back)
            nodes = dfa.successors[nodes, dfa.columns.take(letter, mode="clip")]
            if not inside.all():
                nodes = np.where(inside, nodes, dfa.starts[(offsets + 1 - back) % model.phases])
            if back < model.order:
                known, code = (known + 1) * inside, (code * model.letters + letter) * inside
        if self._renewal:  # an occurrence leaves nothing to remember
            nodes = np.full_like(nodes, (dfa.marks & PATTERN).argmax())
        return np.asarray(np.ravel_multi_index((nodes, (offsets + 1) % model.phases, known, code), self._shape))

    def tails(self, origins: Ints, waits: Ints) -> Floats:
        waits = waits - self._long
        self._tabulate(int(waits.max(initial=0)))
        *_, lengths, words = self._shape
        is_state = origins // words % lengths == self._model.order
        tails = np.empty(len(waits))
        tails[is_state] = self._from_states(origins[is_state], waits[is_state])
        # Near a segment's start, the older letters of the context take their stationary law.
        rows = (~is_state).nonzero()[0]
        for origin in np.unique(origins[rows]):
            node, phase, known, code = np.unravel_index(origin, self._shape)
            contexts = np.arange(code, words, self._model.letters**known)
            weights = self._model.stationary[phase, contexts]
            states = np.ravel_multi_index((node, phase, self._model.order, contexts), self._shape)
            own = rows[origins[rows] == origin]
            distinct, places = np.unique(waits[own], return_inverse=True)
            mixed = [
                np.average(self._from_states(states, part[:, None]), axis=1, weights=weights if weights.any() else None)
                for part in np.array_split(distinct, 1 + len(distinct) * len(states) // 2**20)
            ]
            tails[own] = np.concatenate(mixed)[places]
        return np.minimum(tails, 1)

    def _from_states(self, origins: Ints, waits: Ints) -> Floats:
        columns, period = np.searchsorted(self._origins, origins), self._model.period
        periods = np.maximum(0, -((len(self._table) - 1 - waits) // period))
        within, beyond = (self._table[waits - periods * period, side, columns] for side in (0, 1))
        exponents = periods * (self._decay or 0.0)
        return np.asarray(beyond * np.exp(exponents) if self._long else within - beyond * np.expm1(exponents))

    def _tabulate(self, wait: int) -> None:
        if self._decay is not None or wait < len(self._table):
            return
        rows = list(self._table)
        while self._decay is None and len(rows) <= max(wait, 2 * len(self._table)):
            if len(rows) * rows[0].size > _MOST_ENTRIES:
                raise LimitError(f"the law of its waits passes the limit of {_MOST_ENTRIES:,} values; lower -m")
            earlier, lost = self._beyond, np.zeros(len(self._beyond))
            for _ in range(self._model.period):
                lost += self._exactly
                self._beyond = self._steps.backward(self._beyond)
                rows.append(np.array([rows[-1][0] + self._exactly[self._states], self._beyond[self._states]]))
                self._exactly = self._steps.backward(self._exactly)
            alive = earlier > _NEGLIGIBLE
            self._decay = _common_decay(lost[alive] / earlier[alive], self._beyond[alive] / earlier[alive])
        self._table = np.array(rows)
        if self._decay is not None:  # a list may have many large chains
            del self._steps, self._exactly, self._beyond


def _common_decay(lost: Floats, kept: Floats) -> float | None:
    """log(kept), or log(1 − lost), if it is the same for all."""
    if not kept.any():
        return -1000.0  # a finite stand-in for log 0, whose exponential is 0
    with np.errstate(divide="ignore"):
        decays = np.where(lost < 0.5, np.log1p(-np.minimum(lost, 0.5)), np.log(kept))
    return float(decays.mean()) if decays.min() >= decays.max() * (1 + 1e-12) - 1e-320 else None
