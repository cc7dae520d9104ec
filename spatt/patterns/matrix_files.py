"""Files of weight matrices, in the formats of MEME, TRANSFAC, JASPAR and HOMER."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from spatt.errors import DataError, LimitError
from spatt.io.files import FilePath, label
from spatt.patterns.weights import BASES, WeightMatrix

_UNSTATED_SITES = 20  # behind frequencies that come with no number of sites, as in MEME's format
_MOST_COLUMNS = 500  # a bound: the chance of one uniform word must stay a float
_ROUNDING = 0.02  # a bound: four frequencies with two decimals add up to within this of 1
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_MEME = re.compile(r"MEME version\b|letter-probability matrix", re.IGNORECASE)
_TRANSFAC_HEAD = re.compile(r"P(?:[0O]|os)(?:\s+[A-Za-z]){4,}$")
_TRANSFAC_ROW = re.compile(rf"(\d+)((?:\s+{_NUMBER})+)(?:\s+[A-Za-z])?$")
_HOMER_TITLE = re.compile(rf"(\S+)(?:\t([^\t]*)\t| +(\S+) +){_NUMBER}(?:\s|$)")  # consensus, name, threshold
_ROW = re.compile(r"(?:([A-Za-z])(?=[\s:|\[]))?[\s:|]*(\[?)([^\[\]]*)(\]?)$")
_FIRST_ROW = re.compile(rf"(?:[ACGTUacgtu][\s:|\[]+|\[\s*)?{_NUMBER}(?:\s|\]|$)")


class _Line(NamedTuple):
    number: int
    text: str


def matrices_in(path: FilePath, lines: Sequence[tuple[int, str]]) -> list[WeightMatrix]:
    """Those in a file's numbered lines; none if it is some other kind of file."""
    kept = [_Line(number, text) for number, line in lines if (text := line.strip()) and text[0] not in "#;"]
    reader = _Reader(path)
    if any(_MEME.match(line.text) for line in kept):
        found = list(reader.meme(kept))
    elif any(_TRANSFAC_HEAD.match(line.text) for line in kept):
        found = list(reader.transfac(_entries(kept, "//")))
    elif kept[1:] and re.match(r"DE\s", kept[0].text) and _TRANSFAC_ROW.match(kept[1].text):
        found = list(reader.transfac(_entries(kept, r"DE\s")))  # STAMP leaves out the lines P0 and //
    elif kept[1:] and _FIRST_ROW.match(kept[1].text) and (kept[0].text[0] == ">" or _is_bare(kept)):
        found = list(reader.headed_rows(kept))
    else:
        return []
    if not found:
        raise DataError(f"{label(path)}: there is no matrix in it")
    return found


def _is_bare(lines: list[_Line]) -> bool:
    """A list of one-letter patterns with numbers for names is not."""
    return _FIRST_ROW.match(lines[0].text) is not None and len(re.findall(_NUMBER, lines[0].text)) > 1


def _entries(lines: list[_Line], opening: str) -> Iterator[list[_Line]]:
    """The lines, cut before each that opens an entry."""
    cuts = [index for index, line in enumerate(lines) if index and re.match(opening, line.text)]
    for start, stop in zip([0, *cuts], [*cuts, len(lines)], strict=True):
        yield lines[start:stop]


class _Reader:
    def __init__(self, path: FilePath) -> None:
        self.path = path
        self.stem = re.sub(r"(?:\.[A-Za-z]\w*){1,2}$", "", PurePath(label(path)).name) or "matrix"

    def error(self, line: _Line, cause: str) -> DataError:
        return DataError(f"{label(self.path)}, line {line.number}: {cause}")

    def meme(self, lines: list[_Line]) -> Iterator[WeightMatrix]:
        for head, *body in _entries(lines, r"MOTIF\s"):
            tables = [index for index, line in enumerate(body) if line.text.startswith("letter-probability")]
            if not re.match(r"MOTIF\s", head.text):
                if tables:
                    raise self.error(body[tables[0]], "this matrix has no line MOTIF before it")
                continue
            if len(tables) != 1:
                raise self.error(head, f"this motif needs one letter-probability matrix, and has {len(tables)}")
            title, *rest = body[tables[0] :]
            stop = next((index for index, line in enumerate(rest) if not re.match(_NUMBER, line.text)), len(rest))
            rows = np.array([self.four_numbers(line, line.text) for line in rest[:stop]]).reshape(-1, 4)
            stated = {key: float(value) for key, value in re.findall(rf"(\w+)\s*=\s*({_NUMBER})", title.text)}
            if stated.get("w", len(rows)) != len(rows):
                raise self.error(title, f"{stated['w']:g} rows are announced, but {len(rows)} follow")
            for line, total in zip(rest, rows.sum(axis=1), strict=False):
                if abs(total - 1) > 1.001 * _ROUNDING:
                    raise self.error(line, f"these probabilities add up to {total:g}, not to 1")
            sites = stated["nsites"] if 0 < stated.get("nsites", 0) < math.inf else _UNSTATED_SITES
            _, identifier, *name = re.sub(r"\s+width\s*=.*", "", head.text).split(maxsplit=2)
            yield self.matrix(head, identifier, "".join(name), rows / rows.sum(axis=1, keepdims=True) * sites)

    def transfac(self, entries: Iterator[list[_Line]]) -> Iterator[WeightMatrix]:
        for entry in entries:
            fields: dict[str, str] = {}
            bases, rows, previous = "", [], None
            for line in entry:
                if _TRANSFAC_HEAD.match(line.text):
                    if bases:
                        raise self.error(line, "a second matrix begins, with no line // after the first")
                    bases = "".join(line.text.split()[1:])
                elif line.text[0].isdigit():
                    if not (row := _TRANSFAC_ROW.match(line.text)):
                        raise self.error(line, "a row of a matrix is its position, then four counts")
                    if previous is not None and int(row[1]) != previous + 1:
                        raise self.error(line, f"position {int(row[1])} follows position {previous}")
                    previous = int(row[1])
                    rows.append(self.four_numbers(line, row[2]))
                else:
                    fields.setdefault(line.text[:2], line.text[2:].strip())
            names = [fields[key] for key in ("AC", "ID", "NA") if fields.get(key)] or fields.get("DE", "").split()[:2]
            if bases or rows or "AC" in fields:
                counts = np.array(rows).reshape(-1, 4)[:, self.order(entry[0], bases or BASES)]
                yield self.matrix(entry[0], names[0] if names else "", names[-1] if names[1:] else "", _counted(counts))

    def headed_rows(self, lines: list[_Line]) -> Iterator[WeightMatrix]:
        """After a line `>ID name`, JASPAR has a row for each base, and HOMER one for each position."""
        for entry in _entries(lines, ">"):
            head, is_named = entry[0], entry[0].text[0] == ">"
            title, body = head.text[1:].strip() if is_named else "", entry[is_named:]
            bases, rows = "", []
            for line in body:
                if not (row := _ROW.match(line.text)) or bool(row[2]) != bool(row[4]):
                    raise self.error(line, "this is no whole row of a matrix; is the file cut short?")
                bases += row[1] or ""
                rows.append(self.numbers(line, row[3]))
                if len(rows[-1]) != len(rows[0]):
                    raise self.error(line, f"this row has {len(rows[-1])} numbers, and the first has {len(rows[0])}")
            counts = np.array(rows, ndmin=2)
            homer = _HOMER_TITLE.match(title) if counts.shape[1] == 4 and not bases else None
            is_upright = counts.shape[1] == 4 and (len(rows) != 4 or homer or _are_frequencies(counts))
            if bases or not is_upright:
                if len(rows) != 4:
                    raise self.error(head, f"this matrix has {len(rows)} rows; it needs one for each of A, C, G and T")
                counts = counts[self.order(head, bases or BASES)].T
            identifier, *name = homer.groups("") if homer else title.split(maxsplit=1) or [""]
            yield self.matrix(head, identifier, "".join(name), _counted(counts))

    def numbers(self, line: _Line, text: str) -> list[float]:
        cells = text.split()
        if not re.fullmatch(rf"(?:{_NUMBER} )*", " ".join([*cells, ""])):
            wrong = next(cell for cell in cells if not re.fullmatch(_NUMBER, cell))
            raise self.error(line, f"{wrong!r} is not a number such as 12 or 0.25")
        numbers = list(map(float, cells))
        if not all(0 <= number < 1e15 for number in numbers):
            raise self.error(line, "a number is negative or huge; give counts or frequencies, not log-odds scores")
        return numbers

    def four_numbers(self, line: _Line, text: str) -> list[float]:
        if len(numbers := self.numbers(line, text)) != 4:
            raise self.error(line, f"this row has {len(numbers)} numbers; only matrices of the four bases are read")
        return numbers

    def order(self, line: _Line, letters: str) -> list[int]:
        bases = letters.upper().replace("U", "T")
        if sorted(bases) != list(BASES):
            raise self.error(line, f"this matrix is of {letters}; only matrices of the four bases are read")
        return [bases.index(base) for base in BASES]

    def matrix(self, line: _Line, identifier: str, name: str, counts: np.ndarray) -> WeightMatrix:
        if not counts.any():
            raise self.error(line, "this matrix has no counts")
        if len(counts) > _MOST_COLUMNS:
            place = f"{label(self.path)}, line {line.number}"
            raise LimitError(f"{place}: this matrix has more columns than the limit of {_MOST_COLUMNS}")
        return WeightMatrix(identifier or self.stem, name.strip() or None, counts)


def _counted(columns: np.ndarray) -> np.ndarray:
    return columns * _UNSTATED_SITES if _are_frequencies(columns) else columns


def _are_frequencies(rows: np.ndarray) -> bool:
    return bool((abs(rows.sum(axis=1) - 1) <= 1.001 * _ROUNDING).all())
