"""Columns of text, held as bytes so that a million words need no million strings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spatt.arrays import Ints
from spatt.patterns.families import WordFamilies
from spatt.report.cells import spell_words

Labels = Sequence[WordFamilies | Sequence[str]]


class TextCells(NamedTuple):
    pool: bytes  # UTF-8; a zero byte ends each text
    starts: Ints  # where each row's text begins in the pool

    def take(self, rows: slice | Ints) -> "TextCells":
        return TextCells(self.pool, self.starts[rows])

    def strings(self) -> list[str]:
        pool = self.pool
        return [pool[at : pool.index(0, at)].decode(errors="surrogateescape") for at in self.starts.tolist()]


def encode(strings: Sequence[str]) -> TextCells:
    pool = "".join([text.replace("\0", "\\0") + "\0" for text in strings]).encode(errors="surrogateescape")
    starts = np.zeros(len(strings), np.int64)
    if len(strings) > 1:
        starts[1:] = np.flatnonzero(np.frombuffer(pool, np.uint8) == 0)[:-1] + 1
    return TextCells(pool, starts)


def join(parts: Sequence[TextCells]) -> TextCells:
    shifts = np.cumsum([0, *(len(part.pool) for part in parts[:-1])])
    starts = [part.starts + shift for part, shift in zip(parts, shifts, strict=True)]
    return TextCells(b"".join(part.pool for part in parts), np.concatenate(starts))


def group_size(group: WordFamilies | Sequence[str]) -> int:
    return len(group.words if isinstance(group, WordFamilies) else group)


def label_text(labels: Labels, rows: Ints, pair_palindromes: bool = False) -> TextCells:
    """The labels of some rows, which are numbered through all the groups."""
    if not labels:
        return encode([])
    if len(labels) == 1:
        return _group_text(labels[0], rows, pair_palindromes)
    firsts = np.cumsum([0, *map(group_size, labels)])
    order = np.argsort(np.searchsorted(firsts, rows, "right").astype(np.min_scalar_type(len(firsts))), kind="stable")
    by_group = rows[order]
    # Each group's rows are now together, which is all that this search needs.
    members = np.split(by_group, np.searchsorted(by_group, firsts[1:-1]))
    parts = zip(labels, members, firsts, strict=False)
    joined = join([_group_text(group, own - first, pair_palindromes) for group, own, first in parts])
    starts = np.empty_like(joined.starts)
    starts[order] = joined.starts
    return TextCells(joined.pool, starts)


def _group_text(group: WordFamilies | Sequence[str], rows: Ints, pair_palindromes: bool) -> TextCells:
    if not isinstance(group, WordFamilies):
        return encode([group[row] for row in rows.tolist()])
    alphabet, length, words, partners, _ = group
    if partners is None and len(words) == alphabet.size**length:  # a word's code is its row
        words = np.ascontiguousarray(rows)
    else:
        _, _, words, partners, _ = group.take(rows)
    width = (length + 1) * (1 if partners is None else 2)
    if partners is None:
        partners, pair_palindromes = words, False
    pool = spell_words(words, partners, alphabet.letters, length, width, pair_palindromes)
    return TextCells(pool, np.arange(0, len(pool), width))
