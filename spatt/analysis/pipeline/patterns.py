"""From the options that name patterns to the rows of a table."""

from collections.abc import Mapping, Sequence

from spatt import limits
from spatt.analysis.pipeline.job import PatternOptions, RowOptions
from spatt.analysis.pipeline.rows import PatternSet, RowSet, WordSet
from spatt.errors import LimitError, UsageError
from spatt.io.files import FilePath, read_lines
from spatt.patterns.families import WordFamilies, all_words
from spatt.patterns.pattern import Pattern
from spatt.sequences.alphabet import Alphabet

_ALWAYS_LISTED = 4**11  # a bound on memory: a listed word takes about 60 bytes


def on_both_strands(job: PatternOptions, alphabet: Alphabet) -> bool:
    both = job.both_strands or bool(job.enzymes)
    if both and alphabet.complement is None:
        option = "-b" if job.both_strands else "--enzyme"
        raise UsageError(
            f"{option} needs an alphabet with a complement, such as dna or acgt:tgca; {alphabet.name} has none"
        )
    return both


def typed_patterns(job: PatternOptions, alphabet: Alphabet) -> list[Pattern]:
    """Those of -p, -P and --enzyme, as typed: one strand, with their mismatches."""
    patterns = []
    if job.patterns:
        from spatt.patterns.parsing import parse_pattern

        patterns += [parse_pattern(text, alphabet) for text in job.patterns]
    for path in job.pattern_files:
        patterns += _in_file(path, alphabet, job.site_pvalue)
    if job.site_pvalue is not None and all(pattern.sites is None for pattern in patterns):
        raise UsageError("--site-pvalue is for weight matrices, and -P gives none; leave it out")
    if job.enzymes:
        from spatt.patterns.enzymes import enzyme_sites

        patterns += enzyme_sites(job.enzymes, alphabet)
    if not patterns and not isinstance(job, RowOptions):
        raise UsageError("no pattern is given; give -p, -P or --enzyme")
    return [pattern._replace(mismatches=job.mismatches) for pattern in patterns]


def _in_file(path: FilePath, alphabet: Alphabet, site_pvalue: float | None) -> list[Pattern]:
    from spatt.patterns.lists import read_patterns
    from spatt.patterns.matrix_files import matrices_in
    from spatt.patterns.weights import SITE_PVALUE

    lines = list(read_lines(path))  # once, as it may be a pipe
    matrices = [] if any(map(str.isdigit, alphabet.letters)) else matrices_in(path, lines)
    pvalue = SITE_PVALUE if site_pvalue is None else site_pvalue
    return [matrix.pattern(alphabet, pvalue) for matrix in matrices] or read_patterns(path, alphabet, lines)


def as_counted(patterns: list[Pattern], job: PatternOptions, alphabet: Alphabet) -> list[Pattern]:
    return [pattern.on_both_strands(alphabet) for pattern in patterns] if on_both_strands(job, alphabet) else patterns


def table_rows(job: RowOptions, alphabet: Alphabet, own: Mapping[int, WordSet] = {}) -> list[RowSet]:
    """Words, then dyads, then patterns. The caller may have its `own` set of the words of some lengths."""
    both, patterns = on_both_strands(job, alphabet), as_counted(typed_patterns(job, alphabet), job, alphabet)
    if job.length and patterns and not job.all_words:
        raise UsageError(
            "-l beside a pattern adds a row for every word; confirm that with --all-words, or leave -l out"
        )
    most = limits.WORDS_WITH_MISMATCHES if job.mismatches else limits.WORDS
    for length in job.length:  # first, as a range of lengths may be vast
        if not _unlisted(job, alphabet, length, both):
            limits.check_power("words", alphabet.size, length, most, "lower -l")
    words = [
        own.get(length) or _unlisted(job, alphabet, length, both) or WordSet(all_words(alphabet, length, both))
        for length in dict.fromkeys(job.length)
    ]
    if half := job.dyads:
        cure = "lower --dyads or --gaps"
        limits.check_power("dyads", alphabet.size, 2 * half, min(most, limits.DYADS), cure, len(job.gaps))
        if 2 * half + max(job.gaps) > limits.MATCH_LENGTH:
            raise LimitError(f"a dyad would be longer than the limit of {limits.MATCH_LENGTH:,} letters; lower --gaps")
        words += _dyads(all_words(alphabet, 2 * half, both), list(dict.fromkeys(job.gaps)))
    rows: list[RowSet] = [with_mismatches(each, job.mismatches) if job.mismatches else each for each in words]
    if patterns:
        rows.append(PatternSet(patterns, alphabet.size))
    if not rows:
        raise UsageError("nothing to count; give -l LENGTH for all words, or -p, -P, --enzyme or --dyads")
    return rows


def _unlisted(job: RowOptions, alphabet: Alphabet, length: int, both_strands: bool) -> WordSet | None:
    if length <= limits.LONG_WORD and alphabet.size**length <= _ALWAYS_LISTED:
        return None
    from spatt.analysis.pipeline.many_words import in_pieces

    return in_pieces(job, alphabet, length, both_strands)


def _dyads(words: WordFamilies, gaps: Sequence[int]) -> list[WordSet]:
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
    return [WordSet(words._replace(gap=gap), text.replace("\0", f".({gap})").split("\n"), half - 1) for gap in gaps]


def with_mismatches(words: WordSet, mismatches: int) -> PatternSet:
    patterns = [words.families.pattern(row, mismatches) for row in range(words.size)]
    return PatternSet(patterns, words.families.alphabet.size, words)


def states_in_a_list(rows: Sequence[RowSet]) -> int | None:
    """The limit on each pattern's automaton, if they are many."""
    patterns = [pattern for each in rows for pattern in each.patterns]
    if len(patterns) <= limits.LONG_LIST:
        return None
    has_matrices = any(pattern.sites is not None for pattern in patterns)
    return limits.STATES_IN_A_LIBRARY if has_matrices else limits.STATES_IN_A_LONG_LIST
