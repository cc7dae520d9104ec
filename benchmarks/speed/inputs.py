"""Finds the programs, and makes the inputs from Debian's example packages."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from Bio import SeqIO
from xopen import xopen

DOC = Path("/usr/share/doc")
ECOLI = "ragout/examples/E.Coli/references/MG1655-K12.fasta.gz"
BACTERIA = ("ragout/examples/*/references/*.fasta.gz", "kleborate/examples/data/*.fna.xz")
# Never looked for on the PATH, where some of these names are our own programs.
PEERS = ("sspatt", "gspatt", "cpspatt", "ldspatt", "xspatt", "spatt2", "dyad-analysis")
R_PACKAGES = ("localScore", "blockseg")


class Missing(Exception):
    """A program or an input that this machine lacks."""


class Supplies:
    """Gives the shell text for each `{name}` of a job. Inputs are made once and kept in the scratch folder."""

    def __init__(self, scratch: Path, peers: Path, prosite: Path | None) -> None:
        self.scratch, self.peers, self.prosite = scratch, peers, prosite

    def __getitem__(self, name: str) -> str:
        if name in R_PACKAGES:
            if subprocess.run(f"{self['Rscript']} -e 'library({name})'", shell=True, capture_output=True).returncode:
                raise Missing(f"R package {name} (set R_LIBS)")
            return shlex.join([self["Rscript"], str(Path(__file__).with_name(f"{name}.R"))])
        if name in INPUTS:
            return shlex.quote(str(self.input(name)))
        found = self.prosite if name == "prosite" else shutil.which(name, path=self.peers if name in PEERS else None)
        if not found:
            raise Missing(name)
        return shlex.quote(str(found))

    def input(self, name: str) -> Path:
        suffix, make = INPUTS[name]
        path = self.scratch / (name + suffix)
        if not path.exists():
            unfinished = path.with_stem(f"unfinished-{name}")
            make(self, unfinished)
            os.replace(unfinished, path)
        return path


def packaged(pattern: str) -> list[Path]:
    if not (paths := sorted(DOC.glob(pattern))):
        raise Missing(str(DOC / pattern))
    return paths


def sequences(path: Path) -> Iterator[str]:
    with xopen(path) as text:
        yield from (str(record.seq) for record in SeqIO.parse(text, "fasta"))


def write_fasta(path: Path, records: Iterator[str]) -> None:
    with path.open("w") as out:
        out.writelines(f">r{number}\n{letters}\n" for number, letters in enumerate(records))


def unpacked(source: str, _: Supplies, path: Path) -> None:
    with xopen(packaged(source)[0], "rb") as packed, path.open("wb") as out:
        shutil.copyfileobj(packed, out)


def written_by(command: str, supplies: Supplies, path: Path) -> None:
    subprocess.run(f"{command.format_map(supplies)} {shlex.quote(str(path))}", shell=True, check=True)


def genomes(supplies: Supplies, path: Path) -> None:
    """A list of 100 files: the 20 finished genomes, in turn."""
    sources = cycle(source for pattern in BACTERIA for source in packaged(pattern))
    names = [f"genome-{number}.fa" for number in range(100)]
    for name, source in zip(names, sources, strict=False):
        unpacked(str(source.relative_to(DOC)), supplies, supplies.scratch / name)
    path.write_text("".join(f"{name}\n" for name in names))


def contigs(_: Supplies, path: Path) -> None:
    """100,000 pieces of 5 kb, from random places of the genomes."""
    pool = "".join(letters for pattern in BACTERIA for source in packaged(pattern) for letters in sequences(source))
    starts = np.random.default_rng(0).integers(len(pool) - 5000, size=100_000)
    write_fasta(path, (pool[start : start + 5000] for start in starts))


def fragments(supplies: Supplies, path: Path) -> None:
    """E. coli, cut into records of a gene's size."""
    (genome,) = sequences(supplies.input("ecoli"))
    write_fasta(path, (genome[start : start + 999] for start in range(0, len(genome), 999)))


def pieces(supplies: Supplies, path: Path) -> None:
    """E. coli in pieces of 100 kb, under four labels."""
    genome = SeqIO.read(supplies.input("ecoli"), "fasta")
    with path.open("w") as out:
        for start, label in zip(range(0, len(genome), 100_000), cycle("ABCD")):
            print(genome.id, start, min(start + 100_000, len(genome)), label, sep="\t", file=out)


def proteins(supplies: Supplies, path: Path) -> None:
    write_fasta(path, islice(sequences(supplies.input("proteome")), 400))


def reads(supplies: Supplies, path: Path) -> None:
    """200,000 reads of 100 letters in FASTQ, from random places of the AT-rich genome."""
    pool = "".join(sequences(supplies.input("at_rich")))
    starts = np.random.default_rng(0).integers(len(pool) - 100, size=200_000)
    path.write_text("".join(f"@r{start}\n{pool[start : start + 100]}\n+\n{'I' * 100}\n" for start in starts))


def blocks(size: int, _: Supplies, path: Path) -> None:
    """A checkerboard of 5 × 5 blocks, 0 and 1, plus standard Gaussian noise."""
    block = np.arange(size) * 5 // size
    np.save(path, np.add.outer(block, block) % 2 + np.random.default_rng(0).normal(size=(size, size)))


INPUTS: dict[str, tuple[str, Callable[[Supplies, Path], None]]] = {
    "ecoli": (".fa", partial(unpacked, ECOLI)),
    "chrx": (".fa", partial(unpacked, "smalt/test/data/hs37chrXtrunc.fa.gz")),
    "proteome": (".fa", partial(unpacked, "mmseqs2/example-data/DB.fasta.gz")),
    "draft": (".fa", partial(unpacked, "ragout/examples/S.Aureus/usa300_contigs.fasta.gz")),
    "at_rich": (".fa", partial(unpacked, "smalt/test/data/genome_1.fa.gz")),  # Plasmodium falciparum
    "virus": (".fa", lambda _, path: shutil.copyfile(Path(__file__).parents[2] / "examples/hiv1.fa", path)),
    "reads": (".fq", reads),
    # SPatt 2 fits no model, so it is handed one, untimed.
    "ecoli_model": (".markov", partial(written_by, "{sspatt} {ecoli} -m 1 -M")),
    "chrx_model": (".markov", partial(written_by, "{sspatt} {chrx} -m 1 -M")),
    "proteome_model": (".markov", partial(written_by, "{sspatt} {proteome} -a ACDEFGHIKLMNPQRSTVWY -l 3 -m 2 -M")),
    "simulated": (".fa", partial(written_by, "{spatt} simulate {chrx} -m 2 >")),
    "genomes": (".txt", genomes),
    "contigs": (".fa", contigs),
    "fragments": (".fa", fragments),
    "pieces": (".bed", pieces),
    "proteins": (".fa", proteins),
    "blocks_1000": (".npy", partial(blocks, 1000)),
    "blocks_500": (".npy", partial(blocks, 500)),
}
