"""The count of a word that repeats one letter, which depends only on the lengths of that letter's runs.

Its one edge is a loop. Loops can be taken out of a sequence and put back at any arrivals at their vertex, so the runs
are a uniform composition of the loops, whatever else the sequence holds.
"""

from functools import reduce

import numpy as np

from spatt.arrays import Floats
from spatt.pmc.shuffle.graph import Paths

_MOST_CELLS = 1e7  # a bound on loops × visits: a second's work


class RepeatSum:
    """A sum of such counts, each given by its loops, its runs, and the loops that one occurrence takes."""

    def __init__(self, repeats: list[tuple[int, int, int]]) -> None:
        self._logs = reduce(_convolved, (_log_law(*each) for each in repeats))
        self.mean = float(np.exp(self._logs) @ np.arange(len(self._logs)))

    def log_tail(self, count: int, upper: bool) -> float:
        tail = self._logs[max(0, count) :] if upper else self._logs[: max(0, count + 1)]
        return min(0.0, float(np.logaddexp.reduce(tail)))


def repeats_of_words(chains: list[Paths]) -> RepeatSum | None:
    """The law of the first row, if each of its words is a loop at a vertex of its own."""
    repeats = []
    for graph, edges, vertices, *_ in chains:
        is_possible = edges[0, :, 0] >= 0
        own = vertices[0, is_possible]
        if (own != own[:, :1]).any() or (edges[0] != edges[0, :, :1]).any() or len(np.unique(own)) < len(own):
            return None
        for loops, visits in zip(graph.edges[edges[0, is_possible, 0]], graph.visits[own[:, 0]], strict=True):
            if loops * visits > _MOST_CELLS or loops == visits:
                return None
            repeats.append((int(loops), int(visits - loops), edges.shape[2]))
    return RepeatSum(repeats)


def _log_law(loops: int, runs: int, length: int) -> Floats:
    """If j runs are long enough, they hold n occurrences in C(n − 1, j − 1) ways. Short runs have the other loops."""
    factorials = np.append(0, np.log(np.arange(1, loops + runs + 1)).cumsum())
    logs, short = np.full((2, loops + 1), -np.inf)
    short[0] = 0  # the ways to make runs − j short runs of so many loops
    for long in range(runs, 0, -1):
        counts = np.arange(long, loops - long * (length - 1) + 1)
        ways = factorials[runs] - factorials[long] - factorials[runs - long] - factorials[long - 1]
        ways = ways + factorials[counts - 1] - factorials[counts - long] + short[loops - long * (length - 1) - counts]
        logs[counts] = np.logaddexp(logs[counts], ways)
        short = _convolved(short, np.zeros(length))[: loops + 1]
    logs[0] = short[loops]
    return np.asarray(logs - np.logaddexp.reduce(logs))


def _convolved(first: Floats, second: Floats) -> Floats:
    """In logarithms."""
    total = np.full(len(first) + len(second) - 1, -np.inf)
    for shift, log in enumerate(second):
        total[shift : shift + len(first)] = np.logaddexp(total[shift : shift + len(first)], first + log)
    return total
