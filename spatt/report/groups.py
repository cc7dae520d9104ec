# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, attr-defined"
"""Groups of words that are shifts of one another.

A word lies on a head if, with at most two letters cut from its ends, it is a piece of the head: one that reaches the
head's start if the word was cut on the left, and the head's end if on the right. Each head files all such pieces
in a hash table, so a word needs six look-ups however many heads there are.
"""

import cython
import numpy as np
from cython.cimports.libc.string import memcmp, strcspn

from spatt.arrays import Ints
from spatt.errors import UsageError
from spatt.patterns.families import WordFamilies
from spatt.report.scores import Scores
from spatt.report.text import label_text
from spatt.sequences.alphabet import Alphabet

_Piece = cython.struct(letters=cython.p_char, kind=cython.int, head=cython.int)
_Index = cython.struct(slots=cython.pointer[_Piece], bits=cython.int, room=cython.longlong)
_OVERHANG = cython.declare(cython.int, 2)


def group_heads(scores: Scores, rows: Ints, alphabet: Alphabet | None, both_strands: bool) -> Ints:
    """For each of `rows`, the place among them of its group's head."""
    assert scores.expected is not None and scores.log_pvalue is not None
    labels: list[WordFamilies | list[str]] = []
    lengths = set()
    for group in scores.labels:
        if isinstance(group, WordFamilies):
            labels.append(group)
            lengths.add(group.length)
        else:
            assert alphabet is not None
            labels.append([_respell(word, alphabet, both_strands) for word in group])
            lengths.update(map(len, group))
    text = label_text(labels, rows)
    ways = (scores.observed[rows] >= scores.expected[rows]).astype(np.int8)
    ways[np.isnan(scores.log_pvalue[rows])] = -1
    heads = np.empty(len(rows), np.int64)
    bits = (2 * len(rows) + 64).bit_length()
    while not _assign(text.pool, text.starts, ways, np.array(list(lengths), np.int64), bits, heads):
        bits += 2
    return heads


def _respell(word: str, alphabet: Alphabet, both_strands: bool) -> str:
    """A typed word as -l would print it."""
    codes = [code for code in map(alphabet.code, word) if code is not None]
    if len(codes) < len(word):
        raise UsageError(f"--group needs plain words, and {word!r} is not one; use -l, or leave --group out")
    strands = [codes]
    if both_strands and alphabet.complement:
        strands.append([alphabet.complement[code] for code in reversed(codes)])
    return "|".join(["".join([alphabet.letters[code] for code in strand]) for strand in strands])


def _assign(
    pool: cython.p_char,
    starts: cython.longlong[::1],
    ways: cython.schar[::1],
    lengths: cython.longlong[::1],
    bits: cython.int,
    heads: cython.longlong[::1],
) -> bool:
    """Fill `heads`, or return False if 2 ** `bits` slots are too few."""
    memory: cython.uchar[::1] = np.zeros(cython.sizeof(_Piece) * 2 ** int(bits), np.uint8)
    index = cython.declare(_Index)
    index.slots, index.bits = cython.cast(cython.pointer[_Piece], cython.address(memory[0])), bits
    index.room = memory.shape[0] // cython.sizeof(_Piece) * 3 // 4
    row: cython.int
    which: cython.Py_ssize_t
    with cython.nogil:
        for row in range(starts.shape[0]):
            word: cython.p_char = pool + starts[row]
            size: cython.int = strcspn(word, b"|")
            heads[row] = row if ways[row] < 0 else _first_head(cython.address(index), word, size, ways[row], row)
            if heads[row] == row and ways[row] >= 0:
                for which in range(lengths.shape[0]):
                    _file(cython.address(index), word, size, ways[row], row, lengths[which])
                    if word[size]:
                        _file(cython.address(index), word + size + 1, size, ways[row], row, lengths[which])
    return index.room > 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _first_head(
    index: cython.pointer[_Index], word: cython.p_char, size: cython.int, way: cython.int, row: cython.int
) -> cython.int:
    left: cython.int
    right: cython.int
    for left in range(_OVERHANG + 1):
        for right in range(min(_OVERHANG + 1, size) - left):
            piece: cython.pointer[_Piece] = _slot(index, word + left, size - left - right, left, right, way)
            if piece.letters:
                row = min(row, piece.head)
    return row


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _file(
    index: cython.pointer[_Index],
    head: cython.p_char,
    size: cython.int,
    way: cython.int,
    row: cython.int,
    length: cython.int,
) -> cython.void:
    """File the pieces of a head that words of `length` letters look for."""
    left: cython.int
    right: cython.int
    at: cython.int
    for left in range(_OVERHANG + 1):
        for right in range(min(_OVERHANG + 1, length) - left):
            kept: cython.int = length - left - right
            if kept <= size:
                for at in range(size - kept if right else 0, 1 if left else size - kept + 1):
                    piece: cython.pointer[_Piece] = _slot(index, head + at, kept, left, right, way)
                    if not piece.letters and index.room > 0:
                        piece.letters, piece.head = head + at, row
                        index.room -= 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _slot(
    index: cython.pointer[_Index],
    letters: cython.p_char,
    size: cython.int,
    left: cython.int,
    right: cython.int,
    way: cython.int,
) -> cython.pointer[_Piece]:
    """The piece's slot. One without letters is free, and is made ready for the piece."""
    kind: cython.int = size * 8 + (left > 0) * 4 + (right > 0) * 2 + way
    place: cython.ulonglong = kind
    golden: cython.ulonglong = 0x9E3779B97F4A7C15
    at: cython.int
    for at in range(size):
        place = place * 131 + letters[at]
    place *= golden
    while True:
        piece: cython.pointer[_Piece] = index.slots + (place >> (64 - index.bits))
        if not piece.letters:
            piece.kind = kind
            return piece
        if piece.kind == kind and memcmp(piece.letters, letters, size) == 0:
            return piece
        place += cython.cast(cython.ulonglong, 1) << (64 - index.bits)
