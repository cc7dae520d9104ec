"""The three tests of `compare`: what each refuses, and its scores for one unit."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from spatt import limits, progress
from spatt.analysis.compare import CompareJob
from spatt.analysis.control import WELL_MATCHED, is_rest, read_control, unmatched
from spatt.analysis.pipeline.inputs import Inputs, Stream
from spatt.analysis.pipeline.job import RowOptions
from spatt.analysis.pipeline.patterns import on_both_strands, table_rows, typed_patterns, with_mismatches
from spatt.analysis.pipeline.rank import Analysis, plain_counts, ranked_tables
from spatt.analysis.pipeline.rows import PatternSet, Piece, RowSet, WordSet
from spatt.arrays import Floats, Ints
from spatt.comparison.control import against_control
from spatt.comparison.hits import Patterns, Words
from spatt.comparison.letters import Letters, read_letters
from spatt.comparison.pieces import LONGEST_PIECE, are_few, cut_records
from spatt.comparison.skew import against_other_strand
from spatt.comparison.slices import word_slices
from spatt.comparison.strata import Matched, match
from spatt.comparison.verdicts import Verdicts, joined
from spatt.comparison.zone import against_rest, parse_zone, profile
from spatt.counting.long_words import partners_of
from spatt.errors import LimitError, NothingUsable, UsageError
from spatt.io.files import refuse_overwrite
from spatt.models.heterogeneous.gc import gc_codes
from spatt.patterns.families import WordFamilies, reverse_complements
from spatt.report.matrix import Matrix
from spatt.report.ranking import Selection, chosen_rows, rank
from spatt.report.scores import Scores
from spatt.report.table import Table
from spatt.report.text import label_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

logger = logging.getLogger(__name__)

_UNCOUNTED = np.empty(0, np.int64)  # these tests count a row as they judge it
_MANY_RECORDS = 25  # a guess: so many of one length can make a word of 8 letters significant under --skew
_ALWAYS_WHOLE = 4**11  # a bound on memory: the rows of more words come in slices, if a filter keeps few

_Scorer = Callable[[RowSet], Scores]


class _SlicedWords(WordSet):
    """Its own rows are the first slice of the words."""

    def __init__(self, slices: Callable[[], Iterator[WordFamilies]]) -> None:
        super().__init__(next(slices()))
        self._slices = slices
        self.unlisted = sum(each.rows.size for each in self.later())

    def later(self) -> Iterator[Piece]:
        return (Piece(WordSet(each), _UNCOUNTED) for each in islice(self._slices(), 1, None))


class _Test(ABC):
    extras: Sequence[str] = ("other",)

    def __init__(self, job: CompareJob) -> None:
        self.job, self.inputs = job, Inputs(job)
        self.alphabet = self.inputs.alphabet
        self.rows = self._rows()
        if job.piece_size and job.control and job.piece_size < (span := max(each.span for each in self.rows)):
            raise UsageError(f"--piece-size {job.piece_size} cannot hold a match of {span}; give {span} or more")
        anchored = next((each for rows in self.rows for each in rows.patterns if each.is_anchored), None)
        if anchored and (job.zone or job.window):
            option = "--zone" if job.zone else "compare --window"
            raise UsageError(f"{option} cannot take {anchored.label!r}, which can lie in one place; leave out < or >")
        if job.order >= 0:
            limits.check_power("transitions", self.alphabet.size, job.order + 1, limits.TRANSITIONS, "lower -m")
            if (shortest := min(each.least_length for each in self.rows)) <= job.order + 1:
                cure = f"use -m {shortest - 2} or less" if shortest > 1 else "leave out -m"
                raise UsageError(f"-m {job.order} already explains the counts of {shortest}-letter words; {cure}")

    def tables(self) -> Iterator[Table | Matrix]:
        return ranked_tables(self.job, self.inputs, Analysis(self._analyse, self.rows, 0, False, self.extras), rank)

    def _rows(self) -> list[RowSet]:
        """Words stay words under --mismatches, which their own scan allows for."""
        job = self.job.part(RowOptions)
        rows = table_rows(job.part(RowOptions, mismatches=0), self.alphabet, self._sliced())
        if job.mismatches and rows[-1].patterns:
            rows[-1:] = table_rows(job.part(RowOptions, length=(), dyads=None), self.alphabet)
        for each in rows:
            if job.mismatches and each.families is not None:
                most, cure = limits.WORDS_WITH_MISMATCHES, "ask for shorter words, or leave out --mismatches"
                limits.check_power("words", self.alphabet.size, each.families.length, most, cure)
        return rows

    def _sliced(self) -> dict[int, WordSet]:
        job, alphabet = self.job, self.alphabet
        is_filtered = job.min_count or (job.top, job.max_pvalue, job.max_qvalue) != (None, None, None)
        if not is_filtered or job.mismatches or job.plot:
            return {}
        lengths = [each for each in range(limits.LONG_WORD) if _ALWAYS_WHOLE < alphabet.size**each <= limits.WORDS]
        both = on_both_strands(job, alphabet)
        return {
            length: _SlicedWords(partial(word_slices, alphabet, length, both, job.skew))
            for length in lengths
            if length in job.length
        }

    def _analyse(self, stream: Stream) -> Scores:
        return self._scores(self._letters(stream), stream)

    def _scores(self, letters: Letters, stream: Stream) -> Scores:
        score = self._scorer(letters, stream)
        later = {number: each.later() for number, each in enumerate(self.rows) if isinstance(each, _SlicedWords)}
        if not (later or self.rows[1:]):
            return score(self.rows[0])
        from spatt.analysis.pipeline.sifting import sifted

        return sifted(self.job, self.rows, [_UNCOUNTED] * len(self.rows), later, lambda _, piece: score(piece.rows))

    def _letters(self, stream: Stream) -> Letters:
        letters = read_letters(stream.blocks)
        if letters.codes.min() >= self.alphabet.size:
            raise NothingUsable(f"the sequences have no letter of {self.alphabet.name}")
        return letters

    @abstractmethod
    def _scorer(self, letters: Letters, stream: Stream) -> _Scorer:
        """What judges a set of rows in these letters."""

    def _stage(self, stream: Stream) -> progress.Stage | None:
        total = sum(each.size + each.unlisted for each in self.rows)
        return progress.begin("compare", total, "row") if stream.is_whole_input else None

    def _longest_piece(self, letters: Letters) -> tuple[int, list[str]]:
        """The length beyond which records are cut, and any warning. A record's parts are alike, so few are cut."""
        if self.job.piece_size:
            return self.job.piece_size, []
        lengths = letters.lengths.astype(float)
        asks_for_parts = self.job.leading is not None or self.job.window or self.job.by == "record"
        if asks_for_parts or lengths.max() <= LONGEST_PIECE:
            return LONGEST_PIECE, []
        if are_few(letters):
            return LONGEST_PIECE, [
                f"the records are too few to test whole, so their parts of {LONGEST_PIECE:,} letters count as "
                "independent, which overstates words of long repeats; see if a result holds at a larger --piece-size"
            ]
        scarce = (
            "long records are kept whole, and so few of them can show little; if their parts are independent, "
            f"--piece-size {LONGEST_PIECE} has more power"
        )
        return int(lengths.max()), [scarce] * bool(lengths.sum() ** 2 < _MANY_RECORDS * (lengths @ lengths))

    def _log_odds(self, words: Floats | None, rows: RowSet, threads: int) -> Floats | None:
        """Under -m, given the two sides' counts of words."""
        if words is None or not rows.size:
            return None
        from spatt.comparison.odds import log_odds

        if isinstance(rows, WordSet) and self.job.mismatches:
            rows = with_mismatches(rows, self.job.mismatches)
        order, counts = self.job.order, np.zeros(rows.size, np.int64)
        odds = log_odds(
            words, self.alphabet, rows.span, lambda null: rows.laws({order: null}, order, counts, threads, False)
        )
        if np.isnan(odds).any():
            label = rows.patterns[int(np.isnan(odds).argmax())].label if rows.patterns else "a dyad"
            raise LimitError(f"{label!r} is too complex for its odds under -m {order}; leave it out, or -m")
        return odds

    def _table(self, rows: RowSet, found: Verdicts, concerns: Sequence[str], **extras: Ints) -> Scores:
        failures = [LimitError("a row's tail could not be computed to full accuracy")]
        return plain_counts([rows], [found.observed])._replace(
            expected=found.expected,
            log_pvalue=found.log_pvalue,
            over=found.over,
            order=np.full(len(found.over), self.job.order, np.int8),
            extras={"other": found.other, **extras},
            failures=failures * bool(np.isnan(found.log_pvalue).any()),
            concerns=concerns,
        )

    def _groups(self, rows: RowSet, kinds: Sequence[int]) -> tuple[list[PatternSet], Ints]:
        """The patterns of each kind, and each row's place among them all."""
        places = [np.flatnonzero(np.equal(kinds, kind)) for kind in sorted(set(kinds))]
        groups = [PatternSet([rows.patterns[place] for place in own.tolist()], self.alphabet.size) for own in places]
        return groups, np.concatenate(places).argsort()


class ControlTest(_Test):
    def __init__(self, job: CompareJob) -> None:
        super().__init__(job)
        if job.match == "gc" and not gc_codes(self.alphabet):
            raise UsageError(f"--match gc needs nucleotides, and {self.alphabet.name} has no GC; use --match none")
        if any(map(is_rest, job.control)) and job.by == "file" and self.inputs.sources[1:]:
            raise UsageError("--control rest cannot be combined with --by file: run each file by itself")
        self._control = read_control(self.inputs, job.control)

    def _scorer(self, letters: Letters, stream: Stream) -> _Scorer:
        job, stage = self.job, self._stage(stream)
        longest, concerns = self._longest_piece(letters)

        @cache
        def design(whole: bool) -> tuple[Matched, Floats | None]:
            matched = match(letters, self._control, self.alphabet, job.match != "none", whole, longest)
            if stream.is_whole_input:
                controls, strata = len(matched.strata) - matched.inputs, matched.strata.max() + 1
                logger.info(f"pieces: {matched.inputs:,} of the input, {controls:,} of the control; strata: {strata:,}")
            if (share := matched.matched_share()) < WELL_MATCHED:
                concerns.append(unmatched(share, job.match != "none" and bool(gc_codes(self.alphabet)), whole))
                if longest > LONGEST_PIECE and not (whole or job.piece_size):
                    concerns[-1] += f", or --piece-size {LONGEST_PIECE} if the parts of long records are independent"
            if job.order < 0:
                return matched, None
            from spatt.comparison.odds import matched_words

            return matched, matched_words(matched, self.alphabet, job.order + 1)

        def test(rows: RowSet, counted: Words | Patterns, whole: bool) -> Verdicts:
            matched, words = design(whole)
            odds = self._log_odds(words, rows, stream.threads)
            found = against_control(
                matched,
                counted,
                presence=job.presence,
                tail=job.tail,
                log_odds=odds,
                threads=stream.threads,
                stage=stage,
            )
            if job.presence and matched.pieces.lengths[: matched.inputs].sum() < letters.lengths.sum():
                untrimmed = counted.hits(letters, cut_records(letters, longest), stream.threads)
                return found.with_observed(np.concatenate([np.diff(hits.bounds) for hits in untrimmed]))
            return found

        def score(rows: RowSet) -> Scores:
            if rows.families is not None:
                return self._table(rows, test(rows, Words(rows.families, job.mismatches), False), concerns)
            # A piece that is cut from a record has neither its start nor its end.
            groups, order = self._groups(rows, [each.is_anchored for each in rows.patterns])
            parts = [
                test(own, Patterns(own.patterns, self.alphabet.size), own.patterns[0].is_anchored) for own in groups
            ]
            return self._table(rows, joined(parts).take(order), concerns)

        return score


class SkewTest(_Test):
    def __init__(self, job: CompareJob) -> None:
        if job.both_strands:
            raise UsageError("--skew cannot be combined with -b: it sets one strand against the other; leave out -b")
        if job.tail != "both" and (job.length or job.dyads):
            raise UsageError(
                f"--skew cannot be combined with --{job.tail} for all words: each row is in excess on one strand and "
                f"lacking on the other; leave out --{job.tail}"
            )
        super().__init__(job)

    def _rows(self) -> list[RowSet]:
        """A word stands for itself and its reverse complement, which comes later in the alphabet."""
        if self.alphabet.complement is None:
            name = self.alphabet.name
            raise UsageError(f"--skew needs an alphabet with a complement, such as dna; {name} has none: use --control")
        job, rows = self.job, list[RowSet]()
        for each in super()._rows():
            if each.families is None:
                rows.append(PatternSet(typed_patterns(job, self.alphabet), self.alphabet.size) if job.enzymes else each)
                continue
            if isinstance(each, _SlicedWords):
                rows.append(each)
                continue
            partners = reverse_complements(self.alphabet, each.families.length)
            words = np.flatnonzero(np.arange(len(partners)) < partners)
            if not len(words):
                raise UsageError(f"--skew has no row: in {self.alphabet.name} each such word is its own partner")
            rows.append(_labelled(each.families._replace(words=words, partners=None)))
        return rows

    def _scorer(self, letters: Letters, stream: Stream) -> _Scorer:
        job, alphabet, words, stage = self.job, self.alphabet, None, self._stage(stream)
        longest, concerns = self._longest_piece(letters)
        if job.order >= 0:
            from spatt.comparison.odds import strand_words

            words = strand_words(letters, alphabet, job.order + 1)
        test = partial(
            against_other_strand,
            letters,
            longest=longest,
            presence=job.presence,
            tail=job.tail,
            threads=stream.threads,
            stage=stage,
        )

        def score(rows: RowSet) -> Scores:
            odds = self._log_odds(words, rows, stream.threads)
            if (families := rows.families) is None:
                lanes = [each for own in rows.patterns for each in (own, own.reverse_complement(alphabet))]
                return self._table(rows, test(Patterns(lanes, alphabet.size), log_odds=odds), concerns)
            partners = partners_of(families, families.words)
            found = test(Words(families._replace(partners=partners), job.mismatches, True), log_odds=odds)
            if job.matrix is not None:  # whose columns must be the same words in every unit
                return self._table(rows, found, concerns)
            in_excess = families._replace(words=np.where(found.over, families.words, partners))
            return self._table(_labelled(in_excess), _in_excess(found), concerns)

        return score


class ZoneTest(_Test):
    extras = ("other", "zone")

    def __init__(self, job: CompareJob) -> None:
        self._zone = parse_zone(job.zone or "")
        if job.order >= 0:
            raise UsageError("--zone cannot be combined with -m: a record is its own control; leave out -m")
        if job.piece_size:
            raise UsageError("--zone cannot be combined with --piece-size: it rotates whole records; leave that out")
        if job.by == "record" or job.window:
            option = "--window" if job.window else "--by record"
            raise UsageError(f"--zone cannot be combined with {option}: it needs many records; use --by file")
        if job.plot is not None and job.has_units:
            raise UsageError("--plot cannot be combined with --by: it draws one set; run each file by itself")
        super().__init__(job)
        refuse_overwrite([job.plot], [*self.inputs.sources, *job.paths(written=False)])
        if (size := self._zone.size) is not None and size < (span := max(each.span for each in self.rows)):
            raise UsageError(f"a zone of {size} letters cannot hold a match of {span}; give a size of {span} or more")

    def _analyse(self, stream: Stream) -> Scores:
        if self.job.plot is None:
            return super()._analyse(stream)
        from spatt.report.canvas import canvas

        with canvas(self.job.plot) as figure:
            letters = self._letters(stream)
            self._draw(figure, letters, scores := self._scores(letters, stream))
        return scores

    def _draw(self, figure: "Figure", letters: Letters, scores: Scores) -> None:
        from spatt.report.zones import BEST_ROWS, profiles

        best = chosen_rows(scores, Selection(self.job.tail, top=BEST_ROWS))
        firsts, named = np.cumsum([0, *(each.size for each in self.rows)]), []
        for row, label in zip(best.tolist(), label_text(scores.labels, best).strings(), strict=True):
            which = int(firsts.searchsorted(row, "right")) - 1
            rows, at = self.rows[which], row - firsts[which]
            counted: Words | Patterns = Patterns(rows.patterns[at : at + 1], self.alphabet.size)
            if rows.families is not None:
                counted = Words(rows.families.take(slice(at, at + 1)), self.job.mismatches)
            name = (scores.names and scores.names[row]) or label
            named.append((name, profile(letters, counted, self._zone, int(scores.extras["zone"][row]))))
        profiles(figure, self._zone.anchor, named)

    def _scorer(self, letters: Letters, stream: Stream) -> _Scorer:
        job, stage = self.job, self._stage(stream)
        test = partial(
            against_rest, letters, zone=self._zone, presence=job.presence, tail=job.tail, threads=stream.threads
        )
        concerns = []
        if (size := self._zone.size) is not None and size >= letters.lengths.max():
            concerns.append(
                f"a zone of {size:,} letters covers every record, so there is no rest to compare; give a smaller size"
            )

        def score(rows: RowSet) -> Scores:
            if rows.families is not None:
                found, sizes = test(Words(rows.families, job.mismatches), stage=stage)
            else:
                groups, order = self._groups(rows, [each.longest for each in rows.patterns])
                parts = [test(Patterns(own.patterns, self.alphabet.size), stage=stage) for own in groups]
                found = joined(each for each, _ in parts).take(order)
                sizes = np.concatenate([best for _, best in parts])[order]
            return self._table(rows, found, concerns, zone=sizes)

        return score


def _in_excess(found: Verdicts) -> Verdicts:
    """The rows that fall short, as seen from the other strand."""
    over, total = found.over, found.observed + found.other
    observed = np.where(over, found.observed, found.other)
    expected = np.where(over, found.expected, total - found.expected)
    return Verdicts(observed, total - observed, expected, found.log_pvalue, np.ones_like(over))


def _labelled(families: WordFamilies) -> WordSet:
    """Dyads need their labels spelled out."""
    labels = [families.pattern(row).label for row in range(len(families.words))] if families.gap else None
    return WordSet(families, labels)
