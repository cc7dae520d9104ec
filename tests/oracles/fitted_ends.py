"""The law of a segment under --start fitted. Letters are a, b and c."""

import itertools
from collections import Counter


def segment_law(model, length, chain=0, phase=0):
    """Each sequence's chance, straight from the definition. `phase` is that of its first letter."""
    (start, steps, end), order, phases = model.ends[chain], max(model.order, 1), model.phases
    chances = Counter()
    for word in itertools.product(range(3), repeat=max(length, order)):
        codes = [int("".join(map(str, word[at : at + order])), 3) for at in range(len(word) - order + 1)]
        if length < order:
            chance = model.chains[chain].stationary[(phase + length) % phases, codes[0]]
        else:
            chance = start[(phase + order) % phases, codes[0]] * end[(phase + length) % phases, codes[-1]]
            for at in range(order, length):
                chance *= steps[(phase + at) % phases, codes[at - order], word[at]]
        chances["".join("abc"[letter] for letter in word[-length:])] += chance
    total = sum(chances.values())
    return {word: chance / total for word, chance in chances.items() if chance}
