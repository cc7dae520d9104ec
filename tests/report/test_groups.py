import numpy as np
import pytest

from spatt.errors import UsageError
from spatt.patterns.families import all_words
from spatt.report.ranking import Selection, rank
from spatt.report.scores import Scores
from spatt.report.text import group_size
from spatt.sequences.alphabet import parse_alphabet

DNA = parse_alphabet("dna")


def lies_on(word, head):
    for shift in range(1 - len(word), len(head)):
        pairs = [(letter, head[at]) for at, letter in enumerate(word, shift) if 0 <= at < len(head)]
        if len(pairs) >= len(word) - 2 and all(ours == theirs for ours, theirs in pairs):
            return True
    return False


def plain_groups(table, both_strands):
    heads, groups = [], []
    for label, over, score in zip(
        table["pattern"], table["observed"] >= table["expected"], table["score"], strict=True
    ):
        word = label.partition("|")[0].upper().replace("U", "T")
        strands = [word, word[::-1].translate(str.maketrans("ACGT", "TGCA"))][: 1 + both_strands]
        fits = (name for name, way, head in heads if way == over and any(lies_on(each, head) for each in strands))
        group = None if np.isnan(score) else next(fits, None)
        groups.append(group or label)
        if not group and not np.isnan(score):
            heads.append((label, over, word))
    return groups


def falling(labels, observed):
    rows = len(observed)
    return Scores(labels, np.array(observed), None, np.full(rows, 5.0), np.arange(-rows, 0.0), np.array(observed) >= 5)


@pytest.mark.parametrize("seed", range(40))
def test_agrees_with_trying_every_shift(seed):
    rng = np.random.default_rng(seed)
    both_strands = bool(seed % 2)
    motif = "".join(rng.choice(list("acguT"), 50))
    typed = [motif[at : at + size] for at, size in zip(rng.integers(0, 9, 12), rng.integers(1, 42, 12), strict=True)]
    labels = [all_words(DNA, length, both_strands) for length in rng.choice(6, 1 + seed % 3, replace=False) + 1]
    labels += [typed] * (seed % 4 < 2)
    rows = sum(map(group_size, labels))
    log_pvalue = np.where(rng.random(rows) < 0.03, np.nan, -rng.exponential(3, rows))
    log_pvalue[-12:] *= 4
    scores = falling(labels, rng.integers(0, 10, rows))._replace(log_pvalue=log_pvalue)
    selection = Selection(tail="over", sort="rank" if seed % 5 else "none", top=150, group=True)
    table = rank(scores, selection, DNA, both_strands)
    assert list(table["group"]) == plain_groups(table, both_strands)


def test_shifts_of_chi():
    words = ["GCTGGTGG", "CTGGTGGC", "TGGTGGCG", "GGTGGCGA", "CGCTGGTG", "CACCAGCG"]
    scores = falling([words], [9, 9, 9, 9, 1, 9])
    groups = ["GCTGGTGG"] * 3 + words[3:]
    assert list(rank(scores, Selection(group=True), DNA)["group"]) == groups
    assert list(rank(scores, Selection(group=True), DNA, True)["group"]) == [*groups[:5], "GCTGGTGG"]


def test_a_long_head_outgrows_the_first_table():
    head = "".join(np.random.default_rng(0).choice(list("ACGT"), 3000))
    table = rank(falling([[head, head[2900:2920]]], [9, 9]), Selection(group=True), DNA)
    assert list(table["group"]) == [head, head]


@pytest.mark.parametrize("pattern", ["g.tg", "GANTC", "ac|gt"])
def test_refuses_what_is_not_a_word(pattern):
    with pytest.raises(UsageError, match="plain words"):
        rank(falling([["acgt", pattern]], [9, 9]), Selection(group=True, top=1), DNA)
