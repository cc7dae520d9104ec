"""The law of a count by listing every sequence that the model can draw. Letters are a, b and c; n is a gap."""

import itertools
from collections import Counter

import numpy as np
from plain_matching import plain_ends

LETTERS = "abc"


def cyclic_stationary(tables):
    """The law of the context before a letter of each phase, for tables [phase, context, letter]."""
    phases, contexts, letters = tables.shape
    steps = np.zeros((phases, contexts, phases, contexts))
    for phase, context, letter in np.ndindex(tables.shape):
        steps[phase, context, (phase + 1) % phases, (context * letters + letter) % contexts] += tables[
            phase, context, letter
        ]
    matrix = (steps.reshape(phases * contexts, -1) + np.eye(phases * contexts)) / 2
    # A step of chance 1e-300 takes a thousand squarings. Until the last few, the rows differ.
    for _ in range(1100):
        matrix = matrix @ matrix
        matrix /= matrix.sum(axis=1, keepdims=True)
        if np.ptp(matrix, axis=0).max() < 1e-9:
            break
    matrix = np.linalg.matrix_power(matrix, 64)
    law = np.where(matrix[0] > 1e-200, matrix[0], 0).reshape(phases, contexts)
    return law / law.sum(axis=1, keepdims=True)


def stretch_chances(template, places, tables_at, known, closed):
    """The chance of each filling of these consecutive positions. `tables_at(position)` is [phase, context, letter]."""
    phases, contexts, size = tables_at(places[0]).shape
    order = round(np.log(contexts) / np.log(size))
    tables = [tables_at(place)[place % phases] for place in places]
    fillings = np.array(list(itertools.product(range(size), repeat=len(places))))
    prefix = [LETTERS.index(template[place]) for place in places[:known]]
    if closed:
        last = sum(fillings[:, -back % len(places)] * size ** (back - 1) for back in range(1, order + 1))
        starts = [(last, cyclic_stationary(tables_at(0))[len(places) % phases, last] > 0)]
    else:
        weights = cyclic_stationary(tables_at(places[0]))[(places[0] + len(prefix)) % phases]
        code = sum(letter * size**back for back, letter in enumerate(reversed(prefix)))
        fits = np.arange(contexts) % size ** min(len(prefix), order) == code % contexts
        starts = enumerate(weights * fits if (weights * fits).any() else fits)
    chances = np.zeros(len(fillings))
    for context, weight in starts:
        chance = weight * (fillings[:, : len(prefix)] == prefix).all(axis=1)
        for index in range(len(prefix), len(places)):
            chance = chance * tables[index][context, fillings[:, index]]
            context = (context * size + fillings[:, index]) % contexts
        chances += chance
    return [
        (filling, chance) for filling, chance in zip(fillings.tolist(), chances / chances.sum(), strict=True) if chance
    ]


def runs_of(template):
    """The positions of each segment."""
    groups = itertools.groupby(range(len(template)), lambda at: template[at] == "n")
    return [list(run) for is_gap, run in groups if not is_gap]


def record_law(template, tables_at, patterns, rules, known_letters, opens, offset=0, closes=True):
    """The joint law of the patterns' counts over records with the template's gaps, or over a window of one.

    A pattern is (rows, mismatches). Segments start with `known_letters` as observed, and records with one if `opens`.
    """
    template = "n" * offset + template + "n" * (not closes)
    runs = runs_of(template)
    closed = rules.circular and "n" not in template
    if rules.circular and len(runs) > 1 and "n" not in template[0] + template[-1]:
        runs = [*runs[1:-1], runs[-1] + runs[0]]
    known = [0 if closed else max(known_letters, opens and run[0] == 0) for run in runs]
    # What is known of a segment that runs over the origin lies before the origin.
    known = [min(count, len(template) - run[0]) for count, run in zip(known, runs, strict=True)]
    chances = [stretch_chances(template, run, tables_at, count, closed) for run, count in zip(runs, known, strict=True)]
    return law_of_fillings(template, runs, chances, patterns, rules)


def law_of_fillings(template, runs, chances, patterns, rules):
    """`chances` lists each run's fillings, with their chances."""
    law = Counter()
    for choice in itertools.product(*chances):
        record = list(template)
        for run, (filling, _) in zip(runs, choice, strict=True):
            for place, letter in zip(run, filling, strict=True):
                record[place] = LETTERS[letter]
        law[counts_in(["".join(record)], patterns, rules)] += np.prod([chance for _, chance in choice])
    return law


def counts_in(records, patterns, rules):
    return tuple(sum(1 for _ in plain_ends(rows, mismatches, records, rules)) for rows, mismatches in patterns)


def of_sum(laws):
    total, *others = laws
    for law in others:
        before, total = total, Counter()
        for (first, p), (second, q) in itertools.product(before.items(), law.items()):
            total[tuple(np.add(first, second).tolist())] += p * q
    return total
