"""Matrices as users have them, and the tables and files that come of them."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from spatt import block_boundaries, lasso_path
from spatt.blockseg.reading import read_matrix
from spatt.errors import DataError, UsageError

DATA = Path(__file__).parents[1] / "data"
SMALL = np.random.default_rng(0).poisson(20, (6, 6)) * 1.0
NAMES = [f"chr1:{at}" for at in range(6)]


def positions(table):
    return [table["position"][table["axis"] == axis].tolist() for axis in ("row", "column")]


def test_reference_boundaries():
    assert positions(block_boundaries(DATA / "checker.tsv")) == [[12, 24, 36, 48]] * 2
    assert positions(block_boundaries(DATA / "uneven.tsv")) == [[14, 33, 47], [21, 40]]


def test_reference_path():
    path = pd.DataFrame(lasso_path(DATA / "checker.tsv", 120)).set_index("step").loc[[2, 18, 100]]
    assert path["lambda"].tolist() == pytest.approx([130.7625, 36.4180355, 10.6268341], abs=1e-6)
    assert path[["row", "column"]].to_numpy().tolist() == [[24, 0], [36, 7], [6, 2]]


def test_only_the_seed_changes_frequencies():
    noisy = np.loadtxt(DATA / "checker.tsv") + np.random.default_rng(0).normal(0, 1.5, (60, 60))
    one, three, other = (
        block_boundaries(noisy, subsamples=20, **options)["frequency"].tolist()
        for options in ({"threads": 1}, {"threads": 3}, {"seed": 1})
    )
    assert one == three != other


@pytest.mark.parametrize(
    "text",
    [
        pd.DataFrame(SMALL).to_csv(header=False, index=False, sep="\t"),
        pd.DataFrame(SMALL).to_csv(),
        pd.DataFrame(SMALL).to_csv(index=False),
        pd.DataFrame(SMALL).to_csv(header=False, sep=";"),
        pd.DataFrame(SMALL, [0, 5, 7, 20, 21, 30], [0, 5, 7, 20, 21, 30]).to_csv(),
        pd.DataFrame(SMALL, NAMES, NAMES).to_csv(index_label="bin", quoting=1),
        pd.DataFrame(SMALL, NAMES).to_csv(header=False),
        pd.DataFrame(SMALL, range(1, 7), NAMES).to_csv(sep=" ", index_label=False, quoting=2),
        "\ufeff# a map\r\n\r\n" + "".join("  ".join(map(str, row)) + " \r\n" for row in SMALL),
        "".join(",".join(map(str, row)) + ",\n" for row in SMALL) + ",,,,,,\n" * 2,
    ],
)
def test_labels_and_habits(text, tmp_path):
    (tmp_path / "map.gz").write_bytes(gzip.compress(text.encode()))
    assert read_matrix(tmp_path / "map.gz", None)[0].tolist() == SMALL.tolist()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 2 3\n4 5 7\n1 2\n", "line 3: has 2 cell"),
        ("1 2 3\n4 inf 7\n", "line 2: inf is infinite"),
        ("1 2x 3\n4 5 7\n", "line 1: '2x' is not a number"),
        ("1;2\n#DIV/0!;4\n5;7\n", "line 2: '#DIV/0!' is not a number"),
        ("1,5\t2\n4\t5\n", "decimal point"),
        ("1 2 3\n4 NA 7\n", "row 1, column 1 .* missing"),
        ("a 1 2\nb 4 3\nTotal 5 5\n", "line 3: totals"),
        ("0 0\n0 0\n", "no number other than 0"),
        ("a,b\n", "no number"),
        ("\n", "is empty"),
    ],
)
def test_bad_text(text, cause, tmp_path):
    (tmp_path / "map.tsv").write_text(text)
    with pytest.raises(DataError, match=rf"map\.tsv.*{cause}"):
        block_boundaries(tmp_path / "map.tsv")


def test_bad_arrays(tmp_path):
    np.save(tmp_path / "cube.npy", np.ones((2, 2, 2)))
    np.save(tmp_path / "objects.npy", np.array([[{}]]))
    np.save(tmp_path / "infinite.npy", np.array([[1, np.inf]]))
    (tmp_path / "half.npy").write_bytes((tmp_path / "cube.npy").read_bytes()[:150])
    for name, cause in {"cube": "3 dim", "objects": "numpy.save", "infinite": "is inf", "half": "whole"}.items():
        with pytest.raises(DataError, match=cause):
            block_boundaries(tmp_path / f"{name}.npy")
    with pytest.raises(DataError, match="leave out --log"):
        block_boundaries(-SMALL, log=True)
    with pytest.raises(UsageError, match="square"):
        block_boundaries(SMALL[1:], symmetric=True)


@pytest.mark.parametrize("empty", [0, np.nan])
def test_empty_bins_keep_their_coordinates(empty, tmp_path):
    values = np.loadtxt(DATA / "uneven.tsv")
    matrix = np.insert(np.insert(values, [0, 14, 14], empty, axis=0), [30], empty, axis=1)
    pd.DataFrame(matrix).to_csv(tmp_path / "map.csv", header=False, index=False)
    table = block_boundaries(tmp_path / "map.csv", blocks=tmp_path / "blocks.tsv")
    assert positions(table) == [[17, 36, 50], [21, 41]]
    blocks = pd.read_csv(tmp_path / "blocks.tsv", sep="\t")
    assert len(blocks) == 12
    assert blocks.iloc[1].tolist() == pytest.approx([0, 17, 21, 41, values[:14, 21:40].mean()], rel=1e-6)
    first, shifted = lasso_path(values, 1), lasso_path(matrix, 1)
    assert (first["row"][0], shifted["row"][0], shifted["lambda"][0]) == (0, 1, first["lambda"][0])


def test_a_cooler_file_and_its_picture(tmp_path):
    cooler = pytest.importorskip("cooler")
    pytest.importorskip("matplotlib")
    side = np.arange(50) >= 30
    counts = np.triu(np.random.default_rng(0).poisson(np.where(side[:, None] == side, 40, 5)))
    bins = cooler.binnify(pd.Series({"chrA": 10_000, "chrB": 40_000}), 1000)
    first, second = np.nonzero(counts)
    name = str(tmp_path / "map.cool")
    cooler.create_cooler(name, bins, pd.DataFrame({"bin1_id": first, "bin2_id": second, "count": counts[counts > 0]}))
    table = block_boundaries(name, region="chrB:5,000-40,000", log=True, symmetric=True, plot=tmp_path / "map.svg")
    assert positions(table) == [[15], [15]]
    assert (table["record"][0], table["start"][0]) == ("chrB", 20_000)
    assert "log(1 + value)" in (tmp_path / "map.svg").read_text()
    with pytest.raises(UsageError, match="chrA:START-END"):
        block_boundaries(name, region="chrC")
