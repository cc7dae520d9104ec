"""The table as SPatt 1.2.2 lays it out, to be written without a header."""

import re
from collections.abc import Sequence

from spatt.patterns.families import WordFamilies
from spatt.report.corrections import signed_scores
from spatt.report.groups import group_heads
from spatt.report.ranking import Selection, chosen_rows
from spatt.report.scores import Scores
from spatt.report.table import DECIMALS, INTEGER, VERBATIM, Column, Table, column
from spatt.report.text import label_text
from spatt.sequences.alphabet import Alphabet

_BEFORE_SCORE = {"sd": "%.2f", "overlap": "%.2e"}


def spatt_layout(
    scores: Scores,
    selection: Selection,
    alphabet: Alphabet,
    both_strands: bool,
    zscore: bool = False,
    per_letters: int | None = None,
) -> Table:
    """Pattern, count, expected count, `sd` or `overlap`, and score; then what options that SPatt lacks add.

    With `zscore`, z takes the score's place. With `per_letters`, which wins, the score is divided by that number.
    """
    rows = chosen_rows(scores, selection)
    labels = [_relabel(group, both_strands) for group in scores.labels]
    patterns = Column(label_text(labels, rows, pair_palindromes=True), VERBATIM)
    columns = {"pattern": patterns, "observed": column(scores.observed[rows], INTEGER)}
    if scores.log_pvalue is None or scores.expected is None or scores.over is None:
        return Table(columns)
    columns["expected"] = column(scores.expected[rows], "%.2f")
    for name, format in _BEFORE_SCORE.items():
        if name in scores.extras:
            columns[name] = column(scores.extras[name][rows], format)
    score = signed_scores(scores.log_pvalue[rows], scores.over[rows])
    if per_letters is not None:
        columns["score"] = column(score / max(per_letters, 1), "%.6e")
    elif zscore:
        columns["z"] = column(scores.extras["z"][rows], DECIMALS)
    else:
        columns["score"] = column(score, DECIMALS)
    if "score_sd" in scores.extras:
        columns["score_sd"] = column(scores.extras["score_sd"][rows], DECIMALS)
    if selection.group:
        columns["group"] = patterns.take(group_heads(scores, rows, alphabet, both_strands))
    return Table(columns)


def _relabel(group: WordFamilies | Sequence[str], both_strands: bool) -> WordFamilies | Sequence[str]:
    if isinstance(group, WordFamilies):
        return group._replace(alphabet=group.alphabet._replace(letters=_letters(group.alphabet)))
    return [f"{pattern}|{{rc}}" for pattern in group] if both_strands else group


def _letters(alphabet: Alphabet) -> str:
    """A descriptor's group prints as its last letter, and in lower case unless it has both cases or a digit."""
    if alphabet.name.lower() in ("dna", "rna", "protein"):
        return alphabet.letters.lower()
    descriptor = alphabet.name.partition(":")[0]
    letters = re.sub(r"\[\w*(\w)\]", r"\1", descriptor)
    return letters.lower() if re.fullmatch(r"[A-Z\[\]]+", descriptor) else letters
