"""Whether `spatt compare` finds nothing in real DNA that holds nothing to find.

Each draw takes fresh windows of a chromosome at random, repeats and all. Under a true null, at most 5% of the draws
should have a row with q ≤ 0.05.
"""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import numpy as np

import spatt
from benchmarks.speed.inputs import DOC, sequences

HUMAN_X = DOC / "smalt/test/data/hs37chrXtrunc.fa.gz"  # in Debian's smalt-examples
FALSE_DISCOVERIES = 0.05
COMPLEMENT = str.maketrans("ACGT", "TGCA")


class Windows:
    """Draws that share no letter."""

    def __init__(self, genome: str, seed: list[int], slot: int = 500) -> None:
        self.genome, self.random, self.slot = genome, np.random.default_rng(seed), slot
        self._free = iter(self.random.permutation(len(genome) // slot).tolist())

    def long(self) -> "Windows":
        """Other draws, of up to 10,000 letters."""
        return Windows(self.genome, [int(self.random.integers(1 << 31))], 10_000)

    def plain(self, number: int, shortest: int = 200, longest: int | None = None) -> list[str]:
        windows: list[str] = []
        while len(windows) < number:
            start = next(self._free) * self.slot
            window = self.genome[start : start + self.random.integers(shortest, (longest or shortest) + 1)]
            windows += [window] * ("N" not in window)
        return windows

    def rich_in_gc(self, number: int) -> list[str]:
        """A window's chance to be taken grows e-fold with each 5% of GC, up to 55%. Their mean is 48% against 40%."""
        windows: list[str] = []
        while len(windows) < number:
            (window,) = self.plain(1)
            share = (window.count("G") + window.count("C")) / len(window)
            windows += [window] * bool(self.random.random() < np.exp((share - 0.55) / 0.05))
        return windows

    def turned(self, windows: list[str]) -> list[str]:
        return [each.translate(COMPLEMENT)[::-1] if self.random.random() < 0.5 else each for each in windows]

    def in_one_record(self, number: int, letters: int) -> tuple[list[str], list[str]]:
        """Windows of one stretch, and the stretch without them."""
        start = self.random.integers(len(self.genome) - letters)
        slots = [self.genome[at : at + 200] for at in range(start, start + letters, 200)]
        taken = set(self.random.choice(len(slots), number, replace=False).tolist())
        rest = "".join(slot for index, slot in enumerate(slots) if index not in taken)
        return [slots[index] for index in taken], [rest]


Draw = Callable[[Windows], tuple[list[str], list[str]]]
SCENARIOS: dict[str, tuple[Draw, dict[str, Any]]] = {
    "control: like windows": (lambda w: (w.plain(1000), w.plain(5000)), {}),
    "control: 50 windows against 50": (lambda w: (w.plain(50), w.plain(50)), {}),
    "control: input richer in GC": (lambda w: (w.rich_in_gc(1000), w.plain(5000)), {}),
    "control: the same, --match none": (lambda w: (w.rich_in_gc(1000), w.plain(5000)), {"match": "none"}),
    "control: input of 50 to 500 letters": (lambda w: (w.plain(1000, 50, 500), w.plain(5000, 500)), {}),
    "control: both of 50 to 500 letters": (lambda w: (w.plain(1000, 50, 500), w.plain(5000, 50, 500)), {}),
    "control: 100-500 against 50-300": (lambda w: (w.plain(1000, 100, 500), w.plain(5000, 50, 300)), {}),
    "control: 120 letters against 200": (lambda w: (w.plain(1000, 120), w.plain(5000)), {}),
    "control: 210 letters against 200": (lambda w: (w.plain(1000, 210), w.plain(5000)), {}),
    "control: one record of 3 Mb": (lambda w: w.in_one_record(1000, 3_000_000), {}),
    "control: long windows": (lambda w: ((v := w.long()).plain(100, 5000), v.plain(300, 5000)), {}),
    "control: short windows against long": (lambda w: ((v := w.long()).plain(500, 1000), v.plain(50, 10_000)), {}),
    "control: like windows, -m 1": (lambda w: (w.plain(1000), w.plain(5000)), {"order": 1}),
    "control: richer in GC, -m 1": (lambda w: (w.rich_in_gc(1000), w.plain(5000)), {"order": 1}),
    "skew: windows turned at random": (lambda w: (w.turned(w.plain(2000, 50, 500)), []), {"skew": True}),
    "skew: the same, -m 1": (lambda w: (w.turned(w.plain(2000, 50, 500)), []), {"skew": True, "order": 1}),
    "skew: long windows": (lambda w: (w.turned(w.long().plain(100, 5000)), []), {"skew": True}),
    "zone: centre": (lambda w: (w.plain(2000), []), {"zone": "centre"}),
    "zone: start:50, of 100 to 500 letters": (lambda w: (w.plain(2000, 100, 500), []), {"zone": "start:50"}),
}
ROWS = {
    f"-l {length}{' --presence' * presence}": {"length": length, "presence": presence}
    for length, presence in [(3, False), (6, False), (8, False), (4, True), (6, True), (8, True)]
}


def fasta(records: list[str]) -> spatt.Text:
    return spatt.Text("".join(f">r{number}\n{letters}\n" for number, letters in enumerate(records)))


def has_discovery(own: spatt.Text, options: dict[str, Any], qvalue: float = FALSE_DISCOVERIES) -> bool:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", spatt.SpattWarning)
        table = spatt.compare(own, both_strands="skew" not in options, max_qvalue=qvalue, top=1, threads=1, **options)
    return table.rows > 0


@click.command(help=__doc__)
@click.argument("chromosome", type=click.Path(exists=True, path_type=Path), default=HUMAN_X)
@click.option("--draws", default=100, show_default=True)
@click.option("--only", default="", help="Run the scenarios that have this text in their name.")
def main(chromosome: Path, draws: int, only: str) -> None:
    genome = "".join(sequences(chromosome)).upper()
    print(f"draws of {draws} with a discovery", *ROWS, sep="\t")
    for number, (name, (draw, options)) in enumerate(SCENARIOS.items()):
        if only not in name:
            continue
        found = np.zeros(len(ROWS), int)
        for seed in range(draws):
            own, control = draw(Windows(genome, [number, seed]))
            text, test = fasta(own), options | ({"control": fasta(control)} if control else {})
            found += [has_discovery(text, test | rows) for rows in ROWS.values()]
        print(name, *found, sep="\t", flush=True)


if __name__ == "__main__":
    main()
