"""Wiggle files, and bedGraphs as tools write them."""

from itertools import groupby

import numpy as np
import pandas as pd
import pytest

from spatt import local_score
from spatt.errors import DataError, LimitError


@pytest.fixture
def scored(tmp_path):
    def table(text, **options):
        (tmp_path / "track").write_text(text)
        return pd.DataFrame(local_score(track=tmp_path / "track", sort="none", **options))

    return table


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("fixedStep chrom=chr3 start=400601 step=100 span=100/-1/3/4/-5/-2", ["chr3", 400700, 400900, 7]),
        ("fixedStep chrom=c start=11 step=10/-1/3/4/-9", ["c", 20, 31, 7]),
        ("fixedStep\tstart=1\tchrom=c/-9/3/fixedStep chrom=c start=3/1/fixedStep chrom=c start=9/2/-9", ["c", 1, 3, 4]),
        ("variableStep chrom=c span=5/101 -9/201\t2/301 1.5", ["c", 200, 305, 3.5]),
        ("variableStep chrom=c span=5/1 -9/variableStep chrom=c/21 2/31 1", ["c", 20, 31, 3]),
        ("#bedGraph section/c 0 10 2/fixedStep chrom=c start=11 step=10 span=10/1/-9", ["c", 0, 20, 3]),
        (
            'browser hide all/track type=wiggle_0 name="a, b" \\/  color=1,2,3/variableStep chrom=c/5 1/9 -2',
            ["c", 4, 5, 1],
        ),
        ("track type=bedGraph color=200,100,0/c 0 10 1/", ["c", 0, 10, 1]),
        ("browser position c:1-1,000/track color=200,100,0/c\t0\t10\t1/c\t10\t20\t-3", ["c", 0, 10, 1]),
        ("c 0 20 -9/c 20 50 1/c 50 60 -9/c 60 85 0.5", ["c", 20, 50, 3]),
        ("c 0 10 -9/c 100 130 1/c 200 210 -9/c 300 310 -9/c 400 410 -9/c 500 510 -9", ["c", 100, 130, 3]),
        ("c 3 10 -9/c 100 131 1/c 200 210 -9", ["c", 100, 131, 1]),
    ],
)
@pytest.mark.filterwarnings("ignore:the mean score")
def test_places(text, expected, scored):
    assert scored(text.replace("/", "\n"))[["record", "start", "end", "local_score"]].to_numpy().tolist() == [expected]


@pytest.mark.parametrize("size", [1, 50])
def test_merging_equal_neighbours_changes_nothing(size, scored):
    values = np.random.default_rng(0).choice([-2, 1], 300)
    end, merged = 300 * size - size // 2, []
    for value, run in groupby(range(300), values.__getitem__):
        bins = list(run)
        merged.append(f"c {bins[0] * size} {min(end, (bins[-1] + 1) * size)} {value}\n")
    plain = "".join(f"c {at * size} {min(end, (at + 1) * size)} {value}\n" for at, value in enumerate(values))
    assert scored("".join(merged), segments="all").equals(scored(plain, segments="all"))
    assert scored("".join(merged), per_line=True)["local_score"][0] == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("fixedStep chrom=c step=1/1", "line 1: fixedStep needs chrom= and start="),
        ("variableStep chrom=c spam=5/1 1", "line 1: variableStep needs"),
        ("fixedStep chrom=c start=0/1", "line 1: start is '0'.*from 1"),
        ("variableStep chrom=c/0 1", "line 2: the position is '0'"),
        ("variableStep chrom=c/1", "line 2: has 1 cell"),
        ("1/fixedStep chrom=c start=1/1", "line 1: has 1 cell"),
        ("fixedStep chrom=c start=1 step=5 span=10/1/2", "line 3: overlaps line 2"),
        ("fixedStep chrom=c start=1", "no number"),
    ],
)
def test_bad_wiggle(text, cause, scored):
    with pytest.raises(DataError, match=cause):
        scored(text.replace("/", "\n"))


def test_too_many_bins(scored):
    text = "c 0 7 1\nc 7 900000001 -3\nc 900000001 900000002 -1\n"
    with pytest.raises(LimitError, match="--per-line"):
        scored(text)
    assert scored(text, per_line=True)["local_score"][0] == 1
