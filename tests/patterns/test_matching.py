import random as random_module
import re

import pytest
from plain_matching import ABC, blocks_of, plain_ends, random_pattern, random_records

from spatt.counting import matches
from spatt.counting.occurrences import OccurrenceCounter
from spatt.counting.rules import Rules
from spatt.patterns.matching import shortest_matches
from spatt.patterns.nfa import Nfa
from spatt.patterns.parsing import parse_pattern


def random_rules(random):
    renewal, presence, is_circle, phased = (random.random() < chance for chance in (0.4, 0.15, 0.3, 0.25))
    return Rules(renewal, presence, is_circle, 3 if phased else 1, random.randrange(3) if phased else None)


@pytest.mark.parametrize("seed", range(10))
def test_ends_and_shortest_matches_agree_with_the_plain_matcher(seed, monkeypatch):
    random = random_module.Random(seed)
    for _ in range(12):
        monkeypatch.setattr(matches, "_PIECE", random.choice([3, 1000]))
        drawn = [(*random_pattern(random), random.choice([0, 0, 1, 2])) for _ in range(random.choice([1, 6]))]
        patterns = [parse_pattern(text, ABC)._replace(mismatches=allowed) for text, _, allowed in drawn]
        records, rules = random_records(random), random_rules(random)
        expected = [list(plain_ends(rows, allowed, records, rules)) for _, rows, allowed in drawn]
        history = max(pattern.longest for pattern in patterns)
        blocks = blocks_of(records, random.choice([1, 2, 7, 1000]), history, rules.circular)

        counter = OccurrenceCounter(Nfa(patterns, 3), rules)
        for block in blocks:
            counter.add(block)
        assert counter.counts().tolist() == list(map(len, expected)), (drawn, records, rules)

        found = [[] for _ in patterns]
        for block, all_ends in matches.counted_ends(blocks, patterns, 3, rules, history, threads=2):
            for ends in all_ends:
                lengths = shortest_matches(patterns[ends.pattern], block.codes, ends)
                found[ends.pattern] += zip(ends.records, ends.offsets, lengths, strict=True)
        assert found == expected, (drawn, records, rules)


@pytest.mark.parametrize("text", ["a.(60-70)b", "ab.(0-200)cc.(55-130)ba", "a.(63)b|c.(0-64)aaa", "[ab](0-130)c(2)"])
def test_patterns_of_several_machine_words_agree_with_re(text):
    record = "".join(random_module.Random(0).choices("abcn", [100, 100, 30, 1], k=3000))
    # A match of the reversed expression starts wherever the pattern ends.
    backwards = "|".join(
        "".join(reversed(re.findall(r"(?:\[\w+\]|.)(?:\{.*?\})?", branch)))
        for branch in text.translate(str.maketrans("(-)", "{,}")).replace(".", "[abc]").split("|")
    )
    expected = len(re.findall(f"(?=(?:{backwards}))", record[::-1]))
    counter = OccurrenceCounter(Nfa([parse_pattern(text, ABC)], 3), Rules())
    for block in blocks_of([record], 97, 0):
        counter.add(block)
    assert counter.counts()[0] == expected > 0
