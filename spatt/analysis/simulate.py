"""`spatt simulate`: sequences drawn from a background, or shuffled."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from spatt.analysis.pipeline.inputs import Inputs
from spatt.analysis.pipeline.job import Job, NullOptions, SequenceOptions
from spatt.analysis.pipeline.refusals import choice_for, refuse_combinations
from spatt.errors import UsageError
from spatt.models.fit.fitting import ANY_ORDER, Fitter
from spatt.models.options import ModelOptions
from spatt.models.simulate.simulation import Drawer, fasta_text, shuffled
from spatt.options import option
from spatt.sequences.blocks import RECORD_END, Block
from spatt.sequences.records import BLOCK
from spatt.sequences.spool import Spool

logger = logging.getLogger(__name__)

Randomiser = Callable[[Iterable[Block], int], Iterator[Block]]


class SimulationJob(SequenceOptions, NullOptions, Job):
    """FASTA with the sources' records, lengths and gaps, or one record of `seqlen` letters."""

    seqlen: int | None = option(None, "Draw one record of N letters, in place of the input's.", least=1)
    shuffle: bool = option(False, "Keep each segment's counts of (M+1)-letter words, in place of drawing from a model.")
    copies: int = option(1, "How many times to draw (default 1).", least=1)
    seed: int | None = option(None, "The same seed gives the same sequences (default: a new one).")


def simulated_fasta(job: SimulationJob) -> Iterator[bytes]:
    """A block at a time."""
    refuse_combinations(job, "simulate")
    inputs = Inputs(job)
    if job.synonymous:
        from spatt.analysis.synonymous import randomiser

        shape, randomise = randomiser(job, inputs, job.shuffle)
    else:
        fitter = Fitter(job.part(ModelOptions), inputs.alphabet, ANY_ORDER, inputs.background_blocks, choice_for(job))
        refuse_combinations(job, "simulate", fitter.stored_features)
        shape, randomise = (_shuffling if job.shuffle else _drawing)(job, inputs, fitter)
    if (seed := job.seed) is None:
        seed = int.from_bytes(os.urandom(6), "big")
        logger.info(f"--seed {seed} gives these sequences again")
    for copy in range(1, job.copies + 1):
        key = int.from_bytes(hashlib.blake2b(f"{seed} {copy}".encode(), digest_size=8).digest(), "big") >> 2
        yield from fasta_text(randomise(shape, key), inputs.alphabet, f"_{copy}" if job.copies > 1 else "")


def _shuffling(job: SimulationJob, inputs: Inputs, fitter: Fitter) -> tuple[Iterable[Block], Randomiser]:
    order = fitter.order
    blocks = Spool(inputs.blocks(order, True))
    if job.order == "auto":
        order = fitter.from_blocks(blocks).order
        logger.info(f"-m auto chose order {order}")
    return blocks, partial(shuffled, letters=inputs.alphabet.size, order=order, phases=fitter.phases)


def _drawing(job: SimulationJob, inputs: Inputs, fitter: Fitter) -> tuple[Iterable[Block], Randomiser]:
    history = max(fitter.word_length - 1, 0)
    shape: Iterable[Block]
    if job.seqlen is None:
        shape = Spool(inputs.blocks(history, True))
        models = fitter.from_blocks(shape)
    else:
        if fitter.preset is not None and inputs.sources:
            raise UsageError("with --seqlen and a given model the sequences have no part; leave out one of the three")
        if fitter.preset is None and not inputs.sources:
            raise UsageError("--seqlen needs a model: give sequences to fit, -U FILE, --background FASTA or -m -1")
        if fitter.preset is None:
            fitter.preset = fitter.from_blocks(inputs.blocks(history))
        shape = _OneRecord(job.seqlen)
        models = fitter.from_blocks(shape)
    background = models.at(models.order)
    ends = ", with fitted ends" * bool(background.ends)
    logger.info(f"drawing from {len(background.chains):,} chain(s) of order {models.order}{ends}")
    if background.ends:
        from spatt.models.ends.draw import EndsDrawer

        return shape, EndsDrawer(background)
    return shape, Drawer(background, job.start == "observed")


class _OneRecord:
    def __init__(self, length: int) -> None:
        self._length = length

    def __iter__(self) -> Iterator[Block]:
        for offset in range(0, self._length + 1, BLOCK):
            codes = np.zeros(min(BLOCK, self._length + 1 - offset), np.uint8)
            if offset + len(codes) > self._length:
                codes[-1] = RECORD_END
            yield Block(codes, 0, 0, offset, 0, ["simulated"])
