"""`spatt simulate`: sequences drawn from a background, or shuffled."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from spatt.analysis.inputs import Inputs, Sources
from spatt.analysis.options import FitOptions, checked, flag, pick
from spatt.errors import UsageError
from spatt.files import FilePath
from spatt.models.fitting import ANY_ORDER, Fitter
from spatt.models.options import ModelOptions
from spatt.models.simulation import Drawer, fasta_text, shuffled
from spatt.notes import note
from spatt.sequences.blocks import RECORD_END, Block
from spatt.sequences.spool import Spool

if TYPE_CHECKING:
    from typing_extensions import Unpack

Randomiser = Callable[[Iterable[Block], int], Iterator[Block]]

_BLOCK = 1 << 20
_NOT_FOR_SHUFFLES = [name for name in FitOptions.__annotations__ if name != "order"] + ["seqlen"]


class SimulationOptions(FitOptions, total=False):
    alphabet: str
    files_from: FilePath
    mask_lower: bool
    threads: int
    phases: int
    start: Literal["stationary", "observed"]
    seqlen: int


def simulate(
    sources: Sources = (),
    *,
    shuffle: bool = False,
    copies: int = 1,
    seed: int | None = None,
    **options: Unpack[SimulationOptions],
) -> str:
    """FASTA with the sources' records, lengths and gaps, or one record of `seqlen` letters."""
    return b"".join(simulated_fasta(sources, shuffle, copies, seed, options)).decode()


def simulated_fasta(sources: Sources, shuffle: bool, copies: int, seed: int | None, options: Any) -> Iterator[bytes]:
    """The text of `simulate`, a block at a time."""
    options = checked(options, SimulationOptions)
    if copies < 1:
        raise UsageError("--copies must be 1 or more")
    if options.get("order") == "max":
        raise UsageError("-m max comes from a pattern's length, and there is none here; give -m a number, or auto")
    inputs = Inputs(sources, options)
    shape, randomise = (_shuffling if shuffle else _drawing)(inputs, options)
    if seed is None:
        seed = int.from_bytes(os.urandom(6), "big")
        note(f"--seed {seed} gives these sequences again")
    for copy in range(1, copies + 1):
        key = int.from_bytes(hashlib.blake2b(f"{seed} {copy}".encode(), digest_size=8).digest(), "big") >> 2
        yield from fasta_text(randomise(shape, key), inputs.alphabet, f"_{copy}" if copies > 1 else "")


def _shuffling(inputs: Inputs, options: Any) -> tuple[Iterable[Block], Randomiser]:
    for name in options.keys() & _NOT_FOR_SHUFFLES:
        spelled = "-U" if name == "model_file" else flag(name)
        raise UsageError(f"--shuffle keeps each segment's own counts, so {spelled} has no part; leave one of them out")
    if options.get("order") == -1 or options.get("start") == "stationary":
        raise UsageError("--shuffle keeps each segment's letters and its start; leave it out to draw them afresh")
    fitter = Fitter(pick(ModelOptions, options), inputs.alphabet, ANY_ORDER, inputs.background_blocks)
    order = fitter.word_length - 1
    blocks = Spool(inputs.blocks(order, True))
    if options.get("order") == "auto":
        order = fitter.from_blocks(blocks).order
        note(f"-m auto chose order {order}")
    return blocks, partial(shuffled, letters=inputs.alphabet.size, order=order, phases=fitter.phases)


def _drawing(inputs: Inputs, options: Any) -> tuple[Iterable[Block], Randomiser]:
    fitter = Fitter(pick(ModelOptions, options), inputs.alphabet, ANY_ORDER, inputs.background_blocks)
    keeps_starts = options.get("start") == "observed"
    history = max(fitter.word_length - 1, 0)
    shape: Iterable[Block]
    if "seqlen" not in options:
        shape = Spool(inputs.blocks(history, True))
        models = fitter.from_blocks(shape)
    else:
        if fitter.partition.fit or fitter.partition.pieces or keeps_starts:
            raise UsageError("--fit, --pieces and --start observed follow the input's records; leave out --seqlen")
        if fitter.preset is not None and inputs.sources:
            raise UsageError("with --seqlen and a given model the sequences have no part; leave out one of the three")
        if fitter.preset is None and not inputs.sources:
            raise UsageError("--seqlen needs a model: give sequences to fit, -U FILE, --background FASTA or -m -1")
        if fitter.preset is None:
            blocks = inputs.blocks(history)
            fitter.preset = fitter.from_blocks(Spool(blocks) if fitter.own_pass else blocks)
        shape = _OneRecord(options["seqlen"])
        models = fitter.from_blocks(shape)
    note(f"drawing from a model of order {models.order}")
    return shape, Drawer(models.at(models.order), keeps_starts)


class _OneRecord:
    def __init__(self, length: int) -> None:
        self._length = length

    def __iter__(self) -> Iterator[Block]:
        for offset in range(0, self._length + 1, _BLOCK):
            codes = np.zeros(min(_BLOCK, self._length + 1 - offset), np.uint8)
            if offset + len(codes) > self._length:
                codes[-1] = RECORD_END
            yield Block(codes, 0, 0, offset, 0, ["simulated"])
