"""The files of -M and -S."""

import os

from spatt.analysis.pipeline.fit import Nulls
from spatt.analysis.pipeline.inputs import Inputs
from spatt.analysis.pipeline.job import TestJob
from spatt.analysis.pipeline.plan import Plan
from spatt.analysis.pipeline.refusals import refuse_combinations
from spatt.errors import DataError, UsageError
from spatt.io.files import FilePath, read_chunks, write_whole
from spatt.models.fit.fitting import Fitter
from spatt.models.markov import MarkovChain
from spatt.models.options import ModelOptions
from spatt.sequences.alphabet import Alphabet


def save_null(plan: Plan, nulls: Nulls, replace: bool = False) -> None:
    if plan.job.save_transitions or plan.job.save_stationary:
        null, *others = nulls.by_order.values()
        if others:
            raise UsageError("-M and -S need a single order, and these rows have several; give -m a number")
        assert null.only_chain is not None
        _save(null.only_chain, null.alphabet, plan.job, replace)


def save_fit(job: TestJob) -> None:
    """Write the files, in place of any that exist, for a run that has no rows."""
    refuse_combinations(job, "")
    inputs = Inputs(job)
    if isinstance(job.order, str):
        raise UsageError(f"-m {job.order} depends on the rows, and there are none; give -m a number")
    fitter = Fitter(job.part(ModelOptions), inputs.alphabet, 1, inputs.background_blocks)
    fitter.require_single_table("-M" if job.save_transitions else "-S")
    models = fitter.preset or fitter.from_blocks(inputs.blocks(fitter.word_length))
    (chain,) = models.model(models.order).chains
    assert isinstance(chain, MarkovChain)
    _save(chain, inputs.alphabet, job, replace=True)


def _save(chain: MarkovChain, alphabet: Alphabet, job: TestJob, replace: bool) -> None:
    """In SPatt 2 the same letters name inputs, so unless `replace`, a file with other content is left as it is."""
    from spatt.models.formats.tables import stationary_text, transitions_text

    wanted = ("-M", job.save_transitions, transitions_text), ("-S", job.save_stationary, stationary_text)
    files = [(option, path, "".join(text(chain, alphabet)).encode()) for option, path, text in wanted if path]
    for option, path, content in files:
        if not replace and os.path.isfile(path) and os.path.getsize(path) and not _holds(path, content):
            raise UsageError(
                f"{option} writes a file, and {os.fspath(path)} exists with other content; "
                "read a model with -U, or replace it with spatt model --save"
            )
    for _, path, content in files:
        with write_whole(path) as stream:
            stream.write(content)


def _holds(path: FilePath, content: bytes) -> bool:
    try:
        return b"".join(read_chunks(path, 1 << 20)) == content
    except DataError:
        return False
