"""Options are cast and checked once, and a method is given only what it declares."""

import pickle
import pydoc
from pathlib import Path

import numpy as np
import pytest

import spatt
from spatt.analysis.pipeline import job as jobs
from spatt.analysis.statistics import ExactJob, tables
from spatt.methods.exact import EXACT
from spatt.methods.judgement import Scope

LAMBDA = Path(__file__).parents[2] / "examples" / "lambda.fa"
SPECIAL = {
    "circular": [True],
    "renewal": [True],
    "presence": [True],
    "phases": [3],
    "phase": [1],
    "background": [LAMBDA],
    "model_file": ["any.model"],
    "pseudocount": [1],
    "symmetric": [True],
    "order": [-1, "auto", "max"],
    "kind": ["vlmc", "pmm", "mtd"],
    "fit": ["file", "record", "gc"],
    "pieces": ["any.bed"],
    "drift": [1],
    "start": ["observed", "fitted"],
    "synonymous": [True],
    "code": [11],
    "seqlen": [100],
    "given": ["cg"],
    "nobs": [3],
    "count_file": ["any.tsv"],
}


class SilentJob(ExactJob):
    """Its method declares nothing."""

    def method(self):
        return EXACT._replace(scope=Scope("silent"))


@pytest.mark.parametrize(
    ("function", "keyword", "value"),
    [
        (spatt.exact, "renewal", "no"),
        (spatt.exact, "renewal", 1),
        (spatt.exact, "length", 2.5),
        (spatt.exact, "length", "4"),
        (spatt.exact, "length", [4, True]),
        (spatt.exact, "order", "1"),
        (spatt.exact, "patterns", ["a", 3]),
        (spatt.exact, "patterns", b"gatc"),
        (spatt.exact, "pseudocount", "1"),
        (spatt.exact, "tail", "upper"),
        (spatt.count, "sources", 3),
        (spatt.gaussian, "variance", True),
        (spatt.model, "kind", ["full", "tree"]),
        (spatt.simulate, "shuffle", "no"),
        (spatt.simulate, "seed", 1.5),
        (spatt.distribution, "counts", [1, 2]),
        (spatt.locate, "repartition", "yes"),
        (spatt.automaton, "order", "max"),
        (spatt.local_score, "segments", 2.0),
        (spatt.block_boundaries, "log", "no"),
    ],
)
def test_a_value_of_the_wrong_type_is_refused_by_its_keyword(function, keyword, value):
    with pytest.raises(spatt.UsageError, match=f"^{keyword} takes") as refusal:
        function(**{keyword: value})
    assert isinstance(refusal.value, TypeError)


def test_numpy_s_values_are_cast_and_the_job_is_frozen():
    job = ExactJob(LAMBDA, length=np.arange(2, 4), renewal=np.True_, order=np.int32(2), pseudocount=1, top=None)
    assert job.named() == {"sources": (LAMBDA,), "length": (2, 3), "renewal": True, "order": 2, "pseudocount": 1.0}
    assert (type(job.order), type(job.renewal), type(job.length[0])) == (int, bool, int)
    with pytest.raises(AttributeError, match="frozen"):
        job.order = 3
    with pytest.raises(TypeError, match="lenght"):
        spatt.exact(LAMBDA, lenght=4)


def test_help_explains_each_keyword_and_a_function_can_be_sent_to_another_process():
    text = pydoc.render_doc(spatt.exact, renderer=pydoc.plaintext)
    assert all(f"{name}: " in text and ExactJob.fields[name].help in text for name in ExactJob.fields)
    assert pickle.loads(pickle.dumps(spatt.exact)) is spatt.exact


def test_every_special_option_is_tried_below():
    assert SPECIAL.keys() == {*jobs.CountingOptions.fields, *jobs.NullOptions.fields, *jobs.HypothesisOptions.fields}


@pytest.mark.parametrize(("name", "value"), [(name, value) for name in SPECIAL for value in SPECIAL[name]])
def test_a_method_that_declares_nothing_takes_no_special_model_or_way_of_counting(name, value):
    options = {"sources": (), "nobs": 1} if name == "seqlen" else {"sources": LAMBDA}
    options |= {"synonymous": True} if name == "code" else {}
    with pytest.raises(spatt.UsageError, match=r"^silent cannot be combined with"):
        list(tables(SilentJob(patterns="gatc", **options, **{name: value})))


@pytest.mark.parametrize("rows", [{"patterns": "<gatc"}, {"patterns": "ga.(1-2)tc"}, {"dyads": 2, "gaps": 3}])
def test_it_takes_no_special_row_but_it_does_take_a_plain_one(rows):
    with pytest.raises(spatt.UsageError, match=r"^silent cannot take"):
        list(tables(SilentJob(LAMBDA, **rows)))
    (table,) = tables(SilentJob(LAMBDA, patterns="gatc", order=1))
    assert table["score"] == pytest.approx(-9.714112, abs=1e-6)
