"""Alphabets: the named ones, and SPatt's descriptors."""

import re
from functools import lru_cache
from typing import NamedTuple

from spatt import limits
from spatt.errors import LimitError, UsageError
from spatt.sequences.blocks import GAP

_NAMED = {"dna": "ACG[TU]:TGCA", "rna": "ACG[UT]:UGCA", "protein": "ACDEFGHIKLMNPQRSTVWY"}
# These would pass for descriptors, since none has a letter twice.
_MISNAMED = {"amino", "cdna", "mrna", "nt", "nuc", "nucl", "prot", "proteins", "protien"}
_LETTER = r"[A-Za-z0-9]|\[[A-Za-z0-9]+\]"


class Alphabet(NamedTuple):
    name: str  # as typed
    letters: str  # how each code prints
    codes: bytes  # the code of each of the 256 bytes, GAP outside the alphabet
    complement: tuple[int, ...] | None

    @property
    def size(self) -> int:
        return len(self.letters)

    @property
    def is_nucleotide(self) -> bool:
        """Whether its letters are the four bases, or groups of them."""
        return _has_the_bases(self.codes)

    def code(self, character: str) -> int | None:
        return self.codes[ord(character)] if character.isascii() and self.codes[ord(character)] != GAP else None


@lru_cache
def _has_the_bases(codes: bytes) -> bool:
    return {chr(byte).upper().replace("U", "T") for byte, code in enumerate(codes) if code != GAP} == set("ACGT")


def parse_alphabet(name: str) -> Alphabet:
    descriptor = _NAMED.get(name.lower(), name)
    if name.lower() in _MISNAMED or not re.fullmatch(f"(?:{_LETTER})+(?::(?:{_LETTER})+)?", descriptor):
        raise UsageError(f"alphabet {name!r} is not dna, rna, protein or a descriptor such as acgt:tgca or [ag][ct]")
    own, _, other = descriptor.partition(":")
    groups = [group.strip("[]") for group in re.findall(_LETTER, own)]
    if len(groups) > limits.LETTERS:
        raise LimitError(f"alphabet {name!r} has more letters than the limit of {limits.LETTERS}")
    if len(groups) < 2:
        raise UsageError(f"alphabet {name!r} needs at least two letters")
    keeps_case = own != own.lower() and own != own.upper()
    codes = bytearray([GAP]) * 256
    for code, group in enumerate(groups):
        for character in group:
            if codes[ord(character)] != GAP:
                raise UsageError(f"alphabet {name!r} has {character!r} twice; the named ones are dna, rna and protein")
            for spelling in {character} if keeps_case else {character.lower(), character.upper()}:
                codes[ord(spelling)] = code
    complement = tuple(codes[ord(group.strip("[]")[0])] for group in re.findall(_LETTER, other))
    if other and not (
        sorted(complement) == list(range(len(groups)))
        and all(complement[partner] == code for code, partner in enumerate(complement))
    ):
        raise UsageError(f"alphabet {name!r}: the part after ':' must pair each letter with its complement")
    return Alphabet(name, "".join(group[0] for group in groups), bytes(codes), complement or None)
