"""When a circle is like a stretch of the stationary chain, with a place for each of its letters."""

from spatt.pmc.null import Null

_FORGOTTEN = 1e-14  # a bound, set by rounding, on what a chain may remember of its start on the way round


def circles_are_long(null: Null, span: int) -> bool:
    """Whether that holds for every circle, and a pattern of that span.

    The phases start again at the origin, so they must go on there as they do elsewhere.
    """

    def is_long(chain: int, length: int) -> bool:
        mixing = null.mixing_steps(chain, _FORGOTTEN)
        return mixing is not None and length >= mixing + span + null.background.order

    circles = [run for run in null.runs.kinds if run.opens_record and run.closes_record]
    over_origin = circles + [run for run in null.runs.kinds if run.wrapped_length]
    if any((run.phase + run.length) % null.background.phases for run in over_origin):
        return False
    return all(is_long(run.place, run.length) for run in circles)
