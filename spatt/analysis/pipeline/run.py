"""A whole run of a test:  Job → prepare → Plan → count → Sample → fit → Nulls → judge → Scores → rank → Table."""

from collections.abc import Iterator
from functools import partial

from spatt.analysis.pipeline.count import count
from spatt.analysis.pipeline.fit import fit
from spatt.analysis.pipeline.inputs import Stream
from spatt.analysis.pipeline.job import TestJob
from spatt.analysis.pipeline.judge import judge
from spatt.analysis.pipeline.plan import prepare
from spatt.analysis.pipeline.rank import Analysis, Presenter, ranked_tables
from spatt.analysis.pipeline.spatt_files import save_null
from spatt.report.matrix import Matrix
from spatt.report.scores import Scores
from spatt.report.table import Table


def run(job: TestJob, present: Presenter, replace_files: bool = False) -> Iterator[Table | Matrix]:
    method = job.method()
    plan = prepare(job, method.scope)

    def test(stream: Stream) -> Scores:
        sample = count(plan, stream)
        nulls = fit(plan, sample, stream.is_whole_input)
        scores = judge(method, plan, sample, nulls, stream)
        save_null(plan, nulls, replace_files)
        return scores

    analysis = Analysis(test, plan.rows, plan.history, plan.fitter.needs_names, method.extras)
    if job.has_small_units:
        from spatt.analysis.pipeline.stacks import can_stack, stacked_scores

        if can_stack(plan, method):
            analysis = analysis._replace(together=partial(stacked_scores, plan, method))
    yield from ranked_tables(job, plan.inputs, analysis, present)
    plan.fitter.finish()
