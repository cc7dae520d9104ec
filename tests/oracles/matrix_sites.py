"""The sites of a weight matrix, by scoring every word."""

import itertools

import numpy as np


def jaspar(path, *matrices):
    rows = [[f">m{number}", *(" ".join(map(str, row)) for row in each.T)] for number, each in enumerate(matrices)]
    path.write_text("\n".join(itertools.chain(*rows)))
    return path


def log_odds(counts):
    return np.rint(1000 * np.log2(4 * (counts + 0.025) / (counts.sum(axis=1, keepdims=True) + 0.1)))


def sites(counts, pvalue):
    words = np.array(list(itertools.product(range(4), repeat=len(counts))))
    scores = log_odds(counts)[np.arange(len(counts)), words].sum(axis=1)
    first_left_out = np.sort(scores)[::-1][int(pvalue * len(words))]
    kept = (scores > first_left_out) | (scores == scores.max())
    spelled = ["".join("ACGT"[code] for code in word) for word in words[kept]]
    return dict(zip(spelled, scores[kept] / 1000, strict=True))
