# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, attr-defined"
"""The bytes of a table's rows.

A number is scaled by a power of ten and rounded to an integer. That is printf's result unless the scaled value is
within its own rounding error of a half; those rare numbers, and the huge and the tiny, are left to Python.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import cython
import numpy as np
from cython.cimports.cpython.buffer import PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Malloc
from cython.cimports.libc.math import NAN, fabs, isinf, isnan
from cython.cimports.libc.string import memcpy, strchr, strlen

_Field = cython.struct(
    values=cython.p_char,
    row_stride=cython.Py_ssize_t,
    cell_stride=cython.Py_ssize_t,
    cells=cython.Py_ssize_t,
    pool=cython.p_char,
    kind=cython.char,
    precision=cython.int,
    plus=cython.bint,
    is_usual=cython.bint,
    last_value=cython.double,
    last_text=cython.p_char,
    last_length=cython.Py_ssize_t,
)
_NUMBER_ROOM = cython.declare(cython.int, 32)  # a bound on the bytes of a number under _HUGE
_HUGE = cython.declare(cython.double, 1e15)  # a bound: below it, a double holds integers and their halves
_POWERS = cython.declare(cython.double[620])  # 10 ** (index - 310)
_POWERS[:] = [float(f"1e{exponent}") for exponent in range(-310, 310)]
_QUADS = cython.declare(cython.char[40000])  # "0000" to "9999"
_number = cython.declare(cython.int)
for _number in range(10000):
    _QUADS[4 * _number], _QUADS[4 * _number + 1] = ord("0") + _number // 1000, ord("0") + _number // 100 % 10
    _QUADS[4 * _number + 2], _QUADS[4 * _number + 3] = ord("0") + _number // 10 % 10, ord("0") + _number % 10


def spell_words(
    words: cython.const[cython.longlong][::1],
    partners: cython.const[cython.longlong][::1],
    alphabet: str,
    length: cython.int,
    width: cython.int,
    pair_all: cython.bint,
) -> bytes:
    """`width` bytes a row: the word, then `|` and its partner if that is another or `pair_all` holds, then a zero."""
    spelling = alphabet.encode()
    letters: cython.p_char = PyBytes_AS_STRING(spelling)
    size: cython.uint = len(spelling)
    pool = PyBytes_FromStringAndSize(cython.NULL, words.shape[0] * width)
    out: cython.p_char = PyBytes_AS_STRING(pool)
    row: cython.Py_ssize_t
    with cython.nogil:
        for row in range(words.shape[0]):
            _spell(out, words[row], letters, size, length)
            if pair_all or partners[row] != words[row]:
                out[length] = ord("|")
                _spell(out + length + 1, partners[row], letters, size, length)
            out += width
    return pool


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _spell(
    out: cython.p_char, word: cython.ulonglong, letters: cython.p_char, size: cython.uint, length: cython.int
) -> cython.void:
    out[length] = 0
    while length:
        length -= 1
        out[length] = letters[word & 3 if size == 4 else word % size]
        word = word >> 2 if size == 4 else word // size


@cache
def _parse(format: str) -> tuple[int, int, bool]:
    """The kind (a printf conversion, t for text, v for verbatim), the precision, and whether + is printed."""
    if not format.startswith("%"):
        return ord(format[0]), 0, False
    parts = re.fullmatch(r"%(\+?)(?:\.([0-8]))?([defg])", format)
    if not parts:
        raise ValueError(f"a column cannot print as {format}")
    return ord(parts[3]), int(parts[2] or 6), bool(parts[1])


def format_rows(columns: Sequence[Any], first: cython.Py_ssize_t, last: cython.Py_ssize_t) -> Any:
    """Lines for the rows from `first` to before `last`. A column of numbers may be [row, cell]."""
    count: cython.Py_ssize_t = len(columns)
    fields = cython.cast(cython.pointer[_Field], PyMem_Malloc(count * cython.sizeof(_Field)))
    lines: cython.uchar[::1]
    size: cython.Py_ssize_t = 0
    index: cython.Py_ssize_t
    try:
        for index in range(count):
            _describe(fields + index, columns[index], last)
            size += _room(fields + index, first, last)
        lines = buffer = np.empty(size + 1, np.uint8)
        with cython.nogil:
            size = _write_rows(cython.cast(cython.p_char, cython.address(lines[0])), fields, count, first, last)
    finally:
        PyMem_Free(fields)
    return buffer[:size].data


@cython.cfunc
def _describe(field: cython.pointer[_Field], column: Any, rows: cython.Py_ssize_t) -> cython.int:
    """Point at the column's memory, which the caller keeps alive."""
    values, format = column
    field.kind, field.precision, field.plus = _parse(format)
    field.is_usual = format in ("%.6f", "%.6e", "%.7g")
    field.pool, field.last_value = cython.NULL, NAN
    if field.kind in b"tv":
        pool, values = values
        field.pool = pool
    if values.dtype != (np.float64 if field.kind in b"efg" else np.int64) or len(values) < rows:
        raise ValueError(f"{len(values)} values of {values.dtype} cannot print as {rows} rows of {format}")
    view = cython.declare(Py_buffer)  # type: ignore[name-defined]  # noqa: F821
    PyObject_GetBuffer(values, cython.address(view), PyBUF_STRIDES)
    field.values, field.row_stride = cython.cast(cython.p_char, view.buf), view.strides[0]
    field.cells = view.shape[1] if view.ndim == 2 else 1
    field.cell_stride = view.strides[view.ndim - 1]
    PyBuffer_Release(cython.address(view))
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _room(field: cython.pointer[_Field], first: cython.Py_ssize_t, last: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """Bytes enough for a column's cells."""
    room: cython.Py_ssize_t = (last - first) * field.cells * _NUMBER_ROOM
    row: cython.Py_ssize_t
    cell: cython.Py_ssize_t
    if field.pool or field.kind == ord("f"):
        for row in range(first, last):
            for cell in range(field.cells):
                at: cython.p_char = field.values + row * field.row_stride + cell * field.cell_stride
                if field.pool:
                    room += 2 * strlen(field.pool + cython.cast(cython.p_longlong, at)[0])
                elif fabs(cython.cast(cython.p_double, at)[0]) >= _HUGE:
                    room += 300  # a double has at most 309 digits before its point
    return room


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _write_rows(
    start: cython.p_char,
    fields: cython.pointer[_Field],
    count: cython.Py_ssize_t,
    first: cython.Py_ssize_t,
    last: cython.Py_ssize_t,
) -> cython.Py_ssize_t:
    out: cython.p_char = start
    row: cython.Py_ssize_t
    index: cython.Py_ssize_t
    _cell: cython.Py_ssize_t
    for row in range(first, last):
        for index in range(count):
            field: cython.pointer[_Field] = fields + index
            at: cython.p_char = field.values + row * field.row_stride
            for _cell in range(field.cells):
                if field.kind == ord("d"):
                    out = _integer(out, cython.cast(cython.p_longlong, at)[0])
                elif field.pool:
                    out = _text(out, field.pool + cython.cast(cython.p_longlong, at)[0], field.kind == ord("t"))
                else:
                    out = _any_real(out, cython.cast(cython.p_double, at)[0], field)
                out[0] = ord("\t")
                out += 1
                at += field.cell_stride
        (out - 1)[0] = ord("\n")
    return out - start


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _text(out: cython.p_char, text: cython.p_char, guarded: cython.bint) -> cython.p_char:
    """Tabs and line ends are escaped, not quoted, because awk and cut know no quoting. But R takes a double quote
    anywhere in a cell, and pandas one at its start, to open a quotation, so such a cell is quoted as in CSV."""
    plain: cython.size_t = 0
    while text[plain] > ord('"'):  # the bytes that need care come no later in ASCII
        out[plain] = text[plain]
        plain += 1
    if not text[plain] and text[0] not in b"=+-@":
        return out + plain
    quoted: cython.bint = guarded and strchr(text, ord('"')) != cython.NULL
    out[0] = ord('"')
    out += quoted
    out[0] = ord("'")
    out += guarded and text[0] in b"=+-@"
    while text[0]:
        out[0] = text[0]
        if text[0] in b"\t\n\r":
            out[0] = ord("\\")
            out += 1
            out[0] = ord("t") if text[0] == ord("\t") else ord("n") if text[0] == ord("\n") else ord("r")
        elif quoted and text[0] == ord('"'):
            out += 1
            out[0] = ord('"')
        out += 1
        text += 1
    out[0] = ord('"')
    return out + quoted


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _integer(out: cython.p_char, value: cython.longlong) -> cython.p_char:
    out[0] = ord("-")
    magnitude: cython.ulonglong = value
    return _digits(out + (value < 0), -magnitude if value < 0 else magnitude)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _digits(out: cython.p_char, value: cython.ulonglong) -> cython.p_char:
    """Like the other writers, it may leave a few bytes past the end that it returns."""
    if value >= 10000:
        out = _digits(out, value // 10000)
        memcpy(out, _QUADS + value % 10000 * 4, 4)
        return out + 4
    zeros: cython.int = (value < 1000) + (value < 100) + (value < 10)
    memcpy(out, _QUADS + value * 4 + zeros, 4)
    return out + 4 - zeros


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _any_real(out: cython.p_char, value: cython.double, field: cython.pointer[_Field]) -> cython.p_char:
    """In a ranked table many a number is the one above it."""
    if value == field.last_value:
        memcpy(out, field.last_text, field.last_length)
        return out + field.last_length
    end: cython.p_char = _usual_real(out, value, field.kind) if field.is_usual else cython.NULL
    if not end:
        end = _real(out, value, field.kind, field.precision, field.plus)
    field.last_value, field.last_text, field.last_length = value, out, end - out
    return end


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _usual_real(out: cython.p_char, value: cython.double, kind: cython.char) -> cython.p_char:
    """What `_real` writes as %.6f, %.6e or %.7g, in half the time; NULL for a number that needs any care."""
    size: cython.double = fabs(value)
    if not 1e-99 < size < 1e7:
        return cython.NULL
    exponent: cython.int = 0 if kind == ord("f") else _exponent(size)
    scaled: cython.double = size * _POWERS[316 - exponent]
    if not 1 < scaled < 9999999:
        return cython.NULL
    rounded: cython.uint = cython.cast(cython.uint, scaled + 0.5)
    if fabs(scaled - rounded) > 0.5 - 1e-8 or (kind == ord("g") and not -4 <= exponent < 6):
        return cython.NULL
    out[0] = ord("-")
    out += value < 0
    first: cython.p_char = _QUADS + rounded // 10000 * 4  # a zero and three digits
    last: cython.p_char = _QUADS + rounded % 10000 * 4
    if kind == ord("g"):
        zeros: cython.int = max(0, -exponent)  # before the digits
        point: cython.int = max(0, exponent) + 1
        memcpy(out, b"0000", 4)
        memcpy(out + zeros, first, 4)
        memcpy(out + zeros + 4, last, 4)
        index: cython.int
        for index in range(point):
            out[index] = out[index + 1]
        out[point] = ord(".")
        return out + zeros + 8 if rounded % 10 else _without_last_zeros(out + zeros + 8)
    memcpy(out, first, 4)
    memcpy(out + 4, last, 4)
    out[0], out[1] = first[1], ord(".")
    return out + 8 if kind == ord("f") else _power_of_ten(out + 8, exponent)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _exponent(size: cython.double) -> cython.int:
    """The decimal exponent. log10(2) ≈ 78913 / 2^18 gives it, or one less, from the binary one."""
    bits = cython.declare(cython.longlong, 0)
    memcpy(cython.address(bits), cython.address(size), 8)
    exponent: cython.int = ((bits >> 52) - 1023) * 78913 >> 18
    return exponent + (size >= _POWERS[311 + exponent])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _without_last_zeros(end: cython.p_char) -> cython.p_char:
    """Of a number that has a point."""
    while (end - 1)[0] == ord("0"):
        end -= 1
    return end - ((end - 1)[0] == ord("."))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _power_of_ten(out: cython.p_char, exponent: cython.int) -> cython.p_char:
    out[0], out[1] = ord("e"), ord("-") if exponent < 0 else ord("+")
    exponent = abs(exponent)
    memcpy(out + 2, _QUADS + exponent * 4 + 1 + (exponent < 100), 4)
    return out + 5 - (exponent < 100)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _real(
    out: cython.p_char, value: cython.double, kind: cython.char, precision: cython.int, plus: cython.bint
) -> cython.p_char:
    if isnan(value):
        memcpy(out, b"NA", 2)
        return out + 2
    size: cython.double = fabs(value)
    signed: cython.bint = plus or value < 0
    out[0] = ord("-") if value < 0 else ord("+")
    if isinf(value):
        memcpy(out + signed, b"inf", 3)
        return out + signed + 3
    decimals: cython.int = precision - (kind == ord("g"))
    exponent: cython.int = 0
    if kind != ord("f") and size != 0:
        if size < 1e-300:
            return _by_python(out, value, kind, precision, plus)
        exponent = _exponent(size)
    scaled: cython.double = size * _POWERS[310 + decimals - exponent]
    if scaled >= _HUGE:
        return _by_python(out, value, kind, precision, plus)
    rounded: cython.longlong = cython.cast(cython.longlong, scaled + 0.5)
    if fabs(scaled - rounded) >= 0.5 - scaled * 5e-16:  # a bound on the two roundings in `scaled`
        return _by_python(out, value, kind, precision, plus)
    if rounded == 0:
        out[0], signed = ord("+"), plus
    out += signed
    if kind == ord("f"):
        return _decimal(out, rounded, decimals)
    if rounded >= _POWERS[311 + decimals]:
        rounded //= 10
        exponent += 1
    positional: cython.bint = kind == ord("g") and -4 <= exponent <= decimals
    if positional and exponent < 0:
        memcpy(out, b"0.000", 5)
        out = _digits(out + 1 - exponent, rounded)
    else:
        decimals -= exponent if positional else 0
        out = _decimal(out, rounded, decimals)
    if kind == ord("g") and (decimals or (positional and exponent < 0)):
        out = _without_last_zeros(out)
    return out if positional else _power_of_ten(out, exponent)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _decimal(out: cython.p_char, value: cython.longlong, decimals: cython.int) -> cython.p_char:
    """`value` / 10 ** `decimals`, for a value under 1e15, whose quotient a double cannot round up to an integer."""
    whole: cython.longlong = cython.cast(cython.longlong, value / _POWERS[310 + decimals])
    rest: cython.uint = value - whole * cython.cast(cython.longlong, _POWERS[310 + decimals])
    rest *= cython.cast(cython.uint, _POWERS[318 - decimals])  # as 8 decimals, the most that a column has
    out = _digits(out, whole)
    out[0] = ord(".")
    memcpy(out + 1, _QUADS + rest // 10000 * 4, 4)
    memcpy(out + 5, _QUADS + rest % 10000 * 4, 4)
    return out + decimals + (decimals > 0)


@cython.cfunc
@cython.with_gil
@cython.exceptval(check=False)
def _by_python(
    out: cython.p_char, value: cython.double, kind: cython.char, precision: cython.int, plus: cython.bint
) -> cython.p_char:
    spec = f"{'+' if plus else ''}.{precision}{chr(kind)}"
    text = format(value if float(format(value, spec)) else 0.0, spec).encode()
    memcpy(out, PyBytes_AS_STRING(text), len(text))
    return out + len(text)
