"""Stationary laws of chains that are nearly reducible, against exact fractions."""

from fractions import Fraction

import numpy as np
import pytest
from enumeration import cyclic_stationary

from spatt.models.markov import ChainStack, MarkovChain


def exact_stationary(table):
    """Gauss's elimination on the balance of each context but the last, and the sum."""
    contexts, letters = table.shape
    rows = np.full((contexts, contexts + 1), Fraction(0))
    for context, letter in np.ndindex(table.shape):
        rows[(context * letters + letter) % contexts, context] += Fraction(table[context, letter])
        rows[context, context] -= Fraction(table[context, letter])
    rows[-1] = Fraction(1)
    for at in range(contexts):
        pivot = next(row for row in range(at, contexts) if rows[row, at])
        rows[[at, pivot]] = rows[[pivot, at]]
        unit = rows[at] / rows[at, at]
        rows -= np.outer(rows[:, at], unit)
        rows[at] = unit
    return rows[:, -1].astype(float)


@pytest.mark.parametrize("rare", [2e-15, 1e-40])
@pytest.mark.parametrize("returns", [False, True])
def test_a_context_that_is_left_only_by_a_rare_step(rare, returns):
    """As a mixture's fit leaves them: AA all but traps the chain, and may be transient."""
    table = [[1, rare, rare], [1, 0, 0], [1, 0, 0], [3 * rare * returns, rare, 1], [2 * rare, 0, 1], [2 * rare, 0, 1]]
    table = np.array([*table, [0, 1, rare], [2 * rare, 1, 0], [2 * rare, 1, 0]])
    table /= table.sum(axis=1, keepdims=True)
    laws = (
        MarkovChain(table[None]).stationary,
        ChainStack(table[None, None]).solutions()[0],
        cyclic_stationary(table[None]),
    )
    for law in laws:
        np.testing.assert_allclose(law.ravel(), exact_stationary(table), rtol=1e-10, atol=0)
