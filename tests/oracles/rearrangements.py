"""The laws of `compare`, as the number of choices, orientations or rotations that give each count."""

import itertools
import math
import re
from collections import Counter
from fractions import Fraction

import numpy as np


def reverse(letters):
    return letters.translate(str.maketrans("ACGTacgt()", "TGCAtgca)("))[::-1]


def starts(label, record, mismatches=0):
    """Of the matches of a row of words or dyads."""
    words = [re.sub(r"\.\((\d+)\)", lambda gap: "." * int(gap[1]), word) for word in label.split("|")]
    windows = [record[at : at + len(words[0])] for at in range(len(record) - len(words[0]) + 1)]
    return [
        at
        for at, window in enumerate(windows)
        if "N" not in window
        and any(sum(a not in (b, ".") for a, b in zip(word, window, strict=True)) <= mismatches for word in words)
    ], [at for at, window in enumerate(windows) if "N" not in window]


def count(label, record, options):
    found = len(starts(label, record, options.get("mismatches", 0))[0])
    return min(found, 1) if options.get("presence") else found


def convolved(parts):
    law = Counter({0: 1})
    for part in parts:
        before, law = law, Counter()
        for (a, ways), (b, more) in itertools.product(before.items(), part.items()):
            law[a + b] += ways * more
    return law


def log(fraction):
    return math.log10(fraction.numerator) - math.log10(fraction.denominator)


def verdict(law, observed, tail="both"):
    """The mean and the score, from the number of ways to get each count."""
    total = sum(law.values())
    mean = Fraction(sum(value * ways for value, ways in law.items()), total)
    side = 1 if tail == "over" or (tail == "both" and observed >= mean) else -1
    ways = sum(ways for value, ways in law.items() if side * (value - observed) >= 0)
    return float(mean), -side * log(Fraction(ways, total))


def rotations(label, own, anchor, size, options):
    parts, observed, other = [], 0, 0
    most = 1 if options["presence"] else math.inf
    span = len(re.sub(r"\.\((\d+)\)", lambda gap: "." * int(gap[1]), label.split("|")[0]))
    for record in own:
        found, places = starts(label, record, options.get("mismatches", 0))
        low = max(0, {"start": 0, "centre": (len(record) - size) // 2, "end": len(record) - size}[anchor])
        inside = [low <= at <= low + size - span for at in places]
        marks = [at in found for at in places]
        observed += min(most, sum(a and b for a, b in zip(marks, inside, strict=True)))
        other += min(most, sum(a and not b for a, b in zip(marks, inside, strict=True)))
        turns = [min(most, int(np.roll(marks, turn) @ np.array(inside, int))) for turn in range(len(places))]
        parts.append(Counter(turns or [0]))
    return convolved(parts), observed, other
