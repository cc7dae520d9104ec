"""Tails of a site with wildcards at the maximal order: first and last letters are paired at random among its places."""

from collections.abc import Sequence

import numpy as np

from spatt.arrays import Bools, Floats, Ints
from spatt.methods.judgement import Judgement
from spatt.methods.shuffle_words import judge_words
from spatt.patterns.pattern import Branch
from spatt.pmc.shuffle.cells import CellSum
from spatt.pmc.shuffle.graph import WordGraph


def judge_site(branches: Sequence[Branch], tables: Ints, phase: int | None, counts: Ints, ratios: Floats) -> Judgement:
    """`tables` are those of a `SiteCounter`. Places are alike if their chain, phase and branches are."""
    tables = tables if phase is None else tables[:, [phase]]
    codes = range(tables.shape[-1])
    ends = np.array(
        [[[each.positions[end].letters >> code & 1 for code in codes] for end in (0, -1)] for each in branches]
    )
    strata = []
    for chain, own_phase, suited in np.argwhere(tables.any(axis=(3, 4))).tolist():
        firsts, lasts = ends[[number for number in range(len(branches)) if suited >> number & 1]].swapaxes(0, 1)
        strata.append(_merged(tables[chain, own_phase, suited], firsts.T @ lasts > 0))
    if any(is_site.sum() > 1 for _, is_site in strata):
        return judge_words([_as_graph(*each) for each in strata], None, counts, ratios)
    margins = [(table.sum(), table[is_site.any(1)].sum(), table[:, is_site.any(0)].sum()) for table, is_site in strata]
    law = CellSum(*np.array(margins or [(0, 0, 0)], float).T)
    over = (ratios < np.inf) & (counts >= ratios.clip(0, 1) * law.mean)
    logs = [law.log_tail(count, upper) for count, upper in zip(counts.tolist(), over.tolist(), strict=True)]
    return Judgement(np.full(len(counts), law.mean), np.array(logs), over)


def _merged(table: Ints, is_site: Bools) -> tuple[Ints, Bools]:
    """Letters that the site does not tell apart become one."""
    for _ in range(2):
        kinds, places = np.unique(is_site, axis=0, return_inverse=True)
        table, is_site = table.T @ (places.reshape(-1, 1) == np.arange(len(kinds))), kinds.T
    return table, is_site


def _as_graph(table: Ints, is_site: Bools) -> tuple[WordGraph, Ints]:
    """Each place becomes a segment of three letters: its first, one that all share, and its last."""
    middle, letters = len(table), sum(table.shape) + 1
    edges = np.zeros((letters, letters))
    edges[:middle, middle], edges[middle, middle + 1 :] = table.sum(axis=1), table.sum(axis=0)
    visits = np.maximum(edges.sum(axis=0), edges.sum(axis=1))
    words = [(first, middle, middle + 1 + last) for first, last in np.argwhere(is_site)]
    return WordGraph(edges[None], visits, table.sum()), np.array([words])
