"""Null hypotheses made from plain numbers."""

from collections import Counter

import numpy as np

from spatt import limits
from spatt.counting.rules import Rules
from spatt.counting.runs import Run, Runs
from spatt.models.background import Background, Layout
from spatt.models.markov import MarkovChain
from spatt.pmc.null import Null
from spatt.sequences.alphabet import parse_alphabet


def null_of(alphabet, table, lengths, renewal=False):
    chain, copies = MarkovChain(table[None]), Counter(lengths)
    runs = Runs([Run(0, 0, length, 0, True, True) for length in copies], list(copies.values()), 0, None)
    background = Background(chain.order, 1, [chain], Layout())
    return Null(
        parse_alphabet(alphabet), background, runs, Rules(renewal), observed_start=False, max_states=limits.STATES
    )


def random_table(random, letters, order, evenness=(0.7, 3, 30)):
    """From near uniform to very skewed, and sometimes with a forbidden step."""
    table = random.dirichlet(np.full(letters, random.choice(evenness)), letters**order) + 1e-3
    if order and letters > 2 and random.random() < 0.2:
        table[random.integers(len(table)), random.integers(letters)] = 0
    return table / table.sum(axis=1, keepdims=True)
