import pytest

from spatt.counting.occurrences import OccurrenceCounter
from spatt.counting.rules import Rules
from spatt.errors import LimitError, UsageError
from spatt.patterns.nfa import Nfa
from spatt.patterns.parsing import parse_pattern
from spatt.sequences.alphabet import parse_alphabet
from spatt.sequences.circular import circular
from spatt.sequences.reading import read_blocks

DNA = parse_alphabet("dna")


@pytest.mark.filterwarnings("ignore:.*letters outside the alphabet")
@pytest.mark.parametrize(
    ("alphabet", "text", "sequence", "options", "count"),
    [
        ("dna", "GCCNNNNNGGC", "AAGCCNNNNNGGCAA", "", 0),
        ("dna", "GCCNNNNNGGC", "AAGCCACGTAGGCAA", "", 1),
        ("protein", "D-E-L>", "MKDEL*", "", 1),
        *[("protein", "D-x-L", f"MKD{gap}LK", "", 0) for gap in "*XBZU"],
        ("protein", "F-[GSTV]-P-R-L-[G>].", "FTPRL", "", 1),
        ("protein", "F-[GSTV]-P-R-L-[G>].", "FTPRLGA", "", 1),
        ("protein", "F-[GSTV]-P-R-L-[G>].", "FTPRLA", "", 0),
        ("protein", "A-x(0,1)-C", "AAC", "", 1),
        ("protein", "<M-x(0,1)-K", "MKKMK", "", 2),
        ("dna", "GAATTC", "AGAATTCA", "both", 1),
        ("dna", "GAATTC", "TTCGAA", "", 0),
        ("dna", "GAATTC", "TTCGAA", "circular", 1),
        ("dna", "ACGA", "ACGACGACGA", "", 3),
        ("dna", "ACGA", "ACGACGACGA", "renewal", 2),
        ("dna", "gctgg|gctgg", "GCTGGCTGG", "", 2),
        ("dna", ".(0-1)ac", "ACGAC", "", 2),
    ],
)
def test_counts(tmp_path, alphabet, text, sequence, options, count):
    (tmp_path / "a.fa").write_text(f">a\n{sequence}\n")
    alphabet = parse_alphabet(alphabet)
    pattern = parse_pattern(text, alphabet)
    pattern = pattern.on_both_strands(alphabet) if options == "both" else pattern
    rules = Rules(renewal=options == "renewal", circular=options == "circular")
    counter = OccurrenceCounter(Nfa([pattern], alphabet.size), rules)
    blocks = read_blocks([tmp_path / "a.fa"], alphabet, history=0)
    for block in circular(blocks, pattern.longest) if rules.circular else blocks:
        counter.add(block)
    assert counter.counts().tolist() == [count]


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("(ca)(3)", "cacaca"),
        ("a(c|gg)t", "act|aggt"),
        ("a{c}", "a[agt]"),
        ("RNu", "[ag].t"),
        ("a.(2,3)t", "a.(2-3)t"),
        ("a-x(2)-t.", "a..t"),
        ("a(1-2)t.", "a(1,2)tn"),
        (" a | c ", "a|c"),
    ],
)
def test_spellings_of_one_pattern(text, same):
    assert parse_pattern(text, DNA).branches == parse_pattern(same, DNA).branches


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gct!gg", "character 4"),
        ("[ac", "character 1: .*never closed"),
        ("a(5-2)", "character 2: .*smaller count"),
        ("", "empty"),
        ("a(0-2)", "empty word"),
        ("a|", "character 3: .*empty word"),
        ("a)", "character 2"),
        ("(a", "never closed"),
        ("a(2-)", "a repeat is written"),
        ("a<c", "character 2: '<' can only begin"),
        ("{acgt}", "class is empty"),
        ("a-", "nothing follows"),
    ],
)
def test_errors_point_at_the_place(text, message):
    with pytest.raises(UsageError, match=message):
        parse_pattern(text, DNA)


@pytest.mark.parametrize("text", ["a(999999999)", f"a({'9' * 5000})", "(a|c)(40)", "(" * 999 + "a" + ")" * 999])
def test_huge_patterns_are_refused(text):
    with pytest.raises(LimitError, match="limit"):
        parse_pattern(text, DNA)
