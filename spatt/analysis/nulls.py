"""From a unit's letters to its counts and to the null hypothesis of each row."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from spatt import limits
from spatt.analysis.inputs import Inputs
from spatt.analysis.options import StatisticOptions, pick
from spatt.analysis.orders import Orders
from spatt.analysis.refusals import MARTINGALE, SENSITIVITY, refuse_combinations, refuse_rows
from spatt.analysis.rows import Rows, on_both_strands
from spatt.analysis.tally import Consumer, Tally, counting_rules
from spatt.arrays import Ints
from spatt.counting.runs import RunCollector, Runs, single_run
from spatt.counting.words import WordCounts
from spatt.errors import LimitError, NothingUsable, UsageError
from spatt.models.background import Layout
from spatt.models.fitting import Fitter, Models, uniform
from spatt.models.gc import Mixture
from spatt.models.options import ModelOptions
from spatt.notes import note
from spatt.patterns.families import WordFamilies
from spatt.patterns.pattern import Pattern
from spatt.pmc.null import Null
from spatt.sequences.blocks import Block


class Observation(NamedTuple):
    observed: list[Ints]  # by group of rows
    orders: list[int | Ints]  # one for a group of words, or one for each pattern
    nulls: dict[int, Null]  # by order
    models: Models
    letters: int


class Observer:
    """What a run knows before it reads its units. Several threads may observe units at once."""

    def __init__(self, command: str, inputs: Inputs, rows: Sequence[Rows], options: StatisticOptions) -> None:
        self.alphabet, self._rows, self._options = inputs.alphabet, rows, options
        self._orders = Orders(rows, pick(ModelOptions, options), self.alphabet.size)
        self.fitter = Fitter(self._orders.to_fit, self.alphabet, self._orders.highest, inputs.background_blocks)
        partition = self.fitter.partition
        refuse_combinations(
            command, options, *[name for name in ("fit", "pieces", "drift") if getattr(partition, name)]
        )
        refuse_rows(command, rows, options)
        self._command = command
        self.rules = counting_rules(options, self.fitter.phases)
        self._given = None if "given" not in options else self._parse_given(options["given"])
        counted = [*rows, *([] if self._given is None else [Rows([self._given.label], [self._given])])]
        words = 0 if self.fitter.own_pass else self.fitter.word_length
        if command == MARTINGALE:  # it needs the counts of each row's prefixes, with every last letter
            words = max(words, *(each.longest for each in rows))
            limits.check_power("words to count", self.alphabet.size, words, limits.WORDS, "use --variance conditional")
        self._tally = Tally(counted, self.alphabet.size, self.rules, words)
        self.history = max(self._tally.history, self.fitter.word_length - 1)
        order = self.fitter.word_length - 1 if self.fitter.preset is None else self.fitter.preset.order
        opens = any(branch.opens_record for each in counted for pattern in each.patterns for branch in pattern.branches)
        self._kept_letters = max(order if options.get("start") == "observed" else 0, int(opens))
        self._saves, self.replaces_files = "save_transitions" in options or "save_stationary" in options, False
        if self._saves:
            from spatt.models.writing import check_single_table

            check_single_table(self.fitter, "-M" if "save_transitions" in options else "-S")
        self._listed = None
        if "count_file" in options:
            from spatt.analysis.count_file import CountFile

            self._listed = CountFile(options["count_file"], self.alphabet)
        self.reads_sequences = "seqlen" not in options and (self._listed is None or bool(inputs.sources))
        is_long_list = sum(len(each.patterns) for each in rows) > limits.LONG_LIST
        self._max_dfa_states = options.get("max_states", limits.STATES_IN_A_LONG_LIST if is_long_list else None)
        if command in ("exact", "cpspatt", "ldspatt"):
            self._refuse_wide_dyads()
        if self.fitter.preset is None:
            self._orders.warn_if_counts_are_held()

    def observe(self, blocks: Iterable[Block], threads: int, is_whole_input: bool) -> Observation:
        fitter, models = self.fitter, None
        if not self.reads_sequences:
            return self._without_sequence()
        if fitter.own_pass:
            from spatt.sequences.spool import Spool

            blocks = Spool(blocks)
            models = fitter.from_blocks(blocks, is_whole_input=is_whole_input)
        collector = RunCollector(
            self.alphabet.size, self._kept_letters, self.rules, (models.layout if models else Layout()).places
        )
        consumers: list[Consumer] = [(collector.add, True)]
        mixture = Mixture(self.alphabet) if is_whole_input and not fitter.own_pass and fitter.preset is None else None
        if mixture is not None:
            consumers.append((mixture.add, False))
        observed, words = self._tally.count(blocks, threads, consumers)
        runs = collector.runs()
        if not runs.kinds:
            raise NothingUsable(f"the sequences have no letter of {self.alphabet.name}")
        models = models or fitter.from_counts(words)
        observation = self._observation(observed, runs, models, words)
        if mixture is not None:
            mixture.warn(min(each.longest for each in self._rows), max(0, *observation.nulls))
        if is_whole_input:
            place = "the input" if models.fitted_on_input else "no letter of the input"
            note(f"model of order {', '.join(map(str, sorted(observation.nulls)))}, fitted on {place}")
        return observation

    def save(self, observation: Observation) -> None:
        """Write the files of -M and -S."""
        if self._saves:
            from spatt.analysis.spatt_files import save_tables

            if len(observation.nulls) > 1:
                raise UsageError("-M and -S need a single order, and these rows have several; give -m a number")
            (null,) = observation.nulls.values()
            assert null.only_chain is not None
            save_tables(null.only_chain, self.alphabet, self._options, self.replaces_files)

    def _without_sequence(self) -> Observation:
        length, words = self._options.get("seqlen", 0), None
        if self._listed is not None:
            fits_phases = self.fitter.preset is None and self.fitter.phases > 1
            if fits_phases or self.fitter.own_pass or self._kept_letters or self._options.get("mask_lower"):
                raise UsageError("these options need more than the counts of -C; give the sequences too")
            length = length or self._listed.sequence_length()
            if self.fitter.preset is None:
                words = self._listed.words(self.fitter.word_length)
        elif self.fitter.preset is None:
            raise UsageError("--seqlen needs a model: give -U FILE, --background FASTA or -m -1")
        if self.fitter.own_pass:
            raise UsageError("this model depends on the sequences' records; give them in place of --seqlen")
        observed = [np.zeros(each.size, np.int64) for each in self._rows]
        return self._observation(observed, single_run(length, self.rules), self.fitter.from_counts(words), words)

    def _observation(self, observed: list[Ints], runs: Runs, models: Models, words: WordCounts | None) -> Observation:
        given = None if self._given is None else (self._given, int(observed.pop()[0]))
        orders, nulls = self._orders.under(models), {}
        for order in {order for each in orders for order in ([each] if isinstance(each, int) else each.tolist())}:
            background = models.at(max(order, 0))
            if order < 0:
                chains = [*uniform(self.alphabet, self.rules.phases).chains] * len(background.chains)
                background = background._replace(chains=chains)
            nulls[order] = Null(
                self.alphabet,
                background,
                runs,
                self.rules,
                observed_start=self._options.get("start") == "observed",
                max_states=self._options.get("max_states", limits.STATES),
                max_dfa_states=self._max_dfa_states,
                given=given,
                fitted_counts=words if models.fitted_on_input else None,
                fitted_words=self._fitted_words(order, words) if self._command == SENSITIVITY else 0,
            )
        if self._listed is not None:
            observed = self._listed.observed(self._rows, on_both_strands(self._options, self.alphabet))
        letters = sum(
            (run.length + run.wrapped_length) * copies for run, copies in zip(runs.kinds, runs.copies, strict=True)
        )
        return Observation(observed, orders, nulls, models, letters)

    def _fitted_words(self, order: int, words: WordCounts | None) -> float:
        if order < 0:
            return 0
        if self.fitter.elsewhere is not None:
            return float(self.fitter.elsewhere.samples(order).counts.sum())
        assert words is not None
        return float(words.of_length(order + 1).sum())

    def _refuse_wide_dyads(self) -> None:
        """Or thousands of rows would each reach the limit in turn."""
        dyads = [each.subjects for each in self._rows if isinstance(each.subjects, WordFamilies) and each.subjects.gap]
        if dyads:
            from spatt.patterns.nfa import Nfa
            from spatt.pmc.dfa import minimal_dfa

            widest = max(dyads, key=lambda families: families.gap).pattern(0)
            try:
                minimal_dfa(
                    Nfa([widest], self.alphabet.size), self.rules, self._options.get("max_states", limits.STATES)
                )
            except LimitError as error:
                raise LimitError(f"dyad {widest.label}: {error}; spatt sspatt and gaussian take any gap") from None

    def _parse_given(self, text: str) -> Pattern:
        from spatt.patterns.parsing import parse_pattern

        pattern = parse_pattern(text, self.alphabet)
        return pattern.on_both_strands(self.alphabet) if on_both_strands(self._options, self.alphabet) else pattern
