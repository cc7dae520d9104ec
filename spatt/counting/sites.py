# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""The places where a site less both its ends matches, by their first and last letters."""

from collections.abc import Callable, Iterable

import cython
import numpy as np

from spatt.arrays import Ints
from spatt.patterns.pattern import Branch
from spatt.sequences.blocks import RECORD_END, Block

_RECORD_END = cython.declare(cython.uchar, RECORD_END)
Site = tuple[Branch, ...]


class SiteCounter:
    """Takes the blocks of one stream, one at a time. A site's branches have one length, and 64 letters in all."""

    def __init__(
        self, sites: Iterable[Site], letters: int, phases: int, chains: int, chains_in: Callable[[Block], Ints] | None
    ) -> None:
        self._chains_in = chains_in
        # [chain, phase, a bit for each branch whose middle matches, first letter, last letter]
        self.tables = {site: np.zeros((chains, phases, 1 << len(site), letters, letters), np.int64) for site in sites}
        self._masks = {site: _masks(site, letters) for site in self.tables}

    def add(self, block: Block) -> None:
        chains = np.zeros(0, np.int64) if self._chains_in is None else self._chains_in(block)
        for site, table in self.tables.items():
            shape = len(site), len(site[0].positions)
            _count(block.codes, block.lead, block.offset, chains, self._masks[site], *shape, table)


def _masks(site: Site, letters: int) -> np.ndarray:
    """For each code, bit position × branches + branch is set if it may stand there. Any letter may at an end."""
    length, masks = len(site[0].positions), np.zeros(256, np.uint64)
    for code in range(letters):
        masks[code] = sum(
            1 << place * len(site) + number
            for number, branch in enumerate(site)
            for place, position in enumerate(branch.positions)
            if place in (0, length - 1) or position.letters >> code & 1
        )
    return masks


def _count(
    codes: cython.const[cython.uchar][::1],
    lead: cython.Py_ssize_t,
    offset: cython.longlong,
    chains: cython.const[cython.longlong][::1],
    masks: cython.ulonglong[::1],
    branches: cython.int,
    length: cython.int,
    table: cython.longlong[:, :, :, :, ::1],
) -> None:
    """The bits of `matched` are the positions that the last letters have reached."""
    matched: cython.ulonglong = 0
    openings: cython.ulonglong = (1 << branches) - 1
    origin: cython.longlong = lead - offset
    phases: cython.Py_ssize_t = table.shape[1]
    at: cython.Py_ssize_t
    with cython.nogil:
        for at in range(max(0, lead - length + 1), codes.shape[0]):
            matched = (matched << branches | openings) & masks[codes[at]]
            suited: cython.ulonglong = matched >> (length - 1) * branches
            if suited:
                chain: cython.Py_ssize_t = chains[at - lead] if chains.shape[0] else 0
                phase: cython.Py_ssize_t = (at - origin) % phases if phases > 1 else 0
                table[chain, phase, suited, codes[at - length + 1], codes[at]] += 1
            elif codes[at] == _RECORD_END and at >= lead:
                origin = at + 1
