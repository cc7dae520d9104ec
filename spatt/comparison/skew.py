"""One strand against the other: each piece could have lain either way round."""

from spatt import progress
from spatt.arrays import Floats
from spatt.comparison.hits import Hits, Patterns, Words
from spatt.comparison.letters import Letters
from spatt.comparison.pieces import cut_records
from spatt.comparison.turns import TurnLaw
from spatt.comparison.verdicts import Verdicts, joined, judge_all, verdicts_of
from spatt.methods.judgement import Tail


def against_other_strand(
    letters: Letters,
    rows: Words | Patterns,
    *,
    presence: bool,
    longest: int,
    tail: Tail = "both",
    log_odds: Floats | None = None,
    threads: int = 1,
    stage: progress.Stage | None = None,
) -> Verdicts:
    """Each row has two lanes: its pattern, and then the reverse complement. No piece is longer than `longest`."""
    pieces = cut_records(letters, longest)._replace(by_end=True)

    def judge_part(hits: Hits, part: slice) -> Verdicts:
        return verdicts_of(
            TurnLaw(hits, len(pieces.starts), presence, None if log_odds is None else log_odds[part]), tail
        )

    return joined(judge_all(rows.hits(letters, pieces, threads), judge_part, threads, stage, lanes_to_a_row=2))
