"""The options that choose a background."""

from typing import Literal, get_args

from spatt import limits
from spatt.errors import UsageError
from spatt.io.files import FilePath
from spatt.options import Options, Several, option
from spatt.sequences.sources import Source

Order = int | Literal["auto", "max"] | None
Kind = Literal["full", "vlmc", "pmm", "mtd"]
Grouping = Literal["file", "record", "gc"]
Start = Literal["auto", "stationary", "observed", "fitted"]
KINDS = get_args(Kind)
GROUPINGS = get_args(Grouping)


class EstimateOptions(Options):
    """What the transitions come from."""

    background: Several[Source] = option((), "Fit the model on these sequences instead.", metavar="FASTA")
    model_file: FilePath | None = option(None, "Read the model: SPatt's format, MEME's or our own.", "-U --model-file")
    pseudocount: float = option(0.0, "Add X to each count in the fit (default 0).")
    symmetric: bool = option(False, "Fit on both strands.")

    def check(self) -> None:
        super().check()
        if not (self.pseudocount == 0 or 1e-12 <= self.pseudocount <= 1e12):
            raise UsageError(f"--pseudocount {self.pseudocount} must be 0, or a number from 1e-12 to 1e12")


class ChainOptions(EstimateOptions):
    """One chain."""

    order: Order = option(
        None,
        "Markov order: a number, -1 for uniform, auto or max. The default is 1, or less for rows under 3 letters.",
        "-m --order",
        "M",
    )
    kind: Kind = option("full", "Fewer parameters for the same order.")

    def check(self) -> None:
        super().check()
        if isinstance(self.order, int) and self.order < -1:
            raise UsageError(f"-m {self.order} is not an order; give a number from -1 up, auto or max")


class PhaseOptions(Options):
    """Both the model and the count may depend on the phase."""

    phases: int = option(
        1, "Positions cycle through N phases, each with its own table: 3 for genes.", least=1, most=limits.PHASES
    )


class PartitionOptions(PhaseOptions):
    """Chains that differ from place to place."""

    fit: Literal["auto", "all"] | Grouping = option(
        "auto", "One chain for all, or one for each file, record or bin of GC content. auto (default) is all or gc."
    )
    pieces: FilePath | None = option(None, "A model for each label of the BED file.", metavar="BED")
    drift: int = option(
        0, "Transitions that are a polynomial in the position.", metavar="DEGREE", least=0, most=limits.DRIFT_DEGREE
    )


class StartOptions(Options):
    """The ends of segments."""

    start: Start = option(
        "auto",
        "A segment's first letters: as anywhere, as seen, or with a fitted law of their own, like its last. "
        "auto (default) is stationary or fitted.",
    )


class ModelOptions(ChainOptions, PartitionOptions):
    """Any background."""
