import csv
import io
import pickle

import numpy as np
import pandas as pd
import pytest

from spatt.report.table import DECIMALS, PROBABILITY, SIGNIFICANT, VERBATIM, Table, column, concatenate
from spatt.report.tsv import write_tsv


def written(*tables, threads=1, header=True):
    stream = io.BytesIO()
    write_tsv(tables, stream, threads, header)
    return stream.getvalue().decode()


def hard_numbers(rng, count):
    """Any doubles, everyday ones, exact and near ties at every place, and the neighbours of powers of ten."""
    ties = np.concatenate(
        [
            (rng.integers(10**6, 10**7, count) + 0.5) * 10.0 ** rng.integers(-300, 20, count),
            (rng.integers(0, 10 ** rng.integers(1, 16, count)) + 0.5) / 10.0 ** rng.integers(0, 9, count),
            rng.integers(0, 10**6, count) / 2.0 ** rng.integers(0, 14, count),
            [float(f"{lead}e{power}") for power in range(-323, 308) for lead in (1, 9.9999995, 9.995, 9.5)],
        ]
    )
    everyday = rng.random(count) * 10.0 ** rng.integers(-9, 18, count)
    anything = rng.integers(0, 0x7FF << 52, count).view(np.float64)
    sizes = np.concatenate([ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), everyday, anything, [0, np.inf]])
    return sizes * rng.choice([-1, 1], len(sizes))


def printf(format, value):
    return format % (value if float(format % value) else 0.0)


@pytest.mark.parametrize(
    "format", [DECIMALS, SIGNIFICANT, PROBABILITY, "%.2f", "%.2e", "%+.6f", "%.0f", "%.1g", "%.8e"]
)
def test_numbers_round_as_printf_does(format):
    values = hard_numbers(np.random.default_rng(1), 3000)
    lines = written(Table({"x": column(values, format)}), header=False).splitlines()
    assert lines == [printf(format, value) for value in values.tolist()]


def test_integers():
    values = [sign * (10**power + step) for power in range(19) for step in (-1, 0, 1) for sign in (1, -1)]
    values += [2**63 - 1, -(2**63)]
    assert written(Table({"n": values})).split() == ["n", *map(str, values)]


def test_missing_values_and_zero():
    table = Table({"x": column([np.nan, -0.0, -4e-7, -5e-7, -np.inf], DECIMALS)})
    assert written(table).split() == ["x", "NA", "0.000000", "0.000000", "0.000000", "-inf"]


def test_text_stays_one_cell_of_text():
    names = ["a\tb", "a\r\nb", '"open', '5" end', "=1+1", "+a", "-", "@a", '="x"', "", "é β", "NA", "it's", "a\0b"]
    text = written(Table({"name": names, "n": range(len(names))}))
    read = ["a\\tb", "a\\r\\nb", '"open', '5" end', "'=1+1", "'+a", "'-", "'@a", '\'="x"', "", "é β", "NA", "it's"]
    read.append("a\\0b")
    assert [line.count("\t") for line in text.splitlines()] == [1] * (len(names) + 1)
    assert [row[0] for row in csv.reader(io.StringIO(text), delimiter="\t")][1:] == read
    assert list(pd.read_csv(io.StringIO(text), sep="\t", keep_default_na=False)["name"]) == read


def test_verbatim_text_has_no_guard():
    assert written(Table({"strand": column(["+", "-", 'a"\t'], VERBATIM)}), header=False) == '+\n-\na"\\t\n'


def test_one_header_even_without_rows():
    table = Table({"a": ["x"], "b": [1]})
    assert written(table.take(slice(0))) == "a\tb\n"
    assert written(table.take(slice(0)), table, table) == "a\tb\nx\t1\nx\t1\n"


def test_threads_write_the_same_bytes():
    table = Table({"n": np.arange(200_000)[::-2]})
    assert written(table, threads=3) == written(table) == "n\n" + "".join(f"{n}\n" for n in range(199_999, 0, -2))


def test_table_is_what_pandas_takes():
    unit = Table({"pattern": ["NA", "=x"], "observed": [1, 2], "score": column([0.5, np.nan], DECIMALS)})
    table = concatenate(Table(unit.columns | {"record": [name] * 2, "start": [7] * 2}) for name in ("a", "bé"))
    columns = {
        "pattern": ["NA", "=x"] * 2,
        "observed": [1, 2] * 2,
        "score": [0.5, np.nan] * 2,
        "record": ["a", "a", "bé", "bé"],
        "start": [7] * 4,
    }
    for same in (table, dict(table), pickle.loads(pickle.dumps(table))):
        pd.testing.assert_frame_equal(pd.DataFrame(same), pd.DataFrame(columns))
    assert table.rows == 4
    assert list(table["observed"][table["pattern"] == "NA"]) == [1, 1]


def test_columns_must_fit():
    with pytest.raises(ValueError, match="one length"):
        Table({"a": [1], "b": [1, 2]})
    with pytest.raises(ValueError, match="same columns"):
        concatenate([Table({"a": [1]}), Table({"b": [1]})])
