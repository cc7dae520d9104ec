"""A score for each letter."""

import math
import warnings
from collections.abc import Mapping

import numpy as np

from spatt.arrays import Floats
from spatt.errors import DataError, SpattWarning, UsageError
from spatt.io.delimited import finite_number, number_in, read_rows
from spatt.io.files import FilePath, label
from spatt.sequences.alphabet import Alphabet

# Kyte and Doolittle (1982), J. Mol. Biol. 157:105
KYTE_DOOLITTLE = {
    "A": 1.8, "C": 2.5, "D": -3.5, "E": -3.5, "F": 2.8, "G": -0.4, "H": -3.2, "I": 4.5, "K": -3.9, "L": 3.8,
    "M": 1.9, "N": -3.5, "P": -1.6, "Q": -3.5, "R": -4.5, "S": -0.8, "T": -0.7, "V": 4.2, "W": -0.9, "Y": -1.3,
}  # fmt: skip


def read_scale(path: FilePath) -> dict[str, float]:
    """A letter and its score on each line, perhaps under a header."""
    scale: dict[str, float] = {}
    for index, (line, cells) in enumerate(read_rows(path)):
        fields = " ".join(cells).partition("#")[0].replace(":", " ").replace("=", " ").split()
        if not fields or (index == 0 and len(fields[0]) > 1 and number_in(fields[-1]) is None):
            continue
        where = f"{label(path)}, line {line}"
        if len(fields) != 2 or len(fields[0]) != 1:
            raise DataError(f"{where}: a scale has one letter and its score on each line, such as `A 1.8`")
        letter, score = fields[0], finite_number(fields[1], path, line)
        if math.isnan(score):
            raise DataError(f"{where}: the score of {letter} is missing; give a number")
        if scale.setdefault(letter, score) != score:
            raise DataError(f"{where}: {letter} has another score above; give it once")
    return scale


def letter_scores(scale: Mapping[str, float], name: str, alphabet: Alphabet) -> Floats:
    """By the letters' codes. Each letter of the alphabet needs one score."""
    scores = np.full(alphabet.size, np.nan)
    foreign = ""
    for letter, score in scale.items():
        code = alphabet.code(letter) if len(letter) == 1 else None
        if not math.isfinite(score):
            raise DataError(f"{name}: the score of {letter} is {score}; give a finite number")
        if code is None:
            foreign += letter
        elif np.isnan(scores[code]) or scores[code] == score:
            scores[code] = score
        else:
            raise DataError(
                f"{name}: two scores for {letter}, as {alphabet.name} reads letters; give one, or change -a"
            )
    if alphabet.is_nucleotide and set("EFILPQ") <= set(foreign.upper()):
        raise UsageError(f"{name} scores amino acids, and the alphabet is {alphabet.name}; use -a protein")
    if missing := [alphabet.letters[code] for code in np.flatnonzero(np.isnan(scores))]:
        raise DataError(
            f"{name}: no score for {', '.join(missing)}; give one to each letter of {alphabet.name}, or check -a"
        )
    if foreign:
        message = f"{name}: the scores of {', '.join(foreign)} are not used: letters outside {alphabet.name} are gaps"
        warnings.warn(message, SpattWarning, stacklevel=2)
    return scores
