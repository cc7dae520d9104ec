"""Finds the programs, and makes the inputs from Debian's example packages."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from Bio import SeqIO, motifs
from xopen import xopen

DOC = Path("/usr/share/doc")
ECOLI = "ragout/examples/E.Coli/references/MG1655-K12.fasta.gz"
BACTERIA = ("ragout/examples/*/references/*.fasta.gz", "kleborate/examples/data/*.fna.xz")
# Never looked for on the PATH, where some of these names are our own programs.
PEERS = ("sspatt", "gspatt", "cpspatt", "ldspatt", "xspatt", "spatt2", "dyad-analysis", "sea", "streme")
R_PACKAGES = ("localScore", "blockseg")


class Missing(Exception):
    """A program or an input that this machine lacks."""


class Supplies:
    """Gives the shell text for each `{name}` of a job. Inputs are made once and kept in the scratch folder."""

    def __init__(self, scratch: Path, peers: Path, given: dict[str, Path | None]) -> None:
        """`given` are the inputs that only the user can supply."""
        self.scratch, self.peers, self.given = scratch, peers, given

    def __getitem__(self, name: str) -> str:
        if name in R_PACKAGES:
            if subprocess.run(f"{self['Rscript']} -e 'library({name})'", shell=True, capture_output=True).returncode:
                raise Missing(f"R package {name} (set R_LIBS)")
            return shlex.join([self["Rscript"], str(Path(__file__).with_name(f"{name}.R"))])
        if name in INPUTS:
            return shlex.quote(str(self.input(name)))
        folder = self.peers if name in PEERS else None
        found = self.given[name] if name in self.given else shutil.which(name, path=folder)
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


def windows(number: int, seed: int, supplies: Supplies, path: Path) -> None:
    """200 letters each, from random places of human chromosome X."""
    pool = "".join(sequences(supplies.input("chrx"))).upper().replace("N", "")
    starts = np.random.default_rng(seed).choice(len(pool) // 200, number, replace=False) * 200
    write_fasta(path, (pool[start : start + 200] for start in starts))


def random_letters(random: np.random.Generator, length: int) -> str:
    return random.choice(np.frombuffer(b"ACGT", np.uint8), length).tobytes().decode()


def primed_reads(_: Supplies, path: Path) -> None:
    """5 Mb of reads: T, then 21 random letters."""
    random = np.random.default_rng(0)
    write_fasta(path, ("T" + random_letters(random, 21) for _ in range(227_000)))


def ending_in(unit: str, copies: range, number: int, length: int, _: Supplies, path: Path) -> None:
    """Random letters, then a repeat."""
    random = np.random.default_rng(0)
    write_fasta(path, (random_letters(random, length) + unit * int(random.choice(copies)) for _ in range(number)))


def word_list(_: Supplies, path: Path) -> None:
    random = np.random.default_rng(0)
    words = {random_letters(random, length) for length in random.integers(10, 15, 10_000)}
    path.write_text("".join(f"{word}\n" for word in sorted(words)))


def genes(number: int, supplies: Supplies, path: Path) -> None:
    """The first open reading frames of 150 codons or more in E. coli, strand by strand."""
    genome = SeqIO.read(supplies.input("ecoli"), "fasta").seq
    frames = re.finditer(
        "ATG(?:(?!TAA|TAG|TGA)[ACGT]{3}){149,}T(?:AA|AG|GA)", f"{genome}N{genome.reverse_complement()}"
    )
    write_fasta(path, (frame[0] for frame in islice(frames, number)))


def meme_matrices(supplies: Supplies, path: Path) -> None:
    """The JASPAR file, in the only format that SEA reads."""
    with xopen(shlex.split(supplies["matrices"])[0]) as source, path.open("w") as out:
        print("MEME version 4\n\nALPHABET= ACGT\n", file=out)
        for motif in motifs.parse(source, "jaspar"):
            counts = np.array([motif.counts[letter] for letter in "ACGT"]).T
            print(f"MOTIF {motif.matrix_id}\nletter-probability matrix: alength= 4 w= {len(counts)}", file=out)
            np.savetxt(out, counts / counts.sum(axis=1, keepdims=True), "%.6f", footer=" ", comments="")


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
    "windows": (".fa", partial(windows, 3000, 1)),
    "controls": (".fa", partial(windows, 5000, 2)),
    "many_peaks": (".fa", partial(windows, 25_000, 3)),
    "primed_reads": (".fa", primed_reads),
    "telomeres": (".fa", partial(ending_in, "TTAGGG", range(100, 801), 50, 2000)),
    "poly_a": (".fa", partial(ending_in, "A", range(20, 121), 100, 400)),
    "word_list": (".txt", word_list),
    "genes_300": (".fa", partial(genes, 300)),
    "genes_4000": (".fa", partial(genes, 4000)),
    "meme_matrices": (".meme", meme_matrices),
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
