"""The sequences of --control, for `compare` and `discover`."""

from collections.abc import Sequence
from itertools import chain

from spatt.analysis.pipeline.inputs import Inputs
from spatt.comparison.letters import Letters, read_sample
from spatt.errors import DataError
from spatt.sequences.sources import Source

WELL_MATCHED = 0.8  # a guess at the share of the input below which the user should know
_CONTROL_LETTERS = 100_000_000  # a bound on memory and time: a larger control is sampled


def is_rest(source: Source) -> bool:
    return isinstance(source, str) and source == "rest"


def read_control(inputs: Inputs, sources: Sequence[Source]) -> Letters:
    files = [each for each in sources if not is_rest(each)]
    streams = [inputs.background_blocks(files, 0)] if files else []
    if len(files) < len(sources):
        streams.append(inputs.rest_blocks(0))
    control = read_sample(chain(*streams), _CONTROL_LETTERS)
    if control.codes.min() >= inputs.alphabet.size:
        raise DataError(f"the control has no letter of {inputs.alphabet.name}; give --control other sequences")
    return control


def unmatched(share: float, by_gc: bool = True, whole: bool = False) -> str:
    """The warning, if only this share of the input has a match."""
    cure = "whole records like the input's" if whole else "longer or more sequences, such as the whole genome"
    return (
        f"{1 - share:.0%} of the input has no match in the control, of like length{' and GC' * by_gc}, "
        f"and so adds little or nothing to the test; give a control with {cure}"
    )
