"""The matchers of patterns, and the length, strand and score of a match once its end is known."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from spatt.arrays import Codes, Floats, Ints
from spatt.patterns.matcher import Matcher, Pair
from spatt.patterns.nfa import Nfa, lanes
from spatt.patterns.pattern import Branch, Pattern
from spatt.sequences.blocks import GAP, RECORD_END

if TYPE_CHECKING:
    from spatt.patterns.weights import Sites

NO_MATCH = 1 << 30
_FAR = 1 << 15  # a bound: more mismatches than a match has letters


class Ends(NamedTuple):
    """The last letters of one pattern's occurrences in one block."""

    pattern: int
    records: Ints
    offsets: Ints
    indices: Ints  # in the block's codes


class Matches(NamedTuple):
    """The shortest match at each end."""

    lengths: Ints
    strands: Ints  # 0 for the pattern as it is typed, 1 for its reverse complement, 2 if both match
    scores: Floats  # of a matrix's site, in bits; otherwise 0


def _scored(pattern: Pattern) -> "Sites | None":
    """The sites of a matrix that is matched by its scores. With mismatches it is matched as a list of words."""
    return None if pattern.mismatches else pattern.sites


def matcher_of(patterns: Sequence[Pattern], letters: int) -> Matcher:
    """One matcher for all these patterns, which it numbers in order. Its states are fit for a DFA."""
    if all(_scored(pattern) is None for pattern in patterns):
        return Nfa(patterns, letters)
    if len(patterns) == 1 and (sites := patterns[0].sites) is not None:
        from spatt.patterns.site_matchers import SiteAutomaton

        return SiteAutomaton(sites)
    return Pair(matcher_of(patterns[:1], letters), matcher_of(patterns[1:], letters))


def scanners(patterns: Sequence[Pattern], letters: int) -> tuple[list[Matcher], Ints]:
    """The matchers that count a list fastest, and each pattern's place among their concatenated counts."""
    # A lane without optional positions runs three times as fast, so keep those that have them together. Matrices come
    # last, by width.
    kinds = [each.shortest < each.longest if _scored(each) is None else 1 + each.longest for each in patterns]
    order = np.argsort(kinds, kind="stable")
    ordered = [patterns[index] for index in order.tolist()]
    matrices = [sites for sites in map(_scored, ordered) if sites is not None]
    matchers: list[Matcher] = [Nfa(lane, letters) for lane in lanes(ordered[: len(ordered) - len(matrices)])]
    if matrices:
        from spatt.patterns.site_matchers import MATRICES_IN_A_SCANNER, SiteScanner

        starts = range(0, len(matrices), MATRICES_IN_A_SCANNER)
        matchers += [SiteScanner(matrices[start : start + MATRICES_IN_A_SCANNER]) for start in starts]
    return matchers, np.argsort(order)


def matches_at(forward: Pattern, reverse: Pattern | None, codes: Codes, ends: Ends) -> Matches:
    """`ends` are those of a pattern, or of that and its reverse complement."""
    strands = [forward] if reverse is None else [forward, reverse]
    scores = np.zeros(len(ends.indices))
    if losses := [each.sites.losses_at(codes, ends.indices) for each in strands if each.sites is not None]:
        assert forward.sites is not None
        scores = forward.sites.bits(np.min(losses, axis=0))
    if (sites := _scored(forward)) is not None:
        lengths = [np.where(own <= sites.allowance, sites.width, NO_MATCH) for own in losses]
    elif reverse is not None and set(forward.branches) != set(reverse.branches):
        lengths = [shortest_matches(each, codes, ends) for each in strands]
    elif forward.shortest < forward.longest:
        lengths = [shortest_matches(forward, codes, ends)] * len(strands)
    else:
        lengths = [np.full(len(ends.indices), forward.longest)] * len(strands)
    if reverse is None:
        return Matches(lengths[0], np.zeros_like(lengths[0]), scores)
    return Matches(np.minimum(*lengths), (lengths[1] < NO_MATCH) * (1 + (lengths[0] < NO_MATCH)), scores)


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
