import gzip
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

from spatt.errors import DataError, SpattError, UsageError
from spatt.io.files import write_whole
from spatt.report.plots import plot
from spatt.report.reading import read_columns
from spatt.report.table import Table
from spatt.report.tsv import write_tsv

WORDS = Table(
    {
        "pattern": ["NA", "AC", "CA", "WW", "C-x(30)-H"],
        "name": ["", "$a_b$ <&>", '="x"', "\x01", "unjudged"],
        "observed": [900, 0, 40, 3, 7],
        "expected": [100, 30, 41.5, 0, np.nan],
        "score": [250, -13, -0.25, np.inf, np.nan],
        "qvalue": [1e-249, 1e-12, 1, 1e-300, np.nan],
    }
)


def saved(table, path):
    with write_whole(path) as stream:
        write_tsv([table], stream)
    return path


def texts(path):
    return {"".join(each.itertext()).strip() for each in ElementTree.parse(path).findall(".//{*}text")}


@pytest.fixture
def lines(monkeypatch):
    """The points of each labelled line of the last picture."""
    drawn = {}

    def record(figure, stream, **options):
        drawn.update({line.get_label().strip(): line.get_xydata() for line in figure.axes[0].lines})

    monkeypatch.setattr(Figure, "savefig", record)
    return drawn


def test_names_stay_text_and_a_file_draws_as_its_table(tmp_path):
    plot(saved(WORDS, tmp_path / "t.tsv.gz"), output=tmp_path / "a.svg")
    plot(WORDS, output=tmp_path / "b.svg")
    assert {"NA", "$a_b$ <&>", '="x"', "\\x01", "Expected count"} <= texts(tmp_path / "a.svg")
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()


@pytest.mark.parametrize(("name", "magic"), [("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")])
def test_formats(tmp_path, name, magic):
    plot(WORDS.take(slice(3, 4)), output=tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(magic)


def test_observed_against_expected(tmp_path, lines):
    plot(WORDS, output=tmp_path / "a.svg")
    assert sorted(lines["over, q ≤ 0.05 (2)"].tolist()) == [[0, 3], [100, 900]]
    assert lines["under, q ≤ 0.05 (1)"].tolist() == [[30, 0]]


def test_two_tables_are_paired_by_pattern_and_unit(tmp_path, lines):
    first = Table({"pattern": ["a", "a", "b", "c"], "score": [1.0, 2, 3, 4], "record": ["x", "y", "x", "x"]})
    second = Table({"pattern": ["b", "a", "a"], "score": [30.0, 20, 10], "record": ["x", "y", "x"]})
    plot(first, second, output=tmp_path / "a.svg")
    assert [[1, 10], [2, 20], [3, 30]] in [points.tolist() for points in lines.values()]
    with pytest.raises(DataError, match="split by record"):
        plot(first, WORDS, output=tmp_path / "a.svg")
    with pytest.raises(DataError, match="two scores"):
        plot(Table({"pattern": ["NA", "NA"], "score": [1, 2]}), WORDS, output=tmp_path / "a.svg")
    with pytest.raises(DataError, match="no row in common"):
        plot(first.take(slice(1)), WORDS, output=tmp_path / "a.svg")


def test_windows_lie_end_to_end_and_break_where_rows_are_missing(tmp_path, lines):
    starts = np.array([0, 10, 30, 0])
    table = {"pattern": ["_cg"] * 4, "score": [1.0, -2, 3, 4], "record": [*"xxxy"], "start": starts, "end": starts + 10}
    plot(Table(table), output=tmp_path / "a.svg")
    np.testing.assert_equal(lines["_cg"].T, [[5, 15, np.nan, 35, np.nan, 45], [1, -2, np.nan, 3, np.nan, 4]])


def test_law(tmp_path, lines):
    law = {"count": [1, 0, 2], "exact": [0.3, 0.7, 0], "gaussian": [0.2, 0.6, 0.1], "binomial": [np.nan] * 3}
    plot(Table(law), output=tmp_path / "a.svg")
    assert {name: points.tolist() for name, points in lines.items()} == {"Gaussian": [[0, 0.6], [1, 0.2], [2, 0.1]]}


def test_many_points_make_a_small_file(tmp_path):
    rng = np.random.default_rng(0)
    expected = rng.gamma(5, 10, 100_000)
    observed = rng.poisson(expected)
    table = {"pattern": ["w"] * len(expected), "observed": observed, "expected": expected, "score": observed - expected}
    plot(Table(table), output=tmp_path / "a.svg")
    assert (tmp_path / "a.svg").stat().st_size < 500_000


@pytest.mark.parametrize(
    "text",
    [
        "pattern\tscore\nNA\t-1.5\nAC\tNA\n",
        '\ufeff\r\n"Pattern","score"\r\n"NA",-1.5\r\n,\r\n"AC",',
        "pattern;score\nNA; -1.5\npattern;score\nAC;NA\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "t").write_bytes(gzip.compress(text.encode()))
    columns = read_columns(tmp_path / "t", ["pattern", "name"], ["score"])
    np.testing.assert_equal(columns, {"pattern": np.array(["NA", "AC"], object), "score": [-1.5, np.nan]})


def test_names_may_hold_a_hash_a_semicolon_or_a_line_end(tmp_path):
    (tmp_path / "t").write_text('name,score,a;b\n#1,1,\nx;y,2,"two\nlines"\n"","",""\nz,3,\n')
    columns = read_columns(tmp_path / "t", ["name"], ["score"])
    np.testing.assert_equal(columns, {"name": np.array(["#1", "x;y", "z"], object), "score": [1, 2, 3]})


HEADER = "pattern\tobserved\texpected\tscore\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (">a\nACGT\n", "no columns to draw"),
        ("pattern\tobserved\nAC\t3\n", "no columns to draw"),
        (HEADER, "no row to draw"),
        (HEADER + "AC\t3\t2\t1\nAG\t3", "line 3: 2 cells"),
        ("\n" + HEADER + "AC\t3\t2,5\t1\n", "line 3: expected '2,5' is not a number"),
        (HEADER + '"AC\t3\t2\t1\n', "line 2"),
        (HEADER + "AC\tinf\t2\t1\n", "observed is negative or infinite"),
        ("count\texact\n0\t1\n0\t1\n", "one pattern"),
    ],
)
def test_other_files_leave_no_picture(tmp_path, text, cause):
    (tmp_path / "t").write_text(text)
    with pytest.raises(DataError, match=cause):
        plot(tmp_path / "t", output=tmp_path / "a.png")
    assert [path.name for path in tmp_path.iterdir()] == ["t"]


def test_refusals(tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="must end in"):
        plot(WORDS, output=tmp_path / "a.jpg")
    with pytest.raises(UsageError, match="also an input"):
        plot(saved(WORDS, tmp_path / "a.svg"), output=tmp_path / "a.svg")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(SpattError, match="install it"):
        plot(WORDS, output=tmp_path / "a.png")
