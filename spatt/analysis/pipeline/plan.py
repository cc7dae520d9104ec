"""All that a test settles before it reads its input, so that a bad job is refused at once."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

from spatt import limits
from spatt.analysis.pipeline.inputs import Inputs
from spatt.analysis.pipeline.job import TestJob
from spatt.analysis.pipeline.orders import Orders
from spatt.analysis.pipeline.patterns import as_counted, on_both_strands, table_rows
from spatt.analysis.pipeline.refusals import choice_for, refuse_combinations, refuse_undeclared
from spatt.analysis.pipeline.rows import PatternSet, RowSet
from spatt.analysis.pipeline.tally import Tally, counting_rules
from spatt.counting.rules import Rules
from spatt.errors import LimitError
from spatt.methods.judgement import Scope
from spatt.models.fit.fitting import Fitter
from spatt.models.options import ModelOptions
from spatt.patterns.pattern import Pattern

if TYPE_CHECKING:
    from spatt.analysis.pipeline.count_file import CountFile


class Plan(NamedTuple):
    """Several threads may follow it at once, each on its own unit."""

    job: TestJob
    inputs: Inputs
    rows: Sequence[RowSet]
    given: Pattern | None
    orders: Orders
    fitter: Fitter
    tally: Tally  # of the rows, and then of the pattern that is given
    listed: "CountFile | None"
    kept_letters: int  # how many of a segment's first letters the null needs

    @property
    def history(self) -> int:
        return max(self.tally.history, self.fitter.word_length - 1)


def prepare(job: TestJob, scope: Scope, rows: Sequence[RowSet] | None = None) -> Plan:
    refuse_combinations(job, scope.name)
    inputs = Inputs(job)
    alphabet, rows = inputs.alphabet, rows or table_rows(job, inputs.alphabet)
    refuse_undeclared(scope, job, rows)
    orders = Orders(rows, job.part(ModelOptions), alphabet.size, scope)
    if scope.fixes_counts or orders.refused:
        rows = [each.one_by_one() for each in rows]
    fitter = Fitter(orders.to_fit, alphabet, orders.highest, inputs.background_blocks, choice_for(job, scope))
    if stored := fitter.stored_features:
        refuse_combinations(job, scope.name, stored)
        refuse_undeclared(scope, job, (), stored)
    if job.save_transitions or job.save_stationary:
        fitter.require_single_table("-M" if job.save_transitions else "-S")

    counted, given, listed = list(rows), None, None
    if job.given is not None:
        from spatt.patterns.parsing import parse_pattern

        (given,) = as_counted([parse_pattern(job.given, alphabet)], job, alphabet)
        counted.append(PatternSet([given], alphabet.size))
    if job.count_file is not None:
        from spatt.analysis.pipeline.count_file import CountFile

        listed = CountFile(job.count_file, alphabet)
    rules, words = counting_rules(job, fitter.phases), 0 if fitter.own_pass else fitter.word_length
    if scope.needs_words:
        words = max(words, *(each.span for each in rows))
        limits.check_power("words to count", alphabet.size, words, limits.WORDS, scope.cure)
    if scope.needs_automata or ((rules.presence or rules.renewal) and not job.synonymous):
        _refuse_wide_dyads(job, rows, rules, fitter.model_order if _suits_dyad_form(job, scope, stored) else None)
    # A chain that is fitted on both strands, or has fewer parameters, does not hold one strand's counts.
    if fitter.preset is None and job.kind == "full" and (not job.symmetric or on_both_strands(job, alphabet)):
        orders.warn_if_counts_are_held()

    opens = any(pattern.opens_record for each in counted for pattern in each.typed)
    kept_letters = max(fitter.model_order if job.start == "observed" else 0, int(opens))
    return Plan(
        job, inputs, rows, given, orders, fitter, Tally(counted, alphabet.size, rules, words), listed, kept_letters
    )


def _suits_dyad_form(job: TestJob, scope: Scope, stored: Collection[str]) -> bool:
    """Whether a few chains surely draw whole segments, and the method needs no more than the law of the count."""
    has_many_chains = job.fit in ("record", "file") or job.start == "observed"
    return not (scope.name == "cpspatt" or job.given or job.drift or job.pieces or has_many_chains or stored)


def _refuse_wide_dyads(job: TestJob, rows: Sequence[RowSet], rules: Rules, order: int | None) -> None:
    """Or thousands of rows would each reach the limit in turn. With an `order`, the all-dyads form may serve them."""
    if dyads := [each.families for each in rows if each.families is not None and each.families.gap]:
        from spatt.patterns.matching import matcher_of
        from spatt.pmc.automaton.dfa import minimal_dfa
        from spatt.pmc.words.dyad_tables import need_few_automata

        families = max(dyads, key=lambda families: families.gap)
        if order is not None and need_few_automata(families, rules, order):
            return
        widest = families.pattern(0)
        try:
            minimal_dfa(matcher_of([widest], dyads[0].alphabet.size), rules, job.max_states or limits.STATES)
        except LimitError as error:
            others = "" if rules.presence or rules.renewal else "; spatt sspatt and gaussian take any gap"
            raise LimitError(f"dyad {widest.label}: {error}; lower --gaps{others}") from None
