"""A job is all that one run is asked to do. These are the groups of options that several subcommands share."""

from typing import TYPE_CHECKING, Literal

from spatt import limits
from spatt.io.files import FilePath
from spatt.models.options import ModelOptions, PhaseOptions, StartOptions
from spatt.options import Options, Several, argument, option
from spatt.sequences.sources import Source
from spatt.workers import usable_cpus

if TYPE_CHECKING:
    from spatt.methods.judgement import Method


class Job(Options):
    """What every subcommand takes."""

    threads: int | None = option(
        None,
        "Threads (default: the CPUs allowed). The result does not depend on it.",
        "-j --threads",
        least=1,
        most=1024,
    )

    @property
    def workers(self) -> int:
        return self.threads or usable_cpus()


class AlphabetOptions(Options):
    """The letters."""

    alphabet: str = option(
        "dna", "dna (default), rna, protein, or a descriptor such as '[ag][ct]'.", "-a --alphabet", "NAME"
    )


class SequenceOptions(AlphabetOptions):
    """The input."""

    sources: Several[Source] = argument(
        kw_only=False, default=(), help="Paths, Texts, or Biopython's sequences.", metavar="[FILE]..."
    )
    files_from: FilePath | None = option(None, "Read more files, named one a line.", metavar="LIST")
    mask_lower: bool = option(False, "Treat lower-case letters as gaps.")
    regions: FilePath | None = option(None, "Take only the intervals of a BED, narrowPeak, GFF3 or GTF file.")
    feature: str | None = option(
        None, "Take only these features, such as CDS, of --regions or of the input's annotation.", metavar="TYPE"
    )
    width: int | None = option(None, "Take N letters around each region's summit, or its middle.", least=1)
    outside: bool = option(False, "Take all that --regions or --feature leaves out.")
    leading: str | None = option(
        None, "Take the leading strand of a circular chromosome; auto goes by GC skew.", metavar="ORIGIN,TERMINUS|auto"
    )

    @property
    def has_parts(self) -> bool:
        """Whether the records are parts of the input's. Those are never circles, even if cut from one."""
        return any(each is not None for each in (self.regions, self.feature, self.leading))


class CircleOptions(Options):
    """The shape of a record."""

    circular: bool = option(False, "Join each record's end to its start.")


class UnitOptions(Options):
    """The parts of the input that are analysed apart."""

    by: Literal["file", "record"] | None = option(None, "Analyse each apart, with its own model and ranking.")
    window: int | None = option(None, "Analyse windows of each record apart.", metavar="SIZE", least=1)
    step: int | None = option(None, "Distance between windows (default: their size).", metavar="STEP", least=1)
    keep_going: bool = option(False, "Report a bad file, leave it out, and end with status 1.")

    @property
    def has_units(self) -> bool:
        return bool(self.by or self.window)

    @property
    def has_small_units(self) -> bool:
        """Records or windows, many of which may be taken together."""
        return self.has_units and self.by != "file"


class PatternOptions(Options):
    """Rows that are named one by one."""

    patterns: Several[str] = option(
        (), "Such as gaattc, 'ttgaca.(16-18)tataat' or 'N-{P}-[ST]'. Repeatable.", "-p --pattern", "PATTERN"
    )
    pattern_files: Several[FilePath] = option(
        (),
        "A list of patterns, a prosite.dat, R'MES families, or matrices (MEME, JASPAR, TRANSFAC, HOMER).",
        "-P --pattern-file",
    )
    site_pvalue: float | None = option(
        None, "The share of all words that are a matrix's sites (default 1e-4).", metavar="P", least=0, most=1
    )
    enzymes: Several[str] = option((), "A name in REBASE, or a site. Implies -b.", "--enzyme", "NAME|all")
    mismatches: int = option(0, "Allow R substitutions.", metavar="R", least=0)
    both_strands: bool = option(
        False, "Count the reverse complement too; a palindrome counts once.", "-b --both-strands"
    )


class RowOptions(PatternOptions):
    """Rows of any kind."""

    length: Several[int] = option((), "All words of this length, or of these lengths.", "-l --length", least=1)
    all_words: bool = option(False, "Confirm -l beside a pattern.")
    dyads: int | None = option(None, "All pairs of H-letter words, at each spacing of --gaps.", metavar="H", least=1)
    gaps: Several[int] = option((), "The spacings of --dyads, such as 0-20.", least=0)


class RenewalOptions(Options):
    """The one way of counting that changes a pattern's automaton."""

    renewal: bool = option(False, "Skip an occurrence that overlaps the last one counted.", "--renewal -r")


class CountingOptions(CircleOptions, RenewalOptions, PhaseOptions):
    """The ways of counting."""

    presence: bool = option(False, "Count the records that hold an occurrence.")
    phase: int | None = option(None, "Count only occurrences that end in phase K.", metavar="K", least=1)


class StateOptions(Options):
    """How large an automaton may grow."""

    max_states: int | None = option(
        None,
        f"The limit on an automaton (default {limits.STATES:,}; less for over {limits.LONG_LIST} patterns).",
        least=1,
    )


class NullOptions(ModelOptions, StartOptions):
    """Random sequences."""

    seqlen: int | None = option(None, "Take one sequence of N letters in place of files; needs a given model.", least=1)
    synonymous: bool = option(False, "Keep each record's protein, and draw its codons by its own usage.")
    code: int | None = option(None, "NCBI's genetic code for --synonymous (default: the feature's own, or 1).", least=1)


class SavingOptions(Options):
    """The model, in SPatt's files."""

    save_transitions: FilePath | None = option(
        None, "Write the transitions in SPatt's format.", "-M --save-transitions", writes=True
    )
    save_stationary: FilePath | None = option(
        None, "Write the stationary law in SPatt's format.", "-S --save-stationary", writes=True
    )


class HypothesisOptions(Options):
    """Counts that are fixed, or that stand in for those observed."""

    given: str | None = option(None, "Condition on that pattern's observed count (exact only).", metavar="PATTERN")
    nobs: int | None = option(None, "Judge this count in place of the observed one.", "--nobs -c", least=0)
    count_file: FilePath | None = option(
        None, "Judge the counts of this table of words; with no sequences, it stands in for them.", "-C --count-file"
    )


class OrderingOptions(Options):
    """The order of the rows."""

    sort: Literal["rank", "score", "none"] = option(
        "rank", "Most extreme first (default), by signed score, or as given."
    )
    top: int | None = option(None, "Keep the first N rows.", least=0)


class ThresholdOptions(Options):
    """Filters on significance."""

    max_pvalue: float | None = option(None, "Keep rows with a p-value of at most P.", metavar="P", least=0, most=1)
    max_qvalue: float | None = option(None, "Keep rows with a q-value of at most Q.", metavar="Q", least=0, most=1)


class SignificanceOptions(ThresholdOptions):
    """What a table of p-values adds to one of counts."""

    tail: Literal["both", "over", "under"] = option("both", "Test only for too many. | Test only for too few.")
    group: bool = option(False, "Add the best word that each word is a shift of.")


class TableJob(SequenceOptions, RowOptions, UnitOptions, OrderingOptions, Job):
    """A ranked table of rows for each unit."""

    min_count: int | None = option(None, "Keep rows observed at least N times.", least=0)
    matrix: str | None = option(None, "Write that column as a row per unit and a column per pattern.", metavar="COLUMN")


class CountJob(TableJob, CountingOptions):
    """Occurrences only, the most frequent first."""


class TestJob(CountJob, NullOptions, HypothesisOptions, SignificanceOptions, SavingOptions, StateOptions):
    """Counts, judged under a Markov model."""

    def method(self) -> "Method":
        """Each subcommand imports its own, and no other."""
        raise NotImplementedError
