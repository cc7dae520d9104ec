"""The law of a count by the textbook recursion over every position and every count, sharing no code with the core."""

import itertools

import numpy as np


def stationary_law(table):
    """Of the contexts, for a table [context, letter] with one recurrent class."""
    contexts, letters = table.shape
    matrix = np.zeros((contexts, contexts))
    for context, letter in np.ndindex(table.shape):
        matrix[context, (context * letters + letter) % contexts] += table[context, letter]
    matrix = (matrix + np.eye(contexts)) / 2
    for _ in range(60):
        matrix = matrix @ matrix
        matrix /= matrix.sum(axis=1, keepdims=True)
    return np.where(matrix[0] > 1e-200, matrix[0], 0)


def segment_laws(words, table, lengths, renewal=False, most=None):
    """log P(N = n) for each length, where `words` are tuples of letter codes and the start is stationary.

    Counts past `most` are dropped.
    """
    contexts, letters = table.shape
    prefixes = {word[:size] for word in words for size in range(len(word) + 1)}
    states = [((), context) for context in range(contexts)]
    numbers, steps = {state: number for number, state in enumerate(states)}, []
    for source, (suffix, context) in enumerate(states):
        for letter in np.flatnonzero(table[context]).tolist():
            text = (*suffix, letter)
            endings = [text[start:] for start in range(len(text) + 1)]
            hit = any(ending in words for ending in endings)
            kept = () if hit and renewal else next(ending for ending in endings if ending in prefixes)
            target = (kept, (context * letters + letter) % contexts)
            if numbers.setdefault(target, len(states)) == len(states):
                states.append(target)
            steps.append((numbers[target], source, hit, np.log(table[context, letter])))
    targets, sources, hits, weights = map(np.array, zip(*sorted(steps), strict=True))
    reached, firsts = np.unique(targets, return_index=True)
    law = np.full((len(states), 1), -np.inf)
    with np.errstate(divide="ignore"):
        law[:contexts, 0] = np.log(stationary_law(table))
    laws = {}
    for length in range(1, max(lengths) + 1):
        moved = np.full((len(steps), law.shape[1] + 1), -np.inf)
        moved[~hits, :-1] = law[sources[~hits]] + weights[~hits, None]
        moved[hits, 1:] = law[sources[hits]] + weights[hits, None]
        law = np.full((len(states), moved.shape[1]), -np.inf)
        law[reached] = np.logaddexp.reduceat(moved, firsts)
        law = (law if law[:, -1].max() > -np.inf else law[:, :-1])[:, : most and most + 1]
        if length in lengths:
            laws[length] = np.logaddexp.reduce(law)
    return [laws[length] for length in lengths]


def of_sum(laws, most=None):
    total = np.zeros(1)
    for law in laws:
        grown = np.full(len(total) + len(law) - 1, -np.inf)
        for count, weight in enumerate(law):
            grown[count : count + len(total)] = np.logaddexp(grown[count : count + len(total)], total + weight)
        total = grown[: most and most + 1]
    return total


def log_tails(law):
    """log P(N ≤ n) and log P(N ≥ n), up to one past the largest count."""
    law = np.append(law, -np.inf)
    return np.logaddexp.accumulate(law), np.logaddexp.accumulate(law[::-1])[::-1]


def moments(law):
    chances, counts = np.exp(law), np.arange(len(law))
    mean = chances @ counts
    return mean, chances @ (counts - mean) ** 2


def words_of(pattern):
    """Every word that a pattern without anchors stands for."""
    words = set()
    for branch in pattern.branches:
        choices = [
            [(code,) for code in range(64) if letters >> code & 1] + [()] * optional
            for letters, optional in branch.positions
        ]
        words.update(sum(parts, ()) for parts in itertools.product(*choices))
    return words
