"""A pattern: a union of branches, each a row of letter sets. A weight matrix has a branch for each of its sites."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

from spatt.sequences.alphabet import Alphabet

if TYPE_CHECKING:
    from spatt.patterns.weights import Sites


class Position(NamedTuple):
    letters: int  # bit c is set if the letter with code c matches
    optional: bool = False


class Branch(NamedTuple):
    positions: tuple[Position, ...]
    opens_record: bool = False
    closes_record: bool = False

    @property
    def shortest(self) -> int:
        return sum(not position.optional for position in self.positions)


class Pattern(NamedTuple):
    label: str
    branches: Sequence[Branch]  # a tuple, or a matrix's `Sites`
    mismatches: int = 0
    name: str | None = None

    @property
    def sites(self) -> "Sites | None":
        """Those of a weight matrix, which are often too many to list."""
        return None if isinstance(self.branches, (tuple, list)) else cast("Sites", self.branches)

    @property
    def _typed(self) -> Sequence[Branch]:
        return self.branches if self.sites is None else ()

    @property
    def shortest(self) -> int:
        return self.sites.width if self.sites is not None else min(branch.shortest for branch in self.branches)

    @property
    def longest(self) -> int:
        return self.sites.width if self.sites is not None else max(len(branch.positions) for branch in self.branches)

    @property
    def opens_record(self) -> bool:
        return any(branch.opens_record for branch in self._typed)

    @property
    def is_anchored(self) -> bool:
        return any(branch.opens_record or branch.closes_record for branch in self._typed)

    def has_wildcard(self, letters: int) -> bool:
        """Whether some position matches the whole of an alphabet of this size."""
        return any(position.letters == (1 << letters) - 1 for branch in self._typed for position in branch.positions)

    def reverse_complement(self, alphabet: Alphabet) -> "Pattern":
        complement = alphabet.complement or ()
        if self.sites is not None:
            return self._replace(branches=self.sites.reverse_complement(complement))

        def paired(position: Position) -> Position:
            letters = sum(1 << partner for code, partner in enumerate(complement) if position.letters >> code & 1)
            return Position(letters, position.optional)

        branches = (
            Branch(tuple(map(paired, reversed(branch.positions))), branch.closes_record, branch.opens_record)
            for branch in self.branches
        )
        return self._replace(branches=tuple(branches))

    def on_both_strands(self, alphabet: Alphabet) -> "Pattern":
        if (sites := self.sites) is not None:
            return self._replace(branches=sites.joined(sites.reverse_complement(alphabet.complement or ())))
        return self._replace(branches=distinct([*self.branches, *self.reverse_complement(alphabet).branches]))


def distinct(branches: Iterable[Branch]) -> tuple[Branch, ...]:
    return tuple(dict.fromkeys(branches))
