"""What -U reads: a file in any of the three formats."""

import re

from spatt.errors import DataError
from spatt.io.files import FilePath, label, read_lines
from spatt.models.formats.tables import SIGNATURE, LineError, check_letter_order, read_meme, read_spatt
from spatt.models.markov import MarkovChain
from spatt.models.model import Model, terms_of
from spatt.sequences.alphabet import Alphabet


def read_model(path: FilePath, alphabet: Alphabet, order: int | None = None) -> Model:
    """`order` chooses among those that a MEME background holds."""
    source = label(path)
    try:
        model = _parse(list(read_lines(path)), source, alphabet, order)
    except LineError as error:
        raise DataError(f"{source}, {error}") from None
    try:
        for chain in model.chains:
            (chain if isinstance(chain, MarkovChain) else MarkovChain(terms_of(chain)[0])).recurrence()
    except DataError as error:
        raise DataError(f"{source}: {error}") from None
    return model


def _parse(numbered: list[tuple[int, str]], source: str, alphabet: Alphabet, order: int | None) -> Model:
    texts = [(number, text) for number, text in numbered if text.strip() and text.lstrip()[0] not in "#;"]
    if texts and texts[0][1].split()[0] == SIGNATURE:
        from spatt.models.formats.storage import parse_model

        return parse_model(texts, source, alphabet)
    lines = [(number, fields) for number, text in texts if (fields := _fields(text.partition("#")[0]))]
    if not lines:
        raise DataError(f"{source}: there is no model in this file; `spatt model --save` writes one")
    first = lines[0][1][0]
    if first.startswith(">"):
        raise LineError(lines[0][0], "this is FASTA; fit a model on it with --background")
    if first[0].isalpha():
        chain = MarkovChain(read_meme(lines, alphabet, order))
    else:
        check_letter_order(numbered[: lines[0][0]], alphabet)
        chain = MarkovChain(read_spatt(lines, alphabet))
    return Model(chain.order, "full", alphabet.size**chain.order * (alphabet.size - 1), [chain])


def _fields(text: str) -> list[str]:
    has_decimal_commas = "." not in text and re.search(r"\d,\d+[\s;]+\d|^\s*[A-Za-z]+[\s;]+\d+,\d", text)
    return re.findall(r"[^\s;:]+" if has_decimal_commas else r"[^\s;:,]+", text)
