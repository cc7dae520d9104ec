"""Random patterns and records, and a matcher that tries every way of laying a pattern on the text."""

import itertools

import numpy as np

from spatt.sequences.alphabet import parse_alphabet
from spatt.sequences.blocks import GAP, RECORD_END, Block
from spatt.sequences.circular import circular

ABC = parse_alphabet("abc:bac")


def random_pattern(random, anchors=True):
    """Its text, and each row of letter sets that it stands for, with its two anchors."""
    texts, rows = [], []
    for _ in range(random.choice([1, 1, 2, 3])):
        elements = [(random.choice(["a", "a", "b", "c", "ab", "abc"]), *span) for span in random_repeats(random)]
        opens, closes = (anchors and random.random() < 0.15 for _ in range(2))
        texts.append("<" * opens + "".join(f"[{each}]({low}-{high})" for each, low, high in elements) + ">" * closes)
        for times in itertools.product(*(range(low, high + 1) for _, low, high in elements)):
            rows.append(
                ([each for (each, *_), n in zip(elements, times, strict=True) for _ in range(n)], opens, closes)
            )
    return "|".join(texts), rows


def random_repeats(random):
    spans = [(1, 1), *random.choices([(1, 1), (1, 1), (2, 2), (0, 1), (0, 2), (1, 3)], k=random.randrange(4))]
    random.shuffle(spans)
    return spans


def other_strand(rows):
    swap = str.maketrans("ab", "ba")
    return [([each.translate(swap) for each in reversed(sets)], closes, opens) for sets, opens, closes in rows]


def random_records(random, longest=40):
    letters = random.choice(["abc", "aaab", "aaaabbbcn"])
    return ["".join(random.choices(letters, k=random.randrange(longest))) for _ in range(random.randint(1, 4))]


def match_lengths(rows, mismatches, record, end, is_circle):
    """Of all the matches whose last letter is record[end]."""
    lengths = set()
    for sets, opens, closes in rows:
        start = end + 1 - len(sets)
        if (start < 0 and not is_circle) or (opens and start) or (closes and end != len(record) - 1):
            continue
        text = [record[at % len(record)] for at in range(start, end + 1)]
        if "n" not in text and sum(letter not in each for letter, each in zip(text, sets, strict=True)) <= mismatches:
            lengths.add(len(sets))
    return lengths


def plain_ends(rows, mismatches, records, rules):
    """Record, offset and shortest length of each counted occurrence."""
    for number, record in enumerate(records):
        last = None
        for end in range(len(record)):
            lengths = match_lengths(rows, mismatches, record, end, rules.circular)
            if not lengths or (rules.phase is not None and end % rules.phases != rules.phase):
                continue
            if last is None or not (rules.presence or (rules.renewal and end - min(lengths) < last)):
                last = end
                yield number, end, min(lengths)


def blocks_of(records, size, history, is_circle=False):
    codes = np.array([{"n": GAP, "$": RECORD_END}.get(x, "abc".find(x)) for x in "$".join(records) + "$"], np.uint8)
    places = [(number, offset) for number, record in enumerate(records) for offset in range(len(record) + 1)]
    blocks = [
        Block(codes[max(0, at - history) : at + size], min(at, history), *places[at], 0, [])
        for at in range(0, len(codes), size)
    ]
    return list(circular(blocks, history)) if is_circle else blocks
