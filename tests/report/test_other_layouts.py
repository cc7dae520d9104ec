import io
import math

import numpy as np
import pytest

from spatt.errors import UsageError
from spatt.patterns.families import all_words
from spatt.report.matrix import Matrix, matrix_of
from spatt.report.ranking import Selection
from spatt.report.scores import Scores
from spatt.report.spatt_layout import spatt_layout
from spatt.report.table import Table, column
from spatt.report.tsv import write_tsv
from spatt.sequences.alphabet import parse_alphabet

DNA = parse_alphabet("dna")
SCORES = Scores(
    [["GAAttc", "a.c"]],
    np.array([5, 438]),
    names=["x", "y"],
    expected=np.array([16.434, 330.8]),
    log_pvalue=np.array([-1.5, -4.25]) * math.log(10),
    over=np.array([False, True]),
    order=np.array([1, 1]),
)


def cells(*tables, header=True):
    stream = io.BytesIO()
    write_tsv(tables, stream, 2, header)
    return [line.split("\t") for line in stream.getvalue().decode().splitlines()]


def matrix_row(scores, selection, name, unit):
    return matrix_of([scores], selection, name, Table({key: [value] for key, value in unit.items()}))


def test_matrix_rows_keep_the_input_order_and_the_column_format():
    rows = [matrix_row(SCORES, Selection(), "score", {"record": name, "start": 3}) for name in ("a", "=b")]
    assert cells(*rows) == [
        ["record", "start", "GAAttc", "a.c"],
        ["a", "3", "-1.500000", "4.250000"],
        ["'=b", "3", "-1.500000", "4.250000"],
    ]
    assert cells(matrix_row(SCORES, Selection(), "observed", {"end": 9})) == [
        ["end", "GAAttc", "a.c"],
        ["9", "5", "438"],
    ]


def test_many_units_at_once():
    counts = np.random.default_rng(0).integers(0, 20000, (10, 20000)).T
    matrix = Matrix(Table({"record": [f"r{row}" for row in range(20000)]}), [all_words(DNA, 2, True)], column(counts))
    header, *rows = cells(matrix)
    assert header[:5] == ["record", "AA|TT", "AC|GT", "AG|CT", "AT"]
    assert rows == [[f"r{row}", *map(str, values)] for row, values in enumerate(counts.tolist())]
    assert cells(matrix.table()) == [header, *rows]


def test_matrix_refusals():
    with pytest.raises(UsageError, match="observed, expected, score"):
        matrix_row(SCORES, Selection(), "name", {})
    for field, value in {"top": 3, "min_count": 0, "max_qvalue": 0.1, "sort": "score", "group": True}.items():
        with pytest.raises(UsageError, match="--" + field.replace("_", "-")):
            matrix_row(SCORES, Selection(**{field: value}), "observed", {})
    with pytest.raises(UsageError, match="two columns named 'end'"):
        matrix_row(Scores([["end"]], np.ones(1, int)), Selection(), "observed", {"end": 9}).table()


@pytest.mark.parametrize(
    ("extras", "options", "rest"),
    [
        ({}, {}, ["-1.500000"]),
        ({"sd": 4.056, "z": -2.8}, {}, ["4.06", "-1.500000"]),
        ({"sd": 4.056, "z": -2.8}, {"zscore": True}, ["4.06", "-2.800000"]),
        ({"sd": 4.056, "z": -2.8}, {"zscore": True, "per_letters": 1000}, ["4.06", "-1.500000e-03"]),
        ({"overlap": 0.2991}, {}, ["2.99e-01", "-1.500000"]),
        ({"score_sd": 0.25}, {}, ["-1.500000", "0.250000"]),
    ],
)
def test_spatt_columns(extras, options, rest):
    scores = SCORES._replace(extras={name: np.full(2, value) for name, value in extras.items()})
    table = spatt_layout(scores, Selection(sort="none"), DNA, True, **options)
    assert cells(table, header=False)[0] == ["GAAttc|{rc}", "5", "16.43", *rest]


def test_spatt_layout_is_filtered_and_ranked():
    assert list(spatt_layout(SCORES, Selection(), DNA, False)["pattern"]) == ["a.c", "GAAttc"]
    assert list(spatt_layout(SCORES, Selection(sort="none", max_qvalue=0.05), DNA, False)["pattern"]) == ["a.c"]


@pytest.mark.parametrize(
    ("name", "length", "both_strands", "labels"),
    [
        ("acg[ut]:tgca", 2, True, "aa|tt ac|gt ag|ct at|at ca|tg cc|gg cg|cg ga|tc gc|gc ta|ta"),
        ("dna", 1, False, "a c g t"),
        ("[AG][CT]", 1, False, "g t"),
        ("ACgt", 1, False, "A C g t"),
        ("AC01", 1, False, "A C 0 1"),
    ],
)
def test_spatt_spelling(name, length, both_strands, labels):
    words = all_words(parse_alphabet(name), length, both_strands)
    table = spatt_layout(Scores([words], words.words * 0), Selection(sort="none"), words.alphabet, both_strands)
    assert cells(table, header=False) == [[label, "0"] for label in labels.split()]
