# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, attr-defined"
"""From the bytes of a FASTA file, cut anywhere, to codes."""

from functools import lru_cache

import cython
import numpy as np
from cython.cimports.libc.string import memcpy

from spatt.arrays import Codes
from spatt.sequences.blocks import GAP, RECORD_END

# What a byte is, if not a letter. Like GAP, each has the highest bit, which no letter's code has.
_BLANK = cython.declare(cython.uchar, 128)
_LINE_END = cython.declare(cython.uchar, 129)
_HEADER = cython.declare(cython.uchar, 130)
_COMMENT = cython.declare(cython.uchar, 131)
_STAR = cython.declare(cython.uchar, 132)
_REFUSED = cython.declare(cython.uchar, 133)
_GAP = cython.declare(cython.uchar, GAP)
_RECORD_END = cython.declare(cython.uchar, RECORD_END)

# Where the parser is.
_IN_SEQUENCE = cython.declare(cython.int, 0)
_BEFORE_NAME = cython.declare(cython.int, 1)
_IN_NAME = cython.declare(cython.int, 2)
_IN_REMARK = cython.declare(cython.int, 3)

_Run = cython.struct(letters=cython.Py_ssize_t, line_ends=cython.Py_ssize_t)
_HIGHEST_BITS = cython.declare(cython.ulonglong, 0x8080808080808080)


@lru_cache
def byte_kinds(codes: bytes, mask_lower: bool) -> bytes:
    """What each of the 256 bytes is in a sequence line; then the same for a byte that follows a blank or a line end."""
    kinds = bytearray([_REFUSED]) * 256
    kinds[33:127] = codes[33:127]
    if mask_lower:
        kinds[ord("a") : ord("z") + 1] = [GAP] * 26
    # With the blanks go the end-of-file mark of DOS, and the bytes of a byte-order mark and of a no-break space.
    blanks = b" \t\v\f\x1a\xef\xbb\xbf\xc2\xa0"
    if set(codes[ord("0") : ord("9") + 1]) == {GAP}:
        blanks += b"0123456789"
    for characters, kind in ((blanks, _BLANK), (b"\n\r", _LINE_END), (b">", _HEADER), (b"*", _STAR)):
        for byte in characters:
            kinds[byte] = kind
    after_blank = kinds.copy()
    # A position number may have a comma. Web pages, JSON and FASTQ get into FASTA files by failed downloads and `cat`.
    for characters, kind in ((b";#", _COMMENT), (b",", _BLANK), (b"<{@", _REFUSED)):
        for byte in characters:
            after_blank[byte] = kind
    return bytes(kinds + after_blank)


class NotFasta(Exception):
    """Its argument is the byte that the parser stopped at."""


@cython.final
@cython.cclass
class FastaParser:
    """Takes the bytes of one file in order. Its public fields tell of all that it has taken."""

    line = cython.declare(cython.longlong, visibility="readonly")
    headers = cython.declare(cython.longlong, visibility="readonly")
    records = cython.declare(cython.longlong, visibility="readonly")  # that have ended
    offset = cython.declare(cython.longlong, visibility="readonly")  # in the record that has not
    letters = cython.declare(cython.longlong, visibility="readonly")
    gaps = cython.declare(cython.longlong, visibility="readonly")
    gaps_by_byte = cython.declare(object, visibility="readonly")

    kinds: cython.const[cython.uchar][::1]
    gap_counts: cython.longlong[::1]
    written: cython.longlong
    state: cython.int
    previous: cython.uchar
    holds_star: cython.bint  # which is a gap only if another position follows in its record
    has_bases: cython.bint  # whether A, C, G and T have the codes 0 to 3
    case_mask: cython.uchar  # makes a, c, g and t capitals, if they have those codes too

    def __init__(self, kinds: bytes) -> None:
        self.kinds = kinds
        self.gap_counts = self.gaps_by_byte = np.zeros(256, np.int64)
        self.line = 1
        self.previous = ord("\n")
        self.has_bases = b"ACGT".translate(kinds[:256]) == bytes(range(4))
        self.case_mask = 0xDF if b"acgt".translate(kinds[:256]) == bytes(range(4)) else 0xFF

    def parse(self, chunk: bytes, history: Codes, is_last: bool) -> tuple[Codes, Codes]:
        """`history` followed by the chunk's codes; and the bytes of its names, with a line end after each."""
        text: cython.const[cython.uchar][::1] = chunk
        end: cython.Py_ssize_t = text.shape[0]
        count: cython.Py_ssize_t = len(history)
        # A byte gives one code at most; a star held from before and the end of the file give one each.
        code_array, name_array = np.empty(count + end + 2, np.uint8), np.empty(end + 1, np.uint8)
        code_array[:count] = history
        codes: cython.uchar[::1] = code_array
        names: cython.uchar[::1] = name_array
        kinds: cython.const[cython.uchar][::1] = self.kinds
        gaps: cython.longlong[::1] = self.gap_counts
        origin: cython.longlong = count - self.offset
        named: cython.Py_ssize_t = 0
        at: cython.Py_ssize_t = 0
        previous: cython.uchar = self.previous
        byte: cython.uchar = 0
        kind: cython.uchar
        index: cython.int
        with cython.nogil:
            while at < end:
                byte = text[at]
                if self.state == _IN_SEQUENCE:
                    kind = kinds[byte + (256 if _BLANK <= kinds[previous] <= _LINE_END else 0)]
                    if kind < 128 or kind in (_GAP, _STAR):
                        if not self.headers:
                            break
                        if self.holds_star:
                            codes[count] = _GAP
                            gaps[ord("*")] += 1
                            count += 1
                        self.holds_star = kind == _STAR
                        if kind == _STAR:
                            at += 1
                        elif kind == _GAP:
                            while at < end and kinds[text[at]] == _GAP:
                                codes[count] = _GAP
                                gaps[text[at]] += 1
                                count += 1
                                at += 1
                        else:
                            run: _Run = self._code_letters(
                                cython.address(text[at]), end - at, cython.address(codes[count])
                            )
                            at += run.letters + run.line_ends
                            count += run.letters
                            self.line += run.line_ends
                    elif kind == _REFUSED:
                        break
                    else:
                        if kind == _LINE_END:
                            self.line += byte == ord("\r") or previous != ord("\r")
                        elif kind == _COMMENT:
                            self.state = _IN_REMARK
                        elif kind == _HEADER:
                            if self.headers:
                                codes[count] = _RECORD_END
                                count += 1
                                self.records += 1
                                origin = count
                            self.headers += 1
                            self.holds_star = False
                            self.state = _BEFORE_NAME
                        at += 1
                elif self.state == _IN_REMARK:
                    while at < end and kinds[text[at]] != _LINE_END:
                        at += 1
                    if at < end:
                        self.state = _IN_SEQUENCE
                elif byte > ord(" "):
                    while at < end and text[at] > ord(" "):
                        names[named] = text[at]
                        named += 1
                        at += 1
                    self.state = _IN_NAME
                elif self.state == _BEFORE_NAME and kinds[byte] != _LINE_END:
                    at += 1
                else:
                    names[named] = ord("\n")
                    named += 1
                    self.state = _IN_REMARK
                if at:
                    previous = text[at - 1]
        if at < end:
            raise NotFasta(byte)
        if is_last and self.headers:
            codes[count] = _RECORD_END
            count += 1
            self.records += 1
            origin = count
            if self.state in (_BEFORE_NAME, _IN_NAME):
                names[named] = ord("\n")
                named += 1
        self.previous, self.offset = previous, count - origin
        self.written += count - len(history)
        self.gaps = 0
        for index in range(256):
            self.gaps += gaps[index]
        self.letters = self.written - self.records - self.gaps
        return code_array[:count], name_array[:named]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _code_letters(self, text: cython.p_const_uchar, end: cython.Py_ssize_t, codes: cython.p_uchar) -> _Run:
        """Code the lines that hold only letters, up to the first other byte. Nearly all the time goes here."""
        kinds: cython.p_const_uchar = cython.address(self.kinds[0])
        has_bases: cython.bint = self.has_bases
        case_mask: cython.uchar = self.case_mask
        at: cython.Py_ssize_t = 0
        line_ends: cython.Py_ssize_t = 0
        while True:
            while has_bases and at + 16 <= end:
                if not _code_16_bases(text + at, codes + at - line_ends, case_mask):
                    while codes[at - line_ends] < 128:
                        at += 1
                    break
                at += 16
            if at < end and kinds[text[at]] < 128:
                while at + 8 <= end and _code_8_letters(text + at, codes + at - line_ends, kinds):
                    at += 8
                while at < end and kinds[text[at]] < 128:
                    codes[at - line_ends] = kinds[text[at]]
                    at += 1
            if not (at + 1 < end and text[at] == ord("\n") and kinds[text[at + 1]] < 128):
                return _Run(at - line_ends, line_ends)
            at += 1
            line_ends += 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _code_16_bases(text: cython.p_const_uchar, codes: cython.p_uchar, case_mask: cython.uchar) -> cython.bint:
    """Whether all are bases; any other byte gets the highest bit. With no table, the compiler takes them at once."""
    own = cython.declare(cython.uchar[16])
    halves = cython.declare(cython.ulonglong[2])
    index: cython.int
    for index in range(16):
        byte: cython.uchar = text[index] & case_mask
        is_a: cython.uchar = -(byte == ord("A"))  # all bits, or none
        is_c: cython.uchar = -(byte == ord("C"))
        is_g: cython.uchar = -(byte == ord("G"))
        is_t: cython.uchar = -(byte == ord("T"))
        own[index] = 128 ^ (is_a & 128) ^ (is_c & 129) ^ (is_g & 130) ^ (is_t & 131)
    memcpy(codes, own, 16)
    memcpy(halves, own, 16)
    return not (halves[0] | halves[1]) & _HIGHEST_BITS


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _code_8_letters(text: cython.p_const_uchar, codes: cython.p_uchar, kinds: cython.p_const_uchar) -> cython.bint:
    """Whether all are letters."""
    bits: cython.uchar = 0
    index: cython.int
    for index in range(8):
        kind: cython.uchar = kinds[text[index]]
        codes[index] = kind
        bits |= kind
    return bits < 128
