"""How a pattern's occurrences clump, from its chain: the overlap matrix of Nuel, 5.7.2."""

import numpy as np

from spatt.arrays import Floats, Ints, sums_by
from spatt.errors import LimitError
from spatt.pmc.automaton.chain import PatternChain
from spatt.pmc.automaton.dfa import PATTERN, Dfa
from spatt.pmc.automaton.free_chain import Steps
from spatt.pmc.clumps import Clumps, from_overlaps, no_clumps

_LARGEST_MATRIX = 48  # a guess: with more final states, a projection is quicker and as accurate


def chain_clumps(dfa: Dfa, chain: PatternChain, table: Floats, start: Floats, longest: int, max_states: int) -> Clumps:
    """`start` is a law on the states whose contexts are stationary."""
    phases, is_final = len(dfa.starts), chain.finals()
    steps = Steps(chain, table)
    targets, chances = steps.successors, steps.chances
    law, stationary = start, np.zeros(chain.size)
    for step in range(longest + phases - 1):
        law = steps.forward(law)
        stationary += law * (step >= longest - 1)
    finals = np.flatnonzero(is_final & (stationary > 0))
    if not len(finals):
        return no_clumps(1)
    # The automaton runs beside the chain, restarted after the occurrence. The next overlaps if only the chain sees it.
    states: np.ndarray
    restarted: np.ndarray
    sources, states, masses = np.arange(len(finals)), finals, np.ones(len(finals))
    restarted = dfa.starts[chain.contexts[finals] // (len(table) // phases)]
    found = []
    while len(states):
        if len(states) * table.shape[1] > 4 * max_states:
            raise LimitError(f"its overlaps pass the limit of {max_states:,} states, which --max-states raises")
        masses = (masses[:, None] * chances[states]).ravel()
        sources, states = np.repeat(sources, table.shape[1]), targets[states].ravel()
        restarted = dfa.successors[restarted][:, dfa.columns].ravel()
        apart, ended = (masses > 0) & (chain.dfa_states[states] != restarted), is_final[states]
        hit, going = apart & ended & (dfa.marks[restarted] & PATTERN == 0), apart & ~ended
        found.append((sources[hit], np.searchsorted(finals, states[hit]), masses[hit]))
        shape = (len(finals), chain.size, len(dfa.marks))
        keys, merged = np.unique(
            np.ravel_multi_index((sources[going], states[going], restarted[going]), shape), return_inverse=True
        )
        sources, states, restarted = np.unravel_index(keys, shape)
        masses = sums_by(merged, masses[going], len(keys))
    rows, columns, entries = map(np.concatenate, zip(*found, strict=True))
    if len(finals) > _LARGEST_MATRIX:
        return _projected(stationary[finals] / stationary[finals].sum(), rows, columns, entries)
    matrix = np.zeros((1, len(finals), len(finals)))
    np.add.at(matrix[0], (rows, columns), entries)
    return from_overlaps(stationary[None, finals], matrix)


def _projected(weights: Floats, rows: Ints, columns: Ints, entries: Floats) -> Clumps:
    """Arnoldi's small matrix, which gives the first 48 clump sizes exactly and the rest from the leading modes."""
    exits = 1 - sums_by(rows, entries, len(weights))
    length = float(np.linalg.norm(exits))
    basis, matrix = [exits / (length or 1)], np.zeros((_LARGEST_MATRIX + 1, _LARGEST_MATRIX))
    for column in range(_LARGEST_MATRIX):
        vector = sums_by(rows, entries * basis[column][columns], len(weights))
        before = np.linalg.norm(vector)
        for _ in range(2):
            parts = np.array(basis) @ vector
            vector = vector - parts @ np.array(basis)
            matrix[: column + 1, column] += parts
        matrix[column + 1, column] = np.linalg.norm(vector)
        if column + 1 == _LARGEST_MATRIX or matrix[column + 1, column] <= 1e-13 * before:
            break
        basis.append(vector / matrix[column + 1, column])
    size = len(basis)
    return Clumps(
        (np.array(basis) @ weights)[None],
        matrix[None, :size, :size].copy(),
        length * np.eye(1, size),
        np.array([weights[rows] @ entries]),
    )
