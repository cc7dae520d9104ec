"""The options that choose a background."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from spatt import limits
from spatt.errors import LimitError, UsageError
from spatt.files import FilePath
from spatt.sequences.alphabet import Alphabet

Order = int | Literal["auto", "max"] | None
Kind = Literal["full", "vlmc", "pmm", "mtd"]
Grouping = Literal["file", "record", "gc"]


class ModelOptions(NamedTuple):
    order: Order = None
    background: FilePath | Sequence[FilePath] | None = None
    model_file: FilePath | None = None
    pseudocount: float = 0.0
    symmetric: bool = False
    kind: Kind = "full"
    phases: int = 1
    fit: Grouping | None = None
    pieces: FilePath | None = None
    drift: int | None = None

    def check(self, alphabet: Alphabet) -> None:
        """Refuse values and combinations that have no meaning."""
        if self.order not in (None, "auto", "max") and not (isinstance(self.order, int) and self.order >= -1):
            raise UsageError(f"-m {self.order} is not an order; give a number from -1 up, auto or max")
        if not (math.isfinite(self.pseudocount) and self.pseudocount >= 0):
            raise UsageError(f"--pseudocount {self.pseudocount} must be a number from 0 up")
        if self.kind not in ("full", "vlmc", "pmm", "mtd"):
            raise UsageError(f"--kind {self.kind} is not full, vlmc, pmm or mtd")
        if self.fit not in (None, "file", "record", "gc"):
            raise UsageError(f"--fit {self.fit} is not file, record or gc")
        if self.phases < 1:
            raise UsageError(f"--phases {self.phases} must be 1 or more")
        if self.phases > limits.PHASES:
            raise LimitError(f"--phases {self.phases} is more than the limit of {limits.PHASES}")
        if self.symmetric and alphabet.complement is None:
            raise UsageError(f"--symmetric needs an alphabet with a complement, and {alphabet.name} has none")
        if fitting := self._fitting_options():
            if self.model_file is not None:
                raise UsageError(f"-U gives the model and {fitting[0]} fits one; leave one of them out")
            if self.order == -1:
                raise UsageError(f"-m -1 is uniform, so {fitting[0]} has nothing to fit; use -m 0 or more")
        if self.model_file is not None and self.order in ("auto", "max"):
            raise UsageError(f"-U gives the order; leave out -m {self.order}, or fit with --background")

    def _fitting_options(self) -> list[str]:
        given = {
            "--background": bool(self.background),
            "--pseudocount": self.pseudocount > 0,
            "--symmetric": self.symmetric,
            "--kind": self.kind != "full",
            "--fit": self.fit is not None,
            "--drift": self.drift is not None,
        }
        return [name for name, is_given in given.items() if is_given]
