"""Tables of words that go through their automata together, against each word alone and against the recursion."""

import numpy as np
import pytest
from test_long_sequences import ALPHABET, PERIODIC, STICKY, Case, drifting, line, random_tables

import spatt
from spatt.counting.rules import Rules
from spatt.methods.inversion import log_tails
from spatt.models.background import Stretch
from spatt.patterns.families import all_words
from spatt.pmc.automaton.interpolation import Interpolated
from spatt.pmc.pgf.law import Law
from spatt.pmc.words.word_laws import word_batches


def pieces(seed, chains, number):
    """Mostly long enough for the vector to converge, so that junctions repeat."""
    random = np.random.default_rng(seed)
    return [Stretch(at % chains, int(random.choice([1, 7, 90, 120, 151, 200]))) for at in range(number)]


def patchwork(chains, patches, rules=None):
    return Case(chains, [line(sum(patch.length for patch in patches), place=-1)], rules or Rules(), patches)


CASES = {
    "pieces": lambda: patchwork([random_tables(1), random_tables(2), random_tables(3)], pieces(0, 3, 18)),
    "slow pieces": lambda: patchwork([random_tables(1), STICKY, PERIODIC], pieces(1, 3, 12)),
    "pieces in phases": lambda: patchwork(
        [random_tables(seed, phases=2) for seed in (4, 5)], pieces(2, 2, 14), Rules(renewal=True, phases=2)
    ),
    "drift": lambda: patchwork([drifting(6, 2)], [Stretch(0, 2600, -0.9, 1.8 / 2600)]),
    "renewal": lambda: Case([random_tables(7, phases=3)], [line(1500), line(9)], Rules(renewal=True, phases=3)),
}


@pytest.mark.parametrize("name", CASES)
def test_against_the_recursion(name):
    case, words = CASES[name](), all_words(ALPHABET, 6, False)
    for word in 0, 91, 140, 500:
        text, counts = words.pattern(word).label.lower(), np.array([0, 1, 2, 3, 5, 9, 14])
        law = case.law(text, 16)
        for upper in False, True:
            (laws,) = word_batches(case.null, words.take(np.full(len(counts), word)), counts, 1)
            found = laws.tails(log_tails, counts, np.full(len(counts), upper), exactly=True)
            tails = law[::-1].cumsum()[::-1] if upper else law.cumsum()
            assert np.exp(found) == pytest.approx(tails[counts], rel=4e-7, abs=0)
            assert laws.automata_used == len(counts)


@pytest.mark.parametrize("text", ["abc", "aaaa|cbc", "<ab|cab>"])
def test_one_pattern_on_many_pieces(text):
    patches = pieces(3, 2, 30)
    total = sum(patch.length for patch in patches)
    Case([random_tables(8), random_tables(9)], [line(total, place=-1)], Rules(), patches, known=1).check(text, 300)


@pytest.mark.parametrize(
    "options",
    [
        {"renewal": True, "mismatches": 1},
        {"renewal": True, "mismatches": 2, "both_strands": True},
        {"presence": True, "mismatches": 1, "circular": True},
        {"presence": True, "mismatches": 1, "both_strands": True},
        {"renewal": True, "mismatches": 1, "phases": 3, "phase": 2},
        {"presence": True, "phases": 3},
        {"drift": 1, "both_strands": True},
    ],
    ids=str,
)
def test_a_table_has_the_rows_of_its_words_alone(options):
    random = np.random.default_rng(4)
    records = [random.choice(list("acgtn"), length, p=[0.35, 0.2, 0.2, 0.245, 0.005]) for length in range(1, 400, 40)]
    text = spatt.Text("".join(f">{name}\n{''.join(letters)}\n" for name, letters in enumerate(records)))
    table = spatt.exact(text, length=4, order=1, **options)
    words = [label.partition("|")[0] for label in table["pattern"]][::5]
    alone = spatt.exact(text, patterns=words, order=1, **options)
    rows = [[label.partition("|")[0].upper() for label in alone["pattern"]].index(word) for word in words]
    for column, error in ("observed", 0), ("expected", 1e-9), ("score", 1e-7):
        assert table[column][::5] == pytest.approx(np.asarray(alone[column])[rows], rel=0, abs=error), column


@pytest.mark.parametrize(("going_on", "is_known"), [(0, True), (1e-3, True), (0.03, True), (0.4, False)])
def test_a_polynomial_is_right_or_unknown(going_on, is_known):
    class Clumps(Law):
        """Poisson's number of clumps of geometric size: a pole at z = 1 / going_on."""

        def evaluate(self, theta):
            return 5 * np.expm1(theta) / (1 - going_on * np.exp(theta))

    question = np.array([11]), np.array([5 / (1 - going_on)]), np.array([True])
    found = Interpolated(Clumps(1), question[1], np.array([3.3])).log_tails(question[0], question[2])
    assert found == pytest.approx(log_tails(Clumps(1), *question) if is_known else [np.nan], abs=1e-8, nan_ok=True)
