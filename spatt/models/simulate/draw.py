# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""Loops that draw letters, shuffle them and spell them out.

Random number i of a stream is SplitMix64's function of key + i, so a result does not depend on where blocks are cut.
A state is phase × contexts + context, and `onward[state] + letter` is the next one. At order 0 the letter is left out,
which `mask` does.
"""

import cython
import numpy as np

from spatt.arrays import Floats
from spatt.sequences.blocks import RECORD_END

_RECORD_END = cython.declare(cython.uchar, RECORD_END)
_INCREMENT = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)
_FIRST_MIX = cython.declare(cython.ulonglong, 0xBF58476D1CE4E5B9)
_SECOND_MIX = cython.declare(cython.ulonglong, 0x94D049BB133111EB)
_LINE = cython.declare(cython.int, 60)
_PERIODS = cython.declare(cython.int, 60)  # a multiple of the usual numbers of phases


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _random_bits(index: cython.ulonglong) -> cython.longlong:
    """53 of them."""
    bits: cython.ulonglong = index * _INCREMENT
    bits = (bits ^ (bits >> 30)) * _FIRST_MIX
    bits = (bits ^ (bits >> 27)) * _SECOND_MIX
    return (bits ^ (bits >> 31)) >> 11


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _uniform(index: cython.ulonglong) -> cython.double:
    return _random_bits(index) / 9007199254740992.0


def uniforms(key: cython.ulonglong, indices: cython.longlong[::1]) -> Floats:
    result = np.empty(indices.shape[0])
    values: cython.double[::1] = result
    at: cython.Py_ssize_t
    for at in range(indices.shape[0]):
        values[at] = _uniform(key + indices[at])
    return result


def draw_letters(
    codes: cython.uchar[::1],
    key: cython.ulonglong,
    limits: cython.double[:, :, :, ::1],
    dna_rows: cython.longlong[::1],
    onward: cython.int[::1],
    mask: cython.int,
    chains: cython.longlong[::1],
    positions: cython.double[::1],
    starts: cython.longlong[::1],
    kept: cython.longlong,
    state: cython.longlong,
    length: cython.longlong,
) -> tuple[int, int]:
    """Replace all but the first `kept` letters of each segment, which begins in the next state of `starts`.

    `limits` are cumulative chances, as [chain, state, letter, Chebyshev term]. `chains` and `positions` have an
    entry for each code, unless there is one chain or one term. The result is `state` and `length` for the next block.
    `dna_rows` is empty, or says the same as `limits` and `onward` for `_draw_dna`.
    """
    letters: cython.int = limits.shape[2]
    terms: cython.int = limits.shape[3]
    has_chains: cython.bint = limits.shape[0] > 1
    basis: cython.double[::1] = np.ones(terms + 1)
    segment: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t = -1
    index: cython.int
    term: cython.int
    with cython.nogil:
        while at + 1 < codes.shape[0]:
            at += 1
            if codes[at] >= letters:
                length = 0
                continue
            if not length:
                state = starts[segment]
                segment += 1
            length += 1
            if length > kept and dna_rows.shape[0]:
                rows: cython.p_longlong = cython.address(dna_rows[0])
                at = _draw_dna(cython.address(codes[0]), at, codes.shape[0], key, rows, cython.address(state)) - 1
                continue
            letter: cython.int = 0
            chance: cython.double = _uniform(key + at)
            row: cython.p_double = cython.address(limits[chains[at] if has_chains else 0, state, 0, 0])
            if length <= kept:
                letter = codes[at]
            elif terms == 1:
                for index in range(letters - 1):
                    letter += chance >= row[index]
            else:
                basis[1] = positions[at]
                for term in range(2, terms):
                    basis[term] = 2 * positions[at] * basis[term - 1] - basis[term - 2]
                for index in range(letters - 1):
                    limit: cython.double = 0
                    for term in range(terms):
                        limit += basis[term] * row[index * terms + term]
                    letter += chance >= limit
            codes[at] = letter
            state = onward[state] + (letter & mask)
    return state, length


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _draw_dna(
    codes: cython.p_uchar,
    at: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
    key: cython.ulonglong,
    rows: cython.p_longlong,
    state: cython.p_longlong,
) -> cython.Py_ssize_t:
    """Draw to the segment's end. Each letter waits for the last, so several stretches are drawn side by side.

    They all start from the first one's state. Under the same random numbers a chain soon forgets where it began, so
    each is then drawn again from its true state, until the two meet.
    """
    ends = cython.declare(cython.longlong[4])
    stop: cython.Py_ssize_t = at
    index: cython.Py_ssize_t
    stretch: cython.Py_ssize_t
    unused: cython.uchar = 0
    while stop < end and codes[stop] < 4:
        stop += 1
    length: cython.Py_ssize_t = (stop - at) // (4 * _PERIODS) * _PERIODS
    first: cython.longlong = 4 * state[0]
    row: cython.longlong = first
    for stretch in range(4):
        ends[stretch] = first
    for index in range(at, at + length):
        for stretch in range(4):
            place: cython.Py_ssize_t = index + stretch * length
            ends[stretch] = _draw_base(rows + ends[stretch], key + place, codes + place)
    for stretch in range(4):
        guess: cython.longlong = first
        index, at = at, at + length
        while row != guess and index < at:
            guess = _draw_base(rows + guess, key + index, cython.address(unused))
            row = _draw_base(rows + row, key + index, codes + index)
            index += 1
        row = ends[stretch] if row == guess else row
    for index in range(at, stop):
        row = _draw_base(rows + row, key + index, codes + index)
    state[0] = row // 4
    return stop


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _draw_base(row: cython.p_longlong, key: cython.ulonglong, code: cython.p_uchar) -> cython.longlong:
    """Return four times the next state. A state's row is its three limits times 2^53, then four times its `onward`."""
    bits: cython.longlong = _random_bits(key)
    letter: cython.longlong = (bits >= row[0]) + (bits >= row[1]) + (bits >= row[2])
    following: cython.longlong = row[3] + 4 * letter
    code[0] = letter
    return following


def shuffle_segments(
    codes: cython.uchar[::1],
    key: cython.ulonglong,
    offset: cython.longlong,
    order: cython.int,
    phases: cython.int,
    onward: cython.int[::1],
    mask: cython.int,
    counts: cython.longlong[:, ::1],
    exits: cython.int[::1],
) -> int:
    """Give each segment, uniformly, one of those with its first `order` letters and its words of one letter more.

    Such a segment is a path that takes every edge of the graph of its words once. Wilson's loop-erased walks choose
    the edge by which each state is left for the last time, and the others are drawn without replacement.
    `counts[state]` holds the edges by letter and then their total. It and `exits` are zero before and after.
    The result is the next key.
    """
    letters: cython.int = counts.shape[1] - 1
    contexts: cython.int = counts.shape[0] // phases
    seen: cython.int[::1] = np.empty(min(counts.shape[0], codes.shape[0]), np.intc)
    origin: cython.longlong = -offset
    start: cython.Py_ssize_t = 0
    stop: cython.Py_ssize_t
    at: cython.Py_ssize_t
    index: cython.Py_ssize_t
    letter: cython.int
    with cython.nogil:
        while start < codes.shape[0]:
            first: cython.int = (start - origin) % phases * contexts
            state: cython.int = first
            states: cython.Py_ssize_t = 0
            stop = start
            while stop < codes.shape[0] and codes[stop] < letters:
                if stop - start < order:
                    first = onward[state] + (codes[stop] & mask)
                else:
                    if not counts[state, letters]:
                        seen[states] = state
                        states += 1
                    counts[state, codes[stop]] += 1
                    counts[state, letters] += 1
                state = onward[state] + (codes[stop] & mask)
                stop += 1

            # An exit is its letter + 1 while a walk tries it, and the negative of that once it is chosen.
            last: cython.int = state
            for index in range(states):
                state = seen[index]
                while state != last and exits[state] >= 0:
                    key += 1
                    exits[state] = _pick(cython.address(counts[state, 0]), letters, key) + 1
                    state = onward[state] + ((exits[state] - 1) & mask)
                state = seen[index]
                while state != last and exits[state] > 0:
                    letter = exits[state] - 1
                    exits[state] = -exits[state]
                    counts[state, letter] -= 1
                    counts[state, letters] -= 1
                    state = onward[state] + (letter & mask)

            state = first
            for at in range(start + order, stop):
                if counts[state, letters]:
                    key += 1
                    letter = _pick(cython.address(counts[state, 0]), letters, key)
                    counts[state, letter] -= 1
                    counts[state, letters] -= 1
                else:
                    letter = -exits[state] - 1
                    exits[state] = 0
                codes[at] = letter
                state = onward[state] + (letter & mask)
            if stop < codes.shape[0] and codes[stop] == _RECORD_END:
                origin = stop + 1
            start = stop + 1
    return key


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _pick(counts: cython.p_longlong, letters: cython.int, key: cython.ulonglong) -> cython.int:
    left: cython.longlong = cython.cast(cython.longlong, _uniform(key) * counts[letters])
    letter: cython.int = 0
    index: cython.int
    for index in range(letters - 1):
        left -= counts[index]
        letter += left >= 0
    return letter


def spell_fasta(
    codes: cython.const[cython.uchar][::1], offset: cython.longlong, spelling: bytes, headers: bytes
) -> bytes:
    """`headers` has a line for each record that begins in `codes`, the first of which is at `offset` in its record."""
    characters: cython.p_const_uchar = spelling
    header: cython.p_const_uchar = headers
    size: cython.Py_ssize_t = codes.shape[0]
    result = np.empty(size + size // _LINE + len(headers) + 1, np.uint8)
    text: cython.uchar[::1] = result
    out: cython.p_uchar = cython.address(text[0])
    source: cython.p_const_uchar = cython.address(codes[0])
    column: cython.Py_ssize_t = offset % _LINE
    opens: cython.bint = offset == 0
    written: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t
    with cython.nogil:
        for at in range(size):
            while opens:
                out[written] = header[0]
                opens = header[0] != 10
                header += 1
                written += 1
            opens = source[at] == _RECORD_END
            if not opens:
                out[written] = characters[source[at]]
                written += 1
                column += 1
            if column == _LINE or (opens and column):
                out[written] = 10
                written += 1
                column = 0
    return result[:written].tobytes()
