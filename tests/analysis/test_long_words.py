"""Words that are not listed beforehand: long ones, and those of a large table of which few are printed."""

import random
from collections import Counter

import numpy as np
import pytest

import spatt
from spatt import limits
from spatt.analysis.pipeline import many_words, patterns
from spatt.counting import words as counting
from spatt.errors import LimitError, UsageError
from spatt.report import ranking
from spatt.sequences.sources import Text

PAIRS = str.maketrans("ACGT", "TGCA")


def reverse_complement(word):
    return word[::-1].translate(PAIRS)


def repetitive(seed, letters="ACGT", records=3, size=400):
    """Random letters, with copies of a repeat, a tandem array, a palindrome, a run of the last letter, and gaps."""
    rng = random.Random(seed)

    def draw(length):
        return "".join(rng.choices(letters, k=length))

    repeat, half = draw(40), draw(17)
    parts = [repeat, repeat, draw(3) * 14, letters[-1] * 36, "X"]
    if letters == "ACGT":
        parts += [reverse_complement(repeat), half + reverse_complement(half)]
    return ["".join(draw(size // 5) + rng.choice(parts) for _ in range(5)) + draw(50) for _ in range(records)]


def fasta(records):
    return Text("".join(f">r{number}\n{letters}\n" for number, letters in enumerate(records)))


def brute_force(records, length, both_strands=False, renewal=False, presence=False, circular=False, phase=None, **_):
    counts = Counter()
    for record in records:
        text, last = record[1 - length :] * circular + record, {}
        for end in range(length, len(text) + 1):
            word, place = text[end - length : end], end - 1 - (len(text) - len(record))
            if "X" in word or (phase and place % 3 != phase - 1):
                continue
            word = "|".join(sorted({word, reverse_complement(word)})) if both_strands else word
            if word not in last or not (presence or (renewal and end - last[word] < length)):
                counts[word] += 1
                last[word] = end
    return counts


WAYS = [{}, {"renewal": True}, {"presence": True}, {"circular": True}, {"phases": 3, "phase": 2}]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("both", [False, True])
@pytest.mark.parametrize(("length", "least"), [(15, 1), (31, 2), (32, 1), (32, 3)])
def test_counts_are_those_of_brute_force(length, least, both, way, monkeypatch):
    monkeypatch.setattr(many_words, "_ROWS_IN_A_PIECE", 100)
    records = repetitive(length)
    table = spatt.count(fasta(records), length=length, min_count=least, both_strands=both, sort="none", **way)
    expected = sorted(each for each in brute_force(records, length, both, **way).items() if each[1] >= least)
    assert list(zip(table["pattern"], table["observed"], strict=True)) == expected


def test_twelve_amino_acids():
    records = repetitive(0, "ACDEFGHIKLMNPQRSTVWY")
    table = spatt.exact(fasta(records), alphabet="protein", length=12, min_count=2, order=0)
    assert dict(zip(table["pattern"], table["observed"], strict=True)) == {
        word: count for word, count in brute_force(records, 12).items() if count >= 2
    }
    typed = spatt.exact(fasta(records), alphabet="protein", patterns=list(table["pattern"]), order=0, sort="none")
    assert table["score"] == pytest.approx(typed["score"], abs=2e-6)


@pytest.mark.parametrize(
    ("test", "options"),
    [
        *((spatt.exact, way) for way in WAYS),
        *((spatt.exact, {"order": order}) for order in (-1, 0, 2)),
        (spatt.exact, {"start": "fitted"}),
        (spatt.exact, {"start": "observed"}),
        (spatt.exact, {"fit": "record"}),
        (spatt.sspatt, {"phases": 3, "start": "fitted"}),
        (spatt.sspatt, {"phases": 3, "order": 2}),
        (spatt.sspatt, {"sensitivity": True}),
        (spatt.gaussian, {}),
        (spatt.gaussian, {"variance": "conditional"}),
        (spatt.cpspatt, {}),
        (spatt.ldspatt, {}),
        (spatt.conditional, {}),
    ],
)
@pytest.mark.parametrize("both", [False, True])
@pytest.mark.filterwarnings("ignore::spatt.errors.SpattWarning")
def test_a_long_word_is_judged_as_if_typed(test, options, both):
    source = fasta(repetitive(1, size=2000))
    table = test(source, length=32, min_count=2, both_strands=both, sort="none", **options)
    rows = np.linspace(0, table.rows - 1, 4).astype(int)
    words = [label.partition("|")[0] for label in table["pattern"][rows]]
    typed = test(source, patterns=words, both_strands=both, sort="none", **options)
    assert len(words) > 1
    for name in set(table) - {"pattern", "evalue", "qvalue", "pvalue"}:
        assert table[name][rows] == pytest.approx(typed[name], rel=2e-6, abs=2e-6 * (name == "score"), nan_ok=True)


@pytest.mark.parametrize(("length", "both", "tests"), [(32, False, 4**32), (16, True, (4**16 + 4**8) // 2)])
def test_every_word_counts_as_a_test(length, both, tests):
    table = spatt.exact(fasta(repetitive(2)), length=length, min_count=2, both_strands=both, tail="over")
    table = table.take(np.flatnonzero(table["pvalue"] > 1e-300))
    hidden = spatt.count(fasta(repetitive(2)), length=length, min_count=2, both_strands=both).rows - table.rows
    assert table["evalue"] == pytest.approx(table["pvalue"] * float(tests), rel=1e-12, abs=0)
    ratios = table["evalue"] / (hidden + 1 + np.arange(table.rows))
    assert table["qvalue"] == pytest.approx(np.minimum.accumulate(ratios[::-1])[::-1].clip(0, 1), rel=1e-5, abs=0)


def test_units_and_other_rows():
    records = [*repetitive(3, records=2), "ACGTTGCATGCATCGATCAGCTACGACTAGCAT"]
    table = spatt.exact(fasta(records), length=[3, 20], patterns="ac", all_words=True, min_count=2, by="record")
    for number, record in enumerate(records):
        counts = brute_force([record], 3) + brute_force([record], 20) + Counter(ac=record.count("AC"))
        own = table["record"] == f"r{number}"
        found = dict(zip(table["pattern"][own], table["observed"][own], strict=True))
        assert found == {word: count for word, count in counts.items() if count >= 2}
    records += repetitive(8, records=6)
    for command in spatt.exact, spatt.count:
        together = command(fasta(records), length=20, min_count=2, top=9, by="record")
        apart = [command(fasta([record]), length=20, min_count=2, top=9) for record in records]
        for name in apart[0]:
            assert list(together[name]) == [cell for table in apart for cell in table[name]]
    assert spatt.exact(fasta(records[2:3]), length=20, min_count=2).rows == 0


@pytest.mark.parametrize(
    ("command", "options", "message"),
    [
        (spatt.count, {"length": 15}, "add --min-count 2"),
        (spatt.count, {"length": 15, "min_count": 0}, "add --min-count 2"),
        (spatt.count, {"length": 33, "min_count": 1}, "to 32 letters"),
        (spatt.count, {"length": 13, "min_count": 1, "alphabet": "protein"}, "to 12 letters"),
        (spatt.count, {"length": 20, "min_count": 1, "mismatches": 1}, "--mismatches.*-P"),
        (spatt.exact, {"length": 18, "min_count": 1, "synonymous": True}, "--synonymous.*-P"),
        (spatt.exact, {"length": 18, "min_count": 1, "nobs": 2}, "--nobs.*-P"),
        (spatt.compare, {"length": 18, "min_count": 1, "skew": True}, "-P"),
        (spatt.gaussian, {"length": 18, "min_count": 1, "variance": "martingale"}, "--variance conditional"),
        (spatt.count, {"length": [20, 21], "min_count": 1}, "up to 1,000 letters"),
    ],
)
def test_refusals(command, options, message, monkeypatch):
    monkeypatch.setattr(limits, "LETTERS_FOR_LONG_WORDS", 2000)
    with pytest.raises((LimitError, UsageError), match=message):
        command(fasta(repetitive(4)), **options)


@pytest.mark.parametrize(
    "options",
    [
        {"top": 7},
        {"top": 7, "both_strands": True, "group": True},
        {"top": 30, "sort": "score", "max_qvalue": 0.9},
        {"top": 9, "sort": "none", "min_count": 4},
        {"max_pvalue": 0.01, "tail": "over", "phases": 3, "phase": 1},
        {"min_count": 3, "start": "fitted", "both_strands": True},
        {"top": 0},
    ],
)
def test_a_table_in_pieces_is_the_whole_one(options, monkeypatch):
    source = fasta(repetitive(5))
    counts = {name: value for name, value in options.items() if name in ("top", "min_count", "both_strands")}

    def tables():
        return [spatt.sspatt(source, length=[2, 6], **options), spatt.count(source, length=6, **counts)]

    whole = tables()
    monkeypatch.setattr(ranking, "_PART", 64)
    monkeypatch.setattr(patterns, "_ALWAYS_LISTED", 100)
    monkeypatch.setattr(many_words, "_ROWS_IN_A_PIECE", 256)
    for one, other in zip(whole, tables(), strict=True):
        assert list(one) == list(other)
        for name in one:
            is_text = one[name].dtype == object
            assert list(other[name]) == (list(one[name]) if is_text else pytest.approx(one[name], rel=1e-12, abs=0))


@pytest.mark.parametrize("test", [spatt.exact, spatt.sspatt])
@pytest.mark.parametrize("tail", ["both", "over", "under"])
@pytest.mark.parametrize(
    "options",
    [
        {"min_count": 1},
        {"top": 20, "both_strands": True},
        {"top": 3000},
        {"top": 3000, "sort": "score"},
        {"max_pvalue": 0.49},
        {"max_pvalue": 0.9},
        {"max_qvalue": 0.4, "order": 2},
    ],
)
def test_unseen_words_that_are_not_judged_change_no_number(test, tail, options, monkeypatch):
    """The means lie on both sides of a half, and the first piece has no word that is seen or expected."""
    letters = "".join(random.Random(1).choices("ACGT", [1, 6, 9, 14], k=1500)).replace("AA", "AC")
    source = spatt.Text(letters + letters[:300])
    whole = test(source, length=6, tail=tail, **options)
    monkeypatch.setattr(patterns, "_ALWAYS_LISTED", 100)
    monkeypatch.setattr(many_words, "_ROWS_IN_A_PIECE", 256)
    sifted = test(source, length=6, tail=tail, **options)
    assert list(sifted["pattern"]) == list(whole["pattern"])
    for name in "pvalue", "evalue", "qvalue":
        assert sifted[name] == pytest.approx(whole[name], rel=1e-7, abs=0)


def test_counts_are_spilled_before_they_overflow(monkeypatch):
    monkeypatch.setattr(counting, "MOST_IN_32_BITS", 1000)
    records = repetitive(6, records=5)
    table = spatt.count([Text(record) for record in records], length=[2, 3])
    assert dict(zip(table["pattern"], table["observed"], strict=True)) == brute_force(records, 2) + brute_force(
        records, 3
    )


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("both", [False, True])
def test_a_long_list_counts_as_its_patterns_do_alone(way, both, monkeypatch):
    records, rng = repetitive(7), random.Random(7)
    texts = ["ac.(1-3)gt", "<" + records[0][:5], "ACGTA|ACGT", "ACGTA|ACGTN", "T" * 32, "T" * 33, "T" * 5, "T" * 5]
    for length in (2, 5, 12, 32) * 45:
        start = rng.randrange(300)
        word = records[start % 3][start : start + length].replace("X", "A")
        texts += [word, word[:1] + rng.choice("NRY") + word[2:]][: 1 + start % 2]
    hashed = spatt.count(fasta(records), patterns=texts, both_strands=both, sort="none", **way)
    monkeypatch.setattr(limits, "LONG_LIST", len(texts))
    matched = spatt.count(fasta(records), patterns=texts, both_strands=both, sort="none", **way)
    assert list(hashed["observed"]) == list(matched["observed"])
    assert hashed["observed"][6] == brute_force(records, 5, both, **way)["AAAAA|TTTTT" if both else "TTTTT"] > 0
