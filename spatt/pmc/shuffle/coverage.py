"""How the occurrences of words or dyads share letters with each other, and with the words that a model is fitted on.

N(a) is the number of visits to a context a, and N(b) that of an (m+1)-letter word b. A word W has the mean E(W): the
product of N over its (m+1)-letter words, divided by the product over its inner contexts. B(b) and I(a) are the sums,
over a row's words, of E(W) × the times that W holds b, or holds a away from its ends.
"""

from typing import NamedTuple

import numpy as np

from spatt.arrays import Floats, Ints
from spatt.patterns.families import WordFamilies, first_letters, spell
from spatt.pmc.words.dyads import DyadChances, tables_with_memory

_CELLS_AT_ONCE = 1 << 21  # a bound on memory


class Flow:
    """N(a) and N(b). Where a context has more visits than letters after it, segments end."""

    def __init__(self, visits: Floats, words: Floats) -> None:
        self.visits, self.words = visits, words
        self.per_visit, self.per_word = _reciprocal(visits), _reciprocal(words)
        self.table: Floats = words.reshape(len(visits), -1) * self.per_visit[:, None]
        self.letters: int = self.table.shape[1]
        self.order: int = round(np.log(len(visits)) / np.log(self.letters))


class Member(NamedTuple):
    """One word of each row."""

    words: Ints
    means: Floats  # 0 for the partner of a palindrome
    first: Ints  # context
    last: Ints


def has_coverage(flow: Flow, families: WordFamilies) -> bool:
    """Whether this module serves those rows. A dyad's halves must each hold a context."""
    if families.gap:
        return flow.order <= families.length // 2 and DyadChances.fits(families, flow.order)
    return families.length > flow.order


def members(flow: Flow, families: WordFamilies) -> list[Member]:
    contexts = len(flow.visits)
    dyads = _dyad_chances(flow, families) if families.gap else None
    found = []
    for words, counted in families.strands():
        first = first_letters(words, flow.letters, families.length, flow.order)
        means = dyads.alone(words) if dyads else flow.visits[first] * _rests(flow, families, words)[0]
        found.append(Member(words, means * counted, first, words % contexts))
    return found


def overlaps(flow: Flow, families: WordFamilies, own: list[Member]) -> Floats:
    """The mean number of pairs of occurrences that share m + 1 letters or more."""
    letters, length = flow.letters, families.length
    if families.gap:
        dyads = _dyad_chances(flow, families)
        far = sum(dyads.powers[: length // 2 - flow.order], np.zeros_like(dyads.powers[0]))
        return dyads.pairs(lambda _: 1.0, far)
    total = np.zeros(len(families.words))
    for second in own:
        rests = _rests(flow, families, second.words) * (second.means > 0)
        for first in own:
            for shift in range(1, length - flow.order):
                opening = first_letters(second.words, letters, length, length - shift)
                agree = first.words % letters ** (length - shift) == opening
                total += agree * first.means * rests[-shift]
    return total


def explained(flow: Flow, families: WordFamilies, own: list[Member]) -> Floats:
    """Σ B(b)² / N(b) − Σ I(a)² / N(a)."""
    if families.gap:
        rows = 1 + _CELLS_AT_ONCE // (len(flow.words) + families.span * len(flow.visits))
        parts = [slice(first, first + rows) for first in range(0, len(families.words), rows)]
        return np.concatenate([_explained_by_dyads(flow, families, own, part) for part in parts])
    held = [(word, member.means) for member in own for word in _words_in(flow, families, member.words)]
    each = len(held) // len(own)
    inner = [(word // flow.letters, means) for index, (word, means) in enumerate(held) if index % each]
    return np.asarray(_squares(held, flow.per_word) - _squares(inner, flow.per_visit))


def _squares(terms: list[tuple[Ints, Floats]], weights: Floats) -> Floats | int:
    """Σ weight × (the sum of the values that have the same key)², in each row."""
    return sum(
        weights[keys] * values * (values + 2 * sum(others * (keys == earlier) for earlier, others in terms[:index]))
        for index, (keys, values) in enumerate(terms)
    )


def _words_in(flow: Flow, families: WordFamilies, words: Ints) -> Ints:
    """The (m+1)-letter words of each, as [place, row]."""
    divisors = flow.letters ** np.arange(families.length - flow.order)[::-1]
    return np.asarray(words // divisors[:, None] % len(flow.words))


def _rests(flow: Flow, families: WordFamilies, words: Ints) -> Floats:
    """[place, row]: the chance of the rest of the word, after the context that begins at that place."""
    return flow.table.ravel()[_words_in(flow, families, words)][::-1].cumprod(axis=0)[::-1]


def _dyad_chances(flow: Flow, families: WordFamilies) -> DyadChances:
    half, law = families.length // 2, flow.visits
    for _ in range(half - flow.order):
        law = (law.reshape(-1, len(flow.visits), 1) * flow.table).ravel()
    return DyadChances(families, law, tables_with_memory(flow.table[None], half)[0])


def _explained_by_dyads(flow: Flow, families: WordFamilies, own: list[Member], rows: slice) -> Floats:
    """A gap spreads B and I over all words, so they come from a forward and a backward pass."""
    letters, contexts, half = flow.letters, len(flow.visits), families.length // 2
    size = len(families.words[rows])
    held, inner = np.zeros((size, contexts, letters)), np.zeros((size, contexts))
    following = (np.arange(contexts * letters) % contexts).reshape(contexts, letters)
    for member in own:
        spelt = list(np.eye(letters)[spell(member.words[rows], letters, families.length).T])
        allowed = [*spelt[flow.order : half], *[np.ones((size, letters))] * families.gap, *spelt[half:]]
        ahead = [np.ones((size, contexts))]
        for chosen in allowed[:0:-1]:
            ahead.append(np.einsum("ral,al,rl->ra", ahead[-1][:, following], flow.table, chosen))
        behind = (member.first[rows, None] == np.arange(contexts)) * flow.visits * (member.means[rows, None] > 0)
        for place, (chosen, rest) in enumerate(zip(allowed, ahead[::-1], strict=True)):
            through = behind[:, :, None] * flow.table * chosen[:, None, :]
            behind = through.reshape(size, letters, contexts).sum(axis=1)
            held += through * rest[:, following]
            if place < len(allowed) - 1:
                inner += behind * rest
    return np.asarray(held.reshape(size, -1) ** 2 @ flow.per_word - inner**2 @ flow.per_visit)


def _reciprocal(counts: Floats) -> Floats:
    inverses: Floats = np.divide(1, counts, out=np.zeros(len(counts)), where=counts > 0)
    return inverses
