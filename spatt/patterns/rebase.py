"""Biopython's copy of REBASE."""

import os
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from typing import NamedTuple

LONGEST_HALF_SITE = 4  # a bound on each side of a blunt cut, in a site without N


class Enzyme(NamedTuple):
    site: str
    cuts: frozenset[int]  # the letters of the site before each strand's cut, where that is known


@cache
def enzymes() -> dict[str, Enzyme]:
    """By name. The table is loaded without its package, which would build a class for every enzyme."""
    import Bio

    spec = PathFinder.find_spec("Restriction_Dictionary", [os.path.join(Bio.__path__[0], "Restriction")])
    assert spec is not None and spec.loader is not None
    table = module_from_spec(spec)
    spec.loader.exec_module(table)
    found = {}
    for name, entry in table.rest_dict.items():
        # The other strand's cut is counted from the site's end. Biopython writes a name's hyphen as an underscore.
        cuts = (entry["fst5"], 0), (entry["fst3"], len(entry["site"]))
        known = frozenset(cut + origin for cut, origin in cuts if cut is not None)
        found[name.replace("_", "-")] = Enzyme(entry["site"], known)
    return found


@cache
def _cuts_by_site() -> dict[str, set[int]]:
    sites: dict[str, set[int]] = {}
    for site, cuts in enzymes().values():
        sites.setdefault(site, set()).update(cuts)
    return sites


def is_site(word: str) -> bool:
    """Whether an enzyme recognises this word, leaving aside any N around it."""
    return word.upper().strip("N") in _cuts_by_site()


def is_cut(before: str, after: str) -> bool:
    """Whether an enzyme recognises the two words together, and cuts between them."""
    return len(before) in _cuts_by_site().get((before + after).upper(), ())
