"""Contact maps as the programs of the field write them."""

import numpy as np
import pandas as pd
import pytest

from spatt import block_boundaries
from spatt.blockseg.reading import read_matrix
from spatt.errors import DataError, SpattWarning

SIDE = np.arange(30) >= 18
HALF = np.triu(np.random.default_rng(0).poisson(np.where(SIDE[:, None] == SIDE, 40, 2)))
MAP = HALF + np.triu(HALF, 1).T
STARTS = np.arange(30) * 40_000
JOINED = "chrom1\tstart1\tend1\tchrom2\tstart2\tend2\tcount"


def listed(line, header="", matrix=HALF):
    return header + "".join(line(i, j, matrix[i, j]) + "\n" for i, j in zip(*np.nonzero(matrix), strict=True))


def dense(labels, header=""):
    return header + "".join(labels(i) + "\t" + "\t".join(map(str, row)) + "\n" for i, row in enumerate(MAP))


def interval(i):
    return f"chr{'AB'[int(i >= 10)]}\t{STARTS[i - 10 * (i >= 10)]}\t{STARTS[i - 10 * (i >= 10)] + 40_000}"


def plain(i, j, count):
    return f"{i}\t{j}\t{count}"


def names(name):
    return "\t".join(name(start) for start in STARTS)


FILES = {
    "cooler": listed(plain),
    "cooler -H": listed(plain, "bin1_id\tbin2_id\tcount\n"),
    "cooler -b": listed(lambda i, j, n: f"{i}\t{j}\t1\t{n}"),
    "cooler -H -b": listed(lambda i, j, n: f"{i}\t{j}\t1\t{n}", "bin1_id\tbin2_id\tcount\tbalanced\n"),
    "cooler --join": listed(lambda i, j, n: f"{interval(i)}\t{interval(j)}\t{n}"),
    "cooler --join -H -b": listed(lambda i, j, n: f"{interval(i)}\t{interval(j)}\t1\t{n}", JOINED + "\tbalanced\n"),
    "juicer": listed(lambda j, i, n: f"{STARTS[i]}\t{STARTS[j]}\t{n}.0", matrix=HALF.T),
    "lower half": listed(plain, matrix=HALF.T),
    "both halves": listed(plain, matrix=MAP),
    "shuffled": "".join(np.random.default_rng(0).permutation(listed(plain, matrix=MAP).splitlines(True))),
    "midpoints": listed(lambda i, j, n: f"1 {STARTS[i] + 20_000} 1 {STARTS[j] + 20_000} {n}"),
    "one chromosome": listed(lambda i, j, n: f"chr1 {STARTS[i]} {STARTS[j]} {n}"),
    "R": listed(lambda i, j, n: f'"{i * 30 + j}" {STARTS[i]:g} {STARTS[j]:g} {n}', '"x" "y" "counts"\n'),
    "pandas": listed(lambda i, j, n: f"{i * 30 + j},{i},{j},{n}", ",i,j,value\n"),
    "topdom": dense(interval),
    "topdom with ids": dense(lambda i: f"{i + 1}\t{interval(i)}"),
    "numbered chromosomes": dense(lambda i: f"1\t{STARTS[i] + 1}\t{STARTS[i] + 40_000}"),
    "unequal bins": dense(lambda i: f"chr1\t{100 * i * i}\t{100 * (i + 1) ** 2}"),
    "starts alone": dense(lambda i: f"chr1\t{STARTS[i]}"),
    "coordinates and header": dense(interval, f"chr\tstart\tend\t{names(str)}\n"),
    "homer": dense(
        lambda i: f"c-{STARTS[i]}\tc-{STARTS[i]}", f"HiCMatrix (directory=.)\tRegions\t{names('c-{}'.format)}\t\n"
    ),
    "cworld": dense(lambda i: f"b|hg19|c:{STARTS[i]}", f"## a comment\n30x30\t{names('b|hg19|c:{}'.format)}\n"),
}


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "map.txt").write_text(text)
        return tmp_path / "map.txt"

    return save


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.filterwarnings("error")
def test_as_the_dense_map(kind, saved):
    matrix = read_matrix(saved(FILES[kind]), None)
    assert (matrix.values.tolist(), matrix.origin) == (MAP.tolist(), (0, 0))


def test_where_bins_count_from(saved, tmp_path):
    path = saved(listed(lambda i, j, n: plain(i + 1, j + 1, n)))
    with pytest.warns(SpattWarning, match="count from 1.*--first-bin 0"):
        assert block_boundaries(path)["position"].tolist() == [18, 18]
    assert block_boundaries(path, first_bin=0)["position"].tolist() == [19, 19]
    path = saved(listed(lambda i, j, n: plain(5000 * (i + 40_000), 5000 * (j + 40_000), n)))
    assert block_boundaries(path, symmetric=True, plot=tmp_path / "map.svg")["position"].tolist() == [40_018] * 2
    table = block_boundaries(saved(FILES["cooler --join"]))
    assert (table["position"][0], table["record"][0], table["start"][0]) == (18, "chrB", 320_000)


def test_contacts_between_two_regions(saved):
    path = saved(listed(lambda i, j, n: plain(i, j + 100, n), matrix=MAP[:25]))
    assert block_boundaries(path)["position"].tolist() == [18, 118]


@pytest.mark.parametrize("missing", ["", "NaN"])
def test_masked_bins(missing, saved):
    path = saved(listed(lambda i, j, n: f"{i}\t{j}\t{n}\t{missing if 4 in (i, j) else n / 100}"))
    assert block_boundaries(path)["position"].tolist() == [18, 18]


@pytest.mark.parametrize("width", [3, 4, 5, 7, 8])
@pytest.mark.parametrize("mean", [0.5, 5, 50, 5000])
def test_narrow_matrices_of_counts_stay_matrices(width, mean, saved):
    for height in 10, 60, 400:
        counts = np.random.default_rng(0).poisson(mean, (height, width))
        path = saved(pd.DataFrame(counts).to_csv(header=False, index=False))
        assert read_matrix(path, None).values.tolist() == counts.tolist()


def test_bad_lists(saved):
    with pytest.raises(DataError, match=r"same two bins as line 1.*--layout dense"):
        block_boundaries(saved(listed(plain) * 2))
    assert read_matrix(saved(listed(plain)), None, "dense").values.shape == (np.count_nonzero(HALF), 3)
    with pytest.raises(DataError, match="line 1: a bin must be"):
        block_boundaries(saved("0.5\t1\t3\n" + listed(plain)))
    with pytest.raises(DataError, match="several chromosomes"):
        block_boundaries(saved(listed(lambda i, j, n: f"c{i // 15} {i} c{j // 15} {j} {n}")))


def test_a_cooler_file_without_counts(tmp_path):
    cooler = pytest.importorskip("cooler")
    pixels = pd.DataFrame({"bin1_id": [0, 0], "bin2_id": [0, 1], "score": [1.5, 2]})
    name = str(tmp_path / "map.cool")
    cooler.create_cooler(name, cooler.binnify(pd.Series({"c": 2000}), 1000), pixels, columns=["score"])
    with pytest.raises(DataError, match=r"no column `count`.*score"):
        block_boundaries(name)
