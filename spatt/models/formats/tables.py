"""Other programs' model files: SPatt's tables of transitions and MEME's backgrounds."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np

from spatt import __version__
from spatt.arrays import Floats
from spatt.errors import DataError, UsageError
from spatt.models.fit.estimate import normalised
from spatt.models.markov import MarkovChain
from spatt.sequences.alphabet import Alphabet, parse_alphabet
from spatt.sequences.blocks import GAP

SIGNATURE = "spatt-model"  # the first word of our own format
_UNIFORM_TRACE = 1e-12  # a bound on what the mixture moves a probability by

Line = tuple[int, list[str]]  # its number and its fields


class LineError(DataError):
    """A fault in a model file, which the caller names."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


def number(text: str, line: int) -> float:
    with suppress(ValueError):
        if math.isfinite(value := float(text)):
            return value
    raise LineError(line, f"{text[:30]!r} is not a number{'; use a decimal point' if ',' in text else ''}")


def probability(text: str, line: int) -> float:
    value = number(text, line)
    if not 0 <= value <= 1.001:
        raise LineError(line, f"{text[:30]} is not a probability; it must be from 0 to 1")
    return value


def probability_row(line: Line, alphabet: Alphabet, may_be_empty: bool = False) -> list[float]:
    """One chance for each letter, which sum to 1 but for rounding."""
    at, fields = line
    row = [probability(field, at) for field in fields]
    if len(row) != alphabet.size:
        raise LineError(at, f"{len(row)} numbers for the {alphabet.size} letters of {alphabet.name}; check -a")
    if any(row) or not may_be_empty:
        _check_sum(math.fsum(row), alphabet, at, "the row sums")
    return row


def _check_sum(total: float, alphabet: Alphabet, line: int, subject: str) -> None:
    # As much as rounding each letter's chance to two decimals can do.
    if abs(total - 1) > min(0.005 * alphabet.size, 0.05) + 1e-9:
        raise LineError(line, f"{subject} to {total:.6g}; probabilities must sum to 1")


def check_alphabet(name: str, alphabet: Alphabet, line: int) -> Alphabet:
    """The alphabet that a file names, which must have the letters of the run's, in the same order."""
    try:
        own = parse_alphabet(name)
    except UsageError as error:
        raise LineError(line, str(error)) from None
    shared = [(one, other) for one, other in zip(own.codes, alphabet.codes, strict=True) if GAP not in (one, other)]
    if own.size != alphabet.size or set(shared) != {(code, code) for code in range(own.size)}:
        raise LineError(line, f"the model is for the alphabet {name}, not {alphabet.name}; give -a '{name}'")
    return own


def check_letter_order(comments: Iterable[tuple[int, str]], alphabet: Alphabet) -> None:
    """SPatt's files name their alphabet in a comment."""
    for at, text in comments:
        if found := re.fullmatch(r"\s*# alphabet = \{([][A-Za-z0-9]+)(?::.*)?\}\s*", text):
            check_alphabet(found[1], alphabet, at)


def read_spatt(lines: Sequence[Line], alphabet: Alphabet) -> Floats:
    """A row for each context, in the alphabet's order. SPatt writes zeros for a context that it never saw."""
    table = np.array([probability_row(line, alphabet, may_be_empty=True) for line in lines])
    order = round(math.log(len(table), alphabet.size))
    if alphabet.size**order != len(table):
        cause = f"the file ends after {len(table):,} rows, but order {order} needs {alphabet.size**order:,}"
        raise LineError(lines[-1][0], cause)
    needed = table.reshape(alphabet.size, -1).any(axis=0) | ~table.any()
    if len(empty := np.flatnonzero(needed & ~table.any(axis=1))):
        raise LineError(lines[empty[0]][0], "the row sums to 0, yet the chain can come to it; it must sum to 1")
    return normalised(table[None])


def read_meme(lines: Iterable[Line], alphabet: Alphabet, order: int | None) -> Floats:
    """A word and its probability on each line. The longest words give the model, unless `order` asks for less."""
    chances: dict[int, dict[int, float]] = {}
    last_line = {}
    for at, fields in lines:
        if len(fields) != 2:
            raise LineError(at, "a MEME background has a word and its probability on each line")
        word, code = fields[0][:64], 0
        for character in word:
            if (letter := alphabet.code(character)) is None:
                raise LineError(at, f"{word!r} is neither a number nor a word of {alphabet.name}; check -a")
            code = code * alphabet.size + letter
        if code in chances.setdefault(len(word), {}):
            raise LineError(at, f"{word} is there twice; give it once, or check -a")
        chances[len(word)][code] = probability(fields[1], at)
        last_line[len(word)] = at
    for length, words in chances.items():
        if len(words) != alphabet.size**length:
            cause = f"only {len(words):,} of the {alphabet.size**length:,} {length}-letter words of {alphabet.name}"
            raise LineError(last_line[length], f"{cause} are there; give them all, or check -a")
        _check_sum(math.fsum(words.values()), alphabet, last_line[length], f"the {length}-letter words sum")
    words = chances[order + 1 if order is not None and order + 1 in chances else max(chances)]
    return normalised(np.array([words[code] for code in range(len(words))]).reshape(1, -1, alphabet.size))


def transitions_text(chain: MarkovChain, alphabet: Alphabet) -> Iterator[str]:
    """What -M writes."""
    yield _heading("transitions, a row for each context", chain, alphabet)
    yield from rows_text(chain.transitions[0])


def stationary_text(chain: MarkovChain, alphabet: Alphabet) -> Iterator[str]:
    """What -S writes: the law of a context, or of a letter at order 0."""
    yield _heading("stationary law", chain, alphabet)
    yield from rows_text(chain.word_probabilities(max(chain.order, 1)).T)


def meme_text(chain: MarkovChain, alphabet: Alphabet) -> Iterator[str]:
    """MEME takes no probability of 0, so a chain that has one is mixed with a trace of the uniform one."""
    _refuse_phases(chain)
    trace = 0 if chain.word_probabilities(chain.order + 1).all() else _UNIFORM_TRACE
    for length in range(1, chain.order + 2):
        yield f"# order {length - 1}\n"
        words = map("".join, itertools.product(alphabet.letters, repeat=length))
        chances = (1 - trace) * chain.word_probabilities(length)[0] + trace / alphabet.size**length
        yield from map("{} {!r}\n".format, words, chances.tolist())


def rows_text(rows: Floats) -> Iterator[str]:
    """Each number with the digits that give it back exactly."""
    for row in rows:
        yield "\t".join(map(repr, row.tolist())) + "\n"


def _heading(content: str, chain: MarkovChain, alphabet: Alphabet) -> str:
    _refuse_phases(chain)
    return f"# spatt {__version__}: {content}\n# alphabet = {{{alphabet.letters}}}\n# order = {chain.order}\n"


def _refuse_phases(chain: MarkovChain) -> None:
    if chain.phases > 1:
        raise UsageError("SPatt's and MEME's formats hold one table and no phases; use `spatt model --save` alone")
