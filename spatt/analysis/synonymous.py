"""`--synonymous`: the tests and the draws under the null that keeps each record's protein."""

import logging
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from spatt import limits
from spatt.analysis.pipeline.inputs import Inputs, Stream
from spatt.analysis.pipeline.job import NullOptions, TestJob
from spatt.analysis.pipeline.judge import judge_laws
from spatt.analysis.pipeline.patterns import states_in_a_list, table_rows
from spatt.analysis.pipeline.rank import Analysis, Presenter, ranked_tables
from spatt.analysis.pipeline.refusals import refuse_combinations, refuse_undeclared
from spatt.analysis.pipeline.rows import RowSet
from spatt.analysis.pipeline.tally import Tally, counting_rules
from spatt.arrays import Floats
from spatt.counting.rules import Rules
from spatt.errors import DataError, NothingUsable, SpattWarning, UsageError
from spatt.methods.judgement import ANY_COUNT, Scope
from spatt.models.codons import Draws, Genes, genetic_code, read_genes
from spatt.patterns.pattern import Pattern
from spatt.pmc.coding.laws import CodingLaws, CodingNull
from spatt.pmc.null import CountLaws
from spatt.report.matrix import Matrix
from spatt.report.scores import Scores
from spatt.report.table import Table
from spatt.sequences.blocks import Block

if TYPE_CHECKING:
    from spatt.analysis.simulate import Randomiser

logger = logging.getLogger(__name__)

_USAGE = {"background", "pseudocount", "fit=all", "fit=file", "fit=record"}
_SCOPE = Scope(
    "--synonymous",
    ANY_COUNT - {"seqlen"} | _USAGE | {"synonymous", "code", "phases"},
    "the protein and the codon usage are the whole model; leave one of them out",
    {
        "fit": "the usage is each record's own, or is pooled by --fit file or --fit all",
        "model_file": "give the genes whose usage you want to --background",
        "circular": "a gene has two ends; leave out --circular",
        "seqlen": "it needs the genes themselves; give them instead",
        "count_file": "it needs the genes themselves; give them, and --nobs for a count to judge",
        "given": "no method takes both; leave one out",
    },
)
_MOST_PSEUDOGENES = 0.5  # a guess: with a larger share, the frame or the code is wrong
_MANY_GENES = 1000  # measured: the bias is up to 2.8 standard deviations at 3,700 genes, and so 1.5 here
_UNSEEN = 0.5  # the count of a codon that --background never shows: it is rare, not impossible
_AMPLE_BACKGROUND = 5  # times the input; under it, the error of the usage can add a tenth to a count's spread


class _Usage:
    """From a unit's blocks to its genes, and the chances of their codons."""

    def __init__(self, job: TestJob, inputs: Inputs) -> None:
        refuse_undeclared(_SCOPE, job.part(TestJob, circular=inputs.circular), ())  # a feature may cross the origin
        if job.phases != 1 and (job.phases != 3 or job.phase is None):
            raise UsageError("with --synonymous, --phases only serves --phase: give --phases 3 --phase K, or neither")
        genetic_code(job.code or 1, inputs.alphabet)
        self._job, self._inputs = job, inputs
        self.rules = counting_rules(job, job.phases)
        self._background = self._background_usage() if job.background else None

    def genes(self, blocks: Iterable[Block]) -> Genes:
        stated = self._inputs.genetic_codes
        genes = read_genes(blocks, self._inputs.alphabet, lambda name: self._job.code or stated.get(name, 1))
        # An annotation lists pseudogenes among its CDS, and the user has no way to leave them out.
        if not (self._inputs.has_parts and 0 < (broken := genes.broken()).mean() < _MOST_PSEUDOGENES):
            return genes.if_coding()
        kept = genes.without(broken).if_coding()
        warnings.warn(
            f"pseudogenes, with many stop codons inside, are left out: {broken.sum():,} of {len(broken):,} genes, "
            f"such as {genes.names[broken.argmax()]}",
            SpattWarning,
            stacklevel=2,
        )
        return kept

    def draws(self, genes: Genes, is_whole_input: bool) -> Draws:
        job, records = self._job, np.arange(len(genes.names))
        pools = 0 * records if job.background or job.fit == "all" else genes.files if job.fit == "file" else records
        usage = self._background
        if usage is not None and is_whole_input and usage.sum() < _AMPLE_BACKGROUND * genes.free_codons:
            warnings.warn(
                f"--background has {usage.sum():,.0f} codons, too few beside the input's {genes.free_codons:,} for its "
                "usage to be taken as known, so scores may be overstated; give more genes, or use spatt compare",
                SpattWarning,
                stacklevel=2,
            )
        if is_whole_input:
            source = "--background" if job.background else {"all": "all of them", "file": "each file"}.get(str(job.fit))
            logger.info(
                f"genes {len(records):,}, codons drawn {genes.free_codons:,}, by the usage of {source or 'each gene'}, "
                f"under genetic code {', '.join(map(str, genes.code_numbers))}"
            )
        if usage is not None and not job.pseudocount:
            usage = np.maximum(usage, _UNSEEN)
        return genes.draws(pools, usage, job.pseudocount)

    def warn_of_repeated_codons(self, genes: Genes) -> None:
        """A gene's own usage counts the very codon that is drawn, which favours that codon next to itself."""
        if len(genes.names) >= _MANY_GENES and self._job.fit in ("auto", "record") and self._background is None:
            warnings.warn(
                "over so many genes, a codon twice in a row may seem too rare only because each gene's usage is "
                "estimated from it; judge such pairs against spatt simulate --synonymous --shuffle",
                SpattWarning,
                stacklevel=2,
            )

    def _background_usage(self) -> Floats:
        try:
            genes = self.genes(self._inputs.background_blocks(self._job.background, 0))
        except NothingUsable as error:
            raise DataError(f"--background: {error}") from None
        return np.asarray(genes.usage().sum(axis=0), float)


def run(job: TestJob, present: Presenter) -> Iterator[Table | Matrix]:
    method = job.method()
    refuse_combinations(job, method.scope.name)
    if method.scope.name not in ("exact", "gaussian"):
        raise UsageError(f"{method.scope.name} cannot be combined with --synonymous: use spatt exact")
    inputs = Inputs(job)
    rows = table_rows(job, inputs.alphabet)
    usage = _Usage(job, inputs)
    tally = Tally(rows, inputs.alphabet.size, usage.rules)

    def test(stream: Stream) -> Scores:
        genes = usage.genes(stream.blocks)
        observed, _ = tally.count([genes.block], stream.threads)
        if job.nobs is not None:
            observed = [np.full(each.size, job.nobs) for each in rows]
        if job.phase == 3 and any(each.span >= 6 for each in rows):
            usage.warn_of_repeated_codons(genes)
        null = _null(job, rows, usage.draws(genes, stream.is_whole_input), tally.rules)
        scores = judge_laws(method, rows, observed, _laws(null, rows, stream.threads), job.tail, stream)
        return scores._replace(order=np.full(len(scores.observed), -1), letters=genes.letters)

    return ranked_tables(job, inputs, Analysis(test, rows, 0, True, method.extras), present)


def _null(job: TestJob, rows: Sequence[RowSet], draws: Draws, rules: Rules) -> CodingNull:
    return CodingNull(draws, rules, job.max_states or states_in_a_list(rows) or limits.STATES)


def _laws(null: CodingNull, rows: Sequence[RowSet], threads: int) -> Iterator[CountLaws]:
    for each in rows:
        assert each.families is not None or each.patterns
        own = map(null.pattern_laws, each.patterns) if each.families is None else null.word_laws(each.families, threads)
        yield from cast(Iterator[CountLaws], own)  # they lack what only the methods for a Markov chain ask


def pattern_laws(job: TestJob, pattern: Pattern) -> CodingLaws:
    """For `spatt distribution`."""
    refuse_combinations(job, "distribution")
    inputs = Inputs(job)
    usage = _Usage(job, inputs)
    return _null(job, (), usage.draws(usage.genes(inputs.blocks(0, True)), True), usage.rules).pattern_laws(pattern)


def randomiser(job: NullOptions, inputs: Inputs, shuffle: bool) -> tuple[Iterable[Block], "Randomiser"]:
    """For `spatt simulate`: the input's genes drawn afresh from the random stream of a key, or shuffled."""
    from spatt.models.simulate.draw import uniforms

    usage = _Usage(job.part(TestJob), inputs)
    genes = usage.genes(inputs.blocks(0, True))
    draws = usage.draws(genes, True)
    randomised = genes.shuffled if shuffle else genes.drawn
    return (), lambda _, key: iter([randomised(draws, uniforms(key, np.arange(len(draws.slots))))])
