"""Plain counting, and short ways to fit and to draw."""

import numpy as np

from spatt.models.fit.fitting import Fitter
from spatt.models.options import ModelOptions
from spatt.models.simulate.simulation import Drawer, fasta_text
from spatt.sequences.alphabet import parse_alphabet
from spatt.sequences.reading import read_blocks
from spatt.sequences.sources import Text

DNA = parse_alphabet("dna")


def count(segments, order, phases=1):
    counts = np.zeros((phases, 4 ** (order + 1)))
    for segment in segments:
        digits = segment.translate(str.maketrans("ACGT", "0123"))
        for end in range(order, len(segment)):
            counts[end % phases, int(digits[end - order : end + 1], 4)] += 1
    return counts.reshape(phases, -1, 4)


def random_dna(length, seed, letters="ACGT"):
    return "".join(np.random.default_rng(seed).choice(list(letters), length))


def fasta(records):
    named = records.items() if isinstance(records, dict) else ((f"r{n}", each) for n, each in enumerate(records))
    return "".join(f">{name}\n{letters}\n" for name, letters in named)


def sequences(text):
    return [record.partition("\n")[2].replace("\n", "") for record in text.split(">")[1:]]


def blocks_of(*texts, alphabet=DNA):
    return list(read_blocks(map(Text, texts), alphabet, history=12, names=True))


def fitter_for(alphabet=DNA, **options):
    return Fitter(
        ModelOptions(**options), alphabet, 6, lambda paths, history: read_blocks(paths, alphabet, history=history)
    )


def fit(*texts, alphabet=DNA, **options):
    return fitter_for(alphabet, **options).from_blocks(blocks_of(*texts, alphabet=alphabet))


def draw(background, blocks, key=1, keeps_starts=False):
    return b"".join(fasta_text(Drawer(background, keeps_starts)(blocks, key << 40), DNA)).decode()
