import itertools
import math

import numpy as np
import pytest

from spatt.counting.rules import Rules
from spatt.models.markov import MarkovChain
from spatt.patterns.parsing import parse_pattern
from spatt.pmc.automaton.waits import Waits
from spatt.sequences.alphabet import parse_alphabet

AB, DNA = parse_alphabet("ab"), parse_alphabet("dna")


def waits_of(text, model, long, rules=None, alphabet=AB):
    return Waits(parse_pattern(text, alphabet), model, rules or Rules(), long, 10**5)


def ends_of(words, text, rules):
    ends = []
    for end in range(len(text)):
        since = ends[-1] + 1 if ends and rules.renewal else 0
        if text[since : end + 1].endswith(words) and rules.phase in (None, end % rules.phases):
            ends.append(end)
    return ends


@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize("rules", [Rules(), Rules(renewal=True), Rules(phases=3), Rules(True, phases=3, phase=1)])
@pytest.mark.parametrize("words", [("aa",), ("bb", "aba"), ("ab",)])
def test_tails_match_enumeration(words, rules, order):
    model = MarkovChain(np.random.default_rng(order).dirichlet([3, 3], (rules.phases, 2**order)))
    length = 10
    texts = list(map("".join, itertools.product("ab", repeat=length)))
    law = model.word_probabilities(length)[(length - 1) % rules.phases]
    ends = [ends_of(words, text, rules) for text in texts]
    short, long = (waits_of("|".join(words), model, long, rules) for long in (False, True))
    pasts = sorted({"", *(text[: end + 1] for text, own in zip(texts, ends, strict=True) for end in own if end < 5)})
    for past in pasts:
        last, times = np.array([len(past) - 1]), np.arange(1, length - len(past) + 1)
        weights = law * [text.startswith(past) for text in texts]
        following = np.array([min([end - last[0] for end in own if end > last[0]], default=99) for own in ends])
        codes = np.array(["ab".index(letter) for letter in past], np.uint8)
        origins = (short.ends(codes, last, last) if past else short.starts(last + 1)).repeat(len(times))
        for waits, events in ((short, following <= times[:, None]), (long, following >= times[:, None])):
            np.testing.assert_allclose(waits.tails(origins, times), events @ weights / weights.sum(), rtol=1e-10)


@pytest.mark.parametrize("phases", [1, 3])
def test_the_geometric_tail_continues_the_recursion(phases):
    model = MarkovChain(np.random.default_rng(1).dirichlet([3] * 4, (phases, 4)))
    waits = waits_of("acgta", model, True, Rules(phases=phases), DNA)
    alive, expected = {"acgta": 1.0}, []
    for position in range(5, 3005):
        expected.append(sum(alive.values()))
        following = {}
        for past, weight in alive.items():
            for letter, chance in zip(
                "acgt", model.transitions[position % phases, "acgt".index(past[-1])], strict=True
            ):
                text = past + letter
                kept = next((text[-n:] for n in range(5, 0, -1) if text.endswith("acgta"[:n])), letter)
                following[kept] = following.get(kept, 0) + weight * chance
        alive = {past: weight for past, weight in following.items() if past != "acgta"}
    origin = waits.ends(np.array([0, 1, 2, 3, 0], np.uint8), np.array([4]), np.array([4]))
    np.testing.assert_allclose(waits.tails(origin.repeat(3000), np.arange(1, 3001)), expected, rtol=1e-10)


def test_huge_waits_and_tiny_chances():
    uniform, start = MarkovChain(np.full((1, 1, 4), 0.25)), np.array([0])
    rare = waits_of("a(99)c", uniform, False, alphabet=DNA)
    assert rare.tails(rare.starts(start), np.array([10**9])) == pytest.approx((10**9 - 99) / 4**100, rel=1e-9, abs=0)
    common = waits_of("a(9)c", uniform, True, alphabet=DNA)
    # For a word that cannot overlap itself, the decay λ solves λ^(h-1) (1 - λ) = its chance.
    loss = 0.0
    for _ in range(9):
        loss = 4.0**-10 / (1 - loss) ** 9
    far, near = common.tails(common.starts(start).repeat(2), np.array([6 * 10**8, 10**8]))
    assert math.log(far / near) == pytest.approx(5e8 * math.log1p(-loss), rel=1e-11)
