"""The ways of counting."""

from typing import NamedTuple


class Rules(NamedTuple):
    renewal: bool = False  # skip an occurrence that overlaps the last one counted
    presence: bool = False  # count records with an occurrence
    circular: bool = False
    phases: int = 1
    phase: int | None = None  # count only the occurrences that end in it; from 0
