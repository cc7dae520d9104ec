# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return"
"""The places where a site less both its ends matches, by whether its first and its last letter do."""

from collections.abc import Callable, Iterable

import cython
import numpy as np

from spatt.arrays import Ints
from spatt.patterns.pattern import Branch
from spatt.sequences.blocks import RECORD_END, Block

_RECORD_END = cython.declare(cython.uchar, RECORD_END)


class SiteCounter:
    """Takes the blocks of one stream, one at a time. A site has one length, of 2 to 64 letters."""

    def __init__(
        self, sites: Iterable[Branch], letters: int, phases: int, chains: int, chains_in: Callable[[Block], Ints] | None
    ) -> None:
        self._letters, self._chains_in = letters, chains_in
        # [chain, phase, whether the first letter matches, whether the last does], by the place's last letter
        self.tables = {site: np.zeros((chains, phases, 2, 2), np.int64) for site in sites}

    def add(self, block: Block) -> None:
        chains = np.zeros(0, np.int64) if self._chains_in is None else self._chains_in(block)
        for site, table in self.tables.items():
            first, *middle, last = (position.letters for position in site.positions)
            masks = np.zeros(256, np.uint64)
            for code in range(self._letters):
                matches = [1, *(letters >> code & 1 for letters in middle), 1]
                masks[code] = sum(match << place for place, match in enumerate(matches))
            _count(block.codes, block.lead, block.offset, chains, masks, len(site.positions), first, last, table)


def _count(
    codes: cython.const[cython.uchar][::1],
    lead: cython.Py_ssize_t,
    offset: cython.longlong,
    chains: cython.const[cython.longlong][::1],
    masks: cython.ulonglong[::1],
    length: cython.int,
    first: cython.ulonglong,
    last: cython.ulonglong,
    table: cython.longlong[:, :, :, ::1],
) -> None:
    """Bit i of `matched` tells whether the last i + 1 letters could begin a place."""
    matched: cython.ulonglong = 0
    origin: cython.longlong = lead - offset
    phases: cython.Py_ssize_t = table.shape[1]
    at: cython.Py_ssize_t
    with cython.nogil:
        for at in range(max(0, lead - length + 1), codes.shape[0]):
            matched = (matched << 1 | 1) & masks[codes[at]]
            if matched >> (length - 1):
                chain: cython.Py_ssize_t = chains[at - lead] if chains.shape[0] else 0
                phase: cython.Py_ssize_t = (at - origin) % phases if phases > 1 else 0
                table[chain, phase, first >> codes[at - length + 1] & 1, last >> codes[at] & 1] += 1
            elif codes[at] == _RECORD_END and at >= lead:
                origin = at + 1
