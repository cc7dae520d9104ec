"""Models as text, in our format and in those of SPatt and MEME."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

from spatt.errors import UsageError
from spatt.files import FilePath, write_whole
from spatt.models.fitting import Fitter
from spatt.models.markov import MarkovChain
from spatt.models.model import Model
from spatt.models.tables import meme_text, transitions_text
from spatt.sequences.alphabet import Alphabet

Format = Literal["meme", "spatt"]


def check_single_table(fitter: Fitter, option: str) -> None:
    """Refuse an `option` that writes SPatt's or MEME's format if the model will not fit in it."""
    if fitter.phases > 1 or not fitter.partition.is_uniform:
        raise UsageError(
            f"{option} holds one table, and a model with --phases, --fit, --pieces or --drift has several; "
            "use `spatt model --save` without --as"
        )


def save_model(model: Model, alphabet: Alphabet, path: FilePath, format: Format | None = None) -> None:
    from spatt.models.storage import model_text

    lines: Iterator[str] = model_text(model, alphabet)
    if format is not None:
        (chain,) = model.chains
        assert isinstance(chain, MarkovChain)
        lines = (meme_text if format == "meme" else transitions_text)(chain, alphabet)
    with write_whole(path) as stream:
        while text := "".join(islice(lines, 10_000)):
            stream.write(text.encode())
