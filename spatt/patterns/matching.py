"""The matchers of patterns, and the length of a match once its end is known."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spatt.arrays import Codes, Ints
from spatt.patterns.matcher import Matcher
from spatt.patterns.nfa import Nfa, lanes
from spatt.patterns.pattern import Branch, Pattern
from spatt.sequences.blocks import GAP, RECORD_END

NO_MATCH = 1 << 30
_FAR = 1 << 15  # a bound: more mismatches than a match has letters


class Ends(NamedTuple):
    """The last letters of one pattern's occurrences in one block."""

    pattern: int
    records: Ints
    offsets: Ints
    indices: Ints  # in the block's codes


def matcher_of(patterns: Sequence[Pattern], letters: int) -> Matcher:
    """One matcher for all these patterns, which it numbers in order."""
    return Nfa(patterns, letters)


def scanners(patterns: Sequence[Pattern], letters: int) -> tuple[list[Matcher], Ints]:
    """The matchers that count a list fastest, and each pattern's place among their concatenated counts."""
    # A lane without optional positions runs three times as fast, so keep those that have them together.
    order = np.argsort([pattern.shortest < pattern.longest for pattern in patterns], kind="stable")
    return [Nfa(lane, letters) for lane in lanes([patterns[index] for index in order.tolist()])], np.argsort(order)


def shortest_matches(pattern: Pattern, codes: Codes, ends: Ends) -> Ints:
    """The length of the shortest match at each end, or NO_MATCH."""
    codes = np.concatenate([[np.uint8(GAP)], codes, [np.uint8(GAP)]])
    indices = ends.indices + 1
    lengths = np.full(len(indices), NO_MATCH)
    for branch in pattern.branches:
        for length, mismatches in _alignments(branch, codes, indices).items():
            matches = mismatches <= min(pattern.mismatches, length)
            if branch.opens_record:
                matches &= ends.offsets + 1 == length
            if branch.closes_record:
                matches &= codes[indices + 1] == RECORD_END
            np.minimum(lengths, length, out=lengths, where=matches)
    return lengths


def _alignments(branch: Branch, codes: Codes, indices: Ints) -> dict[int, np.ndarray]:
    """For each length that the branch can have, the fewest mismatches with the letters that end at each index."""
    fewest = {0: np.zeros(len(indices), np.int32)}
    costs = np.full(256, _FAR, np.int32)
    for letters, optional in reversed(branch.positions):
        costs[:64] = np.uint64(letters) >> np.arange(64, dtype=np.uint64) & 1 ^ 1
        longer = {used + 1: so_far + costs[codes.take(indices - used, mode="clip")] for used, so_far in fewest.items()}
        if optional:
            longer |= {used: np.minimum(so_far, longer.get(used, so_far)) for used, so_far in fewest.items()}
        fewest = longer
    return fewest
