"""The shortcuts that make long sequences cheap, against a recursion that follows every letter."""

from functools import cache, reduce

import forward_recursion
import numpy as np
import plain_recursion
import pytest
from forward_recursion import LETTERS, Walker

from spatt import limits
from spatt.counting.rules import Rules
from spatt.counting.runs import RecordShapes, Run, Runs
from spatt.methods.inversion import log_tails
from spatt.models.background import Background, DriftingChain, Layout, Stretch
from spatt.models.markov import MarkovChain
from spatt.patterns.families import all_words
from spatt.patterns.parsing import parse_pattern
from spatt.pmc.automaton.pattern_laws import PatternLaws
from spatt.pmc.null import Null
from spatt.pmc.words.word_laws import word_batches
from spatt.sequences.alphabet import parse_alphabet

ALPHABET = parse_alphabet("abc:bac")
PLAIN = Rules()
STICKY = np.array([[[0.998, 0.001, 0.001], [0.003, 0.6, 0.397], [0.001, 0.5, 0.499]]])
NEARLY_PERIODIC = np.array([[[0.001, 0.998, 0.001], [0.002, 0.001, 0.997], [0.996, 0.003, 0.001]]])
PERIODIC = np.array([[[0, 0.9, 0.1], [1, 0, 0], [1, 0, 0]]])
SPARSE = np.array([[[0, 0.7, 0.3], [0.2, 0, 0.8], [0.5, 0.1, 0.4]]])


def random_tables(seed, order=1, phases=1):
    return np.random.default_rng(seed).dirichlet(np.full(3, 8), (phases, 3**order))


def drifting(seed, degree, phases=1):
    """Each term is a small difference of two tables, so the rows stay positive and sum to 1."""
    base = random_tables(seed, phases=phases)
    terms = [(random_tables([seed, term], phases=phases) - base) / (degree + 1) for term in range(degree)]
    return DriftingChain(np.array([base, *terms]))


def line(length, phase=0, first_letters=0, opens=True, closes=True, place=0):
    return Run(place, phase, length, first_letters, opens, closes)


class Patches(Layout):
    def __init__(self, patches):
        self.patches = patches

    def stretches(self, place, length):
        return self.patches if place < 0 else [Stretch(place, length)]


class Case:
    """One null hypothesis, for the core and for the recursion. Runs whose place is -1 follow `patches`."""

    def __init__(self, chains, runs, rules=PLAIN, patches=(), known=0, given=None, records=None):
        self.chains = [MarkovChain(chain) if isinstance(chain, np.ndarray) else chain for chain in chains]
        self.runs, self.rules, self.known, self.given = runs, rules, known, given
        self.order, self.layout = round(np.log(self.tables(0, 0).shape[1]) / np.log(3)), Patches(list(patches))
        self.null = Null(
            ALPHABET,
            Background(self.order, rules.phases, self.chains, self.layout),
            Runs(runs, [1] * len(runs), known, records),
            rules,
            observed_start=known > 0,
            max_states=limits.STATES,
            given=given and (parse_pattern(given[0], ALPHABET), given[1]),
        )

    def tables(self, number, position):
        chain = self.chains[number]
        if isinstance(chain, DriftingChain):
            return np.polynomial.chebyshev.chebval(position, chain.coefficients)
        return chain.transitions

    def run_law(self, text, run, counts):
        given, given_counts = ([self.given[0]], self.given[1] + 2) if self.given else ([], 1)
        walker = Walker(text.split("|"), 3, self.order, self.rules.renewal, self.rules.phase, given)
        places = [
            (chain, position + step * increment)
            for chain, length, position, increment in self.layout.stretches(run.place, run.length)
            for step in range(length)
        ]
        phases = [(run.phase + step) % self.rules.phases for step in range(run.length)]
        phases += [step % self.rules.phases for step in range(run.wrapped_length)]
        places += [(run.wrapped_place, 0)] * run.wrapped_length
        size = max(self.known, "<" in text and run.opens_record)
        known = "".join(LETTERS[run.first_letters // 3**back % 3] for back in reversed(range(size)))
        if self.rules.circular and run.opens_record and run.closes_record:
            ends = walker.circle_ends()
        else:
            position = run.phase + self.rules.phases * (not run.opens_record)
            ends = walker.line_ends(self.tables(*places[0]), position, known)

        @cache
        def matrices(place, phase, closes):
            return walker.matrices(self.tables(*place), phase, closes)

        last = len(places) - 1 if run.closes_record else None
        letters = (matrices(places[at], phases[at], at == last) for at in range(size, len(places)))
        return walker.law(ends, letters, counts, given_counts)

    def law(self, text, counts):
        laws = [self.run_law(text, run, counts) for run in self.runs]
        if self.given:
            (joint,) = laws
            return joint[:, self.given[1]] / joint[:, self.given[1]].sum()
        return forward_recursion.of_sum([law[:, 0] for law in laws])

    def check(self, text, counts=120):
        compare(lambda _: PatternLaws(self.null, parse_pattern(text, ALPHABET)), self.law(text, counts))

    def check_word(self, word, both_strands, counts=120, needs_automata=False):
        """The form that serves all words at once, which may leave the farthest counts to an automaton."""
        families = all_words(ALPHABET, len(word), both_strands)
        (row,) = np.flatnonzero(families.words == int("".join(str(LETTERS.index(letter)) for letter in word), 3))
        other = word[::-1].translate(str.maketrans("ab", "ba"))

        def laws_for(chosen):
            (laws,) = word_batches(self.null, families.take(np.full(len(chosen), row)), chosen, 1)
            return laws

        compare(laws_for, self.law(f"{word}|{other}" if both_strands else word, counts))
        near = laws_for(np.arange(2))
        near.tails(log_tails, np.arange(2), np.array([False, True]), exactly=False)
        assert bool(near.automata_used) == needs_automata


def compare(laws_for, law):
    """Both tails from 0 to the last count, and the moments, which need a negligible mass beyond it."""
    counts = np.arange(len(law))
    mean, lower, upper = law @ counts, np.cumsum(law), np.cumsum(law[::-1])[::-1]
    assert law[-1] < 1e-13
    possible = counts[:-1][np.minimum(lower, upper)[:-1] > 1e-280]
    chosen = np.unique([*possible[:3], round(mean), *possible[np.linspace(0, len(possible) - 1, 5).astype(int)]])
    laws = laws_for(chosen)
    assert laws.means()[0] == pytest.approx(mean, rel=2e-8, abs=0)
    if laws.null.given is None:  # no method asks for a conditional variance
        assert laws.variances()[0] == pytest.approx(law @ (counts - mean) ** 2, rel=2e-8, abs=0)
    for is_upper, expected in (False, lower), (True, upper):
        # With no recourse to the core's own recursion, it is the shortcut that answers.
        found = laws.tails(log_tails, chosen, np.full(len(chosen), is_upper), exactly=False)
        np.testing.assert_allclose(found, np.log(expected[chosen]), rtol=0, atol=4e-7, err_msg=f"counts={chosen}")


@pytest.mark.parametrize("renewal", [False, True])
@pytest.mark.parametrize("phase", [None, 1])
def test_phased_segments_of_every_residue(phase, renewal):
    runs = [line(700), line(601, 1, opens=False), line(500, 2, opens=False), line(9, 1, opens=False)]
    Case([random_tables(1, phases=3)], runs, Rules(renewal, phases=3, phase=phase)).check("ababa|ccabc")


@pytest.mark.parametrize(
    ("tables", "text", "counts"),
    [
        (STICKY, "bcbbccb", 120),
        (STICKY, "ab", 60),
        (NEARLY_PERIODIC, "abcb|aa", 60),
        (PERIODIC, "acaca", 120),
        (SPARSE, "cccccc", 200),
    ],
)
def test_chains_that_mix_slowly_or_never(tables, text, counts):
    Case([tables], [line(2500), line(701)]).check(text, counts)


def test_a_giant_clump_takes_over_from_scattered_occurrences():
    case, text = Case([random_tables(2, order=0)], [line(2000)]), "a" * 12 + "|bcbbcacb"
    found = PatternLaws(case.null, parse_pattern(text, ALPHABET)).tails(
        log_tails, np.array([40]), np.ones(1, bool), False
    )
    assert found[0] == pytest.approx(np.log(case.law(text, 41)[40]), rel=0, abs=4e-7)


@pytest.mark.parametrize(("text", "lengths"), [("a" * 8, [400, 1300]), ("ab" * 5, [700, 1300])])
def test_one_clump_that_makes_the_whole_count(text, lengths):
    table, pattern = np.array([[0.1, 0.1, 0.8]]), parse_pattern(text, ALPHABET)
    laws = plain_recursion.segment_laws(plain_recursion.words_of(pattern), table, lengths, most=315)
    expected = plain_recursion.log_tails(plain_recursion.of_sum(laws, most=315))[1][300]
    found = PatternLaws(Case([table[None]], list(map(line, lengths))).null, pattern).tails(
        log_tails, np.array([300]), np.ones(1, bool), False
    )
    assert found[0] == pytest.approx(expected, rel=0, abs=4e-7)


@pytest.mark.parametrize("text", ["<bab|cccab", "abc>|bbbbba", "<ba|ca>"])
@pytest.mark.parametrize("phases", [1, 2])
def test_anchors(text, phases):
    runs = [line(801, first_letters=1), line(400, closes=False), line(500, phases - 1, 1, opens=False)]
    rules = Rules(phases=phases, phase=0 if phases > 1 else None)
    Case([random_tables(3, phases=phases)], runs, rules, known=1).check(text, 80)


def test_observed_starts():
    runs = [line(600 + first, first_letters=first) for first in (1, 5, 6)]
    Case([random_tables(4, order=2)], runs, known=2).check("abcab|caaa")


@pytest.mark.parametrize("rules", [PLAIN, Rules(renewal=True), Rules(phases=3), Rules(phases=3, phase=2)])
def test_pieces(rules):
    patches = [Stretch(0, 700), Stretch(1, 2), Stretch(2, 400), Stretch(0, 31), Stretch(1, 803)]
    chains = [random_tables([5, number], phases=rules.phases) for number in range(3)]
    Case(chains, [line(1936, place=-1), line(300, place=1)], rules, patches).check("abaab|ccbcc")


@pytest.mark.parametrize(
    ("degree", "rules", "text"),
    [
        (1, PLAIN, "abcabc"),
        (5, Rules(renewal=True), "acacac|cb>"),
        (2, Rules(phases=2, phase=1), "<ab|bcbcb"),
    ],
)
def test_drift(degree, rules, text):
    length = 2500 * rules.phases + 1
    patches = [Stretch(0, length, -0.9, 1.8 / length)]
    Case([drifting(6, degree, rules.phases)], [line(length, place=-1)], rules, patches, known=1).check(text, 80)


def test_drift_that_lets_a_clump_grow_at_one_end_only():
    length, text = 20_000, "a" * 40 + "|bcbbcacb"
    chain = DriftingChain(np.array([[0.25, 0.4, 0.35], [0.1, -0.05, -0.05]])[:, None, None])
    case = Case([chain], [line(length, place=-1)], patches=[Stretch(0, length, 1 / length - 1, 2 / length)])
    laws = PatternLaws(case.null, parse_pattern(text, ALPHABET))
    found = laws.tails(log_tails, np.array([25]), np.ones(1, bool), exactly=False)
    assert found[0] == pytest.approx(np.log(case.law(text, 26)[25]), rel=0, abs=4e-7)


@pytest.mark.parametrize("length", [1000, 1001])
def test_a_record_that_ends_out_of_phase_cannot_match_at_its_end(length):
    case = Case([random_tables(11, phases=3)], [line(length)], Rules(phases=3, phase=2))
    laws = PatternLaws(case.null, parse_pattern("cab>", ALPHABET))
    assert laws.means()[0] == 0
    assert laws.tails(log_tails, np.array([1]), np.ones(1, bool), exactly=True)[0] == -np.inf


@pytest.mark.parametrize("rules", [PLAIN, Rules(renewal=True), Rules(phases=3), Rules(True, phases=3, phase=0)])
def test_circles_long_short_and_with_a_gap(rules):
    runs = [line(700), line(12)]
    if not rules.renewal:
        runs.append(Run(0, 2 % rules.phases, 300, 0, False, True, 0, 200))
    Case([random_tables(7, phases=rules.phases)], runs, rules._replace(circular=True)).check(
        "ababa", 30 if rules.renewal else 70
    )


def test_a_circle_has_modes_that_a_symmetry_hides_from_a_line():
    case = Case([np.full((1, 1, 3), 1 / 3)], [line(300)], Rules(circular=True))
    laws = PatternLaws(case.null, parse_pattern("a(10)|b(10)", ALPHABET))
    found = laws.tails(log_tails, np.array([300]), np.ones(1, bool), exactly=False)
    assert found[0] == pytest.approx(np.log(2) - 300 * np.log(3), rel=0, abs=4e-7)


@pytest.mark.parametrize(("tables", "text"), [(STICKY, "ab"), (NEARLY_PERIODIC, "abcb|aa"), (PERIODIC, "acacac")])
def test_circles_that_never_reach_rank_one(tables, text):
    Case([tables], [line(800)], Rules(circular=True)).check(text, 30)


@pytest.mark.parametrize(("text", "given"), [("abcbb", ("bca", 25)), ("acbcc", ("abab", 2)), ("abcaa", ("bcac", 0))])
def test_given(text, given):
    Case([random_tables(8)], [line(400)], given=given).check(text, 30)


def test_given_a_count_far_out():
    """Then log G is large, and so is the noise of the terms that give the count."""
    Case([random_tables(2)], [line(400)], given=("cac", 100)).check("abcbb", 16)


def test_given_the_mean_of_a_rare_word_has_all_its_digits():
    case, word = Case([random_tables(44)], [line(120)], given=("a", 73)), "acabbacbacc"
    mean = PatternLaws(case.null, parse_pattern(word, ALPHABET)).means()[0]
    assert mean == pytest.approx(case.law(word, 8) @ np.arange(8), rel=1e-7, abs=0)


@pytest.mark.parametrize("text", ["abcabc", "abc", "a" * 12])
def test_presence(text):
    runs = [line(1200), line(300, closes=False), line(150, opens=False), line(40)]
    records = RecordShapes(np.array([0, 1, 3, 4]), np.arange(4), np.array([5, 30, 60]))
    case = Case([random_tables(9)], runs, Rules(presence=True), records=records)
    first, left, right, last = (case.run_law(text, run, 2)[:, 0] for run in runs)
    law = np.ones(1)
    for record in [first] * 5 + [forward_recursion.of_sum([left, right])] * 30 + [last] * 60:
        law = np.convolve(law, record)
    compare(lambda _: PatternLaws(case.null, parse_pattern(text, ALPHABET)), np.append(law, 0))


@pytest.mark.parametrize("both_strands", [False, True])
@pytest.mark.parametrize("rules", [PLAIN, Rules(renewal=True), Rules(circular=True)])
def test_the_all_words_form(rules, both_strands):
    runs = [line(1500)] if rules.circular else [line(2500), line(60), line(9)]
    Case([random_tables(10)], runs, rules).check_word("abccabc", both_strands, 35)


@pytest.mark.parametrize(("circle", "before_origin"), [(3000, 40), (3001, 40), (3000, 41)])
def test_the_all_words_form_takes_circles_whose_phases_go_on(circle, before_origin):
    runs = [line(circle), Run(0, 2, before_origin, 0, False, True, 0, 20)]
    case = Case([random_tables(11, phases=3)], runs, Rules(circular=True, phases=3))
    case.check_word("abccbaacb", True, 20, needs_automata=(circle, before_origin) != (3000, 40))


class WholeRecords(Layout):
    drifts = True

    def stretches(self, place, length):
        return [Stretch(0, length, 1 / length - 1, 2 / length)]


@pytest.mark.parametrize(
    ("chain", "rules", "text", "is_smooth"),
    [
        (drifting(7, 2), PLAIN, "abcabc|cb>", True),
        (drifting(8, 1, 2), Rules(phases=2, phase=0), "<ab|bcbcb", True),
        (DriftingChain(np.array([NEARLY_PERIODIC, 0 * STICKY])), PLAIN, "<ab|cabb|a>", False),
    ],
)
def test_drifting_records_of_many_lengths(chain, rules, text, is_smooth):
    case = Case(
        [chain], [line(length, place=-1) for length in range(61, 130, 1 if rules.phase == 0 else 2)], rules, known=1
    )
    case.layout = WholeRecords()
    case.null.background = case.null.background._replace(layout=case.layout)
    case.check(text, 150)
    laws = PatternLaws(case.null, parse_pattern(text, ALPHABET))
    laws.means()
    every_letter = sum(run.length for run in case.runs) * (laws._chain.size * 3 + 100)
    assert (laws.law.point_work < every_letter / 2) == is_smooth


@pytest.mark.parametrize(
    ("tables", "text", "least_served"),
    [
        (random_tables(1), "abcabb", 8),
        (random_tables(2, order=2), "abacab|cccba", 5),
        (random_tables(3), "abcab|abcabb|abcabbc", 5),  # counts in groups
        (random_tables(4), "abcbb|abcbba|abcbbb|abcbbc", 5),  # nearly all in pairs
        (random_tables(5), "aaaaaa", 0),
        (np.array([[[0.2, 0.4, 0.4]]]), "a" * 25 + "|bcbbcacb", 0),  # a pole that hardly shows near z = 1
        (STICKY, "aaa|bcbcbb", 0),
        (NEARLY_PERIODIC, "abcabca|bb", 0),
    ],
)
def test_a_surrogate_is_right_or_silent(tables, text, least_served):
    case = Case([tables], [line(1500), line(700), line(20)])
    law, laws = case.law(text, 160), PatternLaws(case.null, parse_pattern(text, ALPHABET))
    mean, served = laws.means()[0], 0
    for count in 2, 3, 4, 5, 7, 10, 15, 20, 30, 45, 70, 100, 150:
        (found,) = laws._by_surrogate(log_tails, np.inf, np.array([count]), np.array([count > mean]))
        if isinstance(found, float):
            assert found == pytest.approx(
                np.log(law[count:].sum() if count > mean else law[: count + 1].sum()), abs=2e-7
            )
            served += 1
    assert served >= least_served


@pytest.mark.parametrize(
    ("chances", "text", "stops_early"),
    [
        ([0.2, 0.4, 0.4], "a" * 12, True),
        # The repeat of two letters is far rarer, but its clumps grow more easily, and take longer to show.
        ([0.04, 0.48, 0.48], "aaaa|" + "bc" * 10, True),
        ([0.2, 0.4, 0.4], "aabacbbcacb", False),
    ],
)
def test_a_series_stops_once_its_clumps_have_room(chances, text, stops_early):
    case, count = Case([np.array([[chances]])], [line(2000), line(90)]), 40
    laws = PatternLaws(case.null, parse_pattern(text, ALPHABET))
    expected, series = pytest.approx(np.log(case.law(text, count + 1)[count]), abs=2e-8), laws._series(count)
    found = series.log_tail(series.work() / 3)
    assert found == expected if stops_early else np.isnan(found)
    assert series.log_tail() == expected


def test_a_surrogate_does_not_miss_a_narrow_side_peak():
    """Nearly all occurrences come in pairs."""
    weights = [[222, 211, 567], [470, 147, 383], [396, 220, 384], [340, 359, 301], [408, 296, 296]]
    weights += [[276, 304, 420], [389, 410, 201], [514, 120, 366], [199, 346, 455]]
    case, text, count = Case([np.array([weights]) / 1000], [line(1373)] * 19), "acc|acca|accb|accc", 2402
    laws = PatternLaws(case.null, parse_pattern(text, ALPHABET))
    law = reduce(np.convolve, [case.run_law(text, case.runs[0], 400)[:, 0]] * 19)
    assert laws.means()[0] > count
    (found,) = laws._by_surrogate(log_tails, np.inf, np.array([count]), np.array([False]))
    assert not isinstance(found, float) or found == pytest.approx(np.log(law[: count + 1].sum()), abs=2e-7)


def test_a_series_whose_terms_span_most_of_the_floats():
    case, text = Case([np.array([[[0.3, 0.35, 0.35]]])], [line(1500), line(300)]), "a" * 34
    series = PatternLaws(case.null, parse_pattern(text, ALPHABET))._series(14)
    assert series.log_tail() == pytest.approx(np.log(case.law(text, 15)[14]), abs=2e-8)


@pytest.mark.parametrize("count", [176, 240])
def test_a_series_whose_tail_is_beyond_the_floats(count):
    """A radius that suits Poisson's law leaves the first of these a few digits, and the second none."""
    table = np.array([[0.001, 0.5, 0.499]])
    series = PatternLaws(Case([table[None]], [line(260)]).null, parse_pattern("aaaa", ALPHABET))._series(count)
    (law,) = plain_recursion.segment_laws({(0, 0, 0, 0)}, table, [260])
    assert series.log_tail() == pytest.approx(plain_recursion.log_tails(law)[1][count], abs=2e-8)


def test_a_series_gives_the_lower_tail_of_a_count_above_the_mean(monkeypatch):
    """What hinders the upper tail's inversion hinders this one too, and the recursion is far slower."""
    monkeypatch.setattr(PatternLaws, "_by_recursion", None)
    table = np.array([[0.2, 0.4, 0.4]])
    laws = PatternLaws(Case([table[None]], [line(260)]).null, parse_pattern("aaaa", ALPHABET))
    (law,) = plain_recursion.segment_laws({(0, 0, 0, 0)}, table, [260])
    found = laws.tails(lambda *_: np.full(1, np.nan), np.array([5]), np.zeros(1, bool), True)
    assert found[0] == pytest.approx(plain_recursion.log_tails(law)[0][5], rel=1e-7)


@pytest.mark.parametrize("text", ["aaaa", "aaaab|aaaaa>"])
def test_records_that_may_stick_in_a_repeat(text):
    """A few long clumps make σ large, and so the probes for side peaks many."""
    case = Case([np.array([[[0.99, 0.005, 0.005], [0.02, 0.5, 0.48], [0.02, 0.48, 0.5]]])], [line(150)] * 40)
    one = case.run_law(text, case.runs[0], 151)[:, 0]
    law, laws = reduce(np.convolve, [one] * 40), PatternLaws(case.null, parse_pattern(text, ALPHABET))
    counts = (laws.means()[0] * np.array([0.7, 0.95, 1.02, 1.25])).astype(np.int64)
    expected = [law[count:].sum() if count > laws.means()[0] else law[: count + 1].sum() for count in counts]
    assert laws.tails(log_tails, counts, counts > laws.means()[0], True) == pytest.approx(np.log(expected), abs=4e-7)


@pytest.mark.parametrize("threads", [1, 2])
def test_walks_that_are_shared_out(monkeypatch, threads):
    monkeypatch.setattr("spatt.pmc.automaton.pattern_laws.MANY_WALKS", 2)
    case = Case([random_tables(seed) for seed in range(6)], [line(30 * place + 9, place=place) for place in range(6)])
    compare(lambda _: PatternLaws(case.null, parse_pattern("abc|cb>", ALPHABET), threads), case.law("abc|cb>", 100))
