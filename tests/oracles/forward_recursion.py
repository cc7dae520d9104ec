"""The law of a count on long sequences, forwards, one letter at a time, with no shortcut and no code of the core.

Words are strings of a, b, c and d, perhaps with the anchors < and >. Probabilities under 1e-300 are lost.
"""

import numpy as np
from enumeration import cyclic_stationary

LETTERS = "abcd"


class Walker:
    """A state is the text that may still become a match, the part of it since the last counted one, and a context."""

    def __init__(self, words, letters, order, renewal=False, phase=None, given=()):
        self.phase, self.letters, self.contexts = phase, letters, letters**order
        prefixes = {word[:size] for word in (*words, *given) for size in range(len(word))}
        self.opening = "<" if "<" in prefixes else ""

        def pending(text):
            return next(text[start:] for start in range(len(text) + 1) if text[start:] in prefixes)

        self.states = [(text, text, context) for text in {"": 0, self.opening: 0} for context in range(self.contexts)]
        self.numbers = {state: number for number, state in enumerate(self.states)}
        steps = []
        for source, (whole, recent, context) in enumerate(self.states):
            for code, letter in enumerate(LETTERS[:letters]):
                text, after = recent + letter, (context * letters + code) % self.contexts
                hit = text.endswith(tuple(words))
                kept = pending(whole + letter)
                targets = [(kept, pending(text), after), (kept, "" if hit and renewal else pending(text), after)]
                for state in (*targets, (kept, kept, after)):
                    if self.numbers.setdefault(state, len(self.states)) == len(self.states):
                        self.states.append(state)
                closing, other = hit or (text + ">").endswith(tuple(words)), text.endswith(tuple(given))
                steps.append((source, context, code, *map(self.numbers.get, targets), hit, closing, other))
        self.steps = np.array(steps).T

    def matrices(self, tables, position, closes=False):
        """[hits of the words + 2 × hits of the given ones, source, target], for `tables` [phase, context, letter]."""
        sources, contexts, letters, passing, counting, hits, closing, others = self.steps
        phase = position % len(tables)
        counted = self.phase in (None, phase)
        marks = ((closing if closes else hits) + 2 * others) * counted
        matrices = np.zeros((4, len(self.states), len(self.states)))
        np.add.at(matrices, (marks, sources, counting if counted else passing), tables[phase, contexts, letters])
        return matrices

    def line_ends(self, tables, position, known=""):
        """One lane: the law of the state after the `known` letters, which complete no match, and any final state."""
        weights = cyclic_stationary(tables)[(position + len(known)) % len(tables)]
        start = np.zeros((1, len(self.states)))
        text = self.opening * (position == 0) + known
        pending = max((whole for whole, _, _ in self.states if text.endswith(whole)), key=len)
        code = sum(LETTERS.index(letter) * self.letters**back for back, letter in enumerate(reversed(known)))
        for context in range(self.contexts):
            if context % self.letters ** len(known) == code % self.contexts:
                start[0, self.numbers[pending, pending, context]] = weights[context]
        return start / start.sum(), np.ones_like(start)

    def circle_ends(self):
        """A lane for each state at the origin, which the circle must come back to."""
        origins = [state for state in self.states if state[0] == state[1]]
        starts = np.array([[state == origin for state in self.states] for origin in origins], float)
        return starts, np.array([[state[::2] == origin[::2] for state in self.states] for origin in origins], float)

    def law(self, ends, letters, counts, given_counts=1):
        """P(N = n, N′ = n′), the last n and n′ standing for that many or more. `letters` gives each one's matrices."""
        starts, finals = ends
        law = np.zeros((counts, given_counts, *starts.shape))
        law[0, 0] = starts
        for matrices in letters:
            moved = (law.reshape(-1, len(self.states)) @ matrices[: 2 if given_counts == 1 else 4]).reshape(
                -1, *law.shape
            )
            law = moved[0] + _shifted(moved[1], 0)
            if given_counts > 1:
                law += _shifted(moved[2] + _shifted(moved[3], 0), 1)
        law = (law * finals).sum(axis=(2, 3))
        return law / law.sum()


def _shifted(law, axis):
    law = law.swapaxes(0, axis)
    moved = np.zeros_like(law)
    moved[1:] = law[:-1]
    moved[-1] += law[-1]
    return moved.swapaxes(0, axis)


def of_sum(laws):
    """The laws have one size, and the last count stands for that many or more."""
    total, *others = laws
    for law in others:
        whole = np.convolve(total, law)
        total = np.append(whole[: len(law) - 1], whole[len(law) - 1 :].sum())
    return total
