"""Files that another option takes, told by their first lines."""

import re
from typing import NamedTuple


class Advice(NamedTuple):
    """What a file is and what to do with it, for one given as sequences and for one given as patterns."""

    as_sequences: str
    as_list: str


def _either(advice: str) -> Advice:
    return Advice(advice, advice)


def _regions(kind: str) -> Advice:
    return _either(f"a {kind} file; give it with --regions, beside the sequences")


def _matrices(kind: str) -> Advice:
    return Advice(
        f"a file of {kind} matrices; give it with -P, beside the sequences",
        f"like a file of {kind} matrices, but not as -P reads them; save it again from its source",
    )


_NUMBERS = r"(?:[ \t]*-?[0-9.]+(?:e[-+]?[0-9]+)?(?![^\s\]])){4,}"
_ROW = rf"(?:{_NUMBERS}[ \t]*(?:\n|\Z))"
# The first line that is no comment tells a table's format.
_FIRST = r"\A(?:[ \t]*(?:(?:#|track\b|browser\b|(?i:chr|chrom|chromosome|seqnames)\t(?i:\w*start)).*)?\n)*[ \t]*"
_FORMATS = {
    rf"\A##gff-version|{_FIRST}(?:[^\t\n]+\t){{3}}[0-9]+\t[0-9]+\t[^\t\n]+\t[-+.?]\t": _regions("GFF or GTF"),
    r"\A##fileformat=VCF": _either("a VCF file, which no option takes; give sequences as FASTA"),
    r"^track .*type=(?:bedGraph|wiggle)|^(?:fixed|variable)Step ": _either("a track; give it to `spatt localscore`"),
    r"^MEME version|^letter-probability matrix": _matrices("MEME"),
    r"^P[0O]\s+A\s+C\s+G\s+[TU]": _matrices("TRANSFAC"),
    rf"{_FIRST}(?:>.*\n\s*)?A[ \t]*[\[|:]?{_NUMBERS}[ \t\]]*\n\s*C": _matrices("JASPAR"),
    rf"{_FIRST}>.*\n{_ROW}{{2}}": _matrices("JASPAR or HOMER"),
    rf"{_FIRST}{_ROW}{{4}}": _either("a bare matrix; give a motif's with -P, and a contact map to `spatt blockseg`"),
    rf"{_FIRST}[^>#\s]\S*[ \t]+[0-9]+[ \t]+[0-9]+(?!\S)": _regions("BED"),
    r"\A(?:CLUSTAL|# STOCKHOLM|#NEXUS|##maf)": _either("an alignment; save its sequences as FASTA, without the gaps"),
}
_HEAD = 1 << 14  # a guess at the characters that show a format


def other_format(head: str) -> Advice | None:
    """For a file that begins so; None if it is none of these."""
    head = re.sub("\r\n?", "\n", head[:_HEAD])
    return next((what for signature, what in _FORMATS.items() if re.search(signature, head, re.MULTILINE)), None)
