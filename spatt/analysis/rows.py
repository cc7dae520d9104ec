"""From the options that name patterns to the rows of a table."""

from collections.abc import Sequence
from typing import NamedTuple

from spatt import limits
from spatt.analysis.options import CountOptions, PatternOptions, listed
from spatt.errors import LimitError, UsageError
from spatt.patterns.families import WordFamilies, all_words
from spatt.patterns.pattern import Pattern
from spatt.sequences.alphabet import Alphabet


class Rows(NamedTuple):
    """Consecutive rows: all the words or dyads of a shape, or patterns."""

    labels: WordFamilies | Sequence[str]
    subjects: WordFamilies | Sequence[Pattern]
    default_order: int = 1

    @property
    def size(self) -> int:
        return len(self.subjects.words if isinstance(self.subjects, WordFamilies) else self.subjects)

    @property
    def patterns(self) -> Sequence[Pattern]:
        return () if isinstance(self.subjects, WordFamilies) else self.subjects

    @property
    def longest(self) -> int:
        return (
            self.subjects.span
            if isinstance(self.subjects, WordFamilies)
            else max(each.longest for each in self.subjects)
        )


def on_both_strands(options: PatternOptions, alphabet: Alphabet) -> bool:
    both = options.get("both_strands", False) or bool(options.get("enzymes"))
    if both and alphabet.complement is None:
        option = "-b" if "both_strands" in options else "--enzyme"
        raise UsageError(
            f"{option} needs an alphabet with a complement, such as dna or acgt:tgca; {alphabet.name} has none"
        )
    return both


def read_typed_patterns(options: PatternOptions, alphabet: Alphabet) -> list[Pattern]:
    """Those of -p, -P and --enzyme, as typed: one strand, with their mismatches."""
    patterns = []
    if "patterns" in options:
        from spatt.patterns.parsing import parse_pattern

        patterns += [parse_pattern(text, alphabet) for text in listed(options["patterns"])]
    for path in listed(options.get("pattern_files")):
        from spatt.patterns.lists import read_patterns

        patterns += read_patterns(path, alphabet)
    if "enzymes" in options:
        from spatt.patterns.enzymes import enzyme_sites

        patterns += enzyme_sites(listed(options["enzymes"]), alphabet)
    return [pattern._replace(mismatches=options.get("mismatches", 0)) for pattern in patterns]


def named_patterns(options: PatternOptions, alphabet: Alphabet) -> list[Pattern]:
    """Those of a subcommand that takes no -l."""
    if patterns := read_typed_patterns(options, alphabet):
        return patterns
    raise UsageError("no pattern is given; give -p, -P or --enzyme")


def table_rows(options: CountOptions, alphabet: Alphabet) -> list[Rows]:
    """Words, then dyads, then patterns."""
    both, mismatches = on_both_strands(options, alphabet), options.get("mismatches", 0)
    patterns = read_typed_patterns(options, alphabet)
    lengths, gaps, half = listed(options.get("length")), listed(options.get("gaps")), options.get("dyads", 0)
    if lengths and patterns and not options.get("all_words"):
        raise UsageError(
            "-l beside a pattern adds a row for every word; confirm that with --all-words, or leave -l out"
        )
    most = limits.WORDS_WITH_MISMATCHES if mismatches else limits.WORDS
    for length in lengths:
        limits.check_power("words", alphabet.size, length, most, "lower -l")
    if half:
        limits.check_power(
            "dyads", alphabet.size, 2 * half, min(most, limits.DYADS), "lower --dyads or --gaps", len(gaps)
        )
        if 2 * half + max(gaps) > limits.MATCH_LENGTH:
            raise LimitError(f"a dyad would be longer than the limit of {limits.MATCH_LENGTH:,} letters; lower --gaps")
    rows = [Rows(words, words) for words in (all_words(alphabet, length, both) for length in dict.fromkeys(lengths))]
    if half:
        rows += _dyads(all_words(alphabet, 2 * half, both), list(dict.fromkeys(gaps)))
    if mismatches:
        rows = [each._replace(subjects=_loosened(each, mismatches)) for each in rows]
    if patterns:
        patterns = [pattern.on_both_strands(alphabet) for pattern in patterns] if both else patterns
        rows.append(Rows([pattern.label for pattern in patterns], patterns))
    if not rows:
        raise UsageError("nothing to count; give -l LENGTH for all words, or -p, -P, --enzyme or --dyads")
    return rows


def row_names(rows: Sequence[Rows]) -> list[str] | None:
    if not any(pattern.name is not None for each in rows for pattern in each.patterns):
        return None
    return [name for each in rows for name in [pattern.name or "" for pattern in each.patterns] or [""] * each.size]


def _dyads(words: WordFamilies, gaps: Sequence[int]) -> list[Rows]:
    half = words.length // 2
    halves = [""]
    for _ in range(half):
        halves = [start + letter for start in halves for letter in words.alphabet.letters]
    spelled = [f"{left}\0{right}" for left in halves for right in halves]
    if words.partners is not None:
        pairs = zip(words.words.tolist(), words.partners.tolist(), strict=True)
        spelled = [spelled[word] + (f"|{spelled[partner]}" if partner != word else "") for word, partner in pairs]
    text = "\n".join(spelled)
    # At this order each half is expected as often as it is seen.
    return [Rows(text.replace("\0", f".({gap})").split("\n"), words._replace(gap=gap), half - 1) for gap in gaps]


def _loosened(rows: Rows, mismatches: int) -> list[Pattern]:
    assert isinstance(rows.subjects, WordFamilies)
    return [rows.subjects.pattern(row)._replace(mismatches=mismatches) for row in range(rows.size)]
