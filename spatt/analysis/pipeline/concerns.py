"""Warnings that workers gather, to be given in the input's order and without flooding the screen."""

import warnings
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from spatt.errors import SpattWarning

_MOST_OF_A_KIND = 30  # about a screenful; the rest are only counted


class Concern(NamedTuple):
    text: str
    kind: str = ""  # what to call many of them; without one, the same text is said once
    category: type[SpattWarning] = SpattWarning


class Concerns:
    def __init__(self) -> None:
        self._of_kind: Counter[str] = Counter()
        self._said: set[str] = set()

    def say(self, concerns: Iterable[Concern]) -> None:
        for text, kind, category in concerns:
            self._of_kind[kind] += bool(kind)
            if text not in self._said and self._of_kind[kind] <= _MOST_OF_A_KIND:
                self._said.add(text)
                warnings.warn(text, category, stacklevel=3)

    def __enter__(self) -> "Concerns":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        for kind, number in () if error else self._of_kind.items():
            if number > _MOST_OF_A_KIND:
                warnings.warn(f"{number - _MOST_OF_A_KIND:,} more {kind}", SpattWarning, stacklevel=3)
