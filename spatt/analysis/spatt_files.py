"""The files of -M and -S."""

import os
from typing import Any

from spatt.analysis.inputs import Inputs, Sources
from spatt.analysis.options import NullOptions, pick
from spatt.errors import DataError, UsageError
from spatt.files import read_chunks, write_whole
from spatt.models.fitting import Fitter
from spatt.models.markov import MarkovChain
from spatt.models.options import ModelOptions
from spatt.models.tables import stationary_text, transitions_text
from spatt.models.writing import check_single_table
from spatt.sequences.alphabet import Alphabet


def save_tables(chain: MarkovChain, alphabet: Alphabet, options: NullOptions, replace: bool) -> None:
    """In SPatt 2 the same letters name inputs, so unless `replace`, a file with other content is left as it is."""
    wanted = (
        ("-M", options.get("save_transitions"), transitions_text),
        ("-S", options.get("save_stationary"), stationary_text),
    )
    contents = []
    for option, path, text in wanted:
        if path is None:
            continue
        content = "".join(text(chain, alphabet)).encode()
        if not replace and os.path.isfile(path) and os.path.getsize(path) and not _holds(path, content):
            raise UsageError(
                f"{option} writes a file, and {os.fspath(path)} exists with other content; "
                "read a model with -U, or replace it with spatt model --save"
            )
        contents.append((path, content))
    for path, content in contents:
        with write_whole(path) as stream:
            stream.write(content)


def save_fit(sources: Sources, options: Any) -> None:
    """Write the files, in place of any that exist, for a run that has no rows."""
    inputs, model = Inputs(sources, options), pick(ModelOptions, options)
    if isinstance(model.order, str):
        raise UsageError(f"-m {model.order} depends on the rows, and there are none; give -m a number")
    fitter = Fitter(model, inputs.alphabet, 1, inputs.background_blocks)
    check_single_table(fitter, "-M" if "save_transitions" in options else "-S")
    models = fitter.preset or fitter.from_blocks(inputs.blocks(fitter.word_length))
    (chain,) = models.model(models.order).chains
    assert isinstance(chain, MarkovChain)
    save_tables(chain, inputs.alphabet, options, replace=True)


def _holds(path: str | os.PathLike[str], content: bytes) -> bool:
    try:
        return b"".join(read_chunks(path, 1 << 20)) == content
    except DataError:
        return False
