"""A far smaller recursion than the pattern chain's, by inclusion and exclusion, as in the cluster method.

With z = 1 + y, z^N is the sum of y^k over all ways to choose k of the occurrences. Backwards, it is enough to know
from which of the automaton's states the chosen ones do occur. So a *node* is a set of states and a context, and only
occurrences that can overlap make new sets: `[AG]-x(4)-G-K-[ST]` has a dozen. The nodes within a stretch of wildcards
are then eliminated, which leaves edges that reach back several steps. The graph is the same for every Markov chain.
"""

from collections import defaultdict
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from spatt.arrays import Codes, Indices
from spatt.pmc.automaton.chain import PatternChain
from spatt.pmc.automaton.dfa import PATTERN, Dfa
from spatt.pmc.automaton.itinerary import Itinerary

ZERO, ONE, FIRST_TRANSITION = range(3)  # the first slots of the weights; after the transitions come the `products`
_FEWEST_WALKS = 200  # a guess: fewer do not repay the making of the graph
_EDGES_FOR_A_STEP = 3  # a guess: with more edges for each of the chain's steps, elimination cannot save enough
_MOST_EDGES = 200_000  # a bound on the work, to a second or so


class ClusterGraph(NamedTuple):
    """Node i's value is the sum over its edges, from bounds[i] to bounds[i + 1]; times y from `first_choice` on."""

    bounds: Indices
    edges: Indices  # [edge, (source, how many steps before, slot of its weight)]
    products: Indices  # [slot, (a, b, c)]: its weight is that of a, plus b's times c's
    first_choice: int
    last_occurrences: Indices  # the nodes that choose an occurrence when no later one is chosen
    state_bounds: Indices  # by state of the chain, its range of `holders`; empty unless a segment starts in it
    holders: Indices  # the nodes whose sets hold it


class _Node(NamedTuple):
    states: bytes  # for each of the automaton's, whether the set holds it
    context: int
    chooses: bool  # the occurrence that ends here


_Edges = dict[tuple[int, int], int]  # into one node: from the source and the steps before, to the slot of the weight


def cluster_graph(dfa: Dfa, chain: PatternChain, itinerary: Itinerary) -> ClusterGraph | None:
    """For one pattern, with no --given. None if it would not pay, or if the tables change along a walk."""
    if len(itinerary.route.walks) < _FEWEST_WALKS or itinerary.drifts or itinerary.background.ends:
        return None
    graph, steps = _Builder(dfa, chain, itinerary.possible), chain.size * itinerary.letters
    if not graph.explore(min(_EDGES_FOR_A_STEP * steps, _MOST_EDGES)):
        return None
    graph.eliminate()
    found = graph.flattened()
    return found if len(found.edges) <= steps else None


class _Builder:
    def __init__(self, dfa: Dfa, chain: PatternChain, possible: Codes) -> None:
        self._dfa, self._chain, self._possible = dfa, chain, possible
        self._nodes: list[_Node] = []
        self._numbers: dict[_Node, int] = {}
        self._into: dict[int, _Edges] = {}
        self._targets: dict[int, set[int]] = defaultdict(set)
        self._products: list[tuple[int, int, int]] = []
        self._holders: dict[int, list[int]] = defaultdict(list)
        self._last_occurrences: list[int] = []

    def explore(self, most_edges: int) -> bool:
        """The subset construction, backwards from an occurrence; false if it takes more edges than that."""
        dfa, chain, letters = self._dfa, self._chain, self._possible.shape[1]
        finals, columns = np.asarray(dfa.marks & PATTERN, bool), dfa.columns.tolist()

        @cache
        def contexts_of(states: bytes) -> frozenset[int]:
            return frozenset(chain.contexts[np.frombuffer(states, bool)[chain.dfa_states]].tolist())

        @cache
        def before(states: bytes, column: int) -> bytes:
            return np.frombuffer(states, bool).take(dfa.successors[:, column]).tobytes()

        @cache
        def finals_of(states: bytes) -> bytes:
            return np.asarray(np.frombuffer(states, bool) & finals).tobytes()

        last = finals.tobytes()
        self._last_occurrences = [self._number(_Node(last, context, True)) for context in sorted(contexts_of(last))]
        steps_into = self._steps_into()
        for source, (states, context, chooses) in enumerate(self._nodes):  # which grows meanwhile
            if not chooses and context in contexts_of(finals_of(states)):
                self._link(source, self._number(_Node(finals_of(states), context, True)), 0, ONE, ONE)
            for earlier, letter in steps_into[context]:
                if earlier in contexts_of(leading := before(states, columns[letter])):
                    slot = FIRST_TRANSITION + earlier * letters + letter
                    self._link(source, self._number(_Node(leading, earlier, False)), 1, slot, ONE)
                    most_edges -= 1
            if most_edges < 0:
                return False
        starting = defaultdict(list)
        for state in sorted(set(chain.start_states.tolist())):
            starting[int(chain.contexts[state])].append((state, int(chain.dfa_states[state])))
        for number, node in enumerate(self._nodes):
            for state, dfa_state in starting[node.context]:
                if node.states[dfa_state] and not node.chooses:
                    self._holders[state].append(number)
        return True

    def eliminate(self) -> None:
        """Bypass all the nodes of a set, wherever that leaves no more edges than there were."""
        kept = {number for holders in self._holders.values() for number in holders}
        by_set = defaultdict(list)
        for number, node in enumerate(self._nodes):
            if not node.chooses and number not in kept:
                by_set[node.states].append(number)
        for numbers in by_set.values():
            if self._is_worth_bypassing(set(numbers)):
                for number in numbers:
                    self._bypass(number)

    def flattened(self) -> ClusterGraph:
        order = sorted(self._into, key=lambda number: self._nodes[number].chooses)
        place = {number: index for index, number in enumerate(order)}
        edges = [(place[source], lag, slot) for number in order for (source, lag), slot in self._into[number].items()]
        holders = [self._holders.get(state, ()) for state in range(self._chain.size)]
        return ClusterGraph(
            np.array([0, *accumulate(len(self._into[number]) for number in order)], np.int32),
            np.array(edges, np.int32).reshape(-1, 3),
            np.array(self._products, np.int32).reshape(-1, 3),
            sum(not self._nodes[number].chooses for number in order),
            np.array([place[number] for number in self._last_occurrences], np.int32),
            np.array([0, *accumulate(map(len, holders))], np.int32),
            np.array([place[number] for own in holders for number in own], np.int32),
        )

    def _steps_into(self) -> dict[int, list[tuple[int, int]]]:
        """By context, the contexts and letters that lead to it."""
        chain, steps = self._chain, defaultdict(list)
        contexts, states = np.unique(chain.contexts, return_index=True)
        rows, letters = self._possible[contexts].nonzero()
        following = chain.contexts[chain.successors[chain.groups[states[rows]], letters]]
        for context, letter, after in zip(contexts[rows].tolist(), letters.tolist(), following.tolist(), strict=True):
            steps[after].append((context, letter))
        return steps

    def _number(self, node: _Node) -> int:
        if (number := self._numbers.setdefault(node, len(self._nodes))) == len(self._nodes):
            self._nodes.append(node)
            self._into[number] = {}
        return number

    def _link(self, source: int, target: int, lag: int, first: int, second: int) -> None:
        """Add the product of two slots' weights to an edge."""
        edges = self._into[target]
        if (source, lag) not in edges and ONE in (first, second):
            edges[source, lag] = first if second == ONE else second
        else:
            self._products.append((edges.get((source, lag), ZERO), first, second))
            edges[source, lag] = FIRST_TRANSITION + self._possible.size + len(self._products) - 1
        self._targets[source].add(target)

    def _is_worth_bypassing(self, numbers: set[int]) -> bool:
        targets = set().union(*(self._targets[number] for number in numbers))
        if targets & numbers:
            return False
        saved = sum(len(self._into[number]) for number in numbers)
        for target in targets:
            edges = self._into[target]
            after = {edge for edge in edges if edge[0] not in numbers}
            for middle, lag in edges.keys() - after:
                after.update([(source, lag + earlier) for source, earlier in self._into[middle]])
            if (saved := saved + len(edges) - len(after)) < 0:
                return False
        return True

    def _bypass(self, middle: int) -> None:
        sources = self._into.pop(middle)
        for source, _ in sources:
            self._targets[source].discard(middle)
        for target in sorted(self._targets.pop(middle, ())):
            edges = self._into[target]
            for lag in [lag for source, lag in edges if source == middle]:
                onward = edges.pop((middle, lag))
                for (source, earlier), slot in sources.items():
                    self._link(source, target, lag + earlier, slot, onward)
