"""The sites of restriction enzymes, from Biopython's copy of REBASE."""

import os
from collections.abc import Sequence
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

from spatt.errors import UsageError
from spatt.patterns.parsing import parse_pattern
from spatt.patterns.pattern import Branch, Pattern
from spatt.sequences.alphabet import Alphabet

_SHORTEST_IN_ALL = 4


def enzyme_sites(names: Sequence[str], alphabet: Alphabet) -> list[Pattern]:
    """One strand of each distinct site, named after those of the enzymes asked for that recognise it."""
    if not alphabet.is_nucleotide or alphabet.complement is None:
        raise UsageError(f"--enzyme needs both strands of DNA, which the alphabet {alphabet.name} lacks; use -a dna")
    sites = _rebase()
    enzymes: dict[str, list[str]] = {}
    for enzyme in dict.fromkeys(enzyme for name in names for enzyme in _named(name.strip(), sites)):
        enzymes.setdefault(sites[enzyme], []).append(enzyme)
    rows: dict[frozenset[Branch], tuple[Pattern, list[str]]] = {}
    for site, cutters in enzymes.items():
        pattern = parse_pattern(site.replace("T", "U") if "U" in alphabet.letters else site, alphabet)
        rows.setdefault(frozenset(pattern.on_both_strands(alphabet).branches), (pattern, []))[1].extend(cutters)
    return [pattern._replace(name=",".join(sorted(cutters))) for pattern, cutters in rows.values()]


def _named(name: str, sites: dict[str, str]) -> list[str]:
    if name.lower() == "all":
        return [enzyme for enzyme, site in sites.items() if len(site) >= _SHORTEST_IN_ALL]
    spellings = {enzyme.lower(): enzyme for enzyme in sites}
    if enzyme := spellings.get(name.lower().replace("_", "-").replace(" ", "")):
        return [enzyme]
    from difflib import get_close_matches

    # People type the Roman numeral as a digit.
    close = [spellings[match] for match in get_close_matches(name.lower().replace("1", "i"), spellings)]
    cure = f"did you mean {' or '.join(close)}?" if close else "give its site with -p and -b"
    raise UsageError(f"no enzyme is named {name!r}; {'repeat --enzyme for each one' if ',' in name else cure}")


def _rebase() -> dict[str, str]:
    """Each enzyme's site. The table is loaded without its package, which would build a class for every enzyme."""
    import Bio

    spec = PathFinder.find_spec("Restriction_Dictionary", [os.path.join(Bio.__path__[0], "Restriction")])
    assert spec is not None and spec.loader is not None
    table = module_from_spec(spec)
    spec.loader.exec_module(table)
    # Biopython writes the hyphen of a name as an underscore.
    return {name.replace("_", "-"): entry["site"] for name, entry in table.rest_dict.items()}
