"""The sites of restriction enzymes, by name or as typed."""

import math
import re
from collections.abc import Sequence

from spatt.errors import UsageError
from spatt.patterns import rebase
from spatt.patterns.parsing import parse_pattern
from spatt.patterns.pattern import Branch, Pattern
from spatt.sequences.alphabet import Alphabet

_LEAST_LETTERS = 4  # a site of `all` is as rare as a word of so many letters, or rarer
_BRAND = r"(-?hf)?(-?v2)?[®™]?$"  # EcoRI-HF and BsmBI-v2 keep the enzyme's site


def enzyme_sites(names: Sequence[str], alphabet: Alphabet) -> list[Pattern]:
    """One strand of each distinct site, named after those of the enzymes asked for that recognise it."""
    if not alphabet.is_nucleotide or alphabet.complement is None:
        raise UsageError(f"--enzyme needs both strands of DNA, which the alphabet {alphabet.name} lacks; use -a dna")
    enzymes: dict[str, set[str]] = {}
    for name in names:
        for site, enzyme in _named(name.strip()):
            enzymes.setdefault(site, set()).update(filter(None, [enzyme]))
    rows: dict[frozenset[Branch], tuple[Pattern, list[str]]] = {}
    for site, cutters in enzymes.items():
        pattern = parse_pattern(site.replace("T", "U") if "U" in alphabet.letters else site, alphabet)
        rows.setdefault(frozenset(pattern.on_both_strands(alphabet).branches), (pattern, []))[1].extend(cutters)
    return [pattern._replace(name=",".join(sorted(cutters)) or None) for pattern, cutters in rows.values()]


def _named(name: str) -> list[tuple[str, str | None]]:
    """Each site that the text stands for, with its enzyme unless the site itself was typed."""
    enzymes = rebase.enzymes()
    if name.lower() == "all":
        return [(site, enzyme) for enzyme, (site, _) in enzymes.items() if _is_specific(site)]
    spellings = {enzyme.lower(): enzyme for enzyme in enzymes}
    if enzyme := spellings.get(re.sub(_BRAND, "", name.lower().replace("_", "-").replace(" ", ""))):
        return [(enzymes[enzyme].site, enzyme)]
    # Here a leading ^ can only be a cut, and so can any mark within a known site.
    if rebase.is_site(unmarked := re.sub(r"[\^|/]", "", name)):
        return [(unmarked, None)]
    if _looks_like_a_site(name):
        return [(name.removeprefix("^"), None)]
    if "," in name:
        raise UsageError(f"no enzyme is named {name!r}; repeat --enzyme for each one")
    from difflib import get_close_matches

    # People type the Roman numeral as a digit.
    close = [spellings[match] for match in get_close_matches(name.lower().replace("1", "i"), spellings)]
    raise UsageError(
        f"Biopython's copy of REBASE has no enzyme named {name!r}; "
        + (f"did you mean {' or '.join(close)}? If not, " if close else "")
        + "type its site instead, as --enzyme 'AAC(N)6GTGC' for EcoKI"
    )


def _is_specific(site: str) -> bool:
    from Bio.Data.IUPACData import ambiguous_dna_values

    words = site.split("|")
    chance = sum(math.prod(len(ambiguous_dna_values[letter]) / 4 for letter in word) for word in words)
    return chance <= 4.0**-_LEAST_LETTERS


def _looks_like_a_site(text: str) -> bool:
    """A mistyped name such as BamH1 is made of IUPAC codes too, but of few plain bases."""
    letters = re.sub("[^A-Z]", "", text.upper().replace("PU", "R").replace("PY", "Y"))
    is_iupac = len(letters) >= _LEAST_LETTERS and not letters.strip("ACGTUNRYSWKMBDHVX")
    is_name = re.fullmatch(r"[A-Z][a-z]{2}[A-Z]?[0-9]?|[A-Za-z]{3,4}[0-9]", text)
    return is_iupac and not is_name and 2 * len(re.findall("[ACGTUN]", letters)) >= len(letters)
