"""Decision diagrams: automata that read one window, with a layer of nodes for each letter.

A layer is a table of [node, letter] → a node of the next layer, or one of two verdicts. The first layer has one node.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from spatt.arrays import Indices, Ints
from spatt.errors import LimitError
from spatt.patterns.pattern import Pattern

REJECT, ACCEPT = -1, -2
# Measured on JASPAR: only matrices of 29 columns or more have so many, and merging moves their means by under 1e-5.
_MOST_PAIRS = 30_000
_MOST_NODES = 200_000  # a bound, for typed patterns: about a second


def site_layers(strands: Sequence[Ints], allowance: int) -> Iterator[Indices]:
    """The words that are sites on each of one or two strands. A node is what is left of the allowance on each.

    Remainders that admit the same rests of a word are one node, so the diagram of one strand is minimal. That of two
    is exact until a layer has `_MOST_PAIRS`; then near pairs are merged at their mean.
    """
    floors = [_floors(losses, allowance) for losses in strands]
    losses_by_column = np.stack(strands, axis=2)
    least_total = np.append(losses_by_column.sum(axis=2).min(axis=1)[::-1].cumsum()[::-1], 0)
    left = np.full((1, len(strands)), allowance)
    for depth, losses in enumerate(losses_by_column, 1):
        left = (left[:, None] - losses).reshape(-1, len(strands))
        alive = (left.min(axis=1) >= 0) & (left.sum(axis=1) >= least_total[depth])
        left, layer = left[alive], np.full(len(left), REJECT, np.int32)
        if depth == len(losses_by_column):
            layer[alive] = ACCEPT
        else:
            left = np.column_stack([floor[depth][own] for floor, own in zip(floors, left.T, strict=True)])
            left, layer[alive] = _merged(left, allowance)
        yield layer.reshape(-1, 4)


def _floors(losses: Ints, allowance: int) -> Indices:
    """As [column, remainder]: the largest loss within the remainder that the columns from there on can add up to."""
    possible = np.zeros((len(losses) + 1, allowance + 1), bool)
    possible[-1, 0] = True
    for column in range(len(losses) - 1, 0, -1):
        for loss in losses[column].tolist():
            if loss <= allowance:
                possible[column, loss:] |= possible[column + 1, : allowance + 1 - loss]
    return np.asarray(np.maximum.accumulate(possible * np.arange(allowance + 1, dtype=np.int32), axis=1))


def _merged(left: Ints, allowance: int) -> tuple[Ints, Ints]:
    """The distinct rows, and the number of each row among them."""
    places = (allowance + 1) ** np.arange(left.shape[1])
    cells, numbers = np.unique(left @ places, return_inverse=True)
    side = 1
    while left.shape[1] > 1 and len(cells) > _MOST_PAIRS:
        side = max(2 * side, allowance // 512)
        cells, numbers = np.unique(left // side @ places, return_inverse=True)
    sums = np.column_stack([np.bincount(numbers, own) for own in left.T])
    return np.rint(sums / np.bincount(numbers)[:, None]).astype(np.int64), numbers


def backward_diagrams(pattern: Pattern, letters: int) -> list[tuple[int, Iterator[Indices]]]:
    """Diagrams that read back from a match's last letter, with signs: their sum is 1 if a match ends there, else 0.

    The pattern has no anchor.
    """
    if (sites := pattern.sites) is None or pattern.mismatches:
        return [(1, _typed_layers(pattern, letters))]
    strands = [losses[::-1] for losses in sites.strands]
    alone = [(1, site_layers([losses], sites.allowance)) for losses in strands]
    return [*alone, (-1, site_layers(strands, sites.allowance))] if strands[1:] else alone


def _typed_layers(pattern: Pattern, letters: int) -> Iterator[Indices]:
    """A node has a set of bits for each number of mismatches: the positions that may come next, or a branch's end."""
    first = ends = optional = bit = 0
    matching = [0] * letters
    for branch in pattern.branches:
        first |= 1 << bit
        for position in reversed(branch.positions):
            optional |= position.optional << bit
            matching = [mask | (position.letters >> letter & 1) << bit for letter, mask in enumerate(matching)]
            bit += 1
        ends |= 1 << bit
        bit += 1

    def skipping(bits: int) -> int:
        return bits | (optional + (bits & optional)) ^ optional

    nodes = {(skipping(first),) * (min(pattern.mismatches, pattern.longest) + 1): 0}
    total = 0
    while nodes:
        if (total := total + len(nodes)) > _MOST_NODES:
            raise LimitError(f"its diagram passes the limit of {_MOST_NODES:,} nodes")
        earlier, nodes, layer = nodes, {}, []
        for node in earlier:
            for mask in matching:
                rows = zip(node, (0, *node), strict=False)
                after = tuple(skipping((bits & mask | with_fewer) << 1) for bits, with_fewer in rows)
                verdict = ACCEPT if after[-1] & ends else 0 if after[-1] else REJECT
                layer.append(verdict or nodes.setdefault(after, len(nodes)))
        yield np.array(layer, np.int32).reshape(-1, letters)
