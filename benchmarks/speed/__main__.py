"""Runs the jobs side by side and prints the table."""

import re
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path
from statistics import median
from subprocess import CalledProcessError

import click

from benchmarks.speed.inputs import INPUTS, Missing, Supplies
from benchmarks.speed.jobs import JOBS, Job
from benchmarks.speed.timing import Failed, Run, timed

QUICK = 10.0  # seconds: a side is repeated while it has taken less, and a peer is never stopped sooner
FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)
HEADER = ("Job", "Ours (s)", "Our memory (MB)", "Peer", "Peer (s)", "Ratio", "Target", "Result")


def race(job: Job, supplies: Supplies, runs: int, stop_at: float | None) -> tuple[list[Run], list[Run]]:
    """Our runs and the peer's. They alternate, so that a change in the machine's load falls on both."""
    our_command, peer_command = job.ours.format_map(supplies), job.peer.format_map(supplies)
    ours: list[Run] = []
    peers: list[Run] = []
    for turn in range(runs):
        if sum(run.seconds for run in ours) < QUICK:
            ours.append(timed(our_command, supplies.scratch))
        # The peer sits out the first turn, so that one cold run of ours does not set its limit.
        if (turn or runs == 1) and sum(run.seconds for run in peers) < QUICK:
            limit = stop_at and max(QUICK, stop_at * job.speedup * typical(ours))
            peers.append(timed(peer_command, supplies.scratch, limit))
    return ours, peers


def typical(runs: list[Run]) -> float:
    return median(run.seconds for run in runs)


def peer_name(job: Job) -> str:
    return next(str(name) for name in re.findall(r"{(.+?)}", job.peer) if name not in (*INPUTS, "prosite", "peaks"))


def cells(job: Job, ours: list[Run], peers: list[Run]) -> list[str]:
    """The row of the table, after the job's name."""
    speedup = typical(peers) / typical(ours)
    stopped = any(run.megabytes is None for run in peers)
    if job.speedup >= 1:
        ratio, target = f"{'more than ' * stopped}{speedup:.2f}× faster", f"{job.speedup:g}× faster"
    else:
        ratio, target = f"{'less than ' * stopped}{1 / speedup:.2f}× as long", f"within {1 / job.speedup:g}×"
    return [
        f"{typical(ours):.3f}",
        f"{max(run.megabytes or 0 for run in ours):.0f}",
        peer_name(job),
        f"{'more than ' * stopped}{typical(peers):.3f}",
        ratio,
        target,
        "met" if speedup >= job.speedup else "undecided" if stopped else "missed",
    ]


def print_row(*texts: str) -> None:
    click.echo("| " + " | ".join(text.replace("|", "\\|") for text in texts) + " |")


@click.command(epilog="Jobs: " + ", ".join(job.name for job in JOBS))
@click.argument("names", nargs=-1)
@click.option(
    "--peers",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    required=True,
    help="Folder of SPatt 1.2.2's five programs, SPatt 2.1 as spatt2, RSAT's dyad-analysis, and MEME's sea and streme.",
)
@click.option("--prosite", type=FILE, help="PROSITE patterns, one a line, each with an optional tab and name.")
@click.option("--matrices", type=FILE, help="JASPAR's vertebrate matrices, in its own format.")
@click.option("--peaks", type=FILE, help="1,000 ChIP-seq peaks, in plain FASTA.")
@click.option(
    "--scratch",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=Path(tempfile.gettempdir(), "spatt-benchmark"),
    show_default=True,
    help="Folder that keeps the inputs (1 GB).",
)
@click.option("--runs", type=click.IntRange(1), default=7, show_default=True, help="Runs of a quick command.")
@click.option(
    "--stop-at",
    type=click.FloatRange(1),
    metavar="FACTOR",
    help="Stop a slow peer once it has run FACTOR times as long as the target needs.",
)
def main(
    names: tuple[str, ...], peers: Path, scratch: Path, runs: int, stop_at: float | None, **given: Path | None
) -> None:
    """Time the spatt on the PATH beside its peers, and print the median wall times as a Markdown table.

    NAMES choose jobs, and may hold wildcards: 'exact-*'. The status is 1 if a command fails.

    A job whose peer or input is missing is skipped. Debian's packages time, kmc, emboss, smalt-examples,
    mmseqs2-examples, ragout-examples and kleborate-examples give the rest; R_LIBS leads to R's localScore and blockseg.
    """
    for name in names:
        if not any(fnmatch(job.name, name) for job in JOBS):
            raise click.UsageError(f"no job is named {name}")
    scratch.mkdir(parents=True, exist_ok=True)
    supplies = Supplies(scratch, peers, given)
    print_row(*HEADER)
    print_row(*["---"] * len(HEADER))
    status = 0
    blanks = [""] * (len(HEADER) - 2)
    for job in JOBS:
        if names and not any(fnmatch(job.name, name) for name in names):
            continue
        try:
            print_row(job.name, *cells(job, *race(job, supplies, runs, stop_at)))
        except Missing as missing:
            print_row(job.name, *blanks, f"skipped: no {missing}")
        except (Failed, CalledProcessError) as failure:
            print_row(job.name, *blanks, f"failed: {failure}")
            status = 1
    sys.exit(status)


if __name__ == "__main__":
    main()
