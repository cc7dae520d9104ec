"""The subcommand `compare`: of all the occurrences, does this side hold more than its share?"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from spatt.analysis.pipeline.job import SignificanceOptions, TableJob
from spatt.errors import UsageError
from spatt.io.files import FilePath
from spatt.options import Several, option
from spatt.sequences.sources import Source

if TYPE_CHECKING:
    from spatt.report.matrix import Matrix
    from spatt.report.table import Table


class CompareJob(TableJob, SignificanceOptions):
    """Counts beside those of a control, of the other strand, or of the rest of each record."""

    presence: bool = option(False, "Count the pieces that hold an occurrence.")
    control: Several[Source] = option(
        (),
        "Compare with these sequences; rest is all that --regions or --feature leave out. Repeatable.",
        metavar="FILE",
    )
    match: Literal["gc", "none"] | None = option(
        None, "Swap only pieces of like GC (the default, in nucleotides), or any of like length."
    )
    piece_size: int | None = option(
        None, "Cut records of over N letters into pieces (default: whole records, or 1,000 if they are few).", least=1
    )
    skew: bool = option(False, "Compare with the reverse complement.")
    zone: str | None = option(
        None, "Compare this part of each record with the rest of it.", metavar="start|centre|end[:SIZE]"
    )
    plot: FilePath | None = option(None, "Draw where --zone's best rows fall: .png, .svg or .pdf.", writes=True)
    order: int = option(
        -1, "Ask for more than each side's words of M + 1 letters explain.", "-m --order", "M", least=-1
    )


def compared(job: CompareJob) -> Iterator["Table | Matrix"]:
    from spatt.analysis.comparisons import ControlTest, SkewTest, ZoneTest
    from spatt.analysis.pipeline.refusals import refuse_combinations

    given = ["--control"] * bool(job.control) + ["--skew"] * job.skew + ["--zone"] * (job.zone is not None)
    if not given:
        raise UsageError("say what to compare with: give --control FILE, --skew or --zone start|centre|end")
    if given[1:]:
        raise UsageError(f"{given[0]} cannot be combined with {given[1]}: each is a test of its own; give one")
    if job.match is not None and not job.control:
        raise UsageError("--match needs --control")
    if job.plot is not None and job.zone is None:
        raise UsageError("--plot needs --zone; for the other tests, give the table to spatt plot")
    refuse_combinations(job, "compare")
    return (ControlTest if job.control else SkewTest if job.skew else ZoneTest)(job).tables()
