"""Whether a file's letters suit the alphabet. The wrong one would give a table that looks sound."""

import warnings
from functools import lru_cache

import numpy as np

from spatt.arrays import Codes, Ints
from spatt.errors import DataError, SpattWarning
from spatt.sequences.alphabet import Alphabet
from spatt.sequences.blocks import GAP


def _bytes_of(letters: str) -> Ints:
    return np.array(list((letters + letters.lower()).encode()))


_BASES = _bytes_of("ACGTUN")
# No nucleotide code, and about a third of a proteome, where A, C, G, T and N are a quarter.
_ONLY_AMINO_ACIDS = _bytes_of("EFILPQ")
_LEAST_SAMPLE, _LARGEST_SAMPLE = 50, 1 << 14
_LEAST_PART = 1000


class CompositionCheck:
    """Takes one file's blocks in order. `gaps` is how many gaps each byte has made so far."""

    def __init__(self, alphabet: Alphabet, file: str) -> None:
        self.alphabet, self.file = alphabet, file
        self._is_nucleotide, self._strangers = _traits(alphabet)
        self._may_be_dna = alphabet.name.lower() == "protein"
        self._is_fasta = False
        self._seen = self._judged = (0, 0)  # bases, and letters that are only amino acids

    def add(self, codes: Codes, letters: int, gaps: Ints, first_line: int | None) -> None:
        self._is_fasta = first_line is not None
        if self._may_be_dna:
            self._refuse_nucleotides(codes)
        if self._is_nucleotide:
            # Part by part, so that a proteome stands out after a genome too.
            earlier_bases, earlier_amino_acids = self._judged
            self._seen = letters + int(gaps[_BASES].sum()), int(gaps[_ONLY_AMINO_ACIDS].sum())
            if sum(self._seen) - sum(self._judged) >= _LEAST_PART:
                self._refuse_proteins(self._seen[0] - earlier_bases, self._seen[1] - earlier_amino_acids, first_line)
                self._judged = self._seen

    def _refuse_proteins(self, bases: int, amino_acids: int, first_line: int | None = None) -> None:
        if 2 * amino_acids > bases:
            where = f", after line {first_line}" if first_line and first_line > 1 else ""
            raise DataError(f"{self.file}{where}: the letters are not nucleotides; for proteins, give -a protein")

    def _refuse_nucleotides(self, codes: Codes) -> None:
        counts = np.bincount(codes[:: len(codes) // _LARGEST_SAMPLE + 1], minlength=256)
        a, c, g, t, n = counts[[self.alphabet.codes[byte] for byte in b"ACGTN"]].tolist()
        sample = int(counts[:GAP].sum()) - n
        if sample >= _LEAST_SAMPLE:
            self._may_be_dna = False
            if a + c + g + t >= 0.95 * sample and min(a, c, g) >= 0.02 * sample:
                raise DataError(f"{self.file}: the letters are nucleotides, not amino acids; give -a dna or -a rna")

    def finish(self, letters: int, gaps: Ints) -> None:
        self._refuse_proteins(*self._seen)
        # Among proteins a dot is often a stop codon.
        signs = "-.~" if self._is_nucleotide and self._is_fasta else "-~"
        if letters and (padding := int(gaps[list(signs.encode())].sum())):
            warnings.warn(
                f"{self.file}: this seems to be an alignment, and no occurrence crosses its gaps ({padding:,} in all); "
                f"to count in the sequences themselves, remove them with sed '/^>/!s/[{signs}]//g'",
                SpattWarning,
                stacklevel=1,
            )
        counts = gaps[self._strangers]
        total = int(counts.sum())
        if letters and total > (0 if self._is_nucleotide else letters // 10):
            commonest = chr(self._strangers[counts.argmax()])
            warnings.warn(
                f"{self.file}: letters outside the alphabet {self.alphabet.name!r}, such as {commonest!r}, "
                f"were taken as gaps ({total:,} in all); check the file and -a",
                SpattWarning,
                stacklevel=1,
            )


@lru_cache
def _traits(alphabet: Alphabet) -> tuple[bool, Ints]:
    """Whether it is of nucleotides, and the letters that are neither in it nor a usual sign for an unknown one."""
    unknown = "NXRYSWKMBDHV" if alphabet.is_nucleotide else "NX"
    strangers = [
        ord(letter)
        for letter in map(chr, _bytes_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
        if letter.upper() not in unknown and alphabet.code(letter) is None
    ]
    return alphabet.is_nucleotide, np.array(strangers, np.int64)
