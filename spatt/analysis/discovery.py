"""`spatt discover`: the few motifs behind a table's thousands of words."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

import numpy as np

from spatt.analysis.pipeline.inputs import Inputs
from spatt.analysis.pipeline.job import Job, SequenceOptions
from spatt.analysis.pipeline.refusals import refuse_combinations
from spatt.arrays import Floats
from spatt.errors import DataError, NothingUsable, SpattWarning
from spatt.io.files import FilePath, label, read_lines, refuse_overwrite, write_whole
from spatt.options import Several, option
from spatt.report.corrections import Corrections
from spatt.report.table import INTEGER, SIGNIFICANT, TEXT, Table, column
from spatt.sequences.sources import Source

if TYPE_CHECKING:
    from spatt.motifs.sides import Sides
    from spatt.patterns.weights import WeightMatrix

_INPUT_LETTERS = 20_000_000  # a bound on memory and time: a larger input is sampled
_FEWEST_PIECES = 10  # a guess: three to hold back
_MANY_COPIES = 0.2  # a guess at the share of the input above which the user should know


class DiscoverJob(SequenceOptions, Job):
    """A row for each motif that more of the input's records have than the control's, the best first."""

    control: Several[Source] = option(
        (),
        "Compare with these sequences, or with the rest (default: shuffles of the input). Repeatable.",
        metavar="FILE",
    )
    one_strand: bool = option(False, "Do not count the reverse complement, as with -a rna.")
    top: int | None = option(None, "Give N motifs, whatever their evalue (default: those up to 0.05).", least=1)
    seed: int = option(0, "Chooses the shuffles, and the records that are held back (default 0).", least=0)
    known: FilePath | None = option(None, "Name each motif after its closest matrix in this file.")
    save: FilePath | None = option(None, "Write the matrices in MEME's format.", writes=True)
    plot: FilePath | None = option(None, "Draw the logos in a .png, .svg or .pdf.", writes=True)


def discover(job: DiscoverJob) -> Table:
    from spatt.motifs.likeness import consensus
    from spatt.motifs.search import MOST_EVALUE, search
    from spatt.patterns.weights import base_codes

    refuse_combinations(job, "discover")
    refuse_overwrite(job.paths(written=True), job.paths(written=False))
    inputs = Inputs(job)
    codes, is_rna = base_codes(inputs.alphabet), "U" in inputs.alphabet.letters.upper()
    bases, both = "ACGU" if is_rna else "ACGT", not (job.one_strand or is_rna or inputs.alphabet.complement is None)
    known = [] if job.known is None else _library(job.known)
    with ExitStack() as outputs:  # opened first, so that a bad name is refused before the work
        saved = None if job.save is None else outputs.enter_context(write_whole(job.save))
        if job.plot is not None:
            from spatt.report.canvas import canvas

            figure = outputs.enter_context(canvas(job.plot))
        sides = _without_copies(_sides(job, inputs), codes)
        judged = sorted(search(sides, codes, both, job.top, job.workers), key=lambda each: each.log_pvalue)
        logs = np.array([each.log_pvalue for each in judged])
        found = judged if job.top else judged[: np.count_nonzero(np.exp(logs) * len(logs) <= MOST_EVALUE)]
        matrices, names = _named([each.frequencies for each in found], known, both)
        statistics = Corrections(logs, 1).columns(logs[: len(found)])
        table = Table(
            {
                "pattern": column([consensus(each).replace("T", bases[3]) for each in matrices], TEXT),
                "width": column([len(each) for each in matrices], INTEGER),
                "observed": column([each.observed for each in found], INTEGER),
                "other": column([each.other for each in found], INTEGER),
                "ratio": column([each.ratio for each in found], SIGNIFICANT),
                **{name: statistics[name] for name in ("score", "pvalue", "evalue")},
                **names.columns,
            }
        )
        if saved is not None:
            saved.write("".join(f"{line}\n" for line in _meme_lines(table, matrices, bases, both)).encode())
        if job.plot is not None:
            from spatt.motifs.logos import draw_logos

            draw_logos(figure, matrices, [_title(table, row) for row in range(table.rows)], bases)
    return table


def _sides(job: DiscoverJob, inputs: Inputs) -> "Sides":
    from spatt.analysis.control import WELL_MATCHED, read_control, unmatched
    from spatt.comparison.letters import read_sample
    from spatt.comparison.pieces import cut_records
    from spatt.comparison.strata import match
    from spatt.motifs.sides import with_control, with_shuffles

    own, random = read_sample(inputs.blocks(0), _INPUT_LETTERS), np.random.default_rng(job.seed)
    if own.codes.min() >= 4:
        raise NothingUsable(f"the sequences have no letter of {inputs.alphabet.name}")
    if len(cut_records(own).starts) < _FEWEST_PIECES:
        raise NothingUsable(f"discover needs at least {_FEWEST_PIECES} records, to search some and hold some back")
    if not job.control:
        return with_shuffles(own, random)
    matched = match(own, read_control(inputs, job.control), inputs.alphabet)
    if (share := matched.matched_share()) < WELL_MATCHED:
        warnings.warn(unmatched(share), SpattWarning, stacklevel=2)
    return with_control(matched, random)


def _without_copies(sides: "Sides", bases: list[int]) -> "Sides":
    from spatt.motifs.sides import without_copies

    sides, share = without_copies(sides, bases)
    if share > _MANY_COPIES:
        warnings.warn(
            f"{share:.0%} of the records mostly repeat another, and so are neither searched nor tested; "
            "if they only share flanks or adapters, trim those",
            SpattWarning,
            stacklevel=2,
        )
    return sides


def _library(path: FilePath) -> list["WeightMatrix"]:
    from spatt.patterns.matrix_files import matrices_in

    if not (matrices := matrices_in(path, list(read_lines(path)))):
        raise DataError(f"{label(path)}: --known needs matrices in the format of MEME, JASPAR, TRANSFAC or HOMER")
    return matrices


def _named(matrices: list[Floats], known: Sequence["WeightMatrix"], both: bool) -> tuple[list[Floats], Table]:
    """Each matrix on the strand of the closest known one; and that one's name, ID and similarity."""
    from spatt.motifs.likeness import similarities

    if not known:
        return matrices, Table({})
    library, turned, closest, highest = [each.frequencies for each in known], [], [], []
    for matrix in matrices:
        strands = [matrix, matrix[::-1, ::-1]][: 1 + both]
        alike = np.array([similarities(each, library) for each in strands])
        strand, number = np.unravel_index(alike.argmax(), alike.shape)
        turned.append(strands[strand])
        closest.append(known[int(number)])
        highest.append(alike.max())
    names = column([each.name or each.label for each in closest], TEXT)
    labels = column([each.label for each in closest], TEXT)
    return turned, Table({"name": names, "known": labels, "similarity": column(highest, "%.3f")})


def _title(table: Table, row: int) -> list[str]:
    name = [f"like {table['name'][row]} ({table['similarity'][row]:.2f})"] if "name" in table else []
    return [f"{row + 1}.", *name, f"{table['observed'][row]:,} records", f"E = {table['evalue'][row]:.1e}"]


def _meme_lines(table: Table, matrices: Sequence[Floats], bases: str, both: bool) -> Iterator[str]:
    """MEME's minimal format. The background is the uniform one that -P scores against."""
    yield from ("MEME version 5", "", f"ALPHABET= {bases}", "")
    if "T" in bases:
        yield from ("strands: + -" if both else "strands: +", "")
    yield from ("Background letter frequencies", " ".join(f"{base} 0.25" for base in bases))
    for row, frequencies in enumerate(matrices):
        name = ["_".join(table["name"][row].split())] if "name" in table else []
        yield from ("", " ".join([f"MOTIF {row + 1}-{table['pattern'][row]}", *name]))
        sites, evalue = table["observed"][row], table["evalue"][row]
        yield f"letter-probability matrix: alength= 4 w= {len(frequencies)} nsites= {sites} E= {evalue:.1e}"
        yield from (" ".join(f"{share:.6f}" for share in shares) for shares in frequencies)
