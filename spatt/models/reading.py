"""What -U reads: a file in any of the three formats."""

import re

from spatt.errors import DataError
from spatt.files import FilePath, label, read_lines
from spatt.models.markov import MarkovChain
from spatt.models.tables import LineError, read_meme, read_spatt
from spatt.sequences.alphabet import Alphabet


def read_model(path: FilePath, alphabet: Alphabet, order: int | None = None) -> MarkovChain:
    """`order` chooses among those that a MEME background holds."""
    numbered = ((number, _fields(text)) for number, text in read_lines(path))
    lines = [line for line in numbered if line[1]]
    if not lines:
        raise DataError(f"{label(path)}: there is no model in this file; `spatt model --save` writes one")
    try:
        first = lines[0][1][0]
        if first.startswith(">"):
            raise LineError(lines[0][0], "this is FASTA; fit a model on it with --background")
        is_meme = first[0].isalpha()
        chain = MarkovChain(read_meme(lines, alphabet, order) if is_meme else read_spatt(lines, alphabet))
        chain.recurrence()
    except DataError as error:
        raise DataError(f"{label(path)}{',' if isinstance(error, LineError) else ':'} {error}") from None
    return chain


def _fields(text: str) -> list[str]:
    text = "" if text.lstrip().startswith(";") else text.partition("#")[0]
    has_decimal_commas = "." not in text and re.search(r"\d,\d+[\s;]+\d", text)
    return re.findall(r"[^\s;:]+" if has_decimal_commas else r"[^\s;:,]+", text)
