"""Genes as codons, and the null that keeps their proteins: each codon is drawn among its synonyms, by their usage."""

from collections.abc import Callable, Iterable
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from spatt.arrays import Bools, Codes, Floats, Indices, Ints, sums_by
from spatt.errors import LimitError, NothingUsable, UsageError
from spatt.sequences.alphabet import Alphabet
from spatt.sequences.blocks import GAP, RECORD_END, Block

# A codon is three symbols: the four letters, and these. PAST_END fills a record's last codon, and there is always one.
PAST_END, NO_LETTER = 4, 5
MOST_SYNONYMS = 8  # in any of NCBI's tables
_TRIPLETS = np.array(list(product(range(6), repeat=3)), np.uint8)
_IS_CODON = _TRIPLETS.max(axis=1) < 4
_AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
_MOST_LETTERS = 1 << 27  # a bound on memory; the genes of a mammal have about a quarter of it

# Guesses at what is plainly not coding. Out of frame, 2% to 8% of codons are stops; a wrong code for TGA gives about
# 1%. A real gene may read through a few, and a selenoprotein through many of one kind.
_STOPS_IN_A_RECORD, _SHARE_IN_A_RECORD = 5, 0.015
_STOPS_IN_ALL, _SHARE_IN_ALL = 3, 0.003


class GeneticCode(NamedTuple):
    amino_acids: Ints  # of each of the 64 codons; -1 for a stop
    may_stop: Bools  # in a few tables, a codon is a stop only at a gene's end


@cache
def genetic_code(number: int, alphabet: Alphabet) -> GeneticCode:
    """One of NCBI's tables, with the codons in the order of the alphabet's letters."""
    from Bio.Data.CodonTable import unambiguous_dna_by_id as tables

    if not alphabet.is_nucleotide or alphabet.size != 4:
        raise UsageError(f"--synonymous needs the four bases, and the alphabet is {alphabet.name}; use -a dna or rna")
    if number not in tables:
        raise UsageError(f"NCBI has no genetic code {number}; give --code one of {', '.join(map(str, sorted(tables)))}")
    codons = ["".join(each) for each in product(alphabet.letters.upper().replace("U", "T"), repeat=3)]
    amino_acids = [_AMINO_ACIDS.find(tables[number].forward_table.get(codon, "*")) for codon in codons]
    return GeneticCode(np.array(amino_acids), np.isin(codons, tables[number].stop_codons))


class Draws(NamedTuple):
    """Each codon is an independent *draw* among a few synonyms. One that stays as it is has only itself."""

    slots: Indices  # each codon's draw
    records: Indices  # each codon's record
    bounds: Indices  # of each draw's synonyms
    letters: Codes  # [synonym, place in the codon]
    chances: Floats  # of each synonym; never 0


class Genes:
    """The records of a stream, each read as codons from its first letter."""

    def __init__(self, codes: Codes, names: list[str], files: Ints, alphabet: Alphabet, numbers: Ints) -> None:
        """Each record has a name, a file, and the number of its genetic code."""
        self.block = Block(codes, 0, 0, 0, 0, names)
        self.names, self.files, self._alphabet, self._numbers = names, files, alphabet, numbers
        self.letters = int(np.count_nonzero(codes < GAP))
        if not self.letters:
            raise NothingUsable(f"the sequences have no letter of {alphabet.name}")
        ends = np.flatnonzero(codes == RECORD_END)
        sizes = np.diff(ends, prepend=-1)
        symbols = np.arange(256, dtype=np.uint8)
        symbols[[GAP, RECORD_END]] = NO_LETTER, PAST_END
        padded = np.insert(symbols[codes], ends.repeat(-sizes % 3), PAST_END).reshape(-1, 3)
        self._triplets = padded[:, 0] * 36 + padded[:, 1] * 6 + padded[:, 2]
        self._sizes, codons = sizes, (sizes + 2) // 3
        self._records = np.arange(len(sizes), dtype=np.int32).repeat(codons)

        numbers, self._code_of_record = np.unique(numbers, return_inverse=True)
        self.code_numbers: list[int] = numbers.tolist()
        tables = [genetic_code(number, alphabet) for number in self.code_numbers]
        self._amino_acids = np.array([table.amino_acids for table in tables])

        # The codons that could be drawn afresh: all but the first, a final stop, and those that are not whole.
        firsts = codons.cumsum() - codons
        lasts = firsts + np.maximum((sizes - 1) // 3 - 1, 0)
        self._codons = (_IS_CODON.cumsum() - 1).astype(np.uint8)[self._triplets]
        inner = _IS_CODON[self._triplets]
        inner[firsts] = False
        inner[lasts] &= ~np.array([table.may_stop for table in tables])[self._code_of_record, self._codons[lasts]]
        amino_acids = self._amino_acids.astype(np.int8)[
            self._code_of_record.astype(np.uint8)[self._records], self._codons
        ]
        self._is_free = inner & (amino_acids >= 0)
        self._protein = amino_acids[self._is_free]
        self._stops = np.flatnonzero(inner & (amino_acids < 0))

    @property
    def free_codons(self) -> int:
        return len(self._protein)

    def usage(self) -> Ints:
        """[record, codon]: the counts of the codons that are drawn afresh."""
        cells = self._records[self._is_free] * np.int64(64) + self._codons[self._is_free]
        return np.bincount(cells, minlength=64 * len(self.names)).reshape(-1, 64)

    def draws(self, pools: Ints, usage: Floats | None = None, pseudocount: float = 0) -> Draws:
        """The records of one pool and one genetic code share their usage, unless one `usage` is given for all."""
        _, examples, groups = np.unique(
            pools * len(self.code_numbers) + self._code_of_record, return_index=True, return_inverse=True
        )
        counts = np.zeros((len(examples), 64)) + pseudocount
        if usage is None:
            np.add.at(counts, groups, self.usage())
        else:
            counts += usage
        amino_acids = self._amino_acids[self._code_of_record[examples]]
        group, codon = np.nonzero((counts > 0) & (amino_acids >= 0))
        fixed, each = len(_TRIPLETS), len(_AMINO_ACIDS)  # the first draws are those that stay as they are
        draws = np.append(np.arange(fixed), fixed + group * each + amino_acids[group, codon])
        weights = np.append(np.ones(fixed), counts[group, codon])
        total = fixed + len(examples) * each
        ranked = draws.argsort(kind="stable")
        slots = self._triplets.astype(np.int32)
        slots[self._is_free] = (fixed + groups * each).astype(np.int32)[self._records[self._is_free]] + self._protein
        return Draws(
            slots,
            self._records,
            np.searchsorted(draws[ranked], np.arange(total + 1)).astype(np.int32),
            np.concatenate([_TRIPLETS, _TRIPLETS[_IS_CODON][codon]])[ranked],
            (weights / sums_by(draws, weights, total)[draws])[ranked],
        )

    def drawn(self, draws: Draws, uniforms: Floats) -> Block:
        """The records with each codon drawn by its own number from [0, 1)."""
        chosen, last = draws.bounds[draws.slots], draws.bounds[draws.slots + 1] - 1
        for _ in range(MOST_SYNONYMS - 1):
            uniforms = uniforms - draws.chances[chosen]
            chosen += (uniforms >= 0) & (chosen < last)
        return self._block(draws.letters[chosen])

    def shuffled(self, draws: Draws, uniforms: Floats) -> Block:
        """The records with the codons of each draw permuted among its places."""
        triplets = np.empty_like(self._triplets)
        triplets[draws.slots.argsort(kind="stable")] = self._triplets[np.lexsort((uniforms, draws.slots))]
        return self._block(_TRIPLETS[triplets])

    def _block(self, codons: Codes) -> Block:
        symbols = codons.ravel()
        codes = np.array([0, 1, 2, 3, RECORD_END, GAP], np.uint8)[symbols[symbols != PAST_END]]
        return self.block._replace(codes=np.insert(codes, (self._sizes - 1).cumsum(), RECORD_END))

    def broken(self) -> Bools:
        """Which records are plainly not coding."""
        records = self._records[self._stops]
        kinds = np.unique(records * np.int64(64) + self._codons[self._stops]) // 64
        stops, kinds = (np.bincount(each, minlength=len(self.names)) for each in (records, kinds))
        return (stops >= np.maximum(_STOPS_IN_A_RECORD, _SHARE_IN_A_RECORD * self._sizes / 3)) & (kinds > 1)

    def without(self, left_out: Bools) -> "Genes":
        kept = np.flatnonzero(~left_out)
        codes = self.block.codes[~left_out.repeat(self._sizes)]
        return Genes(codes, [self.names[each] for each in kept], self.files[kept], self._alphabet, self._numbers[kept])

    def if_coding(self) -> "Genes":
        """These genes, or an error. Records too short to tell one by one are told by all their stops together."""
        broken, stops = self.broken(), np.bincount(self._records[self._stops])
        if not broken.any() and len(self._stops) < max(_STOPS_IN_ALL, _SHARE_IN_ALL * len(self._records)):
            return self
        example = int(broken.argmax() if broken.any() else stops.argmax())
        others = np.count_nonzero(broken if broken.any() else stops) - 1
        raise NothingUsable(
            f"record {self.names[example]!r} is not coding: under genetic code {self._numbers[example]} "
            f"it has stop codons inside ({stops[example]:,})"
            + (f", like {others:,} more" if others else "")
            + "; give only genes, in frame (--feature CDS takes them from an annotated genome), or another --code"
        )


def read_genes(blocks: Iterable[Block], alphabet: Alphabet, code_of: Callable[[str], int]) -> Genes:
    """The blocks must name their records. `code_of` gives the number of a record's genetic code, by its name."""
    names: list[str] = []
    files: list[int] = []
    parts, size = [np.empty(0, np.uint8)], 0
    for codes, lead, record, _, file, touched in blocks:
        parts.append(codes[lead:])
        if (size := size + len(codes) - lead) > _MOST_LETTERS:
            raise LimitError(f"--synonymous takes at most {_MOST_LETTERS:,} letters; give only genes, or use --by")
        names[record:], files[record:] = touched, [file] * len(touched)
    return Genes(np.concatenate(parts), names, np.array(files), alphabet, np.array([code_of(name) for name in names]))
