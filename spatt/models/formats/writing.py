"""Models as text, in our format and in those of SPatt and MEME."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

from spatt.io.files import FilePath, write_whole
from spatt.models.formats.tables import meme_text, transitions_text
from spatt.models.markov import MarkovChain
from spatt.models.model import Model
from spatt.sequences.alphabet import Alphabet

Format = Literal["meme", "spatt"]


def save_model(model: Model, alphabet: Alphabet, path: FilePath, format: Format | None = None) -> None:
    from spatt.models.formats.storage import model_text

    lines: Iterator[str] = model_text(model, alphabet)
    if format is not None:
        (chain,) = model.chains
        assert isinstance(chain, MarkovChain)
        lines = (meme_text if format == "meme" else transitions_text)(chain, alphabet)
    with write_whole(path) as stream:
        while text := "".join(islice(lines, 10_000)):
            stream.write(text.encode())
