"""Our own model file, which holds every kind of model exactly. docs/models.md describes it."""

import itertools
import json
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from spatt import limits
from spatt.arrays import Floats
from spatt.models.background import EndWeights
from spatt.models.fit.drift import least_values
from spatt.models.formats.tables import SIGNATURE, LineError, check_alphabet, number, probability_row, rows_text
from spatt.models.heterogeneous.layouts import Label, Partition
from spatt.models.heterogeneous.pieces import LabelledPiece, arranged
from spatt.models.model import Chain, Model, chain_of, terms_of
from spatt.models.options import GROUPINGS, KINDS
from spatt.sequences.alphabet import Alphabet

_VERSIONS = ("1", "2")  # the second adds fitted ends and the pooled chain; a model with neither is written as the first


def model_text(model: Model, alphabet: Alphabet) -> Iterator[str]:
    partition, version = model.partition, _VERSIONS[bool(model.ends or model.pooled)]
    yield f"{SIGNATURE} {version}\nalphabet {alphabet.name}\nkind {model.kind}\norder {model.order}\n"
    yield f"phases {model.phases}\ndrift {partition.drift or 0}\nparameters {model.parameters}\n"
    yield f"fit {partition.fit or 'none'}\n"
    for bound in partition.gc_bounds:
        yield f"gc-bound {bound!r}\n"
    for name, pieces in partition.pieces.of_record.items() if partition.pieces else ():
        yield from (f"piece {json.dumps([name, piece.start, piece.end, piece.label])}\n" for piece in pieces)

    def table(chain: Chain) -> Iterator[str]:
        names = _row_names(partition.drift or 0, model.phases, model.order, alphabet.letters)
        return map("{}\t{}".format, map("\t".join, names), rows_text(terms_of(chain).reshape(-1, alphabet.size)))

    for index, (label, chain) in enumerate(zip(model.labels, model.chains, strict=True)):
        yield f"table {json.dumps(label)}\n"
        yield from table(chain)
        if model.ends:
            yield "ends\n"
            names = ("\t".join(name[1:]) for name in _row_names(0, model.phases, max(model.order, 1), alphabet.letters))
            yield from map(
                "{}\t{}".format, names, rows_text(np.dstack(model.ends[index]).reshape(-1, alphabet.size + 2))
            )
    if model.pooled is not None:
        yield "pooled\n"
        yield from table(model.pooled)
    yield "end\n"


def _row_names(drift: int, phases: int, order: int, letters: str) -> Iterator[list[str]]:
    for term, phase in itertools.product(range(drift + 1), range(1, phases + 1)):
        for context in itertools.product(letters, repeat=max(order, 0)):
            yield [str(term), str(phase), "".join(context) or "-"]


class _ModelLines:
    """Lines that must come in a set order."""

    def __init__(self, lines: list[tuple[int, str]]) -> None:
        self._left = lines[::-1]
        self.number = 0

    def error(self, cause: str) -> LineError:
        return LineError(self.number, cause)

    def comes(self, key: str) -> bool:
        return bool(self._left) and self._left[-1][1].split()[0] == key

    def next(self) -> str:
        if not self._left:
            raise self.error("the file stops before its line 'end'; it was cut short, so save it again")
        self.number, text = self._left.pop()
        return text

    def value(self, key: str) -> str:
        found, *rest = self.next().split(maxsplit=1)
        if found != key:
            raise self.error(f"{key!r} should come here, not {found[:30]!r}")
        return "".join(rest).strip()

    def choice(self, key: str, choices: tuple[str, ...]) -> Any:
        if (text := self.value(key)) not in choices:
            raise self.error(f"{key} must be one of {', '.join(choices)}")
        return text

    def integer(self, key: str, least: int, most: int) -> int:
        value = number(self.value(key), self.number)
        if not (value.is_integer() and least <= value <= most):
            raise self.error(f"{key} must be a whole number from {least} to {most:,}")
        return int(value)

    def items(self, key: str, *types: type) -> list[Any]:
        try:
            items = json.loads(self.value(key))
        except (ValueError, RecursionError):
            items = None
        if not isinstance(items, list) or tuple(map(type, items)) != types:
            shape = ", ".join('"text"' if each is str else "number" for each in types)
            raise self.error(f"{key} must be followed by [{shape}]")
        return items

    def finish(self) -> None:
        self.value("end")
        if self._left:
            raise LineError(self._left[-1][0], "there is more after 'end'; a file holds one model")


def parse_model(numbered: list[tuple[int, str]], source: str, alphabet: Alphabet) -> Model:
    """From the lines that are neither blank nor comments."""
    lines = _ModelLines(numbered)
    if (version := lines.value(SIGNATURE)) not in _VERSIONS:
        raise lines.error(
            f"the format has version {version[:30]!r}, and this spatt reads up to {_VERSIONS[-1]}; upgrade it"
        )
    letters = check_alphabet(lines.value("alphabet"), alphabet, lines.number).letters
    kind = lines.choice("kind", KINDS)
    order = lines.integer("order", -1, int(math.log(limits.TRANSITIONS, alphabet.size)))
    phases = lines.integer("phases", 1, limits.PHASES)
    drift = lines.integer("drift", 0, limits.DRIFT_DEGREE)
    parameters = lines.integer("parameters", 0, 2**53)
    partition = _partition(lines, source, drift)
    tables: dict[Label, Floats] = {}
    ends: list[EndWeights] = []
    pooled = None
    while not tables or lines.comes("table"):
        group, piece = lines.items("table", str, str)
        is_numbered = partition.fit not in ("file", "gc") or (group.isascii() and group.isdigit() and len(group) < 10)
        is_unexpected = (group and not partition.fit) or (piece and not partition.pieces)
        if (group, piece) in tables or not is_numbered or is_unexpected:
            raise lines.error("the table's name is used twice, or does not suit the lines 'fit' and 'piece'")
        tables[group, piece] = _table(lines, drift, phases, order, letters, alphabet)
        if lines.comes("ends") or ends:
            if version == "1" or drift or order < 0 or partition.pieces or len(ends) < len(tables) - 1:
                raise lines.error(
                    "'ends' needs version 2, and must follow every table of a model with no drift or piece"
                )
            ends.append(_ends(lines, phases, max(order, 1), letters))
    if version != "1" and partition.fit == "gc" and lines.comes("pooled"):
        lines.value("pooled")
        pooled = chain_of(_table(lines, drift, phases, order, letters, alphabet))
    lines.finish()
    return Model(order, kind, parameters, list(map(chain_of, tables.values())), list(tables), partition, ends, pooled)


def _ends(lines: _ModelLines, phases: int, order: int, letters: str) -> EndWeights:
    lines.value("ends")
    rows = []
    for _, *name in _row_names(0, phases, order, letters):
        fields = lines.next().split()
        rows.append([number(field, lines.number) for field in fields[2:]])
        if fields[:2] != name or len(rows[-1]) != len(letters) + 2 or min(rows[-1]) < 0:
            raise lines.error(f"the row '{' '.join(name)}' should come here, with {len(letters) + 2} weights from 0 up")
    table = np.array(rows).reshape(phases, -1, len(letters) + 2)
    if not (table[..., 0].any(axis=1).all() and table[..., -1].any(axis=1).all()):
        raise lines.error("in every phase, some context must be able to begin a segment, and some to end one")
    return EndWeights(table[..., 0].copy(), table[..., 1:-1].copy(), table[..., -1].copy())


def _partition(lines: _ModelLines, source: str, drift: int) -> Partition:
    fit = lines.choice("fit", ("none", *GROUPINGS))
    bounds: list[float] = []
    while fit == "gc" and lines.comes("gc-bound"):
        bound = number(lines.value("gc-bound"), lines.number)
        if not (bounds[-1] if bounds else 0) < bound <= 1:
            raise lines.error("the bounds must rise from 0 to 1")
        bounds.append(bound)
    pieces = []
    while not drift and lines.comes("piece"):
        name, start, end, label = lines.items("piece", str, int, int, str)
        pieces.append((name, LabelledPiece(start, end, label, lines.number)))
    in_order = arranged(source, pieces) if pieces else None
    return Partition(None if fit == "none" else fit, bounds, in_order, drift or None)


def _table(lines: _ModelLines, drift: int, phases: int, order: int, letters: str, alphabet: Alphabet) -> Floats:
    rows, numbers = [], []
    for name in _row_names(drift, phases, order, letters):
        fields = lines.next().split()
        if fields[:3] != name:
            raise lines.error(f"the row that begins '{' '.join(name)}' should come here")
        if name[0] == "0":
            row = probability_row((lines.number, fields[3:]), alphabet)
            # Rows that we wrote come back to the last bit.
            row = row if abs((total := math.fsum(row)) - 1) < 1e-14 else [chance / total for chance in row]
        else:
            row = [number(field, lines.number) for field in fields[3:]]
            if len(row) != alphabet.size or max(map(abs, row)) > 2 or abs(math.fsum(row)) > 1e-12:
                raise lines.error(f"a term of the drift needs {alphabet.size} small numbers that sum to 0")
        rows.append(row)
        numbers.append(lines.number)
    terms = np.array(rows).reshape(drift + 1, phases, -1, alphabet.size)
    if len(negative := np.flatnonzero(least_values(terms).min(axis=2) < 0)):
        raise LineError(numbers[negative[0]], "with its drift, this row has a negative probability along the record")
    if order < 0 and (drift or np.ptp(terms) > 1e-12):
        raise lines.error("order -1 is for the uniform model; write order 0")
    return terms
