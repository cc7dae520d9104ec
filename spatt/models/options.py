"""The options that choose a background."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from spatt import limits
from spatt.errors import LimitError, UsageError
from spatt.files import FilePath
from spatt.sequences.alphabet import Alphabet

Order = int | Literal["auto", "max"] | None
Kind = Literal["full", "vlmc", "pmm", "mtd"]
Grouping = Literal["file", "record", "gc"]
KINDS = get_args(Kind)
GROUPINGS = get_args(Grouping)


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
        if not (self.pseudocount == 0 or 1e-12 <= self.pseudocount <= 1e12):
            raise UsageError(f"--pseudocount {self.pseudocount} must be 0, or a number from 1e-12 to 1e12")
        if self.kind not in KINDS:
            raise UsageError(f"--kind {self.kind} is not full, vlmc, pmm or mtd")
        if self.fit not in (None, *GROUPINGS):
            raise UsageError(f"--fit {self.fit} is not file, record or gc")
        if self.phases < 1:
            raise UsageError(f"--phases {self.phases} must be 1 or more")
        if self.phases > limits.PHASES:
            raise LimitError(f"--phases {self.phases} is more than the limit of {limits.PHASES}")
        if self.symmetric and alphabet.complement is None:
            raise UsageError(f"--symmetric needs an alphabet with a complement, and {alphabet.name} has none")
        if self.drift is not None and self.drift < 0:
            raise UsageError(f"--drift {self.drift} must be a degree from 0 up")
        if self.drift is not None and self.drift > limits.DRIFT_DEGREE:
            raise LimitError(f"--drift {self.drift} is more than the limit of {limits.DRIFT_DEGREE}; try --pieces")
        self._check_combination()

    def _check_combination(self) -> None:
        if self.drift and self.pieces is not None:
            raise UsageError("--drift and --pieces are two ways to follow a record's changes; use one of them")
        if self.drift and self.kind == "mtd":
            raise UsageError("there is no method for --kind mtd with --drift; use --kind vlmc or pmm")
        if self.background and (self.pieces is not None or self.fit in ("file", "record")):
            option = f"--fit {self.fit}" if self.pieces is None else "--pieces"
            raise UsageError(
                f"{option} names parts of the input, which --background lacks; use --fit gc, or fit with "
                "`spatt model --save` and give that file to -U"
            )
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
            "--pieces": self.pieces is not None and self.model_file is None,
            "--drift": self.drift is not None,
        }
        return [name for name, is_given in given.items() if is_given]
